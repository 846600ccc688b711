//! Runs a surprising result again, alone, to tell a bug from a flake and from an effect of the shared device.

use super::Workload;
use super::lane::Lane;
use super::protocol::Start;
use super::run::Run;
use crate::Unusable;
use crate::execution::Finished;
use cts_gen_model::outcome::Outcome;
use cts_gen_model::{Phase, Status};
use std::iter;
use std::sync::PoisonError;

/// How the reason of a Flake ends.
pub const PASSED_ALONE: &str = ", but it passed when run alone";
/// The note on a failure that only a shared device shows.
pub const NEEDS_EXTRAS: &str = "it passes with --exact-features; `requires` gives a case more features";

/// Why a job has no result.
enum Halt {
    Stopped,
    Unusable(Unusable),
}

impl<W: Workload> Run<'_, W> {
    pub(super) fn is_doubted(&self, outcome: &Outcome) -> bool {
        let refused = outcome.status != Status::Crash && outcome.is_bad_input();
        // A known failure may need exactly its own features to show.
        let may_be_hidden = outcome.status == Status::Pass && !self.launcher.extras.is_empty();
        (outcome.status.is_failure() || may_be_hidden) && !refused && (self.doubt)(outcome)
    }

    /// The result to report in the place of `first`, or `None` once the run is stopped.
    pub(super) fn confirm(&self, job: usize, first: Finished) -> Result<Option<Finished>, Unusable> {
        let outcome = &first.outcome;
        if !self.is_doubted(outcome) {
            return Ok(Some(first));
        }
        let (name, reason) = (outcome.name.clone(), outcome.reason.clone());
        match self.rerun(job, first) {
            Ok(finished) => Ok(Some(finished)),
            Err(Halt::Stopped) => Ok(None),
            Err(Halt::Unusable(Unusable { problem, help })) => {
                let help = format!("{help}\nit went away during {name}, which has no result: {reason}");
                Err(Unusable::new(problem, help.trim()))
            }
        }
    }

    fn rerun(&self, job: usize, mut first: Finished) -> Result<Finished, Halt> {
        let (status, may_be_lost) = (first.outcome.status, may_have_lost_device(&first.outcome));
        let _turn = may_be_lost.then(|| self.one_crash_at_a_time.lock().unwrap_or_else(PoisonError::into_inner));
        let start = if may_be_lost { Start::AfterProbe } else { Start::AtOnce };
        let exact = self.alone(job, start, &[])?;
        // A case that crashed outside the driver, and does not do so again, was a bystander.
        if exact.outcome.status != Status::Pass || status == Status::Pass || first.outcome.is_bad_input() {
            return Ok(exact);
        }
        let failure_with = |extras: &[String]| {
            let finished = self.alone(job, start, extras)?;
            Ok(finished.outcome.status.is_failure().then_some(finished))
        };
        if let Some((extras, mut shared)) = self.culprits.find(&self.launcher.extras, failure_with)? {
            shared.outcome.reason += &format!(", but only with {} enabled too", extras.join(" and "));
            shared.outcome.notes.push(NEEDS_EXTRAS.into());
            return Ok(shared);
        }
        (first.outcome.status, first.outcome.observed) = (Status::Flake, Some(status));
        first.outcome.reason += PASSED_ALONE;
        Ok(first)
    }

    fn alone(&self, job: usize, start: Start, extras: &[String]) -> Result<Finished, Halt> {
        let mut lane = Lane::<W>::alone(self.launcher, self.jobs, start, extras);
        lane.top_up(iter::once(job));
        let finished = lane.finish(|| self.stopped()).map_err(Halt::Unusable)?;
        self.launcher.retire(lane.into_idle_worker(), || self.stopped());
        finished.ok_or(Halt::Stopped)
    }
}

/// Whether the case may have brought the device down, or have gone down with it.
pub(super) fn may_have_lost_device(outcome: &Outcome) -> bool {
    match outcome.phase {
        Some(Phase::Compile) => outcome.signal.is_none(),
        Some(Phase::Setup | Phase::Execute) => true,
        _ => matches!(outcome.status, Status::Crash | Status::Timeout),
    }
}
