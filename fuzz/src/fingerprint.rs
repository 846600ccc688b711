//! What a program is made of, leaving out names, constants and inputs. Findings of one fingerprint are taken for one bug.

use crate::Program;
use crate::code::{self, Line};
use crate::symptom::Symptom;
use cts_gen_spirv::opcode::Family;
use std::collections::BTreeSet;

pub struct Fingerprint {
    symptom: Symptom,
    /// With the scalar types of each one's result and first operand.
    instructions: BTreeSet<String>,
    /// Which kinds of instruction take the results of which.
    uses: BTreeSet<String>,
}

/// For a title: the instruction that a trace has blamed, or else the first few.
pub fn opcodes(program: &Program) -> String {
    if let Some(blamed) = program.code.iter().find(|line| Some(&line.result) == program.suspect.as_ref()) {
        return blamed.name().into();
    }
    let mut seen = BTreeSet::new();
    let all = program.code.iter().filter(|line| line.is_work() && !line.result.is_empty()).map(Line::name);
    let all = all.filter(|name| !name.starts_with("SpecConstant"));
    let first: Vec<&str> = all.filter(|opcode| seen.insert(*opcode)).take(6).collect();
    if first.is_empty() { "loads and stores".into() } else { first.join(", ") }
}

/// Instructions that a compiler handles as one.
fn family(line: &Line) -> &str {
    let Some(row) = line.row() else { return line.name() };
    match (row.family, row.signed) {
        (Family::Comparison, Some(true)) => "signed order",
        (Family::Comparison, Some(false)) => "unsigned order",
        (Family::Comparison, None) => "equality",
        (Family::Bound, Some(true)) => "signed bound",
        (Family::Bound, Some(false)) => "unsigned bound",
        _ => line.name(),
    }
}

impl Fingerprint {
    pub fn of(program: &Program, symptom: Symptom) -> Self {
        let (code, defined) = (&program.code, code::definitions(&program.code));
        let (mut instructions, mut uses) = (BTreeSet::new(), BTreeSet::new());
        for line in code.iter().filter(|line| line.is_work()) {
            let producers = || line.ids().filter_map(|id| Some(&code[*defined.get(id)?]));
            let types = [line.value_type(), producers().find_map(Line::value_type)];
            instructions.insert(format!("{} {:?}", family(line), types.map(|name| name.map(|name| name.scalar))));
            let work = producers().filter(|one| one.is_work());
            uses.extend(work.map(|one| format!("{} > {}", family(one), family(line))));
        }
        Self { symptom, instructions, uses }
    }

    /// Whether `other` fails in the same way and holds all of this fingerprint, so that this one probably explains it.
    /// A chain counts at any width. A lone instruction is too common for that.
    pub fn is_within(&self, other: &Self) -> bool {
        self.symptom == other.symptom
            && match (self.uses.is_empty(), self.instructions.is_empty()) {
                (false, _) => self.uses.is_subset(&other.uses),
                (true, false) => self.instructions.is_subset(&other.instructions),
                (true, true) => other.instructions.is_empty(),
            }
    }
}
