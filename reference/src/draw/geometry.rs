//! The vertex, tessellation and geometry stages.

use super::pipeline::Pipeline;
use super::vertex::{Outputs, Primitive, Values, built_in};
use crate::Error;
use crate::context::Context;
use crate::image::texel;
use crate::machine::{Invocations, Yield};
use crate::ops::Interval;
use cts_gen_model::Allowed;
use cts_gen_model::float::FloatFormat;
use cts_gen_model::graphics::Topology;
use cts_gen_model::pipeline::Stage;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::{Port, Rate, Slot, components_of};
use spirv::{BuiltIn, ExecutionMode};

/// One for each invocation of a stage that gives one vertex.
fn vertices_of(context: &Context, yields: &[Yield]) -> Vec<Values> {
    let outputs = Outputs::of(context);
    yields.iter().flat_map(|own| &own.variables).map(|variables| outputs.at(variables, Rate::Single, 0)).collect()
}

fn has_mode(context: &Context, mode: ExecutionMode) -> bool {
    context.module.has_mode(&context.shader.entry, mode)
}

impl Pipeline<'_> {
    /// Gives what reaches the rasterizer.
    pub fn vertex_stages(&mut self, count: u32) -> Result<Vec<Primitive>, Error> {
        let context = self.stage(Stage::Vertex).ok_or_else(|| Error::Invalid("the draw has no vertex stage".into()))?;
        let inputs = self.feed(context, count as usize, |vertex, _, port| self.vertex_input(vertex, port))?;
        let vertices = vertices_of(context, &self.run_stage(context, Invocations::Rows(count), &inputs)?);
        let size = match self.graphics.topology {
            Topology::PointList => 1,
            Topology::LineList => 2,
            Topology::TriangleList => 3,
            Topology::PatchList => self.graphics.patch_control_points as usize,
            other => return Err(Error::Unknown(format!("the topology {other:?}"))),
        };
        let assembled = |(vertices, number): (&[Values], u64)| Primitive {
            vertices: vertices.to_vec(),
            own: built_in(BuiltIn::PrimitiveId, &[number]).collect(),
        };
        let mut primitives: Vec<Primitive> = vertices.chunks_exact(size).zip(0..).map(assembled).collect();
        if let Some((control, evaluation)) = self.stage(Stage::TessControl).zip(self.stage(Stage::TessEval)) {
            let patches = self.control(control, &primitives)?;
            primitives = self.tessellate([control, evaluation], patches)?;
        }
        match self.stage(Stage::Geometry) {
            Some(geometry) => self.geometry(geometry, &primitives),
            None => Ok(primitives),
        }
    }

    fn vertex_input(&self, vertex: usize, port: &Port) -> Option<Allowed> {
        use BuiltIn::{BaseInstance, BaseVertex, DrawIndex, InstanceIndex, VertexIndex};
        match port.slot {
            Slot::BuiltIn(VertexIndex, _) => Some(Allowed::Exact(vertex as u64)),
            Slot::BuiltIn(InstanceIndex | BaseInstance | BaseVertex | DrawIndex, _) => Some(Allowed::Exact(0)),
            Slot::BuiltIn(..) => None,
            Slot::Location { location, component } => {
                let attribute = self.graphics.attributes.iter().find(|attribute| attribute.location == location)?;
                let buffer = &self.execution.buffers[attribute.buffer];
                let fields = buffer.values.chunks(buffer.layout.element.len()).nth(vertex)?;
                let fields: Vec<Allowed> = fields.iter().map(|bits| Allowed::Exact(*bits)).collect();
                let place = (component / components_of(port.scalar)) as usize;
                // Vulkan, "Vertex Input Extraction": 64-bit components have no defaults.
                let is_undefined = port.scalar.width() == 64 && place >= fields.len();
                Some(if is_undefined {
                    Allowed::Any
                } else {
                    texel::decode(&attribute.format, &fields, port.scalar)[place].clone()
                })
            }
        }
    }

    fn control(&mut self, context: &Context, patches: &[Primitive]) -> Result<Vec<Primitive>, Error> {
        let size = context.shader.mode_number(ExecutionMode::OutputVertices).unwrap_or(1).max(1) as usize;
        let value = |invocation: usize, vertex, port: &Port| {
            patches[invocation / size].value_in(invocation % size, vertex, port)
        };
        let inputs = self.feed(context, patches.len() * size, value)?;
        let yields = self.run_stage(context, Invocations::Workgroups([patches.len() as u32, 1, 1]), &inputs)?;
        let outputs = Outputs::of(context);
        let patch = |(variables, before): (_, &Primitive)| Primitive {
            vertices: (0..size).map(|vertex| outputs.at(variables, Rate::Vertex, vertex)).collect(),
            own: outputs.at(variables, Rate::Single, 0).into_iter().chain(before.own.clone()).collect(),
        };
        Ok(yields.iter().flat_map(|own| &own.variables).zip(patches).map(patch).collect())
    }

    /// Only at levels of 1 does Vulkan say which triangles there are: one, with the domain's corners.
    fn tessellate(
        &mut self,
        [control, context]: [&Context; 2],
        patches: Vec<Primitive>,
    ) -> Result<Vec<Primitive>, Error> {
        let has = |mode| has_mode(control, mode) || has_mode(context, mode);
        if !has(ExecutionMode::Triangles) || has(ExecutionMode::PointMode) || has(ExecutionMode::SpacingFractionalEven)
        {
            return Err(Error::Unknown("tessellation, other than of triangles with equal or odd spacing".into()));
        }
        let mut kept = Vec::new();
        for patch in patches {
            let level = |name, place| {
                let value = patch.own.get(&Slot::BuiltIn(name, place)).unwrap_or(&Allowed::Any);
                Interval::spanned_by(value, Scalar::Float(FloatFormat::F32))
            };
            let outer = [0, 1, 2].map(|edge| level(BuiltIn::TessLevelOuter, edge));
            if outer.iter().any(|level| level.high <= 0.0) {
                continue;
            }
            if outer.iter().any(|level| level.low <= 0.0 || level.high > 1.0)
                || level(BuiltIn::TessLevelInner, 0).high > 1.0
            {
                return Err(Error::Unknown("the triangles of a patch whose levels are not 1".into()));
            }
            kept.push(patch);
        }
        // Vulkan, "Tessellator Vertex Winding Order": u, v, w is clockwise.
        let (first, turn) = (self.liberties.first_corner, if has(ExecutionMode::VertexOrderCcw) { 2 } else { 1 });
        let value = |invocation: usize, vertex, port: &Port| match port.slot {
            Slot::BuiltIn(BuiltIn::TessCoord, axis) => {
                let is_own = (first + invocation % 3 * turn) % 3 == axis as usize;
                Some(Allowed::Exact(f32::from(is_own).to_bits().into()))
            }
            _ => kept[invocation / 3].value_in(0, vertex, port),
        };
        let inputs = self.feed(context, 3 * kept.len(), value)?;
        let vertices =
            vertices_of(context, &self.run_stage(context, Invocations::Rows(3 * kept.len() as u32), &inputs)?);
        let triangle = |(vertices, mut patch): (&[Values], Primitive)| {
            patch.own.retain(|slot, _| *slot == Slot::BuiltIn(BuiltIn::PrimitiveId, 0));
            Primitive { vertices: vertices.to_vec(), own: patch.own }
        };
        Ok(vertices.chunks_exact(3).zip(kept).map(triangle).collect())
    }

    fn geometry(&mut self, context: &Context, primitives: &[Primitive]) -> Result<Vec<Primitive>, Error> {
        let count = context.shader.mode_number(ExecutionMode::Invocations).unwrap_or(1).max(1) as usize;
        let value = |invocation: usize, vertex, port: &Port| {
            primitives[invocation / count].value_in(invocation % count, vertex, port)
        };
        let inputs = self.feed(context, primitives.len() * count, value)?;
        let yields = self.run_stage(context, Invocations::Rows((primitives.len() * count) as u32), &inputs)?;
        let most = context.shader.mode_number(ExecutionMode::OutputVertices).unwrap_or(0) as usize;
        if yields.iter().any(|own| own.strips.iter().map(Vec::len).sum::<usize>() > most) {
            return Err(Error::Invalid(format!("the geometry stage emits more than its {most} vertices")));
        }
        let size = match () {
            () if has_mode(context, ExecutionMode::OutputTriangleStrip) => 3,
            () if has_mode(context, ExecutionMode::OutputLineStrip) => 2,
            () => 1,
        };
        let (outputs, mut emitted) = (Outputs::of(context), Vec::new());
        for strip in yields.iter().flat_map(|own| &own.strips) {
            for (number, window) in strip.windows(size).enumerate() {
                let mut vertices: Vec<Values> = window.iter().map(|one| outputs.at(one, Rate::Single, 0)).collect();
                // Vulkan, "Triangle Strips": all face one way.
                if size == 3 && number % 2 == 1 {
                    vertices.swap(1, 2);
                }
                emitted.push(Primitive { vertices, own: Values::new() });
            }
        }
        Ok(emitted)
    }
}
