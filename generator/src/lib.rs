//! Turns case files into cases, in three lazy steps:
//!
//! 1. [`suite::Suite::sources`] reads and expands the files, and gives the names.
//! 2. [`suite::Suite::plan`] renders, assembles and validates a case's modules, and derives their requirements.
//! 3. [`suite::Planned::case`] makes the inputs and the allowed results.
//!
//! [`Suite`] and [`Planned`] at the root do the same with the closed types of release 0.1.

mod expand;
mod inputs;
mod lint;
mod plan;
mod read;
mod relay;
mod released;
mod render;
mod search;
pub mod suite;
mod sweep;

/// Writes a case to files. `docs/emitted-files.md` describes them.
pub mod emit {
    mod case_file;
    mod description;
    mod files;
    mod graphics;
    mod images;
    #[doc(hidden)]
    pub mod restated;
    mod state;
    mod steps;

    pub use crate::released::{write, write_amber};
    #[doc(hidden)]
    pub use case_file::case_file;
    pub use files::{files, script};
}

/// Amber scripts. They are read as any other case file is.
pub mod amber {
    pub use crate::released::export;
}

pub use cts_gen_input::{Error, nearest, read_text};
pub use cts_gen_spirv::text::{Instruction, parse as parse_assembly};
pub use expand::family::Outline;
pub use read::files::{CaseFile, Library};
#[doc(hidden)]
pub use read::shaders::ShaderOptions;
pub use released::{Planned, Suite, TypeName, replace_module};
pub use suite::Source;
pub use sweep::Span;
