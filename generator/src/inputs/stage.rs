//! One stage of a case's pipeline, as far as its inputs go.

use cts_gen_input::{Error, Result};
use cts_gen_model::layout::Layout;
use cts_gen_model::pipeline::Stage;
use cts_gen_spirv::{Compiled, EntryPoint, Resource, Shader};
use spirv::Word;

/// A stage of a draw beside the one under test.
#[derive(Clone)]
pub struct OtherStage {
    pub compiled: Compiled,
    pub entry: EntryPoint,
}

pub struct Reflected<'m> {
    pub compiled: &'m Compiled,
    pub shader: Shader<'m>,
    /// The variables on each binding, with their layouts.
    pub bindings: Vec<Vec<(Resource, Layout)>>,
}

impl OtherStage {
    pub fn new(compiled: Compiled) -> Result<Self> {
        match &compiled.module.entry_points()[..] {
            [only] => Ok(Self { entry: only.clone(), compiled }),
            all => Err(Error::new(format!("a module under `stages` has one entry point, and not {}", all.len()))),
        }
    }

    pub fn stage(&self) -> Stage {
        self.entry.stage().unwrap_or(Stage::Compute)
    }
}

impl Reflected<'_> {
    pub fn stage(&self) -> Stage {
        self.shader.entry.stage().unwrap_or(Stage::Compute)
    }

    /// What a case may call an Input or Output variable, with the best first.
    pub fn names_of(&self, variable: Word) -> Vec<String> {
        let id = Some(self.compiled.names.name(variable)).filter(|id| id.contains(char::is_alphabetic));
        let given = self.compiled.module.debug_name(variable, None);
        given.into_iter().chain(id).map(str::to_owned).collect()
    }
}
