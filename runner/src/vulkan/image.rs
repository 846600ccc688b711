//! The images of a case, which its pipelines share.

use super::device::Device;
use super::memory::{self, Memory};
use super::{CallError, failed, formats};
use ash::vk::{self, ImageAspectFlags as Aspect, MemoryPropertyFlags as Property};
use cts_gen_model::case::Plan;
use cts_gen_model::image::{self as model, ImageView, ViewKind};
use cts_gen_model::usage::Usage;
use std::collections::{BTreeMap, BTreeSet};

pub(super) struct Images<'a> {
    device: &'a ash::Device,
    by_buffer: BTreeMap<usize, Image>,
    /// Room for any one piece that lies where Vulkan cannot copy it from.
    pub(super) scratch: Memory,
}

pub(super) struct Image {
    pub(super) raw: vk::Image,
    allocation: vk::DeviceMemory,
    pub(super) shape: model::Image,
    pub(super) levels_overlap: bool,
}

/// One aspect of one level, and where it lies in the storage.
pub(super) struct Piece {
    pub(super) aspect: Aspect,
    pub(super) level: u32,
    pub(super) start: usize,
    pub(super) bytes: usize,
    /// VUID-vkCmdCopyBufferToImage-dstImage-07975, 07978
    pub(super) is_aligned: bool,
}

impl<'a> Images<'a> {
    pub(super) fn none(device: &'a Device) -> Self {
        Self { device: &device.raw, by_buffer: BTreeMap::new(), scratch: Memory::default() }
    }

    /// `starts` gives where each buffer lies in the storage.
    pub(super) fn new(device: &'a Device, plan: &Plan, starts: impl Fn(usize) -> usize) -> Result<Self, CallError> {
        let (raw, mut images) = (&device.raw, Self::none(device));
        for (buffer, usages) in plan.image_usages() {
            // SAFETY: the gate has checked the format and the shape, and `Drop` destroys the image.
            let made = unsafe { raw.create_image(&create_info(plan, buffer, &usages), None) };
            let image = images.by_buffer.entry(buffer).or_insert(Image {
                raw: made.map_err(failed("vkCreateImage"))?,
                allocation: vk::DeviceMemory::null(),
                shape: shape(plan, buffer).clone(),
                levels_overlap: plan.buffers[buffer].levels_overlap,
            });
            image.allocate(device)?;
            let unaligned = image.pieces(starts(buffer)).into_iter().filter(|piece| !piece.is_aligned);
            let room = unaligned.map(|piece| piece.bytes).max().unwrap_or(0);
            images.scratch.reserve_storage(raw, &device.memory_types, room, false)?;
        }
        Ok(images)
    }

    pub(super) fn of(&self, buffer: usize) -> &Image {
        &self.by_buffer[&buffer]
    }

    /// The caller destroys it. A descriptor sees only the depth of an image that also has stencil.
    pub(super) fn create_view(&self, view: &ImageView, is_attachment: bool) -> Result<vk::ImageView, CallError> {
        let image = self.of(view.buffer);
        let (kind, layers) = match view.kind {
            ViewKind::Line => (vk::ImageViewType::TYPE_1D, 1),
            ViewKind::Plane => (vk::ImageViewType::TYPE_2D, 1),
            ViewKind::Volume => (vk::ImageViewType::TYPE_3D, 1),
            ViewKind::Cube => (vk::ImageViewType::CUBE, 6),
            ViewKind::LineArray => (vk::ImageViewType::TYPE_1D_ARRAY, image.shape.layers),
            ViewKind::PlaneArray => (vk::ImageViewType::TYPE_2D_ARRAY, image.shape.layers),
            ViewKind::CubeArray => (vk::ImageViewType::CUBE_ARRAY, image.shape.layers),
        };
        let mut range = image.whole().layer_count(layers);
        (range.base_mip_level, range.level_count) = (view.levels.start, view.levels.len() as u32);
        // VUID-VkDescriptorImageInfo-imageView-01976
        if !is_attachment && image.shape.format.has_depth() {
            range.aspect_mask = Aspect::DEPTH;
        }
        let format = formats::raw(&image.shape.format);
        let info =
            vk::ImageViewCreateInfo::default().image(image.raw).view_type(kind).format(format).subresource_range(range);
        // SAFETY: the image is bound, and has these levels and layers.
        unsafe { self.device.create_image_view(&info, None) }.map_err(failed("vkCreateImageView"))
    }
}

impl Drop for Images<'_> {
    fn drop(&mut self) {
        self.scratch.free(self.device);
        for image in self.by_buffer.values() {
            // SAFETY: each handle is null or this device's, and the submission that used them has ended.
            unsafe {
                self.device.destroy_image(image.raw, None);
                self.device.free_memory(image.allocation, None);
            }
        }
    }
}

impl Image {
    fn allocate(&mut self, device: &Device) -> Result<(), CallError> {
        // SAFETY: the image was just made on this device.
        let needs = unsafe { device.raw.get_image_memory_requirements(self.raw) };
        let index = memory::type_for(&needs, &device.memory_types, [Property::DEVICE_LOCAL, Property::empty()])?;
        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
        // SAFETY: the type is one of the device's, and `Images` frees the allocation.
        self.allocation = unsafe { device.raw.allocate_memory(&info, None) }.map_err(failed("vkAllocateMemory"))?;
        // SAFETY: the allocation has the size and a type that the unbound image asked for.
        unsafe { device.raw.bind_image_memory(self.raw, self.allocation, 0) }.map_err(failed("vkBindImageMemory"))
    }

    /// Each with the bytes that a texel of it takes in a buffer.
    fn aspects(&self) -> Vec<(Aspect, usize)> {
        let format = &self.shape.format;
        match (format.has_depth(), format.has_stencil()) {
            (false, false) => vec![(Aspect::COLOR, format.bytes())],
            (true, false) => vec![(Aspect::DEPTH, format.bytes())],
            (false, true) => vec![(Aspect::STENCIL, 1)],
            (true, true) => vec![(Aspect::DEPTH, format.bytes() - 1), (Aspect::STENCIL, 1)],
        }
    }

    pub(super) fn whole(&self) -> vk::ImageSubresourceRange {
        let aspects = self.aspects().into_iter().fold(Aspect::empty(), |all, (aspect, _)| all | aspect);
        let range = vk::ImageSubresourceRange::default().aspect_mask(aspects);
        range.level_count(self.shape.levels).layer_count(self.shape.layers)
    }

    /// `start` is that of its buffer.
    pub(super) fn pieces(&self, mut start: usize) -> Vec<Piece> {
        let mut pieces = Vec::new();
        let before = |level| self.shape.texels_before(level);
        let stored_levels = if self.levels_overlap { 1 } else { self.shape.levels };
        for (aspect, texel) in self.aspects() {
            for level in 0..self.shape.levels {
                let start = if self.levels_overlap { start } else { start + before(level) * texel };
                let bytes = (before(level + 1) - before(level)) * texel;
                let is_aligned = start.is_multiple_of(if aspect == Aspect::COLOR { texel } else { 4 });
                pieces.push(Piece { aspect, level, start, bytes, is_aligned });
            }
            start += before(stored_levels) * texel;
        }
        pieces
    }
}

pub(super) fn shape(plan: &Plan, buffer: usize) -> &model::Image {
    plan.buffers[buffer].image.as_ref().expect("views and attachments name images")
}

pub(super) fn is_read_back(plan: &Plan, buffer: usize, usages: &BTreeSet<Usage>) -> bool {
    shape(plan, buffer).samples == 1 && usages.iter().any(|usage| usage.may_write())
}

/// With only the usage that the case needs, since a driver chooses tiling and compression by it.
pub(super) fn create_info(plan: &Plan, buffer: usize, usages: &BTreeSet<Usage>) -> vk::ImageCreateInfo<'static> {
    let shape = shape(plan, buffer);
    let [width, height, depth] = shape.extent;
    let mut info = vk::ImageCreateInfo::default()
        .image_type(vk::ImageType::from_raw(shape.dimensions as i32 - 1))
        .format(formats::raw(&shape.format))
        .extent(vk::Extent3D { width, height, depth })
        .mip_levels(shape.levels)
        .array_layers(shape.layers)
        .samples(vk::SampleCountFlags::from_raw(shape.samples))
        .tiling(vk::ImageTiling::OPTIMAL)
        .usage(vk::ImageUsageFlags::TRANSFER_DST);
    for usage in usages {
        info.usage |= match usage {
            Usage::Sampled => vk::ImageUsageFlags::SAMPLED,
            Usage::Storage => vk::ImageUsageFlags::STORAGE,
            Usage::ColorAttachment => vk::ImageUsageFlags::COLOR_ATTACHMENT,
            Usage::DepthStencilAttachment => vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT,
        };
    }
    if is_read_back(plan, buffer, usages) {
        info.usage |= vk::ImageUsageFlags::TRANSFER_SRC;
    }
    if plan.image_views().any(|view| view.buffer == buffer && view.kind.is_cube()) {
        info.flags |= vk::ImageCreateFlags::CUBE_COMPATIBLE;
    }
    info
}

/// The one in which a pipeline sees an image.
pub(super) fn layout_for(usages: &BTreeSet<Usage>) -> vk::ImageLayout {
    match usages.iter().collect::<Vec<_>>()[..] {
        [Usage::Sampled] => vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL,
        [Usage::ColorAttachment] => vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL,
        [Usage::DepthStencilAttachment] => vk::ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
        _ => vk::ImageLayout::GENERAL,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use cts_gen_model::texel::TexelFormat;

    /// Where each piece of a 5x3 image of two levels begins, and whether Vulkan can copy it from there.
    fn starts(format: &str, levels_overlap: bool) -> Vec<(usize, bool)> {
        let shape = model::Image { levels: 2, ..model::Image::plane(TexelFormat::named(format).unwrap(), [5, 3]) };
        let image = Image { raw: vk::Image::null(), allocation: vk::DeviceMemory::null(), shape, levels_overlap };
        image.pieces(256).into_iter().map(|piece| (piece.start, piece.is_aligned)).collect()
    }

    #[test]
    fn pieces_follow_each_other_and_are_not_always_aligned() {
        assert_eq!(starts("R16_UNORM", false), [(256, true), (286, true)]);
        assert_eq!(starts("R16_UNORM", true), [(256, true), (256, true)]);
        assert_eq!(starts("R8G8B8_UNORM", false), [(256, false), (301, false)]);
        assert_eq!(starts("D16_UNORM_S8_UINT", false), [(256, true), (286, false), (290, false), (305, false)]);
    }
}
