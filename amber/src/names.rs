//! The case name of each script.

use cts_gen_input::limits;
use std::collections::{HashMap, HashSet};
use std::path::{Component, Path};

const ENDINGS: [&str; 2] = ["amber", "vkscript"];

pub fn is_script(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ENDINGS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// Each script is a path, and how many of its last parts lie below the `PATH` that it was found in.
/// Scripts whose names would be the same take in more of their folders, and failing that a number.
pub fn unique_names(scripts: &[(&Path, usize)]) -> Vec<String> {
    let mut depths: Vec<usize> = scripts.iter().map(|&(_, depth)| depth).collect();
    let names = loop {
        let names: Vec<String> = scripts.iter().zip(&depths).map(|(&(path, _), &depth)| name(path, depth)).collect();
        let mut folders = HashMap::<String, HashSet<_>>::new();
        for (name, (path, _)) in names.iter().zip(scripts) {
            folders.entry(name.to_ascii_lowercase()).or_default().insert(path.parent());
        }
        let can_deepen = |&index: &usize| {
            folders[&names[index].to_ascii_lowercase()].len() > 1
                && depths[index] < scripts[index].0.components().count()
        };
        let clashing: Vec<usize> = (0..names.len()).filter(can_deepen).collect();
        if clashing.is_empty() {
            break names;
        }
        clashing.into_iter().for_each(|index| depths[index] += 1);
    };
    with_numbers(names)
}

/// A name that is taken, in any letter case, gets `-2`, `-3` and so on.
pub fn with_numbers(names: Vec<String>) -> Vec<String> {
    let mut taken = HashSet::new();
    let numbered = |name: String| {
        let mut candidates = std::iter::once(name.clone()).chain((2..).map(|number| format!("{name}-{number}")));
        candidates.find(|candidate| taken.insert(candidate.to_ascii_lowercase())).unwrap_or_default()
    };
    names.into_iter().map(numbered).collect()
}

/// The file's ending, then the last `depth` parts of its path: `amber.loops.nested` for `loops/nested.amber`.
pub fn name(path: &Path, depth: usize) -> String {
    let (ending, stem) = (path.extension().unwrap_or_default().to_string_lossy(), path.with_extension(""));
    let parts: Vec<_> = stem.components().filter(|part| matches!(part, Component::Normal(_))).collect();
    let mut name = ending.to_ascii_lowercase();
    for part in &parts[parts.len().saturating_sub(depth)..] {
        for word in part.as_os_str().to_string_lossy().split('.').filter(|word| !word.is_empty()) {
            name.push('.');
            name.extend(word.chars().map(|one| if one.is_ascii_alphanumeric() || one == '-' { one } else { '_' }));
        }
    }
    // Leaves room for a number.
    name.truncate(limits::NAME_BYTES - 8);
    name.trim_end_matches('.').to_owned()
}

/// Whether [`name`] may have given it.
pub fn is_name_of_script(name: &str) -> bool {
    name.split_once('.').is_some_and(|(ending, _)| is_script(Path::new(&format!("script.{ending}"))))
}
