//! What a case needs besides its modules: for its buffers, images, samplers, fixed state and workgroup counts.
//! What it needs of each format, only the runner can ask a device.

use crate::Requirement;
use crate::case::{Case, Step};
use crate::graphics::{ClearValue, Graphics, Vertices};
use crate::image::{AddressMode, Image, Sampler, ViewKind};
use crate::pipeline::{Descriptor, Pipeline, Stage};
use crate::state::{PolygonMode, State};
use crate::texel::TexelFormat;
use crate::usage::Usage;
use std::collections::BTreeSet;

struct Needs<'a> {
    case: &'a Case,
    all: BTreeSet<Requirement>,
}

pub(crate) fn of(case: &Case) -> BTreeSet<Requirement> {
    let mut needs = Needs { case, all: case.plan.requirements.clone() };
    for (buffer, usages) in case.plan.image_usages() {
        case.plan.buffers[buffer].image.iter().for_each(|image| needs.image(image, &usages));
    }
    case.plan.pipelines.iter().for_each(|pipeline| needs.pipeline(pipeline));
    case.plan.steps.iter().for_each(|step| needs.step(step));
    needs.all
}

impl Needs<'_> {
    fn limit(&mut self, name: &str, at_least: impl Into<u64>) {
        self.all.extend(Requirement::limit(name, at_least.into()));
    }

    fn feature(&mut self, name: &str) {
        self.all.insert(Requirement::feature(name));
    }

    fn has_stage(&self, pipeline: &Pipeline, stage: Stage) -> bool {
        pipeline.modules.iter().any(|&module| self.case.plan.modules[module].stage == stage)
    }

    fn image(&mut self, image: &Image, usages: &BTreeSet<Usage>) {
        let [width, height, depth] = image.extent;
        self.limit(&format!("maxImageDimension{}D", image.dimensions), width.max(height).max(depth));
        self.limit("maxImageArrayLayers", image.layers);
        // VUID-VkImageCreateInfo-usage-00968
        if image.samples > 1 && usages.contains(&Usage::Storage) {
            self.feature("shaderStorageImageMultisample");
        }
    }

    fn pipeline(&mut self, pipeline: &Pipeline) {
        pipeline.descriptors().for_each(|descriptor| self.descriptor(descriptor));
        let (mut sampled, mut storage, mut samplers) = (0u32, 0u32, 0u32);
        for descriptor in pipeline.descriptors() {
            // Texel buffers count against the limits on images.
            let has_texels = descriptor.image_view().is_some() || descriptor.texel_format().is_some();
            sampled += u32::from(has_texels && !descriptor.is_storage());
            storage += u32::from(has_texels && descriptor.is_storage());
            samplers += u32::from(descriptor.sampler().is_some());
        }
        self.limit("maxPerStageDescriptorSampledImages", sampled);
        self.limit("maxPerStageDescriptorStorageImages", storage);
        self.limit("maxPerStageDescriptorSamplers", samplers);
        // VUID-VkPipelineShaderStageCreateInfo-stage-02091, 02092
        if self.has_stage(pipeline, Stage::Mesh) {
            self.feature("VkPhysicalDeviceMeshShaderFeaturesEXT.meshShader");
        }
        if self.has_stage(pipeline, Stage::Task) {
            self.feature("VkPhysicalDeviceMeshShaderFeaturesEXT.taskShader");
        }
        if let Some(graphics) = &pipeline.graphics {
            self.graphics(graphics);
        }
    }

    fn descriptor(&mut self, descriptor: &Descriptor) {
        if let Some(range) = descriptor.range() {
            let seen = range.bytes(self.case.data.contents[range.buffer].len()).len() as u64;
            match descriptor.texel_format().and_then(TexelFormat::named) {
                Some(format) => self.limit("maxTexelBufferElements", seen / format.bytes() as u64),
                None if descriptor.is_storage() => self.limit("maxStorageBufferRange", seen),
                None => self.limit("maxUniformBufferRange", seen),
            }
        }
        if let Some(view) = descriptor.image_view().filter(|view| view.kind.is_cube()) {
            let side = self.case.plan.buffers[view.buffer].image.as_ref().map_or(0, |image| image.extent[0]);
            self.limit("maxImageDimensionCube", side);
            // VUID-VkImageViewCreateInfo-viewType-01004
            if view.kind == ViewKind::CubeArray {
                self.feature("imageCubeArray");
            }
        }
        if let Some(sampler) = descriptor.sampler() {
            self.sampler(sampler);
        }
    }

    fn sampler(&mut self, sampler: &Sampler) {
        self.limit("maxSamplerLodBias", sampler.lod_bias.abs().ceil() as u64);
        // VUID-VkSamplerCreateInfo-addressModeU-01079
        if sampler.address_modes.contains(&AddressMode::MirrorClampToEdge) {
            let extension = Requirement::Extension("VK_KHR_sampler_mirror_clamp_to_edge".into());
            self.all.insert(Requirement::AnyOf(vec![Requirement::feature("samplerMirrorClampToEdge"), extension]));
        }
    }

    fn graphics(&mut self, graphics: &Graphics) {
        self.limit("maxFramebufferWidth", graphics.extent[0]);
        self.limit("maxFramebufferHeight", graphics.extent[1]);
        self.limit("maxTessellationPatchSize", graphics.patch_control_points);
        let colors = graphics.colors.iter().map(|color| u64::from(color.location) + 1);
        self.limit("maxColorAttachments", colors.max().unwrap_or(0));
        let locations = graphics.attributes.iter().map(|attribute| u64::from(attribute.location) + 1);
        self.limit("maxVertexInputAttributes", locations.max().unwrap_or(0));
        self.limit("maxVertexInputBindings", graphics.attributes.len() as u64);
        for attribute in &graphics.attributes {
            self.limit("maxVertexInputAttributeOffset", attribute.offset);
            self.limit("maxVertexInputBindingStride", attribute.stride);
        }
        self.state(&graphics.state);
    }

    fn state(&mut self, state: &State) {
        let rasterization = &state.rasterization;
        let features = [
            ("depthClamp", rasterization.clamps_depth),
            ("fillModeNonSolid", rasterization.polygon_mode != PolygonMode::Fill),
            ("depthBiasClamp", rasterization.depth_bias.is_some_and(|bias| bias.clamp != 0.0)),
            ("wideLines", rasterization.line_width != 1.0),
            ("depthBounds", state.depth_bounds.is_some()),
            ("dualSrcBlend", state.blend.is_some_and(|blend| blend.has_second_source())),
            ("logicOp", state.logic_op.is_some()),
        ];
        features.into_iter().filter(|(_, is_used)| *is_used).for_each(|(name, _)| self.feature(name));
        let viewport = state.viewport.map(|viewport| viewport.depths);
        viewport.into_iter().chain(state.depth_bounds).flatten().for_each(|depth| self.depth(depth));
    }

    /// VUID-VkViewport-minDepth-01234, VUID-VkClearDepthStencilValue-depth-00022
    fn depth(&mut self, depth: f32) {
        if !(0.0..=1.0).contains(&depth) {
            self.all.insert(Requirement::Extension("VK_EXT_depth_range_unrestricted".into()));
        }
    }

    fn step(&mut self, step: &Step) {
        let (stage, groups) = match *step {
            Step::Dispatch { groups, .. } => ("Compute", groups),
            Step::DrawMeshTasks { pipeline, groups } => {
                let has_task = self.has_stage(&self.case.plan.pipelines[pipeline], Stage::Task);
                (if has_task { "Task" } else { "Mesh" }, groups)
            }
            Step::Clear { value: ClearValue::DepthStencil(depth, _), .. } => return self.depth(depth),
            // VUID-vkCmdBindIndexBuffer-indexType-08787
            Step::DrawVertices { vertices: Vertices { indices: Some(buffer), .. }, .. }
                if self.case.plan.buffers[buffer].layout.stride == 1 =>
            {
                return self.feature("indexTypeUint8");
            }
            _ => return,
        };
        let counts = groups.groups(self.case.data.rows);
        for (axis, count) in counts.into_iter().enumerate() {
            self.limit(&format!("max{stage}WorkGroupCount[{axis}]"), count);
        }
        if step.is_draw() {
            let total = counts.into_iter().map(u64::from).fold(1, u64::saturating_mul);
            self.limit(&format!("max{stage}WorkGroupTotalCount"), total);
        }
    }
}
