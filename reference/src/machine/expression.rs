//! Finds the multiply-add that an instruction completes, whose bound is tighter than an estimate.

use super::Machine;
use crate::ops::Expression;
use crate::value::Leaf;
use cts_gen_spirv::id_operands;
use rspirv::dr::Instruction;
use spirv::{Op, Word};

impl Machine<'_> {
    pub(super) fn expression(&self, instruction: &Instruction) -> Option<Expression> {
        let subtracts = match instruction.class.opcode {
            Op::FAdd => false,
            Op::FSub => true,
            _ => return None,
        };
        let [left, right] = pair(instruction)?;
        let ((product, is_subtracted), (c, negates_c)) = match (self.is_given(left), self.is_given(right)) {
            (false, true) => ((left, false), (right, subtracts)),
            (true, false) => ((right, subtracts), (left, false)),
            _ => return None,
        };
        let ([a, b], is_negated) = self.factors(product)?;
        // a * b + a also factors.
        let is_alone = [a, b].into_iter().all(|id| self.is_given(id) && self.unnegated(id).0 != self.unnegated(c).0);
        let [a, b, c] = [a, b, c].map(|id| is_alone.then(|| self.get(id).ok()).flatten());
        Some(Expression { inputs: [(a?, is_negated != is_subtracted), (b?, false), (c?, negates_c)] })
    }

    fn is_given(&self, id: Word) -> bool {
        self.registers.get(id as usize).into_iter().flatten().flatten().all(Leaf::is_given)
    }

    /// The operands of the product that `id` is, and whether it is negated.
    fn factors(&self, id: Word) -> Option<([Word; 2], bool)> {
        let (id, is_negated) = self.unnegated(id);
        let product = self.functions.definition(id).filter(|definition| definition.class.opcode == Op::FMul)?;
        let is_relaxed = self.context.relaxed.as_ref().is_some_and(|relaxed| relaxed.has(id));
        pair(product).filter(|_| !is_relaxed).map(|factors| (factors, is_negated))
    }

    /// What `id` is the negation of, if it is one.
    fn unnegated(&self, id: Word) -> (Word, bool) {
        let negation = self.functions.definition(id).filter(|definition| definition.class.opcode == Op::FNegate);
        let is_relaxed = self.context.relaxed.as_ref().is_some_and(|relaxed| relaxed.has(id));
        let operand = negation.filter(|_| !is_relaxed).and_then(|negation| id_operands(negation).next());
        operand.map_or((id, false), |operand| (operand, true))
    }
}

fn pair(instruction: &Instruction) -> Option<[Word; 2]> {
    let mut operands = id_operands(instruction);
    Some([operands.next()?, operands.next()?])
}
