//! Spreads a sweep's chunks over threads. Each evaluates one chunk while the device runs its last.

use super::CallError;
use super::slot::Slot;
use crate::float_environment;
use crate::sweep::{Tally, WHOLE_SWEEP};
use cts_gen_model::sweep::{Chunk, Sweep};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(50);
/// The inputs are read back for one chunk in this many, and wherever a row was left out.
const AUDIT_INTERVAL: u64 = 61;

pub(super) enum Halt {
    Driver(CallError),
    /// The evaluator's complaint.
    BadCase(String),
}

impl From<CallError> for Halt {
    fn from(error: CallError) -> Self {
        Self::Driver(error)
    }
}

struct Shared<'a> {
    sweep: &'a dyn Sweep,
    next: AtomicU64,
    done: AtomicU64,
    progress: &'a (dyn Fn(u64) + Sync),
}

/// Runs a thread for each pair of slots.
pub(super) fn run(sweep: &dyn Sweep, slots: Vec<[Slot; 2]>, progress: &(dyn Fn(u64) + Sync)) -> Result<Tally, Halt> {
    let shared = &Shared { sweep, next: AtomicU64::new(0), done: AtomicU64::new(0), progress };
    let work = move |pair| shared.work(pair).inspect_err(|_| shared.next.store(sweep.chunks(), Relaxed));
    thread::scope(|scope| {
        let threads: Vec<_> = slots.into_iter().map(|pair| scope.spawn(move || work(pair))).collect();
        let mut tallies = threads.into_iter().map(|one| one.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
        tallies.try_fold(Tally::default(), |all, one| Ok(all.merged(one?)))
    })
}

impl Shared<'_> {
    fn work(&self, [mut free, mut busy]: [Slot; 2]) -> Result<Tally, Halt> {
        let (mut tally, mut running, mut reported) = (Tally::default(), None::<(Chunk, bool)>, Instant::now());
        loop {
            let started = self.start_next(&mut free)?;
            if let Some((chunk, is_audited)) = running {
                match chunk.expected.is_empty() {
                    true => tally.rows_left_out += chunk.rows_left_out,
                    false => {
                        let buffers = busy.finish()?;
                        float_environment::restore();
                        tally.judge(self.sweep, chunk, &buffers, is_audited).map_err(Halt::BadCase)?
                    }
                }
                let done = self.done.fetch_add(1, Relaxed) + 1;
                if reported.elapsed() >= PROGRESS_INTERVAL {
                    (self.progress)(done * WHOLE_SWEEP / self.sweep.chunks());
                    reported = Instant::now();
                }
            }
            if started.is_none() {
                return Ok(tally);
            }
            (running, free, busy) = (started, busy, free);
        }
    }

    /// The chunk, and whether its inputs will be read back.
    fn start_next(&self, slot: &mut Slot) -> Result<Option<(Chunk, bool)>, Halt> {
        let number = self.next.fetch_add(1, Relaxed);
        if number >= self.sweep.chunks() {
            return Ok(None);
        }
        float_environment::restore();
        let chunk = self.sweep.chunk(number).map_err(Halt::BadCase)?;
        let is_audited = number.is_multiple_of(AUDIT_INTERVAL) || chunk.idle_rows > 0;
        if !chunk.expected.is_empty() {
            slot.start(&chunk.parameters, is_audited)?;
        }
        Ok(Some((chunk, is_audited)))
    }
}
