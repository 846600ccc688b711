//! The quick tier, and the audit's list of bugs by which it is chosen.

use crate::support::{Sandbox, assert_has};
use std::collections::BTreeSet;

fn names(sandbox: &Sandbox, options: &str) -> BTreeSet<String> {
    sandbox.expect(0, &format!("list {options}")).lines().map(Into::into).collect()
}

#[test]
fn the_tier_is_under_a_tenth_of_the_suite_and_has_a_part_of_each() {
    let sandbox = Sandbox::new();
    let (all, quick) = (names(&sandbox, ""), names(&sandbox, "--quick"));
    let listed = include_str!("../../cases/quick.txt").lines().filter(|line| !line.starts_with('#'));
    assert_eq!(quick, listed.map(Into::into).collect());
    assert!(quick.len() * 10 < all.len());
    let suites = |names: &BTreeSet<String>| names.iter().map(|name| name.split('.').nth(1).map(Into::into)).collect();
    let (all, quick): (BTreeSet<Option<String>>, BTreeSet<_>) = (suites(&all), suites(&quick));
    assert_eq!(quick, all, "analysis/examples/quick_tier.rs brings the tier up to date");
}

#[test]
fn it_goes_with_the_other_choices_but_not_with_a_user_s_files() {
    let sandbox = Sandbox::new();
    let both = &names(&sandbox, "--quick") & &names(&sandbox, "--filter sconvert");
    assert_eq!(names(&sandbox, "--quick --filter sconvert"), both);
    assert_has(&sandbox.expect(2, "list --quick demo.yaml"), &["--quick", "PATH"]);
}

/// The whole suite's audit takes too long for a test. No other suite has these instructions.
#[test]
fn it_catches_the_bugs_that_a_whole_suite_does() {
    let sandbox = Sandbox::new();
    let [whole, quick] = ["", "--quick"].map(|option| {
        sandbox.expect(0, &format!("audit --filter spirv.dot_product. --at-least 0 --csv audit.csv {option}"));
        let rows = csv::Reader::from_path(sandbox.path("audit.csv")).unwrap().into_records().map(Result::unwrap);
        let caught = rows.filter(|row| &row[5] == "caught" && row[3].contains("Dot"));
        caught.map(|row| row[3].to_owned()).collect::<BTreeSet<_>>()
    });
    assert!(whole.len() > 50 && quick.len() * 100 >= whole.len() * 95, "{} of {}", quick.len(), whole.len());
}

#[test]
fn the_audit_s_csv_has_each_mutant_and_names_a_bug_without_ids() {
    let sandbox = Sandbox::new();
    let divide = "{name: weak, template: instruction.spvasm, vars: {op: SDiv, signature: i32 i32 -> i32}, buffers: {a: 7, b: 2}}";
    sandbox
        .write("weak.yaml", format!("cases: [{divide}, {{name: nest, template: flow.spvasm, vars: {{nest: if if}}}}]"));
    sandbox.expect(1, "audit weak.yaml --at-least 100 --csv audit.csv");
    let rows = [
        "case,stage,source,bug,mutant,verdict\n",
        "weak,compute,buffer,OpSDiv on i32 taken for OpUDiv,OpSDiv on i32 taken for OpUDiv,survived\n",
        "nest,compute,,targets swapped in an if in an if,the targets of %at_if1 swapped,caught\n",
    ];
    assert_has(&sandbox.read("audit.csv"), &rows);
    assert_has(&sandbox.expect(2, "audit weak.yaml --csv no/such/folder.csv"), &["no/such/folder.csv"]);
}
