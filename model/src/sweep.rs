//! A case taken through every input, a chunk at a time.

use crate::case::{Case, Expected};

/// Any thread may ask for any chunk.
pub trait Sweep: Send + Sync {
    /// What runs for each chunk. Its first steps make the inputs from its last buffer, [`Chunk::parameters`].
    fn case(&self) -> &Case;

    fn chunks(&self) -> u64;

    /// Evaluates a chunk, which must come before a device runs it: only so are its undefined inputs known.
    fn chunk(&self, number: u64) -> Result<Chunk, String>;

    /// What the device should make of a chunk's parameters: each input buffer's index and values.
    fn inputs(&self, chunk: &Chunk) -> Vec<(usize, Vec<u64>)>;
}

#[derive(Clone)]
pub struct Chunk {
    /// The number of its first input.
    pub first: u32,
    /// How many inputs a row takes: the size of a vector operand.
    pub inputs_per_row: u32,
    pub parameters: Vec<u8>,
    /// Rows that repeat a defined one, being undefined or past the end. Their results are unconstrained.
    pub idle_rows: u64,
    /// Those of them that are undefined.
    pub rows_left_out: u64,
    /// For each of the case's checks. Empty if no row is defined, and the chunk must then not run.
    pub expected: Vec<Expected>,
}
