//! The texels that a sample takes of one level, and what it makes of them (Vulkan, "Image Sample Operations").

use super::sampling::Texture;
use super::{Colour, FIXED_FUNCTION_ERROR, any_of, floats_around, texel, unconstrained, whole};
use crate::ops::Interval;
use cts_gen_model::Allowed;
use cts_gen_model::float::FloatFormat;
use cts_gen_model::float::power_of_two;
use cts_gen_model::image::{AddressMode, Border, Filter, Texel};
use cts_gen_model::texel::Numeric;

/// A coordinate that may lie in more texels of an axis than this says too little.
const MOST_TEXELS: f64 = 4.0;
/// The relative error of scaling, projecting and wrapping a coordinate in 32-bit floats.
const COORDINATE_ERROR: f64 = 1.0 / (1 << 20) as f64;

/// Where a sample is, within one layer or face.
pub(super) struct Place {
    pub coordinate: [Interval; 3],
    pub layer: u32,
    pub reference: Option<Interval>,
    pub offset: [i64; 3],
}

/// The texel that a coordinate may be in, and how far into it along each axis.
#[derive(Clone, Copy)]
struct Cell {
    at: [i64; 3],
    fractions: [Interval; 3],
}

impl Texture<'_> {
    pub(super) fn in_level(&self, place: &Place, filter: Filter, level: u32) -> Colour {
        let dimensions = self.image.dimensions as usize;
        let filtered = |cell: Cell| {
            self.blended(&self.footprint(place, cell, level), &cell.fractions[..dimensions], self.texel_step())
        };
        let has_linear = [self.sampler.mag_filter, self.sampler.min_filter].contains(&Filter::Linear);
        match filter {
            // Vulkan, "Depth Compare Operation", says no more of it.
            _ if has_linear && place.reference.is_some() => {
                std::array::from_fn(|_| floats_around(Interval::between(0.0, 1.0), FloatFormat::F32))
            }
            // Where another filter of the sampler is linear, a device may take the texel as a weighted sum too.
            Filter::Nearest => {
                let is_summed = has_linear || self.sampler.mipmap_mode == Filter::Linear;
                let summed = |texel: Colour| self.blended(&[texel.clone(), texel], &[Interval::ZERO], 0.0);
                let texels = self.cells(place, level, 0.0).into_iter().map(|cell| self.texel(place, cell.at, level));
                any_of(texels.map(|texel| if is_summed { summed(texel) } else { texel }))
            }
            Filter::Linear => any_of(self.cells(place, level, 0.5).into_iter().map(filtered)),
        }
    }

    /// What any texel that a linear filter takes may hold.
    pub(super) fn in_reach(&self, place: &Place, level: u32) -> Colour {
        any_of(self.cells(place, level, 0.5).into_iter().flat_map(|cell| self.footprint(place, cell, level)))
    }

    fn footprint(&self, place: &Place, cell: Cell, level: u32) -> Vec<Colour> {
        let corner = |corner: usize| std::array::from_fn(|axis| cell.at[axis] + (corner >> axis & 1) as i64);
        (0..1 << self.image.dimensions).map(|number| self.in_footprint(place, corner(number), level)).collect()
    }

    /// The texel at `corner` from the first of the footprint.
    pub(super) fn gathered(&self, place: &Place, corner: [i64; 3]) -> Colour {
        let texel = |cell: Cell| self.in_footprint(place, std::array::from_fn(|axis| cell.at[axis] + corner[axis]), 0);
        any_of(self.cells(place, 0, 0.5).into_iter().map(texel))
    }

    pub(super) fn texel_step(&self) -> f64 {
        power_of_two(-(self.bits.texel as i32))
    }

    /// None if there would be too many.
    fn cells(&self, place: &Place, level: u32, shift: f64) -> Vec<Cell> {
        let mut cells = vec![Cell { at: [0; 3], fractions: [Interval::ZERO; 3] }];
        for axis in 0..self.image.dimensions as usize {
            let side = f64::from(self.image.extent_at(level)[axis]);
            let scaled = place.coordinate[axis] * Interval::point(side);
            let error = self.texel_step() + COORDINATE_ERROR * (scaled.most() + side);
            let texels = (scaled + Interval::point(place.offset[axis] as f64 - shift)).widened(error);
            if !texels.is_bounded() || texels.high - texels.low > MOST_TEXELS {
                return Vec::new();
            }
            let along = |cell: Cell| {
                (texels.low.floor() as i64..=texels.high.floor() as i64).map(move |index| {
                    let mut own = cell;
                    own.at[axis] = index;
                    own.fractions[axis] = texels.map(|texel| (texel - index as f64).clamp(0.0, 1.0));
                    own
                })
            };
            cells = cells.into_iter().flat_map(along).collect();
        }
        cells
    }

    /// A footprint that leaves a cube's face goes on in its neighbours, which is not followed here.
    fn in_footprint(&self, place: &Place, at: [i64; 3], level: u32) -> Colour {
        let side = i64::from(self.image.extent_at(level)[0]);
        let has_left_face = self.kind.is_cube() && at.iter().any(|index| !(0..side).contains(index));
        if has_left_face { unconstrained() } else { self.texel(place, at, level) }
    }

    /// After wrapping and any comparison.
    fn texel(&self, place: &Place, at: [i64; 3], level: u32) -> Colour {
        let (format, extent) = (&self.image.format, self.image.extent_at(level));
        let wrapped: [Option<u32>; 3] = std::array::from_fn(|axis| {
            let is_free = !self.kind.is_cube() && axis < self.image.dimensions as usize;
            let mode = if is_free { self.sampler.address_modes[axis] } else { AddressMode::ClampToEdge };
            wrap(at[axis], extent[axis].into(), mode)
        });
        let colour = match wrapped {
            [Some(x), Some(y), Some(z)] => {
                let width = self.values.len() / self.image.texels();
                let start = width * self.image.index_of(Texel { at: [x, y, z], layer: place.layer, level });
                let fields: Vec<Allowed> =
                    self.values[start..][..width].iter().map(|bits| Allowed::Exact(*bits)).collect();
                texel::decode(format, &fields, self.scalar)
            }
            _ => self.border(),
        };
        match place.reference {
            Some(reference) => std::array::from_fn(|_| self.compared(reference, &colour[0])),
            None => colour,
        }
    }

    /// It replaces only the components that the format has.
    fn border(&self) -> Colour {
        let own = match self.sampler.border {
            Border::FloatTransparentBlack | Border::IntTransparentBlack => [0, 0, 0, 0],
            Border::FloatOpaqueBlack | Border::IntOpaqueBlack => [0, 0, 0, 1],
            Border::FloatOpaqueWhite | Border::IntOpaqueWhite => [1, 1, 1, 1],
        };
        let seen = self.image.format.seen();
        std::array::from_fn(|place| whole(seen[place].map_or(u64::from(place == 3), |_| own[place]), self.scalar))
    }

    fn compared(&self, mut reference: Interval, depth: &Allowed) -> Allowed {
        let (channel, depth) = (self.image.format.channels()[0], Interval::spanned_by(depth, self.scalar));
        if self.image.format.numeric() == Numeric::Unorm {
            // A device may round the reference to the format.
            reference = reference.map(|reference| reference.clamp(0.0, 1.0)).widened(1.0 / channel.one());
        }
        // The bits of a VkCompareOp say whether it holds for less, for equal and for greater.
        let possible = [
            reference.low < depth.high,
            reference.low <= depth.high && depth.low <= reference.high,
            reference.high > depth.low,
        ];
        let test = self.sampler.compare.map_or(0, |test| test as u64);
        let results = (0..3).filter(|order| possible[*order]).map(|order| whole(test >> order & 1, self.scalar));
        results.reduce(|all, one| all.union(&one)).unwrap_or(Allowed::Any)
    }

    /// A linear filter along each of `fractions`. The first axis is the fastest in `colours`. Each weight may be off
    /// by `step`, and each stage may round as the format does.
    pub(super) fn blended(&self, colours: &[Colour], fractions: &[Interval], step: f64) -> Colour {
        let seen = self.image.format.seen();
        std::array::from_fn(|place| {
            let Some(float) = self.scalar.format() else { return Allowed::Any };
            let mut values: Vec<Interval> =
                colours.iter().map(|one| Interval::spanned_by(&one[place], self.scalar)).collect();
            let all = values.iter().fold(values[0], |all, one| all.hull(*one));
            for fraction in fractions {
                let at = |pair: &[Interval], weight: f64| {
                    pair[0] * Interval::point(1.0 - weight) + pair[1] * Interval::point(weight)
                };
                values = values.chunks(2).map(|pair| at(pair, fraction.low).hull(at(pair, fraction.high))).collect();
            }
            let rounding = match seen[place].map(|channel| (channel, channel.numeric)) {
                Some((channel, Numeric::Srgb)) => 3.0 / channel.one(),
                Some((channel, Numeric::Unorm | Numeric::Snorm)) => 1.0 / channel.one(),
                Some((channel, Numeric::Sfloat)) if channel.bits == 16 => all.most() / 1024.0,
                Some((_, Numeric::Ufloat)) => all.most() / 32.0,
                _ => 0.0,
            };
            let error = rounding + FIXED_FUNCTION_ERROR * all.most() + step * (all.high - all.low);
            floats_around(values[0].widened(error * fractions.len() as f64), float)
        })
    }
}

/// `None` on the border (Vulkan, "Wrapping Operation").
fn wrap(index: i64, size: i64, mode: AddressMode) -> Option<u32> {
    let mirror = |index: i64| if index >= 0 { index } else { -1 - index };
    Some(match mode {
        AddressMode::Repeat => index.rem_euclid(size),
        AddressMode::MirroredRepeat => size - 1 - mirror(index.rem_euclid(2 * size) - size),
        AddressMode::ClampToEdge => index.clamp(0, size - 1),
        AddressMode::ClampToBorder => Some(index).filter(|index| (0..size).contains(index))?,
        AddressMode::MirrorClampToEdge => mirror(index).min(size - 1),
    } as u32)
}
