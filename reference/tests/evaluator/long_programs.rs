//! Floats that pass through many instructions, loops, calls and memory.

use crate::program::{F16, F32, Program, U32};
use crate::values::{bits_of, members, one_of, singles, spread};
use cts_gen_model::Allowed;
use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::opcode::Opcode;
use spirv::{Decoration, GlslStd450Op as Glsl, LoopControl, Op, StorageClass, Word};

/// A program, and a value of it that is the sum of two inputs.
fn with_sum(a: f32, b: f32) -> (Program, Word) {
    let mut program = Program::new(1);
    let ids = [a, b].map(|value| program.input(F32, &singles(&[value])));
    let sum = program.compute(Op::FAdd, F32, &ids);
    (program, sum)
}

fn number(program: &mut Program, value: f32) -> Word {
    program.constant(F32, value.to_bits().into())
}

fn result(mut program: Program, id: Word) -> Allowed {
    program.output(id, 1);
    members(program.run().at(0))
}

/// An instruction on a + b and some constants.
fn of_sum(code: impl Into<Opcode>, scalar: Scalar, [a, b]: [f32; 2], others: &[f32]) -> Allowed {
    let (mut program, sum) = with_sum(a, b);
    let ids: Vec<Word> = [sum].into_iter().chain(others.iter().map(|value| number(&mut program, *value))).collect();
    let id = program.compute(code, scalar, &ids);
    result(program, id)
}

#[track_caller]
fn assert_near(set: &Allowed, value: f64, error: f64) {
    let within = Allowed::floats_within(FloatFormat::F32, value - error, value + error).unwrap();
    let holds = set.contains(bits_of(FloatFormat::F32, value));
    assert!(holds && set.is_subset_of(&within), "{value} ± {error} is not {}", set.describe(F32));
}

/// What `passes` of `step` make of `start`, which a phi carries round a loop.
fn repeat(program: &mut Program, start: Word, passes: u64, step: impl Fn(&mut Program, Word) -> Word) -> Word {
    let [before, head, done, value, count, next_value, next_count] = program.ids();
    let (single, whole, zero) = (program.scalar(F32), program.scalar(U32), program.constant(U32, 0));
    program.builder.branch(before).unwrap();
    program.block(before);
    program.builder.branch(head).unwrap();
    program.block(head);
    program.builder.phi(single, Some(value), [(start, before), (next_value, head)]).unwrap();
    program.builder.phi(whole, Some(count), [(zero, before), (next_count, head)]).unwrap();
    let (stepped, counted) = (step(program, value), program.with_number(Op::IAdd, count, 1));
    program.builder.copy_object(single, Some(next_value), stepped).unwrap();
    program.builder.copy_object(whole, Some(next_count), counted).unwrap();
    let more = program.is_below(next_count, passes);
    program.builder.loop_merge(done, head, LoopControl::NONE, []).unwrap();
    program.builder.branch_conditional(more, head, done, []).unwrap();
    program.block(done);
    next_value
}

#[test]
fn a_comparison_is_exact_where_the_interval_decides_it() {
    let compare = |op: Op, operands, limit| of_sum(op, Scalar::Bool, operands, &[limit]);
    assert_eq!(compare(Op::FOrdGreaterThan, [1.0, 2.0], 0.5), Allowed::Exact(1));
    assert_eq!(compare(Op::FUnordLessThanEqual, [0.1, 0.2], 0.29), Allowed::Exact(0));
    assert_eq!(compare(Op::FOrdEqual, [1.0, 2.0], 3.0), Allowed::Exact(1));
    assert_eq!(compare(Op::FOrdNotEqual, [0.1, 0.2], 0.4), Allowed::Exact(1));
    assert_eq!(compare(Op::FOrdLessThan, [0.1, 0.2], 0.3), Allowed::between(0, 1));
    assert_eq!(compare(Op::FOrdEqual, [0.1, 0.2], 0.3), Allowed::between(0, 1));
    assert_eq!(compare(Op::FOrdLessThan, [f32::MAX, f32::MAX], 0.3), Allowed::Any);
    assert_eq!(of_sum(Op::IsNan, Scalar::Bool, [0.1, 0.2], &[]), Allowed::Exact(0));
}

#[test]
fn a_conversion_to_an_integer_takes_each_that_the_interval_reaches() {
    let signed = Scalar::signed(32);
    assert_eq!(of_sum(Op::ConvertFToS, signed, [-1.1, -2.2], &[]), Allowed::Exact(u64::from(-3i32 as u32)));
    assert_eq!(of_sum(Op::ConvertFToU, U32, [2.9, 0.1], &[]), Allowed::between(2, 3));
    for operands in [[0.1, -0.1], [3e9, 3e9], [-1.1, -2.2]] {
        let (mut program, sum) = with_sum(operands[0], operands[1]);
        let whole = program.compute(Op::ConvertFToU, U32, &[sum]);
        program.output(whole, 1);
        assert_eq!(program.run().undefined_rows(), [0], "{operands:?}");
    }
}

#[test]
fn whole_number_functions_are_exact_away_from_their_steps() {
    let function = |op: Glsl, operands| of_sum(op, F32, operands, &[]);
    assert_eq!(function(Glsl::Floor, [1.5, 1.1]), one_of(&[2.0]));
    assert_eq!(function(Glsl::Ceil, [1.5, 1.1]), one_of(&[3.0]));
    assert_eq!(function(Glsl::FSign, [-1.5, 1.1]), one_of(&[-1.0]));
    assert!(one_of(&[2.0, 3.0]).is_subset_of(&function(Glsl::Floor, [2.9, 0.1])));
    assert!(one_of(&[2.0, 3.0]).is_subset_of(&function(Glsl::Round, [1.5, 1.0])));
    assert!(one_of(&[0.0, 1f32.next_down()]).is_subset_of(&function(Glsl::Fract, [2.9, 0.1])));
}

#[test]
fn what_may_be_poison_is_unconstrained() {
    for op in [Glsl::Sqrt, Glsl::InverseSqrt, Glsl::Log, Glsl::Acosh] {
        assert_eq!(of_sum(op, F32, [0.1, -0.1], &[]), Allowed::Any, "{op:?}");
    }
    assert_eq!(of_sum(Glsl::Sin, F32, [3.0, 0.2], &[]), Allowed::Any);
    assert_eq!(of_sum(Glsl::FClamp, F32, [0.1, 0.2], &[2.0, 1.0]), Allowed::Any);
    assert_eq!(of_sum(Op::FDiv, F32, [0.1, 0.2], &[0.0]), Allowed::Any);
    assert_eq!(of_sum(Op::FMul, F32, [f32::INFINITY, 0.2], &[0.0]), Allowed::Any);
    // The terms overflow if the product is distributed.
    assert_eq!(of_sum(Op::FMul, F32, [1e30, -1e30], &[1e10]), Allowed::Any);
}

/// Each operand is x + 0, whose estimate must hold all that the instruction allows for x itself, and little more.
#[test]
fn each_instruction_keeps_its_bound_for_computed_operands() {
    use Glsl::*;
    let unary = [
        RoundEven,
        Round,
        Trunc,
        Floor,
        Ceil,
        Fract,
        FAbs,
        FSign,
        Radians,
        Degrees,
        Sin,
        Cos,
        Tan,
        Asin,
        Acos,
        Atan,
        Sinh,
        Cosh,
        Tanh,
        Asinh,
        Atanh,
        Exp,
        Exp2,
        Log,
        Log2,
        Sqrt,
        InverseSqrt,
        Normalize,
    ];
    let binary = [Atan2, Pow, FMin, FMax, NMin, NMax, Step, Cross, Reflect];
    let ternary = [FClamp, NClamp, FMix, SmoothStep, Fma, FaceForward];
    // With the components of each operand, and of the result.
    let mut all: Vec<(Opcode, Vec<usize>, usize)> = Vec::new();
    for (ops, count) in [(&unary[..], 1), (&binary, 2), (&ternary, 3)] {
        all.extend(ops.iter().map(|op| ((*op).into(), vec![3; count], 3)));
    }
    all.extend([Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FRem, Op::FMod].map(|op| (op.into(), vec![3, 3], 3)));
    all.extend([Op::FNegate, Op::QuantizeToF16].map(|op| (op.into(), vec![3], 3)));
    all.extend([(Op::Dot.into(), vec![3, 3], 1), (Op::VectorTimesScalar.into(), vec![3, 1], 3)]);
    all.extend([(Length.into(), vec![3], 1), (Distance.into(), vec![3, 3], 1), (Refract.into(), vec![3, 3, 1], 3)]);
    const ROWS: usize = 16;
    for (code, operands, leaves) in all {
        let mut program = Program::new(ROWS);
        let (mut given, mut computed) = (Vec::new(), Vec::new());
        for (index, count) in operands.into_iter().enumerate() {
            let ends = [(0.55, 0.9), (0.1, 0.3), (0.35, 0.5)][index];
            let ends = if code == SmoothStep.into() { [(0.1, 0.2), (0.8, 0.9), (0.0, 1.0)][index] } else { ends };
            let value = program.input(F32, &spread(FloatFormat::F32, ends, ROWS * count, index as u64));
            let (zero, type_id) = (program.input(F32, &vec![0; ROWS * count]), program.vector(F32, count));
            given.push(value);
            computed.push(program.op(Op::FAdd, type_id, &[value, zero]));
        }
        let type_id = program.vector(F32, leaves);
        for ids in [given, computed] {
            let id = program.op(code, type_id, &ids);
            program.output(id, leaves);
        }
        let outputs = program.run().outputs;
        for (own, estimated) in outputs[0].iter().zip(outputs[1].iter()) {
            let shown = format!("{code:?}: {} and {}", own.describe(F32), estimated.describe(F32));
            assert!(own.is_subset_of(&estimated) && !estimated.is_any(), "{shown}");
            let middle = own.ideal().unwrap_or(FloatFormat::F32.to_f64(own.ranges().next().unwrap().0));
            assert!(
                estimated
                    .is_subset_of(&Allowed::floats_within(FloatFormat::F32, middle - 0.01, middle + 0.01).unwrap()),
                "{shown}"
            );
        }
    }
}

#[test]
fn a_matrix_product_of_computed_values_is_exact_for_small_whole_numbers() {
    let mut program = Program::new(1);
    let column = program.vector(F32, 2);
    let matrix = program.builder.type_matrix(column, 2);
    let m = program.input_of(matrix, &singles(&[1.0, 2.0, 3.0, 4.0]));
    let v = program.input(F32, &singles(&[5.0, 6.0]));
    let square = program.op(Op::MatrixTimesMatrix, matrix, &[m, m]);
    let [right, left] = [(Op::MatrixTimesVector, [square, v]), (Op::VectorTimesMatrix, [v, square])]
        .map(|(op, ids)| program.op(op, column, &ids));
    let outer = program.op(Op::OuterProduct, matrix, &[right, left]);
    program.output(outer, 4);
    assert_eq!(program.run().exact(0), singles(&[125.0 * 95.0, 182.0 * 95.0, 125.0 * 207.0, 182.0 * 207.0]));
}

#[test]
fn a_sum_may_have_any_length() {
    for decorated in [false, true] {
        let mut program = Program::new(1);
        let tenth = program.input(F32, &singles(&[0.1]));
        let total = repeat(&mut program, tenth, 9_999, |program, total| {
            let sum = program.compute(Op::FAdd, F32, &[total, tenth]);
            if decorated {
                program.builder.decorate(sum, Decoration::NoContraction, []);
            }
            sum
        });
        let set = result(program, total);
        assert_near(&set, 1000.0, 1.3);
        assert!(set.contains((0..10_000).fold(0f32, |total, _| total + 0.1).to_bits().into()));
    }
}

#[test]
fn a_loop_may_use_its_value_twice() {
    let mut program = Program::new(1);
    let [start, rate] = [1.0, 0.001].map(|value| program.input(F32, &singles(&[value])));
    let grown = repeat(&mut program, start, 500, |program, x| {
        let interest = program.compute(Op::FMul, F32, &[x, rate]);
        program.compute(Op::FAdd, F32, &[x, interest])
    });
    assert_near(&result(program, grown), 1.001f64.powi(500), 0.02);
}

#[test]
fn newtons_iterations_stay_narrow() {
    let (mut program, a) = with_sum(1.1, 0.9);
    let (half, two) = (number(&mut program, 0.5), number(&mut program, 2.0));
    let root = repeat(&mut program, a, 6, |program, x| {
        let quotient = program.compute(Op::FDiv, F32, &[a, x]);
        let sum = program.compute(Op::FAdd, F32, &[x, quotient]);
        program.compute(Op::FMul, F32, &[sum, half])
    });
    let reciprocal = repeat(&mut program, half, 5, |program, x| {
        let product = program.compute(Op::FMul, F32, &[a, x]);
        let factor = program.compute(Op::FSub, F32, &[two, product]);
        program.compute(Op::FMul, F32, &[x, factor])
    });
    [root, reciprocal].into_iter().for_each(|id| program.output(id, 1));
    let outputs = program.run().outputs;
    assert_near(&outputs[0].get(0), 2f64.sqrt(), 1e-4);
    assert_near(&outputs[1].get(0), 0.5, 0.02);
}

/// 1e8 + 1 keeps its terms however it is moved, so taking 1e8 from it may give 1.
#[test]
fn moves_keep_the_terms_of_a_sum() {
    type Move = fn(&mut Program, Word) -> Word;
    fn through(program: &mut Program, class: StorageClass, x: Word) -> Word {
        let single = program.scalar(F32);
        let variable = program.global(class, single);
        program.store(variable, x);
        program.compute(Op::Load, F32, &[variable])
    }
    let moves: [Move; 6] = [
        |program, x| through(program, StorageClass::Private, x),
        |program, x| through(program, StorageClass::Workgroup, x),
        |program, x| repeat(program, x, 3, |_, x| x),
        |program, x| {
            let bits = program.compute(Op::Bitcast, U32, &[x]);
            program.compute(Op::Bitcast, F32, &[bits])
        },
        |program, x| {
            let (pair, other) = (program.vector(F32, 2), number(program, 5.0));
            let both = program.op(Op::CompositeConstruct, pair, &[x, other]);
            program.compute(Op::VectorExtractDynamic, F32, &[both, program.row])
        },
        |program, x| {
            let (is_first, other) = (program.is_below(program.row, 1), number(program, 5.0));
            program.compute(Op::Select, F32, &[is_first, x, other])
        },
    ];
    for (index, moved) in moves.into_iter().enumerate() {
        let (mut program, sum) = with_sum(1e8, 1.0);
        let (moved, large) = (moved(&mut program, sum), number(&mut program, 1e8));
        let difference = program.compute(Op::FSub, F32, &[moved, large]);
        let set = result(program, difference);
        assert!(one_of(&[0.0, 1.0, 8.0]).is_subset_of(&set), "move {index}");
        assert_near(&set, 1.0, 25.0);
    }
}

#[test]
fn each_lane_has_a_history_of_its_own() {
    let mut program = Program::new(2);
    let [large, small] = [1e8, 1.0].map(|value| program.input(F32, &singles(&[value; 2])));
    let single = program.scalar(F32);
    let variable = program.global(StorageClass::Private, single);
    program.store(variable, large);
    let is_first = program.is_below(program.row, 1);
    program.when(is_first, |program| {
        let sum = program.compute(Op::FAdd, F32, &[large, small]);
        program.store(variable, sum);
    });
    let loaded = program.compute(Op::Load, F32, &[variable]);
    let difference = program.compute(Op::FSub, F32, &[loaded, large]);
    program.output(difference, 1);
    let results = program.run();
    assert_near(&results.at(0), 1.0, 25.0);
    assert_eq!(results.at(1), one_of(&[0.0, -0.0]));
}

#[test]
fn an_undecided_select_allows_both_arms_and_goes_on() {
    let (mut program, sum) = with_sum(0.1, 0.2);
    let [limit, other, ten] = [0.3, 0.5, 10.0].map(|value| number(&mut program, value));
    let is_less = program.compute(Op::FOrdLessThan, Scalar::Bool, &[sum, limit]);
    let chosen = program.compute(Op::Select, F32, &[is_less, sum, other]);
    let product = program.compute(Op::FMul, F32, &[chosen, ten]);
    let set = result(program, product);
    assert!(one_of(&[3.0, 5.0]).is_subset_of(&set));
    assert_near(&set, 4.0, 1.001);
}

#[test]
fn conversions_and_packing_take_computed_values() {
    let (mut program, sum) = with_sum(0.1, 0.2);
    let (pair, half) = (program.vector(F32, 2), program.compute(Op::FConvert, F16, &[sum]));
    let square = program.compute(Op::FMul, F32, &[sum, sum]);
    let both = program.op(Op::CompositeConstruct, pair, &[sum, square]);
    let packed = program.compute(Glsl::PackUnorm2x16, U32, &[both]);
    [half, packed].into_iter().for_each(|id| program.output(id, 1));
    let outputs = program.run().outputs;
    assert_eq!(members(outputs[0].get(0).into_owned()), Allowed::between(0x34cc, 0x34cd));
    // 0.3 * 65535 is 19660.5, and 0.09 * 65535 is 5898.15.
    assert_eq!(*outputs[1].get(0), Allowed::between(5898 << 16 | 19660, 5898 << 16 | 19661));
}
