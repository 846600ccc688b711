//! The commands of the steps that need a render pass.

use super::commands::Recorder;
use super::pipeline::Pipeline;
use crate::execution::Placement;
use ash::vk;
use cts_gen_model::case::Case;
use cts_gen_model::graphics::{Graphics, Vertices};

impl Recorder<'_> {
    pub(super) fn draw(&self, pipeline: &Pipeline, vertices: Vertices, case: &Case, placement: &Placement) {
        let (raw, commands) = (&self.device.raw, self.commands);
        let Vertices { first, count, first_instance, instances, indices } = vertices;
        self.bind(pipeline, vk::PipelineBindPoint::GRAPHICS);
        self.in_render_pass(pipeline, |graphics| {
            for (binding, attribute) in (0..).zip(&graphics.attributes) {
                let (buffer, start) = pipeline.descriptors.home(attribute.buffer, placement);
                // SAFETY: the storage has the usage, and holds the buffer.
                unsafe { raw.cmd_bind_vertex_buffers(commands, binding, &[buffer], &[start as u64]) };
            }
            let Some(indices) = indices else {
                // SAFETY: the bound pipeline was made for this render pass, and each vertex binding has a buffer.
                return unsafe { raw.cmd_draw(commands, count, instances, first, first_instance) };
            };
            let (buffer, start) = pipeline.descriptors.home(indices, placement);
            let kind = match case.plan.buffers[indices].layout.stride {
                1 => vk::IndexType::UINT8_EXT,
                2 => vk::IndexType::UINT16,
                _ => vk::IndexType::UINT32,
            };
            // SAFETY: as above, and the buffer holds that many indices.
            unsafe {
                raw.cmd_bind_index_buffer(commands, buffer, start as u64, kind);
                raw.cmd_draw_indexed(commands, count, instances, 0, first as i32, first_instance);
            }
        });
    }

    pub(super) fn draw_mesh_tasks(&self, pipeline: &Pipeline, [x, y, z]: [u32; 3]) {
        let extension = self.device.mesh_extension.as_ref().expect("a mesh stage requires the extension");
        self.bind(pipeline, vk::PipelineBindPoint::GRAPHICS);
        // SAFETY: the bound pipeline has a mesh stage, and the gate has checked the counts.
        self.in_render_pass(pipeline, |_| unsafe { extension.cmd_draw_mesh_tasks(self.commands, x, y, z) });
    }

    fn in_render_pass(&self, pipeline: &Pipeline, work: impl FnOnce(&Graphics)) {
        let (graphics, target) = pipeline.drawing.as_ref().expect("only a graphics pipeline draws");
        let pass = vk::RenderPassBeginInfo::default()
            .render_pass(target.render_pass)
            .framebuffer(target.framebuffer)
            .render_area(target.area);
        // SAFETY: no render pass is open, and the attachments have the layouts that this one names.
        unsafe { self.device.raw.cmd_begin_render_pass(self.commands, &pass, vk::SubpassContents::INLINE) };
        work(graphics);
        // SAFETY: it has one subpass.
        unsafe { self.device.raw.cmd_end_render_pass(self.commands) };
        self.order_commands();
    }
}
