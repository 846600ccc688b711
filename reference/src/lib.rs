//! Evaluates a SPIR-V module to the set of results that Vulkan allows.
//!
//! [`Module::load`] reads validated words, [`Shader::new`] specializes one entry point, and
//! [`Shader::evaluate`] runs it for all invocations, a column of them per instruction.

mod error;
mod interface;
mod lift;
mod machine;
mod module;
mod ops;
mod shader;
mod types;
mod value;

pub use error::{Error, Undefined};
pub use interface::{Resource, ResourceKind};
pub use machine::{Evaluation, Invocations, MAX_INVOCATIONS, MAX_STEPS, Written};
pub use module::{EntryPoint, Module, SpecConstant};
pub use shader::Shader;
