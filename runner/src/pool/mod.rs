//! Runs jobs in long-lived worker processes, so that a crash, a hang or a lost device costs one case.
//! A process for each case would be simpler, but opening a driver takes far longer than running a case.

mod channel;
mod confirm;
mod culprits;
mod lane;
mod launcher;
mod protocol;
mod queue;
mod run;
mod serve;
mod worker;

pub use crate::execution::{Finished, ONLY_COMPILED};
pub use crate::sweep::SweepJob;
pub use confirm::{NEEDS_EXTRAS, PASSED_ALONE};
pub use serve::serve;

use crate::execution::Execution;
use crate::vulkan::Driver;
use crate::{DeviceOptions, Unusable, extras, heap};
use cts_gen_model::case::Case;
use cts_gen_model::outcome::Outcome;
use cts_gen_model::{DeviceInfo, Phase, Status};
use launcher::Launcher;
use protocol::{Devices, Setup, Start};
use queue::Queue;
use run::Run;
use serde::{Serialize, de::DeserializeOwned};
use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::Duration;
use worker::Worker;

/// Each of a GPU's workers holds memory on it.
const GPU_WORKERS: usize = 16;
/// A GPU's driver creates one logical device at a time, so more workers that do little else only wait for each other.
const GPU_WORKERS_UNSHARED: usize = 4;
/// For the same reason, one more worker is worth starting only for this many jobs.
const JOBS_FOR_A_GPU_WORKER: usize = 200;

/// A rerun mostly waits for the driver to start. So many lanes have a thread beside them for that, and go on meanwhile.
const LANES_FOR_A_RERUN: usize = 4;
/// Results that may wait for such a thread. Each holds its case's buffers.
const BACKLOG: usize = 16;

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

    /// Whether its cases may run on logical devices with harmless features that they do not need.
    /// They never do so under validation, which is to check that they ask for enough, or without workers.
    fn shares_devices(&self) -> bool {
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
            let shares = workload.shares_devices() && !options.device.validate;
            let launcher = Launcher {
                arguments,
                environment: options.environment.clone(),
                setup,
                captures,
                extras: if shares { extras::all() } else { Vec::new() },
                timeout: options.timeout,
                memory_limit: options.memory_limit,
                swept: options.swept.clone(),
                devices: Default::default(),
                last_words: Default::default(),
            };
            launcher.spawn(Start::AtOnce, &launcher.extras).map(|worker| (launcher, worker))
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
        self.workers_for(usize::MAX)
    }

    fn workers_for(&self, jobs: usize) -> usize {
        let most = if self.device().kind == "cpu" {
            usize::MAX
        } else if self.shares_devices() {
            (jobs / JOBS_FOR_A_GPU_WORKER).clamp(GPU_WORKERS_UNSHARED, GPU_WORKERS)
        } else {
            GPU_WORKERS_UNSHARED
        };
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        self.options.workers.map_or(cores.min(most), NonZero::get).min(jobs)
    }

    pub fn shares_devices(&self) -> bool {
        matches!(&self.backend, Backend::Workers { launcher, .. } if !launcher.extras.is_empty())
    }

    /// Runs `jobs`, whose neighbours should need the same features, until `report` breaks.
    ///
    /// A failure that `doubt` picks is run again in a process of its own, with just the features that it needs.
    /// If it then passes it is a Flake, unless the extras of a shared device bring it back.
    /// Workers stay for the next call.
    pub fn run(
        &mut self,
        jobs: &[W::Job],
        doubt: impl Fn(&Outcome) -> bool + Sync,
        mut report: impl FnMut(Event) -> ControlFlow<()>,
    ) -> Result<(), Unusable> {
        let lanes = self.workers_for(jobs.len());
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
            culprits: Default::default(),
        };
        let (to_backlog, backlog) = mpsc::sync_channel(BACKLOG);
        let (beside, backlog) = (lanes / LANES_FOR_A_RERUN, &Mutex::new(backlog));
        thread::scope(|scope| {
            // Bounded, so that slow reporting cannot pile up failures' buffers.
            let (sender, events) = mpsc::sync_channel(256);
            let spawn = |number| {
                let is_lane = number < lanes;
                let (worker, sender) = (idle.pop_if(|_| is_lane), sender.clone());
                let to_backlog = (is_lane && beside > 0).then(|| to_backlog.clone());
                let work = move || {
                    let worker = if is_lane { run.drive(number, worker, &sender, to_backlog)? } else { None };
                    run.work_off(backlog, &sender).map(|()| worker)
                };
                scope.spawn(move || work().inspect_err(|_| run.ended.store(true, Relaxed)))
            };
            let threads: Vec<_> = (0..lanes + beside).map(spawn).collect();
            drop((sender, to_backlog));
            let mut trimmer = heap::Trimmer::new();
            let _ = events.into_iter().inspect(|_| trimmer.trim_if_due()).try_for_each(&mut report);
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
