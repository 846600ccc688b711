//! Judges the cases themselves, with no device: [`audit`] finds the faults that a case would miss, and
//! [`Coverage`] the instructions that no case has.

mod audit;
mod bits;
mod coverage;
mod equivalence;
mod legal;
mod mutants;
mod subject;

pub use audit::{Fate, Trial, audit};
pub use coverage::{Cell, Coverage, Row};
pub use subject::Source;
