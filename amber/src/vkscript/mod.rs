//! Reads VkScript, which has one pipeline, and buffers that are known by their bindings.

mod buffers;
mod draw;
mod state;
mod vertices;

use crate::lexer::Lexer;
use crate::probe::Tolerances;
use crate::script::{Buffer, Code, Command, Parsed, Pipeline, Script, Shader};
use crate::{features, types};
use buffers::Slot;
use cts_gen_input::{Place, Result};
use cts_gen_model::Extent;
use cts_gen_model::case::Step;
use cts_gen_model::layout::Layout;
use cts_gen_model::pipeline::{Binding, BufferRange, Descriptor, Stage};
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::types::Rules;
use indexmap::IndexMap;

const STAGES: [(&str, Stage); 6] = [
    ("compute", Stage::Compute),
    ("vertex", Stage::Vertex),
    ("tessellation control", Stage::TessControl),
    ("tessellation evaluation", Stage::TessEval),
    ("geometry", Stage::Geometry),
    ("fragment", Stage::Fragment),
];
/// In the order in which they are read, after the shaders.
const SECTIONS: [&str; 4] = ["require", "vertex data", "indices", "test"];
const COMMANDS: [&str; 9] = ["ssbo", "uniform", "compute", "draw", "clear", "patch", "tolerance", "probe", "relative"];

struct Parser {
    script: Script,
    slots: IndexMap<(u32, u32), Slot>,
    /// Where the section of each shader begins.
    headings: Vec<Place>,
    /// What the next `compute` or `draw` runs. It has the shaders of both.
    pipeline: Pipeline,
    /// Its index as the last of those ran it, unless it has changed since.
    current: Option<usize>,
    /// The color buffer, until a command needs it.
    framebuffer: Option<Buffer>,
    depth_buffer: Option<Buffer>,
    push_constants: Vec<u8>,
    tolerances: Tolerances,
    /// The `tolerance` that no probe has used yet.
    unused_tolerance: Option<Place>,
    /// The last change to the pipeline, if nothing has run since.
    unused_change: Option<Place>,
}

pub fn parse(mut lexer: Lexer) -> Parsed<Script> {
    let mut parser = Parser {
        script: Script::default(),
        slots: IndexMap::new(),
        headings: Vec::new(),
        pipeline: Pipeline::new(lexer.place()),
        current: None,
        framebuffer: Some(Buffer::default_framebuffer(lexer.place())),
        depth_buffer: None,
        push_constants: Vec::new(),
        tolerances: Tolerances::default(),
        unused_tolerance: None,
        unused_change: None,
    };
    let mut sections = Vec::new();
    while lexer.find_token() {
        let (name, body) = lexer.section()?;
        let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
        match SECTIONS.iter().position(|known| *known == name) {
            Some(order) => sections.push((order, body)),
            None if name == "comment" => {}
            None => parser.shader(&name, &lexer, &body)?,
        }
    }
    sections.sort_by_key(|(order, _)| *order);
    for (order, mut body) in sections {
        while body.find_token() {
            match SECTIONS[order] {
                "require" => parser.requirement(&mut body)?,
                "vertex data" => parser.vertex_data(&mut body)?,
                "indices" => parser.indices(&mut body)?,
                _ => parser.command(&mut body)?,
            }
            body.end_line()?;
        }
    }
    Ok(parser.finish()?)
}

impl Parser {
    /// `heading` has just read the section's name.
    fn shader(&mut self, name: &str, heading: &Lexer, body: &Lexer) -> Result<()> {
        let (text, place) = body.remainder();
        let of_stage = |&(stage, own): &(&str, Stage)| Some((own, name.strip_prefix(stage)?.strip_prefix(" shader")?));
        let (stage, code) = match STAGES.iter().find_map(of_stage) {
            Some((stage, "")) => (stage, Code::Glsl(text.into())),
            Some((stage, " spirv")) => (stage, Code::Assembly(text.into())),
            Some((stage, " spirv hex")) => (stage, Code::hex(text, &place)?),
            Some((Stage::Vertex, " passthrough")) => (Stage::Vertex, Code::passthrough()),
            _ => {
                let languages =
                    |stage| ["", " spirv", " spirv hex"].map(|language| format!("{stage} shader{language}"));
                let others = SECTIONS.into_iter().chain(["comment", "vertex shader passthrough"]).map(String::from);
                let known = others.chain(STAGES.iter().flat_map(|(stage, _)| languages(stage)));
                return Err(heading.error(format!("there is no section [{name:.80}]")).suggest(name, known));
            }
        };
        let shader = Shader { stage: Some(stage), code, version: None, place };
        match self.pipeline.stages.iter().find(|attached| attached.stage == stage) {
            Some(earlier) => {
                let warning = self.headings[earlier.shader].warning("a later shader takes the place of this one");
                self.script.warnings.push(warning);
                (self.script.shaders[earlier.shader], self.headings[earlier.shader]) = (shader, heading.place());
            }
            None => {
                self.pipeline.attach(self.script.shaders.len(), stage);
                self.script.shaders.push(shader);
                self.headings.push(heading.place());
            }
        }
        self.pipeline.place = heading.place();
        Ok(())
    }

    fn requirement(&mut self, lexer: &mut Lexer) -> Result<()> {
        match lexer.take() {
            name @ ("framebuffer" | "depthstencil") => {
                let (format, _) = types::read_format(lexer)?;
                let buffer = Some(Buffer::of_format(name, format, lexer.place()));
                *if name == "framebuffer" { &mut self.framebuffer } else { &mut self.depth_buffer } = buffer;
            }
            "fbsize" => {
                self.pipeline.drawing.graphics.extent = [lexer.positive("a width")?, lexer.positive("a height")?]
            }
            // The run has its own timeout.
            "fence_timeout" => drop(lexer.count("a time in milliseconds")?),
            name if name.starts_with("VK_") => self.script.needs.extend(features::device_extension(name)),
            name => {
                let known = || features::features().map(|(name, _)| name);
                let need = features::feature(name).or_else(|| features::property(name));
                self.script.needs.insert(need.ok_or_else(|| lexer.not_one_of("a feature or an extension", known()))?);
            }
        }
        Ok(())
    }

    fn command(&mut self, lexer: &mut Lexer) -> Parsed {
        let keyword = lexer.take();
        let (line, place) = (lexer.line(), lexer.place());
        let steps = match keyword {
            "ssbo" => {
                let slot = self.slot(lexer, "ssbo", Descriptor::StorageBuffer)?;
                if lexer.accept("subdata") {
                    Vec::from_iter(self.write(lexer, slot, Rules::Std430)?)
                } else {
                    self.slots[slot].elements = lexer.count("subdata or a size")? as usize;
                    Vec::new()
                }
            }
            "uniform" if lexer.accept("ubo") => {
                let slot = self.slot(lexer, "ubo", Descriptor::UniformBuffer)?;
                Vec::from_iter(self.write(lexer, slot, Rules::Std140)?)
            }
            "tolerance" => {
                self.drop_tolerance();
                (self.tolerances, self.unused_tolerance) = (Tolerances::read(lexer)?, Some(place.clone()));
                Vec::new()
            }
            "compute" if lexer.peek().text != "entrypoint" => {
                let mut side = || lexer.count("a number of workgroups");
                let groups = Extent::Fixed([side()?, side()?, side()?]);
                vec![Step::Dispatch { pipeline: self.current_pipeline(false, &place)?, groups }]
            }
            "draw" => vec![self.draw(lexer, &place)?],
            "clear" => self.clear(lexer)?,
            "probe" if lexer.accept("ssbo") => vec![self.probe_buffer(lexer)?],
            "probe" => vec![self.probe_pixels(lexer, false)?],
            "relative" => {
                lexer.keyword("probe")?;
                vec![self.probe_pixels(lexer, true)?]
            }
            _ => {
                self.change_pipeline(keyword, lexer)?;
                (self.current, self.unused_change) = (None, Some(place.clone()));
                Vec::new()
            }
        };
        for step in steps {
            self.script.add_command(Command { step, line, place: place.clone() })?;
        }
        Ok(())
    }

    fn change_pipeline(&mut self, keyword: &str, lexer: &mut Lexer) -> Parsed {
        let stage = match keyword {
            "uniform" => return Ok(self.push(lexer)?),
            "tessellation" => lexer
                .choose("control or evaluation", &[("control", Stage::TessControl), ("evaluation", Stage::TessEval)])?,
            _ => match STAGES.iter().find(|(name, _)| *name == keyword) {
                Some(&(_, stage)) => stage,
                None => return state::set(keyword, lexer, &mut self.pipeline.drawing, &COMMANDS),
            },
        };
        lexer.keyword("entrypoint")?;
        let name = lexer.name("the name of an entry point")?;
        let attached = self.pipeline.stages.iter_mut().filter(|attached| attached.stage == stage);
        attached.for_each(|attached| attached.entry_point = name.into());
        Ok(())
    }

    fn drop_tolerance(&mut self) {
        let unused = self.unused_tolerance.take().map(|place| place.warning("no probe uses this tolerance"));
        self.script
            .warnings
            .extend(unused.map(|warning| warning.help("only `~=` and probes of pixels take a tolerance")));
    }

    fn current_pipeline(&mut self, is_graphics: bool, place: &Place) -> Result<usize> {
        self.unused_change = None;
        if let Some(current) = self.current.filter(|&index| self.script.pipelines[index].is_graphics == is_graphics) {
            return Ok(current);
        }
        if !self.push_constants.is_empty() && self.pipeline.push_constants.is_none() {
            let (layout, bytes) = (Layout::packed(Scalar::U32, 0), self.push_constants.clone());
            self.pipeline.push_constants =
                Some(self.script.add_constants("push constants".into(), layout, bytes, place)?);
        }
        let mut pipeline = Pipeline { is_graphics, is_parent: false, place: place.clone(), ..self.pipeline.clone() };
        pipeline.stages.retain(|attached| is_graphics != (attached.stage == Stage::Compute));
        Ok(*self.current.insert(self.script.add_pipeline(pipeline)?))
    }

    /// Every dispatch and draw sees all of the script's buffers, at their last size.
    fn finish(mut self) -> Result<Script> {
        self.drop_tolerance();
        let command = if self.pipeline.has_stage(Stage::Vertex) { "draw" } else { "compute" };
        let unused =
            self.unused_change.map(|place| place.warning(format!("no `{command}` follows this, so it has no effect")));
        self.script.warnings.extend(unused);
        if self.script.pipelines.is_empty() {
            self.script.add_pipeline(self.pipeline)?;
        }
        for (&(set, binding), slot) in &self.slots {
            let buffer = &mut self.script.buffers[slot.buffer];
            buffer.size = buffer.size.max(slot.elements * buffer.layout.stride);
            let (size, place) = (buffer.size, buffer.place.clone());
            self.script.reserve(size, &place)?;
            let bound = Binding { set, binding, descriptor: (slot.descriptor)(BufferRange::whole(slot.buffer)) };
            self.script
                .pipelines
                .iter_mut()
                .for_each(|pipeline| pipeline.bindings.push((bound.clone(), place.clone())));
        }
        Ok(self.script)
    }
}
