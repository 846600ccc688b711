//! The part of the case file format, 1, that a program needs.

use indexmap::IndexMap;
use serde::Serialize;

#[derive(Serialize)]
struct CaseFile<'a> {
    format: u32,
    cases: [CaseEntry<'a>; 1],
}

/// Numbers of SPIR-V types are text, since YAML's own would lose bits.
#[derive(Default, Serialize)]
pub struct CaseEntry<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spirv: Option<String>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    requires: &'a [String],
    #[serde(skip_serializing_if = "String::is_empty")]
    pub subgroups: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vars: Option<StageVars>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inline: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry_point: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dispatch: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stages: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub draw: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<usize>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub specialize: IndexMap<u32, String>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub lengths: IndexMap<&'a str, usize>,
    /// `images`, `samplers` and the like.
    #[serde(flatten)]
    pub settings: IndexMap<&'a str, IndexMap<&'a str, &'a str>>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub buffers: IndexMap<&'a str, String>,
}

/// The variables of `stage.spvasm`.
#[derive(Serialize)]
pub struct StageVars {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub local_size: Option<u32>,
    pub body: String,
}

impl<'a> CaseEntry<'a> {
    pub fn new(name: &'a str, requires: &'a [String]) -> Self {
        Self { name, requires, ..Self::default() }
    }

    /// The text of a file that holds this one case.
    pub fn into_file(self) -> String {
        serde_yaml::to_string(&CaseFile { format: 1, cases: [self] }).expect("YAML can hold any text and integer")
    }
}
