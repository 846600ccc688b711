//! Baselines and case lists hold names, so none may disappear. `UPDATE_NAMES=1` adds the new ones to `names.txt`.
//!
//! A line is one name, then others that each begin with a dot for every part that they drop from the one before.

use crate::support::{BUILT_IN, ROOT};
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
fn no_name_disappears_and_each_is_listed() {
    let path = format!("{ROOT}/tests/generator/names.txt");
    let listed = unpack(&std::fs::read_to_string(&path).unwrap());
    let names: BTreeSet<String> = BUILT_IN.1.iter().map(|source| source.name.clone()).collect();
    assert!(names.iter().all(|name| name.starts_with("spirv.")));
    assert_eq!(listed.difference(&names).take(20).collect::<Vec<_>>(), [""; 0], "these names are gone");
    assert_eq!(unpack(&pack(&names)), names);
    if std::env::var_os("UPDATE_NAMES").is_some() {
        std::fs::write(&path, pack(&names)).unwrap();
    } else {
        assert_eq!(names.len(), listed.len(), "there are new names: run this test with UPDATE_NAMES=1");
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
