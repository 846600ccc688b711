//! Amber scripts, in and out. `docs/amber.md` describes both directions.
//!
//! ```text
//! text ─ amberscript or vkscript ─ Script ─ shader, pipeline ─ Plan ─ values, probe ─ Data
//! Case ─ export ─ text
//! ```

mod amberscript;
mod export;
mod features;
mod glsl;
mod lexer;
mod names;
mod pipeline;
mod plan;
mod probe;
mod script;
mod shader;
mod types;
mod values;
mod vkscript;

pub use export::export;
pub(crate) use names::{is_script, name, unique_names};
pub(crate) use plan::{ScriptData, plan};
