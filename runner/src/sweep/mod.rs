//! A case that is run on every input, a chunk at a time. No Vulkan here.

mod tally;

pub(crate) use tally::Tally;

use cts_gen_model::sweep::Sweep;
use std::num::NonZero;
use std::thread;

/// [`PoolOptions::swept`](crate::PoolOptions::swept) counts up to this.
pub const WHOLE_SWEEP: u64 = 1_000_000;

pub struct SweepJob {
    pub sweep: Box<dyn Sweep>,
    /// By default one a core.
    pub threads: Option<NonZero<usize>>,
}

impl SweepJob {
    pub(crate) fn threads(&self) -> usize {
        let wanted = self.threads.or(thread::available_parallelism().ok()).map_or(1, NonZero::get);
        wanted.min(self.sweep.chunks() as usize)
    }
}
