//! From a script's pipeline to a case's: its module, its requirements, and whether it binds what the shader uses.

use super::script::{Parsed, Pipeline, Script, within};
use crate::compile::Compiled;
use crate::error::{Error, Place, Result};
use crate::limits;
use crate::requirements::{self, Needs};
use cts_gen_model::{Binding, BindingKind, Module, Requirement, Scalar, Specialization, Stage, SubgroupSize};
use cts_gen_reference::{Resource, ResourceKind, Shader};
use spirv::Op;

/// Gives the module as `pipeline` specializes it, and adds what the two need.
pub fn link(script: &Script, pipeline: &Pipeline, compiled: &Compiled, needs: &mut Needs) -> Parsed<Module> {
    let (name, mut entries) = (&pipeline.entry_point, compiled.module.entry_points());
    entries.retain(|entry| entry.stage() == Some(Stage::Compute));
    let Some(entry) = entries.iter().find(|entry| entry.name == *name) else {
        let error = pipeline.place.error(format!("the shader has no compute entry point `{name}`"));
        return Err(error.suggest(name, entries.iter().map(|entry| &entry.name)).into());
    };
    let specialization = specialization(pipeline, compiled)?;
    requirements::of_module(&compiled.module, needs);
    needs.extend(compiled.relaxations.iter().map(|relaxation| Requirement::feature(relaxation.feature)));
    add_binding_needs(script, pipeline, needs)?;
    add_subgroup_needs(pipeline, needs);
    // The script states its own results, so a module that is beyond the evaluator still runs, with less derived.
    if let Ok(shader) = Shader::new(&compiled.module, entry.clone(), &specialization, false) {
        let mut resources = shader.resources();
        resources.iter().try_for_each(|resource| check_bound(pipeline, compiled, &shader, resource))?;
        resources.retain(|resource| resource.kind != ResourceKind::PushConstant);
        requirements::of_shader(&shader, &resources, needs).ok();
    }
    Ok(compiled.to_model(entry, specialization))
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
        let alignment =
            1 << (binding.view.offset | binding.view.dynamic_offset.unwrap_or(0) as usize | 256).trailing_zeros();
        if alignment < 256 {
            needs.insert(Requirement::Property(format!("min{:?}BufferOffsetAlignment <= {alignment}", binding.kind)));
        }
        if binding.view.texel_format.is_some() {
            let buffer = &script.buffers[binding.buffer];
            needs.extend(Requirement::limit("maxTexelBufferElements", (buffer.size / buffer.layout.stride) as u64));
        }
    }
    for kind in [BindingKind::Storage, BindingKind::Uniform] {
        let bindings = pipeline.bindings.iter().map(|(binding, _)| binding);
        let views = bindings.filter(|one| one.kind == kind && one.view.texel_format.is_none()).map(|one| &one.view);
        let (all, dynamic) = (views.clone().count(), views.filter(|view| view.dynamic_offset.is_some()).count());
        needs.extend(Requirement::limit(&format!("maxPerStageDescriptor{kind:?}Buffers"), all as u64));
        needs.extend(Requirement::limit(&format!("maxDescriptorSet{kind:?}BuffersDynamic"), dynamic as u64));
    }
    let pushed = pipeline.push_constants.map_or(0, |buffer| script.buffers[buffer].size.next_multiple_of(4));
    needs.extend(Requirement::limit("maxPushConstantsSize", pushed as u64));
    Ok(())
}

fn check_view(script: &Script, binding: &Binding, place: &Place) -> Result<()> {
    let buffer = &script.buffers[binding.buffer];
    let (name, size, bytes) = (&buffer.name, buffer.size, binding.view.bytes(buffer.size));
    let texel: usize = buffer.layout.element.iter().map(|field| field.scalar.bytes()).sum();
    if size == 0 {
        Err(place.error(format!("`{name}` is empty, and Vulkan cannot bind that")))
    } else if bytes.is_empty() || bytes.end > size {
        Err(place.error(format!("the offset and range give bytes {bytes:?} of `{name}`, which has {size}")))
    } else if binding.view.texel_format.is_some() && !size.is_multiple_of(texel) {
        Err(place.error(format!("the {size} bytes of `{name}` are not a whole number of texels")))
    } else {
        Ok(())
    }
}

fn add_subgroup_needs(pipeline: &Pipeline, needs: &mut Needs) {
    let subgroups = pipeline.subgroups;
    if subgroups.may_vary || subgroups.size.is_some() {
        needs.insert(Requirement::feature("subgroupSizeControl"));
    }
    if subgroups.are_full {
        needs.insert(Requirement::feature("computeFullSubgroups"));
    }
    needs.extend(subgroups.size.map(|size| match size {
        SubgroupSize::Exactly(size) => Requirement::Property(format!("requiredSubgroupSize={size}")),
        _ => Requirement::Property("requiredSubgroupSizeStages=VK_SHADER_STAGE_COMPUTE_BIT".into()),
    }));
}

/// A missing descriptor would crash the driver, which would then get the blame.
fn check_bound(pipeline: &Pipeline, compiled: &Compiled, shader: &Shader, resource: &Resource) -> Result<(), Error> {
    let slot = (resource.set, resource.binding);
    let bound: Vec<_> =
        pipeline.bindings.iter().filter(|(binding, _)| (binding.set, binding.binding) == slot).collect();
    let at = format!("set {}, binding {}", resource.set, resource.binding);
    let wanted = match resource.kind {
        ResourceKind::PushConstant if pipeline.push_constants.is_some() => return Ok(()),
        ResourceKind::PushConstant => {
            return Err(pipeline.place.error("the shader reads push constants, but has none"));
        }
        ResourceKind::Storage => "a storage buffer",
        ResourceKind::Uniform => "a uniform buffer",
        ResourceKind::Opaque => "a texel buffer",
    };
    let Some((first, place)) = bound.first() else {
        return Err(pipeline.place.error(format!("the shader uses {at}, but nothing is bound there")));
    };
    let given = match first.kind {
        _ if first.view.texel_format.is_some() => "a texel buffer",
        BindingKind::Storage => "a storage buffer",
        BindingKind::Uniform => "a uniform buffer",
    };
    let module = &compiled.module;
    let pointee = module.type_of(resource.id).and_then(|pointer| module.global(module.pointer(pointer)?.1));
    let array = pointee.filter(|pointee| pointee.class.opcode == Op::TypeArray);
    let length = array.and_then(|array| shader.number(array.operands[1].id_ref_any()?)).unwrap_or(1);
    if given != wanted {
        Err(place.error(format!("this is {given}, but at {at} the shader has {wanted}")))
    } else if length > bound.len() as u64 {
        Err(place.error(format!("the shader has an array of {length} at {at}, but this binds {}", bound.len())))
    } else {
        Ok(())
    }
}
