//! One chunk of a sweep on its way through the device.
//!
//! Slots share the pipelines and the storage: they use one queue, and barriers keep their submissions apart.
//! Each has its own staging memory and commands, which are recorded once.

use super::commands::Recorder;
use super::device::Device;
use super::memory::Memory;
use super::pipeline::Pipelines;
use super::{CallError, failed};
use crate::execution::Placement;
use ash::vk;
use cts_gen_model::case::Case;
use std::sync::{Mutex, PoisonError};

pub(super) struct Slot<'a> {
    device: &'a ash::Device,
    queue: &'a Mutex<vk::Queue>,
    placement: &'a Placement,
    /// Laid out as storage is.
    staging: Memory,
    /// The first runs a chunk and reads its outputs back. The second reads its inputs back.
    commands: [vk::CommandBuffer; 2],
    fence: vk::Fence,
    is_running: bool,
}

// SAFETY: the pointer in `staging` is to a mapping that this slot alone uses, and any thread may use a mapping.
unsafe impl Send for Slot<'_> {}

impl<'a> Slot<'a> {
    pub(super) fn new(
        device: &'a Device,
        queue: &'a Mutex<vk::Queue>,
        case: &Case,
        pipelines: &'a Pipelines,
        placement: &'a Placement,
    ) -> Result<Self, CallError> {
        let two = vk::CommandBufferAllocateInfo::default().command_pool(device.command_pool).command_buffer_count(2);
        // SAFETY: the pool is this device's, and frees the buffers with itself.
        let commands = unsafe { device.raw.allocate_command_buffers(&two) };
        let commands = commands.map_err(failed("vkAllocateCommandBuffers"))?;
        // SAFETY: the device is alive, and `Drop` destroys the fence.
        let fence = unsafe { device.raw.create_fence(&vk::FenceCreateInfo::default(), None) };
        let mut slot = Self {
            device: &device.raw,
            queue,
            placement,
            staging: Memory::default(),
            commands: [commands[0], commands[1]],
            fence: fence.map_err(failed("vkCreateFence"))?,
            is_running: false,
        };
        slot.staging.reserve_staging(&device.raw, &device.memory_types, placement.storage_bytes)?;
        slot.record(device, case, pipelines)?;
        Ok(slot)
    }

    fn record(&self, device: &Device, case: &Case, pipelines: &Pipelines) -> Result<(), CallError> {
        let (staging, storage, places) = (self.staging.buffer, device.storage.buffer, &self.placement.buffers);
        let copy = |recorder: &Recorder, from, to, buffer: usize| {
            recorder.copy((from, places[buffer].start), (to, places[buffer].start), places[buffer].len())
        };
        let buffers = || case.plan.buffers.iter().enumerate();

        let run = Recorder::reusable(device, self.commands[0])?;
        copy(&run, staging, storage, places.len() - 1);
        // Otherwise a store that is missing could pass on the last chunk's result.
        buffers().filter(|(_, buffer)| !buffer.read_only).for_each(|(index, _)| run.fill(storage, &places[index]));
        let judged = |number: usize| {
            case.plan.steps[number].judged().into_iter().map(|buffer| (buffer, places[buffer].start)).collect()
        };
        run.steps(case, pipelines, self.placement, staging, judged);
        run.end()?;

        let audit = Recorder::reusable(device, self.commands[1])?;
        buffers().filter(|(_, buffer)| buffer.row_input).for_each(|(index, _)| copy(&audit, storage, staging, index));
        audit.end()
    }

    pub(super) fn start(&mut self, parameters: &[u8], read_inputs_back: bool) -> Result<(), CallError> {
        self.wait()?;
        let place = self.placement.buffers[self.placement.buffers.len() - 1].clone();
        self.staging.bytes()[place].copy_from_slice(parameters);
        let submission = vk::SubmitInfo::default().command_buffers(&self.commands[..=usize::from(read_inputs_back)]);
        let queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the lock gives this thread the queue. The commands are not pending, and the fence is unsignalled.
        unsafe { self.device.queue_submit(*queue, &[submission], self.fence) }.map_err(failed("vkQueueSubmit"))?;
        self.is_running = true;
        Ok(())
    }

    /// The bytes of each buffer. Only those that were read back are this chunk's.
    pub(super) fn finish(&mut self) -> Result<Vec<&[u8]>, CallError> {
        self.wait()?;
        let bytes = &*self.staging.bytes();
        Ok(self.placement.buffers.iter().map(|place| &bytes[place.clone()]).collect())
    }

    fn wait(&mut self) -> Result<(), CallError> {
        if std::mem::take(&mut self.is_running) {
            // SAFETY: the fence is this slot's own, and was submitted.
            unsafe {
                self.device.wait_for_fences(&[self.fence], true, u64::MAX).map_err(failed("vkWaitForFences"))?;
                self.device.reset_fences(&[self.fence]).map_err(failed("vkResetFences"))?;
            }
        }
        Ok(())
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        // A wait fails where the device is lost, and that too ends the submission.
        let _ = self.wait();
        self.staging.free(self.device);
        // SAFETY: no submission uses the fence now.
        unsafe { self.device.destroy_fence(self.fence, None) };
    }
}
