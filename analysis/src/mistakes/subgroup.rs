//! Mistakes about who takes part in a subgroup operation, and about cooperative matrices.

use super::Mistake;
use super::edit::Edit;
use crate::program::Program;
use crate::program::graph::{end_of, targets};
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::{Module, id_operands};
use rspirv::dr::{Block, Instruction, Operand};
use spirv::{CooperativeMatrixOperands as Flags, Op, Word};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slip {
    OtherLayout,
    StrideOffByOne,
    /// These flags of a multiply-add are read the other way.
    Flipped(Flags),
}

pub fn speculated(program: &Program) -> Vec<Mistake> {
    let mut found = Vec::new();
    for (parent, block) in program.graph.blocks().filter(|(_, block)| targets(block).len() > 1) {
        let is_only_way = |target: &Word| {
            program.graph.blocks().all(|(other, any)| other == parent || !targets(any).contains(target))
        };
        let mut own: Vec<Word> = targets(block).into_iter().filter(is_only_way).collect();
        own.sort_unstable();
        own.dedup();
        own.retain(|label| movable(program.module, program.graph.block(*label)).next().is_some());
        found.extend(own.into_iter().map(|block| Mistake::Speculated { block, parent }));
    }
    found
}

/// The subgroup operations whose operands are all known before the block.
pub fn movable<'b>(module: &Module, block: &'b Block) -> impl Iterator<Item = &'b Instruction> {
    let is_outside = |id: Word| block.instructions.iter().all(|any| any.result_id != Some(id));
    let tangled = block.instructions.iter().filter(|any| module.opcode(any).row().is_some_and(|row| row.is_tangled()));
    tangled.filter(move |any| id_operands(any).all(is_outside))
}

pub fn speculate(edit: &mut Edit, block: Word, parent: Word) {
    let moved: Vec<Instruction> = movable(edit.original, edit.block(block)).cloned().collect();
    edit.block(block).instructions.retain(|any| !moved.contains(any));
    let block = edit.block(parent);
    let end = end_of(block);
    block.instructions.splice(end..end, moved);
}

pub fn of_matrices(program: &Program) -> Vec<Mistake> {
    let module = program.module;
    let slips = |instruction: &Instruction| match instruction.class.opcode {
        Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR => vec![Slip::OtherLayout, Slip::StrideOffByOne],
        Op::CooperativeMatrixMulAddKHR
            if instruction.result_type.and_then(|id| module.scalar(id)).is_some_and(Scalar::is_integer) =>
        {
            let flags = [
                Flags::MATRIX_A_SIGNED_COMPONENTS_KHR,
                Flags::MATRIX_B_SIGNED_COMPONENTS_KHR,
                Flags::SATURATING_ACCUMULATION_KHR,
            ];
            flags.map(Slip::Flipped).into()
        }
        _ => Vec::new(),
    };
    let mut found = Vec::new();
    for (block, own) in program.graph.blocks() {
        for (position, instruction) in own.instructions.iter().enumerate() {
            found.extend(slips(instruction).into_iter().map(|slip| Mistake::OfMatrix { block, position, slip }));
        }
    }
    found
}

pub fn slip(edit: &mut Edit, block: Word, position: usize, slip: Slip) {
    let mut own = edit.block(block).instructions[position].clone();
    // The layout and the stride follow the pointer, and a store's matrix.
    let layout = if own.class.opcode == Op::CooperativeMatrixStoreKHR { 2 } else { 1 };
    let mut before = Vec::new();
    match slip {
        Slip::Flipped(flags) => {
            let stated = own
                .operands
                .drain(3..)
                .next()
                .map_or(Flags::empty(), |stated| stated.unwrap_cooperative_matrix_operands());
            own.operands.push((stated ^ flags).into());
        }
        Slip::OtherLayout => {
            let id = own.operands[layout].unwrap_id_ref();
            let is_row_major = edit.original.global(id).is_some_and(|constant| constant.operands == [0u32.into()]);
            let other = edit.declare(Op::Constant, edit.original.type_of(id), vec![u32::from(is_row_major).into()]);
            own.operands[layout] = Operand::IdRef(other);
        }
        Slip::StrideOffByOne => {
            let Some(&Operand::IdRef(stride)) = own.operands.get(layout + 1) else { return };
            let (of, longer) = (edit.original.type_of(stride), edit.new_id());
            let one = edit.declare(Op::Constant, of, vec![1u32.into()]);
            before.push(Instruction::new(
                Op::IAdd,
                of,
                Some(longer),
                vec![Operand::IdRef(stride), Operand::IdRef(one)],
            ));
            own.operands[layout + 1] = Operand::IdRef(longer);
        }
    }
    edit.block(block).instructions.splice(position..=position, before.into_iter().chain([own]));
}

impl fmt::Display for Slip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Self::OtherLayout => "a matrix's rows taken for its columns",
            Self::StrideOffByOne => "a matrix's stride off by one",
            Self::Flipped(Flags::MATRIX_A_SIGNED_COMPONENTS_KHR) => "the wrong signedness of matrix A",
            Self::Flipped(Flags::MATRIX_B_SIGNED_COMPONENTS_KHR) => "the wrong signedness of matrix B",
            Self::Flipped(_) => "saturation and wrapping swapped",
        })
    }
}
