//! Evaluates a candidate, and says what is good and bad in it.

use super::blame::Trouble;
use super::candidate::{Candidate, Contents, MOST_VALUES, has_open_length, specialization};
use super::choice::Choice;
use super::knobs::{Knob, Knobs, Role, is_specialized, open_constants};
use super::tally::Tally;
use crate::inputs::recipe::{CaseKeys, Recipe};
use crate::inputs::rows::Table;
use crate::inputs::stage::OtherStage;
use crate::inputs::trial::Trial;
use crate::plan::{Assembled, Interface};
use cts_gen_input::Result;
use cts_gen_model::pipeline::Specialization;
use cts_gen_model::{Environment, Extent};
use cts_gen_reference::execution::{Execution, Order, Results, Seating};
use cts_gen_reference::survey::Survey;
use cts_gen_reference::{Error, Evaluator, idle_floats};
use cts_gen_spirv::record::returning_atomics;
use rspirv::dr::Instruction;
use spirv::{Op, StorageClass, Word};
use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

const MOST_INVOCATIONS: u64 = 1 << 16;
/// Specialization may raise a workgroup to what devices commonly have: its invocations, and the bytes of its memory.
const COMMON_WORKGROUP: (u64, u64) = (256, 32 << 10);
/// How often the buffers grow for one candidate.
const GROWTHS: usize = 3;
/// What an evaluation costs at all, for each instruction of the module, and for each value of the buffers.
const WORK_TO_BEGIN: u64 = 15_000;
const WORK_TO_LOAD: u64 = 150;
const WORK_TO_BIND: u64 = 3;

/// A case whose inputs are sought.
pub struct Subject<'a> {
    pub module: &'a Assembled<'a>,
    pub others: &'a [OtherStage],
    pub case: CaseKeys<'a>,
    /// The device's, if there is one.
    pub environment: &'a Environment,
}

#[derive(Clone, Default)]
pub struct Measure {
    pub blocks: BTreeSet<Word>,
    pub tally: Tally,
    pub trouble: Option<Trouble>,
    /// The share of the invocations with undefined behaviour.
    pub undefined: f64,
    pub races: u64,
    /// The variables in which a load found nothing known, each with that load.
    pub blank_loads: Vec<(Word, String)>,
    /// If the manner seeks it: the first instruction that may give anything.
    pub first_unbounded: Option<String>,
    /// The knobs that the shader looked at, and for each buffer whether it was read.
    pub live: Vec<usize>,
    pub is_read: Vec<bool>,
    /// The lengths that hold all that the shader reached.
    pub reached: Vec<usize>,
    pub extent: [u32; 3],
    pub local_size: [u32; 3],
    pub work: u64,
}

/// How a candidate is evaluated.
#[derive(Clone, Default)]
pub struct Manner {
    /// See [`quick_survey`].
    pub is_quick: bool,
    pub zeroed: HashSet<Word>,
    pub seeks_unbounded: bool,
    pub work_limit: u64,
}

pub struct Gauge<'a> {
    pub subject: &'a Subject<'a>,
    pub recipe: Recipe,
    pub knobs: Knobs,
    /// The first specialization under which the module is valid: mostly its defaults.
    pub usual: Vec<Choice>,
    /// All work so far.
    pub spent: u64,
    constants: Vec<Knob>,
    /// That which `recipe` is for, if that matters.
    specialized: Option<Vec<Specialization>>,
    environment: Environment,
    seating: Seating,
    /// The order of its atomics has been seen to show.
    is_ordered: bool,
    quick: Arc<Survey>,
    most_workgroup: (u64, u64),
    contents: Contents,
}

/// It leaves out the floats that steer nothing, and has an invocation's own variables begin as zeros. Both save time.
fn quick_survey(module: &Assembled) -> Survey {
    let code = &module.compiled.module;
    let is_own = |variable: &&Instruction| {
        let class = variable.result_type.and_then(|pointer| code.pointer(pointer)).map(|(class, _)| class);
        variable.class.opcode == Op::Variable && matches!(class, Some(StorageClass::Function | StorageClass::Private))
    };
    let zeroed = code.ir.all_inst_iter().filter(is_own).filter_map(|variable| variable.result_id).collect();
    Survey { skipped: idle_floats(code), zeroed, ..Survey::of(module.stage()) }
}

impl<'a> Gauge<'a> {
    pub fn new(subject: &'a Subject<'a>) -> Result<Self> {
        let (compiled, stated) = (&subject.module.compiled, subject.module.specialization());
        let constants = open_constants(&compiled.module, &stated);
        // A size whose default is 0 is meant to be specialized.
        let with_zeros_as = |number: u64| {
            let choice = |knob: &Knob| match knob.role {
                Role::Constant(constant) if constant.default != 0 || !knob.scalar.is_integer() => constant.default,
                _ => number,
            };
            constants.iter().map(choice).map(Choice::Exactly).collect::<Vec<_>>()
        };
        let attempt = |number| {
            let found = specialization(&constants, &with_zeros_as(number), 0);
            Interface::of(subject.module, &found, subject.others, subject.case).map(|own| (own, found, number))
        };
        let (interface, found, number) = attempt(0).or_else(|error| attempt(4).or(attempt(64)).map_err(|_| error))?;
        let environment = interface.environment(subject.environment.clone(), compiled);
        let recipe = interface.into_recipe()?;
        let shader = subject.module.shader(&found, &environment)?;
        let local_size: u64 = recipe.local_size.iter().map(|side| u64::from(*side)).product();
        let has_layouts_to_follow = recipe.buffers.iter().any(|own| is_specialized(&compiled.module, own.block));
        Ok(Self {
            subject,
            knobs: Knobs::of(&constants, &recipe, &shader),
            usual: with_zeros_as(number),
            spent: 0,
            specialized: has_layouts_to_follow.then_some(found),
            seating: if recipe.observes_subgroups(&compiled.module, &shader.entry) {
                Seating::InOrder
            } else {
                Seating::Unknown
            },
            is_ordered: false,
            quick: Arc::new(quick_survey(subject.module)),
            most_workgroup: (local_size.max(COMMON_WORKGROUP.0), shader.workgroup_bytes().max(COMMON_WORKGROUP.1)),
            contents: Contents::default(),
            constants,
            environment,
            recipe,
        })
    }

    /// Its buffers grow to what the shader reaches. Also gives its trial, if it has one.
    pub fn measure(&mut self, candidate: &mut Candidate, manner: &Manner) -> Result<(Measure, Option<Trial>)> {
        let (before, code) = (self.spent, &self.subject.module.compiled.module);
        self.spent += WORK_TO_BEGIN + WORK_TO_LOAD * code.ir.all_inst_iter().count() as u64;
        let evaluator = match self.evaluator(candidate) {
            Ok(evaluator) => evaluator,
            Err(trouble) => return Ok((Measure { trouble: Some(trouble), ..Measure::default() }, None)),
        };
        let extent = self.extent(candidate);
        for growth in 0.. {
            let trial = candidate.trial(&self.recipe, &self.knobs, extent, &mut self.contents);
            let recipe = self.recipe.clone().with_trial(&trial);
            let table = Table::new(&recipe, &recipe.buffers.iter().map(|_| None).collect::<Vec<_>>(), usize::MAX)?;
            let results = self.execute(&evaluator, table.execution(), manner);
            if growth < GROWTHS && results.as_ref().is_ok_and(|results| self.grow(candidate, results)) {
                continue;
            }
            let measure = match results {
                Ok(results) => self.summary(candidate, &results, table.padded_rows()),
                Err(error) => Measure { trouble: Some(Trouble::of_error(error)), ..Measure::default() },
            };
            let (local_size, work) = (self.recipe.local_size, self.spent - before);
            return Ok((Measure { extent, local_size, work, ..measure }, Some(trial)));
        }
        unreachable!("the last growth returns")
    }

    /// Also has the recipe follow the candidate's specialization.
    fn evaluator(&mut self, candidate: &Candidate) -> Result<Evaluator<'a>, Trouble> {
        let Subject { module, others, case, .. } = *self.subject;
        let found = specialization(&self.constants, &candidate.choices, candidate.seed);
        let all = [module.specialization(), found.clone()].concat();
        let new = |code, entry, constants| {
            Evaluator::new(code, entry, constants, &self.environment).map_err(Trouble::of_error)
        };
        let evaluator = new(&module.compiled.module, module.entry.clone(), &all)?;
        let others_evaluators = others.iter().map(|own| new(&own.compiled.module, own.entry.clone(), &[]));
        let evaluator = evaluator.among(others_evaluators.collect::<Result<_, _>>()?);
        if let Some(undefined) = evaluator.undefined_constant() {
            return Err(Trouble::Undefined(format!("a specialization constant has undefined behaviour: {undefined}")));
        }
        if self.specialized.as_ref().is_some_and(|known| *known != found) {
            let recipe = Interface::of(module, &found, others, case).and_then(Interface::into_recipe);
            self.recipe = recipe.map_err(|error| Trouble::Unfit(error.cause().into()))?;
            (self.knobs, self.specialized) =
                (Knobs::of(&self.constants, &self.recipe, evaluator.shader()), Some(found));
        }
        if self.recipe.extent.is_some() {
            self.recipe
                .set_local_size(evaluator.shader().local_size().map_err(|error| Trouble::of_error(error.into()))?);
        }
        let product = |sides: [u32; 3]| sides.iter().fold(1u64, |all, side| all.saturating_mul((*side).into()));
        let (size, is_open) =
            (product(self.recipe.local_size), self.recipe.draw.is_none() && !self.recipe.has_stated_extent);
        if size > self.most_workgroup.0
            || self.recipe.local_size[2] > 64
            || evaluator.shader().workgroup_bytes() > self.most_workgroup.1
            || is_open && size.saturating_mul(product(candidate.groups)) > MOST_INVOCATIONS.max(size)
        {
            return Err(Trouble::Unfit("the workgroups are too large for a common device, or too many".into()));
        }
        Ok(evaluator)
    }

    pub fn extent(&self, candidate: &Candidate) -> [u32; 3] {
        let recipe = &self.recipe;
        let groups = match (&recipe.draw, recipe.extent, recipe.rows) {
            (Some(draw), ..) => return [draw.graphics.extent[0], draw.graphics.extent[1], 1],
            _ if !recipe.has_stated_extent => candidate.groups,
            (_, extent, rows) => extent.unwrap_or(Extent::Rows { per_group: 1 }).groups(rows.unwrap_or(1) as u32),
        };
        std::array::from_fn(|axis| groups[axis].saturating_mul(recipe.local_size[axis]))
    }

    fn execute(&mut self, evaluator: &Evaluator, mut execution: Execution, manner: &Manner) -> Result<Results, Error> {
        let (zeroed, seeks_unbounded) = (manner.zeroed.clone(), manner.seeks_unbounded);
        let whole = || Arc::new(Survey { zeroed, seeks_unbounded, ..Survey::of(self.quick.stage) });
        execution.survey = Some(if manner.is_quick { self.quick.clone() } else { whole() });
        execution.seating = self.seating.clone();
        (execution.step_limit, execution.takes_all_ways) = (manner.work_limit, !manner.is_quick);
        loop {
            execution.order = if self.is_ordered { Order::Lockstep } else { Order::Any };
            let results = evaluator.execute(&execution);
            self.spent += WORK_TO_BIND * execution.buffers.iter().map(|own| own.values.len() as u64).sum::<u64>();
            self.spent += match &results {
                Ok(results) => results.findings.work,
                Err(Error::Limit(_)) => manner.work_limit,
                Err(_) => manner.work_limit / 16,
            };
            let race = results.as_ref().ok().and_then(|results| results.findings.first_race.as_ref());
            let can_record =
                || self.recipe.extent.is_some() && returning_atomics(&self.subject.module.compiled).is_some();
            if self.is_ordered || !race.is_some_and(Error::shows_order) || !can_record() {
                return results;
            }
            self.is_ordered = true;
        }
    }

    /// Says whether any buffer has grown.
    fn grow(&self, candidate: &mut Candidate, results: &Results) -> bool {
        let mut has_grown = false;
        for ((buffer, used), length) in
            self.recipe.buffers.iter().zip(&results.findings.uses).zip(&mut candidate.lengths)
        {
            let (layout, most) = (&buffer.layout, MOST_VALUES / buffer.layout.element.len().max(1));
            let wanted = used.wanted.saturating_sub(layout.size(0)).div_ceil(layout.stride.max(1));
            if has_open_length(buffer) && (*length + 1..=most).contains(&wanted) {
                (*length, has_grown) = (if used.is_measured { wanted } else { (2 * wanted).min(most) }, true);
            }
        }
        has_grown
    }

    fn summary(&self, candidate: &Candidate, results: &Results, invocations: usize) -> Measure {
        let (findings, mut measure) = (&results.findings, Measure::default());
        let mut is_live = vec![false; self.knobs.all.len()];
        is_live[..self.constants.len()].fill(true);
        for (index, (buffer, columns)) in self.recipe.buffers.iter().zip(&self.knobs.by_buffer).enumerate() {
            let (used, written) =
                (findings.uses.get(index).cloned().unwrap_or_default(), results.buffers[index].as_ref());
            written.into_iter().for_each(|written| measure.tally += Tally::of(written, &buffer.layout));
            // A survey does not see samples, attributes or other stages.
            let is_unseen = buffer.usage.is_some() || !self.subject.others.is_empty() && !buffer.is_written;
            let knobs = columns.fixed.iter().chain(columns.element.iter().cycle()).enumerate();
            for (value, knob) in knobs.take(used.read.len().max(columns.fixed.len() + columns.element.len())) {
                let is_stated = buffer.head.iter().any(|(fields, _)| fields.contains(&value));
                is_live[*knob] |= !is_stated && (used.read.get(value) == Some(&true) || buffer.usage.is_some());
            }
            columns.size.into_iter().for_each(|knob| is_live[knob] = true);
            let stored =
                written.and_then(|own| own.stored.iter().rposition(|stored| *stored)).map_or(0, |last| last + 1);
            let reached = buffer.layout.length_for(stored.max(used.read.len())).max(1);
            measure.reached.push(if used.is_measured || is_unseen { candidate.lengths[index] } else { reached });
            measure.is_read.push(is_unseen || !used.read.is_empty());
        }
        Measure {
            blocks: findings.blocks.clone(),
            trouble: Trouble::of(results, self.recipe.extent.map(|_| self.recipe.local_size)),
            undefined: results.undefined.len() as f64 / invocations.max(results.undefined.len()).max(1) as f64,
            races: findings.races,
            first_unbounded: findings.first_unbounded.clone(),
            blank_loads: findings.blank_loads.clone().into_iter().collect(),
            live: (0..is_live.len()).filter(|knob| is_live[*knob]).collect(),
            ..measure
        }
    }
}
