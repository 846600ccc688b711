//! The first stage: from files to the keys of their cases.

pub mod files;
pub mod includes;
pub mod keys;
pub mod language;
pub mod shaders;
pub mod yaml;
