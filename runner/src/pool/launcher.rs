//! Starts and retires workers. After the first, it takes only one that has come up on the same device.

use super::protocol::{Devices, Start};
use super::worker::Worker;
use crate::Unusable;
use std::collections::BTreeSet;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// A short timeout for cases does not cut a driver's start-up short.
const START_UP: Duration = Duration::from_secs(20);
/// A GPU that has hung takes seconds to reset. It gets as long as a case does, within these bounds.
const SHORTEST_RECOVERY: Duration = Duration::from_secs(10);
const LONGEST_RECOVERY: Duration = Duration::from_secs(30);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

pub(super) struct Launcher {
    pub(super) arguments: Vec<String>,
    pub(super) environment: Vec<(&'static str, &'static str)>,
    pub(super) setup: Vec<u8>,
    pub(super) captures: bool,
    /// Those of the workers that take jobs from the queue.
    pub(super) extras: Vec<String>,
    pub(super) timeout: Duration,
    pub(super) memory_limit: u64,
    pub(super) swept: Arc<AtomicU64>,
    /// What the first worker found.
    pub(super) devices: OnceLock<Devices>,
    /// What workers said as they exited, each text once.
    pub(super) last_words: Mutex<BTreeSet<String>>,
}

impl Launcher {
    pub(super) fn spawn(&self, start: Start, extras: &[String]) -> Result<Worker, Unusable> {
        Worker::spawn(&self.arguments, &self.environment, &self.setup, start, extras)
    }

    /// Waits until the worker has opened the run's device.
    pub(super) fn ready(&self, worker: &mut Worker, stopped: impl Fn() -> bool) -> Result<&Devices, Unusable> {
        let found = worker.ready(self.timeout.max(START_UP), stopped)?;
        let first = self.devices.get_or_init(|| found.clone());
        if !first.has_same_choice(&found) {
            return Err(Unusable::new(format!("a new worker came up on another device: {}", found.device()), ""));
        }
        Ok(first)
    }

    /// A worker that is ready, or `None` once `stopped`. It tries again for as long as a device may take to come back.
    pub(super) fn replace(
        &self,
        mut start: Start,
        extras: &[String],
        stopped: impl Fn() -> bool,
    ) -> Result<Option<Worker>, Unusable> {
        let patience = self.timeout.clamp(SHORTEST_RECOVERY, LONGEST_RECOVERY);
        let (began, mut pause) = (Instant::now(), FIRST_PAUSE);
        loop {
            let mut worker = self.spawn(start, extras)?;
            let Err(unusable) = self.ready(&mut worker, &stopped) else { return Ok(Some(worker)) };
            drop(worker);
            if stopped() {
                return Ok(None);
            }
            if began.elapsed() >= patience {
                let problem = format!("the device is still unusable after {} s: {unusable}", patience.as_secs());
                return Err(Unusable { problem, ..unusable });
            }
            thread::sleep(pause);
            (start, pause) = (Start::AfterProbe, LONGEST_PAUSE.min(pause * 2));
        }
    }

    /// Lets idle workers close their drivers and exit, all at once.
    pub(super) fn retire(&self, workers: impl IntoIterator<Item = Worker>, stopped: impl Fn() -> bool) {
        let asked: Vec<_> = workers.into_iter().map(|mut worker| (worker.retire(), worker)).collect();
        let said: Vec<_> = asked.into_iter().filter_map(|(from, worker)| worker.last_words(from, &stopped)).collect();
        self.last_words.lock().unwrap_or_else(PoisonError::into_inner).extend(said);
    }
}
