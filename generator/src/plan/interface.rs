//! What a case's module needs of a device, and whether the case can give it its resources.

use super::assembled::Assembled;
use super::settings;
use crate::inputs::recipe::{CaseKeys, Recipe};
use crate::inputs::stage::{OtherStage, Reflected};
use crate::inputs::trial::Trial;
use cts_gen_input::{Error, Result};
use cts_gen_model::layout::Layout;
use cts_gen_model::pipeline::{Specialization, Stage};
use cts_gen_model::{Environment, Subgroups, Version};
use cts_gen_spirv::requirements::{self, Needs};
use cts_gen_spirv::{Compiled, EntryPoint, Resource, ResourceKind, Shader};
use spirv::ExecutionModel;

/// A larger array of descriptors is not run.
const MAX_DESCRIPTORS: usize = 1024;

pub struct Interface {
    pub requirements: Needs,
    /// Those under `requires`, as they are written.
    pub stated: Vec<String>,
    pub subgroups: Subgroups,
    pub inputs: Inputs,
}

pub enum Inputs {
    Recipe(Box<Recipe>),
    /// An OpenCL kernel, which Vulkan cannot run.
    Kernel,
    /// The module can be shown and emitted, but for this reason not run.
    Refused(Error),
}

impl Interface {
    /// A draw of triangles has `others`, or the key `draw`. `found` are the constants of a search.
    pub fn of(module: &Assembled, found: &[Specialization], others: &[OtherStage], case: CaseKeys) -> Result<Self> {
        let compiled = &module.compiled;
        let (mut requirements, stated) = settings::stated_requirements(case)?;
        requirements::of_compiled(compiled, &mut requirements);
        let mut subgroups = settings::subgroups(case)?;
        if compiled.is_kernel() {
            return Ok(Self { requirements, stated, subgroups, inputs: Inputs::Kernel });
        }
        let mut stages =
            vec![reflect(compiled, &module.entry, &[&module.specialization()[..], found].concat(), &mut requirements)?];
        for other in others {
            requirements::of_compiled(&other.compiled, &mut requirements);
            stages.push(reflect(&other.compiled, &other.entry, &[], &mut requirements)?);
        }
        // VUID-RuntimeSpirv-OpTypeCooperativeMatrixKHR-10770
        let has_matrices = compiled.module.has_cooperative_matrices() && module.stage() == Stage::Compute;
        subgroups.are_full |= has_matrices && compiled.module.version < Version(1, 6);
        let place = case.keys.get("subgroups").map_or(&case.keys.place, |node| &node.place);
        requirements::of_pipeline(&stages[0].shader, subgroups, &mut requirements)
            .map_err(|cause| place.error(cause))?;
        for stage in &mut stages {
            match bindings(stage) {
                Ok(bindings) => stage.bindings = bindings,
                Err(refusal) => return Ok(Self { requirements, stated, subgroups, inputs: Inputs::Refused(refusal) }),
            }
        }
        let (constants, is_drawn) = (module.constants.names(), !others.is_empty() || !case.words("draw")?.is_empty());
        let recipe = Recipe::read(case, &stages, is_drawn, &constants)?;
        settings::check_constant_names(case, &constants, &recipe)?;
        Ok(Self { requirements, stated, subgroups, inputs: Inputs::Recipe(Box::new(recipe)) })
    }

    pub fn with_trial(mut self, trial: &Trial) -> Self {
        if let Inputs::Recipe(recipe) = self.inputs {
            self.inputs = Inputs::Recipe(Box::new(recipe.with_trial(trial)));
        }
        self
    }

    /// That of the module on a device of the environment `of_device`.
    pub fn environment(&self, of_device: Environment, compiled: &Compiled) -> Environment {
        let with_features = of_device.with_features(&self.requirements);
        with_features.in_pipeline(&self.requirements, self.subgroups, compiled.module.version)
    }

    pub fn into_recipe(self) -> Result<Recipe> {
        match self.inputs {
            Inputs::Recipe(recipe) => Ok(*recipe),
            Inputs::Kernel => Err(Error::new("it is an OpenCL kernel, which Vulkan cannot run").lack()),
            Inputs::Refused(refusal) => Err(refusal.lack()),
        }
    }

    pub fn recipe(&self) -> Option<&Recipe> {
        match &self.inputs {
            Inputs::Recipe(recipe) => Some(recipe),
            Inputs::Kernel | Inputs::Refused(_) => None,
        }
    }
}

/// With no bindings yet.
fn reflect<'m>(
    compiled: &'m Compiled,
    entry: &EntryPoint,
    specialization: &[Specialization],
    needs: &mut Needs,
) -> Result<Reflected<'m>> {
    let shader = Shader::new(&compiled.module, entry.clone(), specialization, &Environment::of(needs));
    let shader = shader.map_err(|error| compiled.explain(error))?;
    requirements::of_shader(&shader, &shader.resources(), needs).map_err(|error| compiled.explain(error))?;
    Ok(Reflected { compiled, shader, bindings: Vec::new() })
}

/// The variables on each binding, with their layouts, or why a case cannot run the module.
fn bindings(stage: &Reflected) -> Result<Vec<Vec<(Resource, Layout)>>> {
    let (compiled, model) = (stage.compiled, stage.shader.entry.model);
    if !Stage::RUNNABLE.contains(&stage.stage()) || [ExecutionModel::TaskNV, ExecutionModel::MeshNV].contains(&model) {
        return Err(Error::new(format!("the {model:?} stage cannot be run")));
    }
    let mut bindings: Vec<Vec<(Resource, Layout)>> = Vec::new();
    for resource in stage.shader.resources() {
        let is_too_long = resource.descriptors().is_some_and(|count| count > MAX_DESCRIPTORS);
        let too_long = is_too_long.then(|| format!("an array of more than {MAX_DESCRIPTORS} descriptors"));
        if let Some(what) = resource.beyond_cases(&compiled.module).or(too_long) {
            return Err(compiled.explain(format!("%{} is {what}, which a case cannot supply", resource.id)));
        }
        let layout = resource.layout().map_err(|error| compiled.explain(error))?;
        let slot = |one: &Resource| (one.kind != ResourceKind::PushConstants).then_some((one.set, one.binding));
        match bindings.iter_mut().find(|variables| slot(&variables[0].0) == slot(&resource)) {
            Some(variables) if variables[0].0.kind != resource.kind => {
                let (first, Resource { id, kind, set, binding, .. }) = (&variables[0].0, &resource);
                let both = format!("%{} is {} and %{id} is {kind}", first.id, first.kind);
                return Err(compiled.explain(format!("{both}, but they share binding {binding} of set {set}")));
            }
            Some(variables) => variables.push((resource, layout)),
            None => bindings.push(vec![(resource, layout)]),
        }
    }
    Ok(bindings)
}
