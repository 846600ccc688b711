//! Tests of the generator with the built-in templates and cases. They need no driver.

mod analysis;
mod built_in;
mod errors;
mod format;
mod limits;
mod names;
mod programs;
mod requirements;
mod support;
mod values;
mod warnings;
