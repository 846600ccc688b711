//! Folds the integer and bool constants, on which array lengths, workgroup sizes and scopes depend.
//! Floats are only carried along: no `OpSpecConstantOp` of a shader makes an integer of one.

use crate::module::{Module, id_operands, literal};
use crate::opcode::{Hazard, Row};
use crate::types::{MAX_LEAVES, Type};
use cts_gen_model::Environment;
use cts_gen_model::scalar::Scalar;
use rspirv::dr::Instruction;
use spirv::{Op, Word};
use std::collections::HashMap;
use std::sync::Arc;

/// The most leaves that are kept of all of a module's constants together.
const MAX_KEPT: usize = 16 * MAX_LEAVES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Leaf {
    Bits(u64),
    /// Poison, or the result of undefined behaviour.
    Undefined,
    /// The device decides it, or it is a float that has been rounded.
    Unknown,
}

/// What is missing is unknown.
#[derive(Default)]
pub(super) struct Constants {
    values: HashMap<Word, Arc<[Leaf]>>,
    kept: usize,
}

/// One constant while it is folded. An operation's types have been checked.
pub(super) struct Folding<'a> {
    pub module: &'a Module,
    pub types: &'a HashMap<Word, Type>,
    pub environment: &'a Environment,
    pub constants: &'a Constants,
    pub instruction: &'a Instruction,
}

impl Constants {
    pub fn get(&self, id: Word) -> Option<&[Leaf]> {
        self.values.get(&id).map(|leaves| &**leaves)
    }

    pub fn insert(&mut self, id: Word, leaves: Vec<Leaf>) {
        self.kept += leaves.len();
        self.values.insert(id, leaves.into());
    }
}

impl Leaf {
    pub fn bits(self) -> Option<u64> {
        match self {
            Self::Bits(bits) => Some(bits),
            Self::Undefined | Self::Unknown => None,
        }
    }
}

impl Folding<'_> {
    /// `None` if it is no constant, or nothing is known of it.
    pub fn leaves(&self) -> Option<Vec<Leaf>> {
        let result = self.types.get(&self.instruction.result_type?)?;
        let count = result.leaves();
        let is_too_large = count > 1 && count.saturating_add(self.constants.kept) > MAX_KEPT;
        if is_too_large || result.has_opaque() || result.has_pointer() {
            return None;
        }
        Some(match self.instruction.class.opcode {
            Op::ConstantTrue | Op::SpecConstantTrue => vec![Leaf::Bits(1)],
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull => vec![Leaf::Bits(0); count],
            Op::Constant | Op::SpecConstant => {
                vec![Leaf::Bits(literal(self.instruction.operands.first()?)? & result.numeric()?.scalar.mask())]
            }
            Op::Undef => vec![Leaf::Undefined; count],
            Op::ConstantComposite | Op::SpecConstantComposite => {
                // One constituent fills a cooperative matrix.
                self.operands()?.concat().into_iter().cycle().take(count).collect()
            }
            Op::VectorShuffle => {
                let both = self.operands()?.concat();
                self.literals().map(|index| both.get(index).copied().unwrap_or(Leaf::Undefined)).collect()
            }
            Op::CompositeExtract => self.operands()?[0][self.part_of(0)?..][..count].to_vec(),
            Op::CompositeInsert => {
                let [object, composite] = self.operands()?[..] else { return None };
                let mut leaves = composite.to_vec();
                leaves[self.part_of(1)?..][..object.len()].copy_from_slice(object);
                leaves
            }
            _ => self.componentwise(result)?,
        })
    }

    fn operands(&self) -> Option<Vec<&[Leaf]>> {
        id_operands(self.instruction).map(|id| self.constants.get(id)).collect()
    }

    fn operand_type(&self, operand: usize) -> Option<&Type> {
        self.types.get(&self.module.type_of(id_operands(self.instruction).nth(operand)?)?)
    }

    fn literals(&self) -> impl Iterator<Item = usize> {
        self.instruction.operands.iter().filter_map(literal).map(|number| number as usize)
    }

    /// The first leaf of the part of an operand that the literal indices lead to.
    fn part_of(&self, operand: usize) -> Option<usize> {
        let (mut part, mut start) = (self.operand_type(operand)?.clone(), 0);
        for index in self.literals() {
            let (inner, before) = part.part(index)?;
            (part, start) = (inner, start + before);
        }
        Some(start)
    }

    fn componentwise(&self, result: &Type) -> Option<Vec<Leaf>> {
        let row = self.module.opcode(self.instruction).row().filter(|row| row.in_spec_constant_op)?;
        let (operands, from) = (self.operands()?, self.operand_type(0)?.numeric()?.scalar);
        let component = |index: usize| {
            // A scalar operand serves every component.
            let operand = |number: usize| operands[number][index % operands[number].len()];
            match (self.instruction.class.opcode, operand(0), operand(operands.len() - 1)) {
                (Op::Select, Leaf::Bits(0), _) => operand(2),
                (Op::Select, Leaf::Bits(_), _) => operand(1),
                (Op::Select, condition, _) => condition,
                (_, Leaf::Bits(first), Leaf::Bits(last)) => match self.operate(row, from, first, last) {
                    Leaf::Bits(bits) => Leaf::Bits(bits & result.numeric().map_or(0, |to| to.scalar.mask())),
                    other => other,
                },
                (_, Leaf::Undefined, _) | (_, _, Leaf::Undefined) => Leaf::Undefined,
                _ => Leaf::Unknown,
            }
        };
        Some((0..result.leaves()).map(component).collect())
    }

    /// `b` repeats `a` where there is one operand.
    fn operate(&self, row: &Row, from: Scalar, a: u64, b: u64) -> Leaf {
        let (signed_a, signed_b) = (from.sign_extend(a), from.sign_extend(b));
        let is_met = |hazard: &Hazard| match hazard {
            Hazard::DivisionByZero => b == 0,
            Hazard::MinimumByMinusOne => a == from.sign_bit() && signed_b == -1,
            Hazard::NegativeRemainder => (signed_a < 0 || signed_b < 0) && !self.environment.maintenance8,
            Hazard::ShiftPastWidth => b >= from.width().into(),
            _ => false,
        };
        if row.hazards.iter().any(is_met) {
            return Leaf::Undefined;
        }
        if let Some(comparison) = row.comparison {
            let order = if row.is_signed() { signed_a.cmp(&signed_b) } else { a.cmp(&b) };
            return Leaf::Bits(comparison.holds(Some(order)).into());
        }
        Leaf::Bits(match self.instruction.class.opcode {
            Op::UConvert => a,
            Op::SConvert => signed_a as u64,
            Op::SNegate => a.wrapping_neg(),
            Op::IAdd => a.wrapping_add(b),
            Op::ISub => a.wrapping_sub(b),
            Op::IMul => a.wrapping_mul(b),
            Op::UDiv => a / b,
            Op::UMod => a % b,
            Op::SDiv => (signed_a / signed_b) as u64,
            Op::SMod if signed_a % signed_b != 0 && (signed_a < 0) != (signed_b < 0) => {
                (signed_a % signed_b + signed_b) as u64
            }
            Op::SRem | Op::SMod => (signed_a % signed_b) as u64,
            Op::ShiftLeftLogical => a << b,
            Op::ShiftRightLogical => a >> b,
            Op::ShiftRightArithmetic => (signed_a >> b) as u64,
            Op::Not | Op::LogicalNot => !a,
            Op::BitwiseAnd | Op::LogicalAnd => a & b,
            Op::BitwiseOr | Op::LogicalOr => a | b,
            Op::BitwiseXor | Op::LogicalNotEqual => a ^ b,
            Op::LogicalEqual => !(a ^ b),
            _ => return Leaf::Unknown,
        })
    }
}
