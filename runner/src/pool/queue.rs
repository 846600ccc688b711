//! Shares jobs out in long runs, so that neighbours meet the same parsed files and the same logical device.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

pub(super) struct Queue {
    /// What each lane has left.
    runs: Mutex<Vec<Range<usize>>>,
}

impl Queue {
    pub(super) fn new(jobs: usize, lanes: usize) -> Self {
        Self { runs: Mutex::new((0..lanes).map(|lane| jobs * lane / lanes..jobs * (lane + 1) / lanes).collect()) }
    }

    /// A lane that has run out takes the far half of the longest run.
    pub(super) fn next(&self, lane: usize) -> Option<usize> {
        let mut runs = self.runs.lock().unwrap_or_else(PoisonError::into_inner);
        if runs[lane].is_empty() {
            let longest = runs.iter_mut().max_by_key(|run| run.len())?;
            let stolen = longest.start + longest.len() / 2..longest.end;
            longest.end = stolen.start;
            runs[lane] = stolen;
        }
        runs[lane].next()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_busy_lane_gets_every_job_once() {
        let queue = Queue::new(10, 3);
        let mut taken: Vec<_> = std::iter::from_fn(|| queue.next(1)).collect();
        assert_eq!(taken[..5], [3, 4, 5, 8, 9]);
        taken.sort_unstable();
        assert_eq!(taken, (0..10).collect::<Vec<_>>());
        assert_eq!(queue.next(0), None);
    }
}
