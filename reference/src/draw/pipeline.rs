//! One way through a draw: which stages run, and what their stores and faults add up to.

use super::Liberties;
use crate::Error;
use crate::context::Context;
use crate::execution::{Bound, Buffer, Execution, Results};
use crate::image::texel;
use crate::machine::{self, Feed, Finished, Invocations, Written, Yield};
use cts_gen_model::Column;
use cts_gen_model::graphics::Graphics;
use cts_gen_model::pipeline::Stage;
use cts_gen_spirv::Resource;

pub(super) struct Pipeline<'a> {
    stages: &'a [&'a Context<'a>],
    pub execution: &'a Execution,
    pub graphics: &'a Graphics,
    pub liberties: Liberties,
    pub results: Results,
}

impl<'a> Pipeline<'a> {
    pub fn new(
        stages: &'a [&'a Context<'a>],
        execution: &'a Execution,
        graphics: &'a Graphics,
        liberties: Liberties,
    ) -> Self {
        let untouched = |(index, buffer): (usize, &Buffer)| {
            let is_attachment = graphics.colors.iter().any(|attachment| attachment.buffer == index);
            let values = match buffer.picture.as_ref().filter(|_| is_attachment) {
                Some(picture) => {
                    let fields = (0..buffer.layout.element.len()).cycle().zip(&buffer.values);
                    fields.map(|(field, value)| texel::kept(&picture.image.format, field, *value)).collect()
                }
                None => Column::Exact(buffer.values.clone()),
            };
            buffer.is_written.then(|| Written { values, stored: vec![false; buffer.values.len()] })
        };
        let buffers = execution.buffers.iter().enumerate().map(untouched).collect();
        Self { stages, execution, graphics, liberties, results: Results { buffers, ..Results::default() } }
    }

    pub fn stage(&self, stage: Stage) -> Option<&'a Context<'a>> {
        self.stages.iter().copied().find(|context| context.shader.entry.stage() == Some(stage))
    }

    pub fn run(mut self) -> Result<Results, Error> {
        self.refuse_shared_stores()?;
        let triangles = match self.execution.invocations {
            Invocations::Workgroups(groups) => self.meshes(groups)?,
            Invocations::Rows(vertices) => self.vertex_stages(vertices)?,
        };
        if let Some(fragment) = self.stage(Stage::Fragment).filter(|_| self.results.undefined.is_empty()) {
            self.shade(fragment, &triangles)?;
        }
        Ok(self.results)
    }

    fn users(&self, bound: Bound) -> impl Iterator<Item = Stage> {
        let is_there =
            move |resource: &Resource| bound == Bound::Descriptor { set: resource.set, binding: resource.binding };
        let uses = move |context: &&&Context| {
            context.shader.resources().iter().any(|one| one.kind.is_storage() && is_there(one))
        };
        self.stages.iter().filter(uses).filter_map(|context| context.shader.entry.stage())
    }

    /// Nothing orders the stages' accesses to memory, but for those to a few that feed each other.
    fn refuse_shared_stores(&self) -> Result<(), Error> {
        let mut written = self.execution.buffers.iter().filter(|buffer| buffer.is_written);
        match written.find(|buffer| self.users(buffer.bound).nth(1).is_some()) {
            Some(buffer) => Err(Error::OrderDependent(format!("two stages use {}, which is written", buffer.name))),
            None => Ok(()),
        }
    }

    pub fn has_stores(&self, stage: Stage) -> bool {
        self.execution
            .buffers
            .iter()
            .any(|buffer| buffer.is_written && self.users(buffer.bound).any(|user| user == stage))
    }

    /// Messages name the stage, as its ids are its own.
    pub fn run_stage(&mut self, context: &Context, invocations: Invocations, feed: &Feed) -> Result<Vec<Yield>, Error> {
        let stage = context.shader.entry.stage().unwrap_or(Stage::Compute);
        if matches!(invocations, Invocations::Rows(0) | Invocations::Workgroups([0, ..]))
            || !self.results.undefined.is_empty()
        {
            return Ok(Vec::new());
        }
        let step_limit = self.execution.step_limit.saturating_sub(self.results.steps);
        let execution = Execution { invocations, graphics: None, step_limit, ..self.execution.clone() };
        let Finished { results, yields, .. } =
            machine::run(context, &execution, Some(feed)).map_err(|error| error.in_stage(stage))?;
        for (index, written) in results.buffers.into_iter().enumerate() {
            if self.users(execution.buffers[index].bound).any(|user| user == stage) {
                self.results.buffers[index] = written;
            }
        }
        if execution.survey.is_some_and(|survey| survey.stage == stage) {
            self.results.findings = results.findings;
        }
        self.results.steps += results.steps;
        self.results.has_strayed |= results.has_strayed;
        if !results.undefined.is_empty() && !execution.is_lenient {
            self.results.detail = format!("{}{}", results.detail, Error::stage_note(stage));
            self.results.undefined = results.undefined;
        }
        Ok(yields)
    }
}
