//! From a script's pipeline to a case's: its module, its requirements, and whether it binds what the shader uses.

use crate::script::{Parsed, Pipeline, Script, within};
use cts_gen_input::limits;
use cts_gen_input::{Place, Result};
use cts_gen_model::pipeline::{Binding, Module, Specialization, Stage};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Environment, Requirement};
use cts_gen_spirv::requirements::{self, Needs};
use cts_gen_spirv::{Compiled, Resource, ResourceKind, Shader};

/// Gives the module as `pipeline` specializes it, and adds what the two need.
pub fn link(script: &Script, pipeline: &Pipeline, compiled: &Compiled, needs: &mut Needs) -> Parsed<Module> {
    let (name, mut entries) = (&pipeline.entry_point, compiled.module.entry_points());
    entries.retain(|entry| entry.stage() == Some(Stage::Compute));
    let Some(entry) = entries.iter().find(|entry| entry.name == *name) else {
        let error = pipeline.place.error(format!("the shader has no compute entry point `{name}`"));
        return Err(error.suggest(name, entries.iter().map(|entry| &entry.name)).into());
    };
    let specialization = specialization(pipeline, compiled)?;
    requirements::of_compiled(compiled, needs);
    add_binding_needs(script, pipeline, needs)?;
    let explain = |error| compiled.explain(error).at(&pipeline.place);
    let shader = Shader::new(&compiled.module, entry.clone(), &specialization, &Environment::of(needs));
    let shader = shader.map_err(explain)?;
    let mut resources = shader.resources();
    resources.iter().try_for_each(|resource| check_bound(pipeline, resource))?;
    // The script's own push constants have been counted.
    resources.retain(|resource| resource.kind != ResourceKind::PushConstants);
    requirements::of_shader(&shader, &resources, needs).map_err(explain)?;
    if let Err(cause) = requirements::of_pipeline(&shader, pipeline.subgroups, needs) {
        needs.insert(Requirement::Unsupported(format!("what Vulkan forbids: {cause}")));
    }
    Ok(compiled.stage(entry, specialization))
}

/// Gives each value the type of its constant, since Vulkan wants the size to match.
fn specialization(pipeline: &Pipeline, compiled: &Compiled) -> Result<Vec<Specialization>> {
    let constants = compiled.module.spec_constants();
    let fit = |given: &Specialization| {
        let Some(constant) = constants.iter().find(|constant| constant.spec_id == given.id) else { return Ok(*given) };
        let bits = match (given.scalar, constant.scalar) {
            (_, Scalar::Bool) => u64::from(given.bits != 0),
            (from, to) if from.width() == to.width() => given.bits,
            (from @ Scalar::Int { signed: true, .. }, to @ Scalar::Int { .. }) => {
                from.sign_extend(given.bits) as u64 & to.mask()
            }
            (Scalar::Int { .. }, to @ Scalar::Int { .. }) => given.bits & to.mask(),
            (from, to) => {
                return Err(pipeline.place.error(format!("SpecId {} is {to}, but is given {from}", given.id)));
            }
        };
        Ok(Specialization { id: given.id, scalar: constant.scalar, bits })
    };
    pipeline.specialization.iter().map(fit).collect()
}

fn add_binding_needs(script: &Script, pipeline: &Pipeline, needs: &mut Needs) -> Result<()> {
    for (binding, place) in &pipeline.bindings {
        check_view(script, binding, place)?;
        within(limits::BINDING_NUMBER, binding.binding.max(binding.set) as usize, "for a set or a binding", place)?;
        needs.extend(Requirement::limit("maxBoundDescriptorSets", u64::from(binding.set) + 1));
        // Buffers themselves begin at multiples of 256, the most that a device may ask.
        let Some(range) = binding.descriptor.range() else { continue };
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
fn check_bound(pipeline: &Pipeline, resource: &Resource) -> Result<()> {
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
    if given != wanted {
        Err(place.error(format!("this is {given}, but at {at} the shader has {wanted}")))
    } else if length > bound.len() {
        Err(place.error(format!("the shader has an array of {length} at {at}, but this binds {}", bound.len())))
    } else {
        Ok(())
    }
}
