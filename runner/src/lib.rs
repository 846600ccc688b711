//! Runs cases on a Vulkan device, in worker processes that a broken driver is free to take down.
//! It never prints.

#[doc(hidden)]
pub mod capture;
mod execution;
mod extras;
mod float_environment;
mod heap;
#[doc(hidden)]
pub mod pool;
mod process;
mod released;
mod sweep;
mod tool;
mod vulkan;
pub mod watchdog;

pub use execution::Readback;
pub use pool::PoolOptions;
pub use released::{Event, Finished, Pool, Starting, SweepJob, Workload, serve};
pub use sweep::WHOLE_SWEEP;
pub use tool::{Tool, ToolFailure};
pub use vulkan::{DeviceOptions, Unusable};
