//! `--uses`: the cases whose modules meet a query. Building a module takes milliseconds, so the answers are kept.

mod cache;
mod index;

use crate::Result;
use crate::catalog::{self, Catalog};
use crate::wording::count;
use cache::Cache;
use cts_gen_generator::{Error, Source};
use cts_gen_spirv::uses::{Query, Uses};
use rayon::prelude::*;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Write};

/// With this many cases to build, the user is told why there is a wait.
const MANY: usize = 2000;

/// Those of `sources` that meet any of the queries.
pub fn keep(catalog: &Catalog, sources: Vec<Source>, queries: &[Query]) -> Result<Vec<Source>> {
    let cache = Cache::of_this_build();
    let mut index = cache.as_ref().and_then(Cache::read).unwrap_or_default();
    let keys: Vec<_> = sources.par_iter().map(|source| key(catalog, source)).collect();
    let known = index.answers(queries);
    let answers: Vec<Option<bool>> = keys.iter().map(|key| known.get(key.as_ref()?).copied()).collect();

    let unknown = sources.iter().zip(&answers).filter(|(_, answer)| answer.is_none());
    let unknown: Vec<Source> = unknown.map(|(source, _)| source.clone()).collect();
    if unknown.len() >= MANY {
        drop(writeln!(io::stderr(), "Building {} to see what they use", count(unknown.len() as u64, "case")));
    }
    let (built, errors) = catalog::for_each(&unknown, |source| Ok((key(catalog, source), uses_of(catalog, source)?)));
    let is_met = |modules: &[Uses]| modules.iter().any(|uses| queries.iter().any(|query| uses.meets(query)));
    let mut new_answers = built.iter().map(|(_, modules)| is_met(modules));

    let lasting: Vec<_> = built.iter().filter_map(|(key, modules)| Some(((*key)?, &modules[..]))).collect();
    if let Some(cache) = cache.filter(|_| !lasting.is_empty()) {
        // Another run may have added to it meanwhile.
        index = cache.read().unwrap_or(index);
        index.add(&lasting);
        cache.write(&index);
    }
    if !errors.is_empty() {
        return Err(Vec::<Error>::into(errors));
    }
    let kept =
        sources.into_iter().zip(answers).filter(|(_, answer)| answer.or_else(|| new_answers.next()) == Some(true));
    Ok(kept.map(|(source, _)| source).collect())
}

/// With the build, it decides the case's modules. A user's own shader has none, as a compiler may stand in between.
fn key(catalog: &Catalog, source: &Source) -> Option<u64> {
    let fingerprint = match catalog.is_built_in() {
        true => None,
        false if catalog.has_only_templates(source) => Some(catalog.fingerprint(source)?),
        false => return None,
    };
    Some(BuildHasherDefault::<DefaultHasher>::new().hash_one((&source.name, fingerprint)))
}

fn uses_of(catalog: &Catalog, source: &Source) -> Result<Vec<Uses>, Error> {
    let modules = catalog.plan(source)?.plan.modules;
    modules
        .iter()
        .map(|module| Uses::of(&module.words).map_err(|error| Error::new(error).in_case(&source.name)))
        .collect()
}
