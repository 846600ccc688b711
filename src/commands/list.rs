use crate::Result;
use crate::exit::Exit;
use crate::selection::Selection;
use std::io::{self, BufWriter, Write};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: &Args) -> Result {
    let (selection, catalog) = (&args.selection, args.selection.catalog()?);
    let sources = if selection.strictness.strict { selection.sources(&catalog)? } else { selection.names(&catalog)? };
    let mut out = BufWriter::new(io::stdout().lock());
    for source in sources {
        writeln!(out, "{}", source.name)?;
    }
    out.flush()?;
    Ok(Exit::Success)
}
