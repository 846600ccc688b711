//! A case that is evaluated and judged in chunks gets the verdict that it gets whole.

use crate::support::{file_with, seeded, suite};
use cts_gen_model::Random;
use cts_gen_model::case::{Case, Step};
use cts_gen_model::verdict::Verdict;
use proptest::prelude::*;
use proptest::sample::select;

/// The case whole, and in chunks of about `bytes`.
fn both(keys: &str, bytes: usize) -> [Case; 2] {
    let suite = suite(&file_with(keys));
    let planned = suite.plan(&suite.sources().0[0]).unwrap();
    [planned.case().unwrap(), planned.case_in_chunks(bytes).unwrap()]
}

/// The buffers as a device may leave them, but with some bytes of those that are checked spoilt.
fn written(whole: &Case, spoilt: usize, random: &mut Random) -> Vec<Vec<u8>> {
    let mut contents = whole.data.contents.clone();
    for step in &whole.plan.steps {
        let Step::Check { buffer, expected } = *step else { continue };
        let (expected, bytes) = (&whole.data.expected[expected], &mut contents[buffer]);
        let values: Vec<u64> = expected.values.iter().map(|set| set.ranges().last().unwrap().0).collect();
        expected.layout.write(bytes, &values);
        for _ in 0..spoilt {
            let at = random.below(bytes.len());
            bytes[at] ^= 0x40;
        }
    }
    contents
}

fn verdict(case: &Case, contents: &[Vec<u8>]) -> Verdict {
    Verdict::of(case, |_, buffer| &contents[buffer])
}

/// With undefined rows, loose results, two outputs, unwritten values, and a branch that may not be decided.
const PROGRAMS: &[&str] = &[
    "op: SDiv, signature: i16 i16 -> i16",
    "op: IAddCarry, signature: u32 u32 -> u32 u32",
    "op: FMul, signature: f16 f16 -> f16",
    "op: FDiv, signature: f32 f32 -> f32",
    "op: ConvertFToS, signature: f32 -> i32",
    "op: Sqrt, extended: true, signature: f32 -> f32",
    "op: FClamp, extended: true, signature: f16 f16 f16 -> f16",
    "op: FAdd, signature: f32 f32 -> f32, active: some",
    "signature: f32 f32 -> bool, body: \"%sum = OpFAdd %vNf32 %a %b\\n%result = OpFOrdLessThan %vNbool %sum %a\"",
];

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn chunks_give_the_data_and_the_verdict_of_the_whole(
        program in select(PROGRAMS),
        shape in 1..=4,
        local_size in select(&[1, 7, 64][..]),
        rows in 300..700,
        bytes in 1..800usize,
        spoilt in select(&[0, 1, 30][..]),
        seed: u64,
    ) {
        let keys = format!("vars: {{{program}, shape: {shape}, local_size: {local_size}}}, max_rows: {rows}");
        let [whole, chunked] = both(&keys, bytes);
        prop_assume!(whole.data.rows > 200);
        prop_assert!(chunked.expected_in_chunks().len() > 1 && chunked.data.expected.is_empty());
        prop_assert_eq!(&chunked.data.contents, &whole.data.contents);
        prop_assert_eq!(chunked.data.rows_left_out, whole.data.rows_left_out);
        let contents = written(&whole, spoilt, &mut Random::new(seed));
        let plain = verdict(&whole, &contents);
        prop_assert!(spoilt > 0 || plain.mismatches.is_empty());
        prop_assert_eq!(verdict(&chunked, &contents), plain);
    }
}

#[test]
fn a_wrong_value_in_a_late_chunk_has_its_own_row_and_constant() {
    let [whole, chunked] =
        both("vars: {op: FMul, signature: f16 f16 -> f16, source: constant_b}, max_rows: 500", 56_000);
    let contents = written(&whole, 5, &mut Random::new(1));
    let judged = verdict(&chunked, &contents);
    assert!(judged.mismatches[0].first.iter().any(|value| value.element > Some(64)));
    assert_eq!(judged, verdict(&whole, &contents));
}

#[test]
fn rows_that_reach_for_another_chunk_s_elements_are_evaluated_whole() {
    let is_chunked = |mask: u32| {
        let body = format!(
            "%other = OpBitwiseXor %u32 %row %u32_{mask}\\n\
             %at = OpAccessChain %ptr_StorageBuffer_u32 %a_buffer %u32_0 %other\\n%result = OpLoad %u32 %at"
        );
        let [whole, chunked] = both(&format!("vars: {{signature: u32 -> u32, body: \"{body}\"}}, rows: 512"), 64 * 8);
        let contents = written(&whole, 3, &mut Random::new(1));
        assert_eq!(verdict(&chunked, &contents), verdict(&whole, &contents));
        chunked.expected_in_chunks().len() > 1
    };
    assert_eq!([1, 63, 64, 256].map(is_chunked), [true, true, false, false]);
}
