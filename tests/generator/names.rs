//! Baselines and case lists hold names, so none that was released may disappear. `names.txt` lists those, and
//! `UPDATE_NAMES=1` adds today's for the next release.
//!
//! A line is one name, then others that each begin with a dot for every part that they drop from the one before.

use crate::support::{BUILT_IN, ROOT};
use cts_gen_generator::suite::Suite;
use cts_gen_generator::{CaseFile, Library};
use std::collections::BTreeSet;

fn unpack(text: &str) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for line in text.lines() {
        let mut parts: Vec<&str> = Vec::new();
        for word in line.split(' ') {
            let rest = word.trim_start_matches('.');
            parts.truncate(parts.len() - (word.len() - rest.len()));
            parts.extend(rest.split('.'));
            names.insert(parts.join("."));
        }
    }
    names
}

fn pack(names: &BTreeSet<String>) -> String {
    let (mut text, mut previous) = (String::new(), Vec::new());
    for name in names {
        let parts: Vec<&str> = name.split('.').collect();
        match parts.iter().zip(&previous).take_while(|(one, other)| one == other).count() {
            shared @ 3.. => text += &format!(" {}{}", ".".repeat(previous.len() - shared), parts[shared..].join(".")),
            _ => text += &format!("\n{name}"),
        }
        previous = parts;
    }
    format!("{}\n", text.trim_start())
}

#[test]
fn no_released_name_disappears() {
    let path = format!("{ROOT}/tests/generator/names.txt");
    let listed = unpack(&std::fs::read_to_string(&path).unwrap());
    let names: BTreeSet<String> = BUILT_IN.1.iter().map(|source| source.name.clone()).collect();
    assert!(names.iter().all(|name| name.starts_with("spirv.")));
    assert_eq!(listed.difference(&names).take(20).collect::<Vec<_>>(), [""; 0], "these names are gone");
    assert_eq!(unpack(&pack(&names)), names);
    if std::env::var_os("UPDATE_NAMES").is_some() {
        std::fs::write(&path, pack(&names)).unwrap();
    }
}

#[test]
fn known_failures_name_real_cases() {
    let names: BTreeSet<&str> = BUILT_IN.1.iter().map(|source| source.name.as_str()).collect();
    for file in std::fs::read_dir(format!("{ROOT}/known-failures")).unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        for line in text.lines().filter(|line| line.starts_with("spirv.")) {
            assert!(names.contains(line.split(',').next().unwrap()), "{line}");
        }
    }
}

#[test]
fn scripts_are_named_by_their_paths_and_never_alike() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["large/loop.amber", "small/loop.amber", "small/loop.vkscript", "small/a b.amber", "small/a_b.amber"];
    let paths = paths.map(|path| folder.path().join(path));
    for path in &paths {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, "").unwrap();
    }
    let names = |paths: &[_]| -> Vec<String> {
        let (sources, errors) = Suite::new(Library::default(), CaseFile::find(paths).unwrap()).sources();
        assert!(errors.is_empty());
        sources.into_iter().map(|source| source.name).collect()
    };
    assert_eq!(names(&paths[..1]), ["amber.loop"]);
    assert_eq!(names(&paths[..3]), ["amber.large.loop", "amber.small.loop", "vkscript.loop"]);
    assert_eq!(
        names(&[folder.path().into()]),
        ["amber.large.loop", "amber.small.a_b", "amber.small.a_b-2", "amber.small.loop", "vkscript.small.loop"]
    );
}
