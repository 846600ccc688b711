//! How a program fails. Reduction keeps it, so that it does not wander from one bug to another kind.

use cts_gen_model::complaint::{complaint, steady};
use cts_gen_model::outcome::Outcome;
use cts_gen_model::{Phase, Status};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Symptom {
    /// Also a record of atomics or subgroups that cannot be right.
    WrongValue,
    /// Such as `SIGSEGV in the compile phase`, without the numbers and ids that change as a program shrinks.
    Other(String),
    /// What a tool under test, or the validator of its output, says is wrong. That tells one bug from another.
    Complaint(String),
}

impl Symptom {
    pub fn of(outcome: &Outcome) -> Option<Self> {
        if !outcome.status.is_failure() || outcome.is_bad_input() {
            return None;
        }
        let has_ended = outcome.status == Status::Fail && outcome.phase.is_none() && outcome.log.is_empty();
        if has_ended || !outcome.verdict.mismatches.is_empty() {
            return Some(Self::WrongValue);
        }
        let rule = outcome.reason.split_once("invalid SPIR-V: ").map(|(_, rule)| steady(rule));
        let complaint = rule.or_else(|| complaint(outcome)).filter(|_| outcome.phase == Some(Phase::Tool));
        Some(complaint.map_or_else(|| Self::Other(steady(&outcome.reason)), Self::Complaint))
    }
}

/// Those of the wrong values that the outcome shows.
pub(crate) fn wrong_rows(outcome: &Outcome, rows: usize) -> impl Iterator<Item = usize> {
    let wrong = outcome.verdict.mismatches.iter().flat_map(|mismatch| &mismatch.first);
    wrong.filter_map(move |value| Some(value.element? % rows.max(1)))
}

/// The first of them, or else the first of all.
pub(crate) fn wrong_row(outcome: &Outcome, rows: usize) -> usize {
    wrong_rows(outcome, rows).next().unwrap_or(0)
}
