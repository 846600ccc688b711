//! The values of a case: its constants, its rows of inputs, and the results that they allow.

pub mod baked;
mod buffer_keys;
pub mod buffers;
mod case_keys;
mod cross;
pub mod data;
mod draw;
mod images;
pub mod observer;
mod presets;
pub mod recipe;
pub mod rows;
mod samplers;
mod source;
pub mod stage;
pub mod values;
