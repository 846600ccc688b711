//! Control flow. Lanes wait at blocks, and the earliest block in structured order runs next, so
//! lanes that part meet again at the merge block.

use super::Machine;
use super::stage::Life;
use crate::Error;
use crate::error::UNSURE_BRANCH;
use crate::value::{Leaf, Value};
use cts_gen_model::Allowed;
use cts_gen_model::pipeline::Stage;
use cts_gen_spirv::{Module, id_operands, literal};
use rspirv::dr::{Block, Function, Instruction};
use spirv::{Decoration, Op, Word};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

const MAX_CALL_DEPTH: usize = 128;

struct Body<'a> {
    parameters: Vec<Word>,
    /// In structured order: every construct comes before its merge block.
    blocks: Vec<&'a Block>,
    positions: HashMap<Word, usize>,
}

pub(super) struct Functions<'a> {
    bodies: HashMap<Word, Body<'a>>,
    definitions: HashMap<Word, &'a Instruction>,
    /// How often each id is an operand.
    uses: HashMap<Word, usize>,
    /// The ids that are stored in the block that defines them.
    stored_at_once: HashSet<Word>,
    /// The pointers that are decorated `NonUniform`, and those that they come from.
    non_uniform: HashSet<Word>,
}

impl<'a> Functions<'a> {
    pub fn of(module: &'a Module) -> Self {
        let (mut uses, mut stored_at_once) = (HashMap::new(), HashSet::new());
        module.code().flat_map(id_operands).for_each(|id| *uses.entry(id).or_default() += 1);
        for block in module.ir.functions.iter().flat_map(|function| &function.blocks) {
            let defined: HashSet<Word> = block.instructions.iter().filter_map(|any| any.result_id).collect();
            let stores = block.instructions.iter().filter(|any| any.class.opcode == Op::Store);
            stored_at_once
                .extend(stores.filter_map(|store| id_operands(store).nth(1)).filter(|id| defined.contains(id)));
        }
        let mut non_uniform = HashSet::new();
        let code: Vec<&Instruction> = module.code().collect();
        for instruction in code.into_iter().rev() {
            let Some(id) = instruction.result_id else { continue };
            if non_uniform.contains(&id) || module.decoration(id, Decoration::NonUniform).is_some() {
                let sources = if instruction.class.opcode == Op::SampledImage { 2 } else { 1 };
                non_uniform.extend(id_operands(instruction).take(sources).chain([id]));
            }
        }
        Self {
            non_uniform,
            bodies: module
                .ir
                .functions
                .iter()
                .filter_map(|function| Some((function.def_id()?, Body::of(function))))
                .collect(),
            definitions: module.code().filter_map(|instruction| Some((instruction.result_id?, instruction))).collect(),
            uses,
            stored_at_once,
        }
    }

    pub fn definition(&self, id: Word) -> Option<&'a Instruction> {
        self.definitions.get(&id).copied()
    }

    pub fn is_used(&self, id: Word) -> bool {
        self.uses.contains_key(&id)
    }

    pub fn leads_to_non_uniform(&self, pointer: Option<Word>) -> bool {
        pointer.is_some_and(|id| self.non_uniform.contains(&id))
    }

    pub fn dies_when_stored(&self, id: Word) -> bool {
        self.stored_at_once.contains(&id) && self.uses.get(&id) == Some(&1)
    }
}

impl<'a> Body<'a> {
    /// Reverse post-order, visiting merge and continue targets first so that they come last.
    fn of(function: &'a Function) -> Self {
        let by_label: HashMap<Word, &Block> =
            function.blocks.iter().filter_map(|block| Some((block.label_id()?, block))).collect();
        let targets = |block: &'a Block| {
            let ending =
                block.instructions.iter().filter(|last| last.result_id.is_none() && last.class.opcode != Op::Store);
            ending.flat_map(id_operands).filter_map(|id| by_label.get(&id).copied())
        };
        let mut stack: Vec<_> = function.blocks.first().map(|entry| (entry, targets(entry))).into_iter().collect();
        let (mut seen, mut blocks) = (HashSet::new(), Vec::new());
        while let Some((block, pending)) = stack.last_mut() {
            match pending.find(|target| seen.insert(target.label_id())) {
                Some(target) => stack.push((target, targets(target))),
                None => {
                    blocks.push(*block);
                    stack.pop();
                }
            }
        }
        blocks.reverse();
        Self {
            parameters: function.parameters.iter().filter_map(|parameter| parameter.result_id).collect(),
            positions: blocks
                .iter()
                .enumerate()
                .filter_map(|(position, block)| Some((block.label_id()?, position)))
                .collect(),
            blocks,
        }
    }
}

impl<'a> Machine<'a> {
    /// Runs a function in the active lanes, and puts what it returns in `result`.
    pub(super) fn call(
        &mut self,
        function: Word,
        arguments: Vec<Value>,
        result: Option<Word>,
        depth: usize,
    ) -> Result<(), Error> {
        let body = self.functions.bodies.get(&function).filter(|body| !body.blocks.is_empty());
        let body = body.ok_or_else(|| Error::Unknown(format!("the function %{function}")))?;
        if depth > MAX_CALL_DEPTH {
            return Err(Error::Limit(format!("calls nest past the limit of {MAX_CALL_DEPTH}")));
        }
        body.parameters.iter().zip(arguments).try_for_each(|(id, value)| self.pass_on(*id, value))?;
        if let Some((id, leaves)) = result.and_then(|id| Some((id, self.context.type_of(id).ok()?.leaves()))) {
            // A lane that meets undefined behaviour returns nothing.
            self.set(id, vec![Leaf::exact(0); leaves]);
        }
        let callers = self.active.clone();
        let mut waiting = BTreeMap::from([(0, callers.to_vec())]);
        let (mut rejoining, mut previous) = (self.enter_call(), None);
        while let Some((position, lanes)) = waiting.pop_first() {
            self.active = lanes.into();
            let block = body.blocks[position];
            self.rejoin(block, previous.replace(position) >= Some(position), &mut rejoining);
            let Some((terminator, instructions)) = block.instructions.split_last() else { continue };
            self.note_block(block.label_id());
            self.replay_block(block);
            // A callee may terminate them all.
            for (place, instruction) in instructions.iter().enumerate() {
                if !self.active.is_empty() {
                    self.execute(instruction, depth)?;
                    self.replay_result(block, place)?;
                    self.note_unbounded(instruction);
                }
            }
            if self.active.is_empty() {
                continue;
            }
            self.spend(self.active.len())?;
            for (label, lanes) in self.leave(terminator, result)? {
                let position = body.positions[&label];
                self.active = lanes[..].into();
                self.enter(body.blocks[position], block.label_id())?;
                let arrived = waiting.entry(position).or_default();
                let is_first = arrived.is_empty();
                arrived.extend(lanes);
                if !is_first {
                    arrived.sort();
                }
            }
        }
        self.active = match self.lives.contains(&Life::Terminated) {
            true => callers.iter().copied().filter(|lane| self.lives[*lane as usize] != Life::Terminated).collect(),
            false => callers,
        };
        self.leave_call(rejoining);
        Ok(())
    }

    /// The lanes that go to each label.
    fn leave(&mut self, terminator: &'a Instruction, result: Option<Word>) -> Result<BTreeMap<Word, Vec<u32>>, Error> {
        self.begin(terminator);
        let ids: Vec<Word> = id_operands(terminator).collect();
        let mut targets = BTreeMap::<Word, Vec<u32>>::new();
        match terminator.class.opcode {
            Op::Return => {}
            Op::ReturnValue => {
                let value = self.get(ids[0])?;
                result.map_or(Ok(()), |id| self.pass_on(id, value))?;
            }
            Op::Kill | Op::TerminateInvocation => self.discard(Life::Terminated)?,
            Op::EmitMeshTasksEXT => self.set_counts(&ids)?,
            Op::Unreachable => self.fault(vec![(None, "is reached")]),
            Op::Branch => drop(targets.insert(ids[0], self.active.to_vec())),
            opcode @ (Op::BranchConditional | Op::Switch) => {
                let mask = self
                    .context
                    .module
                    .type_of(ids[0])
                    .and_then(|id| self.context.module.scalar(id))
                    .map_or(0, |scalar| scalar.mask());
                // A conditional branch is a switch whose default is the true label.
                let cases: HashMap<u64, Word> = match opcode {
                    Op::Switch => terminator
                        .operands
                        .iter()
                        .filter_map(literal)
                        .map(|case| case & mask)
                        .zip(ids[2..].iter().copied())
                        .collect(),
                    _ => HashMap::from([(0, ids[2])]),
                };
                let selector = self.get(ids[0])?.remove(0);
                if opcode == Op::Switch {
                    self.part_by(&selector);
                }
                for (index, lane) in self.active.clone().iter().enumerate() {
                    let label = match selector.bits_at(index) {
                        Some(bits) => Some(*cases.get(&bits).unwrap_or(&ids[1])),
                        None => self.one_way(*lane, &selector.at(index), &cases, ids[1]),
                    };
                    match label {
                        Some(label) => targets.entry(label).or_default().push(*lane),
                        None => self.fault(vec![(Some(index), UNSURE_BRANCH)]),
                    }
                }
            }
            _ => return Err(Error::unknown(terminator)),
        }
        Ok(targets)
    }

    /// Where a lane goes in this pass, if its selector has several allowed values. `None` for poison.
    fn one_way(&mut self, lane: u32, selector: &Allowed, cases: &HashMap<u64, Word>, default: Word) -> Option<Word> {
        if selector.is_any() {
            return None;
        }
        let mut values = selector.ranges().flat_map(|(low, high)| low..=high);
        let of_cases = cases.iter().filter(|(case, _)| selector.contains(**case)).map(|(_, label)| *label);
        let labels: BTreeSet<Word> =
            of_cases.chain(values.any(|one| !cases.contains_key(&one)).then_some(default)).collect();
        let stage = self.context.shader.entry.stage();
        let choice = match labels.len() {
            1 => 0,
            // A record follows the one way that the device took.
            _ if self.orders.is_some() => return None,
            // One lane's way decides what the others get, and not every mix of ways is tried.
            _ if self.has_subgroup_operations() => return None,
            // The way may decide how much is emitted.
            _ if self.feed.is_some() && matches!(stage, Some(Stage::Geometry | Stage::Task | Stage::Mesh)) => {
                return None;
            }
            options => self.hindsight.choices.choose(self.first + lane, options, self.current)?,
        };
        labels.into_iter().nth(choice)
    }

    /// Sets the block's phis, all at once, for lanes that come from `predecessor`.
    fn enter(&mut self, block: &Block, predecessor: Option<Word>) -> Result<(), Error> {
        let mut values = Vec::new();
        for phi in block.instructions.iter().filter(|instruction| instruction.class.opcode == Op::Phi) {
            let ids: Vec<Word> = id_operands(phi).collect();
            if let (Some(id), Some(pair)) = (phi.result_id, ids.chunks(2).find(|pair| Some(pair[1]) == predecessor)) {
                values.push((id, self.get(pair[0])?));
            }
        }
        values.into_iter().try_for_each(|(id, value)| self.pass_on(id, value))
    }
}
