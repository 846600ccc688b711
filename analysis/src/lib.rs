//! Judges the cases themselves, with no device: [`audit()`] finds the faults that a case would miss, and
//! [`Coverage`] the instructions that no case has.

#[doc(hidden)]
pub mod audit;
mod bits;
#[doc(hidden)]
pub mod coverage;
mod equivalence;
mod mutants;
mod released;
mod subject;

pub use audit::{Fate, Trial};
pub use released::{Cell, Coverage, Row, audit};
pub use subject::Source;
