//! Shaders that are given with no case file. Each entry point gets a case file in memory, which searches for its inputs.

use super::includes;
use super::language::Language;
use crate::expand::scope::{has_word, verbatim};
use cts_gen_input::{Error, Result, limits, read_bytes, read_text};
use cts_gen_model::Robustness;
use cts_gen_spirv::{foreign, link};
use serde_yaml::{Mapping, Value};
use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

/// What a user says of such shaders. Most are the keys of a case, and paths are from the current folder.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct ShaderOptions {
    pub includes: Vec<String>,
    pub defines: Vec<(String, String)>,
    pub buffers: Vec<(String, String)>,
    pub files: Vec<(String, String)>,
    pub images: Vec<(String, String)>,
    pub lengths: Vec<(String, String)>,
    pub specialize: Vec<(String, String)>,
    pub dispatch: Option<String>,
    pub robustness: Robustness,
    pub seed: u64,
}

pub fn is_shader(path: &Path) -> bool {
    Language::of(path).is_ok()
}

/// Those of a folder's shaders that are cases: neither templates, nor GLSL that is only included.
pub fn cases_among(paths: Vec<PathBuf>, options: &ShaderOptions) -> Vec<PathBuf> {
    let folders: Vec<PathBuf> = options.includes.iter().map(PathBuf::from).collect();
    let (mut included, mut cases) = (HashSet::new(), Vec::new());
    for path in paths {
        let is_case = match Language::of(&path) {
            Ok(Language::Glsl { .. }) => {
                let files = includes::files(&path, &folders);
                included.extend(files.iter().skip(1).map(|(real, _)| real.clone()));
                files.is_empty() || files.iter().any(|(_, bytes)| has_word(&String::from_utf8_lossy(bytes), "main"))
            }
            Ok(Language::Assembly) => {
                !read_text(&path).is_ok_and(|text| link::is_fragment(&text) || text.contains("{{"))
            }
            _ => true,
        };
        cases.extend(is_case.then_some(path));
    }
    cases.retain(|path| !path.canonicalize().is_ok_and(|real| included.contains(&real)));
    cases
}

/// `shader.STEM`. Where two would be the same, they take in their endings, then their folders, and then a number.
pub fn unique_names(paths: &[&Path]) -> Vec<String> {
    let mut steps = vec![0; paths.len()];
    let names = loop {
        let names: Vec<String> = paths.iter().zip(&steps).map(|(path, step)| name(path, *step)).collect();
        let mut alike = HashMap::<String, Vec<usize>>::new();
        names
            .iter()
            .enumerate()
            .for_each(|(index, name)| alike.entry(name.to_ascii_lowercase()).or_default().push(index));
        let before = steps.clone();
        for group in alike.values().filter(|group| group.len() > 1) {
            let differs = |part: fn(&Path) -> Option<&std::ffi::OsStr>| {
                group.iter().any(|own| part(paths[*own]) != part(paths[group[0]]))
            };
            let step = match (differs(Path::extension), differs(|path| Some(path.parent()?.as_os_str()))) {
                (true, _) if group.iter().any(|own| before[*own].is_multiple_of(2)) => |step| step | 1,
                (_, true) => |step| step + 2,
                _ => continue,
            };
            let can_grow = |own: &&usize| before[**own] / 2 < paths[**own].components().count();
            group.iter().filter(can_grow).for_each(|own| steps[*own] = step(before[*own]));
        }
        if steps == before {
            break names;
        }
    };
    cts_gen_amber::with_numbers(names)
}

/// An odd `step` keeps the ending, and each two add a folder.
fn name(path: &Path, step: usize) -> String {
    let own = if step % 2 == 1 { path.to_owned() } else { path.with_extension("") };
    let parts: Vec<_> = own.components().filter(|part| matches!(part, Component::Normal(_))).collect();
    let parts = parts[parts.len().saturating_sub(1 + step / 2)..].iter().map(|part| part.as_os_str().to_string_lossy());
    format!("shader.{}", as_name(&parts.collect::<Vec<_>>().join("."), limits::NAME_BYTES * 3 / 4))
}

/// At most `longest` bytes of what a name may hold.
fn as_name(text: &str, longest: usize) -> String {
    let letter = |own: char| if own.is_ascii_alphanumeric() || ['-', '.'].contains(&own) { own } else { '_' };
    let plain: String = text.chars().map(letter).take(longest).collect();
    let words: Vec<&str> = plain.split('.').filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "_".into() } else { words.join(".") }
}

/// The text of the case file. A module that cannot be read gets one case, which then shows the error.
pub fn case_file(path: &Path, name: &str, options: &ShaderOptions) -> Result<String> {
    let entries = match Language::of(path)? {
        Language::Binary => read_bytes(path).map(|bytes| foreign::entry_points_in_bytes(&bytes)).unwrap_or_default(),
        Language::Assembly => read_text(path).map(|text| foreign::entry_points_in_text(&text)).unwrap_or_default(),
        Language::Glsl { .. } => Vec::new(),
    };
    let mut cases = Vec::new();
    for (entry, stage) in entries.iter().filter(|_| entries.len() > 1) {
        let is_shared = entries.iter().filter(|(other, _)| other == entry).count() > 1;
        let chosen = if is_shared { format!("{entry} {stage}") } else { entry.clone() };
        let mut case =
            options.keys(&format!("{name}.{}", as_name(&chosen.replace(' ', "."), limits::NAME_BYTES / 8)))?;
        case.insert("entry_point".into(), verbatim(&chosen).into());
        cases.push(case);
    }
    if cases.is_empty() {
        cases.push(options.keys(name)?);
    }
    serde_yaml::to_string(&HashMap::from([("cases", cases)])).map_err(Error::new)
}

impl ShaderOptions {
    fn keys(&self, name: &str) -> Result<Mapping> {
        let mut keys = Mapping::new();
        let mut add = |key: &str, value: Value| keys.insert(key.into(), value);
        add("name", name.into());
        // The file's own path stands in, which need not be UTF-8.
        add("shader", "".into());
        add("search", self.seed.into());
        let list = |texts: &[&str]| Value::from_iter(texts.iter().map(|text| verbatim(text)));
        add("includes", list(&self.includes.iter().map(String::as_str).collect::<Vec<_>>()));
        add(
            "requires",
            list(match self.robustness {
                Robustness::None => &[],
                Robustness::BufferAccess => &["robustBufferAccess", "robustImageAccess"],
                _ => &["robustBufferAccess2", "robustImageAccess"],
            }),
        );
        self.dispatch.iter().for_each(|groups| _ = add("dispatch", verbatim(groups).into()));
        let mappings = [
            ("defines", &self.defines),
            ("buffers", &self.buffers),
            ("files", &self.files),
            ("images", &self.images),
            ("lengths", &self.lengths),
            ("specialize", &self.specialize),
        ];
        for (key, entries) in mappings.into_iter().filter(|(_, entries)| !entries.is_empty()) {
            let mut mapping = Mapping::new();
            for (name, value) in entries {
                if mapping.insert(name.as_str().into(), verbatim(value).into()).is_some() {
                    return Err(Error::new(format!("the options give `{name}` twice")));
                }
            }
            add(key, mapping.into());
        }
        Ok(keys)
    }
}
