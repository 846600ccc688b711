//! Failures are grouped by their likely causes, which the fault layer plants here.

use crate::support::{Sandbox, assert_has, printed, strike};
use assert_cmd::assert::OutputAssertExt;
use cts_gen_fault_layer::Action::Abort;
use cts_gen_fault_layer::Fault;
use cts_gen_fault_layer::Moment::Submit;
use serde_json::Value;
use spirv::Op;
use std::collections::BTreeMap;

const CASES: &str = r#"format: 1
suite: mine
defaults: {template: instruction.spvasm, buffers: {a: [1, 2, 7, 100], b: [3, 5, 6, 9]}}
cases:
  - name: binary
    matrix: {type: [u16, u32, u64], op: [BitwiseXor, BitwiseOr, UMod, UDiv]}
    vars: {signature: "{{ type }} {{ type }} -> {{ type }}"}
  - name: mixed
    matrix: {step: [3], width: {narrow: {type: u32, work: BitwiseOr}, wide: {type: u64, work: UMod}}, n: [1, 2]}
    vars:
      signature: "{{ type }} {{ type }} -> {{ type }}"
      body: "%sum = OpIAdd %{{ type }} %a %{{ type }}_{{ n * step }}\n%result = Op{{ work }} %{{ type }} %sum %b"
"#;

fn with_two_bugs() -> Sandbox {
    let replace = |from: Op, to: Op| Fault::ReplaceOpcode { from: from as u16, to: to as u16 };
    let sandbox = Sandbox::with_faults(&[replace(Op::BitwiseXor, Op::BitwiseAnd), replace(Op::UMod, Op::UDiv)]);
    sandbox.write("mine.yaml", CASES);
    sandbox
}

/// The names in each group, by `results.jsonl`.
fn groups(sandbox: &Sandbox, out: &str) -> Vec<String> {
    let mut groups = BTreeMap::<String, Vec<String>>::new();
    for line in sandbox.read(&format!("{out}/results.jsonl")).lines() {
        let result: Value = serde_json::from_str(line).unwrap();
        assert_eq!(
            result["group"].is_string(),
            !matches!(result["status"].as_str(), Some("Pass" | "Skip" | "ExpectedFail"))
        );
        if let Some(group) = result["group"].as_str() {
            groups.entry(group.into()).or_default().push(result["name"].as_str().unwrap().into());
        }
    }
    let mut groups: Vec<_> = groups.into_values().map(|names| names.join(" ").replace("mine.", "")).collect();
    groups.sort();
    groups
}

#[test]
fn two_bugs_of_one_matrix_stay_apart_and_also_in_a_rerun_or_a_resumed_run() {
    let sandbox = with_two_bugs();
    let run = "run mine.yaml --filter binary";
    let output = sandbox.expect(1, &format!("{run} --out whole"));
    assert_has(
        &output,
        &["6 unexpected results in 2 groups", "  BitwiseXor in mine.binary.{u16,u32,u64}: 3 cases", "  UMod in "],
    );
    let expected = [
        "binary.u16.bitwisexor binary.u32.bitwisexor binary.u64.bitwisexor",
        "binary.u16.umod binary.u32.umod binary.u64.umod",
    ];
    assert_eq!(groups(&sandbox, "whole"), expected);

    sandbox.expect(1, "run mine.yaml --caselist whole --out rerun");
    assert_eq!(groups(&sandbox, "rerun"), expected);
    sandbox.expect(1, &format!("{run} --fail-fast --out parts"));
    assert_eq!(groups(&sandbox, "parts").len(), 1);
    sandbox.expect(1, &format!("{run} --resume --out parts"));
    assert_eq!(groups(&sandbox, "parts"), expected);
}

#[test]
fn a_group_says_which_labels_fail_and_which_pass() {
    let sandbox = with_two_bugs();
    let output = sandbox.expect(1, "run mine.yaml --filter mixed --out out");
    let line = "mine.mixed.3.wide.* with width=wide: 2 cases, in every n; passes with width=narrow";
    assert_has(&output, &[line]);
    let stored: Value = serde_json::from_str(&sandbox.read("out/groups.json")).unwrap();
    assert_eq!(stored[0]["description"], line);
}

#[test]
fn the_command_of_a_group_reduces_its_example() {
    let sandbox = with_two_bugs();
    let output = sandbox.expect(1, "run mine.yaml --filter u32.umod --timeout 50");
    let command = output.lines().find_map(|line| line.trim().strip_prefix("reduce: ")).unwrap();
    assert!(command.ends_with("reduce mine.binary.u32.umod mine.yaml --timeout 50"), "{command}");
    assert_has(
        &printed(sandbox.program("sh").args(["-c", command]).assert().success()),
        &["Reducing mine.binary.u32.umod"],
    );
}

#[test]
fn crashes_wrong_values_improvements_and_errors_stay_apart() {
    let sandbox = Sandbox::with_faults(&[strike(1002, Submit, Abort)]);
    sandbox.write("known.csv", "demo.add.n1001,Fail\n");
    sandbox.write("bad.yaml", "format: 1\ncases:\n  - {name: bad, matrix: {n: [1, 2]}, template: absent.spvasm}\n");
    let output = sandbox.expect(2, "run demo.yaml wrong.yaml bad.yaml --exclude stage --baseline known.csv --out out");
    assert_eq!(groups(&sandbox, "out"), ["bad.1 bad.2", "demo.add.n1001", "demo.add.n1002", "wrong.negate"]);
    assert_has(&output, &["bad.{1,2} (an error in the case): 2 cases", "demo.add.n1001 (now passing): 1 case"]);
}

#[test]
fn one_bug_in_several_suites_is_one_group() {
    let sandbox = Sandbox::with_faults(&[Fault::ReplaceOpcode { from: Op::SRem as u16, to: Op::SDiv as u16 }]);
    let filters = "--filter 'spirv.integer.s*.i32.buffer.scalar.compute' --filter 'spirv.by_constant.s*32*'";
    let output = sandbox.expect(1, &format!("run {filters} --out out"));
    let [group] = &groups(&sandbox, "out")[..] else { panic!("{output}") };
    assert_has(group, &["spirv.integer.srem.", "spirv.by_constant.srem."]);
    assert_has(&output, &["  SRem in spirv.by_constant.* and spirv.integer.*: "]);
}

#[test]
fn a_case_that_is_left_out_is_not_built_to_judge_the_others() {
    let sandbox = with_two_bugs();
    let endless = "{% for a in range(end=99999) %}{% for b in range(end=99999) %}{% endfor %}{% endfor %}";
    sandbox.write("endless.spvasm", endless);
    sandbox.write("endless.yaml", "format: 1\ncases:\n  - {name: endless, template: endless.spvasm}\n");
    assert_has(&sandbox.expect(1, "run mine.yaml endless.yaml --filter binary"), &["in 2 groups"]);
}
