//! Writes a case to files. `docs/emitted-files.md` describes them.

use crate::error::{Error, Result};
use crate::matrix::check_name;
use cts_gen_model::{Case, Column, Data, Expected, Plan};
use serde_json::{Value, json};
use std::path::Path;

/// Writes `NAME.json`, each module's `.spv` and `.spvasm`, and with `data` the inputs and allowed results.
pub fn write(plan: &Plan, data: Option<&Data>, folder: &Path) -> Result<()> {
    let save = |ending: &str, bytes: &[u8]| save(folder, &plan.name, ending, bytes);
    std::fs::create_dir_all(folder)
        .map_err(|error| Error::new(format!("{}: cannot create it: {error}", folder.display())))?;
    let mut modules = Vec::new();
    for module in &plan.modules {
        let label = module.label.as_ref().map_or(String::new(), |label| format!("{label}."));
        save(&format!("{label}spvasm"), module.assembly.as_bytes())?;
        modules.push(json!({
            "file": save(&format!("{label}spv"), &module.bytes())?,
            "stage": module.stage,
            "entry_point": module.entry_point,
            "target_env": module.target_env,
            "validator_flags": module.validator_flags,
            "specialization": module.specialization,
        }));
    }
    let mut manifest = json!({
        "format": 1,
        "name": plan.name,
        "requirements": plan.requirements,
        "modules": modules,
        "buffers": plan.buffers,
        "pipelines": plan.pipelines,
        "steps": plan.steps,
    });
    if let Some(data) = data {
        let contents =
            data.contents.iter().enumerate().map(|(index, bytes)| save(&format!("buffer{index}.bin"), bytes));
        let expected = data.expected.iter().enumerate().map(|(index, expected)| {
            let (encoding, bytes) = encode(expected);
            Ok(json!({
                "file": save(&format!("expected{index}.bin"), &bytes)?,
                "encoding": encoding,
                "values": expected.values.len(),
                "any_order": expected.any_order,
                "layout": expected.layout,
            }))
        });
        manifest["data"] = json!({
            "rows": data.rows,
            "rows_left_out": data.rows_left_out,
            "contents": contents.collect::<Result<Vec<String>>>()?,
            "expected": expected.collect::<Result<Vec<Value>>>()?,
        });
    }
    save("json", format!("{manifest:#}\n").as_bytes()).map(drop)
}

/// Writes `NAME.amber` into a folder that exists. The inner error says why Amber cannot express the case.
pub fn write_amber(case: &Case, folder: &Path) -> Result<Result<(), String>> {
    match crate::amber::export(case) {
        Ok(script) => save(folder, &case.plan.name, "amber", script.as_bytes()).map(|_| Ok(())),
        Err(reason) => Ok(Err(reason)),
    }
}

/// Gives the name of the file, which cannot lie outside `folder`.
fn save(folder: &Path, name: &str, ending: &str, bytes: &[u8]) -> Result<String> {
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
