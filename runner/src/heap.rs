//! When the allocator hands freed memory back to the kernel. Only glibc's can be told.

use std::time::{Duration, Instant};

/// Each thread has an arena, which stays as large as it has ever been. Over a long run that doubles a process.
pub(crate) struct Trimmer {
    last: Instant,
}

impl Trimmer {
    /// The pages that it frees are mostly needed again, so trimming more often costs time.
    const INTERVAL: Duration = Duration::from_millis(500);

    pub(crate) fn new() -> Self {
        Self { last: Instant::now() }
    }

    pub(crate) fn trim_if_due(&mut self) {
        if self.last.elapsed() >= Self::INTERVAL {
            #[cfg(all(target_os = "linux", target_env = "gnu"))]
            // SAFETY: it touches only memory that is free.
            unsafe {
                libc::malloc_trim(0);
            }
            self.last = Instant::now();
        }
    }
}

/// For cases: a large block then goes back as it is freed.
pub(crate) fn keep_little() {
    set_thresholds(2 << 20, 4 << 20);
}

/// Each chunk of a sweep frees a few MiB and the next takes them again. Page faults would cost more than evaluation.
pub(crate) fn keep_much() {
    set_thresholds(32 << 20, 64 << 20);
}

/// The sizes from which a block has a mapping of its own, and from which the free end of an arena goes back.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn set_thresholds(mapped: libc::c_int, trimmed: libc::c_int) {
    // SAFETY: these only set two of the allocator's thresholds.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, mapped);
        libc::mallopt(libc::M_TRIM_THRESHOLD, trimmed);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn set_thresholds(_mapped: i32, _trimmed: i32) {}
