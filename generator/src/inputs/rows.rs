//! Lays a case's input values out in rows. Literal lists go side by side, and sets are crossed.

use crate::inputs::cross::Tuples;
use crate::inputs::recipe::{BufferRecipe, Recipe};
use crate::inputs::source::{Source, head};
use crate::inputs::values::ExpectedList;
use cts_gen_input::Result;
use cts_gen_input::limits;
use cts_gen_model::layout::Field;
use cts_gen_model::{FILL_BYTE, Random};
use cts_gen_reference::execution::Execution;
use std::collections::HashSet;

/// Room for every 16-bit value, or for the edges of two operands and 65,536 more.
const COMPUTE_TUPLES: usize = 81_920;
/// Graphics stages run far slower on a software driver, and test the same compiler.
pub const GRAPHICS_TUPLES: usize = 4096;
/// Vectors from few tuples would hardly differ from lane to lane, so random mixes fill them up to this many rows.
const MIXED_ROWS: usize = 64;

/// Where random choices are all that goes by rows.
const DRAWN_ROWS: usize = 1024;

pub struct Table<'r> {
    recipe: &'r Recipe,
    sources: Vec<Source>,
    /// For each buffer, the values of single members by their first place.
    heads: Vec<Vec<(usize, Vec<u64>)>>,
    /// The least length of each buffer's array.
    least: Vec<usize>,
    tuples: Tuples,
    /// The widest element that takes its values from a set.
    lanes: usize,
    cap: usize,
    /// Lane `n` of a row takes the tuple `n * step` after the row's own, so each tuple meets each lane.
    step: usize,
    /// The tuple of each row.
    starts: Vec<usize>,
    /// The number of rows, where it does not follow the tuples.
    exact: Option<usize>,
    pub left_out: u64,
}

impl<'r> Table<'r> {
    /// `expected` holds each buffer's literal expectation, and `most` caps the tuples further.
    pub fn new(recipe: &'r Recipe, expected: &[Option<ExpectedList>], most: usize) -> Result<Self> {
        let (mut sizes, mut list_factor) = (Vec::new(), None);
        let source = |buffer| Source::new(recipe, buffer, &mut sizes, &mut list_factor);
        let sources: Vec<Source> = recipe.buffers.iter().map(source).collect::<Result<_>>()?;
        let widths = sources.iter().filter_map(|source| match source {
            Source::Set { by_field, .. } => Some(by_field.len()),
            _ => None,
        });
        let lanes = widths.max().unwrap_or(1);
        let outputs = recipe.buffers.iter().filter(|buffer| buffer.is_written && buffer.length.is_none());
        let results = outputs.map(|buffer| buffer.layout.element.len()).max().unwrap_or(1).max(lanes);
        let usual = recipe.max_rows.map_or(COMPUTE_TUPLES * lanes / results, |rows| rows * lanes);
        let usual = usual.clamp(1, if recipe.extent.is_some() { usize::MAX } else { GRAPHICS_TUPLES });
        let cap = recipe.rows.map_or(usual, |rows| rows * lanes).min(most);
        // A literal list is never cut short.
        let cap = cap.max(list_factor.map_or(0, |factor: usize| sizes[factor] * lanes)).min(limits::CASE_VALUES);
        let length = |(buffer, list): (&BufferRecipe, &Option<ExpectedList>)| {
            list.as_ref().map_or(0, |list| buffer.layout.length_for(list.values.len()))
        };
        let least: Vec<usize> = recipe.buffers.iter().zip(expected).map(length).collect();
        let free = recipe.buffers.iter().zip(&least).filter(|(buffer, _)| buffer.length.is_none());
        let is_drawn = recipe
            .buffers
            .iter()
            .zip(&sources)
            .any(|(buffer, source)| buffer.is_row_input() && matches!(source, Source::Drawn(_)));
        let fewest = if is_drawn {
            DRAWN_ROWS.min(recipe.max_rows.unwrap_or(DRAWN_ROWS))
        } else {
            recipe.local_size[0] as usize
        };
        let unfed = free.map(|(_, least)| *least).max().filter(|rows| *rows > 0).unwrap_or(fewest);
        let exact = recipe.rows.or(sizes.is_empty().then_some(unfed));
        let tuples = Tuples::cross(&sizes, cap);
        let heads = recipe.buffers.iter().map(|buffer| head(recipe, buffer)).collect::<Result<_>>()?;
        let mut table =
            Self { recipe, sources, heads, least, tuples, lanes, cap, step: 0, starts: Vec::new(), exact, left_out: 0 };
        table.rotate();
        table.check_size()?;
        Ok(table)
    }

    fn rotate(&mut self) {
        let (count, fewest) = (self.tuples.len(), self.tuples.len().div_ceil(self.lanes));
        self.starts = (0..count.min(self.cap / self.lanes).max(fewest)).collect();
        // Rounded up among a few tuples, the last lane would come round to the first.
        self.step = if self.starts.len() == count { (count / self.lanes).max(1) } else { fewest };
        if self.lanes > 1 && count > 0 {
            self.starts.extend(self.starts.len().max(count)..MIXED_ROWS.min(self.cap / self.lanes));
        }
    }

    /// The tuple in one lane of a row. A row that starts past the last tuple is a random mix.
    fn tuple(&self, start: usize, lane: usize) -> usize {
        let (count, tuple) = (self.tuples.len(), start + lane * self.step);
        if start < count { tuple % count } else { Random::new((start * self.lanes + lane) as u64).below(count) }
    }

    fn check_size(&self) -> Result<()> {
        let (recipe, rows) = (self.recipe, self.padded_rows());
        let limit = if recipe.extent.is_some() { limits::ROWS } else { limits::GRAPHICS_ROWS };
        if rows > limit {
            return Err(recipe.place.error(format!("{rows} rows are past the limit of {limit}")));
        }
        let mut values = 0;
        for (index, buffer) in recipe.buffers.iter().enumerate() {
            let bytes = buffer.layout.size(self.length(index));
            values += buffer.layout.value_count(self.length(index));
            if let Some(range) = buffer.range.filter(|range| *range > buffer.size(self.length(index))) {
                let message = format!("the range of `{}` is {range} bytes, but the buffer has {bytes}", buffer.name);
                return Err(recipe.place.error(message));
            }
            if bytes > limits::BUFFER_BYTES {
                let limit = limits::BUFFER_BYTES >> 20;
                return Err(recipe
                    .place
                    .error(format!("`{}` would take {bytes} bytes, past the limit of {limit} MiB", buffer.name)));
            }
        }
        if values > limits::CASE_VALUES {
            return Err(recipe
                .place
                .error(format!("the buffers hold {values} values, past the limit of {}", limits::CASE_VALUES)));
        }
        Ok(())
    }

    pub fn rows(&self) -> usize {
        self.exact.unwrap_or(self.starts.len())
    }

    pub fn padded_rows(&self) -> usize {
        self.recipe.padded(self.rows())
    }

    /// The length of a buffer's runtime array.
    pub fn length(&self, index: usize) -> usize {
        let buffer = &self.recipe.buffers[index];
        let own = match &self.sources[index] {
            Source::Whole(values) => buffer.layout.length_for(values.len()),
            _ => buffer.length.unwrap_or(self.padded_rows()),
        };
        own.max(self.least[index])
    }

    /// The values of a buffer, without those of the rows that only fill the last workgroup.
    pub fn real_values(&self, index: usize) -> usize {
        let (buffer, length) = (&self.recipe.buffers[index], self.length(index));
        let is_padded = buffer.length.is_none() && length == self.padded_rows();
        buffer.layout.value_count(if is_padded { self.rows() } else { length })
    }

    pub fn has_sets(&self) -> bool {
        self.sources.iter().any(|source| matches!(source, Source::Set { .. }))
    }

    pub fn has_vectors(&self) -> bool {
        self.lanes > 1
    }

    /// The first values of each buffer.
    pub fn values(&self) -> Vec<Vec<u64>> {
        (0..self.recipe.buffers.len()).map(|index| self.values_of(index)).collect()
    }

    pub fn execution(&self) -> Execution {
        self.recipe.execution(self.padded_rows(), self.values())
    }

    pub fn values_of(&self, index: usize) -> Vec<u64> {
        let (layout, length) = (&self.recipe.buffers[index].layout, self.length(index));
        let (count, width) = (layout.value_count(length), layout.element.len());
        let starts = self.starts.iter().cycle().take(length);
        let mut values = Vec::with_capacity(count);
        match &self.sources[index] {
            Source::Pattern => {}
            Source::Whole(all) => values.extend(all),
            Source::Drawn(draws) => {
                let mut random = Random::from_text(&self.recipe.buffers[index].name);
                let fields = layout.fields().take(count).enumerate();
                values.extend(fields.map(|(place, field)| draws[&field.scalar].value(place, count, &mut random)));
            }
            Source::List { fixed, elements, factor } => {
                let (column, listed) = (self.tuples.column(*factor), elements.len() / width);
                values.extend(fixed);
                starts.for_each(|&start| {
                    values.extend(&elements[column[self.tuple(start, 0)] as usize % listed * width..][..width])
                });
            }
            Source::Set { fixed, by_field, factor } => {
                let column = self.tuples.column(*factor);
                let wrap = |index: usize, size: usize| if index < size { index } else { index % size };
                let pick = |set: &[u64], tuple: usize| set[wrap(column[tuple] as usize, set.len())];
                values.extend(fixed);
                starts.for_each(|start| {
                    values.extend(by_field.iter().enumerate().map(|(lane, set)| pick(set, self.tuple(*start, lane))))
                });
            }
        }
        let pattern = |field: Field| u64::from_le_bytes([FILL_BYTE; 8]) & field.scalar.mask();
        if values.len() < count {
            layout.fields().take(count).skip(values.len()).for_each(|field| values.push(pattern(field)));
        }
        for (start, member) in &self.heads[index] {
            values[*start..][..member.len()].copy_from_slice(member);
        }
        values
    }

    /// Gives each tuple a row of its own in all lanes, so that an undefined row shows which tuple is at fault.
    /// Says whether it did, which takes room for as many rows.
    pub fn splat(&mut self) -> bool {
        if self.exact.is_some() || self.tuples.len() > COMPUTE_TUPLES {
            return false;
        }
        (self.step, self.starts) = (0, (0..self.tuples.len()).collect());
        true
    }

    /// Leaves rows out, and says whether any remain.
    pub fn leave_out(&mut self, rows: impl Iterator<Item = usize>) -> bool {
        let dropped: HashSet<usize> = rows.map(|row| self.starts[row % self.starts.len()]).collect();
        self.left_out += dropped.len() as u64;
        if self.step == 0 {
            self.tuples.retain(|tuple| !dropped.contains(&tuple));
            self.rotate();
        } else {
            self.starts.retain(|start| !dropped.contains(start));
        }
        !self.starts.is_empty()
    }
}
