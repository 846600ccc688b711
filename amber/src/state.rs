//! What a pipeline draws with and into. Both languages set it piece by piece, in any order.

use crate::lexer::Lexer;
use crate::script::{Parsed, unsupported};
use cts_gen_input::Result;
use cts_gen_model::graphics::{DepthAttachment, Graphics, Topology};
use cts_gen_model::image::CompareOp;
use cts_gen_model::state::{Blend, BlendOp, DepthBias, LogicOp, Stencil};

pub const DEFAULT_EXTENT: [u32; 2] = [250, 250];
pub const DEFAULT_FORMAT: &str = "B8G8R8A8_UNORM";

/// Those of `VK_EXT_blend_operation_advanced`, without their underscores.
const ADVANCED_BLEND_OPS: &str = "zero src dst srcover dstover srcin dstin srcout dstout srcatop dstatop xor multiply \
    screen overlay darken lighten colordodge colorburn hardlight softlight difference exclusion invert invertrgb \
    lineardodge linearburn vividlight linearlight pinlight hardmix hslhue hslsaturation hslcolor hslluminosity plus \
    plusclamped plusclampedalpha plusdarker minus minusclamped contrast invertovg red green blue";

/// State that keeps its value while it is off.
#[derive(Clone, Copy, Debug, Default)]
pub struct Switched<T> {
    pub is_on: bool,
    pub value: T,
}

#[derive(Clone, Debug)]
pub struct Drawing {
    /// Without what the other fields hold.
    pub graphics: Graphics,
    pub depth_buffer: Option<usize>,
    pub depth_test: Switched<CompareOp>,
    pub writes_depth: bool,
    pub depth_bias: Switched<DepthBias>,
    pub depth_bounds: Switched<[f32; 2]>,
    pub stencil: Switched<[Stencil; 2]>,
    pub blend: Switched<Blend>,
    pub logic_op: Switched<LogicOp>,
    pub indices: Option<usize>,
    pub clear: ClearValues,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ClearValues {
    pub color: [f32; 4],
    pub depth: f32,
    pub stencil: u32,
}

impl<T> Switched<T> {
    fn get(self) -> Option<T> {
        self.is_on.then_some(self.value)
    }
}

impl Default for Drawing {
    fn default() -> Self {
        let mut graphics = Graphics::new(DEFAULT_EXTENT, Topology::TriangleStrip);
        graphics.patch_control_points = 3;
        // A pipeline with no fragment shader still writes depths.
        graphics.state.rasterization.discards = Some(false);
        Self {
            graphics,
            depth_buffer: None,
            depth_test: Switched { is_on: false, value: CompareOp::Always },
            writes_depth: false,
            depth_bias: Switched::default(),
            depth_bounds: Switched::default(),
            stencil: Switched::default(),
            blend: Switched::default(),
            logic_op: Switched { is_on: false, value: LogicOp::Clear },
            indices: None,
            clear: ClearValues { color: [0.0; 4], depth: 1.0, stencil: 0 },
        }
    }
}

impl Drawing {
    pub fn finished(&self) -> Graphics {
        let mut graphics = self.graphics.clone();
        let (test, is_written) = (self.depth_test.get(), self.writes_depth);
        graphics.depth = self.depth_buffer.map(|buffer| DepthAttachment { buffer, test, is_written });
        let state = &mut graphics.state;
        state.rasterization.depth_bias = self.depth_bias.get();
        state.depth_bounds = self.depth_bounds.get();
        state.stencil = self.stencil.get();
        state.blend = self.blend.get();
        state.logic_op = self.logic_op.get();
        graphics
    }

    /// The buffer and the level of each.
    pub fn attachments(&self) -> impl Iterator<Item = (usize, u32)> {
        let colors = self.graphics.colors.iter().chain(&self.graphics.resolves);
        colors.map(|color| (color.buffer, color.level)).chain(self.depth_buffer.map(|buffer| (buffer, 0)))
    }
}

/// In Vulkan's words or in OpenGL's.
pub fn topology(lexer: &mut Lexer) -> Result<Topology> {
    use Topology::*;
    let names = [
        ("POINT_LIST", "GL_POINTS", PointList),
        ("LINE_LIST", "GL_LINES", LineList),
        ("LINE_STRIP", "GL_LINE_STRIP", LineStrip),
        ("TRIANGLE_LIST", "GL_TRIANGLES", TriangleList),
        ("TRIANGLE_STRIP", "GL_TRIANGLE_STRIP", TriangleStrip),
        ("TRIANGLE_FAN", "GL_TRIANGLE_FAN", TriangleFan),
        ("LINE_LIST_WITH_ADJACENCY", "GL_LINES_ADJACENCY", LineListWithAdjacency),
        ("LINE_STRIP_WITH_ADJACENCY", "GL_LINE_STRIP_ADJACENCY", LineStripWithAdjacency),
        ("TRIANGLE_LIST_WITH_ADJACENCY", "GL_TRIANGLES_ADJACENCY", TriangleListWithAdjacency),
        ("TRIANGLE_STRIP_WITH_ADJACENCY", "GL_TRIANGLE_STRIP_ADJACENCY", TriangleStripWithAdjacency),
        ("PATCH_LIST", "GL_PATCHES", PatchList),
    ];
    let word = lexer.take();
    let found = names.iter().find(|(vulkan, opengl, _)| [*vulkan, *opengl].contains(&word));
    found.map(|(.., topology)| *topology).ok_or_else(|| lexer.not_one_of("a topology", names.map(|(name, ..)| name)))
}

/// `prefix` is as for [`Lexer::enumerant`].
pub fn blend_op(lexer: &mut Lexer, prefix: &str) -> Parsed<BlendOp> {
    let word = lexer.peek().text;
    let bare = word.trim_start_matches("VK_BLEND_OP_").trim_end_matches("_EXT").replace('_', "").to_lowercase();
    if ADVANCED_BLEND_OPS.split(' ').any(|name| name == bare) {
        return unsupported(format!("the advanced blend operation {word}"));
    }
    // Amber misspells these two.
    if lexer.accept("substract") {
        Ok(BlendOp::Subtract)
    } else if lexer.accept("reverse_substract") {
        Ok(BlendOp::ReverseSubtract)
    } else {
        Ok(lexer.enumerant("a blend operation", prefix)?)
    }
}
