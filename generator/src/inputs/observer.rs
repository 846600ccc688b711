//! Derives a case's results again, for the addresses, the order of atomics and the subgroups that a device chose.

use super::trace::{Places, Tracing, global_ids};
use cts_gen_model::case::{Case, Expected, Step};
use cts_gen_model::observation::{Observed, Observer, Records};
use cts_gen_model::pipeline::Specialization;
use cts_gen_model::subgroup::{Member, Rules, Sizes};
use cts_gen_model::{Environment, Version};
use cts_gen_reference::execution::{Execution, Order, Seating};
use cts_gen_reference::{Error, Evaluator, Invocations};
use cts_gen_spirv::text::Names;
use cts_gen_spirv::{EntryPoint, Module};
use std::fmt;
use std::sync::Arc;

pub struct Reevaluation {
    /// As the case gave it, with no record.
    pub module: Module,
    pub names: Names,
    pub entry: EntryPoint,
    pub specialization: Vec<Specialization>,
    pub environment: Environment,
    /// For each expectation that is the evaluator's, how many of its values are not those of repeated rows.
    pub distinct: Vec<Option<usize>>,
    /// With the module's text.
    pub trace: Option<(Tracing, Places, String)>,
}

impl fmt::Debug for Reevaluation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reevaluation").finish_non_exhaustive()
    }
}

impl Observer for Reevaluation {
    fn observe(&self, case: &Case, records: Records) -> Observed {
        match self.results(case, records).unwrap_or_else(|error| Observed::Unjudged(error.to_string())) {
            Observed::Unjudged(cause) => Observed::Unjudged(self.names.explain(&cause)),
            expected => expected,
        }
    }
}

impl Reevaluation {
    fn evaluator(&self, environment: &Environment) -> Result<Evaluator<'_>, Error> {
        Evaluator::new(&self.module, self.entry.clone(), &self.specialization, environment)
    }

    fn results(&self, case: &Case, records: Records) -> Result<Observed, Error> {
        let mut evaluator = self.evaluator(&self.environment)?;
        let mut execution = Execution::of_case(case, u32::MAX)?;
        let (groups, local_size) = match execution.invocations {
            Invocations::Workgroups(groups) => (groups, Some(evaluator.shader().local_size()?)),
            Invocations::Rows(rows) => ([rows, 1, 1], None),
        };
        let ids = || global_ids(groups, local_size.unwrap_or([1; 3]));
        if let Some(record) = case.plan.record {
            let Some(values) = ids().map(|id| record.values(records.atomics, id)).collect() else {
                return Ok(Observed::Unjudged(format!("an invocation executed more than {} atomics", record.capacity)));
            };
            execution.order = Order::Recorded(values);
        }
        if let Some(record) = case.plan.subgroup_record.as_ref().filter(|_| !records.subgroups.is_empty()) {
            let members: Vec<Member> =
                ids().map(|id| record.member(records.subgroups, id).unwrap_or_default()).collect();
            let sizes = self.environment.subgroup_sizes.unwrap_or(Sizes::only(self.environment.subgroup_size()));
            let are_full = case.plan.pipelines[0].subgroups.are_full || self.module.version >= Version(1, 6);
            if let Err(cause) = (Rules { sizes, local_size, are_full }).check(&members) {
                return Ok(Observed::Unexplained(format!("the subgroups are not legal: {cause}")));
            }
            // The size decides how much of a cooperative matrix each invocation holds.
            if members[0].size != sizes.usual {
                evaluator = self.evaluator(&self.environment.clone().at_subgroup_size(members[0].size))?;
            }
            execution.seating = Seating::Recorded(members);
        }
        execution.trace = self.trace.as_ref().map(|(tracing, places, _)| Arc::new(tracing.read(places, records.trace)));
        let mut results = evaluator.execute(&execution)?;
        if let Some((departure, (tracing, _, assembly))) = results.departure.as_ref().zip(self.trace.as_ref()) {
            return Ok(Observed::Unexplained(tracing.describe(departure, &self.module, &self.names, assembly)));
        }
        if let Some(cause) = results.unexplained {
            return Ok(Observed::Unexplained(self.names.explain(&cause)));
        }
        if let Some((invocation, undefined)) = results.undefined.first_key_value() {
            let detail = results.detail;
            return Ok(Observed::Unjudged(format!(
                "invocation {invocation} has undefined behaviour: {undefined}{detail}"
            )));
        }
        let mut all = case.data.expected.clone();
        for step in &case.plan.steps {
            let Step::Check { buffer, expected } = *step else { continue };
            let Some((distinct, mut written)) = self.distinct[expected].zip(results.buffers[buffer].take()) else {
                continue;
            };
            written.values.truncate(all[expected].values.len());
            written.stored.truncate(written.values.len());
            all[expected] = Expected::new(all[expected].layout.clone(), written.values);
            all[expected].count_only(&written.stored, distinct);
        }
        if all.iter().all(|expected| expected.constrained() == 0) {
            return Ok(Observed::Unjudged("no value is constrained".into()));
        }
        // In more dimensions, invocations are not numbered as rows are.
        let is_a_line = case.plan.subgroup_record.as_ref().is_some_and(|record| record.height * record.depth == 1);
        Ok(Observed::Expected(all, if is_a_line { results.seats } else { Vec::new() }))
    }
}
