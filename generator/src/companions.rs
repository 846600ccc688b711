//! The modules that complete a graphics pipeline around the stage under test.

use crate::compile::Compiled;
use crate::error::{Place, Result};
use crate::files::Library;
use crate::link::{self, Baked};
use crate::render::Scope;
use crate::templates::{Finder, Request};
use cts_gen_model::{Module, Stage, Version};
use std::sync::OnceLock;
use tera::Tera;

const TEMPLATE: &str = "companion.spvasm";

/// Each is built once, on first use.
#[derive(Default)]
pub struct Companions([OnceLock<Result<Module>>; Stage::ALL.len()]);

impl Companions {
    pub fn around(&self, tested: Stage, library: &Library, tera: &Tera) -> Result<Vec<Module>> {
        let stages: &[Stage] = match tested {
            Stage::Compute | Stage::Vertex => &[],
            Stage::TessControl => &[Stage::Vertex, Stage::TessEval],
            Stage::TessEval => &[Stage::Vertex, Stage::TessControl],
            Stage::Geometry | Stage::Fragment => &[Stage::Vertex],
        };
        stages.iter().map(|&stage| self.0[stage as usize].get_or_init(|| build(stage, library, tera)).clone()).collect()
    }
}

/// They are SPIR-V 1.0, and need nothing that the stage under test does not.
fn build(stage: Stage, library: &Library, tera: &Tera) -> Result<Module> {
    let (place, version) = (Place::start_of(TEMPLATE, ""), Version(1, 0));
    let template =
        Finder { library, folders: &[] }.load(tera, &Request::File { name: TEMPLATE.into(), place: &place })?;
    let mut scope = Scope::new(tera);
    scope.set("stage", stage.name().into());
    let compiled = Compiled::new(link::link(&template.render(&scope, &place)?, version, &Baked::new())?, version)?;
    let module = compiled.to_model(&compiled.module.entry_points()[0], Vec::new());
    Ok(Module { label: Some(stage.name().into()), ..module })
}
