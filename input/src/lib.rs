//! What every reader of users' files needs: the files, the limits on them, and errors at places in them.
//!
//! This crate serves cts-gen's own. What users need of it, `cts-gen-generator` exports.
#![doc(hidden)]

mod error;
mod file;
pub mod limits;
pub mod lookalike;
mod place;

pub use error::{Error, Result, abridged, nearest};
pub use file::{read_bytes, read_text, read_up_to};
pub use place::Place;
