//! Mistakes in derivatives, discards and helper invocations.

use super::Mistake;
use super::edit::Edit;
use crate::program::Program;
use rspirv::dr::{Instruction, Operand};
use spirv::{Op, Word};

/// Each instruction, with those that it may be taken for.
const CONFUSIONS: [(Op, &[Op]); 13] = [
    (Op::DPdx, &[Op::DPdy]),
    (Op::DPdy, &[Op::DPdx]),
    (Op::Fwidth, &[Op::DPdx]),
    (Op::DPdxFine, &[Op::DPdyFine, Op::DPdxCoarse]),
    (Op::DPdyFine, &[Op::DPdxFine, Op::DPdyCoarse]),
    (Op::FwidthFine, &[Op::DPdxFine, Op::FwidthCoarse]),
    (Op::DPdxCoarse, &[Op::DPdyCoarse]),
    (Op::DPdyCoarse, &[Op::DPdxCoarse]),
    (Op::FwidthCoarse, &[Op::DPdxCoarse]),
    (Op::Kill, &[Op::Return]),
    (Op::TerminateInvocation, &[Op::Return]),
    (Op::DemoteToHelperInvocation, &[Op::Nop]),
    (Op::IsHelperInvocationEXT, &[Op::ConstantFalse]),
];

pub fn confused(program: &Program) -> Vec<Mistake> {
    let mut found = Vec::new();
    for (block, own) in program.graph.blocks() {
        for (position, instruction) in own.instructions.iter().enumerate() {
            let Some(&(right, others)) = CONFUSIONS.iter().find(|(own, _)| *own == instruction.class.opcode) else {
                continue;
            };
            found.extend(others.iter().map(|&wrong| Mistake::Confused { block, position, right, wrong }));
        }
    }
    found
}

pub fn confuse(edit: &mut Edit, block: Word, position: usize, wrong: Op) {
    let Instruction { result_type, result_id, operands, .. } = edit.block(block).instructions.remove(position);
    let (opcode, operands) = match wrong {
        Op::Nop => return,
        Op::ConstantFalse => (Op::CopyObject, vec![Operand::IdRef(edit.declare(wrong, result_type, Vec::new()))]),
        Op::Return if let Some(of) = returned_from(edit, block) => {
            (Op::ReturnValue, vec![Operand::IdRef(edit.declare(Op::ConstantNull, Some(of), Vec::new()))])
        }
        _ => (wrong, operands),
    };
    edit.block(block).instructions.insert(position, Instruction::new(opcode, result_type, result_id, operands));
}

/// The type that the block's function returns, unless that is void.
fn returned_from(edit: &Edit, block: Word) -> Option<Word> {
    let mut functions = edit.original.ir.functions.iter();
    let function = functions.find(|function| function.blocks.iter().any(|own| own.label_id() == Some(block)))?;
    let of = function.def.as_ref()?.result_type?;
    (edit.original.global(of)?.class.opcode != Op::TypeVoid).then_some(of)
}
