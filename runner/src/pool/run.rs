//! One call to [`Pool::run`](super::Pool::run): each lane takes jobs from the queue, and reports their results.

use super::confirm::{NEEDS_EXTRAS, may_have_lost_device};
use super::culprits::Culprits;
use super::lane::Lane;
use super::launcher::Launcher;
use super::queue::Queue;
use super::worker::Worker;
use super::{Event, Workload};
use crate::Unusable;
use crate::execution::Finished;
use cts_gen_model::outcome::Outcome;
use cts_gen_model::{Phase, Status};
use std::iter;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError, mpsc};

/// After this many cases in a row have unexpectedly failed before their shaders were seen, the run stops.
const FAILED_SETUPS: usize = 32;

/// A job whose first result is still to be confirmed.
pub(super) type Doubted = (usize, Finished);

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

    /// Gives the worker back if it can be used again. It leaves reruns to `backlog`, while that has room.
    pub(super) fn drive(
        &self,
        number: usize,
        worker: Option<Worker>,
        events: &mpsc::SyncSender<Event>,
        backlog: Option<mpsc::SyncSender<Doubted>>,
    ) -> Result<Option<Worker>, Unusable> {
        let mut lane = Lane::<W>::new(self.launcher, self.jobs, worker);
        let mut failed_setups = 0;
        while let Some(job) = lane.top_up(iter::from_fn(|| self.queue.next(number))) {
            drop(events.send(Event::Started(job)));
            let Some(mut first) = lane.finish(|| self.stopped())? else { break };
            let can_wait = self.is_doubted(&first.outcome) && !may_have_lost_device(&first.outcome);
            if let Some(backlog) = backlog.as_ref().filter(|_| can_wait) {
                failed_setups = 0;
                match backlog.try_send((job, first)) {
                    Ok(()) => continue,
                    Err(mpsc::TrySendError::Full(left) | mpsc::TrySendError::Disconnected(left)) => first = left.1,
                }
            }
            let Some(finished) = self.confirm(job, first)? else { break };
            let outcome = &finished.outcome;
            if outcome.phase == Some(Phase::Setup) && (self.doubt)(outcome) {
                failed_setups += 1;
            } else if outcome.status != Status::Skip {
                failed_setups = 0;
            }
            if failed_setups == FAILED_SETUPS {
                let problem = format!("set-up failed for {FAILED_SETUPS} cases in a row: {}", outcome.reason);
                let help = match outcome.notes.iter().any(|note| note == NEEDS_EXTRAS) {
                    true => NEEDS_EXTRAS,
                    false => "on a device that cannot execute, --compile-only still tests the compiler",
                };
                return Err(Unusable::new(problem, format!("the last was {}; {help}", outcome.name)));
            }
            drop(events.send(Event::Finished(job, Box::new(finished))));
        }
        Ok(lane.into_idle_worker())
    }

    /// Confirms results until no lane can add any.
    pub(super) fn work_off(
        &self,
        backlog: &Mutex<mpsc::Receiver<Doubted>>,
        events: &mpsc::SyncSender<Event>,
    ) -> Result<(), Unusable> {
        let next = || backlog.lock().unwrap_or_else(PoisonError::into_inner).recv().ok().filter(|_| !self.stopped());
        while let Some((job, first)) = next() {
            let Some(finished) = self.confirm(job, first)? else { break };
            drop(events.send(Event::Finished(job, Box::new(finished))));
        }
        Ok(())
    }
}
