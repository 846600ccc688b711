//! `run` as a dEQP binary, so that deqp-runner and other harnesses can drive it unmodified.

mod flags;
mod log;

pub use flags::{DeqpArgs, without_harmless_flags};

use crate::catalog::Job;
use crate::device::DeviceArgs;
use crate::exit::Exit;
use crate::report::{self, Rerun};
use crate::selection::Selection;
use crate::through::ThroughArgs;
use crate::{Result, warnings};
use cts_gen_model::outcome::Outcome;
use cts_gen_model::{DeviceInfo, Status};
use cts_gen_runner::pool::{Event, Pool};
use log::Log;
use std::io::{self, Write};
use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::Arc;

/// Runs one case at a time in a fixed order, with no reruns: the harness does the rest.
pub fn run(args: &DeqpArgs, selection: &Selection, device: &DeviceArgs, through: &ThroughArgs) -> Result {
    let mut options = device.pool_options();
    let catalog = Arc::new(selection.catalog()?.for_device(device, through));
    options.workers = Some(NonZero::<usize>::MIN);
    args.configure(&mut options.device);
    let starting = Pool::start(catalog.clone(), options);
    let mut log = Log::create(args.log_path())?;
    let (mut sources, other_names) = args.choose(selection.sources(&catalog)?)?;
    catalog.sort_by_affinity(&mut sources);
    let mut pool = starting.ready()?;

    let mut out = io::stdout().lock();
    writeln!(out, "cts-gen {} on {}", env!("CARGO_PKG_VERSION"), crate::wording::one_line(&pool.device().to_string()))?;
    let mut answered = sources.len();
    for name in other_names {
        let Some(texts) = device_facts(&name, pool.device()) else { continue };
        answered += 1;
        log.record(&name, "Pass", "", &texts)?;
        writeln!(out, "\nTest case '{name}'..\n  Pass (Pass)")?;
    }

    let rerun =
        Rerun::new(&selection.paths, device).with(&selection.shaders.arguments()).with(&through.rerun_arguments());
    let mut failed = false;
    let mut print = |event| -> Result<()> {
        match event {
            Event::Started(job) => writeln!(out, "\nTest case '{}'..", sources[job].name)?,
            Event::Finished(job, mut finished) => {
                crate::cts_notes::add(&catalog, &sources[job], &mut finished);
                let (outcome, status) = (&finished.outcome, status_code(&finished.outcome));
                failed |= outcome.status.is_failure();
                let details = outcome.status.is_failure().then(|| report::details(outcome, &rerun));
                log.record(&outcome.name, status, &outcome.reason, details.as_slice())?;
                writeln!(out, "  {status} ({})", printed_reason(outcome))?;
            }
        }
        Ok(out.flush()?)
    };
    let jobs: Vec<_> = sources.iter().cloned().map(Job::Source).collect();
    let mut printed = Ok(());
    pool.run(
        &jobs,
        |_| false,
        |event| {
            printed = print(event);
            if printed.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        },
    )?;
    warnings::print(pool.close().iter().map(|words| warnings::of_driver(words)).collect());
    printed?;
    log.finish()?;
    writeln!(out, "{}\nDONE!", if answered == 0 { "\nNo case matches." } else { "" })?;
    // Harnesses take any other code for a crash.
    Ok(if failed || answered == 0 { Exit::UnexpectedResults } else { Exit::Success })
}

/// The answer to one of the `info` cases with which a harness probes the device.
fn device_facts(name: &str, device: &DeviceInfo) -> Option<Vec<String>> {
    Some(match name.split_once(".info.")?.1 {
        "renderer" => vec![device.name.clone()],
        "version" => vec![format!("Vulkan {} {}", device.vulkan, device.driver)],
        "extensions" => device.extensions.iter().cloned().collect(),
        "device" => vec![format!("deviceName: {}", device.name), format!("driver: {}", device.driver)],
        _ => return None,
    })
}

fn status_code(outcome: &Outcome) -> &'static str {
    match outcome.status {
        _ if outcome.is_bad_input() => "InternalError",
        Status::Pass => "Pass",
        Status::Skip => "NotSupported",
        Status::Crash => "Crash",
        Status::Timeout => "Timeout",
        _ => "Fail",
    }
}

/// Harnesses stop at the first `)`, and take any line with `Test case '` for the start of a case.
fn printed_reason(outcome: &Outcome) -> String {
    report::summary(outcome).replace('(', "[").replace(')', "]").replace('\'', "`")
}
