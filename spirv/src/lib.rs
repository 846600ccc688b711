//! What SPIR-V is. What a module computes is `cts-gen-reference`'s business.
//!
//! ```text
//! fragment ─ link ─ text ─ Compiled ─ Module ─ Shader ─ resources, requirements
//! ```
//!
//! This crate serves cts-gen's own. What users need of it, `cts-gen-generator` exports.
#![doc(hidden)]

mod bfloat16;
mod compile;
mod debug;
mod diagnose;
mod error;
pub mod foreign;
pub mod image;
pub mod link;
mod load;
mod module;
pub mod opcode;
pub mod record;
mod reflect;
mod replace;
pub mod requirements;
mod source;
pub mod subgroup;
pub mod text;
pub mod tools;
pub mod types;
pub mod uses;
pub mod words;

pub use compile::{Compiled, compile_fragment};
pub use debug::DebugInfo;
pub use error::Error;
pub use module::{EntryPoint, Module, SpecConstant, id_operands, literal};
pub use reflect::{InterfaceVariable, Interpolation, Location, Port, Rate, Slot, components_of};
pub use reflect::{MATRIX_COPIES, Resource, ResourceKind, Shader};
pub use replace::replace_module;
