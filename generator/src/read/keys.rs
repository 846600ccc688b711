//! The keys of a case file. `cases/schema.json` describes the same ones to editors.

use super::yaml::{self, Entry, Kind, Node};
use cts_gen_input::{Error, Place, Result};

pub const FORMAT: &str = "1";
pub const FILE_KEYS: [&str; 6] = ["format", "suite", "axes", "values", "defaults", "cases"];
pub const CASE_KEYS: [&str; 34] = [
    "name",
    "template",
    "inline",
    "shader",
    "includes",
    "defines",
    "vars",
    "slots",
    "matrix",
    "spread",
    "when",
    "spirv",
    "debug_info",
    "entry_point",
    "specialize",
    "buffers",
    "files",
    "search",
    "constants",
    "expect",
    "checks",
    "requires",
    "dispatch",
    "subgroups",
    "rows",
    "max_rows",
    "lengths",
    "descriptors",
    "ranges",
    "images",
    "samplers",
    "stages",
    "draw",
    "attributes",
];
/// The keys that say where a case's module comes from. It has one of them.
pub const SOURCE_KEYS: [&str; 3] = ["template", "inline", "shader"];

/// A mapping whose keys are known.
#[derive(Clone, Debug)]
pub struct Keys {
    entries: Vec<Entry>,
    pub place: Place,
}

pub struct FileSpec {
    pub keys: Keys,
    /// Each case or family of cases with the file's defaults applied, or what is wrong with its keys.
    pub cases: Vec<Result<Keys>>,
}

impl Keys {
    fn of(node: &Node, known: &[&str]) -> Result<Self> {
        let keys = Self { entries: node.entries()?.to_vec(), place: node.place.clone() };
        match keys.entries.iter().find(|entry| !known.contains(&&*entry.key)) {
            Some(entry) => {
                Err(keys.blame(entry.place.error(format!("unknown key `{}`", entry.key)).suggest(&entry.key, known)))
            }
            None => Ok(keys),
        }
    }

    /// Names the case as it is written, for errors that come before its full names are known.
    pub fn blame(&self, error: Error) -> Error {
        match self.get("name").and_then(|name| name.text().ok()) {
            Some(name) => error.in_case(name),
            None => error,
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries.iter().find(|entry| &*entry.key == key).map(|entry| &entry.value)
    }

    /// The entries of the mapping at `key`, which may be absent.
    pub fn entries(&self, key: &str) -> Result<&[Entry]> {
        self.get(key).map_or(Ok(&[]), Node::entries)
    }

    pub fn all(&self) -> &[Entry] {
        &self.entries
    }

    pub fn values(&self) -> impl Iterator<Item = &Node> {
        self.entries.iter().map(|entry| &entry.value)
    }

    pub fn items(&self, key: &str) -> &[Node] {
        self.get(key).map_or(&[], Node::items)
    }

    /// Mappings are merged entry by entry. Any other key replaces its default.
    fn over(mut self, defaults: &Self) -> Self {
        let has_source = SOURCE_KEYS.iter().any(|key| self.get(key).is_some());
        for default in &defaults.entries {
            match self.entries.iter_mut().find(|own| own.key == default.key) {
                Some(own) => own.value = merged(&default.value, &own.value),
                None if has_source && SOURCE_KEYS.contains(&&*default.key) => {}
                None => self.entries.push(default.clone()),
            }
        }
        self
    }
}

/// The case's own entries come first, and an empty mapping clears the default.
fn merged(default: &Node, own: &Node) -> Node {
    match (&default.kind, &own.kind) {
        (Kind::Map(defaults), Kind::Map(entries)) if !entries.is_empty() => {
            let kept = defaults.iter().filter(|default| entries.iter().all(|entry| entry.key != default.key));
            own.with_entries(entries.iter().chain(kept).cloned().collect())
        }
        _ => own.clone(),
    }
}

impl FileSpec {
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let root = yaml::parse(name, text)?;
        // A later format may have other keys, so the version is judged first.
        if let Some(format) = root.entries()?.iter().find(|entry| &*entry.key == "format") {
            let version = format.value.text()?;
            if version.parse::<f64>().ok() != FORMAT.parse().ok() {
                return Err(format.value.place.error(format!("this release reads format {FORMAT}, not `{version}`")));
            }
        }
        let keys = Keys::of(&root, &FILE_KEYS)?;
        if keys.get("cases").or(keys.get("values")).is_none() {
            return Err(root.place.error("the file has no `cases`"));
        }
        let defaults = keys.get("defaults").map(|node| Keys::of(node, &CASE_KEYS)).transpose()?;
        let case = |node: &Node| {
            let own = Keys::of(node, &CASE_KEYS)?;
            Ok(match &defaults {
                Some(defaults) => own.over(defaults),
                None => own,
            })
        };
        let cases = keys.items("cases").iter().map(case).collect();
        Ok(Self { keys, cases })
    }
}
