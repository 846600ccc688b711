//! Adds to a module the code that writes down what a device chose, so that its results can be judged.

mod additions;
mod atomics;
mod subgroups;
mod trace;

pub use additions::is_added;
pub use atomics::{returning_atomics, with_atomics_record};
pub use subgroups::with_subgroup_record;
pub use trace::{Entry, Sites, UNWRITTEN, block_entry, entries_of, traced_scalar, traced_values, with_trace};
