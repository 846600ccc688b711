//! Takes samples in rounds: each compiles every case once, in a fresh process.
//! So no cache in memory outlives a sample, and a busy moment spoils one sample of a case, not all of them.

use super::report::{Report, Timing, Untimed};
use super::uncached::{self, unseen};
use crate::Result;
use crate::catalog::{Catalog, Job};
use cts_gen_generator::suite::Suite;
use cts_gen_generator::{CaseFile, Library};
use cts_gen_model::Status;
use cts_gen_model::case::Plan;
use cts_gen_runner::PoolOptions;
use cts_gen_runner::pool::{Event, Pool};
use indicatif::{ProgressBar, ProgressStyle};
use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::Arc;

/// Bounds the copies of modules that wait for a worker.
const CASES_AT_ONCE: usize = 256;

const WARM_UP: &str = r#"
cases:
  - name: warm_up
    inline: |
      OpEntryPoint GLCompute %main "main"
      OpExecutionMode %main LocalSize 1 1 1
      %main = OpFunction %void None %fn_void
      %entry = OpLabel
      OpReturn
      OpFunctionEnd
"#;

pub struct Bench {
    catalog: Arc<Catalog>,
    options: PoolOptions,
    warm_up: Plan,
    cases: Vec<(Plan, Result<Timing, Untimed>)>,
    report: Report,
    bar: ProgressBar,
}

/// An empty shader. It goes first in a process, and takes the cost of starting the compiler.
pub(super) fn warm_up() -> Result<Plan> {
    let suite = Suite::new(Library::new([]), vec![CaseFile::new("warm-up", WARM_UP)]);
    match suite.sources() {
        (sources, errors) if errors.is_empty() => Ok(suite.plan(&sources[0])?.plan),
        (_, errors) => Err(errors.into()),
    }
}

impl Bench {
    pub fn new(catalog: Arc<Catalog>, mut options: PoolOptions, plans: Vec<Plan>, samples: u32) -> Result<Self> {
        options.workers = Some(NonZero::<usize>::MIN);
        options.environment = uncached::ENVIRONMENT.to_vec();
        let look = ProgressStyle::with_template("{bar:32} {human_pos}/{human_len}, {eta} left");
        let bar = ProgressBar::new(plans.len() as u64 * u64::from(samples));
        let untried = |mut plan: Plan| {
            plan.modules.iter_mut().for_each(|module| module.assembly = String::new());
            let timing = Timing::new(&plan.name, Vec::new());
            (plan, Ok(timing))
        };
        Ok(Self {
            catalog,
            options,
            warm_up: warm_up()?,
            cases: plans.into_iter().map(untried).collect(),
            report: Report::default(),
            bar: bar.with_style(look.expect("the template is valid")),
        })
    }

    /// Adds a sample to each case that is `wanted`. A case that was skipped, or has failed, is not tried again.
    pub fn sample(&mut self, wanted: impl Fn(&Timing) -> bool) -> Result<()> {
        let mut chosen: Vec<_> =
            self.cases.iter_mut().filter(|(_, result)| result.as_ref().is_ok_and(&wanted)).collect();
        if chosen.is_empty() {
            return Ok(());
        }
        let mut pool = Pool::start(self.catalog.clone(), self.options.clone()).ready()?;
        self.report = Report::on(pool.device());
        let job = |plan| Job::Case(Box::new(unseen(plan)));
        pool.run(&[job(&self.warm_up)], |_| false, |_| ControlFlow::Continue(()))?;
        for batch in chosen.chunks_mut(CASES_AT_ONCE) {
            let jobs: Vec<_> = batch.iter().map(|(plan, _)| Job::Case(Box::new(unseen(plan)))).collect();
            let record = |event| {
                if let Event::Finished(index, finished) = event {
                    let (outcome, (_, result)) = (finished.outcome, &mut *batch[index]);
                    match (outcome.status, result.as_mut()) {
                        (Status::Pass, Ok(timing)) => timing.add(outcome.compile_seconds * 1e3),
                        (status, _) => *result = Err(Untimed { name: outcome.name, status, reason: outcome.reason }),
                    }
                    self.bar.inc(1);
                }
                ControlFlow::Continue(())
            };
            pool.run(&jobs, |_| false, record)?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Report {
        self.bar.finish_and_clear();
        self.cases.sort_by(|(one, _), (other, _)| one.name.cmp(&other.name));
        for (_, result) in self.cases {
            match result {
                Ok(timing) => self.report.cases.push(timing),
                Err(untimed) => self.report.untimed.push(untimed),
            }
        }
        self.report
    }
}
