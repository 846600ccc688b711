//! Cases share logical devices, and a failure is confirmed with exactly its own features.

use crate::support::{DEMO_CASES, Sandbox, assert_has, strike};
use cts_gen_fault_layer::Action::{Abort, Print, Refuse};
use cts_gen_fault_layer::Moment::{CreateDevice, CreatePipeline, Submit};
use cts_gen_fault_layer::{Fault, Target};
use serde_json::Value;
use spirv::Op;

/// A sandbox in which [`devices_created`] can count.
fn counting() -> Sandbox {
    let action = Print("a new device\n".into());
    Sandbox::with_faults(&[Fault::Strike { moment: CreateDevice, target: Target::Everything, action }])
}

fn devices_created(sandbox: &Sandbox, arguments: &str) -> usize {
    sandbox.expect(0, &format!("run {arguments} --jobs 1 --keep-driver-output --out out"));
    let names = sandbox.statuses("out").into_keys();
    names.map(|name| sandbox.read(&format!("out/driver/{name}/printed.txt")).matches("a new device").count()).sum()
}

#[test]
fn cases_share_one_device_unless_exact_features_are_asked_for() {
    let sandbox = counting();
    assert_eq!(devices_created(&sandbox, "demo.yaml"), 1);
    let exact = devices_created(&sandbox, "demo.yaml --exact-features");
    assert!(exact >= 6, "{exact}");
    assert_eq!(devices_created(&sandbox, "demo.yaml --validate"), exact);
}

#[test]
fn a_feature_that_changes_the_rules_is_enabled_only_for_its_own_case() {
    let sandbox = counting();
    let case = |name, feature| format!("  - {{name: {name}, requires: [{feature}]}}\n");
    let cases = [("a", "robustBufferAccess"), ("b", "vulkanMemoryModel"), ("c", "shaderInt64"), ("d", "shaderInt16")];
    let cases: String = cases.into_iter().map(|(name, feature)| case(name, feature)).collect();
    let defaults = "{template: instruction.spvasm, vars: {op: Not, signature: u32 -> u32}}";
    sandbox.write("rules.yaml", format!("defaults: {defaults}\ncases:\n{cases}"));
    assert_eq!(devices_created(&sandbox, "rules.yaml"), 3);
}

#[test]
fn a_failure_that_needs_an_extra_feature_stays_one_and_names_it() {
    let miscompile = Fault::ReplaceOpcode { from: Op::Not as u16, to: Op::SNegate as u16 };
    let faults = [miscompile, strike(1002, Submit, Abort)].map(|fault| Fault::IfFloat64(true, Box::new(fault)));
    let sandbox = Sandbox::with_faults(&faults);
    let chosen = "demo.yaml --filter n1001 --filter n1002 --filter stage.compute --filter stage.vertex --jobs 1";
    let printed = sandbox.expect(1, &format!("run {chosen} --out out"));
    assert_eq!(
        sandbox.not_passed("out"),
        ["demo.add.n1002 Crash", "demo.stage.compute Fail", "demo.stage.vertex Fail"]
    );
    for name in ["demo.add.n1002", "demo.stage.compute", "demo.stage.vertex"] {
        let reason = sandbox.result("out", name)["reason"].as_str().unwrap().to_owned();
        assert!(reason.ends_with(", but only with shaderFloat64 enabled too"), "{reason}");
    }
    assert_has(&printed, &["it passes with --exact-features"]);
    assert!(!printed.contains("reduce:"), "{printed}");
    assert_has(&sandbox.expect(0, &format!("run {chosen} --exact-features")), &["4 Pass"]);
}

#[test]
fn reruns_beside_the_lanes_lose_no_result() {
    let mut sandbox = Sandbox::new();
    let once = Fault::Once(
        sandbox.path("once"),
        Box::new(Fault::ReplaceOpcode { from: Op::SConvert as u16, to: Op::UConvert as u16 }),
    );
    sandbox.set_faults(&[once, Fault::ReplaceOpcode { from: Op::IAdd as u16, to: Op::ISub as u16 }]);
    let vars = "{signature: u32 -> u32, body: '%result = OpIAdd %u32 %a %u32_{{ n }}'}";
    let numbers: Vec<u32> = (1..=30).collect();
    sandbox.write("many.yaml", format!("cases: [{{name: many, template: instruction.spvasm, matrix: {{n: {numbers:?}}}, vars: {vars}, buffers: {{a: 5}}}}]"));
    let printed = sandbox
        .expect(1, "run many.yaml demo.yaml --filter many --filter narrow --filter stage.compute --jobs 4 --out out");
    assert_has(&printed, &["32 cases", "1 Pass, 30 Fail, 1 Flake"]);
    assert_eq!(sandbox.statuses("out")["demo.narrow.i16"], "Flake");
}

#[test]
fn a_known_failure_that_the_shared_device_hides_is_still_expected() {
    let sandbox = Sandbox::with_faults(&[Fault::IfFloat64(false, Box::new(strike(1002, CreatePipeline, Refuse)))]);
    sandbox.write("known.csv", "demo.add.n1002,Fail\ndemo.add.n1003,Fail");
    sandbox.expect(1, "run demo.yaml --filter add --baseline known.csv --out out");
    assert_eq!(
        sandbox.not_passed("out"),
        ["demo.add.n1002 ExpectedFail", "demo.add.n1003 UnexpectedImprovement(Pass)"]
    );
    let printed = sandbox.expect(1, "run demo.yaml --filter n1002 --exact-features");
    assert!(printed.lines().any(|line| line.contains("rerun:") && line.contains("--exact-features")), "{printed}");
}

#[test]
fn a_driver_that_refuses_an_extra_feature_fails_only_the_cases_that_need_it() {
    let sandbox = Sandbox::with_faults(&[Fault::RefuseInt16]);
    sandbox.expect(1, "run demo.yaml --out out");
    assert_eq!(sandbox.not_passed("out"), ["demo.narrow.i16 Fail"]);
    assert_eq!(sandbox.statuses("out").len(), DEMO_CASES);
}

#[test]
fn a_driver_that_crashes_on_an_extra_feature_at_set_up_has_it_named() {
    let crash = Fault::Strike { moment: CreateDevice, target: Target::Everything, action: Abort };
    let sandbox = Sandbox::with_faults(&[Fault::IfFloat64(true, Box::new(crash))]);
    let printed = sandbox.expect(1, "run demo.yaml --filter n1001 --filter n1002 --jobs 1");
    assert_has(&printed, &["in the setup phase, but only with shaderFloat64 enabled too", "2 Crash"]);
}

#[test]
fn a_sample_has_the_same_results_on_shared_and_on_exact_devices() {
    let sandbox = Sandbox::new();
    let [shared, exact] = ["", "--exact-features"].map(|option| {
        sandbox.command(&format!("run --shard 3/211 --out out {option}")).output().unwrap();
        let verdict = |name: String| {
            let result = sandbox.result("out", &name);
            ["name", "status", "values_checked", "values_unconstrained"].map(|key| result[key].clone())
        };
        sandbox.statuses("out").into_keys().map(verdict).collect::<Vec<[Value; 4]>>()
    });
    assert!(shared.len() > 100);
    assert_eq!(shared, exact);
}
