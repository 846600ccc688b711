//! A reduced program that a driver gets wrong, and its bug report.

use crate::Program;
use crate::code::Line;
use cts_gen_model::DeviceInfo;
use cts_gen_model::case::Case;
use cts_gen_model::outcome::Outcome;
use std::collections::BTreeSet;

#[derive(Clone, Debug)]
pub struct Finding {
    pub program: Program,
    pub outcome: Outcome,
    /// The instructions and rows that it had at first.
    pub reduced_from: (usize, usize),
}

impl Finding {
    /// The first wrong value with its inputs, or else how the driver failed.
    pub fn summary(&self) -> Vec<String> {
        let Some(value) = self.outcome.verdict.mismatches.iter().flat_map(|mismatch| &mismatch.first).next() else {
            let printed = self.outcome.log.lines().filter(|line| !line.trim().is_empty()).take(8);
            return [self.outcome.reason.clone()].into_iter().chain(printed.map(|line| format!("| {line}"))).collect();
        };
        let inputs = if value.inputs.is_empty() { self.program.short_inputs() } else { value.inputs.clone() };
        let inputs = inputs.iter().map(|(name, text)| format!("input    {name} = {text}"));
        let constants = self.program.specialization.iter();
        let constants = constants.map(|one| format!("SpecId   {} = {}", one.id, one.scalar.show(one.bits)));
        let results = [format!("actual   {} = {}", value.place, value.actual), format!("allowed  {}", value.allowed)];
        inputs.chain(constants).chain(results).collect()
    }

    /// Markdown for a driver's bug tracker. `case` is the program's, and `commands` show the failure again.
    pub fn report(&self, case: &Case, device: &DeviceInfo, commands: &[String]) -> String {
        let fenced = |lines: &[String]| format!("```\n{}\n```", lines.join("\n").trim_end());
        let title = if self.outcome.verdict.mismatches.is_empty() { &self.outcome.reason } else { "Wrong result" };
        let module = &case.plan.modules[0];
        let needs: Vec<String> = case.plan.requirements.iter().map(ToString::to_string).collect();
        let parts = [
            format!("# {title}: {}", opcodes(&self.program)),
            format!("- Device: {device}\n- Stage: {}\n- Needs: {}", module.stage.name(), needs.join(", ")),
            fenced(&self.program.listing()),
            fenced(&self.summary()),
            "To reproduce it:".into(),
            fenced(commands),
            format!("The whole module, which is valid for {}:", module.target_env),
            fenced(std::slice::from_ref(&module.assembly)),
        ];
        parts.join("\n\n") + "\n"
    }
}

/// For a title: the instruction that a trace has blamed, or else the first few.
fn opcodes(program: &Program) -> String {
    if let Some(blamed) = program.code.iter().find(|line| Some(&line.result) == program.suspect.as_ref()) {
        return blamed.name().into();
    }
    let mut seen = BTreeSet::new();
    let all = program.code.iter().filter(|line| line.is_work() && !line.result.is_empty()).map(Line::name);
    let all = all.filter(|name| !name.starts_with("SpecConstant"));
    let first: Vec<&str> = all.filter(|opcode| seen.insert(*opcode)).take(6).collect();
    if first.is_empty() { "loads and stores".into() } else { first.join(", ") }
}
