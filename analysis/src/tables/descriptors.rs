//! The ways in which an access finds its buffer.

use super::{Access, Found, Mark, Table, accesses, reachable_code};
use crate::program::Program;
use crate::program::place::is_access_chain;
use cts_gen_spirv::id_operands;
use spirv::{Op, StorageClass};

const LOAD: Mark = ('l', "load");
const STORE: Mark = ('s', "store");
const ATOMIC: Mark = ('a', "atomic");
const ROWS: [&str; 7] = [
    "single buffer",
    "set other than 0",
    "shared binding",
    "constant index",
    "uniform index",
    "NonUniform index",
    "runtime array of buffers",
];

pub fn table() -> Table {
    Table {
        name: "Descriptors",
        rows: super::rows(&ROWS),
        columns: &["storage buffer", "uniform buffer"],
        marks: &[LOAD, STORE, ATOMIC],
        is_legal: |_, column, mark| column == "storage buffer" || mark == LOAD,
    }
}

pub fn find(program: &Program, found: &mut Found) {
    for (pointer, access) in reachable_code(program).flat_map(|(_, instruction)| accesses(instruction)) {
        let place = program.place(pointer);
        let Some(slot) = program.slot(place.root) else { continue };
        let column = match program.class(pointer) {
            Some(StorageClass::StorageBuffer) => "storage buffer",
            Some(StorageClass::Uniform) => "uniform buffer",
            _ => continue,
        };
        let mark = match access {
            Access::Load | Access::CopyFrom => LOAD,
            Access::Store | Access::CopyTo => STORE,
            Access::Atomic => ATOMIC,
        };
        let element = place.steps.first().filter(|_| program.is_descriptor_array(place.root));
        let is_constant = element.is_some_and(|step| program.module.global(step.index).is_some());
        let mut chains = std::iter::successors(program.definition(pointer), |chain| {
            program.definition(id_operands(chain).next()?).filter(|base| is_access_chain(base))
        });
        let is_non_uniform = element.is_some() && chains.any(|chain| program.is_non_uniform(chain));
        let holds = [
            element.is_none(),
            slot.0 != 0,
            program.variables().any(|other| other != place.root && program.slot(other) == Some(slot)),
            is_constant,
            element.is_some() && !is_constant && !is_non_uniform,
            is_non_uniform && !is_constant,
            element.is_some_and(|step| program.kind(step.within) == Some(Op::TypeRuntimeArray)),
        ];
        ROWS.iter().zip(holds).filter(|(_, holds)| *holds).for_each(|(row, _)| found.add(row, column, mark));
    }
}
