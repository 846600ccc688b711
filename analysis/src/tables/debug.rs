//! Debug instructions, by where they stand. They are read from the words, since the loader drops some.

use super::{Found, Mark, PRESENT, Table};
use cts_gen_spirv::{Module, words};
use spirv::Op;

const OUTSIDE: &str = "outside functions";
const INSIDE: &str = "in a function";
const BEFORE_PHI: &str = "before a phi";
const BEFORE_BRANCH: &str = "before a branch";

const CORE: [&str; 7] = ["OpName", "OpMemberName", "OpString", "OpSource", "OpModuleProcessed", "OpLine", "OpNoLine"];
/// Of NonSemantic.Shader.DebugInfo.100: each instruction's number and name, and whether it stands in a function.
const NON_SEMANTIC: [(u32, &str, bool); 14] = [
    (35, "DebugSource", false),
    (1, "DebugCompilationUnit", false),
    (107, "DebugEntryPoint", false),
    (20, "DebugFunction", false),
    (21, "DebugLexicalBlock", false),
    (18, "DebugGlobalVariable", false),
    (26, "DebugLocalVariable", false),
    (101, "DebugFunctionDefinition", true),
    (23, "DebugScope", true),
    (24, "DebugNoScope", true),
    (103, "DebugLine", true),
    (104, "DebugNoLine", true),
    (28, "DebugDeclare", true),
    (29, "DebugValue", true),
];

pub fn table() -> Table {
    Table {
        name: "Debug information",
        rows: CORE.into_iter().chain(NON_SEMANTIC.map(|(_, name, _)| name)).map(Into::into).collect(),
        columns: &[OUTSIDE, INSIDE, BEFORE_PHI, BEFORE_BRANCH],
        marks: &[PRESENT],
        is_legal,
    }
}

fn is_legal(row: &str, column: &str, _: Mark) -> bool {
    let is_code = NON_SEMANTIC.iter().any(|(_, name, is_code)| *name == row && *is_code);
    match column {
        _ if matches!(row, "OpLine" | "OpNoLine") => true,
        OUTSIDE => !is_code,
        BEFORE_PHI => false,
        _ => is_code,
    }
}

pub fn find(module: &Module, words: &[u32], found: &mut Found) {
    let imports = module.ir.ext_inst_imports.iter();
    let sets =
        imports.filter(|set| set.operands[0].unwrap_literal_string().starts_with("NonSemantic.Shader.DebugInfo."));
    let sets: Vec<u32> = sets.filter_map(|set| set.result_id).collect();
    // Those that have come since the last other instruction.
    let (mut recent, mut is_in_function) = (Vec::<&str>::new(), false);
    for instruction in words::instructions(words) {
        let Some(opcode) = words::opcode(instruction) else { continue };
        let name = match (opcode, instruction) {
            (Op::ExtInst, [_, _, _, set, number, ..]) if sets.contains(set) => {
                NON_SEMANTIC.iter().find(|(known, ..)| known == number).map(|(_, name, _)| *name)
            }
            _ => {
                let own = rspirv::grammar::INSTRUCTION_TABLE.get(opcode).opname;
                CORE.into_iter().find(|name| name.strip_prefix("Op") == Some(own))
            }
        };
        if let Some(name) = name {
            found.add(name, if is_in_function { INSIDE } else { OUTSIDE }, PRESENT);
            recent.push(name);
            continue;
        }
        let place = match opcode {
            Op::Phi => Some(BEFORE_PHI),
            Op::Branch | Op::BranchConditional | Op::Switch | Op::SelectionMerge | Op::LoopMerge => Some(BEFORE_BRANCH),
            _ => None,
        };
        recent.drain(..).zip(place.into_iter().cycle()).for_each(|(name, place)| found.add(name, place, PRESENT));
        is_in_function = opcode == Op::Function || is_in_function && opcode != Op::FunctionEnd;
    }
}
