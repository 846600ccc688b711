//! Phis that get the wrong value.

use super::edit::Edit;
use super::{Mistake, registers};
use crate::program::Program;
use crate::program::graph::phis;
use cts_gen_spirv::id_operands;
use rspirv::dr::{Block, Instruction, Operand};
use spirv::{Op, Word};
use std::collections::HashMap;

pub fn swapped(program: &Program) -> Vec<Mistake> {
    let of_phi = |phi: &Instruction| {
        let ids: Vec<Word> = id_operands(phi).collect();
        let mut pairs: Vec<&[Word]> = ids.chunks_exact(2).collect();
        // A compiler drops the operands of dead parents, so it cannot take one for a live one.
        let is_taken = |pair: &[Word]| program.graph.is_reachable(pair[1]);
        pairs.sort_by_key(|pair| !is_taken(pair));
        let one = pairs.first()?;
        let other = pairs.iter().find(|pair| pair[0] != one[0] && is_taken(pair) == is_taken(one))?;
        Some(Mistake::PhiOperandsSwapped { phi: phi.result_id?, parents: [one[1], other[1]] })
    };
    program.graph.blocks().flat_map(|(_, block)| phis(block)).filter_map(of_phi).collect()
}

/// Only where a phi reads another of its block is there an order to get wrong.
pub fn in_sequence(program: &Program) -> Vec<Mistake> {
    let mut mistakes = Vec::new();
    for (block, code) in program.graph.blocks().filter(|(_, block)| phis(block).count() > 1) {
        for is_backwards in [false, true] {
            let mut changed = code.clone();
            forward_values(&mut changed, is_backwards);
            if changed.instructions != code.instructions {
                mistakes.push(Mistake::PhisInSequence { block, is_backwards });
            }
        }
    }
    mistakes
}

pub fn swap(edit: &mut Edit, phi: Word, parents: [Word; 2]) {
    let [one, other] = parents.map(Operand::IdRef);
    let struck = edit.blocks().flat_map(|block| &mut block.instructions).filter(|any| any.result_id == Some(phi));
    for operand in struck.flat_map(|phi| &mut phi.operands) {
        if *operand == one {
            *operand = other.clone();
        } else if *operand == other {
            *operand = one.clone();
        }
    }
    registers::take_out_of_ssa(edit);
}

pub fn assign_in_sequence(edit: &mut Edit, block: Word, is_backwards: bool) {
    forward_values(edit.block(block), is_backwards);
}

/// A phi that reads one that is assigned before it gets that one's new value.
fn forward_values(block: &mut Block, is_backwards: bool) {
    let mut phis: Vec<_> = block.instructions.iter_mut().filter(|any| any.class.opcode == Op::Phi).collect();
    if is_backwards {
        phis.reverse();
    }
    let mut assigned = HashMap::<(Word, Word), Word>::new();
    for phi in phis {
        for pair in phi.operands.chunks_exact_mut(2) {
            let [Operand::IdRef(value), Operand::IdRef(parent)] = pair else { continue };
            *value = assigned.get(&(*value, *parent)).copied().unwrap_or(*value);
            assigned.extend(phi.result_id.map(|id| ((id, *parent), *value)));
        }
    }
}
