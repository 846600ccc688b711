//! Turns a physical device into a [`DeviceInfo`], under the names that requirements use.

use super::instance::Instance;
use super::limits::limits;
use super::version_of;
use super::{cooperative, features, text};
use ash::vk;
use cts_gen_model::pipeline::Stage;
use cts_gen_model::{DeviceInfo, Version};
use std::collections::BTreeSet;

pub(super) const OLDEST_VULKAN: Version = Version(1, 1);

pub(super) fn describe(instance: &Instance, index: usize, physical: vk::PhysicalDevice) -> DeviceInfo {
    // SAFETY: `physical` came from this instance.
    let (core, extensions) = unsafe {
        (
            instance.raw.get_physical_device_properties(physical),
            instance.raw.enumerate_device_extension_properties(physical).unwrap_or_default(),
        )
    };
    let mut device = DeviceInfo {
        index,
        name: text(&core.device_name),
        kind: kind(core.device_type).to_owned(),
        driver: format!("version {:#x}", core.driver_version),
        vulkan: version_of(core.api_version).min(instance.version),
        extensions: extensions.iter().map(|extension| text(&extension.extension_name)).collect(),
        ..DeviceInfo::default()
    };
    if device.vulkan < OLDEST_VULKAN {
        return device;
    }

    let mut subgroup = vk::PhysicalDeviceSubgroupProperties::default();
    let mut driver = vk::PhysicalDeviceDriverProperties::default();
    let mut floats = vk::PhysicalDeviceFloatControlsProperties::default();
    let has = |extension: &str| device.vulkan >= Version(1, 2) || device.extensions.contains(extension);
    let (has_driver, has_floats) = (has("VK_KHR_driver_properties"), has("VK_KHR_shader_float_controls"));
    let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroup);
    if has_driver {
        all = all.push_next(&mut driver);
    }
    if has_floats {
        all = all.push_next(&mut floats);
    }
    // Left as it is, it offers no size.
    let mut sizes = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
    if device.vulkan >= Version(1, 3) || device.extensions.contains("VK_EXT_subgroup_size_control") {
        all = all.push_next(&mut sizes);
    }
    let mut mesh = vk::PhysicalDeviceMeshShaderPropertiesEXT::default();
    if device.extensions.contains("VK_EXT_mesh_shader") {
        all = all.push_next(&mut mesh);
    }
    // SAFETY: the chain holds only structs that the device's version or extensions define.
    unsafe { instance.raw.get_physical_device_properties2(physical, &mut all) };

    if has_driver {
        device.driver = format!("{} {}", text(&driver.driver_name), text(&driver.driver_info));
    }
    if has_floats {
        device.properties.extend(float_properties(&floats));
    }
    device.properties.extend(subgroup_properties(&subgroup));
    device.properties.extend(subgroup_sizes(&sizes));
    device.properties.extend(offset_alignments(&core.limits));
    device.limits = limits(&core.limits, subgroup.subgroup_size, &sizes, &mesh);
    device.set_patch_version(vk::api_version_patch(core.api_version));
    device.features = features::supported(&instance.raw, physical, &device);
    if device.extensions.contains("VK_KHR_cooperative_matrix") {
        device.properties.extend(cooperative::properties(instance, physical));
    }
    device
}

fn kind(device_type: vk::PhysicalDeviceType) -> &'static str {
    match device_type {
        vk::PhysicalDeviceType::DISCRETE_GPU => "discrete",
        vk::PhysicalDeviceType::INTEGRATED_GPU => "integrated",
        vk::PhysicalDeviceType::VIRTUAL_GPU => "virtual",
        vk::PhysicalDeviceType::CPU => "cpu",
        _ => "other",
    }
}

fn float_properties(floats: &vk::PhysicalDeviceFloatControlsProperties) -> BTreeSet<String> {
    let f = floats;
    let modes = [
        (
            "SignedZeroInfNanPreserve",
            [
                f.shader_signed_zero_inf_nan_preserve_float16,
                f.shader_signed_zero_inf_nan_preserve_float32,
                f.shader_signed_zero_inf_nan_preserve_float64,
            ],
        ),
        (
            "DenormPreserve",
            [f.shader_denorm_preserve_float16, f.shader_denorm_preserve_float32, f.shader_denorm_preserve_float64],
        ),
        (
            "DenormFlushToZero",
            [
                f.shader_denorm_flush_to_zero_float16,
                f.shader_denorm_flush_to_zero_float32,
                f.shader_denorm_flush_to_zero_float64,
            ],
        ),
        (
            "RoundingModeRTE",
            [
                f.shader_rounding_mode_rte_float16,
                f.shader_rounding_mode_rte_float32,
                f.shader_rounding_mode_rte_float64,
            ],
        ),
        (
            "RoundingModeRTZ",
            [
                f.shader_rounding_mode_rtz_float16,
                f.shader_rounding_mode_rtz_float32,
                f.shader_rounding_mode_rtz_float64,
            ],
        ),
    ];
    let mut properties = BTreeSet::new();
    for (mode, supported) in modes {
        let widths = [16, 32, 64].into_iter().zip(supported).filter(|&(_, supported)| supported != vk::FALSE);
        properties.extend(widths.map(|(width, _)| format!("shader{mode}Float{width}")));
    }
    for (member, independence) in [
        ("denormBehaviorIndependence", f.denorm_behavior_independence),
        ("roundingModeIndependence", f.rounding_mode_independence),
    ] {
        let value = match independence {
            vk::ShaderFloatControlsIndependence::ALL => "ALL",
            vk::ShaderFloatControlsIndependence::TYPE_32_ONLY => "32_BIT_ONLY",
            _ => "NONE",
        };
        properties.insert(format!("{member}=VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_{value}"));
    }
    properties
}

fn subgroup_properties(subgroup: &vk::PhysicalDeviceSubgroupProperties) -> Vec<String> {
    // In the order of the flags' bits.
    const OPERATIONS: [&str; 11] = [
        "BASIC_BIT",
        "VOTE_BIT",
        "ARITHMETIC_BIT",
        "BALLOT_BIT",
        "SHUFFLE_BIT",
        "SHUFFLE_RELATIVE_BIT",
        "CLUSTERED_BIT",
        "QUAD_BIT",
        "PARTITIONED_BIT_NV",
        "ROTATE_BIT",
        "ROTATE_CLUSTERED_BIT",
    ];
    let flags = subgroup.supported_operations.as_raw();
    let operations = OPERATIONS.iter().enumerate().filter(|(bit, _)| flags >> bit & 1 == 1);
    let operations = operations.map(|(_, name)| format!("subgroupSupportedOperations=VK_SUBGROUP_FEATURE_{name}"));
    let stages = stages("subgroupSupportedStages", subgroup.supported_stages);
    let quads = (subgroup.quad_operations_in_all_stages != vk::FALSE).then_some("subgroupQuadOperationsInAllStages");
    operations.chain(stages).chain(quads.map(str::to_owned)).collect()
}

/// A property for each stage among the flags of `member`.
pub(super) fn stages(member: &str, flags: vk::ShaderStageFlags) -> impl Iterator<Item = String> {
    let set = Stage::RUNNABLE.iter().filter(move |stage| flags.as_raw() & stage.flag() != 0);
    set.map(move |stage| format!("{member}={}", stage.flag_name()))
}

fn subgroup_sizes(sizes: &vk::PhysicalDeviceSubgroupSizeControlProperties) -> Vec<String> {
    if !sizes.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE) {
        return Vec::new();
    }
    let offered = (sizes.min_subgroup_size..=sizes.max_subgroup_size).filter(|size| size.is_power_of_two());
    let stage = "requiredSubgroupSizeStages=VK_SHADER_STAGE_COMPUTE_BIT".to_owned();
    offered.map(|size| format!("requiredSubgroupSize={size}")).chain([stage]).collect()
}

/// Each bound that the device keeps to, short of the 256 that all do.
fn offset_alignments(limits: &vk::PhysicalDeviceLimits) -> impl Iterator<Item = String> {
    let kinds = [
        ("Storage", limits.min_storage_buffer_offset_alignment),
        ("Uniform", limits.min_uniform_buffer_offset_alignment),
    ];
    kinds.into_iter().flat_map(|(kind, least)| {
        let bounds = (least..256).filter(|bound| bound.is_power_of_two());
        bounds.map(move |bound| format!("min{kind}BufferOffsetAlignment <= {bound}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use cts_gen_model::Requirement;
    use cts_gen_model::registry::Registry;

    #[test]
    fn every_subgroup_operation_in_the_registry_is_reported() {
        let all = vk::PhysicalDeviceSubgroupProperties::default()
            .supported_operations(vk::SubgroupFeatureFlags::from_raw(u32::MAX));
        let reported = subgroup_properties(&all);
        let needs = Registry::get().capabilities.values().map(Requirement::to_string);
        let needs: Vec<_> = needs.filter(|need| need.starts_with("subgroupSupportedOperations")).collect();
        assert!(needs.len() >= 8);
        for need in needs {
            assert!(reported.iter().any(|property| need.contains(property)), "{need}");
        }
    }
}
