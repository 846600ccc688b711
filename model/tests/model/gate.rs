//! Whether a device can run a case, and what is enabled for it.

use cts_gen_model::registry::Registry;
use cts_gen_model::{DeviceInfo, Enabled, Requirement, Version};

/// A device that has each feature in the first struct that it could be asked through.
fn device(vulkan: Version, features: &[&str], extensions: &[&str]) -> DeviceInfo {
    let home = |name: &str| {
        Registry::get().feature_structs.iter().position(|home| {
            let is_known = home.core.is_some_and(|core| core <= vulkan) || !home.extensions.is_empty();
            is_known && home.features.iter().any(|feature| feature == name)
        })
    };
    DeviceInfo {
        vulkan,
        features: features.iter().map(|name| (name.to_string(), home(name).unwrap())).collect(),
        extensions: extensions.iter().map(|name| name.to_string()).collect(),
        ..DeviceInfo::default()
    }
}

fn enabled(features: &[&str], extensions: &[&str]) -> Result<Enabled, Vec<String>> {
    let names = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
    Ok(Enabled { features: names(features), extensions: names(extensions) })
}

fn capability(name: &str) -> &'static Requirement {
    &Registry::get().capabilities[name]
}

#[test]
fn only_what_is_needed_is_enabled() {
    let device = device(Version(1, 3), &["shaderInt16", "shaderInt64"], &["VK_KHR_shader_float16_int8"]);
    assert_eq!(device.gate([capability("Int16"), capability("Shader")]), enabled(&["shaderInt16"], &[]));
}

#[test]
fn everything_that_is_missing_is_named() {
    let requirements = [
        capability("Float64").clone(),
        Requirement::Vulkan(Version(1, 2)),
        Requirement::Property("shaderRoundingModeRTZFloat32".into()),
        Requirement::any_of(vec![
            Requirement::Extension("VK_KHR_spirv_1_4".into()),
            Requirement::feature("maintenance4"),
        ]),
        Requirement::Unsupported("Kernel".into()),
    ];
    let missing =
        ["shaderFloat64", "Vulkan 1.2", "shaderRoundingModeRTZFloat32", "VK_KHR_spirv_1_4 or maintenance4", "Kernel"];
    assert_eq!(device(Version(1, 1), &[], &[]).gate(&requirements).unwrap_err(), missing);
}

#[test]
fn a_feature_takes_its_extension_only_before_it_is_core() {
    let extension = ["VK_KHR_shader_float16_int8"];
    let gate = |vulkan, extensions: &[&str]| device(vulkan, &["shaderInt8"], extensions).gate([capability("Int8")]);
    assert_eq!(gate(Version(1, 1), &extension), enabled(&["shaderInt8"], &extension));
    assert_eq!(gate(Version(1, 2), &extension), enabled(&["shaderInt8"], &[]));
    assert!(gate(Version(1, 1), &[]).is_err());
}

#[test]
fn an_extension_brings_the_ones_that_it_depends_on() {
    let (feature, both) =
        ("shaderBufferFloat16AtomicAdd", ["VK_EXT_shader_atomic_float", "VK_EXT_shader_atomic_float2"]);
    assert_eq!(
        device(Version(1, 3), &[feature], &both).gate([&Requirement::feature(feature)]),
        enabled(&[feature], &both)
    );
}

#[test]
fn the_portability_subset_is_enabled_whenever_it_is_listed() {
    let subset = ["VK_KHR_portability_subset"];
    assert_eq!(device(Version(1, 2), &[], &subset).gate([]), enabled(&[], &subset));
}

#[test]
fn a_limit_counts_only_past_what_every_device_has() {
    let name = "maxPushConstantsSize";
    let device = DeviceInfo { limits: [(name.to_owned(), 256)].into(), ..DeviceInfo::default() };
    assert_eq!(Requirement::limit(name, 128), None);
    assert_eq!(device.gate(&Requirement::limit(name, 256)), enabled(&[], &[]));
    assert_eq!(device.gate(&Requirement::limit(name, 260)).unwrap_err(), ["maxPushConstantsSize >= 260"]);
}
