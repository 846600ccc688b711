//! What `--uses` finds in a module.

use crate::compute;
use cts_gen_model::Version;
use cts_gen_spirv::uses::Query;

const BODY: &str = "
    %wide = OpConstant %i64 5  %one = OpConstant %u32 1  %half = OpConstant %f16 1
    %seed = OpSpecConstant %u32 3  %narrow = OpSpecConstantOp %u16 UConvert %seed
    %pair = OpConstantComposite %v2f16 %half %half
    %pointer = OpTypePointer Workgroup %u32  %shared = OpVariable %pointer Workgroup
    %shifted = OpShiftLeftLogical %i64 %wide %one
    %doubled = OpFAdd %v2f16 %pair %pair
    %top = OpExtInst %u32 %glsl FindSMsb %one
    OpStore %shared %top";

#[test]
fn words_meet_in_one_instruction() {
    let module = compute(Version(1, 4), BODY);
    let is_met = |text: &str| text.parse::<Query>().unwrap().is_met_by(&module.words).unwrap();
    for text in [
        "OpShiftLeftLogical",
        "shiftleftlogical + U64",
        "OpShiftLeftLogical+i64+u32+compute+Int64",
        "OpFAdd+f16",
        "OpFAdd+v2f16",
        "findsmsb",
        "GLSL.FindSMsb+OpExtInst",
        "OpUConvert+u16",
        "OpSpecConstantOp+OpUConvert",
        "OpStore+Workgroup",
        "GLCompute",
    ] {
        assert!(is_met(text), "{text}");
    }
    for text in [
        "OpShiftRightLogical",
        "OpShiftLeftLogical+f16",
        "OpFAdd+v3f16",
        "OpFAdd+bf16",
        "OpFAdd+i16",
        "OpFAdd+fragment",
        "OpFAdd+Workgroup",
        "OpSpecConstantOp+OpFAdd",
        "FindUMsb",
        "Float64",
    ] {
        assert!(!is_met(text), "{text}");
    }
}

#[test]
fn a_query_is_printed_as_khronos_spells_it() {
    let query: Query = "opsdotkhr+findsmsb+V2F16+TessellationControl+storagebuffer+int8".parse().unwrap();
    assert_eq!(query.to_string(), "OpSDot+FindSMsb+v2f16+tess_control+StorageBuffer+Int8");
    assert_eq!(query.to_string().parse(), Ok(query));
}

#[test]
fn an_unknown_word_gets_a_suggestion() {
    let error = |text: &str| text.parse::<Query>().unwrap_err();
    assert!(error("u64+OpSConvrt").ends_with("did you mean `OpSConvert`?"));
    assert!(error("opshift").ends_with("did you mean `OpShiftRightLogical`?"));
    assert!(error("OpIAdd+").starts_with("a word is missing"));
}
