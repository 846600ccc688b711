//! Keeps images and their buffers alike while steps are recorded.

use super::commands::Recorder;
use super::image::{self, Image, Images, Piece};
use crate::execution::Placement;
use ash::vk::{self, ImageLayout as Layout};
use cts_gen_model::graphics::ClearValue;
use cts_gen_model::pipeline::Pipeline;
use std::collections::BTreeMap;

pub(super) struct Transfers<'a> {
    recorder: &'a Recorder<'a>,
    images: &'a Images<'a>,
    placement: &'a Placement,
    /// Of each image that holds what its buffer does.
    layouts: BTreeMap<usize, Layout>,
}

impl<'a> Transfers<'a> {
    pub(super) fn new(recorder: &'a Recorder, images: &'a Images, placement: &'a Placement) -> Self {
        Self { recorder, images, placement, layouts: BTreeMap::new() }
    }

    /// Records `work`, which sees the pipeline's images as their buffers are, and then updates the buffers.
    pub(super) fn around(&mut self, pipeline: &Pipeline, work: impl FnOnce()) {
        for (buffer, usages) in pipeline.image_usages() {
            self.prepare(buffer, image::layout_for(&usages));
        }
        work();
        let levels: Vec<_> = pipeline.written_levels().into_iter().collect();
        for own in levels.chunk_by(|one, next| one.0 == next.0) {
            self.read_back(own[0].0, |level| own.contains(&(own[0].0, level)));
        }
        let written = pipeline.descriptors().filter(|one| one.is_storage()).filter_map(|one| one.range());
        written.for_each(|range| self.outdate(range.buffer));
    }

    pub(super) fn clear(&mut self, buffer: usize, level: u32, value: ClearValue) {
        self.prepare(buffer, Layout::TRANSFER_DST_OPTIMAL);
        let image = self.images.of(buffer);
        self.fill(image, image.whole().base_mip_level(level).level_count(1), value);
        self.read_back(buffer, |other| other == level);
    }

    /// Notes that a buffer was written as a buffer.
    pub(super) fn outdate(&mut self, buffer: usize) {
        self.layouts.remove(&buffer);
    }

    fn prepare(&mut self, buffer: usize, layout: Layout) {
        if !self.layouts.contains_key(&buffer) {
            self.load(buffer);
        }
        self.transition(buffer, layout);
    }

    fn load(&mut self, buffer: usize) {
        let layout = Layout::TRANSFER_DST_OPTIMAL;
        self.transition(buffer, layout);
        let (&Recorder { device, commands }, image) = (self.recorder, self.images.of(buffer));
        // Nothing can be copied into an image of several samples.
        if image.shape.samples > 1 {
            let is_color = image.whole().aspect_mask == vk::ImageAspectFlags::COLOR;
            let zero = if is_color { ClearValue::Color([0.0; 4]) } else { ClearValue::DepthStencil(0.0, 0) };
            return self.fill(image, image.whole(), zero);
        }
        for piece in image.pieces(self.placement.buffers[buffer].start) {
            let (home, source) = self.places(&piece);
            if source != home {
                self.recorder.copy(home, source, piece.bytes);
            }
            let region = region(image, &piece, source.1);
            // SAFETY: the image has this layout, and the buffer has room for the piece.
            unsafe { device.raw.cmd_copy_buffer_to_image(commands, source.0, image.raw, layout, &[region]) };
            self.recorder.order_commands();
        }
    }

    fn fill(&self, image: &Image, range: vk::ImageSubresourceRange, value: ClearValue) {
        let (&Recorder { device, commands }, layout) = (self.recorder, Layout::TRANSFER_DST_OPTIMAL);
        // SAFETY: the image has this layout and the value's aspects, and no render pass is open.
        unsafe {
            match value {
                ClearValue::Color(float32) => {
                    let color = vk::ClearColorValue { float32 };
                    device.raw.cmd_clear_color_image(commands, image.raw, layout, &color, &[range]);
                }
                ClearValue::DepthStencil(depth, stencil) => {
                    let both = vk::ClearDepthStencilValue { depth, stencil };
                    device.raw.cmd_clear_depth_stencil_image(commands, image.raw, layout, &both, &[range]);
                }
            }
        }
        self.recorder.order_commands();
    }

    fn read_back(&mut self, buffer: usize, is_written: impl Fn(u32) -> bool) {
        let (&Recorder { device, commands }, image) = (self.recorder, self.images.of(buffer));
        if image.shape.samples > 1 {
            return;
        }
        let layout = Layout::TRANSFER_SRC_OPTIMAL;
        self.transition(buffer, layout);
        let pieces = image.pieces(self.placement.buffers[buffer].start);
        for piece in pieces.into_iter().filter(|piece| is_written(piece.level)) {
            let (home, target) = self.places(&piece);
            let region = region(image, &piece, target.1);
            // SAFETY: the image has this layout, and the buffer has room for the piece.
            unsafe { device.raw.cmd_copy_image_to_buffer(commands, image.raw, layout, target.0, &[region]) };
            self.recorder.order_commands();
            if target != home {
                self.recorder.copy(target, home, piece.bytes);
            }
        }
        // The bytes of the other levels have changed with it.
        if image.levels_overlap {
            self.outdate(buffer);
        }
    }

    /// Where a piece lies, and where an image's copy finds or leaves it.
    fn places(&self, piece: &Piece) -> ((vk::Buffer, usize), (vk::Buffer, usize)) {
        let home = (self.recorder.device.storage.buffer, piece.start);
        (home, if piece.is_aligned { home } else { (self.images.scratch.buffer, 0) })
    }

    fn transition(&mut self, buffer: usize, layout: Layout) {
        let old = self.layouts.insert(buffer, layout).unwrap_or(Layout::UNDEFINED);
        if old == layout {
            return;
        }
        let (&Recorder { device, commands }, image) = (self.recorder, self.images.of(buffer));
        let barrier = vk::ImageMemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
            .old_layout(old)
            .new_layout(layout)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(image.raw)
            .subresource_range(image.whole());
        let (all, flags) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::DependencyFlags::empty());
        // SAFETY: no render pass is open, and the image has the usage that the layout asks for.
        unsafe { device.raw.cmd_pipeline_barrier(commands, all, all, flags, &[], &[], &[barrier]) };
    }
}

fn region(image: &Image, piece: &Piece, offset: usize) -> vk::BufferImageCopy {
    let [width, height, depth] = image.shape.extent_at(piece.level);
    let layers = vk::ImageSubresourceLayers::default().aspect_mask(piece.aspect).mip_level(piece.level);
    vk::BufferImageCopy::default()
        .buffer_offset(offset as u64)
        .image_subresource(layers.layer_count(image.shape.layers))
        .image_extent(vk::Extent3D { width, height, depth })
}
