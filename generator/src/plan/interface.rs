//! What a case's module needs of a device, and whether the case can give it its resources.

use super::assembled::Assembled;
use super::settings;
use crate::inputs::recipe::{CaseKeys, Recipe, buffer_name};
use cts_gen_input::{Error, Result};
use cts_gen_model::Environment;
use cts_gen_model::layout::Layout;
use cts_gen_model::pipeline::Stage;
use cts_gen_spirv::requirements::{self, Needs};
use cts_gen_spirv::{Compiled, Resource, ResourceKind, Shader};
use std::collections::HashMap;

pub struct Interface {
    pub requirements: Needs,
    pub inputs: Inputs,
}

pub enum Inputs {
    Recipe(Recipe),
    /// An OpenCL kernel, which Vulkan cannot run.
    Kernel,
    /// The module can be shown and emitted, but for this reason not run.
    Refused(Error),
}

impl Interface {
    pub fn of(module: &Assembled, case: CaseKeys) -> Result<Self> {
        let compiled = &module.compiled;
        let mut requirements = settings::stated_requirements(case)?;
        requirements::of_compiled(compiled, &mut requirements);
        if compiled.is_kernel() {
            return Ok(Self { requirements, inputs: Inputs::Kernel });
        }
        let environment = Environment::of(&requirements);
        let shader = Shader::new(&compiled.module, module.entry.clone(), &module.specialization(), &environment);
        let shader = shader.map_err(|error| compiled.explain(error))?;
        let resources = shader.resources();
        requirements::of_shader(&shader, &resources, &mut requirements).map_err(|error| compiled.explain(error))?;
        let blocks = match blocks(module, resources) {
            Ok(blocks) => blocks,
            Err(refusal) => return Ok(Self { requirements, inputs: Inputs::Refused(refusal) }),
        };
        let constants = module.constants.names();
        let recipe = Recipe::read(case, compiled, &shader, blocks, &constants)?;
        settings::check_constant_names(case, &constants, &recipe)?;
        Ok(Self { requirements, inputs: Inputs::Recipe(recipe) })
    }

    pub fn recipe(&self) -> Option<&Recipe> {
        match &self.inputs {
            Inputs::Recipe(recipe) => Some(recipe),
            Inputs::Kernel | Inputs::Refused(_) => None,
        }
    }
}

/// Each resource with its layout, or why a case cannot run the module.
fn blocks(module: &Assembled, resources: Vec<Resource>) -> Result<Vec<(Resource, Layout)>> {
    let compiled = &module.compiled;
    if !Stage::RUNNABLE.contains(&module.stage()) {
        return Err(Error::new(format!("the {:?} stage cannot be run", module.entry.model)));
    }
    refuse_shared_bindings(compiled, &resources)?;
    let with_layout = |resource: Resource| {
        if let Some(what) = resource.beyond_numbers() {
            return Err(compiled.explain(format!("%{} is {what}, which a case cannot supply", resource.id)));
        }
        let layout = resource.layout().map_err(|error| compiled.explain(error))?;
        Ok((resource, layout))
    };
    resources.into_iter().map(with_layout).collect()
}

fn refuse_shared_bindings(compiled: &Compiled, resources: &[Resource]) -> Result<()> {
    let mut taken = HashMap::new();
    for resource in resources.iter().filter(|resource| resource.kind != ResourceKind::PushConstants) {
        let (set, binding) = (resource.set, resource.binding);
        if let Some(other) = taken.insert((set, binding), resource) {
            let names = format!("`{}` and `{}`", buffer_name(compiled, other), buffer_name(compiled, resource));
            return Err(Error::new(format!("{names} share binding {binding} of set {set}, but each needs its own")));
        }
    }
    Ok(())
}
