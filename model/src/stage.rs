//! Shader stages, with Vulkan's facts about each.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Stage {
    Compute,
    Vertex,
    TessControl,
    TessEval,
    Geometry,
    Fragment,
    Task,
    Mesh,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
}

impl Stage {
    /// The stages that a case can test.
    pub const RUNNABLE: &[Self] = &[
        Self::Compute,
        Self::Vertex,
        Self::TessControl,
        Self::TessEval,
        Self::Geometry,
        Self::Fragment,
        Self::Task,
        Self::Mesh,
    ];

    /// Whether it is launched in workgroups.
    #[doc(hidden)]
    pub fn has_workgroups(self) -> bool {
        matches!(self, Self::Compute | Self::Task | Self::Mesh)
    }

    /// As case files and emitted descriptions spell it.
    pub fn name(self) -> &'static str {
        self.facts().0
    }

    /// Its `VkShaderStageFlagBits`, by name.
    pub fn flag_name(self) -> &'static str {
        self.facts().1
    }

    /// Its `VkShaderStageFlagBits`.
    pub fn flag(self) -> u32 {
        self.facts().2
    }

    fn facts(self) -> (&'static str, &'static str, u32) {
        match self {
            Self::Compute => ("compute", "VK_SHADER_STAGE_COMPUTE_BIT", 0x20),
            Self::Vertex => ("vertex", "VK_SHADER_STAGE_VERTEX_BIT", 0x1),
            Self::TessControl => ("tess_control", "VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT", 0x2),
            Self::TessEval => ("tess_eval", "VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT", 0x4),
            Self::Geometry => ("geometry", "VK_SHADER_STAGE_GEOMETRY_BIT", 0x8),
            Self::Fragment => ("fragment", "VK_SHADER_STAGE_FRAGMENT_BIT", 0x10),
            Self::Task => ("task", "VK_SHADER_STAGE_TASK_BIT_EXT", 0x40),
            Self::Mesh => ("mesh", "VK_SHADER_STAGE_MESH_BIT_EXT", 0x80),
            Self::RayGeneration => ("ray_generation", "VK_SHADER_STAGE_RAYGEN_BIT_KHR", 0x100),
            Self::AnyHit => ("any_hit", "VK_SHADER_STAGE_ANY_HIT_BIT_KHR", 0x200),
            Self::ClosestHit => ("closest_hit", "VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR", 0x400),
            Self::Miss => ("miss", "VK_SHADER_STAGE_MISS_BIT_KHR", 0x800),
            Self::Intersection => ("intersection", "VK_SHADER_STAGE_INTERSECTION_BIT_KHR", 0x1000),
            Self::Callable => ("callable", "VK_SHADER_STAGE_CALLABLE_BIT_KHR", 0x2000),
        }
    }
}
