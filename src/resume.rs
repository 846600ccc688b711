//! Which results of an earlier run `--resume` keeps: those that a new run would give too.

use crate::Result;
use crate::catalog::Catalog;
use crate::exit::Failure;
use crate::expectations::Expectations;
use crate::report::RunInfo;
use crate::selection::Names;
use crate::warnings::{self, Strictness};
use crate::wording::count;
use cts_gen_model::Status;
use cts_gen_model::outcome::Outcome;
use std::path::Path;

pub struct Resume<'a> {
    pub folder: &'a Path,
    pub info: &'a RunInfo,
    pub catalog: &'a Catalog,
    pub expectations: &'a Expectations,
    pub strictness: Strictness,
}

impl Resume<'_> {
    pub fn keep(&self, earlier: &RunInfo, outcomes: Vec<Outcome>) -> Result<Vec<Outcome>> {
        self.refuse_another_run(earlier)?;
        let drops_validation = earlier.rerun.validates() && !self.info.rerun.validates();
        // All of them, since the reports also hold the results of cases that are not chosen this time.
        let sources = self.catalog.sources().0;
        let (names, mut kept, mut unproven) = (Names::of(&sources), Vec::new(), 0);
        for outcome in outcomes {
            // A case that had an error may have been mended since, and the layer may be why a case did not pass.
            if outcome.is_bad_input() || (drops_validation && outcome.observed() != Status::Pass) {
                continue;
            }
            let source = names.get(&outcome.name);
            if source.is_some_and(|one| {
                outcome.fingerprint.is_some() && outcome.fingerprint != self.catalog.fingerprint(one)
            }) {
                continue;
            }
            let Some(outcome) = self.expectations.reconsider(&outcome) else { continue };
            unproven += u64::from(source.is_some() && outcome.fingerprint.is_none());
            kept.push(outcome);
        }
        if unproven > 0 {
            let (folder, results) = (self.folder.display(), count(unproven, "result"));
            let warning =
                warnings::new(&format!("{folder}: {results} cannot show whether their cases have changed since"));
            self.strictness
                .raise(vec![warning.help("they have no `fingerprint`; leave out --resume to start again")])?;
        }
        Ok(kept)
    }

    fn refuse_another_run(&self, earlier: &RunInfo) -> Result<()> {
        let (folder, info) = (self.folder.display(), self.info);
        if !earlier.rerun.validates() && info.rerun.validates() {
            let problem =
                format!("{folder}: cannot resume with --validate, because its results are from a run without");
            return Err(Failure::with_help(problem, "leave out --resume to start again"));
        }
        if earlier.to_string() != info.to_string() {
            let problem = format!("{folder}: cannot resume, because its results are from {earlier}");
            return Err(Failure::with_help(problem, format!("this is {info}; leave out --resume to start again")));
        }
        if earlier.options != info.options {
            let problem = format!("{folder}: cannot resume with another --through or --exhaustive");
            return Err(Failure::with_help(problem, format!("its results are from the options {:?}", earlier.options)));
        }
        Ok(())
    }
}
