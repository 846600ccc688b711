//! Runs cases on a Vulkan device, in worker processes that a broken driver is free to take down.
//! It holds cts-gen's `unsafe` code, and never prints.

mod execution;
mod pool;
mod sweep;
mod tool;
mod vulkan;
pub mod watchdog;

pub use execution::{Finished, Readback};
pub use pool::{Event, Pool, PoolOptions, Starting, Workload, serve};
pub use sweep::{SweepJob, WHOLE_SWEEP};
pub use tool::{Tool, ToolFailure};
pub use vulkan::{DeviceOptions, Unusable};
