//! What a worker makes of a job: a case for its device, or the outcome of one that does not get there.

use super::Catalog;
use crate::through::Stopped;
use crate::{compile_only, exit};
use cts_gen_generator::suite::{Planned, Unjudged};
use cts_gen_generator::{Error, Source, Span};
use cts_gen_model::case::Case;
use cts_gen_model::outcome::Outcome;
use cts_gen_model::{DeviceInfo, Environment, Phase, Status};
use cts_gen_runner::pool::{SweepJob, Workload};
use serde::{Deserialize, Serialize};
use std::num::NonZero;

/// What a worker can be asked to run.
#[derive(Serialize, Deserialize)]
pub enum Job {
    Source(Source),
    Sweep {
        source: Source,
        span: Span,
        threads: Option<NonZero<usize>>,
    },
    Case(Box<Case>),
    /// A case file of one case, which was made in memory.
    Text {
        name: String,
        yaml: String,
    },
}

impl Catalog {
    /// The plan, if the case gets as far as `device`. A Skip does not pay for its data.
    fn runnable(&self, source: &Source, device: &DeviceInfo) -> Result<Planned, Box<Outcome>> {
        self.settle(source).map_err(|why| unjudged(&source.name, &why))?;
        let planned = self.examined(source).map_err(|stopped| outcome_of(&source.name, stopped))?;
        if !planned.needs_relay(device) {
            device.gate(&planned.plan.requirements).map_err(|missing| Outcome::skip(&source.name, missing))?;
        }
        Ok(planned.judged_in(Environment::of_driver(device)))
    }

    /// The case as `device` runs it.
    fn case_for(&self, source: &Source, device: &DeviceInfo) -> Result<Case, Box<Outcome>> {
        let planned = self.runnable(source, device)?;
        let case = match planned.needs_relay(device) {
            true => self.complete(source, &planned).and_then(|case| self.suite().relayed(case)),
            false => self.complete_in_chunks(source, &planned),
        };
        case.map_err(|error| {
            // An older specification, or another subgroup size, may leave nothing of the case defined.
            match self.case(source) {
                Ok(case) if case.plan.subgroup_record.is_some() => {
                    let reason = format!("not judged, since at this device's subgroup size {}", error.cause());
                    Box::new(Outcome::new(&source.name, Status::Skip, reason))
                }
                Ok(_) if Environment::of_driver(device).predates_1_3_296 => {
                    Box::new(Outcome::skip(&source.name, vec!["apiVersion 1.3.296".into()]))
                }
                _ => bad_case(&source.name, &error),
            }
        })
    }

    /// The case's pipelines as `device` compiles them, whether or not the evaluator can judge it.
    fn pipelines_for(&self, source: &Source, device: &DeviceInfo) -> Result<Case, Box<Outcome>> {
        let mut planned = self.plan(source).map_err(|error| bad_case(&source.name, &error))?;
        // The first has its cause told in full. The second's modules are made from its inputs.
        if planned.plan.pipelines.is_empty() || planned.needs_relay(device) {
            return self.case_for(source, device);
        }
        self.through.examine(&mut planned).map_err(|stopped| outcome_of(&source.name, stopped))?;
        Ok(compile_only::unexecuted(planned.plan))
    }
}

impl Workload for Catalog {
    type Job = Job;

    fn name(job: &Job) -> String {
        match job {
            Job::Source(source) | Job::Sweep { source, .. } => source.name.clone(),
            Job::Case(case) => case.plan.name.clone(),
            Job::Text { name, .. } => name.clone(),
        }
    }

    fn prepare(&self, job: &Job, device: &DeviceInfo) -> Result<Case, Box<Outcome>> {
        match job {
            Job::Source(source) if self.compiles_only => self.pipelines_for(source, device),
            Job::Source(source) | Job::Sweep { source, .. } => self.case_for(source, device),
            Job::Case(case) => Ok((**case).clone()),
            // It is judged even if it is only compiled, so that a finding stays a case that can run.
            Job::Text { name, yaml } => {
                let (catalog, source) = Self::of_text(name, yaml).map_err(|error| bad_case(name, &error))?;
                catalog.through(self.through.clone()).case_for(&source, device)
            }
        }
    }

    fn prepare_sweep(&self, job: &Job, device: &DeviceInfo) -> Option<Result<SweepJob, Box<Outcome>>> {
        let Job::Sweep { source, span, threads } = job else { return None };
        let skip = |cause| Box::new(Outcome::new(&source.name, Status::Skip, format!("cannot be swept: {cause}")));
        let sweep = self.runnable(source, device).and_then(|planned| {
            // A sweep is never relayed.
            device.gate(&planned.plan.requirements).map_err(|missing| Outcome::skip(&source.name, missing))?;
            planned.sweep(*span).map_err(skip)
        });
        Some(sweep.map(|sweep| SweepJob { sweep, threads: *threads }))
    }

    fn compiles_only(&self) -> bool {
        self.compiles_only
    }

    fn shares_devices(&self) -> bool {
        self.shares_devices
    }
}

fn outcome_of(name: &str, stopped: Stopped) -> Box<Outcome> {
    match stopped {
        Stopped::BadCase(error) => bad_case(name, &error),
        Stopped::Failed(outcome) => outcome,
    }
}

fn bad_case(name: &str, error: &Error) -> Box<Outcome> {
    let outcome = Outcome::new(name, Status::Fail, error.to_string());
    Box::new(outcome.in_phase(Phase::Generate).with_log(exit::render(error, false)))
}

/// Only an error in the case is a Fail. A shader's own fault is no verdict on the driver, but it is bad input.
pub(super) fn unjudged(name: &str, why: &Unjudged) -> Box<Outcome> {
    let mut outcome = Outcome::new(name, Status::Skip, why.error().cause());
    outcome.notes = why.error().advice().unwrap_or("the driver was not given it").lines().map(Into::into).collect();
    match why {
        Unjudged::BadCase(error) => bad_case(name, error),
        Unjudged::AtFault(_) => Box::new(outcome.in_phase(Phase::Generate)),
        Unjudged::NothingToCheck(_) => Box::new(outcome),
    }
}
