//! Collects the errors of the Khronos validation layer.

use super::{CallError, Unusable, failed, version_of};
use ash::{ext::debug_utils, vk};
use cts_gen_model::Version;
use cts_gen_model::case::Plan;
use cts_gen_model::registry::Registry;
use std::ffi::{CStr, c_void};
use std::sync::{Arc, Mutex, PoisonError};

pub(super) const LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

/// Each error's VUID and text.
pub(super) type Messages = Vec<(String, String)>;

pub(super) fn layer_version(entry: &ash::Entry) -> Result<Version, Unusable> {
    // SAFETY: a global query, with no handle to be valid.
    let layers = unsafe { entry.enumerate_instance_layer_properties() }.unwrap_or_default();
    let layer = layers.iter().find(|layer| layer.layer_name_as_c_str() == Ok(LAYER));
    layer.map(|layer| version_of(layer.spec_version)).ok_or_else(|| {
        Unusable::new(
            "--validate needs the layer VK_LAYER_KHRONOS_validation, which is not installed",
            "install it (Debian and Ubuntu: `apt install vulkan-validationlayers`), or name its folder in VK_LAYER_PATH",
        )
    })
}

pub(super) fn settings() -> [vk::LayerSettingEXT<'static>; 2] {
    let switch = |name, value: &'static vk::Bool32| vk::LayerSettingEXT {
        value_count: 1,
        p_values: std::ptr::from_ref(value).cast(),
        ..vk::LayerSettingEXT::default().layer_name(LAYER).setting_name(name).ty(vk::LayerSettingTypeEXT::BOOL32)
    };
    // Under the message limit, the eleventh case with the same error would pass.
    [switch(c"validate_sync", &vk::TRUE), switch(c"enable_message_limit", &vk::FALSE)]
}

pub(super) struct Messenger {
    functions: debug_utils::Instance,
    raw: vk::DebugUtilsMessengerEXT,
    errors: Arc<Mutex<Messages>>,
    /// The layer's.
    version: Version,
}

impl Messenger {
    pub(super) fn new(entry: &ash::Entry, instance: &ash::Instance, version: Version) -> Result<Self, CallError> {
        let errors = Arc::<Mutex<Messages>>::default();
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(collect))
            .user_data(Arc::as_ptr(&errors).cast_mut().cast());
        let functions = debug_utils::Instance::new(entry, instance);
        // SAFETY: the extension is enabled, and `errors` lives until the messenger is destroyed.
        let raw = unsafe { functions.create_debug_utils_messenger(&info, None) };
        Ok(Self { raw: raw.map_err(failed("vkCreateDebugUtilsMessengerEXT"))?, functions, errors, version })
    }

    /// Whether all that the layer holds against the device's chain is a struct of Vulkan's that it does not know.
    pub(super) fn has_met_newer_struct(&self) -> bool {
        let errors = self.errors.lock().unwrap_or_else(PoisonError::into_inner);
        let mut of_chain = errors.iter().filter(|(id, _)| id == "VUID-VkDeviceCreateInfo-pNext-pNext").peekable();
        of_chain.peek().is_some() && of_chain.all(|(_, message)| names_feature_struct(message))
    }

    /// Whether all that the layer holds against the case is what layers such as 1.3.239 get wrong: they miss that
    /// SignExtend changes the signedness of an access, and allow no Component on an array of arrays.
    pub(super) fn has_only_old_complaints(&self, plan: &Plan) -> bool {
        let extends = || plan.modules.iter().any(|module| module.assembly.contains("SignExtend"));
        let is_old = |(id, message): &(String, String)| {
            id.ends_with("-format-07753") && extends() || message.contains("VUID-StandaloneSpirv-Component-04924")
        };
        let errors = self.errors.lock().unwrap_or_else(PoisonError::into_inner);
        self.version < Version(1, 4) && !errors.is_empty() && errors.iter().all(is_old)
    }

    pub(super) fn take(&self) -> Messages {
        std::mem::take(&mut self.errors.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Drop for Messenger {
    fn drop(&mut self) {
        // SAFETY: `Instance` drops its messenger before it is destroyed itself.
        unsafe { self.functions.destroy_debug_utils_messenger(self.raw, None) };
    }
}

/// The layer gives a number for a struct that it does not know, and a name for one that does not belong in the chain.
fn names_feature_struct(message: &str) -> bool {
    let number = message.split_once("unknown VkStructureType (").and_then(|(_, rest)| rest.split_once(')'));
    let number = number.and_then(|(digits, _)| digits.parse().ok());
    number.is_some() && Registry::get().feature_structs.iter().any(|home| home.structure_type == number)
}

unsafe extern "system" fn collect(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    errors: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid data with null or terminated strings, and `errors` is the messenger's mutex.
    let (id, message, errors) =
        unsafe { ((*data).message_id_name_as_c_str(), (*data).message_as_c_str(), &*errors.cast::<Mutex<Messages>>()) };
    let owned = |text: Option<&CStr>| text.unwrap_or_default().to_string_lossy().into_owned();
    errors.lock().unwrap_or_else(PoisonError::into_inner).push((owned(id), owned(message)));
    vk::FALSE
}
