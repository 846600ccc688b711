//! A case whose module writes down its every step, so that a wrong value can be laid to one instruction.

use super::record::add_buffer;
use super::{Original, steps};
use crate::inputs::trace::{Probe, Tracing};
use cts_gen_input::{Error, Result};
use cts_gen_model::case::{Plan, Step};
use cts_gen_model::pipeline::Stage;
use cts_gen_spirv::record::{Sites, with_trace};
use cts_gen_spirv::{Compiled, requirements};

/// The plan of `original` with the trace added, which lies in its last two buffers.
pub fn traced(original: &Original, probe: &Probe) -> Result<(Plan, Tracing)> {
    let (mut plan, evaluator) = (original.plan.clone(), original.evaluator()?);
    let (Some(Step::Dispatch { groups, .. }), Some(Stage::Compute)) = (plan.steps.first(), original.entry.stage())
    else {
        return Err(Error::new("only a compute shader can be traced"));
    };
    let (groups, local_size) = (groups.groups(original.rows()?), original.recipe.local_size);
    let extent = std::array::from_fn(|axis| groups[axis] * local_size[axis]);
    let sites = Sites::all(evaluator.shader());
    let sites = probe.part.clone().map_or(sites.clone(), |(part, whole)| sites.part(part, whole));

    let recorded = Compiled::new(plan.modules[0].assembly.clone(), original.compiled.module.version)?;
    plan.trace = Some(plan.buffers.len());
    let binding = add_buffer(&mut plan, "trace", &recorded, 0);
    add_buffer(&mut plan, "trace_places", &recorded, 1);
    let traced = with_trace(&recorded, (original.compiled, evaluator.shader()), &sites, extent, binding)?;
    plan.modules[0] = traced.stage(original.entry, plan.modules[0].specialization.clone());
    requirements::of_module(&traced.module, &mut plan.requirements);
    steps::add_requirements(&mut plan);
    Ok((plan, Tracing { sites, groups, local_size, wrong: probe.wrong.clone() }))
}
