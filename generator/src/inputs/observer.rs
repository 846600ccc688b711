//! Derives a case's results again, for the addresses and the order of atomics that a device chose.

use cts_gen_model::Environment;
use cts_gen_model::case::{Case, Expected, Step};
use cts_gen_model::observation::{Observed, Observer, Record};
use cts_gen_model::pipeline::Specialization;
use cts_gen_reference::execution::{Execution, Order};
use cts_gen_reference::{Error, Evaluator, Invocations};
use cts_gen_spirv::text::Names;
use cts_gen_spirv::{EntryPoint, Module};
use std::fmt;

pub struct Reevaluation {
    /// As the case gave it, with no record.
    pub module: Module,
    pub names: Names,
    pub entry: EntryPoint,
    pub specialization: Vec<Specialization>,
    pub environment: Environment,
    /// For each expectation that is the evaluator's, how many of its values are not those of repeated rows.
    pub distinct: Vec<Option<usize>>,
}

impl fmt::Debug for Reevaluation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reevaluation").finish_non_exhaustive()
    }
}

impl Observer for Reevaluation {
    fn observe(&self, case: &Case, record: &[u8]) -> Observed {
        match self.results(case, record).unwrap_or_else(|error| Observed::Unjudged(error.to_string())) {
            Observed::Unexplained(cause) => Observed::Unexplained(self.names.explain(&cause)),
            Observed::Unjudged(cause) => Observed::Unjudged(self.names.explain(&cause)),
            expected => expected,
        }
    }
}

impl Reevaluation {
    fn results(&self, case: &Case, bytes: &[u8]) -> Result<Observed, Error> {
        let evaluator = Evaluator::new(&self.module, self.entry.clone(), &self.specialization, &self.environment)?;
        let mut execution = Execution::of_case(case, u32::MAX)?;
        if let (Some(record), Invocations::Workgroups(groups)) = (case.plan.record, execution.invocations) {
            let Some(values) = by_invocation(record, bytes, groups, evaluator.shader().local_size()?) else {
                return Ok(Observed::Unjudged(format!("an invocation executed more than {} atomics", record.capacity)));
            };
            execution.order = Order::Recorded(values);
        }
        let mut results = evaluator.execute(&execution)?;
        if let Some(cause) = results.unexplained {
            return Ok(Observed::Unexplained(cause));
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
        Ok(Observed::Expected(all))
    }
}

/// In the evaluator's order: workgroup by workgroup, with x the fastest.
fn by_invocation(record: Record, bytes: &[u8], groups: [u32; 3], size: [u32; 3]) -> Option<Vec<Vec<u64>>> {
    let places = |[x, y, z]: [u32; 3]| (0..x * y * z).map(move |number| [number % x, number / x % y, number / x / y]);
    let global = |group: [u32; 3], local: [u32; 3]| std::array::from_fn(|axis| group[axis] * size[axis] + local[axis]);
    places(groups).flat_map(|group| places(size).map(move |local| record.values(bytes, global(group, local)))).collect()
}
