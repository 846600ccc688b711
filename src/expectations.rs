//! What a team already knows about its driver. The statuses follow deqp-runner's rules.

use crate::compile_only::{self, is_only_compiled};
use crate::patterns::Patterns;
use crate::warnings::Strictness;
use crate::{Result, lists, results};
use cts_gen_model::Status;
use cts_gen_model::outcome::Outcome;
use cts_gen_runner::pool::PASSED_ALONE;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

const LISTED: &str = "listed in --skips";

#[derive(clap::Args)]
#[command(next_help_heading = "Known results")]
pub struct ExpectationArgs {
    /// Expected failures, as lines of `name,Status`; or a result folder, for all that failed in it
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Regular expressions, one a line, for cases to report as Skip without running them
    #[arg(long, value_name = "FILE")]
    skips: Vec<PathBuf>,
    /// Regular expressions, one a line, for cases whose unexpected results are KnownFlake
    #[arg(long, value_name = "FILE")]
    flakes: Vec<PathBuf>,
}

pub struct Expectations {
    /// By name in lower case.
    baseline: HashMap<String, Status>,
    /// Whether a case that compiles is then mended.
    is_for_compile_only: bool,
    skips: Patterns,
    flakes: Patterns,
}

impl ExpectationArgs {
    pub fn read(&self, strictness: Strictness) -> Result<Expectations> {
        let (baseline, is_for_compile_only) =
            self.baseline.as_deref().map(read_baseline).transpose()?.unwrap_or_default();
        let mut warnings = Vec::new();
        let skips = Patterns::read(&self.skips, &mut warnings)?;
        let flakes = Patterns::read(&self.flakes, &mut warnings)?;
        strictness.raise(warnings)?;
        Ok(Expectations {
            baseline: baseline.into_iter().map(|(name, status)| (name.to_ascii_lowercase(), status)).collect(),
            is_for_compile_only,
            skips,
            flakes,
        })
    }
}

/// Its entries, and whether it is for `--compile-only`.
fn read_baseline(path: &Path) -> Result<(Vec<(String, Status)>, bool)> {
    if !path.is_dir() {
        let text = cts_gen_input::read_text(path)?;
        let entries = lists::statuses(lists::lines(&path.display().to_string(), &text))?;
        return Ok((entries, text.lines().any(compile_only::marks_baseline)));
    }
    let entry = |outcome: Outcome| results::baseline_status(&outcome).map(|status| (outcome.name, status));
    Ok((results::read(path)?.into_iter().filter_map(entry).collect(), results::are_compile_only(path)?))
}

/// Whether it was `--skips` that kept the case from running.
pub fn is_listed_skip(outcome: &Outcome) -> bool {
    outcome.status == Status::Skip && outcome.reason == LISTED
}

impl Expectations {
    /// The outcome of a case that the skip list keeps from running. The baseline does not apply to it.
    pub fn skipped(&self, name: &str) -> Option<Outcome> {
        self.skips.is_match(name).then(|| Outcome::new(name, Status::Skip, LISTED))
    }

    /// An earlier run's result under today's lists. `None` if the case must be taken up again.
    pub fn reconsider(&self, earlier: &Outcome) -> Option<Outcome> {
        let was_listed = is_listed_skip(earlier);
        if was_listed || self.skips.is_match(&earlier.name) {
            return (was_listed && self.skips.is_match(&earlier.name)).then(|| earlier.clone());
        }
        let mut outcome = earlier.clone();
        if !earlier.reason.ends_with(PASSED_ALONE) {
            (outcome.status, outcome.observed) = (earlier.observed(), None);
        } else {
            outcome.status = Status::Flake;
        }
        self.apply(&mut outcome);
        // A failure that was expected has had no second run, and has no files.
        let is_new_failure = outcome.status.is_unexpected() && outcome.observed().is_failure();
        (!is_new_failure || earlier.status.is_unexpected()).then_some(outcome)
    }

    /// The status to report for what the driver did.
    pub fn status(&self, outcome: &Outcome) -> Status {
        // No list excuses a case that is itself at fault.
        if outcome.is_bad_input() {
            return outcome.status;
        }
        // Its entry may stand for wrong values.
        if is_only_compiled(outcome) && !self.is_for_compile_only {
            return outcome.status;
        }
        let status = match (outcome.status, self.baseline.get(&outcome.name.to_ascii_lowercase())) {
            (status, Some(&expected)) => against_baseline(status, expected),
            (status, None) => status,
        };
        let surprising = status.is_unexpected() || status == Status::Flake;
        if surprising && self.flakes.is_match(&outcome.name) { Status::KnownFlake } else { status }
    }

    pub fn apply(&self, outcome: &mut Outcome) {
        let status = self.status(outcome);
        if status != outcome.status {
            (outcome.status, outcome.observed) = (status, Some(outcome.observed()));
        }
    }
}

fn against_baseline(observed: Status, expected: Status) -> Status {
    use Status::*;
    match (observed, expected) {
        (Fail, Fail | ExpectedFail) | (Crash, Crash | ExpectedFail) | (Timeout, Timeout) => ExpectedFail,
        (Fail, Crash | Timeout) => UnexpectedFail,
        (Pass, Fail | Crash | Missing | Timeout) => UnexpectedPass,
        (Skip, Fail | Crash | Missing | Timeout) => UnexpectedSkip,
        _ => observed,
    }
}
