//! A device that goes away, and a driver that changes the process around it.

use crate::support::{DEMO_CASES, Sandbox, assert_has, strike, under_wine};
use cts_gen_fault_layer::Action::{Abort, FlushDenormals, LoseDevice, Refuse, ReportAtExit, Segfault, Touch};
use cts_gen_fault_layer::Moment::{CreateDevice, CreateInstance, CreatePipeline, Submit};
use cts_gen_fault_layer::{Action, Fault, Moment, Target};

/// The timeout is also how long the device is waited for.
const RUN: &str = "run demo.yaml --jobs 1 --timeout 10 --out out";

fn always(moment: Moment, action: Action) -> Fault {
    Fault::Strike { moment, target: Target::Everything, action }
}

/// `demo.add.n1004` loses the device, and `fault` then holds for that long.
fn losing(sandbox: &mut Sandbox, milliseconds: u64, fault: Fault) {
    let marker = sandbox.path("lost");
    let after = Fault::After { marker: marker.clone(), milliseconds, fault: Box::new(fault) };
    sandbox.set_faults(&[strike(1004, Submit, Touch(marker)), strike(1004, Submit, LoseDevice), after]);
}

#[test]
fn no_case_is_blamed_while_the_device_resets() {
    // An abort within vkCreateInstance hangs wine.
    let crash = if under_wine().is_some() { Segfault } else { Abort };
    for fault in [always(CreateInstance, crash), always(CreateDevice, Refuse), always(Submit, LoseDevice)] {
        let mut sandbox = Sandbox::new();
        losing(&mut sandbox, 1500, fault);
        sandbox.expect(1, RUN);
        assert_eq!(sandbox.statuses("out").len(), DEMO_CASES);
        assert_eq!(sandbox.not_passed("out"), ["demo.add.n1004 Crash"]);
    }
}

#[test]
fn a_device_that_stays_dead_stops_the_run_and_it_resumes() {
    let mut sandbox = Sandbox::new();
    losing(&mut sandbox, u64::MAX, always(CreateDevice, Refuse));
    let output = sandbox.expect(3, RUN);
    assert_has(&output, &["still unusable after 10 s", "vkCreateDevice", "went away during demo.add.n1004"]);
    assert_eq!(sandbox.not_passed("out"), [""; 0]);
    sandbox.set_faults(&[]);
    assert_has(&sandbox.expect(0, &format!("{RUN} --resume")), &[", after ", "17 Pass"]);
}

#[test]
fn a_run_does_not_go_on_with_another_device() {
    let mut sandbox = Sandbox::new();
    losing(&mut sandbox, u64::MAX, Fault::Twin);
    sandbox.write("known.csv", "demo.add.n1004,Crash");
    assert_has(&sandbox.expect(3, &format!("{RUN} --baseline known.csv")), &["came up on another device"]);
    assert!(!sandbox.statuses("out").contains_key("demo.add.n1005"));
}

#[test]
fn a_set_up_that_fails_is_tried_again_and_does_not_go_on_for_ever() {
    let mut sandbox = Sandbox::new();
    sandbox.set_faults(&[Fault::Once(sandbox.path("once"), Box::new(always(CreateDevice, Refuse)))]);
    assert_has(&sandbox.expect(0, RUN), &["17 Pass"]);
    // The device works, so this is a result.
    sandbox.set_faults(&[Fault::RefuseInt16]);
    sandbox.expect(1, RUN);
    assert_eq!(sandbox.not_passed("out"), ["demo.narrow.i16 Fail"]);

    let case = "template: instruction.spvasm, vars: {op: Not, signature: i16 -> i16}, buffers: {a: '{{ n }}'}";
    sandbox.write("many.yaml", format!("cases: [{{{case}, matrix: {{n: {:?}}}}}]", Vec::from_iter(0..50)));
    assert_has(&sandbox.expect(3, "run many.yaml --jobs 1"), &["set-up failed for 32 cases in a row"]);
}

#[test]
fn a_driver_that_refuses_the_newest_vulkan_is_asked_for_its_own() {
    for minor in [3, 1] {
        let sandbox = Sandbox::with_faults(&[Fault::RefuseNewerThan { minor }]);
        assert_has(&sandbox.expect(0, "run demo.yaml --filter n1001"), &[&format!("Vulkan 1.{minor}\n"), "1 Pass"]);
    }
}

#[test]
fn a_driver_s_exit_handlers_run_and_are_heard() {
    let sandbox = Sandbox::with_faults(&[always(CreateDevice, ReportAtExit)]);
    let said = ["while closing, the driver ended with exit status: 23", "LeakSanitizer: detected memory leaks"];
    assert_has(&sandbox.expect(0, "run demo.yaml"), &said);
    assert_has(&sandbox.expect(2, "run demo.yaml --strict"), &said);
}

#[test]
fn a_driver_that_leaves_denormals_flushed_changes_no_verdict() {
    let mut sandbox = Sandbox::new();
    let cases = "--filter .f64. --filter f64_to --exclude spirv.glsl --shard 1/29 --out out";
    let counts = |sandbox: &Sandbox, option: &str| {
        sandbox.command(&format!("run {cases} {option}")).output().unwrap();
        let count = |name: String| {
            let result = sandbox.result("out", &name);
            format!("{name} {} {} {}", result["status"], result["values_checked"], result["values_unconstrained"])
        };
        sandbox.statuses("out").into_keys().map(count).collect::<Vec<_>>()
    };
    let right = counts(&sandbox, "--jobs 1");
    assert!(right.len() > 10);
    sandbox.set_faults(&[CreateInstance, CreatePipeline, Submit].map(|moment| always(moment, FlushDenormals)));
    for option in ["--jobs 1", "--in-process"] {
        assert_eq!(counts(&sandbox, option), right, "{option}");
    }
}
