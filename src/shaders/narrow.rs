//! From a wrong value to the first instruction that went wrong, by running the case again with a trace.

use super::run_each;
use crate::Result;
use crate::catalog::Catalog;
use cts_gen_generator::Source;
use cts_gen_generator::suite::{Probe, WRONG_INSTRUCTION};
use cts_gen_model::Status;
use cts_gen_model::outcome::Outcome;
use cts_gen_model::pipeline::Stage;
use cts_gen_runner::pool::Pool;

/// Where the whole trace hides the bug or takes too long, each of so many parts of the results is looked at alone.
const PARTS: usize = 8;
const HIDDEN: &str = "looking hides the bug: with every result written down, the outputs are right";
const TOO_SLOW: &str = "with every result written down, the driver takes longer than --timeout";

/// Adds what it finds to the outcome's reason and notes.
pub fn narrow(catalog: &Catalog, pool: &mut Pool<Catalog>, source: &Source, outcome: &mut Outcome) -> Result<()> {
    let Some(mismatch) = outcome.verdict.mismatches.first() else { return Ok(()) };
    if !catalog.plan(source)?.plan.modules.iter().all(|module| module.stage == Stage::Compute) {
        outcome.notes.insert(0, "only a compute shader is narrowed down to an instruction".into());
        return Ok(());
    }
    let wrong = mismatch.first.first().map(|value| (mismatch.buffer.clone(), value.index));
    let traced = |part| source.traced(Probe { wrong: wrong.clone(), part });
    let Some(whole) = run_each(pool, &[traced(None)], &|_| false)?.and_then(|mut all| all.pop()) else { return Ok(()) };
    let (mut lines, of_search) = (whole.outcome.reason.lines().map(str::to_owned), std::mem::take(&mut outcome.notes));
    match whole.outcome.status {
        _ if whole.outcome.reason.starts_with(WRONG_INSTRUCTION) => {
            outcome.reason.extend(lines.next().map(|first| format!("; {first}")));
            outcome.notes.extend(lines);
        }
        Status::Pass | Status::Timeout => {
            outcome.reason += &format!("; {}", if whole.outcome.status == Status::Pass { HIDDEN } else { TOO_SLOW });
            let parts: Vec<Source> = (0..PARTS).map(|part| traced(Some((part..part + 1, PARTS)))).collect();
            let results = run_each(pool, &parts, &|_| false)?.unwrap_or_default();
            outcome.notes.extend(seen_in_part(results.iter().map(|finished| &finished.outcome)));
        }
        Status::Fail if !whole.outcome.verdict.mismatches.is_empty() => {
            let store = wrong.and_then(|wrong| catalog.last_store(source, &wrong));
            let suspect = store.map_or("a store that should not be there".into(), |store| format!("the {store}"));
            outcome.reason += &format!("; every result that was written down is allowed, so suspect {suspect}");
        }
        _ => outcome.notes.push(format!("it is not narrowed down: with a trace, {}", whole.outcome.reason)),
    }
    outcome.notes.extend(of_search);
    Ok(())
}

/// The id of the instruction that [`narrow`] has blamed.
pub fn blamed_id(outcome: &Outcome) -> Option<String> {
    let (_, blamed) = outcome.reason.split_once(WRONG_INSTRUCTION)?;
    blamed.split(' ').nth(2).filter(|id| id.starts_with('%')).map(Into::into)
}

/// What is not looked at may be wrong before it, so this blames no instruction.
fn seen_in_part<'a>(mut outcomes: impl Iterator<Item = &'a Outcome>) -> Vec<String> {
    let Some(seen) = outcomes.find_map(|outcome| outcome.reason.strip_prefix(WRONG_INSTRUCTION)) else {
        return vec![format!("no 1/{PARTS} of the results shows a wrong one; `cts-gen reduce` needs no looking")];
    };
    format!("with 1/{PARTS} of the results written down, the fault lies at or before {seen}")
        .lines()
        .map(Into::into)
        .collect()
}
