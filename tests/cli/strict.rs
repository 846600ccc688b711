//! Warnings keep the exit code, and `--strict` makes them errors.

use crate::support::{Sandbox, assert_has};
use cts_gen_fault_layer::Fault;

/// `arguments` must exit 0 and warn, and exit 2 under `--strict`.
#[track_caller]
fn assert_warns(sandbox: &Sandbox, arguments: &str, parts: &[&str]) {
    assert_has(&sandbox.expect(0, arguments), &[&["warning:"], parts].concat());
    assert_has(&sandbox.expect(2, &format!("{arguments} --strict")), &[&["error:"], parts].concat());
}

#[test]
fn each_command_that_builds_a_case_gives_its_warnings() {
    let sandbox = Sandbox::new();
    let case = "{name: t, template: instruction.spvasm, vars: {op: SNegate, signature: i32 -> i32, colour: red}}";
    sandbox.write("idle.yaml", format!("cases:\n  - {case}\n"));
    for command in ["check", "run", "emit", "show t", "audit", "coverage"] {
        assert_warns(&sandbox, &format!("{command} idle.yaml"), &["idle.yaml:2: case t: nothing uses the variable"]);
    }
    assert_eq!(sandbox.expect(0, "list idle.yaml"), "t\n");
    sandbox.expect(2, "list idle.yaml --strict");
    assert!(!sandbox.expect(0, "run demo.yaml idle.yaml --filter demo.narrow --strict").contains("colour"));
}

#[test]
fn a_pattern_that_matches_every_name_is_reported() {
    let sandbox = Sandbox::new();
    for pattern in ["foo|", "(foo)?", "^", "x*"] {
        sandbox.write("list", format!("fine\n{pattern}\n"));
        for option in ["skips", "flakes"] {
            let cause = format!("list:2: `{pattern}` matches the empty string");
            assert_warns(&sandbox, &format!("run wrong.yaml --{option} list"), &[&cause]);
        }
    }
    sandbox.write("list", "^$\nfoo|bar\n");
    sandbox.expect(1, "run wrong.yaml --flakes list --strict");
}

#[test]
fn a_run_that_checks_nothing_says_so_in_every_report() {
    let sandbox = Sandbox::with_faults(&[Fault::HideInt16]);
    assert_warns(&sandbox, "run demo.yaml --filter narrow --out out", &["Nothing was checked"]);
    for file in ["out/junit.xml", "out/report.html"] {
        assert_has(&sandbox.read(file), &["Nothing was checked"]);
    }
    assert_has(&sandbox.expect(0, "run wrong.yaml --shard 2/2 --strict"), &["warning: Nothing was checked"]);
}

#[test]
fn what_a_script_does_in_vain_is_reported() {
    let sandbox = Sandbox::new();
    let glsl = "#version 450\nlayout(binding = 0) buffer B { uint n; };\nvoid main() { n = 7; }\n";
    let bind = "BIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0\n";
    let script = |settings: &str, commands: &str| {
        let start = format!("SHADER compute s GLSL\n{glsl}END\nBUFFER b DATA_TYPE uint32 DATA 0 END\n");
        format!("{start}PIPELINE compute p\nATTACH s{settings}\n{bind}END\n{commands}")
    };
    let (run, expect) = ("RUN p 1 1 1\n", "EXPECT b IDX 0 EQ 7\n");
    let fine = format!("{run}{expect}");
    let other = "BUFFER c DATA_TYPE uint32 DATA 7 END\n";
    let vkscript = |commands: &str| format!("[compute shader]\n{glsl}[test]\nssbo 0 4\ncompute 1 1 1\n{commands}");
    let probe = "probe ssbo uint 0 0 == 7\n";
    for (text, cause) in [
        (script("", run), "expects nothing"),
        (script("", &format!("{fine}{run}")), "no expectation follows"),
        (script("", expect), "nothing runs this pipeline"),
        (script("", &format!("{fine}{other}")), "nothing uses the buffer `c`"),
        (script("", &format!("{fine}{other}EXPECT c IDX 0 EQ 7\n")), "only the script's own data"),
        (script("", &format!("{run}EXPECT b EQ_BUFFER b\n")), "with itself"),
        (script("", &format!("{fine}SHADER compute t GLSL\n{glsl}END\n")), "no pipeline has this shader"),
        (script("", &format!("{fine}VIRTUAL_FILE f\n{expect}END\n")), "no shader uses the file `f`"),
        (script("", &format!("{run}EXPECT b IDX 0 TOLERANCE 1 5 EQ 7\n")), "the first tolerance"),
        (script(" SPECIALIZE 3 AS uint32 1", &fine), "no SpecId 3"),
        (script(&format!("\n{bind}"), &fine), "binding 0 of set 0 again"),
        (vkscript(&format!("tolerance 1\n{probe}")), "no probe uses this tolerance"),
        (vkscript(&format!("uniform uint 0 1\n{probe}")), "no `compute` follows"),
        (vkscript(&format!("{probe}[compute shader]\n{glsl}")), "a later shader"),
    ] {
        sandbox.write("a.amber", text);
        assert_warns(&sandbox, "check a.amber", &[cause]);
    }
    for text in [script("", &fine), script("", &format!("REPEAT 2\n{expect}{run}END\n")), vkscript(probe)] {
        sandbox.write("a.amber", text);
        sandbox.expect(0, "check a.amber --strict");
    }
    sandbox.write("a.amber", vkscript(&format!("{probe}[test] probe ssbo uint 0 0 == 8\n")));
    assert_has(&sandbox.expect(2, "check a.amber"), &["must stand alone on its line"]);
    sandbox.expect(0, "emit --format amber --filter f32_to_f16.default --shard 1/9 --out scripts");
    sandbox.expect(0, "check scripts --strict");
}
