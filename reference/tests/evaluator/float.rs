//! Exact and correctly rounded float instructions, against Rust's arithmetic and the `half` crate.

use crate::program::{F16, F32, F64, Program, U32};
use crate::values::{config, edgy, members, one_of, seeds, singles};
use cts_gen_model::Allowed;
use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::opcode::Opcode;
use half::f16;
use proptest::prelude::*;
use spirv::ExecutionMode::{self, DenormPreserve, RoundingModeRTE, RoundingModeRTZ, SignedZeroInfNanPreserve};
use spirv::{GlslStd450Op as Glsl, Op};

const ROWS: usize = 400;
/// The modes under which a device gives what IEEE 754 does.
const IEEE: [ExecutionMode; 3] = [RoundingModeRTE, DenormPreserve, SignedZeroInfNanPreserve];

type Comparison = fn(&f64, &f64) -> bool;
type Function = fn(f64, f64, f64) -> f64;

fn number(scalar: Scalar, bits: u64) -> f64 {
    match scalar.width() {
        16 => f16::from_bits(bits as u16).into(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// `half` may convert through f32. Rounding to odd on the way keeps that from rounding twice.
fn to_half(value: f64) -> f16 {
    let single = value as f32;
    let toward_zero = single.to_bits() - u32::from(f64::from(single).abs() > value.abs());
    f16::from_f32(f32::from_bits(toward_zero | u32::from(f64::from(single) != value)))
}

/// The nearest float, or any NaN.
fn nearest(scalar: Scalar, value: f64) -> Allowed {
    match scalar.width() {
        _ if value.is_nan() => Allowed::any_nan(scalar.format().unwrap()),
        16 => Allowed::Exact(to_half(value).to_bits().into()),
        32 => Allowed::Exact((value as f32).to_bits().into()),
        _ => Allowed::Exact(value.to_bits()),
    }
}

/// The floats next to `value`: toward zero, and away from it.
fn neighbours(scalar: Scalar, value: f64) -> (u64, u64) {
    let bits = nearest(scalar, value).exact().unwrap();
    let size = number(scalar, bits).abs();
    (bits - u64::from(size > value.abs()), bits + u64::from(size < value.abs()))
}

fn is_ordinary(scalar: Scalar, bits: u64) -> bool {
    let format = scalar.format().unwrap();
    (format.min_normal()..format.max_finite()).contains(&format.abs(bits))
}

fn any_float() -> impl Strategy<Value = Scalar> {
    prop::sample::select(&[F16, F32, F64][..])
}

proptest! {
    #![proptest_config(config(24))]

    // f64 has over twice the digits of f32, so rounding through it is harmless here.
    #[test]
    fn arithmetic_is_ieee_under_the_modes(scalar in any_float(), seed in seeds()) {
        let [a, b] = [0, 1].map(|operand| edgy(scalar, ROWS, seed[operand]));
        for opcode in [Op::FAdd, Op::FSub, Op::FMul, Op::FNegate] {
            let operands = &[(scalar, &a[..]), (scalar, &b)][..if opcode == Op::FNegate { 1 } else { 2 }];
            let strict = Program::single(opcode, scalar, operands).with_modes(&IEEE).run();
            let free = Program::single(opcode, scalar, operands).run();
            for row in 0..ROWS {
                let (x, y) = (number(scalar, a[row]), number(scalar, b[row]));
                let value = match opcode {
                    Op::FAdd => x + y,
                    Op::FSub => x - y,
                    Op::FMul => x * y,
                    _ => -x,
                };
                prop_assert_eq!(strict.at(row), nearest(scalar, value), "{:?} {:e} {:e}", opcode, x, y);
                prop_assert!(strict.at(row).is_subset_of(&free.at(row)), "{:?} {:e} {:e}", opcode, x, y);
            }
        }
    }

    #[test]
    fn products_round_by_the_mode_or_to_either_neighbour(is_half: bool, seed in seeds()) {
        let scalar = if is_half { F16 } else { F32 };
        let [a, b] = [0, 1].map(|operand| edgy(scalar, ROWS, seed[operand]));
        let operands = [(scalar, &a[..]), (scalar, &b)];
        let run = |modes: &[_]| Program::single(Op::FMul, scalar, &operands).with_modes(modes).run();
        let (free, truncated) = (run(&[]), run(&[RoundingModeRTZ]));
        for row in (0..ROWS).filter(|row| is_ordinary(scalar, a[*row]) && is_ordinary(scalar, b[*row])) {
            let (inner, outer) = neighbours(scalar, number(scalar, a[row]) * number(scalar, b[row]));
            if is_ordinary(scalar, inner) {
                prop_assert_eq!(members(free.at(row)), Allowed::between(inner, outer));
                prop_assert_eq!(truncated.at(row), Allowed::Exact(inner));
            }
        }
    }

    #[test]
    fn comparisons(scalar in any_float(), seed in seeds()) {
        let (a, mut b) = (edgy(scalar, ROWS, seed[0]), edgy(scalar, ROWS, seed[1]));
        b[..40].copy_from_slice(&a[..40]);
        let table: [(Op, Op, Comparison); _] = [
            (Op::FOrdEqual, Op::FUnordEqual, f64::eq),
            (Op::FOrdNotEqual, Op::FUnordNotEqual, f64::ne),
            (Op::FOrdLessThan, Op::FUnordLessThan, f64::lt),
            (Op::FOrdLessThanEqual, Op::FUnordLessThanEqual, f64::le),
            (Op::FOrdGreaterThan, Op::FUnordGreaterThan, f64::gt),
            (Op::FOrdGreaterThanEqual, Op::FUnordGreaterThanEqual, f64::ge),
        ];
        for (ordered, unordered, rust) in table {
            for opcode in [ordered, unordered] {
                let program = Program::single(opcode, Scalar::Bool, &[(scalar, &a), (scalar, &b)]);
                let results = program.with_modes(&IEEE).run();
                for row in 0..ROWS {
                    let (x, y) = (number(scalar, a[row]), number(scalar, b[row]));
                    let holds = if x.is_nan() || y.is_nan() { opcode == unordered } else { rust(&x, &y) };
                    prop_assert_eq!(results.at(row), Allowed::Exact(holds.into()), "{:?} {} {}", opcode, x, y);
                }
            }
        }
        for (opcode, rust) in [(Op::IsNan, f64::is_nan as fn(f64) -> bool), (Op::IsInf, f64::is_infinite)] {
            let results = Program::single(opcode, Scalar::Bool, &[(scalar, &a)]).with_modes(&IEEE).run();
            prop_assert!((0..ROWS).all(|row| results.at(row) == Allowed::Exact(rust(number(scalar, a[row])).into())));
        }
    }

    #[test]
    fn conversions_between_widths(from in any_float(), seed in seeds()) {
        let values = edgy(from, ROWS, seed[0]);
        for to in [F16, F32, F64].into_iter().filter(|to| *to != from) {
            let run = |modes: &[_]| Program::single(Op::FConvert, to, &[(from, &values)]).with_modes(modes).run();
            let (even, truncated) = (run(&IEEE), run(&[RoundingModeRTZ, DenormPreserve, SignedZeroInfNanPreserve]));
            let (either, flushing) = (run(&IEEE[1..]), run(&[RoundingModeRTE, SignedZeroInfNanPreserve]));
            for (row, bits) in values.iter().enumerate() {
                let value = number(from, *bits);
                prop_assert_eq!(even.at(row), nearest(to, value), "{:e} to {}", value, to);
                let smallest = number(from.min(to), from.min(to).format().unwrap().min_normal());
                let may_flush = value != 0.0 && value.abs() < smallest;
                let zeros = may_flush.then(|| Allowed::either_zero(to.format().unwrap()));
                prop_assert_eq!(flushing.at(row), zeros.map_or(even.at(row), |zeros| zeros.union(&even.at(row))));
                if !value.is_nan() {
                    let (inner, outer) = neighbours(to, value);
                    prop_assert_eq!(truncated.at(row), Allowed::Exact(inner));
                    prop_assert_eq!(members(either.at(row)), Allowed::between(inner, outer));
                }
            }
        }
    }

    #[test]
    fn conversions_with_integers(float in any_float(), log_width in 3..7u32, signed: bool, seed in seeds()) {
        let integer = Scalar::Int { width: 1 << log_width, signed: !signed };
        let (to_float, to_integer) =
            if signed { (Op::ConvertSToF, Op::ConvertFToS) } else { (Op::ConvertUToF, Op::ConvertFToU) };
        let wholes = edgy(integer, ROWS, seed[0]);
        let results = Program::single(to_float, float, &[(integer, &wholes)]).with_modes(&IEEE).run();
        for (row, bits) in wholes.iter().enumerate() {
            let whole = if signed { i128::from(integer.sign_extend(*bits)) } else { i128::from(*bits) };
            let rounded = nearest(float, if float == F32 { f64::from(whole as f32) } else { whole as f64 });
            // No mode keeps a conversion from assuming NotInf and NSZ.
            let expected = match number(float, rounded.exact().unwrap()) {
                0.0 => Allowed::either_zero(float.format().unwrap()),
                value if value.is_infinite() => Allowed::Any,
                _ => rounded,
            };
            prop_assert_eq!(results.at(row), expected, "{}", whole);
        }
        let floats = edgy(float, ROWS, seed[1]);
        let results = Program::single(to_integer, integer, &[(float, &floats)]).run();
        let count = 2f64.powi(integer.width() as i32);
        for (row, bits) in floats.iter().enumerate() {
            let value = number(float, *bits);
            let fits =
                if signed { (-count / 2.0..count / 2.0).contains(&value.trunc()) } else { (0.0..count).contains(&value) };
            prop_assert_eq!(results.undefined.contains_key(&(row as u32)), !fits, "{}", value);
            prop_assert!(!fits || results.at(row) == Allowed::Exact(value as i128 as u64 & integer.mask()));
        }
    }

    #[test]
    fn exact_extended_instructions(scalar in any_float(), seed in seeds()) {
        let [a, b, c] = [0, 1, 2].map(|operand| edgy(scalar, ROWS, seed[operand]));
        let table: [(Glsl, usize, Function); _] = [
            (Glsl::RoundEven, 1, |x, _, _| x.round_ties_even()),
            (Glsl::Trunc, 1, |x, _, _| x.trunc()),
            (Glsl::Floor, 1, |x, _, _| x.floor()),
            (Glsl::Ceil, 1, |x, _, _| x.ceil()),
            (Glsl::Fract, 1, |x, _, _| x - x.floor()),
            (Glsl::FAbs, 1, |x, _, _| x.abs()),
            (Glsl::FSign, 1, |x, _, _| if x == 0.0 { 0.0 } else { x.signum() }),
            (Glsl::Step, 2, |edge, x, _| (x >= edge).into()),
            (Glsl::FMin, 2, |x, y, _| x.min(y)),
            (Glsl::FMax, 2, |x, y, _| x.max(y)),
            (Glsl::NMin, 2, |x, y, _| x.min(y)),
            (Glsl::NMax, 2, |x, y, _| x.max(y)),
            (Glsl::FClamp, 3, |x, low, high| if low > high { f64::NAN } else { x.max(low).min(high) }),
            (Glsl::NClamp, 3, |x, low, high| if low > high { f64::NAN } else { x.max(low).min(high) }),
        ];
        let format = scalar.format().unwrap();
        for (opcode, count, rust) in table {
            let operands = &[(scalar, &a[..]), (scalar, &b), (scalar, &c)][..count];
            let results = Program::single(opcode, scalar, operands).with_modes(&IEEE).run();
            for row in (0..ROWS).filter(|row| operands.iter().all(|(_, values)| !format.is_denormal(values[*row]))) {
                let [x, y, z] = [&a, &b, &c].map(|values| number(scalar, values[row]));
                let expected = match rust(x, y, z) {
                    value if value.is_nan() || [x, y, z][..count].iter().any(|x| !x.is_finite()) => Allowed::Any,
                    0.0 => Allowed::either_zero(format),
                    value => nearest(scalar, value),
                };
                prop_assert_eq!(results.at(row), expected, "{:?} {} {} {}", opcode, x, y, z);
            }
        }
    }

    #[test]
    fn half_packing_rounds_either_way(seed in seeds()) {
        let mut values = edgy(F32, 4 * ROWS, seed[0]);
        values.retain(|bits| (1e-4..6e4).contains(&number(F32, *bits).abs()));
        values.truncate(values.len() / 2 * 2);
        let mut program = Program::new(values.len() / 2).with_modes(&IEEE);
        let (pair, pair_type) = (program.input(F32, &values), program.vector(F32, 2));
        let packed = program.compute(Glsl::PackHalf2x16, U32, &[pair]);
        let unpacked = program.op(Glsl::UnpackHalf2x16, pair_type, &[packed]);
        let quantized = program.op(Op::QuantizeToF16, pair_type, &[pair]);
        [(packed, 1), (unpacked, 2), (quantized, 2)].into_iter().for_each(|(id, leaves)| program.output(id, leaves));
        let results = program.run();
        let halves = |index: usize| <[u64; 2]>::from(neighbours(F16, number(F32, values[index])));
        for index in 0..values.len() {
            let words = halves(index & !1).map(|low| halves(index | 1).map(|high| low | high << 16));
            let packed = Allowed::from_ranges(words.concat().into_iter().map(|word| (word, word)));
            prop_assert_eq!(results.at(index / 2), packed);
            let widened = one_of(&halves(index).map(|bits| number(F16, bits) as f32));
            prop_assert_eq!(&*results.outputs[1].get(index), &widened);
            prop_assert_eq!(&*results.outputs[2].get(index), &widened);
        }
    }
}

#[test]
fn runs_of_a_sweep_convert_as_single_values_do() {
    for rounding in [RoundingModeRTE, RoundingModeRTZ] {
        for denormals in [&[][..], &[DenormPreserve], &[ExecutionMode::DenormFlushToZero]] {
            let modes = [&[rounding, SignedZeroInfNanPreserve], denormals].concat();
            let convert =
                |values: &[u64]| Program::single(Op::FConvert, F16, &[(F32, values)]).with_modes(&modes).run();
            for binade in 0..512 {
                let run = [0, 1, 0xfff, 0x1000, 0x1001, 0x3000, 0x40_0000, 0x7f_efff, 0x7f_f000]
                    .map(|low| binade << 23 | low);
                // A NaN among the values keeps them from being taken as a run.
                let (swept, mixed) = (convert(&run), convert(&[&run[..], &[FloatFormat::F32.quiet_nan()]].concat()));
                assert!((0..run.len()).all(|row| swept.at(row) == mixed.at(row)), "{modes:?}, binade {binade}");
            }
        }
    }
}

fn unary(code: impl Into<Opcode>, value: f32) -> Allowed {
    members(Program::single(code, F32, &[(F32, &singles(&[value]))]).run().at(0))
}

#[test]
fn round_takes_a_half_either_way() {
    assert_eq!(unary(Glsl::Round, 2.5), one_of(&[2.0, 3.0]));
    assert_eq!(unary(Glsl::Round, -2.5f32.next_up()), one_of(&[-3.0]));
}

#[test]
fn the_fraction_of_a_tiny_negative_number_may_be_one() {
    assert_eq!(unary(Glsl::Fract, -1e-20), one_of(&[1f32.next_down(), 1.0]));
}

#[test]
fn quantizing_flushes_what_is_not_a_normal_half() {
    assert_eq!(unary(Op::QuantizeToF16, -3e-5), one_of(&[0.0, -0.0]));
    assert_eq!(unary(Op::QuantizeToF16, 65504.0), one_of(&[65504.0]));
    assert_eq!(unary(Op::QuantizeToF16, 65505.0), Allowed::Any);
}

#[test]
fn ldexp_is_poison_on_overflow_and_may_flush_on_a_low_exponent() {
    let (values, powers) =
        (singles(&[3.0, 3.0, 1e-30, 1024.0]), [-2, 127, 129, -127].map(|power: i32| u64::from(power as u32)));
    let results = Program::single(Glsl::Ldexp, F32, &[(F32, &values), (U32, &powers)]).run();
    let expected = [one_of(&[0.75]), Allowed::Any, Allowed::Any, one_of(&[2f32.powi(-117), 0.0, -0.0])];
    assert_eq!([0, 1, 2, 3].map(|row| members(results.at(row))), expected);
}

#[test]
fn modf_and_frexp_give_two_results_in_either_form() {
    let table = [
        (Glsl::ModfStruct, Glsl::Modf, F32, [one_of(&[-0.5]), one_of(&[-6.0])]),
        (Glsl::FrexpStruct, Glsl::Frexp, U32, [one_of(&[-0.8125]), Allowed::Exact(3)]),
    ];
    for (as_struct, through_pointer, second, expected) in table {
        let mut program = Program::new(1);
        let (value, parts) = (program.input(F32, &singles(&[-6.5])), [program.scalar(F32), program.scalar(second)]);
        let both = program.builder.type_struct(parts);
        let result = program.op(as_struct, both, &[value]);
        program.output(result, 2);
        let buffer = program.buffer(parts[1], vec![0]);
        let pointer = program.element(buffer, program.row);
        let first = program.compute(through_pointer, F32, &[value, pointer]);
        program.output(first, 1);
        let results = program.run();
        assert_eq!([results.at(0), results.at(1)], expected);
        assert_eq!([2, 1].map(|output| results.outputs[output].get(0).into_owned()), expected);
    }
}

#[test]
fn normalized_packing_clamps_scales_and_puts_the_first_component_lowest() {
    let table = [
        (Glsl::PackUnorm4x8, Glsl::UnpackUnorm4x8, &[-1.0, 0.2, 1.0, 7.0][..], 0xffff_3300, &[0.0, 0.2, 1.0, 1.0][..]),
        (
            Glsl::PackSnorm4x8,
            Glsl::UnpackSnorm4x8,
            &[-9.0, 0.0, 1.0, 0.1],
            0x0d7f_0081,
            &[-1.0, 0.0, 1.0, 13.0 / 127.0],
        ),
        (Glsl::PackUnorm2x16, Glsl::UnpackUnorm2x16, &[0.2, 2.0], 0xffff_3333, &[0.2, 1.0]),
        (Glsl::PackSnorm2x16, Glsl::UnpackSnorm2x16, &[-2.0, 1.0], 0x7fff_8001, &[-1.0, 1.0]),
    ];
    for (pack, unpack, values, word, back) in table {
        let mut program = Program::new(1);
        let (vector, vector_type) = (program.input(F32, &singles(values)), program.vector(F32, values.len()));
        let packed = program.compute(pack, U32, &[vector]);
        let unpacked = program.op(unpack, vector_type, &[packed]);
        program.output(packed, 1);
        program.output(unpacked, values.len());
        let results = program.run();
        assert_eq!(results.at(0), Allowed::Exact(word), "{pack:?}");
        for (set, bits) in results.outputs[1].iter().zip(singles(back)) {
            assert!(set.contains(bits) && !set.contains(bits + 4), "{unpack:?} {set:?}");
        }
    }
}

#[test]
fn doubles_pack_bit_for_bit_unless_they_are_not_finite() {
    let mut program = Program::new(2);
    let (words, pair) =
        (program.input(U32, &[7, 0x4000_0000, 0, FloatFormat::F64.infinity() >> 32]), program.vector(U32, 2));
    let packed = program.compute(Glsl::PackDouble2x32, F64, &[words]);
    let unpacked = program.op(Glsl::UnpackDouble2x32, pair, &[packed]);
    program.output(packed, 1);
    program.output(unpacked, 2);
    let results = program.run();
    assert_eq!([results.at(0), results.at(1)], [Allowed::Exact(0x4000_0000_0000_0007), Allowed::Any]);
    assert_eq!([0, 1].map(|index| results.outputs[1].exact(index)), [Some(7), Some(0x4000_0000)]);
}
