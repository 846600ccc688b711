//! `PIPELINE` and `DERIVE_PIPELINE`.

use super::{Parser, STAGES};
use crate::script::{Attached, Code, Parsed, Pipeline, unsupported, within};
use crate::state::Drawing;
use crate::types::{self, AMBERSCRIPT_SCALARS};
use cts_gen_input::Result;
use cts_gen_input::limits;
use cts_gen_model::SubgroupSize;
use cts_gen_model::pipeline::{Specialization, Stage};

const STATEMENTS: [&str; 14] = [
    "ATTACH",
    "BIND",
    "BLEND",
    "DEPTH",
    "END",
    "FRAMEBUFFER_SIZE",
    "INDEX_DATA",
    "PATCH_CONTROL_POINTS",
    "POLYGON_MODE",
    "SHADER_OPTIMIZATION",
    "STENCIL",
    "SUBGROUP",
    "VERTEX_DATA",
    "VIEWPORT",
];

impl<'a> Parser<'a> {
    pub(super) fn pipeline(&mut self) -> Parsed {
        if self.lexer.accept("raytracing") {
            return unsupported("ray tracing");
        }
        let is_graphics = self.lexer.choose("the kind of pipeline", &[("compute", false), ("graphics", true)])?;
        let name = self.pipelines.fresh(&mut self.lexer)?;
        self.pipeline_body(name, Pipeline { is_graphics, ..Pipeline::new(self.lexer.place()) })
    }

    pub(super) fn derived_pipeline(&mut self) -> Parsed {
        let name = self.pipelines.fresh(&mut self.lexer)?;
        let place = self.lexer.place();
        self.lexer.keyword("FROM")?;
        let parent = &mut self.script.pipelines[*self.pipelines.find(&mut self.lexer)?];
        parent.is_parent = true;
        let mut derived = Pipeline { place, is_parent: false, ..parent.clone() };
        // As in Amber, neither of these is inherited.
        derived.drawing.graphics.resolves.clear();
        derived.drawing.clear = Drawing::default().clear;
        self.pipeline_body(name, derived)
    }

    fn pipeline_body(&mut self, name: &'a str, mut pipeline: Pipeline) -> Parsed {
        self.lexer.end_line()?;
        self.settings.clear();
        while self.lexer.within_block(&pipeline.place)? {
            match self.lexer.take() {
                "ATTACH" => self.attach(&mut pipeline)?,
                "BIND" => self.bind(&mut pipeline)?,
                "SHADER_OPTIMIZATION" => self.optimizations(&mut pipeline)?,
                "SUBGROUP" => self.subgroups(&mut pipeline)?,
                "SET" | "COMPILE_OPTIONS" => return unsupported("shaders in OpenCL C"),
                keyword if self.drawing_statement(keyword, &mut pipeline.drawing)? => {}
                _ => return Err(self.lexer.not_one_of("a statement of a pipeline", STATEMENTS).into()),
            }
            self.lexer.end_line()?;
            let of_stages = pipeline.stages.iter().map(|one| one.specialization.len() + one.optimizations.len());
            let of_drawing = pipeline.drawing.graphics.attributes.len() + pipeline.drawing.attachments().count();
            let settings = pipeline.bindings.len() + of_stages.sum::<usize>() + of_drawing;
            within(limits::SCRIPT_PARTS, settings, "settings in a pipeline", &pipeline.place)?;
        }
        self.script.size_attachments(&pipeline.drawing, &pipeline.place)?;
        let index = self.script.add_pipeline(pipeline)?;
        self.pipelines.all.insert(name, index);
        Ok(())
    }

    /// Notes a setting of the pipeline's own block, where a later one undoes an earlier.
    pub(super) fn settle(&mut self, setting: String) {
        if self.settings.contains(&setting) {
            let message = format!("the pipeline sets {setting} again, so the earlier one has no effect");
            self.script.warnings.push(self.lexer.place().warning(message));
        }
        self.settings.insert(setting);
    }

    fn attach(&mut self, pipeline: &mut Pipeline) -> Parsed {
        let shader = *self.shaders.find(&mut self.lexer)?;
        if let Code::Unsupported(what) = &self.script.shaders[shader].code {
            return unsupported(what);
        }
        let stage = match self.script.shaders[shader].stage {
            _ if self.lexer.accept("TYPE") => self.lexer.choose("a shader stage", &STAGES)?,
            Some(stage) => stage,
            None if pipeline.is_graphics => return Err(self.lexer.error("a multi shader needs a TYPE here").into()),
            None => Stage::Compute,
        };
        if pipeline.is_graphics == (stage == Stage::Compute) {
            let kind = if pipeline.is_graphics { "graphics" } else { "compute" };
            return Err(self.lexer.error(format!("a {kind} pipeline cannot have a {} shader", stage.name())).into());
        }
        self.settle(if pipeline.is_graphics { format!("its {} shader", stage.name()) } else { "its shader".into() });
        let (place, attached) = (pipeline.place.clone(), pipeline.attach(shader, stage));
        while !self.lexer.at_line_end() {
            match self.lexer.take() {
                "ENTRY_POINT" => attached.entry_point = self.lexer.name("the name of an entry point")?.into(),
                "SPECIALIZE" => {
                    let constant = self.specialization()?;
                    self.settle(of_stage(format!("SpecId {}", constant.id), stage));
                    attached.specialization.retain(|other| other.id != constant.id);
                    attached.specialization.push(constant);
                    within(limits::SCRIPT_PARTS, attached.specialization.len(), "constants", &place)?;
                }
                _ => return Err(self.lexer.not_one_of("a setting", ["TYPE", "ENTRY_POINT", "SPECIALIZE"]).into()),
            }
        }
        Ok(())
    }

    fn specialization(&mut self) -> Result<Specialization> {
        let id = self.lexer.count("a SpecId")?;
        self.lexer.keyword("AS")?;
        let numeric = types::of_amberscript(self.lexer.take()).and_then(|of| types::numeric_in(&of));
        let numeric = numeric.filter(|numeric| numeric.components == 1);
        let scalars = AMBERSCRIPT_SCALARS.iter().map(|(name, _)| name);
        let scalar = numeric.ok_or_else(|| self.lexer.not_one_of("a scalar type", scalars))?.scalar;
        Ok(Specialization { id, scalar, bits: self.lexer.value_of(scalar)?.bits(scalar) })
    }

    /// Reads the name of the shader that a block of settings is for.
    fn attached_shader<'p>(&mut self, pipeline: &'p mut Pipeline) -> Result<&'p mut Attached> {
        let shader = *self.shaders.find(&mut self.lexer)?;
        let attached = pipeline.stages.iter_mut().find(|attached| attached.shader == shader);
        attached.ok_or_else(|| self.lexer.error("this shader is not attached to the pipeline"))
    }

    fn optimizations(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        let start = self.lexer.place();
        let attached = self.attached_shader(pipeline)?;
        self.settle(of_stage("SHADER_OPTIMIZATION".into(), attached.stage));
        attached.optimizations.clear();
        while self.lexer.within_block(&start)? {
            attached.optimizations.push(self.lexer.take().into());
        }
        Ok(())
    }

    fn subgroups(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        let start = self.lexer.place();
        self.attached_shader(pipeline)?;
        let (lexer, subgroups) = (&mut self.lexer, &mut pipeline.subgroups);
        while lexer.within_block(&start)? {
            match lexer.take() {
                "FULLY_POPULATED" => subgroups.are_full = lexer.switch()?,
                "VARYING_SIZE" => subgroups.may_vary = lexer.switch()?,
                "REQUIRED_SIZE" if lexer.accept("MIN") => subgroups.size = Some(SubgroupSize::Smallest),
                "REQUIRED_SIZE" if lexer.accept("MAX") => subgroups.size = Some(SubgroupSize::Largest),
                "REQUIRED_SIZE" => match lexer.count("MIN, MAX or a size")? {
                    size if size.is_power_of_two() && size <= 128 => subgroups.size = Some(SubgroupSize::Exactly(size)),
                    _ => return Err(lexer.error("a subgroup's size is a power of two, up to 128")),
                },
                _ => return Err(lexer.not_one_of("a setting", ["FULLY_POPULATED", "VARYING_SIZE", "REQUIRED_SIZE"])),
            }
        }
        // VUID-VkPipelineShaderStageCreateInfo-pNext-02754
        if subgroups.may_vary && subgroups.size.is_some() {
            return Err(start.error("a subgroup's size cannot both vary and be required"));
        }
        Ok(())
    }
}

fn of_stage(setting: String, stage: Stage) -> String {
    if stage == Stage::Compute { setting } else { format!("{setting} of its {} shader", stage.name()) }
}
