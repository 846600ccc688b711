//! `groups.json`: what `results.jsonl` has no room for about each group.

use super::whole::replace;
use crate::Result;
use crate::exit::Failure;
use crate::groups::Group;
use serde::{Deserialize, Serialize};
use std::path::Path;

pub(super) const FILE: &str = "groups.json";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    group: String,
    description: String,
    breadth: Option<String>,
    contrast: Option<String>,
    example: String,
    cases: Vec<String>,
    known: Vec<String>,
}

pub(super) fn write(folder: &Path, groups: &[Group]) -> Result<()> {
    let record = |group: &Group| {
        let Group { title, breadth, contrast, example, cases, known } = group.clone();
        Record { group: title, description: group.to_string(), breadth, contrast, example, cases, known }
    };
    let records: Vec<_> = groups.iter().map(record).collect();
    replace(&folder.join(FILE), |out| writeln!(out, "{}", serde_json::to_string_pretty(&records)?))
}

/// A killed run has no such file, nor has deqp-runner.
pub fn read(folder: &Path) -> Result<Vec<Group>> {
    let path = folder.join(FILE);
    if !path.exists() {
        return Ok(Vec::new());
    }
    let records: Vec<Record> = serde_json::from_str(&cts_gen_input::read_text(&path)?)
        .map_err(|error| Failure::new(format!("{}: it does not describe groups: {error}", path.display())))?;
    let group = |Record { group, breadth, contrast, example, cases, known, .. }| Group {
        title: group,
        breadth,
        contrast,
        example,
        cases,
        known,
    };
    Ok(records.into_iter().map(group).collect())
}
