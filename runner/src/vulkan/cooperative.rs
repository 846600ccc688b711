//! The cooperative matrices that a physical device lists.

use super::describe::stages;
use super::instance::Instance;
use ash::{khr, vk};
use cts_gen_model::cooperative::{Matrix, MultiplyAdd};
use cts_gen_model::scalar::Scalar;

/// Each `VkComponentTypeKHR` of the first eleven, by its number.
const COMPONENTS: [&str; 11] = ["f16", "f32", "f64", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"];
const COMPONENT_TYPE_BFLOAT16: i32 = 1_000_141_000;

/// The device has VK_KHR_cooperative_matrix.
pub(super) fn properties(instance: &Instance, physical: vk::PhysicalDevice) -> Vec<String> {
    let mut own = vk::PhysicalDeviceCooperativeMatrixPropertiesKHR::default();
    let functions = khr::cooperative_matrix::Instance::new(&instance.entry, &instance.raw);
    // SAFETY: `physical` came from this instance, and has the extension that defines the struct and the query.
    let listed = unsafe {
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut own);
        instance.raw.get_physical_device_properties2(physical, &mut all);
        functions.get_physical_device_cooperative_matrix_properties(physical).unwrap_or_default()
    };
    let mut properties: Vec<String> =
        stages("cooperativeMatrixSupportedStages", own.cooperative_matrix_supported_stages).collect();
    for operation in listed.iter().filter_map(multiply_add) {
        properties.push(operation.property());
        properties.extend(operation.matrices().map(Matrix::property));
    }
    properties
}

/// `None` for a scope or a type that no case can have.
fn multiply_add(listed: &vk::CooperativeMatrixPropertiesKHR) -> Option<MultiplyAdd> {
    let [a, b, c, result] = [listed.a_type, listed.b_type, listed.c_type, listed.result_type].map(component);
    (listed.scope == vk::ScopeKHR::SUBGROUP).then_some(MultiplyAdd {
        shape: [listed.m_size, listed.n_size, listed.k_size],
        components: [a?, b?, c?, result?],
        saturates: listed.saturating_accumulation != vk::FALSE,
    })
}

fn component(of: vk::ComponentTypeKHR) -> Option<Scalar> {
    let name = if of.as_raw() == COMPONENT_TYPE_BFLOAT16 { "bf16" } else { COMPONENTS.get(of.as_raw() as usize)? };
    name.parse().ok()
}
