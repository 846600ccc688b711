//! The commands of the steps that need a render pass.

use super::commands::Recorder;
use super::pipeline::Pipeline;
use super::target::Target;
use crate::execution::Placement;
use ash::vk;
use cts_gen_model::graphics::{Graphics, Vertices};

impl Recorder<'_> {
    pub(super) fn draw(&self, pipeline: &Pipeline, vertices: Vertices, placement: &Placement) {
        let (raw, commands, storage) = (&self.device.raw, self.commands, self.device.storage.buffer);
        let start = |buffer: usize| placement.buffers[buffer].start as u64;
        let Vertices { first, count, first_instance, instances, indices } = vertices;
        self.bind(pipeline, vk::PipelineBindPoint::GRAPHICS);
        self.in_render_pass(pipeline, |graphics, _| {
            for (binding, attribute) in (0..).zip(&graphics.attributes) {
                // SAFETY: the storage has the usage, and holds the buffer.
                unsafe { raw.cmd_bind_vertex_buffers(commands, binding, &[storage], &[start(attribute.buffer)]) };
            }
            // SAFETY: the bound pipeline was made for this render pass, and each of its vertex bindings has a buffer.
            unsafe {
                match indices {
                    Some(buffer) => {
                        raw.cmd_bind_index_buffer(commands, storage, start(buffer), vk::IndexType::UINT32);
                        raw.cmd_draw_indexed(commands, count, instances, first, 0, first_instance);
                    }
                    None => raw.cmd_draw(commands, count, instances, first, first_instance),
                }
            }
        });
    }

    pub(super) fn draw_mesh_tasks(&self, pipeline: &Pipeline, [x, y, z]: [u32; 3]) {
        let extension = self.device.mesh_extension.as_ref().expect("a mesh stage requires the extension");
        self.bind(pipeline, vk::PipelineBindPoint::GRAPHICS);
        // SAFETY: the bound pipeline has a mesh stage, and the gate has checked the counts.
        self.in_render_pass(pipeline, |_, _| unsafe { extension.cmd_draw_mesh_tasks(self.commands, x, y, z) });
    }

    fn in_render_pass(&self, pipeline: &Pipeline, work: impl FnOnce(&Graphics, &Target)) {
        let (graphics, target) = pipeline.drawing.as_ref().expect("only a graphics pipeline draws");
        let pass = vk::RenderPassBeginInfo::default()
            .render_pass(target.render_pass)
            .framebuffer(target.framebuffer)
            .render_area(target.area);
        // SAFETY: no render pass is open, and the attachments have the layouts that this one names.
        unsafe { self.device.raw.cmd_begin_render_pass(self.commands, &pass, vk::SubpassContents::INLINE) };
        work(graphics, target);
        // SAFETY: it has one subpass.
        unsafe { self.device.raw.cmd_end_render_pass(self.commands) };
        self.order_commands();
    }
}
