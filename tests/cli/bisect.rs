//! The exit codes of `run --bisect`.

use crate::support::{Sandbox, assert_has, strike};
use assert_cmd::assert::OutputAssertExt;
use cts_gen_fault_layer::Action::Abort;
use cts_gen_fault_layer::Moment::{CreateInstance, Submit};
use cts_gen_fault_layer::{Fault, Target};

#[test]
fn a_skip_cannot_be_tested_unless_it_was_asked_for_or_another_case_fails() {
    let sandbox = Sandbox::with_faults(&[Fault::HideInt16, strike(1002, Submit, Abort)]);
    let run = |code, options: &str| sandbox.expect(code, &format!("run demo.yaml --bisect {options}"));
    run(0, "--filter n1001");
    run(1, "--filter n1002 --filter narrow");
    assert_has(&run(125, "--filter n1001 --filter narrow"), &["cannot be tested: demo.narrow.i16 was skipped"]);
    sandbox.write("known.csv", "demo.narrow.i16,Fail\n");
    run(125, "--filter narrow --baseline known.csv");
    sandbox.write("skips.txt", "narrow\n");
    run(0, "--filter n1001 --filter narrow --skips skips.txt");
    run(125, "--filter narrow --skips skips.txt");
}

#[test]
fn a_driver_that_does_not_load_cannot_be_tested_and_bad_input_ends_the_search() {
    let crash = Fault::Strike { moment: CreateInstance, target: Target::Everything, action: Abort };
    Sandbox::with_faults(&[crash]).expect(125, "run demo.yaml --bisect");
    let sandbox = Sandbox::new();
    sandbox.command("run demo.yaml --bisect").env("VK_DRIVER_FILES", sandbox.path("absent.json")).assert().code(125);
    assert_has(&sandbox.expect(128, "run demo.yaml --bisect --case demo.mistyped"), &["no case is named"]);
}
