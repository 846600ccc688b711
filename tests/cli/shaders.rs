//! A case's `shader`, in each of its languages.

use crate::support::{Sandbox, assert_has, installed, printed};
use assert_cmd::assert::OutputAssertExt;
use cts_gen_fault_layer::Fault;
use std::fs;

const IADD: u16 = 128;
const ISUB: u16 = 130;

const SCALE: &str = "#version 450
// Not tera: {{ é }}
#include \"step.glsl\"
layout(local_size_x = 2) in;
layout(constant_id = 3) const uint factor = 1;
layout(binding = 0) readonly buffer A { uint v[]; } a;
layout(binding = 1) writeonly buffer Result { uint v[]; } result;
void main() {
  uint i = gl_GlobalInvocationID.x;
  result.v[i] = stepped(a.v[i]) * factor;
}
";
const STEP: &str = "uint stepped(uint x) {\n#ifdef STEP\n  x += STEP;\n#endif\n  return x;\n}\n";
const GLSL: &str = "shader: scale.comp, includes: lib";

fn sandbox(keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("lib")).unwrap();
    sandbox.write("scale.comp", SCALE);
    sandbox.write("lib/step.glsl", STEP);
    set_case(&sandbox, keys);
    sandbox
}

fn set_case(sandbox: &Sandbox, keys: &str) {
    let defaults = "defaults: {buffers: {a: [1, 2]}, specialize: {factor: 10}}";
    sandbox.write("mine.yaml", format!("{defaults}\ncases:\n  - {{name: one, {keys}}}\n"));
}

#[test]
fn a_matrix_varies_macros_and_leaves_them_out() {
    let matrix = "matrix: {step: {none: {by: '', right: 10 20}, five: {by: 2 + 3, right: 60 70}}}";
    let sandbox =
        sandbox(&format!("{GLSL}, {matrix}, defines: {{STEP: '{{{{ by }}}}'}}, expect: {{result: '{{{{ right }}}}'}}"));
    assert_has(&sandbox.expect(0, "run mine.yaml --strict --validate"), &["2 Pass", "4 values checked"]);
    assert_has(&sandbox.expect(0, "run mine.yaml --through 'spirv-opt -O {in} -o {out}'"), &["2 Pass"]);
    let shown = sandbox.expect(0, "show one.five mine.yaml");
    assert_has(&shown, &["OpString \"scale.comp\"", "lib/step.glsl\"", "OpLine", "SpecId 3 = u32 10"]);
    assert!(!shown.contains("Not tera") && !shown.contains("OpString \"/"), "{shown}");
}

#[test]
fn a_module_reaches_the_driver_as_it_is_in_either_byte_order() {
    let sandbox = sandbox(&format!("{GLSL}, spirv: 1.0"));
    sandbox.expect(0, "emit mine.yaml --out first");
    let little = fs::read(sandbox.path("first/one.spv")).unwrap();
    assert_eq!(little[4..8], [0, 0, 1, 0]);
    sandbox.write("little.spv", &little);
    sandbox.write("BIG.SPV", little.chunks(4).flat_map(|word| word.iter().rev().copied()).collect::<Vec<_>>());
    for file in ["little.spv", "BIG.SPV"] {
        set_case(&sandbox, &format!("shader: {file}, expect: {{result: 10 20}}"));
        assert_has(&sandbox.expect(0, "run mine.yaml --strict"), &["1 Pass"]);
        sandbox.expect(0, "emit mine.yaml --out second");
        assert_eq!(fs::read(sandbox.path("second/one.spv")).unwrap(), little);
    }
    set_case(&sandbox, "shader: little.spv, spirv: 1.5");
    assert_has(
        &sandbox.expect(2, "check mine.yaml"),
        &["little.spv: it is SPIR-V 1.0, but the case's `spirv` says 1.5"],
    );
}

#[test]
fn assembly_takes_its_version_from_the_case_or_its_header_or_its_needs() {
    let sandbox = sandbox(&format!("{GLSL}, spirv: 1.4"));
    let assembly = sandbox.expect(0, "show one mine.yaml") + "; {{ not tera\n";
    for (header, key, environment) in [
        ("", "", "vulkan1.1spv1.4"),
        ("; Version: 1.5\r\n", "", "vulkan1.2"),
        ("; Version: 1.5\n", "spirv: 1.6", "vulkan1.3"),
    ] {
        sandbox.write("scale.spvasm", format!("\u{feff}{header}{assembly}"));
        set_case(&sandbox, &format!("shader: scale.spvasm, {key}"));
        assert_has(&sandbox.expect(0, "show one mine.yaml"), &[&format!("main, {environment}\n")]);
    }
    sandbox.write("scale.spvasm", assembly.replace("OpIMul", "OpFMul"));
    let line = assembly.lines().position(|line| line.contains("OpIMul")).unwrap() + 1;
    assert_has(&sandbox.expect(2, "check mine.yaml"), &[&format!("scale.spvasm:{line}: case one: invalid SPIR-V")]);
}

#[test]
fn errors_name_the_file_the_line_and_what_to_do() {
    let sandbox = sandbox(GLSL);
    sandbox.write("typo.comp", SCALE.replace("* factor", "* faktor"));
    sandbox.write("new.comp", SCALE.replace("#include", "#extension GL_EXT_not_yet : require\n#include"));
    sandbox.write("nul.comp", format!("{SCALE}\0"));
    sandbox.write("cut.spv", [3, 2, 0x23, 7, 0]);
    sandbox.write("part.spvasm", "OpNop");
    for (keys, parts) in [
        ("shader: typo.comp, includes: lib", ["typo.comp:10", "'faktor' : undeclared"]),
        ("shader: scale.comp, includes: lib, defines: {STEP: lost}", ["step.glsl:3", "'lost' : undeclared"]),
        ("shader: scale.comp", ["scale.comp:3", "`includes`"]),
        ("shader: scale.comp, includes: lob", ["mine.yaml:3", "there is no folder `lob`"]),
        ("shader: scale.comp, defines: {-o x: 1}", ["mine.yaml:3", "`-o x` is not the name of a macro"]),
        ("shader: scal.comp", ["there is no file `scal.comp`", "did you mean `scale.comp`?"]),
        ("shader: new.comp, includes: lib", ["needs GL_EXT_not_yet", "conda-forge"]),
        ("shader: nul.comp", ["nul.comp:12", "holds a NUL"]),
        ("shader: cut.spv", ["cut.spv: 5 bytes", "whole number"]),
        ("shader: part.spvasm", ["no `OpMemoryModel`", "`template`"]),
        ("shader: demo.yaml", ["does not tell its language", ".spvasm"]),
        ("shader: scale.comp, inline: OpNop", ["mine.yaml:3", "`shader` or `inline`, not both"]),
        ("shader: scale.comp, includes: lib, debug_info: full", ["`debug_info` is for templates", "-gV"]),
    ] {
        set_case(&sandbox, keys);
        assert_has(&sandbox.expect(2, "check mine.yaml"), &parts);
    }
    set_case(&sandbox, GLSL);
    let output = printed(sandbox.command("check mine.yaml").env("PATH", "").assert().code(2));
    assert_has(&output, &["not on PATH", "glslang-tools"]);
}

#[test]
fn what_a_shader_never_reads_gets_a_warning() {
    let sandbox = sandbox(&format!("{GLSL}, defines: {{STEP: 1, STPE: 2}}, vars: {{size: 4}}"));
    let output = sandbox.expect(2, "check mine.yaml --strict");
    assert_has(&output, &["the macro `STPE`", "nothing uses the variable `size`", "2 errors"]);
}

#[test]
fn a_resumed_run_follows_the_shader_and_its_includes() {
    let sandbox = sandbox(&format!("{GLSL}, expect: {{result: 10 20}}"));
    let resume = "run mine.yaml --out out --resume";
    sandbox.expect(0, resume);
    assert_has(&sandbox.expect(0, resume), &["Running 0 cases"]);
    sandbox.write("lib/step.glsl", STEP.replace("return x", "return x + 1"));
    assert_has(&sandbox.expect(1, resume), &["Running 1 case"]);
    sandbox.write("scale.comp", SCALE.replace("a.v[i]", "a.v[i] - 1"));
    assert_has(&sandbox.expect(0, resume), &["Running 1 case"]);
}

#[cfg(unix)]
#[test]
fn cases_that_ask_for_the_same_module_share_one_compilation() {
    use std::os::unix::fs::PermissionsExt;
    let matrix = "matrix: {step: [1, 2], n: [1, 2, 3]}, defines: {STEP: '{{ step }}'}, specialize: {factor: '{{ n }}'}";
    let sandbox = sandbox(&format!("{GLSL}, {matrix}"));
    let real = installed(&["glslangValidator"]);
    sandbox.write("lib/glslang", format!("#!/bin/sh\necho >> calls\nexec '{}' \"$@\"\n", real.display()));
    fs::set_permissions(sandbox.path("lib/glslang"), fs::Permissions::from_mode(0o755)).unwrap();
    sandbox.command("check mine.yaml").env("PATH", sandbox.path("lib")).assert().code(0);
    assert_eq!(sandbox.read("calls").lines().count(), 2);
}

#[test]
fn a_failing_shader_is_reduced_to_assembly_whatever_its_buffers_are_called() {
    let sandbox = Sandbox::with_faults(&[Fault::ReplaceOpcode { from: ISUB, to: IADD }]);
    let buffers = "layout(binding = 0) readonly buffer A { uint a[]; };\nlayout(binding = 1) buffer B { uint b[]; };";
    let main = "void main() { uint i = gl_GlobalInvocationID.x; b[i] = (a[i] ^ 5) - 3; }";
    sandbox.write("minus.comp", format!("#version 450\n{buffers}\n{main}\n"));
    sandbox.write("mine.yaml", "cases: [{name: one, shader: minus.comp, buffers: {a: [1, 2, 3]}}]");
    sandbox.expect(0, "reduce one mine.yaml --out found");
    let reduced = sandbox.read("found/one.reduced.yaml");
    assert!(reduced.contains("OpISub") && !reduced.contains("OpBitwiseXor"), "{reduced}");
    sandbox.expect(1, "run found/one.reduced.yaml");
}
