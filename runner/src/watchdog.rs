//! Stops work that has no limit of its own, such as a template that loops for ever.
//!
//! A thread cannot be cancelled, so the handler given to [`on_runaway`] has to end the process.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::thread;
use std::time::Duration;

/// Time is counted in ticks of the watchdog, so none passes while the process is suspended.
const TICK: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub seconds: u64,
    /// Counted only if [`MeteredAllocator`] is the global allocator.
    pub mebibytes: u32,
}

struct Watched {
    subject: String,
    budget: Budget,
    spent: Duration,
}

type Handler = Box<dyn Fn(String) + Send>;

static HANDLER: Mutex<Option<Handler>> = Mutex::new(None);
static WATCHED: Mutex<BTreeMap<u64, Watched>> = Mutex::new(BTreeMap::new());
static NEXT_TICKET: AtomicU64 = AtomicU64::new(1);
/// The ticket of work that is over its memory budget, or 0.
static OVERSPENT: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// The ticket of this thread's watched work, and the bytes that it may still allocate.
    static METER: Cell<Option<(u64, i64)>> = const { Cell::new(None) };
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Sets what is called, on another thread, with a sentence about work that is over its budget.
pub fn on_runaway(handler: impl Fn(String) + Send + 'static) {
    static START: Once = Once::new();
    *lock(&HANDLER) = Some(Box::new(handler));
    START.call_once(|| drop(thread::spawn(patrol)));
}

/// Does `work` on this thread. `subject` begins the sentence that reports it.
pub fn watch<T>(subject: String, budget: Budget, work: impl FnOnce() -> T) -> T {
    struct Guard(u64, Option<(u64, i64)>);
    impl Drop for Guard {
        fn drop(&mut self) {
            METER.set(self.1);
            lock(&WATCHED).remove(&self.0);
        }
    }
    let ticket = NEXT_TICKET.fetch_add(1, Relaxed);
    let outer = METER.take();
    lock(&WATCHED).insert(ticket, Watched { subject, budget, spent: Duration::ZERO });
    METER.set(Some((ticket, i64::from(budget.mebibytes) << 20)));
    let _guard = Guard(ticket, outer);
    work()
}

fn patrol() {
    loop {
        thread::sleep(TICK);
        let complaint = lock(&WATCHED).iter_mut().find_map(|(&ticket, Watched { subject, budget, spent })| {
            *spent += TICK;
            if OVERSPENT.load(Relaxed) == ticket {
                return Some(format!("{subject} needs more than {} MiB of memory", budget.mebibytes));
            }
            (spent.as_secs() >= budget.seconds).then(|| format!("{subject} takes more than {} s", budget.seconds))
        });
        if let (Some(complaint), Some(handler)) = (complaint, &*lock(&HANDLER)) {
            return handler(complaint);
        }
    }
}

/// The system's allocator, which halts a watched thread before it allocates past its budget.
pub struct MeteredAllocator;

#[inline]
fn charge(bytes: i64) {
    let Some((ticket, left)) = METER.get() else { return };
    let left = left.saturating_sub(bytes);
    METER.set(Some((ticket, left)));
    if left < 0 {
        OVERSPENT.store(ticket, Relaxed);
        loop {
            thread::sleep(TICK);
        }
    }
}

// SAFETY: every call goes to `System` unchanged, and `charge` neither allocates nor unwinds.
unsafe impl GlobalAlloc for MeteredAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        charge(layout.size() as i64);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        charge(layout.size() as i64);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        charge(new_size as i64 - layout.size() as i64);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.realloc(pointer, layout, new_size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        charge(-(layout.size() as i64));
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}
