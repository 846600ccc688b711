//! Runs an entry point for a batch of invocations at once, each in a lane of every column.

mod atomic;
mod builtin;
mod control;
mod expression;
mod memory;
mod pointer;
mod variable;

pub use variable::Written;

use crate::context::Context;
use crate::error::is_unsure;
use crate::lift::Faults;
use crate::ops;
use crate::value::{Leaf, Value};
use crate::{Error, Undefined};
use atomic::Addends;
use control::Functions;
use cts_gen_model::pipeline::Stage;
use cts_gen_spirv::opcode::Family;
use cts_gen_spirv::types::Type;
use rspirv::dr::Instruction;
use spirv::{BuiltIn, Op, Word};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use variable::Variable;

/// Lanes in a batch: enough to hide the cost of decoding, and few enough to stay in cache.
const BATCH_LANES: usize = 2048;
pub const MAX_INVOCATIONS: u64 = 1 << 24;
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
    variables: Vec<Variable>,
    /// Each variable's index in `variables`.
    slots: HashMap<Word, usize>,
    registers: Vec<Option<Value>>,
    local_size: [u32; 3],
    groups: [u32; 3],
    /// The number of the invocation in lane 0.
    first: u32,
    lanes: usize,
    /// The lanes that the current block runs in, ascending. Values in flight hold only these.
    active: Rc<[u32]>,
    /// By variable slot and cell, what float atomics have added.
    sums: HashMap<(usize, usize), Addends>,
    steps: u64,
    step_limit: u64,
    undefined: BTreeMap<u32, Undefined>,
    /// The first built-in that was loaded, and whose value is not known here.
    unmodelled: Option<BuiltIn>,
}

/// `buffers` holds the values of each resource, by variable.
/// Also gives the built-in that is not modelled, if the evaluation hangs on one.
pub(crate) fn run(
    context: &Context,
    step_limit: u64,
    invocations: Invocations,
    buffers: Vec<(Word, Vec<u64>)>,
) -> Result<(Evaluation, Option<BuiltIn>), Error> {
    let module = context.module;
    let (local_size, groups) = match invocations {
        Invocations::Workgroups(groups) => (context.shader.local_size()?, groups),
        Invocations::Rows(rows) => ([1; 3], [rows, 1, 1]),
    };
    let total = local_size.iter().chain(&groups).fold(1u64, |total, side| total.saturating_mul((*side).into()));
    if total > MAX_INVOCATIONS {
        return Err(Error::Limit(format!("{total} invocations are past the limit of {MAX_INVOCATIONS}")));
    }
    let functions = Functions::of(module);
    let highest_id = module.ir.all_inst_iter().filter_map(|any| any.result_id).max().unwrap_or(0);
    let mut machine = Machine {
        context,
        functions: &functions,
        variables: Vec::new(),
        slots: HashMap::new(),
        registers: vec![None; highest_id as usize + 1],
        local_size,
        groups,
        first: 0,
        lanes: 0,
        active: Rc::new([]),
        sums: HashMap::new(),
        steps: 0,
        step_limit,
        undefined: BTreeMap::new(),
        unmodelled: None,
    };
    for (id, value) in &context.constants {
        machine.registers[*id as usize] = Some(value.clone());
    }
    machine.bind(buffers)?;
    let batch = BATCH_LANES.next_multiple_of(machine.group_size());
    for first in (0..total as usize).step_by(batch) {
        (machine.first, machine.lanes) = (first as u32, batch.min(total as usize - first));
        machine.run_batch()?;
    }
    let buffers = machine.variables.into_iter().filter_map(Variable::into_written).collect();
    let evaluation = Evaluation { buffers, undefined: machine.undefined, steps: machine.steps };
    let decisive = machine.unmodelled.filter(|_| evaluation.hangs_on_the_unknown());
    Ok((evaluation, decisive))
}

impl Evaluation {
    /// Whether unknown values have left nothing constrained, or have made it unclear that the behaviour is defined.
    /// Otherwise they are just unconstrained. Behaviour that is surely undefined is reported as that.
    fn hangs_on_the_unknown(&self) -> bool {
        let has_result = |written: &Written| {
            written.values.iter().zip(&written.stored).any(|(value, stored)| *stored && !value.is_any())
        };
        match self.undefined.is_empty() {
            true => !self.buffers.values().any(has_result),
            false => self.undefined.values().all(|undefined| is_unsure(undefined.cause)),
        }
    }
}

impl Machine<'_> {
    fn group_size(&self) -> usize {
        self.local_size.iter().map(|side| *side as usize).product()
    }

    fn is_compute(&self) -> bool {
        self.context.shader.entry.stage() == Some(Stage::Compute)
    }

    fn run_batch(&mut self) -> Result<(), Error> {
        self.active = (0..self.lanes as u32).collect();
        for id in self.context.module.code().filter_map(|instruction| instruction.result_id) {
            self.registers[id as usize] = None;
        }
        self.reset_memory()?;
        self.call(self.context.shader.entry.function, Vec::new(), None, 0)
    }

    fn spend(&mut self, steps: usize) -> Result<(), Error> {
        self.steps += steps as u64 + STEPS_TO_DECODE;
        if self.steps > self.step_limit {
            return Err(Error::Limit(format!(
                "the shader is still running after the limit of {} steps: does a loop never end?",
                self.step_limit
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

    fn fault(&mut self, instruction: &Instruction, faults: Faults) {
        for (index, cause) in faults {
            for lane in index.map_or(&self.active[..], |index| &self.active[index..=index]) {
                self.undefined.entry(self.first + lane).or_insert(Undefined::at(instruction, cause));
            }
        }
    }

    /// Executes an instruction that does not end a block. `depth` counts the calls in progress.
    fn execute(&mut self, instruction: &Instruction, depth: usize) -> Result<(), Error> {
        let ids: Vec<Word> = ops::value_operands(instruction).collect();
        let leaves = instruction.result_type.and_then(|id| self.context.declared(id).ok()).map_or(1, Type::leaves);
        let module = self.context.module;
        self.spend(self.active.len() * leaves)?;
        let value = match instruction.class.opcode {
            Op::Nop | Op::Line | Op::NoLine | Op::SelectionMerge | Op::LoopMerge | Op::Phi => return Ok(()),
            Op::MemoryBarrier | Op::EmitVertex | Op::EndPrimitive => return Ok(()),
            Op::ExtInst if module.extended(instruction).is_some_and(|(set, _)| set.starts_with("NonSemantic.")) => {
                return Ok(());
            }
            Op::FunctionCall => {
                let arguments = ids[1..].iter().map(|id| self.get(*id)).collect::<Result<_, _>>()?;
                return self.call(ids[0], arguments, instruction.result_id, depth + 1);
            }
            Op::ControlBarrier => return self.barrier(instruction, &ids),
            Op::Variable => return self.declare(instruction),
            Op::Store => {
                let value = self.get(ids[1])?;
                // Memory can then take the column without copying it.
                if self.functions.dies_when_stored(ids[1]) && self.active.len() == self.lanes {
                    self.registers[ids[1] as usize] = None;
                }
                return self.store(ids[0], value);
            }
            Op::CopyMemory => {
                let value = self.load(ids[1], None)?;
                return self.store(ids[0], value);
            }
            Op::Load => self.load(ids[0], instruction.result_id)?,
            Op::AccessChain | Op::InBoundsAccessChain => self.access_chain(instruction, &ids)?,
            Op::ArrayLength => self.array_length(ids[0])?,
            _ if let Some(row) = module.opcode(instruction).row().filter(|row| row.family == Family::Atomic) => {
                self.atomic(instruction, row, &ids)?
            }
            _ => {
                let operands = ids
                    .iter()
                    .map(|id| self.get(*id))
                    .collect::<Result<_, _>>()
                    .map_err(|_| ops::unknown(module, instruction))?;
                let (mut value, faults) =
                    ops::apply(self.context, instruction, operands, self.expression(instruction))?;
                self.fault(instruction, faults);
                // Modf and Frexp give their second result through a pointer.
                if value.len() > leaves {
                    self.store(ids[1], value.split_off(leaves))?;
                }
                value
            }
        };
        if let Some(id) = instruction.result_id {
            self.set(id, value);
        }
        Ok(())
    }

    /// Sets `id` to a value that a phi, a call or a return passes on.
    fn pass_on(&mut self, id: Word, mut value: Value) -> Result<(), Error> {
        let Context { module, controls, .. } = self.context;
        if controls.has_own_flags {
            value = controls.moved(module, Some(id), value, &self.context.scalars_of(id)?);
        }
        self.set(id, value);
        Ok(())
    }
}
