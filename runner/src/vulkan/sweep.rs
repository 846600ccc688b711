//! Sets a device up for a sweep, whose pipelines are compiled once for all of its chunks.

use super::chunks::{self, Halt};
use super::driver::Driver;
use super::pipeline::Pipelines;
use super::slot::Slot;
use crate::execution::Placement;
use crate::float_environment;
use crate::sweep::{SweepJob, Tally};
use cts_gen_model::outcome::Outcome;
use cts_gen_model::{Enabled, Phase, Status};
use std::sync::Mutex;
use std::time::Instant;

impl Driver {
    /// Calls `enter` before each phase, and `progress` from any thread while chunks are being finished.
    pub(crate) fn sweep(
        &mut self,
        job: &SweepJob,
        mut enter: impl FnMut(Phase),
        progress: &(dyn Fn(u64) + Sync),
    ) -> Outcome {
        let (case, started, mut phase) = (job.sweep.case(), Instant::now(), Phase::Setup);
        let enabled = match self.gate(case) {
            Ok(enabled) => enabled,
            Err(missing) => return Outcome::skip(&case.plan.name, missing),
        };
        let enter = |next| {
            phase = next;
            enter(next);
        };
        let stopped = |status, reason, phase| Outcome::new(&case.plan.name, status, reason).in_phase(phase);
        let result = self.run_sweep(job, enabled, enter, progress);
        float_environment::restore();
        let mut outcome = match result {
            Ok(tally) => tally.into_outcome(case),
            Err(Halt::Driver(error)) if error.is_device_lost() => stopped(Status::Crash, error.to_string(), phase),
            Err(Halt::Driver(error)) => stopped(Status::Fail, error.to_string(), phase),
            Err(Halt::BadCase(complaint)) => stopped(Status::Fail, complaint, Phase::Generate),
        };
        if let Some(skip) = self.skip_for_old_layer(&case.plan) {
            return skip;
        }
        outcome.seconds = started.elapsed().as_secs_f64();
        self.add_validation_errors(&mut outcome);
        outcome
    }

    fn run_sweep(
        &mut self,
        job: &SweepJob,
        enabled: Enabled,
        mut enter: impl FnMut(Phase),
        progress: &(dyn Fn(u64) + Sync),
    ) -> Result<Tally, Halt> {
        let case = job.sweep.case();
        let placement = Placement::of(case);
        enter(Phase::Setup);
        let mut device = self.take_device(enabled)?;
        device.reserve(0, placement.storage_bytes)?;

        enter(Phase::Compile);
        let mut pipelines = Pipelines::compile(&device, case)?;
        pipelines.bind(&device, case, &placement)?;

        enter(Phase::Execute);
        let queue = Mutex::new(device.queue);
        let slot = || Slot::new(&device, &queue, case, &pipelines, &placement);
        let slots = (0..job.threads()).map(|_| Ok([slot()?, slot()?])).collect::<Result<_, Halt>>()?;
        chunks::run(&*job.sweep, slots, progress)
    }
}
