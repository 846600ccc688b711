//! How a program fails. Reduction keeps it, so that it does not wander from one bug to another kind.

use cts_gen_model::outcome::Outcome;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Symptom {
    WrongValue,
    /// Such as `SIGSEGV in the compile phase`.
    Other(String),
}

impl Symptom {
    pub fn of(outcome: &Outcome) -> Option<Self> {
        (outcome.status.is_failure() && !outcome.is_bad_input()).then(|| match outcome.verdict.mismatches[..] {
            [] => Self::Other(outcome.reason.clone()),
            _ => Self::WrongValue,
        })
    }
}
