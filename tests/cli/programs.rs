//! Whole programs: a real optimiser's bug, and what `audit` and `coverage` print of them.

use crate::support::{Sandbox, assert_has, installed};

const LOOPS: &str = "--case spirv.storage.load_after_store --case spirv.storage.order.increment.buffer";

/// SPIRV-Tools 2023.1, which Debian 12 has, hoists a load though the loop stores to its cell. Later releases may not.
#[test]
fn the_load_that_spirv_opt_wrongly_hoists_is_caught() {
    let (sandbox, optimiser) = (Sandbox::new(), installed(&["spirv-opt"]));
    let through =
        |passes| format!("run {LOOPS} --out out --through '{} {passes} {{in}} -o {{out}}'", optimiser.display());
    sandbox.expect(0, &through("-O"));

    // The text shows whether this release has the bug, and the verdict must agree with it.
    let hoisting = through("-O --loop-invariant-code-motion");
    sandbox.expect(0, &hoisting.replacen("run", "emit", 1).replace("--out out", "--out text"));
    let assembly = sandbox.read("text/spirv.storage.load_after_store.spvasm");
    let is_hoisted = !assembly.split_once("OpLoopMerge").unwrap().1.contains("OpLoad");
    let version = sandbox.program(&optimiser).arg("--version").output().unwrap().stdout;
    assert!(is_hoisted || !String::from_utf8_lossy(&version).contains("v2023.1"), "{assembly}");
    let printed = sandbox.expect(is_hoisted.into(), &hoisting);
    if is_hoisted {
        // Three passes add 1 to a cell of 10, but each starts from the 10 that was loaded before the loop.
        assert_has(&printed, &["actual   11 (0x0000000b)", "allowed  13 (0x0000000d)", "2 Fail"]);
    }
}

#[test]
fn audit_gives_the_mistakes_of_programs_a_score_of_their_own() {
    let sandbox = Sandbox::new();
    let file = |inputs| {
        format!("cases: [{{name: one, template: flow.spvasm, vars: {{nest: if if}}, buffers: {{a: '{inputs}'}}}}]")
    };
    sandbox.write("weak.yaml", file("1"));
    let printed = sandbox.expect(1, "audit weak.yaml --programs");
    assert_has(
        &printed,
        &["Survived one: the targets of %at_if1 swapped", "50.00% of those that are mistakes of whole programs"],
    );
    sandbox.write("strong.yaml", file("uniform(64, 0, max)"));
    assert_has(
        &sandbox.expect(0, "audit strong.yaml"),
        &["100.00% of those that are mistakes of whole programs: 4 caught"],
    );
}

#[test]
fn coverage_prints_a_table_for_each_area() {
    let sandbox = Sandbox::new();
    sandbox.write("one.yaml", "cases: [{name: one, template: flow.spvasm, vars: {nest: while switch continue}}]");
    let printed = sandbox.expect(0, "coverage one.yaml --programs");
    assert_has(&printed, &["loop switch               x      -      x         x             -             -\n"]);
    assert_has(&printed, &["Layouts", "Barriers and atomics", "Pointers", "Descriptors", "Debug information"]);
    assert!(!printed.contains("OpSDiv"));
    assert_has(
        &sandbox.expect(0, "coverage one.yaml --programs --csv"),
        &["Control flow,loop switch,continue,has a case,1\n"],
    );
}
