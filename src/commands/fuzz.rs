use crate::Result;
use crate::catalog::Catalog;
use crate::device::{self, DeviceArgs};
use crate::exit::{Exit, Failure};
use crate::selection::Shard;
use crate::wording::{count, one_line};
use crate::workbench::{self, PoolBench};
use cts_gen_fuzz::campaign::{Campaign, News};
use cts_gen_fuzz::{Features, Totals};
use indicatif::ProgressBar;
use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

const DEFAULT_TIME: Duration = Duration::from_secs(60);
/// Where there is no terminal, a line this often shows that the search is alive.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Args {
    /// Chooses the programs: a seed gives the same ones on all devices with the same features
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// Stop after this many programs, counting all shards
    #[arg(long, value_name = "N")]
    count: Option<NonZero<u64>>,
    /// Stop after this long [default: 60, or no limit with --count]
    #[arg(long, value_name = "SECONDS", value_parser = device::seconds)]
    time: Option<Duration>,
    /// The number of the first program
    #[arg(long, value_name = "N", default_value_t = 0)]
    first: u64,
    /// Try every Nth program, from the Ith on; I begins at 1
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    /// The folder for each finding's case, Amber script and bug report
    #[arg(long, short, value_name = "DIR", default_value = "findings")]
    out: PathBuf,
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run(args: &Args) -> Result {
    let mut bench = PoolBench::open(Arc::new(Catalog::open(&[], &Default::default())?), &args.device)?;
    std::fs::create_dir_all(&args.out).map_err(Failure::writing(&args.out))?;
    writeln!(io::stdout(), "{}\nFuzzing with seed {}", bench.device(), args.seed)?;
    let features = Features::of(bench.device());
    let numbers = args.first..args.count.map_or(u64::MAX, |count| args.first.saturating_add(count.get()));
    let time = args.time.or(args.count.is_none().then_some(DEFAULT_TIME));

    let (spinner, mut last_progress) = (ProgressBar::new_spinner(), Instant::now());
    let mut show = |bench: &PoolBench, news: News| -> Result<()> {
        let text = match news {
            News::Found(finding) => {
                format!("After {:.0} s: {}", spinner.elapsed().as_secs_f64(), bench.save(finding, &args.out)?)
            }
            News::Refused(program, outcome) => {
                let file = workbench::write(&args.out, &program.name, "yaml", &program.to_yaml())?;
                format!("A fault of cts-gen itself, in {}: {}", file.display(), one_line(&outcome.reason))
            }
            News::Progress(totals) if spinner.is_hidden() && last_progress.elapsed() >= PROGRESS_INTERVAL => {
                last_progress = Instant::now();
                progress(totals, spinner.elapsed())
            }
            News::Progress(totals) => {
                spinner.set_message(progress(totals, spinner.elapsed()));
                return Ok(());
            }
        };
        Ok(spinner.suspend(|| writeln!(io::stdout(), "{text}"))?)
    };
    let mut shown = Ok(());
    let mut tell = |bench: &PoolBench, news: News| {
        if let Err(failure) = show(bench, news) {
            bench.stop();
            shown = Err(failure);
        }
    };
    let totals = Campaign::new(&mut bench, &mut tell).run(&features, args.seed, args.shard.among(numbers), time);
    spinner.finish_and_clear();
    shown?;
    summarize(&totals, spinner.elapsed())?;
    bench.close(match totals {
        Totals { refused: 1.., .. } => Exit::BadInput,
        Totals { programs: 1.., .. } if totals.skipped == totals.programs => Exit::NoDevice,
        _ if totals.findings.len() + totals.unreduced.len() + totals.unrepeatable.len() > 0 => Exit::UnexpectedResults,
        _ => Exit::Success,
    })
}

fn progress(totals: &Totals, elapsed: Duration) -> String {
    let (programs, findings) = (count(totals.programs, "program"), count(totals.findings.len() as u64, "finding"));
    let seconds = elapsed.as_secs_f64();
    format!("{programs} in {seconds:.0} s, {:.1} a second, {findings}", totals.programs as f64 / seconds)
}

fn summarize(totals: &Totals, elapsed: Duration) -> io::Result<()> {
    let mut out = io::stdout().lock();
    writeln!(out, "\n{}\n{} checked", progress(totals, elapsed), count(totals.values_checked, "value"))?;
    for (name, failures) in &totals.findings {
        writeln!(out, "  {name}: {} of this shape", count(*failures, "failure"))?;
    }
    for (number, what) in [(totals.skipped, "past the device's limits"), (totals.refused, "refused by cts-gen itself")]
    {
        if number > 0 {
            writeln!(out, "{} {what}", count(number, "program"))?;
        }
    }
    for (names, what) in
        [(&totals.unrepeatable, "Failed only once"), (&totals.unreduced, "Failed, with no time to reduce")]
    {
        if !names.is_empty() {
            writeln!(out, "{what} (--first N --count 1 tries program N again): {}", names.join(" "))?;
        }
    }
    Ok(())
}
