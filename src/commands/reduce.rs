use crate::Result;
use crate::catalog::{Catalog, Job};
use crate::device::DeviceArgs;
use crate::exit::{Exit, Failure};
use crate::selection::Names;
use crate::warnings::Strictness;
use crate::wording::one_line;
use crate::workbench::PoolBench;
use cts_gen_fuzz::bench::Bench;
use cts_gen_fuzz::lift::lift;
use cts_gen_fuzz::reduce::reduce;
use cts_gen_model::Status;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(clap::Args)]
pub struct Args {
    /// The whole name of a case that fails
    name: String,
    /// Case files, or folders of them [default: the built-in suite]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    strictness: Strictness,
    /// The folder for the reduced case, its Amber script and its bug report
    #[arg(long, short, value_name = "DIR", default_value = "findings")]
    out: PathBuf,
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run(args: &Args) -> Result {
    let catalog = Arc::new(Catalog::open(&args.paths)?);
    let (sources, errors) = catalog.sources();
    let source = match Names::of(&sources).find(&args.name, "") {
        Err(_) if !errors.is_empty() => return Err(errors.into()),
        found => found?,
    };
    args.strictness.examine(&catalog, std::slice::from_ref(source))?;
    let (case, name) = (catalog.case(source)?, &source.name);
    let mut bench = PoolBench::open(catalog.clone(), &args.device)?;
    writeln!(io::stdout(), "{}", bench.device())?;
    let Some(outcome) = bench.run_jobs(&[Job::Source(source.clone())]).and_then(|mut outcomes| outcomes.pop()) else {
        return bench.close(Exit::Interrupted);
    };
    let refuse = |cause: String| Failure::new(format!("{name} cannot be reduced: {}", one_line(&cause)));
    match outcome.status {
        Status::Pass => return Err(refuse("it passes on this device".into())),
        Status::Skip => return Err(refuse(format!("it {}", outcome.reason))),
        _ => writeln!(io::stdout(), "Reducing {name}: {}", one_line(&outcome.reason))?,
    }
    let program = lift(&case, |program| bench.build(program)).map_err(refuse)?;
    let Some(finding) = reduce(program, &mut bench) else {
        return match bench.close(Exit::Success)? {
            Exit::Success => Err(refuse("it passes when the reference evaluator judges it".into())),
            stopped => Ok(stopped),
        };
    };
    writeln!(io::stdout(), "{}", bench.save(&finding, &args.out)?)?;
    bench.close(Exit::Success)
}
