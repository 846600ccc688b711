//! `cts-gen run` as a dEQP binary, alone and under the real deqp-runner.

use crate::support::{BINARY, DEMO_CASES, Sandbox, assert_has, installed, printed, strike};
use assert_cmd::assert::{Assert, OutputAssertExt};
use cts_gen_fault_layer::Action::{Abort, LoseDevice, Print, Refuse};
use cts_gen_fault_layer::Fault;
use cts_gen_fault_layer::Moment::{CreatePipeline, Submit};

fn deqp_runner(sandbox: &Sandbox, options: &str) -> Assert {
    let mut command = sandbox.program(installed(&["deqp-runner"]));
    command.args(["run", "--deqp", BINARY, "--caselist", "cases.txt", "--jobs", "2"]).args(options.split(' '));
    // It starts the binary in the binary's own folder.
    command.args(["--", "run"]).args([sandbox.path("demo.yaml"), sandbox.path("wrong.yaml")]).assert()
}

#[test]
fn deqp_runner_gives_the_statuses_that_run_gives() {
    let sandbox = Sandbox::with_faults(&[
        Fault::HideInt16,
        strike(1001, CreatePipeline, Print("\nTest case 'demo.add.n1009'..\n  Fail (noise)\n".into())),
        strike(1002, CreatePipeline, Abort),
        strike(1003, Submit, Abort),
        strike(1004, Submit, LoseDevice),
        strike(1005, Submit, Refuse),
        strike(1007, Submit, Refuse),
    ]);
    sandbox.write("cases.txt", sandbox.expect(0, "list demo.yaml wrong.yaml"));
    let baseline =
        "demo.add.n1003,Crash\ndemo.add.n1005,Crash\ndemo.add.n1006,Fail\ndemo.add.n1008,Fail\nwrong.negate,Fail\n";
    sandbox.write("baseline.csv", baseline);
    sandbox.write("skips.txt", "n1008\n");
    sandbox.write("flakes.txt", "n1007\n");
    let lists = "--baseline baseline.csv --skips skips.txt --flakes flakes.txt";

    sandbox.expect(1, &format!("run demo.yaml wrong.yaml {lists} --out ours"));
    let (mut statuses, mut failures) = (Vec::new(), Vec::new());
    for fraction in ["1", "2"] {
        deqp_runner(&sandbox, &format!("{lists} --fraction 2 --fraction-start {fraction} --output {fraction}"));
        assert_eq!(sandbox.statuses(fraction).len(), DEMO_CASES.div_ceil(2));
        assert_has(&sandbox.expect(0, &format!("diff ours {fraction}")), &["9 cases unchanged"]);
        statuses.extend(sandbox.statuses(fraction));
        failures.extend(sandbox.read(&format!("{fraction}/failures.csv")).lines().map(|line| format!("{line}\n")));
    }
    statuses.sort();
    failures.sort();
    assert_eq!(statuses, Vec::from_iter(sandbox.statuses("ours")));
    assert_eq!(failures.concat(), sandbox.read("ours/failures.csv"));
    insta::assert_snapshot!(sandbox.not_passed("ours").join("\n"), @r"
    demo.add.n1002 Crash
    demo.add.n1003 ExpectedFail
    demo.add.n1004 Crash
    demo.add.n1005 UnexpectedImprovement(Fail)
    demo.add.n1006 UnexpectedImprovement(Pass)
    demo.add.n1007 KnownFlake
    demo.add.n1008 Skip
    demo.narrow.i16 Skip
    wrong.negate ExpectedFail
    ");
}

#[test]
fn deqp_runner_checks_the_device_and_misses_an_unknown_name() {
    let sandbox = Sandbox::new();
    sandbox.write("cases.txt", "demo.add.n1001\n");
    deqp_runner(&sandbox, "--renderer-check llvmpipe --version-check Mesa --output right").code(0);
    assert_has(&printed(deqp_runner(&sandbox, "--renderer-check Voodoo --output wrong").code(1)), &["mismatch"]);
    sandbox.write("cases.txt", "demo.add.n1001\ndemo.add.gone\n");
    deqp_runner(&sandbox, "--output missing").code(1);
    assert_eq!(sandbox.not_passed("missing"), ["demo.add.gone Missing"]);
}

#[test]
fn the_output_has_deqp_s_shape_and_nothing_on_standard_error() {
    let sandbox = Sandbox::with_faults(&[Fault::HideInt16]);
    sandbox.write("cases.txt", "demo.narrow.i16\nunknown\ndemo.add.n1001\n");
    let harmless = "--deqp-log-images=disable --deqp-surface-width 256 --deqp-shadercache-filename=cache";
    let mut command = sandbox.command(&format!("run {harmless} demo.yaml --deqp-stdin-caselist --deqp-vk-device-id=1"));
    let output =
        printed(command.stdin(std::fs::File::open(sandbox.path("cases.txt")).unwrap()).assert().code(0).stderr(""));
    insta::assert_snapshot!(output.split_once("\n\n").unwrap().1, @r"
    Test case 'demo.add.n1001'..
      Pass (4 values checked)

    Test case 'demo.narrow.i16'..
      NotSupported (needs shaderInt16)

    DONE!
    ");
    assert_has(&sandbox.read("TestResults.qpa"), &["#beginTestCaseResult demo.narrow.i16\n", "\"NotSupported\""]);
}

#[test]
fn flags_that_choose_cases_or_a_device_are_never_ignored() {
    let sandbox = Sandbox::new();
    let output = sandbox.expect(0, "run demo.yaml --deqp-case='demo.add.*,demo.narrow.i16' --deqp-fraction=0,5");
    let names: Vec<_> = output.lines().filter_map(|line| line.split('\'').nth(1)).collect();
    assert_eq!(names, ["demo.add.n1001", "demo.add.n1006", "demo.narrow.i16"]);
    assert_has(&sandbox.expect(1, "run demo.yaml --deqp-case=demo.typo"), &["No case matches"]);
    assert_has(&sandbox.expect(3, "run demo.yaml --deqp-vk-device-id=2"), &["no device matches"]);
    assert_has(&sandbox.expect(2, "run demo.yaml --deqp-exclude-case=demo.add.n1001"), &["--deqp-exclude-case"]);
    assert_has(&sandbox.expect(2, "run demo.yaml --deqp-case=demo.add.n1001 --out out"), &["cannot be used with"]);
    sandbox.write("trie.txt", "{demo{add{n1001}}}");
    assert_has(&sandbox.expect(2, "run demo.yaml --deqp-caselist-file=trie.txt"), &["trie.txt:1:", "one name a line"]);
}
