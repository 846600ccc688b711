//! What a logical device may have beyond a case's own needs, so that many cases can share it.
//!
//! Each of these only permits a module or a call: no rule of Vulkan forbids anything, or defines anything otherwise,
//! because it is enabled. That is not so of these, which a device therefore has only where its case asks for them:
//! - `vulkanMemoryModel` forbids the Device scope (VUID-RuntimeSpirv-vulkanMemoryModel-06265).
//! - `shaderTessellationAndGeometryPointSize` demands a store to `PointSize` (VUID-VkGraphicsPipelineCreateInfo-
//!   TessellationEvaluation-07723).
//! - The `robust` and `maintenance` features define what is otherwise undefined, or change which variables match.

use cts_gen_model::{DeviceInfo, Enabled, Requirement};

const HARMLESS: &[&str] = &[
    // Stages.
    "geometryShader",
    "tessellationShader",
    "VkPhysicalDeviceMeshShaderFeaturesEXT.meshShader",
    "VkPhysicalDeviceMeshShaderFeaturesEXT.taskShader",
    "vertexPipelineStoresAndAtomics",
    "fragmentStoresAndAtomics",
    "shaderDemoteToHelperInvocation",
    "computeDerivativeGroupLinear",
    "computeDerivativeGroupQuads",
    "VK_KHR_compute_shader_derivatives",
    // Types and arithmetic.
    "shaderInt8",
    "shaderInt16",
    "shaderInt64",
    "shaderFloat16",
    "shaderFloat64",
    "shaderBFloat16Type",
    "shaderBFloat16DotProduct",
    "shaderBFloat16CooperativeMatrix",
    "shaderFloatControls2",
    "shaderIntegerDotProduct",
    // Memory.
    "storageBuffer8BitAccess",
    "storageBuffer16BitAccess",
    "uniformAndStorageBuffer8BitAccess",
    "uniformAndStorageBuffer16BitAccess",
    "storagePushConstant8",
    "storagePushConstant16",
    "storageInputOutput16",
    "scalarBlockLayout",
    "uniformBufferStandardLayout",
    "workgroupMemoryExplicitLayout",
    "workgroupMemoryExplicitLayoutScalarBlockLayout",
    "workgroupMemoryExplicitLayout8BitAccess",
    "workgroupMemoryExplicitLayout16BitAccess",
    "shaderZeroInitializeWorkgroupMemory",
    "variablePointersStorageBuffer",
    "variablePointers",
    "bufferDeviceAddress",
    // Atomics.
    "shaderBufferInt64Atomics",
    "shaderSharedInt64Atomics",
    "shaderImageInt64Atomics",
    "shaderBufferFloat16Atomics",
    "shaderBufferFloat16AtomicAdd",
    "shaderBufferFloat16AtomicMinMax",
    "shaderBufferFloat32Atomics",
    "shaderBufferFloat32AtomicAdd",
    "shaderBufferFloat32AtomicMinMax",
    "shaderBufferFloat64Atomics",
    "shaderBufferFloat64AtomicAdd",
    "shaderBufferFloat64AtomicMinMax",
    "shaderSharedFloat16Atomics",
    "shaderSharedFloat16AtomicAdd",
    "shaderSharedFloat16AtomicMinMax",
    "shaderSharedFloat32Atomics",
    "shaderSharedFloat32AtomicAdd",
    "shaderSharedFloat32AtomicMinMax",
    "shaderSharedFloat64Atomics",
    "shaderSharedFloat64AtomicAdd",
    "shaderSharedFloat64AtomicMinMax",
    "shaderImageFloat32Atomics",
    "shaderImageFloat32AtomicAdd",
    "shaderImageFloat32AtomicMinMax",
    "shaderFloat16VectorAtomics",
    // Descriptors and images.
    "runtimeDescriptorArray",
    "shaderUniformBufferArrayDynamicIndexing",
    "shaderUniformBufferArrayNonUniformIndexing",
    "shaderStorageBufferArrayDynamicIndexing",
    "shaderStorageBufferArrayNonUniformIndexing",
    "shaderSampledImageArrayDynamicIndexing",
    "shaderSampledImageArrayNonUniformIndexing",
    "shaderStorageImageArrayDynamicIndexing",
    "shaderStorageImageArrayNonUniformIndexing",
    "shaderStorageTexelBufferArrayDynamicIndexing",
    "shaderStorageTexelBufferArrayNonUniformIndexing",
    "imageCubeArray",
    "shaderImageGatherExtended",
    "shaderResourceMinLod",
    "shaderStorageImageReadWithoutFormat",
    "shaderStorageImageWriteWithoutFormat",
    // Subgroups.
    "shaderSubgroupExtendedTypes",
    "subgroupBroadcastDynamicId",
    "subgroupSizeControl",
    "computeFullSubgroups",
    "shaderSubgroupRotate",
    "shaderSubgroupRotateClustered",
    "shaderSubgroupUniformControlFlow",
    "shaderMaximalReconvergence",
    "shaderQuadControl",
    "VkPhysicalDeviceCooperativeMatrixFeaturesKHR.cooperativeMatrix",
];

/// The names of features and extensions, whether or not a device has them.
pub(crate) fn all() -> Vec<String> {
    HARMLESS.iter().map(|name| name.to_string()).collect()
}

/// What must be enabled for those of `names` that the device has.
pub(crate) fn enabled(device: &DeviceInfo, names: &[String]) -> Enabled {
    let offered: Vec<_> = names.iter().map(|name| requirement(name)).filter(|one| device.gate([one]).is_ok()).collect();
    device.gate(&offered).unwrap_or_default()
}

fn requirement(name: &str) -> Requirement {
    if name.starts_with("VK_") { Requirement::Extension(name.into()) } else { Requirement::feature(name) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use cts_gen_model::registry::Registry;

    /// It has every feature and extension that Vulkan has.
    fn fullest_device() -> DeviceInfo {
        let registry = Registry::get();
        let mut device = DeviceInfo { vulkan: cts_gen_model::Version(1, 4), ..DeviceInfo::default() };
        device.extensions = registry.extensions.keys().cloned().collect();
        for (home, own) in registry.feature_structs.iter().enumerate().rev() {
            device.features.extend(own.features.iter().map(|name| (name.clone(), home)));
        }
        device
    }

    #[test]
    fn each_extra_has_its_name_from_vulkan() {
        let device = fullest_device();
        for name in HARMLESS {
            assert!(device.gate([&requirement(name)]).is_ok(), "{name}");
        }
    }

    #[test]
    fn no_extra_brings_a_feature_that_changes_the_rules() {
        let shared = enabled(&fullest_device(), &all());
        assert!(shared.features.contains("shaderInt16"));
        for name in &shared.features {
            let changes_rules = ["robust", "maintenance", "MemoryModel", "PointSize"].map(|part| name.contains(part));
            assert!(!changes_rules.contains(&true), "{name}");
        }
    }
}
