//! `$<NAME>` slots: empty unless the case fills them.

use regex::{Captures, Regex};
use std::borrow::Cow;
use std::sync::LazyLock;

static SLOT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$<([A-Za-z0-9_]+)>").expect("the pattern is valid"));

pub fn names(text: &str) -> impl Iterator<Item = &str> {
    SLOT.captures_iter(text).map(|found| found.extract::<1>().1[0])
}

/// What is filled in is not searched for further slots.
pub fn fill<'t>(text: &'t str, slots: &[(String, String)]) -> Cow<'t, str> {
    SLOT.replace_all(text, |found: &Captures| {
        slots.iter().find(|(name, _)| *name == found[1]).map_or("", |(_, filling)| filling)
    })
}

/// The length of what [`fill`] would give, at most.
pub fn filled_bytes(text: &str, slots: &[(String, String)]) -> usize {
    let filling = |slot| slots.iter().find(|(name, _)| name == slot).map_or(0, |(_, filling)| filling.len());
    text.len() + if slots.is_empty() { 0 } else { names(text).map(filling).sum() }
}
