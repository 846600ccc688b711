//! Atomics, alone and contended.

use crate::memory::barrier;
use crate::program::{F16, F32, Program, Results, U32};
use crate::values::{bits_of, edgy, members, one_of, singles};
use cts_gen_model::Allowed;
use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;
use cts_gen_reference::Error;
use spirv::{ExecutionModel, MemorySemantics, Op, Scope, StorageClass, Word};

const I64: Scalar = Scalar::Int { width: 64, signed: true };

fn atomic(program: &mut Program, opcode: Op, type_id: Word, pointer: Word, scope: Scope, values: &[Word]) -> Word {
    let (scope, relaxed) = (program.constant(U32, scope as u64), program.constant(U32, 0));
    let semantics = vec![relaxed; if opcode == Op::AtomicCompareExchange { 2 } else { 1 }];
    program.op(opcode, type_id, &[&[pointer, scope], &semantics[..], values].concat())
}

/// Every row updates one element, which starts as `start`.
fn contended(opcode: Op, scalar: Scalar, start: &[u64], values: &[u64], scope: Scope) -> (Program, Word) {
    let mut program = Program::new(values.len() / start.len());
    let (type_id, zero) = (program.vector(scalar, start.len()), program.constant(U32, 0));
    let (buffer, value) = (program.buffer(type_id, start.to_vec()), program.input(scalar, values));
    let pointer = program.element(buffer, zero);
    let old = atomic(&mut program, opcode, type_id, pointer, scope, &[value]);
    (program, old)
}

fn is_refused(results: Result<Results, Error>) -> bool {
    matches!(results, Err(Error::OrderDependent(_)))
}

type Update = fn(i64, i64) -> i64;

const COMMUTING: [(Op, Update); 9] = [
    (Op::AtomicIAdd, i64::wrapping_add),
    (Op::AtomicISub, i64::wrapping_sub),
    (Op::AtomicSMin, i64::min),
    (Op::AtomicSMax, i64::max),
    (Op::AtomicUMin, |a, b| (a as u64).min(b as u64) as i64),
    (Op::AtomicUMax, |a, b| (a as u64).max(b as u64) as i64),
    (Op::AtomicAnd, |a, b| a & b),
    (Op::AtomicOr, |a, b| a | b),
    (Op::AtomicXor, |a, b| a ^ b),
];

#[test]
fn alone_an_atomic_returns_the_old_value_and_stores_the_new() {
    let others: [(Op, Update); _] = [
        (Op::AtomicExchange, |_, b| b),
        (Op::AtomicIIncrement, |a, _| a.wrapping_add(1)),
        (Op::AtomicIDecrement, |a, _| a.wrapping_sub(1)),
        (Op::AtomicLoad, |a, _| a),
        (Op::AtomicCompareExchange, |a, b| if a == 1 { b } else { a }),
    ];
    for scalar in [U32, I64] {
        let [cells, values] = [1, 2].map(|seed| edgy(scalar, 500, seed));
        for (opcode, rust) in COMMUTING.into_iter().chain(others) {
            let mut program = Program::new(500);
            let type_id = program.scalar(scalar);
            let buffer = program.buffer(type_id, cells.clone());
            let (pointer, operands) =
                (program.element(buffer, program.row), [program.input(scalar, &values), program.constant(scalar, 1)]);
            let count = match opcode {
                Op::AtomicCompareExchange => 2,
                Op::AtomicIIncrement | Op::AtomicIDecrement | Op::AtomicLoad => 0,
                _ => 1,
            };
            let old = atomic(&mut program, opcode, type_id, pointer, Scope::Device, &operands[..count]);
            let new = program.op(Op::Load, type_id, &[pointer]);
            [old, new].into_iter().for_each(|id| program.output(id, 1));
            let results = program.run();
            let update =
                |(a, b): (&u64, &u64)| rust(scalar.sign_extend(*a), scalar.sign_extend(*b)) as u64 & scalar.mask();
            let last = results.outputs.len() - 1;
            assert_eq!(results.exact(last - 1), cells, "{opcode:?}");
            assert_eq!(results.exact(last), cells.iter().zip(&values).map(update).collect::<Vec<_>>(), "{opcode:?}");
        }
    }
}

#[test]
fn an_atomic_store_is_a_store() {
    let mut program = Program::new(3);
    let int = program.scalar(U32);
    let buffer = program.buffer(int, vec![9; 3]);
    let pointer = program.element(buffer, program.row);
    let [scope, relaxed] = [Scope::Device as u64, 0].map(|number| program.constant(U32, number));
    program.builder.atomic_store(pointer, scope, relaxed, program.row).unwrap();
    assert_eq!(program.run().exact(0), [0, 1, 2]);
}

#[test]
fn contended_updates_that_commute_have_one_result() {
    let values = edgy(I64, 3000, 1);
    for (opcode, rust) in COMMUTING {
        let expected = values.iter().fold(77, |all, value| rust(all, *value as i64));
        assert_eq!(contended(opcode, I64, &[77], &values, Scope::Device).0.run().exact(0), [expected as u64]);
    }
}

#[test]
fn contention_is_refused_where_the_order_shows() {
    let (mut reading, old) = contended(Op::AtomicIAdd, U32, &[0], &[1, 2], Scope::Device);
    reading.output(old, 1);
    assert!(is_refused(reading.try_run()));
    assert!(is_refused(contended(Op::AtomicExchange, U32, &[0], &[1, 2], Scope::Device).0.try_run()));
    assert!(is_refused(contended(Op::AtomicIAdd, U32, &[0], &[1, 2], Scope::Workgroup).0.try_run()));

    let (mut mixed, _) = contended(Op::AtomicIAdd, U32, &[0], &[1, 2], Scope::Device);
    let (int, zero) = (mixed.scalar(U32), mixed.constant(U32, 0));
    let (pointer, row) = (mixed.element(mixed.buffers[0].0, zero), mixed.row);
    atomic(&mut mixed, Op::AtomicXor, int, pointer, Scope::Device, &[row]);
    assert!(is_refused(mixed.try_run()));
}

#[test]
fn a_graphics_stage_may_not_count() {
    let mut program = Program::for_stage(ExecutionModel::Vertex, 1);
    let int = program.scalar(U32);
    let buffer = program.buffer(int, vec![0]);
    let pointer = program.element(buffer, program.row);
    atomic(&mut program, Op::AtomicIIncrement, int, pointer, Scope::Device, &[]);
    assert!(is_refused(program.try_run()));
}

#[test]
fn a_workgroup_adds_up_between_barriers() {
    let mut program = Program::new(4096);
    program.group_size = 4;
    let (int, zero) = (program.scalar(U32), program.constant(U32, 0));
    let (total, place) = (program.global(StorageClass::Workgroup, int), program.with_number(Op::UMod, program.row, 4));
    let (is_first, row) = (program.is_below(place, 1), program.row);
    let order = MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::ACQUIRE_RELEASE;
    program.when(is_first, |program| program.store(total, zero));
    barrier(&mut program, Scope::Workgroup, order);
    atomic(&mut program, Op::AtomicIAdd, int, total, Scope::Workgroup, &[row]);
    barrier(&mut program, Scope::Workgroup, order);
    let sum = program.int(Op::Load, &[total]);
    program.output(sum, 1);
    assert_eq!(program.run().exact(0), (0..4096).map(|row| row / 4 * 16 + 6).collect::<Vec<u64>>());
}

#[test]
fn half_vectors_are_updated_component_by_component() {
    let halves = |values: &[f64]| values.iter().map(|value| bits_of(FloatFormat::F16, *value)).collect::<Vec<_>>();
    let (start, values) = (halves(&[0.0, 0.5]), halves(&[1.0, -4.0, 2000.0, 3.5, -7.0, 0.25]));
    let table =
        [(Op::AtomicFAddEXT, [1994.0, 0.25]), (Op::AtomicFMinEXT, [-7.0, -4.0]), (Op::AtomicFMaxEXT, [2000.0, 3.5])];
    for (opcode, expected) in table {
        assert_eq!(contended(opcode, F16, &start, &values, Scope::Device).0.run().exact(0), halves(&expected));
    }
}

#[test]
fn float_additions_contend_only_if_no_order_rounds() {
    let add = |values: &[f32]| {
        contended(Op::AtomicFAddEXT, F32, &singles(&[1.0]), &singles(values), Scope::Device).0.try_run()
    };
    assert_eq!(members(add(&[1e-10]).unwrap().at(0)), one_of(&[1.0, 1f32.next_up()]));
    assert_eq!(add(&[2.0, -3.0]).unwrap().at(0), Allowed::either_zero(FloatFormat::F32));
    // In this order nothing rounds, but the two large ones may come first.
    let large = 12_000_000.0;
    assert!(is_refused(add(&[large, -large, large, -large])));
}
