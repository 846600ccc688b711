//! Amber scripts on a device: the ones that people write, and the ones that we export.

use crate::support::{Sandbox, assert_has, printed};
use assert_cmd::assert::OutputAssertExt;
use cts_gen_generator::suite::Suite;
use cts_gen_generator::{CaseFile, Library};
use cts_gen_model::{Allowed, Column};
use std::fs;

const FLOAT16: &str = include_str!("../../examples/float16.amber");
const BINDINGS: &str = include_str!("../fixtures/amber/bindings.amber");
const REWRITE: &str = include_str!("../fixtures/amber/rewrite.amber");

fn with_scripts(scripts: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("scripts")).unwrap();
    scripts.iter().for_each(|(name, text)| sandbox.write(&format!("scripts/{name}"), text));
    sandbox
}

#[test]
fn scripts_of_both_languages_pass_with_no_validation_error() {
    let sandbox = with_scripts(&[("float16.amber", FLOAT16), ("bindings.amber", BINDINGS), ("rewrite.amber", REWRITE)]);
    assert_has(&sandbox.expect(0, "run scripts --validate --out out"), &["3 Pass", "30 values checked"]);
    assert_has(&sandbox.expect(0, "check scripts"), &["3 cases", "30 values"]);
    sandbox.expect(0, "emit scripts --out emitted");
    assert_has(&sandbox.read("emitted/amber.float16.spvasm"), &["OpCapability Float16"]);
}

#[test]
fn subgroup_settings_add_their_requirements() {
    let sandbox = with_scripts(&[("subgroups.amber", include_str!("../fixtures/amber/subgroups.amber"))]);
    let needs = ["computeFullSubgroups", "subgroupSizeControl", "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"];
    assert_has(&sandbox.expect(0, "show amber.subgroups scripts"), &needs);
    assert_has(&sandbox.expect(0, "run scripts --validate"), &["1 Pass", "128 values checked"]);
}

#[test]
fn a_wrong_expectation_fails_at_its_element_and_line_and_the_others_still_run() {
    let sandbox = with_scripts(&[
        ("early.amber", &REWRITE.replace("== 4 2 8 6", "== 4 2 8 7")),
        ("half.amber", &FLOAT16.replace("EQ -4.8", "EQ -4.6")),
        ("draw.amber", "[fragment shader]\n[test]\ndraw rect 0 0 1 1"),
        ("right.amber", REWRITE),
    ]);
    let output = sandbox.expect(1, "run scripts --out out");
    assert_has(&output, &["ssbo 1:0[1][1] (line 18)", "1 of 3 values wrong in halves", "halves[2] (line 37)"]);
    assert_eq!(sandbox.not_passed("out"), ["amber.draw Skip", "amber.early Fail", "amber.half Fail"]);
    assert_has(sandbox.result("out", "amber.draw")["reason"].as_str().unwrap(), &["graphics pipelines"]);
}

#[test]
fn files_are_found_beside_the_script() {
    let script = "BUFFER a DATA_TYPE int16 SIZE 2 FILE TEXT a.txt\nBUFFER b DATA_TYPE int16 SIZE 2 FILE BINARY b.bin\n\
                  SHADER compute idle GLSL FILE idle.comp\nPIPELINE compute p\nATTACH idle\nEND\nRUN p 1 1 1\nEXPECT a EQ_BUFFER b";
    let sandbox = with_scripts(&[
        ("files.amber", script),
        ("a.txt", "1\r\n0x302\r\n"),
        ("b.bin", "\x01\x00\x02\x03"),
        ("idle.comp", "#version 450\nvoid main() {}"),
    ]);
    assert_has(&sandbox.expect(0, "run scripts"), &["1 Pass", "2 values checked"]);
}

#[test]
fn glsl_errors_and_a_missing_compiler_are_explained() {
    let sandbox = with_scripts(&[("float16.amber", FLOAT16), ("typo.amber", &FLOAT16.replace("*= 2.0hf", "*= two"))]);
    assert_has(&sandbox.expect(2, "check scripts"), &["typo.amber:21", "'two' : undeclared identifier"]);
    let output = printed(sandbox.command("check scripts/float16.amber").env("PATH", "").assert().code(2));
    assert_has(&output, &["glslangValidator, which is not on PATH", "glslang-tools"]);
}

#[test]
fn exported_cases_run_as_scripts_and_the_rest_are_named() {
    let sandbox = Sandbox::new();
    let output = sandbox.expect(0, "emit demo.yaml --format amber --out scripts");
    assert_has(&output, &["Not exported: demo.stage.vertex: only compute cases are exported"]);
    sandbox.expect(0, "run scripts --validate --out out");
    assert_eq!(
        (sandbox.statuses("out")["amber.demo.narrow.i16"].as_str(), sandbox.not_passed("out")),
        ("Pass", vec![])
    );
    sandbox.expect(2, "emit demo.yaml --format amber --filter vertex --out none");
}

#[test]
fn a_failure_comes_with_a_script_that_fails_too() {
    let sandbox = Sandbox::new();
    sandbox.expect(1, "run wrong.yaml --out out");
    assert_has(&sandbox.expect(1, "run out/failures"), &["values wrong in"]);
}

#[test]
fn an_exported_set_with_gaps_allows_its_members_and_nothing_between() {
    let sandbox = with_scripts(&[]);
    let mut wrong = Vec::new();
    for (width, low, high) in [(16, 0x10, 0x400), (64, 0x1_0000_0005_u64, 0x3_0000_0002)] {
        for value in [low, low + 1, (low + high) / 2, high - 1, high] {
            let size = width / 8;
            let text = format!("BUFFER b DATA_TYPE uint{width} DATA 1 {value} END\nEXPECT b IDX {size} EQ 0");
            let suite = Suite::new(Library::default(), vec![CaseFile::new("set.amber", text)]);
            let mut case = suite.plan(&suite.sources().0[0]).unwrap().case().unwrap();
            case.data.expected[0].values = Column::Loose(vec![Allowed::from_ranges([(0, low), (high, high + 9)])]);
            sandbox.write(&format!("scripts/u{width}_{value}.amber"), cts_gen_amber::export(&case).unwrap());
            wrong.extend((low < value && value < high).then(|| format!("amber.u{width}_{value} Fail")));
        }
    }
    wrong.sort();
    sandbox.expect(1, "run scripts --out out");
    assert_eq!(sandbox.not_passed("out"), wrong);
}
