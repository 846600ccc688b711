//! Offsets and strides, against figures worked out from the specification and against Khronos' validator.

use crate::compute;
use cts_gen_model::Version;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::types::{Member, Placed, Placement, Type, random_struct};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

fn place(text: &str, layout: &str) -> Result<Placed, String> {
    layout.parse::<Placement>()?.place(&text.parse()?)
}

fn offsets(of: &Type) -> Vec<usize> {
    of.layout().unwrap().fixed.iter().map(|field| field.offset).collect()
}

#[test]
fn each_layout_puts_scalars_where_the_specification_does() {
    let mixed = "struct(u32, v2f32, v3f32, u32[2])";
    let table: [(&str, &str, &[usize], usize); 11] = [
        (mixed, "", &[0, 8, 12, 16, 20, 24, 28, 32], 48),
        (mixed, "std140", &[0, 8, 12, 16, 20, 24, 32, 48], 64),
        (mixed, "scalar", &[0, 4, 8, 12, 16, 20, 24, 28], 32),
        (mixed, "relaxed", &[0, 4, 8, 16, 20, 24, 28, 32], 48),
        // This struct may begin at byte 8, where a vector at its offset 4 would straddle.
        ("struct(u32, v2f32)", "relaxed", &[0, 8, 12], 16),
        ("struct(u32, v3f64)", "relaxed", &[0, 16, 24, 32], 64),
        // Only the scalar rules let a member into the padding at the end of a struct.
        ("struct(struct(u32, u8), u8)", "scalar", &[0, 4, 5], 8),
        ("struct(struct(u32, u8), u8)", "std430", &[0, 4, 8], 12),
        ("struct(m2v3f32)", "row_major", &[0, 8, 16, 4, 12, 20], 24),
        ("struct(m2v3f32 row_major)", "STD140", &[0, 16, 32, 4, 20, 36], 48),
        ("struct(u8 offset=9, u16[2 stride=6] offset=0, u8)", "", &[9, 0, 6, 12], 14),
    ];
    for (text, layout, expected, stride) in table {
        let placed = place(text, layout).unwrap();
        assert_eq!((&offsets(&placed.member.of)[..], placed.stride), (expected, stride), "{text} in {layout}");
    }
}

#[test]
fn a_seed_keeps_its_layout() {
    let placed = place("struct(u8, v2u16[2], m2v2f32)", "scattered(1)").unwrap();
    assert_eq!(
        placed.member.to_string(),
        "struct(u8 offset=22, v2u16[2 stride=8] offset=4, m2v2f32 matrix_stride=24 offset=48)"
    );
}

#[test]
fn what_no_rule_allows_is_refused() {
    let table = [
        ("struct(v2f32, u32 offset=4)", "", "at member 1: at offset 4 it overlaps member 0, which ends at 8"),
        // The validator misses this one.
        ("struct(struct(u8 offset=4, u8 offset=0), u8 offset=4)", "", "overlaps member 0, which ends at 5"),
        ("struct(u8, struct(f64 offset=4))", "", "at member 1.0: the offset 4 is not a multiple of 8"),
        ("v3f32[2 stride=8]", "", "the stride 8 is less than the 12 bytes of an element"),
        ("m2v2f32 matrix_stride=10", "", "the stride 10 is not a multiple of 4"),
        ("struct(u8 offset=8, u8[] offset=0)", "", "behind the start of the runtime array"),
        ("struct(bool)", "", "a bool has no size in a buffer"),
        ("u8[1000000 stride=1000]", "", "past the limit of 128 MiB"),
        ("u8", "std410", "`std410` is not std140, std430"),
        ("u8", "std140 scalar", "choose one"),
        ("u8", "scattered", "takes a seed"),
    ];
    for (text, layout, expected) in table {
        let error = place(text, layout).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

fn scalars() -> impl Strategy<Value = Vec<Scalar>> {
    subsequence(["u8", "i16", "f16", "u32", "f32", "i64", "f64"].map(|name| name.parse().unwrap()).to_vec(), 1..4)
}

/// Rules, a storage class, and the one feature that they may need there.
const RULES: [(&str, &str, &str); 5] = [
    ("std140", "Uniform", ""),
    ("std430", "StorageBuffer", ""),
    ("std430", "Uniform", "uniformBufferStandardLayout"),
    ("scalar", "StorageBuffer", "scalarBlockLayout"),
    ("scalar", "Workgroup", "workgroupMemoryExplicitLayoutScalarBlockLayout"),
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn every_layout_is_legal_under_its_rules(
        seed: u64,
        scalars in scalars(),
        size in 1..48usize,
        (rules, class, feature) in select(&RULES[..]),
        words in subsequence(vec!["relaxed", "row_major", "scattered(5)"], 0..=3),
    ) {
        let random = random_struct(seed, &scalars, size);
        prop_assert!((1..=size).contains(&random.leaves()));
        let placed = place(&format!("struct(u8, {random}[3])"), &format!("{rules} {}", words.join(" "))).unwrap();
        let Member { of, .. } = &placed.member;

        let variable = format!("OpDecorate %block Block  %all = OpVariable %ptr_{class}_block {class}");
        let compiled = compute(Version(1, 4), &(of.declare("block") + &variable));
        prop_assert!(compiled.relaxations.iter().all(|needed| needed.feature == feature), "{of}");

        let mut fields = of.layout().unwrap().fixed;
        fields.sort_by_key(|field| field.offset);
        prop_assert!(fields.windows(2).all(|pair| pair[0].end() <= pair[1].offset), "{of}");
        prop_assert_eq!(fields.last().unwrap().end(), placed.extent);

        // Its text says everything, so no other layout changes it.
        prop_assert_eq!(place(&of.to_string(), "std140 scattered(9)").unwrap().member.to_string(), of.to_string());
    }

    #[test]
    fn no_text_makes_it_panic(words in prop::collection::vec(select(&[
        "struct(", ")", ",", "[", "]", "u8", "m4v4f64", " ", "é", "2", "134217728", " stride=", " offset=", " row_major",
    ][..]), 0..12)) {
        if let Err(error) = place(&words.concat(), "scattered(1)") {
            prop_assert!(error.contains('`'));
        }
    }
}
