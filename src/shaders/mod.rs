//! Runs the cases whose module is a user's own: searches for their inputs, runs each trial, and narrows a failure down.

mod narrow;
mod options;

pub use narrow::blamed_id;
pub use options::ShaderArgs;

use crate::Result;
use crate::catalog::{Catalog, Job};
use crate::wording::count;
use cts_gen_generator::Source;
use cts_gen_generator::suite::{Found, Tally};
use cts_gen_model::outcome::Outcome;
use cts_gen_model::{Environment, Status};
use cts_gen_runner::pool::{Event, Finished, Pool};
use indicatif::HumanCount;
use narrow::narrow;
use rayon::prelude::*;
use std::ops::ControlFlow;
use std::sync::mpsc;

/// Decides whether a failure is run again alone, and narrowed down.
pub type Doubt<'a> = &'a (dyn Fn(&Outcome) -> bool + Sync);

/// A case's trials, or why it has none. One that needs no search is its own only trial.
type Searched = Result<(Vec<Source>, Option<Found>), Box<Outcome>>;

/// The searches run on all cores, ahead of the device. `report` gets each case, with the inputs of its first failure.
pub fn run_all(
    (catalog, pool): (&Catalog, &mut Pool<Catalog>),
    sources: &[&Source],
    doubt: Doubt,
    mut report: impl FnMut(&Source, Finished) -> ControlFlow<()>,
) -> Result<()> {
    let environment = &Environment::of_driver(pool.device());
    std::thread::scope(|scope| {
        let (sender, searches) = mpsc::sync_channel(1);
        let send = move |source: &&Source| sender.send(((*source).clone(), search(catalog, source, environment))).ok();
        scope.spawn(move || sources.iter().par_bridge().try_for_each(send));
        for (source, searched) in searches {
            let Some((source, mut finished)) = run_trials(pool, source, searched, doubt)? else { break };
            if doubt(&finished.outcome) && finished.outcome.status == Status::Fail {
                narrow(catalog, pool, &source, &mut finished.outcome)?;
            }
            if report(&source, finished).is_break() {
                break;
            }
        }
        Ok(())
    })
}

/// `None` if the run is interrupted.
pub fn run_one(catalog: &Catalog, pool: &mut Pool<Catalog>, source: &Source) -> Result<Option<(Source, Finished)>> {
    let searched = search(catalog, source, &Environment::of_driver(pool.device()));
    let mut result = run_trials(pool, source.clone(), searched, &|_| false)?;
    if let Some((source, finished)) = result.as_mut().filter(|_| catalog.is_own_shader(source)) {
        narrow(catalog, pool, source, &mut finished.outcome)?;
    }
    Ok(result)
}

fn search(catalog: &Catalog, source: &Source, environment: &Environment) -> Searched {
    let found = catalog.search(source, environment)?;
    Ok((found.as_ref().map_or_else(|| vec![source.clone()], |found| found.trials.clone()), found))
}

/// In order. `None` if the run is interrupted.
fn run_each(pool: &mut Pool<Catalog>, sources: &[Source], doubt: Doubt) -> Result<Option<Vec<Finished>>> {
    let (jobs, mut results) = (sources.iter().cloned().map(Job::Source).collect::<Vec<_>>(), vec![None; sources.len()]);
    pool.run(&jobs, doubt, |event| {
        if let Event::Finished(job, finished) = event {
            results[job] = Some(*finished);
        }
        ControlFlow::Continue(())
    })?;
    Ok(results.into_iter().collect())
}

fn run_trials(
    pool: &mut Pool<Catalog>,
    source: Source,
    searched: Searched,
    doubt: Doubt,
) -> Result<Option<(Source, Finished)>> {
    let (mut trials, found) = match searched {
        Ok(searched) => searched,
        Err(outcome) => return Ok(Some((source, (*outcome).into()))),
    };
    let Some(mut results) = run_each(pool, &trials, doubt)? else { return Ok(None) };
    let rank = |finished: &Finished| match finished.outcome.status {
        status if status.is_failure() => 0,
        Status::Flake => 1,
        Status::Pass => 2,
        _ => 3,
    };
    let telling = (0..results.len()).min_by_key(|trial| rank(&results[*trial])).unwrap_or(0);
    let (source, mut finished) = (trials.remove(telling), results.remove(telling));
    if let Some(found) = found.filter(|_| finished.outcome.status != Status::Skip) {
        results.iter().for_each(|other| add(&mut finished.outcome, &other.outcome));
        finished.capture.printed.extend(results.iter().map(|other| &*other.capture.printed));
        finished.outcome.notes.extend(findings(&found));
        let skipped = results.iter().map(|other| &other.outcome).filter(|other| other.status == Status::Skip);
        finished.outcome.notes.extend(skipped.map(|other| format!("one of them is skipped: {}", other.reason)));
    }
    Ok(Some((source, finished)))
}

fn add(all: &mut Outcome, more: &Outcome) {
    all.seconds += more.seconds;
    all.driver_seconds += more.driver_seconds;
    all.compile_seconds += more.compile_seconds;
    all.verdict.values_checked += more.verdict.values_checked;
    all.verdict.values_unconstrained += more.verdict.values_unconstrained;
}

/// What a search has found, in a line or two.
pub fn findings(found: &Found) -> Vec<String> {
    let Tally { exact, tight, loose, unconstrained, .. } = found.tally;
    let kinds = [(exact, "exact"), (tight, "tight"), (loose, "loose"), (unconstrained, "unconstrained")];
    let kinds =
        kinds.iter().filter(|(values, _)| *values > 0).map(|(values, kind)| format!("{} {kind}", HumanCount(*values)));
    let (trials, blocks) = (count(found.trials.len() as u64, "trial"), count(found.blocks as u64, "block"));
    let values = kinds.collect::<Vec<_>>().join(", ");
    let alike = found.tally.few_kinds().map_or(String::new(), |kinds| format!("; only {kinds} distinct"));
    let summary = format!("{trials}, {} of {blocks} reached; values: {values}{alike}", found.blocks_reached);
    [summary].into_iter().chain(found.remark.iter().map(|remark| remark.cause().to_owned())).collect()
}
