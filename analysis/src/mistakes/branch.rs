//! Branches that go to the wrong block.

use super::edit::Edit;
use super::{Mistake, Turn, registers};
use crate::program::Program;
use crate::program::graph::{Edge, targets, terminator};
use rspirv::dr::Operand;
use spirv::{Op, Word};

pub fn swapped(program: &Program) -> Vec<Mistake> {
    let conditionals = program.graph.blocks().filter(|(_, block)| terminator(block) == Some(Op::BranchConditional));
    conditionals.map(|(block, _)| Mistake::TargetsSwapped { block }).collect()
}

pub fn of_switches(program: &Program) -> Vec<Mistake> {
    let mut mistakes = Vec::new();
    for (block, code) in program.graph.blocks().filter(|(_, block)| terminator(block) == Some(Op::Switch)) {
        let mut cases = targets(code);
        let default = cases.remove(0);
        cases.retain(|case| *case != default);
        cases.dedup();
        let mut add = |right, wrong, turn| mistakes.push(Mistake::WrongTarget { block, right, wrong, turn });
        for (index, &case) in cases.iter().enumerate() {
            add(case, default, Turn::CaseToDefault);
            if let Some(&neighbour) = cases.get(index + 1).or(cases[..index].last()) {
                add(case, neighbour, Turn::CaseToNeighbour);
            }
        }
        if let Some(&first) = cases.first() {
            add(default, first, Turn::DefaultToCase);
        }
    }
    mistakes
}

pub fn of_exits(program: &Program) -> Vec<Mistake> {
    let mut mistakes = Vec::new();
    for (block, code) in program.graph.blocks() {
        let mut all = targets(code);
        all.dedup();
        for right in all {
            let (wrong, turn) = match program.graph.edge(block, right) {
                Edge::Break { continue_target } => (continue_target, Turn::ContinueForBreak),
                Edge::Continue { merge } => (merge, Turn::BreakForContinue),
                Edge::FallThrough { merge } => (merge, Turn::FallThroughLost),
                _ => continue,
            };
            mistakes.push(Mistake::WrongTarget { block, right, wrong, turn });
        }
    }
    mistakes
}

pub fn swap(edit: &mut Edit, block: Word) {
    if let Some(branch) = edit.block(block).instructions.last_mut() {
        branch.operands.swap(1, 2);
    }
}

pub fn retarget(edit: &mut Edit, block: Word, right: Word, wrong: Word, turn: Turn) {
    registers::take_out_of_ssa(edit);
    let Some(branch) = edit.block(block).instructions.last_mut() else { return };
    // A case that shares the default's block is not the default.
    let struck = if turn == Turn::DefaultToCase { &mut branch.operands[..2] } else { &mut branch.operands[..] };
    for target in struck.iter_mut().filter(|operand| **operand == Operand::IdRef(right)) {
        *target = Operand::IdRef(wrong);
    }
}
