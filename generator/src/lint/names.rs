//! The named axes and sets of a file that no case refers to.

use super::stages::{Stages, Work};
use crate::expand::family::Family;
use crate::expand::scope::has_tera;
use crate::inputs::{baked, buffers};
use crate::read::keys::Keys;
use crate::read::yaml::{Entry, Node};
use cts_gen_input::Error;
use std::collections::HashSet;

/// An input or a constant that a case gives no values takes these.
const DEFAULT_SETS: [&str; 2] = [buffers::DEFAULT_SET, baked::DEFAULT_SET];
/// The keys of a case that hold values.
pub const VALUE_KEYS: [&str; 10] = [
    "buffers",
    "constants",
    "expect",
    "specialize",
    "lengths",
    "descriptors",
    "ranges",
    "dispatch",
    "rows",
    "max_rows",
];

pub fn unused_axes(file: &Keys, families: &[&Family]) -> Vec<Error> {
    let axes = families.iter().flat_map(|family| ["matrix", "spread"].map(|key| family.keys.entries(key)));
    let used: HashSet<&str> = axes.flatten().flatten().flat_map(|axis| axis.value.text()).collect();
    let unused = file.entries("axes").unwrap_or_default().iter().filter(|axis| !used.contains(&*axis.key));
    let warn = |axis: &Entry| {
        let warning = axis.place.warning(format!("no case uses the axis `{}`", axis.key));
        warning.help(format!("`axes` only names it: a case needs `matrix: {{VARIABLE: {}}}`", axis.key))
    };
    unused.map(warn).collect()
}

pub fn unused_sets(file: &Keys, families: &[&Family], stages: &impl Stages) -> Vec<Error> {
    let sets = file.entries("values").unwrap_or_default();
    let mut used: HashSet<String> = DEFAULT_SETS.map(str::to_owned).into();
    for set in sets {
        let mentioned = set.value.texts().into_iter().flat_map(|(text, _)| words(text));
        used.extend(mentioned.filter(|word| !word.eq_ignore_ascii_case(&set.key)));
    }
    for (text, _) in families.iter().flat_map(|family| values_of(family)).flat_map(Node::texts) {
        used.extend(words(text));
    }
    // tera may take a set's name from an axis, or put it together.
    let is_done = |used: &HashSet<String>| sets.iter().all(|set| used.contains(&set.key.to_ascii_lowercase()));
    for family in families {
        let nodes = values_of(family).flat_map(Node::texts).filter(|(text, _)| has_tera(text));
        if is_done(&used) || nodes.count() == 0 {
            continue;
        }
        for (name, point) in family.expand(stages.tera()).map(|all| all.cases).unwrap_or_default() {
            let render = || {
                let scope = family.scope(stages.tera(), &point).ok()?;
                values_of(family).map(|node| Some(scope.value(node).ok()?.to_string())).collect::<Option<Vec<_>>>()
            };
            let Some(texts) = stages.guarded(family, &name, Work::Rendering, render) else { return Vec::new() };
            used.extend(texts.iter().flat_map(|text| words(text)));
            if is_done(&used) {
                break;
            }
        }
    }
    // Of two names that differ only in letter case, the first is taken.
    let unused = sets.iter().filter(|set| !used.remove(&set.key.to_ascii_lowercase()));
    unused.map(|set| set.place.warning(format!("no case uses the set `{}`", set.key))).collect()
}

pub fn values_of(family: &Family) -> impl Iterator<Item = &Node> {
    VALUE_KEYS.iter().filter_map(|key| family.keys.get(key))
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let is_mark = |letter: char| "(),[]{}\"'\\".contains(letter) || letter.is_whitespace();
    text.split(is_mark)
        .filter(|word| !word.starts_with(|first: char| first.is_ascii_digit()))
        .map(str::to_ascii_lowercase)
}
