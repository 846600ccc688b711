//! The descriptor sets of one pipeline, with the views and samplers in them.

use super::device::Device;
use super::graphics::compare_op;
use super::image::{self, Images};
use super::{CallError, failed, formats};
use crate::execution::Placement;
use ash::vk;
use cts_gen_model::image::{CompareOp, Sampler};
use cts_gen_model::pipeline::{Binding, BufferRange, Descriptor, Pipeline};
use cts_gen_model::texel::TexelFormat;
use cts_gen_model::usage::Usages;

/// Handles start null and are filled in one by one, so `Drop` also cleans up after a failure half-way.
pub(super) struct Descriptors<'a> {
    device: &'a Device,
    pub(super) layouts: Vec<vk::DescriptorSetLayout>,
    pub(super) sets: Vec<vk::DescriptorSet>,
    pub(super) dynamic_offsets: Vec<u32>,
    pool: vk::DescriptorPool,
    texel_views: Vec<vk::BufferView>,
    /// One beneath each of those.
    texel_buffers: Vec<vk::Buffer>,
    image_views: Vec<vk::ImageView>,
    samplers: Vec<vk::Sampler>,
    /// One for each of the case's buffers, if its placement has pens.
    pens: Vec<vk::Buffer>,
}

impl<'a> Descriptors<'a> {
    /// With only its layouts, which are all that a compiler sees.
    pub(super) fn new(device: &'a Device, plan: &Pipeline, stages: vk::ShaderStageFlags) -> Result<Self, CallError> {
        let mut ordered: Vec<_> = plan.bindings.iter().collect();
        ordered.sort_by_key(|binding| binding.slot());
        let mut descriptors = Self {
            device,
            layouts: Vec::new(),
            sets: Vec::new(),
            dynamic_offsets: ordered.iter().filter_map(|binding| binding.descriptor.dynamic_offset()).collect(),
            pool: vk::DescriptorPool::null(),
            texel_views: Vec::new(),
            texel_buffers: Vec::new(),
            image_views: Vec::new(),
            samplers: Vec::new(),
            pens: Vec::new(),
        };
        descriptors.create_layouts(&plan.bindings, stages)?;
        Ok(descriptors)
    }

    /// Allocates the sets, and points them at the case's memory.
    pub(super) fn bind(&mut self, plan: &Pipeline, placement: &Placement, images: &Images) -> Result<(), CallError> {
        for place in &placement.buffers[..placement.pens.len()] {
            self.device.storage.alias(&self.device.raw, place, None, &mut self.pens)?;
        }
        if plan.bindings.is_empty() {
            return Ok(());
        }
        self.allocate_sets(&plan.bindings)?;
        let usages = plan.image_usages();
        for (element, binding) in arrays(&plan.bindings).flat_map(|array| (0..).zip(array)) {
            let write = vk::WriteDescriptorSet::default()
                .dst_set(self.sets[binding.set as usize])
                .dst_binding(binding.binding)
                .dst_array_element(element)
                .descriptor_type(descriptor_type(binding));
            match binding.descriptor.range() {
                Some(range) => self.write_buffer(write, range, binding.descriptor.texel_format(), placement)?,
                None => self.write_image(write, &binding.descriptor, images, &usages)?,
            }
        }
        Ok(())
    }

    /// The `VkBuffer` through which the pipeline sees one of the case's buffers, and where that begins in it.
    pub(super) fn home(&self, buffer: usize, placement: &Placement) -> (vk::Buffer, usize) {
        let shared = (self.device.storage.buffer, placement.buffers[buffer].start);
        self.pens.get(buffer).map_or(shared, |own| (*own, 0))
    }

    fn create_layouts(&mut self, bindings: &[Binding], stages: vk::ShaderStageFlags) -> Result<(), CallError> {
        for set in 0..bindings.iter().map(|binding| binding.set + 1).max().unwrap_or(0) {
            let describe = |array: &[Binding]| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(array[0].binding)
                    .descriptor_type(descriptor_type(&array[0]))
                    .descriptor_count(array.len() as u32)
                    .stage_flags(stages)
            };
            let members: Vec<_> = arrays(bindings).filter(|array| array[0].set == set).map(describe).collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&members);
            // SAFETY: `info` borrows what it points to.
            let layout = unsafe { self.device.raw.create_descriptor_set_layout(&info, None) };
            self.layouts.push(layout.map_err(failed("vkCreateDescriptorSetLayout"))?);
        }
        Ok(())
    }

    fn allocate_sets(&mut self, bindings: &[Binding]) -> Result<(), CallError> {
        let raw = &self.device.raw;
        let one = |binding: &Binding| vk::DescriptorPoolSize { ty: descriptor_type(binding), descriptor_count: 1 };
        let sizes: Vec<_> = bindings.iter().map(one).collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(self.layouts.len() as u32).pool_sizes(&sizes);
        // SAFETY: `info` borrows what it points to.
        self.pool = unsafe { raw.create_descriptor_pool(&info, None) }.map_err(failed("vkCreateDescriptorPool"))?;
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(self.pool).set_layouts(&self.layouts);
        // SAFETY: the pool was sized for just these sets.
        self.sets = unsafe { raw.allocate_descriptor_sets(&info) }.map_err(failed("vkAllocateDescriptorSets"))?;
        Ok(())
    }

    fn write_buffer(
        &mut self,
        write: vk::WriteDescriptorSet,
        seen: &BufferRange,
        texel_format: Option<&str>,
        placement: &Placement,
    ) -> Result<(), CallError> {
        let (raw, place) = (&self.device.raw, &placement.buffers[seen.buffer]);
        let (storage, start) = self.home(seen.buffer, placement);
        let offset = (start + seen.offset) as u64;
        // VUID-VkDescriptorBufferInfo-range-00341: an empty buffer is given a byte of its guard.
        let range = seen.bytes(place.len()).len().max(1) as u64;
        let buffer = [vk::DescriptorBufferInfo { buffer: storage, offset, range }];
        let mut write = write.buffer_info(&buffer);
        if let Some(format) = texel_format.and_then(TexelFormat::named) {
            // VUID-VkBufferViewCreateInfo-format-08778, 08779: the format must suit each usage that the buffer has.
            let usage = match write.descriptor_type {
                vk::DescriptorType::STORAGE_TEXEL_BUFFER => vk::BufferUsageFlags::STORAGE_TEXEL_BUFFER,
                _ => vk::BufferUsageFlags::UNIFORM_TEXEL_BUFFER,
            };
            let part = place.start - start..place.end;
            self.device.storage.alias(raw, &part, Some(usage), &mut self.texel_buffers)?;
            let own = self.texel_buffers[self.texel_buffers.len() - 1];
            let info = vk::BufferViewCreateInfo::default().buffer(own).format(formats::raw(&format));
            // SAFETY: the gate has checked the format, and the range is whole texels within the reserved storage.
            let view = unsafe { raw.create_buffer_view(&info.offset(offset).range(range), None) };
            self.texel_views.push(view.map_err(failed("vkCreateBufferView"))?);
            write = write.texel_buffer_view(&self.texel_views[self.texel_views.len() - 1..]);
        }
        // SAFETY: the set has this binding, and the range lies within the reserved storage.
        unsafe { raw.update_descriptor_sets(&[write], &[]) };
        Ok(())
    }

    fn write_image(
        &mut self,
        write: vk::WriteDescriptorSet,
        descriptor: &Descriptor,
        images: &Images,
        usages: &Usages,
    ) -> Result<(), CallError> {
        let mut info = vk::DescriptorImageInfo::default();
        if let Some(view) = descriptor.image_view() {
            info.image_layout = image::layout_for(&usages[&view.buffer]);
            info.image_view = images.create_view(view, false)?;
            self.image_views.push(info.image_view);
        }
        if let Some(sampler) = descriptor.sampler() {
            // SAFETY: the gate has enabled what the sampler needs, and `Drop` destroys it.
            let made = unsafe { self.device.raw.create_sampler(&sampler_info(sampler), None) };
            info.sampler = made.map_err(failed("vkCreateSampler"))?;
            self.samplers.push(info.sampler);
        }
        // SAFETY: the set has this binding, and `info` has the handles that its type asks for.
        unsafe { self.device.raw.update_descriptor_sets(&[write.image_info(&[info])], &[]) };
        Ok(())
    }
}

impl Drop for Descriptors<'_> {
    fn drop(&mut self) {
        let raw = &self.device.raw;
        // SAFETY: each handle is null or this device's, and the submission that used them has ended.
        unsafe {
            raw.destroy_descriptor_pool(self.pool, None);
            self.texel_views.iter().for_each(|&view| raw.destroy_buffer_view(view, None));
            self.image_views.iter().for_each(|&view| raw.destroy_image_view(view, None));
            self.samplers.iter().for_each(|&sampler| raw.destroy_sampler(sampler, None));
            self.pens.iter().chain(&self.texel_buffers).for_each(|&buffer| raw.destroy_buffer(buffer, None));
            self.layouts.iter().for_each(|&layout| raw.destroy_descriptor_set_layout(layout, None));
        }
    }
}

fn sampler_info(sampler: &Sampler) -> vk::SamplerCreateInfo<'static> {
    let [u, v, w] = sampler.address_modes.map(|mode| vk::SamplerAddressMode::from_raw(mode as i32));
    vk::SamplerCreateInfo::default()
        .mag_filter(vk::Filter::from_raw(sampler.mag_filter as i32))
        .min_filter(vk::Filter::from_raw(sampler.min_filter as i32))
        .mipmap_mode(vk::SamplerMipmapMode::from_raw(sampler.mipmap_mode as i32))
        .address_mode_u(u)
        .address_mode_v(v)
        .address_mode_w(w)
        .border_color(vk::BorderColor::from_raw(sampler.border as i32))
        .compare_enable(sampler.compare.is_some())
        .compare_op(compare_op(sampler.compare.unwrap_or(CompareOp::Never)))
        .mip_lod_bias(sampler.lod_bias)
        .min_lod(sampler.min_lod)
        .max_lod(sampler.max_lod)
        .unnormalized_coordinates(sampler.is_unnormalized)
}

fn arrays(bindings: &[Binding]) -> impl Iterator<Item = &[Binding]> {
    bindings.chunk_by(|one, next| one.slot() == next.slot())
}

fn descriptor_type(binding: &Binding) -> vk::DescriptorType {
    let is_dynamic = binding.descriptor.dynamic_offset().is_some();
    match binding.descriptor {
        Descriptor::StorageBuffer(_) if is_dynamic => vk::DescriptorType::STORAGE_BUFFER_DYNAMIC,
        Descriptor::StorageBuffer(_) => vk::DescriptorType::STORAGE_BUFFER,
        Descriptor::UniformBuffer(_) if is_dynamic => vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC,
        Descriptor::UniformBuffer(_) => vk::DescriptorType::UNIFORM_BUFFER,
        Descriptor::StorageTexelBuffer(_) => vk::DescriptorType::STORAGE_TEXEL_BUFFER,
        Descriptor::UniformTexelBuffer(_) => vk::DescriptorType::UNIFORM_TEXEL_BUFFER,
        Descriptor::StorageImage(_) => vk::DescriptorType::STORAGE_IMAGE,
        Descriptor::SampledImage(_) => vk::DescriptorType::SAMPLED_IMAGE,
        Descriptor::CombinedImageSampler(..) => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
        Descriptor::Sampler(_) => vk::DescriptorType::SAMPLER,
    }
}
