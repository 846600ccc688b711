//! Case lists, baselines, skips, flakes, shards and `diff`.

use crate::support::{Sandbox, assert_has, strike};
use cts_gen_fault_layer::Action::{Abort, Print, Refuse, Segfault};
use cts_gen_fault_layer::Fault;
use cts_gen_fault_layer::Moment::Submit;
use spirv::Op;

#[test]
fn shards_are_disjoint_and_cover_the_built_in_suite() {
    let sandbox = Sandbox::new();
    let sorted = |text: String| {
        let mut names: Vec<_> = text.lines().map(str::to_owned).collect();
        names.sort();
        names
    };
    let shards = [1, 2, 3].map(|index| sandbox.expect(0, &format!("list --shard {index}/3")));
    assert!(shards.iter().all(|shard| shard.lines().count() > 100));
    assert_eq!(sorted(shards.concat()), sorted(sandbox.expect(0, "list")));
}

#[test]
fn a_shard_runs_what_it_lists_and_may_be_empty() {
    let sandbox = Sandbox::new();
    sandbox.expect(0, "run demo.yaml --filter add --shard 2/4 --out out");
    assert_eq!(Vec::from_iter(sandbox.statuses("out").keys()), ["demo.add.n1002", "demo.add.n1006", "demo.add.n1010"]);
    sandbox.expect(0, "run wrong.yaml --shard 2/2 --out out");
    assert_eq!(sandbox.statuses("out").len(), 0);
}

#[test]
fn a_run_s_failures_are_the_next_one_s_baseline() {
    let mut sandbox = Sandbox::with_faults(&[strike(1002, Submit, Abort)]);
    sandbox.expect(1, "run demo.yaml wrong.yaml --out first");
    assert_eq!(sandbox.read("first/failures.csv"), "demo.add.n1002,Crash\nwrong.negate,Fail\n");
    sandbox.expect(0, "run demo.yaml wrong.yaml --baseline first/failures.csv --out second");
    assert_eq!(sandbox.not_passed("second"), ["demo.add.n1002 ExpectedFail", "wrong.negate ExpectedFail"]);

    sandbox.set_faults(&[]);
    let output = sandbox.expect(1, "run demo.yaml wrong.yaml --baseline first/failures.csv --out third");
    assert_eq!(sandbox.read("third/failures.csv"), "demo.add.n1002,UnexpectedImprovement(Pass)\n");
    assert_has(&output, &["take it out of the baseline"]);
}

#[test]
fn lists_saved_on_windows_or_typed_loosely_give_the_clean_result() {
    let sandbox = Sandbox::with_faults(&[strike(1002, Submit, Abort), strike(1003, Submit, Abort)]);
    sandbox.write(
        "cases.txt",
        "\u{feff}# ours\r\n\r\n  WRONG.Negate \r\ndemo.add.n1002\r\ndemo.add.n1003 # slow\r\ndemo.add.n1002",
    );
    sandbox.write("baseline.csv", "\u{feff}# known\r\n\r\n\"Wrong.negate\", fail ,0.1\r\n,,\r\n");
    sandbox.write("skips.txt", "\u{feff}N1002$ \r\n\r\n");
    sandbox.write("flakes.txt", "# some\r\nadd.n1003\r\n");
    let lists = "--caselist cases.txt --baseline baseline.csv --skips skips.txt --flakes flakes.txt";
    sandbox.expect(0, &format!("run demo.yaml wrong.yaml {lists} --out out"));
    assert_eq!(sandbox.statuses("out").len(), 3);
    assert_eq!(
        sandbox.not_passed("out"),
        ["demo.add.n1002 Skip", "demo.add.n1003 KnownFlake", "wrong.negate ExpectedFail"]
    );
}

#[test]
fn a_bad_list_gives_its_file_line_and_cause() {
    let sandbox = Sandbox::new();
    for (option, text, message) in [
        ("caselist", "demo.add.n1001\n\ndemo.narow.i16", "list:3: no case is named `demo.narow.i16`"),
        ("caselist", "# none", "list: the case list names no case"),
        ("baseline", "a,Fail\nb,Fial", "list:2: `Fial` is not a status"),
        ("baseline", "a;Fail", "list:1: expected `name,Status`"),
        ("baseline", "a,Fail\nA,Crash", "list:2: `A` is already listed at list:1"),
        ("skips", "fine\n(open", "list:2: regex parse error"),
        ("flakes", "demo.add.n1001,Fail", "list:1: `demo.add.n1001,Fail` has a status"),
    ] {
        sandbox.write("list", text);
        assert_has(&sandbox.expect(2, &format!("run demo.yaml --{option} list")), &[message]);
    }
    assert_has(&sandbox.expect(2, "run demo.yaml --baseline absent.csv"), &["absent.csv: cannot read it"]);
}

#[test]
fn long_lists_of_names_and_of_expressions_are_read() {
    let sandbox = Sandbox::new();
    let names = (0..100_000).map(|n| format!("other.suite{}.case{n}\n^other\\.whole{n}$\n", n % 97));
    let expressions = (0..3000).map(|n| format!("other.*[ab]{n}$\n"));
    let ours = ["ADD.N1001\n^demo\\.add\\.n1002$\n^add\\.n1003\nn100$\n^demo.add.n100[45]$\nadd_n1006\n".to_owned()];
    sandbox.write("skips", names.chain(expressions).chain(ours).collect::<String>());
    sandbox.expect(0, "run demo.yaml --filter add --skips skips --out out");
    assert_eq!(sandbox.not_passed("out"), [1, 2, 4, 5].map(|n| format!("demo.add.n100{n} Skip")));
}

#[test]
fn diff_shows_regressions_fixes_and_lost_coverage() {
    let mut sandbox = Sandbox::with_faults(&[strike(1001, Submit, Abort), strike(1003, Submit, Refuse)]);
    sandbox.expect(1, "run demo.yaml --exclude stage --exclude n1010 --out old");
    sandbox.set_faults(&[strike(1002, Submit, Abort), strike(1003, Submit, Refuse), Fault::HideInt16]);
    // A baseline changes the statuses, and not what the driver did.
    sandbox.write("known.csv", "demo.add.n1002,Crash\ndemo.add.n1003,Fail");
    sandbox.expect(0, "run demo.yaml --exclude stage --baseline known.csv --out new");
    let output = sandbox.expect(1, "diff old new");
    let (heading, changes) = output.split_once("\n\n").unwrap();
    assert_has(heading, &["Old  old: cts-gen", "llvmpipe"]);
    insta::assert_snapshot!(changes, @r"
    Regressions (1)
      demo.add.n1002  Pass -> Crash: SIGABRT in the execute phase

    Pass to Skip (1)
      demo.narrow.i16  Pass -> Skip: needs shaderInt16

    Fixes (1)
      demo.add.n1001  Crash -> Pass

    Only in the new results (1)
      demo.add.n1010  Pass

    7 cases unchanged
    ");
    assert_has(&sandbox.expect(0, "diff old old"), &["10 cases unchanged"]);
    assert_has(&sandbox.expect(2, "diff old absent"), &["absent: not a folder that holds results.jsonl"]);
}

#[test]
fn diff_shows_a_case_that_still_fails_but_differently() {
    let replace = |to: Op| Fault::ReplaceOpcode { from: Op::SNegate as u16, to: to as u16 };
    let crash =
        |constant, message: &str| [strike(constant, Submit, Print(message.into())), strike(constant, Submit, Abort)];
    let run = "run demo.yaml wrong.yaml --filter add --filter wrong --out";
    let mut sandbox = Sandbox::new();
    sandbox.set_faults(&[crash(1001, "error at 0x10"), crash(1002, "error in one pass"), crash(1003, "")].concat());
    sandbox.expect(1, &format!("{run} old"));
    let others = [strike(1003, Submit, Segfault), replace(Op::Not)];
    sandbox.set_faults(&[crash(1001, "error at 0x20"), crash(1002, "error in another"), others].concat());
    sandbox.expect(1, &format!("{run} new"));
    insta::assert_snapshot!(sandbox.expect(0, "diff old new").split_once("\n\n").unwrap().1, @r"
    Still failing, but differently (3)
      demo.add.n1002  `error in one pass` -> `error in another`
      demo.add.n1003  SIGABRT in the execute phase -> SIGSEGV in the execute phase
      wrong.negate  1 of 3 values wrong in result -> 3 of 3 values wrong in result

    8 cases unchanged
    ");
    sandbox.set_faults(&[replace(Op::CopyObject)]);
    sandbox.expect(1, "run wrong.yaml --out third");
    assert_has(&sandbox.expect(0, "diff new third"), &["result[0] is -2 (0xfffffffe) -> result[0] is 1 (0x00000001)"]);
}

#[test]
fn a_case_list_may_be_the_results_of_a_run() {
    let sandbox = Sandbox::with_faults(&[strike(1002, Submit, Abort), strike(1003, Submit, Abort)]);
    sandbox.write("known.csv", "demo.add.n1003,Crash\n");
    sandbox.expect(1, "run demo.yaml wrong.yaml --exclude stage --baseline known.csv --out out");
    sandbox.write(
        "saved.csv",
        format!("\u{feff},,\r\n{}", sandbox.read("out/results.csv").to_uppercase().replace('\n', "\r\n")),
    );
    for list in ["out", "out/failures.csv", "out/results.csv", "out/results.jsonl", "saved.csv"] {
        let names = sandbox.expect(0, &format!("list demo.yaml wrong.yaml --caselist {list}"));
        assert_eq!(names, "demo.add.n1002\nwrong.negate\n", "{list}");
    }
    assert_has(&sandbox.expect(2, "list demo.yaml --caselist out"), &["out: no case is named `wrong.negate`"]);
    sandbox.write("typed.csv", "demo.add.n1002,Crash\nwrong.negate,Fial\n");
    assert_has(&sandbox.expect(2, "list demo.yaml --caselist typed.csv"), &["typed.csv:2: `Fial` is not a status"]);
    sandbox.expect(0, "run demo.yaml --filter n1001 --out green");
    assert_has(&sandbox.expect(2, "list demo.yaml --caselist green"), &["green: it has no unexpected result"]);
}
