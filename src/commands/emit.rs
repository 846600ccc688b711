use crate::exit::Failure;
use crate::report::count;
use crate::selection::Selection;
use crate::through::{self, OfflineThroughArgs, Stopped};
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
    #[command(flatten)]
    through: OfflineThroughArgs,
}

pub fn run(args: &Args) -> Result {
    let (catalog, tools) = (args.selection.catalog()?, args.through.chain());
    let sources = args.selection.sources(&catalog)?;
    std::fs::create_dir_all(&args.out).map_err(Failure::writing(&args.out))?;
    let (written, stopped) = catalog::for_each(&sources, |source| {
        let mut planned = catalog.plan(source)?;
        tools.transform(&mut planned.plan).map_err(Stopped::Failed)?;
        // A module that fails its checks is still written, since it is what the author must look at.
        let unmet = through::verify(&planned).err().map(Stopped::Failed);
        if args.data {
            let case = catalog.complete(source, planned)?;
            emit::write(&case.plan, Some(&case.data), &args.out)?;
        } else {
            emit::write(&planned.plan, None, &args.out)?;
        }
        Ok(unmet)
    });
    writeln!(io::stdout(), "Wrote {} to {}", count(written.len() as u64, "case"), args.out.display())?;
    through::conclude(written.into_iter().flatten().chain(stopped))
}
