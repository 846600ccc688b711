//! What a graphics pipeline draws into: a render pass of one subpass, and its framebuffer.

use super::image::{self, Images};
use super::{CallError, failed, formats};
use ash::vk;
use cts_gen_model::case::Plan;
use cts_gen_model::graphics::Graphics;
use cts_gen_model::image::{ImageView, ViewKind};
use cts_gen_model::usage::Usages;

const UNUSED: vk::AttachmentReference =
    vk::AttachmentReference { attachment: vk::ATTACHMENT_UNUSED, layout: vk::ImageLayout::UNDEFINED };

pub(super) struct Target<'a> {
    device: &'a ash::Device,
    pub(super) render_pass: vk::RenderPass,
    pub(super) framebuffer: vk::Framebuffer,
    pub(super) area: vk::Rect2D,
    /// By location.
    pub(super) colors: Vec<vk::AttachmentReference>,
    attachments: Vec<vk::AttachmentDescription>,
    /// What each attachment is.
    attached: Vec<ImageView>,
    views: Vec<vk::ImageView>,
}

impl<'a> Target<'a> {
    /// With only its render pass. `usages` are the pipeline's.
    pub(super) fn new(
        device: &'a ash::Device,
        graphics: &Graphics,
        plan: &Plan,
        usages: &Usages,
    ) -> Result<Self, CallError> {
        let [width, height] = graphics.extent;
        let locations = graphics.colors.iter().map(|color| color.location as usize + 1).max().unwrap_or(0);
        let mut target = Self {
            device,
            render_pass: vk::RenderPass::null(),
            framebuffer: vk::Framebuffer::null(),
            area: vk::Extent2D { width, height }.into(),
            colors: vec![UNUSED; locations],
            attachments: Vec::new(),
            attached: Vec::new(),
            views: Vec::new(),
        };
        for color in &graphics.colors {
            target.colors[color.location as usize] = target.attach(plan, usages, color.buffer, color.level);
        }
        let depth = graphics.depth.as_ref().map(|depth| target.attach(plan, usages, depth.buffer, 0));
        let mut resolves = vec![UNUSED; locations];
        for resolve in &graphics.resolves {
            resolves[resolve.location as usize] = target.attach(plan, usages, resolve.buffer, resolve.level);
        }

        let mut subpass = vk::SubpassDescription::default()
            .pipeline_bind_point(vk::PipelineBindPoint::GRAPHICS)
            .color_attachments(&target.colors);
        if let Some(depth) = &depth {
            subpass = subpass.depth_stencil_attachment(depth);
        }
        if !graphics.resolves.is_empty() {
            subpass = subpass.resolve_attachments(&resolves);
        }
        let subpasses = [subpass];
        let info = vk::RenderPassCreateInfo::default().attachments(&target.attachments).subpasses(&subpasses);
        // SAFETY: `info` borrows what it points to.
        target.render_pass = unsafe { device.create_render_pass(&info, None) }.map_err(failed("vkCreateRenderPass"))?;
        Ok(target)
    }

    /// Creates the framebuffer.
    pub(super) fn bind(&mut self, images: &Images) -> Result<(), CallError> {
        for view in &self.attached {
            self.views.push(images.create_view(view, true)?);
        }
        let vk::Extent2D { width, height } = self.area.extent;
        let info = vk::FramebufferCreateInfo::default().render_pass(self.render_pass).attachments(&self.views);
        // SAFETY: the views are those of the render pass's attachments, and the gate has checked the size.
        let framebuffer = unsafe { self.device.create_framebuffer(&info.width(width).height(height).layers(1), None) };
        self.framebuffer = framebuffer.map_err(failed("vkCreateFramebuffer"))?;
        Ok(())
    }

    pub(super) fn samples(&self) -> vk::SampleCountFlags {
        self.attachments.first().map_or(vk::SampleCountFlags::TYPE_1, |attachment| attachment.samples)
    }

    /// The render pass changes no layout, so the barriers round it order all that it does.
    fn attach(&mut self, plan: &Plan, usages: &Usages, buffer: usize, level: u32) -> vk::AttachmentReference {
        let (shape, layout) = (image::shape(plan, buffer), image::layout_for(&usages[&buffer]));
        let kind = if shape.dimensions == 1 { ViewKind::Line } else { ViewKind::Plane };
        self.attached.push(ImageView { buffer, kind, levels: level..level + 1 });
        let description = vk::AttachmentDescription::default()
            .format(formats::raw(&shape.format))
            .samples(vk::SampleCountFlags::from_raw(shape.samples))
            .load_op(vk::AttachmentLoadOp::LOAD)
            .store_op(vk::AttachmentStoreOp::STORE)
            .stencil_load_op(vk::AttachmentLoadOp::LOAD)
            .stencil_store_op(vk::AttachmentStoreOp::STORE)
            .initial_layout(layout)
            .final_layout(layout);
        self.attachments.push(description);
        vk::AttachmentReference { attachment: self.attachments.len() as u32 - 1, layout }
    }
}

impl Drop for Target<'_> {
    fn drop(&mut self) {
        // SAFETY: each handle is null or this device's, and the submission that used them has ended.
        unsafe {
            self.device.destroy_framebuffer(self.framebuffer, None);
            self.device.destroy_render_pass(self.render_pass, None);
            self.views.iter().for_each(|&view| self.device.destroy_image_view(view, None));
        }
    }
}
