//! Value sets, and how they become rows.

use crate::support::{assert_refused, built_in, case_with, contents, file_with, seeded, suite, try_cases};
use cts_gen_model::scalar::Scalar;
use proptest::prelude::*;
use std::collections::HashSet;

fn values(type_name: &str, expression: &str) -> Vec<u64> {
    let vars = format!("vars: {{op: CopyObject, signature: {type_name} -> {type_name}, local_size: 1}}");
    contents(&case_with(&format!("{vars}, buffers: {{a: '{expression}'}}")), "a")
}

#[test]
fn numbers_keep_their_exact_bits() {
    assert_eq!(
        values("f32", "-0 0x1p-149 bits(0x7fa00001) -inf 1"),
        [1 << 31, 1, 0x7fa0_0001, 0xff80_0000, 0x3f80_0000]
    );
    // Through f64 this would become a tie, and round down.
    assert_eq!(values("f32", "1.00000005960464477539062500000001"), [0x3f80_0001]);
    assert_eq!(values("i8", "-128 0x7F SMAX-1 -width 1_0"), [0x80, 0x7f, 0x7e, 0xf8, 10]);
}

#[test]
fn functions_give_what_they_say() {
    assert_eq!(values("i8", "range(-2, 4, 3)"), [0xfe, 1, 4]);
    assert_eq!(values("u8", "near(1, 0 8)"), [0, 255, 1, 8, 7, 9]);
    assert_eq!(values("u8", "without(powers, within(2, 64, all))"), [1, 128]);
    assert_eq!(values("u8", "first(2, fitting(300 7 -1 9 11))"), [7, 9]);
    assert_eq!(values("u8", "repeat(2, 1 2), 1"), [1, 2, 1, 2, 1]);
    assert_eq!(values("u8", "sweep(3, 0, 200)"), [0, 100, 200]);
    assert_eq!(values("i16", "from(f32, -2.5 1e9) bits_of(f16, 1)"), [0xfffe, 0x3c00]);
    assert_eq!(values("f32", "ties(f16, 1)")[..4], [0x3f80_1000, 0xbf80_1000, 0x3f80_0fff, 0xbf80_0fff]);
    assert!(
        values("u16", "uniform(500, 10, 12)").iter().copied().collect::<HashSet<_>>() == HashSet::from([10, 11, 12])
    );
}

#[test]
fn integer_edges_hold_the_limits_and_the_narrower_widths() {
    let edges = values("i64", "edges");
    let wanted =
        [0, 1, -1, i64::MIN, i64::MIN + 1, i64::MAX, 127, -129, 2049, 65536, (1 << 24) + 1, -(1 << 31), (1 << 53) + 1];
    assert!(wanted.iter().all(|value| edges.contains(&(*value as u64))));
}

#[test]
fn a_list_in_yaml_is_the_same_as_one_in_text() {
    let case = |values: &str| {
        contents(&case_with(&format!("vars: {{op: Not, signature: v2u8 -> v2u8}}, buffers: {{a: {values}}}")), "a")
    };
    assert_eq!(case("[[1, 2], [3, 4]]"), case("'1 2, 3 4'"));
    assert_eq!(case("[range(0, 9), 77]"), case("'range(0, 9) 77'"));
}

#[test]
fn buffer_cases_try_every_narrow_input() {
    let distinct = |name: &str| contents(&built_in(name), "a").into_iter().collect::<HashSet<_>>().len();
    assert_eq!(distinct("spirv.sconvert.i16_to_i64.buffer.scalar.compute"), 1 << 16);
    assert_eq!(distinct("spirv.fconvert.f16_to_f32.default.buffer.scalar.compute"), 1 << 16);
    assert_eq!(distinct("spirv.integer.imul.u16.buffer.scalar.compute"), 1 << 16);
    let case = built_in("spirv.integer.imul.i8.buffer.scalar.compute");
    assert_eq!(contents(&case, "a").into_iter().zip(contents(&case, "b")).collect::<HashSet<_>>().len(), 1 << 16);
}

#[test]
fn wide_operands_cross_all_their_edges() {
    let case = built_in("spirv.integer.imul.i64.buffer.scalar.compute");
    let pairs: HashSet<_> = contents(&case, "a").into_iter().zip(contents(&case, "b")).collect();
    let edges = values("i64", "edges");
    assert!(edges.iter().all(|a| edges.iter().all(|b| pairs.contains(&(*a, *b)))));
}

#[test]
fn each_value_meets_each_lane() {
    let all = contents(&case_with("vars: {op: Not, signature: v3u8 -> v3u8}"), "a");
    assert!((0..3).all(|lane| all.iter().skip(lane).step_by(3).collect::<HashSet<_>>().len() == 256));
    assert!(all.chunks(3).all(|row| row[0] != row[1] && row[1] != row[2]));
}

#[test]
fn undefined_rows_are_left_out_and_counted() {
    for shape in [1, 3] {
        let case = case_with(&format!("vars: {{op: SDiv, signature: i8 i8 -> i8, shape: {shape}}}"));
        let pairs: HashSet<_> = contents(&case, "a").into_iter().zip(contents(&case, "b")).collect();
        assert!(pairs.iter().all(|&(a, b)| b != 0 && (a, b) != (0x80, 0xff)));
        assert_eq!((case.data.rows_left_out, pairs.len()), (257, 65536 - 257));
    }
}

#[test]
fn undefined_constants_never_reach_the_module() {
    for source in ["constant", "constant_b", "spec_constant_op"] {
        let case = case_with(&format!("vars: {{op: UDiv, signature: u32 u32 -> u32, shape: 4, source: {source}}}"));
        let divisors = case.plan.constants.iter().find(|constants| constants.name == "b").unwrap();
        assert!(!divisors.values.concat().contains(&0));
        assert_eq!(case.data.expected[0].unconstrained(), 0);
    }
}

#[test]
fn padding_is_not_counted_as_checked() {
    let case = case_with("vars: {op: Not, signature: u32 -> u32}, buffers: {a: [1, 2, 3]}");
    assert_eq!((case.data.rows, case.data.expected[0].constrained()), (64, 3));
}

#[test]
fn an_expectation_may_be_loose() {
    let case = case_with(
        "vars: {op: FNegate, signature: f32 -> f32}, buffers: {a: [1, 2, 3, 4]}, expect: {result: 'any nan between(-1, 1) either(2 3)'}",
    );
    let allows = |index: usize, value: f32| case.data.expected[0].values.get(index).contains(value.to_bits().into());
    assert!(allows(0, 9.0) && allows(1, -f32::NAN) && allows(2, -0.0) && allows(3, 3.0));
    assert!(!allows(1, f32::INFINITY) && !allows(2, 1.0f32.next_up()) && !allows(3, 2.5));
}

#[test]
fn no_contraction_does_not_keep_a_round_trip_through_a_narrower_float() {
    let body = "%half = OpFConvert %f16 %a  %result = OpFConvert %f32 %half";
    let case = case_with(&format!(
        "vars: {{signature: f32 -> f32, decoration: NoContraction, body: '{body}'}}, buffers: {{a: 1.0001}}"
    ));
    let allows = |value: f32| case.data.expected[0].values.get(0).contains(value.to_bits().into());
    assert!(allows(1.0) && allows(1.0001) && !allows(1.01));
}

/// A fused result must be none that NoContraction allows, or these cases could not fail.
#[test]
fn contraction_inputs_tell_fused_from_unfused() {
    let case = built_in("spirv.contraction.multiply_add.no_contraction.f32.buffer.scalar.compute");
    let [a, b, c] =
        ["a", "b", "c"].map(|name| contents(&case, name).into_iter().map(|bits| f32::from_bits(bits as u32)));
    let fused: Vec<u64> = a.zip(b).zip(c).map(|((a, b), c)| a.mul_add(b, c).to_bits().into()).collect();
    assert!(case.data.expected[0].wrong(&fused).len() > fused.len() / 2);
    let unguarded = built_in("spirv.contraction.multiply_add_unguarded.default.f32.scalar.compute");
    assert!(unguarded.data.expected[0].wrong(&fused).is_empty());
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_constant_reaches_the_module_with_its_exact_bits(name in "f16|f32|f64|i8|i16|u16|i64", bits: u64, shift in 0..64u32) {
        let scalar: Scalar = name.parse().unwrap();
        let bits = (bits >> shift | bits << 63 >> (64 - scalar.width())) & scalar.mask();
        let unsigned = format!("u{}", scalar.width());
        let vars = format!("vars: {{op: Bitcast, signature: {name} -> {unsigned}, source: constant, count: 1}}");
        let case = case_with(&format!("{vars}, constants: {{a: bits({bits:#x})}}, expect: {{result: 0}}"));
        let module = cts_gen_spirv::Module::load(&case.plan.modules[0].words).unwrap();
        let operand = module.code().find(|any| any.class.opname == "Bitcast").unwrap().operands[0].unwrap_id_ref();
        let shader = cts_gen_spirv::Shader::new(&module, module.entry_points().remove(0), &[], &Default::default()).unwrap();
        prop_assert_eq!(shader.number(operand), Some(bits));
    }

    #[test]
    fn no_expression_panics(
        name in "f16|f64|i8|u64",
        text in r"((range|near|sweep|uniform|ties|from|within|repeat|first|powers|signs|bits|between|either|without)\(((-?[0-9]{1,2}|min|max|nan|-inf|f16|i8|é|edges|max\+1)[ ,] ?){0,4}\)?[ ,]?){1,2}",
    ) {
        for key in ["buffers: {a", "buffers: {a: 1}, expect: {result"] {
            let yaml = file_with(&format!("vars: {{op: CopyObject, signature: {name} -> {name}}}, {key}: '{text}'}}"));
            if let Err(error) = try_cases(&suite(&yaml)) {
                prop_assert!(error.to_string().contains(".yaml:"), "{}", error);
            }
        }
    }
}

#[test]
fn random_choices_fill_a_buffer_and_may_repeat() {
    let drawn = |values: &str| {
        contents(&case_with(&format!("vars: {{op: Not, signature: u32 -> u32}}, buffers: {{a: '{values}'}}")), "a")
    };
    let count = |values: &[u64], wanted: u64| values.iter().filter(|value| **value == wanted).count();
    let picks = drawn("picks(3 5)");
    assert_eq!(count(&picks, 3) + count(&picks, 5), 1024);
    assert!((450..575).contains(&count(&picks, 3)) && picks.windows(3).any(|run| run == [3; 3]));
    let sparse = drawn("sparse(0 1, 9)");
    let rare: Vec<usize> = sparse.chunks(128).map(|eighth| count(eighth, 9)).collect();
    assert!(rare[4] < 4 && rare[2] > 40 && rare[7] == 128, "{rare:?}");
    assert!(!sparse[..64].contains(&1) && !sparse[64..128].contains(&0));
    assert_refused(
        &file_with("vars: {op: Not, signature: u8 -> u8}, buffers: {a: picks(fitting(300))}"),
        &["no u8 to choose from"],
    );
}
