//! A case needs what its module needs, and no more.

use crate::support::{BUILT_IN, assert_refused, built_in, case_with, file_with};
use cts_gen_model::case::Case;
use cts_gen_model::registry::Registry;
use cts_gen_model::{DeviceInfo, Version};

#[track_caller]
fn assert_needs(case: &Case, wanted: &[&str]) {
    let mut needs: Vec<String> =
        case.requirements().iter().map(ToString::to_string).filter(|need| need != "Vulkan 1.1").collect();
    needs.sort();
    assert_eq!(needs, wanted, "{}", case.plan.name);
}

#[test]
fn the_slots_bring_their_features() {
    assert_needs(&built_in("spirv.spec_constant.sconvert"), &["shaderInt16"]);
    assert_needs(&built_in("spirv.spec_constant.fconvert"), &["shaderFloat64"]);
}

#[test]
fn narrow_storage_is_gated_apart_from_narrow_arithmetic() {
    let of = |vars: &str| case_with(&format!("vars: {{{vars}}}"));
    assert_needs(&of("op: SConvert, signature: i16 -> i32"), &["storageBuffer16BitAccess"]);
    assert_needs(
        &of("op: UConvert, signature: u32 -> u8"),
        &["Vulkan 1.2 or VK_KHR_8bit_storage", "storageBuffer8BitAccess"],
    );
    assert_needs(&of("op: SConvert, signature: i8 -> i32, source: constant"), &["shaderInt8"]);
    assert_needs(
        &of("op: FNegate, signature: f16 -> f16"),
        &["shaderFloat16 or VK_AMD_gpu_shader_half_float", "storageBuffer16BitAccess"],
    );
    assert_needs(
        &built_in("spirv.half.storage.push_constant.f16.converted.scalar.compute"),
        &["storagePushConstant16"],
    );
}

#[test]
fn stages_need_their_features() {
    let vertex_stores = "vertexPipelineStoresAndAtomics";
    assert_needs(&built_in("spirv.opnop.all.compute"), &[]);
    assert_needs(&built_in("spirv.opnop.all.vertex"), &[vertex_stores]);
    assert_needs(&built_in("spirv.opnop.all.tess_eval"), &["tessellationShader", vertex_stores]);
    assert_needs(&built_in("spirv.opnop.all.geometry"), &["geometryShader", vertex_stores]);
    assert_needs(&built_in("spirv.opnop.all.fragment"), &["fragmentStoresAndAtomics"]);
}

#[test]
fn what_no_capability_shows_is_derived() {
    assert_needs(&built_in("spirv.localsize.id_constant.3x5x7"), &["maintenance4"]);
    assert_needs(&built_in("spirv.localsize.id_spirv_1_6.3x5x7"), &["Vulkan 1.3", "maintenance4"]);
    assert_needs(
        &built_in("spirv.localsize.specialized.1024x1x1"),
        &["maxComputeWorkGroupInvocations >= 1024", "maxComputeWorkGroupSize[0] >= 1024"],
    );
    assert_needs(&built_in("spirv.integer.bitcount.u64.buffer.scalar.compute"), &["maintenance9", "shaderInt64"]);
    assert_needs(
        &built_in("spirv.integer.bitfieldinsert.u32.buffer.scalar.compute"),
        &["maxPerStageDescriptorStorageBuffers >= 5"],
    );
    assert_needs(&built_in("spirv.atomic.iadd.u64.workgroup.alone"), &["shaderInt64", "shaderSharedInt64Atomics"]);
    assert_needs(&built_in("spirv.atomic.exchange.f32.buffer.alone"), &["shaderBufferFloat32Atomics"]);
    assert_needs(
        &built_in("spirv.memory.workgroup_zero_initialized.i32.scalar"),
        &["shaderZeroInitializeWorkgroupMemory"],
    );
    assert_needs(
        &built_in("spirv.half.storage.uniform_std430.f16.converted.scalar.compute"),
        &["storageBuffer16BitAccess", "uniformAndStorageBuffer16BitAccess", "uniformBufferStandardLayout"],
    );
}

#[test]
fn float_modes_are_gated_by_width() {
    let with = |header: &str| {
        case_with(&format!("spirv: 1.5, vars: {{op: FConvert, signature: f64 -> f32, header: '{header}'}}"))
    };
    let both = with("OpExecutionMode %main RoundingModeRTZ 32  OpExecutionMode %main RoundingModeRTZ 64");
    assert_needs(
        &both,
        &["Vulkan 1.2", "shaderFloat64", "shaderRoundingModeRTZFloat32", "shaderRoundingModeRTZFloat64"],
    );
    let level = "denormBehaviorIndependence=VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE";
    let independence = format!("{level}_32_BIT_ONLY or {level}_ALL");
    assert_needs(
        &with("OpExecutionMode %main DenormPreserve 32"),
        &["Vulkan 1.2", &independence, "shaderDenormPreserveFloat32", "shaderFloat64"],
    );
}

#[test]
fn a_case_adds_its_own() {
    let case = case_with(
        "vars: {op: Not, signature: u32 -> u32}, requires: [MAINTENANCE8, Vulkan 1.3, subgroupSize >= 0x20, VK_KHR_shader_clock]",
    );
    assert_needs(&case, &["VK_KHR_shader_clock", "Vulkan 1.3", "maintenance8", "subgroupSize >= 32"]);
}

#[test]
fn a_device_without_shader_int16_skips_just_the_modules_that_declare_it() {
    let registry = Registry::get();
    let homes = registry.feature_structs.iter().enumerate().rev();
    let features = homes.flat_map(|(home, known)| known.features.iter().map(move |name| (name.clone(), home)));
    let features = features.filter(|(name, _)| name != "shaderInt16").collect();
    let device = DeviceInfo { vulkan: Version(1, 3), features, ..DeviceInfo::default() };
    let (suite, sources) = &*BUILT_IN;
    for source in
        sources.iter().filter(|source| source.name.starts_with("spirv.sconvert.") && source.name.ends_with(".compute"))
    {
        let [types, from] = [2, 3].map(|part| source.name.split('.').nth(part).unwrap());
        // A conversion between buffers needs only storage. So does a plain constant that is converted to 16 bits.
        let computes =
            types.contains("16_to") && from != "buffer" || types.ends_with("16") && from == "spec_constant_op";
        let missing = device.gate(&suite.plan(source).unwrap().plan.requirements).err();
        assert_eq!(missing, computes.then(|| vec!["shaderInt16".to_owned()]), "{}", source.name);
    }
}

#[test]
fn a_name_that_two_structs_share_means_that_of_khronos() {
    let case = case_with("vars: {op: Not, signature: u32 -> u32}, requires: [cooperativeMatrix, meshshader]");
    let wanted = [
        "VkPhysicalDeviceCooperativeMatrixFeaturesKHR.cooperativeMatrix",
        "VkPhysicalDeviceMeshShaderFeaturesEXT.meshShader",
    ];
    assert_needs(&case, &wanted);
}

#[test]
fn a_limit_may_be_bounded_on_either_side() {
    let device =
        DeviceInfo { vulkan: Version(1, 1), limits: [("subgroupSize".into(), 8)].into(), ..DeviceInfo::default() };
    for (bound, is_met) in [("== 8", true), ("==0x10", false), ("<= 8", true), ("<= 4", false), (">= 16", false)] {
        let case = case_with(&format!("vars: {{op: Not, signature: u32 -> u32}}, requires: subgroupSize {bound}"));
        assert_eq!(device.gate(&case.requirements()).is_ok(), is_met, "{bound}");
    }
}

/// VUID-VkPipelineShaderStageCreateInfo-pNext-02754 to flags-02759
#[test]
fn a_choice_of_subgroups_needs_a_workgroup_that_suits_it() {
    let keys = |asked: &str| format!("vars: {{op: Not, signature: u32 -> u32, local_size: 48}}, subgroups: {asked}");
    let table: [(&str, &[&str]); 4] = [
        (
            "16 Full",
            &[
                "computeFullSubgroups",
                "maxComputeWorkgroupSubgroups >= 3",
                "requiredSubgroupSize=16",
                "subgroupSizeControl",
            ],
        ),
        ("full", &["computeFullSubgroups", "subgroupSize <= 16"]),
        ("[varying, full]", &["computeFullSubgroups", "maxSubgroupSize <= 16", "subgroupSizeControl"]),
        (
            "min",
            &[
                "maxComputeWorkgroupSubgroups * minSubgroupSize >= 48",
                "requiredSubgroupSizeStages=VK_SHADER_STAGE_COMPUTE_BIT",
                "subgroupSizeControl",
            ],
        ),
    ];
    table.into_iter().for_each(|(asked, wanted)| assert_needs(&case_with(&keys(asked)), wanted));
    for (asked, cause) in [
        ("32 full", "48 wide"),
        ("8 varying", "both"),
        ("12", "power of two"),
        ("8 16", "two sizes"),
        ("big", "not `big`"),
    ] {
        assert_refused(&file_with(&keys(asked)), &["mine.yaml:3", cause]);
    }
}
