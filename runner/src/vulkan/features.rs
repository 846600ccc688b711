//! Queries and enables features by name. Every feature struct is `sType`, `pNext` and `VkBool32`s,
//! so the registry's table reaches the structs that ash does not know.

use ash::vk;
use cts_gen_model::registry::{FeatureStruct, Registry};
use cts_gen_model::{DeviceInfo, Enabled};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_void;

/// More than the largest struct, `VkPhysicalDeviceFeatures`, has.
const MAX_MEMBERS: usize = 64;

#[repr(C)]
struct RawFeatures {
    structure_type: vk::StructureType,
    next: *mut c_void,
    members: [vk::Bool32; MAX_MEMBERS],
}

/// A `VkPhysicalDeviceFeatures2` and the structs behind it.
pub(super) struct FeatureChain {
    /// Each struct with its place in [`Registry::feature_structs`].
    structs: Vec<(usize, RawFeatures)>,
}

impl FeatureChain {
    /// `homes` are places in the registry, of which 0 is `VkPhysicalDeviceFeatures`.
    fn new(mut homes: BTreeSet<usize>) -> Self {
        homes.insert(0);
        let zeroed = |home: usize| {
            let chained = Registry::get().feature_structs[home].structure_type.map(vk::StructureType::from_raw);
            let structure_type = chained.unwrap_or(vk::StructureType::PHYSICAL_DEVICE_FEATURES_2);
            (home, RawFeatures { structure_type, next: std::ptr::null_mut(), members: [vk::FALSE; MAX_MEMBERS] })
        };
        Self { structs: homes.into_iter().map(zeroed).collect() }
    }

    pub(super) fn enabling(device: &DeviceInfo, enabled: &Enabled) -> Self {
        let mut chain = Self::new(enabled.features.iter().map(|name| device.features[name]).collect());
        for (home, raw) in &mut chain.structs {
            for (member, name) in raw.members.iter_mut().zip(&Registry::get().feature_structs[*home].features) {
                *member = enabled.features.contains(name).into();
            }
        }
        chain
    }

    /// Links the structs. The pointer is good until the chain is next used.
    pub(super) fn head(&mut self) -> *mut c_void {
        self.structs.iter_mut().rev().fold(std::ptr::null_mut(), |next, (_, raw)| {
            raw.next = next;
            std::ptr::from_mut(raw).cast()
        })
    }
}

/// The features of `physical`, whose version and extensions are in `device`.
pub(super) fn supported(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    device: &DeviceInfo,
) -> BTreeMap<String, usize> {
    let structs = &Registry::get().feature_structs;
    let known = |home: &FeatureStruct| {
        home.core.is_some_and(|version| device.vulkan >= version)
            || home.extensions.iter().any(|extension| device.extensions.contains(extension))
    };
    // VUID-VkDeviceCreateInfo-pNext-02829, 02830, 06532: leave out the structs that a Vulkan1xFeatures absorbed.
    let mut seen = BTreeSet::new();
    let mut adds_features = |home: &'static FeatureStruct| {
        let before = seen.len();
        seen.extend(&home.features);
        seen.len() > before
    };
    let homes = (0..structs.len()).filter(|&home| known(&structs[home]) && adds_features(&structs[home]));
    let mut chain = FeatureChain::new(homes.collect());
    // SAFETY: the head has the layout of `VkPhysicalDeviceFeatures2`, and each struct has room for its members.
    unsafe { (instance.fp_v1_1().get_physical_device_features2)(physical, chain.head().cast()) };

    let mut features = BTreeMap::new();
    for (home, raw) in &chain.structs {
        for (name, _) in structs[*home].features.iter().zip(raw.members).filter(|&(_, member)| member != vk::FALSE) {
            features.entry(name.clone()).or_insert(*home);
        }
    }
    features
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_registry_fits_the_raw_struct() {
        let structs = &Registry::get().feature_structs;
        assert!(structs.iter().all(|home| home.features.len() <= MAX_MEMBERS));
        assert_eq!(structs[0].structure_type, None);
        assert_eq!(structs[0].features.len() * size_of::<vk::Bool32>(), size_of::<vk::PhysicalDeviceFeatures>());
        assert_eq!(
            std::mem::offset_of!(RawFeatures, members),
            std::mem::offset_of!(vk::PhysicalDeviceFeatures2, features)
        );
    }
}
