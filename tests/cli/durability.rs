//! However a run ends, its finished results are kept and its workers are gone.

use crate::support::{BINARY, DEMO_CASES, Sandbox, assert_has, printed, strike, under_wine, wait_until};
use assert_cmd::assert::OutputAssertExt;
use cts_gen_fault_layer::Action::{Abort, Hang, Touch};
use cts_gen_fault_layer::Moment::Submit;
use std::fs::{self, File};
use std::process::{Child, Command, Stdio};

const RUN: &str = "run wrong.yaml demo.yaml --out out";

/// A run that has finished six cases and hangs in the seventh, and its worker.
fn stuck_run(sandbox: &mut Sandbox) -> (Child, u32) {
    sandbox.set_faults(&[strike(1006, Submit, Touch(sandbox.path("stuck"))), strike(1006, Submit, Hang)]);
    let run = sandbox.command(&format!("{RUN} --jobs 1 --timeout 600")).stdout(Stdio::piped()).spawn().unwrap();
    wait_until("the driver hangs", || fs::read(sandbox.path("stuck")).is_ok_and(|id| id.ends_with(b"\n")));
    wait_until("the results are written", || sandbox.read("out/results.csv").matches('\n').count() == 6);
    let worker = sandbox.read("stuck").trim().parse().unwrap();
    // Wine's processes are not each other's children.
    if under_wine().is_none() {
        let processes =
            fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        let workers: Vec<u32> = processes.filter(|&id| parent_if_alive(id) == Some(run.id())).collect();
        assert_eq!(workers, [worker]);
    }
    (run, worker)
}

fn parent_if_alive(process: u32) -> Option<u32> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|&state| state != "Z").and(fields.next()?.parse().ok())
}

fn signal(name: &str, process: u32) {
    Command::new("sh").args(["-c", &format!("kill -{name} {process}")]).assert().success();
}

#[test]
fn a_killed_run_leaves_no_worker_and_resumes_to_the_same_statuses() {
    let mut sandbox = Sandbox::new();
    sandbox.expect(1, "run wrong.yaml demo.yaml --out unbroken");
    let (mut run, worker) = stuck_run(&mut sandbox);
    assert_has(&sandbox.expect(2, RUN), &["another run is writing to it"]);
    run.kill().unwrap();
    run.wait().unwrap();
    wait_until("the worker is gone", || parent_if_alive(worker).is_none());

    sandbox.write("out/results.jsonl", sandbox.read("out/results.jsonl") + "{\"name\":\"demo.add.n1006\",\"sta");
    // A finished case that ran again would crash.
    sandbox.set_faults(&[strike(1001, Submit, Abort), strike(1005, Submit, Abort)]);
    assert_has(&sandbox.expect(1, &format!("{RUN} --resume")), &["Running 12 cases, after 6 done"]);
    assert_eq!(sandbox.statuses("out"), sandbox.statuses("unbroken"));
    assert_eq!(sandbox.read("out/failures.csv"), "wrong.negate,Fail\n");
    assert!(sandbox.path("out/failures/wrong.negate/failure.txt").exists());
}

#[test]
fn even_a_stopped_worker_dies_with_its_parent() {
    let (mut run, worker) = stuck_run(&mut Sandbox::new());
    signal("STOP", worker);
    run.kill().unwrap();
    run.wait().unwrap();
    wait_until("the worker is gone", || parent_if_alive(worker).is_none());
}

#[test]
fn ctrl_c_writes_the_reports_and_blames_no_case() {
    let mut sandbox = Sandbox::new();
    let (run, worker) = stuck_run(&mut sandbox);
    signal("INT", run.id());
    let output = printed(run.wait_with_output().unwrap().assert().code(130));
    assert_has(&output, &["Stopped with 12 cases not run; --resume runs the rest"]);
    // Wine ends a process for Windows before it has ended for Linux.
    if under_wine().is_some() {
        wait_until("the worker is gone", || parent_if_alive(worker).is_none());
    }
    assert_eq!(parent_if_alive(worker), None);
    assert_eq!((sandbox.statuses("out").len(), sandbox.not_passed("out")), (6, vec!["wrong.negate Fail".into()]));
    assert_has(&sandbox.read("out/junit.xml"), &["tests=\"6\""]);
    for file in ["junit.xml", "report.html", "failures.csv"] {
        assert_has(&sandbox.read(&format!("out/{file}")), &["partial: the run stopped with 12 cases not run"]);
    }
    assert_has(&sandbox.expect(0, "diff out out"), &["(partial results)"]);
    sandbox.set_faults(&[]);
    sandbox.expect(1, &format!("{RUN} --resume"));
    for file in ["junit.xml", "failures.csv", "run.json"] {
        assert!(!sandbox.read(&format!("out/{file}")).contains("partial"), "{file}");
    }
}

#[test]
fn two_signals_at_once_are_one_request_to_stop() {
    let mut sandbox = Sandbox::new();
    let (run, _) = stuck_run(&mut sandbox);
    // As `timeout` does. Two kinds, since the kernel may merge two of one.
    Command::new("sh").args(["-c", "kill -TERM $0; kill -INT $0", &run.id().to_string()]).assert().success();
    run.wait_with_output().unwrap().assert().code(130);
    assert!(sandbox.path("out/report.html").exists());
}

#[test]
fn what_a_tool_has_started_ends_with_the_command() {
    for (command, name) in [("run", "INT"), ("check", "INT"), ("run", "KILL")] {
        let sandbox = Sandbox::new();
        let tool = "--through 'sh -c \"sleep 600 & echo $! > new; mv new child; wait\" {in} {out}'";
        let mut run = sandbox.command(&format!("{command} wrong.yaml {tool}")).stdout(Stdio::null()).spawn().unwrap();
        wait_until("the tool has a child", || sandbox.path("child").exists());
        signal(name, run.id());
        run.wait().unwrap();
        let child = sandbox.read("child").trim().parse().unwrap();
        wait_until("the child is gone", || parent_if_alive(child).is_none());
    }
}

#[test]
fn results_from_another_driver_are_not_resumed() {
    let sandbox = Sandbox::new();
    sandbox.expect(0, "run demo.yaml --filter n1001 --out out");
    assert_has(&sandbox.expect(2, "run demo.yaml --out out --resume --through 'cp {in} {out}'"), &["cannot resume"]);
    sandbox.write("out/run.json", sandbox.read("out/run.json").replace("Mesa", "Another"));
    assert_has(&sandbox.expect(2, "run demo.yaml --out out --resume"), &["cannot resume", "Another"]);
    assert_eq!(sandbox.statuses("out").len(), 1);
}

#[test]
fn a_new_run_leaves_nothing_of_the_last_one() {
    let sandbox = Sandbox::new();
    sandbox.expect(1, "run wrong.yaml --out out");
    sandbox.expect(0, "run demo.yaml --filter n1001 --out out");
    assert_eq!((sandbox.statuses("out").len(), sandbox.read("out/failures.csv")), (1, String::new()));
    assert!(!sandbox.path("out/failures").exists());
}

#[test]
fn a_write_that_fails_is_an_error_and_not_a_green_run() {
    let sandbox = Sandbox::new();
    // Past 1 KiB, writes fail as they do on a full disk.
    let limited = "trap '' XFSZ; ulimit -f 2; exec \"$0\" run demo.yaml --out out";
    let output = printed(sandbox.program("sh").args(["-c", limited, BINARY]).assert().code(2));
    assert_has(&output, &["out/results.jsonl: cannot write it"]);
    sandbox.expect(0, "run demo.yaml --out out --resume");
    assert_eq!(sandbox.statuses("out").len(), DEMO_CASES);

    let full = sandbox.command("run demo.yaml").stdout(File::create("/dev/full").unwrap()).assert();
    assert_has(&printed(full.code(2)), &["cannot write to standard output"]);
}

#[test]
fn fail_fast_stops_at_the_first_unexpected_result() {
    let sandbox = Sandbox::with_faults(&[strike(1003, Submit, Abort), strike(1005, Submit, Abort)]);
    sandbox.write("known.csv", "demo.add.n1003,Crash");
    let output = sandbox.expect(1, "run demo.yaml --filter add --fail-fast --jobs 1 --baseline known.csv --out out");
    assert_has(&output, &["Stopped with 5 cases not run"]);
    assert_eq!(sandbox.not_passed("out"), ["demo.add.n1003 ExpectedFail", "demo.add.n1005 Crash"]);
}
