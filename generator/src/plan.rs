//! The second stage of a case: its modules, requirements and steps.

use crate::amber::{self, ScriptData};
use crate::baked::Bakery;
use crate::checks::Checks;
use crate::compile::Compiled;
use crate::data::Maker;
use crate::error::{Error, Place, Result};
use crate::files::CaseFile;
use crate::format::Keys;
use crate::link;
use crate::recipe::{Expect, Recipe};
use crate::render::Scope;
use crate::requirements::{self, Needs};
use crate::values::{Expression, Sets};
use cts_gen_model::{
    Binding, BindingKind, Buffer, Case, Module, Pipeline, Plan, Requirement, Specialization, Stage, Step, Version,
};
use cts_gen_reference::{EntryPoint, ResourceKind, Shader};

/// The highest version that every Vulkan 1.1 device takes.
const DEFAULT_SPIRV: Version = Version(1, 3);

/// A case that is far enough along to tell whether a device can run it.
pub struct Planned {
    pub plan: Plan,
    origin: Origin,
    pub(crate) checks: Option<Checks>,
}

enum Origin {
    Template(Box<Rendered>),
    Script(ScriptData),
}

struct Rendered {
    compiled: Compiled,
    entry: EntryPoint,
    /// `None` for a module that Vulkan cannot run.
    recipe: Option<Recipe>,
    place: Place,
}

/// One point of a family of cases.
pub(crate) struct Planner<'a> {
    pub keys: &'a Keys,
    pub scope: &'a Scope<'a>,
    pub sets: &'a Sets,
    /// Gives the modules that complete a pipeline around a stage.
    pub companions: &'a dyn Fn(Stage) -> Result<Vec<Module>>,
}

impl Planned {
    pub(crate) fn of_script(name: &str, file: &CaseFile) -> Result<Self> {
        let (plan, data) = amber::plan(name, file)?;
        Ok(Self { plan, origin: Origin::Script(data), checks: None })
    }

    /// The whole case, with its inputs and allowed results.
    pub fn case(&self) -> Result<Case> {
        self.with_data(false)
    }

    /// The same, with the reference evaluator's results in place of literal expectations.
    pub fn case_by_reference(&self) -> Result<Case> {
        self.with_data(true)
    }

    /// Matches the case's FileCheck lines, if it has any, against the module under test as it now stands in the plan.
    pub fn verify_checks(&self) -> Result<()> {
        self.checks.as_ref().map_or(Ok(()), |checks| checks.verify(&self.plan.modules[0]))
    }

    /// What the evaluator needs: the original module, whatever a tool has since made of it in the plan.
    /// `None` for a script, and for a module that Vulkan cannot run.
    pub(crate) fn original(&self) -> Option<(&Recipe, &Compiled, Result<Shader<'_>>)> {
        let Origin::Template(rendered) = &self.origin else { return None };
        let Rendered { compiled, entry, recipe, .. } = &**rendered;
        let specialization = &self.plan.modules[0].specialization;
        Some((recipe.as_ref()?, compiled, shader(compiled, entry, specialization, &self.plan.requirements)))
    }

    fn with_data(&self, all_by_reference: bool) -> Result<Case> {
        let Rendered { compiled, entry, recipe, place } = match &self.origin {
            Origin::Template(rendered) => &**rendered,
            Origin::Script(script) => return Ok(Case { plan: self.plan.clone(), data: script.data() }),
        };
        let make = |recipe| {
            let shader = shader(compiled, entry, &self.plan.modules[0].specialization, &self.plan.requirements)?;
            Maker { recipe, compiled, shader: &shader }.data(all_by_reference)
        };
        let data = recipe.as_ref().map(make).transpose().map_err(|error| error.at(place).in_case(&self.plan.name))?;
        Ok(Case { plan: self.plan.clone(), data: data.unwrap_or_default() })
    }
}

fn has_maintenance8(needs: &Needs) -> bool {
    needs.contains(&Requirement::feature("maintenance8"))
}

fn shader<'c>(
    compiled: &'c Compiled,
    entry: &EntryPoint,
    specialization: &[Specialization],
    needs: &Needs,
) -> Result<Shader<'c>> {
    Shader::new(&compiled.module, entry.clone(), specialization, has_maintenance8(needs))
        .map_err(|error| compiled.explain(error))
}

impl Planner<'_> {
    /// `text` is the rendered template.
    pub fn plan(&self, name: &str, text: &str, place: &Place) -> Result<Planned> {
        let (keys, scope, version) = (self.keys, self.scope, self.version()?);
        let is_fragment = link::is_fragment(text);
        let mut bakery = Bakery::new(if is_fragment { text } else { "" }, keys, scope, self.sets)?;
        let linked = |bakery: &Bakery| {
            if is_fragment { link::link(text, version, &bakery.baked()) } else { Ok(text.to_owned()) }
        };
        let mut compiled = Compiled::new(linked(&bakery)?, version)?;
        let (entry, stated) = (self.entry_point(&compiled)?, self.specialization(&compiled)?);
        let mut plan = Plan { name: name.into(), requirements: self.stated_requirements()?, ..Plan::default() };
        requirements::of_module(&compiled.module, &mut plan.requirements);
        plan.requirements
            .extend(compiled.relaxations.iter().map(|relaxation| Requirement::feature(relaxation.feature)));
        let mut recipe = None;
        if !compiled.is_kernel() {
            let shader =
                shader(&compiled, &entry, &[&stated[..], &bakery.specialization()].concat(), &plan.requirements)?;
            let read = Recipe::read(keys, scope, self.sets, &compiled, &shader, &bakery.names())?;
            self.check_constant_names(&bakery.names(), &read)?;
            let resources: Vec<_> = read.buffers.iter().map(|buffer| buffer.resource.clone()).collect();
            requirements::of_shader(&shader, &resources, &mut plan.requirements)
                .map_err(|error| compiled.explain(error))?;
            if bakery.replace_undefined(&compiled, &shader, &read, &stated, has_maintenance8(&plan.requirements))?
                && bakery.has_plain_constants()
            {
                compiled = compiled.with_constants(linked(&bakery)?)?;
            }
            recipe = Some(read);
        }
        plan.constants = bakery.constants();
        plan.modules.push(compiled.to_model(&entry, [stated, bakery.specialization()].concat()));
        if let Some(recipe) = &recipe {
            plan.modules.extend((self.companions)(plan.modules[0].stage)?);
            add_steps(&mut plan, recipe)?;
        }
        requirements::simplify(&mut plan.requirements);
        let origin = Origin::Template(Box::new(Rendered { compiled, entry, recipe, place: place.clone() }));
        Ok(Planned { plan, origin, checks: None })
    }

    fn version(&self) -> Result<Version> {
        let Some(node) = self.keys.get("spirv") else { return Ok(DEFAULT_SPIRV) };
        let text = self.scope.text(node)?;
        let version = Version::try_from(text.trim().to_owned())
            .ok()
            .filter(|version| (Version(1, 0)..=Version(1, 6)).contains(version));
        version.ok_or_else(|| node.place.error(format!("`spirv` is a version from 1.0 to 1.6, not `{text}`")))
    }

    fn entry_point(&self, compiled: &Compiled) -> Result<EntryPoint> {
        let entries = compiled.module.entry_points();
        let names = || entries.iter().map(|entry| &entry.name);
        let entry = match (self.keys.get("entry_point"), &entries[..]) {
            (Some(node), _) => {
                let name = self.scope.text(node)?;
                let missing =
                    || node.place.error(format!("the module has no entry point `{name}`")).suggest(&name, names());
                entries.iter().find(|entry| entry.name == name).ok_or_else(missing)?
            }
            (None, [only]) => only,
            (None, [first, ..]) if compiled.is_kernel() => first,
            (None, _) => {
                let error =
                    Error::new(format!("the module has {} entry points: choose one with `entry_point`", entries.len()));
                return Err(error.suggest("", names()));
            }
        };
        if entry.stage().is_none() && !compiled.is_kernel() {
            return Err(Error::new(format!("the {:?} stage cannot be run", entry.model)));
        }
        Ok(entry.clone())
    }

    /// A constant is named by its id or by its `SpecId`.
    fn specialization(&self, compiled: &Compiled) -> Result<Vec<Specialization>> {
        let (mut all, entries) = (Vec::<Specialization>::new(), self.keys.entries("specialize")?);
        let constants = if entries.is_empty() { Vec::new() } else { compiled.module.spec_constants() };
        for entry in entries {
            let (name, value) = (entry.key.trim_start_matches('%'), Expression::parse(&entry.value, Some(self.scope))?);
            if value.is_empty() {
                continue;
            }
            let by_spec_id = constants.iter().find(|constant| *entry.key == constant.spec_id.to_string());
            let Some(constant) =
                by_spec_id.or(constants.iter().find(|constant| compiled.names.name(constant.id) == name))
            else {
                let error = entry.place.error(format!("the module has no constant `{name}` with a SpecId"));
                return Err(error.suggest(name, constants.iter().map(|constant| compiled.names.name(constant.id))));
            };
            // VUID-VkSpecializationInfo-constantID-04911
            if all.iter().any(|other| other.id == constant.spec_id) {
                return Err(entry.place.error(format!("SpecId {} is given twice", constant.spec_id)));
            }
            all.push(Specialization {
                id: constant.spec_id,
                scalar: constant.scalar,
                bits: self.sets.number(&value, constant.scalar)?,
            });
        }
        Ok(all)
    }

    fn stated_requirements(&self) -> Result<Needs> {
        let mut needs = Needs::new();
        for node in self.keys.items("requires") {
            for text in self.scope.text(node)?.split(',').filter(|text| !text.trim().is_empty()) {
                needs.extend(requirements::stated(text).map_err(|error| error.at(&node.place))?);
            }
        }
        Ok(needs)
    }

    /// An operand may be a constant at one point of a matrix and a buffer at the next.
    fn check_constant_names(&self, constants: &[&str], recipe: &Recipe) -> Result<()> {
        let known = || constants.iter().copied().chain(recipe.buffers.iter().map(|buffer| buffer.name.as_str()));
        for entry in self.keys.entries("constants")?.iter().filter(|entry| known().all(|name| name != &*entry.key)) {
            if !Expression::parse(&entry.value, Some(self.scope))?.is_empty() {
                return Err(entry
                    .place
                    .error(format!("the module has no operand `{}`", entry.key))
                    .suggest(&entry.key, known()));
            }
        }
        Ok(())
    }
}

fn add_steps(plan: &mut Plan, recipe: &Recipe) -> Result<()> {
    let mut pipeline = Pipeline { modules: (0..plan.modules.len()).collect(), ..Pipeline::default() };
    plan.steps.push(recipe.extent.map_or(Step::Draw { pipeline: 0 }, |groups| Step::Dispatch { pipeline: 0, groups }));
    for (index, buffer) in recipe.buffers.iter().enumerate() {
        let (set, binding) = (buffer.resource.set, buffer.resource.binding);
        if buffer.resource.kind == ResourceKind::PushConstant {
            pipeline.push_constants = Some(index);
        } else if let Some(other) = pipeline.bindings.iter().find(|other| (other.set, other.binding) == (set, binding))
        {
            let names = format!("`{}` and `{}`", recipe.buffers[other.buffer].name, buffer.name);
            return Err(Error::new(format!("{names} share binding {binding} of set {set}, but each needs its own")));
        } else {
            let kind =
                if buffer.resource.kind == ResourceKind::Uniform { BindingKind::Uniform } else { BindingKind::Storage };
            pipeline.bindings.push(Binding { set, binding, kind, buffer: index, view: Default::default() });
        }
        if !matches!(buffer.expect, Expect::Nothing) {
            plan.steps.push(Step::Check { buffer: index, expected: plan.steps.len() - 1 });
        }
        let (name, layout) = (buffer.name.clone(), buffer.layout.clone());
        plan.buffers.push(Buffer {
            name,
            layout,
            read_only: !buffer.resource.written,
            row_input: buffer.is_row_input(),
        });
    }
    plan.pipelines.push(pipeline);
    Ok(())
}
