//! The one pipeline of a case file's case, and the steps that run and check it.

use crate::inputs::recipe::{Expect, Recipe};
use cts_gen_input::{Error, Result};
use cts_gen_model::case::{Buffer, Plan, Step};
use cts_gen_model::pipeline::{Binding, BufferRange, Descriptor, Pipeline};
use cts_gen_spirv::ResourceKind;

/// The plan has its modules.
pub fn add(plan: &mut Plan, recipe: &Recipe) -> Result<()> {
    let mut pipeline = Pipeline::new((0..plan.modules.len()).collect());
    plan.steps.push(recipe.extent.map_or(Step::Draw { pipeline: 0 }, |groups| Step::Dispatch { pipeline: 0, groups }));
    for (index, own) in recipe.buffers.iter().enumerate() {
        let (resource, range) = (&own.resource, BufferRange::whole(index));
        let bound = |descriptor| Binding { set: resource.set, binding: resource.binding, descriptor };
        match resource.kind {
            ResourceKind::PushConstants => pipeline.push_constants = Some(index),
            ResourceKind::StorageBuffer => pipeline.bindings.push(bound(Descriptor::StorageBuffer(range))),
            ResourceKind::UniformBuffer => pipeline.bindings.push(bound(Descriptor::UniformBuffer(range))),
            other => return Err(Error::new(format!("a case cannot bind {other}"))),
        }
        if !matches!(own.expect, Expect::Nothing) {
            plan.steps.push(Step::Check { buffer: index, expected: plan.steps.len() - 1 });
        }
        let mut buffer = Buffer::new(&own.name, own.layout.clone());
        buffer.read_only = !resource.written;
        buffer.row_input = own.is_row_input();
        plan.buffers.push(buffer);
    }
    plan.pipelines.push(pipeline);
    Ok(())
}
