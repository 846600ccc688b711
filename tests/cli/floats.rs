//! What a user is told about floats and about counts of values.

use crate::support::{BINARY, Sandbox, assert_has, printed};
use assert_cmd::assert::OutputAssertExt;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// Stands in for a driver that gives `%wrong` where the module gives `%right`.
const SPOIL: &str = "--through 'sh spoil {in} {out}'";

/// A file of the case `one`, whose `body` defines `%right` and `%wrong`, both of type `of`.
fn spoilable(of: &str, body: &str, vars: &str, keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let body = format!("{body}  %result = OpSelect %{of} %is_right %right %wrong");
    let vars = format!("{{header: '%is_right = OpConstantTrue %bool', body: '{body}', {vars}}}");
    sandbox.write("one.yaml", format!("cases: [{{name: one, template: instruction.spvasm, vars: {vars}, {keys}}}]"));
    let tool = "spirv-dis $1 | sed s/OpConstantTrue/OpConstantFalse/ | spirv-as --target-env spv1.3 - -o $2";
    sandbox.write("spoil", tool);
    sandbox
}

#[test]
fn a_failure_says_if_the_cts_accepts_the_value() {
    // The first is 3.11 ULP off, and the second 4.11.
    for (bits, is_accepted) in [("0xbf6b523a", true), ("0xbf6b5239", false)] {
        let body = format!("%right = OpExtInst %f32 %glsl Log %a  %wrong = OpBitcast %f32 %u32_{bits}");
        let sandbox = spoilable("f32", &body, "signature: f32 -> f32", "buffers: {a: 0.39882857}");
        sandbox.expect(0, "run one.yaml");
        let printed = sandbox.expect(1, &format!("run one.yaml --out out {SPOIL}"));
        let notes = ["1 of 1 values wrong in result, all of which the Khronos CTS accepts", "CTS accepts the actual"];
        for text in [printed, sandbox.result("out", "one").to_string()] {
            assert_eq!(notes.map(|note| text.contains(note)), [is_accepted; 2], "{text}");
        }
    }
}

#[test]
fn a_failure_says_that_the_cts_has_no_denormal_constants() {
    let body = "%right = OpFMul %f32 %a %b  %wrong = OpCopyObject %f32 %a";
    let vars = "signature: f32 f32 -> f32, source: constant_a, count: 1";
    let sandbox = spoilable("f32", body, vars, "buffers: {a: bits(1), b: 0}");
    let printed = sandbox.expect(1, &format!("run one.yaml {SPOIL}"));
    assert_has(&printed, &["the Khronos CTS lets this pass"]);
    assert!(!printed.contains("CTS accepts"), "{printed}");
}

#[test]
fn repeated_rows_count_neither_as_wrong_nor_as_unconstrained() {
    let body = "%right = OpShiftLeftLogical %u32 %u32_1 %a  %wrong = OpCopyObject %u32 %u32_4";
    let sandbox = spoilable("u32", body, "signature: u32 -> u32", "buffers: {a: [1, 2, 3, 40]}");
    assert_has(&sandbox.expect(1, &format!("run one.yaml --out out {SPOIL}")), &["2 of 3 values wrong in result"]);
    let result = sandbox.result("out", "one");
    assert_eq!([&result["values_checked"], &result["values_unconstrained"]], [3, 1]);
}

#[test]
fn a_repeated_row_that_alone_is_wrong_still_fails() {
    let body = "%right = OpCopyObject %u32 %a  %late = OpIEqual %bool %row %u32_63  \
        %wrong = OpSelect %u32 %late %u32_0 %a";
    let sandbox = spoilable("u32", body, "signature: u32 -> u32", "buffers: {a: [1, 2, 3, 4]}");
    let printed = sandbox.expect(1, &format!("run one.yaml {SPOIL}"));
    assert_has(&printed, &["1 of 60 values wrong in result", "result[63] (in a repeated row)"]);
}

#[test]
fn check_lists_the_cases_that_are_mostly_unconstrained() {
    let sandbox = Sandbox::new();
    let file = "cases: [{name: 'from_{{ low }}', template: instruction.spvasm, matrix: {low: [0, -1]}, \
        vars: {op: Log, extended: true, signature: f32 -> f32}, buffers: {a: 'range({{ low }}, 9)'}}]";
    sandbox.write("log.yaml", file);
    let printed = sandbox.expect(0, "check log.yaml");
    assert_has(&printed, &["In 1 case, fewer than nine values in ten", "81% from_-1\n", "No errors in 2 cases"]);
    assert!(!printed.contains("from_0") && !sandbox.expect(0, "check demo.yaml").contains("fewer"), "{printed}");
}

/// Debian 12's lavapipe was written to 1.3.230, and stores nothing for a division by a constant 0.
#[test]
fn division_keeps_special_values_only_on_a_driver_that_is_new_enough() {
    let sandbox = Sandbox::new();
    let file = "cases: [{name: by, template: instruction.spvasm, matrix: {b: {zero: 0, both: 0 2}}, \
        vars: {op: FDiv, signature: f32 f32 -> f32, modes: SignedZeroInfNanPreserve, decoration: NoContraction}, \
        buffers: {a: 1, b: '{{ b }}'}}]";
    sandbox.write("divide.yaml", file);
    let is_old = sandbox.expect(0, "run divide.yaml --out out").contains("Mesa 22.");
    let (zero, both) = (sandbox.result("out", "by.zero"), sandbox.result("out", "by.both"));
    assert_eq!(zero["status"], if is_old { "Skip" } else { "Pass" });
    assert_eq!(both["values_checked"], if is_old { 1 } else { 2 });
}

#[test]
fn the_suite_s_script_expects_the_f64_rounding_bugs_just_where_they_show() {
    for width in ["128", "256"] {
        let sandbox = Sandbox::new();
        std::os::unix::fs::symlink(format!("{ROOT}/known-failures"), sandbox.path("known-failures")).unwrap();
        let mut suite = sandbox.program(format!("{ROOT}/scripts/suite"));
        suite.env("LP_NATIVE_VECTOR_WIDTH", width).env_remove("CARGO_TARGET_DIR");
        suite.args([BINARY, "--filter", "spirv.glsl.roundeven.f64.default.buffer."]);
        let printed = printed(suite.assert().code(0));
        let statuses = sandbox.statuses("results");
        assert!(statuses.values().all(|status| ["Pass", "ExpectedFail"].contains(&status.as_str())), "{statuses:?}");
        assert!(!printed.contains("--flakes"), "{printed}");
    }
}
