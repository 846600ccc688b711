//! Turns case files into cases, in three lazy stages:
//!
//! 1. [`Suite::sources`] gives the names.
//! 2. [`Suite::plan`] renders, assembles and validates a case's modules, and derives their requirements.
//! 3. [`Planned::case`] makes the inputs and the allowed results.

pub mod amber;
mod baked;
mod checks;
mod companions;
mod compile;
mod cross;
mod data;
pub mod emit;
mod error;
mod files;
mod filters;
mod format;
mod limits;
mod link;
mod matrix;
mod plan;
mod recipe;
mod render;
mod replace;
mod requirements;
mod rows;
mod slots;
mod suite;
mod sweep;
mod templates;
mod tokens;
mod tools;
mod type_name;
mod values;
mod yaml;

pub use error::{Error, nearest};
pub use files::{CaseFile, Library, read_text};
pub use matrix::Outline;
pub use plan::Planned;
pub use replace::replace_module;
pub use suite::{Source, Suite};
pub use sweep::Span;
pub use tokens::{Instruction, parse as parse_assembly};
pub use type_name::TypeName;
