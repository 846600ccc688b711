//! Each mistake gives its file, its case, its cause, the offending line, and the nearest valid name.

use crate::support::{assert_refused, file_with, shown, suite, try_cases};

const ADD: &str = "vars: {op: IAdd, signature: i8 i8 -> i8}";

#[track_caller]
fn refused(keys: &str, parts: &[&str]) {
    let line = format!("{{name: one, {}", keys.lines().next().unwrap());
    assert_refused(&file_with(keys), &[&["mine.yaml:3", "case one", &line], parts].concat());
}

#[test]
fn a_misspelt_name_gets_the_nearest_valid_one() {
    refused("bufers: {}", &["unknown key `bufers`", "`buffers`"]);
    refused("template: instructoin.spvasm", &["no template", "`instruction.spvasm`"]);
    refused(&format!("{ADD}, requires: shaderInt61"), &["`shaderInt61`", "`shaderInt16`"]);
    refused(&format!("{ADD}, requires: maxPushConstantSize >= 256"), &["`maxPushConstantsSize`"]);
    refused(&format!("{ADD}, buffers: {{a: egdes}}"), &["`egdes`", "`edges`"]);
    refused(&format!("{ADD}, buffers: {{a: 'rnage(1, 2)'}}"), &["`range`"]);
    refused(&format!("{ADD}, expect: {{reslut: 1}}"), &["no buffer `reslut`", "`result`"]);
    refused(&format!("{ADD}, entry_point: mian"), &["`main`"]);
    refused("vars: {op: Not, signature: u8 -> u8, stgae: fragment}", &["nothing uses the variable `stgae`", "`stage`"]);
    refused("matrix: {type: integres}", &["`integers`"]);
    let template = "template: spec_constant_add.spvasm, vars: {op: SNegate, operand: i32, result: i32}";
    refused(&format!("{template}, slots: {{CAPABILITES: x}}"), &["no slot `$<CAPABILITES>`", "`CAPABILITIES`"]);
    refused(&format!("{template}, specialize: {{sc0: 1}}"), &["`sc_0`"]);
}

#[test]
fn a_value_must_fit_its_type() {
    refused(&format!("{ADD}, buffers: {{a: [1, 128]}}"), &["`128` does not fit i8", "-128 to 127"]);
    refused(&format!("{ADD}, buffers: {{a: [1.5]}}"), &["`1.5`", "i8"]);
    refused("vars: {op: FNegate, signature: f16 -> f16}, buffers: {a: [70000]}", &["does not fit f16"]);
    refused("vars: {op: FNegate, signature: f32 -> f32}, buffers: {a: [0x10]}", &["ambiguous", "bits(0x10)"]);
    refused("vars: {op: Not, signature: v3u32 -> v3u32}, buffers: {a: [1, 2, 3, 4]}", &["needs 6 values"]);
    refused(&format!("{ADD}, buffers: {{a: [1, 2], b: [1, 2, 3]}}"), &["`b` has 3 rows, but the case has 2"]);
}

#[test]
fn a_comma_that_yaml_takes_loses_no_value() {
    refused(&format!("{ADD}, buffers: {{a: range(1, 2)}}"), &["`range(` is not closed", "quote"]);
    refused(&format!("{ADD}, buffers: {{a: 1, 2}}"), &["no value here", "`[1, 2]`"]);
}

#[test]
fn a_name_is_unique_and_is_no_path() {
    assert_refused("cases:\n  - name: one\n  - name: ONE\n", &["mine.yaml:3", "case ONE", "taken at mine.yaml:2"]);
    assert_refused("cases:\n  - {name: '{{ a }}', matrix: {a: [x], b: [1, 2]}}", &["case x", "use each axis"]);
    for name in ["../up", "/root", "a..b", "a b", "a\\b", ".hidden"] {
        assert_refused(&format!("cases:\n  - name: '{name}'"), &["mine.yaml:2", "not a dotted path"]);
    }
}

#[test]
fn a_tera_error_shows_its_line() {
    refused("vars: {signature: '{{ tpye }}'}", &["tera:", "tpye"]);
    refused("vars: {op: Not}", &["tera:", "signature", "instruction.spvasm:", "throw(message"]);
    refused("inline: '{% if %}'", &["tera:", "{% if %}"]);
    refused("vars: {op: Not, signature: i33 -> i32}", &["`i33` is not a type"]);
}

#[test]
fn an_unknown_name_in_a_condition_drops_no_case_in_silence() {
    refused("matrix: {type: [i8, u8]}, when: type == u8", &["`u8` is neither an axis", "quotes"]);
    refused("matrix: {type: [i8, u8]}, when: 'type == \"f8\"'", &["holds for no point"]);
}

#[test]
fn invalid_spirv_shows_the_rendered_line() {
    refused("vars: {op: IAd, signature: i8 i8 -> i8}", &["invalid assembly", "`OpIAdd`", "%result = OpIAd %i8 %a %b"]);
    refused("vars: {op: FAdd, signature: i8 i8 -> i8}", &["invalid SPIR-V", "%result = OpFAdd %i8 %a %b"]);
    refused("vars: {signature: i8 -> i8, body: '%result = OpNot %i8 %aa'}", &["%aa is not defined", "`%a`"]);
    // The linked validator does not check these, so the evaluator does.
    refused("vars: {op: IAdd, signature: i8 i16 -> i8, source: spec_constant_op}", &["IAdd"]);
}

#[test]
fn undefined_behaviour_in_a_literal_row_names_the_row() {
    let keys = "vars: {op: SDiv, signature: i32 i32 -> i32}, buffers: {a: [6, 7, 8], b: [1, 0, 2]}";
    refused(keys, &["row 1 (a = 7, b = 0) has undefined behaviour", "OpSDiv at %result"]);
    refused(
        "vars: {op: UDiv, signature: u8 u8 -> u8, source: spec_constant_op}, constants: {b: 0}",
        &["undefined behaviour"],
    );
}

#[test]
fn a_case_that_checks_nothing_is_an_error() {
    refused("vars: {op: ShiftLeftLogical, signature: u8 u8 -> u8}, buffers: {b: [8, 9]}", &["checks nothing"]);
    refused(&format!("{ADD}, expect: {{result: any}}"), &["checks nothing"]);
    refused(&format!("{ADD}, buffers: {{a: 1, b: 1}}, expect: {{a: 1}}"), &["never writes `a`"]);
}

#[test]
fn what_the_evaluator_refuses_is_named() {
    let body = "%at = OpAccessChain %ptr_StorageBuffer_u32 %result_buffer %u32_0 %u32_0  OpStore %at %row  %result = OpNot %u32 %a";
    refused(
        &format!("vars: {{signature: u32 -> u32, body: '{body}'}}"),
        &["order of invocations", "%result_buffer", "`expect`"],
    );
}

#[test]
fn a_file_that_is_not_a_case_file_says_why() {
    assert_refused("", &["mine.yaml:1", "empty"]);
    assert_refused("format: 2\nnovelty: 1\n", &["reads format 1"]);
    assert_refused("cases:\n  - name: a\n    name: b\n", &["mine.yaml:3", "given twice"]);
    assert_refused("cases:\n  - name: {{ a }}\n", &["mine.yaml:2", "quote"]);
    assert_refused("cases: []\n---\ncases: []\n", &["a second begins"]);
    assert_refused("# größe ∑\ncases:\n  - {name: größe, x: 1}\n", &["mine.yaml:3", "unknown key `x`"]);
}

#[test]
fn a_message_names_the_cause_and_not_what_follows_from_it() {
    refused("vars: {op: snegate, signature: i8 -> i8}", &["no opcode `Opsnegate`", "`OpSNegate`"]);
    refused("vars: {signature: i8 -> i8, body: '%result = OpNot %i8 %a  opnop'}", &["`opnop`", "`OpNop`"]);
    refused("vars: {op: Sin, signature: f32 -> f32}", &["`extended: true`"]);
    refused("vars: {op: sin, extended: true, signature: f32 -> f32}", &["`Sin`"]);
    refused("vars: {op: Not, signature: i8 → i8}", &["`i8 → i8` needs one `->`", "an arrow (U+2192)"]);
    let header = "vars: {op: Not, signature: i8 -> i8, header: OpMemoryModel Logical GLSL450}";
    refused(header, &["an `OpMemoryModel` makes the text a whole module", "`OpFragmentMemoryModel`"]);
    let inline = "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\" \
        OpExecutionMode %main LocalSize 1 1 1 %main = OpFunction %void None %fn_void %entry = OpLabel OpReturn OpFunctionEnd";
    refused(&format!("inline: '{inline}'"), &["%void is not defined", "`OpFragmentMemoryModel`"]);
}

#[test]
fn a_no_break_space_is_named_on_its_own_line() {
    let lines = ["cases:", "  - name: a", "    template: instruction.spvasm", "    vars:", "      signature: i8 -> i8"];
    let clean = lines.join("\n") + "\n      body: |\n        %result = OpNot %i8 %a\n    buffers: {a: 1}\n";
    let mut refusals = 0;
    for (offset, _) in clean.match_indices(' ') {
        let yaml = format!("{}\u{a0}{}", &clean[..offset], &clean[offset + 1..]);
        // In a list of values it is a space like any other.
        let Err(error) = try_cases(&suite(&yaml)) else { continue };
        let (text, line) = (shown(&error), clean[..offset].matches('\n').count() + 1);
        assert!(text.contains("a no-break space (U+00A0)"), "{yaml}\n{text}");
        assert!(
            text.contains(&format!("mine.yaml:{line}")) || text.contains("in the rendered module"),
            "{yaml}\n{text}"
        );
        refusals += 1;
    }
    assert!(refusals > 30, "{refusals}");
}

#[test]
fn an_error_on_a_long_line_shows_only_its_part() {
    let long = "é".repeat(100_000);
    for (keys, part) in [
        (format!("vars: {{note: {long}}}, bufers: {{}}"), "é}, bufers: {}"),
        (format!("bufers: {{}}, vars: {{note: {long}}}"), "{name: one, bufers"),
        (format!("{ADD}, requires: {long}"), "bytes left out"),
        (format!("vars: {{signature: i8 -> i8, body: '{} OpNope'}}", "OpNop ".repeat(20_000)), "`OpNop`"),
    ] {
        let text = shown(&try_cases(&suite(&file_with(&keys))).unwrap_err());
        assert!(text.len() < 4000 && text.contains("mine.yaml:3") && text.contains(part), "{text:.4000}");
    }
}
