//! Records a case's steps in one command buffer, submits it and waits.

use super::device::Device;
use super::pipeline::{Pipeline, Pipelines};
use super::transfer::Transfers;
use super::{CallError, failed};
use crate::execution::Placement;
use ash::vk;
use cts_gen_model::FILL_BYTE;
use cts_gen_model::case::{Case, Step};
use cts_gen_model::graphics::Vertices;

pub(super) fn submit(
    device: &Device,
    case: &Case,
    pipelines: &Pipelines,
    placement: &Placement,
) -> Result<(), CallError> {
    let recorder = Recorder::begin(device)?;
    let (staging, storage) = (device.staging.buffer, device.storage.buffer);
    recorder.copy((staging, 0), (storage, 0), placement.storage_bytes);
    let snapshots = |number: usize| {
        let taken = placement.snapshots.range((number, 0)..(number + 1, 0));
        taken.map(|(&(_, buffer), snapshot)| (buffer, snapshot.start)).collect()
    };
    recorder.steps(case, pipelines, placement, staging, snapshots);
    recorder.copy((storage, 0), (staging, 0), placement.storage_bytes);
    recorder.submit()
}

/// A command buffer, in the recording state. Each command is followed by a barrier.
pub(super) struct Recorder<'a> {
    pub(super) device: &'a Device,
    pub(super) commands: vk::CommandBuffer,
}

impl<'a> Recorder<'a> {
    fn begin(device: &'a Device) -> Result<Self, CallError> {
        // SAFETY: the last submission was waited for.
        unsafe { device.raw.reset_command_pool(device.command_pool, vk::CommandPoolResetFlags::empty()) }
            .map_err(failed("vkResetCommandPool"))?;
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the buffer was just reset.
        unsafe { device.raw.begin_command_buffer(device.commands, &info) }.map_err(failed("vkBeginCommandBuffer"))?;
        Ok(Self { device, commands: device.commands })
    }

    /// Begins a new command buffer, which may be submitted again and again.
    pub(super) fn reusable(device: &'a Device, commands: vk::CommandBuffer) -> Result<Self, CallError> {
        // SAFETY: the buffer is in its initial state.
        unsafe { device.raw.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default()) }
            .map_err(failed("vkBeginCommandBuffer"))?;
        Ok(Self { device, commands })
    }

    /// The one place where steps become commands, for ordinary runs and for sweeps.
    /// For the number of a step that judges, `kept` gives the buffers to read back, each with its offset in `staging`.
    pub(super) fn steps(
        &self,
        case: &Case,
        pipelines: &Pipelines,
        placement: &Placement,
        staging: vk::Buffer,
        kept: impl Fn(usize) -> Vec<(usize, usize)>,
    ) {
        let (storage, places) = (self.device.storage.buffer, &placement.buffers);
        let mut transfers = Transfers::new(self, &pipelines.images, placement);
        let rows = case.data.rows;
        for (number, step) in case.plan.steps.iter().enumerate() {
            let mut run = |pipeline: usize, work: &dyn Fn(&Pipeline)| {
                transfers.around(&case.plan.pipelines[pipeline], || work(&pipelines.all[pipeline]))
            };
            match *step {
                Step::Dispatch { pipeline, groups } => run(pipeline, &|one| self.dispatch(one, groups.groups(rows))),
                Step::Draw { pipeline } => run(pipeline, &|one| self.draw(one, Vertices::first(rows), case, placement)),
                Step::DrawVertices { pipeline, vertices } => {
                    run(pipeline, &|one| self.draw(one, vertices, case, placement))
                }
                Step::DrawMeshTasks { pipeline, groups } => {
                    run(pipeline, &|one| self.draw_mesh_tasks(one, groups.groups(rows)))
                }
                Step::Clear { buffer, level, value } => transfers.clear(buffer, level, value),
                Step::Copy { from, to, offset } => {
                    self.copy((storage, places[from].start), (storage, places[to].start + offset), places[from].len());
                    transfers.outdate(to);
                }
                Step::Check { .. } | Step::Compare { .. } => {
                    for (buffer, offset) in kept(number) {
                        self.copy((storage, places[buffer].start), (staging, offset), places[buffer].len());
                    }
                }
            }
        }
    }

    /// Gives whole words the pattern that outputs hold before a run.
    pub(super) fn fill(&self, buffer: vk::Buffer, bytes: &std::ops::Range<usize>) {
        let (start, size, word) = (bytes.start as u64, bytes.len() as u64, u32::from_le_bytes([FILL_BYTE; 4]));
        // SAFETY: the buffer was reserved for the placement that the range comes from.
        unsafe { self.device.raw.cmd_fill_buffer(self.commands, buffer, start, size, word) };
        self.order_commands();
    }

    pub(super) fn copy(&self, from: (vk::Buffer, usize), to: (vk::Buffer, usize), bytes: usize) {
        // VUID-VkBufferCopy-size-01988
        if bytes == 0 {
            return;
        }
        let region = vk::BufferCopy { src_offset: from.1 as u64, dst_offset: to.1 as u64, size: bytes as u64 };
        // SAFETY: both buffers were reserved for the placement that the region comes from.
        unsafe { self.device.raw.cmd_copy_buffer(self.commands, from.0, to.0, &[region]) };
        self.order_commands();
    }

    fn dispatch(&self, pipeline: &Pipeline, [x, y, z]: [u32; 3]) {
        self.bind(pipeline, vk::PipelineBindPoint::COMPUTE);
        // SAFETY: a compute pipeline is bound, and the gate has checked the counts.
        unsafe { self.device.raw.cmd_dispatch(self.commands, x, y, z) };
        self.order_commands();
    }

    pub(super) fn bind(&self, pipeline: &Pipeline, point: vk::PipelineBindPoint) {
        let (raw, commands) = (&self.device.raw, &self.commands);
        let (sets, offsets) = (&pipeline.descriptors.sets, &pipeline.descriptors.dynamic_offsets);
        // SAFETY: the sets and the push-constant range are those of the pipeline's own layout.
        unsafe {
            raw.cmd_bind_pipeline(*commands, point, pipeline.raw);
            if !sets.is_empty() {
                raw.cmd_bind_descriptor_sets(*commands, point, pipeline.layout, 0, sets, offsets);
            }
            if !pipeline.push_constants.is_empty() {
                raw.cmd_push_constants(*commands, pipeline.layout, pipeline.stages, 0, &pipeline.push_constants);
            }
        }
    }

    pub(super) fn order_commands(&self) {
        self.barrier(
            vk::PipelineStageFlags::ALL_COMMANDS,
            vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE,
        );
    }

    /// Makes all earlier writes visible to `access` at `stage`.
    fn barrier(&self, stage: vk::PipelineStageFlags, access: vk::AccessFlags) {
        let (raw, commands) = (&self.device.raw, &self.commands);
        let barrier =
            vk::MemoryBarrier::default().src_access_mask(vk::AccessFlags::MEMORY_WRITE).dst_access_mask(access);
        let (earlier, flags) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::DependencyFlags::empty());
        // SAFETY: no render pass is open.
        unsafe { raw.cmd_pipeline_barrier(*commands, earlier, stage, flags, &[barrier], &[], &[]) };
    }

    pub(super) fn end(self) -> Result<(), CallError> {
        // Waiting alone does not make writes visible to the host, even in coherent memory.
        self.barrier(vk::PipelineStageFlags::HOST, vk::AccessFlags::HOST_READ);
        // SAFETY: the buffer is being recorded, and no render pass is open.
        unsafe { self.device.raw.end_command_buffer(self.commands) }.map_err(failed("vkEndCommandBuffer"))
    }

    fn submit(self) -> Result<(), CallError> {
        let Device { raw, commands, queue, .. } = self.device;
        self.end()?;
        let submission = vk::SubmitInfo::default().command_buffers(std::slice::from_ref(commands));
        // SAFETY: only this thread uses the queue, and all that the commands name outlives the wait.
        unsafe {
            raw.queue_submit(*queue, &[submission], vk::Fence::null()).map_err(failed("vkQueueSubmit"))?;
            raw.queue_wait_idle(*queue).map_err(failed("vkQueueWaitIdle"))
        }
    }
}
