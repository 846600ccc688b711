//! Feeds one worker, replaces it when it dies or hangs, and gives its jobs' results in order.

use super::launcher::Launcher;
use super::protocol::{Reply, Start};
use super::worker::{Silence, Worker};
use super::{Workload, bad_case};
use crate::Unusable;
use crate::capture::{Capture, Executable};
use crate::execution::Finished;
use cts_gen_model::outcome::Outcome;
use cts_gen_model::{Phase, Status};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// Enough to keep each of a worker's threads busy.
const JOBS_IN_FLIGHT: usize = 4;
/// How long a worker may be silent outside the driver. Its own watchdog should speak well before.
const PATIENCE: Duration = Duration::from_secs(600);

struct Slot {
    job: usize,
    /// The part of the worker's output that was printed while the driver had the job.
    printed: Option<Range<u64>>,
    executables: Vec<Executable>,
    finished: Option<Finished>,
    /// Whether its set-up has failed once already.
    is_retried: bool,
}

/// The job that the driver is working on.
#[derive(Clone, Copy)]
struct InDriver {
    job: usize,
    phase: Phase,
    since: Instant,
    /// The worker's MiB when the driver was first seen to be slow over the job.
    size_before: Option<u64>,
}

impl InDriver {
    fn growth(&mut self, size: u64) -> u64 {
        size.saturating_sub(*self.size_before.get_or_insert(size))
    }
}

pub(super) struct Lane<'a, W: Workload> {
    launcher: &'a Launcher,
    jobs: &'a [W::Job],
    worker: Option<Worker>,
    slots: VecDeque<Slot>,
    in_driver: Option<InDriver>,
    /// How its next worker starts.
    start: Start,
    extras: &'a [String],
}

impl<'a, W: Workload> Lane<'a, W> {
    pub(super) fn new(launcher: &'a Launcher, jobs: &'a [W::Job], worker: Option<Worker>) -> Self {
        let (start, extras) = (Start::AtOnce, &launcher.extras);
        Self { launcher, jobs, worker, slots: VecDeque::new(), in_driver: None, start, extras }
    }

    /// For one job, in a new worker.
    pub(super) fn alone(launcher: &'a Launcher, jobs: &'a [W::Job], start: Start, extras: &'a [String]) -> Self {
        Self { start, extras, ..Self::new(launcher, jobs, None) }
    }

    /// Takes jobs until the worker has enough. Gives the oldest, whose result comes next.
    pub(super) fn top_up(&mut self, more: impl Iterator<Item = usize>) -> Option<usize> {
        for job in more.take(JOBS_IN_FLIGHT - self.slots.len()) {
            self.slots.push_back(Slot {
                job,
                printed: None,
                executables: Vec::new(),
                finished: None,
                is_retried: false,
            });
            if let Some(worker) = &mut self.worker {
                worker.send(job, &self.jobs[job]);
            }
        }
        self.slots.front().map(|slot| slot.job)
    }

    /// The result of the oldest job, or `None` once `stopped`.
    pub(super) fn finish(&mut self, stopped: impl Fn() -> bool) -> Result<Option<Finished>, Unusable> {
        while self.slots.front().is_some_and(|slot| slot.finished.is_none()) {
            if self.worker.is_none() {
                self.restart(&stopped)?;
            }
            let Some(mut worker) = self.worker.take() else { return Ok(None) };
            // If this one ends, the device may have gone with it.
            self.start = Start::AfterProbe;
            let deadline = match self.in_driver {
                Some(InDriver { since, .. }) => since + self.launcher.timeout,
                None => Instant::now() + PATIENCE,
            };
            let limit = self.launcher.memory_limit;
            let too_large = |size| self.in_driver.as_mut().is_some_and(|in_driver| in_driver.growth(size) > limit);
            match worker.receive(deadline, too_large, &stopped) {
                Ok(reply) => self.worker = self.note(reply, &worker).then_some(worker),
                Err(Silence::Stopped) => return Ok(None),
                Err(silence) => self.blame(&silence, worker),
            }
        }
        Ok(self.slots.pop_front().and_then(|slot| slot.finished))
    }

    /// The worker, if it is free for other jobs.
    pub(super) fn into_idle_worker(self) -> Option<Worker> {
        self.worker.filter(|_| self.slots.is_empty())
    }

    /// It leaves the lane without a worker only once `stopped`.
    fn restart(&mut self, stopped: impl Fn() -> bool) -> Result<(), Unusable> {
        self.in_driver = None;
        self.worker = self.launcher.replace(self.start, self.extras, stopped)?;
        let Some(worker) = &mut self.worker else { return Ok(()) };
        for slot in self.slots.iter_mut().filter(|slot| slot.finished.is_none()) {
            slot.printed = None;
            worker.send(slot.job, &self.jobs[slot.job]);
        }
        Ok(())
    }

    fn slot(&mut self, job: usize) -> &mut Slot {
        self.slots.iter_mut().find(|slot| slot.job == job).expect("a worker speaks only of the jobs that it was sent")
    }

    /// Returns whether the worker is still fit for use.
    fn note(&mut self, reply: Reply, worker: &Worker) -> bool {
        match reply {
            Reply::Ready(_) => {}
            Reply::Entered { job, phase, printed } => {
                if self.in_driver.is_none() {
                    self.launcher.swept.store(0, Relaxed);
                    self.slot(job).printed = Some(printed..u64::MAX);
                }
                let fresh = InDriver { job, phase, since: Instant::now(), size_before: None };
                self.in_driver = Some(InDriver { job, phase, ..self.in_driver.unwrap_or(fresh) });
            }
            Reply::Compiled(executables) => {
                if let Some(InDriver { job, .. }) = self.in_driver {
                    self.slot(job).executables = executables;
                }
            }
            Reply::Swept(part) => {
                self.launcher.swept.fetch_max(part, Relaxed);
                // The time limit holds for each step of a sweep, not for the whole.
                self.in_driver.iter_mut().for_each(|in_driver| in_driver.since = Instant::now());
            }
            Reply::Left { printed } => {
                if let Some(InDriver { job, .. }) = self.in_driver.take()
                    && let Some(range) = &mut self.slot(job).printed
                {
                    range.end = printed;
                }
            }
            Reply::Done { job, mut finished } => {
                let (slot, status) = (self.slot(job), finished.outcome.status);
                // No shader has reached the device, which may be in the middle of a reset.
                if finished.outcome.phase == Some(Phase::Setup) && !std::mem::replace(&mut slot.is_retried, true) {
                    return false;
                }
                if let Some(range) = slot.printed.clone().filter(|_| status.is_failure()) {
                    finished.outcome.log += &worker.printed(range);
                }
                self.conclude(job, *finished, worker);
                return status != Status::Crash;
            }
            Reply::GaveUp { job, outcome } => {
                self.slot(job).finished = Some((*outcome).into());
                return false;
            }
        }
        true
    }

    /// Records the end of a worker against the job that it was on. Its other jobs go to the next worker.
    fn blame(&mut self, silence: &Silence, mut worker: Worker) {
        let (status, cause, signal) = match silence {
            Silence::Died => {
                let death = worker.death();
                (Status::Crash, death.cause, death.signal)
            }
            Silence::Bloated => {
                (Status::Crash, format!("more than {} MiB of memory taken", self.launcher.memory_limit), None)
            }
            _ => {
                let limit = if self.in_driver.is_some() { self.launcher.timeout } else { PATIENCE };
                (Status::Timeout, format!("no result after {} s", limit.as_secs_f64()), None)
            }
        };
        // A compiler cannot have brought the device down, and a probe costs a logical device.
        if self.in_driver.is_some_and(|in_driver| in_driver.phase == Phase::Compile) {
            self.start = Start::AtOnce;
        }
        let job = self.in_driver.map_or(self.slots[0].job, |in_driver| in_driver.job);
        let name = W::name(&self.jobs[job]);
        let printed = self.slot(job).printed.clone();
        let mut outcome = match self.in_driver {
            Some(InDriver { phase, .. }) => {
                Outcome::new(&name, status, format!("{cause} in the {phase} phase")).in_phase(phase)
            }
            // The driver has had the case, and may have damaged the process.
            None if printed.is_some() => Outcome::new(&name, status, format!("{cause} after the execute phase")),
            None => bad_case(&name, status, format!("{cause} while the case was being generated")),
        };
        outcome.seconds = self.in_driver.map_or(0.0, |in_driver| in_driver.since.elapsed().as_secs_f64());
        outcome.signal = signal;
        outcome.log = worker.printed(printed.map_or(0, |range| range.start)..u64::MAX);
        self.conclude(job, outcome.into(), &worker);
    }

    fn conclude(&mut self, job: usize, mut finished: Finished, worker: &Worker) {
        let captures = self.launcher.captures;
        let slot = self.slot(job);
        if let Some(range) = slot.printed.clone().filter(|_| captures) {
            let executables = std::mem::take(&mut slot.executables);
            finished.capture = Capture { printed: worker.printed_in_full(range), executables };
        }
        slot.finished = Some(finished);
    }
}
