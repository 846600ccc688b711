//! Amber's names for Vulkan's features and properties.

use crate::script::{Parsed, unsupported};
use cts_gen_model::Requirement;
use cts_gen_model::registry::Registry;

/// The features outside `VkPhysicalDeviceFeatures` that Amber can enable, by its name for their struct.
/// Its parser takes `VariablePointerFeatures` too, but its device is then created without them.
const GROUPS: [(&str, &[&str]); 12] = [
    ("BufferDeviceAddressFeatures", &["bufferDeviceAddress"]),
    ("CooperativeMatrixFeaturesKHR", &["VkPhysicalDeviceCooperativeMatrixFeaturesKHR.cooperativeMatrix"]),
    ("DepthClampZeroOneFeatures", &["depthClampZeroOne"]),
    ("Float16Int8Features", &["shaderFloat16", "shaderInt8"]),
    ("IndexTypeUint8Features", &["indexTypeUint8"]),
    ("ShaderLongVectorFeaturesEXT", &["longVector"]),
    ("ShaderSubgroupExtendedTypesFeatures", &["shaderSubgroupExtendedTypes"]),
    (
        "Storage16BitFeatures",
        &[
            "storageBuffer16BitAccess",
            "uniformAndStorageBuffer16BitAccess",
            "storagePushConstant16",
            "storageInputOutput16",
        ],
    ),
    ("Storage8BitFeatures", &["storageBuffer8BitAccess", "uniformAndStorageBuffer8BitAccess", "storagePushConstant8"]),
    ("SubgroupSizeControl", &["subgroupSizeControl", "computeFullSubgroups"]),
    ("VulkanMemoryModelFeatures", &["vulkanMemoryModel", "vulkanMemoryModelDeviceScope"]),
    ("ZeroInitializeWorkgroupMemoryFeatures", &["shaderZeroInitializeWorkgroupMemory"]),
];

const SUBGROUP_OPERATIONS: [&str; 8] =
    ["basic", "vote", "arithmetic", "ballot", "shuffle", "shuffleRelative", "clustered", "quad"];
const SUBGROUP_STAGES: [&str; 6] =
    ["vertex", "tessellationControl", "tessellationEvaluation", "geometry", "fragment", "compute"];
const FLOAT_MODES: [&str; 5] =
    ["SignedZeroInfNanPreserve", "DenormPreserve", "DenormFlushToZero", "RoundingModeRTE", "RoundingModeRTZ"];

/// What `DEVICE_FEATURE` takes. Amber counts the subgroup properties among its features.
pub fn features() -> impl Iterator<Item = (String, Requirement)> {
    let core =
        Registry::get().feature_structs[0].features.iter().map(|name| (name.clone(), Requirement::feature(name)));
    let grouped = GROUPS.iter().flat_map(|(group, names)| {
        names.iter().map(move |name| (format!("{group}.{}", member_of(name)), Requirement::feature(*name)))
    });
    let flag = |member: &'static str, prefix: &'static str| {
        move |name: &&str| {
            let property = format!("subgroupSupported{member}={prefix}_{}_BIT", upper_snake_case(name));
            (format!("SubgroupSupported{member}.{name}"), Requirement::Property(property))
        }
    };
    core.chain(grouped)
        .chain(SUBGROUP_OPERATIONS.iter().map(flag("Operations", "VK_SUBGROUP_FEATURE")))
        .chain(SUBGROUP_STAGES.iter().map(flag("Stages", "VK_SHADER_STAGE")))
}

/// What `DEVICE_PROPERTY` takes.
pub fn properties() -> impl Iterator<Item = (String, Requirement)> {
    let names = FLOAT_MODES.iter().flat_map(|mode| [16, 32, 64].map(|width| format!("shader{mode}Float{width}")));
    names.map(|name| (format!("FloatControlsProperties.{name}"), Requirement::Property(name)))
}

/// Also takes the features that Amber lacks, by Vulkan's name with or without a struct's before it.
pub fn feature(name: &str) -> Option<Requirement> {
    let in_vulkan =
        || Registry::get().feature_names().find(|known| *known == member_of(name)).map(Requirement::feature);
    features().find(|(known, _)| known == name).map(|(_, need)| need).or_else(in_vulkan)
}

pub fn property(name: &str) -> Option<Requirement> {
    properties().find(|(known, _)| member_of(known) == member_of(name)).map(|(_, need)| need)
}

/// Whether Vulkan 1.1, which the runner needs, has absorbed this instance extension.
fn is_in_every_instance(extension: &str) -> bool {
    let absorbed = [
        "VK_KHR_device_group_creation",
        "VK_KHR_external_fence_capabilities",
        "VK_KHR_external_memory_capabilities",
        "VK_KHR_external_semaphore_capabilities",
        "VK_KHR_get_physical_device_properties2",
    ];
    absorbed.contains(&extension)
}

/// Amber's own manual gives a device extension as an instance's, so that is taken too.
pub fn instance_extension(name: &str) -> Parsed<Option<Requirement>> {
    if is_in_every_instance(name) || Registry::get().extensions.contains_key(name) {
        Ok(device_extension(name))
    } else {
        unsupported(format!("the instance extension {name}"))
    }
}

/// VkScript lists both kinds of extension together.
pub fn device_extension(name: &str) -> Option<Requirement> {
    (!is_in_every_instance(name)).then(|| Requirement::Extension(name.into()))
}

fn member_of(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

fn upper_snake_case(name: &str) -> String {
    let spell =
        |letter: char| letter.is_ascii_uppercase().then_some('_').into_iter().chain([letter.to_ascii_uppercase()]);
    name.chars().flat_map(spell).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_feature_of_ambers_is_one_that_a_device_can_report() {
        for (name, need) in features() {
            let Requirement::Feature(feature) = need else { continue };
            assert!(Registry::get().feature_names().any(|known| known == feature), "{name}");
        }
    }
}
