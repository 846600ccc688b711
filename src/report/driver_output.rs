//! `driver/NAME/`: all that the driver said about a case, for `--keep-driver-output`.

use super::text::in_file_name;
use crate::Result;
use crate::exit::Failure;
use cts_gen_runner::capture::{Capture, Executable};
use serde_json::{Value, json};
use std::fs;
use std::path::Path;

pub(super) const FOLDER: &str = "driver";
/// Every case that has reached the driver has one, even if it is empty.
pub(super) const PRINTED: &str = "printed.txt";
const EXECUTABLES: &str = "executables.json";

/// `folder` is the case's own.
pub(super) fn write(folder: &Path, capture: &Capture) -> Result<()> {
    let mut files = vec![(PRINTED.to_owned(), capture.printed.as_bytes())];
    let described: Vec<_> = capture.executables.iter().enumerate().map(|one| describe(one, &mut files)).collect();
    let json = format!("{:#}\n", Value::from(described));
    if !capture.executables.is_empty() {
        files.push((EXECUTABLES.to_owned(), json.as_bytes()));
    }
    let write = |(name, bytes): &(String, &[u8])| fs::write(folder.join(name), bytes);
    fs::create_dir_all(folder).and_then(|()| files.iter().try_for_each(write)).map_err(Failure::writing(folder))
}

/// Adds each internal representation to `files`.
fn describe<'a>((place, executable): (usize, &'a Executable), files: &mut Vec<(String, &'a [u8])>) -> Value {
    let Executable { pipeline, name, description, subgroup_size, statistics, representations } = executable;
    let statistics =
        statistics.iter().map(|one| json!({"name": one.name, "description": one.description, "value": one.value}));
    let mut described = Vec::new();
    for (number, one) in representations.iter().enumerate() {
        let [program, form] = [name, &one.name].map(|name| in_file_name(&name.replace(' ', "_")));
        let file = format!("{place}.{program}.{number}.{form}.{}", if one.is_text { "txt" } else { "bin" });
        described.push(json!({"name": one.name, "description": one.description, "file": file}));
        files.push((file, &one.bytes));
    }
    json!({
        "pipeline": pipeline,
        "name": name,
        "description": description,
        "subgroup_size": subgroup_size,
        "statistics": statistics.collect::<Vec<_>>(),
        "representations": described,
    })
}
