//! Runs the stages of a graphics pipeline in turn, with what lies between them.
//!
//! ```text
//! attributes ─ vertex ─ [tessellation] ─ [geometry] ─┬─ triangles ─ raster ─ fragment ─ attachments
//!                               [task] ─ mesh ───────┘
//! ```

mod fragment;
mod geometry;
mod mesh;
mod pipeline;
mod raster;
mod vertex;

use crate::Error;
use crate::context::Context;
use crate::execution::{Execution, Results};
use cts_gen_model::graphics::Graphics;
use cts_gen_model::pipeline::Stage;
use pipeline::Pipeline;
use spirv::Capability;

/// What Vulkan leaves to the device. Each way is evaluated, and the results are joined.
#[derive(Clone, Copy, Default)]
struct Liberties {
    /// Which corner of a tessellated triangle comes first.
    first_corner: usize,
    /// Whether quads begin at odd columns, and at odd rows.
    quad_origin: [i32; 2],
}

pub(crate) fn run(stages: &[&Context], execution: &Execution, graphics: &Graphics) -> Result<Results, Error> {
    let find = |stage| stages.iter().find(|context| context.shader.entry.stage() == Some(stage));
    let uses_quads = find(Stage::Fragment).is_some_and(|Context { module, .. }| {
        module.has_derivatives()
            || module.ir.capabilities.iter().any(|one| one.operands == [Capability::GroupNonUniformQuad.into()])
    });
    let count = |applies: bool, ways: usize| if applies && execution.takes_all_ways { ways } else { 1 };
    let once = |liberties| Pipeline::new(stages, execution, graphics, liberties).run();
    let mut all = once(Liberties::default())?;
    for first_corner in 0..count(find(Stage::TessEval).is_some(), 3) {
        for origin in (0..count(uses_quads, 4) as i32).skip(usize::from(first_corner == 0)) {
            let mut other = once(Liberties { first_corner, quad_origin: [origin & 1, origin >> 1] })?;
            // No known device has odd quads, whose helpers lie outside the framebuffer. What they spoil is unconstrained.
            if origin != 0 {
                other.undefined.clear();
            }
            all.join(other);
        }
    }
    Ok(all)
}
