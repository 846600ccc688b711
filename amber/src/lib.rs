//! Amber scripts, in and out. `docs/amber.md` describes both directions.
//!
//! ```text
//! text ─ amberscript or vkscript ─ Script ─ shader, pipeline ─ Plan ─ values, probe, pixels ─ Data
//! Case ─ export ─ text
//! ```
//!
//! This crate serves cts-gen's own. What users need of it, `cts-gen-generator` exports.
#![doc(hidden)]

mod amberscript;
mod bindings;
mod draw;
mod draw_checks;
mod export;
mod features;
mod idle;
mod image;
mod lexer;
mod names;
mod number;
mod pipeline;
mod pixels;
mod placement;
mod plan;
mod png_file;
mod probe;
mod script;
mod shader;
mod state;
mod types;
mod values;
mod vkscript;

pub use export::export;
pub use names::{is_name_of_script, is_script, name, unique_names, with_numbers};
pub use plan::{ScriptData, named_files, plan, warnings};
