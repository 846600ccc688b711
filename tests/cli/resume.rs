//! `--resume` gives what a new run would give.

use crate::support::{Sandbox, assert_has};

const RESUME: &str = "run mine.yaml --out out --resume";

#[test]
fn a_case_that_has_changed_runs_again_and_the_others_do_not() {
    let sandbox = Sandbox::new();
    let file = |expected: i32, set: i32, comment: &str| {
        let vars = "vars: {op: SNegate, signature: i32 -> i32}";
        format!(
            "{comment}\nvalues: {{few: {set}}}\ndefaults: {{template: instruction.spvasm, {vars}}}\ncases:\n\
             - {{name: stated, buffers: {{a: 1}}, expect: {{result: {expected}}}}}\n\
             - {{name: own, template: own.spvasm, buffers: {{a: few}}}}\n"
        )
    };
    sandbox.write("own.spvasm", "{% extends \"instruction.spvasm\" %}");
    sandbox.write("mine.yaml", file(-1, 1, ""));
    assert_has(&sandbox.expect(0, RESUME), &["Running 2 cases"]);
    sandbox.write("mine.yaml", file(-1, 1, "# Only the lines move.\n"));
    assert_has(&sandbox.expect(0, RESUME), &["Running 0 cases, after 2 done"]);
    sandbox.write("mine.yaml", file(9, 1, ""));
    assert_has(&sandbox.expect(1, RESUME), &["Running 1 case, after 1 done", "Fail stated"]);
    sandbox.write("mine.yaml", file(-1, 1, ""));
    assert_has(&sandbox.expect(0, RESUME), &["Running 1 case"]);
    assert!(!sandbox.path("out/failures/stated").exists());

    sandbox.write("own.spvasm", "{% extends \"instruction.spvasm\" %}{% block local_size %}2{% endblock %}");
    assert_has(&sandbox.expect(0, &format!("{RESUME} --verbose")), &["Running 1 case", "Pass own"]);
    sandbox.write("mine.yaml", file(-1, 2, ""));
    assert_has(&sandbox.expect(0, &format!("{RESUME} --case own")), &["1 case in"]);
}

#[test]
fn a_script_runs_again_if_a_file_that_it_names_has_changed() {
    let sandbox = Sandbox::new();
    let buffers = "BUFFER a DATA_TYPE uint32 FILE TEXT a.txt\nBUFFER b DATA_TYPE uint32 DATA 0 END\n";
    sandbox.write("copy.amber", format!("{buffers}COPY a TO b\nEXPECT b IDX 0 EQ 1\n"));
    for (code, value) in [(0, "1"), (1, "2")] {
        sandbox.write("a.txt", value);
        sandbox.expect(code, "run copy.amber --out out --resume");
    }
}

#[test]
fn the_lists_of_the_resumed_run_decide_each_status() {
    let sandbox = Sandbox::new();
    sandbox.write("known.csv", "wrong.negate,Fail\n");
    sandbox.write("list", "wrong\n");
    let resume = "run wrong.yaml demo.yaml --filter wrong --filter n1001 --out out --resume";
    for (option, status) in
        [("--baseline known.csv", "ExpectedFail"), ("--flakes list", "KnownFlake"), ("--skips list", "Skip")]
    {
        sandbox.expect(0, &format!("{resume} {option}"));
        assert_eq!(sandbox.not_passed("out"), [format!("wrong.negate {status}")]);
        assert_has(&sandbox.expect(1, resume), &["Running 1 case, after 1 done"]);
        assert_eq!(sandbox.not_passed("out"), ["wrong.negate Fail"]);
        assert!(sandbox.path("out/failures/wrong.negate/failure.txt").exists());
    }
    sandbox.write("known.csv", "wrong.negate,Fail\ndemo.add.n1001,Fail\n");
    assert_has(&sandbox.expect(1, &format!("{resume} --baseline known.csv")), &["Running 0 cases"]);
    assert_eq!(sandbox.read("out/failures.csv"), "demo.add.n1001,UnexpectedImprovement(Pass)\n");
}

#[test]
fn results_that_were_not_validated_do_not_pass_for_validated_ones() {
    let sandbox = Sandbox::new();
    let resume = "run demo.yaml --filter n1001 --out out --resume";
    sandbox.expect(0, resume);
    assert_has(&sandbox.expect(2, &format!("{resume} --validate")), &["cannot resume with --validate"]);
}
