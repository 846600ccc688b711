//! The pixels that a triangle covers, and what is interpolated there (Vulkan, "Basic Polygon Rasterization").
//!
//! The rules of rasterization are not under test. A pixel whose centre is near an edge may or may not be covered.

use super::vertex::Primitive;
use crate::Error;
use crate::image::FIXED_FUNCTION_ERROR;
use crate::ops::Interval;
use cts_gen_model::Allowed;
use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::Slot;
use spirv::BuiltIn;

/// Of a pixel: what the least `subPixelPrecisionBits` keeps of a position.
const SUB_PIXEL: f64 = 1.0 / 16.0;
/// The steps of arithmetic in setting up a plane, evaluating it, and correcting it for perspective.
const STEPS: f64 = 8.0;
/// The most that a corner may be in doubt, in pixels.
const MOST_DOUBT: f64 = 0.5;
const F32: Scalar = Scalar::Float(FloatFormat::F32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Coverage {
    Outside,
    Doubtful,
    Inside,
}

pub(super) struct Triangle {
    /// In pixels.
    corners: [[f64; 2]; 3],
    /// How far a device's corners may lie from them.
    doubt: f64,
    /// Twice the signed area.
    area: f64,
    pub depths: [Interval; 3],
    /// The reciprocal of each corner's w.
    pub nearness: [Interval; 3],
}

impl Triangle {
    pub fn new(primitive: &Primitive, extent: [u32; 2]) -> Result<Self, Error> {
        let unknown = |what: &str| Error::Unknown(format!("how to rasterize {what}"));
        let vertices: &[_; 3] = primitive.vertices[..].try_into().map_err(|_| unknown("points and lines"))?;
        for (slot, value) in vertices.iter().chain([&primitive.own]).flatten() {
            match slot {
                Slot::BuiltIn(BuiltIn::Layer | BuiltIn::ViewportIndex, _) if value.exact() != Some(0) => {
                    return Err(unknown("into another layer or viewport"));
                }
                // glslang declares both in every block of built-ins. They take effect only if they are written.
                Slot::BuiltIn(BuiltIn::ClipDistance | BuiltIn::CullDistance, _)
                    if !value.is_any() && Interval::spanned_by(value, F32).low < 0.0 =>
                {
                    return Err(unknown("a triangle with a negative clip or cull distance"));
                }
                _ => {}
            }
        }
        let zeros = [Interval::ZERO; 3];
        let mut own = Self { corners: [[0.0; 2]; 3], doubt: 0.0, area: 0.0, depths: zeros, nearness: zeros };
        for (corner, vertex) in vertices.iter().enumerate() {
            let part = |axis| vertex.get(&Slot::BuiltIn(BuiltIn::Position, axis)).unwrap_or(&Allowed::Any);
            let [x, y, z, w] = [0, 1, 2, 3].map(|axis| Interval::spanned_by(part(axis), F32));
            if ![x, y, z, w].iter().all(|part| part.is_bounded()) {
                return Err(unknown("a triangle whose Position is undefined"));
            }
            if w.low <= 0.0 || z.low < 0.0 || z.high > w.low {
                return Err(unknown("a triangle that the near or the far plane may clip"));
            }
            (own.depths[corner], own.nearness[corner]) = (z / w, Interval::point(1.0) / w);
            for (axis, clip) in [x, y].into_iter().enumerate() {
                let side = f64::from(extent[axis]);
                let pixels = (clip / w + Interval::point(1.0)) * Interval::point(side / 2.0);
                let is_kept =
                    pixels.is_point() && (pixels.low / SUB_PIXEL).fract() == 0.0 && libm::log2(w.low).fract() == 0.0;
                let snapping = if is_kept && (0.0..=side).contains(&pixels.low) { 0.0 } else { 2.0 * SUB_PIXEL };
                own.corners[corner][axis] = pixels.low;
                own.doubt = own.doubt.max(pixels.high - pixels.low + snapping);
            }
        }
        own.area = own.edge(0, own.corners[0]);
        if own.doubt > MOST_DOUBT { Err(unknown("a triangle whose Position is not pinned down")) } else { Ok(own) }
    }

    /// Twice the signed area between a point and the edge opposite a corner.
    fn edge(&self, corner: usize, [x, y]: [f64; 2]) -> f64 {
        let ([x1, y1], [x2, y2]) = (self.corners[(corner + 1) % 3], self.corners[(corner + 2) % 3]);
        (x1 - x) * (y2 - y) - (x2 - x) * (y1 - y)
    }

    fn edge_length(&self, corner: usize) -> f64 {
        let ([x1, y1], [x2, y2]) = (self.corners[(corner + 1) % 3], self.corners[(corner + 2) % 3]);
        ((x2 - x1) * (x2 - x1) + (y2 - y1) * (y2 - y1)).sqrt()
    }

    /// Whether a device might see it with no area, or turned over.
    fn is_sliver(&self) -> bool {
        self.area.abs() <= 2.0 * self.doubt * (0..3).map(|corner| self.edge_length(corner)).sum::<f64>()
    }

    /// Counter-clockwise is the front, where y points down.
    pub fn faces_front(&self) -> Allowed {
        if self.is_sliver() { Allowed::between(0, 1) } else { Allowed::Exact((self.area < 0.0).into()) }
    }

    /// The first and the last pixel that it may cover, along an axis of `side` pixels.
    pub fn span(&self, axis: usize, side: u32) -> (i32, i32) {
        let all = self.corners.iter().map(|corner| Interval::point(corner[axis])).reduce(Interval::hull);
        let Interval { low, high } = all.unwrap_or(Interval::ZERO).widened(self.doubt + SUB_PIXEL);
        ((low - 0.5).ceil().max(0.0) as i32, (high - 0.5).floor().min(f64::from(side) - 1.0) as i32)
    }

    pub fn coverage(&self, centre: [f64; 2]) -> Coverage {
        let inward = (0..3).map(|corner| self.edge(corner, centre) * self.area.signum() / self.edge_length(corner));
        let (least, margin) = (inward.fold(f64::INFINITY, f64::min), SUB_PIXEL + 2.0 * self.doubt);
        match () {
            () if self.area == 0.0 && self.doubt == 0.0 => Coverage::Outside,
            () if self.is_sliver() || least.abs() <= margin => Coverage::Doubtful,
            () if least > 0.0 => Coverage::Inside,
            () => Coverage::Outside,
        }
    }

    /// Without perspective. A device may evaluate the plane from the framebuffer's origin, and its error grows with that.
    pub fn linear(&self, values: [Interval; 3], [x, y]: [f64; 2]) -> Interval {
        if self.is_sliver() {
            return Interval::UNBOUNDED;
        }
        let weights = |point| [0, 1, 2].map(|corner| self.edge(corner, point) / self.area);
        let at = |point| {
            weights(point)
                .into_iter()
                .zip(values)
                .fold(Interval::ZERO, |sum, (weight, value)| sum + value * Interval::point(weight))
        };
        let (own, reach) = (at([x, y]), weights([x, y]).map(f64::abs).iter().sum::<f64>());
        let slopes = [at([x + 1.0, y]), at([x, y + 1.0])].map(|next| (next - own).most());
        let largest = values.iter().map(|value| value.most()).fold(0.0, f64::max);
        let rounding = STEPS * FIXED_FUNCTION_ERROR * (largest + slopes[0] * x.abs() + slopes[1] * y.abs());
        own.widened(rounding + 2.0 * self.doubt * reach * (slopes[0] + slopes[1]))
    }

    pub fn in_perspective(&self, values: [Interval; 3], centre: [f64; 2]) -> Interval {
        let scaled = std::array::from_fn(|corner| values[corner] * self.nearness[corner]);
        self.linear(scaled, centre) / self.linear(self.nearness, centre)
    }
}
