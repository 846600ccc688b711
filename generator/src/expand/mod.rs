//! The second stage: from a family of cases to its points, each with a name and variables.

pub mod axis;
pub mod family;
pub mod names;
pub mod scope;
mod truth;
