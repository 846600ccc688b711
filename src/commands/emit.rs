use crate::exit::{Exit, Failure};
use crate::report::count;
use crate::selection::Selection;
use crate::{Result, catalog};
use cts_gen_generator::emit;
use std::io::{self, Write};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write to
    #[arg(long, short, value_name = "DIR", default_value = "out")]
    out: PathBuf,
    /// Also write the inputs and the allowed results, as binary files
    #[arg(long)]
    data: bool,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: &Args) -> Result {
    let catalog = args.selection.catalog()?;
    let sources = args.selection.sources(&catalog)?;
    std::fs::create_dir_all(&args.out).map_err(Failure::writing(&args.out))?;
    let (written, errors) = catalog::for_each(&sources, |source| {
        if args.data {
            let case = catalog.case(source)?;
            emit::write(&case.plan, Some(&case.data), &args.out)
        } else {
            emit::write(&catalog.plan(source)?.plan, None, &args.out)
        }
    });
    writeln!(io::stdout(), "Wrote {} to {}", count(written.len() as u64, "case"), args.out.display())?;
    if errors.is_empty() { Ok(Exit::Success) } else { Err(errors.into()) }
}
