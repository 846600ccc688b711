//! Resources, their layouts, and what specialization decides.

use crate::compute;
use cts_gen_model::pipeline::Specialization;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Environment, Version};
use cts_gen_spirv::{Compiled, Error, Module, ResourceKind, Shader};

const VERSION: Version = Version(1, 3);

fn specialized(compiled: &Compiled, bits: u64) -> Result<Shader<'_>, Error> {
    let (module, constant) = (&compiled.module, Specialization { id: 0, scalar: Scalar::U32, bits });
    Shader::new(module, module.entry_points().remove(0), &[constant], &Environment::default())
}

fn shader(compiled: &Compiled) -> Shader<'_> {
    specialized(compiled, 0).unwrap()
}

/// Declares `%NAME`, a block of one u32.
fn block(name: &str, class: &str, decoration: &str) -> String {
    format!(
        "%{name}_block = OpTypeStruct %u32  OpDecorate %{name}_block {decoration}
         OpMemberDecorate %{name}_block 0 Offset 0  %{name} = OpVariable %ptr_{class}_{name}_block {class}\n"
    )
}

#[test]
fn only_used_resources_are_listed_and_stores_mark_them() {
    let blocks = [
        block("unused", "StorageBuffer", "Block"),
        block("in", "StorageBuffer", "Block"),
        block("out", "StorageBuffer", "Block"),
        block("plain", "Uniform", "Block"),
        block("old", "Uniform", "BufferBlock"),
        block("pushed", "PushConstant", "Block"),
    ];
    let uses = "OpDecorate %out Binding 9
        %1 = OpLoad %in_block %in  %2 = OpLoad %plain_block %plain  %3 = OpLoad %old_block %old
        %4 = OpLoad %pushed_block %pushed  %at = OpAccessChain %ptr_StorageBuffer_u32 %out %u32_0  OpStore %at %u32_1";
    let compiled = compute(VERSION, &(blocks.concat() + uses));
    let found: Vec<_> = shader(&compiled).resources().iter().map(|one| (one.kind, one.binding, one.written)).collect();
    use ResourceKind::{PushConstants, StorageBuffer, UniformBuffer};
    let expected = [
        (StorageBuffer, 1, false),
        (StorageBuffer, 9, true),
        (UniformBuffer, 2, false),
        (StorageBuffer, 3, false),
        (PushConstants, 0, false),
    ];
    assert_eq!(found, expected);
}

#[test]
fn each_opaque_type_takes_its_kind_of_descriptor() {
    let table = [
        ("OpTypeSampler", ResourceKind::Sampler),
        ("OpTypeImage %f32 2D 0 0 0 1 Unknown", ResourceKind::SampledImage),
        ("OpTypeImage %f32 2D 0 0 0 2 R32f", ResourceKind::StorageImage),
        ("OpTypeImage %f32 Buffer 0 0 0 1 Unknown", ResourceKind::UniformTexelBuffer),
        ("OpTypeImage %f32 Buffer 0 0 0 2 R32f", ResourceKind::StorageTexelBuffer),
        ("OpTypeSampledImage %i  %i = OpTypeImage %f32 2D 0 0 0 1 Unknown", ResourceKind::CombinedImageSampler),
        ("OpTypeSampledImage %i  %i = OpTypeImage %f32 Buffer 0 0 0 1 Unknown", ResourceKind::UniformTexelBuffer),
    ];
    for (declaration, kind) in table {
        let body = format!(
            "OpCapability ImageBuffer  %one = {declaration}
             %all = OpVariable %ptr_UniformConstant_arr3_one UniformConstant
             OpDecorate %all DescriptorSet 1  OpDecorate %all Binding 2
             %at = OpAccessChain %ptr_UniformConstant_one %all %u32_1  %loaded = OpLoad %one %at"
        );
        let compiled = compute(VERSION, &body);
        let resource = shader(&compiled).resources().remove(0);
        assert_eq!((resource.kind, resource.descriptors()), (kind, Some(3)), "{declaration}");
        assert_eq!(resource.beyond_numbers(), Some(kind.to_string()));
    }
}

#[test]
fn layouts_follow_offsets_strides_and_decoration_groups() {
    let body = "%rest = OpTypeRuntimeArray %v3f16  OpDecorate %rest ArrayStride 8
        %pair = OpTypeArray %u32 %u32_2  OpDecorate %pair ArrayStride 12
        %block = OpTypeStruct %m2v2f32 %m2v2f32 %pair %rest  OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0  OpMemberDecorate %block 1 Offset 32
        OpMemberDecorate %block 2 Offset 64  OpMemberDecorate %block 3 Offset 96
        OpMemberDecorate %block 0 ColMajor  OpMemberDecorate %block 1 RowMajor
        OpDecorate %wide MatrixStride 16  %wide = OpDecorationGroup  OpGroupMemberDecorate %wide %block 0 %block 1
        %buffer = OpVariable %ptr_StorageBuffer_block StorageBuffer  %length = OpArrayLength %u32 %buffer 3";
    let compiled = compute(VERSION, body);
    let layout = shader(&compiled).resources()[0].layout().unwrap();
    let offsets: Vec<usize> = layout.fields().take(14).map(|field| field.offset).collect();
    assert_eq!(offsets, [0, 4, 16, 20, 32, 48, 36, 52, 64, 76, 96, 98, 100, 104]);
}

#[test]
fn workgroup_memory_is_counted_as_std430_at_its_specialized_length() {
    let body = "%half = OpSpecConstant %u32 1  OpDecorate %half SpecId 0
        %both = OpSpecConstantComposite %v2u32 %u32_2 %half  %second = OpSpecConstantOp %u32 CompositeExtract %both 1
        %length = OpSpecConstantOp %u32 UDiv %u32_12 %second  %triples = OpTypeArray %v3f32 %length
        %flag = OpVariable %ptr_Workgroup_bool Workgroup  %array = OpVariable %ptr_Workgroup_triples Workgroup
        %1 = OpLoad %bool %flag  %2 = OpLoad %triples %array";
    let compiled = compute(VERSION, body);
    let bytes = |divisor| specialized(&compiled, divisor).map(|shader| shader.workgroup_bytes());
    assert_eq!([bytes(6), bytes(1)], [Ok(16 + 2 * 16), Ok(16 + 12 * 16)]);
    for divisor in [0, 13] {
        assert!(matches!(bytes(divisor), Err(Error::Invalid(message)) if message.contains("the array length")));
    }
}

#[test]
fn an_array_whose_length_the_device_decides_is_no_error() {
    let body = "OpFragmentMemoryModel Logical Vulkan
        OpCapability CooperativeMatrixKHR  OpExtension \"SPV_KHR_cooperative_matrix\"
        %tile = OpTypeCooperativeMatrixKHR %f32 %u32_3 %u32_16 %u32_16 %u32_2
        %length = OpSpecConstantOp %u32 CooperativeMatrixLengthKHR %tile  %own = OpTypeArray %f32 %length";
    let compiled = compute(VERSION, body);
    assert!(shader(&compiled).declared(compiled.names.id("own").unwrap()).unwrap().has_opaque());
}

#[test]
fn words_that_are_not_a_module_are_invalid() {
    let cut_short = [spirv::MAGIC_NUMBER, 0x1_0000, 0, 9, 0, 9 << 16 | spirv::Op::TypeInt as u32];
    for words in [&[][..], &[1, 2, 3, 4, 5], &cut_short] {
        assert!(matches!(Module::load(words), Err(Error::Invalid(_))));
    }
}
