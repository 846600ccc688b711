//! Runs the machine until it learns nothing new. Nearly every shader takes one pass.

use super::choice::Choices;
use super::matrix::Mapping;
use super::message::Messages;
use super::region::Written;
use super::robust::Strays;
use super::{Feed, Functions, Machine, Yield};
use crate::Error;
use crate::context::Context;
use crate::error::is_unsure;
use crate::execution::{Execution, Results, Seating};
use crate::survey::Findings;
use cts_gen_model::{Allowed, Column};
use spirv::BuiltIn;

/// The most ways of one invocation through branches that are not decided.
const MAX_WAYS: usize = 16;
const MAX_ROUNDS: usize = 8;

/// What a pass has found that bears on instructions before it.
#[derive(Default)]
pub(super) struct Hindsight {
    pub choices: Choices,
    pub strays: Strays,
    pub messages: Messages,
    pub mapping: Mapping,
    pub findings: Findings,
}

/// What one pass, or several together, have given.
pub(super) struct Pass {
    pub results: Results,
    pub yields: Vec<Yield>,
    /// The first built-in that was loaded, and whose value is not known here.
    pub unmodelled: Option<BuiltIn>,
    /// It may go away once the messages have been handed over.
    pub race: Option<Error>,
}

pub(crate) struct Finished {
    pub results: Results,
    /// Of a stage of a draw.
    pub yields: Vec<Yield>,
    /// The built-in that is not modelled, if the evaluation hangs on one.
    pub decisive: Option<BuiltIn>,
}

pub(crate) fn run(context: &Context, execution: &Execution, feed: Option<&Feed>) -> Result<Finished, Error> {
    let mut finished = run_with(Mapping::Runs, context, (execution, feed))?;
    let results = &mut finished.results;
    if context.module.has_cooperative_matrices() && !matches!(execution.seating, Seating::Unknown) {
        let other = run_with(Mapping::Doubled, context, (execution, feed))?.results;
        for (own, other) in results.buffers.iter_mut().flatten().zip(other.buffers.iter().flatten()) {
            // Two mappings do not show which other values a third would change.
            if !own.values.iter().zip(other.values.iter()).all(|(a, b)| a.is_subset_of(&b) && b.is_subset_of(&a)) {
                own.values = Column::repeat(Allowed::Any, own.values.len());
            }
        }
        results.findings.work += other.findings.work;
        if results.undefined.is_empty() {
            (results.undefined, results.detail) = (other.undefined, other.detail);
        }
    }
    Ok(finished)
}

fn run_with(mapping: Mapping, context: &Context, work: (&Execution, Option<&Feed>)) -> Result<Finished, Error> {
    let (functions, mut hindsight) = (Functions::of(context.module), Hindsight { mapping, ..Hindsight::default() });
    for _ in 0..MAX_ROUNDS {
        let known = (hindsight.choices.count, hindsight.strays.clone(), hindsight.messages.clone());
        let mut all = Machine::new(context, &functions, work, &mut hindsight)?.run()?;
        let mut ways = 1;
        while hindsight.choices.advance() && ways < MAX_WAYS {
            all.join(Machine::new(context, &functions, work, &mut hindsight)?.run()?);
            ways += 1;
        }
        hindsight.choices.restart();
        if known.0 == hindsight.choices.count && known.1 == hindsight.strays && known.2 == hindsight.messages {
            return all.finish(hindsight);
        }
    }
    Err(Error::OrderDependent(format!("what invocations pass on to each other is not settled in {MAX_ROUNDS} rounds")))
}

impl Pass {
    fn join(&mut self, other: Self) {
        self.results.join(other.results);
        self.yields.iter_mut().zip(other.yields).for_each(|(own, more)| own.join(more));
        self.unmodelled = self.unmodelled.or(other.unmodelled);
    }

    fn finish(mut self, hindsight: Hindsight) -> Result<Finished, Error> {
        let results = &mut self.results;
        results.findings = hindsight.findings;
        if let Some(race) = self.race.filter(|_| results.unexplained.is_none()) {
            return Err(race);
        }
        for (invocation, undefined) in hindsight.choices.refused {
            if results.undefined.keys().next().is_none_or(|first| invocation < *first) {
                results.detail.clear();
            }
            results.undefined.entry(invocation).or_insert(undefined);
        }
        for region in hindsight.strays.spoiled {
            if let Some(Some(written)) = results.buffers.get_mut(region) {
                written.values = Column::repeat(Allowed::Any, written.values.len());
            }
        }
        let decisive = self.unmodelled.filter(|_| hangs_on_the_unknown(results));
        Ok(Finished { results: self.results, yields: self.yields, decisive })
    }
}

/// Whether unknown values have left nothing constrained, or have made it unclear that the behaviour is defined.
/// Otherwise they are just unconstrained. Behaviour that is surely undefined is reported as that.
fn hangs_on_the_unknown(results: &Results) -> bool {
    let has_result = |written: &Written| {
        written.values.iter().zip(&written.stored).any(|(value, stored)| *stored && !value.is_any())
    };
    match results.undefined.is_empty() {
        true => !results.buffers.iter().flatten().any(has_result),
        false => results.undefined.values().all(|undefined| is_unsure(undefined.cause)),
    }
}
