//! The keys of a case that say how its module is built and specialized.

use super::stated::stated;
use crate::expand::scope::Scope;
use crate::inputs::recipe::{CaseKeys, Recipe};
use crate::inputs::values::Expression;
use crate::read::keys::Keys;
use cts_gen_input::{Error, Result};
use cts_gen_model::pipeline::Specialization;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{SubgroupSize, Subgroups, Version};
use cts_gen_spirv::requirements::Needs;
use cts_gen_spirv::{Compiled, DebugInfo, EntryPoint};
use rspirv::dr::Operand;
use spirv::Word;

/// The highest version that every Vulkan 1.1 device takes.
pub const DEFAULT_SPIRV: Version = Version(1, 3);

pub fn stated_version(keys: &Keys, scope: &Scope) -> Result<Option<Version>> {
    let Some(node) = keys.get("spirv") else { return Ok(None) };
    let text = scope.text(node)?;
    let version = Version::try_from(text.trim().to_owned())
        .ok()
        .filter(|version| (Version(1, 0)..=Version(1, 6)).contains(version));
    version.map(Some).ok_or_else(|| node.place.error(format!("`spirv` is a version from 1.0 to 1.6, not `{text}`")))
}

pub fn debug_info(case: CaseKeys) -> Result<DebugInfo> {
    let Some(node) = case.keys.get("debug_info") else { return Ok(DebugInfo::None) };
    let text = case.scope.text(node)?;
    match DebugInfo::NAMED.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim())) {
        Some((_, level)) if level == DebugInfo::None || case.keys.get("shader").is_none() => Ok(level),
        Some(_) => {
            let error = node.place.error("`debug_info` is for templates: a `shader` goes to the driver as it is");
            Err(error.help("compile the shader with `glslangValidator -gV`, and give the .spv"))
        }
        None => Err(node.place.error(format!("`debug_info` is `none`, `lines` or `full`, not `{text}`"))),
    }
}

/// `subgroups: 8 full`, for one: a size, `min`, `max` or `varying`, and `full`.
pub fn subgroups(case: CaseKeys) -> Result<Subgroups> {
    let mut asked = Subgroups::default();
    for node in case.keys.items("subgroups") {
        for word in case.scope.text(node)?.to_lowercase().split([' ', ',']).filter(|word| !word.is_empty()) {
            let size = match (word, Scalar::U32.parse(word)) {
                ("full", _) => {
                    asked.are_full = true;
                    continue;
                }
                ("varying", _) => {
                    asked.may_vary = true;
                    continue;
                }
                ("min", _) => SubgroupSize::Smallest,
                ("max", _) => SubgroupSize::Largest,
                (_, Ok(size)) => SubgroupSize::Exactly(size as u32),
                (_, Err(_)) => {
                    let error = node
                        .place
                        .error(format!("`subgroups` takes a size, `min`, `max`, `varying` and `full`, not `{word}`"));
                    return Err(error);
                }
            };
            if asked.size.replace(size).is_some() {
                return Err(node
                    .place
                    .error("`subgroups` gives two sizes")
                    .help("make the size an axis of the matrix"));
            }
        }
    }
    Ok(asked)
}

pub fn entry_point(case: CaseKeys, compiled: &Compiled) -> Result<EntryPoint> {
    let entries = compiled.module.entry_points();
    let names = || entries.iter().map(|entry| &entry.name);
    let entry = match (case.keys.get("entry_point"), &entries[..]) {
        (Some(node), _) => {
            let name = case.scope.text(node)?;
            let missing =
                || node.place.error(format!("the module has no entry point `{name}`")).suggest(&name, names());
            entries
                .iter()
                .find(|entry| entry.name == name || entry.with_stage().eq_ignore_ascii_case(&name))
                .ok_or_else(missing)?
        }
        (None, [only]) => only,
        (None, [first, ..]) if compiled.is_kernel() => first,
        (None, _) => {
            let error =
                Error::new(format!("the module has {} entry points: choose one with `entry_point`", entries.len()));
            return Err(error.suggest("", names()));
        }
    };
    Ok(entry.clone())
}

/// A constant is named by its `SpecId`, its id or its `OpName`.
pub fn specialization(case: CaseKeys, compiled: &Compiled) -> Result<Vec<Specialization>> {
    let (mut all, entries) = (Vec::<Specialization>::new(), case.keys.entries("specialize")?);
    let constants = if entries.is_empty() { Vec::new() } else { compiled.module.spec_constants() };
    for entry in entries {
        let (name, value) = (entry.key.trim_start_matches('%'), Expression::parse(&entry.value, Some(case.scope))?);
        if value.is_empty() {
            continue;
        }
        let by_spec_id = constants.iter().find(|constant| *entry.key == constant.spec_id.to_string());
        let by_id = || constants.iter().find(|constant| compiled.names.name(constant.id) == name);
        let by_name = || constants.iter().find(|constant| has_name(compiled, constant.id, name));
        let Some(constant) = by_spec_id.or_else(by_id).or_else(by_name) else {
            let error = entry.place.error(format!("the module has no constant `{name}` with a SpecId"));
            return Err(error.suggest(name, constants.iter().map(|constant| compiled.names.name(constant.id))));
        };
        // VUID-VkSpecializationInfo-constantID-04911
        if all.iter().any(|other| other.id == constant.spec_id) {
            return Err(entry.place.error(format!("SpecId {} is given twice", constant.spec_id)));
        }
        all.push(Specialization {
            id: constant.spec_id,
            scalar: constant.scalar,
            bits: case.sets.number(&value, constant.scalar)?,
        });
    }
    Ok(all)
}

fn has_name(compiled: &Compiled, id: Word, name: &str) -> bool {
    let operands = [Operand::IdRef(id), Operand::LiteralString(name.to_owned())];
    compiled.module.ir.debug_names.iter().any(|any| any.operands == operands)
}

/// Also gives each as it is written.
pub fn stated_requirements(case: CaseKeys) -> Result<(Needs, Vec<String>)> {
    let (mut needs, mut texts) = (Needs::new(), Vec::new());
    for node in case.keys.items("requires") {
        for text in case.scope.text(node)?.split(',').filter(|text| !text.trim().is_empty()) {
            needs.extend(stated(text).map_err(|error| error.at(&node.place))?);
            texts.push(text.trim().to_owned());
        }
    }
    Ok((needs, texts))
}

/// An operand may be a constant at one point of a matrix and a buffer at the next.
pub fn check_constant_names(case: CaseKeys, constants: &[&str], recipe: &Recipe) -> Result<()> {
    let known = || constants.iter().copied().chain(recipe.buffers.iter().map(|buffer| buffer.name.as_str()));
    for entry in case.keys.entries("constants")?.iter().filter(|entry| known().all(|name| name != &*entry.key)) {
        if !Expression::parse(&entry.value, Some(case.scope))?.is_empty() {
            return Err(entry
                .place
                .error(format!("the module has no operand `{}`", entry.key))
                .suggest(&entry.key, known()));
        }
    }
    Ok(())
}
