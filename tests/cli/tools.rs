//! Checks on text, and tools under test.

use crate::support::{Sandbox, assert_has, installed};
use cts_gen_model::Random;
use std::fmt::Write;

const ADD: &str = "demo.yaml --case demo.add.n1001";

/// Passes modules through a filter that drops the lines of their disassembly with `word` in them.
fn stripping(word: &str) -> String {
    let script = format!("spirv-dis $0 | grep -v {word} | spirv-as --target-env spv1.3 - -o $1");
    format!("--through \"sh -c '{script}' {{in}} {{out}}\"")
}

/// A file of cases that multiply and add, `text.n0` and so on, one for each of `checks`.
fn cases_with(checks: &[impl AsRef<str>]) -> String {
    let mut file = "format: 1\nsuite: text\ndefaults:\n  template: instruction.spvasm\n  vars:\n    \
        signature: f32 f32 f32 -> f32\n    decoration: NoContraction\n    \
        body: '%product = OpFMul %f32 %a %b  %result = OpFAdd %f32 %product %c'\n  \
        buffers: {a: set(1), b: set(2), c: set(3)}\ncases:\n"
        .to_owned();
    for (number, lines) in checks.iter().enumerate() {
        writeln!(file, "  - name: n{number}\n    checks: |\n      {}", lines.as_ref().replace('\n', "\n      "))
            .unwrap();
    }
    file
}

#[test]
fn a_tool_that_strips_no_contraction_is_caught() {
    let (sandbox, case) = (Sandbox::new(), "spirv.contraction.multiply_add.no_contraction.f32.buffer.scalar.compute");
    sandbox.expect(0, &format!("run --case {case} {}", stripping("NoSuchWord")));
    let printed = sandbox.expect(1, &format!("run --case {case} --out out {}", stripping("NoContraction")));
    assert_has(&printed, &["`CHECK-DAG: OpDecorate [[FIRST]] NoContraction` finds no match", "--through"]);
    assert_eq!(sandbox.result("out", case)["phase"], "text");
    let assembly = |label| sandbox.read(&format!("out/failures/{case}/{case}{label}.spvasm"));
    assert!(assembly(".original").contains("NoContraction") && !assembly("").contains("NoContraction"));
}

#[test]
fn contraction_off_survives_the_translator_and_its_loss_is_caught() {
    let (sandbox, translator) = (Sandbox::new(), installed(&["llvm-spirv-15"]));
    let [there, back] = ["-r", ""].map(|way| format!("--through '{} {way} {{in}} -o {{out}}'", translator.display()));
    sandbox.expect(0, &format!("check --filter spirv.kernel. {there} {back}"));
    for command in ["check", "run"] {
        let printed = sandbox.expect(1, &format!("{command} --filter spirv.kernel. {}", stripping("ContractionOff")));
        assert_has(&printed, &["`CHECK: OpExecutionMode [[K1]] ContractionOff` finds no match"]);
    }
    assert_has(&sandbox.expect(0, "run --filter spirv.kernel."), &["1 Skip", "Kernel"]);
}

#[test]
fn the_device_gets_the_tools_module_and_the_results_are_the_originals() {
    let sandbox = Sandbox::new();
    sandbox.write("cases.yaml", cases_with(&["CHECK: OpFMul"]));
    sandbox.write("spoil", "spirv-dis $1 | sed s/OpFAdd/OpFSub/ | spirv-as --target-env spv1.3 - -o $2");
    let printed = sandbox.expect(1, "run cases.yaml --through 'sh spoil {in} {out}'");
    assert_has(&printed, &["actual   -1", "allowed  5"]);
    sandbox.expect(0, "emit cases.yaml --out out --through 'sh spoil {in} {out}'");
    assert_has(&sandbox.read("out/text.n0.spvasm"), &["OpFSub"]);
}

#[test]
fn whatever_goes_wrong_in_a_tool_is_the_cases_result() {
    let sandbox = Sandbox::new();
    let edit = |edit| format!("spirv-dis $1 | sed '{edit}' | spirv-as --target-env spv1.3 - -o $2");
    for (script, status, reason) in [
        ("echo last words; kill -SEGV $$".into(), "Crash", "sh died of SIGSEGV"),
        ("exit 3".into(), "Fail", "sh ended with exit status: 3"),
        ("true".into(), "Fail", "sh wrote no file at {out}"),
        ("echo text > $2".into(), "Fail", "is not a SPIR-V binary"),
        ("head -c 10 $1 > $2".into(), "Fail", "is cut short"),
        (edit("/OpReturn/d"), "Fail", "is invalid SPIR-V"),
        (edit("s/\"main\"/\"other\"/"), "Fail", "lacks the GLCompute entry point `main`"),
        (edit("s/Binding 0/Binding 9/"), "Fail", "has binding 9 of set 0"),
        ("sleep 1000".into(), "Timeout", "sh gave no result after 0.2 s"),
    ] {
        sandbox.write("tool", &script as &String);
        let timeout = if status == "Timeout" { "--timeout 0.2" } else { "" };
        sandbox.expect(1, &format!("run {ADD} --out out {timeout} --through 'sh tool {{in}} {{out}}'"));
        let result = sandbox.result("out", "demo.add.n1001");
        assert_eq!((&result["status"], &result["phase"]), (&status.into(), &"tool".into()), "{script}");
        assert_has(result["reason"].as_str().unwrap(), &[reason]);
        assert!(status != "Crash" || result["log"] == "last words\n");
    }
}

#[test]
fn a_command_that_cannot_work_is_a_usage_error() {
    for (command, complaint) in [
        ("cp {in}", "lacks {out}"),
        ("no-such-tool {in} {out}", "there is no program `no-such-tool`"),
        ("cat {in} > {out}", "no shell runs the command"),
    ] {
        assert_has(&Sandbox::new().expect(2, &format!("run {ADD} --through '{command}'")), &[complaint]);
    }
}

#[test]
fn a_faulty_check_is_an_error_at_its_line() {
    let sandbox = Sandbox::new();
    for (line, complaint) in [
        ("CHEK: OpFMul", "does not begin with CHECK:"),
        ("CHECK:", "has no pattern"),
        ("CHECK: {{(}}", "invalid regular expression"),
        ("CHECK: {{x", "without `}}`"),
        ("CHECK: [[X:é", "without `]]`"),
        ("CHECK: [[X]]", "no earlier line defines"),
        ("CHECK: [[#X:]]", "numeric expression"),
        ("CHECK: [[X:a]] [[X]]", "CHECK-SAME"),
        ("CHECK-LABEL: [[X:a]]", "a label may not"),
        ("CHECK-NEXT: OpFMul", "needs a CHECK before it"),
    ] {
        sandbox.write("cases.yaml", cases_with(&[format!("COM: fine\n{line}")]));
        assert_has(&sandbox.expect(2, "check cases.yaml"), &["cases.yaml:14: case text.n0", complaint]);
    }
}

fn random_checks(random: &mut Random) -> String {
    const PATTERNS: &str = "OpFMul;OpFAdd  %float;OpLoad %float;OpDecorate;NoContraction;OpStore;OpFSub;%float;\
        Op{{F(Add|Mul)}} %;{{^}}OpMemoryModel;OpReturn{{$}};OpLabel;OpAccessChain {{[^=]+}}%uint_0;\
        [[X:%[0-9]+]] = OpFMul;OpDecorate [[X:%[0-9]+]] No;[[X]] ;%float [[X]];[[X]] = Op";
    const KINDS: [&str; 10] = ["", "", "-NOT", "-NOT", "-DAG", "-DAG", "-DAG", "-LABEL", "-COUNT-2", "-NEXT"];
    let patterns: Vec<_> = PATTERNS.split(';').map(str::trim).collect();
    let mut below = |bound: usize| random.below(bound);
    let (mut lines, mut has_variable, mut has_ordered) = (Vec::new(), false, false);
    let wanted = 2 + below(3);
    while lines.len() < wanted {
        let kind = if below(12) == 0 { "-SAME" } else { KINDS[below(KINDS.len())] };
        let pattern = patterns[below(patterns.len())];
        let (defines, uses) = (pattern.contains("[[X:"), pattern.contains("[[X]]"));
        let is_valid = match kind {
            "-LABEL" => !defines && !uses,
            "-NOT" => !defines,
            "-NEXT" | "-SAME" => has_ordered,
            _ => true,
        };
        if is_valid && (has_variable || !uses) {
            (has_variable, has_ordered) = (has_variable || defines, has_ordered || !matches!(kind, "-NOT" | "-DAG"));
            lines.push(format!("CHECK{kind}: {pattern}"));
        }
    }
    lines.join("\n")
}

#[test]
fn verdicts_are_those_of_llvms_filecheck() {
    let sandbox = Sandbox::new();
    let filecheck = installed(&["FileCheck-15", "FileCheck-14", "FileCheck"]);
    let mut random = Random::new(1);
    let mut checks: Vec<String> = (0..400).map(|_| random_checks(&mut random)).collect();
    checks.push("CHECK-DAG: OpFMul\nCHECK-DAG: OpFMul".into());
    checks.push("CHECK-DAG: [[X:%[0-9]+]] = OpFAdd\nCHECK-DAG: OpDecorate [[X]] NoContraction".into());
    sandbox.write("cases.yaml", cases_with(&checks));
    let printed = sandbox.expect(1, "emit cases.yaml --out out");
    let disassembly = sandbox.program("spirv-dis").args(["--no-header", "--no-indent", "out/text.n0.spv"]).output();
    sandbox.write("disassembly", disassembly.unwrap().stdout);

    let mut passes = 0;
    for (number, lines) in checks.iter().enumerate() {
        sandbox.write("lines", format!("{lines}\n"));
        let theirs = sandbox.program(&filecheck).args(["lines", "--input-file", "disassembly"]).output().unwrap();
        let fails = printed.contains(&format!("Fail text.n{number}:"));
        assert_eq!(theirs.status.code(), Some(fails.into()), "{lines}");
        passes += usize::from(!fails);
    }
    assert!((60..340).contains(&passes), "{passes} passes do not try both verdicts");
}

#[test]
fn a_tool_is_told_the_stage_and_the_files_of_a_failing_chain_are_kept() {
    let (sandbox, case) = (Sandbox::new(), "spirv.regression.many_patches.tess_eval");
    sandbox.write("refuse", "echo no $3 today; echo half > $2; test $3 != tese && cp $1 $2");
    let chain = "--through 'cp {in} {out}' --through 'sh refuse {in} {out} {stage}'";
    assert_has(&sandbox.expect(1, &format!("run --case {case} --out out {chain}")), &["no tese today", "{stage}'"]);
    let kept = |name: &str| format!("out/failures/{case}/through/{name}");
    assert_eq!(
        [sandbox.read(&kept("tese.2/printed.txt")), sandbox.read(&kept("tese.2/out.spv"))],
        ["no tese today\n", "half\n"]
    );
    let bytes = |name: &str| std::fs::read(sandbox.path(&kept(name))).unwrap();
    assert_eq!(bytes("tese.1/out.spv"), bytes("tese.2/in.spv"));
}
