//! The formats of texel buffers.

use ash::vk;
use cts_gen_model::case::Plan;
use cts_gen_model::pipeline::{Binding, Descriptor};
use std::collections::BTreeSet;

/// The uncompressed format of Vulkan 1.0 with this name, such as `R32_UINT`.
pub(super) fn format(name: &str) -> Option<vk::Format> {
    let mut all = (1..=vk::Format::E5B9G9R9_UFLOAT_PACK32.as_raw()).map(vk::Format::from_raw);
    all.find(|format| format!("{format:?}") == name)
}

/// What the plan's texel buffers need and the device lacks.
pub(super) fn missing_formats(instance: &ash::Instance, physical: vk::PhysicalDevice, plan: &Plan) -> Vec<String> {
    let missing = |binding: &Binding| {
        let (name, needed) = match &binding.descriptor {
            Descriptor::StorageTexelBuffer(view) => (&view.format, vk::FormatFeatureFlags::STORAGE_TEXEL_BUFFER),
            Descriptor::UniformTexelBuffer(view) => (&view.format, vk::FormatFeatureFlags::UNIFORM_TEXEL_BUFFER),
            Descriptor::StorageBuffer(_) | Descriptor::UniformBuffer(_) => return None,
        };
        // SAFETY: `physical` came from `instance`, and every device knows the formats of Vulkan 1.0.
        let offered =
            format(name).map(|known| unsafe { instance.get_physical_device_format_properties(physical, known) });
        let is_offered = offered.is_some_and(|offered| offered.buffer_features.contains(needed));
        (!is_offered).then(|| format!("VK_FORMAT_{name} with VK_FORMAT_FEATURE_{needed:?}_BIT"))
    };
    let bindings = plan.pipelines.iter().flat_map(|pipeline| &pipeline.bindings);
    bindings.filter_map(missing).collect::<BTreeSet<_>>().into_iter().collect()
}
