//! The options that say where and how cases run, shared by the commands that use a driver.

use crate::{bench, compile_only};
use cts_gen_runner::{DeviceOptions, PoolOptions};
use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const DEFAULT_MEMORY_LIMIT: u64 = 2048;
/// `timeout` signals a process and then its group, so signals this close together are one request.
const ECHO: Duration = Duration::from_secs(2);
const LONGEST_TIMEOUT_SECONDS: f64 = 1e9;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Running")]
pub struct DeviceArgs {
    /// An index from `cts-gen devices`, or part of a name [default: a real GPU if there is one]
    #[arg(long, value_name = "INDEX|NAME")]
    pub device: Option<String>,
    /// The number of worker processes [default: the cores, and on a GPU at most 16, or 4 with exact features]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZero<usize>>,
    /// How long the driver may take over one case [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// How much memory the driver may take for one case [default: 2048]
    #[arg(long, value_name = "MIB")]
    memory_limit: Option<NonZero<u64>>,
    /// Turn on the Khronos validation layer, and fail a case on any of its errors
    #[arg(long)]
    pub validate: bool,
    /// Create each pipeline and execute nothing: it finds crashes, hangs and refusals, and checks no value
    #[arg(long)]
    pub compile_only: bool,
    /// Run cases in this process, for a debugger; a crash or a hang then ends the run
    #[arg(long, conflicts_with_all = ["jobs", "timeout", "memory_limit"])]
    in_process: bool,
}

impl DeviceArgs {
    pub fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    pub fn pool_options(&self) -> PoolOptions {
        PoolOptions {
            device: DeviceOptions { device: self.device.clone(), validate: self.validate },
            worker_arguments: (!self.in_process).then(|| vec!["worker".to_owned()]),
            // A pipeline from a cache would leave nothing at all tested.
            environment: if self.compile_only { bench::WITHOUT_CACHES.to_vec() } else { Vec::new() },
            workers: self.jobs,
            timeout: self.timeout(),
            memory_limit: self.memory_limit.map_or(DEFAULT_MEMORY_LIMIT, NonZero::get),
            interrupted: Arc::default(),
            swept: Arc::default(),
        }
    }

    /// The options that can change a case's result, for the command that reruns it.
    pub fn rerun_arguments(&self) -> Vec<String> {
        let device = self.device.iter().flat_map(|device| ["--device".to_owned(), device.clone()]);
        let timeout = self.timeout.iter().flat_map(|limit| ["--timeout".to_owned(), limit.as_secs_f64().to_string()]);
        let memory = self.memory_limit.iter().flat_map(|limit| ["--memory-limit".to_owned(), limit.to_string()]);
        let flags = [self.validate.then_some("--validate"), self.compile_only.then_some(compile_only::FLAG)];
        device.chain(timeout).chain(memory).chain(flags.into_iter().flatten().map(String::from)).collect()
    }
}

/// Makes Ctrl-C and SIGTERM end the pool's run, so that the reports still get written. A later one exits at once.
pub fn stop_on_interrupt(options: &PoolOptions) -> Arc<AtomicBool> {
    let interrupted = options.interrupted.clone();
    // Without workers, nothing could stop a driver that hangs.
    if options.worker_arguments.is_some() {
        let mut first = None;
        let handler = move || {
            interrupted.store(true, Ordering::Relaxed);
            if first.get_or_insert_with(Instant::now).elapsed() >= ECHO {
                std::process::exit(crate::exit::Exit::Interrupted as i32);
            }
        };
        // If this fails the signal ends the process, and the finished results are still on disk.
        drop(ctrlc::set_handler(handler));
    }
    options.interrupted.clone()
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.trim().trim_end_matches('s').parse::<f64>().ok().filter(|seconds| *seconds > 0.0);
    let seconds = seconds.ok_or("expected a number of seconds above 0")?;
    Ok(Duration::from_secs_f64(seconds.min(LONGEST_TIMEOUT_SECONDS)))
}
