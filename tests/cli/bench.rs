//! `bench`. No test here depends on how fast the machine is: the one slowdown is far larger than any compile.

use crate::support::{Sandbox, assert_has, strike};
use cts_gen_fault_layer::{Action, Fault, Moment};
use serde_json::Value;

const TWO_CASES: &str = "bench demo.yaml --filter n1001 --filter n1002";

fn json(sandbox: &Sandbox, file: &str) -> Value {
    serde_json::from_str(&sandbox.read(file)).unwrap()
}

#[test]
fn every_case_is_timed_or_accounted_for() {
    let sandbox = Sandbox::with_faults(&[Fault::HideInt16, strike(1003, Moment::CreatePipeline, Action::Segfault)]);
    let printed = sandbox.expect(1, "bench demo.yaml --samples 2 --out times.json");
    assert_has(
        &printed,
        &["median ms", "demo.stage.geometry", "shaderInt16", "Crash demo.add.n1003", "15 cases timed"],
    );
    let report = json(&sandbox, "times.json");
    assert_eq!(report["untimed"].as_array().unwrap().len(), 2);
    for case in report["cases"].as_array().unwrap() {
        assert_eq!(case["samples_ms"].as_array().unwrap().len(), 2);
        assert!(case["median_ms"].as_f64().unwrap() > 0.0);
    }
}

#[test]
fn a_delay_in_the_compiler_is_flagged_and_nothing_else() {
    let mut sandbox = Sandbox::new();
    sandbox.expect(0, &format!("{TWO_CASES} --samples 1 --out before.json"));
    // A baseline that any machine beats, and that the delay is sure to exceed.
    let mut before = json(&sandbox, "before.json");
    before["cases"].as_array_mut().unwrap().iter_mut().for_each(|case| case["median_ms"] = 200.into());
    sandbox.write("before.json", before.to_string());
    let compare = format!("{TWO_CASES} --samples 1 --compare before.json");
    assert_has(&sandbox.expect(0, &compare), &["0 of 2 cases slower"]);

    sandbox.set_faults(&[strike(1002, Moment::CreatePipeline, Action::Delay { milliseconds: 260 })]);
    assert_has(&sandbox.expect(1, &compare), &["demo.add.n1002  SLOWER", "1 of 2 cases slower"]);
}

#[test]
fn a_file_that_allows_no_comparison_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("other.json", "{\"format\": 1}");
    assert_has(&sandbox.expect(2, &format!("{TWO_CASES} --compare other.json")), &["other.json", "missing field"]);
    sandbox.expect(0, "bench demo.yaml --filter n1003 --samples 1 --out other.json");
    assert_has(&sandbox.expect(2, &format!("{TWO_CASES} --compare other.json")), &["none of the chosen cases"]);
}
