//! `--uses`, and its index.

use crate::support::{Sandbox, assert_has, printed};
use assert_cmd::assert::OutputAssertExt;
use std::fs;

fn case_file(template: &str) -> String {
    format!("format: 1\ncases:\n  - {{name: own, template: {template}, rows: 1}}\n")
}

#[test]
fn repeats_are_alternatives_and_the_whole_is_anded_with_the_filters() {
    let sandbox = Sandbox::new();
    let list = |options: &str| sandbox.expect(0, &format!("list demo.yaml wrong.yaml {options}"));
    // The second round is answered by the index.
    for _ in 0..2 {
        assert_eq!(list("--uses opsconvert+U16"), "demo.narrow.i16\n");
        assert_eq!(list("--uses Int16 --uses OpSNegate"), "demo.narrow.i16\nwrong.negate\n");
        assert_eq!(list("--uses OpNot+geometry"), "demo.stage.geometry\n");
        assert_eq!(list("--uses OpStore+StorageBuffer --filter n100 --exclude n1001 --shard 1/8"), "demo.add.n1002\n");
    }
    assert_has(&sandbox.expect(2, "list demo.yaml --uses OpSConvert+f16"), &["no chosen case uses `OpSConvert+f16`"]);
    assert_has(&sandbox.expect(2, "list demo.yaml --uses FindSMbs"), &["did you mean `FindSMsb`?"]);
}

#[test]
fn every_command_that_selects_takes_it() {
    let sandbox = Sandbox::new();
    for command in ["check", "emit", "devices", "run", "bench", "audit", "coverage"] {
        let finished = sandbox.command(&format!("{command} demo.yaml --uses OpSConvert")).output().unwrap();
        assert!(matches!(finished.status.code(), Some(0 | 1)), "{command}: {finished:?}");
        assert_has(&sandbox.expect(2, &format!("{command} demo.yaml --uses OpFAdd")), &["no chosen case uses"]);
    }
    assert_has(&sandbox.expect(0, "run demo.yaml --uses OpSConvert"), &["Running 1 case"]);
}

#[test]
fn it_finds_built_in_cases_whose_names_do_not_say() {
    let sandbox = Sandbox::new();
    let names = sandbox.expect(0, "list --filter spirv.regression --uses OpShiftRightLogical+u64");
    assert_has(&names, &["spirv.regression.shift_widened_product\n"]);
    assert!(!names.contains("swap_bytes"), "{names}");
    let names = sandbox.expect(0, "list --filter spec_constant.op.s --uses OpSpecConstantOp+OpSMod");
    assert!(names.lines().all(|name| name.starts_with("spirv.spec_constant.op.smod.")), "{names}");
}

#[test]
fn it_works_on_shaders_and_scripts() {
    let sandbox = Sandbox::new();
    let glsl = |work: &str| {
        format!("#version 450\nlayout(binding = 0) buffer B {{ int v[]; }};\nvoid main() {{ v[0] = {work}(v[1]); }}\n")
    };
    sandbox.write("top.comp", glsl("findMSB"));
    sandbox.write("count.amber", format!("SHADER compute s GLSL\n{}END\n{PIPELINE}", glsl("bitCount")));
    assert_eq!(sandbox.expect(0, "list top.comp count.amber --uses FindSMsb"), "shader.top\n");
    assert_eq!(sandbox.expect(0, "list top.comp count.amber --uses OpBitCount"), "amber.count\n");
}

const PIPELINE: &str = "BUFFER b DATA_TYPE int32 DATA 0 3 END
PIPELINE compute p
ATTACH s
BIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN p 1 1 1
EXPECT b IDX 0 EQ 2
";

#[test]
fn the_index_follows_an_edit_of_an_included_template() {
    let sandbox = Sandbox::new();
    sandbox.write("own.yaml", case_file("outer.spvasm"));
    let body = "{% block body %}{% include \"inner.spvasm\" %}{% endblock %}";
    sandbox.write("outer.spvasm", format!("{{% extends \"stage.spvasm\" %}}{body}"));
    for (opcode, other) in [("OpNot", "OpBitReverse"), ("OpBitReverse", "OpNot")] {
        sandbox.write("inner.spvasm", format!("%result = {opcode} %u32 %u32_1"));
        assert_eq!(sandbox.expect(0, &format!("list own.yaml --uses {opcode}")), "own\n");
        sandbox.expect(2, &format!("list own.yaml --uses {other}"));
    }
}

#[test]
fn a_damaged_index_or_a_cache_that_cannot_be_written_changes_nothing() {
    let (sandbox, list) = (Sandbox::new(), "list demo.yaml --uses OpSConvert");
    let runs = [(); 3].map(|()| sandbox.command(list).stdout(std::process::Stdio::null()).spawn().unwrap());
    assert!(runs.map(|mut run| run.wait().unwrap().success()).iter().all(|ended_well| *ended_well));
    let files: Vec<_> =
        fs::read_dir(sandbox.path("cache/cts-gen/uses")).unwrap().map(|one| one.unwrap().path()).collect();
    let [file] = &files[..] else { panic!("{files:?}") };
    let whole = fs::read_to_string(file).unwrap();
    // 114 is OpSConvert.
    for damaged in [&whole[..whole.len() / 2], &whole.replace("[114,", "[115,"), ""] {
        assert_ne!(damaged, whole);
        fs::write(file, damaged).unwrap();
        assert_eq!(sandbox.expect(0, list), "demo.narrow.i16\n");
    }
    let blocked = sandbox.command(list).env("XDG_CACHE_HOME", sandbox.path("demo.yaml")).assert();
    assert_eq!(printed(blocked.success()), "demo.narrow.i16\n");
}

#[test]
fn a_case_that_cannot_be_built_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("own.yaml", case_file("absent.spvasm"));
    assert_has(&sandbox.expect(2, "list own.yaml demo.yaml --uses OpNot"), &["absent.spvasm"]);
}
