//! The colors that stand for texels, whatever their format.

use super::sheet::Color;
use cts_gen_model::image::Image;
use cts_gen_model::layout::Layout;
use cts_gen_model::texel::{Channel, Component, Numeric};

pub(super) struct Shades {
    /// Red, green and blue. A single channel is gray.
    colors: Vec<Option<Scale>>,
    /// Alpha or stencil, if that is wrong somewhere. It gets a view of its own, in gray.
    extra: Option<Scale>,
}

struct Scale {
    channel: Channel,
    layout: Layout,
    /// The distinct values, ascending. It is empty if they have a natural brightness.
    ranks: Vec<f64>,
}

impl Shades {
    /// The two pictures get the same scale, so that they can be compared.
    pub(super) fn new(image: &Image, pictures: [&[u8]; 2]) -> Self {
        let format = &image.format;
        let scale = |channel: Channel| Scale::new(image, channel, pictures);
        let [red, green, blue, alpha] = format.seen();
        let colors = if green.is_some() { vec![red, green, blue] } else { vec![red] };
        let extra = alpha.or(format.channel(Component::Stencil).filter(|_| format.has_depth())).map(scale);
        let differs =
            |scale: &Scale| (0..image.texels()).any(|at| scale.bits(pictures[0], at) != scale.bits(pictures[1], at));
        Self { colors: colors.into_iter().map(|channel| channel.map(scale)).collect(), extra: extra.filter(differs) }
    }

    pub(super) fn views(&self) -> usize {
        1 + usize::from(self.extra.is_some())
    }

    pub(super) fn color(&self, view: usize, bytes: &[u8], texel: usize) -> Color {
        let shade = |scale: &Option<Scale>| scale.as_ref().map_or(0, |scale| scale.shade(bytes, texel));
        match &self.colors[..] {
            _ if view > 0 => [shade(&self.extra); 3],
            [gray] => [shade(gray); 3],
            colors => [0, 1, 2].map(|part| shade(&colors[part])),
        }
    }
}

impl Scale {
    /// Integers and floats can span any range, and one stray value would make all others look alike.
    /// So brightness goes by rank, unless all lie from 0 to 1.
    fn new(image: &Image, channel: Channel, pictures: [&[u8]; 2]) -> Self {
        let mut scale = Self { channel, layout: image.layout_of(channel), ranks: Vec::new() };
        if matches!(channel.numeric, Numeric::Unorm | Numeric::Snorm | Numeric::Srgb) {
            return scale;
        }
        let mut values = Vec::new();
        for bytes in pictures {
            values.extend((0..image.texels()).map(|texel| channel.number(scale.bits(bytes, texel))));
        }
        if !values.iter().all(|value| (0.0..=1.0).contains(value)) {
            values.sort_unstable_by(f64::total_cmp);
            values.dedup_by_key(|value| value.to_bits());
            scale.ranks = values;
        }
        scale
    }

    fn bits(&self, bytes: &[u8], texel: usize) -> u64 {
        self.channel.extract(self.layout.field(texel).read(bytes))
    }

    fn shade(&self, bytes: &[u8], texel: usize) -> u8 {
        let value = self.channel.number(self.bits(bytes, texel));
        let brightness = match self.ranks.len() {
            0 if self.channel.numeric == Numeric::Snorm => (value + 1.0) / 2.0,
            0 => value,
            1 => 0.5,
            count => self.ranks.partition_point(|other| other.total_cmp(&value).is_lt()) as f64 / (count - 1) as f64,
        };
        (brightness * 255.0).round() as u8
    }
}
