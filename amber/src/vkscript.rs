//! Reads VkScript, which has one pipeline, and buffers that are known by their bindings.

use crate::features;
use crate::lexer::Lexer;
use crate::number::Number;
use crate::probe::{Comparison, FLOAT_EQUALITY, Probe, Tolerance};
use crate::script::{Buffer, Code, Command, Parsed, Pipeline, Script, Shader, check_offset, unsupported};
use crate::values::{self, Contents};
use crate::{placement, types};
use cts_gen_input::{Place, Result};
use cts_gen_model::Extent;
use cts_gen_model::case::Step;
use cts_gen_model::layout::Layout;
use cts_gen_model::pipeline::{Binding, BufferRange, Descriptor};
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::types::{Numeric, Rules, Type};
use indexmap::IndexMap;

const SECTIONS: [&str; 6] =
    ["require", "compute shader", "compute shader spirv", "compute shader spirv hex", "test", "comment"];
/// More than any device has.
const PUSH_CONSTANT_BYTES: usize = 1 << 16;

/// A buffer at a set and binding.
struct Slot {
    buffer: usize,
    descriptor: fn(BufferRange) -> Descriptor,
    /// Whether a command has given the buffer a type. Until then it holds bytes.
    is_typed: bool,
    /// What `ssbo BINDING SIZE` gave. Amber counts it in elements of the type that comes later.
    elements: usize,
}

struct Parser {
    script: Script,
    slots: IndexMap<(u32, u32), Slot>,
    /// What the next `compute` runs.
    pipeline: Pipeline,
    /// Its index, unless it has changed since the last `compute`.
    current: Option<usize>,
    push_constants: Vec<u8>,
    tolerance: Tolerance,
    /// The `tolerance` that no `~=` has used yet.
    unused_tolerance: Option<Place>,
    /// The last change to the pipeline, if no `compute` has followed it.
    unused_change: Option<Place>,
}

pub fn parse(mut lexer: Lexer) -> Parsed<Script> {
    let mut parser = Parser {
        script: Script::default(),
        slots: IndexMap::new(),
        pipeline: Pipeline::new(lexer.place()),
        current: None,
        push_constants: Vec::new(),
        tolerance: FLOAT_EQUALITY,
        unused_tolerance: None,
        unused_change: None,
    };
    let mut statements = Vec::new();
    while lexer.find_token() {
        let (name, body) = lexer.section()?;
        let (text, place) = body.remainder();
        let code = match name.split_whitespace().collect::<Vec<_>>()[..] {
            ["comment"] => continue,
            [section @ ("require" | "test")] => {
                statements.push((section, body));
                continue;
            }
            ["compute", "shader"] => Code::Glsl(text.into()),
            ["compute", "shader", "spirv"] => Code::Assembly(text.into()),
            ["compute", "shader", "spirv", "hex"] => Code::hex(text, &place)?,
            ["vertex" | "fragment" | "geometry" | "tessellation" | "indices", ..] => {
                return unsupported("graphics pipelines");
            }
            _ => return Err(lexer.error(format!("there is no section [{name:.80}]")).suggest(name, SECTIONS).into()),
        };
        if parser.pipeline.shader.is_some() {
            parser.script.warnings.push(parser.pipeline.place.warning("a later shader takes the place of this one"));
        }
        parser.script.shaders = vec![Shader { code, version: None, place }];
        (parser.pipeline.shader, parser.pipeline.place) = (Some(0), lexer.place());
    }
    for (section, mut body) in statements {
        while body.find_token() {
            if section == "test" {
                parser.command(&mut body)?
            } else {
                parser.requirement(&mut body)?
            }
            body.end_line()?;
        }
    }
    Ok(parser.finish()?)
}

impl Parser {
    fn requirement(&mut self, lexer: &mut Lexer) -> Result<()> {
        match lexer.take() {
            // These matter to draws only, and the run has its own timeout.
            "framebuffer" | "depthstencil" => drop(lexer.name("a format")?),
            "fbsize" => drop((lexer.count("a width")?, lexer.count("a height")?)),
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
        let step = match keyword {
            "ssbo" => {
                let slot = self.slot(lexer, "ssbo", Descriptor::StorageBuffer)?;
                if lexer.accept("subdata") {
                    self.write(lexer, slot, Rules::Std430)?
                } else {
                    self.slots[slot].elements = lexer.count("subdata or a size")? as usize;
                    None
                }
            }
            "uniform" if lexer.accept("ubo") => {
                let slot = self.slot(lexer, "ubo", Descriptor::UniformBuffer)?;
                self.write(lexer, slot, Rules::Std140)?
            }
            "uniform" => {
                self.unused_change = Some(place.clone());
                self.push(lexer).map(|()| None)?
            }
            "tolerance" => {
                self.drop_tolerance();
                self.tolerance = Tolerance::read(lexer, &mut self.script.warnings)?;
                self.unused_tolerance = Some(place.clone());
                None
            }
            "compute" if lexer.accept("entrypoint") => {
                self.unused_change = Some(place.clone());
                (self.pipeline.entry_point, self.current) = (lexer.name("the name of an entry point")?.into(), None);
                None
            }
            "compute" => {
                self.unused_change = None;
                let mut side = || lexer.count("a number of workgroups");
                let groups = Extent::Fixed([side()?, side()?, side()?]);
                Some(Step::Dispatch { pipeline: self.current_pipeline(&place)?, groups })
            }
            "probe" | "relative" if ["rgb", "rgba", "rect", "all", "probe"].contains(&lexer.peek().text) => {
                return unsupported("checks of pixels");
            }
            "probe" => Some(self.probe(lexer)?),
            "draw" | "clear" | "patch" => return unsupported("graphics pipelines"),
            _ => {
                return Err(lexer.not_one_of("a command", ["ssbo", "uniform", "compute", "tolerance", "probe"]).into());
            }
        };
        Ok(step.map_or(Ok(()), |step| self.script.add_command(Command { step, line, place }))?)
    }

    fn drop_tolerance(&mut self) {
        let unused = self.unused_tolerance.take().map(|place| place.warning("no probe uses this tolerance"));
        self.script.warnings.extend(unused.map(|warning| warning.help("only `~=` takes a tolerance")));
    }

    /// Reads a binding, and gives it a buffer if it has none.
    fn slot(&mut self, lexer: &mut Lexer, kind: &str, descriptor: fn(BufferRange) -> Descriptor) -> Result<usize> {
        let (set, binding) = set_and_binding(lexer)?;
        if let Some(known) = self.slots.get_index_of(&(set, binding)) {
            return Ok(known);
        }
        let name = format!("{kind} {set}:{binding}");
        let layout = Layout::packed(Scalar::Int { width: 8, signed: true }, 0);
        let buffer = Buffer { name, layout, size: 0, contents: Contents::ZEROS, place: lexer.place() };
        let slot = Slot { buffer: self.script.add_buffer(buffer)?, descriptor, is_typed: false, elements: 0 };
        Ok(self.slots.insert_full((set, binding), slot).0)
    }

    /// Gives the slot's buffer, with `layout` as its type if it had none.
    fn typed(&mut self, slot: usize, layout: &Layout) -> usize {
        let slot = &mut self.slots[slot];
        if !std::mem::replace(&mut slot.is_typed, true) {
            self.script.buffers[slot.buffer].layout = layout.clone();
        }
        slot.buffer
    }

    /// Before the first step, the values are first contents. Later, a step copies them in.
    fn write(&mut self, lexer: &mut Lexer, slot: usize, rules: Rules) -> Result<Option<Step>> {
        let (layout, offset, bytes) = piece(lexer, rules)?;
        let (to, place) = (self.typed(slot, &layout), lexer.place());
        let buffer = &mut self.script.buffers[to];
        buffer.size = buffer.size.max(offset + bytes.len().next_multiple_of(layout.stride));
        if let (Contents::Pieces(pieces), []) = (&mut buffer.contents, &self.script.commands[..]) {
            pieces.push((offset, bytes));
            return Ok(None);
        }
        let from = self.constant_buffer(format!("the values on line {}", lexer.line()), layout, bytes, place)?;
        Ok(Some(Step::Copy { from, to, offset }))
    }

    fn constant_buffer(&mut self, name: String, layout: Layout, bytes: Vec<u8>, place: Place) -> Result<usize> {
        let size = bytes.len();
        self.script.reserve(size, &place)?;
        self.script.add_buffer(Buffer { name, layout, size, contents: Contents::Pieces(vec![(0, bytes)]), place })
    }

    fn push(&mut self, lexer: &mut Lexer) -> Result<()> {
        let (_, offset, bytes) = piece(lexer, Rules::Std430)?;
        let end = offset + bytes.len();
        if end > PUSH_CONSTANT_BYTES {
            return Err(lexer.error(format!("push constants are past the limit of {PUSH_CONSTANT_BYTES} bytes")));
        }
        self.push_constants.resize(self.push_constants.len().max(end), 0);
        self.push_constants[offset..end].copy_from_slice(&bytes);
        self.current = None;
        Ok(())
    }

    fn current_pipeline(&mut self, place: &Place) -> Result<usize> {
        if let Some(current) = self.current {
            return Ok(current);
        }
        if !self.push_constants.is_empty() {
            let (layout, bytes) = (Layout::packed(Scalar::U32, 0), self.push_constants.clone());
            self.pipeline.push_constants =
                Some(self.constant_buffer("push constants".into(), layout, bytes, place.clone())?);
        }
        Ok(*self.current.insert(self.script.add_pipeline(Pipeline { place: place.clone(), ..self.pipeline.clone() })?))
    }

    fn probe(&mut self, lexer: &mut Lexer) -> Result<Step> {
        lexer.keyword("ssbo")?;
        let (numeric, layout) = data_type(lexer, Rules::Std430)?;
        let (set, binding) = set_and_binding(lexer)?;
        let slot = self.slots.get_index_of(&(set, binding));
        let slot = slot.ok_or_else(|| lexer.error(format!("no command above gives {set}:{binding} a buffer")))?;
        let (offset, place) = (lexer.count("an offset in bytes")? as usize, lexer.place());
        let comparisons = [
            ("==", Comparison::Equal),
            ("!=", Comparison::NotEqual),
            ("<", Comparison::Less),
            ("<=", Comparison::AtMost),
            (">", Comparison::Greater),
            (">=", Comparison::AtLeast),
            ("~=", Comparison::Within(self.tolerance)),
        ];
        let comparison = lexer.choose("a comparison", &comparisons)?;
        if matches!(comparison, Comparison::Within(_)) {
            self.unused_tolerance = None;
        }
        let values = columns(lexer, numeric, &layout)?;
        let buffer = self.typed(slot, &layout);
        self.script.add_probe(Probe { buffer, offset, layout, comparison, values, place })
    }

    /// Every dispatch sees all of the script's buffers, at their last size.
    fn finish(mut self) -> Result<Script> {
        self.drop_tolerance();
        let unused = self.unused_change.map(|place| place.warning("no `compute` follows this, so it has no effect"));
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

/// `3`, or `1:3` for a set other than 0.
fn set_and_binding(lexer: &mut Lexer) -> Result<(u32, u32)> {
    let first = lexer.count("a binding")?;
    if lexer.accept(":") { Ok((first, lexer.count("a binding")?)) } else { Ok((0, first)) }
}

fn data_type(lexer: &mut Lexer, rules: Rules) -> Result<(Numeric, Layout)> {
    let known = ["int", "uint", "float", "double", "int8_t", "uint16_t", "int64_t", "vec4", "ivec4", "uvec4", "mat4"];
    let numeric = types::of_vkscript(lexer.take()).ok_or_else(|| lexer.not_one_of("a data type", known))?;
    Ok((numeric, placement::layout(&Type::Numeric(numeric), rules).map_err(|cause| lexer.error(cause))?))
}

/// The rest of the line, which holds whole vectors or columns.
fn columns(lexer: &mut Lexer, numeric: Numeric, layout: &Layout) -> Result<Vec<Number>> {
    let (values, rows) = (values::read_line(lexer, layout)?, numeric.components);
    if !values.len().is_multiple_of(rows) {
        return Err(lexer.error(format!("{} values are not a whole number of vectors of {rows}", values.len())));
    }
    Ok(values)
}

/// Reads a type, an offset and values.
fn piece(lexer: &mut Lexer, rules: Rules) -> Result<(Layout, usize, Vec<u8>)> {
    let (numeric, layout) = data_type(lexer, rules)?;
    let offset = lexer.count("an offset in bytes")? as usize;
    check_offset(offset, &layout, &lexer.place())?;
    let bytes = values::encode(&layout, &columns(lexer, numeric, &layout)?);
    Ok((layout, offset, bytes))
}
