//! A logical device, and what its cases reuse.

use super::features::FeatureChain;
use super::memory::Memory;
use super::{CallError, executables, failed};
use ash::khr::pipeline_executable_properties;
use ash::vk;
use cts_gen_model::{DeviceInfo, Enabled, SubgroupSize};
use std::ffi::CString;

/// Larger buffers are freed after their case, so that one big case does not swell a worker for good.
const KEPT_BYTES: usize = 8 << 20;

pub(super) struct Device {
    pub(super) raw: ash::Device,
    pub(super) enabled: Enabled,
    pub(super) queue: vk::Queue,
    pub(super) command_pool: vk::CommandPool,
    pub(super) commands: vk::CommandBuffer,
    /// What the host reads and writes.
    pub(super) staging: Memory,
    /// What shaders read and write.
    pub(super) storage: Memory,
    pub(super) memory_types: vk::PhysicalDeviceMemoryProperties,
    /// Those that a compute pipeline can require, ascending.
    subgroup_sizes: Vec<u32>,
    /// For a device that has addresses from the extension, and not from Vulkan 1.2.
    address_extension: Option<ash::khr::buffer_device_address::Device>,
    pub(super) mesh_extension: Option<ash::ext::mesh_shader::Device>,
    /// Its pipelines capture their statistics and internal representations.
    pub(super) executable_extension: Option<pipeline_executable_properties::Device>,
}

impl Device {
    pub(super) fn new(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        queue_family: u32,
        info: &DeviceInfo,
        enabled: Enabled,
    ) -> Result<Self, CallError> {
        let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(queue_family).queue_priorities(&[1.0])];
        let names: Vec<_> = enabled.extensions.iter().filter_map(|name| CString::new(name.as_str()).ok()).collect();
        let extensions: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        let mut features = FeatureChain::enabling(info, &enabled);
        let create = vk::DeviceCreateInfo { p_next: features.head(), ..Default::default() }
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions);
        // SAFETY: `physical` came from `instance`, and all that `create` points to outlives the call.
        let raw = unsafe { instance.create_device(physical, &create, None) }.map_err(failed("vkCreateDevice"))?;
        // SAFETY: the device was made with one queue of this family.
        let (queue, memory_types) = unsafe {
            (raw.get_device_queue(queue_family, 0), instance.get_physical_device_memory_properties(physical))
        };
        let has_extension = enabled.extensions.contains("VK_KHR_buffer_device_address");
        let has_mesh = enabled.extensions.contains("VK_EXT_mesh_shader");
        let has_executables = enabled.features.contains(executables::FEATURE);
        let mut device = Self {
            executable_extension: has_executables.then(|| pipeline_executable_properties::Device::new(instance, &raw)),
            mesh_extension: has_mesh.then(|| ash::ext::mesh_shader::Device::new(instance, &raw)),
            address_extension: has_extension.then(|| ash::khr::buffer_device_address::Device::new(instance, &raw)),
            raw,
            enabled,
            queue,
            command_pool: vk::CommandPool::null(),
            commands: vk::CommandBuffer::null(),
            staging: Memory::default(),
            storage: Memory::default(),
            memory_types,
            subgroup_sizes: (0..8)
                .map(|power| 1 << power)
                .filter(|size| info.properties.contains(&format!("requiredSubgroupSize={size}")))
                .collect(),
        };

        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(queue_family);
        // SAFETY: the device is alive, and `Drop` destroys the pool.
        let pool = unsafe { device.raw.create_command_pool(&pool, None) };
        device.command_pool = pool.map_err(failed("vkCreateCommandPool"))?;
        let one = vk::CommandBufferAllocateInfo::default().command_pool(device.command_pool).command_buffer_count(1);
        // SAFETY: the pool is this device's, and frees the buffer with itself.
        let commands = unsafe { device.raw.allocate_command_buffers(&one) };
        device.commands = commands.map_err(failed("vkAllocateCommandBuffers"))?[0];
        Ok(device)
    }

    pub(super) fn subgroup_size(&self, wanted: SubgroupSize) -> Option<u32> {
        match wanted {
            SubgroupSize::Smallest => self.subgroup_sizes.first().copied(),
            SubgroupSize::Largest => self.subgroup_sizes.last().copied(),
            SubgroupSize::Exactly(size) => Some(size),
        }
    }

    /// Makes room for a case.
    pub(super) fn reserve(&mut self, staging_bytes: usize, storage_bytes: usize) -> Result<(), CallError> {
        self.staging.reserve_staging(&self.raw, &self.memory_types, staging_bytes)?;
        let has_address = self.enabled.features.contains("bufferDeviceAddress");
        self.storage.reserve_storage(&self.raw, &self.memory_types, storage_bytes, has_address)
    }

    /// `bufferDeviceAddress` is enabled, and the storage is reserved.
    pub(super) fn storage_address(&self) -> u64 {
        let info = vk::BufferDeviceAddressInfo::default().buffer(self.storage.buffer);
        // SAFETY: with that feature, the buffer has the usage and its memory the flag.
        unsafe {
            match &self.address_extension {
                Some(extension) => extension.get_buffer_device_address(&info),
                None => self.raw.get_buffer_device_address(&info),
            }
        }
    }

    pub(super) fn trim(&mut self) {
        for memory in [&mut self.staging, &mut self.storage] {
            if memory.size() > KEPT_BYTES {
                memory.free(&self.raw);
            }
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.staging.free(&self.raw);
        self.storage.free(&self.raw);
        // SAFETY: every submission was waited for, and pipelines borrow the device, so they are gone.
        unsafe {
            self.raw.destroy_command_pool(self.command_pool, None);
            self.raw.destroy_device(None);
        }
    }
}
