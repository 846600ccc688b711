//! Shaders that are modelled on public bug reports. Each is judged with no `expect`, and its right values are pinned.

use crate::glsl::{case, exact, floats, try_in_file};
use crate::support::case_with;

#[test]
fn address_in_struct() {
    let shader = include_str!("../fixtures/reports/address_in_struct.comp");
    let keys = "buffers: {links: 'repeat(16, 5 address(words) 70 address(words))', words: 'list(range(100, 115))'}";
    let result = exact(&try_in_file("", shader, keys).unwrap(), "result");
    assert_eq!(result[..4], [105, 171, 107, 173]);
    assert_eq!(result[15..18], [185, 105, 171]);
}

#[test]
fn atomics_in_buffer_array() {
    let shader = include_str!("../fixtures/reports/atomics_in_buffer_array.comp");
    let case = case(shader, "buffers: {a: 'repeat(8, 0 1 5 2 6 10 14 9)', bins: 100, bins.3: 7}");
    assert_eq!([0, 1, 2, 3].map(|bin| exact(&case, &format!("bins.{bin}"))[0]), [108, 124, 132, 7]);
}

#[test]
fn handover_through_buffer() {
    let shader = include_str!("../fixtures/reports/handover_through_buffer.comp");
    let result = exact(&case(shader, "buffers: {a: 'list(range(1, 128))'}"), "result");
    assert_eq!([0, 1, 62, 63, 64, 127].map(|row| result[row]), [6, 9, 192, 3, 198, 195]);
}

#[test]
fn load_after_store() {
    let shader = include_str!("../fixtures/reports/load_after_store.comp");
    let case = case(shader, "buffers: {a: [0, 1, 3, 15], cells: [10, 10, 20, 0]}");
    assert_eq!(exact(&case, "cells")[..4], [10, 11, 23, 7]);
    assert_eq!(exact(&case, "result")[..4], [0, 11, 66, 28]);
}

#[test]
fn sample_into_lane() {
    let shader = include_str!("../fixtures/reports/sample_into_lane.comp");
    let result =
        floats(&case(shader, "images: {picture: 10x8 rg32f}, buffers: {picture: 'list(range(1, 208))'}"), "result");
    // The reds of the texels (0, 0), (1, 1) and (7, 7).
    assert_eq!([0, 9, 63].map(|row| &result[4 * row..][..4]), [1.0, 23.0, 155.0].map(|red| [1.0, 1.0, 1.0, red]));
    assert!(floats(&case(shader, ""), "result").iter().all(|value| !value.is_nan()));
}

#[test]
fn shared_exchange() {
    let case = case(include_str!("../fixtures/reports/shared_exchange.comp"), "buffers: {a: [8, 9, 11, 4]}");
    assert_eq!(exact(&case, "swapped")[..4], [0, 3, 5, 6]);
    assert_eq!(exact(&case, "kept")[..4], [8, 9, 11, 4]);
}

#[test]
fn two_level_sum() {
    let shader = include_str!("../fixtures/reports/two_level_sum.comp");
    for size in [4, 32, 128] {
        let case =
            case(shader, &format!("buffers: {{a: 'list(range(1, 255) max)'}}, requires: subgroupSize == {size}"));
        // 1 + ... + 128, and 129 + ... + 255 - 1.
        assert_eq!(exact(&case, "total")[..2], [8256, 24383]);
    }
}

#[test]
fn matrix_stride() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/reports/matrix_stride.spvasm");
    for size in [8, 32, 64] {
        let case = case_with(&format!(
            "shader: {path:?}, buffers: {{a: 'list(range(1, 512))'}}, requires: subgroupSize == {size}"
        ));
        let result = exact(&case, "result");
        // 1, 16, 33 and 496.
        assert_eq!([0, 15, 16, 255].map(|index| result[index]), [0x3c00, 0x4c00, 0x5020, 0x5fc0]);
    }
}
