//! The facts from Vulkan's `vk.xml` that gating needs. `examples/registry.rs` writes the table.

use crate::{Requirement, Version};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::LazyLock;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Registry {
    /// What each SPIR-V capability needs, by name. Vulkan forbids the ones that are not here.
    pub capabilities: BTreeMap<String, Requirement>,
    pub spirv_extensions: BTreeMap<String, Requirement>,
    /// Each device extension, and the alternative lists of versions and extensions that it needs.
    pub extensions: BTreeMap<String, Vec<Vec<Requirement>>>,
    /// The `VkPhysicalDeviceVulkan1xFeatures` come before the structs that they absorbed.
    pub feature_structs: Vec<FeatureStruct>,
}

/// A struct of `sType`, `pNext` and `VkBool32`s.
#[derive(Debug, Serialize, Deserialize)]
pub struct FeatureStruct {
    /// `None` for `VkPhysicalDeviceFeatures`, which is not chained.
    pub structure_type: Option<i32>,
    /// The Vulkan version from which the struct is core.
    pub core: Option<Version>,
    /// The extensions that provide it before then.
    pub extensions: Vec<String>,
    /// A name that two unrelated structs use is written `Struct.member`.
    pub features: Vec<String>,
}

impl Registry {
    pub fn get() -> &'static Self {
        static TABLE: LazyLock<Registry> = LazyLock::new(|| {
            serde_json::from_str(include_str!("registry.json")).expect("the committed table is valid")
        });
        &TABLE
    }

    pub fn feature_names(&self) -> impl Iterator<Item = &str> {
        self.feature_structs.iter().flat_map(|home| &home.features).map(String::as_str)
    }
}
