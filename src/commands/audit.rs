use crate::exit::{Exit, Failure};
use crate::selection::Selection;
use crate::wording::count;
use crate::{Result, catalog};
use cts_gen_analysis::Fate;
use cts_gen_analysis::audit::{Trial, audit, audit_structure};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The share of the mutants, in percent, that must be caught for exit code 0
    #[arg(long, value_name = "PERCENT", default_value_t = 99.0)]
    at_least: f64,
    /// Make only the mistakes of whole programs: in branches, phis, loads, layouts, barriers, descriptors, images and interfaces
    #[arg(long)]
    programs: bool,
    /// Also write each mutant to FILE, with its case, the compiler's bug that it stands for and its verdict
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: &Args) -> Result {
    let catalog = args.selection.catalog()?;
    let sources = args.selection.sources(&catalog)?;
    // An audit takes minutes, so a path that cannot be written is found first.
    let create = |path| File::create(path).map(|file| (path, file)).map_err(Failure::writing(path));
    let csv = args.csv.as_deref().map(create).transpose()?;
    let audit = if args.programs { audit_structure } else { audit };
    let (audits, errors) = catalog::for_each(&sources, |source| Ok(audit(&catalog.case(source)?)));
    if !errors.is_empty() {
        return Err(errors.into());
    }
    if let Some((path, file)) = csv {
        let cases = sources.iter().zip(&audits);
        let trials = cases.flat_map(|(source, trials)| trials.iter().flatten().map(|trial| (&*source.name, trial)));
        write_csv(file, trials).map_err(Failure::writing(path))?;
    }
    let (mut out, mut fates, mut refused) = (io::stdout().lock(), BTreeMap::<Fate, u64>::new(), 0);
    let mut structural = BTreeMap::<Fate, u64>::new();
    for (source, trials) in sources.iter().zip(audits) {
        if let Err(error) = &trials {
            refused += 1;
            writeln!(out, "Not audited {}: {error}", source.name)?;
        }
        for trial in trials.into_iter().flatten() {
            match trial.fate {
                Fate::Survived => writeln!(out, "Survived {}: {}", source.name, trial.fault)?,
                Fate::CaughtDespite(reason) => {
                    writeln!(out, "Refuted {}: {} is caught, though {reason}", source.name, trial.fault)?
                }
                _ => {}
            }
            *fates.entry(trial.fate).or_default() += 1;
            if trial.is_structural {
                *structural.entry(trial.fate).or_default() += 1;
            }
        }
    }
    writeln!(out, "\n{} of {}", count(fates.values().sum(), "mutant"), count(sources.len() as u64 - refused, "case"))?;
    for (fate, number) in &fates {
        match fate {
            Fate::Caught => writeln!(out, "{number:>8} caught"),
            Fate::CaughtDespite(reason) => writeln!(out, "{number:>8} refuted the rule that {reason}"),
            Fate::Survived => writeln!(out, "{number:>8} survived"),
            Fate::Equivalent(reason) => writeln!(out, "{number:>8} equivalent: {reason}"),
            Fate::Undefined => writeln!(out, "{number:>8} undefined wherever they differ"),
            Fate::Endless => writeln!(out, "{number:>8} loop without end"),
            Fate::Invalid => writeln!(out, "{number:>8} not valid"),
        }?;
    }
    match percent_caught(&fates) {
        Some(percent) => {
            writeln!(out, "{percent:.2}% of the valid, defined mutants that are not equivalent are caught")
        }
        None => writeln!(out, "These cases have no mutant that could be caught"),
    }?;
    let share = percent_caught(&structural);
    if let Some(percent) = share {
        let [caught, survived] = caught_and_survived(&structural);
        writeln!(
            out,
            "{percent:.2}% of those that are mistakes of whole programs: {caught} caught, {survived} survived"
        )?;
    }
    // The instructions' mutants are many, and must not hide a low share of the others.
    let is_passed = passes(&fates, args.at_least) && share.is_none_or(|percent| percent >= args.at_least);
    Ok(if is_passed { Exit::Success } else { Exit::UnexpectedResults })
}

fn write_csv<'a>(file: File, trials: impl Iterator<Item = (&'a str, &'a Trial)>) -> io::Result<()> {
    let mut out = csv::Writer::from_writer(file);
    out.write_record(["case", "stage", "source", "bug", "mutant", "verdict"])?;
    for (case, trial) in trials {
        let verdict = match trial.fate {
            Fate::Caught => "caught",
            Fate::CaughtDespite(_) => "refuted",
            Fate::Survived => "survived",
            Fate::Equivalent(_) => "equivalent",
            Fate::Undefined => "undefined",
            Fate::Endless => "endless",
            Fate::Invalid => "not valid",
        };
        let source = trial.source.map_or("", |source| source.name());
        out.write_record([case, trial.stage.name(), source, &trial.bug, &trial.fault, verdict])?;
    }
    out.flush()
}

fn caught_and_survived(fates: &BTreeMap<Fate, u64>) -> [u64; 2] {
    [Fate::Caught, Fate::Survived].map(|fate| fates.get(&fate).copied().unwrap_or(0))
}

fn percent_caught(fates: &BTreeMap<Fate, u64>) -> Option<f64> {
    let [caught, survived] = caught_and_survived(fates);
    (caught + survived > 0).then(|| 100.0 * caught as f64 / (caught + survived) as f64)
}

/// An audit of nothing proves nothing. A refuted rule may have set survivors aside, so the share is not to be trusted.
fn passes(fates: &BTreeMap<Fate, u64>, at_least: f64) -> bool {
    let is_refuted = fates.keys().any(|fate| matches!(fate, Fate::CaughtDespite(_)));
    !is_refuted && percent_caught(fates).is_some_and(|percent| percent >= at_least)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refuted_rule_is_no_catch_and_fails_the_audit() {
        let mut fates = BTreeMap::from([(Fate::Caught, 3), (Fate::Survived, 1)]);
        assert!(passes(&fates, 75.0) && !passes(&fates, 75.1));
        fates.insert(Fate::CaughtDespite("a wrong rule"), 4);
        assert_eq!(percent_caught(&fates), Some(75.0));
        assert!(!passes(&fates, 0.0));
    }
}
