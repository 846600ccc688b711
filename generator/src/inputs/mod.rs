//! The values of a case: its constants, its rows of inputs, and the results that they allow.

pub mod baked;
mod buffer_keys;
pub mod buffers;
mod case_keys;
pub mod chunks;
mod cross;
pub mod data;
mod draw;
pub mod files;
mod images;
pub mod observer;
mod presets;
pub mod recipe;
pub mod rows;
pub mod samplers;
mod source;
pub mod stage;
pub mod trace;
pub mod trial;
pub mod values;
