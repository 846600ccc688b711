//! Evaluates a large case a chunk of rows at a time, so that its allowed results are never all in memory.
//!
//! A chunk's invocations keep their ids, and each buffer that goes by rows holds only their elements. That gives the
//! whole evaluation's results unless one of them reaches for another element, which the evaluator reports.

use super::recipe::{BufferRecipe, Expect, Recipe};
use super::rows::Table;
use cts_gen_model::case::{Case, Expected};
use cts_gen_model::chunks::Chunks;
use cts_gen_model::layout::Layout;
use cts_gen_model::pipeline::Specialization;
use cts_gen_model::{Allowed, Environment, Extent};
use cts_gen_reference::Evaluator;
use cts_gen_reference::execution::{Execution, Results};
use cts_gen_spirv::{EntryPoint, Module};
use std::fmt;
use std::ops::Range;

/// How the rows of one table are divided.
pub struct Division {
    /// Its buffers that go by rows have no values.
    frame: Execution,
    by_rows: Vec<bool>,
    /// Each checked buffer, and how many of its values are not those of repeated rows.
    checked: Vec<(usize, usize)>,
    rows: usize,
    rows_in_chunk: usize,
}

/// What the chunks of a table have shown.
pub struct Surveyed {
    /// It has no buffers.
    pub results: Results,
    pub is_any_constrained: bool,
}

impl Division {
    /// Into chunks whose results take about `most` bytes. `None` if they are few enough, or if rows plainly share their results.
    /// Also gives the first values of the buffers that go by rows.
    fn of(recipe: &Recipe, table: &Table, most: usize) -> Option<(Self, Vec<Vec<u64>>)> {
        let (Some(Extent::Rows { per_group }), [_, 1, 1]) = (recipe.extent, recipe.local_size) else { return None };
        let (rows, buffers) = (table.padded_rows(), || recipe.buffers.iter().enumerate());
        let is_array = |buffer: &BufferRecipe| buffer.layout.has_array() && buffer.layout.fixed.is_empty();
        let by_rows: Vec<bool> = buffers().map(|(index, own)| is_array(own) && table.length(index) == rows).collect();
        let is_plain = |(index, own): (usize, &BufferRecipe)| {
            let is_stated = matches!(own.expect, Expect::Literal(_));
            !is_stated && !own.is_addressed && own.picture.is_none() && (by_rows[index] || !own.is_written)
        };
        let width: usize = buffers().filter(|(_, own)| own.is_written).map(|(_, own)| own.layout.element.len()).sum();
        let mut fields = recipe.buffers.iter().flat_map(|own| &own.layout.element);
        let has_floats = fields.any(|field| field.scalar.format().is_some());
        let row_bytes = width * if has_floats { size_of::<Allowed>() } else { size_of::<u64>() };
        // Chunks are evaluated twice, which only a case of several is worth.
        if !buffers().all(is_plain) || rows * row_bytes <= 2 * most {
            return None;
        }
        let mut frame = table.execution();
        let taken = frame.buffers.iter_mut().zip(&by_rows);
        let values = taken.map(|(own, by_rows)| if *by_rows { std::mem::take(&mut own.values) } else { Vec::new() });
        let values = values.collect();
        let checked = buffers().filter(|(_, own)| !matches!(own.expect, Expect::Nothing));
        let checked = checked.map(|(index, _)| (index, table.real_values(index))).collect();
        let rows_in_chunk = (most / row_bytes).max(1).next_multiple_of(per_group as usize);
        Some((Self { frame, by_rows, checked, rows, rows_in_chunk }, values))
    }

    /// Evaluates each chunk once. `None` if the table must be evaluated whole, if only to say what is wrong with it.
    pub fn survey(recipe: &Recipe, table: &Table, most: usize, evaluator: &Evaluator) -> Option<(Self, Surveyed)> {
        let (division, values) = Self::of(recipe, table, most)?;
        let mut all = Surveyed { results: Results::default(), is_any_constrained: false };
        for rows in (0..division.count()).map(|number| division.rows_of(number)) {
            let mut execution = division.execution(&rows, |buffer, layout| {
                values[buffer][layout.value_count(rows.start)..layout.value_count(rows.end)].to_vec()
            });
            execution.step_limit -= all.results.steps;
            let mut results = evaluator.execute(&execution).ok().filter(|results| !results.has_left_layout)?;
            if all.results.undefined.is_empty() {
                all.results.detail = std::mem::take(&mut results.detail);
            }
            all.results.undefined.append(&mut results.undefined);
            all.results.steps += results.steps;
            all.is_any_constrained |= division.expected(&rows, results)?.iter().any(|one| one.constrained() > 0);
        }
        Some((division, all))
    }

    fn count(&self) -> usize {
        self.rows.div_ceil(self.rows_in_chunk)
    }

    fn rows_of(&self, number: usize) -> Range<usize> {
        number * self.rows_in_chunk..self.rows.min((number + 1) * self.rows_in_chunk)
    }

    /// `values` gives those of the rows in a buffer, from its number and the layout that begins with them.
    fn execution(&self, rows: &Range<usize>, values: impl Fn(usize, &Layout) -> Vec<u64>) -> Execution {
        self.frame.of_rows(rows.clone(), |buffer, layout| self.by_rows[buffer].then(|| values(buffer, layout)))
    }

    fn expected(&self, rows: &Range<usize>, mut results: Results) -> Option<Vec<Expected>> {
        let of_buffer = |&(buffer, distinct): &(usize, usize)| {
            let (written, layout) = (results.buffers[buffer].take()?, &self.frame.buffers[buffer].layout);
            let mut expected = Expected::new(layout.from_element(rows.start), written.values);
            expected.count_only(&written.stored, distinct.saturating_sub(layout.value_count(rows.start)));
            Some(expected)
        };
        self.checked.iter().map(of_buffer).collect()
    }
}

/// Evaluates a chunk again when it is judged.
pub struct InChunks {
    pub division: Division,
    pub module: Module,
    pub entry: EntryPoint,
    pub specialization: Vec<Specialization>,
    pub environment: Environment,
}

impl fmt::Debug for InChunks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InChunks").finish_non_exhaustive()
    }
}

impl Chunks for InChunks {
    fn count(&self) -> usize {
        self.division.count()
    }

    fn expected(&self, case: &Case, number: usize) -> Vec<Expected> {
        let rows = self.division.rows_of(number);
        let read =
            |buffer: usize, layout: &Layout| layout.read(&case.data.contents[buffer], layout.value_count(rows.len()));
        let execution = self.division.execution(&rows, read);
        let evaluator = Evaluator::new(&self.module, self.entry.clone(), &self.specialization, &self.environment);
        let results = evaluator.and_then(|evaluator| evaluator.execute(&execution)).ok();
        results.and_then(|results| self.division.expected(&rows, results)).expect("the survey has evaluated this chunk")
    }
}
