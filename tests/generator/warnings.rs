//! Everything in a case file has an effect, or the author is told.

use crate::support::{BUILT_IN, assert_refused, case_with, file_with, shown, suite, try_cases};
use cts_gen_generator::Source;
use cts_gen_generator::suite::Suite;
use rayon::prelude::*;

const NEGATE: &str = "op: SNegate, signature: i32 -> i32";

fn of(suite: &Suite, sources: &[Source]) -> Vec<String> {
    suite.warnings(sources, &|_, _, _, task| task()).iter().map(shown).collect()
}

/// The file must also be free of errors.
#[track_caller]
fn warnings(yaml: &str) -> Vec<String> {
    let suite = suite(yaml);
    try_cases(&suite).unwrap_or_else(|error| panic!("{}", shown(&error)));
    of(&suite, &suite.sources().0)
}

#[track_caller]
fn assert_warned(yaml: &str, parts: &[&str]) {
    let warnings = warnings(yaml);
    assert_eq!(warnings.len(), 1, "{yaml}\n{}", warnings.join("\n"));
    parts.iter().for_each(|part| assert!(warnings[0].contains(part), "`{part}` is not in:\n{}", warnings[0]));
}

#[track_caller]
fn warned(keys: &str, parts: &[&str]) {
    assert_warned(&file_with(keys), &[&["mine.yaml:3", "case one"], parts].concat());
}

#[track_caller]
fn assert_clean(yaml: &str) {
    assert_eq!(warnings(yaml).join("\n"), "", "{yaml}");
}

#[test]
fn the_built_in_suite_has_no_warning() {
    let (suite, sources) = &*BUILT_IN;
    let files: Vec<_> = sources.chunk_by(Source::shares_file_with).collect();
    let warnings: Vec<String> = files.par_iter().flat_map_iter(|sources| of(suite, sources)).collect();
    assert!(files.len() > 10 && warnings.is_empty(), "{}", warnings.join("\n"));
}

#[test]
fn an_axis_that_changes_only_names_is_reported() {
    let vars = format!("vars: {{{NEGATE}}}, buffers: {{a: 1}}");
    warned(&format!("{vars}, matrix: {{stages: stages}}"), &["the axis `stages`", "did you mean `stage`?"]);
    warned(&format!("{vars}, spread: {{shapes: [2]}}"), &["the axis `shapes`", "`shape`"]);
    warned(&format!("{vars}, matrix: {{type: [i8, i16]}}"), &["the axis `type`"]);
    warned(&format!("{vars}, matrix: {{rounding: float_modes}}"), &["the axis `rounding`"]);
    warned(&format!("{vars}, matrix: {{shape: [1]}}, spread: {{shape: [1]}}"), &["`matrix` has the axis `shape` too"]);
    let named = format!(
        "cases: [{{name: 'a.{{{{ stages }}}}', template: instruction.spvasm, {vars}, matrix: {{stages: stages}}}}]"
    );
    assert_warned(&named, &["the axis `stages`"]);
}

#[test]
fn a_variable_that_is_not_read_is_reported_though_the_template_has_its_name() {
    let float = "op: FAdd, signature: f32 f32 -> f32";
    warned(&format!("vars: {{{float}, mode: RoundingModeRTZ}}"), &["the variable `mode`", "`modes`"]);
    for var in ["type: i8", "results: 2", "count: 8", "modes: RoundingModeRTZ", "stage: vertex, local_size: 4"] {
        warned(&format!("vars: {{{NEGATE}, {var}}}"), &["nothing uses the variable"]);
    }
    warned(&format!("vars: {{{NEGATE}, body: '%result = OpNot %i32 %a'}}"), &["the variable `op`"]);
    warned(&format!("vars: {{{NEGATE}}}, matrix: {{op: [Not]}}"), &["the axis of that name overrides it"]);
    warned(&format!("vars: {{{NEGATE}}}, matrix: {{kind: {{a: {{shape: 2, shap: 3}}}}}}"), &["`shap`", "`shape`"]);
    warned(&format!("vars: {{{NEGATE}, requires: maintenance8}}"), &["`requires` stands beside `vars`"]);
    warned(&format!("vars: {{{NEGATE}, expec: {{result: 1}}}}"), &["the key `expect`"]);
}

#[test]
fn what_has_an_effect_anywhere_is_not_reported() {
    for keys in [
        format!("vars: {{{NEGATE}, stage: compute, extended: false, source: buffer}}"),
        format!("vars: {{{NEGATE}, count: 2}}, matrix: {{source: [buffer, constant]}}, constants: {{a: [1]}}"),
        format!("vars: {{{NEGATE}, most: 2}}, matrix: {{shape: shapes}}, when: shape <= most"),
        format!("vars: {{{NEGATE}, expect: -1}}, buffers: {{a: 1}}, expect: {{result: '{{{{ expect }}}}'}}"),
        "vars: {op: '{{ \"Not\" if n == 3 else \"SNegate\" }}', signature: i8 -> i8, n: 2}".into(),
        "vars: {op: '{{ \"Not\" if k in [\"a\"] else \"SNegate\" }}', signature: i8 -> i8, k: b}".into(),
        "vars: {op: Not, signature: '{{ t }} -> {{ t }}'}, matrix: {kind: {narrow: {t: i8}, wide: {t: i64}}}".into(),
    ] {
        assert_clean(&file_with(&keys));
    }
    let shared = format!(
        "defaults: {{template: instruction.spvasm, vars: {{{NEGATE}, count: 2}}}}\n\
         cases: [{{name: a}}, {{name: b, vars: {{source: constant}}}}]"
    );
    assert_clean(&shared);
    // The case that reads `count` is not among the chosen.
    let suite = suite(&shared);
    assert_eq!(of(&suite, &suite.sources().0[..1]), [""; 0]);
}

#[test]
fn other_keys_with_no_effect_are_reported() {
    let with = |keys: &str| format!("vars: {{{NEGATE}}}, {keys}");
    warned(&with("constants: {a: [1]}"), &["`a` is never a constant"]);
    warned(&format!("vars: {{{NEGATE}, stage: fragment}}, max_rows: 9999"), &["`max_rows` has no effect"]);
    warned(&with("rows: 4, max_rows: 2"), &["`max_rows` has no effect"]);
    warned(&with("buffers: {a: [1, 2, 3]}, max_rows: 2"), &["`max_rows` has no effect"]);
    warned(&with("buffers: {a: '{% if false %}1{% endif %}'}"), &["`a` under `buffers` is empty"]);
    warned(&with("matrix: {shape: [1, 2]}, when: shape != 5"), &["drops none"]);
    warned(&with("buffers: {a: 1}, expect: {result: 'between(-2, 0, 9)'}"), &["`between` takes 2 arguments"]);
    warned(&with("checks: 'COM: later'"), &["only comments"]);
    let constant = format!("vars: {{{NEGATE}, source: constant}}, buffers: {{a: [1]}}, constants: {{a: [2]}}");
    warned(&constant, &["`a` under `buffers` is empty or overridden"]);
    let slot = format!("vars: {{{NEGATE}}}, slots: {{X: OpNop}}");
    let inline = "{% extends \"instruction.spvasm\" %}{% block local_size %}1{# $<X> #}{% endblock %}";
    warned(&format!("{slot}, inline: '{inline}'"), &["leaves the slot `$<X>` out"]);

    let file = file_with(&with("buffers: {a: '{{ \"sm\" ~ \"all\" }}'}"));
    assert_clean(&format!("values: {{small: 1 tiny, tiny: 0}}\n{file}"));
    assert_warned(&format!("values: {{small: 1, large: 9}}\n{file}"), &["mine.yaml:1", "the set `large`"]);
    assert_warned(
        &format!("values: {{small: 1}}\naxes: {{stage: [vertex]}}\n{file}"),
        &["no case uses the axis `stage`"],
    );
}

#[test]
fn an_expectation_of_the_wrong_length_is_reported() {
    let with =
        |expected: &str| format!("vars: {{{NEGATE}}}, buffers: {{a: [1, 2, 3]}}, expect: {{result: {expected}}}");
    warned(&with("[-1]"), &["checks only 1 of the 3 values of `result`", "repeat(2, any)"]);
    warned(&with("[-1, -2, -3, -1]"), &["lists 4 values of `result`, which has only 3"]);
    assert_clean(&file_with(&with("[-1, any, any]")));
    // The shader stores nothing past the first element.
    let body = "%r = OpCopyObject %u32 %u32_7 {{ <output name=\"r\" type=\"u32\" index=\"%u32_0\" /> }}";
    let keys = format!("template: stage.spvasm, vars: {{local_size: 1, body: '{body}'}}, lengths: {{r: 4}}");
    assert_clean(&file_with(&format!("{keys}, expect: {{r: 7}}")));
}

#[test]
fn text_that_is_passed_over_is_reported() {
    let case = |body: &str| {
        format!(
            "cases:\n  - name: a\n    template: instruction.spvasm\n    vars:\n      signature: i32 -> i32\n      body: {body}"
        )
    };
    let not = "        %result = OpNot %i32 %a";
    assert_warned(
        &case(&format!(">\n{not} ; flips\n        OpDecorate %result RelaxedPrecision\n")),
        &["mine.yaml:7", "folds"],
    );
    assert_warned(
        &case(&format!("|\n{not}\n        ; CHECK: OpFMul\n")),
        &["mine.yaml:8", "`CHECK:` stands in a comment"],
    );
    assert_clean(&case(&format!("|\n{not} ; flips\n        OpNop\n")));
}

#[test]
fn a_check_that_would_be_dropped_is_an_error() {
    let refused = |keys: String, part: &str| assert_refused(&file_with(&keys), &["mine.yaml:3", part]);
    refused(format!("vars: {{{NEGATE}, expect: {{result: [9]}}}}"), "beside `vars`");
    refused(format!("vars: {{{NEGATE}, checks: 'CHECK: OpFMul'}}"), "checks nothing");
    refused(format!("vars: {{{NEGATE}}}, matrix: {{shape: {{1: {{Expect: {{result: 9}}}}}}}}"), "checks nothing");
    for key in ["expect", "buffers", "lengths"] {
        let keys = format!("vars: {{{NEGATE}}}, {key}: {{result: [99], result_buffer: [1]}}");
        refused(keys, "`result` and `result_buffer` both name the buffer `result`");
    }
    refused(format!("vars: {{{NEGATE}}}, checks: 'CHECK-NOT: OpFAdd CHECK: OpFMul'"), "two directives");
    for first in ["CHECK-NOT: OpFAdd", "COM: what follows"] {
        let case = format!("cases:\n  - template: instruction.spvasm\n    name: a\n    vars: {{{NEGATE}}}\n");
        assert_refused(&format!("{case}    checks: >\n      {first}\n      CHECK: OpFMul\n"), &["two directives"]);
    }
    case_with(&format!("vars: {{{NEGATE}}}, checks: \"COM: CHECK: OpFMul\\nCHECK: OpSNegate\""));
}

#[test]
fn every_spelling_of_false_is_false_and_prints_as_written() {
    let assembly = |value: &str, body: &str| {
        let keys = format!("vars: {{signature: i32 -> i32, flag: {value}, body: '{body}'}}, buffers: {{a: 1}}");
        case_with(&keys).plan.modules[0].assembly.clone()
    };
    let chosen = |test: &str| format!("%result = {{% if {test} %}}OpSNegate{{% else %}}OpNot{{% endif %}} %i32 %a");
    for word in ["false", "False", "FALSE", "no", "No", "off", "null"] {
        assert!(assembly(word, &chosen("flag")).contains("OpNot"), "{word}");
        assert!(assembly(&format!("[{word}]"), &chosen("flag[0]")).contains("OpNot"), "{word}");
    }
    for word in ["true", "True", "yes", "ON"] {
        assert!(assembly(word, &chosen("flag == true")).contains("OpSNegate"), "{word}");
    }
    assert!(assembly("no", &chosen("flag == \"no\"")).contains("OpSNegate"));
    let printed = "%c = OpConstant{{ flag }} %bool ";
    assert!(assembly("False", &format!("{printed}{}", chosen("true"))).contains("%c = OpConstantFalse"));
    let both = format!("vars: {{signature: i32 -> i32, flag: False, body: '{printed}{}'}}", chosen("flag"));
    assert_refused(&file_with(&both), &["`flag` is both printed as text, and tested"]);

    let dropped = suite(&file_with(&format!("vars: {{{NEGATE}}}, matrix: {{keep: [Yes, No]}}, when: keep")));
    assert_eq!(Vec::from_iter(dropped.sources().0.into_iter().map(|source| source.name)), ["one.yes"]);
}
