//! Whether a case can be swept, and the size of its chunks.

use crate::inputs::recipe::{BufferRecipe, Expect, Recipe};
use crate::inputs::rows::GRAPHICS_TUPLES;
use cts_gen_model::Extent;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::ResourceKind;

/// A chunk's results. Their allowed sets then stay in a core's cache, and no watchdog notices the dispatch.
const VALUES_IN_CHUNK: usize = 1 << 16;
/// So that the shader that makes the inputs has whole workgroups.
const FEWEST_ROWS: usize = 128;
/// The largest power of two that every device can dispatch.
const MOST_WORKGROUPS: usize = 1 << 15;

pub struct Chunking {
    pub operands: Vec<Operand>,
    /// Of each operand. Each component is an input of its own.
    pub components: usize,
    /// In a chunk. A power of two.
    pub rows: usize,
}

pub struct Operand {
    pub buffer: usize,
    pub scalar: Scalar,
    /// Where it lies in the input's number.
    pub shift: u32,
}

impl Chunking {
    pub fn of(recipe: &Recipe) -> Result<Self, String> {
        let (outputs, inputs): (Vec<_>, Vec<_>) =
            recipe.buffers.iter().enumerate().partition(|(_, buffer)| buffer.is_written);
        let elements: Option<Vec<_>> = inputs.iter().map(|(_, buffer)| element(buffer)).collect();
        let elements = match elements.as_deref() {
            Some(all @ [(only, _)]) if only.width() == 32 => all,
            Some(all @ [(a, size), (b, other)]) if a.width() == 16 && b.width() == 16 && size == other => all,
            _ => return Err("its buffers hold neither one 32-bit operand nor two 16-bit ones".into()),
        };
        let is_result = |buffer: &BufferRecipe| follows_rows(buffer) && buffer.fill.is_none();
        let is_checked = |buffer: &BufferRecipe| !matches!(buffer.expect, Expect::Nothing);
        if !outputs.iter().all(|(_, buffer)| is_result(buffer)) || !outputs.iter().any(|(_, one)| is_checked(one)) {
            return Err("it does not write one result for each row".into());
        }
        let (per_group, most_rows) = match (recipe.extent, recipe.local_size) {
            (None, _) => (1, GRAPHICS_TUPLES),
            (Some(Extent::Rows { .. }), [x, 1, 1]) => (x as usize, x as usize * MOST_WORKGROUPS),
            _ => return Err("it has a dispatch of its own".into()),
        };
        let results: usize = outputs.iter().map(|(_, buffer)| buffer.layout.element.len()).sum();
        let rows = 1 << (VALUES_IN_CHUNK / results).min(most_rows).max(FEWEST_ROWS).ilog2();
        if recipe.rows.is_some() || rows % per_group != 0 {
            return Err("it has a number of rows or a workgroup size of its own".into());
        }
        let operands = inputs.iter().zip(elements).zip([0, 16]);
        let operands = operands.map(|((&(buffer, _), &(scalar, _)), shift)| Operand { buffer, scalar, shift });
        Ok(Self { operands: operands.collect(), components: elements[0].1, rows })
    }
}

fn follows_rows(buffer: &BufferRecipe) -> bool {
    buffer.layout.has_array()
        && buffer.layout.fixed.is_empty()
        && buffer.length.is_none()
        && buffer.range.is_none()
        && !buffer.is_addressed
}

/// The type and the size of a storage buffer's element, if that is a scalar or a vector.
fn element(buffer: &BufferRecipe) -> Option<(Scalar, usize)> {
    let (fields, scalar) = (&buffer.layout.element, buffer.layout.element.first()?.scalar);
    let is_vector = fields.len() <= 4
        && fields.iter().enumerate().all(|(at, field)| field.scalar == scalar && field.offset == at * scalar.bytes());
    (is_vector && follows_rows(buffer) && buffer.kind == ResourceKind::StorageBuffer).then_some((scalar, fields.len()))
}
