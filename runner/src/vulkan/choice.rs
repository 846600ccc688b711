//! Chooses a physical device, and the version of Vulkan to ask for.

use super::describe::{OLDEST_VULKAN, describe};
use super::instance::Instance;
use super::{DeviceOptions, Unusable};
use ash::vk;
use cts_gen_model::{DeviceInfo, Version};

const NEWEST_VULKAN: Version = Version(1, 4);

pub(super) struct Choice {
    pub(super) instance: Instance,
    pub(super) physical: vk::PhysicalDevice,
    pub(super) devices: Vec<DeviceInfo>,
    pub(super) chosen: usize,
}

impl Choice {
    /// From 1.1 on a driver must accept any `apiVersion`, but some refuse one that is newer than their own.
    /// The loader then leaves that driver out, and may have only a software one to offer.
    pub(super) fn new(options: &DeviceOptions) -> Result<Self, Unusable> {
        let newest = Self::asking_for(NEWEST_VULKAN, options);
        let merit = |choice: &Result<Self, Unusable>| match choice {
            Err(_) => 0,
            Ok(choice) if options.device.is_none() && choice.devices[choice.chosen].kind == "cpu" => 1,
            Ok(_) => 2,
        };
        if merit(&newest) == 2 {
            return newest;
        }
        let oldest = Self::asking_for(OLDEST_VULKAN, options);
        if merit(&oldest) <= merit(&newest) {
            return newest;
        }
        let between = (OLDEST_VULKAN.1 + 1..NEWEST_VULKAN.1).rev();
        let mut between = between.map(|minor| Self::asking_for(Version(1, minor), options));
        between.find(|choice| merit(choice) == merit(&oldest)).unwrap_or(oldest)
    }

    fn asking_for(version: Version, options: &DeviceOptions) -> Result<Self, Unusable> {
        let instance = Instance::new(version, options.validate)?;
        let handles = instance.physical_devices()?;
        let devices: Vec<_> = handles.iter().enumerate().map(|(index, &one)| describe(&instance, index, one)).collect();
        let chosen = choose(&devices, options.device.as_deref())?;
        Ok(Self { instance, physical: handles[chosen], devices, chosen })
    }
}

/// The index of the device that `wanted` names, or of the best one.
fn choose(devices: &[DeviceInfo], wanted: Option<&str>) -> Result<usize, Unusable> {
    let wanted = wanted.unwrap_or_default().trim();
    let part = wanted.to_lowercase();
    // A number that is no index may be part of a name, such as 4090. One digit never is.
    let index = wanted.parse().ok().filter(|&index: &usize| index < devices.len().max(10));
    let matches = |device: &&DeviceInfo| match index {
        Some(index) => device.index == index,
        None => {
            let names = format!("{}\n{}", device.name, device.driver).to_lowercase();
            // Lavapipe calls itself llvmpipe.
            names.contains(&part.replace("lavapipe", "llvmpipe"))
        }
    };
    let rank = |device: &&DeviceInfo| {
        let kinds = ["discrete", "integrated", "virtual", "other", "cpu"];
        (device.vulkan < OLDEST_VULKAN, kinds.iter().position(|kind| *kind == device.kind))
    };
    let problem = match devices.iter().filter(matches).min_by_key(rank) {
        Some(device) if device.vulkan >= OLDEST_VULKAN => return Ok(device.index),
        Some(device) => format!("{} has Vulkan {}, and {OLDEST_VULKAN} is needed", device.name, device.vulkan),
        None => format!("no device matches `{wanted}`"),
    };
    Err(Unusable::new(problem, listing(devices)))
}

pub(super) fn listing(devices: &[DeviceInfo]) -> String {
    devices.iter().fold("the devices are".to_owned(), |text, device| format!("{text}\n{}: {device}", device.index))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn devices() -> Vec<DeviceInfo> {
        let listed =
            [("llvmpipe (LLVM 15)", "cpu", 3), ("Old GPU", "discrete", 0), ("GeForce RTX 4090", "discrete", 3)];
        let device = |(index, (name, kind, minor)): (usize, (&str, &str, u8))| DeviceInfo {
            index,
            name: name.into(),
            kind: kind.into(),
            vulkan: Version(1, minor),
            ..DeviceInfo::default()
        };
        listed.into_iter().enumerate().map(device).collect()
    }

    #[test]
    fn the_default_is_a_usable_gpu() {
        assert_eq!(choose(&devices(), None).unwrap(), 2);
    }

    #[test]
    fn a_device_is_chosen_by_index_or_part_of_its_name() {
        for (wanted, index) in [("0", 0), ("LLVM", 0), ("lavapipe", 0), ("geforce", 2), ("4090", 2)] {
            assert_eq!(choose(&devices(), Some(wanted)).unwrap(), index, "{wanted}");
        }
    }

    #[test]
    fn a_wrong_choice_says_why() {
        let problem = |wanted| choose(&devices(), Some(wanted)).unwrap_err().problem;
        assert_eq!(problem("4"), "no device matches `4`");
        assert_eq!(problem("old"), "Old GPU has Vulkan 1.0, and 1.1 is needed");
    }
}
