//! Puts what a tool made of a module in that module's place, if a driver may be given it.

use crate::compile::target_env;
use crate::module::Module;
use crate::requirements;
use crate::tools::{self, RELAXATIONS};
use crate::words::HEADER_WORDS;
use cts_gen_model::case::Plan;
use spirv::Decoration;
use std::collections::BTreeSet;

/// Replaces module number `index` with `bytes`, and adds what they require. The error completes "the output ...".
pub fn replace_module(plan: &mut Plan, index: usize, bytes: &[u8]) -> Result<(), String> {
    let (old, words) = (&mut plan.modules[index], words(bytes)?);
    let version = cts_gen_model::Version((words[1] >> 16) as u8, (words[1] >> 8) as u8);
    // A module for Vulkan must stay one, whatever it declares now.
    let environment = target_env(&old.words, version);
    let relaxations: Vec<_> =
        RELAXATIONS.into_iter().filter(|one| old.validator_flags.iter().any(|flag| flag == one.flag)).collect();
    let invalid = |refusal: tools::Refusal| format!("is invalid SPIR-V: {}", refusal.message.trim());
    tools::validate(&words, &environment, &relaxations).map_err(invalid)?;

    let load = |words: &[u32]| Module::load(words).map_err(|error| format!("cannot be read: {error}"));
    let (before, after) = (load(&old.words)?, load(&words)?);
    let kept = after.entry_points();
    for entry in before.entry_points() {
        if !kept.iter().any(|one| one.name == entry.name && one.model == entry.model) {
            return Err(format!("lacks the {:?} entry point `{}`", entry.model, entry.name));
        }
    }
    if let Some((set, binding)) = bindings(&after).difference(&bindings(&before)).next() {
        return Err(format!("has binding {binding} of set {set}, which the original lacks"));
    }
    old.assembly = tools::disassemble(&words, &environment).map_err(invalid)?;
    (old.words, old.target_env) = (words, environment);
    requirements::of_module(&after, &mut plan.requirements);
    requirements::simplify(&mut plan.requirements);
    Ok(())
}

fn words(bytes: &[u8]) -> Result<Vec<u32>, String> {
    let (whole, rest) = bytes.as_chunks();
    let words: Vec<u32> = whole.iter().map(|word| u32::from_le_bytes(*word)).collect();
    if bytes.is_empty() {
        Err("is empty".into())
    } else if words.first() != Some(&spirv::MAGIC_NUMBER) {
        Err("is not a SPIR-V binary: it does not begin with the magic number".into())
    } else if !rest.is_empty() || words.len() < HEADER_WORDS {
        Err(format!("is cut short, at {} bytes", bytes.len()))
    } else {
        Ok(words)
    }
}

fn bindings(module: &Module) -> BTreeSet<(u32, u32)> {
    let number = |id, decoration| module.decoration_number(id, decoration);
    let ids = module.ir.types_global_values.iter().filter_map(|global| global.result_id);
    ids.filter_map(|id| Some((number(id, Decoration::DescriptorSet)?, number(id, Decoration::Binding)?))).collect()
}
