//! All that a driver says about a case, for a run that asks to keep it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Capture {
    /// What the driver and the layers printed while they had the case.
    pub printed: String,
    pub executables: Vec<Executable>,
}

/// One program that a pipeline was compiled to, as VK_KHR_pipeline_executable_properties describes it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Executable {
    /// Its pipeline's place among the case's.
    pub pipeline: usize,
    pub name: String,
    pub description: String,
    pub subgroup_size: u32,
    pub statistics: Vec<Statistic>,
    pub representations: Vec<Representation>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Statistic {
    pub name: String,
    pub description: String,
    pub value: serde_json::Value,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Representation {
    pub name: String,
    pub description: String,
    pub is_text: bool,
    pub bytes: Vec<u8>,
}
