//! What a case needs of each format, and whether the device has it.

use super::image;
use ash::vk::{self, FormatFeatureFlags2 as Feature};
use cts_gen_model::case::Plan;
use cts_gen_model::image::{FormatFeature, Image};
use cts_gen_model::pipeline::{Descriptor, Pipeline};
use cts_gen_model::texel::TexelFormat;
use cts_gen_model::usage::Usage;
use cts_gen_model::{DeviceInfo, Version};
use std::collections::BTreeSet;

pub(super) fn raw(format: &TexelFormat) -> vk::Format {
    vk::Format::from_raw(format.number())
}

pub(super) struct Formats<'a> {
    pub(super) instance: &'a ash::Instance,
    pub(super) physical: vk::PhysicalDevice,
    pub(super) info: &'a DeviceInfo,
}

struct Offered {
    in_buffers: Feature,
    in_images: Feature,
}

impl Formats<'_> {
    /// What the plan's images, texel buffers and vertex attributes need and the device lacks.
    pub(super) fn missing(&self, plan: &Plan) -> Vec<String> {
        let mut missing = BTreeSet::new();
        for (view, is_storage) in plan.texel_buffers() {
            let Some(format) = TexelFormat::named(&view.format) else {
                missing.insert(format!("VK_FORMAT_{}", view.format));
                continue;
            };
            let needed = match is_storage {
                true => Feature::STORAGE_TEXEL_BUFFER | stated(plan, view.range.buffer, false),
                false => Feature::UNIFORM_TEXEL_BUFFER,
            };
            missing.extend(lacking(&format, needed, self.offered(&format).in_buffers));
        }
        let graphics = plan.pipelines.iter().flat_map(|pipeline| &pipeline.graphics);
        for format in graphics.flat_map(|graphics| &graphics.attributes).map(|attribute| &attribute.format) {
            missing.extend(lacking(format, Feature::VERTEX_BUFFER, self.offered(format).in_buffers));
        }
        for (buffer, usages) in plan.image_usages() {
            let shape = image::shape(plan, buffer);
            let needed = needed_of_image(plan, buffer, &usages);
            let features = lacking(&shape.format, needed, self.offered(&shape.format).in_images);
            if features.is_empty() && !self.can_create(shape, &image::create_info(plan, buffer, &usages)) {
                missing.insert(format!("a {}D image of {shape}", shape.dimensions));
            }
            missing.extend(features);
        }
        missing.into_iter().collect()
    }

    fn offered(&self, format: &TexelFormat) -> Offered {
        let info = self.info;
        let has_wide_flags = info.vulkan >= Version(1, 3) || info.extensions.contains("VK_KHR_format_feature_flags2");
        let mut wide = vk::FormatProperties3::default();
        let mut all = vk::FormatProperties2::default();
        if has_wide_flags {
            all = all.push_next(&mut wide);
        }
        // SAFETY: `physical` came from `instance`, and every device knows the formats of Vulkan 1.0.
        unsafe { self.instance.get_physical_device_format_properties2(self.physical, raw(format), &mut all) };
        let narrow = all.format_properties;
        if has_wide_flags {
            return Offered { in_buffers: wide.buffer_features, in_images: wide.optimal_tiling_features };
        }
        // Before those flags, a feature of the device spoke for all formats, and all depths could be compared.
        let implied = [
            (info.features.contains_key("shaderStorageImageReadWithoutFormat"), Feature::STORAGE_READ_WITHOUT_FORMAT),
            (info.features.contains_key("shaderStorageImageWriteWithoutFormat"), Feature::STORAGE_WRITE_WITHOUT_FORMAT),
            (format.has_depth(), Feature::SAMPLED_IMAGE_DEPTH_COMPARISON),
        ];
        let implied = union(implied.into_iter().filter_map(|(holds, feature)| holds.then_some(feature)));
        let widen = |flags: vk::FormatFeatureFlags| Feature::from_raw(flags.as_raw().into()) | implied;
        Offered { in_buffers: widen(narrow.buffer_features), in_images: widen(narrow.optimal_tiling_features) }
    }

    fn can_create(&self, shape: &Image, info: &vk::ImageCreateInfo) -> bool {
        let vk::ImageCreateInfo { format, image_type, tiling, usage, flags, .. } = *info;
        // SAFETY: `physical` came from `instance`, and the usage is not empty.
        let most = unsafe {
            self.instance.get_physical_device_image_format_properties(
                self.physical,
                format,
                image_type,
                tiling,
                usage,
                flags,
            )
        };
        most.is_ok_and(|most| {
            let sides = [most.max_extent.width, most.max_extent.height, most.max_extent.depth];
            shape.extent.into_iter().zip(sides).all(|(side, longest)| side <= longest)
                && shape.levels <= most.max_mip_levels
                && shape.layers <= most.max_array_layers
                && most.sample_counts.contains(info.samples)
        })
    }
}

fn needed_of_image(plan: &Plan, buffer: usize, usages: &BTreeSet<Usage>) -> Feature {
    let of_usage = |usage: &Usage| match usage {
        Usage::Sampled => Feature::SAMPLED_IMAGE,
        Usage::Storage => Feature::STORAGE_IMAGE,
        Usage::ColorAttachment => Feature::COLOR_ATTACHMENT,
        Usage::DepthStencilAttachment => Feature::DEPTH_STENCIL_ATTACHMENT,
    };
    let mut needed = union(usages.iter().map(of_usage)) | stated(plan, buffer, true) | Feature::TRANSFER_DST;
    if image::is_read_back(plan, buffer, usages) {
        needed |= Feature::TRANSFER_SRC;
    }
    if plan.pipelines.iter().any(|pipeline| is_filtered(pipeline, buffer, image::shape(plan, buffer))) {
        needed |= Feature::SAMPLED_IMAGE_FILTER_LINEAR;
    }
    let graphics = plan.pipelines.iter().flat_map(|pipeline| &pipeline.graphics);
    let mut blended = graphics.filter(|graphics| graphics.state.blend.is_some()).flat_map(|graphics| &graphics.colors);
    if blended.any(|color| color.buffer == buffer) {
        needed |= Feature::COLOR_ATTACHMENT_BLEND;
    }
    needed
}

/// VUID-vkCmdDraw-magFilter-04553. A separate sampler may meet any image of the pipeline that can be filtered at all.
fn is_filtered(pipeline: &Pipeline, buffer: usize, shape: &Image) -> bool {
    let can_be_filtered = !shape.format.numeric().is_integer() && shape.samples == 1;
    let is_linear = |other: &Descriptor| matches!(other, Descriptor::Sampler(sampler) if sampler.is_linear());
    pipeline.descriptors().filter(|descriptor| descriptor.buffer() == Some(buffer)).any(|descriptor| match descriptor {
        Descriptor::CombinedImageSampler(_, sampler) => can_be_filtered && sampler.is_linear(),
        Descriptor::SampledImage(_) => can_be_filtered && pipeline.descriptors().any(is_linear),
        _ => false,
    })
}

/// What the shaders' instructions need of a buffer's format.
fn stated(plan: &Plan, buffer: usize, is_image: bool) -> Feature {
    let own = plan.format_features.iter().filter(|(other, _)| *other == buffer);
    union(own.map(|(_, feature)| match feature {
        FormatFeature::Atomic if is_image => Feature::STORAGE_IMAGE_ATOMIC,
        FormatFeature::Atomic => Feature::STORAGE_TEXEL_BUFFER_ATOMIC,
        FormatFeature::ReadWithoutFormat => Feature::STORAGE_READ_WITHOUT_FORMAT,
        FormatFeature::WriteWithoutFormat => Feature::STORAGE_WRITE_WITHOUT_FORMAT,
        FormatFeature::DepthComparison => Feature::SAMPLED_IMAGE_DEPTH_COMPARISON,
    }))
}

fn union(features: impl Iterator<Item = Feature>) -> Feature {
    features.fold(Feature::empty(), |all, one| all | one)
}

fn lacking(format: &TexelFormat, needed: Feature, offered: Feature) -> Vec<String> {
    let absent = (0..64).filter(|bit| (needed & !offered).as_raw() >> bit & 1 == 1);
    let name = |bit: u32| {
        // Only VkFormatFeatureFlagBits2 has the bits from 31 on.
        let family = if bit < 31 { "" } else { "2_" };
        format!("VK_FORMAT_{format} with VK_FORMAT_FEATURE_{family}{:?}_BIT", Feature::from_raw(1 << bit))
    };
    absent.map(name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_has_the_number_that_ash_gives_its_name() {
        assert_eq!(TexelFormat::names().len(), vk::Format::D32_SFLOAT_S8_UINT.as_raw() as usize);
        for name in TexelFormat::names() {
            assert_eq!(&format!("{:?}", raw(&TexelFormat::named(name).unwrap())), name);
        }
    }

    #[test]
    fn a_skip_names_the_format_and_each_absent_feature() {
        let needed = Feature::SAMPLED_IMAGE | Feature::STORAGE_IMAGE | Feature::STORAGE_READ_WITHOUT_FORMAT;
        assert_eq!(
            lacking(&TexelFormat::named("R8_SINT").unwrap(), needed, Feature::SAMPLED_IMAGE),
            [
                "VK_FORMAT_R8_SINT with VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT",
                "VK_FORMAT_R8_SINT with VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT"
            ]
        );
    }
}
