//! What the warnings need of a case's way.

use crate::expand::family::{Family, Point};
use crate::expand::scope::Scope;
use crate::plan::Planned;
use crate::render::shaders::Shader;
use crate::render::templates::Template;
use cts_gen_input::Result;
use std::sync::Arc;
use tera::Tera;

/// What a case's own text is about to be run for. It may run without end.
#[derive(Clone, Copy)]
pub enum Work {
    Rendering,
    Evaluating,
}

/// The stages of a case's way, for the file at hand.
pub trait Stages {
    fn tera(&self) -> &Tera;
    fn template(&self, family: &Family, scope: &Scope) -> Result<Arc<Template>>;
    fn shaders(&self, family: &Family, scope: &Scope) -> Result<Vec<Shader>>;
    fn plan(&self, family: &Family, name: &str, point: &Point) -> Result<Planned>;
    /// Does `task` within the limits for its kind of work.
    fn guarded<T>(&self, family: &Family, name: &str, work: Work, task: impl FnOnce() -> T) -> T;

    fn template_at(&self, family: &Family, name: &str, point: &Point) -> Option<Arc<Template>> {
        self.guarded(family, name, Work::Rendering, || self.template(family, &family.scope(self.tera(), point)?)).ok()
    }
}
