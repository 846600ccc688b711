//! What a set of results was obtained with: `run.json`.
//! Also the commands that rerun and reduce a case.

use crate::Result;
use crate::device::DeviceArgs;
use crate::exit::Failure;
use crate::shell::NATIVE;
use cts_gen_model::{DeviceInfo, Version};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::{Path, PathBuf};

pub(super) const FILE: &str = "run.json";

#[derive(Clone, Serialize, Deserialize)]
pub struct RunInfo {
    pub cts_gen: String,
    pub device: String,
    pub driver: String,
    pub vulkan: Version,
    /// The options that change what a case tests.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub compile_only: bool,
    pub rerun: Rerun,
    /// A sweep has none.
    #[serde(skip)]
    pub reduce: Option<Reduce>,
    /// Whether some of the chosen cases have no result.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
}

impl RunInfo {
    pub fn new(device: &DeviceInfo, rerun: Rerun, options: Vec<String>) -> Self {
        Self {
            cts_gen: env!("CARGO_PKG_VERSION").to_owned(),
            device: device.name.clone(),
            driver: device.driver.clone(),
            vulkan: device.vulkan,
            rerun: rerun.with(&options),
            reduce: None,
            compile_only: false,
            options,
            partial: false,
        }
    }

    /// `None` if the folder has no such file.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(FILE);
        if !path.exists() {
            return Ok(None);
        }
        serde_json::from_str(&cts_gen_input::read_text(&path)?).map_err(|error| {
            Failure::new(format!("{}: it does not describe a run of cts-gen: {error}", path.display()))
        })
    }
}

impl fmt::Display for RunInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cts_gen, device, driver, vulkan, .. } = self;
        let mode = if self.compile_only { ", with --compile-only" } else { "" };
        f.write_str(&crate::wording::one_line(&format!(
            "cts-gen {cts_gen} on {device}, driver {driver}, Vulkan {vulkan}{mode}"
        )))
    }
}

/// The shell command that runs one case as this run did, up to the case's name.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rerun(String);

impl Rerun {
    pub fn new(paths: &[PathBuf], device: &DeviceArgs) -> Self {
        let words = [program(), "run".to_owned()].into_iter().chain(paths.iter().map(|path| NATIVE.path(path)));
        Self(words.collect::<Vec<_>>().join(" ")).with(&device.rerun_arguments())
    }

    /// Format 1 records `--validate` nowhere else.
    pub fn validates(&self) -> bool {
        NATIVE.split(&self.0).is_some_and(|words| words.iter().any(|word| word == "--validate"))
    }

    pub fn with(self, options: &[String]) -> Self {
        Self(options.iter().fold(self.0, |command, word| format!("{command} {}", NATIVE.quoted(word))))
    }

    /// Names hold nothing that a shell would interpret.
    pub fn command(&self, name: &str) -> String {
        format!("{} --case{}{name}", self.0, if name.starts_with('-') { "=" } else { " " })
    }
}

/// The shell command that reduces one case as this run ran it, without the case's name.
#[derive(Clone)]
pub struct Reduce {
    paths: Vec<String>,
    options: Vec<String>,
}

impl Reduce {
    pub fn new(paths: &[PathBuf], options: &[String]) -> Self {
        let paths = paths.iter().map(|path| NATIVE.path(path)).collect();
        Self { paths, options: options.iter().map(|word| NATIVE.quoted(word)).collect() }
    }

    pub fn command(&self, name: &str) -> String {
        let (start, case) = (vec![program(), "reduce".to_owned()], [&[name.to_owned()], &self.paths[..]].concat());
        match name.starts_with('-') {
            true => [start, self.options.clone(), vec!["--".to_owned()], case].concat().join(" "),
            false => [start, case, self.options.clone()].concat().join(" "),
        }
    }
}

/// With the variables that choose the driver, since a command would mean something else without them.
fn program() -> String {
    let variables = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES", "RADV_FORCE_FAMILY"].into_iter();
    let variables = variables.filter_map(|name| Some(NATIVE.setting(name, &std::env::var(name).ok()?)));
    let program = std::env::args_os().next().unwrap_or("cts-gen".into());
    variables.chain([NATIVE.quoted(&program.to_string_lossy())]).collect::<Vec<_>>().join(" ")
}
