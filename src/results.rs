//! Reads the results of an earlier run, by cts-gen or by deqp-runner.

use crate::exit::Failure;
use crate::report::{RunInfo, journal};
use crate::{Result, lists};
use cts_gen_model::Status;
use cts_gen_model::outcome::Outcome;
use std::path::Path;

/// From `results.csv` they have only their names and statuses.
pub fn read(folder: &Path) -> Result<Vec<Outcome>> {
    let (jsonl, csv) = (folder.join(journal::JSONL), folder.join(journal::CSV));
    if jsonl.exists() {
        journal::read(&jsonl)
    } else if csv.exists() {
        Ok(lists::read_statuses(&csv)?.iter().map(|(name, status)| Outcome::new(name, *status, "")).collect())
    } else {
        let problem = format!("{}: not a folder that holds {} or {}", folder.display(), journal::JSONL, journal::CSV);
        Err(Failure::with_help(problem, "`cts-gen run --out DIR` writes one"))
    }
}

pub fn are_compile_only(folder: &Path) -> Result<bool> {
    Ok(RunInfo::read(folder)?.is_some_and(|info| info.compile_only))
}

/// What the driver did, whatever the run's baseline. It is ExpectedFail where the results say no more than that.
pub fn behaviour(outcome: &Outcome) -> Status {
    match outcome.status {
        Status::Flake | Status::KnownFlake => outcome.status,
        Status::UnexpectedPass => Status::Pass,
        Status::UnexpectedFail => Status::Fail,
        Status::UnexpectedSkip => Status::Skip,
        _ => outcome.observed(),
    }
}

/// The status under which a baseline would list the result.
pub fn baseline_status(outcome: &Outcome) -> Option<Status> {
    let status = behaviour(outcome);
    (!outcome.is_bad_input() && (status.is_failure() || status == Status::ExpectedFail)).then_some(status)
}
