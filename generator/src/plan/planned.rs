//! A case's plan, with what is needed to make its data later.

use super::interface::{Inputs, Interface};
use super::{Assembled, record, steps, trace};
use crate::inputs::chunks::InChunks;
use crate::inputs::data::{DataMaker, Made, Wanted};
use crate::inputs::observer::Reevaluation;
use crate::inputs::recipe::Recipe;
use crate::inputs::stage::OtherStage;
use crate::inputs::trace::{Places, Probe, Tracing};
use crate::read::files::CaseFile;
use crate::relay;
use crate::render::checks::Checks;
use cts_gen_amber::ScriptData;
use cts_gen_input::{Error, Place, Result};
use cts_gen_model::case::{Case, Data, Plan};
use cts_gen_model::pipeline::Module;
use cts_gen_model::{DeviceInfo, Environment, Robustness};
use cts_gen_reference::Evaluator;
use cts_gen_reference::execution::{Execution, Results, Seating};
use cts_gen_reference::survey::{Survey, Trace};
use cts_gen_spirv::{Compiled, EntryPoint, requirements};
use std::path::PathBuf;
use std::sync::Arc;

/// A case that is far enough along to tell whether a device can run it.
pub struct Planned {
    pub plan: Plan,
    pub(crate) origin: Origin,
}

/// Its methods take the plan, which a tool may have changed since.
pub(crate) enum Origin {
    Template(Box<FromTemplate>),
    Script(ScriptData, CaseFile),
}

pub(crate) struct FromTemplate {
    compiled: Compiled,
    entry: EntryPoint,
    others: Vec<OtherStage>,
    inputs: Inputs,
    checks: Option<Checks>,
    stated_requirements: Vec<String>,
    tracing: Option<Tracing>,
    home: Home,
    /// The features come from the plan.
    environment: Environment,
}

/// Where a case is written.
pub(crate) struct Home {
    pub place: Place,
    /// The shader that its case file was made for.
    pub shader: Option<PathBuf>,
}

impl Home {
    /// Gives an error its case, and a place in what the user wrote.
    pub fn claim(&self, error: Error, name: &str) -> Error {
        match &self.shader {
            Some(path) => error.outside(&self.place, path.display()),
            None => error.at(&self.place).in_case(name),
        }
    }
}

/// The module as the template gave it, whatever a tool has since made of it in the plan.
pub struct Original<'a> {
    pub recipe: &'a Recipe,
    pub compiled: &'a Compiled,
    pub(crate) entry: &'a EntryPoint,
    pub(crate) others: &'a [OtherStage],
    environment: &'a Environment,
    tracing: Option<&'a Tracing>,
    pub(crate) plan: &'a Plan,
}

impl Planned {
    pub(crate) fn of_script(name: &str, file: &CaseFile) -> Result<Self> {
        let (plan, data) = cts_gen_amber::plan(name, &file.path, &file.text)?;
        Ok(Self { plan, origin: Origin::Script(data, file.clone()) })
    }

    pub(crate) fn of_template(
        name: &str,
        home: Home,
        module: Assembled,
        (others, companions): (Vec<OtherStage>, Vec<Module>),
        interface: Interface,
        checks: Option<Checks>,
    ) -> Result<Self> {
        let mut plan = Plan::new(name);
        plan.modules.push(module.compiled.stage(&module.entry, module.specialization()));
        let labelled =
            |other: &OtherStage| other.compiled.stage(&other.entry, Vec::new()).labelled(other.stage().name());
        plan.modules.extend(others.iter().map(labelled).chain(companions));
        plan.constants = module.constants.constants();
        if let Some(recipe) = interface.recipe() {
            steps::add(&mut plan, recipe, interface.subgroups);
        }
        plan.requirements = interface.requirements;
        let Assembled { compiled, entry, .. } = module;
        let environment = Environment::default();
        let template = FromTemplate {
            compiled,
            entry,
            others,
            inputs: interface.inputs,
            checks,
            stated_requirements: interface.stated,
            tracing: None,
            home,
            environment,
        };
        if let Some(recorded) =
            template.original(&plan).map(|original| record::with_records(&original)).transpose()?.flatten()
        {
            plan = recorded;
        }
        steps::add_requirements(&mut plan);
        requirements::simplify(&mut plan.requirements);
        Ok(Self { plan, origin: Origin::Template(Box::new(template)) })
    }

    /// It can then be shown, and not run.
    pub(crate) fn refused(mut self, refusal: Error) -> Self {
        if let Origin::Template(template) = &mut self.origin {
            template.inputs = Inputs::Refused(refusal);
        }
        self
    }

    pub(crate) fn traced(mut self, probe: &Probe) -> Result<Self> {
        let original = self.origin.original(&self.plan).ok_or_else(|| Error::new("the case cannot be traced"))?;
        let (plan, tracing) = trace::traced(&original, probe)?;
        if let Origin::Template(template) = &mut self.origin {
            template.tracing = Some(tracing);
        }
        Ok(Self { plan, ..self })
    }

    /// The instruction that last stores a value of a buffer, in words. `case` is the plan's.
    #[doc(hidden)]
    pub fn last_store(&self, case: &Case, wrong: &(String, usize)) -> Option<String> {
        let original = self.origin.original(&self.plan)?;
        let (_, store) = original.surveyed(case, None, Some(wrong)).ok()?.findings.last_store?;
        Some(original.compiled.names.explain(&store))
    }

    /// Has the allowed results follow other rules than those of today's specification.
    #[doc(hidden)]
    pub fn judged_in(mut self, environment: Environment) -> Self {
        if let Origin::Template(template) = &mut self.origin {
            template.environment = environment;
        }
        self
    }

    /// Whether `device` has no stores in the stage under test, and can run the case with an attachment instead.
    #[doc(hidden)]
    pub fn needs_relay(&self, device: &DeviceInfo) -> bool {
        let has_blank_outputs = |original: Original| {
            original.recipe.buffers.iter().all(|buffer| !(buffer.is_written && buffer.has_values()))
        };
        self.origin.original(&self.plan).is_some_and(has_blank_outputs) && relay::is_needed(&self.plan, device)
    }

    /// Fails for a valid module that can be shown and emitted but not run, such as one that traces rays.
    pub fn ensure_runnable(&self) -> Result<()> {
        self.origin.ensure_runnable(&self.plan)
    }

    /// The whole case, with its inputs and allowed results.
    pub fn case(&self) -> Result<Case> {
        self.origin.case(self.plan.clone(), Wanted::AsStated)
    }

    /// The same, but where its allowed results would take many more `bytes`, they may be left to [`Data::chunks`].
    #[doc(hidden)]
    pub fn case_in_chunks(&self, bytes: usize) -> Result<Case> {
        self.origin.case(self.plan.clone(), Wanted::InChunks(bytes))
    }

    /// The same, with the reference evaluator's results in place of literal expectations.
    pub fn case_by_reference(&self) -> Result<Case> {
        self.origin.case(self.plan.clone(), Wanted::ByReference)
    }

    /// Matches the case's FileCheck lines, if it has any, against the module under test as it now stands in the plan.
    pub fn verify_checks(&self) -> Result<()> {
        self.origin.verify_checks(&self.plan)
    }
}

impl Origin {
    pub fn ensure_runnable(&self, plan: &Plan) -> Result<()> {
        match self {
            Self::Template(template) if let Inputs::Refused(refusal) = &template.inputs => {
                Err(template.home.claim(refusal.clone(), &plan.name))
            }
            _ => Ok(()),
        }
    }

    pub fn case(&self, plan: Plan, wanted: Wanted) -> Result<Case> {
        self.ensure_runnable(&plan)?;
        let data = match self {
            Self::Script(script, _) => script.data(),
            Self::Template(template) => {
                let data = self.original(&plan).map(|original| original.data(wanted)).transpose();
                data.map_err(|error| template.home.claim(error, &plan.name))?.unwrap_or_default()
            }
        };
        Ok(Case::new(plan, data))
    }

    /// The ending of its file, and its text.
    pub fn script(&self) -> Option<(String, &str)> {
        let Self::Script(_, file) = self else { return None };
        Some((file.path.extension()?.to_string_lossy().into_owned(), &file.text))
    }

    /// The module under test with its entry point, and the other stages. `None` for a script.
    pub fn modules(&self) -> Option<(&Compiled, &EntryPoint, &[OtherStage])> {
        let Self::Template(template) = self else { return None };
        Some((&template.compiled, &template.entry, &template.others))
    }

    pub fn stated_requirements(&self) -> &[String] {
        if let Self::Template(template) = self { &template.stated_requirements } else { &[] }
    }

    pub fn check_lines(&self) -> String {
        match self {
            Self::Template(template) if let Some(checks) = &template.checks => checks.text(),
            _ => String::new(),
        }
    }

    pub fn verify_checks(&self, plan: &Plan) -> Result<()> {
        match self {
            Self::Template(template) if let Some(checks) = &template.checks => checks.verify(&plan.modules[0]),
            _ => Ok(()),
        }
    }

    /// `None` for a script, and for a module that cannot be run.
    pub fn original<'a>(&'a self, plan: &'a Plan) -> Option<Original<'a>> {
        let Self::Template(template) = self else { return None };
        template.original(plan)
    }
}

impl FromTemplate {
    fn original<'a>(&'a self, plan: &'a Plan) -> Option<Original<'a>> {
        let Inputs::Recipe(recipe) = &self.inputs else { return None };
        Some(Original {
            recipe,
            compiled: &self.compiled,
            entry: &self.entry,
            others: &self.others,
            environment: &self.environment,
            tracing: self.tracing.as_ref(),
            plan,
        })
    }
}

impl<'a> Original<'a> {
    fn environment(&self) -> Environment {
        self.environment.clone().for_plan(self.plan)
    }

    pub(super) fn observes_subgroups(&self) -> bool {
        self.recipe.observes_subgroups(&self.compiled.module, self.entry)
    }

    pub fn evaluator(&self) -> Result<Evaluator<'a>> {
        self.evaluator_in(&self.environment())
    }

    fn evaluator_in(&self, environment: &Environment) -> Result<Evaluator<'a>> {
        let specialization = &self.plan.modules[0].specialization;
        let evaluator = |compiled: &'a Compiled, entry: &EntryPoint, specialization| {
            Evaluator::new(&compiled.module, entry.clone(), specialization, environment)
                .map_err(|error| compiled.explain(error))
        };
        let others =
            self.others.iter().map(|other| evaluator(&other.compiled, &other.entry, &[])).collect::<Result<_>>()?;
        Ok(evaluator(self.compiled, self.entry, specialization)?.among(others))
    }

    fn maker<'e>(&'e self, evaluator: &'e Evaluator) -> DataMaker<'e> {
        let (record, subgroup_record) = (self.plan.record, self.plan.subgroup_record.as_ref());
        DataMaker {
            recipe: self.recipe,
            compiled: self.compiled,
            others: self.others,
            evaluator,
            record,
            subgroup_record,
        }
    }

    /// A first evaluation at one subgroup size, before the plan has its records.
    fn survey<T>(&self, size: u32, measure: impl Fn(&DataMaker, Seating) -> Option<T>) -> Option<T> {
        let evaluator = self.evaluator_in(&self.environment().at_subgroup_size(size)).ok()?;
        measure(&self.maker(&evaluator), if self.observes_subgroups() { Seating::InOrder } else { Seating::Unknown })
    }

    pub fn uneven_expectations(&self) -> Result<Vec<Error>> {
        self.maker(&self.evaluator()?).uneven_expectations()
    }

    pub(super) fn longest_record(&self, subgroup_size: u32) -> Option<(usize, usize)> {
        self.survey(subgroup_size, |maker, seating| maker.longest_record(seating))
    }

    pub(super) fn most_ballots(&self, subgroup_size: u32) -> Option<u32> {
        self.survey(subgroup_size, |maker, seating| maker.most_ballots(seating))
    }

    pub(super) fn rows(&self) -> Result<u32> {
        Ok(self.maker(&self.evaluator()?).rows()? as u32)
    }

    /// Counts the entries of a trace, and finds who stores a wrong value.
    fn surveyed(&self, case: &Case, tracing: Option<&Tracing>, wrong: Option<&(String, usize)>) -> Result<Results> {
        let buffer = |name: &str| case.plan.buffers.iter().position(|own| own.name == name);
        let watched = wrong.and_then(|(name, value)| Some((buffer(name)?, *value)));
        let mut execution = Execution::of_case(case, u32::MAX).map_err(Error::new)?;
        execution.step_limit = u64::MAX;
        execution.survey = Some(Arc::new(Survey { watched, ..Survey::of(case.plan.modules[0].stage) }));
        execution.trace = tracing.map(|own| Arc::new(Trace { sites: own.sites.clone(), entries: Vec::new() }));
        self.evaluator()?.execute(&execution).map_err(|error| self.compiled.explain(error))
    }

    /// Adds the trace's buffers.
    fn make_room(&self, tracing: &Tracing, data: &mut Data) -> Result<(Tracing, Places, String)> {
        let results =
            self.surveyed(&Case::new(self.plan.clone(), data.clone()), Some(tracing), tracing.wrong.as_ref())?;
        let first = results.findings.last_store.map_or(0, |(invocation, _)| invocation);
        let places = tracing.places(results.longest_trace, first);
        data.contents.extend(tracing.contents(&places));
        Ok((tracing.clone(), places, self.compiled.text.clone()))
    }

    fn data(&self, wanted: Wanted) -> Result<Data> {
        let has_record = self.plan.record.is_some() || self.plan.subgroup_record.is_some();
        // A record or a trace is read whole, and a robust access may reach any row.
        let is_whole = has_record || self.tracing.is_some() || self.environment().robustness != Robustness::None;
        let wanted = if is_whole && wanted != Wanted::ByReference { Wanted::AsStated } else { wanted };
        let Made { mut data, distinct, division } = self.maker(&self.evaluator()?).data(wanted)?;
        if let Some(division) = division {
            data.chunks = Some(Arc::new(InChunks {
                division,
                module: cts_gen_spirv::Module::new(self.compiled.module.ir.clone()),
                entry: self.entry.clone(),
                specialization: self.plan.modules[0].specialization.clone(),
                environment: self.environment(),
            }));
        }
        let trace = self.tracing.map(|tracing| self.make_room(tracing, &mut data)).transpose()?;
        let is_observed = has_record || !self.plan.addressed.is_empty();
        if is_observed && self.recipe.draw.is_some() {
            return Err(Error::new("a draw of triangles cannot be given device addresses"));
        }
        if trace.is_some() || is_observed && distinct.iter().any(Option::is_some) {
            data.observer = Some(Arc::new(Reevaluation {
                module: cts_gen_spirv::Module::new(self.compiled.module.ir.clone()),
                names: self.compiled.names.clone(),
                entry: self.entry.clone(),
                specialization: self.plan.modules[0].specialization.clone(),
                environment: self.environment(),
                distinct,
                trace,
            }));
        }
        Ok(data)
    }
}
