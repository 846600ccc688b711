//! Makes a sweep of a case. Its 2^32 inputs are numbered: a 32-bit operand is the number itself, and of two 16-bit
//! operands the first is its low half and the second its high half.

mod chunk;
mod chunking;
mod pipelines;

use crate::plan::Planned;
use chunking::Chunking;
use cts_gen_model::case::Case;
use cts_gen_model::pipeline::Binding;
use cts_gen_model::sweep::{Chunk, Sweep};
use cts_gen_spirv::ResourceKind;
use serde::{Deserialize, Serialize};

const NO_ROWS: &str = "it has no rows of inputs";

/// The part of the inputs to take.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Span {
    pub first: u32,
    /// Included, and not below `first`.
    pub last: u32,
    /// Takes every so-manyth chunk. At least 1.
    pub every: u32,
}

struct Exhaustive {
    planned: Planned,
    chunking: Chunking,
    span: Span,
    case: Case,
}

impl Planned {
    /// The error is why the case cannot be swept.
    #[doc(hidden)]
    pub fn sweep(self, span: Span) -> Result<Box<dyn Sweep>, String> {
        if self.plan.record.is_some() {
            return Err("its results depend on the order of its atomics".into());
        }
        if self.plan.subgroup_record.is_some() {
            return Err("its results depend on the device's subgroups".into());
        }
        let has_texels = |binding: &Binding| !ResourceKind::of(&binding.descriptor).is_block();
        if self.plan.pipelines.iter().any(|one| one.graphics.is_some() || one.bindings.iter().any(has_texels)) {
            return Err("it has images or triangles".into());
        }
        let chunking = Chunking::of(self.origin.original(&self.plan).ok_or(NO_ROWS)?.recipe)?;
        let case = pipelines::case(&self.plan, &chunking).map_err(|error| error.to_string())?;
        let sweep = Exhaustive { planned: self, chunking, span, case };
        // The evaluator refuses a module here, if it is going to.
        sweep.chunk(0)?;
        Ok(Box::new(sweep))
    }
}

impl Exhaustive {
    fn inputs_per_chunk(&self) -> u64 {
        (self.chunking.rows * self.chunking.components) as u64
    }
}

impl Sweep for Exhaustive {
    fn case(&self) -> &Case {
        &self.case
    }

    fn chunks(&self) -> u64 {
        let inputs = u64::from(self.span.last.saturating_sub(self.span.first)) + 1;
        inputs.div_ceil(self.inputs_per_chunk()).div_ceil(self.span.every.max(1).into())
    }

    fn chunk(&self, number: u64) -> Result<Chunk, String> {
        let first = u64::from(self.span.first) + number * u64::from(self.span.every) * self.inputs_per_chunk();
        let inputs = (u64::from(self.span.last) + 1).saturating_sub(first).min(self.inputs_per_chunk());
        let rows = (inputs as usize).div_ceil(self.chunking.components);
        let original = self.planned.origin.original(&self.planned.plan).ok_or(NO_ROWS)?;
        chunk::evaluate(&original, &self.chunking, first as u32, rows)
    }

    fn inputs(&self, chunk: &Chunk) -> Vec<(usize, Vec<u64>)> {
        let selection = chunk::Selection::from_bytes(&chunk.parameters);
        self.chunking
            .operands
            .iter()
            .map(|operand| (operand.buffer, selection.values(&self.chunking, operand)))
            .collect()
    }
}
