//! One pipeline of a case, with its descriptors. This is where the driver compiles.

use super::device::Device;
use super::{CallError, failed, texel};
use crate::execution::Placement;
use ash::vk;
use cts_gen_model::case::Case;
use cts_gen_model::pipeline::{Binding, Descriptor, Module, Stage};
use cts_gen_model::{self as model};
use std::ffi::CString;
use std::ops::Range;
use std::time::{Duration, Instant};

/// The framebuffer has a pixel for each of 65,536 rows.
pub(super) const RENDER_AREA: vk::Rect2D =
    vk::Rect2D { offset: vk::Offset2D { x: 0, y: 0 }, extent: vk::Extent2D { width: 256, height: 256 } };

/// Handles start null and are filled in one by one, so `Drop` also cleans up after a failure half-way.
pub(super) struct Pipeline<'a> {
    device: &'a ash::Device,
    pub(super) raw: vk::Pipeline,
    pub(super) layout: vk::PipelineLayout,
    pub(super) sets: Vec<vk::DescriptorSet>,
    pub(super) dynamic_offsets: Vec<u32>,
    /// The stage of the module under test. Only it sees descriptors and push constants.
    pub(super) stage: vk::ShaderStageFlags,
    pub(super) push_constants: Vec<u8>,
    pub(super) render_pass: vk::RenderPass,
    pub(super) framebuffer: vk::Framebuffer,
    /// The time that creating its modules and itself took.
    pub(super) compiling: Duration,
    shaders: Vec<vk::ShaderModule>,
    set_layouts: Vec<vk::DescriptorSetLayout>,
    descriptor_pool: vk::DescriptorPool,
    texel_views: Vec<vk::BufferView>,
    /// One for each of the case's buffers, if its placement has pens.
    pens: Vec<vk::Buffer>,
    subgroups: model::Subgroups,
    subgroup_size: Option<u32>,
}

impl<'a> Pipeline<'a> {
    pub(super) fn new(
        device: &'a Device,
        case: &Case,
        plan: &model::pipeline::Pipeline,
        placement: &Placement,
    ) -> Result<Self, CallError> {
        let modules: Vec<&Module> = plan.modules.iter().map(|&index| &case.plan.modules[index]).collect();
        let mut push_constants = plan.push_constants.map_or(Vec::new(), |buffer| case.data.contents[buffer].clone());
        // VUID-VkPushConstantRange-size-00297
        push_constants.resize(push_constants.len().next_multiple_of(4), model::FILL_BYTE);
        let mut pipeline = Self {
            device: &device.raw,
            raw: vk::Pipeline::null(),
            layout: vk::PipelineLayout::null(),
            sets: Vec::new(),
            dynamic_offsets: Vec::new(),
            stage: stage_flag(modules[0].stage),
            push_constants,
            render_pass: vk::RenderPass::null(),
            framebuffer: vk::Framebuffer::null(),
            compiling: Duration::ZERO,
            shaders: Vec::new(),
            set_layouts: Vec::new(),
            descriptor_pool: vk::DescriptorPool::null(),
            texel_views: Vec::new(),
            pens: Vec::new(),
            subgroups: plan.subgroups,
            subgroup_size: plan.subgroups.size.and_then(|size| device.subgroup_size(size)),
        };
        for place in &placement.buffers[..placement.pens.len()] {
            device.storage.alias(&device.raw, place, &mut pipeline.pens)?;
        }
        pipeline.create_layout(&plan.bindings)?;
        pipeline.write_descriptors(&plan.bindings, device.storage.buffer, placement)?;
        let started = Instant::now();
        pipeline.compile(&modules)?;
        pipeline.compiling = started.elapsed();
        Ok(pipeline)
    }

    fn create_layout(&mut self, bindings: &[Binding]) -> Result<(), CallError> {
        for set in 0..bindings.iter().map(|binding| binding.set + 1).max().unwrap_or(0) {
            let describe = |array: &[Binding]| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(array[0].binding)
                    .descriptor_type(descriptor_type(&array[0]))
                    .descriptor_count(array.len() as u32)
                    .stage_flags(self.stage)
            };
            let members: Vec<_> = arrays(bindings).filter(|array| array[0].set == set).map(describe).collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&members);
            // SAFETY: `info` borrows what it points to.
            let layout = unsafe { self.device.create_descriptor_set_layout(&info, None) };
            self.set_layouts.push(layout.map_err(failed("vkCreateDescriptorSetLayout"))?);
        }
        let range = vk::PushConstantRange::default().stage_flags(self.stage).size(self.push_constants.len() as u32);
        let ranges = if range.size == 0 { &[][..] } else { &[range] };
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&self.set_layouts).push_constant_ranges(ranges);
        // SAFETY: the set layouts are this device's, and the gate has checked the limits.
        let layout = unsafe { self.device.create_pipeline_layout(&info, None) };
        self.layout = layout.map_err(failed("vkCreatePipelineLayout"))?;
        Ok(())
    }

    fn write_descriptors(
        &mut self,
        bindings: &[Binding],
        storage: vk::Buffer,
        placement: &Placement,
    ) -> Result<(), CallError> {
        if bindings.is_empty() {
            return Ok(());
        }
        let one = |binding: &Binding| vk::DescriptorPoolSize { ty: descriptor_type(binding), descriptor_count: 1 };
        let sizes: Vec<_> = bindings.iter().map(one).collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(self.set_layouts.len() as u32).pool_sizes(&sizes);
        // SAFETY: `info` borrows what it points to.
        let pool = unsafe { self.device.create_descriptor_pool(&info, None) };
        self.descriptor_pool = pool.map_err(failed("vkCreateDescriptorPool"))?;
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(self.descriptor_pool)
            .set_layouts(&self.set_layouts);
        // SAFETY: the pool was sized for just these sets.
        self.sets =
            unsafe { self.device.allocate_descriptor_sets(&info) }.map_err(failed("vkAllocateDescriptorSets"))?;

        for array in arrays(bindings) {
            for (element, binding) in (0..).zip(array) {
                self.write_descriptor(
                    binding,
                    element,
                    storage,
                    &placement.buffers[binding.descriptor.range().buffer],
                )?;
            }
        }
        let mut ordered: Vec<_> = bindings.iter().collect();
        ordered.sort_by_key(|binding| binding.slot());
        self.dynamic_offsets = ordered.iter().filter_map(|binding| binding.descriptor.range().dynamic_offset).collect();
        Ok(())
    }

    /// `place` is where the binding's buffer lies in `storage`.
    fn write_descriptor(
        &mut self,
        binding: &Binding,
        element: u32,
        storage: vk::Buffer,
        place: &Range<usize>,
    ) -> Result<(), CallError> {
        let seen = binding.descriptor.range();
        let (storage, start) = self.pens.get(seen.buffer).map_or((storage, place.start), |own| (*own, 0));
        let offset = (start + seen.offset) as u64;
        // VUID-VkDescriptorBufferInfo-range-00341: an empty buffer is given a byte of its guard.
        let range = seen.bytes(place.len()).len().max(1) as u64;
        let buffer = [vk::DescriptorBufferInfo { buffer: storage, offset, range }];
        let mut write = vk::WriteDescriptorSet::default()
            .dst_set(self.sets[binding.set as usize])
            .dst_binding(binding.binding)
            .dst_array_element(element)
            .descriptor_type(descriptor_type(binding))
            .buffer_info(&buffer);
        if let Some(format) = binding.descriptor.texel_format().and_then(texel::format) {
            let info = vk::BufferViewCreateInfo::default().buffer(storage).format(format).offset(offset).range(range);
            // SAFETY: the gate has checked the format, and the range is whole texels within the reserved storage.
            let view = unsafe { self.device.create_buffer_view(&info, None) };
            self.texel_views.push(view.map_err(failed("vkCreateBufferView"))?);
            write = write.texel_buffer_view(&self.texel_views[self.texel_views.len() - 1..]);
        }
        // SAFETY: the set has this binding, and the range lies within the reserved storage.
        unsafe { self.device.update_descriptor_sets(&[write], &[]) };
        Ok(())
    }

    fn compile(&mut self, modules: &[&Module]) -> Result<(), CallError> {
        for module in modules {
            let info = vk::ShaderModuleCreateInfo::default().code(&module.words);
            // SAFETY: the generator has validated the module, and the gate has enabled what it needs.
            let shader = unsafe { self.device.create_shader_module(&info, None) };
            self.shaders.push(shader.map_err(failed("vkCreateShaderModule"))?);
        }
        let names: Vec<_> =
            modules.iter().map(|module| CString::new(&*module.entry_point).unwrap_or_default()).collect();
        let constants: Vec<_> = modules.iter().map(|module| specialization(module)).collect();
        let specializations: Vec<_> = (constants.iter())
            .map(|(entries, data)| vk::SpecializationInfo::default().map_entries(entries).data(data))
            .collect();
        let stage = |index: usize| {
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(stage_flag(modules[index].stage))
                .module(self.shaders[index])
                .name(&names[index]);
            match specializations[index].map_entry_count {
                0 => stage,
                _ => stage.specialization_info(&specializations[index]),
            }
        };
        let stages: Vec<_> = (0..modules.len()).map(stage).collect();
        self.raw = match modules[0].stage {
            Stage::Compute => self.compile_compute(stages[0])?,
            _ => {
                self.create_target()?;
                self.compile_graphics(&stages)?
            }
        };
        Ok(())
    }

    fn compile_compute(&self, stage: vk::PipelineShaderStageCreateInfo) -> Result<vk::Pipeline, CallError> {
        let mut size = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        let mut stage = stage;
        if let Some(required) = self.subgroup_size {
            size.required_subgroup_size = required;
            stage = stage.push_next(&mut size);
        }
        if self.subgroups.may_vary {
            stage.flags |= vk::PipelineShaderStageCreateFlags::ALLOW_VARYING_SUBGROUP_SIZE;
        }
        if self.subgroups.are_full {
            stage.flags |= vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
        }
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout);
        // SAFETY: the layout has every resource that the module uses.
        let pipelines = unsafe { self.device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
        Ok(pipelines.map_err(|(_, result)| failed("vkCreateComputePipelines")(result))?[0])
    }

    /// Results leave through storage buffers, so there is nothing to attach.
    fn create_target(&mut self) -> Result<(), CallError> {
        let subpasses = [vk::SubpassDescription::default().pipeline_bind_point(vk::PipelineBindPoint::GRAPHICS)];
        let info = vk::RenderPassCreateInfo::default().subpasses(&subpasses);
        // SAFETY: `info` borrows what it points to.
        self.render_pass =
            unsafe { self.device.create_render_pass(&info, None) }.map_err(failed("vkCreateRenderPass"))?;
        let vk::Extent2D { width, height } = RENDER_AREA.extent;
        let info =
            vk::FramebufferCreateInfo::default().render_pass(self.render_pass).width(width).height(height).layers(1);
        // SAFETY: the render pass has no attachments, and every device allows this size.
        self.framebuffer =
            unsafe { self.device.create_framebuffer(&info, None) }.map_err(failed("vkCreateFramebuffer"))?;
        Ok(())
    }

    fn compile_graphics(&self, stages: &[vk::PipelineShaderStageCreateInfo]) -> Result<vk::Pipeline, CallError> {
        let has = |flag| stages.iter().any(|stage| stage.stage == flag);
        let tessellates = has(vk::ShaderStageFlags::TESSELLATION_CONTROL);
        let topology = if tessellates { vk::PrimitiveTopology::PATCH_LIST } else { vk::PrimitiveTopology::POINT_LIST };
        let vertex_input = vk::PipelineVertexInputStateCreateInfo::default();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology);
        let tessellation = vk::PipelineTessellationStateCreateInfo::default().patch_control_points(1);
        let vk::Extent2D { width, height } = RENDER_AREA.extent;
        let viewports = [vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0)];
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&[RENDER_AREA]);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
            .rasterizer_discard_enable(!has(vk::ShaderStageFlags::FRAGMENT))
            .line_width(1.0);
        let multisample =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let mut info = vk::GraphicsPipelineCreateInfo::default()
            .stages(stages)
            .vertex_input_state(&vertex_input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .layout(self.layout)
            .render_pass(self.render_pass);
        if tessellates {
            info = info.tessellation_state(&tessellation);
        }
        // SAFETY: `info` borrows what it points to, and the layout has every resource that the modules use.
        let pipelines = unsafe { self.device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
        Ok(pipelines.map_err(|(_, result)| failed("vkCreateGraphicsPipelines")(result))?[0])
    }
}

impl Drop for Pipeline<'_> {
    fn drop(&mut self) {
        // SAFETY: each handle is null or this device's, and the submission that used them has ended.
        unsafe {
            self.device.destroy_pipeline(self.raw, None);
            self.device.destroy_framebuffer(self.framebuffer, None);
            self.device.destroy_render_pass(self.render_pass, None);
            self.device.destroy_descriptor_pool(self.descriptor_pool, None);
            self.device.destroy_pipeline_layout(self.layout, None);
            self.texel_views.iter().for_each(|&view| self.device.destroy_buffer_view(view, None));
            self.pens.iter().for_each(|&buffer| self.device.destroy_buffer(buffer, None));
            self.set_layouts.iter().for_each(|&layout| self.device.destroy_descriptor_set_layout(layout, None));
            self.shaders.iter().for_each(|&shader| self.device.destroy_shader_module(shader, None));
        }
    }
}

fn specialization(module: &Module) -> (Vec<vk::SpecializationMapEntry>, Vec<u8>) {
    let (mut entries, mut data) = (Vec::new(), Vec::new());
    for constant in &module.specialization {
        let size = constant.scalar.bytes();
        // Padding that is not zero shows up a driver that reads more than `size` bytes.
        data.resize(data.len().next_multiple_of(8), model::FILL_BYTE);
        entries.push(vk::SpecializationMapEntry { constant_id: constant.id, offset: data.len() as u32, size });
        data.extend(&constant.bits.to_le_bytes()[..size]);
    }
    (entries, data)
}

fn arrays(bindings: &[Binding]) -> impl Iterator<Item = &[Binding]> {
    bindings.chunk_by(|one, next| one.slot() == next.slot())
}

fn descriptor_type(binding: &Binding) -> vk::DescriptorType {
    let is_dynamic = binding.descriptor.range().dynamic_offset.is_some();
    match binding.descriptor {
        Descriptor::StorageBuffer(_) if is_dynamic => vk::DescriptorType::STORAGE_BUFFER_DYNAMIC,
        Descriptor::StorageBuffer(_) => vk::DescriptorType::STORAGE_BUFFER,
        Descriptor::UniformBuffer(_) if is_dynamic => vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC,
        Descriptor::UniformBuffer(_) => vk::DescriptorType::UNIFORM_BUFFER,
        Descriptor::StorageTexelBuffer(_) => vk::DescriptorType::STORAGE_TEXEL_BUFFER,
        Descriptor::UniformTexelBuffer(_) => vk::DescriptorType::UNIFORM_TEXEL_BUFFER,
    }
}

fn stage_flag(stage: Stage) -> vk::ShaderStageFlags {
    vk::ShaderStageFlags::from_raw(stage.flag())
}
