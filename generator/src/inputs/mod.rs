//! The values of a case: its constants, its rows of inputs, and the results that they allow.

pub mod baked;
mod cross;
pub mod data;
pub mod recipe;
pub mod rows;
pub mod values;
