//! The values of a case: its constants, its rows of inputs, and the results that they allow.

pub mod baked;
pub mod buffers;
mod cross;
pub mod data;
pub mod observer;
pub mod recipe;
pub mod rows;
pub mod values;
