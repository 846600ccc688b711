//! Reads what a case gives one buffer: a literal list, a set, random choices, or values for single members.

use crate::inputs::buffers::{BufferRecipe, DEFAULT_SET, Part, Preset};
use crate::inputs::presets;
use crate::inputs::recipe::Recipe;
use crate::inputs::values::{Draw, Expression};
use cts_gen_input::{Place, Result, limits};
use cts_gen_model::Extent;
use cts_gen_model::layout::Field;
use cts_gen_model::scalar::Scalar;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::rc::Rc;

/// Where the values of one buffer come from.
pub enum Source {
    Pattern,
    /// All of its values, whatever the rows.
    Whole(Vec<u64>),
    /// The choices for each of its types.
    Drawn(HashMap<Scalar, Draw>),
    /// The fixed part, then the elements that the tuples pick.
    List {
        fixed: Vec<u64>,
        elements: Vec<u64>,
        factor: usize,
    },
    Set {
        fixed: Vec<u64>,
        by_field: Vec<Rc<[u64]>>,
        factor: usize,
    },
}

impl Source {
    /// Adds the buffer's factor to `sizes`. All literal lists share one, `list_factor`.
    pub fn new(
        recipe: &Recipe,
        buffer: &BufferRecipe,
        sizes: &mut Vec<usize>,
        list_factor: &mut Option<usize>,
    ) -> Result<Self> {
        if let Some(contents) = buffer.contents.as_ref().filter(|_| !buffer.fills_array) {
            return Self::listed(recipe, buffer, (contents.to_vec(), &recipe.place), sizes, list_factor);
        }
        let Some(fill) = &buffer.fill else { return Self::unfilled(recipe, buffer) };
        let layout = &buffer.layout;
        if fill.is_drawn() {
            let scalars: BTreeSet<Scalar> =
                layout.fixed.iter().chain(&layout.element).map(|field| field.scalar).collect();
            let draw = |scalar| Ok((scalar, recipe.sets.draw(fill, scalar, &buffer.name)?));
            return scalars.into_iter().map(draw).collect::<Result<_>>().map(Self::Drawn);
        }
        if !recipe.sets.is_literal(fill) {
            let mut known = SetsByType { recipe, fill, name: &buffer.name, first: buffer.number, sets: Vec::new() };
            if !buffer.is_row_input() {
                let count = layout.value_count(buffer.length.unwrap_or(0));
                return Ok(Self::Whole(known.spread_over(layout.fields().take(count.min(limits::CASE_VALUES + 1)))?));
            }
            let by_field: Vec<_> = layout.element.iter().map(|field| known.get(field.scalar)).collect::<Result<_>>()?;
            sizes.push(by_field.iter().map(|set| set.len()).max().unwrap_or(1));
            return Ok(Self::Set {
                fixed: known.spread_over(layout.fixed.iter().copied())?,
                by_field,
                factor: sizes.len() - 1,
            });
        }
        let mut fixed = Vec::new();
        if buffer.fills_array {
            let default = Expression::named(DEFAULT_SET, &fill.place);
            let mut known =
                SetsByType { recipe, fill: &default, name: &buffer.name, first: buffer.number, sets: Vec::new() };
            fixed = known.spread_over(layout.fixed.iter().copied())?;
        }
        let part = if buffer.fills_array { Part::Array } else { Part::Whole };
        fixed.extend(recipe.sets.inputs(fill, &buffer.layout_of(&part), &buffer.name)?);
        Self::listed(recipe, buffer, (fixed, &fill.place), sizes, list_factor)
    }

    fn listed(
        recipe: &Recipe,
        buffer: &BufferRecipe,
        (mut fixed, place): (Vec<u64>, &Place),
        sizes: &mut Vec<usize>,
        list_factor: &mut Option<usize>,
    ) -> Result<Self> {
        let layout = &buffer.layout;
        let listed = layout.length_for(fixed.len()).max(1);
        let wanted = layout.value_count(buffer.length.unwrap_or(listed));
        // One value, or one texel, fills an image or an attribute.
        if buffer.usage.is_some() && [1, layout.element.len()].contains(&fixed.len()) {
            fixed = fixed.into_iter().cycle().take(wanted).collect();
        }
        if fixed.len() != wanted {
            return Err(place.error(format!("`{}` needs {wanted} values here, but has {}", buffer.name, fixed.len())));
        }
        if !buffer.is_row_input() || matches!(recipe.extent, Some(Extent::Fixed(_))) {
            return Ok(Self::Whole(fixed));
        }
        let factor = *list_factor.get_or_insert_with(|| {
            sizes.push(1);
            sizes.len() - 1
        });
        // A single element stands beside every row.
        let others = recipe
            .rows
            .filter(|rows| *rows < listed)
            .or(Some(sizes[factor]).filter(|&rows| rows > 1 && listed > 1 && rows != listed));
        if let Some(rows) = others {
            let error = place.error(format!("`{}` has {listed} rows, but the case has {rows}", buffer.name));
            return Err(error.help("give a buffer that does not go by rows its length under `lengths`"));
        }
        sizes[factor] = sizes[factor].max(listed);
        Ok(Self::List { elements: fixed.split_off(layout.fixed.len()), fixed, factor })
    }

    fn unfilled(recipe: &Recipe, buffer: &BufferRecipe) -> Result<Self> {
        let (layout, length) = (&buffer.layout, buffer.length.unwrap_or(0));
        match (buffer.preset, &recipe.draw) {
            (None, _) => Ok(Self::Pattern),
            (Some(Preset::Triangles), Some(draw)) => {
                let cause = || format!("`{}` cannot hold triangles: their corners are vectors of floats", buffer.name);
                presets::triangles(layout, length, draw.graphics.extent)
                    .map(Self::Whole)
                    .ok_or_else(|| recipe.place.error(cause()))
            }
            (Some(_), _) => Ok(Self::Whole(presets::distinct(layout, length, buffer.holds_depths(), &buffer.name))),
        }
    }
}

/// The values of single members, each by the place of its first.
pub fn head(recipe: &Recipe, buffer: &BufferRecipe) -> Result<Vec<(usize, Vec<u64>)>> {
    let member = |(fields, fill): &(Range<usize>, Expression)| {
        let (layout, name) =
            (buffer.layout_of(&Part::Fixed(fields.clone())), &format!("{}{}", buffer.name, fields.start));
        let values = match recipe.sets.is_literal(fill) {
            true => recipe.sets.inputs(fill, &layout, name)?,
            false => SetsByType { recipe, fill, name, first: buffer.number, sets: Vec::new() }
                .spread_over(layout.fields())?,
        };
        if values.len() != fields.len() {
            return Err(fill.place.error(format!(
                "the member needs {} values, but has {}",
                fields.len(),
                values.len()
            )));
        }
        Ok((fields.start, values))
    };
    let searched = buffer.contents.as_ref().filter(|_| buffer.fills_array).map(|values| Ok((0, values.to_vec())));
    searched.into_iter().chain(buffer.head.iter().map(member)).collect()
}

/// One expression, evaluated once for each type that a buffer holds.
struct SetsByType<'a> {
    recipe: &'a Recipe,
    fill: &'a Expression,
    name: &'a str,
    first: usize,
    sets: Vec<(Scalar, Rc<[u64]>)>,
}

impl SetsByType<'_> {
    fn get(&mut self, scalar: Scalar) -> Result<Rc<[u64]>> {
        if let Some((_, set)) = self.sets.iter().find(|(known, _)| *known == scalar) {
            return Ok(set.clone());
        }
        let set: Rc<[u64]> = self.recipe.sets.set(self.fill, scalar, self.name)?.into();
        self.sets.push((scalar, set.clone()));
        Ok(set)
    }

    /// The set's values in order from the `first`, over and over.
    fn spread_over(&mut self, fields: impl Iterator<Item = Field>) -> Result<Vec<u64>> {
        fields
            .enumerate()
            .map(|(index, field)| self.get(field.scalar).map(|set| set[(self.first + index) % set.len()]))
            .collect()
    }
}
