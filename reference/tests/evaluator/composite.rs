//! Composites, shuffles, selects and bitcasts.

use crate::program::{F16, F32, Program, U32};
use crate::values::{members, singles};
use cts_gen_model::Allowed;
use cts_gen_model::scalar::Scalar;
use spirv::Op;

#[test]
fn nested_parts_are_extracted_and_inserted() {
    let mut program = Program::new(1);
    let (int, pair, two) = (program.scalar(U32), program.vector(U32, 2), program.constant(U32, 2));
    let array = program.builder.type_array(pair, two);
    let record = program.builder.type_struct([int, array]);
    let (first, rest) = (program.input(U32, &[1]), program.input_of(array, &[2, 3, 4, 5]));
    let whole = program.op(Op::CompositeConstruct, record, &[first, rest]);
    let part = program.builder.composite_extract(pair, None, whole, [1, 1]).unwrap();
    let changed = program.builder.composite_insert(record, None, first, whole, [1, 0, 1]).unwrap();
    let null = program.builder.constant_null(record);
    [(part, 2), (changed, 5), (null, 5)].into_iter().for_each(|(id, leaves)| program.output(id, leaves));
    let results = program.run();
    assert_eq!([0, 1, 2].map(|output| results.exact(output)), [vec![4, 5], vec![1, 2, 1, 4, 5], vec![0; 5]]);
}

#[test]
fn a_shuffle_picks_from_both_vectors_or_from_neither() {
    let mut program = Program::new(1);
    let (left, right, triple) = (program.input(U32, &[1, 2]), program.input(U32, &[3, 4, 5]), program.vector(U32, 3));
    let shuffled = program.builder.vector_shuffle(triple, None, left, right, [4, u32::MAX, 1]).unwrap();
    program.output(shuffled, 3);
    let results = program.run();
    assert_eq!([0, 1, 2].map(|index| results.at(index)), [Allowed::Exact(5), Allowed::Any, Allowed::Exact(2)]);
}

#[test]
fn a_dynamic_index_must_lie_within_the_vector() {
    for inserts in [false, true] {
        let mut program = Program::new(3);
        let (vector, pair, row) = (program.input(U32, &[10, 11, 12, 13, 14, 15]), program.vector(U32, 2), program.row);
        let (id, expected) = match inserts {
            true => (program.op(Op::VectorInsertDynamic, pair, &[vector, row, row]), &[0, 11, 12, 1][..]),
            false => (program.int(Op::VectorExtractDynamic, &[vector, row]), &[10, 13][..]),
        };
        program.output(id, expected.len() / 2);
        let results = program.run();
        assert!(expected.iter().enumerate().all(|(index, bits)| results.at(index) == Allowed::Exact(*bits)));
        assert_eq!(results.undefined_rows(), [2]);
    }
}

#[test]
fn poison_spreads_except_from_the_arm_that_is_not_selected() {
    let mut program = Program::new(2);
    let (poison, is_first) = (program.int(Op::Undef, &[]), program.is_below(program.row, 1));
    let masked = program.with_number(Op::BitwiseAnd, poison, 0);
    let selected = program.int(Op::Select, &[is_first, masked, program.row]);
    program.output(selected, 1);
    let results = program.run();
    assert_eq!([results.at(0), results.at(1)], [Allowed::Any, Allowed::Exact(1)]);
}

#[test]
fn a_condition_that_may_go_either_way_allows_both_arms() {
    let mut program = Program::new(1);
    let [denormal, zero] = [1, 0].map(|bits| program.input(F32, &[bits]));
    let is_zero = program.compute(Op::FOrdEqual, Scalar::Bool, &[denormal, zero]);
    let arms = [4, 9].map(|number| program.constant(U32, number));
    let selected = program.int(Op::Select, &[is_zero, arms[0], arms[1]]);
    program.output(selected, 1);
    assert_eq!(program.run().at(0), Allowed::from_ranges([(4, 4), (9, 9)]));
}

#[test]
fn bitcasts_put_the_first_component_lowest() {
    let (byte, long) = (Scalar::Int { width: 8, signed: false }, Scalar::Int { width: 64, signed: true });
    let shapes: [(Scalar, &[u64]); _] = [
        (byte, &[1, 2, 3, 4, 5, 6, 7, 8]),
        (F16, &[0x0201, 0x0403, 0x0605, 0x0807]),
        (F32, &[0x0403_0201, 0x0807_0605]),
        (long, &[0x0807_0605_0403_0201]),
    ];
    for ((from, values), (to, expected)) in shapes.iter().flat_map(|from| shapes.map(|to| (*from, to))) {
        let mut program = Program::new(1);
        let (value, type_id) = (program.input(from, values), program.vector(to, expected.len()));
        let cast = program.op(Op::Bitcast, type_id, &[value]);
        program.output(cast, expected.len());
        assert_eq!(program.run().exact(0), expected, "{from} to {to}");
    }
}

#[test]
fn a_bitcast_may_lose_special_values() {
    let results = Program::single(Op::Bitcast, U32, &[(F32, &singles(&[-0.0, f32::NAN]))]).run();
    assert_eq!(members(results.at(0)), Allowed::from_ranges([(0, 0), (1 << 31, 1 << 31)]));
    assert!(results.at(1).is_any());
}
