//! The one pipeline of a case file's case, and the steps that run and check it.

use crate::inputs::recipe::{Expect, Recipe};
use cts_gen_model::case::{Buffer, Plan, Step};
use cts_gen_model::pipeline::{Binding, BufferRange, Descriptor, Pipeline};
use cts_gen_model::{Requirement, Subgroups};
use cts_gen_reference::execution::Bound;
use cts_gen_spirv::ResourceKind;

/// The plan has its modules.
pub fn add(plan: &mut Plan, recipe: &Recipe, subgroups: Subgroups) {
    let mut pipeline = Pipeline::new((0..plan.modules.len()).collect());
    pipeline.subgroups = subgroups;
    plan.steps.push(recipe.extent.map_or(Step::Draw { pipeline: 0 }, |groups| Step::Dispatch { pipeline: 0, groups }));
    for (index, own) in recipe.buffers.iter().enumerate() {
        let range = BufferRange { size: own.range, ..BufferRange::whole(index) };
        match (own.bound, own.kind) {
            (Bound::Descriptor { set, binding }, ResourceKind::UniformBuffer) => {
                pipeline.bindings.push(Binding { set, binding, descriptor: Descriptor::UniformBuffer(range) })
            }
            (Bound::Descriptor { set, binding }, _) => {
                pipeline.bindings.push(Binding { set, binding, descriptor: Descriptor::StorageBuffer(range) })
            }
            (Bound::PushConstants, _) => pipeline.push_constants = Some(index),
            (Bound::Variable(_) | Bound::Nowhere, _) => {}
        }
        plan.addressed.extend(own.is_addressed.then_some(index));
        if !matches!(own.expect, Expect::Nothing) {
            plan.steps.push(Step::Check { buffer: index, expected: plan.steps.len() - 1 });
        }
        let mut buffer = Buffer::new(&own.name, own.layout.clone());
        buffer.read_only = !own.is_written;
        buffer.row_input = own.is_row_input();
        plan.buffers.push(buffer);
    }
    plan.pipelines.push(pipeline);
}

/// What the buffers need that the module does not show.
pub fn add_requirements(plan: &mut Plan) {
    let bindings = || plan.pipelines.iter().flat_map(|pipeline| &pipeline.bindings);
    let storage = bindings().filter(|binding| binding.descriptor.is_storage()).count() as u64;
    let uniform = bindings().count() as u64 - storage;
    plan.requirements.extend(Requirement::limit("maxPerStageDescriptorStorageBuffers", storage));
    plan.requirements.extend(Requirement::limit("maxPerStageDescriptorUniformBuffers", uniform));
    // The capability is content with VK_EXT_buffer_device_address, which the runner does not use.
    plan.requirements.extend((!plan.addressed.is_empty()).then(|| Requirement::feature("bufferDeviceAddress")));
}
