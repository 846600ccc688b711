//! What each subgroup operation gives, in subgroups of four lanes in order.

use crate::glsl::allowed_in;
use crate::support::{assert_refused, case_with, file_with, seeded};
use cts_gen_model::Allowed;
use proptest::prelude::*;

/// A value that is not constrained.
const ANY: i64 = i64::MIN;

/// The keys of a case of one workgroup, which has `rows` invocations.
fn keys(vars: &str, buffers: &str, rows: usize) -> String {
    format!(
        "vars: {{op: GroupNonUniform{vars}, local_size: {rows}}}, buffers: {{{buffers}}}, rows: {rows}, spirv: 1.5, requires: subgroupSize == 4"
    )
}

fn allowed(vars: &str, buffers: &str, rows: usize) -> Vec<Allowed> {
    let case = case_with(&keys(vars, buffers, rows));
    allowed_in(&case, &case.data.expected, "result")
}

#[track_caller]
fn assert_gives(vars: &str, buffers: &str, right: &[i64]) {
    let rows = if vars.contains("-> v4u32") { right.len() / 4 } else { right.len() };
    let number = |set: &Allowed| set.exact().map_or(ANY, |bits| (bits as i32).into());
    assert_eq!(allowed(vars, buffers, rows).iter().map(number).collect::<Vec<_>>(), right, "{vars}");
}

#[test]
fn reductions_and_scans_begin_anew_in_each_subgroup() {
    let (max, min) = (i32::MAX.into(), i32::MIN.into());
    let table: [(&str, [i64; 6]); 12] = [
        ("IAdd", [10, 10, 10, 10, 8, 8]),
        ("IAdd, operation: InclusiveScan", [3, 1, 6, 10, 6, 8]),
        ("IAdd, operation: ExclusiveScan", [0, 3, 1, 6, 0, 6]),
        ("IAdd, cluster: 2", [1, 1, 9, 9, 8, 8]),
        ("IMul, operation: ExclusiveScan", [1, 3, -6, -30, 1, 6]),
        ("SMin, operation: ExclusiveScan", [max, 3, -2, -2, max, 6]),
        ("SMax, operation: ExclusiveScan", [min, 3, 3, 5, min, 6]),
        ("UMin, operation: ExclusiveScan", [-1, 3, 3, 3, -1, 6]),
        ("UMax, operation: InclusiveScan", [3, -2, -2, -2, 6, 6]),
        ("BitwiseAnd, operation: ExclusiveScan", [-1, 3, 2, 0, -1, 6]),
        ("BitwiseOr", [-1, -1, -1, -1, 6, 6]),
        ("BitwiseXor, operation: InclusiveScan", [3, -3, -8, -4, 6, 4]),
    ];
    for (vars, right) in table {
        assert_gives(&format!("{vars}, signature: u32 -> u32"), "a: [3, 0xfffffffe, 5, 4, 6, 2]", &right);
    }
}

#[test]
fn reading_a_lane_that_is_not_there_gives_poison() {
    let table: [(&str, &str, [i64; 6]); 9] = [
        ("Shuffle", "[3, 0, 0, 1, 1, 2]", [13, 10, 10, 11, 15, ANY]),
        ("ShuffleXor", "2", [12, 13, 10, 11, ANY, ANY]),
        ("ShuffleUp", "1", [ANY, 10, 11, 12, ANY, 14]),
        ("ShuffleDown", "1", [11, 12, 13, ANY, 15, ANY]),
        ("Broadcast", "picks(1)", [11, 11, 11, 11, 15, 15]),
        ("QuadBroadcast", "picks(3)", [13, 13, 13, 13, ANY, ANY]),
        ("RotateKHR", "picks(7)", [13, 10, 11, 12, ANY, 14]),
        ("RotateKHR, cluster: 2", "picks(1)", [11, 10, 13, 12, 15, 14]),
        ("RotateKHR, cluster: 1", "picks(1)", [10, 11, 12, 13, 14, 15]),
    ];
    let values = "a: [10, 11, 12, 13, 14, 15]";
    for (vars, lanes, right) in table {
        assert_gives(&format!("{vars}, signature: u32 u32 -> u32"), &format!("{values}, b: {lanes}"), &right);
    }
    assert_gives("BroadcastFirst, signature: u32 -> u32", values, &[10, 10, 10, 10, 14, 14]);
    assert_gives("QuadSwap, literals: '%u32_1', signature: u32 -> u32", values, &[12, 13, 10, 11, ANY, ANY]);
    assert_gives("QuadSwap, literals: '%u32_2', signature: u32 -> u32", values, &[13, 12, 11, 10, ANY, ANY]);
}

#[test]
fn votes_and_ballots() {
    let predicates = "a: [0, 1, 0, 1, 1, 1]";
    assert_gives("Elect, signature: -> bool", "", &[1, 0, 0, 0, 1, 0]);
    assert_gives("All, signature: bool -> bool", predicates, &[0, 0, 0, 0, 1, 1]);
    assert_gives("QuadAnyKHR, signature: bool -> bool", "a: [0, 1, 0, 0, 0, 0]", &[1, 1, 1, 1, 0, 0]);
    assert_gives("AllEqual, signature: v2u32 -> bool", "a: 'repeat(5, 1 2) 1 3'", &[1, 1, 1, 1, 0, 0]);
    assert_gives("AllEqual, signature: f32 -> bool", "a: [0, -0, 0, 0, 1, 2]", &[1, 1, 1, 1, 0, 0]);
    assert_gives("Ballot, signature: bool -> v4u32", "a: [0, 1, 1]", &[6, 0, 0, 0].repeat(3));
}

#[test]
fn a_ballot_s_bits_past_the_subgroup_do_not_count() {
    let read = |vars: &str, mask: &str, right: &[i64]| {
        assert_gives(&format!("{vars}, signature: v4u32 -> u32"), &format!("a: [{mask}, 7, 7, 7]"), right)
    };
    read("BallotBitCount", "0xf6", &[2; 4]);
    read("BallotBitCount, operation: InclusiveScan", "0xf6", &[0, 1, 2, 2]);
    read("BallotBitCount, operation: ExclusiveScan", "0xf6", &[0, 0, 1, 2]);
    read("BallotFindLSB", "0xf6", &[1; 4]);
    // Whether bit 2 counts in a subgroup with two invocations is left open.
    read("BallotFindMSB", "0xf6", &[2, 2, 2, 2, ANY, ANY]);
    assert_gives("InverseBallot, signature: v4u32 -> bool", "a: picks(0xf6)", &[0, 1, 1, 0]);
}

#[test]
fn a_float_minimum_passes_over_nans_where_they_are_preserved() {
    let vars = "FMin, operation: ExclusiveScan, signature: f32 -> f32";
    let bits = |value: f32| i64::from(value.to_bits() as i32);
    let preserved = format!("{vars}, modes: SignedZeroInfNanPreserve");
    assert_gives(&preserved, "a: [nan, 2, nan, 1]", &[bits(f32::INFINITY), ANY, bits(2.0), bits(2.0)]);
    assert_gives(vars, "a: [3, nan, 2, 1]", &[ANY, bits(3.0), ANY, ANY]);
}

#[test]
fn a_float_sum_is_exact_only_if_it_is_so_in_every_order() {
    let sum = |values: &str| allowed("FAdd, signature: f32 -> f32", &format!("a: [{values}]"), 4).remove(0);
    assert_eq!(sum("1.5, -4, 0.25, 8"), Allowed::Exact(5.75f32.to_bits().into()));
    let rounding = sum("16777216, 1, 1, 2");
    assert!([16777218f32, 16777220.0].iter().all(|one| rounding.contains(one.to_bits().into())));
    assert!(!rounding.contains(16777300f32.to_bits().into()));
}

#[test]
fn what_must_be_uniform_or_small_is_refused_otherwise() {
    let broadcast = "vars: {signature: u32 -> u32, body: '%result = OpGroupNonUniformBroadcast %u32 %u32_3 %row %a'}";
    assert_refused(
        &file_with(&format!("{broadcast}, spirv: 1.5, buffers: {{a: [0, 1]}}")),
        &["the same in all active lanes"],
    );
    let clustered = "vars: {op: GroupNonUniformIAdd, cluster: 16, signature: u32 -> u32}";
    assert_refused(
        &file_with(&format!("{clustered}, subgroups: 8")),
        &["a cluster of 16 is larger than a subgroup of 8"],
    );
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn every_order_of_a_float_reduction_is_allowed(values in prop::array::uniform4(-1e3f32..1e3), is_product: bool) {
        let vars = format!("{}, signature: f32 -> f32", if is_product { "FMul" } else { "FAdd" });
        let set = allowed(&vars, &format!("a: {values:?}"), 4).remove(0);
        prop_assert!(!set.is_any());
        let combine = |a: f32, b: f32| if is_product { a * b } else { a + b };
        let orders = (0..256).map(|number: usize| [0, 2, 4, 6].map(|shift| number >> shift & 3));
        for order in orders.filter(|order| (0..4).all(|lane| order.contains(&lane))) {
            let [a, b, c, d] = order.map(|lane| values[lane]);
            for result in [combine(combine(combine(a, b), c), d), combine(combine(a, b), combine(c, d))] {
                prop_assert!(set.contains(result.to_bits().into()), "{result}");
            }
        }
    }
}
