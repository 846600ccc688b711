//! Writes a case as a case file that stands alone: assembly to edit, and every input spelt out.

use super::files::{create, save};
use super::restated::{self, Resource, Restated, Slot, number};
use crate::expand::scope::verbatim;
use crate::inputs::buffers::{BufferRecipe, Expect, Part};
use crate::inputs::recipe::Recipe;
use crate::inputs::stage::OtherStage;
use crate::plan::{DEFAULT_SPIRV, Original, Planned};
use cts_gen_input::{Error, Result};
use cts_gen_model::Allowed;
use cts_gen_model::case::{Case, Expected, Step};
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::Compiled;
use serde_yaml::{Mapping, Value};
use std::path::{Path, PathBuf};

/// A buffer with more values goes into a file.
const MOST_LISTED: usize = 256;

struct Writer<'a> {
    case: &'a Case,
    folder: &'a Path,
    keys: Mapping,
}

/// Writes `NAME.yaml` and the files that it names, for `case`, which is the plan's. A script is written as it is.
pub fn case_file(planned: &Planned, case: &Case, folder: &Path) -> Result<PathBuf> {
    create(folder)?;
    let name = &case.plan.name;
    if let Some((ending, text)) = planned.origin.script() {
        return Ok(folder.join(save(folder, name, &format!("original.{ending}"), text.as_bytes())?));
    }
    let mut writer = Writer { case, folder, keys: Mapping::new() };
    writer.add("name", name.as_str());
    writer.modules(planned)?;
    // A kernel has no inputs.
    if let Some(original) = planned.origin.original(&planned.plan) {
        writer.pipeline(&original);
        writer.inputs(original.recipe)?;
    }
    let file = Mapping::from_iter([("format".into(), 1.into()), ("cases".into(), vec![writer.keys].into())]);
    let text = serde_yaml::to_string(&file).map_err(Error::new)?;
    Ok(folder.join(save(folder, name, "yaml", text.as_bytes())?))
}

impl Writer<'_> {
    /// What is empty is left out.
    fn add(&mut self, key: &str, value: impl Into<Value>) {
        let value = value.into();
        if value != "" && value.as_sequence().is_none_or(|items| !items.is_empty()) {
            self.keys.insert(key.into(), value);
        }
    }

    fn add_under(&mut self, key: &str, name: &str, value: String) {
        let entries = self.keys.entry(key.into()).or_insert_with(|| Mapping::new().into());
        entries[name] = value.parse::<u32>().map_or_else(|_| value.into(), Value::from);
    }

    /// Shares the file `NAME.{usual}` if that is there already with these bytes.
    fn file(&self, usual: &str, bytes: &[u8]) -> Result<String> {
        let name = &self.case.plan.name;
        match std::fs::read(self.folder.join(format!("{name}.{usual}"))) {
            Ok(other) if other != bytes && self.folder.join(format!("{name}.json")).exists() => {
                save(self.folder, name, &format!("original.{usual}"), bytes)
            }
            _ => save(self.folder, name, usual, bytes),
        }
    }

    fn modules(&mut self, planned: &Planned) -> Result<()> {
        let Some((compiled, entry, others)) = planned.origin.modules() else { return Ok(()) };
        // `spirv` holds for every stage.
        let is_one_version = others.iter().all(|other| other.compiled.module.version == compiled.module.version);
        let text = |own: &Compiled| match own.module.version {
            version if is_one_version || version == DEFAULT_SPIRV => own.text.clone(),
            version => format!("; Version: {version}\n{}", own.text),
        };
        self.add("shader", self.file("spvasm", text(compiled).as_bytes())?);
        let stage = |other: &OtherStage| {
            self.file(&format!("{}.spvasm", other.stage().name()), text(&other.compiled).as_bytes())
        };
        self.add("stages", others.iter().map(stage).collect::<Result<Vec<_>>>()?);
        if is_one_version {
            self.add("spirv", compiled.module.version.to_string());
        }
        if compiled.module.entry_points().len() > 1 {
            self.add("entry_point", verbatim(&entry.with_stage()));
        }
        self.add("requires", planned.origin.stated_requirements().to_vec());
        self.add("checks", planned.origin.check_lines());
        Ok(())
    }

    fn pipeline(&mut self, Original { compiled, plan, .. }: &Original) {
        self.add("subgroups", restated::subgroup_words(plan.pipelines[0].subgroups));
        let constants = compiled.module.spec_constants();
        for own in plan.tested().into_iter().flat_map(|module| &module.specialization) {
            let id = constants.iter().find(|constant| constant.spec_id == own.id).map(|constant| constant.id);
            let name = id.map(|id| compiled.names.name(id)).filter(|name| name.starts_with(char::is_alphabetic));
            self.add_under("specialize", name.unwrap_or(&own.id.to_string()), number(own.scalar, own.bits));
        }
    }

    fn inputs(&mut self, recipe: &Recipe) -> Result<()> {
        let (Restated { dispatch, draw, mut resources }, case) = (Restated::of(self.case), self.case);
        resources.iter_mut().for_each(|resource| rename(resource, &recipe.buffers));
        match (dispatch, &draw) {
            (Some(groups @ [x, y, z]), _) => {
                self.add("dispatch", format!("{x} {y} {z}"));
                // A case may state both, and its buffers are then longer than the dispatch alone makes them.
                let invocations: u64 = groups.into_iter().chain(recipe.local_size).map(u64::from).product();
                if draw.is_none() && u64::from(case.data.rows) > invocations {
                    self.add("rows", case.data.rows);
                }
            }
            (None, None) => self.add("rows", case.data.rows),
            (None, Some(_)) => {}
        }
        self.add("draw", draw.unwrap_or_default());
        let is_stated = recipe.buffers.iter().any(|own| own.is_written && !matches!(own.expect, Expect::Reference));
        for resource in &resources {
            resource.settings.iter().for_each(|(key, name, value)| self.add_under(key, name, value.clone()));
            let Some(index) = resource.buffer else { continue };
            let (buffer, length) =
                (&recipe.buffers[index], case.plan.buffers[index].layout.length_in(case.data.contents[index].len()));
            let goes_by_rows = length == case.data.rows as usize && (buffer.is_row_input() || !buffer.has_values());
            if buffer.usage.is_none() && buffer.layout.has_array() && !goes_by_rows {
                self.add_under("lengths", &resource.key, length.to_string());
            }
            if restated::has_values(case, index) {
                self.values(&resource.key, (index, buffer), &resources)?;
            }
            if is_stated {
                self.expectation(&resource.key, index, &buffer.expect);
            }
        }
        Ok(())
    }

    fn values(&mut self, key: &str, (index, buffer): (usize, &BufferRecipe), all: &[Resource]) -> Result<()> {
        let bytes = &self.case.data.contents[index];
        let has_addresses = self.case.data.relocations.iter().any(|own| own.buffer == index);
        if buffer.layout.value_count(buffer.layout.length_in(bytes.len())) > MOST_LISTED && !has_addresses {
            self.add_under("files", key, self.file(&format!("buffer{index}.bin"), bytes)?);
            return Ok(());
        }
        let values = restated::values(self.case, index, all);
        match named_members(buffer) {
            Some(members) => members.into_iter().for_each(|(member, fields)| {
                self.add_under("buffers", &format!("{key}.{member}"), values[fields].join(" "))
            }),
            None => self.add_under("buffers", key, values.join(" ")),
        }
        Ok(())
    }

    fn expectation(&mut self, key: &str, index: usize, expect: &Expect) {
        let check = |step: &Step| {
            if let Step::Check { buffer, expected } = *step { (buffer == index).then_some(expected) } else { None }
        };
        let Some(expected) = self.case.plan.steps.iter().find_map(check) else { return };
        let text = match expect {
            Expect::Literal(_) => listed(&self.case.data.expected[expected]),
            _ => "reference".into(),
        };
        self.add_under("expect", key, text);
    }
}

/// Its own name is easier to read than its slot, if no other has it.
fn rename(resource: &mut Resource, buffers: &[BufferRecipe]) {
    let Some(name) = resource.buffer.map(|index| &buffers[index].name) else { return };
    let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.".contains(letter));
    if is_plain && resource.slot != Slot::Nowhere && buffers.iter().filter(|own| own.is_named(name)).count() == 1 {
        resource.rename(name);
    }
}

/// `None` unless its members have plain names, and hold all of its values.
fn named_members(buffer: &BufferRecipe) -> Option<Vec<(&str, std::ops::Range<usize>)>> {
    let is_plain = |name: &str| {
        name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
            && buffer.members.iter().filter(|(other, _)| other == name).count() == 1
    };
    let mut members = Vec::new();
    for (name, part) in &buffer.members {
        let Part::Fixed(fields) = part else { return None };
        members.push((is_plain(name).then_some(name.as_str())?, fields.clone()));
    }
    let count: usize = members.iter().map(|(_, fields)| fields.len()).sum();
    (count == buffer.layout.fixed.len() && !buffer.layout.has_array()).then_some(members)
}

fn listed(expected: &Expected) -> String {
    let values = expected
        .values
        .iter()
        .zip(expected.layout.fields())
        .map(|(allowed, field)| allowed_words(&allowed, field.scalar));
    let list = values.collect::<Vec<_>>().join(" ");
    if expected.any_order { format!("any_order({list})") } else { list }
}

fn allowed_words(allowed: &Allowed, scalar: Scalar) -> String {
    let range = |(low, high): (u64, u64)| {
        let [low, high] = if scalar.to_f64(low) > scalar.to_f64(high) { [high, low] } else { [low, high] };
        match scalar.format() {
            _ if low == high => number(scalar, low),
            Some(format) if format.is_nan(low) || format.is_nan(high) => "nan".into(),
            _ => format!("between({}, {})", number(scalar, low), number(scalar, high)),
        }
    };
    // Neighbouring bits are not neighbouring numbers across the sign, or into the NaNs.
    let sign = scalar.sign_bit();
    let ends = scalar.format().map_or(sign - 1, |format| format.infinity());
    let stretches =
        [(0, ends), (ends + 1, sign - 1), (sign, sign | ends), ((sign | ends).saturating_add(1), scalar.mask())];
    let within = |(first, last): (u64, u64)| allowed.ranges().map(move |(low, high)| (low.max(first), high.min(last)));
    match allowed {
        Allowed::Any => "any".into(),
        Allowed::Exact(bits) => number(scalar, *bits),
        _ => {
            let ranges = stretches.into_iter().flat_map(within).filter(|(low, high)| low <= high);
            format!("either({})", ranges.map(range).collect::<Vec<_>>().join(" "))
        }
    }
}
