//! One call to [`Pool::run`](super::Pool::run): each lane takes jobs from the queue, and reports their results.

use super::culprits::Culprits;
use super::lane::Lane;
use super::launcher::Launcher;
use super::queue::Queue;
use super::worker::Worker;
use super::{Event, Workload};
use crate::Unusable;
use cts_gen_model::outcome::Outcome;
use cts_gen_model::{Phase, Status};
use std::iter;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, mpsc};

/// After this many cases in a row have unexpectedly failed before their shaders were seen, the run stops.
const FAILED_SETUPS: usize = 32;

/// What the lanes share.
pub(super) struct Run<'a, W: Workload> {
    pub(super) launcher: &'a Launcher,
    pub(super) jobs: &'a [W::Job],
    pub(super) queue: Queue,
    pub(super) doubt: &'a (dyn Fn(&Outcome) -> bool + Sync),
    pub(super) interrupted: &'a AtomicBool,
    pub(super) ended: AtomicBool,
    /// A GPU reset takes other workers' cases with it. Their reruns must not meet the culprit's.
    pub(super) one_crash_at_a_time: Mutex<()>,
    pub(super) culprits: Culprits,
}

impl<W: Workload> Run<'_, W> {
    pub(super) fn stopped(&self) -> bool {
        self.ended.load(Relaxed) || self.interrupted.load(Relaxed)
    }

    /// Gives the worker back if it can be used again.
    pub(super) fn drive(
        &self,
        number: usize,
        worker: Option<Worker>,
        events: &mpsc::SyncSender<Event>,
    ) -> Result<Option<Worker>, Unusable> {
        let mut lane = Lane::<W>::new(self.launcher, self.jobs, worker);
        let mut failed_setups = 0;
        while let Some(job) = lane.top_up(iter::from_fn(|| self.queue.next(number))) {
            drop(events.send(Event::Started(job)));
            let Some(first) = lane.finish(|| self.stopped())? else { break };
            let Some(finished) = self.confirm(job, first)? else { break };
            let outcome = &finished.outcome;
            if outcome.phase == Some(Phase::Setup) && (self.doubt)(outcome) {
                failed_setups += 1;
            } else if outcome.status != Status::Skip {
                failed_setups = 0;
            }
            if failed_setups == FAILED_SETUPS {
                let problem = format!("set-up failed for {FAILED_SETUPS} cases in a row: {}", outcome.reason);
                let help = "on a device that cannot execute, --compile-only still tests the compiler";
                return Err(Unusable::new(problem, format!("the last was {}; {help}", outcome.name)));
            }
            drop(events.send(Event::Finished(job, Box::new(finished))));
        }
        Ok(lane.into_idle_worker())
    }
}
