//! Tests of the generator with the built-in templates and cases. They need no driver.

mod analysis;
mod built_in;
mod debug_info;
mod errors;
mod format;
mod glsl;
mod limits;
mod memory;
mod names;
mod programs;
mod reports;
mod requirements;
mod support;
mod together;
mod types;
mod values;
mod warnings;
