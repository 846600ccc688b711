//! Finds driver bugs that nobody wrote a case for.
//!
//! [`generate`] makes a random [`Program`], [`reduce`] shrinks one that fails to a [`Finding`], and [`Campaign`] does
//! both over and over. Programs reach a driver only through the caller's [`Bench`], as ordinary case files.

mod bench;
mod campaign;
mod code;
mod finding;
mod generate;
mod lift;
mod program;
mod reduce;
mod shape;

pub use bench::Bench;
pub use campaign::{Campaign, News, Totals};
pub use finding::Finding;
pub use generate::{Features, generate};
pub use lift::lift;
pub use program::Program;
pub use reduce::reduce;
