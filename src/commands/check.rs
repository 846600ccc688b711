use crate::exit::{Exit, Failure};
use crate::selection::Selection;
use crate::through::{self, OfflineThroughArgs, Stopped};
use crate::wording::count;
use crate::{Result, catalog};
use cts_gen_model::case::Expected;
use std::io::{self, Write};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    through: OfflineThroughArgs,
}

/// The results of one case.
struct Values {
    name: String,
    checked: u64,
    unconstrained: u64,
}

pub fn run(args: &Args) -> Result {
    let catalog = args.selection.catalog()?.through(args.through.chain());
    let (sources, errors) = catalog.sources();
    let sources = match args.selection.narrow(&catalog, sources) {
        // What the options ask for may be among the cases that did not expand.
        Err(_) if !errors.is_empty() => return Err(errors.into()),
        narrowed => narrowed?,
    };
    let strictly = args.selection.strictness.examine(&catalog, &sources).map_err(Failure::report);
    let (values, stopped) = catalog::for_each(&sources, |source| {
        let case = catalog.complete(source, &catalog.examined(source)?)?;
        let unconstrained = case.data.expected.iter().map(Expected::unconstrained).sum();
        Ok(Values { name: case.plan.name.clone(), checked: case.values_to_check(), unconstrained })
    });
    let failed = stopped.len() as u64;
    if through::conclude(errors.into_iter().map(Stopped::BadCase).chain(stopped))? != Exit::Success {
        writeln!(io::stdout(), "\n{failed} of {} failed", count(sources.len() as u64, "case"))?;
        return Ok(Exit::UnexpectedResults);
    }
    if let Err(exit) = strictly {
        return Ok(exit);
    }
    list_the_weak(&values)?;
    let checked = values.iter().map(|values| values.checked).sum();
    let (cases, values) = (count(values.len() as u64, "case"), count(checked, "value"));
    writeln!(io::stdout(), "No errors in {cases}, with {values} to check")?;
    Ok(Exit::Success)
}

/// It is no error, nor a warning: some instructions are defined for few of the inputs that are worth trying.
fn list_the_weak(cases: &[Values]) -> io::Result<()> {
    let percent = |case: &Values| (100 * case.checked).checked_div(case.checked + case.unconstrained).unwrap_or(100);
    let mut weak: Vec<_> = cases.iter().filter(|case| percent(case) < 90).collect();
    if weak.is_empty() {
        return Ok(());
    }
    weak.sort_by_key(|case| (percent(case), &case.name));
    let mut out = io::stdout().lock();
    writeln!(out, "In {}, fewer than nine values in ten are constrained:", count(weak.len() as u64, "case"))?;
    for case in weak {
        writeln!(out, "{:>5}% {}", percent(case), case.name)?;
    }
    writeln!(out)
}
