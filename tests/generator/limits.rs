//! Input past a stated limit is refused by name, before the work that it asks for.

use crate::support::{assert_refused, file_with, suite, try_cases};

const NOT: &str = "vars: {op: Not, signature: u64 -> u64}";

#[test]
fn a_matrix_of_a_trillion_points() {
    let axes: Vec<String> = (0..12).map(|axis| format!("a{axis}: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]")).collect();
    assert_refused(&file_with(&format!("matrix: {{{}}}", axes.join(", "))), &["limit of 1000000 points"]);
}

#[test]
fn aliases_that_multiply() {
    let level = |depth: usize| format!("  l{depth}: &l{depth} [{}]\n", vec![format!("*l{}", depth - 1); 10].join(", "));
    assert_refused(&format!("values:\n  l0: &l0 1\n{}", (1..12).map(level).collect::<String>()), &["aliases expanded"]);
}

#[test]
fn deep_nesting() {
    assert_refused(&format!("cases: {}{}", "[".repeat(200), "]".repeat(200)), &["limit of 64 levels"]);
    assert_refused(&file_with(&format!("{NOT}, buffers: {{a: '{}'}}", "set(".repeat(10_000))), &["limit of 32"]);
}

#[test]
fn sets_that_hold_themselves_or_multiply() {
    let file = |values: &str| format!("values: {{{values}}}\n{}", file_with(&format!("{NOT}, buffers: {{a: s0}}")));
    assert_refused(&file("s0: s1, s1: s0"), &["holds itself"]);
    let tower: String =
        (0..20).map(|level| format!("s{level}: 'first(1, {})', ", format!("s{} ", level + 1).repeat(10))).collect();
    assert_refused(&file(&format!("{tower} s20: 1")), &["limit of 4194304 values"]);
}

#[test]
fn too_many_values() {
    for values in ["range(0, 0xffffffffffff)", "random(1000000000)", "repeat(4000000, repeat(4000000, 1))"] {
        assert_refused(&file_with(&format!("{NOT}, buffers: {{a: '{values}'}}")), &["limit of 4194304 values"]);
    }
}

#[test]
fn a_buffer_of_100_gigabytes() {
    assert_refused(&file_with(&format!("{NOT}, lengths: {{result: 12500000000}}")), &["limit of 16777216"]);
    assert_refused(&file_with(&format!("{NOT}, dispatch: [65535, 65535]")), &["invocations are past the limit"]);
    let body = "{{ <input name=\"a\" type=\"u32\" stride={1000000000} /> }} %r = OpNot %u32 %a {{ <output name=\"r\" type=\"u32\" /> }}";
    assert_refused(
        &file_with(&format!("template: stage.spvasm, rows: 100, vars: {{body: '{body}'}}")),
        &["limit of 128 MiB"],
    );
}

#[test]
fn a_template_that_prints_without_end() {
    let inline = format!("{{% for _ in range(end=100000) %}}{}{{% endfor %}}", "OpNop ".repeat(100));
    assert_refused(&file_with(&format!("inline: '{inline}'")), &["limit of 16 MiB"]);
}

#[test]
fn a_template_that_includes_itself() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("self.spvasm").display().to_string();
    std::fs::write(&path, format!("{{% include \"{path}\" %}}")).unwrap();
    assert_refused(&file_with(&format!("template: '{path}'")), &["case one", "ircular"]);
}

#[test]
fn a_shader_that_never_ends() {
    let body = "OpBranch %loop  %loop = OpLabel  %result = OpCopyObject %u32 %a  OpLoopMerge %end %loop None  \
                OpBranchConditional %true %loop %end  %end = OpLabel";
    assert_refused(
        &file_with(&format!("vars: {{signature: u32 -> u32, body: '{body}'}}")),
        &["does a loop never end?"],
    );
}

#[test]
fn a_huge_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(100 << 30).unwrap();
    let error = cts_gen_generator::read_text(file.path()).unwrap_err();
    assert!(error.to_string().contains("limit of 16 MiB"), "{error}");
}

/// Branches nested `depth` deep, with `innermost` as the end of the last one's block.
fn nested(depth: usize, innermost: &str) -> String {
    let open = |n| format!("OpSelectionMerge %m{n} None OpBranchConditional %c %t{n} %m{n} %t{n} = OpLabel ");
    let close = |n| format!("%m{n} = OpLabel OpBranch %m{} ", n - 1);
    let (opening, closing): (String, String) =
        ((1..=depth).map(open).collect(), (1..=depth).rev().map(close).collect());
    let body =
        format!("%c = OpIEqual %bool %a %u32_1 {opening}{innermost} {closing}%m0 = OpLabel %result = OpNot %u32 %a");
    file_with(&format!("vars: {{signature: u32 -> u32, body: '{body}'}}, buffers: {{a: [0, 1]}}"))
}

#[test]
fn branches_nest_as_deep_as_spirv_allows_and_are_still_validated() {
    try_cases(&suite(&nested(1000, "OpBranch %m1000"))).unwrap();
    for target in [1, 2, 37, 63, 64, 99] {
        assert_refused(&nested(100, &format!("OpBranch %m{target}")), &["invalid SPIR-V", "structured"]);
    }
}
