//! What only fragments have, and what passes between stages.

use super::{Found, IN_CALLEE, IN_LOOP, Mark, PRESENT, Table, reachable_code, surroundings};
use crate::program::Program;
use cts_gen_model::Environment;
use cts_gen_spirv::{InterfaceVariable, Interpolation, Rate, Shader, Slot};
use spirv::{Decoration, Op, StorageClass};

const INPUT: Mark = ('i', "input");
const OUTPUT: Mark = ('o', "output");
const INSTRUCTIONS: &str = "OpDPdx OpDPdy OpFwidth OpDPdxFine OpDPdyFine OpFwidthFine OpDPdxCoarse OpDPdyCoarse \
    OpFwidthCoarse OpKill OpTerminateInvocation OpDemoteToHelperInvocation OpIsHelperInvocationEXT";
const BUILT_INS: [&str; 4] = ["FragCoord", "FrontFacing", "FragDepth", "HelperInvocation"];
const PORTS: &str = "16-bit 32-bit 64-bit array matrix struct block Component Flat NoPerspective Centroid Patch \
    PerPrimitiveEXT";

pub fn fragments() -> Table {
    Table {
        name: "Fragments",
        rows: INSTRUCTIONS.split(' ').chain(BUILT_INS).map(Into::into).collect(),
        columns: &["fragment", "compute"],
        marks: &[PRESENT, IN_LOOP, IN_CALLEE],
        is_legal: |row, column, mark| {
            let is_derivative = row.starts_with("OpDPd") || row.starts_with("OpFwidth");
            (column == "fragment" || is_derivative) && (mark == PRESENT || row.starts_with("Op"))
        },
    }
}

pub fn interfaces() -> Table {
    Table {
        name: "Stage interfaces",
        rows: PORTS.split(' ').map(Into::into).collect(),
        columns: &["vertex", "tess_control", "tess_eval", "geometry", "mesh", "fragment"],
        marks: &[INPUT, OUTPUT],
        is_legal: has_port,
    }
}

fn has_port(row: &str, column: &str, mark: Mark) -> bool {
    let side = (column, mark.0);
    match row {
        _ if side == ("mesh", 'i') => false,
        // Only a fragment's are in force.
        "Flat" | "NoPerspective" | "Centroid" => side == ("fragment", 'i'),
        "Patch" => matches!(side, ("tess_control", 'o') | ("tess_eval", 'i')),
        "PerPrimitiveEXT" => matches!(side, ("mesh", 'o') | ("fragment", 'i')),
        "struct" | "block" => !matches!(side, ("vertex", 'i') | ("fragment", 'o')),
        "matrix" | "64-bit" => side != ("fragment", 'o'),
        _ => true,
    }
}

pub fn find(program: &Program, [fragments, interfaces]: [&mut Found; 2]) {
    let module = program.module;
    for entry in module.entry_points() {
        let Some(column) = entry.stage().map(|stage| stage.name()) else { continue };
        for (label, instruction) in reachable_code(program) {
            let row = module.opcode(instruction).to_string();
            if fragments.table.rows.contains(&row) {
                surroundings(program, label).for_each(|mark| fragments.add(&row, column, mark));
            }
        }
        let Ok(shader) = Shader::new(module, entry, &[], &Environment::default()) else { continue };
        for (class, mark) in [(StorageClass::Input, INPUT), (StorageClass::Output, OUTPUT)] {
            for variable in shader.interface(class) {
                if let Some(Slot::BuiltIn(built_in, _)) = variable.ports.first().map(|port| port.slot) {
                    fragments.add(&format!("{built_in:?}"), column, PRESENT);
                } else {
                    features(program, &variable).iter().for_each(|row| interfaces.add(row, column, mark));
                }
            }
        }
    }
}

fn features(program: &Program, variable: &InterfaceVariable) -> Vec<String> {
    let mut rows = Vec::new();
    for port in &variable.ports {
        rows.push(format!("{}-bit", port.scalar.width()));
        rows.extend((port.interpolation == Interpolation::Flat).then(|| "Flat".into()));
    }
    let decorations = {
        use Decoration::*;
        [Component, NoPerspective, Centroid, Patch, PerPrimitiveEXT]
    };
    let own = decorations.into_iter().filter(|one| program.module.is_decorated_throughout(variable.id, *one));
    rows.extend(own.map(|decoration| format!("{decoration:?}")));
    let mut types = Vec::from_iter(program.pointer(variable.id).map(|(_, pointee)| pointee));
    if variable.rate != Rate::Single {
        types = program.parts(types[0]);
    }
    for of in program.types_within(types) {
        rows.extend(match program.kind(of) {
            Some(Op::TypeArray) => Some("array".into()),
            Some(Op::TypeMatrix) => Some("matrix".into()),
            Some(Op::TypeStruct) => Some(if program.module.is_block(of) { "block" } else { "struct" }.into()),
            _ => None,
        });
    }
    rows
}
