//! The loader, opened at run time so that the commands which need no driver work without one.

use super::validation::{self, Messages, Messenger};
use super::{Unusable, failed, text};
use ash::{ext, khr, vk};
use cts_gen_model::Version;
use cts_gen_model::case::Plan;
use std::ffi::CStr;

const INSTALL_DRIVER: &str = if cfg!(windows) {
    "install your GPU's driver, which brings the loader"
} else {
    "install the loader and your GPU's driver, or lavapipe (Debian and Ubuntu: `apt install libvulkan1 mesa-vulkan-drivers`)"
};

pub(super) struct Instance {
    pub(super) raw: ash::Instance,
    /// No device may be used beyond the version that the instance asked for.
    pub(super) version: Version,
    messenger: Option<Messenger>,
    /// It also keeps the loader mapped.
    pub(super) entry: ash::Entry,
}

impl Instance {
    pub(super) fn new(version: Version, validate: bool) -> Result<Self, Unusable> {
        // SAFETY: the library is the system's Vulkan loader, and `entry` outlives all that is made from it.
        let entry = unsafe { ash::Entry::load() }
            .map_err(|error| Unusable::new(format!("cannot load the Vulkan loader: {error}"), INSTALL_DRIVER))?;
        let layer = validate.then(|| validation::layer_version(&entry)).transpose()?;
        // A layer rejects the structs of versions that are newer than itself.
        let version = layer.map_or(version, |layer| layer.min(version));
        let application = vk::ApplicationInfo::default()
            .application_name(c"cts-gen")
            .api_version(vk::make_api_version(0, version.0.into(), version.1.into(), 0));
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        let mut extensions = Vec::new();
        if offers(&entry, None, khr::portability_enumeration::NAME) {
            extensions.push(khr::portability_enumeration::NAME.as_ptr());
            info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
        }

        let layers = [validation::LAYER.as_ptr()];
        let settings = validation::settings();
        let mut by_settings = vk::LayerSettingsCreateInfoEXT::default().settings(&settings);
        let mut by_features = vk::ValidationFeaturesEXT::default()
            .enabled_validation_features(&[vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION]);
        if validate {
            info = info.enabled_layer_names(&layers);
            extensions.push(ext::debug_utils::NAME.as_ptr());
            if offers(&entry, Some(validation::LAYER), ext::layer_settings::NAME) {
                // The extension is not named, because older loaders refuse it. The layer reads the struct anyway.
                info = info.push_next(&mut by_settings);
            } else {
                extensions.push(ext::validation_features::NAME.as_ptr());
                info = info.push_next(&mut by_features);
            }
        }

        // SAFETY: all that `info` points to lives until the call returns.
        let raw =
            unsafe { entry.create_instance(&info.enabled_extension_names(&extensions), None) }.map_err(|result| {
                match result {
                    vk::Result::ERROR_LAYER_NOT_PRESENT => Unusable::new(
                        "a Vulkan layer is installed, but its library does not load",
                        "run with VK_LOADER_DEBUG=error and --in-process to see why",
                    ),
                    _ => no_driver(failed("vkCreateInstance")(result)),
                }
            })?;
        let mut instance = Self { raw, version, messenger: None, entry };
        if let Some(layer) = layer {
            instance.messenger = Some(Messenger::new(&instance.entry, &instance.raw, layer).map_err(no_driver)?);
        }
        Ok(instance)
    }

    pub(super) fn physical_devices(&self) -> Result<Vec<vk::PhysicalDevice>, Unusable> {
        // SAFETY: the instance is alive.
        let devices = unsafe { self.raw.enumerate_physical_devices() };
        match devices.map_err(failed("vkEnumeratePhysicalDevices")).map_err(no_driver)? {
            devices if devices.is_empty() => Err(no_driver("the loader lists no device")),
            devices => Ok(devices),
        }
    }

    /// Whether the validation layer has met a feature struct that it does not know, since its errors were last taken.
    pub(super) fn is_layer_too_old(&self) -> bool {
        self.messenger.as_ref().is_some_and(Messenger::has_met_newer_struct)
    }

    pub(super) fn has_layer_misjudged(&self, plan: &Plan) -> bool {
        self.messenger.as_ref().is_some_and(|messenger| messenger.has_only_old_complaints(plan))
    }

    /// The validation errors since the last call.
    pub(super) fn take_validation_errors(&self) -> Messages {
        self.messenger.as_ref().map(Messenger::take).unwrap_or_default()
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        self.messenger = None;
        // SAFETY: the messenger is gone, and `Driver` drops its logical devices before the instance.
        unsafe { self.raw.destroy_instance(None) };
    }
}

fn no_driver(cause: impl std::fmt::Display) -> Unusable {
    let check = "if VK_DRIVER_FILES or VK_ICD_FILENAMES is set, check that it names a driver's manifest";
    Unusable::new(format!("no Vulkan driver works: {cause}"), format!("{INSTALL_DRIVER}; {check}"))
}

fn offers(entry: &ash::Entry, layer: Option<&CStr>, extension: &CStr) -> bool {
    // SAFETY: a global query, with no handle to be valid.
    let offered = unsafe { entry.enumerate_instance_extension_properties(layer) }.unwrap_or_default();
    offered.iter().any(|offer| text(&offer.extension_name) == extension.to_string_lossy())
}
