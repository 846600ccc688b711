//! Images, their views, and samplers. The enums have Vulkan's numbers.

use crate::layout::Layout;
use crate::texel::{Channel, Component, TexelFormat};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Range;

/// The shape of a buffer that a device holds as a `VkImage`.
///
/// The buffer's bytes are the texels side by side: level by level, then by layer, z, y and x. Each step that runs a
/// shader or clears sees the image as the buffer is, and leaves the buffer as the image is. An image of several samples
/// cannot be copied, so it lives on the device alone. With both depth and stencil, all depths come first, as Vulkan
/// copies one aspect at a time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub format: TexelFormat,
    /// 1, 2 or 3.
    pub dimensions: u32,
    pub extent: [u32; 3],
    pub levels: u32,
    /// A cube has six.
    pub layers: u32,
    pub samples: u32,
}

/// The place of a texel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Texel {
    pub at: [u32; 3],
    pub layer: u32,
    pub level: u32,
}

/// All layers of some levels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImageView {
    pub buffer: usize,
    pub kind: ViewKind,
    pub levels: Range<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ViewKind {
    Line,
    Plane,
    Volume,
    Cube,
    LineArray,
    PlaneArray,
    CubeArray,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sampler {
    pub mag_filter: Filter,
    pub min_filter: Filter,
    pub mipmap_mode: Filter,
    pub address_modes: [AddressMode; 3],
    pub border: Border,
    pub compare: Option<CompareOp>,
    pub lod_bias: f32,
    pub min_lod: f32,
    pub max_lod: f32,
    pub is_unnormalized: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Filter {
    Nearest,
    Linear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AddressMode {
    Repeat,
    MirroredRepeat,
    ClampToEdge,
    ClampToBorder,
    MirrorClampToEdge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Border {
    FloatTransparentBlack,
    IntTransparentBlack,
    FloatOpaqueBlack,
    IntOpaqueBlack,
    FloatOpaqueWhite,
    IntOpaqueWhite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CompareOp {
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    Always,
}

/// What a shader's instructions need of a format. What its descriptors and attachments need goes without saying.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum FormatFeature {
    Atomic,
    ReadWithoutFormat,
    WriteWithoutFormat,
    DepthComparison,
}

impl Image {
    /// A plane of one level and one sample.
    pub fn plane(format: TexelFormat, [width, height]: [u32; 2]) -> Self {
        Self { format, dimensions: 2, extent: [width, height, 1], levels: 1, layers: 1, samples: 1 }
    }

    pub fn extent_at(&self, level: u32) -> [u32; 3] {
        self.extent.map(|side| side.unbounded_shr(level).max(1))
    }

    /// The levels that it has room for.
    pub fn most_levels(&self) -> u32 {
        self.extent.into_iter().max().unwrap_or(1).max(1).ilog2() + 1
    }

    /// The texels of all levels before this one.
    pub fn texels_before(&self, level: u32) -> usize {
        let sides = |level| self.extent_at(level).into_iter().chain([self.layers]);
        let count = |level| sides(level).fold(1usize, |all, side| all.saturating_mul(side as usize));
        (0..level).map(count).fold(0, usize::saturating_add)
    }

    pub fn texels(&self) -> usize {
        self.texels_before(self.levels)
    }

    /// The size of its buffer.
    pub fn bytes(&self) -> usize {
        self.texels().saturating_mul(self.format.bytes())
    }

    /// The element of the buffer that a texel is.
    pub fn index_of(&self, Texel { at: [x, y, z], layer, level }: Texel) -> usize {
        let [width, height, depth] = self.extent_at(level).map(|side| side as usize);
        self.texels_before(level) + ((layer as usize * depth + z as usize) * height + y as usize) * width + x as usize
    }

    pub fn texel_at(&self, index: usize) -> Texel {
        let level = (1..self.levels).take_while(|level| self.texels_before(*level) <= index).count() as u32;
        let [width, height, depth] = self.extent_at(level);
        let rest = (index - self.texels_before(level)) as u32;
        let at = [rest % width, rest / width % height, rest / width / height % depth];
        Texel { at, layer: rest / width / height / depth, level }
    }

    /// Where its buffer holds one channel of all texels, as an array.
    pub fn layout_of(&self, channel: Channel) -> Layout {
        let texel = self.format.layout();
        let (field, depth_bytes) = (texel.element[channel.field], texel.stride - 1);
        match channel.component {
            _ if !self.has_planes() => Layout::array(vec![field], texel.stride),
            Component::Depth => Layout::packed(field.scalar, 0),
            _ => Layout::packed(field.scalar, self.texels() * depth_bytes),
        }
    }

    /// Gives the element that a byte of its buffer belongs to, and the byte's place in that texel.
    pub fn locator(&self) -> impl Fn(usize) -> Option<(usize, usize)> + use<> {
        let (size, texels, has_planes) = (self.format.bytes(), self.texels(), self.has_planes());
        move |byte| {
            let (index, within) = match byte.checked_sub(texels * (size - 1)) {
                _ if !has_planes => (byte / size, byte % size),
                None => (byte / (size - 1), byte % (size - 1)),
                Some(index) => (index, size - 1),
            };
            (index < texels).then_some((index, within))
        }
    }

    fn has_planes(&self) -> bool {
        self.format.has_depth() && self.format.has_stencil()
    }

    /// Such as `(3, 5), layer 1`.
    pub fn describe(&self, texel: Texel) -> String {
        let coordinates: Vec<String> = texel.at[..self.dimensions as usize].iter().map(u32::to_string).collect();
        let mut text = format!("({})", coordinates.join(", "));
        if self.layers > 1 {
            text += &format!(", layer {}", texel.layer);
        }
        if self.levels > 1 {
            text += &format!(", level {}", texel.level);
        }
        text
    }
}

impl ViewKind {
    pub fn is_cube(self) -> bool {
        matches!(self, Self::Cube | Self::CubeArray)
    }

    pub fn is_array(self) -> bool {
        matches!(self, Self::LineArray | Self::PlaneArray | Self::CubeArray)
    }

    /// Those of its image.
    pub fn dimensions(self) -> u32 {
        match self {
            Self::Line | Self::LineArray => 1,
            Self::Volume => 3,
            _ => 2,
        }
    }
}

impl Default for Sampler {
    /// The nearest texel of the nearest level, repeating.
    fn default() -> Self {
        Self {
            mag_filter: Filter::Nearest,
            min_filter: Filter::Nearest,
            mipmap_mode: Filter::Nearest,
            address_modes: [AddressMode::Repeat; 3],
            border: Border::FloatTransparentBlack,
            compare: None,
            lod_bias: 0.0,
            min_lod: 0.0,
            max_lod: 1000.0,
            is_unnormalized: false,
        }
    }
}

impl Sampler {
    pub fn is_linear(&self) -> bool {
        [self.mag_filter, self.min_filter, self.mipmap_mode].contains(&Filter::Linear)
    }
}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sides: Vec<String> = self.extent[..self.dimensions as usize].iter().map(u32::to_string).collect();
        write!(f, "{} {}", sides.join("x"), self.format)?;
        for (count, what) in [(self.layers, "layers"), (self.levels, "levels"), (self.samples, "samples")] {
            if count > 1 {
                write!(f, ", {count} {what}")?;
            }
        }
        Ok(())
    }
}
