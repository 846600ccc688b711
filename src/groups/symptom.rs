//! How a case went wrong, without what differs between two cases of one cause.

use cts_gen_generator::suite::WRONG_INSTRUCTION;
use cts_gen_model::Status;
use cts_gen_model::complaint::{complaint, steady};
use cts_gen_model::outcome::Outcome;
use std::collections::BTreeSet;
use std::fmt;

/// Results with different symptoms never share a group.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Symptom {
    WrongValues,
    StrayWrite,
    /// A crash, a hang or an error, which many causes can give.
    Stop(String),
    /// It points to one cause by itself: an assertion, a VUID, an illegal record or the first wrong instruction.
    Telling(String),
    BadCase,
    /// Better than the baseline says.
    Improved(Status),
}

impl Symptom {
    pub(super) fn of(outcome: &Outcome) -> Self {
        let reason = outcome.reason.lines().next().unwrap_or_default();
        if outcome.is_bad_input() {
            return Self::BadCase;
        }
        if !outcome.observed().is_failure() {
            return Self::Improved(outcome.status);
        }
        if let Some((_, blamed)) = reason.split_once(WRONG_INSTRUCTION) {
            return Self::Telling(format!("a wrong result of {}", blamed.split(' ').next().unwrap_or_default()));
        }
        if let Some(first) = outcome.verdict.mismatches.first().filter(|first| reason.starts_with(&first.to_string())) {
            // As in `the guard bytes after result`.
            return if first.buffer.starts_with("the ") { Self::StrayWrite } else { Self::WrongValues };
        }
        let what = match outcome.observed() {
            Status::Timeout => "a hang".to_owned(),
            // Damaged memory gives any signal, and some drivers compile only when they draw.
            _ if outcome.signal.is_some() => "a crash".to_owned(),
            Status::Fail if outcome.phase.is_none() && !reason.is_empty() => return Self::Telling(steady(reason)),
            _ => steady(reason).replace("CreateCompute", "Create*").replace("CreateGraphics", "Create*"),
        };
        match complaint(outcome) {
            Some(line) if line.to_lowercase().contains("assert") => Self::Telling(format!("{what} after `{line}`")),
            Some(line) => Self::Stop(format!("{what} after `{line}`")),
            None => Self::Stop(what),
        }
    }
}

/// The signal, or the kinds of wrong value. Two failures that share none are less likely to share a cause.
pub(super) fn signs(outcome: &Outcome) -> BTreeSet<String> {
    let kind = |shown: &str| match shown.trim_start_matches('-').split(' ').next().unwrap_or_default() {
        special @ ("nan" | "inf") => special.to_owned(),
        "0" | "0.0" => "zero".to_owned(),
        _ if shown.contains("(0xcdcd") => "unwritten".to_owned(),
        _ => "other".to_owned(),
    };
    let values = outcome.verdict.mismatches.iter().take(1).flat_map(|mismatch| &mismatch.first);
    values.map(|value| kind(&value.actual)).chain(outcome.signal.clone()).collect()
}

impl fmt::Display for Symptom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::WrongValues => "wrong values",
            Self::StrayWrite => "a stray write",
            Self::Stop(text) | Self::Telling(text) => text,
            Self::BadCase => "an error in the case",
            Self::Improved(Status::UnexpectedSkip) => "now skipped",
            Self::Improved(_) => "now passing",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use cts_gen_model::Phase;

    fn crash(signal: &str, log: &str) -> Symptom {
        let mut outcome = Outcome::new("a", Status::Crash, signal).in_phase(Phase::Compile).with_log(log);
        outcome.signal = Some(signal.into());
        Symptom::of(&outcome)
    }

    #[test]
    fn ids_and_signals_do_not_part_crashes_but_assertions_do() {
        let unknown = |id| format!("starting\nUnsupported intrinsic: ssa_{id} at 0x7f{id} of f16");
        assert_eq!(crash("SIGSEGV", &unknown(20)), crash("SIGILL", &unknown(315)));
        assert_eq!(
            crash("SIGSEGV", &unknown(2)).to_string(),
            "a crash after `Unsupported intrinsic: ssaN at N of f16`"
        );
        let assertion = |line| crash("SIGABRT", &format!("nir.c:{line}: lower: Assertion `ok' failed."));
        assert_ne!(assertion(10), assertion(20));
        assert!(matches!(assertion(10), Symptom::Telling(_)));
    }
}
