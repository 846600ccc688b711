//! What the flags and the edition of the specification change about `OpFDiv`.

use crate::program::{F16, F32, Program};
use crate::values::{bits_of, members, one_of, singles, spread};
use cts_gen_model::Allowed;
use cts_gen_model::float::{FloatFormat, Rounding};
use spirv::ExecutionMode::{RoundingModeRTZ, SignedZeroInfNanPreserve};
use spirv::{Decoration, FPFastMathMode as Flags, Op, Word};

/// Toward zero, 0x477fef00 * (1 / 0x3f7ff001) is this, which is 3 ULP from the quotient.
const BY_RECIPROCAL: u64 = 0x477f_fefc;

fn allows_the_reciprocal(decorate: impl FnOnce(&mut Program, Word)) -> bool {
    let mut program = Program::new(1).with_modes(&[RoundingModeRTZ]);
    let ids = [0x477f_ef00, 0x3f7f_f001].map(|bits| program.input(F32, &[bits]));
    let quotient = program.compute(Op::FDiv, F32, &ids);
    decorate(&mut program, quotient);
    program.output(quotient, 1);
    let allowed = program.run().at(0);
    assert!(allowed.contains(BY_RECIPROCAL + 3) && !allowed.contains(BY_RECIPROCAL - 4), "{allowed:x?}");
    allowed.contains(BY_RECIPROCAL)
}

#[test]
fn the_reciprocal_is_allowed_by_default_and_by_its_flag() {
    let transform = Flags::ALLOW_TRANSFORM | Flags::ALLOW_REASSOC | Flags::ALLOW_CONTRACT;
    assert!(allows_the_reciprocal(|_, _| {}));
    assert!(allows_the_reciprocal(|program, _| program.default_flags(Flags::ALLOW_RECIP)));
    assert!(allows_the_reciprocal(|program, id| program.own_flags(id, Flags::ALLOW_RECIP)));
    assert!(allows_the_reciprocal(|program, id| program.own_flags(id, transform)));
    assert!(!allows_the_reciprocal(|program, id| program.builder.decorate(id, Decoration::NoContraction, [])));
    assert!(!allows_the_reciprocal(|program, id| program.own_flags(id, Flags::ALLOW_CONTRACT)));
    assert!(!allows_the_reciprocal(|program, _| program.default_flags(Flags::NONE)));
}

#[test]
fn the_bound_is_that_of_the_quotient_and_of_every_reciprocal_within_its_own() {
    let format = FloatFormat::F16;
    let [a, b] = [1, 2].map(|seed| spread(format, (0.1, 90.0), 500, seed));
    let results = Program::single(Op::FDiv, F16, &[(F16, &a), (F16, &b)]).run();
    let within_the_bound = |exact: f64| {
        let nearest = bits_of(format, exact);
        (nearest - 6..nearest + 6).filter(move |bits| (format.to_f64(*bits) - exact).abs() <= 2.5 * format.ulp(exact))
    };
    for row in 0..a.len() {
        let (x, y) = (format.to_f64(a[row]), format.to_f64(b[row]));
        let products = within_the_bound(1.0 / y).flat_map(|reciprocal| {
            [Rounding::TowardZero, Rounding::AwayFromZero].map(|to| format.round_f64(x * format.to_f64(reciprocal), to))
        });
        let all: Vec<u64> = products.chain(within_the_bound(x / y)).collect();
        let expected = Allowed::between(*all.iter().min().unwrap(), *all.iter().max().unwrap());
        assert_eq!(members(results.at(row)), expected, "{x} / {y}");
    }
}

#[test]
fn the_reciprocal_of_the_largest_divisor_may_be_flushed() {
    let [a, b] = [1e38, 2f32.powi(126)].map(|value| singles(&[value]));
    let program = || Program::single(Op::FDiv, F32, &[(F32, &a), (F32, &b)]);
    assert!(program().run().at(0).contains(0));
    assert!(!program().with_flags(Flags::NONE).run().at(0).contains(0));
}

#[test]
fn special_values_count_only_since_the_specification_has_said_so() {
    let [a, b] = [[1.0, f32::NAN, 6.0], [0.0, 1.0, 3.0]].map(|values| singles(&values));
    let run = |opcode, predates_1_3_296| {
        let mut program = Program::single(opcode, F32, &[(F32, &a), (F32, &b)]);
        program.environment.predates_1_3_296 = predates_1_3_296;
        let results = program.with_modes(&[SignedZeroInfNanPreserve]).run();
        [0, 1, 2].map(|row| results.at(row))
    };
    let [infinite, nan, two] = run(Op::FDiv, false);
    assert_eq!([infinite, nan], [one_of(&[f32::MAX, f32::INFINITY]), Allowed::any_nan(FloatFormat::F32)]);
    assert_eq!(run(Op::FDiv, true), [Allowed::Any, Allowed::Any, two]);
    assert_eq!(run(Op::FMul, true), run(Op::FMul, false));
}
