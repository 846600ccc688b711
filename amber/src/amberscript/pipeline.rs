//! `PIPELINE` and `DERIVE_PIPELINE`.

use super::Parser;
use crate::script::{Code, Parsed, Pipeline, unsupported, within};
use crate::types::{self, AMBERSCRIPT_SCALARS};
use cts_gen_input::Result;
use cts_gen_input::limits;
use cts_gen_model::SubgroupSize;
use cts_gen_model::pipeline::{Binding, BufferRange, Descriptor, Specialization, TexelView};

/// What follows `AS`.
#[derive(Clone, Copy)]
enum Role {
    Plain(fn(BufferRange) -> Descriptor),
    Dynamic(fn(BufferRange) -> Descriptor),
    Texel(fn(TexelView) -> Descriptor),
    PushConstants,
    Image,
}

const ROLES: [(&str, Role); 13] = [
    ("storage", Role::Plain(Descriptor::StorageBuffer)),
    ("uniform", Role::Plain(Descriptor::UniformBuffer)),
    ("storage_dynamic", Role::Dynamic(Descriptor::StorageBuffer)),
    ("uniform_dynamic", Role::Dynamic(Descriptor::UniformBuffer)),
    ("storage_texel_buffer", Role::Texel(Descriptor::StorageTexelBuffer)),
    ("uniform_texel_buffer", Role::Texel(Descriptor::UniformTexelBuffer)),
    ("push_constant", Role::PushConstants),
    ("storage_image", Role::Image),
    ("sampled_image", Role::Image),
    ("combined_image_sampler", Role::Image),
    ("color", Role::Image),
    ("depth_stencil", Role::Image),
    ("resolve", Role::Image),
];

impl<'a> Parser<'a> {
    pub(super) fn pipeline(&mut self) -> Parsed {
        let kinds = [("compute", None), ("graphics", Some("graphics pipelines")), ("raytracing", Some("ray tracing"))];
        if let Some(other) = self.lexer.choose("the kind of pipeline", &kinds)? {
            return unsupported(other);
        }
        let name = self.pipelines.fresh(&mut self.lexer)?;
        self.pipeline_body(name, Pipeline::new(self.lexer.place()))
    }

    pub(super) fn derived_pipeline(&mut self) -> Parsed {
        let name = self.pipelines.fresh(&mut self.lexer)?;
        let place = self.lexer.place();
        self.lexer.keyword("FROM")?;
        let parent = &mut self.script.pipelines[*self.pipelines.find(&mut self.lexer)?];
        parent.is_parent = true;
        let derived = Pipeline { place, is_parent: false, ..parent.clone() };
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
                // Amber takes it here too, to no effect.
                "FRAMEBUFFER_SIZE" => {
                    self.lexer.count("a width")?;
                    self.lexer.count("a height")?;
                }
                _ => {
                    let known = ["ATTACH", "BIND", "SHADER_OPTIMIZATION", "SUBGROUP", "END"];
                    return Err(self.lexer.not_one_of("a statement of a compute pipeline", known).into());
                }
            }
            self.lexer.end_line()?;
            let settings = pipeline.bindings.len() + pipeline.specialization.len() + pipeline.optimizations.len();
            within(limits::SCRIPT_PARTS, settings, "settings in a pipeline", &pipeline.place)?;
        }
        let index = self.script.add_pipeline(pipeline)?;
        self.pipelines.all.insert(name, index);
        Ok(())
    }

    /// Notes a setting of the pipeline's own block, where a later one undoes an earlier.
    fn settle(&mut self, setting: String) {
        if self.settings.contains(&setting) {
            let message = format!("the pipeline sets {setting} again, so the earlier one has no effect");
            self.script.warnings.push(self.lexer.place().warning(message));
        }
        self.settings.insert(setting);
    }

    /// A derived pipeline that attaches another shader keeps its parent's entry point and specialization.
    fn attach(&mut self, pipeline: &mut Pipeline) -> Parsed {
        let shader = *self.shaders.find(&mut self.lexer)?;
        if let Code::Unsupported(what) = &self.script.shaders[shader].code {
            return unsupported(what);
        }
        self.settle("its shader".into());
        pipeline.shader = Some(shader);
        while !self.lexer.at_line_end() {
            match self.lexer.take() {
                "TYPE" => self.lexer.keyword("compute")?,
                "ENTRY_POINT" => pipeline.entry_point = self.lexer.name("the name of an entry point")?.into(),
                "SPECIALIZE" => {
                    let constant = self.specialization()?;
                    self.settle(format!("SpecId {}", constant.id));
                    pipeline.specialization.retain(|other| other.id != constant.id);
                    pipeline.specialization.push(constant);
                    within(limits::SCRIPT_PARTS, pipeline.specialization.len(), "constants", &pipeline.place)?;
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
    fn attached_shader(&mut self, pipeline: &Pipeline) -> Result<()> {
        if pipeline.shader != Some(*self.shaders.find(&mut self.lexer)?) {
            return Err(self.lexer.error("this shader is not attached to the pipeline"));
        }
        Ok(())
    }

    fn optimizations(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        let start = self.lexer.place();
        self.attached_shader(pipeline)?;
        self.settle("SHADER_OPTIMIZATION".into());
        pipeline.optimizations.clear();
        while self.lexer.within_block(&start)? {
            pipeline.optimizations.push(self.lexer.take().into());
        }
        Ok(())
    }

    fn subgroups(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        let start = self.lexer.place();
        self.attached_shader(pipeline)?;
        let (lexer, subgroups) = (&mut self.lexer, &mut pipeline.subgroups);
        let switch = [("on", true), ("off", false)];
        while lexer.within_block(&start)? {
            match lexer.take() {
                "FULLY_POPULATED" => subgroups.are_full = lexer.choose("on or off", &switch)?,
                "VARYING_SIZE" => subgroups.may_vary = lexer.choose("on or off", &switch)?,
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

    fn bind(&mut self, pipeline: &mut Pipeline) -> Parsed {
        let place = self.lexer.place();
        let is_array = self.lexer.choose("BUFFER or BUFFER_ARRAY", &[("BUFFER", false), ("BUFFER_ARRAY", true)])?;
        let mut buffers = vec![self.buffers.find(&mut self.lexer)?.clone()];
        while is_array && !["AS", ""].contains(&self.lexer.peek().text) {
            buffers.push(self.buffers.find(&mut self.lexer)?.clone());
        }
        if self.lexer.accept("KERNEL") {
            return unsupported("shaders in OpenCL C");
        }
        self.lexer.keyword("AS")?;
        let role = self.lexer.choose("the kind of binding", &ROLES)?;
        let mut ranges: Vec<_> = buffers.iter().map(|(buffer, _)| BufferRange::whole(*buffer)).collect();
        let ((set, binding), descriptors): (_, Vec<Descriptor>) = match role {
            Role::Image => return unsupported("images"),
            Role::PushConstants if is_array => return Err(self.lexer.error("push constants are one buffer").into()),
            Role::PushConstants => {
                self.settle("its push constants".into());
                pipeline.push_constants = Some(buffers[0].0);
                return Ok(());
            }
            Role::Plain(descriptor) | Role::Dynamic(descriptor) => {
                let slot = self.slot()?;
                self.read_ranges(matches!(role, Role::Dynamic(_)), &mut ranges)?;
                (slot, ranges.into_iter().map(descriptor).collect())
            }
            Role::Texel(descriptor) => {
                let slot = self.slot()?;
                let formats: Option<Vec<String>> = buffers.into_iter().map(|(_, format)| format).collect();
                let formats =
                    formats.ok_or_else(|| place.error("a texel buffer holds scalars, vectors or a format"))?;
                let views = ranges.into_iter().zip(formats).map(|(range, format)| TexelView { range, format });
                (slot, views.map(descriptor).collect())
            }
        };
        self.settle(format!("binding {binding} of set {set}"));
        pipeline.bindings.retain(|(other, _)| other.slot() != (set, binding));
        let bound = |descriptor| (Binding { set, binding, descriptor }, place.clone());
        pipeline.bindings.extend(descriptors.into_iter().map(bound));
        Ok(())
    }

    /// The set and the binding.
    fn slot(&mut self) -> Parsed<(u32, u32)> {
        if self.lexer.accept("KERNEL") {
            return unsupported("shaders in OpenCL C");
        }
        self.lexer.keyword("DESCRIPTOR_SET")?;
        let set = self.lexer.count("the number of a set")?;
        self.lexer.keyword("BINDING")?;
        Ok((set, self.lexer.count("the number of a binding")?))
    }

    /// Each keyword is followed by a number for every buffer.
    fn read_ranges(&mut self, is_dynamic: bool, ranges: &mut [BufferRange]) -> Result<()> {
        let lexer = &mut self.lexer;
        if is_dynamic {
            lexer.keyword("OFFSET")?;
            for range in ranges.iter_mut() {
                range.dynamic_offset = Some(lexer.count("an offset for each buffer")?);
            }
        }
        if lexer.accept("DESCRIPTOR_OFFSET") {
            for range in ranges.iter_mut() {
                range.offset = lexer.count("an offset for each buffer")? as usize;
            }
        }
        if lexer.accept("DESCRIPTOR_RANGE") {
            for range in ranges {
                let is_whole_size = lexer.accept("-1") || lexer.accept(&u64::MAX.to_string());
                if !is_whole_size {
                    range.size = Some(lexer.count("a range for each buffer")? as usize);
                }
            }
        }
        Ok(())
    }
}
