//! A case's module: its constants chosen, linked, assembled and validated.

use super::settings;
use crate::inputs::baked::{BakedConstants, Host};
use crate::inputs::recipe::{CaseKeys, Recipe};
use cts_gen_input::Result;
use cts_gen_model::Environment;
use cts_gen_model::pipeline::{Specialization, Stage};
use cts_gen_spirv::{Compiled, EntryPoint, link};

pub struct Assembled<'t> {
    pub compiled: Compiled,
    pub entry: EntryPoint,
    pub constants: BakedConstants<'t>,
    /// Empty for a whole module, which takes no constants.
    fragment: &'t str,
    /// What the case itself specializes.
    stated: Vec<Specialization>,
}

impl<'t> Assembled<'t> {
    pub fn new(text: &'t str, case: CaseKeys) -> Result<Self> {
        let version = settings::version(case)?;
        let is_fragment = link::is_fragment(text);
        let fragment = if is_fragment { text } else { "" };
        let constants = BakedConstants::choose(fragment, case)?;
        let compiled = match is_fragment {
            true => Compiled::new(link::link(fragment, version, &constants.baked())?, version)?,
            false => Compiled::new(text.to_owned(), version).map_err(|error| link::blame_memory_model(error, text))?,
        };
        let entry = settings::entry_point(case, &compiled)?;
        let stated = settings::specialization(case, &compiled)?;
        Ok(Self { compiled, entry, constants, fragment, stated })
    }

    /// A kernel counts as a compute shader.
    pub fn stage(&self) -> Stage {
        self.entry.stage().unwrap_or(Stage::Compute)
    }

    pub fn specialization(&self) -> Vec<Specialization> {
        [&self.stated[..], &self.constants.specialization()].concat()
    }

    /// The same module with constants that each give some defined result.
    pub fn settle_constants(mut self, recipe: &Recipe, environment: &Environment) -> Result<Self> {
        let host = Host { compiled: &self.compiled, entry: &self.entry, stated: &self.stated, environment, recipe };
        if self.constants.replace_undefined(&host)? && self.constants.has_plain_constants() {
            let linked = link::link(self.fragment, self.compiled.module.version, &self.constants.baked())?;
            self.compiled = self.compiled.with_constants(linked)?;
        }
        Ok(self)
    }
}
