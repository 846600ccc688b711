//! The plain data that cts-gen's parts share. It knows nothing of YAML, tera or ash.

mod allowed;
mod case;
mod column;
mod compare;
mod device;
pub mod float;
mod judge;
mod layout;
mod number;
mod outcome;
mod random;
pub mod registry;
mod requirement;
mod scalar;
mod sweep;

pub use allowed::Allowed;
pub use case::{
    Binding, BindingKind, Buffer, Case, Constants, Data, Expected, Extent, FILL_BYTE, Module, Pipeline, Plan,
    Specialization, Stage, Step, SubgroupSize, Subgroups, View,
};
pub use column::Column;
pub use compare::Likeness;
pub use device::{DeviceInfo, Enabled};
pub use judge::{Accuracy, Mismatch, Verdict, WrongValue};
pub use layout::{Field, Layout};
pub use number::NumberError;
pub use outcome::{Outcome, Phase, Status};
pub use random::Random;
pub use requirement::{Requirement, Version};
pub use scalar::Scalar;
pub use sweep::{Chunk, Sweep};
