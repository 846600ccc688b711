//! Evaluates a chunk a few rows at a time, and keeps only a digest of their results.

use super::chunk::pattern;
use super::chunking::Chunking;
use crate::inputs::recipe::Expect;
use crate::plan::Original;
use cts_gen_model::digest::Digest;
use cts_gen_model::{Environment, Extent, Robustness};
use cts_gen_reference::execution::Execution;

/// Their allowed sets stay in a core's cache.
const RESULTS_AT_ONCE: usize = 4096;

pub struct Digester {
    /// Of a whole chunk, but with no values.
    frame: Execution,
    rows_at_once: usize,
}

impl Digester {
    /// `None` for a stage with no workgroups, whose chunks are small already.
    pub fn new(Original { recipe, plan, .. }: &Original, chunking: &Chunking) -> Option<Self> {
        let Some(Extent::Rows { per_group }) = recipe.extent else { return None };
        // A robust access may reach any row.
        if Environment::of(&plan.requirements).robustness != Robustness::None {
            return None;
        }
        let blank = recipe.buffers.iter().map(|buffer| pattern(buffer, chunking.rows));
        let mut frame = recipe.execution(chunking.rows, blank.collect());
        frame.buffers.iter_mut().for_each(|buffer| buffer.values = Vec::new());
        let results: usize =
            frame.buffers.iter().filter(|own| own.is_written).map(|own| own.layout.element.len()).sum();
        Some(Self { frame, rows_at_once: (RESULTS_AT_ONCE / results).max(1).next_multiple_of(per_group as usize) })
    }

    /// For each check of the whole chunk from the input `first`. `None` unless each row is defined, keeps to its own
    /// elements and writes all of its results.
    pub fn digests(&self, original: &Original, chunking: &Chunking, first: u32) -> Option<Vec<Digest>> {
        let (buffers, evaluator) = (&original.recipe.buffers, original.evaluator().ok()?);
        let checked: Vec<usize> =
            (0..buffers.len()).filter(|at| !matches!(buffers[*at].expect, Expect::Nothing)).collect();
        let digest = |at: &usize| Digest::new(&buffers[*at].layout, buffers[*at].layout.value_count(chunking.rows));
        let mut digests: Vec<Digest> = checked.iter().map(digest).collect::<Option<_>>()?;
        for start in (0..chunking.rows).step_by(self.rows_at_once) {
            let (rows, size) = (start..chunking.rows.min(start + self.rows_at_once), chunking.components);
            let values = |buffer: usize| match chunking.operands.iter().find(|operand| operand.buffer == buffer) {
                Some(operand) => operand.values(first.wrapping_add((start * size) as u32), rows.len() * size),
                None => pattern(&buffers[buffer], rows.len()),
            };
            let results =
                evaluator.execute(&self.frame.of_rows(rows.clone(), |buffer, _| Some(values(buffer)))).ok()?;
            if results.has_left_layout || !results.undefined.is_empty() {
                return None;
            }
            for (digest, buffer) in digests.iter_mut().zip(&checked) {
                let written = results.buffers[*buffer].as_ref().filter(|written| !written.stored.contains(&false))?;
                digest.extend(&written.values)?;
            }
        }
        Some(digests)
    }
}
