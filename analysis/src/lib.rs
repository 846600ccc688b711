//! Judges the cases themselves, with no device: [`audit()`] finds the faults that a case would miss, and
//! [`Coverage`] the instructions that no case has.

#[doc(hidden)]
pub mod audit;
mod bits;
#[doc(hidden)]
pub mod coverage;
mod equivalence;
mod mistakes;
mod mutants;
mod program;
mod released;
mod stages;
mod subject;
#[doc(hidden)]
pub mod tables;

pub use audit::Fate;
pub use released::{Cell, Coverage, Row, Trial, audit};
pub use subject::Source;
