//! What a script says, in either language. Its parts refer to each other by index.

use crate::image::Shape;
use crate::pixels::PixelProbe;
use crate::probe::Probe;
use crate::state::Drawing;
use crate::values::Contents;
use cts_gen_input::limits;
use cts_gen_input::{Error, Place};
use cts_gen_model::case::Step;
use cts_gen_model::layout::Layout;
use cts_gen_model::pipeline::{Binding, Specialization, Stage};
use cts_gen_model::texel::TexelFormat;
use cts_gen_model::{Subgroups, Version};
use cts_gen_spirv::requirements::Needs;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

/// What a script needs makes it a Skip.
pub use cts_gen_spirv::foreign::Stop;

pub type Parsed<T = ()> = Result<T, Stop>;

pub fn unsupported<T>(what: impl Into<String>) -> Parsed<T> {
    Err(Stop::Needs(format!("{}, which cts-gen lacks for Amber scripts", what.into())))
}

#[derive(Debug, Default)]
pub struct Script {
    pub needs: Needs,
    pub shaders: Vec<Shader>,
    pub buffers: Vec<Buffer>,
    pub pipelines: Vec<Pipeline>,
    /// A [`Step::Check`] names one of these as `expected`.
    pub probes: Vec<Expectation>,
    /// With `REPEAT` unrolled.
    pub commands: Vec<Command>,
    /// For the statements that a later one undoes, or that are partly passed over.
    pub warnings: Vec<Error>,
    /// What `FILE` names.
    pub files: Vec<PathBuf>,
    /// The buffers of the vertices that draws of rectangles and grids have made, by the bits of their measures.
    pub corners: HashMap<Vec<u32>, usize>,
    declared_bytes: usize,
    probed_values: usize,
}

#[derive(Debug)]
pub enum Expectation {
    Values(Probe),
    Pixels(PixelProbe),
}

#[derive(Debug)]
pub struct Shader {
    /// `None` if each `ATTACH` says it.
    pub stage: Option<Stage>,
    pub code: Code,
    /// `None` if the script leaves it open.
    pub version: Option<Version>,
    /// Where the code lies, or the statement that names its file.
    pub place: Place,
}

#[derive(Debug)]
pub enum Code {
    Glsl(String),
    Assembly(String),
    Binary(Vec<u8>),
    /// A language or a stage that makes the script a Skip, if a pipeline uses it.
    Unsupported(String),
}

#[derive(Debug)]
pub struct Buffer {
    pub name: String,
    pub layout: Layout,
    pub size: usize,
    pub contents: Contents,
    /// What its elements are as texels or as vertex attributes.
    pub format: Option<TexelFormat>,
    pub shape: Shape,
    pub place: Place,
}

/// A shader in a pipeline.
#[derive(Clone, Debug)]
pub struct Attached {
    pub shader: usize,
    pub stage: Stage,
    pub entry_point: String,
    pub specialization: Vec<Specialization>,
    /// Options of `spirv-opt`.
    pub optimizations: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Pipeline {
    pub stages: Vec<Attached>,
    pub is_graphics: bool,
    /// A compute pipeline has it too, since its attachments give buffers their sizes.
    pub drawing: Drawing,
    /// The pipeline of which a draw made this one, with its own topology and vertices.
    pub origin: Option<usize>,
    pub subgroups: Subgroups,
    pub bindings: Vec<(Binding, Place)>,
    pub push_constants: Option<usize>,
    /// Whether it is cleared, or another is made from it.
    pub is_parent: bool,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub struct Command {
    pub step: Step,
    pub line: usize,
    pub place: Place,
}

impl Pipeline {
    pub fn new(place: Place) -> Self {
        Self {
            stages: Vec::new(),
            is_graphics: false,
            drawing: Drawing::default(),
            origin: None,
            subgroups: Subgroups::default(),
            bindings: Vec::new(),
            push_constants: None,
            is_parent: false,
            place,
        }
    }

    /// A shader that takes another's place keeps its entry point and specialization.
    pub fn attach(&mut self, shader: usize, stage: Stage) -> &mut Attached {
        let place = self.stages.iter().position(|attached| attached.stage == stage).unwrap_or(self.stages.len());
        if place == self.stages.len() {
            let (specialization, optimizations) = (Vec::new(), Vec::new());
            self.stages.push(Attached { shader, stage, entry_point: "main".into(), specialization, optimizations });
        }
        self.stages[place].shader = shader;
        &mut self.stages[place]
    }

    pub fn has_stage(&self, stage: Stage) -> bool {
        self.stages.iter().any(|attached| attached.stage == stage)
    }
}

impl Buffer {
    /// One that is no image, and has no format.
    pub fn new(name: impl Into<String>, layout: Layout, size: usize, contents: Contents, place: Place) -> Self {
        Self { name: name.into(), layout, size, contents, format: None, shape: Shape::default(), place }
    }
}

/// An error at `place` unless `count` is within `limit`.
pub fn within(limit: usize, count: usize, what: &str, place: &Place) -> Result<(), Error> {
    if count <= limit { Ok(()) } else { Err(place.error(format!("the script is past the limit of {limit} {what}"))) }
}

pub fn check_offset(offset: usize, layout: &Layout, place: &Place) -> Result<(), Error> {
    if offset.is_multiple_of(layout.stride) {
        return Ok(());
    }
    let error = place.error(format!("byte {offset} is not the start of an element of {} bytes", layout.stride));
    Err(error.help("the offset counts bytes, not elements"))
}

impl Script {
    /// The pipelines that run.
    pub fn running(&self) -> HashSet<usize> {
        self.commands.iter().filter_map(|command| command.step.pipeline()).collect()
    }

    /// Counts a buffer's bytes against the limits, before anything makes them.
    pub fn reserve(&mut self, bytes: usize, place: &Place) -> Result<(), Error> {
        self.declared_bytes = self.declared_bytes.saturating_add(bytes);
        within(limits::BUFFER_BYTES >> 20, self.declared_bytes.div_ceil(1 << 20), "MiB in its buffers", place)
    }

    /// Its bytes have been reserved.
    pub fn add_buffer(&mut self, buffer: Buffer) -> Result<usize, Error> {
        within(limits::SCRIPT_PARTS, self.buffers.len() + 1, "buffers", &buffer.place)?;
        self.buffers.push(buffer);
        Ok(self.buffers.len() - 1)
    }

    pub fn add_pipeline(&mut self, pipeline: Pipeline) -> Result<usize, Error> {
        within(limits::SCRIPT_PARTS, self.pipelines.len() + 1, "pipelines", &pipeline.place)?;
        self.pipelines.push(pipeline);
        Ok(self.pipelines.len() - 1)
    }

    pub fn add_command(&mut self, command: Command) -> Result<(), Error> {
        within(limits::SCRIPT_STEPS, self.commands.len() + 1, "commands", &command.place)?;
        self.commands.push(command);
        Ok(())
    }

    /// Gives the step that makes the check.
    pub fn add_probe(&mut self, probe: Probe) -> Result<Step, Error> {
        let Probe { buffer, offset, layout, place, .. } = &probe;
        check_offset(*offset, layout, place)?;
        self.probed_values += probe.values.len().max(layout.element.len());
        within(limits::VALUES, self.probed_values, "expected values", place)?;
        let step = Step::Check { buffer: *buffer, expected: self.probes.len() };
        self.probes.push(Expectation::Values(probe));
        Ok(step)
    }

    /// Gives the step that makes the check.
    pub fn add_pixel_probe(&mut self, probe: PixelProbe) -> Result<Step, Error> {
        self.probed_values = self.probed_values.saturating_add(probe.weight());
        within(limits::VALUES, self.probed_values, "expected values", &probe.place)?;
        self.buffers[probe.buffer].shape.is_image = true;
        let step = Step::Check { buffer: probe.buffer, expected: self.probes.len() };
        self.probes.push(Expectation::Pixels(probe));
        Ok(step)
    }

    /// A buffer that the script does not declare.
    pub fn add_constants(
        &mut self,
        name: String,
        layout: Layout,
        bytes: Vec<u8>,
        place: &Place,
    ) -> Result<usize, Error> {
        let size = bytes.len();
        self.reserve(size, place)?;
        self.add_buffer(Buffer::new(name, layout, size, Contents::Pieces(vec![(0, bytes)]), place.clone()))
    }
}

impl Code {
    pub fn passthrough() -> Self {
        Self::Assembly(include_str!("passthrough.spvasm").into())
    }

    /// Bytes in hex, such as `0x03 0x02 0x23 0x07`.
    pub fn hex(text: &str, place: &Place) -> Result<Self, Error> {
        let byte = |word: &str| {
            let digits = word.strip_prefix("0x").or(word.strip_prefix("0X")).unwrap_or(word);
            u8::from_str_radix(digits, 16)
                .map_err(|_| place.narrowed(word).error(format!("`{word:.80}` is not a byte in hex")))
        };
        text.split_whitespace().map(byte).collect::<Result<_, _>>().map(Self::Binary)
    }
}
