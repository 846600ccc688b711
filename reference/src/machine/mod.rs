//! Runs an entry point for a batch of invocations at once, each in a lane of every column.

mod access;
mod atomic;
mod builtin;
mod cell_map;
mod chain;
mod choice;
mod control;
mod convergence;
mod execute;
mod expression;
mod fence;
mod image;
mod matrix;
mod memory;
mod message;
mod moment;
mod order;
mod passes;
mod pointer;
mod quad;
mod race;
mod reach;
mod region;
mod replay;
mod robust;
mod sample;
mod stage;
mod subgroup;
mod survey;
mod trail;

pub(crate) use passes::{Finished, run};
pub use region::Written;
pub(crate) use stage::{Feed, Fragment, Variables, Yield};

use crate::context::Context;
use crate::execution::{Execution, Order, Results};
use crate::lift::Faults;
use crate::ops::Addends;
use crate::survey::Survey;
use crate::value::{Leaf, Value};
use crate::{Error, Undefined, ops};
use control::Functions;
use cts_gen_model::Allowed;
use cts_gen_model::image::Sampler;
use cts_gen_model::layout::Field;
use cts_gen_model::pipeline::Stage;
use cts_gen_model::scalar::Scalar;
use fence::Fence;
use memory::View;
use moment::Moment;
use order::Orders;
use passes::{Hindsight, Pass};
use region::Region;
use replay::Replay;
use robust::StrayStores;
use rspirv::dr::{Instruction, Operand};
use spirv::{BuiltIn, ExecutionMode, MemoryModel, Op, Word};
use stage::Life;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use subgroup::Subgroups;
use trail::{Step, Trail};

/// Lanes in a batch: enough to hide the cost of decoding, and few enough to stay in cache.
const BATCH_LANES: usize = 2048;
pub const MAX_INVOCATIONS: u64 = 1 << 24;
/// In a draw, and where the order of atomics shows, all invocations are one batch.
const MAX_ORDERED_INVOCATIONS: u64 = 1 << 17;
/// The most work in one evaluation. A step is one scalar of one instruction in one invocation.
pub const MAX_STEPS: u64 = 1 << 28;
/// What decoding an instruction costs, in steps.
const STEPS_TO_DECODE: u64 = 32;

#[derive(Clone, Copy, Debug)]
pub enum Invocations {
    Workgroups([u32; 3]),
    /// One invocation of a graphics stage for each row.
    Rows(u32),
}

#[derive(Clone, Debug, Default)]
pub struct Evaluation {
    /// The final contents of the buffers that may be written, by variable.
    pub buffers: BTreeMap<Word, Written>,
    /// The invocations with undefined behaviour, numbered workgroup by workgroup.
    pub undefined: BTreeMap<u32, Undefined>,
    /// The work that it took.
    pub steps: u64,
}

struct Machine<'a> {
    context: &'a Context<'a>,
    functions: &'a Functions<'a>,
    execution: &'a Execution,
    /// `None` unless this is a stage of a draw.
    feed: Option<&'a Feed>,
    hindsight: &'a mut Hindsight,
    is_lenient: bool,
    /// Buffers have offsets and strides. Only a module that the validator has not seen lacks them.
    is_explicit: bool,
    has_workgroup_blocks: bool,
    has_vulkan_memory_model: bool,
    local_size: [u32; 3],
    groups: [u32; 3],
    invocations: usize,

    /// The number of the invocation in lane 0.
    first: u32,
    lanes: usize,
    /// The lanes that the current block runs in, ascending. Values in flight hold only these.
    active: Rc<[u32]>,
    current: &'a Instruction,
    registers: Vec<Option<Value>>,
    /// By lane.
    lives: Vec<Life>,
    /// Of a stage of a draw.
    yields: Vec<Yield>,

    regions: Vec<Region>,
    views: Vec<View>,
    /// The view of each variable that is not a resource.
    slots: HashMap<Word, usize>,
    /// By view.
    samplers: HashMap<usize, Sampler>,
    /// Each device address of a buffer, with its view.
    addresses: Vec<(u64, usize)>,
    /// By pointer, what has been worked out from the types.
    chains: HashMap<Word, (Rc<[Step]>, Trail)>,
    shapes: HashMap<Word, Rc<[Field]>>,

    moments: Vec<Moment<'a>>,
    /// How many there were when the current instruction began.
    moments_before: usize,
    /// Those of this batch, and how many control barriers each of its workgroups has passed.
    fences: Vec<Fence>,
    barriers: Vec<u32>,
    /// `None` while the order of atomics must not show.
    orders: Option<Orders<'a>>,
    /// By region and cell, what float atomics have added.
    sums: HashMap<(usize, usize), Addends>,
    /// `None` while they are not known.
    subgroups: Option<Subgroups<'a>>,

    stray_stores: StrayStores,
    /// By region: its bytes, and what a stray read of them may give.
    constant_contents: HashMap<usize, Vec<u8>>,
    stray_values: HashMap<(usize, Scalar), Allowed>,

    /// `None` in a stage that it is not about.
    survey: Option<&'a Survey>,
    replay: Option<Replay<'a>>,

    steps: u64,
    /// What a survey adds to them for the costly instructions.
    heavy_steps: u64,
    undefined: BTreeMap<u32, Undefined>,
    detail: String,
    has_strayed: bool,
    unmodelled: Option<BuiltIn>,
}

impl<'a> Machine<'a> {
    fn new(
        context: &'a Context<'a>,
        functions: &'a Functions<'a>,
        (execution, feed): (&'a Execution, Option<&'a Feed>),
        hindsight: &'a mut Hindsight,
    ) -> Result<Self, Error> {
        let module = context.module;
        let (local_size, groups) = match execution.invocations {
            // A patch is a workgroup, as far as its outputs and its barriers go.
            Invocations::Workgroups(groups) if context.shader.entry.stage() == Some(Stage::TessControl) => {
                ([context.shader.mode_number(ExecutionMode::OutputVertices).unwrap_or(1).max(1), 1, 1], groups)
            }
            Invocations::Workgroups(groups) => (context.shader.local_size()?, groups),
            Invocations::Rows(rows) => ([1; 3], [rows, 1, 1]),
        };
        let total = local_size.iter().chain(&groups).fold(1u64, |total, side| total.saturating_mul((*side).into()));
        let most = if matches!(execution.order, Order::Any) && feed.is_none() {
            MAX_INVOCATIONS
        } else {
            MAX_ORDERED_INVOCATIONS
        };
        if total > most {
            return Err(Error::Limit(format!("{total} invocations are past the limit of {most}")));
        }
        let orders = match &execution.order {
            Order::Any => None,
            Order::Lockstep => Some(Orders::new(None, total as usize)),
            Order::Recorded(record) => Some(Orders::new(Some(record), total as usize)),
        };
        let workgroup = matches!(execution.invocations, Invocations::Workgroups(_)).then_some(local_size);
        let highest_id = module.ir.all_inst_iter().filter_map(|any| any.result_id).max().unwrap_or(0);
        let mut registers = vec![None; highest_id as usize + 1];
        context.constants.iter().for_each(|(id, value)| registers[*id as usize] = Some(value.clone()));
        let is_vulkan = |model: &Instruction| model.operands.contains(&Operand::MemoryModel(MemoryModel::Vulkan));
        let start = module.ir.all_inst_iter().next().ok_or_else(|| Error::Invalid("the module is empty".into()))?;
        Ok(Self {
            context,
            functions,
            execution,
            feed,
            hindsight,
            is_lenient: execution.is_lenient,
            is_explicit: module.has_offsets(),
            has_workgroup_blocks: !context.shader.workgroup_blocks().is_empty(),
            has_vulkan_memory_model: module.ir.memory_model.as_ref().is_some_and(is_vulkan),
            local_size,
            groups,
            invocations: total as usize,
            first: 0,
            lanes: 0,
            active: Rc::new([]),
            current: start,
            registers,
            lives: Vec::new(),
            yields: Vec::new(),
            regions: Vec::new(),
            views: Vec::new(),
            slots: HashMap::new(),
            samplers: HashMap::new(),
            addresses: Vec::new(),
            chains: HashMap::new(),
            shapes: HashMap::new(),
            moments: Vec::new(),
            moments_before: 0,
            fences: Vec::new(),
            barriers: Vec::new(),
            orders,
            sums: HashMap::new(),
            subgroups: Subgroups::new(context, &execution.seating, workgroup, total as usize),
            stray_stores: StrayStores::new(),
            constant_contents: HashMap::new(),
            stray_values: HashMap::new(),
            survey: execution.survey.as_deref().filter(|survey| Some(survey.stage) == context.shader.entry.stage()),
            replay: execution.trace.as_deref().map(|trace| Replay::new(trace, total as usize)),
            steps: 0,
            heavy_steps: 0,
            undefined: BTreeMap::new(),
            detail: String::new(),
            has_strayed: false,
            unmodelled: None,
        })
    }

    fn run(mut self) -> Result<Pass, Error> {
        let buffers = &self.execution.buffers;
        self.keep_constant_contents(buffers);
        self.bind(buffers)?;
        for global in &self.context.module.ir.types_global_values {
            if let Some(id) = global.result_id.filter(|_| global.class.opcode == Op::CooperativeMatrixLengthKHR) {
                self.registers[id as usize] = self.matrix_length(global).ok();
            }
        }
        // In a graphics stage, any rows may share a subgroup.
        let is_one_batch =
            self.orders.is_some() || self.feed.is_some() || self.subgroups.is_some() && !self.has_workgroups();
        let batch = if is_one_batch { self.invocations.max(1) } else { BATCH_LANES };
        let batch = batch.next_multiple_of(self.group_size());
        let all = self.execution.only.clone().unwrap_or(0..self.invocations);
        for first in all.clone().step_by(batch) {
            (self.first, self.lanes) = (first as u32, batch.min(all.end - first));
            self.run_batch()?;
        }
        self.close_orders();
        let (messages, race) = self.messages();
        self.hindsight.messages = messages;
        self.note_last_store();
        self.hindsight.findings.work += self.steps + self.heavy_steps;
        let results = Results {
            unexplained: self.unexplained_ballots().or_else(|| self.unexplained()),
            most_ballots: self
                .subgroups
                .iter()
                .flat_map(|subgroups| &subgroups.ballots_taken)
                .copied()
                .max()
                .unwrap_or(0),
            seats: self.subgroups.map(|subgroups| subgroups.seats).unwrap_or_default(),
            longest_record: self.orders.iter().flat_map(|orders| &orders.returned).copied().max().unwrap_or(0),
            has_left_layout: self.regions.iter().take(buffers.len()).any(Region::has_bytes),
            buffers: self.regions.into_iter().take(buffers.len()).map(Region::into_written).collect(),
            undefined: self.undefined,
            detail: self.detail,
            steps: self.steps,
            has_strayed: self.has_strayed,
            findings: Default::default(),
            longest_trace: self.replay.as_ref().map_or(0, Replay::longest),
            departure: self.replay.and_then(|replay| replay.departure),
        };
        Ok(Pass { results, yields: self.yields, unmodelled: self.unmodelled, race })
    }

    fn group_size(&self) -> usize {
        self.local_size.iter().map(|side| *side as usize).product()
    }

    fn has_workgroups(&self) -> bool {
        self.runs_once() || matches!(self.execution.invocations, Invocations::Workgroups(_))
    }

    /// Any other stage may run an invocation again.
    fn runs_once(&self) -> bool {
        self.context.shader.entry.stage().is_some_and(Stage::has_workgroups)
    }

    fn has_subgroup_operations(&self) -> bool {
        self.subgroups.as_ref().is_some_and(|subgroups| subgroups.has_operations)
    }

    fn run_batch(&mut self) -> Result<(), Error> {
        let (module, size) = (self.context.module, self.group_size());
        for id in module.code().filter_map(|instruction| instruction.result_id) {
            self.registers[id as usize] = None;
        }
        self.active = (0..self.lanes as u32).collect();
        (self.fences, self.barriers) = (Vec::new(), vec![0; self.lanes / size]);
        self.sums.retain(|(region, _), _| *region < self.execution.buffers.len());
        self.begin_stage();
        self.reset_memory()?;
        self.begin_together();
        let is_of_workgroup = |any: &Instruction| {
            [Op::ControlBarrier, Op::SetMeshOutputsEXT, Op::EmitMeshTasksEXT].contains(&any.class.opcode)
        };
        let takes_turns =
            self.is_lenient && size > 1 && !module.has_derivatives() && module.code().all(|any| !is_of_workgroup(any));
        let turns = if takes_turns { 2 } else { 1 };
        for turn in 0..turns {
            if takes_turns {
                self.active = (0..self.lanes as u32).filter(|lane| self.half_of(*lane) == turn).collect();
            }
            if !self.active.is_empty() {
                self.call(self.context.shader.entry.function, Vec::new(), None, 0)?;
            }
        }
        self.end_stage();
        Ok(())
    }

    /// Which half of its workgroup a lane is in. Lanes that work together stay so.
    fn half_of(&self, lane: u32) -> usize {
        match self.subgroups.as_ref().filter(|subgroups| subgroups.has_operations) {
            Some(subgroups) => {
                let member = &subgroups.members[(self.first + lane) as usize];
                (2 * member.subgroup / member.count) as usize
            }
            None => 2 * (lane as usize % self.group_size()) / self.group_size(),
        }
    }

    fn spend(&mut self, steps: usize) -> Result<(), Error> {
        self.steps += steps as u64 + STEPS_TO_DECODE;
        // A survey's limit is on all its passes.
        let earlier = self.survey.map_or(0, |_| self.hindsight.findings.work + self.heavy_steps);
        if self.steps + earlier > self.execution.step_limit {
            return Err(Error::Limit(format!(
                "the shader is still running after the limit of {} steps: does a loop never end?",
                self.execution.step_limit
            )));
        }
        Ok(())
    }

    /// The value of `id` in the active lanes.
    fn get(&self, id: Word) -> Result<Value, Error> {
        let value = self
            .registers
            .get(id as usize)
            .and_then(Option::as_ref)
            .ok_or_else(|| Error::Unknown(format!("the value %{id}")))?;
        Ok(value.iter().map(|leaf| self.in_active_lanes(leaf)).collect())
    }

    fn in_active_lanes(&self, leaf: &Leaf) -> Leaf {
        if leaf.is_uniform() || self.active.len() == self.lanes {
            return leaf.clone();
        }
        leaf.gather(&self.active)
    }

    /// Sets `id` in the active lanes, and leaves it as it is in the others.
    fn set(&mut self, id: Word, value: Value) {
        let value = ops::relaxed::result(self.context, id, value);
        let register = &mut self.registers[id as usize];
        if self.active.len() == self.lanes {
            *register = Some(value);
            return;
        }
        for (old, new) in register.get_or_insert_with(|| vec![Leaf::exact(0); value.len()]).iter_mut().zip(value) {
            old.scatter(&self.active, self.lanes, &new);
        }
    }

    fn begin(&mut self, instruction: &'a Instruction) {
        (self.current, self.moments_before) = (instruction, self.moments.len());
    }

    /// The current instruction has undefined behaviour in these of the active lanes.
    fn fault(&mut self, faults: Faults) {
        faults.into_iter().for_each(|(index, cause)| self.fault_with(index, cause, |_| String::new()));
    }

    /// `detail` is asked for only if this may be the invocation that is reported.
    fn fault_with(&mut self, index: Option<usize>, cause: &'static str, detail: impl FnOnce(&Self) -> String) {
        let lanes = index.map_or(&self.active[..], |index| &self.active[index..=index]);
        let lowest = self.undefined.keys().next();
        if lanes.first().is_some_and(|lane| lowest.is_none_or(|lowest| self.first + lane < *lowest)) {
            let line = self.context.module.source_line(self.current);
            self.detail = detail(self) + &line.map_or(String::new(), |line| format!(" ({line})"));
        }
        for lane in lanes {
            self.undefined.entry(self.first + lane).or_insert(Undefined::at(self.current, cause));
        }
    }
}
