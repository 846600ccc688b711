//! Everything that calls Vulkan, one kind of object a file.

mod choice;
mod chunks;
mod commands;
mod cooperative;
mod describe;
mod descriptors;
mod device;
mod draw;
mod driver;
mod executables;
mod features;
mod formats;
mod graphics;
mod image;
mod instance;
mod limits;
mod memory;
mod pipeline;
mod slot;
mod sweep;
mod target;
mod transfer;
mod validation;

pub(crate) use driver::Driver;

use ash::vk;
use cts_gen_model::Version;
use serde::{Deserialize, Serialize};

/// Which device to open, and how.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DeviceOptions {
    /// An index, or part of a name. With none, a real GPU is preferred.
    pub device: Option<String>,
    /// Turns on the Khronos validation layer, with its synchronization checks.
    pub validate: bool,
}

/// Why no case can be run.
#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{problem}")]
pub struct Unusable {
    pub problem: String,
    /// What to do about it, or what the driver printed.
    pub help: String,
}

impl Unusable {
    pub(crate) fn new(problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self { problem: problem.into(), help: help.into() }
    }
}

/// A Vulkan command that returned an error.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{command} returned VK_{result:?}")]
pub(crate) struct CallError {
    command: &'static str,
    result: vk::Result,
}

impl CallError {
    pub(crate) fn is_device_lost(self) -> bool {
        self.result == vk::Result::ERROR_DEVICE_LOST
    }

    fn is_refusal_of_features(self) -> bool {
        [vk::Result::ERROR_FEATURE_NOT_PRESENT, vk::Result::ERROR_EXTENSION_NOT_PRESENT].contains(&self.result)
    }
}

/// For `map_err`: names the command that failed.
fn failed(command: &'static str) -> impl Fn(vk::Result) -> CallError {
    move |result| CallError { command, result }
}

fn version_of(packed: u32) -> Version {
    Version(vk::api_version_major(packed) as u8, vk::api_version_minor(packed) as u8)
}

/// The text of one of Vulkan's fixed-size strings.
fn text(characters: &[std::ffi::c_char]) -> String {
    let bytes: Vec<u8> = characters.iter().map(|&character| character as u8).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}
