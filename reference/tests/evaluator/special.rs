//! Zeros, infinities and NaNs under SPV_KHR_float_controls2.

use crate::program::{F32, Program};
use crate::values::{members, one_of, singles};
use cts_gen_model::Allowed;
use cts_gen_model::float::FloatFormat;
use cts_gen_spirv::opcode::Opcode;
use spirv::ExecutionMode::SignedZeroInfNanPreserve;
use spirv::{FPFastMathMode as Flags, GlslStd450Op as Glsl, Op};

const INF: f32 = f32::INFINITY;
const NAN: f32 = f32::NAN;

fn program(code: impl Into<Opcode>, values: &[f32]) -> Program {
    let bits = singles(values);
    Program::single(code, F32, &bits.chunks(1).map(|bits| (F32, bits)).collect::<Vec<_>>())
}

#[track_caller]
fn check(code: impl Into<Opcode> + Copy, values: &[f32], result: f32) {
    let expected = match result {
        _ if result.is_nan() => Allowed::any_nan(FloatFormat::F32),
        _ if result.is_infinite() => one_of(&[result, f32::MAX.copysign(result)]),
        _ => one_of(&[result]),
    };
    let what = format!("{:?} of {values:?}", code.into());
    assert_eq!(members(program(code, values).with_flags(Flags::NONE).run().at(0)), expected, "{what}");
    // Without the extension nothing promises as much.
    let usual = program(code, values).with_modes(&[SignedZeroInfNanPreserve]).run().at(0);
    assert!(expected.is_subset_of(&usual) && usual != expected, "{what}");
}

#[test]
fn division() {
    for [x, y] in [[1.0, -INF], [0.0, INF], [-0.0, INF], [INF, INF], [-0.0, 1.0], [0.0, -5.0]] {
        check(Op::FDiv, &[x, y], x / y);
    }
    // Vulkan calls it poison, and the CTS leaves it out.
    assert!(program(Op::FDiv, &[0.0, 0.0]).with_flags(Flags::NONE).run().at(0).is_any());
}

#[test]
fn functions_agree_with_the_host() {
    type Function = fn(f32) -> f32;
    let table: [(Glsl, Function, &[f32]); _] = [
        (Glsl::Sqrt, f32::sqrt, &[0.0, -0.0, -1.0]),
        (Glsl::InverseSqrt, |x| 1.0 / x.sqrt(), &[0.0, -0.0, -1.0]),
        (Glsl::Log, f32::ln, &[0.0, -0.0, -1.0]),
        (Glsl::Log2, f32::log2, &[0.0, -0.0, -1.0]),
        (Glsl::Exp, f32::exp, &[]),
        (Glsl::Exp2, f32::exp2, &[]),
        (Glsl::Sin, f32::sin, &[]),
        (Glsl::Cos, f32::cos, &[]),
        (Glsl::Tan, f32::tan, &[]),
        (Glsl::Asin, f32::asin, &[]),
        (Glsl::Acos, f32::acos, &[]),
        (Glsl::Sinh, f32::sinh, &[]),
        (Glsl::Cosh, f32::cosh, &[]),
        (Glsl::Tanh, f32::tanh, &[]),
        (Glsl::Asinh, f32::asinh, &[]),
        (Glsl::Acosh, f32::acosh, &[]),
        (Glsl::Atanh, f32::atanh, &[]),
    ];
    for (op, function, finite) in table {
        finite.iter().chain(&[INF, -INF, NAN]).for_each(|&x| check(op, &[x], function(x)));
    }
}

#[test]
fn each_flag_takes_its_own_promise_away() {
    let root = |x: f32, flags| members(program(Glsl::Sqrt, &[x]).with_flags(flags).run().at(0));
    assert_eq!(root(-0.0, Flags::NSZ), one_of(&[0.0, -0.0]));
    // The formula passes through an infinity.
    assert_eq!(root(0.0, Flags::NOT_INF), Allowed::Any);
    assert_eq!(root(-1.0, Flags::NOT_NAN), Allowed::Any);
    assert_eq!(root(4.0, Flags::NONE), root(4.0, Flags::NOT_INF));
}
