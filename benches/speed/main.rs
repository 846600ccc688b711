//! `make bench`: the figures of `docs/performance.md`, side by side in one run. It reads memory from `/proc`.

mod bare;
mod measure;

use measure::{Measured, cts_gen, measure, median};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

const ONE_CASE: &str = "spirv.spec_constant.sconvert";
/// On it, lavapipe 26.2 takes all the memory that it may.
const GREEDY_CASE: &str = "spirv.regression.unroll_after_loop";
const PROGRAM_SUITES: [&str; 8] =
    ["layout", "flow", "storage", "barrier", "ordered", "pointer", "descriptor", "float_program"];

fn main() {
    let arguments: Vec<String> = env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let sample: usize = match &arguments[..] {
        [flag, module] if flag == "--bare" => return bare::run(&fs::read(module).unwrap()),
        [sample] => sample.parse().expect("the sample is a number"),
        _ => 1,
    };
    let scratch = tempfile::tempdir().unwrap();
    env::set_current_dir(&scratch).unwrap();
    let described = cts_gen(&format!("devices --case {ONE_CASE}")).output().unwrap().stdout;
    println!("{}", String::from_utf8_lossy(&described).lines().find(|line| line.contains("the default")).unwrap());
    println!("{} cores; runs take 1 case in {sample}\n", std::thread::available_parallelism().unwrap());
    names_and_modules();
    let bare_mebibytes = one_case();
    programs(sample);
    whole_suite(sample, bare_mebibytes);
    against_amber();
}

fn row(measure: &str, figure: String) {
    println!("{measure:44}{figure}");
}

fn names_and_modules() {
    let cases = cts_gen("list").output().unwrap().stdout.iter().filter(|byte| **byte == b'\n').count();
    row("list", format!("{:.3} s for {cases} names", median(9, || cts_gen("list"))));
    let seconds = measure(cts_gen("emit --out emitted")).seconds;
    row("emit", format!("{:.0} a second", cases as f64 / seconds));
    fs::remove_dir_all("emitted").unwrap();
    let [small, large] = [300, 3000].map(|cases| {
        let case = |number| {
            format!("  - {{name: n{number}, vars: {{op: Not, signature: u32 -> u32}}, buffers: {{a: {number}}}}}\n")
        };
        let cases: String = (0..cases).map(case).collect();
        fs::write("grown.yaml", format!("defaults: {{template: instruction.spvasm}}\ncases:\n{cases}")).unwrap();
        median(3, || cts_gen("check grown.yaml"))
    });
    row("check, ten times the cases", format!("{:.1} times as long", large / small));
}

/// Gives the bare process's peak memory.
fn one_case() -> f64 {
    measure(cts_gen(&format!("emit --case {ONE_CASE} --out one")));
    let bare_process = || {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--bare", &format!("one/{ONE_CASE}.spv")]);
        command
    };
    let bare = median(15, bare_process);
    let ours = median(15, || cts_gen(&format!("run --case {ONE_CASE}")));
    row("one case over a bare process", format!("{:.2} ({ours:.3} s over {bare:.3} s)", ours / bare));
    String::from_utf8(bare_process().output().unwrap().stdout).unwrap().trim().parse().unwrap()
}

/// In one process nothing overlaps, so all time outside the driver's calls is ours.
fn programs(sample: usize) {
    let filters = PROGRAM_SUITES.map(|suite| format!("--filter spirv.{suite}.")).join(" ");
    measure(cts_gen(&format!("run {filters} --shard 1/{sample} --out isolated")));
    // A case that crashes would take the process with it.
    let results = fs::read_to_string("isolated/results.csv").unwrap();
    let passed: Vec<&str> = results.lines().filter_map(|line| Some(line.split_once(",Pass,")?.0)).collect();
    fs::write("passed.txt", passed.join("\n")).unwrap();
    let seconds = measure(cts_gen("run --in-process --caselist passed.txt --out programs")).seconds;
    let driver = driver_seconds(Path::new("programs/results.jsonl"));
    let each = 1000.0 * (seconds - driver) / passed.len() as f64;
    let share = (seconds - driver) / driver;
    row(
        "preparing and judging a program",
        format!("{each:.1} ms, {share:.2} of the driver's time ({} cases)", passed.len()),
    );
}

fn whole_suite(sample: usize, bare_mebibytes: f64) {
    // Known failures are not run a second time, as in a team's CI.
    let run = |jobs, sample, options| {
        measure(cts_gen(&format!("run --jobs {jobs} --shard 1/{sample} --exclude {GREEDY_CASE} {options}")))
    };
    let first = run(2, sample, "--out first");
    let one = run(1, sample, "--out one --baseline first/failures.csv");
    let two = run(2, sample, "--out two --baseline first/failures.csv");
    let floor = driver_seconds(Path::new("one/results.jsonl"));
    row(
        "--jobs 1 over the time in the driver",
        format!("{:.2} ({:.1} s over {floor:.1} s)", one.seconds / floor, one.seconds),
    );
    row("--jobs 2 against --jobs 1", format!("{:.2} times as fast ({:.1} s)", one.seconds / two.seconds, two.seconds));
    let peak = |of: fn(&Measured) -> f64| [&first, &one, &two].map(of).into_iter().fold(0.0, f64::max);
    let worker = peak(|run| run.child_mebibytes);
    row("a worker's peak memory", format!("{worker:.0} MiB, or {:.0} beyond a bare process", worker - bare_mebibytes));
    let fewer = run(2, sample * 10, "--out fewer --baseline first/failures.csv");
    row(
        "the parent's peak memory",
        format!("{:.0} MiB, and {:.0} MiB for a tenth of the cases", peak(|run| run.mebibytes), fewer.mebibytes),
    );
}

fn driver_seconds(results: &Path) -> f64 {
    let of = |line: &str| serde_json::from_str::<serde_json::Value>(line).unwrap()["driver_seconds"].as_f64().unwrap();
    fs::read_to_string(results).unwrap().lines().map(of).sum()
}

fn against_amber() {
    let what = "exported scripts, --jobs 2 against Amber";
    if Command::new("amber").arg("-h").output().is_err() {
        return row(what, "not measured: there is no `amber` on PATH".into());
    }
    measure(cts_gen(
        "emit --format amber --filter spirv.integer.*32.constant.scalar.compute --filter localsize.literal --filter spirv.spec_constant.op.*.compute --out scripts",
    ));
    let scripts: Vec<_> = fs::read_dir("scripts").unwrap().map(|entry| entry.unwrap().path()).collect();
    let amber = median(3, || {
        let mut command = Command::new("amber");
        command.args(["-d", "-v", "1.2"]).args(&scripts);
        command
    });
    let ours = median(3, || cts_gen("run scripts --jobs 2"));
    row(
        what,
        format!("{:.2} times as fast ({ours:.1} s and {amber:.1} s for {} scripts)", amber / ours, scripts.len()),
    );
}
