//! One chunk's inputs, free of undefined behaviour, and its allowed results.

use super::chunking::{Chunking, Operand};
use crate::inputs::recipe::{BufferRecipe, Expect};
use crate::plan::Original;
use cts_gen_model::case::Expected;
use cts_gen_model::sweep::Chunk;
use cts_gen_model::{Allowed, FILL_BYTE};
use cts_gen_reference::Written;

/// The second should find no undefined row, unless rows read each other's inputs.
const ATTEMPTS: usize = 3;

/// Which input each row gets. `inputs.spvasm` reads the same from its parameters.
pub struct Selection {
    first: u32,
    /// The row that the idle ones repeat.
    defined_row: u32,
    /// A bit for each row.
    idle: Vec<u32>,
}

impl Selection {
    pub fn new(first: u32, rows: usize) -> Self {
        Self { first, defined_row: 0, idle: vec![0; rows / 32] }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        [self.first, self.defined_row].iter().chain(&self.idle).flat_map(|word| word.to_le_bytes()).collect()
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        let words: Vec<u32> = bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
        Self { first: words[0], defined_row: words[1], idle: words[2..].to_vec() }
    }

    fn set_idle(&mut self, row: usize) {
        self.idle[row / 32] |= 1 << (row % 32);
    }

    fn is_idle(&self, row: usize) -> bool {
        self.idle[row / 32] >> (row % 32) & 1 == 1
    }

    fn idle_rows(&self) -> impl Iterator<Item = usize> {
        let words = self.idle.iter().enumerate().filter(|(_, word)| **word != 0);
        words.flat_map(|(index, _)| index * 32..index * 32 + 32).filter(|row| self.is_idle(*row))
    }

    pub fn values(&self, chunking: &Chunking, operand: &Operand) -> Vec<u64> {
        let (size, mask, count) =
            (chunking.components, operand.scalar.mask(), (chunking.rows * chunking.components) as u32);
        let value = |offset| u64::from(self.first.wrapping_add(offset) >> operand.shift) & mask;
        let mut values: Vec<u64> = (0..count).map(value).collect();
        let defined = self.defined_row as usize * size;
        self.idle_rows().for_each(|row| values.copy_within(defined..defined + size, row * size));
        values
    }
}

/// Only the first `rows` rows are wanted.
pub fn evaluate(original: &Original, chunking: &Chunking, first: u32, rows: usize) -> Result<Chunk, String> {
    let Original { recipe, compiled, .. } = original;
    let evaluator = original.evaluator().map_err(|error| error.to_string())?;
    if let Some(undefined) = evaluator.undefined_constant() {
        return Err(compiled.explain(undefined).to_string());
    }
    let mut selection = Selection::new(first, chunking.rows);
    (rows..chunking.rows).for_each(|row| selection.set_idle(row));
    let chunk = |selection: &Selection, expected| {
        let idle_rows = selection.idle_rows().count() as u64;
        let (parameters, rows_left_out) = (selection.to_bytes(), idle_rows - (chunking.rows - rows) as u64);
        Chunk { first, inputs_per_row: chunking.components as u32, parameters, idle_rows, rows_left_out, expected }
    };

    for _ in 0..ATTEMPTS {
        let contents = recipe.buffers.iter().enumerate().map(|(index, buffer)| {
            let operand = chunking.operands.iter().find(|operand| operand.buffer == index);
            operand.map_or_else(|| pattern(buffer, chunking.rows), |it| selection.values(chunking, it))
        });
        let evaluation = evaluator.execute(&recipe.execution(chunking.rows, contents.collect()));
        let evaluation = evaluation.map_err(|error| compiled.explain(error).to_string())?;
        if evaluation.undefined.is_empty() {
            let all = recipe.buffers.iter().zip(evaluation.buffers);
            let checked = all.filter(|(buffer, _)| !matches!(buffer.expect, Expect::Nothing));
            let results = checked.map(|(buffer, written)| Some(expected(buffer, written?, &selection)));
            return Ok(chunk(&selection, results.collect::<Option<_>>().ok_or("the evaluator gave no result")?));
        }
        evaluation.undefined.keys().for_each(|invocation| selection.set_idle(recipe.row_of(*invocation)));
        match (0..rows).find(|row| !selection.is_idle(*row)) {
            Some(row) => selection.defined_row = row as u32,
            None => return Ok(chunk(&selection, Vec::new())),
        }
    }
    Err("whether a row is defined depends on other rows".into())
}

/// What an output holds before the run.
fn pattern(buffer: &BufferRecipe, rows: usize) -> Vec<u64> {
    let fields = buffer.layout.element.iter();
    fields.map(|field| u64::from_le_bytes([FILL_BYTE; 8]) & field.scalar.mask()).collect::<Vec<_>>().repeat(rows)
}

fn expected(buffer: &BufferRecipe, Written { mut values, mut stored }: Written, selection: &Selection) -> Expected {
    let width = buffer.layout.element.len();
    for index in selection.idle_rows().flat_map(|row| row * width..(row + 1) * width) {
        values.set(index, Allowed::Any);
        stored[index] = true;
    }
    let mut expected = Expected::new(buffer.layout.clone(), values);
    expected.untouched = stored.iter().filter(|stored| !**stored).count() as u64;
    expected
}
