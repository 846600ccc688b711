//! Spreads a sweep's chunks over threads. Each evaluates one chunk while the device runs its last.

use super::CallError;
use super::slot::Slot;
use crate::float_environment;
use crate::sweep::{Tally, WHOLE_SWEEP};
use cts_gen_model::digest::Digest;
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

/// A chunk that has been evaluated.
enum Started {
    Digested {
        number: u64,
        digests: Vec<Digest>,
    },
    /// If it `is_audited`, its inputs are read back too.
    Whole {
        chunk: Chunk,
        is_audited: bool,
    },
    /// None of its rows is defined, so the device has not got it.
    LeftOut {
        rows: u64,
    },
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
        let (mut tally, mut running, mut reported) = (Tally::default(), None, Instant::now());
        loop {
            let started = self.start_next(&mut free)?;
            if let Some(running) = running {
                self.judge(running, &mut busy, &mut tally)?;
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

    fn start_next(&self, slot: &mut Slot) -> Result<Option<Started>, Halt> {
        let number = self.next.fetch_add(1, Relaxed);
        if number >= self.sweep.chunks() {
            return Ok(None);
        }
        float_environment::restore();
        let is_due = number.is_multiple_of(AUDIT_INTERVAL);
        if !is_due && let Some((chunk, digests)) = self.sweep.digested(number) {
            slot.start(&chunk.parameters, false)?;
            return Ok(Some(Started::Digested { number, digests }));
        }
        let chunk = self.sweep.chunk(number).map_err(Halt::BadCase)?;
        if chunk.expected.is_empty() {
            return Ok(Some(Started::LeftOut { rows: chunk.rows_left_out }));
        }
        let is_audited = is_due || chunk.idle_rows > 0;
        slot.start(&chunk.parameters, is_audited)?;
        Ok(Some(Started::Whole { chunk, is_audited }))
    }

    fn judge(&self, started: Started, slot: &mut Slot, tally: &mut Tally) -> Result<(), Halt> {
        let buffers = slot.finish()?;
        float_environment::restore();
        let (chunk, is_audited) = match started {
            Started::LeftOut { rows } => {
                tally.rows_left_out += rows;
                return Ok(());
            }
            Started::Digested { digests, .. } if tally.passes(self.sweep.case(), &digests, &buffers) => return Ok(()),
            Started::Digested { number, .. } => (self.sweep.chunk(number).map_err(Halt::BadCase)?, false),
            Started::Whole { chunk, is_audited } => (chunk, is_audited),
        };
        tally.judge(self.sweep, chunk, &buffers, is_audited).map_err(Halt::BadCase)
    }
}
