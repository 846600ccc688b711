//! Tests of the generator with the built-in templates and cases. They need no driver.

mod analysis;
mod bfloat16;
mod built_in;
mod chunks;
mod debug_info;
mod draws;
mod errors;
mod format;
mod glsl;
mod images;
mod limits;
mod matrices;
mod memory;
mod names;
mod programs;
mod reports;
mod requirements;
mod subgroup_operations;
mod subgroup_records;
mod support;
mod together;
mod types;
mod values;
mod warnings;
