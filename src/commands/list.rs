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
    let mut out = BufWriter::new(io::stdout().lock());
    for source in args.selection.sources(&args.selection.catalog()?)? {
        writeln!(out, "{}", source.name)?;
    }
    out.flush()?;
    Ok(Exit::Success)
}
