//! The fixed state of a graphics pipeline.

use super::target::Target;
use super::{CallError, failed, formats};
use ash::vk;
use cts_gen_model::graphics::{Graphics, ROW_PIXELS, Topology};
use cts_gen_model::image::CompareOp;

/// The state of a pipeline that gives none: a point or a one-vertex patch for each row, and nothing attached.
pub(super) fn for_rows(stages: vk::ShaderStageFlags) -> Graphics {
    let tessellates = stages.contains(vk::ShaderStageFlags::TESSELLATION_CONTROL);
    Graphics::new(ROW_PIXELS, if tessellates { Topology::PatchList } else { Topology::PointList })
}

pub(super) fn compile(
    device: &ash::Device,
    stages: &[vk::PipelineShaderStageCreateInfo],
    layout: vk::PipelineLayout,
    graphics: &Graphics,
    target: &Target,
) -> Result<vk::Pipeline, CallError> {
    let has = |flag| stages.iter().any(|stage| stage.stage == flag);
    let (bindings, attributes) = vertex_input(graphics);
    let vertex_input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&bindings)
        .vertex_attribute_descriptions(&attributes);
    let topology = vk::PrimitiveTopology::from_raw(graphics.topology as i32);
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology);
    let tessellation =
        vk::PipelineTessellationStateCreateInfo::default().patch_control_points(graphics.patch_control_points);
    let [width, height] = graphics.extent;
    let viewports = [vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0)];
    let scissors = [target.area];
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
        .rasterizer_discard_enable(!has(vk::ShaderStageFlags::FRAGMENT))
        .line_width(1.0);
    let multisample = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(target.samples());
    let depth_stencil = depth_stencil(graphics);
    // All are alike, so that `independentBlend` is not needed.
    let blend = vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA);
    let blends = vec![blend; target.colors.len()];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
    let mut info = vk::GraphicsPipelineCreateInfo::default()
        .stages(stages)
        .viewport_state(&viewport)
        .rasterization_state(&rasterization)
        .multisample_state(&multisample)
        .layout(layout)
        .render_pass(target.render_pass);
    if has(vk::ShaderStageFlags::VERTEX) {
        info = info.vertex_input_state(&vertex_input).input_assembly_state(&assembly);
    }
    if has(vk::ShaderStageFlags::TESSELLATION_CONTROL) {
        info = info.tessellation_state(&tessellation);
    }
    if graphics.depth.is_some() {
        info = info.depth_stencil_state(&depth_stencil);
    }
    if !blends.is_empty() {
        info = info.color_blend_state(&blend);
    }
    // SAFETY: `info` borrows what it points to, and the layout has every resource that the modules use.
    let pipelines = unsafe { device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
    Ok(pipelines.map_err(|(_, result)| failed("vkCreateGraphicsPipelines")(result))?[0])
}

fn vertex_input(
    graphics: &Graphics,
) -> (Vec<vk::VertexInputBindingDescription>, Vec<vk::VertexInputAttributeDescription>) {
    let (mut bindings, mut attributes) = (Vec::new(), Vec::new());
    for (binding, attribute) in (0..).zip(&graphics.attributes) {
        let input_rate =
            if attribute.is_per_instance { vk::VertexInputRate::INSTANCE } else { vk::VertexInputRate::VERTEX };
        let (location, format, offset) = (attribute.location, formats::raw(&attribute.format), attribute.offset);
        bindings.push(vk::VertexInputBindingDescription { binding, stride: attribute.stride, input_rate });
        attributes.push(vk::VertexInputAttributeDescription { location, binding, format, offset });
    }
    (bindings, attributes)
}

fn depth_stencil(graphics: &Graphics) -> vk::PipelineDepthStencilStateCreateInfo<'static> {
    let Some(depth) = &graphics.depth else { return Default::default() };
    vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(depth.test.is_some())
        .depth_write_enable(depth.is_written)
        .depth_compare_op(compare_op(depth.test.unwrap_or(CompareOp::Always)))
}

pub(super) fn compare_op(compare: CompareOp) -> vk::CompareOp {
    vk::CompareOp::from_raw(compare as i32)
}
