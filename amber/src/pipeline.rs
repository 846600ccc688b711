//! From a script's pipeline to a case's: its modules, its descriptors, and what they require.

use crate::bindings;
use crate::script::{Attached, Parsed, Pipeline, Script};
use cts_gen_input::{Place, Result};
use cts_gen_model::pipeline::{self as model, Module, Specialization};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Environment, Requirement};
use cts_gen_spirv::requirements::{self, Needs};
use cts_gen_spirv::{Compiled, ResourceKind, Shader};

/// `compiled` has the shader of each stage. Gives the pipeline apart from its modules, and adds what they need.
pub fn link(
    script: &Script,
    pipeline: &Pipeline,
    compiled: &[&Compiled],
    needs: &mut Needs,
) -> Parsed<(model::Pipeline, Vec<Module>)> {
    let mut planned = model::Pipeline::default();
    planned.bindings = pipeline.bindings.iter().map(|(binding, _)| binding.clone()).collect();
    planned.bindings.iter_mut().for_each(|binding| bindings::see_as_declared(script, binding));
    planned.push_constants = pipeline.push_constants;
    if pipeline.is_graphics {
        planned.graphics = Some(pipeline.drawing.finished());
    } else {
        planned.subgroups = pipeline.subgroups;
    }
    bindings::add_needs(script, pipeline, needs)?;
    let stages = pipeline.stages.iter().zip(compiled);
    let modules =
        stages.map(|(attached, compiled)| link_stage(script, pipeline, attached, compiled, &mut planned, needs));
    let modules = modules.collect::<Parsed<_>>()?;
    Ok((planned, modules))
}

fn link_stage(
    script: &Script,
    pipeline: &Pipeline,
    attached: &Attached,
    compiled: &Compiled,
    planned: &mut model::Pipeline,
    needs: &mut Needs,
) -> Parsed<Module> {
    let (name, mut entries) = (&attached.entry_point, compiled.module.entry_points());
    entries.retain(|entry| entry.stage() == Some(attached.stage));
    let Some(entry) = entries.iter().find(|entry| entry.name == *name) else {
        let error = pipeline.place.error(format!("the shader has no {} entry point `{name}`", attached.stage.name()));
        return Err(error.suggest(name, entries.iter().map(|entry| &entry.name)).into());
    };
    let specialization = specialization(attached, compiled, &pipeline.place)?;
    requirements::of_compiled(compiled, needs);
    let explain = |error| compiled.explain(error).at(&pipeline.place);
    let shader = Shader::new(&compiled.module, entry.clone(), &specialization, &Environment::of(needs));
    let shader = shader.map_err(explain)?;
    let mut resources = shader.resources();
    for resource in &resources {
        bindings::check_bound(pipeline, resource)?;
        bindings::fit_views(script, pipeline, &compiled.module, resource, &mut planned.bindings)?;
    }
    // The script's own push constants have been counted.
    resources.retain(|resource| resource.kind != ResourceKind::PushConstants);
    requirements::of_shader(&shader, &resources, needs).map_err(explain)?;
    if !pipeline.is_graphics
        && let Err(cause) = requirements::of_pipeline(&shader, pipeline.subgroups, needs)
    {
        needs.insert(Requirement::Unsupported(format!("what Vulkan forbids: {cause}")));
    }
    Ok(compiled.stage(entry, specialization))
}

/// Gives each value the type of its constant, since Vulkan wants the size to match.
fn specialization(attached: &Attached, compiled: &Compiled, place: &Place) -> Result<Vec<Specialization>> {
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
                return Err(place.error(format!("SpecId {} is {to}, but is given {from}", given.id)));
            }
        };
        Ok(Specialization { id: given.id, scalar: constant.scalar, bits })
    };
    attached.specialization.iter().map(fit).collect()
}
