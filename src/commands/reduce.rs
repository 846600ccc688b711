use crate::device::DeviceArgs;
use crate::exit::{Exit, Failure};
use crate::one_case::OneCase;
use crate::through::ThroughArgs;
use crate::wording::one_line;
use crate::workbench::PoolBench;
use crate::{Result, shaders};
use cts_gen_fuzz::bench::Bench;
use cts_gen_fuzz::lift::lift;
use cts_gen_fuzz::reduce::reduce;
use cts_gen_model::Status;
use std::io::{self, Write};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the reduced case, its Amber script and its bug report
    #[arg(long, short, value_name = "DIR", default_value = "findings")]
    out: PathBuf,
    #[command(flatten)]
    case: OneCase,
    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    through: ThroughArgs,
}

pub fn run(args: &Args) -> Result {
    let (catalog, source) = args.case.find()?;
    let name = &source.name;
    if !catalog.is_own_shader(&source) {
        catalog.case(&source)?;
    }
    let (mut bench, catalog) = PoolBench::open(catalog, &args.device, &args.through)?;
    writeln!(io::stdout(), "{}", bench.device())?;
    let Some((failing, outcome)) = bench.run_case(&catalog, &source)? else { return bench.close(Exit::Interrupted) };
    let refuse = |cause: String| Failure::new(format!("{name} cannot be reduced: {}", one_line(&cause)));
    match outcome.status {
        Status::Pass => return Err(refuse("it passes on this device".into())),
        Status::Skip => return Err(refuse(format!("it is skipped: {}", outcome.reason))),
        _ => writeln!(io::stdout(), "Reducing {name}: {}", one_line(&outcome.reason))?,
    }
    let mut program = lift(&catalog.case(&failing)?, |program| bench.build(program)).map_err(refuse)?;
    if catalog.is_own_shader(&source) {
        program = program.suspecting(shaders::blamed_id(&outcome));
    }
    let Some(finding) = reduce(program, &mut bench) else {
        return match bench.close(Exit::Success)? {
            Exit::Success => Err(refuse("it passes when the reference evaluator judges it".into())),
            stopped => Ok(stopped),
        };
    };
    writeln!(io::stdout(), "{}", bench.save(&finding, &args.out)?)?;
    bench.close(Exit::Success)
}
