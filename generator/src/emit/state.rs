//! The part of `NAME.json` that describes the fixed state which an Amber script has changed.

use cts_gen_model::enumerant::Enumerant;
use cts_gen_model::state as model;
use serde::Serialize;

#[derive(Serialize)]
pub struct State {
    primitive_restart: bool,
    viewport: Option<Viewport>,
    rasterizer_discard: Option<bool>,
    depth_clamp: bool,
    polygon_mode: &'static str,
    cull_mode: &'static str,
    front_face: &'static str,
    depth_bias: Option<DepthBias>,
    line_width: f32,
    depth_bounds: Option<[f32; 2]>,
    stencil: Option<[Stencil; 2]>,
    color_blend: Option<Equation>,
    alpha_blend: Option<Equation>,
    logic_op: Option<&'static str>,
    color_write_mask: u32,
}

#[derive(Serialize)]
struct Viewport {
    corner: [f32; 2],
    size: [f32; 2],
    depths: [f32; 2],
}

#[derive(Serialize)]
struct DepthBias {
    constant: f32,
    clamp: f32,
    slope: f32,
}

#[derive(Serialize)]
struct Stencil {
    fail_op: &'static str,
    pass_op: &'static str,
    depth_fail_op: &'static str,
    compare_op: &'static str,
    compare_mask: u32,
    write_mask: u32,
    reference: u32,
}

#[derive(Serialize)]
struct Equation {
    source: &'static str,
    destination: &'static str,
    op: &'static str,
}

impl State {
    pub fn new(state: &model::State) -> Self {
        let rasterization = &state.rasterization;
        let bias = |model::DepthBias { constant, clamp, slope }| DepthBias { constant, clamp, slope };
        Self {
            primitive_restart: state.restarts_primitives,
            viewport: state.viewport.map(|model::Viewport { corner, size, depths }| Viewport { corner, size, depths }),
            rasterizer_discard: rasterization.discards,
            depth_clamp: rasterization.clamps_depth,
            polygon_mode: rasterization.polygon_mode.name(),
            cull_mode: rasterization.cull_mode.name(),
            front_face: rasterization.front_face.name(),
            depth_bias: rasterization.depth_bias.map(bias),
            line_width: rasterization.line_width,
            depth_bounds: state.depth_bounds,
            stencil: state.stencil.map(|faces| faces.map(Stencil::new)),
            color_blend: state.blend.map(|blend| Equation::new(blend.color)),
            alpha_blend: state.blend.map(|blend| Equation::new(blend.alpha)),
            logic_op: state.logic_op.map(Enumerant::name),
            color_write_mask: 0xf & !state.unwritten_components,
        }
    }
}

impl Stencil {
    fn new(face: model::Stencil) -> Self {
        Self {
            fail_op: face.fail.name(),
            pass_op: face.pass.name(),
            depth_fail_op: face.depth_fail.name(),
            compare_op: face.compare.name(),
            compare_mask: face.compare_mask,
            write_mask: face.write_mask,
            reference: face.reference,
        }
    }
}

impl Equation {
    fn new(equation: model::Equation) -> Self {
        Self { source: equation.source.name(), destination: equation.destination.name(), op: equation.op.name() }
    }
}
