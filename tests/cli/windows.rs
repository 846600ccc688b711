//! What only the Windows build can get wrong. `make test-windows` runs these under wine, with most tests of isolation.

use crate::support::{Sandbox, assert_has, printed, under_wine, wait_until};
use assert_cmd::assert::OutputAssertExt;
use std::fs;
use std::process::{Child, Stdio};

/// By its third argument, it copies a module, crashes, or starts a child that writes its own file for ever.
const TOOL: &str = r#"
#include <stdio.h>
#include <string.h>
#include <process.h>
#include <windows.h>
int main(int count, char **words) {
    const char *mode = count > 3 ? words[3] : "";
    if (!strcmp(mode, "crash")) {
        fputs("last words", stderr);
        fflush(stderr);
        *(volatile int *)0 = 0;
    }
    if (!strcmp(mode, "hang")) return _spawnl(_P_WAIT, words[0], "tool", "-", "-", "beat", NULL);
    while (!strcmp(mode, "beat")) {
        CreateFileA("alive", GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, FILE_FLAG_DELETE_ON_CLOSE, NULL);
        Sleep(INFINITE);
    }
    return strlen(words[2]) >= MAX_PATH || !CopyFileA(words[1], words[2], FALSE);
}
"#;

fn sandbox() -> Sandbox {
    assert!(under_wine().is_some(), "there is no Windows build: run `make test-windows`");
    Sandbox::new()
}

/// It holds `bin\tool.exe`.
fn with_tool() -> Sandbox {
    let sandbox = sandbox();
    fs::create_dir(sandbox.path("bin")).unwrap();
    sandbox.write("tool.c", TOOL);
    sandbox.program("x86_64-w64-mingw32-gcc").args(["tool.c", "-o", "bin/tool.exe"]).assert().success();
    sandbox
}

#[test]
#[ignore = "make test-windows"]
fn a_tool_is_found_by_a_path_with_backslashes_and_its_crash_is_named() {
    let sandbox = with_tool();
    assert_has(&sandbox.expect(0, r"run demo.yaml --through '.\bin\tool {in} {out}'"), &["17 Pass"]);
    let output = sandbox.expect(1, r"run wrong.yaml --through 'bin\tool.exe {in} {out} crash'");
    assert_has(&output, &[r"Crash wrong.negate: bin\tool.exe died of STATUS_ACCESS_VIOLATION", "last words"]);
}

#[test]
#[ignore = "make test-windows"]
fn what_a_tool_has_started_ends_with_its_time_or_with_the_command() {
    let sandbox = with_tool();
    let start = |command: &str| -> Child {
        let arguments = format!(r"{command} wrong.yaml --through 'bin\tool.exe {{in}} {{out}} hang'");
        let run = sandbox.command(&arguments).stdout(Stdio::null()).spawn().unwrap();
        wait_until("the tool has a child", || sandbox.path("alive").exists());
        run
    };
    for (command, is_killed) in [("check --timeout 5", false), ("check", true), ("run", true)] {
        let mut run = start(command);
        if is_killed {
            run.kill().unwrap();
        }
        assert_eq!(run.wait().unwrap().code(), (!is_killed).then_some(1));
        wait_until("the child is gone", || !sandbox.path("alive").exists());
    }
}

#[test]
#[ignore = "make test-windows"]
fn the_rerun_command_works_in_cmd_whatever_its_paths_hold() {
    let sandbox = with_tool();
    let file = "R&D (x86) ^it's.yaml";
    fs::rename(sandbox.path("wrong.yaml"), sandbox.path(file)).unwrap();
    let mut run = sandbox.command(r#"run --through '"bin\tool.exe" {in} {out} "a & b"'"#);
    let first = printed(run.arg(file).assert().code(1));
    let rerun = first.lines().find_map(|line| line.trim().strip_prefix("rerun: ")).unwrap();
    sandbox.write("typed.txt", format!("{rerun}\r\nexit\r\n"));
    let typed = fs::File::open(sandbox.path("typed.txt")).unwrap();
    let second = printed(sandbox.program("wine").arg("cmd").stdin(typed).assert());
    assert_has(&second, &["Fail wrong.negate: 1 of 3 values wrong", &format!("rerun: {rerun}")]);
}

#[test]
#[ignore = "make test-windows"]
fn the_longest_name_gets_all_of_its_files_and_a_device_s_name_is_refused() {
    let sandbox = with_tool();
    let (name, wrong) = ("n".repeat(194), sandbox.read("wrong.yaml"));
    sandbox.write("long.yaml", wrong.replace("name: negate", &format!("name: {name}")).replace('\n', "\r\n"));
    let run = r"run long.yaml --through 'bin\tool {in} {out}' --keep-driver-output --out 'a\folder\of\results'";
    // The second run removes the first one's files.
    for _ in 0..2 {
        sandbox.expect(1, run);
        let folder = sandbox.path(&format!("a/folder/of/results/failures/wrong.{name}"));
        assert!(folder.join(format!("wrong.{name}.yaml")).exists() && folder.join("through/comp.1/out.spv").exists());
    }
    sandbox.write("aux-suite.yaml", wrong.replace("suite: wrong", "suite: Aux"));
    assert_has(&sandbox.expect(2, "emit aux-suite.yaml"), &["aux-suite.yaml", "Windows takes `Aux` for a device"]);
}
