//! The fixed state of a graphics pipeline.

use super::target::Target;
use super::{CallError, failed, formats};
use ash::vk;
use cts_gen_model::graphics::Graphics;
use cts_gen_model::image::CompareOp;
use cts_gen_model::state::{Blend, Rasterization, State, Stencil, Viewport};

pub(super) fn compile(
    device: &ash::Device,
    flags: vk::PipelineCreateFlags,
    stages: &[vk::PipelineShaderStageCreateInfo],
    layout: vk::PipelineLayout,
    graphics: &Graphics,
    target: &Target,
) -> Result<vk::Pipeline, CallError> {
    let has = |flag| stages.iter().any(|stage| stage.stage == flag);
    let state = &graphics.state;
    let (bindings, attributes) = vertex_input(graphics);
    let vertex_input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&bindings)
        .vertex_attribute_descriptions(&attributes);
    let topology = vk::PrimitiveTopology::from_raw(graphics.topology as i32);
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
        .topology(topology)
        .primitive_restart_enable(state.restarts_primitives);
    let tessellation =
        vk::PipelineTessellationStateCreateInfo::default().patch_control_points(graphics.patch_control_points);
    let viewports = [viewport(graphics)];
    let scissors = [target.area];
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let rasterization = rasterization(&state.rasterization, has(vk::ShaderStageFlags::FRAGMENT));
    let multisample = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(target.samples());
    let depth_stencil = depth_stencil(graphics);
    // All are alike, so that `independentBlend` is not needed.
    let blends = vec![blend(state); target.colors.len()];
    let blend = vk::PipelineColorBlendStateCreateInfo::default()
        .logic_op_enable(state.logic_op.is_some())
        .logic_op(vk::LogicOp::from_raw(state.logic_op.map_or(0, |op| op as i32)))
        .attachments(&blends);
    let mut info = vk::GraphicsPipelineCreateInfo::default()
        .flags(flags)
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

fn viewport(graphics: &Graphics) -> vk::Viewport {
    let whole = Viewport { corner: [0.0; 2], size: graphics.extent.map(|side| side as f32), depths: [0.0, 1.0] };
    let Viewport { corner: [x, y], size: [width, height], depths: [min_depth, max_depth] } =
        graphics.state.viewport.unwrap_or(whole);
    vk::Viewport { x, y, width, height, min_depth, max_depth }
}

fn rasterization(state: &Rasterization, has_fragments: bool) -> vk::PipelineRasterizationStateCreateInfo<'static> {
    let bias = state.depth_bias.unwrap_or_default();
    vk::PipelineRasterizationStateCreateInfo::default()
        .rasterizer_discard_enable(state.discards.unwrap_or(!has_fragments))
        .depth_clamp_enable(state.clamps_depth)
        .polygon_mode(vk::PolygonMode::from_raw(state.polygon_mode as i32))
        .cull_mode(vk::CullModeFlags::from_raw(state.cull_mode as u32))
        .front_face(vk::FrontFace::from_raw(state.front_face as i32))
        .depth_bias_enable(state.depth_bias.is_some())
        .depth_bias_constant_factor(bias.constant)
        .depth_bias_clamp(bias.clamp)
        .depth_bias_slope_factor(bias.slope)
        .line_width(state.line_width)
}

fn depth_stencil(graphics: &Graphics) -> vk::PipelineDepthStencilStateCreateInfo<'static> {
    let (Some(depth), state) = (&graphics.depth, &graphics.state) else { return Default::default() };
    let [front, back] = state.stencil.unwrap_or_default().map(stencil);
    let [least, most] = state.depth_bounds.unwrap_or_default();
    vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(depth.test.is_some())
        .depth_write_enable(depth.is_written)
        .depth_compare_op(compare_op(depth.test.unwrap_or(CompareOp::Always)))
        .depth_bounds_test_enable(state.depth_bounds.is_some())
        .min_depth_bounds(least)
        .max_depth_bounds(most)
        .stencil_test_enable(state.stencil.is_some())
        .front(front)
        .back(back)
}

fn stencil(face: Stencil) -> vk::StencilOpState {
    let Stencil { compare_mask, write_mask, reference, .. } = face;
    let [fail_op, pass_op, depth_fail_op] =
        [face.fail, face.pass, face.depth_fail].map(|op| vk::StencilOp::from_raw(op as i32));
    let compare_op = compare_op(face.compare);
    vk::StencilOpState { fail_op, pass_op, depth_fail_op, compare_op, compare_mask, write_mask, reference }
}

fn blend(state: &State) -> vk::PipelineColorBlendAttachmentState {
    let Blend { color, alpha } = state.blend.unwrap_or_default();
    let unwritten = vk::ColorComponentFlags::from_raw(state.unwritten_components);
    vk::PipelineColorBlendAttachmentState::default()
        .blend_enable(state.blend.is_some())
        .src_color_blend_factor(vk::BlendFactor::from_raw(color.source as i32))
        .dst_color_blend_factor(vk::BlendFactor::from_raw(color.destination as i32))
        .color_blend_op(vk::BlendOp::from_raw(color.op as i32))
        .src_alpha_blend_factor(vk::BlendFactor::from_raw(alpha.source as i32))
        .dst_alpha_blend_factor(vk::BlendFactor::from_raw(alpha.destination as i32))
        .alpha_blend_op(vk::BlendOp::from_raw(alpha.op as i32))
        .color_write_mask(vk::ColorComponentFlags::RGBA & !unwritten)
}

pub(super) fn compare_op(compare: CompareOp) -> vk::CompareOp {
    vk::CompareOp::from_raw(compare as i32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use cts_gen_model::enumerant::Enumerant;
    use cts_gen_model::graphics::Topology;
    use cts_gen_model::image::{AddressMode, Border, Filter};
    use cts_gen_model::state::{BlendFactor, BlendOp, FrontFace, LogicOp, PolygonMode, StencilOp};

    #[test]
    fn each_enumerant_has_the_number_that_ash_gives_its_name() {
        macro_rules! check {
            ($($own:ident: $raw:ident),*) => {$(
                for &(name, value) in $own::ALL {
                    assert_eq!(format!("{:?}", vk::$raw::from_raw(value as i32)), name.to_uppercase());
                }
            )*};
        }
        check!(Topology: PrimitiveTopology, CompareOp: CompareOp, PolygonMode: PolygonMode, FrontFace: FrontFace);
        check!(StencilOp: StencilOp, BlendFactor: BlendFactor, BlendOp: BlendOp, LogicOp: LogicOp);
        check!(Filter: Filter, Filter: SamplerMipmapMode, AddressMode: SamplerAddressMode, Border: BorderColor);
    }
}
