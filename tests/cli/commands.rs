//! The commands on their plain paths, and their exit codes.

use crate::support::{DEMO_CASES, Sandbox, assert_has, printed};
use assert_cmd::assert::OutputAssertExt;
use cts_gen_fault_layer::Fault;
use std::fs;

const OP_U_CONVERT: u16 = 113;
const OP_S_CONVERT: u16 = 114;

#[test]
fn list_filters_by_part_glob_and_exclusion() {
    let sandbox = Sandbox::new();
    let list = |options: &str| sandbox.expect(0, &format!("list demo.yaml {options}"));
    assert_eq!(list("").lines().count(), DEMO_CASES);
    assert_eq!(list("--filter NARROW --filter '*.n1002'"), "demo.add.n1002\ndemo.narrow.i16\n");
    assert_eq!(list("--filter tess --exclude control"), "demo.stage.tess_eval\n");
    assert_eq!(list("--case demo.add.n1001"), "demo.add.n1001\n");
}

#[test]
fn a_choice_that_matches_nothing_is_an_error() {
    let sandbox = Sandbox::new();
    let run = |options: &str| sandbox.expect(2, &format!("run demo.yaml {options}"));
    assert_has(&run("--filter add --filter narow"), &["no case matches --filter `narow`", "did you mean `narrow`?"]);
    assert_has(&run("--case demo.narrow.i61"), &["no case is named", "did you mean `demo.narrow.i16`?"]);
    assert_has(&run("--filter add --exclude demo"), &["leave none"]);
}

#[test]
fn the_built_in_suite_runs_from_any_folder() {
    let output = Sandbox::new().expect(0, "run --case spirv.spec_constant.sconvert");
    assert_has(&output, &["llvmpipe", "1 Pass", "3 values checked"]);
}

#[test]
fn every_stage_passes_with_no_validation_error() {
    let sandbox = Sandbox::new();
    sandbox.expect(0, "run demo.yaml --validate --out out");
    assert_eq!((sandbox.statuses("out").len(), sandbox.not_passed("out")), (DEMO_CASES, vec![]));
    let result = sandbox.result("out", "demo.stage.fragment");
    assert_eq!(result["values_checked"], 4);
    assert!(result["driver_seconds"].as_f64().unwrap() > 0.0);
    assert_has(&sandbox.read("out/run.json"), &["llvmpipe", "Mesa", env!("CARGO_PKG_VERSION")]);
}

#[test]
fn a_validation_error_fails_its_case_alone() {
    let sandbox = Sandbox::with_faults(&[Fault::DropFeatures]);
    let output = sandbox.expect(1, "run demo.yaml --filter narrow --filter add --validate --jobs 1 --out out");
    assert_eq!(sandbox.not_passed("out"), ["demo.narrow.i16 Fail"]);
    assert_has(&output, &["validation error VUID-", "Int16", "--validate --case demo.narrow.i16"]);
}

#[test]
fn a_feature_that_the_validation_layer_does_not_know_gives_a_skip() {
    let sandbox = Sandbox::with_faults(&[Fault::UnknownStructWithInt16]);
    let output = sandbox.expect(0, "run demo.yaml --filter narrow --filter add --validate --jobs 1 --out out");
    assert_eq!(sandbox.not_passed("out"), ["demo.narrow.i16 Skip"]);
    assert_has(&output, &["a newer validation layer"]);
}

#[test]
fn a_struct_that_vulkan_does_not_have_is_a_validation_error() {
    let sandbox = Sandbox::with_faults(&[Fault::MadeUpStructWithInt16]);
    let output = sandbox.expect(1, "run demo.yaml --filter narrow --validate");
    assert_has(&output, &["Fail demo.narrow.i16: validation error VUID-VkDeviceCreateInfo-pNext-pNext"]);
}

#[test]
fn a_file_name_need_not_be_utf_8() {
    use std::os::unix::ffi::OsStrExt;
    let (sandbox, name) = (Sandbox::new(), std::ffi::OsStr::from_bytes(b"gr\xf6\xdfe '%s.yaml"));
    fs::rename(sandbox.path("wrong.yaml"), sandbox.path("").join(name)).unwrap();
    let output = printed(sandbox.command("run --out out").arg(name).assert().code(1));
    let rerun = output.lines().find_map(|line| line.trim().strip_prefix("rerun: ")).unwrap();
    assert_has(&printed(sandbox.program("sh").args(["-c", rerun]).assert().code(1)), &["Fail wrong.negate"]);
}

#[test]
fn a_wrong_value_is_shown_with_a_command_that_reruns_it() {
    let sandbox = Sandbox::new();
    fs::rename(sandbox.path("wrong.yaml"), sandbox.path("it's $wrong.yaml")).unwrap();
    let output = printed(sandbox.command("run demo.yaml").arg("it's $wrong.yaml").assert().code(1));
    let wrong = "result[1]  from a = 2 (0x00000002)\n      actual   -2 (0xfffffffe)\n      allowed  20 (0x00000014)";
    assert_has(&output, &["Fail wrong.negate: 1 of ", wrong]);
    let rerun = output.lines().find_map(|line| line.trim().strip_prefix("rerun: ")).unwrap();
    assert_has(&printed(sandbox.program("sh").args(["-c", rerun]).assert().code(1)), &["Running 1 case\n", wrong]);
}

#[test]
fn a_driver_that_zero_extends_fails_on_the_values() {
    let sandbox = Sandbox::with_faults(&[Fault::ReplaceOpcode { from: OP_S_CONVERT, to: OP_U_CONVERT }]);
    let output = sandbox.expect(1, "run demo.yaml --out out");
    assert_eq!(sandbox.not_passed("out"), ["demo.narrow.i16 Fail"]);
    assert_has(&output, &["actual   65534 (0x0000fffe)", "allowed  -2 (0xfffffffe)"]);
}

#[test]
fn a_missing_feature_skips_just_the_cases_that_need_it() {
    let sandbox = Sandbox::with_faults(&[Fault::HideInt16]);
    assert_has(&sandbox.expect(0, "run demo.yaml --out out"), &["Skipped\n       1 need shaderInt16\n"]);
    assert_eq!(sandbox.not_passed("out"), ["demo.narrow.i16 Skip"]);
    assert_eq!(sandbox.result("out", "demo.narrow.i16")["reason"], "needs shaderInt16");
    assert_has(&sandbox.expect(0, "devices demo.yaml"), &["0: llvmpipe", "can run 16 of 17", "1 need shaderInt16"]);
}

#[test]
fn in_process_gives_the_statuses_that_workers_give() {
    let sandbox = Sandbox::new();
    sandbox.expect(1, "run demo.yaml wrong.yaml --out workers");
    sandbox.expect(1, "run demo.yaml wrong.yaml --out inside --in-process");
    assert_eq!(sandbox.statuses("inside"), sandbox.statuses("workers"));
}

#[test]
fn without_a_driver_run_says_what_to_install_and_emit_works() {
    let sandbox = Sandbox::new();
    let without_driver = |arguments| sandbox.command(arguments).env("VK_DRIVER_FILES", "absent.json").assert();
    assert_has(&printed(without_driver("run demo.yaml").code(3)), &["no Vulkan driver", "mesa-vulkan-drivers"]);
    without_driver("devices demo.yaml").code(3);
    without_driver("emit demo.yaml --out modules").code(0);
    assert_eq!(fs::read(sandbox.path("modules/demo.add.n1001.spv")).unwrap()[..4], 0x0723_0203_u32.to_le_bytes());
}

#[test]
fn without_a_loader_run_says_what_to_install() {
    let sandbox = Sandbox::new();
    sandbox.write("libvulkan.so.1", "not a library");
    let run = sandbox.command("run demo.yaml").env("LD_LIBRARY_PATH", sandbox.path("")).assert();
    assert_has(&printed(run.code(3)), &["cannot load the Vulkan loader", "libvulkan1"]);
}

#[test]
fn an_unknown_device_lists_the_real_ones() {
    assert_has(&Sandbox::new().expect(3, "run demo.yaml --device voodoo"), &["`voodoo`", "0: llvmpipe"]);
}

#[test]
fn check_reports_every_error_and_a_baseline_excuses_none() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.expect(0, "check demo.yaml"), &["No errors in 17 cases"]);
    sandbox.write(
        "bad.yaml",
        sandbox.read("demo.yaml").replace("OpSConvert %i16", "OpSConvrt %i16").replace("Not}", "Nut}"),
    );
    assert_has(&sandbox.expect(2, "check bad.yaml"), &["demo.narrow.i16", "demo.stage.vertex", "7 errors"]);
    sandbox.write("baseline.csv", "demo.narrow.i16,Fail");
    let output = sandbox.expect(2, "run bad.yaml --exclude stage --baseline baseline.csv --out out");
    assert_has(&output, &["bad.yaml:", "OpSConvrt"]);
    assert_eq!(sandbox.not_passed("out"), ["demo.narrow.i16 Fail"]);
}

/// Loops a billion times and prints nothing.
const ENDLESS: &str = "{% for i in range(end=1000) %}{% for j in range(end=1000) %}{% for k in range(end=1000) %}\
    {% for l in range(end=1000) %}{% endfor %}{% endfor %}{% endfor %}{% endfor %}";
/// Doubles a string forty times.
const GREEDY: &str = "{% set_global s = 'x' %}{% for i in range(end=40) %}{% set_global s = s ~ s %}{% endfor %}";

fn with_runaway(template: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "runaway.yaml",
        format!("format: 1\nsuite: demo\ncases:\n  - name: runaway\n    inline: \"{template}\"\n"),
    );
    sandbox
}

#[test]
fn a_template_that_never_ends_is_stopped_and_named() {
    let output = with_runaway(ENDLESS).expect(2, "check demo.yaml runaway.yaml");
    assert_has(&output, &["runaway.yaml:4: case demo.runaway:", "takes more than"]);
}

#[test]
fn a_template_that_eats_memory_is_stopped_and_named() {
    let sandbox = with_runaway(GREEDY);
    for command in ["emit", "run --in-process", "run --jobs 1 --out results"] {
        let output = sandbox.expect(2, &format!("{command} demo.yaml runaway.yaml"));
        assert_has(&output, &["runaway.yaml:4: case demo.runaway:", "MiB of memory"]);
    }
    assert_eq!(sandbox.not_passed("results"), ["demo.runaway Timeout"]);
}

#[test]
fn a_name_that_runs_away_is_stopped_and_placed() {
    let sandbox = Sandbox::new();
    sandbox.write("runaway.yaml", sandbox.read("wrong.yaml").replace("negate", &format!("\"{GREEDY}\"")));
    assert_has(
        &sandbox.expect(2, "list demo.yaml runaway.yaml"),
        &["error: runaway.yaml:", "case wrong.", "MiB of memory"],
    );
}

#[test]
fn show_prints_the_place_the_requirements_and_the_assembly() {
    let output = Sandbox::new().expect(0, "show demo.narrow.i16 demo.yaml");
    assert_has(&output, &["; source    demo.yaml:14", "; requires  shaderInt16", "OpSConvert %i16 %a"]);
}

#[test]
fn completions_and_manual_pages_know_the_options() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.expect(0, "completions bash"), &["--fail-fast", "diff"]);
    sandbox.expect(0, "man pages");
    assert_has(&sandbox.read("pages/cts-gen-run.1"), &["fail\\-fast"]);
}
