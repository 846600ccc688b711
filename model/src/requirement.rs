//! What a case needs of a device, under Vulkan's own names.

use serde::{Deserialize, Serialize};
use std::fmt;

/// A major and minor version, of Vulkan or of SPIR-V.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Version(pub u8, pub u8);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Requirement {
    Vulkan(Version),
    Feature(String),
    Extension(String),
    /// A boolean property, `member=VALUE` for an enumerant or a flag bit, `limit == 8` or `limit <= 8`.
    Property(String),
    Limit {
        name: String,
        at_least: u64,
    },
    /// The first alternative that a device meets is the one that is enabled.
    AnyOf(Vec<Requirement>),
    /// Something that no device can give, such as a capability that Vulkan forbids.
    Unsupported(String),
}

/// The limits that cases can exceed, and what every device has (Vulkan, "Required Limits").
/// Those of a stage hold for a device that has the stage.
const GUARANTEED: &[(&str, u64)] = &[
    ("maxBoundDescriptorSets", 4),
    ("maxColorAttachments", 4),
    ("maxComputeSharedMemorySize", 16384),
    ("maxComputeWorkGroupCount[0]", 65535),
    ("maxComputeWorkGroupCount[1]", 65535),
    ("maxComputeWorkGroupCount[2]", 65535),
    ("maxComputeWorkGroupInvocations", 128),
    ("maxComputeWorkGroupSize[0]", 128),
    ("maxComputeWorkGroupSize[1]", 128),
    ("maxComputeWorkGroupSize[2]", 64),
    // These bind only a pipeline that requires a size, and a device that lets it has room for one subgroup.
    ("maxComputeWorkgroupSubgroups", 1),
    ("maxComputeWorkgroupSubgroups * maxSubgroupSize", 1),
    ("maxComputeWorkgroupSubgroups * minSubgroupSize", 1),
    ("maxDescriptorSetStorageBuffersDynamic", 4),
    ("maxDescriptorSetUniformBuffersDynamic", 8),
    ("maxFragmentInputComponents", 64),
    ("maxFragmentOutputAttachments", 4),
    ("maxFramebufferHeight", 4096),
    ("maxFramebufferWidth", 4096),
    ("maxGeometryInputComponents", 64),
    ("maxGeometryOutputComponents", 64),
    ("maxGeometryOutputVertices", 256),
    ("maxGeometryShaderInvocations", 32),
    ("maxGeometryTotalOutputComponents", 1024),
    ("maxImageArrayLayers", 256),
    ("maxImageDimension1D", 4096),
    ("maxImageDimension2D", 4096),
    ("maxImageDimension3D", 256),
    ("maxImageDimensionCube", 4096),
    ("maxMeshOutputComponents", 128),
    ("maxMeshOutputPrimitives", 256),
    ("maxMeshOutputVertices", 256),
    ("maxMeshSharedMemorySize", 28672),
    ("maxMeshWorkGroupCount[0]", 65535),
    ("maxMeshWorkGroupCount[1]", 65535),
    ("maxMeshWorkGroupCount[2]", 65535),
    ("maxMeshWorkGroupInvocations", 128),
    ("maxMeshWorkGroupTotalCount", 1 << 22),
    ("maxPerStageDescriptorSampledImages", 16),
    ("maxPerStageDescriptorSamplers", 16),
    ("maxPerStageDescriptorStorageBuffers", 4),
    ("maxPerStageDescriptorStorageImages", 4),
    ("maxPerStageDescriptorUniformBuffers", 12),
    ("maxPushConstantsSize", 128),
    ("maxSamplerLodBias", 2),
    ("maxStorageBufferRange", 1 << 27),
    ("maxSubgroupSize", 1),
    ("maxTaskPayloadSize", 16384),
    ("maxTaskSharedMemorySize", 32768),
    ("maxTaskWorkGroupCount[0]", 65535),
    ("maxTaskWorkGroupCount[1]", 65535),
    ("maxTaskWorkGroupCount[2]", 65535),
    ("maxTaskWorkGroupInvocations", 128),
    ("maxTaskWorkGroupTotalCount", 1 << 22),
    ("maxTessellationControlPerPatchOutputComponents", 120),
    ("maxTessellationControlPerVertexInputComponents", 64),
    ("maxTessellationControlPerVertexOutputComponents", 64),
    ("maxTessellationEvaluationInputComponents", 64),
    ("maxTessellationEvaluationOutputComponents", 64),
    ("maxTessellationPatchSize", 32),
    ("maxTexelBufferElements", 65536),
    ("maxUniformBufferRange", 16384),
    ("maxVertexInputAttributeOffset", 2047),
    ("maxVertexInputAttributes", 16),
    ("maxVertexInputBindingStride", 2048),
    ("maxVertexInputBindings", 16),
    ("maxVertexOutputComponents", 64),
    ("minSubgroupSize", 1),
    ("mipmapPrecisionBits", 4),
    ("subTexelPrecisionBits", 4),
    ("subgroupSize", 1),
];

impl Requirement {
    pub fn feature(name: impl Into<String>) -> Self {
        Self::Feature(name.into())
    }

    /// A requirement on a limit, unless every device meets it.
    pub fn limit(name: &str, at_least: u64) -> Option<Self> {
        let guaranteed = GUARANTEED.iter().any(|&(limit, value)| limit == name && at_least <= value);
        (!guaranteed).then(|| Self::Limit { name: name.to_owned(), at_least })
    }

    pub fn limit_names() -> impl Iterator<Item = &'static str> {
        GUARANTEED.iter().map(|(name, _)| *name)
    }

    pub fn any_of(mut alternatives: Vec<Self>) -> Self {
        alternatives.dedup();
        if alternatives.len() == 1 { alternatives.remove(0) } else { Self::AnyOf(alternatives) }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vulkan(version) => write!(f, "Vulkan {version}"),
            Self::Feature(name) | Self::Extension(name) | Self::Property(name) | Self::Unsupported(name) => {
                f.write_str(name)
            }
            Self::Limit { name, at_least } => write!(f, "{name} >= {at_least}"),
            Self::AnyOf(alternatives) => {
                f.write_str(&alternatives.iter().map(Self::to_string).collect::<Vec<_>>().join(" or "))
            }
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.to_string()
    }
}

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (major, minor) = text.split_once('.').unwrap_or((&text, "0"));
        match (major.parse(), minor.parse()) {
            (Ok(major), Ok(minor)) => Ok(Self(major, minor)),
            _ => Err(format!("`{text}` is not a version such as 1.3")),
        }
    }
}
