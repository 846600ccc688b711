//! What a graphics pipeline has besides its shaders: vertex input, fixed state and attachments.
//! The enums have Vulkan's numbers.

use crate::image::CompareOp;
use crate::state::State;
use crate::texel::TexelFormat;
use serde::{Deserialize, Serialize};

/// The framebuffer of a pipeline that draws a point for each row has a pixel for each of 65,536.
/// `limits::GRAPHICS_ROWS` and `companion.spvasm` count on this size.
pub const ROW_PIXELS: [u32; 2] = [256, 256];

/// Attachments are loaded and stored. With the default `state`, the viewport is the whole framebuffer, with depths
/// from 0 to 1, nothing is culled or blended, and counter-clockwise triangles face the front.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Graphics {
    /// Of the framebuffer.
    pub extent: [u32; 2],
    pub topology: Topology,
    /// For [`Topology::PatchList`].
    pub patch_control_points: u32,
    pub attributes: Vec<Attribute>,
    pub colors: Vec<ColorAttachment>,
    pub depth: Option<DepthAttachment>,
    /// Each takes the mean of the samples of the color attachment at its location.
    pub resolves: Vec<ColorAttachment>,
    pub state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Topology {
    PointList,
    LineList,
    LineStrip,
    TriangleList,
    TriangleStrip,
    TriangleFan,
    LineListWithAdjacency,
    LineStripWithAdjacency,
    TriangleListWithAdjacency,
    TriangleStripWithAdjacency,
    PatchList,
}

/// Each has a vertex binding of its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    pub location: u32,
    pub buffer: usize,
    pub format: TexelFormat,
    pub offset: u32,
    pub stride: u32,
    pub is_per_instance: bool,
}

/// Its buffer is an image.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColorAttachment {
    pub location: u32,
    pub buffer: usize,
    pub level: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DepthAttachment {
    pub buffer: usize,
    /// `None` turns the depth test off.
    pub test: Option<CompareOp>,
    pub is_written: bool,
}

/// The parameters of a `vkCmdDraw` or a `vkCmdDrawIndexed`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Vertices {
    /// With indices, it is added to each of them.
    pub first: u32,
    pub count: u32,
    pub first_instance: u32,
    pub instances: u32,
    /// A buffer of integers of 8, 16 or 32 bits.
    pub indices: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ClearValue {
    /// An integer format takes the bits of the floats.
    Color([f32; 4]),
    DepthStencil(f32, u32),
}

impl Graphics {
    /// With no attribute and no attachment.
    pub fn new(extent: [u32; 2], topology: Topology) -> Self {
        Self {
            extent,
            topology,
            patch_control_points: 1,
            attributes: Vec::new(),
            colors: Vec::new(),
            depth: None,
            resolves: Vec::new(),
            state: State::default(),
        }
    }
}

impl Vertices {
    /// One instance of the first vertices.
    pub fn first(count: u32) -> Self {
        Self { first: 0, count, first_instance: 0, instances: 1, indices: None }
    }
}
