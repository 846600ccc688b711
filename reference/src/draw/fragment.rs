//! The fragment stage: its quads and their inputs, and what its outputs make of the attachments.

use super::pipeline::Pipeline;
use super::raster::{Coverage, Triangle};
use super::vertex::{Outputs, Primitive, Values};
use crate::Error;
use crate::context::Context;
use crate::image::{floats_around, texel};
use crate::machine::{Fragment, Invocations};
use crate::ops::Interval;
use cts_gen_model::Allowed;
use cts_gen_model::float::FloatFormat;
use cts_gen_model::pipeline::Stage;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::{Interpolation, Port, Rate, Slot, components_of};
use spirv::{BuiltIn, ExecutionMode, StorageClass};

/// The most invocations, helpers included.
const MOST_FRAGMENTS: usize = 1 << 17;
/// The relative error of interpolating in 16 bits.
const NARROW_ERROR: f64 = 1.0 / 128.0;
const F32: Scalar = Scalar::Float(FloatFormat::F32);

#[derive(Clone, Copy)]
struct Pixel {
    at: [i32; 2],
    primitive: usize,
    coverage: Coverage,
}

impl Pixel {
    fn centre(self) -> [f64; 2] {
        self.at.map(|index| f64::from(index) + 0.5)
    }
}

impl Pipeline<'_> {
    pub fn shade(&mut self, context: &Context, primitives: &[Primitive]) -> Result<(), Error> {
        let triangles = primitives.iter().map(|primitive| Triangle::new(primitive, self.graphics.extent));
        let triangles = triangles.collect::<Result<Vec<_>, _>>()?;
        let pixels = self.quads(&triangles)?;
        if self.has_stores(Stage::Fragment) && pixels.iter().any(|pixel| pixel.coverage == Coverage::Doubtful) {
            return Err(Error::Unknown("whether a fragment at the very edge of a triangle stores".into()));
        }
        let value = |invocation: usize, _, port: &Port| {
            let pixel = pixels[invocation];
            input(&primitives[pixel.primitive], &triangles[pixel.primitive], pixel, port)
        };
        let mut inputs = self.feed(context, pixels.len(), value)?;
        let fragment =
            |pixel: &Pixel| Fragment { primitive: pixel.primitive, is_helper: pixel.coverage == Coverage::Outside };
        inputs.fragments = pixels.iter().map(fragment).collect();
        let yields = self.run_stage(context, Invocations::Rows(pixels.len() as u32), &inputs)?;

        let (outputs, locations) = (Outputs::of(context), context.shader.locations(StorageClass::Output));
        let has_mode = |mode| context.module.has_mode(&context.shader.entry, mode);
        // Early tests write the depth before the shader can discard or replace it.
        let is_early = has_mode(ExecutionMode::EarlyFragmentTests);
        let replaces_depth = context.shader.writes_built_in(BuiltIn::FragDepth) && !is_early;
        let graphics = self.graphics;
        for (pixel, own) in pixels.iter().zip(yields).filter(|(pixel, _)| pixel.coverage != Coverage::Outside) {
            let values = own.variables.as_ref().map(|variables| outputs.at(variables, Rate::Single, 0));
            let is_covered = pixel.coverage == Coverage::Inside;
            let is_sure = is_covered && !own.may_be_discarded;
            if values.as_ref().is_some_and(|values| values.contains_key(&Slot::BuiltIn(BuiltIn::SampleMask, 0))) {
                return Err(Error::Unknown("the built-in SampleMask as an output".into()));
            }
            for (attachment, values) in graphics.colors.iter().filter_map(|one| Some((one, values.as_ref()?))) {
                let location = locations.iter().find(|location| location.number == attachment.location);
                let scalar = location.map_or(F32, |location| location.scalar);
                self.write(attachment.buffer, *pixel, (&colour(values, attachment.location, scalar), scalar), is_sure);
            }
            if let Some(attachment) = graphics.depth.as_ref().filter(|_| values.is_some() || is_early) {
                let triangle = &triangles[pixel.primitive];
                let depth = match values.filter(|_| replaces_depth) {
                    Some(values) => values[&Slot::BuiltIn(BuiltIn::FragDepth, 0)].clone(),
                    None => floats_around(triangle.linear(triangle.depths, pixel.centre()), FloatFormat::F32),
                };
                self.write(attachment.buffer, *pixel, (&[within_range(depth)], F32), is_sure || is_early && is_covered);
            }
        }
        Ok(())
    }

    /// Every quad that has a pixel which may be covered, triangle by triangle.
    fn quads(&self, triangles: &[Triangle]) -> Result<Vec<Pixel>, Error> {
        let (mut pixels, origin) = (Vec::new(), self.liberties.quad_origin);
        for (primitive, triangle) in triangles.iter().enumerate() {
            let spans = [0, 1].map(|axis| triangle.span(axis, self.graphics.extent[axis]));
            let starts =
                |axis: usize| (spans[axis].0 - ((spans[axis].0 + origin[axis]) & 1)..=spans[axis].1).step_by(2);
            let pixel = |at: [i32; 2]| {
                let outside = Pixel { at, primitive, coverage: Coverage::Outside };
                let is_near = (0..2).all(|axis| (spans[axis].0..=spans[axis].1).contains(&at[axis]));
                if is_near { Pixel { coverage: triangle.coverage(outside.centre()), ..outside } } else { outside }
            };
            for (x, y) in starts(1).flat_map(|y| starts(0).map(move |x| (x, y))) {
                let quad = [[x, y], [x + 1, y], [x, y + 1], [x + 1, y + 1]].map(pixel);
                pixels.extend(quad.into_iter().filter(|_| quad.iter().any(|one| one.coverage != Coverage::Outside)));
            }
            if pixels.len() > MOST_FRAGMENTS {
                return Err(Error::Limit(format!("the draw is past the limit of {MOST_FRAGMENTS} fragments")));
            }
        }
        Ok(pixels)
    }

    /// Unless it `is_sure`, the pixel may also keep what it has.
    fn write(&mut self, index: usize, pixel: Pixel, (components, scalar): (&[Allowed], Scalar), is_sure: bool) {
        let (Some(picture), Some(written)) = (&self.execution.buffers[index].picture, &mut self.results.buffers[index])
        else {
            return;
        };
        let fields = texel::encode(&picture.image.format, components, scalar);
        let start = fields.len() * (pixel.at[1] as usize * self.graphics.extent[0] as usize + pixel.at[0] as usize);
        for (place, value) in (start..).zip(fields) {
            let value = if is_sure { value } else { value.union(&written.values.get(place)) };
            written.values.set(place, value);
            written.stored[place] = true;
        }
    }
}

fn input(primitive: &Primitive, triangle: &Triangle, pixel: Pixel, port: &Port) -> Option<Allowed> {
    let (centre, float) = (pixel.centre(), |values| Some(floats_around(values, FloatFormat::F32)));
    match port.slot {
        Slot::BuiltIn(BuiltIn::FragCoord, axis @ (0 | 1)) => return float(Interval::point(centre[axis as usize])),
        Slot::BuiltIn(BuiltIn::FragCoord, 2) => return float(triangle.linear(triangle.depths, centre)),
        Slot::BuiltIn(BuiltIn::FragCoord, _) => return float(triangle.linear(triangle.nearness, centre)),
        Slot::BuiltIn(BuiltIn::FrontFacing, _) => return Some(triangle.faces_front()),
        Slot::BuiltIn(BuiltIn::HelperInvocation, _) => {
            return Some(Allowed::Exact((pixel.coverage == Coverage::Outside).into()));
        }
        Slot::BuiltIn(BuiltIn::Layer | BuiltIn::ViewportIndex | BuiltIn::SampleId, _) => {
            return Some(Allowed::Exact(0));
        }
        _ if let Some(own) = primitive.own.get(&port.slot) => return Some(own.clone()),
        _ => {}
    }
    let corners = [0, 1, 2].map(|corner| primitive.vertices[corner].get(&port.slot));
    let (Some(format), false) = (port.scalar.format(), port.interpolation == Interpolation::Flat) else {
        return corners[0].cloned();
    };
    let values = [corners[0]?, corners[1]?, corners[2]?].map(|value| Interval::spanned_by(value, port.scalar));
    let own = match port.interpolation {
        _ if port.is_off_centre && pixel.coverage != Coverage::Inside => Interval::UNBOUNDED,
        Interpolation::Linear => triangle.linear(values, centre),
        _ => triangle.in_perspective(values, centre),
    };
    let largest = values.iter().chain([&own]).map(|value| value.most()).fold(0.0, f64::max);
    let is_narrow = format.width() == 16 || port.is_relaxed;
    Some(floats_around(own.widened(if is_narrow { NARROW_ERROR * largest } else { 0.0 }), format))
}

/// A component that no output has is undefined.
fn colour(values: &Values, location: u32, scalar: Scalar) -> [Allowed; 4] {
    let slot = |place: usize| Slot::Location { location, component: place as u32 * components_of(scalar) };
    std::array::from_fn(|place| values.get(&slot(place)).cloned().unwrap_or(Allowed::Any))
}

/// Without a clamp, a depth outside 0 to 1 is undefined (Vulkan, "Depth Clamping and Range Adjustment").
fn within_range(depth: Allowed) -> Allowed {
    let values = Interval::spanned_by(&depth, F32);
    if values.low >= 0.0 && values.high <= 1.0 { depth } else { Allowed::Any }
}
