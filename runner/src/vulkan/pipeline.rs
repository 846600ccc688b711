//! The pipelines of a case. This is where the driver compiles.

use super::descriptors::Descriptors;
use super::device::Device;
use super::image::Images;
use super::target::Target;
use super::{CallError, executables, failed, graphics};
use crate::capture::Executable;
use crate::execution::Placement;
use ash::vk;
use cts_gen_model::case::Case;
use cts_gen_model::graphics::Graphics;
use cts_gen_model::pipeline::{Module, Stage};
use cts_gen_model::{self as model};
use std::ffi::CString;
use std::time::{Duration, Instant};

/// All of a case's, with the images that they share. Those are dropped last, since pipelines hold views of them.
pub(super) struct Pipelines<'a> {
    pub(super) all: Vec<Pipeline<'a>>,
    pub(super) images: Images<'a>,
}

/// Handles start null and are filled in one by one, so `Drop` also cleans up after a failure half-way.
pub(super) struct Pipeline<'a> {
    device: &'a ash::Device,
    pub(super) raw: vk::Pipeline,
    pub(super) layout: vk::PipelineLayout,
    pub(super) descriptors: Descriptors<'a>,
    /// Those that see descriptors and push constants.
    pub(super) stages: vk::ShaderStageFlags,
    pub(super) push_constants: Vec<u8>,
    /// A compute pipeline has none.
    pub(super) drawing: Option<(Graphics, Target<'a>)>,
    /// The time that creating its modules and itself took.
    pub(super) compiling: Duration,
    flags: vk::PipelineCreateFlags,
    shaders: Vec<vk::ShaderModule>,
    subgroups: model::Subgroups,
    subgroup_size: Option<u32>,
}

impl<'a> Pipelines<'a> {
    /// It takes no device memory. They cannot run until they are [bound](Self::bind).
    pub(super) fn compile(device: &'a Device, case: &Case) -> Result<Self, CallError> {
        let all = case.plan.pipelines.iter().map(|plan| Pipeline::new(device, case, plan));
        Ok(Self { all: all.collect::<Result<_, _>>()?, images: Images::none(device) })
    }

    /// Gives them their images, descriptor sets and framebuffers.
    pub(super) fn bind(&mut self, device: &'a Device, case: &Case, placement: &Placement) -> Result<(), CallError> {
        self.images = Images::new(device, &case.plan, |buffer| placement.buffers[buffer].start)?;
        for (pipeline, plan) in self.all.iter_mut().zip(&case.plan.pipelines) {
            pipeline.descriptors.bind(plan, placement, &self.images)?;
            pipeline.drawing.iter_mut().try_for_each(|(_, target)| target.bind(&self.images))?;
        }
        Ok(())
    }

    /// None, unless the device captures them.
    pub(super) fn executables(&self, device: &Device) -> Result<Vec<Executable>, CallError> {
        let Some(extension) = &device.executable_extension else { return Ok(Vec::new()) };
        let mut all = Vec::new();
        for (place, pipeline) in self.all.iter().enumerate() {
            all.extend(executables::describe(extension, pipeline.raw, place)?);
        }
        Ok(all)
    }
}

impl<'a> Pipeline<'a> {
    fn new(device: &'a Device, case: &Case, plan: &model::pipeline::Pipeline) -> Result<Self, CallError> {
        let modules: Vec<&Module> = plan.modules.iter().map(|&index| &case.plan.modules[index]).collect();
        let mut push_constants = plan.push_constants.map_or(Vec::new(), |buffer| case.data.contents[buffer].clone());
        // VUID-VkPushConstantRange-size-00297
        push_constants.resize(push_constants.len().next_multiple_of(4), model::FILL_BYTE);
        let first = stage_flag(modules[0].stage);
        let all = modules.iter().fold(first, |all, module| all | stage_flag(module.stage));
        let stages = if plan.graphics.is_some() { all } else { first };
        let mut pipeline = Self {
            device: &device.raw,
            raw: vk::Pipeline::null(),
            layout: vk::PipelineLayout::null(),
            descriptors: Descriptors::new(device, plan, stages)?,
            stages,
            push_constants,
            drawing: None,
            compiling: Duration::ZERO,
            flags: device.executable_extension.as_ref().map_or_else(Default::default, |_| executables::FLAGS),
            shaders: Vec::new(),
            subgroups: plan.subgroups,
            subgroup_size: plan.subgroups.size.and_then(|size| device.subgroup_size(size)),
        };
        pipeline.create_layout()?;
        if let Some(graphics) = case.plan.graphics_of(plan) {
            let target = Target::new(&device.raw, &graphics, &case.plan, &plan.image_usages())?;
            pipeline.drawing = Some((graphics, target));
        }
        let started = Instant::now();
        pipeline.compile(&modules)?;
        pipeline.compiling = started.elapsed();
        Ok(pipeline)
    }

    fn create_layout(&mut self) -> Result<(), CallError> {
        let range = vk::PushConstantRange::default().stage_flags(self.stages).size(self.push_constants.len() as u32);
        let ranges = if range.size == 0 { &[][..] } else { &[range] };
        let info =
            vk::PipelineLayoutCreateInfo::default().set_layouts(&self.descriptors.layouts).push_constant_ranges(ranges);
        // SAFETY: the set layouts are this device's, and the gate has checked the limits.
        let layout = unsafe { self.device.create_pipeline_layout(&info, None) };
        self.layout = layout.map_err(failed("vkCreatePipelineLayout"))?;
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
        self.raw = match &self.drawing {
            Some((graphics, target)) => {
                graphics::compile(self.device, self.flags, &stages, self.layout, graphics, target)?
            }
            None => self.compile_compute(stages[0])?,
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
        let info = vk::ComputePipelineCreateInfo::default().flags(self.flags).stage(stage).layout(self.layout);
        // SAFETY: the layout has every resource that the module uses.
        let pipelines = unsafe { self.device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
        Ok(pipelines.map_err(|(_, result)| failed("vkCreateComputePipelines")(result))?[0])
    }
}

impl Drop for Pipeline<'_> {
    fn drop(&mut self) {
        // SAFETY: each handle is null or this device's, and the submission that used them has ended.
        unsafe {
            self.device.destroy_pipeline(self.raw, None);
            self.device.destroy_pipeline_layout(self.layout, None);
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

fn stage_flag(stage: Stage) -> vk::ShaderStageFlags {
    vk::ShaderStageFlags::from_raw(stage.flag())
}
