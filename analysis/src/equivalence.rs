//! Mutants that no input can tell from the original, each with the reason.
//! A rule is wrong if a case catches a mutant that it names, and the audit reports that.

mod placements;
pub mod structural;
mod subgroup;

use crate::bits::Bits;
use crate::mutants::{Fault, Mutant};
use crate::program::Program;
use crate::subject::Subject;
use cts_gen_model::Environment;
use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::opcode::{Comparison, Confusion, Family, Opcode};
use cts_gen_spirv::{Module, id_operands};
use rspirv::dr::Operand;
use spirv::{ExecutionMode, Op, Word};

pub fn reason(program: &Program, bits: &Bits, mutant: &Mutant, environment: &Environment) -> Option<&'static str> {
    let module = program.module;
    match mutant.fault {
        Fault::Structural(mistake) => structural::reason(program, mistake),
        Fault::WrongRounding => mutant
            .struck
            .iter()
            .all(|subject| !rounds(module, subject))
            .then_some("every result is exact, so no rounding shows"),
        Fault::WrongDenormals => mutant
            .struck
            .iter()
            .all(|subject| !meets_both_denormal_modes(module, subject))
            .then_some("one of the two modes leaves both results allowed"),
        Fault::SpecializationIgnored => None,
        fault => of_instruction(module, &mutant.struck[0], fault, environment).or_else(|| {
            let reasons = mutant.struck.iter().map(|subject| {
                of_bits(module, bits, subject, fault)
                    .or_else(|| of_loop_bound(program, bits, subject, fault))
                    .or_else(|| subgroup::reason(program, subject, fault, environment.subgroup_size()))
            });
            reasons.collect::<Option<Vec<_>>>()?.pop()
        }),
    }
}

/// `i < n` is always true of a negative `n`, so no case has one where that test is the only way out of a loop.
fn of_loop_bound(program: &Program, bits: &Bits, subject: &Subject, fault: Fault) -> Option<&'static str> {
    let &[counter, bound] = &subject.operands[..] else { return None };
    let is_taken_as_signed =
        subject.opcode == Opcode::Core(Op::ULessThan) && fault == Fault::Mistaken(Opcode::Core(Op::SLessThan));
    let header =
        structural::loop_ended_only_by(program, subject.instruction.result_id.filter(|_| is_taken_as_signed)?)?;
    if bits.can_be_negative(counter) {
        return stays_small(program, bits, counter, bound).then_some("the counter stops long before its sign bit");
    }
    let is_invariant = program.block_of(bound).is_some_and(|block| !program.graph.is_within(block, header));
    is_invariant.then_some("with a negative bound, the loop would never end")
}

/// Whether a counter that a loop steps until it reaches `bound` has a start, a step and a bound below 2^30.
fn stays_small(program: &Program, bits: &Bits, counter: Word, bound: Word) -> bool {
    let operands = |id: Word, opcode: Op| {
        Some(id_operands(program.definition(id).filter(|any| any.class.opcode == opcode)?).collect::<Vec<_>>())
    };
    let Some(&[start, _, next, _]) = operands(counter, Op::Phi).as_deref() else { return false };
    let Some(&[stepped, step]) = operands(next, Op::IAdd).as_deref() else { return false };
    let is_word =
        program.module.type_of(counter).and_then(|of| program.module.scalar(of)).is_some_and(|of| of.width() >= 32);
    is_word && stepped == counter && [start, step, bound].iter().all(|id| bits.possible(*id) >> 30 == 0)
}

/// What the instructions before and after this one hide.
fn of_bits(module: &Module, bits: &Bits, subject: &Subject, fault: Fault) -> Option<&'static str> {
    let (result, operands) = (subject.instruction.result_id?, &subject.operands[..]);
    let from = subject.operand(module, 0)?.width();
    let is_used_from = |bit: u32| bits.used(result).unbounded_shr(bit) != 0;
    let other = match fault {
        Fault::ResultHighWordDropped => {
            return ((bits.possible(result) & bits.used(result)) >> 32 == 0)
                .then_some("the result's high word is zero, or is never read");
        }
        Fault::OperandHighWordDropped => {
            return ((bits.possible(operands[0]) & bits.reads(subject.instruction, 0)) >> 32 == 0)
                .then_some("the operand's high word is zero, or is never read");
        }
        Fault::Mistaken(other) => other,
        _ => return None,
    };
    let row = subject.opcode.row()?;
    let is_of_sign = row.confusions.contains(&(Confusion::OfSign, other));
    let sign_shows = match row.family {
        Family::Conversion => bits.can_be_negative(operands[0]) && is_used_from(from),
        Family::Shift if is_of_sign => {
            bits.can_be_negative(operands[0]) && bits.distance(operands).is_none_or(|by| is_used_from(from - by))
        }
        _ if is_of_sign => operands.iter().any(|id| bits.can_be_negative(*id)),
        _ if differ_only_in(subject.opcode, other, |test| Comparison { equal: !test.equal, ..test }) => {
            return (bits.constant(operands[1])? & !bits.possible(operands[0]) != 0)
                .then_some("the operands are never equal");
        }
        _ => return None,
    };
    (!sign_shows).then_some("the sign bit is zero, or its copies are never read")
}

fn of_instruction(module: &Module, subject: &Subject, fault: Fault, environment: &Environment) -> Option<&'static str> {
    use Opcode::Core;
    let width = |scalar: Option<Scalar>| scalar.map_or(0, Scalar::width);
    let (from, to) = (width(subject.operand(module, 0)), width(subject.result(module)));
    let is_half = |scalar| scalar == Some(Scalar::Float(FloatFormat::F16));
    match (subject.opcode, fault) {
        (Core(Op::SConvert | Op::UConvert), Fault::Mistaken(_) | Fault::OperandHighWordDropped) if to < from => {
            Some("a narrowing conversion keeps only the low bits")
        }
        (Core(Op::SRem | Op::SMod), Fault::Mistaken(_)) if !environment.maintenance8 => {
            Some("without maintenance8, only remainders of non-negative operands are defined")
        }
        (Core(Op::UConvert), Fault::ResultHighWordDropped) | (Core(Op::BitCount), Fault::ResultHighWordDropped) => {
            Some("the result never has a high word")
        }
        (Core(Op::ConvertFToU), Fault::ResultHighWordDropped) | (Core(Op::ConvertFToU), Fault::Mistaken(_))
            if is_half(subject.operand(module, 0)) && to >= 32 =>
        {
            Some("every f16 fits in 31 bits")
        }
        (Core(Op::UDot), Fault::ResultHighWordDropped) if from == 8 || subject.instruction.operands.len() == 3 => {
            Some("the result never has a high word")
        }
        (Core(Op::SDot | Op::UDot | Op::SUDot), Fault::Mistaken(_))
            if to == from && subject.instruction.operands.len() == 2 || to == 8 =>
        {
            Some("the low bits of a product do not depend on signedness")
        }
        (own, Fault::Mistaken(other))
            if differ_only_in(own, other, |test| Comparison { unordered: !test.unordered, ..test }) =>
        {
            (!preserves_nan(module)).then_some("without a float mode, a NaN operand leaves the result undefined")
        }
        (Core(Op::VectorShuffle), Fault::WrongLane)
            if subject.instruction.operands.get(2) == subject.instruction.operands.last() =>
        {
            Some("the shuffle itself gives both lanes one component")
        }
        (Core(Op::IsNan | Op::IsInf), Fault::Mistaken(_)) if !preserves_nan(module) => {
            Some("without a float mode, a NaN operand leaves the result undefined")
        }
        (Core(Op::ConvertUToF), Fault::Mistaken(_) | Fault::OperandHighWordDropped)
            if is_half(subject.result(module)) && from > 16 =>
        {
            Some("an integer past f16's range gives an undefined result")
        }
        _ => None,
    }
}

/// Whether both are comparisons, and `change` makes one of the other.
fn differ_only_in(one: Opcode, other: Opcode, change: impl Fn(Comparison) -> Comparison) -> bool {
    let test = |opcode: Opcode| opcode.row()?.comparison;
    test(one).is_some_and(|one| Some(change(one)) == test(other))
}

fn preserves_nan(module: &Module) -> bool {
    let modes = module.ir.execution_modes.iter().flat_map(|mode| &mode.operands);
    modes.into_iter().any(|operand| {
        matches!(
            operand,
            Operand::ExecutionMode(ExecutionMode::SignedZeroInfNanPreserve | ExecutionMode::FPFastMathDefault)
        )
    })
}

/// Whether the rounding mode decides some result. It does not bind what has a bound in ULPs, such as division.
fn rounds(module: &Module, subject: &Subject) -> bool {
    let (Some(from), Some(Scalar::Float(to))) = (subject.operand(module, 0), subject.result(module)) else {
        return false;
    };
    match subject.opcode {
        Opcode::Core(Op::FConvert) => from.width() > to.width(),
        Opcode::Core(Op::ConvertSToF | Op::ConvertUToF) => from.width() > to.fraction_bits() + 1,
        Opcode::Core(Op::FNegate | Op::FDiv | Op::Load | Op::Store | Op::AccessChain) => false,
        _ => true,
    }
}

/// Only where DenormPreserve and DenormFlushToZero both bind a result must the two differ.
fn meets_both_denormal_modes(module: &Module, subject: &Subject) -> bool {
    let width = |scalar: Option<Scalar>| scalar.map_or(0, Scalar::width);
    match subject.opcode {
        // A widened denormal is normal, and flushing an operand is only allowed.
        Opcode::Core(Op::FConvert) => width(subject.operand(module, 0)) > width(subject.result(module)),
        opcode => {
            opcode.row().is_some_and(|row| row.float_modes.denorm_preserve && row.float_modes.denorm_flush_to_zero)
        }
    }
}
