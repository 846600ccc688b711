//! Structs and arrays in templates, and ranges as axes.

use crate::support::{ROOT, assert_refused, case_with, contents, file_with, shown, suite, try_cases};
use cts_gen_model::Requirement;

/// The keys of a case that copies one row of `of`.
fn copy(of: &str, layout: &str) -> String {
    let body = r#"{{ <input name="a" type={T} layout={L} /> }}
        %result = OpCopyObject %{{ T | laid_out(layout=L) | type_id }} %a
        {{ <output name="result" type={T} layout={L} /> }}"#;
    format!("template: stage.spvasm, rows: 1, vars: {{T: '{of}', L: {layout}, body: '{}'}}", body.replace('\n', ""))
}

#[test]
fn a_struct_goes_from_an_input_to_an_output() {
    let keys = copy("struct(u8, v2u32[2])", "scalar") + ", buffers: {a: [1, 2, 3, 4, 5]}";
    let case = case_with(&keys);
    assert_eq!(contents(&case, "a")[..5], [1, 2, 3, 4, 5]);
    assert_eq!(case.data.contents[0][..9], [1, 0xcd, 0xcd, 0xcd, 2, 0, 0, 0, 3]);
    assert_eq!(case.plan.buffers[1].layout.stride, 20);
    assert!(case.plan.requirements.contains(&Requirement::feature("scalarBlockLayout")));
}

#[test]
fn a_slip_in_a_type_or_a_filter_is_an_error() {
    assert_refused(
        &file_with(&copy("struct(u8, vec2)", "scalar")),
        &["mine.yaml:3", "at character 12", "found `vec2`"],
    );
    assert_refused(&file_with(&copy("struct(u8)", "packed")), &["mine.yaml:3", "`packed` is not std140"]);
    let table = [
        ("\"u8\" | laid_out(rules=\"std140\")", "`laid_out` has no argument `rules`: it takes `layout`"),
        ("\"u8\" | parts(down_to=\"lanes\")", "not `lanes`"),
        ("\"u8[70000]\" | parts", "past the limit of 65536 scalars"),
        ("random_struct(seed=1, scalars=\"\")", "`scalars` names no type"),
        ("random_struct(seed=1, size=0)", "from 1 to 65536, not 0"),
        ("<struct_buffer name=\"a\" type=\"u8\" />", "such as `struct(u8)`"),
    ];
    for (expression, message) in table {
        assert_refused(&file_with(&format!("vars: {{body: '{{{{ {expression} }}}}'}}")), &[message]);
    }
}

#[test]
fn a_range_is_an_axis_of_numbers() {
    let names = |keys: &str| -> Vec<String> {
        let file = format!("axes: {{few: 1..2}}\n{}", file_with(keys));
        suite(&file).sources().0.into_iter().map(|source| source.name).collect()
    };
    assert_eq!(names("matrix: {seed: 8 .. 11}, when: seed % 3 > 0"), ["one.8", "one.10", "one.11"]);
    assert_eq!(names("matrix: {seed: few}"), ["one.1", "one.2"]);
    assert_eq!(
        names("matrix: {layout: [std140, scalar]}, when: '\"u8[2]\" | bytes(layout=layout) < 4'"),
        ["one.scalar"]
    );
    assert_refused(&file_with("matrix: {seed: 4..1}"), &["write `1..4`"]);
    assert_refused(&file_with("matrix: {seed: 1...4}"), &["not a range such as `1..40`"]);
    assert_refused(&file_with("matrix: {seed: 0..9000000000}"), &["past the limit of 1000000 points"]);
}

#[test]
fn the_examples_of_the_manual_build() {
    let page = std::fs::read_to_string(format!("{ROOT}/docs/layouts.md")).unwrap();
    let examples = page.split("```yaml\n").skip(1).filter_map(|rest| rest.split("```").next());
    let count = |yaml| try_cases(&suite(yaml)).unwrap_or_else(|error| panic!("{}", shown(&error))).len();
    assert_eq!(examples.map(count).collect::<Vec<_>>(), [1, 4, 1]);
}
