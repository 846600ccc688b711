//! A pipeline's descriptors: what they need, and whether they are what its shaders use.

use crate::script::{Parsed, Pipeline, Script, within};
use cts_gen_input::limits;
use cts_gen_input::{Place, Result};
use cts_gen_model::Requirement;
use cts_gen_model::image::{ImageView, ViewKind};
use cts_gen_model::pipeline::{Binding, Descriptor};
use cts_gen_spirv::image::ImageType;
use cts_gen_spirv::requirements::Needs;
use cts_gen_spirv::{Module, Resource, ResourceKind};
use spirv::Dim;

pub fn add_needs(script: &Script, pipeline: &Pipeline, needs: &mut Needs) -> Parsed {
    for (binding, place) in &pipeline.bindings {
        check_view(script, binding, place)?;
        if let Some(view) = binding.descriptor.image_view() {
            script.buffers[view.buffer].image(place)?;
        }
        within(limits::BINDING_NUMBER, binding.binding.max(binding.set) as usize, "for a set or a binding", place)?;
        needs.extend(Requirement::limit("maxBoundDescriptorSets", u64::from(binding.set) + 1));
        let Some(range) = binding.descriptor.range() else { continue };
        // Buffers themselves begin at multiples of 256, the most that a device may ask.
        let alignment = 1 << (range.offset | range.dynamic_offset.unwrap_or(0) as usize | 256).trailing_zeros();
        if alignment < 256 {
            let kind = if binding.descriptor.is_storage() { "Storage" } else { "Uniform" };
            needs.insert(Requirement::Property(format!("min{kind}BufferOffsetAlignment <= {alignment}")));
        }
        if binding.descriptor.texel_format().is_some() {
            let buffer = &script.buffers[range.buffer];
            needs.extend(Requirement::limit("maxTexelBufferElements", (buffer.size / buffer.layout.stride) as u64));
        }
    }
    for (kind, name) in [(ResourceKind::StorageBuffer, "Storage"), (ResourceKind::UniformBuffer, "Uniform")] {
        let descriptors = pipeline.bindings.iter().map(|(binding, _)| &binding.descriptor);
        let all: Vec<_> = descriptors.filter(|descriptor| ResourceKind::of(descriptor) == kind).collect();
        let dynamic = all.iter().filter(|descriptor| descriptor.dynamic_offset().is_some()).count();
        needs.extend(Requirement::limit(&format!("maxPerStageDescriptor{name}Buffers"), all.len() as u64));
        needs.extend(Requirement::limit(&format!("maxDescriptorSet{name}BuffersDynamic"), dynamic as u64));
    }
    let pushed = pipeline.push_constants.map_or(0, |buffer| script.buffers[buffer].size.next_multiple_of(4));
    needs.extend(Requirement::limit("maxPushConstantsSize", pushed as u64));
    Ok(())
}

fn check_view(script: &Script, binding: &Binding, place: &Place) -> Result<()> {
    let Some(range) = binding.descriptor.range() else { return Ok(()) };
    let buffer = &script.buffers[range.buffer];
    let (name, size, bytes) = (&buffer.name, buffer.size, range.bytes(buffer.size));
    let texel: usize = buffer.layout.element.iter().map(|field| field.scalar.bytes()).sum();
    if size == 0 {
        Err(place.error(format!("`{name}` is empty, and Vulkan cannot bind that")))
    } else if bytes.is_empty() || bytes.end > size {
        Err(place.error(format!("the offset and range give bytes {bytes:?} of `{name}`, which has {size}")))
    } else if binding.descriptor.texel_format().is_some() && !size.is_multiple_of(texel) {
        Err(place.error(format!("the {size} bytes of `{name}` are not a whole number of texels")))
    } else {
        Ok(())
    }
}

/// A missing descriptor would crash the driver, which would then get the blame.
pub fn check_bound(pipeline: &Pipeline, resource: &Resource) -> Result<()> {
    if resource.kind == ResourceKind::PushConstants {
        let missing = || pipeline.place.error("the shader reads push constants, but has none");
        return pipeline.push_constants.map(drop).ok_or_else(missing);
    }
    let slot = (resource.set, resource.binding);
    let bound: Vec<_> = pipeline.bindings.iter().filter(|(binding, _)| binding.slot() == slot).collect();
    let at = format!("set {}, binding {}", resource.set, resource.binding);
    let Some((first, place)) = bound.first() else {
        return Err(pipeline.place.error(format!("the shader uses {at}, but nothing is bound there")));
    };
    let (given, wanted) = (ResourceKind::of(&first.descriptor), resource.kind);
    let length = resource.descriptors().unwrap_or(1);
    // Vulkan, "Shader Resource and Descriptor Type Correspondence"
    let is_half = matches!(wanted, ResourceKind::SampledImage | ResourceKind::Sampler);
    if given != wanted && !(is_half && given == ResourceKind::CombinedImageSampler) {
        Err(place.error(format!("this is {given}, but at {at} the shader has {wanted}")))
    } else if length > bound.len() {
        Err(place.error(format!("the shader has an array of {length} at {at}, but this binds {}", bound.len())))
    } else {
        Ok(())
    }
}

fn view_of(binding: &mut Binding) -> Option<&mut ImageView> {
    match &mut binding.descriptor {
        Descriptor::StorageImage(view) | Descriptor::SampledImage(view) => Some(view),
        Descriptor::CombinedImageSampler(view, _) => Some(view),
        _ => None,
    }
}

/// Gives a view the dimensions that its image has at the end of the script.
pub fn see_as_declared(script: &Script, binding: &mut Binding) {
    if let Some(view) = view_of(binding) {
        let dimensions = script.buffers[view.buffer].shape.dimensions;
        view.kind = [ViewKind::Line, ViewKind::Plane, ViewKind::Volume][dimensions as usize - 1];
    }
}

/// Amber has no layers, but an image can be seen as an array of one. `planned` are the pipeline's bindings.
pub fn fit_views(
    script: &Script,
    pipeline: &Pipeline,
    module: &Module,
    resource: &Resource,
    planned: &mut [Binding],
) -> Result<()> {
    let Some(ImageType { dim, is_array, is_multisampled, .. }) = module.image_type_of(resource.id) else {
        return Ok(());
    };
    for (binding, (_, place)) in planned.iter_mut().zip(&pipeline.bindings) {
        if binding.slot() != (resource.set, resource.binding) {
            continue;
        }
        let Some(view) = view_of(binding) else { continue };
        let buffer = &script.buffers[view.buffer];
        let refuse =
            |own: String, due: &str| Err(place.error(format!("`{}` {own}, but the shader's image {due}", buffer.name)));
        // VUID-vkCmdDraw-viewType-07752
        view.kind = match (buffer.shape.dimensions, dim, is_array) {
            (1, Dim::Dim1D, false) => ViewKind::Line,
            (1, Dim::Dim1D, true) => ViewKind::LineArray,
            (2, Dim::Dim2D, false) => ViewKind::Plane,
            (2, Dim::Dim2D, true) => ViewKind::PlaneArray,
            (3, Dim::Dim3D, _) => ViewKind::Volume,
            (own, ..) => return refuse(format!("is {own}D"), &format!("{dim:?}").replace("Dim", "is ")),
        };
        // VUID-RuntimeSpirv-samples-08725, 08726
        match (buffer.shape.samples, is_multisampled) {
            (1, true) => return refuse("has one sample".into(), "has several"),
            (samples @ 2.., false) => return refuse(format!("has {samples} samples"), "has one"),
            _ => {}
        }
    }
    Ok(())
}
