//! A driver that crashes, hangs or loses its device costs one case.

use crate::support::{DEMO_CASES, Sandbox, assert_has, deaths, strike};
use cts_gen_fault_layer::Action::{Abort, Delay, Hang, Leak, LoseDevice, Print, Refuse, Segfault};
use cts_gen_fault_layer::Moment::{CreateInstance, CreatePipeline, Submit};
use cts_gen_fault_layer::{Fault, Target};

#[test]
fn only_the_struck_cases_are_affected() {
    let sandbox = Sandbox::with_faults(&[
        strike(1001, CreatePipeline, Print("said by 1001\n".into())),
        strike(1002, CreatePipeline, Print("assertion failed in 1002".into())),
        strike(1002, CreatePipeline, Abort),
        strike(1003, Submit, Segfault),
        strike(1005, Submit, LoseDevice),
        strike(1007, CreatePipeline, Refuse),
    ]);
    // With the baseline there is no rerun, so the first attempt must be blamed rightly too.
    sandbox.write("known.csv", "demo.add.n1002,Crash\ndemo.add.n1003,Crash\ndemo.add.n1005,Crash\ndemo.add.n1007,Fail");
    let [abort, segfault] = deaths();
    for (code, options) in [(1, "--jobs 1"), (1, "--jobs 3"), (0, "--jobs 1 --baseline known.csv")] {
        sandbox.expect(code, &format!("run demo.yaml --out out {options}"));
        assert_eq!((sandbox.statuses("out").len(), sandbox.not_passed("out").len()), (DEMO_CASES, 4), "{options}");
        for (constant, status, phase, reason) in [
            (1002, "Crash", "compile", &*format!("{abort} in the compile phase")),
            (1003, "Crash", "execute", &format!("{segfault} in the execute phase")),
            (1005, "Crash", "execute", "vkQueueSubmit returned VK_ERROR_DEVICE_LOST"),
            (1007, "Fail", "compile", "vkCreateComputePipelines returned VK_ERROR_UNKNOWN"),
        ] {
            let result = sandbox.result("out", &format!("demo.add.n{constant}"));
            let observed = result.get("observed").unwrap_or(&result["status"]);
            assert_eq!([observed, &result["phase"], &result["reason"]], [status, phase, reason], "{options}");
        }
        let aborted = sandbox.result("out", "demo.add.n1002");
        assert_eq!([&aborted["signal"], &aborted["log"]], [abort, "assertion failed in 1002"]);
    }
}

#[test]
fn a_hang_is_a_timeout_and_a_slow_case_is_not() {
    let faults = [strike(1003, CreatePipeline, Delay { milliseconds: 300 }), strike(1004, Submit, Hang)];
    let sandbox = Sandbox::with_faults(&faults);
    sandbox.expect(1, "run demo.yaml --filter add --jobs 1 --timeout 5 --out out");
    assert_eq!((sandbox.statuses("out").len(), sandbox.not_passed("out")), (10, vec!["demo.add.n1004 Timeout".into()]));
    assert_eq!(sandbox.result("out", "demo.add.n1004")["reason"], "no result after 5 s in the execute phase");
    assert!(sandbox.result("out", "demo.add.n1003")["driver_seconds"].as_f64().unwrap() >= 0.3);
}

#[test]
fn a_driver_that_takes_too_much_memory_for_one_case_is_stopped() {
    // Together the small leaks pass the limit, which holds for each case.
    let leaks = [(1001, 100), (1002, 100), (1003, 100), (1004, 100), (1005, 1000)];
    let faults = leaks.map(|(constant, mebibytes)| strike(constant, CreatePipeline, Leak { mebibytes }));
    let sandbox = Sandbox::with_faults(&faults);
    let output = sandbox.expect(1, "run demo.yaml --filter add --jobs 1 --memory-limit 200 --out out");
    assert_eq!((sandbox.statuses("out").len(), sandbox.not_passed("out")), (10, vec!["demo.add.n1005 Crash".into()]));
    assert_has(&output, &["more than 200 MiB of memory taken in the compile phase", "--memory-limit 200"]);
}

#[test]
fn a_failure_that_does_not_repeat_alone_is_a_flake() {
    let mut sandbox = Sandbox::new();
    let once = |marker, fault| Fault::Once(sandbox.path(marker), Box::new(fault));
    let faults = [once("one", strike(1002, Submit, Abort)), once("two", strike(1008, CreatePipeline, Refuse))];
    sandbox.set_faults(&faults);
    sandbox.write("flakes.txt", "n1008");
    let output = sandbox.expect(0, "run demo.yaml --flakes flakes.txt --out out");
    assert_eq!(sandbox.not_passed("out"), ["demo.add.n1002 Flake", "demo.add.n1008 KnownFlake"]);
    assert_has(&output, &[&format!("{} in the execute phase, but it passed when run alone", deaths()[0])]);
}

#[test]
fn what_a_driver_prints_does_not_disturb_the_channel() {
    let noise = "{\"Left\":{\"printed\":0}}\n\0{".repeat(500);
    let faults = [CreateInstance, CreatePipeline, Submit].map(|moment| Fault::Strike {
        moment,
        target: Target::Everything,
        action: Print(noise.clone()),
    });
    let sandbox = Sandbox::with_faults(&faults);
    let output = sandbox.expect(0, "run demo.yaml");
    assert_has(&output, &["17 Pass"]);
    assert!(!output.contains("printed"), "{output}");
}

#[test]
fn a_crash_at_start_up_is_exit_3() {
    let at_start = |action| Fault::Strike { moment: CreateInstance, target: Target::Everything, action };
    let sandbox = Sandbox::with_faults(&[at_start(Print("no firmware".into())), at_start(Segfault)]);
    for command in ["run", "devices"] {
        let output = sandbox.expect(3, &format!("{command} demo.yaml"));
        assert_has(&output, &[&format!("the Vulkan driver crashed at start-up ({})", deaths()[1]), "no firmware"]);
    }
}
