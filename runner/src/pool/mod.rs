//! Runs jobs in long-lived worker processes, so that a crash, a hang or a lost device costs one case.
//! A process for each case would be simpler, but opening a driver takes far longer than running a case.

mod channel;
mod lane;
mod launcher;
mod protocol;
mod queue;
mod serve;
mod worker;

pub use crate::execution::{Finished, ONLY_COMPILED};
pub use crate::sweep::SweepJob;
pub use serve::serve;

use crate::execution::Execution;
use crate::vulkan::Driver;
use crate::{DeviceOptions, Unusable};
use cts_gen_model::case::Case;
use cts_gen_model::outcome::Outcome;
use cts_gen_model::{DeviceInfo, Phase, Status};
use lane::Lane;
use launcher::Launcher;
use protocol::{Devices, Setup, Start};
use queue::Queue;
use serde::{Serialize, de::DeserializeOwned};
use std::iter;
use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::Duration;
use worker::Worker;

/// A GPU's workers queue for one device and each holds memory on it, so the default does not grow with the cores.
const GPU_WORKERS: usize = 4;
/// After this many cases in a row have unexpectedly failed before their shaders were seen, the run stops.
const FAILED_SETUPS: usize = 32;

/// How the reason of a Flake ends.
pub const PASSED_ALONE: &str = ", but it passed when run alone";

/// Turns jobs into cases. Each worker gets a copy.
pub trait Workload: Serialize + DeserializeOwned + Sync {
    /// Anything that gives one case: a name, a seed, or the case itself.
    type Job: Serialize + DeserializeOwned + Send + Sync;

    fn name(job: &Self::Job) -> String;

    /// The case, or the outcome of a job that need not or cannot reach the driver.
    fn prepare(&self, job: &Self::Job, device: &DeviceInfo) -> Result<Case, Box<Outcome>>;

    /// Stands in for [`prepare`](Self::prepare) where the job is a sweep.
    fn prepare_sweep(&self, _: &Self::Job, _: &DeviceInfo) -> Option<Result<SweepJob, Box<Outcome>>> {
        None
    }

    /// Whether its cases' pipelines are only created, and nothing is executed.
    fn compiles_only(&self) -> bool {
        false
    }
}

#[derive(Clone, Debug)]
pub struct PoolOptions {
    pub device: DeviceOptions,
    /// The arguments that make this executable call [`serve`]. With none, cases run in this process, unguarded.
    pub worker_arguments: Option<Vec<String>>,
    /// Further variables for the workers.
    pub environment: Vec<(&'static str, &'static str)>,
    /// By default one a core, or fewer for a GPU.
    pub workers: Option<NonZero<usize>>,
    /// How long the driver may take over one case.
    pub timeout: Duration,
    /// The MiB that a worker may gain while the driver has one case.
    pub memory_limit: u64,
    /// Setting it ends a run. The jobs that are under way give no result.
    pub interrupted: Arc<AtomicBool>,
    /// How far the running sweep has come, in parts of [`WHOLE_SWEEP`](crate::WHOLE_SWEEP).
    pub swept: Arc<AtomicU64>,
}

/// Each holds a job's index. With one worker, a job's events come before the next job's.
#[derive(Debug)]
pub enum Event {
    Started(usize),
    Finished(usize, Box<Finished>),
}

enum Backend {
    Workers { launcher: Box<Launcher>, idle: Vec<Worker> },
    InProcess(Box<Driver>),
}

/// A pool whose first worker is opening the driver, while the caller finds its jobs.
pub struct Starting<W> {
    workload: Arc<W>,
    options: PoolOptions,
    first: Option<Result<(Launcher, Worker), Unusable>>,
}

impl<W: Workload> Starting<W> {
    pub fn ready(self) -> Result<Pool<W>, Unusable> {
        let (devices, backend) = match self.first.transpose()? {
            Some((launcher, mut worker)) => {
                let devices = launcher.ready(&mut worker, || false)?.clone();
                (devices, Backend::Workers { launcher: Box::new(launcher), idle: vec![worker] })
            }
            None => {
                let driver = Box::new(Driver::open(&self.options.device, self.workload.compiles_only())?);
                (Devices::of(&driver), Backend::InProcess(driver))
            }
        };
        Ok(Pool { workload: self.workload, options: self.options, devices, backend })
    }
}

pub struct Pool<W> {
    workload: Arc<W>,
    options: PoolOptions,
    devices: Devices,
    backend: Backend,
}

impl<W: Workload> Pool<W> {
    pub fn start(workload: Arc<W>, options: PoolOptions) -> Starting<W> {
        Self::start_capturing(workload, options, false)
    }

    /// With `captures`, and with workers, each result has all that the driver said about its case.
    pub fn start_capturing(workload: Arc<W>, options: PoolOptions, captures: bool) -> Starting<W> {
        let first = options.worker_arguments.clone().map(|arguments| {
            let setup = protocol::line(&Setup { device: options.device.clone(), captures, workload: &*workload })
                .map_err(|error| Unusable::new(format!("cannot pass the cases to a worker: {error}"), ""))?;
            let launcher = Launcher {
                arguments,
                environment: options.environment.clone(),
                setup,
                captures,
                timeout: options.timeout,
                memory_limit: options.memory_limit,
                swept: options.swept.clone(),
                devices: Default::default(),
                last_words: Default::default(),
            };
            launcher.spawn(Start::AtOnce).map(|worker| (launcher, worker))
        });
        Starting { workload, options, first }
    }

    /// Every device that the loader lists.
    pub fn devices(&self) -> &[DeviceInfo] {
        &self.devices.all
    }

    /// The device that cases run on.
    pub fn device(&self) -> &DeviceInfo {
        self.devices.device()
    }

    /// How many cases can run at once.
    pub fn workers(&self) -> usize {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let default = if self.device().kind == "cpu" { cores } else { cores.min(GPU_WORKERS) };
        self.options.workers.map_or(default, NonZero::get)
    }

    /// Runs `jobs`, whose neighbours should need the same features, until `report` breaks.
    ///
    /// A failure that `doubt` picks is run again in a process of its own, and is a Flake if it then passes.
    /// Workers stay for the next call.
    pub fn run(
        &mut self,
        jobs: &[W::Job],
        doubt: impl Fn(&Outcome) -> bool + Sync,
        mut report: impl FnMut(Event) -> ControlFlow<()>,
    ) -> Result<(), Unusable> {
        let lanes = self.workers().min(jobs.len());
        let (launcher, idle) = match &mut self.backend {
            Backend::Workers { launcher, idle } => (&**launcher, idle),
            Backend::InProcess(driver) => {
                let _ = run_in_process(driver, &*self.workload, jobs, &self.options.swept, report);
                return Ok(());
            }
        };
        let run = &Run::<W> {
            launcher,
            jobs,
            queue: Queue::new(jobs.len(), lanes),
            doubt: &doubt,
            interrupted: &self.options.interrupted,
            ended: AtomicBool::new(false),
            one_crash_at_a_time: Mutex::new(()),
        };
        thread::scope(|scope| {
            // Bounded, so that slow reporting cannot pile up failures' buffers.
            let (sender, events) = mpsc::sync_channel(256);
            let spawn = |lane| {
                let (worker, sender) = (idle.pop(), sender.clone());
                scope.spawn(move || run.drive(lane, worker, &sender).inspect_err(|_| run.ended.store(true, Relaxed)))
            };
            let threads: Vec<_> = (0..lanes).map(spawn).collect();
            drop(sender);
            let _ = events.into_iter().try_for_each(&mut report);
            run.ended.store(true, Relaxed);
            for thread in threads {
                idle.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
            }
            Ok(())
        })
    }
}

impl<W> Pool<W> {
    /// Lets the workers exit. Gives what the driver said as each closed, such as a sanitizer's report.
    pub fn close(&mut self) -> Vec<String> {
        let Backend::Workers { launcher, idle } = &mut self.backend else { return Vec::new() };
        launcher.retire(idle.drain(..), || self.options.interrupted.load(Relaxed));
        std::mem::take(launcher.last_words.get_mut().unwrap_or_else(PoisonError::into_inner)).into_iter().collect()
    }
}

impl<W> Drop for Pool<W> {
    fn drop(&mut self) {
        self.close();
    }
}

/// What the lanes of one call to [`Pool::run`] share.
struct Run<'a, W: Workload> {
    launcher: &'a Launcher,
    jobs: &'a [W::Job],
    queue: Queue,
    doubt: &'a (dyn Fn(&Outcome) -> bool + Sync),
    interrupted: &'a AtomicBool,
    ended: AtomicBool,
    /// A GPU reset takes other workers' cases with it. Their reruns must not meet the culprit's.
    one_crash_at_a_time: Mutex<()>,
}

impl<W: Workload> Run<'_, W> {
    fn stopped(&self) -> bool {
        self.ended.load(Relaxed) || self.interrupted.load(Relaxed)
    }

    /// Gives the worker back if it can be used again.
    fn drive(
        &self,
        number: usize,
        worker: Option<Worker>,
        events: &mpsc::SyncSender<Event>,
    ) -> Result<Option<Worker>, Unusable> {
        let mut lane = Lane::<W>::new(self.launcher, self.jobs, worker, Start::AtOnce);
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

    fn confirm(&self, job: usize, mut first: Finished) -> Result<Option<Finished>, Unusable> {
        let status = first.outcome.status;
        let refused = status != Status::Crash && first.outcome.is_bad_input();
        if !status.is_failure() || refused || !(self.doubt)(&first.outcome) {
            return Ok(Some(first));
        }
        let stopped_in_driver = matches!(first.outcome.phase, Some(Phase::Setup | Phase::Compile | Phase::Execute));
        let may_be_lost = stopped_in_driver || status != Status::Fail;
        let _turn = may_be_lost.then(|| self.one_crash_at_a_time.lock().unwrap_or_else(PoisonError::into_inner));
        let start = if may_be_lost { Start::AfterProbe } else { Start::AtOnce };
        let mut alone = Lane::<W>::new(self.launcher, self.jobs, None, start);
        alone.top_up(iter::once(job));
        let second = alone.finish(|| self.stopped()).map_err(|unusable| {
            let Outcome { name, reason, .. } = &first.outcome;
            let help = format!("{}\nit went away during {name}, which has no result: {reason}", unusable.help);
            Unusable::new(unusable.problem, help.trim())
        })?;
        self.launcher.retire(alone.into_idle_worker(), || self.stopped());
        Ok(second.map(|second| {
            // A case that crashed outside the driver, and does not do so again, was a bystander.
            if second.outcome.status != Status::Pass || first.outcome.is_bad_input() {
                return second;
            }
            (first.outcome.status, first.outcome.observed) = (Status::Flake, Some(status));
            first.outcome.reason += PASSED_ALONE;
            first
        }))
    }
}

fn run_in_process<W: Workload>(
    driver: &mut Driver,
    workload: &W,
    jobs: &[W::Job],
    swept: &AtomicU64,
    mut report: impl FnMut(Event) -> ControlFlow<()>,
) -> ControlFlow<()> {
    for (number, job) in jobs.iter().enumerate() {
        report(Event::Started(number))?;
        let execution = match serve::prepare(workload, job, driver.info()) {
            Ok(work) => work.execute(driver, |_| swept.store(0, Relaxed), &|part| _ = swept.fetch_max(part, Relaxed)),
            Err(outcome) => Execution::ended(*outcome),
        };
        report(Event::Finished(number, Box::new(execution.judge())))?;
    }
    ControlFlow::Continue(())
}

fn bad_case(name: &str, status: Status, reason: String) -> Outcome {
    Outcome::new(name, status, reason).in_phase(Phase::Generate)
}
