//! A case made of a few lines of GLSL, for the tests of whole programs.

use crate::support::{LIBRARY, shown, try_cases};
use cts_gen_generator::CaseFile;
use cts_gen_generator::suite::Suite;
use cts_gen_model::Allowed;
use cts_gen_model::case::{Case, Expected, Step};

/// The text begins on line 3 of `mine.comp`.
const HEADER: &str = "#version 450\n#extension GL_KHR_memory_scope_semantics : enable\n";

/// `keys` are the case's others, in flow style. `before` stands at the top of the case file.
pub fn try_in_file(before: &str, shader: &str, keys: &str) -> Result<Case, String> {
    try_files(before, &[("mine.comp", shader)], keys)
}

/// The first of the files is the case's `shader`.
pub fn try_files(before: &str, files: &[(&str, &str)], keys: &str) -> Result<Case, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let header = if text.starts_with("#version") { "" } else { HEADER };
        std::fs::write(folder.path().join(name), format!("{header}{text}")).unwrap();
    }
    let yaml = format!("{before}\ncases:\n  - {{name: one, shader: {}, {keys}}}\n", files[0].0);
    let suite = Suite::new(LIBRARY.clone(), vec![CaseFile::new(folder.path().join("mine.yaml"), yaml)]);
    try_cases(&suite).map(|mut cases| cases.remove(0)).map_err(|error| shown(&error))
}

#[track_caller]
pub fn case(shader: &str, keys: &str) -> Case {
    try_in_file("", shader, keys).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
pub fn assert_refused(shader: &str, keys: &str, parts: &[&str]) {
    let Err(error) = try_in_file("", shader, keys) else { panic!("this was accepted:\n{shader}") };
    parts.iter().for_each(|part| assert!(error.contains(part), "`{part}` is not in:\n{error}"));
}

#[track_caller]
pub fn index(case: &Case, name: &str) -> usize {
    let names: Vec<&str> = case.plan.buffers.iter().map(|buffer| buffer.name.as_str()).collect();
    names.iter().position(|own| *own == name).unwrap_or_else(|| panic!("no `{name}` among {names:?}"))
}

/// What `all`, the case's expectations or others in their place, allow in a buffer.
#[track_caller]
pub fn allowed_in(case: &Case, all: &[Expected], name: &str) -> Vec<Allowed> {
    let own = index(case, name);
    let found = case.plan.steps.iter().find_map(|step| match *step {
        Step::Check { buffer, expected } if buffer == own => Some(&all[expected]),
        _ => None,
    });
    found.unwrap().values.iter().map(|set| set.into_owned()).collect()
}

#[track_caller]
pub fn allowed(case: &Case, name: &str) -> Vec<Allowed> {
    allowed_in(case, &case.data.expected, name)
}

#[track_caller]
pub fn exact(case: &Case, name: &str) -> Vec<u64> {
    allowed(case, name).iter().map(|set| set.exact().unwrap_or_else(|| panic!("{set:?} in {name}"))).collect()
}

pub fn one_of(values: &[u64]) -> Allowed {
    Allowed::from_ranges(values.iter().map(|value| (*value, *value)))
}

/// The least and the greatest f32 that each value may be.
#[track_caller]
pub fn float_bounds(case: &Case, name: &str) -> Vec<[f32; 2]> {
    let bounds = |set: &Allowed| {
        let ends = set.ranges().flat_map(|(low, high)| [low, high]).map(|bits| f32::from_bits(bits as u32));
        let mut ends: Vec<f32> = ends.collect();
        ends.sort_by(f32::total_cmp);
        [ends[0], ends[ends.len() - 1]]
    };
    allowed(case, name).iter().map(bounds).collect()
}

/// Values that are exact, but for the sign of a zero. Any other is given as a NaN, which equals nothing.
#[track_caller]
pub fn floats(case: &Case, name: &str) -> Vec<f32> {
    float_bounds(case, name).into_iter().map(|[low, high]| if low == high { high } else { f32::NAN }).collect()
}
