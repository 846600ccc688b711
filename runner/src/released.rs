//! The names of release 0.1, over the successors of their types.

use crate::{PoolOptions, Readback, Unusable, pool};
use cts_gen_model::{Case, DeviceInfo, Outcome, Sweep, case, outcome};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::convert::Infallible;
use std::io;
use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::Arc;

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
}

pub struct SweepJob {
    pub sweep: Box<dyn Sweep>,
    /// By default one a core.
    pub threads: Option<NonZero<usize>>,
}

/// A case's result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finished {
    pub outcome: Outcome,
    /// What the device left in the checked buffers. Empty unless the case failed.
    pub actual: Vec<Readback>,
}

impl From<Outcome> for Finished {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, actual: Vec::new() }
    }
}

/// Each holds a job's index. With one worker, a job's events come before the next job's.
#[derive(Debug)]
pub enum Event {
    Started(usize),
    Finished(usize, Box<Finished>),
}

/// A released workload as a current one. The pool gives it nothing but `&self`.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct Adapter<W>(Arc<W>);

// SAFETY: the `Arc` is private and never cloned, so a shared `Adapter` gives other threads only `&W`.
// The compiler would also ask for `W: Send`, which the released trait does not promise.
unsafe impl<W: Sync> Sync for Adapter<W> {}

impl<W: Workload> pool::Workload for Adapter<W> {
    type Job = W::Job;

    fn name(job: &W::Job) -> String {
        W::name(job)
    }

    fn prepare(&self, job: &W::Job, device: &DeviceInfo) -> Result<case::Case, Box<outcome::Outcome>> {
        self.0.prepare(job, device).map(Into::into).map_err(|ended| Box::new((*ended).into()))
    }

    fn prepare_sweep(
        &self,
        job: &W::Job,
        device: &DeviceInfo,
    ) -> Option<Result<pool::SweepJob, Box<outcome::Outcome>>> {
        Some(match self.0.prepare_sweep(job, device)? {
            Ok(SweepJob { sweep, threads }) => Ok(pool::SweepJob { sweep: sweep.into(), threads }),
            Err(ended) => Err(Box::new((*ended).into())),
        })
    }
}

/// The body of a worker process. It returns only if the process was not started by a [`Pool`].
pub fn serve<W: Workload>() -> io::Result<Infallible> {
    pool::serve::<Adapter<W>>()
}

/// A pool whose first worker is opening the driver, while the caller finds its jobs.
pub struct Starting<W>(pool::Starting<Adapter<W>>);

impl<W: Workload> Starting<W> {
    pub fn ready(self) -> Result<Pool<W>, Unusable> {
        self.0.ready().map(Pool)
    }
}

/// Runs jobs in long-lived worker processes, so that a crash, a hang or a lost device costs one case.
pub struct Pool<W>(pool::Pool<Adapter<W>>);

impl<W: Workload> Pool<W> {
    pub fn start(workload: Arc<W>, options: PoolOptions) -> Starting<W> {
        Starting(pool::Pool::start(Arc::new(Adapter(workload)), options))
    }

    /// Every device that the loader lists.
    pub fn devices(&self) -> &[DeviceInfo] {
        self.0.devices()
    }

    /// The device that cases run on.
    pub fn device(&self) -> &DeviceInfo {
        self.0.device()
    }

    /// How many cases can run at once.
    pub fn workers(&self) -> usize {
        self.0.workers()
    }

    /// Runs `jobs` until `report` breaks. A failure that `doubt` picks is run again, and is a Flake if it then passes.
    pub fn run(
        &mut self,
        jobs: &[W::Job],
        doubt: impl Fn(&Outcome) -> bool + Sync,
        mut report: impl FnMut(Event) -> ControlFlow<()>,
    ) -> Result<(), Unusable> {
        let released = |event| match event {
            pool::Event::Started(job) => Event::Started(job),
            pool::Event::Finished(job, finished) => {
                Event::Finished(job, Box::new(Finished { outcome: finished.outcome.into(), actual: finished.actual }))
            }
        };
        self.0.run(jobs, |outcome| doubt(&outcome.clone().into()), |event| report(released(event)))
    }
}
