//! What `EQ_RGB`, `EQ_RGBA` and `probe` allow in a rectangle of pixels, as sets of bits.

use crate::probe::{Tolerance, Tolerances, equal_under};
use crate::script::{Buffer, Parsed, Script, unsupported};
use cts_gen_input::{Place, Result};
use cts_gen_model::case::{Expected, Step};
use cts_gen_model::layout::{Field, Layout};
use cts_gen_model::texel::{Channel, Component, Numeric, TexelFormat};
use cts_gen_model::{Allowed, Column};
use std::cmp::Ordering;

/// Just over half a step of an 8-bit channel.
const DEFAULT_TOLERANCE: Tolerance = Tolerance::Absolute(0.002);
/// A packed pixel is one value, whose set lists every combination of its channels.
const MOST_PACKED_RANGES: usize = 1024;
const COMPONENTS: [Component; 4] = [Component::Red, Component::Green, Component::Blue, Component::Alpha];

/// As a script gives it.
pub struct Pixels<'a> {
    pub corner: [u32; 2],
    pub size: [u32; 2],
    /// Red, green, blue and perhaps alpha, as a shader would read them.
    pub color: &'a [f32],
    pub tolerances: &'a Tolerances,
}

#[derive(Debug)]
pub struct PixelProbe {
    pub buffer: usize,
    corner: [u32; 2],
    size: [u32; 2],
    /// The values of a pixel that are checked.
    sets: Vec<(Field, Allowed)>,
    pub place: Place,
}

impl Script {
    pub fn probe_pixels(&mut self, buffer: usize, pixels: Pixels, place: Place) -> Parsed<Step> {
        let Buffer { name, format, .. } = &self.buffers[buffer];
        let no_format = || place.error(format!("`{name}` has no pixels: its type is no format of Vulkan's"));
        let format = format.as_ref().ok_or_else(no_format)?;
        let tolerances = pixels.tolerances.of_channels(&mut self.warnings).unwrap_or([DEFAULT_TOLERANCE; 4]);
        let of_channel = |channel: Channel| {
            let index = COMPONENTS.iter().position(|component| *component == channel.component)?;
            Some((f64::from(*pixels.color.get(index)?), tolerances[index]))
        };
        let sets = if format.is_packed() && !format.has_depth() {
            vec![(format.layout().element[0], packed(format, of_channel)?)]
        } else {
            let fields = format.channels().iter().zip(format.layout().element);
            fields.filter_map(|(&channel, field)| Some((field, allowed(channel, of_channel(channel)?)))).collect()
        };
        if sets.iter().all(|(_, set)| set.is_any()) {
            let warning = place.warning("any pixel meets this expectation");
            self.warnings.push(warning.help("a tolerance counts in the channel's own units, in which 255 is 1"));
        }
        Ok(self.add_pixel_probe(PixelProbe { buffer, corner: pixels.corner, size: pixels.size, sets, place })?)
    }
}

impl PixelProbe {
    fn pixels(&self) -> usize {
        (self.size[0] as usize).saturating_mul(self.size[1] as usize)
    }

    pub fn values(&self) -> usize {
        self.pixels().saturating_mul(self.sets.len())
    }

    /// What it counts against the limit on expected values. Exact channels take little room.
    pub fn weight(&self) -> usize {
        let room =
            |(_, set): &(Field, Allowed)| if set.exact().is_some() { 0 } else { set.ranges().count().div_ceil(2) };
        let loose: usize = self.sets.iter().map(room).sum();
        self.pixels().saturating_mul(if loose == 0 { 1 } else { loose.max(self.sets.len()) })
    }

    pub fn check_bounds(&self, buffer: &Buffer) -> Result<()> {
        let ([width, height, _], name) = (buffer.shape.extent, &buffer.name);
        let [right, bottom] = [0, 1].map(|axis| u64::from(self.corner[axis]) + u64::from(self.size[axis]));
        if buffer.size < buffer.shape.texels().saturating_mul(buffer.layout.stride) {
            let error = self.place.error(format!("`{name}` has {} bytes, too few for its pixels", buffer.size));
            Err(error.help("a buffer takes its size from WIDTH and HEIGHT, or from a pipeline that draws into it"))
        } else if right > width.into() || bottom > height.into() {
            let (x, y) = (right.saturating_sub(1), bottom.saturating_sub(1));
            Err(self.place.error(format!("the pixels reach to ({x}, {y}), but `{name}` is {width}x{height}")))
        } else {
            Ok(())
        }
    }

    /// Each row of the rectangle is an element of the layout.
    pub fn expected(&self, buffer: &Buffer) -> Expected {
        let (texel, width) = (buffer.layout.stride, buffer.shape.extent[0] as usize);
        let [x, y] = self.corner.map(|coordinate| coordinate as usize);
        let mut row = Vec::new();
        for column in x..x + self.size[0] as usize {
            let start = (y * width + column) * texel;
            row.extend(self.sets.iter().map(|&(field, _)| Field { offset: start + field.offset, ..field }));
        }
        let values: Column = self.sets.iter().cycle().take(self.values()).map(|(_, set)| set.clone()).collect();
        Expected::new(Layout::array(row, width * texel), values)
    }
}

/// Amber takes a percentage of the pixel, not of the expected color.
fn order(channel: Channel, bits: u64, (target, tolerance): (f64, Tolerance)) -> Ordering {
    let mut value = channel.number(bits);
    if channel.numeric == Numeric::Srgb && channel.component != Component::Alpha {
        value = if value <= 0.04045 { value / 12.92 } else { libm::pow((value + 0.055) / 1.055, 2.4) };
    }
    let margin = match tolerance {
        Tolerance::Absolute(margin) => margin,
        Tolerance::Percent(percent) => percent / 100.0 * value.abs(),
    };
    let is_near = value.is_finite() && (value - target).abs() <= margin;
    if is_near { Ordering::Equal } else { value.total_cmp(&target) }
}

fn allowed(channel: Channel, expected: (f64, Tolerance)) -> Allowed {
    let set = equal_under(channel.scalar(), |bits| order(channel, bits, expected));
    if set.ranges().eq([(0, channel.mask())]) { Allowed::Any } else { set }
}

fn packed(format: &TexelFormat, of_channel: impl Fn(Channel) -> Option<(f64, Tolerance)>) -> Parsed<Allowed> {
    if format.channel(Component::SharedExponent).is_some() {
        return unsupported(format!("checks of pixels in {format}"));
    }
    // The channels go from the highest bits down, so only the last one's values make ranges.
    let mut words = vec![(0, 0)];
    for &channel in format.channels() {
        let is_allowed =
            |bits: &u64| of_channel(channel).is_none_or(|expected| order(channel, *bits, expected).is_eq());
        let single = (0..=channel.mask()).filter(is_allowed).map(|bits| (bits << channel.shift, bits << channel.shift));
        let own: Vec<(u64, u64)> = Allowed::from_ranges(single).ranges().collect();
        if words.len() * own.len() > MOST_PACKED_RANGES {
            return unsupported(format!("so wide a tolerance for pixels in {format}"));
        }
        words =
            words.iter().flat_map(|&(word, _)| own.iter().map(move |(low, high)| (word | low, word | high))).collect();
    }
    Ok(Allowed::from_ranges(words))
}
