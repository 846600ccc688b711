//! The blocks of a module, and the structured constructs that hold them (SPIR-V, "Structured Control Flow").

use cts_gen_spirv::{Module, id_operands};
use rspirv::dr::{Block, Instruction};
use spirv::{Op, Word};
use std::collections::{HashMap, HashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    If,
    Switch,
    Loop {
        continue_target: Word,
    },
    /// It lies within its loop, and has that loop's header and merge block.
    Continue,
}

#[derive(Clone, Copy, Debug)]
pub struct Construct {
    pub kind: Kind,
    pub header: Word,
    pub merge: Word,
    parent: Option<usize>,
}

/// What a branch is to the constructs around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    /// To the merge block of an `if`, or to that of a loop from its header or its back-edge block.
    Merge,
    Back,
    Break {
        continue_target: Word,
    },
    Continue {
        merge: Word,
    },
    SwitchBreak,
    FallThrough {
        merge: Word,
    },
    /// It leaves no construct.
    Within,
}

#[derive(Default)]
pub struct Graph<'m> {
    order: Vec<Word>,
    blocks: HashMap<Word, &'m Block>,
    constructs: Vec<Construct>,
    /// A header lies in its own construct.
    innermost: HashMap<Word, usize>,
    reachable: HashSet<Word>,
}

/// The labels that a block may branch to. A switch's default is the first.
pub fn targets(block: &Block) -> Vec<Word> {
    let Some(terminator) = block.instructions.last() else { return Vec::new() };
    match terminator.class.opcode {
        Op::Branch => id_operands(terminator).collect(),
        Op::BranchConditional | Op::Switch => id_operands(terminator).skip(1).collect(),
        _ => Vec::new(),
    }
}

pub fn merge_instruction(block: &Block) -> Option<&Instruction> {
    block.instructions.iter().rev().nth(1).filter(|any| matches!(any.class.opcode, Op::SelectionMerge | Op::LoopMerge))
}

/// The position of the merge instruction, or else of the terminator.
pub fn end_of(block: &Block) -> usize {
    block.instructions.len().saturating_sub(1 + usize::from(merge_instruction(block).is_some()))
}

pub fn terminator(block: &Block) -> Option<Op> {
    block.instructions.last().map(|last| last.class.opcode)
}

pub fn phis(block: &Block) -> impl Iterator<Item = &Instruction> {
    block.instructions.iter().filter(|any| any.class.opcode == Op::Phi)
}

impl<'m> Graph<'m> {
    pub fn of(module: &'m Module) -> Self {
        let (mut graph, mut entries) = (Self::default(), HashMap::new());
        for function in &module.ir.functions {
            for (label, block) in function.blocks.iter().filter_map(|block| Some((block.label_id()?, block))) {
                graph.order.push(label);
                graph.blocks.insert(label, block);
            }
            if let Some((id, entry)) = function.def_id().zip(function.blocks.first().and_then(Block::label_id)) {
                entries.insert(id, entry);
                graph.find_constructs(entry);
            }
        }
        let entry_points = module.entry_points();
        let mut pending: Vec<Word> =
            entry_points.iter().filter_map(|one| entries.get(&one.function).copied()).collect();
        while let Some(label) = pending.pop() {
            if graph.reachable.insert(label) {
                let calls = graph.block(label).instructions.iter().filter(|any| any.class.opcode == Op::FunctionCall);
                pending.extend(calls.filter_map(|call| entries.get(&id_operands(call).next()?)));
                pending.extend(graph.possible_targets(module, label));
            }
        }
        graph
    }

    /// A header places its merge block and continue target before any branch from within can reach them.
    fn find_constructs(&mut self, entry: Word) {
        let (mut pending, mut seen) = (vec![(entry, None)], HashSet::from([entry]));
        while let Some((label, outer)) = pending.pop() {
            let block = self.block(label);
            let (mut inner, mut next) = (outer, Vec::new());
            if let Some(instruction) = merge_instruction(block) {
                let ids: Vec<Word> = id_operands(instruction).collect();
                let kind = match (instruction.class.opcode, terminator(block)) {
                    (Op::LoopMerge, _) => Kind::Loop { continue_target: ids[1] },
                    (_, Some(Op::Switch)) => Kind::Switch,
                    _ => Kind::If,
                };
                let construct = Construct { kind, header: label, merge: ids[0], parent: outer };
                inner = self.add(construct);
                next.push((construct.merge, outer));
                if let Kind::Loop { continue_target } = kind {
                    next.push((
                        continue_target,
                        self.add(Construct { kind: Kind::Continue, parent: inner, ..construct }),
                    ));
                }
            }
            self.innermost.extend(inner.map(|index| (label, index)));
            next.extend(targets(block).into_iter().map(|target| (target, inner)));
            pending.extend(next.into_iter().filter(|(target, _)| seen.insert(*target)));
        }
    }

    fn add(&mut self, construct: Construct) -> Option<usize> {
        self.constructs.push(construct);
        Some(self.constructs.len() - 1)
    }

    /// In the module's order, each with its label.
    pub fn blocks(&self) -> impl Iterator<Item = (Word, &'m Block)> {
        self.order.iter().map(|label| (*label, self.blocks[label]))
    }

    pub fn block(&self, label: Word) -> &'m Block {
        self.blocks[&label]
    }

    /// The targets that a constant condition does not rule out.
    pub fn possible_targets(&self, module: &Module, label: Word) -> Vec<Word> {
        let (block, all) = (self.block(label), targets(self.block(label)));
        let condition = block.instructions.last().and_then(|last| module.global(id_operands(last).next()?));
        match (terminator(block), condition.map(|constant| constant.class.opcode)) {
            (Some(Op::BranchConditional), Some(Op::ConstantTrue)) => vec![all[0]],
            (Some(Op::BranchConditional), Some(Op::ConstantFalse)) => vec![all[1]],
            _ => all,
        }
    }

    /// Whether some path from an entry point leads to the block.
    pub fn is_reachable(&self, label: Word) -> bool {
        self.reachable.contains(&label)
    }

    /// The constructs that hold a block, from the innermost outwards.
    pub fn around(&self, label: Word) -> impl Iterator<Item = &Construct> {
        let innermost = self.innermost.get(&label).map(|&index| &self.constructs[index]);
        std::iter::successors(innermost, |construct| construct.parent.map(|index| &self.constructs[index]))
    }

    pub fn is_within(&self, label: Word, header: Word) -> bool {
        self.around(label).any(|construct| construct.header == header)
    }

    pub fn edge(&self, from: Word, to: Word) -> Edge {
        for &Construct { kind, header, merge, .. } in self.around(from) {
            return match kind {
                Kind::Loop { .. } | Kind::Continue if to == header => Edge::Back,
                Kind::If | Kind::Continue if to == merge => Edge::Merge,
                _ if from == header && to == merge => Edge::Merge,
                Kind::Loop { continue_target } if to == merge => Edge::Break { continue_target },
                Kind::Loop { continue_target } if to == continue_target && from != header => Edge::Continue { merge },
                Kind::Switch if to == merge => Edge::SwitchBreak,
                Kind::Switch if from != header && self.is_case(header, to) => Edge::FallThrough { merge },
                Kind::Loop { .. } | Kind::Continue => Edge::Within,
                Kind::If | Kind::Switch => continue,
            };
        }
        Edge::Within
    }

    /// A switch may also name a way out of the loop around it, which begins no case.
    fn is_case(&self, header: Word, label: Word) -> bool {
        targets(self.block(header)).contains(&label) && self.is_within(label, header)
    }
}
