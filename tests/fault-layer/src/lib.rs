//! A Vulkan layer that makes a driver misbehave on demand, so that the product needs no test switches.
//! A test describes [`Fault`]s, and gives the product the [`environment`] that loads the layer with them.

mod executables;
mod layer;
mod process;

use serde::{Deserialize, Serialize};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

const LAYER: &str = "VK_LAYER_CTSGEN_faults";
const FAULTS_VARIABLE: &str = "CTS_GEN_LAYER_FAULTS";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Fault {
    /// Does `action` at `moment`, if one of the device's shader modules is a `target`.
    Strike { moment: Moment, target: Target, action: Action },
    /// The fault, but only in the first process to meet it, which creates the file.
    Once(PathBuf, Box<Fault>),
    /// The fault, but only from when the file is written until it is this old.
    After { marker: PathBuf, milliseconds: u64, fault: Box<Fault> },
    /// The fault, but only if the newest device has `shaderFloat64`, or only if it has not.
    IfFloat64(bool, Box<Fault>),
    /// Miscompiles: every instruction with one opcode gets the other.
    ReplaceOpcode { from: u16, to: u16 },
    /// The same, but only where the result has one use, as with a faulty optimization.
    ReplaceIfUsedOnce { from: u16, to: u16 },
    /// The device reports that it lacks `shaderInt16`.
    HideInt16,
    /// The device reports that no graphics stage may store.
    HideStores,
    /// Devices are created with no feature enabled, which the validation layer beneath then sees.
    DropFeatures,
    /// Devices with `shaderInt16` are created with a struct of Vulkan's that is newer than the validation layer beneath.
    UnknownStructWithInt16,
    /// The same with a struct that Vulkan does not have.
    MadeUpStructWithInt16,
    /// Devices with `shaderInt16` cannot be created.
    RefuseInt16,
    /// The device has VK_KHR_pipeline_executable_properties.
    DescribeExecutables,
    /// The device is another of the same model.
    Twin,
    /// No instance is created for a version past Vulkan 1.`minor`.
    RefuseNewerThan { minor: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Moment {
    CreateInstance,
    CreateDevice,
    AllocateMemory,
    CreatePipeline,
    Submit,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Target {
    Everything,
    /// A module with an instruction of this opcode.
    Opcode(u16),
    /// A module with an `OpConstant` of these 32 bits.
    Constant(u32),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Action {
    Abort,
    Segfault,
    Hang,
    /// Fills this much memory, a little at a time, and keeps it.
    Leak {
        mebibytes: usize,
    },
    Delay {
        milliseconds: u64,
    },
    /// Writes the text to standard output.
    Print(String),
    /// Writes the process's id to the file, which tells a test that the driver has come this far.
    Touch(PathBuf),
    /// The call returns `VK_ERROR_DEVICE_LOST`, and so does every later submission in the process.
    LoseDevice,
    /// Leaves the calling thread flushing denormals to zero.
    FlushDenormals,
    /// Registers an exit handler that reports a leak and exits with 23, as LeakSanitizer does.
    ReportAtExit,
    /// The call returns `VK_ERROR_UNKNOWN`.
    Refuse,
}

/// The variables that load the layer with `faults`. Its manifest is written to `folder`.
pub fn environment(faults: &[Fault], folder: &Path) -> std::io::Result<Vec<(&'static str, OsString)>> {
    // Cargo puts a test and the libraries that it depends on in one folder.
    let library = std::env::current_exe()?.with_file_name(format!("{DLL_PREFIX}cts_gen_fault_layer{DLL_SUFFIX}"));
    // The loader lets a device be created with a layer's extensions, and keeps them from the driver.
    let describes = faults.iter().any(|fault| matches!(fault, Fault::DescribeExecutables));
    let extension = serde_json::json!({"name": "VK_KHR_pipeline_executable_properties", "spec_version": "1"});
    let manifest = serde_json::json!({
        "file_format_version": "1.1.0",
        "layer": {
            "name": LAYER,
            "type": "GLOBAL",
            "library_path": library,
            "api_version": "1.4.0",
            "implementation_version": "1",
            "device_extensions": Vec::from_iter(describes.then_some(extension)),
            "description": env!("CARGO_PKG_DESCRIPTION"),
        },
    });
    std::fs::create_dir_all(folder)?;
    std::fs::write(folder.join("fault_layer.json"), manifest.to_string())?;
    Ok(vec![
        ("VK_ADD_LAYER_PATH", folder.into()),
        ("VK_INSTANCE_LAYERS", LAYER.into()),
        (FAULTS_VARIABLE, serde_json::to_string(faults)?.into()),
    ])
}
