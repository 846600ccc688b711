//! Float controls, fast-math flags and contraction.

use crate::program::{F16, F32, Program, U32};
use crate::values::{bits_of, members, one_of, singles, spread};
use cts_gen_model::Allowed;
use cts_gen_model::float::FloatFormat;
use cts_gen_spirv::opcode::Opcode;
use rspirv::dr::Operand;
use spirv::ExecutionMode::{self, DenormFlushToZero, DenormPreserve, RoundingModeRTE, SignedZeroInfNanPreserve};
use spirv::{Decoration, FPFastMathMode as Flags, FPRoundingMode, GlslStd450Op as Glsl, Op, Word};

const DENORMAL: f32 = f32::MIN_POSITIVE / 4.0;
/// Their product is 1 - 2^-26, which rounds to 1 or to 1 - 2^-24.
const FACTORS: [f32; 2] = [1.0 + 1.0 / 8192.0, 1.0 - 1.0 / 8192.0];
const FUSED: f32 = -1.0 / (1 << 26) as f32;
const UNFUSED: [f32; 3] = [0.0, -0.0, -1.0 / (1 << 24) as f32];

fn with_inputs<const N: usize>(values: [f32; N]) -> (Program, [Word; N]) {
    let mut program = Program::new(1);
    let ids = values.map(|value| program.input(F32, &singles(&[value])));
    (program, ids)
}

fn result(mut program: Program, id: Word) -> Allowed {
    program.output(id, 1);
    members(program.run().at(0))
}

fn under<const N: usize>(modes: &[ExecutionMode], code: impl Into<Opcode>, values: [f32; N]) -> Allowed {
    let (mut program, ids) = with_inputs(values);
    let id = program.compute(code, F32, &ids);
    result(program.with_modes(modes), id)
}

/// a * b - 1, and the ids of its two instructions.
fn multiply_subtract() -> (Program, [Word; 2]) {
    let (mut program, [a, b, one]) = with_inputs([FACTORS[0], FACTORS[1], 1.0]);
    let product = program.compute(Op::FMul, F32, &[a, b]);
    let difference = program.compute(Op::FSub, F32, &[product, one]);
    (program, [product, difference])
}

#[test]
fn special_values_count_only_where_the_mode_binds() {
    assert_eq!(under(&[], Op::CopyObject, [f32::INFINITY]), Allowed::Any);
    assert_eq!(under(&[], Op::FNegate, [0.0]), one_of(&[0.0, -0.0]));
    assert_eq!(under(&[], Op::FMul, [1e30, 1e30]), Allowed::Any);
    let preserve = &[SignedZeroInfNanPreserve];
    assert_eq!(under(preserve, Op::FNegate, [0.0]), one_of(&[-0.0]));
    assert_eq!(under(preserve, Op::CopyObject, [f32::NAN]), Allowed::any_nan(FloatFormat::F32));
    assert_eq!(under(preserve, Op::FMul, [1e30, 1e30]), one_of(&[f32::MAX, f32::INFINITY]));
    assert_eq!(under(preserve, Op::FDiv, [-1.0, 0.0]), one_of(&[f32::MIN, f32::NEG_INFINITY]));
    assert_eq!(under(preserve, Op::FDiv, [0.0, 0.0]), Allowed::Any);
    assert_eq!(under(preserve, Glsl::NMin, [f32::NAN, 1.0]), Allowed::Any);
}

#[test]
fn denormals_follow_the_mode_where_it_binds() {
    assert_eq!(under(&[], Op::FNegate, [DENORMAL]), one_of(&[-DENORMAL, 0.0, -0.0]));
    assert_eq!(under(&[DenormPreserve], Op::FNegate, [DENORMAL]), one_of(&[-DENORMAL]));
    assert_eq!(under(&[DenormFlushToZero], Op::FNegate, [DENORMAL]), one_of(&[0.0, -0.0]));
    assert_eq!(under(&[DenormFlushToZero], Op::CopyObject, [DENORMAL]), one_of(&[DENORMAL]));
    assert_eq!(under(&[DenormFlushToZero], Op::FMul, [DENORMAL, 8.0]), one_of(&[8.0 * DENORMAL, 0.0, -0.0]));
    assert_eq!(under(&[DenormPreserve], Glsl::Ceil, [DENORMAL]), one_of(&[1.0, 0.0, -0.0]));
}

#[test]
fn a_result_that_rounds_up_to_the_smallest_normal_may_be_flushed() {
    let allowed = under(&[RoundingModeRTE], Op::FMul, [f32::MIN_POSITIVE, 1f32.next_down()]);
    assert_eq!(allowed, one_of(&[f32::MIN_POSITIVE, 0.0, -0.0]));
}

#[test]
fn denormals_that_compare_as_zero_tie() {
    let operands = [2.0 * DENORMAL, DENORMAL];
    assert_eq!(under(&[], Glsl::FMin, operands), one_of(&[2.0 * DENORMAL, DENORMAL, 0.0, -0.0]));
    assert_eq!(under(&[DenormPreserve], Glsl::FMin, operands), one_of(&[DENORMAL]));
}

#[test]
fn a_rounding_decoration_overrides_the_mode() {
    let (mut program, ids) = with_inputs([2f32.next_down()]);
    let half = program.compute(Op::FConvert, F16, &ids);
    program.builder.decorate(half, Decoration::FPRoundingMode, [Operand::FPRoundingMode(FPRoundingMode::RTZ)]);
    assert_eq!(result(program.with_modes(&[RoundingModeRTE]), half), Allowed::Exact(0x3fff));
}

#[test]
fn fast_math_defaults_reach_extended_instructions_and_yield_to_decorations() {
    for (own, expected) in [(None, one_of(&[1.0])), (Some(Flags::NOT_NAN), Allowed::Any)] {
        let (mut program, ids) = with_inputs([f32::NAN, 1.0]);
        program.default_flags(Flags::NSZ);
        let id = program.compute(Glsl::NMin, F32, &ids);
        own.into_iter().for_each(|flags| program.own_flags(id, flags));
        assert_eq!(result(program, id), expected);
    }
}

#[test]
fn an_undecorated_move_between_decorated_instructions_still_assumes() {
    for (moves, expected) in [(false, Allowed::Exact(1)), (true, Allowed::Any)] {
        let (mut program, [nan]) = with_inputs([f32::NAN]);
        let operand = if moves { program.compute(Op::CopyObject, F32, &[nan]) } else { nan };
        let is_nan = program.compute(Op::IsNan, cts_gen_model::scalar::Scalar::Bool, &[operand]);
        [nan, is_nan].into_iter().for_each(|id| program.own_flags(id, Flags::NONE));
        assert_eq!(result(program, is_nan), expected);
    }
}

#[test]
fn no_contraction_on_either_instruction_forbids_fusing() {
    for decorated in [0..0, 0..1, 1..2, 0..2] {
        let (mut program, ids) = multiply_subtract();
        ids[decorated.clone()].iter().for_each(|id| program.builder.decorate(*id, Decoration::NoContraction, []));
        let all_between = Allowed::interval(F32, UNFUSED[2].to_bits().into(), 0);
        let expected = if decorated.is_empty() { all_between } else { one_of(&UNFUSED) };
        assert_eq!(result(program, ids[1]), expected, "{decorated:?}");
    }
}

/// A product that keeps some of its further bits, then a sum that does.
#[test]
fn a_multiply_add_may_keep_any_number_of_bits() {
    let keep = |value: f64, bits: i32| {
        let unit = 2f64.powi(value.abs().log2().floor() as i32 + 1 - bits);
        (value / unit).round_ties_even() * unit
    };
    let format = FloatFormat::F16;
    let columns =
        [(1, (0.5, 2.0)), (2, (0.5, 2.0)), (3, (-2.0, -0.5))].map(|(seed, ends)| spread(format, ends, 400, seed));
    let mut program = Program::new(400).with_modes(&[RoundingModeRTE]);
    let [a, b, c] = [0, 1, 2].map(|operand| program.input(F16, &columns[operand]));
    let product = program.compute(Op::FMul, F16, &[a, b]);
    let (one, pair) = (program.constant(F16, 0x3c00), program.vector(F16, 2));
    let [left, right] = [[a, c], [b, one]].map(|parts| program.op(Op::CompositeConstruct, pair, &parts));
    let forms = [
        program.compute(Op::FAdd, F16, &[product, c]),
        program.compute(Glsl::Fma, F16, &[a, b, c]),
        program.compute(Op::Dot, F16, &[left, right]),
    ];
    forms.into_iter().for_each(|id| program.output(id, 1));
    for (form, results) in program.run().outputs.iter().enumerate() {
        for (row, allowed) in results.iter().enumerate() {
            let [a, b, c] = columns.each_ref().map(|values| format.to_f64(values[row]));
            for bits in 11..=22 {
                let sum = keep(a * b, bits) + c;
                let result = bits_of(format, if sum == 0.0 { sum } else { keep(sum, bits) });
                assert!(allowed.contains(result), "form {form} of {a} * {b} + {c} in {bits} bits: {allowed:x?}");
            }
            assert!(!allowed.contains(bits_of(format, a * b + c + 0.02)), "form {form} of {a} * {b} + {c}");
        }
    }
}

#[test]
fn under_float_controls2_the_consumer_permits_fusing() {
    for (decorated, may_fuse) in [(0, false), (1, true)] {
        let (mut program, ids) = multiply_subtract();
        program.default_flags(Flags::NONE);
        program.own_flags(ids[decorated], Flags::ALLOW_CONTRACT);
        assert_eq!(result(program, ids[1]).contains(FUSED.to_bits().into()), may_fuse);
    }
}

#[test]
fn sums_reassociate_unless_that_is_forbidden() {
    for forbidden in [false, true] {
        let (mut program, [large, small]) = with_inputs([1e8, 1.0]);
        let sum = program.compute(Op::FAdd, F32, &[large, small]);
        let difference = program.compute(Op::FSub, F32, &[sum, large]);
        if forbidden {
            [sum, difference].into_iter().for_each(|id| program.builder.decorate(id, Decoration::NoContraction, []));
        }
        let allowed = result(program, difference);
        assert!(one_of(&[0.0, 8.0]).is_subset_of(&allowed) && !allowed.overlaps(&one_of(&[100.0])));
        assert_eq!(allowed.overlaps(&one_of(&[1.0])), !forbidden);
    }
}

#[test]
fn a_product_plus_one_of_its_factors_may_be_factored() {
    let (a, b) = (1.999_999_f32, 0.000_000_1_f32);
    let (mut program, ids) = with_inputs([a, b]);
    let product = program.compute(Op::FMul, F32, &ids);
    let sum = program.compute(Op::FAdd, F32, &[product, ids[0]]);
    let allowed = result(program, sum);
    // b + 1 may round down to 1.
    assert!(one_of(&[a, a * b + a, a * (b + 1.0)]).is_subset_of(&allowed) && !allowed.is_any());
}

#[test]
fn a_widening_may_leave_out_the_rounding_before_it() {
    let (mut program, ids) = with_inputs([1.0001]);
    let half = program.compute(Op::FConvert, F16, &ids);
    let single = program.compute(Op::FConvert, F32, &[half]);
    let allowed = result(program.with_modes(&[RoundingModeRTE]), single);
    assert!(one_of(&[1.0, 1.0001]).is_subset_of(&allowed) && !allowed.overlaps(&one_of(&[1.002])));
}

#[test]
fn what_may_be_rearranged_through_memory_is_so_in_that_cell_alone() {
    let (mut program, ids) = with_inputs([1e8, 1.0]);
    let (single, indices) = (program.scalar(F32), [0, 1].map(|index| program.constant(U32, index)));
    let buffer = program.buffer(single, singles(&[0.0, 1e8]));
    let pointers = indices.map(|index| program.element(buffer, index));
    let sum = program.compute(Op::FAdd, F32, &ids);
    program.store(pointers[0], sum);
    for pointer in pointers {
        let loaded = program.compute(Op::Load, F32, &[pointer]);
        let difference = program.compute(Op::FSub, F32, &[loaded, ids[0]]);
        program.output(difference, 1);
    }
    let results = program.run();
    let [computed, given] = [1, 2].map(|output| results.outputs[output].get(0).into_owned());
    assert!(one_of(&[0.0, 1.0, 8.0]).is_subset_of(&computed) && !computed.overlaps(&one_of(&[100.0])));
    assert_eq!(given, one_of(&[0.0, -0.0]));
}

#[test]
fn an_identity_with_a_constant_may_lose_special_values() {
    for (no_contraction, expected) in [(false, Allowed::Any), (true, Allowed::any_nan(FloatFormat::F32))] {
        let (mut program, [infinity]) = with_inputs([f32::INFINITY]);
        let zero = program.constant(F32, 0);
        let product = program.compute(Op::FMul, F32, &[infinity, zero]);
        if no_contraction {
            program.builder.decorate(product, Decoration::NoContraction, []);
        }
        assert_eq!(result(program.with_modes(&[SignedZeroInfNanPreserve]), product), expected);
    }
}
