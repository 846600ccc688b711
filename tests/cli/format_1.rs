//! What users stored with format 1 opens whole. The release made the fixtures, and they are never regenerated.

use crate::support::{Sandbox, assert_has, strike};
use cts_gen_fault_layer::Action::{Abort, Print, Refuse};
use cts_gen_fault_layer::Fault;
use cts_gen_fault_layer::Moment::{CreatePipeline, Submit};
use serde_json::Value;
use std::fs;
use std::path::Path;

const IADD: u16 = 128;
const ISUB: u16 = 130;

const LISTS: &str = "--baseline baseline.csv --skips skips.txt --flakes flakes.txt";

/// Each case's status, and how many values it checks, on a correct driver.
const VERDICTS: [(&str, &str, u64); 22] = [
    ("kept.blocks", "Pass", 4),
    ("kept.built_in", "Pass", 4),
    ("kept.divide", "Pass", 14),
    ("kept.float.reference", "Pass", 5),
    ("kept.float.stated", "Pass", 3),
    ("kept.fragment", "Pass", 3),
    ("kept.marked.n4001", "Pass", 4),
    ("kept.marked.n4002", "Pass", 4),
    ("kept.marked.n4003", "Pass", 4),
    ("kept.marked.n4004", "Pass", 4),
    ("kept.marked.n4005", "Pass", 4),
    ("kept.matrix.add.i32", "Pass", 8),
    ("kept.matrix.add.u32", "Pass", 8),
    ("kept.matrix.xor.u32", "Pass", 8),
    ("kept.operands", "Pass", 4),
    ("kept.slots", "Pass", 8),
    ("kept.spread.imul.compute", "Pass", 4),
    ("kept.spread.imul.vertex", "Pass", 4),
    ("kept.tickets", "Pass", 9),
    ("kept.unmet", "Skip", 0),
    ("kept.wrong.flaky", "Fail", 4),
    ("kept.wrong.known", "Fail", 4),
];

/// A sandbox that holds a copy of the fixtures.
fn stored() -> Sandbox {
    let sandbox = Sandbox::new();
    copy_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1"), &sandbox.path(""));
    sandbox
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for name in file_names(from) {
        if from.join(&name).is_dir() {
            copy_folder(&from.join(&name), &to.join(&name));
        } else {
            fs::copy(from.join(&name), to.join(&name)).unwrap();
        }
    }
}

fn file_names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn json(sandbox: &Sandbox, file: &str) -> Value {
    serde_json::from_str(&sandbox.read(file)).unwrap()
}

fn keys(object: &Value) -> Vec<&String> {
    object.as_object().unwrap().keys().collect()
}

/// Two of the faults under which `results` was made: a crash with a log, and a Vulkan error.
fn crash_and_error() -> [Fault; 3] {
    let log = Print("last words\n".into());
    [strike(4001, Submit, log), strike(4001, Submit, Abort), strike(4002, CreatePipeline, Refuse)]
}

/// `--resume` takes only results of the same device, driver and cts-gen, so the copies must claim to be such.
fn adopt(sandbox: &Sandbox, folder: &str) {
    sandbox.expect(0, "run cases.yaml --case kept.slots --out here");
    let file = format!("{folder}/run.json");
    let (here, mut run) = (json(sandbox, "here/run.json"), json(sandbox, &file));
    for key in ["cts_gen", "device", "driver", "vulkan"] {
        assert!(run[key].is_string() && here[key].is_string(), "{key}");
        run[key] = here[key].clone();
    }
    sandbox.write(&file, run.to_string());
}

#[test]
fn a_case_file_gives_the_same_verdicts() {
    let sandbox = stored();
    sandbox.expect(1, "run cases.yaml --out fresh");
    assert_eq!(Vec::from_iter(sandbox.statuses("fresh").keys()), VERDICTS.map(|(name, ..)| name));
    for (name, status, values_checked) in VERDICTS {
        let (fresh, released) = (sandbox.result("fresh", name), sandbox.result("results", name));
        assert_eq!(fresh["status"], status, "{name}");
        assert_eq!(fresh["values_checked"], values_checked, "{name}");
        for key in ["values_unconstrained", "rows_left_out", "mismatches", "missing"] {
            assert_eq!(fresh[key], released[key], "{key} of {name}");
        }
    }
    let wrong = &sandbox.result("fresh", "kept.wrong.known")["mismatches"][0];
    assert_eq!(wrong["wrong"], 2);
    assert_eq!(wrong["first"][0]["actual"], "22 (0x00000016)");
}

#[test]
fn a_case_s_checks_still_judge_its_text() {
    let sandbox = stored();
    sandbox.write("cases.yaml", sandbox.read("cases.yaml").replace("%unused = OpNot", "%unused = OpBitReverse"));
    sandbox.expect(1, "run cases.yaml --case kept.slots --out fresh");
    assert_eq!(sandbox.result("fresh", "kept.slots")["phase"], "text");
}

#[test]
fn a_baseline_and_lists_are_honoured() {
    let sandbox = stored();
    sandbox.expect(0, &format!("run cases.yaml {LISTS} --out fresh"));
    assert_eq!(
        sandbox.not_passed("fresh"),
        ["kept.marked.n4005 Skip", "kept.unmet Skip", "kept.wrong.flaky KnownFlake", "kept.wrong.known ExpectedFail"]
    );
}

#[test]
fn a_result_folder_s_failures_serve_as_a_baseline() {
    let mut sandbox = stored();
    sandbox.set_faults(&crash_and_error());
    sandbox.expect(1, "run cases.yaml --filter marked --baseline results/failures.csv --out fresh");
    assert_eq!(
        sandbox.not_passed("fresh"),
        [
            "kept.marked.n4001 ExpectedFail",
            "kept.marked.n4002 ExpectedFail",
            "kept.marked.n4003 UnexpectedImprovement(Pass)"
        ]
    );
}

#[test]
fn a_result_folder_is_compared_with_a_fresh_run() {
    let sandbox = stored();
    sandbox.expect(1, "run cases.yaml --skips skips.txt --flakes flakes.txt --out fresh");
    assert_has(
        &sandbox.expect(1, "diff fresh results"),
        &[
            "results: cts-gen 0.1.0 on llvmpipe (LLVM 15.0.6, 256 bits), driver llvmpipe Mesa 22.3.6",
            "Regressions (3)",
            "kept.marked.n4001  Pass -> Crash: SIGABRT in the execute phase",
            "kept.marked.n4002  Pass -> Fail: vkCreateComputePipelines returned VK_ERROR_UNKNOWN",
            "kept.marked.n4003  Pass -> Timeout: no result after 5 s in the execute phase",
            "kept.marked.n4004  Pass -> Flake",
            "18 cases unchanged",
        ],
    );
    let fixes = ["Fixes (3)", "kept.marked.n4003  Timeout -> Pass", "18 cases unchanged"];
    assert_has(&sandbox.expect(0, "diff results fresh"), &fixes);
    // Without it, `diff` reads results.csv.
    fs::remove_file(sandbox.path("results/results.jsonl")).unwrap();
    assert_has(&sandbox.expect(0, "diff results fresh"), &fixes);
}

#[test]
fn a_resumed_run_keeps_every_result_whole() {
    let sandbox = stored();
    adopt(&sandbox, "results");
    let files = ["results/results.jsonl", "results/results.csv", "results/failures.csv"];
    let released = files.map(|file| sandbox.read(file));
    for key in ["mismatches", "accuracy", "missing", "observed", "phase", "signal", "log"] {
        assert_has(&released[0], &[&format!("\"{key}\":")]);
    }
    // These two must come back from results.jsonl.
    sandbox.write("results/results.csv", "");
    sandbox.write("results/failures.csv", "");

    // The script is the one case that the folder lacks.
    let output = sandbox.expect(1, &format!("run cases.yaml script.amber {LISTS} --out results --resume"));
    assert_has(&output, &["Running 1 case, after 22 done", "22 results cannot show whether their cases have changed"]);
    assert_eq!(sandbox.result("results", "amber.script")["status"], "Pass");
    for (file, released) in files.iter().zip(&released) {
        let resumed = sandbox.read(file);
        let kept: Vec<_> = resumed.lines().filter(|line| !line.contains("amber.script")).collect();
        assert_eq!(kept, Vec::from_iter(released.lines()), "{file}");
    }
}

#[test]
fn a_run_through_a_tool_resumes_only_with_that_tool() {
    let sandbox = stored();
    adopt(&sandbox, "results-through");
    let resume = "run cases.yaml --case kept.slots --case kept.blocks --out results-through --resume";
    assert_has(&sandbox.expect(2, resume), &["cannot resume", "cp {in} {out}"]);
    let output = sandbox.expect(0, &format!("{resume} --through 'cp {{in}} {{out}}'"));
    assert_has(&output, &["Running 1 case, after 1 done"]);
}

#[test]
fn new_results_have_the_same_keys_in_the_same_order_and_then_a_fingerprint() {
    let mut sandbox = stored();
    sandbox.set_faults(&crash_and_error());
    // The release met a hang and a flake in these two.
    sandbox.expect(1, &format!("run cases.yaml {LISTS} --exclude n4003 --exclude n4004 --out fresh"));
    assert_eq!(keys(&json(&sandbox, "fresh/run.json")), keys(&json(&sandbox, "results/run.json")));
    let statuses = sandbox.statuses("fresh");
    assert_eq!(statuses.len(), 20);
    for name in statuses.keys() {
        let (fresh, released) = (sandbox.result("fresh", name), sandbox.result("results", name));
        let is_unexpected = matches!(&*statuses[name], "Fail" | "Crash");
        let added: Vec<String> =
            ["fingerprint"].into_iter().chain(is_unexpected.then_some("group")).map(Into::into).collect();
        assert_eq!(keys(&fresh), [keys(&released), added.iter().collect()].concat(), "{name}");
        for key in ["status", "observed", "phase", "signal", "mismatches"] {
            // As text, since objects are equal in any order.
            assert_eq!(fresh[key].to_string(), released[key].to_string(), "{key} of {name}");
        }
    }
    // Its numbers depend on how the driver divides.
    let accuracy = &sandbox.result("fresh", "kept.float.reference")["accuracy"];
    assert_eq!(keys(accuracy), ["worst_ulps", "plot"]);
}

#[test]
fn a_benchmark_is_compared_with() {
    let sandbox = stored();
    // This threshold allows over an hour, so that the machine's speed decides nothing.
    let compare = "--compare bench.json --threshold 4000000000";
    let output = sandbox.expect(0, &format!("bench cases.yaml --filter matrix --samples 1 {compare}"));
    assert_has(&output, &["Compared with bench.json: llvmpipe (LLVM 15.0.6, 256 bits)", "0 of 3 cases slower"]);
    for (name, before_ms) in [("add.i32", "0.254"), ("add.u32", "0.358"), ("xor.u32", "0.151")] {
        let row = output.lines().find(|line| line.ends_with(name)).unwrap();
        assert_eq!(row.split_whitespace().nth(2), Some(before_ms), "{row}");
    }
}

#[test]
fn descriptions_buffers_and_expectations_are_emitted_with_the_same_bytes() {
    let sandbox = stored();
    let released = file_names(&sandbox.path("emitted"));
    let cases = released.iter().filter_map(|file| file.strip_suffix(".json"));
    let choice: Vec<_> = cases.map(|name| format!("--case {name}")).collect();
    assert_eq!(choice.len(), 9);
    sandbox.expect(0, &format!("emit cases.yaml script.amber --data --out fresh {}", choice.join(" ")));

    // Modules are left out, because their bytes change with the assembler.
    let mut fresh = file_names(&sandbox.path("fresh"));
    fresh.retain(|file| !file.ends_with(".spv") && !file.ends_with(".spvasm"));
    assert_eq!(fresh, released);
    for file in released {
        let (fresh, released) = (format!("fresh/{file}"), format!("emitted/{file}"));
        if file.ends_with(".json") {
            assert_eq!(sandbox.read(&fresh), sandbox.read(&released), "{file}");
        } else {
            assert_eq!(fs::read(sandbox.path(&fresh)).unwrap(), fs::read(sandbox.path(&released)).unwrap(), "{file}");
        }
    }
}

#[test]
fn a_script_gives_the_same_verdict() {
    let sandbox = stored();
    sandbox.expect(0, "run script.amber --out fresh");
    let result = sandbox.result("fresh", "amber.script");
    assert_eq!(result["status"], "Pass");
    assert_eq!(result["values_checked"], 10);
}

#[test]
fn a_finding_fails_under_its_fault_and_passes_without() {
    let run = "run findings/fuzz.seed_1.program_10.yaml findings/fuzz.seed_1.program_10.amber --out fresh";
    let names = ["fuzz.seed_1.program_10", "amber.fuzz.seed_1.program_10"];
    let mut sandbox = stored();
    sandbox.expect(0, run);
    for name in names {
        assert_eq!(sandbox.result("fresh", name)["status"], "Pass", "{name}");
    }

    sandbox.set_faults(&[Fault::ReplaceOpcode { from: ISUB, to: IADD }]);
    sandbox.expect(1, run);
    for name in names {
        let result = sandbox.result("fresh", name);
        assert_eq!(result["status"], "Fail", "{name}");
        assert_eq!(result["values_checked"], 1, "{name}");
        let wrong = &result["mismatches"][0]["first"][0];
        assert_eq!(wrong["actual"], "67108892 (0x0400001c)", "{name}");
        assert_eq!(wrong["allowed"], "67108836 (0x03ffffe4)", "{name}");
    }
}
