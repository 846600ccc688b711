//! Evaluates a SPIR-V module to the set of results that Vulkan allows.
//!
//! [`Module::load`] reads validated words, [`Shader::new`] specializes one entry point, and
//! [`Shader::evaluate`] runs it for all invocations, a column of them per instruction.

mod context;
mod controls;
mod draw;
mod error;
mod evaluator;
#[doc(hidden)]
pub mod execution;
mod image;
mod lift;
mod machine;
mod ops;
mod released;
mod steering;
#[doc(hidden)]
pub mod survey;
mod value;

pub use error::{Error, Undefined};
#[doc(hidden)]
pub use evaluator::Evaluator;
pub use machine::{Evaluation, Invocations, MAX_INVOCATIONS, MAX_STEPS, Written};
pub use released::{EntryPoint, Module, Resource, ResourceKind, Shader, SpecConstant};
#[doc(hidden)]
pub use steering::idle_floats;
