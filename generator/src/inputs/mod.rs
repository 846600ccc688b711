//! The values of a case: its constants, its rows of inputs, and the results that they allow.

pub mod baked;
mod buffer_keys;
pub mod buffers;
mod case_keys;
mod cross;
pub mod data;
pub mod observer;
pub mod recipe;
pub mod rows;
mod source;
pub mod values;
