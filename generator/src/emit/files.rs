//! Names the files of a case, and writes them.

use super::description;
use crate::expand::names::check_name;
use cts_gen_input::{Error, Result};
use cts_gen_model::Column;
use cts_gen_model::case::{Case, Data, Expected, Plan};
use std::path::Path;

/// Writes `NAME.json`, each module's `.spv` and `.spvasm`, and with `data` the inputs and allowed results.
pub fn files(plan: &Plan, data: Option<&Data>, folder: &Path) -> Result<()> {
    let save = |ending: &str, bytes: &[u8]| save(folder, &plan.name, ending, bytes);
    create(folder)?;
    let mut description = description::Case::new(plan);
    for module in &plan.modules {
        let label = module.label.as_ref().map_or(String::new(), |label| format!("{label}."));
        save(&format!("{label}spvasm"), module.assembly.as_bytes())?;
        description.modules.push(description::Module::new(module, save(&format!("{label}spv"), &module.bytes())?));
    }
    if let Some(data) = data {
        let described = description.data.insert(description::Data::new(data));
        for (index, bytes) in data.contents.iter().enumerate() {
            described.contents.push(save(&format!("buffer{index}.bin"), bytes)?);
        }
        for (index, expected) in data.expected.iter().enumerate() {
            let (encoding, bytes) = encode(expected);
            let file = save(&format!("expected{index}.bin"), &bytes)?;
            described.expected.push(description::Expected::new(expected, file, encoding));
        }
    }
    let json = serde_json::to_string_pretty(&description).map_err(Error::new)?;
    save("json", format!("{json}\n").as_bytes()).map(drop)
}

/// Writes `NAME.amber` into a folder that exists. The inner error says why Amber cannot express the case.
pub fn script(case: &Case, folder: &Path) -> Result<Result<(), String>> {
    match cts_gen_amber::export(case) {
        Ok(script) => save(folder, &case.plan.name, "amber", script.as_bytes()).map(|_| Ok(())),
        Err(reason) => Ok(Err(reason)),
    }
}

/// Gives the name of the file, which cannot lie outside `folder`.
pub(super) fn save(folder: &Path, name: &str, ending: &str, bytes: &[u8]) -> Result<String> {
    check_name(name)?;
    check_name(ending)?;
    let file = format!("{name}.{ending}");
    let path = folder.join(&file);
    std::fs::write(&path, bytes)
        .map_err(|error| Error::new(format!("{}: cannot write it: {error}", path.display())))?;
    Ok(file)
}

/// Each value takes its own type's size, in little-endian order.
fn encode(expected: &Expected) -> (&'static str, Vec<u8>) {
    let (is_exact, mut bytes) = (matches!(expected.values, Column::Exact(_)), Vec::new());
    for (allowed, field) in expected.values.iter().zip(expected.layout.fields()) {
        let size = field.scalar.bytes();
        if !is_exact {
            bytes.extend((allowed.ranges().count() as u32).to_le_bytes());
        }
        for (low, high) in allowed.ranges() {
            bytes.extend(&low.to_le_bytes()[..size]);
            bytes.extend(&high.to_le_bytes()[..if is_exact { 0 } else { size }]);
        }
    }
    (if is_exact { "exact" } else { "ranges" }, bytes)
}

pub(super) fn create(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)
        .map_err(|error| Error::new(format!("{}: cannot create it: {error}", folder.display())))
}
