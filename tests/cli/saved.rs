//! Cases that are written out as case files: by `emit --format case`, and in a failure's folder.

use crate::support::{Sandbox, assert_has};
use cts_gen_fault_layer::Fault;
use spirv::Op;
use std::collections::BTreeSet;
use std::fs;

const SHIFT: &str = "#version 450
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint amount = 0;
layout(binding = 0) buffer Words { uint words[]; };
void main() { words[gl_GlobalInvocationID.x] >>= amount; }
";

/// The fault shows only with a specialization that is not the default.
#[test]
fn a_failure_s_folder_fails_again_by_itself_and_can_be_edited() {
    let (from, to) = (Op::ShiftRightLogical as u16, Op::ShiftLeftLogical as u16);
    let mut sandbox = Sandbox::with_faults(&[Fault::ReplaceOpcode { from, to }]);
    sandbox.write("shift.comp", SHIFT);
    sandbox.expect(1, "run shift.comp --specialize amount=3 --dispatch 8 --out out");
    fs::rename(sandbox.path("out/failures/shader.shift"), sandbox.path("moved")).unwrap();
    fs::remove_file(sandbox.path("shift.comp")).unwrap();
    let (rerun, file) = ("run moved/shader.shift.yaml --strict", "moved/shader.shift.spvasm");
    assert_has(&sandbox.expect(1, rerun), &["values wrong", "OpShiftRightLogical"]);

    let assembly = sandbox.read(file);
    sandbox.write(file, assembly.replace("OpShiftRightLogical", "OpShiftRightArithmetic"));
    sandbox.expect(0, rerun);
    sandbox.write(file, assembly);
    sandbox.set_faults(&[]);
    sandbox.expect(0, rerun);
}

#[test]
fn a_stated_expectation_stays_with_its_failure() {
    let sandbox = Sandbox::new();
    sandbox.expect(1, "run wrong.yaml --out first");
    sandbox.expect(1, "run first/failures/wrong.negate/wrong.negate.yaml --out second");
    let [first, second] = ["first", "second"].map(|out| sandbox.result(out, "wrong.negate")["reason"].to_string());
    assert!(second.starts_with(first.trim_end_matches('"')), "{first} {second}");
}

#[test]
fn a_sample_of_the_suite_gives_the_same_results_when_it_is_written_out() {
    let (sandbox, sample) = (Sandbox::new(), "--shard 3/199");
    sandbox.expect(0, &format!("emit {sample} --format case --out saved"));
    for arguments in [format!("run {sample} --out first"), "run saved --out second".into()] {
        let finished = sandbox.command(&arguments).output().unwrap();
        assert!(matches!(finished.status.code(), Some(0 | 1)), "{finished:?}");
    }
    assert_eq!(sandbox.statuses("first"), sandbox.statuses("second"));
    for name in sandbox.statuses("first").keys() {
        let [first, second] = ["first", "second"].map(|out| sandbox.result(out, name)["values_checked"].as_u64());
        // The rows that fill the last workgroup are spelt out, and so they count.
        assert!(first <= second, "{name}: {first:?} {second:?}");
    }
}

#[test]
fn a_case_with_more_rows_than_invocations_keeps_them() {
    let sandbox = Sandbox::new();
    sandbox.expect(0, "emit --case spirv.subgroup.built_in.numbers.7x5x3.min --format case --out saved");
    assert_has(&sandbox.read("saved/spirv.subgroup.built_in.numbers.7x5x3.min.yaml"), &["rows: 1024"]);
    sandbox.expect(0, "check saved");
}

#[test]
fn a_kernel_that_a_tool_fails_on_is_saved_with_its_checks() {
    let (sandbox, tool) = (Sandbox::new(), "--through 'false {in} {out}'");
    sandbox.expect(1, &format!("run --filter spirv.kernel {tool} --out out"));
    let saved = "out/failures/spirv.kernel.contraction_off/spirv.kernel.contraction_off.yaml";
    assert_has(&sandbox.read(saved), &["CHECK", "ContractionOff"]);
    sandbox.expect(1, &format!("run {saved} {tool}"));
    assert_has(&sandbox.expect(0, &format!("run {saved}")), &["1 Skip"]);
}

#[test]
fn a_large_failure_keeps_only_what_runs_it_again_unless_all_is_asked_for() {
    let sandbox = Sandbox::with_faults(&[Fault::ReplaceOpcode { from: Op::SNegate as u16, to: Op::Not as u16 }]);
    let case = "{name: big, template: instruction.spvasm, vars: {op: SNegate, signature: i32 -> i32}, \
        buffers: {a: random(8192)}}";
    sandbox.write("big.yaml", format!("format: 1\ncases:\n  - {case}\n"));
    let files = |out: &str| {
        let entries = fs::read_dir(sandbox.path(&format!("{out}/failures/big"))).unwrap();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect::<BTreeSet<_>>()
    };
    sandbox.expect(1, "run big.yaml --out small");
    let kept = ["big.buffer0.bin", "big.json", "big.spv", "big.spvasm", "big.yaml", "failure.txt"];
    assert_eq!(Vec::from_iter(files("small")), kept);
    assert_has(&sandbox.read("small/failures/big/failure.txt"), &["--keep-all-files"]);

    sandbox.expect(1, "run small/failures/big/big.yaml --keep-all-files --out whole");
    let more = ["actual.step1.result.bin", "big.amber", "big.buffer1.bin", "big.expected0.bin"];
    assert_eq!(Vec::from_iter(files("whole").difference(&files("small"))), more);
}

#[test]
fn a_large_script_that_names_a_file_is_kept_in_a_form_that_needs_none() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "7 ".repeat(8192));
    let script = "SHADER compute s GLSL\n#version 450\nlayout(binding = 0) buffer A { uint a[]; };
        void main() { a[1] = 2; }\nEND\nBUFFER a DATA_TYPE uint32 FILE TEXT a.txt
        PIPELINE compute p\nATTACH s\nBIND BUFFER a AS storage DESCRIPTOR_SET 0 BINDING 0\nEND
        RUN p 1 1 1\nEXPECT a IDX 0 EQ 1";
    sandbox.write("big.amber", script);
    sandbox.expect(1, "run big.amber --out out");
    assert_has(&sandbox.expect(1, "run out/failures/amber.big/amber.big.amber"), &["actual   7"]);
}
