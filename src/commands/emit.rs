use crate::exit::{Exit, Failure};
use crate::selection::Selection;
use crate::through::{self, Chain, OfflineThroughArgs, Stopped};
use crate::wording::count;
use crate::{Result, catalog};
use cts_gen_generator::{Source, emit};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write to
    #[arg(long, short, value_name = "DIR", default_value = "out")]
    out: PathBuf,
    /// Also write the inputs and the allowed results, as binary files
    #[arg(long)]
    data: bool,
    /// What to write for each case
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    through: OfflineThroughArgs,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    /// Its modules, as binaries and as assembly, and a JSON description
    #[default]
    Spirv,
    /// A standalone Amber script, with its inputs and allowed results
    Amber,
    /// A case file that stands alone: assembly to edit, and every input
    Case,
}

pub fn run(args: &Args) -> Result {
    let (catalog, tools) = (args.selection.catalog()?, args.through.chain());
    let sources = args.selection.sources(&catalog)?;
    std::fs::create_dir_all(&args.out).map_err(Failure::writing(&args.out))?;
    if args.format == Format::Amber {
        return export(&catalog, &tools, &sources, &args.out);
    }
    if args.format == Format::Case {
        if !tools.is_empty() {
            return Err(Failure::new("--through does not go with --format case: give it to the run of that case"));
        }
        let (files, stopped) = catalog::for_each(&sources, |source| Ok(catalog.save(source, &args.out)?));
        files.iter().try_for_each(|file| writeln!(io::stdout(), "Wrote {}", file.display()))?;
        return through::conclude(stopped);
    }
    let (written, stopped) = catalog::for_each(&sources, |source| {
        let mut planned = catalog.plan(source)?;
        tools.transform(&mut planned.plan).map_err(Stopped::Failed)?;
        // A module that fails its checks is still written, since it is what the author must look at.
        let unmet = through::verify(&planned).err().map(Stopped::Failed);
        if args.data {
            let case = catalog.complete(source, &planned)?;
            emit::files(&case.plan, Some(&case.data), &args.out)?;
        } else {
            emit::files(&planned.plan, None, &args.out)?;
        }
        Ok(unmet)
    });
    writeln!(io::stdout(), "Wrote {} to {}", count(written.len() as u64, "case"), args.out.display())?;
    through::conclude(written.into_iter().flatten().chain(stopped))
}

fn export(catalog: &catalog::Catalog, tools: &Chain, sources: &[Source], out: &Path) -> Result {
    let (exports, stopped) = catalog::for_each(sources, |source| {
        let mut planned = catalog.plan(source)?;
        tools.transform(&mut planned.plan).map_err(Stopped::Failed)?;
        let export = emit::script(&catalog.complete(source, &planned)?, out)?;
        Ok(export.map_err(|reason| format!("Not exported: {}: {reason}", source.name)))
    });
    let refusals: Vec<_> = exports.iter().filter_map(|export| export.as_ref().err()).collect();
    refusals.iter().try_for_each(|refusal| writeln!(io::stderr(), "{refusal}"))?;
    let written = exports.len() - refusals.len();
    let left_out = if refusals.is_empty() { String::new() } else { format!(", and left out {}", refusals.len()) };
    writeln!(io::stdout(), "Wrote {} to {}{left_out}", count(written as u64, "script"), out.display())?;
    if written == 0 && stopped.is_empty() { Ok(Exit::BadInput) } else { through::conclude(stopped) }
}
