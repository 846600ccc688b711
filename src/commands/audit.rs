use crate::exit::Exit;
use crate::report::count;
use crate::selection::Selection;
use crate::{Result, catalog};
use cts_gen_analysis::{Fate, audit};
use std::collections::BTreeMap;
use std::io::{self, Write};

#[derive(clap::Args)]
pub struct Args {
    /// The share of the mutants, in percent, that must be caught for exit code 0
    #[arg(long, value_name = "PERCENT", default_value_t = 99.0)]
    at_least: f64,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: &Args) -> Result {
    let catalog = args.selection.catalog()?;
    let sources = args.selection.sources(&catalog)?;
    let (audits, errors) = catalog::for_each(&sources, |source| Ok(audit(&catalog.case(source)?)));
    if !errors.is_empty() {
        return Err(errors.into());
    }
    let (mut out, mut fates, mut refused) = (io::stdout().lock(), BTreeMap::<Fate, u64>::new(), 0);
    for (source, trials) in sources.iter().zip(audits) {
        if let Err(error) = &trials {
            refused += 1;
            writeln!(out, "Not audited {}: {error}", source.name)?;
        }
        for trial in trials.into_iter().flatten() {
            match trial.fate {
                Fate::Survived => writeln!(out, "Survived {}: {}", source.name, trial.fault)?,
                Fate::CaughtDespite(reason) => {
                    writeln!(out, "Caught {}: {}, though {reason}", source.name, trial.fault)?
                }
                _ => {}
            }
            let fate = if matches!(trial.fate, Fate::CaughtDespite(_)) { Fate::Caught } else { trial.fate };
            *fates.entry(fate).or_default() += 1;
        }
    }
    writeln!(out, "\n{} of {}", count(fates.values().sum(), "mutant"), count(sources.len() as u64 - refused, "case"))?;
    for (fate, number) in &fates {
        match fate {
            Fate::Caught | Fate::CaughtDespite(_) => writeln!(out, "{number:>8} caught"),
            Fate::Survived => writeln!(out, "{number:>8} survived"),
            Fate::Equivalent(reason) => writeln!(out, "{number:>8} equivalent: {reason}"),
            Fate::Undefined => writeln!(out, "{number:>8} undefined wherever they differ"),
            Fate::Endless => writeln!(out, "{number:>8} loop without end"),
            Fate::Invalid => writeln!(out, "{number:>8} not valid"),
        }?;
    }
    let [caught, survived] = [Fate::Caught, Fate::Survived].map(|fate| fates.get(&fate).copied().unwrap_or(0));
    if caught + survived == 0 {
        writeln!(out, "These cases have no mutant that could be caught")?;
        return Ok(Exit::Success);
    }
    let percent = 100.0 * caught as f64 / (caught + survived) as f64;
    writeln!(out, "{percent:.2}% of the valid, defined mutants that are not equivalent are caught")?;
    Ok(if percent >= args.at_least { Exit::Success } else { Exit::UnexpectedResults })
}
