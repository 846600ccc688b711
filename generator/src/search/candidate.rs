//! A setting of all knobs, and the trial that it stands for.

use super::choice::Choice;
use super::knobs::{Columns, Knob, Knobs, Role};
use crate::inputs::recipe::{BufferRecipe, Recipe};
use crate::inputs::trial::{Supplied, Trial};
use cts_gen_model::Random;
use cts_gen_model::image::Image;
use cts_gen_model::pipeline::Specialization;
use std::sync::Arc;

/// The most values of one buffer or image that a search makes.
pub const MOST_VALUES: usize = 1 << 19;

/// From a side of the dispatch to that of an image. [`Role::ImageSize`] chooses among them.
pub const IMAGE_SIDES: [fn(u32) -> u32; 8] = [
    |side| side.max(4),
    |side| 2 * side.max(2),
    |side| side + 16,
    |side| 4 * side,
    |side| (side / 2).max(2),
    |_| 8,
    |_| 64,
    |_| 128,
];

#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// One for each knob.
    pub choices: Vec<Choice>,
    pub groups: [u32; 3],
    /// Of each buffer's array. They follow what the shader reaches.
    pub lengths: Vec<usize>,
    /// Of its random values.
    pub seed: u64,
}

/// What each buffer last held, with all that it came from. Most moves change only one.
#[derive(Default)]
pub struct Contents(Vec<Option<(Origin, Arc<[u64]>)>>);

type Origin = (Vec<Choice>, usize, u64);

pub fn specialization(knobs: &[Knob], choices: &[Choice], seed: u64) -> Vec<Specialization> {
    let constant = |(knob, choice): (&Knob, &Choice)| {
        let Role::Constant(constant) = knob.role else { return None };
        let bits = choice.value(knob.scalar, 0, Random::new(seed ^ u64::from(constant.spec_id)).bits());
        (bits != constant.default).then_some(Specialization { id: constant.spec_id, scalar: knob.scalar, bits })
    };
    knobs.iter().zip(choices).filter_map(constant).collect()
}

/// Whether the search decides the length of its array.
pub fn has_open_length(buffer: &BufferRecipe) -> bool {
    buffer.layout.has_array() && buffer.usage.is_none() && !buffer.has_stated_size && !buffer.has_stated_values
}

impl Candidate {
    /// `extent` is that of the dispatch in invocations, or of the draw in pixels.
    pub fn trial(&self, recipe: &Recipe, knobs: &Knobs, extent: [u32; 3], contents: &mut Contents) -> Trial {
        contents.0.resize(recipe.buffers.len(), None);
        let supplied = |(index, (buffer, columns)): (usize, (&BufferRecipe, &Columns))| {
            let image = columns.size.and_then(|knob| self.image(buffer, knob, extent));
            let length = has_open_length(buffer).then(|| self.lengths[index]);
            let elements = image.as_ref().map(Image::texels).or(length).or(buffer.length).unwrap_or(0);
            let count = columns.fixed.len() + columns.element.len() * elements;
            let own = columns.fixed.iter().chain(&columns.element).map(|knob| self.choices[*knob]);
            let origin = (own.collect(), count, self.seed);
            let known = contents.0[index].take().filter(|(earlier, _)| *earlier == origin);
            let values = known.map_or_else(|| self.values(knobs, index, count), |(_, values)| values);
            contents.0[index] = Some((origin, values.clone()));
            Supplied { length, image, values: (count > 0).then_some(values) }
        };
        let buffers = recipe.buffers.iter().zip(&knobs.by_buffer).enumerate().map(supplied).collect();
        Trial { specialization: specialization(&knobs.all, &self.choices, self.seed), groups: self.groups, buffers }
    }

    /// A longer buffer begins with the same values.
    fn values(&self, knobs: &Knobs, buffer: usize, count: usize) -> Arc<[u64]> {
        let (columns, mut made) = (&knobs.by_buffer[buffer], vec![0; knobs.all.len()]);
        let mut random = Random::new(Random::new(self.seed).bits() ^ Random::new(buffer as u64).bits());
        let value = |&knob: &usize| {
            made[knob] += 1;
            self.choices[knob].value(knobs.all[knob].scalar, made[knob] - 1, random.bits())
        };
        columns.fixed.iter().chain(columns.element.iter().cycle()).take(count).map(value).collect()
    }

    fn image(&self, buffer: &BufferRecipe, knob: usize, extent: [u32; 3]) -> Option<Image> {
        let (picture, Choice::Exactly(rule)) = (buffer.picture.as_ref()?, self.choices[knob]) else { return None };
        let (mut image, side) = (picture.image.clone(), IMAGE_SIDES[rule as usize % IMAGE_SIDES.len()]);
        (0..image.dimensions as usize).for_each(|axis| image.extent[axis] = side(extent[axis]));
        if picture.kind.is_cube() {
            image.extent[1] = image.extent[0];
        } else if picture.kind.is_array() {
            image.layers = image.layers.max(extent[image.dimensions as usize].min(16));
        }
        // Every device takes sides of 256, and of 4,096 in fewer than three dimensions.
        let longest = if image.dimensions == 3 { 256 } else { 4096 };
        while image.texels() * buffer.layout.element.len() > MOST_VALUES
            || image.extent.iter().any(|own| *own > longest)
        {
            image.extent = image.extent.map(|side| side.div_ceil(2));
        }
        image.levels = image.levels.min(image.most_levels());
        Some(image)
    }
}
