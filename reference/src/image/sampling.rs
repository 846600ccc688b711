//! The level of detail and the levels that a sample takes (Vulkan, "Normalized Texel Coordinate Operations").
//!
//! Coordinates are intervals, and are widened by the device's stated precision. Every choice that they then leave open
//! is allowed.

use super::cube::Face;
use super::filter::Place;
use super::{Colour, FIXED_FUNCTION_ERROR, any_of, floats_around, unconstrained};
use crate::ops::Interval;
use cts_gen_model::float::FloatFormat;
use cts_gen_model::float::power_of_two;
use cts_gen_model::image::{Filter, Image, Sampler, ViewKind};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Allowed, SamplingBits};
use std::f64::consts::SQRT_2;
use std::ops::RangeInclusive;

/// The least that `maxSamplerLodBias` may be.
const SURE_BIAS: f64 = 2.0;
/// Stands for the level of detail of a footprint that is a point.
const FAR_BELOW: f64 = -200.0;

pub(crate) struct Texture<'a> {
    pub image: &'a Image,
    pub kind: ViewKind,
    /// Those of all texels.
    pub values: &'a [u64],
    pub sampler: Sampler,
    /// The type of a component.
    pub scalar: Scalar,
    pub bits: SamplingBits,
}

/// One invocation's operands, after any projection.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub coordinate: [Interval; 3],
    pub layer: Interval,
    pub reference: Option<Interval>,
    pub offset: [i64; 3],
    pub detail: Detail,
    pub bias: Interval,
    pub min_lod: Interval,
}

#[derive(Clone, Copy)]
pub(crate) enum Detail {
    Level(Interval),
    /// Along x, and along y.
    Gradients([[Interval; 3]; 2]),
    /// The same, as they are taken between the invocations of a quad.
    Differences([[Interval; 3]; 2]),
}

impl Texture<'_> {
    pub fn sample(&self, request: &Request) -> Colour {
        let Some((places, lod)) = self.places(request).zip(self.clamped_lod(request)) else { return unconstrained() };
        let Sampler { mag_filter, min_filter, .. } = self.sampler;
        let filters = [(mag_filter, lod.low <= 0.0), (min_filter, lod.high > 0.0)];
        let mut filters: Vec<Filter> = filters.into_iter().filter_map(|(filter, is)| is.then_some(filter)).collect();
        filters.dedup();
        let level = self.level(lod);
        any_of(places.iter().flat_map(|place| filters.iter().map(|filter| self.across_levels(place, *filter, level))))
    }

    /// One component of four texels. With `offsets`, each is the first texel of a footprint of its own.
    pub fn gather(&self, request: &Request, component: usize, offsets: Option<[[i64; 3]; 4]>) -> Colour {
        let corners = offsets.unwrap_or([[0, 1, 0], [1, 1, 0], [1, 0, 0], [0, 0, 0]]);
        let of_place = |place: &Place| corners.map(|corner| self.gathered(place, corner)[component].clone());
        any_of(self.places(request).iter().flatten().map(of_place))
    }

    /// The level that a sample would take, and its level of detail before that is clamped.
    pub fn query_lod(&self, request: &Request) -> [Allowed; 2] {
        let float = |values: Interval| floats_around(values, FloatFormat::F32);
        let level = self.clamped_lod(request).map(|lod| self.level(lod));
        let level = level.map(|level| match self.sampler.mipmap_mode {
            Filter::Linear => float(level),
            Filter::Nearest => {
                let each = nearest(level).map(|level| float(Interval::point(level.into())));
                each.reduce(|all, one| all.union(&one)).unwrap_or(Allowed::Any)
            }
        });
        // Large ones "may be subject to implementation-specific maxima and minima".
        let lod = self.lod(request).filter(|lod| lod.most() < 15.0);
        [level, lod.map(float)].map(|value| value.unwrap_or(Allowed::Any))
    }

    /// One for each layer that it may be in. `None` where the result is poison or not pinned down.
    fn places(&self, request: &Request) -> Option<Vec<Place>> {
        let has_integer_border = self.sampler.border as u32 % 2 == 1;
        let is_matched = self.sampler.compare.is_some() == request.reference.is_some()
            && has_integer_border == self.image.format.numeric().is_integer()
            && (request.reference.is_none() || self.image.format.has_depth())
            && self.image.format.suits(self.scalar);
        let is_known = request.coordinate.iter().chain([&request.layer]).all(|part| part.is_bounded());
        (is_matched && is_known).then_some(())?;
        let (coordinate, face, faces) = match self.kind.is_cube() {
            true => Face::towards(request.coordinate).map(|face| (face.coordinate(), face.layer, 6))?,
            false => (request.coordinate, 0, 1),
        };
        let last = f64::from(self.image.layers / faces - 1);
        let Request { reference, offset, .. } = *request;
        let layers = nearest(request.layer.map(|layer| layer.clamp(0.0, last)));
        Some(layers.map(|layer| Place { coordinate, layer: layer * faces + face, reference, offset }).collect())
    }

    /// λ′.
    fn lod(&self, request: &Request) -> Option<Interval> {
        let base = match request.detail {
            Detail::Level(lod) => lod,
            Detail::Gradients(gradients) => self.base_lod(request.coordinate, gradients)?,
            // On a cube, each invocation may first find its place on a face. By the mean value theorem, the difference
            // between those places is a derivative somewhere in the quad.
            Detail::Differences([along_x, along_y]) => {
                let quad = |axis: usize| request.coordinate[axis].widened(along_x[axis].most() + along_y[axis].most());
                self.base_lod(std::array::from_fn(quad), [along_x, along_y])?
            }
        };
        let bias = request.bias + Interval::point(self.sampler.lod_bias.into());
        let lod = base + bias.hull(bias.map(|bias| bias.clamp(-SURE_BIAS, SURE_BIAS)));
        let is_exact = matches!(request.detail, Detail::Level(_)) && self.is_kept(base) && self.is_kept(bias);
        // One that is computed has the accuracy of a step ("LOD Operation"), and is then snapped to one ("Limits").
        let steps = if matches!(request.detail, Detail::Level(_)) { 1.0 } else { 2.0 };
        lod.is_bounded().then(|| if is_exact { lod } else { lod.widened(steps * self.level_step()) })
    }

    /// λ.
    fn clamped_lod(&self, request: &Request) -> Option<Interval> {
        let least = request.min_lod.max(Interval::point(self.sampler.min_lod.into()));
        let least = if self.is_kept(least) { least } else { least.widened(self.level_step()) };
        let most = Interval::point(self.sampler.max_lod.into());
        let most = if self.is_kept(most) { most } else { most.widened(self.level_step()) };
        let lod = self.lod(request).filter(|_| request.min_lod.is_bounded() && least.high <= most.high)?;
        Some(-(-lod.max(least)).max(-most))
    }

    pub(super) fn level_step(&self) -> f64 {
        power_of_two(-(self.bits.level as i32))
    }

    /// Whether a level of detail loses nothing to the device's precision.
    fn is_kept(&self, lod: Interval) -> bool {
        lod.is_point() && (lod.low / self.level_step()).fract() == 0.0
    }

    /// log₂ ρ. A device may approximate ρ between these bounds (Vulkan, "Scale Factor Operation").
    fn base_lod(&self, direction: [Interval; 3], mut gradients: [[Interval; 3]; 2]) -> Option<Interval> {
        if self.kind.is_cube() {
            let face = Face::towards(direction)?;
            gradients = gradients.map(|change| face.gradient(change));
        }
        let along = |gradient: [Interval; 3]| {
            let sides = gradient.into_iter().zip(self.image.extent).take(self.image.dimensions as usize);
            let texels: Vec<Interval> = sides.map(|(change, side)| change * Interval::point(side.into())).collect();
            let least = texels.iter().map(|one| one.least()).fold(0.0, f64::max);
            let most = SQRT_2 * texels.iter().map(|one| one.most()).sum::<f64>();
            Interval::between(least * (1.0 - FIXED_FUNCTION_ERROR), most * (1.0 + FIXED_FUNCTION_ERROR))
        };
        let rho = along(gradients[0]).max(along(gradients[1]));
        rho.is_bounded().then(|| rho.map(|rho| libm::log2(rho).max(FAR_BELOW)))
    }

    /// d′.
    fn level(&self, lod: Interval) -> Interval {
        lod.map(|lod| lod.clamp(0.0, f64::from(self.image.levels - 1)))
    }

    fn across_levels(&self, place: &Place, filter: Filter, level: Interval) -> Colour {
        if self.sampler.mipmap_mode == Filter::Nearest {
            return any_of(nearest(level).map(|level| self.in_level(place, filter, level)));
        }
        any_of((level.low as u32..=level.high as u32).map(|finer| {
            let fraction = level.map(|level| (level - f64::from(finer)).clamp(0.0, 1.0));
            let own = self.in_level(place, filter, finer);
            if fraction.high == 0.0 {
                return own;
            }
            let both = self.blended(&[own, self.in_level(place, filter, finer + 1)], &[fraction], self.level_step());
            if filter == Filter::Linear { self.with_joint_weights(both, place, finer) } else { both }
        }))
    }

    /// A texel's weight is the product of its level's and its own, and that too has only the sub-texel precision.
    fn with_joint_weights(&self, colour: Colour, place: &Place, finer: u32) -> Colour {
        let texels = any_of([finer, finer + 1].map(|level| self.in_reach(place, level)));
        std::array::from_fn(|lane| {
            let [own, texels] = [&colour, &texels].map(|one| Interval::spanned_by(&one[lane], self.scalar));
            let error = self.texel_step() * (texels.high - texels.low);
            self.scalar.format().map_or(Allowed::Any, |format| floats_around(own.widened(error), format))
        })
    }
}

/// The whole numbers that are nearest to some of these, which are not negative. A tie may go either way.
fn nearest(numbers: Interval) -> RangeInclusive<u32> {
    (numbers.low - 0.5).ceil() as u32..=(numbers.high + 0.5).floor() as u32
}
