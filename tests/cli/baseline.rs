//! The `baseline` command.

use crate::support::{Sandbox, assert_has, strike};
use cts_gen_fault_layer::Action::{Abort, Refuse};
use cts_gen_fault_layer::Fault;
use cts_gen_fault_layer::Moment::Submit;
use spirv::Op;
use std::fs;

const OLD: &str = "# Our driver.

# Mended since.
demo.add.n1001,Fail

# It hangs.
Demo.Add.N1002 , Timeout ,0.5 # on Tuesdays
demo.add.n1003,Crash
other.shard,Fail
demo.add.n1004,Fail
";

const NEW: &str = "# Our driver.

# Mended since.

# It hangs.
Demo.Add.N1002 ,Fail ,0.5 # on Tuesdays
demo.add.n1003,Crash
other.shard,Fail
demo.add.n1004,Fail

# wrong.negate: 1 case
wrong.negate,Fail
";

#[test]
fn an_update_keeps_comments_order_and_what_the_run_did_not_test() {
    let sandbox = Sandbox::with_faults(&[strike(1002, Submit, Refuse), strike(1003, Submit, Abort)]);
    sandbox.write("known.csv", OLD);
    sandbox.write("skips.txt", "n1004\n");
    let run = "run demo.yaml wrong.yaml --exclude stage --baseline known.csv --skips skips.txt --out out";
    sandbox.expect(1, run);
    insta::assert_snapshot!(sandbox.expect(0, "baseline known.csv out"), @r"
    Removed
      demo.add.n1001  Fail -> Pass

    Changed
      demo.add.n1002  Timeout -> Fail

    Added under `wrong.negate: 1 case`
      wrong.negate,Fail

    Comments that have no entry left
      Mended since.

    known.csv: 1 added, 1 changed, 1 removed
    ");
    assert_eq!(sandbox.read("known.csv"), NEW);

    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    sandbox.write("windows.csv", windows(OLD));
    std::os::unix::fs::symlink("windows.csv", sandbox.path("link.csv")).unwrap();
    sandbox.expect(0, "baseline link.csv out");
    assert_eq!(sandbox.read("windows.csv"), windows(NEW));

    sandbox.expect(0, run);
    assert_eq!(sandbox.expect(0, "baseline known.csv out"), "known.csv: 0 added, 0 changed, 0 removed\n");
    // The folder has the known failures, which its failures.csv lacks.
    sandbox.expect(0, "run demo.yaml wrong.yaml --exclude stage --baseline out");
}

#[test]
fn a_new_failure_is_filed_beside_the_known_ones_of_its_group() {
    let sandbox = Sandbox::with_faults(&[Fault::ReplaceOpcode { from: Op::Not as u16, to: Op::SNegate as u16 }]);
    sandbox.write("known.csv", "# Not negates.\ndemo.stage.compute,Fail\n\n# Another.\nother,Crash\n");
    let output = sandbox.expect(1, "run demo.yaml --filter compute --filter vertex --baseline known.csv --out out");
    assert_has(&output, &["demo.stage.{compute,vertex}: 1 case beside 1 known"]);
    sandbox.expect(0, "baseline known.csv out");
    let entries = "demo.stage.compute,Fail\ndemo.stage.vertex,Fail\n";
    assert_eq!(sandbox.read("known.csv"), format!("# Not negates.\n{entries}\n# Another.\nother,Crash\n"));
}

#[test]
fn a_baseline_is_begun_from_shards_and_from_results_without_groups() {
    let sandbox = Sandbox::with_faults(&[strike(1002, Submit, Abort)]);
    for shard in [1, 2] {
        sandbox.expect(
            1,
            &format!("run demo.yaml wrong.yaml --filter n1002 --filter wrong --shard {shard}/2 --out s{shard}"),
        );
    }
    for file in ["s2/results.jsonl", "s2/groups.json"] {
        fs::remove_file(sandbox.path(file)).unwrap();
    }
    sandbox.expect(0, "baseline new.csv s1 s2");
    insta::assert_snapshot!(sandbox.read("new.csv"), @r"
    # Not grouped: 1 case
    wrong.negate,Fail

    # demo.add.n1002 (a crash): 1 case
    demo.add.n1002,Crash
    ");
}

#[test]
fn bad_input_leaves_the_file_as_it_was() {
    let sandbox = Sandbox::new();
    sandbox.expect(1, "run wrong.yaml --out out");
    sandbox.write("known.csv", "a,Fail\nb,Fial\n");
    assert_has(&sandbox.expect(2, "baseline known.csv out"), &["known.csv:2: `Fial` is not a status"]);
    assert_has(&sandbox.expect(2, "baseline known.csv out absent"), &["absent: not a folder that holds"]);
    assert_eq!(sandbox.read("known.csv"), "a,Fail\nb,Fial\n");
    assert_has(&sandbox.expect(2, "baseline absent/known.csv out"), &["absent/known.csv: cannot write it"]);
}
