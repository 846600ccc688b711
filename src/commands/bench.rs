use crate::bench::{Baseline, Bench, Report, table};
use crate::device::{DeviceArgs, seconds};
use crate::exit::Exit;
use crate::selection::Selection;
use crate::{Result, catalog};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// A case that looks slower gets up to this many more samples, and one that is quick enough clears it.
const SECOND_CHANCES: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// How often each case is compiled
    #[arg(long, value_name = "N", default_value_t = 7, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    samples: u32,
    /// Write the times to FILE, as JSON
    #[arg(long, short, visible_alias = "json", value_name = "FILE")]
    out: Option<PathBuf>,
    /// Exit 1 if a case is slower than in FILE, which an earlier --out wrote
    #[arg(long, value_name = "FILE")]
    compare: Option<PathBuf>,
    /// The smallest slowdown to flag, however little noise there is
    #[arg(long, value_name = "PERCENT", default_value_t = 25, requires = "compare")]
    threshold: u32,
    /// An index from `cts-gen devices`, or part of a name [default: a real GPU if there is one]
    #[arg(long, value_name = "INDEX|NAME")]
    device: Option<String>,
    /// How long the driver may take over one case [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Execute nothing and take no device memory, which `bench` never does anyway
    #[arg(long)]
    compile_only: bool,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: &Args) -> Result {
    let baseline = args.compare.as_deref().map(|path| Baseline::read(path, args.threshold)).transpose()?;
    let catalog = Arc::new(args.selection.catalog()?.compiling_only(true));
    let mut sources = args.selection.sources(&catalog)?;
    if let Some(baseline) = &baseline {
        baseline.must_have_one_of(sources.iter().map(|source| source.name.as_str()))?;
    }
    catalog.sort_by_affinity(&mut sources);
    let (plans, errors) = catalog::for_each(&sources, |source| {
        let planned = catalog.plan(source)?;
        planned.ensure_runnable().map(|()| planned.plan)
    });
    if !errors.is_empty() {
        return Err(errors.into());
    }

    let mut options = DeviceArgs::default().pool_options();
    (options.device.device, options.timeout) = (args.device.clone(), args.timeout.unwrap_or(options.timeout));
    let mut bench = Bench::new(catalog, options, plans, args.samples)?;
    for _ in 0..args.samples {
        bench.sample(|_| true)?;
    }
    if let Some(baseline) = &baseline {
        for _ in 0..SECOND_CHANCES {
            bench.sample(|timing| baseline.is_slower(timing))?;
        }
    }

    let report: Report = bench.finish();
    let (text, is_fine) = table(&report, baseline.as_ref());
    if let Some(path) = &args.out {
        report.write(path)?;
    }
    write!(io::stdout(), "{text}")?;
    Ok(if is_fine { Exit::Success } else { Exit::UnexpectedResults })
}
