//! What the linker adds to a fragment.

use crate::compute;
use cts_gen_model::Version;
use cts_gen_spirv::link::{Baked, link};

fn preamble(version: Version, body: &str) -> Vec<String> {
    let text = compute(version, body).text;
    text.lines().map(|line| line.trim().to_owned()).take_while(|line| !line.starts_with("OpEntryPoint")).collect()
}

#[test]
fn a_fragment_chooses_its_memory_model_and_gets_what_that_needs() {
    assert_eq!(preamble(Version(1, 3), ""), ["OpCapability Shader", "OpMemoryModel Logical GLSL450"]);
    assert_eq!(
        preamble(Version(1, 3), "OpFragmentMemoryModel Logical Vulkan"),
        [
            "OpCapability Shader",
            "OpCapability VulkanMemoryModel",
            "OpExtension \"SPV_KHR_vulkan_memory_model\"",
            "OpMemoryModel Logical Vulkan"
        ]
    );
    // Both extensions are core from 1.5. Two parts of a template may ask for the same.
    assert_eq!(
        preamble(Version(1, 5), &"OpFragmentMemoryModel PhysicalStorageBuffer64 Vulkan ".repeat(2)),
        [
            "OpCapability PhysicalStorageBufferAddresses",
            "OpCapability Shader",
            "OpCapability VulkanMemoryModel",
            "OpMemoryModel PhysicalStorageBuffer64 Vulkan"
        ]
    );
}

#[test]
fn two_different_choices_are_an_error() {
    let both = "OpFragmentMemoryModel Logical Vulkan  OpFragmentMemoryModel Logical GLSL450";
    let error = link(both, Version(1, 3), &Baked::new()).unwrap_err();
    assert_eq!(error.cause(), "the fragment chooses two memory models: `Logical Vulkan` and `Logical GLSL450`");
}

/// The module's lines that have `word`.
fn lines_with(word: &str, version: Version, body: &str) -> Vec<String> {
    let text = link(body, version, &Baked::new()).unwrap();
    text.lines().filter(|line| line.contains(word)).map(|line| line.trim().to_owned()).collect()
}

const NODE: &str = "%node = OpTypeStruct %ptr_PhysicalStorageBuffer_node %u8
    OpMemberDecorate %node 0 Offset 0  OpMemberDecorate %node 1 Offset 8";

#[test]
fn a_struct_may_point_to_itself_with_or_without_a_forward_pointer() {
    let stated = format!("{NODE} OpTypeForwardPointer %ptr_PhysicalStorageBuffer_node PhysicalStorageBuffer");
    let twice = format!(
        "OpTypeForwardPointer %next PhysicalStorageBuffer %next = OpTypePointer PhysicalStorageBuffer %node {NODE}"
    );
    for body in [NODE, &stated, &twice] {
        assert_eq!(lines_with("OpTypeForwardPointer", Version(1, 5), body).len(), 1);
        assert_eq!(
            preamble(Version(1, 5), body),
            [
                "OpCapability PhysicalStorageBufferAddresses",
                "OpCapability Shader",
                "OpCapability StorageBuffer8BitAccess",
                "OpMemoryModel PhysicalStorageBuffer64 GLSL450"
            ]
        );
    }
}

#[test]
fn only_pointers_without_a_decoration_are_merged() {
    let pointers = ["%wide", "%one", "%other"].map(|id| format!("{id} = OpTypePointer StorageBuffer %u32"));
    let body = format!("{} OpDecorate %wide ArrayStride 8", pointers.join(" "));
    assert_eq!(lines_with("OpTypePointer", Version(1, 3), &body), pointers[..2]);
}

#[test]
fn non_uniform_brings_its_capability() {
    let body = "%index = OpCopyObject %u32 %u32_0  OpDecorate %index NonUniform";
    let extension = "OpExtension \"SPV_EXT_descriptor_indexing\"";
    assert_eq!(preamble(Version(1, 3), body)[1..3], ["OpCapability ShaderNonUniform", extension]);
    assert_eq!(preamble(Version(1, 5), body)[1..], ["OpCapability ShaderNonUniform", "OpMemoryModel Logical GLSL450"]);
}

#[test]
fn a_workgroup_block_brings_the_explicit_layout() {
    let body = "%block = OpTypeStruct %u8 %f16 %v4u32  OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0  OpMemberDecorate %block 1 Offset 2  OpMemberDecorate %block 2 Offset 4
        %shared = OpVariable %ptr_Workgroup_block Workgroup";
    assert_eq!(
        preamble(Version(1, 4), body)[1..5],
        [
            "OpCapability WorkgroupMemoryExplicitLayout16BitAccessKHR",
            "OpCapability WorkgroupMemoryExplicitLayout8BitAccessKHR",
            "OpCapability WorkgroupMemoryExplicitLayoutKHR",
            "OpExtension \"SPV_KHR_workgroup_memory_explicit_layout\""
        ]
    );
    let features: Vec<_> = compute(Version(1, 4), body).relaxations.iter().map(|lifted| lifted.feature).collect();
    assert_eq!(features, ["workgroupMemoryExplicitLayoutScalarBlockLayout"]);
}

#[test]
fn each_set_has_its_own_free_bindings() {
    let variables = ["%a", "%b", "%c", "%d"].map(|id| format!("{id} = OpVariable %pointer StorageBuffer")).join(" ");
    let body =
        format!("{variables} OpDecorate %b DescriptorSet 1 OpDecorate %c DescriptorSet 1 OpDecorate %c Binding 0");
    assert_eq!(
        lines_with("Binding", Version(1, 3), &body),
        ["OpDecorate %c Binding 0", "OpDecorate %a Binding 0", "OpDecorate %b Binding 1", "OpDecorate %d Binding 1"]
    );
}

#[test]
fn copying_the_memory_of_a_narrow_type_takes_more_than_its_storage_capability() {
    let pointer = "%block = OpTypeStruct %u16  OpDecorate %block Block  OpMemberDecorate %block 0 Offset 0
        %a = OpVariable %ptr_StorageBuffer_block StorageBuffer  %at = OpAccessChain %ptr_StorageBuffer_u16 %a %u32_0";
    let has_int16 = |copy| preamble(Version(1, 3), &format!("{pointer} {copy}")).contains(&"OpCapability Int16".into());
    assert!(has_int16("OpCopyMemory %at %at"));
    assert!(!has_int16("%value = OpLoad %u16 %at  OpStore %at %value"));
}
