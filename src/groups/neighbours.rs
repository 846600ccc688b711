//! The cases that did not fail, against which a rule is judged. Building a module takes milliseconds, so only a sample
//! is built, most densely beside the failures.

use super::case::Case;
use super::traits::{self, Trait};
use crate::catalog::Catalog;
use crate::shaders::ShaderArgs;
use cts_gen_generator::Source;
use cts_gen_model::{Random, Status};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// The most cases that are built: of a failure's own subject, of its entry, of its suite, and of the rest.
const SAMPLES: [usize; 4] = [1500, 1000, 600, 400];
/// A few failures get a smaller sample, so that a short run stays short.
const SAMPLES_PER_FAILURE: usize = 6;
const LEAST_SAMPLE: usize = 48;
/// A case that was not run might have failed. Without these, a rerun of failures would have nothing to part them.
const WEIGHT_IF_NOT_RUN: f64 = 0.5;
/// Fewer of a user's cases cannot show what is rare in a module, so the built-in suite stands in for so many.
const LEAST_BACKGROUND: usize = 1000;

/// Cases that each stand for `weight` others.
pub(super) struct Stratum {
    pub(super) weight: f64,
    pub(super) cases: Vec<BTreeSet<Trait>>,
}

pub(super) fn sample(catalog: &Catalog, all: &[Case], failures: &[&Case]) -> Vec<Stratum> {
    let subjects: HashSet<_> = failures.iter().map(|case| case.subject()).collect();
    let entries: HashSet<_> = failures.iter().map(|case| &case.entry).collect();
    let suites: HashSet<_> = failures.iter().map(|case| case.suite()).collect();
    let mut strata = BTreeMap::<(usize, bool), Vec<&Source>>::new();
    for case in all.iter().filter(|case| case.outcome.is_none_or(|outcome| outcome.status == Status::Pass)) {
        // A user's shader takes a search to build.
        let Some(source) = case.source.filter(|source| !catalog.is_own_shader(source)) else { continue };
        let nearness =
            [subjects.contains(&case.subject()), entries.contains(&case.entry), suites.contains(case.suite())];
        let distance = nearness.iter().position(|is_near| *is_near).unwrap_or(nearness.len());
        strata.entry((distance, case.outcome.is_some())).or_default().push(source);
    }
    let size = |distance: usize| (failures.len() * SAMPLES_PER_FAILURE).clamp(LEAST_SAMPLE, SAMPLES[distance]);
    let build = |((distance, was_run), sources)| stratum(catalog, sources, size(distance), was_run);
    let mut strata: Vec<_> = strata.into_iter().map(build).collect();
    if !catalog.is_built_in()
        && all.iter().filter(|case| case.outcome.is_some()).count() < LEAST_BACKGROUND
        && let Ok(built_in) = Catalog::open(&[], &ShaderArgs::default())
    {
        let sources = built_in.sources().0;
        let mut background = stratum(&built_in, sources.iter().collect(), size(SAMPLES.len() - 1), false);
        background.weight *= LEAST_BACKGROUND as f64 / sources.len() as f64;
        strata.push(background);
    }
    strata
}

/// The names decide which are taken, so that two runs take the same.
fn stratum(catalog: &Catalog, mut sources: Vec<&Source>, size: usize, was_run: bool) -> Stratum {
    sources.sort_by_cached_key(|source| Random::from_text(&source.name).bits());
    let taken = &sources[..size.min(sources.len())];
    // A user's case that was left out may be one whose template runs away, which would end the command.
    let traits = if was_run || catalog.is_built_in() { traits::of_case } else { traits::of_entry };
    let weight = if was_run { 1.0 } else { WEIGHT_IF_NOT_RUN };
    Stratum {
        weight: weight * sources.len() as f64 / taken.len().max(1) as f64,
        cases: taken.par_iter().map(|source| traits(catalog, source)).collect(),
    }
}
