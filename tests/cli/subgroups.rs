//! Cases that are judged by the subgroups that the device chose.

use crate::support::{Sandbox, assert_has};
use cts_gen_fault_layer::Fault;

const OP_GROUP_NON_UNIFORM_U_MIN: u16 = 354;
const OP_GROUP_NON_UNIFORM_U_MAX: u16 = 357;
const LEAST: &str = "cases: [{name: least, template: instruction.spvasm, rows: 64, buffers: {a: 'range(100, 163)'}, \
    vars: {op: GroupNonUniformUMin, signature: u32 -> u32, active: some}}]";

#[test]
fn a_user_s_shader_is_judged_at_each_subgroup_size() {
    let sandbox = Sandbox::new();
    sandbox.write("sum.comp", include_str!("../fixtures/reports/two_level_sum.comp"));
    sandbox.write("sum.yaml", "cases: [{name: sum, shader: sum.comp}]");
    for (bits, size) in [("128", 4), ("256", 8)] {
        let run = |line: &str| {
            let finished = sandbox.command(line).env("LP_NATIVE_VECTOR_WIDTH", bits).output().unwrap();
            assert!(finished.status.success(), "{finished:?}");
            String::from_utf8(finished.stdout).unwrap()
        };
        assert_has(&run("devices sum.yaml"), &[&format!("subgroups of {size}")]);
        assert_has(&run("run sum.yaml --validate"), &["1 Pass", "32 values checked"]);
    }
}

#[test]
fn a_failure_shows_the_wrong_lane_among_its_subgroup() {
    let sandbox = Sandbox::with_faults(&[Fault::ReplaceOpcode {
        from: OP_GROUP_NON_UNIFORM_U_MIN,
        to: OP_GROUP_NON_UNIFORM_U_MAX,
    }]);
    sandbox.write("least.yaml", LEAST);
    let printed = sandbox.expect(1, "run least.yaml --out out");
    assert_has(&printed, &["the subgroup of result[", "lane  active  inputs", "0     no      a = 100"]);
    let result = sandbox.result("out", "least");
    let lanes = result["mismatches"][0]["subgroup"].as_array().unwrap();
    assert!(lanes.len() >= 4 && lanes.iter().enumerate().all(|(number, lane)| lane["lane"] == number));
    assert!(lanes.iter().any(|lane| lane["wrong"] == true && lane["active"] == true));
    assert!(lanes.iter().all(|lane| lane["active"] == true || lane["wrong"] == false));
    assert!(sandbox.path("out/failures/least/actual.step0.subgroups.bin").is_file());
}

#[test]
fn emit_says_which_subgroups_its_results_are_for() {
    let sandbox = Sandbox::new();
    sandbox.write("least.yaml", LEAST);
    sandbox.expect(0, "emit least.yaml --data --out out");
    let description: serde_json::Value = serde_json::from_str(&sandbox.read("out/least.json")).unwrap();
    let record =
        serde_json::json!({"buffer": 2, "capacity": 1, "height": 1, "depth": 1, "size": 32, "lanes": "in_order"});
    assert_eq!(description["subgroup_record"], record);
}

#[test]
fn a_matrix_that_the_device_does_not_list_is_a_skip_that_names_it() {
    let sandbox = Sandbox::new();
    let vars = "{op: CopyObject, signature: a_12x20_f32 -> a_12x20_f32}";
    sandbox.write(
        "odd.yaml",
        format!("cases: [{{name: odd, template: cooperative_matrix.spvasm, dispatch: 1, vars: {vars}}}]"),
    );
    assert_has(&sandbox.expect(0, "run odd.yaml"), &["1 Skip", "need a cooperative matrix of 12x20 f32 with use A"]);
}

#[test]
fn an_amber_script_whose_workgroup_no_full_subgroups_fill_is_skipped() {
    let sandbox = Sandbox::new();
    let script = include_str!("../fixtures/amber/subgroups.amber");
    sandbox.write("odd.amber", script.replace("local_size_x = 128", "local_size_x = 6"));
    assert_has(&sandbox.expect(0, "run odd.amber"), &["1 Skip", "ubgroupSize <= 2"]);
}

#[test]
fn a_reduced_case_has_no_record_of_its_own_and_keeps_its_choice_of_subgroups() {
    let sandbox = Sandbox::with_faults(&[Fault::ReplaceOpcode {
        from: OP_GROUP_NON_UNIFORM_U_MIN,
        to: OP_GROUP_NON_UNIFORM_U_MAX,
    }]);
    sandbox.write("least.yaml", LEAST.replace("rows: 64", "rows: 64, subgroups: full"));
    sandbox.expect(0, "reduce least least.yaml --out found");
    let reduced = sandbox.read("found/least.reduced.yaml");
    assert_has(&reduced, &["subgroups: full", "OpGroupNonUniformUMin"]);
    assert!(!reduced.contains("cts_"), "{reduced}");
    assert_has(&sandbox.expect(1, "run found/least.reduced.yaml"), &["1 Fail"]);
}
