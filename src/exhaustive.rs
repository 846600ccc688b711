//! `run --exhaustive`: its options, its jobs, and the progress of the sweep that is running.

use crate::catalog::Job;
use crate::report::PROGRESS_INTERVAL;
use cts_gen_generator::{Source, Span};
use cts_gen_runner::{PoolOptions, WHOLE_SWEEP};
use indicatif::{HumanDuration, MultiProgress, ProgressBar, ProgressStyle};
use std::io::{self, Write};
use std::num::NonZero;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(200);
/// Room for the chunks that a sweep checks, which must not count against the driver.
const MEBIBYTES_A_CORE: u64 = 64;

#[derive(clap::Args)]
#[command(next_help_heading = "Sweeping every input")]
pub struct ExhaustiveArgs {
    /// Take cases with one 32-bit operand, or two 16-bit ones, through all 2^32 inputs, and skip the others
    #[arg(long, conflicts_with = "compile_only")]
    pub exhaustive: bool,
    /// Sweep only the inputs with these numbers, both included, such as 0x3f800000..0x3fffffff
    #[arg(long, value_name = "FIRST..LAST", value_parser = range, requires = "exhaustive")]
    inputs: Option<(u32, u32)>,
    /// Sweep only every Nth chunk, for an even sample of the inputs
    #[arg(long, value_name = "N", requires = "exhaustive")]
    every: Option<NonZero<u32>>,
}

impl ExhaustiveArgs {
    /// Sweeps run one at a time, and `--jobs` counts the threads of that one.
    pub fn configure(&self, options: PoolOptions) -> PoolOptions {
        if !self.exhaustive {
            return options;
        }
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get) as u64;
        let memory_limit = options.memory_limit.saturating_add(cores * MEBIBYTES_A_CORE);
        PoolOptions { workers: Some(NonZero::<usize>::MIN), memory_limit, ..options }
    }

    pub fn job(&self, source: &Source, threads: Option<NonZero<usize>>) -> Job {
        let ((first, last), every) = (self.inputs.unwrap_or((0, u32::MAX)), self.every.map_or(1, NonZero::get));
        match self.exhaustive {
            true => Job::Sweep { source: source.clone(), span: Span { first, last, every }, threads },
            false => Job::Source(source.clone()),
        }
    }

    pub fn rerun_arguments(&self) -> Vec<String> {
        let inputs = self.inputs.map(|(first, last)| ["--inputs".to_owned(), format!("{first:#x}..{last:#x}")]);
        let every = self.every.map(|every| ["--every".to_owned(), every.to_string()]);
        let parts = inputs.into_iter().chain(every).flatten();
        self.exhaustive.then(|| "--exhaustive".to_owned()).into_iter().chain(parts).collect()
    }

    /// Does `work`, with a bar for the current sweep beneath the one for the `cases`.
    pub fn with_progress<T>(&self, cases: ProgressBar, options: &PoolOptions, work: impl FnOnce() -> T) -> T {
        if !self.exhaustive {
            return work();
        }
        let look = ProgressStyle::with_template("{bar:32} {percent}% of this sweep, {eta} left");
        let (bars, bar) = (MultiProgress::new(), ProgressBar::new(WHOLE_SWEEP));
        bars.add(cases);
        let bar = bars.add(bar.with_style(look.expect("the template is valid")));
        let (working, ended) = mpsc::channel::<()>();
        thread::scope(|scope| {
            scope.spawn(move || {
                let mut last_line = Instant::now();
                while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    show(&bar, options.swept.load(Relaxed), &mut last_line);
                }
                bar.finish_and_clear();
            });
            let _working = working;
            work()
        })
    }
}

fn show(bar: &ProgressBar, swept: u64, last_line: &mut Instant) {
    if swept < bar.position() {
        bar.reset();
    }
    bar.set_position(swept);
    if bar.is_hidden() && swept > 0 && last_line.elapsed() >= PROGRESS_INTERVAL {
        *last_line = Instant::now();
        // The run's own lines report a closed output.
        let _ =
            writeln!(io::stdout(), "{}% of this sweep, {} left", swept * 100 / WHOLE_SWEEP, HumanDuration(bar.eta()));
    }
}

fn range(text: &str) -> Result<(u32, u32), String> {
    let number = |text: &str| {
        let digits = text.trim().replace('_', "").to_ascii_lowercase();
        let parsed = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u32::from_str_radix(hex, 16));
        parsed.map_err(|_| format!("`{text}` is not a number from 0 to 0xffffffff"))
    };
    let (first, last) = text.split_once("..=").or(text.split_once("..")).unwrap_or((text, text));
    match (number(first)?, number(last)?) {
        (first, last) if first <= last => Ok((first, last)),
        _ => Err("the first input is above the last".into()),
    }
}
