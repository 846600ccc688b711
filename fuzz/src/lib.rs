//! Finds driver bugs that nobody wrote a case for.
//!
//! [`generate()`] makes a random [`Program`], [`reduce()`] shrinks one that fails to a [`Finding`], and [`Campaign`]
//! does both over and over. Programs reach a driver only through the caller's [`Bench`], as ordinary case files.

#[doc(hidden)]
pub mod bench;
#[doc(hidden)]
pub mod campaign;
mod case_file;
mod cause;
mod code;
#[doc(hidden)]
pub mod finding;
#[doc(hidden)]
pub mod generate;
#[doc(hidden)]
pub mod lift;
mod lower;
mod ports;
mod program;
#[doc(hidden)]
pub mod reduce;
mod released;
mod suspect;
mod symptom;
#[doc(hidden)]
pub mod tree;

pub use campaign::Totals;
pub use generate::Features;
pub use program::Program;
pub use released::{Bench, Campaign, Finding, News, generate, lift, reduce};
