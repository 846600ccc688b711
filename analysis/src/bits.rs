//! Which bits of each integer can be set, and which bits anything reads, whatever the inputs.
//! A mask stands for every component of a vector. What is not modelled may set and read every bit.

use cts_gen_model::scalar::Scalar;
use cts_gen_model::subgroup::MAX_SIZE;
use cts_gen_reference::MAX_STEPS;
use cts_gen_spirv::Module;
use cts_gen_spirv::opcode::Opcode;
use rspirv::dr::{Instruction, Operand};
use spirv::{BuiltIn, Decoration, GlslStd450Op as Glsl, Op, Word};
use std::collections::HashMap;

pub struct Bits<'m> {
    module: &'m Module,
    definitions: HashMap<Word, &'m Instruction>,
    possible: HashMap<Word, u64>,
    used: HashMap<Word, u64>,
}

impl<'m> Bits<'m> {
    pub fn of(module: &'m Module) -> Self {
        let definitions = module.code().filter_map(|any| Some((any.result_id?, any))).collect();
        let mut bits = Self { module, definitions, possible: HashMap::new(), used: HashMap::new() };
        let all: Vec<&Instruction> = module.ir.types_global_values.iter().chain(module.code()).collect();
        for instruction in &all {
            bits.possible.extend(instruction.result_id.zip(bits.sets(instruction)));
        }
        // Only a phi reads what is defined after it, so the phis go first.
        let phis = all.iter().filter(|instruction| instruction.class.opcode == Op::Phi);
        for instruction in phis.chain(all.iter().rev()) {
            for (index, id) in bits.values(instruction).into_iter().enumerate() {
                *bits.used.entry(id).or_default() |= bits.reads(instruction, index);
            }
        }
        bits
    }

    /// The bits of the value that are 1 for some input.
    pub fn possible(&self, id: Word) -> u64 {
        self.possible.get(&id).copied().unwrap_or(u64::MAX) & self.integer(id).map_or(u64::MAX, Scalar::mask)
    }

    /// The bits of the value that some result depends on.
    pub fn used(&self, id: Word) -> u64 {
        self.used.get(&id).copied().unwrap_or(0) & self.integer(id).map_or(u64::MAX, Scalar::mask)
    }

    pub fn can_be_negative(&self, id: Word) -> bool {
        self.integer(id).is_none_or(|scalar| self.possible(id) & scalar.sign_bit() != 0)
    }

    /// The value of a constant that specialization cannot change, if its components are alike.
    pub fn constant(&self, id: Word) -> Option<u64> {
        let (global, scalar) = (self.module.global(id)?, self.integer(id)?);
        match (global.class.opcode, &global.operands[..]) {
            (Op::Constant, [Operand::LiteralBit32(value)]) => Some(u64::from(*value) & scalar.mask()),
            (Op::Constant, [Operand::LiteralBit64(value)]) => Some(*value),
            (Op::ConstantComposite, [first, rest @ ..]) if rest.iter().all(|other| other == first) => {
                self.constant(first.id_ref_any()?)
            }
            _ => None,
        }
    }

    /// The bits of an operand on which the used bits of the instruction's result depend.
    pub fn reads(&self, instruction: &Instruction, index: usize) -> u64 {
        let modelled = || {
            let (result, values) = (instruction.result_id?, self.values(instruction));
            let (used, from) = (self.used(result), self.integer(values[index])?);
            let sign_if_used_from =
                |first_copy: u32| if used.unbounded_shr(first_copy) == 0 { 0 } else { from.sign_bit() };
            Some(match (instruction.class.opcode, index) {
                (Op::CopyObject | Op::UConvert | Op::Not | Op::BitwiseOr | Op::BitwiseXor | Op::Select, _) => used,
                (Op::BitwiseAnd, _) => used & self.constant(*values.get(1 - index)?).unwrap_or(u64::MAX),
                // A carry only moves up.
                (Op::IAdd | Op::ISub | Op::IMul | Op::SNegate, _) => up_to_highest(used),
                (Op::SConvert, _) => used | sign_if_used_from(from.width()),
                (Op::ShiftLeftLogical, 0) => used >> self.distance(&values)?,
                (Op::ShiftRightLogical, 0) => used << self.distance(&values)?,
                (Op::ShiftRightArithmetic, 0) => {
                    let distance = self.distance(&values)?;
                    used << distance | sign_if_used_from(from.width() - distance)
                }
                _ => return None,
            })
        };
        modelled().unwrap_or(u64::MAX)
    }

    /// How far a shift moves its operand, if that is constant and defined.
    pub fn distance(&self, values: &[Word]) -> Option<u32> {
        let (distance, shifted) = (self.constant(*values.get(1)?)?, self.integer(values[0])?);
        u32::try_from(distance).ok().filter(|distance| *distance < shifted.width())
    }

    fn sets(&self, instruction: &Instruction) -> Option<u64> {
        use Opcode::Core;
        let values = self.values(instruction);
        let of = |index: usize| Some(self.possible(*values.get(index)?));
        let extended = || Some(self.integer(*values.first()?)?.sign_extend(of(0)?));
        Some(match self.module.opcode(instruction) {
            Core(Op::Constant | Op::ConstantComposite) => self.constant(instruction.result_id?)?,
            Core(Op::CopyObject | Op::UConvert) => of(0)?,
            Core(Op::SConvert) => extended()? as u64,
            Core(Op::BitwiseAnd) => of(0)? & of(1)?,
            Core(Op::BitwiseOr | Op::BitwiseXor) | Opcode::Glsl(Glsl::SMin | Glsl::SMax | Glsl::UMin | Glsl::UMax) => {
                of(0)? | of(1)?
            }
            Core(Op::Select) => of(1)? | of(2)?,
            Core(Op::IAdd) => up_to_highest(of(0)?.checked_add(of(1)?)?),
            Core(Op::GroupNonUniformIAdd) => up_to_highest(of(1)?.checked_mul(MAX_SIZE.into())?),
            Core(Op::Phi) => self.counts_to(instruction.result_id?, &values)?,
            Core(Op::Load) if self.counts_within_workgroup(*values.first()?) => u64::from(u32::MAX >> 8),
            Core(
                Op::GroupNonUniformBallotBitCount | Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB,
            ) => 0xff,
            Core(Op::ShiftLeftLogical) => of(0)? << self.distance(&values)?,
            Core(Op::ShiftRightLogical) => of(0)? >> self.distance(&values)?,
            Core(Op::ShiftRightArithmetic) => (extended()? >> self.distance(&values)?) as u64,
            Core(Op::SDiv) if values.iter().any(|id| self.can_be_negative(*id)) => return None,
            Core(Op::UDiv | Op::SDiv) => up_to_highest(of(0)?.checked_div(self.constant(*values.get(1)?)?)?),
            Core(Op::UMod) => up_to_highest(self.constant(*values.get(1)?)?.checked_sub(1)?),
            _ => return None,
        })
    }

    /// The bits of a loop's counter, which begins at a constant and is stepped by another. No case runs past `MAX_STEPS`.
    fn counts_to(&self, counter: Word, incoming: &[Word]) -> Option<u64> {
        let (&next, firsts) = incoming.split_last()?;
        let first = firsts.iter().try_fold(0, |bits, first| Some(bits | self.constant(*first)?))?;
        let next = self.definitions.get(&next)?;
        let &[stepped, step] = &self.values(next)[..] else { return None };
        let step = self.constant(step).filter(|_| stepped == counter)?;
        match next.class.opcode {
            Op::IAdd => Some(up_to_highest(step.checked_mul(MAX_STEPS)?.checked_add(first)?)),
            Op::ShiftRightLogical => Some(up_to_highest(first)),
            _ => None,
        }
    }

    /// No device has workgroups of 2^24 invocations.
    fn counts_within_workgroup(&self, variable: Word) -> bool {
        use BuiltIn::{LocalInvocationIndex, NumSubgroups, SubgroupId, SubgroupLocalInvocationId, SubgroupSize};
        let bounded = [LocalInvocationIndex, SubgroupId, NumSubgroups, SubgroupLocalInvocationId, SubgroupSize];
        matches!(self.module.decoration(variable, Decoration::BuiltIn), Some([Operand::BuiltIn(own)]) if bounded.contains(own))
    }

    fn values(&self, instruction: &Instruction) -> Vec<Word> {
        let ids = instruction.operands.iter().filter_map(Operand::id_ref_any);
        ids.filter(|id| self.module.type_of(*id).is_some()).collect()
    }

    fn integer(&self, id: Word) -> Option<Scalar> {
        self.module.scalar(self.module.type_of(id)?).filter(|scalar| matches!(scalar, Scalar::Int { .. }))
    }
}

fn up_to_highest(bits: u64) -> u64 {
    u64::MAX.unbounded_shr(bits.leading_zeros())
}
