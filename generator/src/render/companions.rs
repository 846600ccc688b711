//! The modules that complete a graphics pipeline around the stage under test.

use super::templates::{Finder, Request};
use crate::expand::scope::Scope;
use crate::read::files::Library;
use cts_gen_input::{Place, Result};
use cts_gen_model::Version;
use cts_gen_model::pipeline::{Module, Stage};
use cts_gen_spirv::compile_fragment;
use std::sync::OnceLock;
use tera::Tera;

const TEMPLATE: &str = "companion.spvasm";

/// Each is built once, on first use.
#[derive(Default)]
pub struct Companions {
    vertex: OnceLock<Result<Module>>,
    tess_control: OnceLock<Result<Module>>,
    tess_eval: OnceLock<Result<Module>>,
}

impl Companions {
    pub fn around(&self, tested: Stage, library: &Library, tera: &Tera) -> Result<Vec<Module>> {
        let vertex = (Stage::Vertex, &self.vertex);
        let stages = match tested {
            Stage::TessControl => vec![vertex, (Stage::TessEval, &self.tess_eval)],
            Stage::TessEval => vec![vertex, (Stage::TessControl, &self.tess_control)],
            Stage::Geometry | Stage::Fragment => vec![vertex],
            _ => Vec::new(),
        };
        stages.into_iter().map(|(stage, built)| built.get_or_init(|| build(stage, library, tera)).clone()).collect()
    }
}

/// They are SPIR-V 1.0, and need nothing that the stage under test does not.
fn build(stage: Stage, library: &Library, tera: &Tera) -> Result<Module> {
    let (place, version) = (Place::start_of(TEMPLATE, ""), Version(1, 0));
    let template =
        Finder { library, folders: &[] }.load(tera, &Request::File { name: TEMPLATE.into(), place: &place })?;
    let mut scope = Scope::new(tera);
    scope.set("stage", stage.name().into());
    Ok(compile_fragment(&template.render(&scope, &place)?, version)?.labelled(stage.name()))
}
