use crate::exit::Exit;
use crate::report::count;
use crate::selection::Selection;
use crate::{Result, catalog};
use cts_gen_model::Expected;
use std::io::{self, Write};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: &Args) -> Result {
    let catalog = args.selection.catalog()?;
    let (sources, mut errors) = catalog.sources();
    let sources = match args.selection.narrow(sources) {
        // What the options ask for may be among the cases that did not expand.
        Err(_) if !errors.is_empty() => return Err(errors.into()),
        narrowed => narrowed?,
    };
    let (values, more_errors) = catalog::for_each(&sources, |source| {
        Ok(catalog.case(source)?.data.expected.iter().map(Expected::constrained).sum::<u64>())
    });
    errors.extend(more_errors);
    if !errors.is_empty() {
        return Err(errors.into());
    }
    let (cases, values) = (count(values.len() as u64, "case"), count(values.iter().sum(), "value"));
    writeln!(io::stdout(), "No errors in {cases}, with {values} to check")?;
    Ok(Exit::Success)
}
