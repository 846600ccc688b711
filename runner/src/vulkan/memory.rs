//! One buffer with its own allocation. It grows on demand and serves case after case.

use super::{CallError, failed};
use ash::vk::{self, BufferUsageFlags as Usage, MemoryPropertyFlags as Property};
use std::ptr::NonNull;

const SMALLEST_BYTES: usize = 1 << 20;

/// Its owner passes the same device to every method, calls none while the queue is busy, and calls `free` last.
#[derive(Default)]
pub(super) struct Memory {
    pub(super) buffer: vk::Buffer,
    allocation: vk::DeviceMemory,
    size: usize,
    usage: Usage,
    mapped: Option<NonNull<u8>>,
}

impl Memory {
    pub(super) fn size(&self) -> usize {
        self.size
    }

    pub(super) fn reserve_staging(
        &mut self,
        device: &ash::Device,
        types: &vk::PhysicalDeviceMemoryProperties,
        bytes: usize,
    ) -> Result<(), CallError> {
        if bytes <= self.size {
            return Ok(());
        }
        // Every buffer can have coherent memory, which needs no flush. Cached memory is far quicker to read.
        let coherent = Property::HOST_VISIBLE | Property::HOST_COHERENT;
        self.allocate(device, types, bytes, Usage::empty(), [coherent | Property::HOST_CACHED, coherent])?;
        // SAFETY: the allocation is host-visible and not yet mapped.
        let mapped = unsafe { device.map_memory(self.allocation, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty()) };
        self.mapped = NonNull::new(mapped.map_err(failed("vkMapMemory"))?.cast());
        Ok(())
    }

    pub(super) fn reserve_storage(
        &mut self,
        device: &ash::Device,
        types: &vk::PhysicalDeviceMemoryProperties,
        bytes: usize,
        has_address: bool,
    ) -> Result<(), CallError> {
        if bytes <= self.size {
            return Ok(());
        }
        let mut usage =
            Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER | Usage::STORAGE_TEXEL_BUFFER | Usage::UNIFORM_TEXEL_BUFFER;
        usage |= Usage::VERTEX_BUFFER | Usage::INDEX_BUFFER;
        if has_address {
            usage |= Usage::SHADER_DEVICE_ADDRESS;
        }
        self.allocate(device, types, bytes, usage, [Property::DEVICE_LOCAL, Property::empty()])
    }

    fn allocate(
        &mut self,
        device: &ash::Device,
        types: &vk::PhysicalDeviceMemoryProperties,
        bytes: usize,
        usage: Usage,
        preferences: [Property; 2],
    ) -> Result<(), CallError> {
        self.free(device);
        let size = bytes.next_multiple_of(SMALLEST_BYTES);
        self.usage = usage | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        self.buffer = create_buffer(device, size, self.usage)?;
        // SAFETY: the buffer was just made on this device.
        let needs = unsafe { device.get_buffer_memory_requirements(self.buffer) };
        let index = type_for(&needs, types, preferences)?;
        let mut info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
        // VUID-vkBindBufferMemory-bufferDeviceAddress-03339
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        if usage.contains(Usage::SHADER_DEVICE_ADDRESS) {
            info = info.push_next(&mut flags);
        }
        // SAFETY: the type is one of the device's, and `free` frees the allocation.
        self.allocation = unsafe { device.allocate_memory(&info, None) }.map_err(failed("vkAllocateMemory"))?;
        // SAFETY: the allocation has the size and a type that the unbound buffer asked for.
        unsafe { device.bind_buffer_memory(self.buffer, self.allocation, 0) }.map_err(failed("vkBindBufferMemory"))?;
        self.size = size;
        Ok(())
    }

    /// How much memory a buffer of that size is bound to.
    pub(super) fn bytes_taken_by(&self, device: &ash::Device, bytes: usize) -> Result<usize, CallError> {
        let buffer = create_buffer(device, bytes, self.usage)?;
        // SAFETY: the buffer was just made on this device, and nothing else has it.
        unsafe {
            let needs = device.get_buffer_memory_requirements(buffer);
            device.destroy_buffer(buffer, None);
            Ok(needs.size as usize)
        }
    }

    /// Adds to `made` a second buffer, over a part of this one and perhaps with less usage. The caller destroys it.
    pub(super) fn alias(
        &self,
        device: &ash::Device,
        part: &std::ops::Range<usize>,
        usage: Option<Usage>,
        made: &mut Vec<vk::Buffer>,
    ) -> Result<(), CallError> {
        let buffer = create_buffer(device, part.len(), usage.unwrap_or(self.usage))?;
        made.push(buffer);
        // SAFETY: the placement has aligned the part, and has left room behind it.
        unsafe { device.bind_buffer_memory(buffer, self.allocation, part.start as u64) }
            .map_err(failed("vkBindBufferMemory"))
    }

    /// The mapped bytes; none for storage.
    pub(super) fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: `size` bytes stay mapped until `free`, and the idle device does not touch them.
        self.mapped.map_or(&mut [], |start| unsafe { std::slice::from_raw_parts_mut(start.as_ptr(), self.size) })
    }

    pub(super) fn free(&mut self, device: &ash::Device) {
        let Self { buffer, allocation, .. } = std::mem::take(self);
        // SAFETY: the handles are null or this device's, and no submission uses them.
        unsafe {
            device.destroy_buffer(buffer, None);
            device.free_memory(allocation, None);
        }
    }
}

/// The first memory type that suits a resource and has the first of `preferences` that any such type has.
pub(super) fn type_for(
    needs: &vk::MemoryRequirements,
    types: &vk::PhysicalDeviceMemoryProperties,
    preferences: [Property; 2],
) -> Result<u32, CallError> {
    let first_with = |properties| {
        let mut offered = (0..).zip(types.memory_types_as_slice());
        offered.find(|(index, one)| needs.memory_type_bits >> index & 1 == 1 && one.property_flags.contains(properties))
    };
    let index = preferences.into_iter().find_map(first_with).map(|(index, _)| index);
    index.ok_or(failed("the search for a memory type")(vk::Result::ERROR_FEATURE_NOT_PRESENT))
}

/// The caller destroys it. With the same usage or less, it takes the same memory types.
fn create_buffer(device: &ash::Device, bytes: usize, usage: Usage) -> Result<vk::Buffer, CallError> {
    let info = vk::BufferCreateInfo::default().size(bytes.max(1) as u64).usage(usage);
    // SAFETY: `info` is complete.
    unsafe { device.create_buffer(&info, None) }.map_err(failed("vkCreateBuffer"))
}
