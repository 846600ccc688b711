//! A case that draws triangles: its `draw` key, and the attributes and attachments that its stages have.

use crate::inputs::buffers::{BufferRecipe, Preset, assign};
use crate::inputs::case_keys::CaseKeys;
use crate::inputs::images::Usage;
use crate::inputs::presets;
use crate::inputs::stage::Reflected;
use cts_gen_input::{Error, Result, limits};
use cts_gen_model::float::FloatFormat;
use cts_gen_model::graphics::{Attribute, ColorAttachment, DepthAttachment, Graphics, Topology};
use cts_gen_model::image::{CompareOp, Image, ViewKind};
use cts_gen_model::pipeline::Stage;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::texel::TexelFormat;
use cts_gen_reference::execution::Picture;
use cts_gen_spirv::Location;
use spirv::{BuiltIn, ExecutionMode, StorageClass};

/// Both are powers of two, so that the corners of the triangles are exact.
const DEFAULT_EXTENT: [u32; 2] = [64, 32];
/// A search evaluates the draw many times.
const SEARCHED_EXTENT: [u32; 2] = [32, 16];

#[derive(Clone)]
pub struct Draw {
    pub graphics: Graphics,
    pub vertices: u32,
    /// The workgroups of its task or mesh stage, if it has one.
    pub groups: Option<[u32; 3]>,
    has_depth: bool,
    has_fragments: bool,
}

fn find<'a, 'm>(stages: &'a [Reflected<'m>], wanted: Stage) -> Option<&'a Reflected<'m>> {
    stages.iter().find(|one| one.stage() == wanted)
}

impl Draw {
    /// `draw: 64x32 vertices=96 patch=4 depth`. Each word may be left out.
    pub fn read(case: CaseKeys, stages: &[Reflected]) -> Result<Self> {
        check_stages(stages)?;
        let fragment = find(stages, Stage::Fragment);
        let mut draw = Self {
            graphics: Graphics::new(
                if case.is_searched() { SEARCHED_EXTENT } else { DEFAULT_EXTENT },
                topology(stages),
            ),
            vertices: 0,
            groups: find(stages, Stage::Mesh).map(|_| [1; 3]),
            has_depth: fragment.is_some_and(|one| one.shader.writes_built_in(BuiltIn::FragDepth)),
            has_fragments: fragment.is_some(),
        };
        draw.graphics.patch_control_points = 3;
        for word in case.words("draw")? {
            let refuse = |cause: &str| Err(word.place.error(cause));
            match word.setting().unwrap_or((&word.text, "")) {
                ("vertices", _) if draw.groups.is_some() => {
                    return refuse("a mesh stage takes no vertices, but a `dispatch`");
                }
                ("patch", _) if draw.graphics.topology != Topology::PatchList => {
                    return refuse("only tessellation has patches");
                }
                ("depth", _) if fragment.is_none() => return refuse("there are no depths without a fragment stage"),
                ("vertices", count) => draw.vertices = word.count(count)?,
                ("patch", count) => draw.graphics.patch_control_points = word.count(count)?,
                ("depth", "") => draw.has_depth = true,
                ("triangles", "") => {}
                _ if word.is_size() => draw.graphics.extent.copy_from_slice(&word.sides(2)?),
                _ => {
                    let error = word.place.error(format!("a draw has no `{}`", word.text));
                    return Err(error
                        .help("it takes a size such as `64x32`, `vertices=`, `patch=`, `depth`, or just `triangles`"));
                }
            }
            if draw.pixels() > limits::GRAPHICS_ROWS || draw.graphics.extent.iter().any(|side| *side < presets::CELL) {
                return refuse(&format!(
                    "a draw is from {0}x{0} pixels to {1} in all",
                    presets::CELL,
                    limits::GRAPHICS_ROWS
                ));
            }
        }
        if draw.vertices == 0 {
            draw.vertices = presets::corners(draw.graphics.extent).len() as u32;
        }
        Ok(draw)
    }

    fn pixels(&self) -> usize {
        self.graphics.extent.iter().map(|side| *side as usize).product()
    }

    /// A buffer that goes by rows has an element for each pixel, and for each vertex.
    pub fn rows(&self) -> usize {
        (self.vertices as usize).max(if self.has_fragments { self.pixels() } else { 0 })
    }

    /// Adds a buffer for each attribute and each attachment.
    pub fn add_buffers(&mut self, case: CaseKeys, stages: &[Reflected], buffers: &mut Vec<BufferRecipe>) -> Result<()> {
        if let Some(vertex) = find(stages, Stage::Vertex) {
            self.add_attributes(vertex, buffers)?;
        }
        self.read_attributes(case, buffers)?;
        let Some(fragment) = find(stages, Stage::Fragment) else { return Ok(()) };
        for (location, mut buffer) in at_locations(fragment, StorageClass::Output) {
            let format = TexelFormat::holding(location.scalar, location.components.next_power_of_two());
            self.attach(&mut buffer, format.ok_or_else(|| no_format(fragment, location))?);
            self.graphics.colors.push(ColorAttachment { location: location.number, buffer: buffers.len(), level: 0 });
            buffers.push(buffer);
        }
        if self.has_depth {
            let mut buffer = BufferRecipe::beside_descriptors(
                vec!["depth".into()],
                Usage::plain(Scalar::Float(FloatFormat::F32), 1),
            );
            self.attach(&mut buffer, TexelFormat::named("D32_SFLOAT").expect("Vulkan has it"));
            self.graphics.depth =
                Some(DepthAttachment { buffer: buffers.len(), test: Some(CompareOp::Always), is_written: true });
            buffers.push(buffer);
        }
        Ok(())
    }

    fn attach(&self, buffer: &mut BufferRecipe, format: TexelFormat) {
        buffer.set_picture(Picture { image: Image::plane(format, self.graphics.extent), kind: ViewKind::Plane });
        buffer.is_written = true;
    }

    fn add_attributes(&mut self, vertex: &Reflected, buffers: &mut Vec<BufferRecipe>) -> Result<()> {
        for (location, mut buffer) in at_locations(vertex, StorageClass::Input) {
            let format = TexelFormat::holding(location.scalar, location.components);
            let format = format.ok_or_else(|| no_format(vertex, location))?;
            let is_position =
                location.number == 0 && location.components > 1 && location.scalar == Scalar::Float(FloatFormat::F32);
            buffer.preset = Some(if is_position && self.has_fragments { Preset::Triangles } else { Preset::Distinct });
            (buffer.layout, buffer.length) = (format.layout(), Some(self.vertices as usize));
            let (location, stride) = (location.number, format.bytes() as u32);
            self.graphics.attributes.push(Attribute {
                location,
                buffer: buffers.len(),
                format,
                offset: 0,
                stride,
                is_per_instance: false,
            });
            buffers.push(buffer);
        }
        Ok(())
    }

    /// `attributes: {colour: R8G8B8A8_UNORM}`
    fn read_attributes(&mut self, case: CaseKeys, buffers: &mut [BufferRecipe]) -> Result<()> {
        for (index, _, entry, value) in assign(buffers, &case.given(case.keys.entries("attributes")?)?)? {
            let (buffer, words) = (&mut buffers[index], value.words()?);
            let attribute = self.graphics.attributes.iter_mut().find(|attribute| attribute.buffer == index);
            let Some((attribute, usage)) = attribute.zip(buffer.usage.as_ref()) else {
                return Err(entry.place.error(format!("`{}` is no vertex attribute", buffer.name)));
            };
            let [word] = &words[..] else { return Err(value.place.error("an attribute takes one format")) };
            attribute.format = usage.format(word)?;
            attribute.stride = attribute.format.bytes() as u32;
            buffer.layout = attribute.format.layout();
        }
        Ok(())
    }
}

/// A variable of several locations, such as a matrix, has a buffer for each: `name.0`, `name.1` and so on.
fn at_locations(stage: &Reflected, class: StorageClass) -> Vec<(Location, BufferRecipe)> {
    let locations = stage.shader.locations(class);
    let buffer = |location: &Location| {
        let mut names = stage.names_of(location.variable);
        names.push(format!(
            "{}_{}",
            if class == StorageClass::Input { "attribute" } else { "attachment" },
            location.number
        ));
        let whole = BufferRecipe::beside_descriptors(names, Usage::plain(location.scalar, location.components));
        let siblings = || locations.iter().filter(|other| other.variable == location.variable);
        let number = siblings().take_while(|other| other.number != location.number).count();
        (*location, if siblings().count() > 1 { whole.element(number) } else { whole })
    };
    locations.iter().map(buffer).collect()
}

fn no_format(stage: &Reflected, location: Location) -> Error {
    stage.compiled.explain(format!("no format holds the {} of %{}", location.scalar, location.variable))
}

fn topology(stages: &[Reflected]) -> Topology {
    let takes =
        |mode| find(stages, Stage::Geometry).is_some_and(|one| one.shader.module.has_mode(&one.shader.entry, mode));
    match find(stages, Stage::TessControl) {
        Some(_) => Topology::PatchList,
        None if takes(ExecutionMode::InputPoints) => Topology::PointList,
        None if takes(ExecutionMode::InputLines) => Topology::LineList,
        None if takes(ExecutionMode::InputLinesAdjacency) => Topology::LineListWithAdjacency,
        None if takes(ExecutionMode::InputTrianglesAdjacency) => Topology::TriangleListWithAdjacency,
        None => Topology::TriangleList,
    }
}

/// VUID-VkGraphicsPipelineCreateInfo-stage-02096, pStages-00729, 00730 and 02095.
fn check_stages(stages: &[Reflected]) -> Result<()> {
    let has = |stage| find(stages, stage).is_some();
    let is_repeated = |one: &&Reflected| stages.iter().filter(|other| other.stage() == one.stage()).count() > 1;
    let of_vertices = [Stage::Vertex, Stage::TessControl, Stage::TessEval, Stage::Geometry].into_iter().any(has);
    let cause = match stages.iter().find(is_repeated) {
        Some(repeated) => format!("has two {} stages", repeated.stage().name()),
        None if has(Stage::Compute) => "has a compute shader".into(),
        None if of_vertices && (has(Stage::Task) || has(Stage::Mesh)) => {
            "has stages both for vertices and for meshes".into()
        }
        None if !has(Stage::Vertex) && !has(Stage::Mesh) => "has neither a vertex nor a mesh stage".into(),
        None if has(Stage::TessControl) != has(Stage::TessEval) => {
            "has only one of the two stages of tessellation".into()
        }
        None => return Ok(()),
    };
    Err(Error::new(format!("the draw {cause}")).help("list its stages under `stages`"))
}
