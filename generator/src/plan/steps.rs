//! The one pipeline of a case file's case, and the steps that run and check it.

use crate::inputs::recipe::{BufferRecipe, Expect, Recipe};
use cts_gen_model::case::{Buffer, Plan, Step};
use cts_gen_model::graphics::Vertices;
use cts_gen_model::image::ImageView;
use cts_gen_model::pipeline::{Binding, BufferRange, Descriptor, Pipeline, Stage, TexelView};
use cts_gen_model::{Extent, Requirement, Subgroups};
use cts_gen_reference::execution::{Bound, Picture};
use cts_gen_spirv::ResourceKind;

/// The plan has its modules.
pub fn add(plan: &mut Plan, recipe: &Recipe, subgroups: Subgroups) {
    let mut pipeline = Pipeline::new((0..plan.modules.len()).collect());
    pipeline.subgroups = subgroups;
    pipeline.graphics = recipe.draw.as_ref().map(|draw| draw.graphics.clone());
    plan.steps.push(launch(recipe, plan.modules[0].stage));
    for (index, own) in recipe.buffers.iter().enumerate() {
        match own.bound {
            Bound::Descriptor { set, binding } => {
                pipeline.bindings.push(Binding { set, binding, descriptor: descriptor(index, own) })
            }
            Bound::PushConstants => pipeline.push_constants = Some(index),
            Bound::Variable(_) | Bound::Nowhere => {}
        }
        plan.format_features
            .extend(own.usage.iter().flat_map(|usage| &usage.features).map(|feature| (index, *feature)));
        plan.addressed.extend(own.is_addressed.then_some(index));
        if !matches!(own.expect, Expect::Nothing) {
            plan.steps.push(Step::Check { buffer: index, expected: plan.steps.len() - 1 });
        }
        let mut buffer = Buffer::new(&own.name, own.layout.clone());
        buffer.read_only = !own.is_written;
        buffer.row_input = own.is_row_input();
        buffer.image = own.picture.clone().filter(|_| !own.kind.is_texel_buffer()).map(|picture| picture.image);
        plan.buffers.push(buffer);
    }
    for &(bound, sampler) in &recipe.samplers {
        if let Bound::Descriptor { set, binding } = bound {
            pipeline.bindings.push(Binding { set, binding, descriptor: Descriptor::Sampler(sampler) });
        }
    }
    plan.pipelines.push(pipeline);
}

fn launch(recipe: &Recipe, stage: Stage) -> Step {
    let pipeline = 0;
    match (&recipe.draw, recipe.extent) {
        (Some(draw), _) => match draw.groups {
            Some(groups) => Step::DrawMeshTasks { pipeline, groups: Extent::Fixed(groups) },
            None => Step::DrawVertices { pipeline, vertices: Vertices::first(draw.vertices) },
        },
        (None, Some(groups)) if stage == Stage::Compute => Step::Dispatch { pipeline, groups },
        (None, Some(groups)) => Step::DrawMeshTasks { pipeline, groups },
        (None, None) => Step::Draw { pipeline },
    }
}

fn descriptor(buffer: usize, own: &BufferRecipe) -> Descriptor {
    let range = BufferRange { size: own.range, ..BufferRange::whole(buffer) };
    let Some(Picture { image, kind }) = &own.picture else {
        let is_uniform = own.kind == ResourceKind::UniformBuffer;
        return if is_uniform { Descriptor::UniformBuffer(range) } else { Descriptor::StorageBuffer(range) };
    };
    let (texels, view) = (
        TexelView { range, format: image.format.to_string() },
        ImageView { buffer, kind: *kind, levels: 0..image.levels },
    );
    match (own.kind, own.sampler) {
        (ResourceKind::StorageTexelBuffer, _) => Descriptor::StorageTexelBuffer(texels),
        (ResourceKind::UniformTexelBuffer, _) => Descriptor::UniformTexelBuffer(texels),
        (ResourceKind::StorageImage, _) => Descriptor::StorageImage(view),
        (_, Some(sampler)) => Descriptor::CombinedImageSampler(view, sampler),
        (_, None) => Descriptor::SampledImage(view),
    }
}

/// What the buffers need that the module does not show.
pub fn add_requirements(plan: &mut Plan) {
    let bindings = || plan.pipelines.iter().flat_map(|pipeline| &pipeline.bindings);
    let count = |kind| bindings().filter(|binding| ResourceKind::of(&binding.descriptor) == kind).count() as u64;
    let (storage, uniform) = (count(ResourceKind::StorageBuffer), count(ResourceKind::UniformBuffer));
    plan.requirements.extend(Requirement::limit("maxPerStageDescriptorStorageBuffers", storage));
    plan.requirements.extend(Requirement::limit("maxPerStageDescriptorUniformBuffers", uniform));
    // The capability is content with VK_EXT_buffer_device_address, which the runner does not use.
    plan.requirements.extend((!plan.addressed.is_empty()).then(|| Requirement::feature("bufferDeviceAddress")));
}
