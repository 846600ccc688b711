//! The names that a module's text gives its ids.

use super::tokens::tokens;
use std::collections::HashMap;

/// The assembler numbers ids as they first appear.
#[derive(Clone, Debug, Default)]
pub struct Names {
    ids: HashMap<String, u32>,
    names: Vec<String>,
}

impl Names {
    pub fn of(text: &str) -> Self {
        let mut all = Self::default();
        for name in tokens(text).filter_map(|range| text[range].strip_prefix('%')) {
            if !all.ids.contains_key(name) {
                all.names.push(name.to_owned());
                all.ids.insert(name.to_owned(), all.names.len() as u32);
            }
        }
        all
    }

    /// `name` is without its `%`.
    pub fn id(&self, name: &str) -> Option<u32> {
        self.ids.get(name).copied()
    }

    pub fn name(&self, id: u32) -> &str {
        (id as usize).checked_sub(1).and_then(|index| self.names.get(index)).map_or("?", |name| name)
    }

    /// Puts names for the numbers in a message of the validator (`'12[%12]'`) or of the evaluator (`%12`).
    pub fn explain(&self, message: &str) -> String {
        static NUMBERED: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new(r"(\d+)\[%\w+\]|%(\d+)\b").expect("the pattern is valid"));
        let named = |found: &regex::Captures| format!("%{}", self.name(found.extract::<1>().1[0].parse().unwrap_or(0)));
        NUMBERED.replace_all(message, named).into_owned()
    }
}
