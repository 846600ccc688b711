//! A pipeline: its modules, and the descriptors through which they see a case's buffers.

pub use crate::stage::Stage;

use crate::Version;
use crate::graphics::Graphics;
use crate::image::{ImageView, Sampler};
use crate::scalar::Scalar;
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Module {
    /// Tells a case's further modules apart. The module under test has none.
    pub label: Option<String>,
    pub stage: Stage,
    pub entry_point: String,
    pub words: Vec<u32>,
    pub assembly: String,
    /// What `spirv-val` needs in order to judge the module as the case's device would.
    pub target_env: String,
    pub validator_flags: Vec<String>,
    pub specialization: Vec<Specialization>,
}

impl Module {
    /// A module with no label, text or specialization.
    pub fn new(stage: Stage, entry_point: impl Into<String>, words: Vec<u32>) -> Self {
        Self {
            label: None,
            stage,
            entry_point: entry_point.into(),
            words,
            assembly: String::new(),
            target_env: String::new(),
            validator_flags: Vec::new(),
            specialization: Vec::new(),
        }
    }

    pub fn labelled(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// The version of SPIR-V in its header.
    pub fn version(&self) -> Version {
        let word = self.words.get(1).copied().unwrap_or(0);
        Version((word >> 16) as u8, (word >> 8) as u8)
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Specialization {
    pub id: u32,
    pub scalar: Scalar,
    pub bits: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pipeline {
    pub modules: Vec<usize>,
    #[doc(hidden)]
    pub bindings: Vec<Binding>,
    /// The buffer whose bytes are pushed.
    pub push_constants: Option<usize>,
    pub subgroups: Subgroups,
    /// With it, every stage sees the descriptors and the push constants. Without it only the first module does, and
    /// a graphics pipeline has no vertex input and no attachment.
    #[doc(hidden)]
    #[serde(default)]
    pub graphics: Option<Graphics>,
}

impl Pipeline {
    /// A pipeline that binds nothing.
    pub fn new(modules: Vec<usize>) -> Self {
        Self { modules, ..Self::default() }
    }
}

/// What a compute pipeline asks of its subgroups. The default asks nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subgroups {
    pub size: Option<SubgroupSize>,
    pub may_vary: bool,
    pub are_full: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SubgroupSize {
    Smallest,
    Largest,
    Exactly(u32),
}

/// Neighbours with the same set and number are the elements of an array of descriptors.
#[doc(hidden)]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    pub descriptor: Descriptor,
}

/// Exhaustive and hidden for the same reason as [`Step`](crate::case::Step).
#[doc(hidden)]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Descriptor {
    StorageBuffer(BufferRange),
    UniformBuffer(BufferRange),
    StorageTexelBuffer(TexelView),
    UniformTexelBuffer(TexelView),
    StorageImage(ImageView),
    SampledImage(ImageView),
    CombinedImageSampler(ImageView, Sampler),
    Sampler(Sampler),
}

/// What a descriptor shows of a buffer.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BufferRange {
    pub buffer: usize,
    pub offset: usize,
    /// Makes the descriptor dynamic, and is added to `offset`.
    pub dynamic_offset: Option<u32>,
    /// `None` reaches to the end of the buffer.
    pub size: Option<usize>,
}

#[doc(hidden)]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TexelView {
    pub range: BufferRange,
    /// A `VkFormat`, such as `R32_UINT`.
    pub format: String,
}

impl Binding {
    /// Its set and number.
    pub fn slot(&self) -> (u32, u32) {
        (self.set, self.binding)
    }
}

impl Descriptor {
    /// `None` for an image or a sampler.
    pub fn range(&self) -> Option<&BufferRange> {
        match self {
            Self::StorageBuffer(range) | Self::UniformBuffer(range) => Some(range),
            Self::StorageTexelBuffer(view) | Self::UniformTexelBuffer(view) => Some(&view.range),
            _ => None,
        }
    }

    pub fn image_view(&self) -> Option<&ImageView> {
        match self {
            Self::StorageImage(view) | Self::SampledImage(view) | Self::CombinedImageSampler(view, _) => Some(view),
            _ => None,
        }
    }

    pub fn sampler(&self) -> Option<&Sampler> {
        match self {
            Self::CombinedImageSampler(_, sampler) | Self::Sampler(sampler) => Some(sampler),
            _ => None,
        }
    }

    /// The one that it shows. A sampler has none.
    pub fn buffer(&self) -> Option<usize> {
        self.range().map(|range| range.buffer).or(self.image_view().map(|view| view.buffer))
    }

    pub fn dynamic_offset(&self) -> Option<u32> {
        self.range()?.dynamic_offset
    }

    pub fn texel_format(&self) -> Option<&str> {
        match self {
            Self::StorageTexelBuffer(view) | Self::UniformTexelBuffer(view) => Some(&view.format),
            _ => None,
        }
    }

    /// Whether a shader may write through it.
    pub fn is_storage(&self) -> bool {
        matches!(self, Self::StorageBuffer(_) | Self::StorageTexelBuffer(_) | Self::StorageImage(_))
    }
}

impl BufferRange {
    pub fn whole(buffer: usize) -> Self {
        Self { buffer, offset: 0, dynamic_offset: None, size: None }
    }

    pub fn is_whole(&self) -> bool {
        *self == Self::whole(self.buffer)
    }

    /// The bytes that a shader sees, if the buffer has `buffer_size`.
    pub fn bytes(&self, buffer_size: usize) -> Range<usize> {
        let start = self.offset + self.dynamic_offset.unwrap_or(0) as usize;
        start..self.size.map_or(buffer_size, |size| start + size)
    }
}
