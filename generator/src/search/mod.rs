//! Finds inputs for a shader that comes with none, or with only some.
//!
//! ```text
//! knobs ─ starts ─ candidate ─ Trial ─ evaluator ─ Measure ─ score ─ the best, or who is to blame
//!                      └───────────── moves ◄──────────────────┘
//! ```
//!
//! Its budget counts the evaluator's work and not time, so one seed gives the same trials on any machine.

mod blame;
mod candidate;
mod choice;
mod climb;
mod knobs;
mod measure;
mod moves;
mod starts;
mod tally;

pub use blame::Unjudged;
pub use climb::{Best, search};
pub use measure::Subject;
pub use tally::Tally;
