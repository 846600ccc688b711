//! The allowed results of a large case, a chunk of rows at a time. All at once they would take 56 bytes a value.

use crate::case::{Buffer, Case, Expected};
use crate::layout::Layout;
use std::borrow::Cow;
use std::fmt::Debug;

pub trait Chunks: Debug + Send + Sync {
    fn count(&self) -> usize;

    /// For each of the case's checks. Their layouts begin at the chunk's first row.
    fn expected(&self, case: &Case, number: usize) -> Vec<Expected>;
}

impl Case {
    /// What its checks expect, chunk by chunk. Most cases are one chunk.
    #[doc(hidden)]
    pub fn expected_in_chunks(&self) -> impl ExactSizeIterator<Item = Cow<'_, [Expected]>> {
        let chunks = self.data.chunks.as_deref();
        (0..chunks.map_or(1, Chunks::count)).map(move |number| match chunks {
            Some(chunks) => chunks.expected(self, number).into(),
            None => self.data.expected[..].into(),
        })
    }
}

impl Expected {
    /// How many elements of the buffer's array come before its own first.
    #[doc(hidden)]
    pub fn elements_skipped(&self, buffer: &Buffer) -> usize {
        let start = |layout: &Layout| layout.element.first().map_or(0, |field| field.offset);
        start(&self.layout).saturating_sub(start(&buffer.layout)) / self.layout.stride.max(1)
    }
}
