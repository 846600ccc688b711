//! Finds the float arithmetic that feeds an instruction and may be combined with it.

use super::Machine;
use crate::ops::{Expression, Term};
use crate::value::{Origin, latest_origin};
use cts_gen_spirv::id_operands;
use rspirv::dr::Instruction;
use spirv::{Op, Word};

/// The most instructions in an expression. A larger one is unconstrained.
const MAX_INSTRUCTIONS: usize = 16;

impl Machine<'_> {
    /// `None` if there is nothing to combine, or if it is more than sums and products.
    pub(super) fn expression(&self, instruction: &Instruction) -> Option<Expression> {
        let is_arithmetic = matches!(instruction.class.opcode, Op::FAdd | Op::FSub | Op::FMul);
        if !is_arithmetic || id_operands(instruction).all(|id| self.is_given(id)) {
            return None;
        }
        let mut ids = Vec::new();
        let root = self.term(instruction, &mut ids, &mut 0)?;
        Some(Expression { root, inputs: ids.into_iter().map(|id| self.get(id).ok()).collect::<Option<_>>()? })
    }

    fn is_given(&self, id: Word) -> bool {
        latest_origin(self.registers.get(id as usize).into_iter().flatten().flatten()) == Origin::Given
    }

    fn term(&self, instruction: &Instruction, inputs: &mut Vec<Word>, count: &mut usize) -> Option<Term> {
        *count += 1;
        if *count > MAX_INSTRUCTIONS {
            return None;
        }
        let mut operands = id_operands(instruction);
        let mut next = || {
            let id = operands.next()?;
            if !self.is_given(id) {
                return self.term(self.functions.definition(id)?, inputs, count);
            }
            if !inputs.contains(&id) {
                inputs.push(id);
            }
            inputs.iter().position(|input| *input == id).map(Term::Input)
        };
        Some(match instruction.class.opcode {
            Op::FNegate => Term::Negation(Box::new(next()?)),
            Op::FAdd => Term::Sum(Box::new([next()?, next()?])),
            Op::FSub => Term::Sum(Box::new([next()?, Term::Negation(Box::new(next()?))])),
            Op::FMul => Term::Product(Box::new([next()?, next()?])),
            _ => return None,
        })
    }
}
