use crate::exit::{Exit, Failure};
use crate::selection::Selection;
use crate::through::{self, OfflineThroughArgs, Stopped};
use crate::wording::count;
use crate::{Result, catalog};
use std::io::{self, Write};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    through: OfflineThroughArgs,
}

pub fn run(args: &Args) -> Result {
    let catalog = args.selection.catalog()?.through(args.through.chain());
    let (sources, errors) = catalog.sources();
    let sources = match args.selection.narrow(sources) {
        // What the options ask for may be among the cases that did not expand.
        Err(_) if !errors.is_empty() => return Err(errors.into()),
        narrowed => narrowed?,
    };
    let strictly = args.selection.strictness.examine(&catalog, &sources).map_err(Failure::report);
    let (values, stopped) = catalog::for_each(&sources, |source| {
        let case = catalog.complete(source, catalog.examined(source)?)?;
        Ok(case.values_to_check())
    });
    let failed = stopped.len() as u64;
    if through::conclude(errors.into_iter().map(Stopped::BadCase).chain(stopped))? != Exit::Success {
        writeln!(io::stdout(), "\n{failed} of {} failed", count(sources.len() as u64, "case"))?;
        return Ok(Exit::UnexpectedResults);
    }
    if let Err(exit) = strictly {
        return Ok(exit);
    }
    let (cases, values) = (count(values.len() as u64, "case"), count(values.iter().sum(), "value"));
    writeln!(io::stdout(), "No errors in {cases}, with {values} to check")?;
    Ok(Exit::Success)
}
