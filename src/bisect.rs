//! The exit codes of `run --bisect`, which are those that `git bisect run` understands.

use crate::Result;
use crate::exit::{Exit, Failure};
use crate::expectations::is_listed_skip;
use crate::results::behaviour;
use cts_gen_model::Status;
use cts_gen_model::outcome::Outcome;
use std::io::{self, Write};

/// Of a run that came to its end with `exit`. A failure shows that a build is bad, whatever else it skips.
pub fn of_results(exit: Exit, outcomes: &[Outcome]) -> Result {
    let is_skip = |outcome: &&Outcome| behaviour(outcome) == Status::Skip;
    let is_bad = outcomes.iter().any(|outcome| outcome.status.is_unexpected() && !is_skip(&outcome));
    if is_bad || !matches!(exit, Exit::Success | Exit::UnexpectedResults) {
        return Ok(exit);
    }
    let cause = match outcomes.iter().filter(is_skip).find(|outcome| !is_listed_skip(outcome)) {
        Some(skipped) => format!("{} was skipped", skipped.name),
        None if outcomes.iter().all(|outcome| is_skip(&outcome)) => "no case ran".to_owned(),
        None => return Ok(exit),
    };
    writeln!(io::stdout(), "This build cannot be tested: {cause}")?;
    Ok(Exit::Untestable)
}

/// git takes every code from 1 to 127 but 125 for a bad commit.
pub fn translate(ended: Result) -> Exit {
    match ended.unwrap_or_else(Failure::report) {
        Exit::NoDevice => Exit::Untestable,
        Exit::BadInput => Exit::EndBisection,
        other => other,
    }
}
