//! The wider sets of the Khronos CTS, which only explain failures.

use crate::program::{F32, Program, U32};
use crate::values::{members, singles};
use cts_gen_model::Allowed;
use spirv::ExecutionMode::DenormPreserve;
use spirv::{GlslStd450Op as Glsl, Op};

/// By the specification, and by the CTS.
fn both(program: impl Fn() -> Program) -> [Allowed; 2] {
    [false, true].map(|as_cts| {
        let mut program = program();
        program.environment.as_cts = as_cts;
        members(program.run().at(0))
    })
}

#[test]
fn a_bound_is_rounded_outward_unless_it_ends_on_a_float() {
    let logarithm = |op, x: f32| both(|| Program::single(op, F32, &[(F32, &singles(&[x]))]));
    let expected = [Allowed::between(0xbf6b_523b, 0xbf6b_5240), Allowed::between(0xbf6b_523a, 0xbf6b_5241)];
    assert_eq!(logarithm(Glsl::Log, 0.398_828_57), expected);
    let [strict, lenient] = logarithm(Glsl::Log2, 8.0);
    assert_eq!(strict, lenient);
    let [strict, lenient] = logarithm(Glsl::Sqrt, 3.0);
    assert!(!lenient.is_subset_of(&strict) && !lenient.contains(singles(&[1.7321])[0]));
}

#[test]
fn a_denormal_operand_is_any_number_from_zero_to_itself() {
    let product = |b: f32| Program::single(Op::FMul, F32, &[(F32, &[4]), (F32, &singles(&[b]))]);
    assert_eq!(both(|| product(8.0)).map(|set| set.contains(4)), [false, true]);
    assert_eq!(both(|| product(0.0)).map(|set| set.contains(4)), [false, false]);
    assert_eq!(both(|| product(8.0).with_modes(&[DenormPreserve])), [Allowed::Exact(32), Allowed::Exact(32)]);
    let significand = both(|| {
        let mut program = Program::new(1);
        let (value, parts) = (program.input(F32, &[1]), [program.scalar(F32), program.scalar(U32)]);
        let pair = program.builder.type_struct(parts);
        let result = program.op(Glsl::FrexpStruct, pair, &[value]);
        program.output(result, 2);
        program
    });
    for (value, by_the_cts) in [(4.7e-38, true), (0.75, true), (1.0, false), (-0.5, false)] {
        assert_eq!(significand.each_ref().map(|set| set.contains(singles(&[value])[0])), [false, by_the_cts]);
    }
}
