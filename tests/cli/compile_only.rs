//! `--compile-only` creates pipelines, executes nothing, and never passes for a run that checked values.

use crate::support::{DEMO_CASES, Sandbox, assert_has, strike};
use cts_gen_fault_layer::Action::{Abort, Hang, Refuse};
use cts_gen_fault_layer::Moment::{AllocateMemory, CreatePipeline, Submit};
use cts_gen_fault_layer::{Fault, Target};

const CAVEAT: &str = "--compile-only: nothing was executed, and no value was checked";
const OP_ISUB: u16 = 130;

/// The device has no memory and cannot execute.
fn without_hardware(faults: &[Fault]) -> Sandbox {
    let everything = |moment, action| Fault::Strike { moment, target: Target::Everything, action };
    Sandbox::with_faults(&[&[everything(AllocateMemory, Refuse), everything(Submit, Abort)], faults].concat())
}

#[test]
fn it_finds_crashes_hangs_and_refusals_on_a_device_that_cannot_execute() {
    let faults = [(1002, Abort), (1004, Hang), (1007, Refuse)];
    let sandbox = without_hardware(&faults.map(|(constant, action)| strike(constant, CreatePipeline, action)));
    let output = sandbox.expect(1, "run demo.yaml --compile-only --timeout 4 --out out");
    assert_eq!(sandbox.not_passed("out"), ["demo.add.n1002 Crash", "demo.add.n1004 Timeout", "demo.add.n1007 Fail"]);
    assert_eq!(sandbox.statuses("out").len(), DEMO_CASES);
    assert_has(
        &output,
        &["--compile-only --case demo.add.n1002", "reduce demo.add.n1007 demo.yaml --timeout 4 --compile-only"],
    );
    assert!(sandbox.path("out/failures/demo.add.n1002/demo.add.n1002.spv").exists());
}

#[test]
fn every_report_says_that_no_value_was_checked() {
    let sandbox = without_hardware(&[]);
    let output = sandbox.expect(0, "run wrong.yaml --compile-only --strict --verbose --out out");
    assert_has(&output, &["Pass wrong.negate: only compiled: no value was checked", CAVEAT]);
    let result = sandbox.result("out", "wrong.negate");
    assert_eq!(result["reason"], "only compiled: no value was checked");
    assert_eq!(result["values_checked"], 0);
    for file in ["junit.xml", "report.html", "failures.csv"] {
        assert_has(&sandbox.read(&format!("out/{file}")), &[CAVEAT]);
    }
    let deqp = sandbox.expect(0, "run wrong.yaml --compile-only --deqp-case wrong.negate --deqp-log-filename log.qpa");
    assert_has(&deqp, &["Pass (only compiled: no value was checked)"]);
    assert_has(&sandbox.expect(2, "run wrong.yaml --out out --resume"), &["cannot resume", "with --compile-only"]);
    assert_has(&sandbox.expect(2, "run --compile-only --exhaustive"), &["cannot be used with"]);
}

#[test]
fn images_draws_and_push_constants_need_no_memory_and_are_valid() {
    let filters = "--filter spirv.sampling --filter spirv.fragment --filter spirv.descriptor --filter spirv.pointer";
    let output = without_hardware(&[]).expect(0, &format!("run {filters} --shard 1/16 --compile-only --validate"));
    assert_has(&output, &[" Pass", CAVEAT]);
}

#[test]
fn a_shader_that_cannot_be_judged_is_still_compiled() {
    let sandbox = without_hardware(&[strike(1002, CreatePipeline, Abort)]);
    let text = "#version 450\nlayout(binding = 0) buffer B { uint n; };\nvoid main() { while (true) n += 1002u; }\n";
    sandbox.write("endless.comp", text);
    sandbox.expect(1, "run endless.comp --compile-only --out out");
    assert_eq!(sandbox.not_passed("out"), ["shader.endless Crash"]);
    assert!(sandbox.path("out/failures/shader.endless/shader.endless.spv").exists());
}

#[test]
fn a_case_that_compiles_is_mended_only_for_a_baseline_of_such_runs() {
    let mut sandbox = Sandbox::with_faults(&[strike(1002, CreatePipeline, Abort)]);
    sandbox.expect(1, "run wrong.yaml demo.yaml --out full");
    sandbox.expect(1, "run wrong.yaml demo.yaml --compile-only --out compiled");
    sandbox.expect(0, "baseline full.csv full");
    sandbox.expect(0, "baseline compiled.csv compiled");
    let before = sandbox.read("full.csv");
    sandbox.expect(0, "run wrong.yaml demo.yaml --compile-only --baseline full.csv");
    let diff = sandbox.expect(0, "diff full compiled");
    assert_has(&diff, &["Failed after compiling, and now only compiled (1)\n  wrong.negate"]);

    sandbox.set_faults(&[]);
    sandbox.write("saved.csv", "\u{feff}# Ours\r\n\"#--Compile-Only: runs, all\"\r\ndemo.add.n1002,Crash\r\n");
    for baseline in ["compiled", "compiled/failures.csv", "compiled.csv", "saved.csv"] {
        sandbox.expect(1, &format!("run wrong.yaml demo.yaml --compile-only --baseline {baseline} --out mended"));
        assert_eq!(sandbox.not_passed("mended"), ["demo.add.n1002 UnexpectedImprovement(Pass)"], "{baseline}");
    }
    assert_has(&sandbox.expect(0, "diff compiled mended"), &["Fixes (1)"]);
    assert_has(&sandbox.expect(0, "baseline compiled.csv mended"), &["1 removed"]);
    sandbox.expect(0, "baseline full.csv mended");
    assert_eq!(sandbox.read("full.csv"), before);
}

#[test]
fn fuzz_reduces_a_crash_and_bench_takes_its_times() {
    let crash = Fault::Strike { moment: CreatePipeline, target: Target::Opcode(OP_ISUB), action: Abort };
    let sandbox = without_hardware(&[crash]);
    let output = sandbox.expect(1, "fuzz --compile-only --uses OpISub --size 12 --count 3");
    assert_has(&output, &["1 finding", ": 1 instruction and 1 row", "OpISub", CAVEAT]);
    sandbox.expect(0, "bench demo.yaml --filter n1001 --compile-only --samples 1 --out times.json");
    assert_has(&sandbox.read("times.json"), &["median_ms"]);
}
