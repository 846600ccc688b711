//! bfloat16, whose literals Khronos' assembler takes for f16.

use crate::glsl::{allowed_in, exact};
use crate::support::{assert_refused, case_with, file_with};
use cts_gen_model::Allowed;
use cts_gen_spirv::tools;

#[test]
fn a_constant_has_the_bits_of_a_bfloat16_however_it_is_written() {
    for constant in
        ["%bf16_1p5", "%bf16_0x3fc0", "%own  %own = OpConstant %bf16 1.5", "%own  %own = OpSpecConstant %bf16 0x1.8p0"]
    {
        let case = case_with(&format!("vars: {{signature: -> f32, body: '%result = OpFConvert %f32 {constant}'}}"));
        assert_eq!(exact(&case, "result")[0], u64::from(1.5f32.to_bits()), "{constant}");
        let module = &case.plan.modules[0];
        let text = tools::disassemble(&module.words, &module.target_env).unwrap();
        assert!(text.contains(" !0x3fc0"), "{text}");
    }
    let too_large = "vars: {signature: -> bf16, body: '%result = OpConstant %bf16 1e39'}";
    assert_refused(&file_with(too_large), &["%result", "1e39"]);
}

#[test]
fn a_conversion_rounds_either_way_whatever_the_mode() {
    let vars = "op: FConvert, signature: f32 -> bf16, modes: RoundingModeRTZ";
    let case = case_with(&format!("vars: {{{vars}}}, buffers: {{a: [bits(0x3f80ffff), 3e38]}}"));
    let allowed = allowed_in(&case, &case.data.expected, "result");
    assert!(allowed[0].is_subset_of(&Allowed::between(0x3f80, 0x3f81)) && allowed[0].exact().is_none());
    assert!(allowed[1].contains(0x7f61) && allowed[1].contains(0x7f62));
}

#[test]
fn each_use_brings_its_feature() {
    let needs = |vars: &str| format!("{:?}", case_with(&format!("vars: {{{vars}}}, max_rows: 64")).plan.requirements);
    let (copy, dot) =
        (needs("op: CopyObject, signature: bf16 -> bf16"), needs("op: Dot, signature: v2bf16 v2bf16 -> bf16"));
    assert!(
        copy.contains("shaderBFloat16Type")
            && copy.contains("storageBuffer16BitAccess")
            && !copy.contains("shaderFloat16")
    );
    assert!(dot.contains("shaderBFloat16DotProduct") && !copy.contains("DotProduct"));
}
