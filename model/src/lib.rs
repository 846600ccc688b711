//! The plain data that cts-gen's parts share. It knows nothing of YAML, tera or ash.
//!
//! Types that can grow are in the public modules, such as [`case::Case`]. The types of the same names at the root are
//! those of release 0.1, which are closed. `From` and `TryFrom` convert between the two.

mod allowed;
pub mod case;
#[doc(hidden)]
pub mod chunks;
mod column;
#[doc(hidden)]
pub mod complaint;
#[doc(hidden)]
pub mod cooperative;
mod device;
#[doc(hidden)]
pub mod enumerant;
mod environment;
mod format;
#[doc(hidden)]
pub mod graphics;
#[doc(hidden)]
pub mod image;
pub mod layout;
mod needs;
#[doc(hidden)]
pub mod observation;
pub mod outcome;
pub mod pipeline;
mod random;
pub mod registry;
mod released;
mod requirement;
pub mod scalar;
mod stage;
#[doc(hidden)]
pub mod state;
mod step;
#[doc(hidden)]
pub mod subgroup;
#[doc(hidden)]
pub mod sweep;
#[doc(hidden)]
pub mod texel;
#[doc(hidden)]
pub mod usage;
pub mod verdict;

/// Float formats and their rounding.
pub mod float {
    pub use crate::format::{FloatFormat, Real, Rounding, power_of_two};
    pub use crate::released::Format;
}

pub use allowed::Allowed;
pub use case::FILL_BYTE;
pub use column::Column;
pub use device::{DeviceInfo, Enabled};
pub use environment::{Environment, Robustness, SamplingBits};
pub use outcome::{Phase, Status};
pub use pipeline::{SubgroupSize, Subgroups};
pub use random::Random;
pub use released::{
    Binding, BindingKind, Buffer, Case, Chunk, Constants, Data, Expected, Field, Layout, Mismatch, Module, NumberError,
    Outcome, Pipeline, Plan, Scalar, Specialization, Stage, Step, Sweep, TooNew, Verdict, View, WrongValue,
};
pub use requirement::{Requirement, Version};
pub use step::{Extent, Likeness};
pub use verdict::Accuracy;
