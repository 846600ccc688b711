use super::facts;
use cts_gen_model::Version;
use cts_gen_spirv::{Module, compile_fragment};
use std::collections::BTreeMap;

/// The cells of one table that a shader fills, each as `row, column: letters`.
fn cells(table: &str, body: &str) -> Vec<String> {
    let text = format!(
        "OpEntryPoint GLCompute %main \"main\"  OpExecutionMode %main LocalSize 4 1 1
        %main = OpFunction %void None %fn_void  %entry = OpLabel  %row = OpLoad %u32 %LocalInvocationIndex
        {body}  OpReturn  OpFunctionEnd"
    );
    let words = compile_fragment(&text, Version(1, 5)).unwrap_or_else(|error| panic!("{error:?}")).words;
    let mut cells = BTreeMap::<String, String>::new();
    for fact in facts(&Module::load(&words).unwrap(), &words).filter(|fact| fact.table == table) {
        cells.entry(format!("{}, {}", fact.row, fact.column)).or_default().push(fact.mark.0);
    }
    cells.into_iter().map(|(cell, letters)| format!("{cell}: {letters}")).collect()
}

#[test]
fn a_layouts_features_come_from_its_decorations() {
    let features = |members: &str, offsets: [u32; 2], more: &str| {
        let found = cells(
            "Layouts",
            &format!(
                "%block = OpTypeStruct {members}  OpDecorate %block Block  {more}
                OpMemberDecorate %block 0 Offset {}  OpMemberDecorate %block 1 Offset {}
                %data = OpVariable %ptr_StorageBuffer_block StorageBuffer  %all = OpLoad %block %data",
                offsets[0], offsets[1]
            ),
        );
        found.join(" + ").replace(", storage buffer: L", "")
    };
    let stride = |bytes: u32| format!("OpDecorate %arr2_u32 ArrayStride {bytes}");
    assert_eq!(features("%u32 %arr2_u32", [0, 4], &stride(4)), "std430");
    assert_eq!(features("%u32 %arr2_u32", [0, 16], &stride(16)), "std140");
    assert_eq!(features("%u32 %arr2_u32", [0, 4], &stride(12)), "odd stride + wide stride");
    assert_eq!(features("%u32 %v3u32", [0, 4], ""), "relaxed");
    assert_eq!(features("%v2u32 %v3u32", [0, 8], ""), "scalar");
    assert_eq!(features("%u32 %u64", [32, 0], ""), "64-bit + gap + offsets out of order");
    let by_row = "OpMemberDecorate %block 1 RowMajor  OpMemberDecorate %block 1 MatrixStride 8";
    assert_eq!(features("%u32 %m2v4f32", [0, 8], by_row), "row major + std430");
}

#[test]
fn an_access_has_the_letters_of_its_kind() {
    let body = "%block = OpTypeStruct %v4u32  OpDecorate %block Block  OpMemberDecorate %block 0 Offset 0
        %data = OpVariable %ptr_Uniform_block Uniform
        %lane = OpAccessChain %ptr_Uniform_u32 %data %u32_0 %row  %x = OpLoad %u32 %lane";
    assert_eq!(cells("Layouts", body), ["std140, uniform buffer: dln", "std430, uniform buffer: dln"]);
}

#[test]
fn barriers_and_atomics_go_by_memory_model_and_storage_class() {
    let body = "%shared = OpVariable %ptr_Workgroup_u32 Workgroup  OpBranch %head  %head = OpLabel
        %x = OpAtomicLoad %u32 %shared %u32_2 %u32_0x102  %more = OpIEqual %bool %x %row
        OpLoopMerge %done %head None  OpBranchConditional %more %head %done
        %done = OpLabel  OpControlBarrier %u32_2 %u32_2 %u32_0x48";
    for model in ["GLSL450", "Vulkan"] {
        assert_eq!(
            cells("Barriers and atomics", &format!("OpFragmentMemoryModel Logical {model}  {body}")),
            [format!("OpAtomicLoad, {model} workgroup: alx"), format!("OpControlBarrier, {model} buffer: arx")]
        );
    }
}

#[test]
fn a_load_counts_as_a_pointer_instruction_only_if_it_gives_one() {
    let body = "OpFragmentMemoryModel PhysicalStorageBuffer64 GLSL450
        %at = OpConvertUToPtr %ptr_PhysicalStorageBuffer_u32 %u64_256  %x = OpLoad %u32 %at Aligned 4
        %odd = OpIEqual %bool %x %row  %either = OpSelect %ptr_PhysicalStorageBuffer_u32 %odd %at %at";
    assert_eq!(cells("Pointers", body), ["OpConvertUToPtr, address: x", "OpSelect, address: x"]);
}

#[test]
fn descriptors_go_by_their_kind_of_index() {
    let indexed = |index: &str, more: &str| {
        let body = format!(
            "OpCapability ShaderNonUniform  %one = OpTypeStruct %u32  OpDecorate %one Block  OpMemberDecorate %one 0 Offset 0
            %all = OpVariable %ptr_StorageBuffer_arr4_one StorageBuffer
            %at = OpAccessChain %ptr_StorageBuffer_u32 %all {index} %u32_0  OpStore %at %row  {more}"
        );
        cells("Descriptors", &body).join(" + ").replace(", storage buffer: s", "")
    };
    assert_eq!(indexed("%u32_1", "OpDecorate %all DescriptorSet 1"), "constant index + set other than 0");
    assert_eq!(indexed("%row", ""), "uniform index");
    assert_eq!(indexed("%row", "OpDecorate %at NonUniform"), "NonUniform index");
}

#[test]
fn debug_instructions_go_by_where_they_stand() {
    let body = "%file = OpString \"a.comp\"  OpBranch %next  %next = OpLabel
        OpLine %file 1 1  %x = OpPhi %u32 %row %entry";
    assert_eq!(
        cells("Debug information", body),
        ["OpLine, before a phi: x", "OpLine, in a function: x", "OpString, outside functions: x"]
    );
}
