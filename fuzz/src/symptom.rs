//! How a program fails. Reduction keeps it, so that it does not wander from one bug to another kind.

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

fn lasting(text: &str) -> String {
    let is_lasting = |word: &&str| !word.contains(|letter: char| letter.is_ascii_digit() || "%`/".contains(letter));
    text.split(' ').filter(is_lasting).collect::<Vec<_>>().join(" ")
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
        let printed = outcome
            .log
            .lines()
            .find(|line| ["error", "exception"].iter().any(|word| line.to_lowercase().contains(word)));
        let complaint = outcome.reason.split_once("invalid SPIR-V: ").map(|(_, rule)| rule).or(printed);
        Some(match complaint.filter(|_| outcome.phase == Some(Phase::Tool)) {
            Some(complaint) => Self::Complaint(lasting(complaint)),
            None => Self::Other(lasting(&outcome.reason)),
        })
    }
}
