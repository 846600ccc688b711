use crate::catalog::Catalog;
use crate::device::{self, DeviceArgs};
use crate::exit::{Exit, Failure};
use crate::report::PROGRESS_INTERVAL;
use crate::selection::Shard;
use crate::through::ThroughArgs;
use crate::wording::{count, one_line};
use crate::workbench::{self, PoolBench};
use crate::{Result, compile_only, known};
use cts_gen_fuzz::campaign::{Campaign, Cause, News};
use cts_gen_fuzz::generate::{Programs, SIZES, Unmet};
use cts_gen_fuzz::{Features, Totals};
use cts_gen_spirv::uses::Query;
use indicatif::ProgressBar;
use std::io::{self, Write};
use std::num::NonZero;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const DEFAULT_TIME: Duration = Duration::from_secs(60);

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
    /// Make only programs that use this, such as OpSConvert, f16, fragment or OpShiftLeftLogical+u64; repeats are
    /// alternatives
    #[arg(long, value_name = "WHAT")]
    uses: Vec<Query>,
    /// Make no program that uses this, such as a feature whose known bug hangs the device
    #[arg(long, value_name = "WHAT")]
    without: Vec<Query>,
    /// About how many instructions a program has [default: 10..1000]
    #[arg(long, value_name = "N|LEAST..MOST", value_parser = sizes)]
    size: Option<RangeInclusive<usize>>,
    /// Earlier findings or other failing cases, whose causes are counted but not reported again
    #[arg(long, value_name = "DIR")]
    known: Vec<PathBuf>,
    /// The folder for each finding's case, Amber script and bug report
    #[arg(long, short, value_name = "DIR", default_value = "findings")]
    out: PathBuf,
    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    through: ThroughArgs,
}

fn sizes(text: &str) -> Result<RangeInclusive<usize>, String> {
    let (least, most) = text.split_once("..").unwrap_or((text, text));
    match [least, most].map(|number| number.trim().parse().ok().filter(|size| SIZES.contains(size))) {
        [Some(least), Some(most)] if least <= most => Ok(least..=most),
        _ => Err(format!("expected a number from {} to {}, or a range such as 50..200", SIZES.start(), SIZES.end())),
    }
}

pub fn run(args: &Args) -> Result {
    let earlier = known::read(&args.known)?;
    let (mut bench, _) = PoolBench::open(Catalog::open(&[], &Default::default())?, &args.device, &args.through)?;
    let programs = Programs::new(Features::of(bench.device()), args.seed, args.size.clone().unwrap_or(SIZES));
    let programs = programs.using(&args.uses, &args.without).map_err(|Unmet(query)| {
        let with = query.map(|query| format!("uses {query}"));
        let without = (!args.without.is_empty()).then(|| "has nothing of --without".to_owned());
        let wishes = Vec::from_iter(with.into_iter().chain(without)).join(" and ");
        let problem = format!("the fuzzer makes no program for this device that {wishes}");
        Failure::with_help(problem, "the suite has more: try `cts-gen run --uses`")
    })?;
    std::fs::create_dir_all(&args.out).map_err(Failure::writing(&args.out))?;
    writeln!(io::stdout(), "{}\nFuzzing with seed {}", bench.device(), args.seed)?;
    let numbers = args.first..args.count.map_or(u64::MAX, |count| args.first.saturating_add(count.get()));
    let time = args.time.or(args.count.is_none().then_some(DEFAULT_TIME));

    let (spinner, mut last_progress) = (ProgressBar::new_spinner(), Instant::now());
    let mut show = |bench: &PoolBench, news: News| -> Result<()> {
        let text = match news {
            News::Found(finding, cause) => {
                let (seconds, saved) = (spinner.elapsed().as_secs_f64(), bench.save(finding, &args.out)?);
                format!("After {seconds:.0} s: {saved}\n    needs    {}", cause.needs)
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
    let mut campaign = Campaign::new(&mut bench, &mut tell);
    known::teach(&mut campaign, &earlier)?;
    spinner.reset_elapsed();
    let (totals, causes) = campaign.run(&programs, args.shard.among(numbers), time);
    spinner.finish_and_clear();
    shown?;
    summarize(&totals, &causes, spinner.elapsed(), args.device.compile_only)?;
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

fn summarize(totals: &Totals, causes: &[Cause], elapsed: Duration, compiles_only: bool) -> io::Result<()> {
    let mut out = io::stdout().lock();
    let checked = format!("{} checked", count(totals.values_checked, "value"));
    writeln!(out, "\n{}\n{}", progress(totals, elapsed), if compiles_only { compile_only::CAVEAT } else { &checked })?;
    for (is_known, heading) in [(false, "New"), (true, "Known")] {
        let own: Vec<_> = causes.iter().filter(|cause| cause.is_known == is_known && cause.failures > 0).collect();
        if !own.is_empty() {
            writeln!(out, "{heading}")?;
        }
        for Cause { name, needs, failures, .. } in own {
            writeln!(out, "  {name}: {}; needs {needs}", count(*failures, "failure"))?;
        }
    }
    let skipped = "skipped: past the device's limits, or not judged under its subgroups or its order of atomics";
    for (number, what) in [(totals.skipped, skipped), (totals.refused, "refused by cts-gen itself")] {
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
