use crate::catalog::Catalog;
use crate::deqp::{self, DeqpArgs};
use crate::device::{self, DeviceArgs};
use crate::exhaustive::ExhaustiveArgs;
use crate::exit::{Exit, Failure};
use crate::expectations::{ExpectationArgs, Expectations};
use crate::report::{Folder, KeepArgs, Makers, NOTHING_CHECKED, Reduce, Rerun, RunInfo, Terminal, has_checked_nothing};
use crate::resume::Resume;
use crate::selection::{Names, Selection};
use crate::through::ThroughArgs;
use crate::{Result, bench, bisect, groups, shaders, warnings};
use cts_gen_generator::Source;
use cts_gen_model::outcome::Outcome;
use cts_gen_model::{DeviceInfo, Status};
use cts_gen_runner::pool::{Event, Finished, Pool};
use std::cell::Cell;
use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

#[derive(clap::Args)]
pub struct Args {
    /// Write results.csv, results.jsonl, failures.csv, groups.json, junit.xml, report.html and each failure's files here
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Keep the results in --out whose cases have not changed, and run the rest
    #[arg(long, requires = "out")]
    resume: bool,
    /// Stop at the first unexpected result
    #[arg(long)]
    fail_fast: bool,
    /// Print a line for every case, not only for unexpected results
    #[arg(long, short)]
    verbose: bool,
    /// For `git bisect run`: exit 125 if a case is skipped or the driver does not load, and 128 for bad input
    #[arg(long)]
    bisect: bool,
    /// Run each case on a logical device with just the features that it needs, as --validate does; slow on a GPU
    #[arg(long)]
    exact_features: bool,
    #[command(flatten)]
    keeps: KeepArgs,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    through: ThroughArgs,
    #[command(flatten)]
    sweep: ExhaustiveArgs,
    #[command(flatten)]
    expectations: ExpectationArgs,
    #[command(flatten)]
    deqp: DeqpArgs,
}

pub fn run(args: &Args) -> Result {
    let ended = run_cases(args);
    if args.bisect { Ok(bisect::translate(ended)) } else { ended }
}

fn run_cases(args: &Args) -> Result {
    if args.deqp.is_used() {
        if args.sweep.exhaustive || args.bisect {
            let option = if args.bisect { "--bisect" } else { "--exhaustive" };
            return Err(Failure::new(format!("{option} does not go with the --deqp options")));
        }
        return deqp::run(&args.deqp, &args.selection, &args.device, &args.through);
    }
    let mut options = args.sweep.configure(args.device.pool_options());
    // A driver that finds a pipeline in its cache has nothing to print, and may answer with another build's code.
    if args.keeps.keep_driver_output || args.bisect {
        options.environment.extend(bench::WITHOUT_CACHES);
    }
    let catalog = args.selection.catalog()?.for_device(&args.device, &args.through);
    let catalog = Arc::new(catalog.sharing_devices(!args.exact_features && !args.sweep.exhaustive));
    let starting = Pool::start_capturing(catalog.clone(), options.clone(), args.keeps.keep_driver_output);
    let strictness = args.selection.strictness;
    let expectations = args.expectations.read(strictness)?;
    let mut sources = args.selection.sources(&catalog)?;
    let mut pool = starting.ready()?;
    if !pool.shares_devices() {
        catalog.sort_by_affinity(&mut sources);
    }
    let interrupted = device::stop_on_interrupt(&options);

    let info = run_info(args, pool.device());
    let (folder, mut outcomes) = match &args.out {
        Some(folder) => {
            let resume = Resume { folder, info: &info, catalog: &catalog, expectations: &expectations, strictness };
            let keep = args.resume.then_some(|earlier: &RunInfo, outcomes| resume.keep(earlier, outcomes));
            Folder::open(folder, &info, args.keeps, keep).map(|(folder, kept)| (Some(folder), kept))?
        }
        None => (None, Vec::new()),
    };
    let done: HashSet<_> = outcomes.iter().map(|outcome| outcome.name.as_str()).collect();
    let pending: Vec<_> = sources.iter().filter(|source| !done.contains(source.name.as_str())).collect();
    let terminal = Terminal::begin(&info, pending.len(), outcomes.len(), args.verbose)?;
    outcomes.reserve_exact(pending.len());
    let mut recorder = Recorder { catalog: &catalog, device: pool.device().clone(), terminal, folder, outcomes };

    let bar = recorder.terminal.bar();
    let work = || run_pending(&mut pool, &pending, &expectations, &mut recorder, args);
    let ended = args.sweep.with_progress(bar, &options, work);
    let mut closing: Vec<_> = pool.close().iter().map(|words| warnings::of_driver(words)).collect();
    if has_checked_nothing(&recorder.outcomes) {
        closing.push(warnings::new(NOTHING_CHECKED));
    }
    // Whatever ended the run, the results so far get their reports.
    let is_stopped = ended.is_err() || interrupted.load(Ordering::Relaxed);
    let reported = recorder.finish(&sources, is_stopped, args.bisect);
    ended?;
    let exit = if interrupted.load(Ordering::Relaxed) { reported.map(|_| Exit::Interrupted)? } else { reported? };
    // A shard may be empty, and a run that has failed keeps its own exit code.
    if exit == Exit::Success && !sources.is_empty() {
        strictness.raise(closing)?
    } else {
        warnings::print(closing)
    }
    Ok(exit)
}

fn run_info(args: &Args, device: &DeviceInfo) -> RunInfo {
    let (paths, shaders) = (&args.selection.paths, args.selection.shaders.arguments());
    let options = [args.through.rerun_arguments(), args.sweep.rerun_arguments()].concat();
    let reduce = Reduce::new(paths, &[&args.device.rerun_arguments()[..], &shaders, &options].concat());
    let exact = Vec::from_iter(args.exact_features.then(|| "--exact-features".to_owned()));
    let info = RunInfo::new(device, Rerun::new(paths, &args.device).with(&shaders).with(&exact), options);
    RunInfo { reduce: (!args.sweep.exhaustive).then_some(reduce), compile_only: args.device.compile_only, ..info }
}

fn run_pending(
    pool: &mut Pool<Catalog>,
    pending: &[&Source],
    expectations: &Expectations,
    recorder: &mut Recorder,
    args: &Args,
) -> Result<()> {
    let mut to_run = Vec::new();
    for &source in pending {
        match expectations.skipped(&source.name) {
            Some(outcome) => recorder.record(source, outcome.into())?,
            None => to_run.push(source),
        }
    }
    let catalog = recorder.catalog;
    let has_trials = !args.sweep.exhaustive && !args.device.compile_only;
    let (own, plain): (Vec<_>, Vec<_>) =
        to_run.into_iter().partition(|source| has_trials && catalog.is_own_shader(source));
    let jobs: Vec<_> = plain.iter().map(|&source| args.sweep.job(source, args.device.jobs)).collect();
    let (mut recorded, is_over) = (Ok(()), Cell::new(false));
    // A sweep is too long to run twice.
    let is_surprise = |outcome: &Outcome| !args.sweep.exhaustive && expectations.status(outcome).is_unexpected();
    let mut report = |source: &Source, mut finished: Finished| {
        crate::cts_notes::add(catalog, source, &mut finished);
        expectations.apply(&mut finished.outcome);
        // The other cases of its matrix would each run away too, and take as long.
        let ran_away = finished.outcome.is_bad_input() && finished.outcome.status == Status::Timeout;
        let enough = ran_away || (args.fail_fast && finished.outcome.status.is_unexpected());
        recorded = recorder.record(source, finished);
        is_over.set(enough || recorded.is_err());
        if is_over.get() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    pool.run(&jobs, is_surprise, |event| match event {
        Event::Finished(job, finished) => report(plain[job], *finished),
        Event::Started(_) => ControlFlow::Continue(()),
    })?;
    if !is_over.get() {
        shaders::run_all((catalog, pool), &own, &is_surprise, report)?;
    }
    recorded
}

/// Hands each result to the reporters.
struct Recorder<'a> {
    catalog: &'a Catalog,
    device: DeviceInfo,
    terminal: Terminal<'a>,
    folder: Option<Folder<'a>>,
    outcomes: Vec<Outcome>,
}

impl Recorder<'_> {
    fn record(&mut self, source: &Source, mut finished: Finished) -> Result<()> {
        let mut evidence = None;
        if let Some(folder) = &mut self.folder {
            finished.outcome.fingerprint = self.catalog.fingerprint(source);
            // It stands if the run is killed.
            finished.outcome.group = groups::provisional_title(&finished.outcome);
            let case = &|is_whole| self.catalog.evidence(source, &finished.outcome, &self.device, is_whole);
            evidence = folder.record(&finished, Makers { case, case_file: &|own| self.catalog.save(source, own) })?;
            evidence.iter().try_for_each(|own| self.catalog.keep_tool_files(source, &own.join("through")))?;
        }
        self.outcomes.push(finished.outcome);
        Ok(self.terminal.record(&self.outcomes[self.outcomes.len() - 1], evidence.as_deref())?)
    }

    fn finish(mut self, sources: &[Source], is_stopped: bool, bisects: bool) -> Result {
        self.outcomes.sort_unstable_by(|one, other| one.name.cmp(&other.name));
        let groups = groups::assign(self.catalog, &mut self.outcomes, is_stopped);
        let names = Names::of(sources);
        let plan = |name: &str| Some(self.catalog.plan(names.get(name)?).ok()?.plan);
        let not_run = self.terminal.not_run();
        let report = self.folder.map(|folder| folder.finish(&self.outcomes, &groups, not_run, plan)).transpose()?;
        self.terminal.finish(&self.outcomes, &groups, report.as_deref())?;
        // A run of shaders of which nothing can be checked has not done what it was asked to.
        let is_unjudged = |outcome: &Outcome| outcome.status == Status::Skip && !outcome.notes.is_empty();
        let is_in_vain = !self.outcomes.is_empty() && self.outcomes.iter().all(is_unjudged);
        let exit = if is_in_vain || self.outcomes.iter().any(Outcome::is_bad_input) {
            Exit::BadInput
        } else if self.outcomes.iter().any(|outcome| outcome.status.is_unexpected()) {
            Exit::UnexpectedResults
        } else {
            Exit::Success
        };
        if bisects && !is_stopped { bisect::of_results(exit, &self.outcomes) } else { Ok(exit) }
    }
}
