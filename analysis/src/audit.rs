//! Runs each mutant of a case in the evaluator, and sees whether the case's expectations would catch it.

use crate::bits::Bits;
use crate::mutants::{Fault, Mutant, mutants};
use crate::program::Program;
use crate::{Source, equivalence, stages};
use cts_gen_model::case::{Case, Step};
use cts_gen_model::observation::{Observed, Records};
use cts_gen_model::{Environment, Extent, pipeline};
use cts_gen_reference::execution::{Execution, Results};
use cts_gen_reference::{Error, Evaluator, Invocations, MAX_STEPS};
use cts_gen_spirv::text::Names;
use cts_gen_spirv::{Module, record};
use std::cell::LazyCell;

/// The rows that are tried first. They hold the edges, and catch most mutants.
const FIRST_ROWS: u32 = 512;
/// A structural mutant is tried on these before that. Most show in any row, and one that never ends costs less here.
const FEW_ROWS: u32 = 16;
/// A mutant that takes this many times the original's steps is taken never to end.
const PATIENCE: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// Some value is wrong, whichever of its allowed results the mutant gives.
    Caught,
    Survived,
    /// No input could catch it, for this reason.
    Equivalent(&'static str),
    /// It was caught though this reason says that it cannot be, so the reason is wrong.
    CaughtDespite(&'static str),
    /// Where it differs, its own result is undefined: a real device might or might not be caught.
    Undefined,
    /// It loops for far longer than the original, so it has no result to judge.
    Endless,
    /// The fault makes no valid module, or triangles that the evaluator cannot rasterize.
    Invalid,
}

#[derive(Clone, Debug)]
pub struct Trial {
    /// Such as `OpSDiv on i16 taken for OpUDiv`.
    pub fault: String,
    /// The compiler's bug, in words that are the same for every case that it strikes.
    pub bug: String,
    pub fate: Fate,
    /// Of the struck instruction's operands.
    pub source: Option<Source>,
    pub stage: pipeline::Stage,
    /// Whether it is a mistake of a whole program, and not a fault of one opcode.
    pub is_structural: bool,
}

/// Fails for a case that the evaluator cannot run.
pub fn audit(case: &Case) -> Result<Vec<Trial>, Error> {
    audit_faults(case, |_| true)
}

/// Tries only the faults of single instructions.
pub(crate) fn audit_instructions(case: &Case) -> Result<Vec<Trial>, Error> {
    audit_faults(case, |fault| !fault.is_structural())
}

/// Tries only the mistakes of whole programs.
pub fn audit_structure(case: &Case) -> Result<Vec<Trial>, Error> {
    audit_faults(case, Fault::is_structural)
}

fn audit_faults(case: &Case, is_wanted: fn(Fault) -> bool) -> Result<Vec<Trial>, Error> {
    let own: Vec<&pipeline::Module> = stages::judged(&case.plan).collect();
    let ([_, ..], [_, checks @ ..]) = (&own[..], &case.plan.steps[..]) else {
        return Err(Error::Unknown("cases that run no shader".into()));
    };
    if !checks.iter().all(|step| matches!(step, Step::Check { .. })) {
        return Err(Error::Unknown("cases of several steps".into()));
    }
    let modules = own.iter().map(|one| Module::load(&one.words)).collect::<Result<Vec<_>, _>>()?;
    let environment = Environment::default().for_plan(&case.plan);
    let first_rows = if stages::is_drawn(&case.plan) { u32::MAX } else { FIRST_ROWS };
    let mut judge = Judge { case, modules: &modules, struck: 0, first_rows, environment, steps_a_row: None };
    let (mut fate, mut steps) = judge.run(&modules[0], None, judge.first_rows)?;
    // Where rows add up in one place, a part of them proves nothing.
    if fate == Fate::Caught {
        judge.first_rows = u32::MAX;
        (fate, steps) = judge.run(&modules[0], None, judge.first_rows)?;
    }
    let rows = case.data.rows.min(judge.first_rows);
    judge.steps_a_row = Some(steps.div_ceil(rows.max(1).into()));
    if fate == Fate::Caught {
        return Err(Error::Invalid("the case expects what the reference evaluator does not allow".into()));
    }
    let mut all = Vec::new();
    for (struck, stage) in own.iter().enumerate() {
        judge.struck = struck;
        for mut trial in trials(&judge, stage, is_wanted) {
            if own.len() > 1 {
                trial.fault += &format!(", in the {} stage", stage.stage.name());
            }
            all.push(trial);
        }
    }
    Ok(all)
}

fn trials(judge: &Judge, own: &pipeline::Module, is_wanted: fn(Fault) -> bool) -> Vec<Trial> {
    let (case, module) = (judge.case, &judge.modules[judge.struck]);
    let is_drawn = stages::is_drawn(&case.plan);
    let (bits, program) = (Bits::of(module), Program::of(module));
    let names = LazyCell::new(|| Names::of(&own.assembly));
    let few_rows_will_do = LazyCell::new(|| matches!(judge.run(module, None, FEW_ROWS), Ok((Fate::Survived, _))));
    let trial = |mutant: Mutant| {
        let (mutated, is_structural) = (mutant.apply(module), mutant.fault.is_structural());
        let fate_on = |rows| match judge.run(&mutated, Some(mutant.fault), rows) {
            Ok((fate, _)) => fate,
            Err(Error::Limit(_)) => Fate::Endless,
            Err(Error::OrderDependent(_)) => Fate::Undefined,
            Err(_) => Fate::Invalid,
        };
        let early = (is_structural && judge.first_rows == FIRST_ROWS && *few_rows_will_do).then(|| fate_on(FEW_ROWS));
        let early = early.filter(|fate| matches!(fate, Fate::Caught | Fate::Endless));
        let mut fate = early.unwrap_or_else(|| fate_on(judge.first_rows));
        if matches!(fate, Fate::Survived | Fate::Undefined) && case.data.rows > judge.first_rows {
            fate = fate_on(u32::MAX);
        }
        fate = match (fate, equivalence::reason(&program, &bits, &mutant, &judge.environment)) {
            (Fate::Caught, Some(reason)) => Fate::CaughtDespite(reason),
            (Fate::Survived, Some(reason)) => Fate::Equivalent(reason),
            (fate, _) => fate,
        };
        let fault = describe(module, &mutant);
        let fault = if is_structural { names.explain(&fault) } else { fault };
        let source = mutant.struck.first().map(|subject| subject.source);
        Trial { fault, bug: mutant.bug(&program), fate, source, stage: own.stage, is_structural }
    };
    let is_own = |id| case.plan.record.is_none() || !record::is_added(names.name(id));
    let mutants = mutants(&program, !own.specialization.is_empty(), is_own);
    let can_show = |fault| is_drawn || !matches!(fault, Fault::Structural(mistake) if mistake.is_between_stages());
    mutants.into_iter().filter(|mutant| is_wanted(mutant.fault) && can_show(mutant.fault)).map(trial).collect()
}

fn describe(module: &Module, mutant: &Mutant) -> String {
    match mutant.struck.first().filter(|_| !mutant.fault.strikes_whole_module()) {
        Some(subject) => {
            let on = subject.scalar(module).map_or(String::new(), |scalar| format!(" on {scalar}"));
            format!("{}{on} {}", subject.opcode, mutant.fault)
        }
        None => mutant.fault.to_string(),
    }
}

struct Judge<'c> {
    case: &'c Case,
    /// The originals, of which one is `struck`.
    modules: &'c [Module],
    struck: usize,
    first_rows: u32,
    environment: Environment,
    /// What the original takes.
    steps_a_row: Option<u64>,
}

impl Judge<'_> {
    /// Runs `module`, which has `fault`, in place of the case's own, on at most about `most` rows. Also gives its steps.
    fn run(&self, module: &Module, fault: Option<Fault>, most: u32) -> Result<(Fate, u64), Error> {
        let is_structural = fault.is_some_and(Fault::is_structural);
        let (plan, data) = (&self.case.plan, &self.case.data);
        let others = (0..self.modules.len()).filter(|index| *index != self.struck);
        let others = others.map(|index| self.evaluator(index, &self.modules[index], true)).collect::<Result<_, _>>()?;
        let evaluator = self.evaluator(self.struck, module, fault != Some(Fault::SpecializationIgnored))?.among(others);
        // A record is read whole.
        let mut execution = Execution::of_case(self.case, if plan.record.is_some() { u32::MAX } else { most })?;
        let rows = match (execution.invocations, &plan.steps[0]) {
            (Invocations::Workgroups([x, ..]), Step::Dispatch { groups, .. } | Step::DrawMeshTasks { groups, .. })
                if let Extent::Rows { per_group } = groups =>
            {
                x * per_group
            }
            (Invocations::Rows(rows), Step::Draw { .. }) => rows,
            _ => data.rows,
        };
        execution.is_lenient = is_structural;
        execution.takes_all_ways = false;
        execution.step_limit = self.steps_a_row.map_or(MAX_STEPS, |steps| PATIENCE * steps * u64::from(rows));
        let results = evaluator.execute(&execution)?;
        let mut is_undefined = !results.undefined.is_empty() || evaluator.undefined_constant().is_some();
        let observed = match self.observed(&results) {
            Some(Observed::Expected(expected, _)) => Some(expected),
            Some(Observed::Unexplained(_)) => return Ok((Fate::Caught, results.steps)),
            Some(Observed::Unjudged(_)) => return Ok((Fate::Undefined, results.steps)),
            None => None,
        };
        // The runner would find it in a guard, or in a buffer that must not change.
        if results.has_strayed && is_structural && rows == data.rows {
            return Ok((Fate::Caught, results.steps));
        }
        for step in &plan.steps {
            let Step::Check { buffer, expected } = *step else { continue };
            let expected = &observed.as_ref().unwrap_or(&data.expected)[expected];
            let Some(written) = results.buffers[buffer].as_ref().filter(|_| !expected.any_order) else { continue };
            if expected.layout != plan.buffers[buffer].layout {
                return Err(Error::Unknown("checks that take a buffer as another type".into()));
            }
            // Rows that did not run prove nothing.
            let count = if rows == data.rows { usize::MAX } else { expected.layout.value_count(rows as usize) };
            for ((allowed, given), stored) in
                expected.values.iter().zip(written.values.iter()).zip(&written.stored).take(count)
            {
                if !allowed.overlaps(&given) && (*stored || rows == data.rows) {
                    return Ok((Fate::Caught, results.steps));
                }
                is_undefined |= given.is_any() && !allowed.is_any();
            }
        }
        Ok((if is_undefined { Fate::Undefined } else { Fate::Survived }, results.steps))
    }

    /// For `module` in the place of the plan's module at `index`.
    fn evaluator<'m>(&self, index: usize, module: &'m Module, is_specialized: bool) -> Result<Evaluator<'m>, Error> {
        let own = &self.case.plan.modules[index];
        let entry = module.entry_points().into_iter().find(|entry| entry.name == own.entry_point);
        let entry = entry.ok_or_else(|| Error::Invalid("the entry point is missing".into()))?;
        let specialization = if is_specialized { &own.specialization[..] } else { &[] };
        let evaluator = Evaluator::new(module, entry, specialization, &self.environment)?;
        match evaluator.shader().resources().iter().find_map(|resource| resource.beyond_cases(module)) {
            Some(what) => Err(Error::Unknown(what)),
            None => Ok(evaluator),
        }
    }

    /// What the case expects, given the record that a run has written. `None` for a case with no record.
    fn observed(&self, results: &Results) -> Option<Observed> {
        let written = results.buffers[self.case.plan.record?.buffer].as_ref()?;
        let words = written.values.iter().map(|word| word.exact().unwrap_or(0) as u32);
        let bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
        Some(self.case.data.observer.as_ref()?.observe(self.case, Records { atomics: &bytes, ..Records::default() }))
    }
}
