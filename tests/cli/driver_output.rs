//! `run --keep-driver-output`.

use crate::support::{Sandbox, strike};
use cts_gen_fault_layer::Action::{Abort, Print};
use cts_gen_fault_layer::Fault;
use cts_gen_fault_layer::Moment::{CreatePipeline, Submit};
use serde_json::{Value, json};

#[test]
fn each_case_keeps_all_that_was_printed_for_it_and_nothing_else() {
    let long = "a line of a dump\n".repeat(2000);
    let print = |constant, text: &str| strike(constant, CreatePipeline, Print(text.into()));
    let sandbox = Sandbox::with_faults(&[print(1001, &long), print(1002, "last words"), strike(1002, Submit, Abort)]);
    sandbox.expect(1, "run demo.yaml --filter add --jobs 1 --keep-driver-output --out out");
    let printed = [1, 2, 3].map(|n| sandbox.read(&format!("out/driver/demo.add.n100{n}/printed.txt")));
    assert_eq!(printed, [&long, "last words", ""]);
    assert!(!sandbox.path("out/driver/demo.add.n1001/executables.json").exists());
    assert_eq!(sandbox.result("out", "demo.add.n1001")["log"], Value::Null);

    sandbox.expect(0, "run demo.yaml --filter n1003 --out out");
    assert!(!sandbox.path("out/driver").exists());
}

#[test]
fn statistics_and_representations_are_kept_even_if_the_case_then_crashes() {
    let sandbox = Sandbox::with_faults(&[Fault::DescribeExecutables, strike(1002, Submit, Abort)]);
    sandbox.expect(1, "run demo.yaml --filter n1001 --filter n1002 --keep-driver-output --out out");
    for folder in ["out/driver/demo.add.n1001", "out/driver/demo.add.n1002"] {
        let all: Value = serde_json::from_str(&sandbox.read(&format!("{folder}/executables.json"))).unwrap();
        assert_eq!([&all[0]["name"], &all[0]["subgroup_size"]], [&json!("Compute ../Shader"), &json!(8)]);
        assert_eq!(all[0]["statistics"], json!([{"name": "Registers", "description": "", "value": 24}]));
        assert_eq!(all[0]["representations"][0]["file"], "0.Compute_Shader.0.Final_Assembly.txt");
        assert_eq!(sandbox.read(&format!("{folder}/0.Compute_Shader.0.Final_Assembly.txt")), "add r0, r1\nret\n");
    }
}
