//! `run --exhaustive`, on parts of sweeps.

use crate::support::{Sandbox, assert_has};
use cts_gen_fault_layer::{Action, Fault, Moment, Target};
use serde_json::Value;

const OP_U_GREATER_THAN: u16 = 172;
const OP_U_GREATER_THAN_EQUAL: u16 = 174;
const OP_BITWISE_AND: u16 = 199;
const OP_I_ADD: u16 = 128;

/// Runs one case of `sweep.yaml`, and gives its result.
#[track_caller]
fn sweep(sandbox: &Sandbox, code: i32, case: &str, options: &str) -> Value {
    sandbox.write("sweep.yaml", include_str!("../fixtures/sweep.yaml"));
    sandbox.expect(code, &format!("run sweep.yaml --case sweep.{case} --exhaustive --out out {options}"));
    sandbox.result("out", &format!("sweep.{case}"))
}

fn counts(result: &Value) -> [u64; 3] {
    ["values_checked", "values_unconstrained", "rows_left_out"].map(|key| result[key].as_u64().unwrap())
}

#[test]
fn each_input_of_a_range_is_checked_once_in_every_shape() {
    let sandbox = Sandbox::new();
    for shape in ["not.1.compute", "not.3.compute", "not.4.tess_eval", "subtract.1", "subtract.2", "subtract.3"] {
        let result = sweep(&sandbox, 0, shape, "--inputs 0xfffd000c..0xffffffff --jobs 3");
        assert_eq!((&result["status"], counts(&result)), (&"Pass".into(), [0x2fff4, 0, 0]), "{shape}");
    }
}

#[test]
fn a_sample_takes_whole_chunks_and_is_valid_vulkan() {
    let result = sweep(&Sandbox::new(), 0, "subtract.1", "--every 8192 --validate");
    assert_eq!(counts(&result), [8 << 16, 0, 0]);
}

#[test]
fn undefined_inputs_are_left_out_and_counted() {
    let sandbox = Sandbox::new();
    // The second operand is 0 in the first 65,536 inputs.
    assert_eq!(counts(&sweep(&sandbox, 0, "divide", "--inputs 0..0x2ffff")), [0x20000, 0, 0x10000]);
    assert_eq!(counts(&sweep(&sandbox, 0, "divide", "--inputs 0xfff0..0x1000f")), [16, 0, 16]);
    assert_eq!(sweep(&sandbox, 0, "divide", "--inputs 0..100")["status"], "Skip");
    assert_eq!(counts(&sweep(&sandbox, 0, "index", "--inputs 1..0x20000")), [0x8000, 0, 0x18000]);
}

#[test]
fn a_chunk_with_no_defined_input_is_never_submitted() {
    let crash = Fault::Strike { moment: Moment::Submit, target: Target::Everything, action: Action::Abort };
    let sandbox = Sandbox::with_faults(&[crash]);
    assert_eq!(sweep(&sandbox, 0, "divide", "--inputs 0..0xffff")["status"], "Skip");
    let result = sweep(&sandbox, 1, "divide", "--inputs 0..0x10000");
    assert_eq!((&result["status"], &result["phase"]), (&"Crash".into(), &"execute".into()));
}

#[test]
fn one_wrong_result_is_found_and_named_by_its_input() {
    let sandbox =
        Sandbox::with_faults(&[Fault::ReplaceOpcode { from: OP_U_GREATER_THAN, to: OP_U_GREATER_THAN_EQUAL }]);
    let result = sweep(&sandbox, 1, "needle", "--inputs 0x12300000..0x123fffff");
    assert_eq!(result["reason"], "1 of 1048576 values wrong in result");
    let text = sandbox.read("out/failures/sweep.needle/failure.txt");
    assert_has(&text, &["result of input 0x12345678", "a = 305419896", "--exhaustive --inputs 0x12300000..0x123fffff"]);
    sweep(&sandbox, 0, "needle", "--inputs 0x12345679..0x1234ffff");
}

#[test]
fn wrong_inputs_are_not_blamed_on_the_instruction() {
    let sandbox = Sandbox::with_faults(&[Fault::ReplaceOpcode { from: OP_I_ADD, to: OP_BITWISE_AND }]);
    let result = sweep(&sandbox, 1, "not.1.compute", "--inputs 0x10000..0x1ffff");
    assert_eq!(result["reason"], "the device made wrong inputs in the chunk from 0x00010000");
}

#[test]
fn a_hang_is_a_timeout() {
    let hang = Fault::Strike { moment: Moment::Submit, target: Target::Everything, action: Action::Hang };
    assert_eq!(sweep(&Sandbox::with_faults(&[hang]), 1, "needle", "--timeout 1")["status"], "Timeout");
}

#[test]
fn what_cannot_be_swept_says_why() {
    let sandbox = Sandbox::new();
    assert_has(sweep(&sandbox, 0, "two_words", "")["reason"].as_str().unwrap(), &["neither one 32-bit operand"]);
    assert_has(&sandbox.expect(2, "run --exhaustive --inputs 5..4"), &["above the last"]);
    assert_has(&sandbox.expect(2, "run --exhaustive --inputs 0..0x100000000"), &["is not a number from 0"]);
}
