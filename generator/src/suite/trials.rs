//! Cases with the key `search`: from one source to a source for each trial.

use super::{Source, Suite};
use crate::inputs::trace::Probe;
use crate::inputs::trial::Trial;
use crate::search::{self, Best, Subject, Tally, Unjudged};
use cts_gen_input::{Error, Result};
use cts_gen_model::Environment;
use std::sync::{Arc, PoisonError};

#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Found {
    /// The case with each trial's inputs. The best comes first.
    pub trials: Vec<Source>,
    pub blocks_reached: usize,
    pub blocks: usize,
    pub tally: Tally,
    /// A fault of the shader's that leaves other values to check.
    pub remark: Option<Error>,
}

impl Source {
    /// The same case, whose module writes down its every step.
    #[doc(hidden)]
    pub fn traced(&self, probe: Probe) -> Self {
        Self { probe: Some(Box::new(probe)), ..self.clone() }
    }
}

impl Suite {
    /// Whether its module is a user's own, and no template's.
    #[doc(hidden)]
    pub fn has_shader(&self, source: &Source) -> bool {
        self.has_key(source, "shader")
    }

    /// Whether all of its modules are made without an outside compiler.
    #[doc(hidden)]
    pub fn has_only_templates(&self, source: &Source) -> bool {
        self.script(source).is_none() && !self.has_shader(source) && !self.has_key(source, "stages")
    }

    /// Whether its inputs are still to be found.
    #[doc(hidden)]
    pub fn needs_search(&self, source: &Source) -> bool {
        source.trial.is_none() && self.has_key(source, "search")
    }

    fn has_key(&self, source: &Source, key: &str) -> bool {
        self.script(source).is_none() && self.family(source).is_ok_and(|(_, family)| family.keys.get(key).is_some())
    }

    /// The trials that suit a device of this environment.
    #[doc(hidden)]
    pub fn search(&self, source: &Source, environment: &Environment) -> Result<Found, Unjudged> {
        let (parsed, family) = self.family(source)?;
        let with_trial = |trial: &Trial| Source { trial: Some(Arc::new(trial.clone())), ..source.clone() };
        let verify = |trial: &Trial| self.plan(&with_trial(trial))?.judged_in(environment.clone()).case().map(drop);
        let best = self.with_modules(&source.point, parsed, family, |modules, case| {
            let subject = Subject { module: &modules.tested, others: &modules.others, case, environment };
            Ok(case.seed().map_err(Unjudged::from).and_then(|seed| search::search(&subject, seed, &verify)))
        });
        let best = best.map_err(Unjudged::from).flatten();
        let Best { trials, blocks_reached, blocks, tally, remark } = best.map_err(|unjudged| match unjudged {
            Unjudged::BadCase(error) => Unjudged::BadCase(self.placed(error, source)),
            other => other,
        })?;
        Ok(Found { trials: trials.iter().map(with_trial).collect(), blocks_reached, blocks, tally, remark })
    }

    /// The source itself, or if it needs a search its best trial for no device in particular.
    #[doc(hidden)]
    pub fn settled(&self, source: &Source) -> Result<Source, Unjudged> {
        if !self.needs_search(source) {
            return Ok(source.clone());
        }
        let cell =
            self.best.lock().unwrap_or_else(PoisonError::into_inner).entry(source.name.clone()).or_default().clone();
        let best = cell.get_or_init(|| Ok(self.search(source, &Environment::default())?.trials.remove(0)));
        best.clone().map(|best| Source { probe: source.probe.clone(), ..best })
    }
}
