//! What a device offers, and whether that is enough for a case.

use crate::registry::Registry;
use crate::{Requirement, Version};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DeviceInfo {
    pub index: usize,
    pub name: String,
    /// `discrete`, `integrated`, `virtual`, `cpu` or `other`.
    pub kind: String,
    pub driver: String,
    pub vulkan: Version,
    /// Each supported feature, and its struct's place in [`Registry::feature_structs`].
    pub features: BTreeMap<String, usize>,
    pub extensions: BTreeSet<String>,
    pub properties: BTreeSet<String>,
    pub limits: BTreeMap<String, u64>,
}

/// What a logical device is created with.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Enabled {
    pub features: BTreeSet<String>,
    pub extensions: BTreeSet<String>,
}

/// The struct is closed, so this is kept among the limits.
const PATCH_VERSION: &str = "apiVersion.patch";

impl DeviceInfo {
    /// The last part of `apiVersion`. It numbers the editions of the specification, across all versions of Vulkan.
    #[doc(hidden)]
    pub fn patch_version(&self) -> Option<u64> {
        self.limits.get(PATCH_VERSION).copied()
    }

    #[doc(hidden)]
    pub fn set_patch_version(&mut self, patch: u32) {
        self.limits.insert(PATCH_VERSION.into(), patch.into());
    }

    /// The least that must be enabled for `requirements`, or the ones that the device lacks.
    pub fn gate<'a>(&self, requirements: impl IntoIterator<Item = &'a Requirement>) -> Result<Enabled, Vec<String>> {
        let mut enabled = Enabled::default();
        let unmet = requirements.into_iter().filter(|requirement| !self.enable(requirement, &mut enabled));
        let missing: Vec<String> = unmet.map(Requirement::to_string).collect();
        // VUID-VkDeviceCreateInfo-pProperties-04451
        self.enable_extension("VK_KHR_portability_subset", &mut enabled);
        if missing.is_empty() { Ok(enabled) } else { Err(missing) }
    }

    fn enable(&self, requirement: &Requirement, enabled: &mut Enabled) -> bool {
        match requirement {
            Requirement::Vulkan(version) => self.vulkan >= *version,
            Requirement::Feature(name) => self.enable_feature(name, enabled),
            Requirement::Extension(name) => self.enable_extension(name, enabled),
            Requirement::Property(name) => self.properties.contains(name) || self.meets_bound(name),
            Requirement::Limit { name, at_least } => self.limits.get(name).is_some_and(|limit| limit >= at_least),
            Requirement::AnyOf(alternatives) => alternatives.iter().any(|one| self.enable(one, enabled)),
            Requirement::Unsupported(_) => false,
        }
    }

    /// Whether `bound` is one such as `subgroupSize == 8` or `subgroupSize <= 32`, and holds.
    fn meets_bound(&self, bound: &str) -> bool {
        let sides = |sign: &str| {
            let (name, number) = bound.split_once(sign)?;
            Some((*self.limits.get(name)?, number.parse::<u64>().ok()?))
        };
        sides(" == ").is_some_and(|(own, due)| own == due) || sides(" <= ").is_some_and(|(own, most)| own <= most)
    }

    fn enable_feature(&self, name: &str, enabled: &mut Enabled) -> bool {
        let Some(&home) = self.features.get(name) else { return false };
        let home = &Registry::get().feature_structs[home];
        let available = home.core.is_some_and(|version| self.vulkan >= version)
            || home.extensions.iter().any(|extension| self.enable_extension(extension, enabled));
        if available {
            enabled.features.insert(name.to_owned());
        }
        let implied = match name {
            // VUID-VkPhysicalDeviceVariablePointersFeatures-variablePointers-01431
            "variablePointers" => Some("variablePointersStorageBuffer"),
            // VUID-VkPhysicalDeviceRobustness2FeaturesKHR-robustBufferAccess2-04000
            "robustBufferAccess2" => Some("robustBufferAccess"),
            _ => None,
        };
        available && implied.is_none_or(|implied| self.enable_feature(implied, enabled))
    }

    fn enable_extension(&self, name: &str, enabled: &mut Enabled) -> bool {
        if !self.extensions.contains(name) {
            return false;
        }
        enabled.extensions.insert(name.to_owned());
        // VUID-vkCreateDevice-ppEnabledExtensionNames-01387: its dependencies are enabled with it.
        let alternatives = Registry::get().extensions.get(name).into_iter().flatten();
        let fewest = alternatives
            .filter_map(|needs| {
                let mut with = enabled.clone();
                needs.iter().all(|need| self.enable(need, &mut with)).then_some(with)
            })
            .min_by_key(|with| with.extensions.len());
        if let Some(with) = fewest {
            *enabled = with;
        }
        true
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, driver {}, Vulkan {}", self.name, self.driver, self.vulkan)
    }
}
