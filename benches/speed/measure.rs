//! The time and the peak memory of a process and its children.

use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{fs, thread};

pub struct Measured {
    pub seconds: f64,
    pub mebibytes: f64,
    pub child_mebibytes: f64,
}

pub fn cts_gen(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cts-gen"));
    command.args(arguments.split_whitespace());
    command
}

/// Exit code 1 is a driver's known bugs. Anything else would make the figure meaningless.
pub fn measure(mut command: Command) -> Measured {
    let started = Instant::now();
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let (id, (running, ended)) = (child.id().to_string(), mpsc::channel::<()>());
    let sampler = thread::spawn(move || {
        let (mut own, mut children) = (0.0f64, 0.0f64);
        while ended.recv_timeout(Duration::from_millis(100)) == Err(mpsc::RecvTimeoutError::Timeout) {
            own = own.max(peak(&id));
            children = children_of(&id).iter().map(|child| peak(child)).fold(children, f64::max);
        }
        (own, children)
    });
    let status = child.wait().unwrap();
    let seconds = started.elapsed().as_secs_f64();
    drop(running);
    assert!(matches!(status.code(), Some(0 | 1)), "{command:?}: {status}");
    let (mebibytes, child_mebibytes) = sampler.join().unwrap();
    Measured { seconds, mebibytes, child_mebibytes }
}

pub fn median(runs: usize, command: impl Fn() -> Command) -> f64 {
    let mut seconds: Vec<f64> = (0..runs).map(|_| measure(command()).seconds).collect();
    seconds.sort_by(f64::total_cmp);
    seconds[runs / 2]
}

fn status_field(process: &str, name: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    Some(status.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.to_owned())
}

/// In MiB.
pub fn peak(process: &str) -> f64 {
    status_field(process, "VmHWM:").and_then(|kibibytes| kibibytes.parse::<f64>().ok()).unwrap_or(0.0) / 1024.0
}

fn children_of(process: &str) -> Vec<String> {
    let all = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    let later = all.filter(|other| other.parse::<u32>().is_ok());
    later.filter(|other| status_field(other, "PPid:").as_deref() == Some(process)).collect()
}
