//! The built-in suite and the examples in the docs, on lavapipe.

use crate::support::{Sandbox, assert_has};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn files_in(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

/// Versions of lavapipe differ in their bugs, so a failure must be one that some version is known for.
#[test]
fn a_sample_passes_under_validation_but_for_lavapipe_s_known_bugs() {
    let sandbox = Sandbox::new();
    let finished = sandbox.command("run --shard 1/41 --validate --out out").output().unwrap();
    assert!(matches!(finished.status.code(), Some(0 | 1)), "{finished:?}");
    let baselines = files_in(format!("{ROOT}/known-failures")).into_iter();
    let known: String = baselines
        .filter(|path| path.to_string_lossy().contains("/lavapipe-"))
        .map(|path| fs::read_to_string(path).unwrap())
        .collect();
    let statuses = sandbox.statuses("out");
    for (name, status) in statuses.iter().filter(|(_, status)| !["Pass", "Skip"].contains(&status.as_str())) {
        assert!(known.contains(&format!("\n{name},{status}")), "{}", sandbox.result("out", name));
    }
    assert!(statuses.values().filter(|status| *status == "Pass").count() * 3 > statuses.len() * 2);
}

#[test]
fn emit_gives_the_same_bytes_each_time() {
    let sandbox = Sandbox::new();
    let [first, second] = ["first", "second"].map(|out| {
        sandbox.expect(0, &format!("emit --shard 1/300 --data --out {out}"));
        files_in(sandbox.path(out))
            .iter()
            .map(|path| (path.file_name().unwrap().to_owned(), fs::read(path).unwrap()))
            .collect::<Vec<_>>()
    });
    assert!(first.len() > 200 && first == second);
}

#[test]
fn emitted_files_are_named_in_the_manifest() {
    let (sandbox, name) = (Sandbox::new(), "spirv.opnop.all.tess_eval");
    sandbox.expect(0, &format!("emit --case {name} --data --out out"));
    let manifest: serde_json::Value = serde_json::from_str(&sandbox.read(&format!("out/{name}.json"))).unwrap();
    let modules = manifest["modules"].as_array().unwrap();
    let files: Vec<_> =
        modules.iter().map(|module| module["file"].as_str().unwrap().strip_prefix(name).unwrap()).collect();
    assert_eq!(files, [".spv", ".vertex.spv", ".tess_control.spv"]);
    assert_eq!(
        [&modules[0]["stage"], &modules[0]["entry_point"], &modules[0]["target_env"]],
        ["tess_eval", "main", "vulkan1.1"]
    );
    let expected = &manifest["data"]["expected"][0];
    let bytes = fs::read(sandbox.path("out").join(expected["file"].as_str().unwrap())).unwrap();
    assert_eq!(
        (expected["encoding"].as_str(), Some(bytes.len() as u64 / 4)),
        (Some("exact"), expected["values"].as_u64())
    );
}

#[test]
fn audit_and_coverage_report_on_a_user_s_file() {
    let sandbox = Sandbox::new();
    sandbox.write("weak.yaml", "cases: [{name: weak, template: instruction.spvasm, vars: {op: SDiv, signature: i32 i32 -> i32}, buffers: {a: 7, b: 2}}]");
    assert_has(&sandbox.expect(1, "audit weak.yaml"), &["Survived weak: OpSDiv on i32 taken for OpUDiv", "66.67%"]);
    let coverage = sandbox.expect(0, "coverage weak.yaml");
    assert_has(&coverage, &["----  ----  b---  ----  C-----", "OpUDiv"]);
    let rows = coverage.lines().take_while(|line| !line.is_empty());
    assert_eq!(
        rows.map(|row| row.rfind(' ')).collect::<BTreeSet<_>>().len(),
        1,
        "the columns are not aligned:\n{coverage}"
    );
    assert_has(&sandbox.expect(0, "coverage weak.yaml --csv"), &["OpSDiv,i32,buffer,compute,1"]);
}

#[test]
fn an_audit_with_no_mutant_proves_nothing_and_fails() {
    let printed = Sandbox::new().expect(1, "audit --filter spirv.kernel --at-least 0");
    assert_has(&printed, &["0 mutants", "no mutant that could be caught"]);
}

/// Each YAML block with `cases:` is run. An `spvasm` block is saved under the file name in its first line.
#[test]
fn the_examples_in_the_docs_pass() {
    let pages = files_in(format!("{ROOT}/docs")).into_iter().chain([Path::new(ROOT).join("README.md")]);
    let mut examples = 0;
    for page in pages.filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let (sandbox, text) = (Sandbox::new(), fs::read_to_string(&page).unwrap());
        let blocks = || text.split("```").skip(1).step_by(2);
        for template in blocks().filter_map(|block| block.strip_prefix("spvasm\n")) {
            let first_line = template.lines().next().unwrap_or_default();
            if let Some(name) = first_line.split(' ').find(|word| word.ends_with(".spvasm")) {
                sandbox.write(name, template);
            }
        }
        for shader in blocks().filter_map(|block| block.strip_prefix("glsl\n")) {
            if let Some(name) = shader.lines().next().and_then(|line| line.strip_prefix("// ")) {
                sandbox.write(name, shader);
            }
        }
        for yaml in blocks()
            .filter_map(|block| block.strip_prefix("yaml\n"))
            .filter(|yaml| yaml.lines().any(|line| line == "cases:"))
        {
            sandbox.write("example.yaml", yaml);
            let printed = sandbox.expect(0, "run example.yaml");
            // No lavapipe has every cooperative matrix.
            let may_be_skipped = printed.contains("Kernel") || printed.contains("need a cooperative matrix");
            assert!(printed.contains("Pass") || may_be_skipped, "{}:\n{yaml}\n{printed}", page.display());
            examples += 1;
        }
    }
    assert!(examples >= 8, "only {examples} examples were found");
}
