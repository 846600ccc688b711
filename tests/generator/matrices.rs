//! Cooperative matrices: their results, and what leaves them undefined.

use crate::glsl::{allowed_in, exact};
use crate::support::{assert_refused, case_with, file_with};
use cts_gen_model::case::Case;

fn keys(vars: &str, buffers: &str) -> String {
    format!("template: cooperative_matrix.spvasm, dispatch: 1, vars: {{{vars}}}, buffers: {{{buffers}}}")
}

fn matrices(vars: &str, buffers: &str) -> Case {
    case_with(&keys(vars, buffers))
}

const COPY: &str = "op: CopyObject, signature: a_4x8_u32 -> a_4x8_u32";
const NUMBERED: &str = "a: 'range(0, 999)'";

#[test]
fn a_matrix_is_read_and_written_by_rows_or_by_columns_at_its_stride() {
    let transposed = exact(&matrices(&format!("{COPY}, layouts: row column"), NUMBERED), "result");
    assert_eq!(transposed[..6], [0, 8, 16, 24, 1, 9]);
    for memory in ["buffer", "workgroup"] {
        let case = matrices(&format!("{COPY}, padding: 16, offset: 32, memory: {memory}"), NUMBERED);
        let result = allowed_in(&case, &case.data.expected, "result");
        assert_eq!([8, 15, 20].map(|index| result[index].exact()), [8, 15, 20].map(Some));
        assert_ne!(result[16].exact(), Some(16), "the padding is not copied");
    }
}

#[test]
fn narrow_components_are_packed_into_wider_elements() {
    let vars = "op: CopyObject, signature: a_4x4_u8 -> a_4x4_u8, layouts: row column, element: u32";
    for memory in ["buffer", "workgroup"] {
        let case =
            matrices(&format!("{vars}, memory: {memory}"), "a: set(0x03020100 0x13121110 0x23222120 0x33323130)");
        assert_eq!(exact(&case, "result")[..2], [0x30201000, 0x31211101]);
    }
}

/// Each of the four products is `a * b`.
fn product(components: [&str; 3], flags: &str, [a, b, c]: [&str; 3]) -> String {
    let [of_a, of_b, of_c] = components;
    let signature = format!("a_4x4_{of_a} b_4x4_{of_b} c_4x4_{of_c} -> c_4x4_{of_c}");
    let vars = format!("op: CooperativeMatrixMulAddKHR, signature: {signature}, literals: '{flags}'");
    keys(&vars, &format!("a: picks({a}), b: picks({b}), c: picks({c})"))
}

#[test]
fn the_operands_say_how_integers_are_extended_and_whether_the_sum_saturates() {
    let signed = "MatrixASignedComponentsKHR|MatrixCSignedComponentsKHR|MatrixResultSignedComponentsKHR";
    let saturating = format!("{signed}|SaturatingAccumulationKHR");
    let table = [
        ("", ["0xff", "0xfe", "1"], 4 * 255 * 254 + 1),
        (signed, ["0xff", "0xfe", "1"], -4 * 254 + 1),
        (signed, ["1", "1", "smax"], i32::MIN + 3),
        (&saturating, ["1", "1", "smax"], i32::MAX),
        (&saturating, ["0xff", "1", "smin+2"], i32::MIN),
        ("SaturatingAccumulationKHR", ["1", "1", "umax-1"], -1),
    ];
    for (flags, operands, right) in table {
        let case = case_with(&product(["u8", "u8", "u32"], flags, operands));
        assert_eq!(exact(&case, "result")[0] as i32, right, "{flags} {operands:?}");
    }
    let early = product(["u8", "u8", "u8"], "SaturatingAccumulationKHR", ["8", "8", "0"]);
    assert_refused(&file_with(&early), &["checks nothing"]);
}

#[test]
fn a_float_multiply_add_is_known_only_if_no_order_rounds() {
    let case = case_with(&product(["f16", "f16", "f16"], "", ["1.5", "-2", "100"]));
    assert_eq!(exact(&case, "result")[0], 0x5580, "88");
    assert_refused(&file_with(&product(["f16", "f16", "f16"], "", ["1", "1", "2048"])), &["checks nothing"]);
    let wider = case_with(&product(["f16", "f16", "f32"], "", ["1", "1", "2048"]));
    assert_eq!(exact(&wider, "result")[0], u64::from(2052f32.to_bits()));
}

#[test]
fn a_result_that_depends_on_who_holds_which_element_is_not_constrained() {
    let first = "signature: a_8x8_u32 -> a_8x8_u32, body: '%result = OpCompositeInsert %Result %u32_7 %a 0'";
    assert_refused(&file_with(&keys(first, NUMBERED)), &["checks nothing"]);
}

#[test]
fn a_misplaced_matrix_or_a_missing_lane_is_undefined_behaviour() {
    assert_refused(&file_with(&keys(&format!("{COPY}, offset: 8"), NUMBERED)), &["not aligned to 16 bytes"]);
    let loading = |stride: &str, before: &str| {
        let body = format!("{before} %result = OpCooperativeMatrixLoadKHR %Result %a_at %u32_0 {stride}");
        file_with(&keys(&format!("signature: a_4x8_u32 -> a_4x8_u32, body: '{body}'"), NUMBERED))
    };
    assert_refused(&loading("%u32_400", ""), &["is out of range"]);
    assert_refused(&loading("%local", ""), &["may differ within the subgroup"]);
    let leave = "%is_first = OpIEqual %bool %local %u32_0  OpSelectionMerge %rest None \
        OpBranchConditional %is_first %gone %rest  %gone = OpLabel  OpReturn  %rest = OpLabel";
    assert_refused(&loading("%u32_8", leave), &["is not reached by a full subgroup"]);
}

#[test]
fn a_case_needs_its_shapes_and_full_subgroups() {
    let needs = |version: &str| {
        let keys = product(["u8", "i8", "i32"], "MatrixBSignedComponentsKHR", ["1", "1", "1"]);
        let case = case_with(&format!("{keys}, spirv: {version}"));
        (
            case.plan.requirements.iter().map(ToString::to_string).collect::<Vec<_>>(),
            case.plan.pipelines[0].subgroups.are_full,
        )
    };
    let (all, are_full) = needs("1.3");
    for need in [
        "a cooperative matrix of 4x4 i8 with use B",
        "a cooperative multiply-add of 4x4x4 u8 * i8 + u32 -> u32",
        "computeFullSubgroups",
        "subgroupSize <= 64",
    ] {
        assert!(all.iter().any(|own| own == need), "{need} is not in {all:?}");
    }
    assert!(are_full && !needs("1.6").1);
}
