//! Amber scripts, in and out. `docs/amber.md` describes both directions.
//!
//! ```text
//! text ─ amberscript or vkscript ─ Script ─ shader, pipeline ─ Plan ─ values, probe ─ Data
//! Case ─ export ─ text
//! ```
//!
//! This crate serves cts-gen's own. What users need of it, `cts-gen-generator` exports.
#![doc(hidden)]

mod amberscript;
mod export;
mod features;
mod idle;
mod lexer;
mod names;
mod number;
mod pipeline;
mod placement;
mod plan;
mod probe;
mod script;
mod shader;
mod types;
mod values;
mod vkscript;

pub use export::export;
pub use names::{is_script, name, unique_names};
pub use plan::{ScriptData, named_files, plan, warnings};
