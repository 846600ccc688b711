//! How a program fails. Reduction keeps it, so that it does not wander from one bug to another kind.

use cts_gen_model::Status;
use cts_gen_model::outcome::Outcome;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Symptom {
    /// Also a record of atomics or subgroups that cannot be right.
    WrongValue,
    /// Such as `SIGSEGV in the compile phase`, without the numbers and ids that change as a program shrinks.
    Other(String),
}

impl Symptom {
    pub fn of(outcome: &Outcome) -> Option<Self> {
        let has_ended = outcome.status == Status::Fail && outcome.phase.is_none() && outcome.log.is_empty();
        let is_lasting = |word: &&str| !word.contains(|letter: char| letter.is_ascii_digit() || "%`".contains(letter));
        (outcome.status.is_failure() && !outcome.is_bad_input()).then(|| match outcome.verdict.mismatches[..] {
            [] if !has_ended => Self::Other(outcome.reason.split(' ').filter(is_lasting).collect::<Vec<_>>().join(" ")),
            _ => Self::WrongValue,
        })
    }
}
