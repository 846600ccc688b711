//! VK_KHR_pipeline_executable_properties for a driver that lacks it. Each compute pipeline has one executable.
//!
//! The loader calls each `extern` function with the valid arguments of the Vulkan command of that name.

use ash::vk;
use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const ASSEMBLY: &CStr = c"add r0, r1\nret\n";

/// Those of the latest compute pipeline, which must have asked for what it is asked about.
pub(crate) static FLAGS: AtomicU32 = AtomicU32::new(0);

fn was_created_with(flag: vk::PipelineCreateFlags) -> bool {
    vk::PipelineCreateFlags::from_raw(FLAGS.load(Relaxed)).contains(flag)
}

/// In a writable chain of structs, if it has that of the feature.
pub(crate) unsafe fn set_feature(chain: *mut c_void, is_on: bool) {
    let mut next = chain.cast::<vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR>();
    // SAFETY: every struct in the chain begins with `sType` and `pNext`.
    while let Some(one) = unsafe { next.as_mut() } {
        if one.s_type == vk::StructureType::PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR {
            one.pipeline_executable_info = is_on.into();
        }
        next = one.p_next.cast();
    }
}

pub(crate) extern "system" fn properties(
    _: vk::Device,
    _: &vk::PipelineInfoKHR,
    count: &mut u32,
    first: Option<&mut vk::PipelineExecutablePropertiesKHR>,
) -> vk::Result {
    *count = 1;
    if let Some(first) = first {
        *first = first.name(c"Compute ../Shader").unwrap().subgroup_size(8);
    }
    vk::Result::SUCCESS
}

pub(crate) extern "system" fn statistics(
    _: vk::Device,
    _: &vk::PipelineExecutableInfoKHR,
    count: &mut u32,
    first: Option<&mut vk::PipelineExecutableStatisticKHR>,
) -> vk::Result {
    *count = was_created_with(vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR).into();
    if let Some(first) = first.filter(|_| *count > 0) {
        *first = first.name(c"Registers").unwrap().format(vk::PipelineExecutableStatisticFormatKHR::UINT64);
        first.value.u64 = 24;
    }
    vk::Result::SUCCESS
}

pub(crate) unsafe extern "system" fn representations(
    _: vk::Device,
    _: &vk::PipelineExecutableInfoKHR,
    count: &mut u32,
    first: Option<&mut vk::PipelineExecutableInternalRepresentationKHR>,
) -> vk::Result {
    *count = was_created_with(vk::PipelineCreateFlags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR).into();
    let Some(first) = first.filter(|_| *count > 0) else { return vk::Result::SUCCESS };
    let text = ASSEMBLY.to_bytes_with_nul();
    if !first.p_data.is_null() {
        // SAFETY: the caller has room for `data_size` bytes there.
        unsafe { std::slice::from_raw_parts_mut(first.p_data.cast(), first.data_size) }.copy_from_slice(text);
    }
    *first = first.name(c"Final Assembly").unwrap().is_text(true);
    first.data_size = text.len();
    vk::Result::SUCCESS
}
