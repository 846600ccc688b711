//! What a module needs of a device, derived from the module alone.

mod float_controls;
mod instructions;
mod stages;
mod subgroups;

pub use subgroups::of_pipeline;

use crate::compile::Compiled;
use crate::{Error, Module, Resource, ResourceKind, Shader};
use cts_gen_model::pipeline::Stage;
use cts_gen_model::registry::Registry;
use cts_gen_model::{Requirement, Version};
use rspirv::dr::Operand;
use spirv::{Capability, ExecutionMode, ExecutionModel};
use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

pub type Needs = BTreeSet<Requirement>;

/// What its header asks for, and the features that lift the validator's rules for it.
pub fn of_compiled(compiled: &Compiled, needs: &mut Needs) {
    of_module(&compiled.module, needs);
    needs.extend(compiled.relaxations.iter().map(|relaxation| Requirement::feature(relaxation.feature)));
}

/// What the module's header asks for: its version, capabilities and extensions.
pub fn of_module(module: &Module, needs: &mut Needs) {
    // By number, since a capability may have several names.
    static BY_CAPABILITY: LazyLock<HashMap<Capability, &Requirement>> = LazyLock::new(|| {
        Registry::get().capabilities.iter().filter_map(|(name, need)| Some((name.parse().ok()?, need))).collect()
    });
    let vulkan = |minor| Requirement::Vulkan(Version(1, minor));
    needs.insert(match module.version.1 {
        0..=3 => vulkan(1),
        4 => Requirement::AnyOf(vec![vulkan(2), Requirement::Extension("VK_KHR_spirv_1_4".into())]),
        5 => vulkan(2),
        _ => vulkan(3),
    });
    let forbidden = |what: String| Requirement::Unsupported(format!("{what}, which Vulkan forbids"));
    let declared = module.ir.capabilities.iter().chain(&module.ir.extensions);
    let mut pending: Vec<Operand> = declared.flat_map(|declaration| declaration.operands.clone()).collect();
    while let Some(operand) = pending.pop() {
        match &operand {
            Operand::Capability(capability) => {
                let known = BY_CAPABILITY.get(capability).map(|&need| need.clone());
                needs.insert(known.unwrap_or_else(|| forbidden(format!("the capability {capability:?}"))));
                // Declaring a capability declares those that it depends on.
                pending.extend(operand.required_capabilities().into_iter().map(Operand::Capability));
            }
            Operand::LiteralString(name) => {
                let known = Registry::get().spirv_extensions.get(name).cloned();
                needs.insert(known.unwrap_or_else(|| forbidden(format!("the extension {name}"))));
            }
            _ => {}
        }
    }
}

/// What no capability shows.
pub fn of_shader(shader: &Shader, resources: &[Resource], needs: &mut Needs) -> Result<(), Error> {
    let stage = shader.entry.stage().unwrap_or(Stage::Compute);
    // VUID-RuntimeSpirv-NonWritable-06340 and 06341 hold even for a buffer that is only read.
    let is_writable = resources.iter().any(|resource| resource.kind.is_storage() && !resource.non_writable);
    if is_writable || shader.addressed_types().iter().any(|(_, is_written)| *is_written) {
        needs.extend(match stage {
            Stage::Fragment => Some(Requirement::feature("fragmentStoresAndAtomics")),
            Stage::Vertex | Stage::TessControl | Stage::TessEval | Stage::Geometry => {
                Some(Requirement::feature("vertexPipelineStoresAndAtomics"))
            }
            _ => None,
        });
    }
    // VUID-VkPipelineShaderStageCreateInfo-stage-02091 and 02092. The capability asks only for the extension.
    let mesh_feature = match shader.entry.model {
        ExecutionModel::MeshEXT => Some("VkPhysicalDeviceMeshShaderFeaturesEXT.meshShader"),
        ExecutionModel::TaskEXT => Some("VkPhysicalDeviceMeshShaderFeaturesEXT.taskShader"),
        ExecutionModel::MeshNV => Some("VkPhysicalDeviceMeshShaderFeaturesNV.meshShader"),
        ExecutionModel::TaskNV => Some("VkPhysicalDeviceMeshShaderFeaturesNV.taskShader"),
        _ => None,
    };
    needs.extend(mesh_feature.map(Requirement::feature));
    // VUID-RuntimeSpirv-LocalSizeId-06434
    if shader.module.has_mode(&shader.entry, ExecutionMode::LocalSizeId) {
        needs.insert(Requirement::feature("maintenance4"));
    }
    let count = |kind| {
        let own = resources.iter().filter(|resource| resource.kind == kind);
        let by_binding: HashMap<_, _> =
            own.map(|one| ((one.set, one.binding), one.descriptors().unwrap_or(1))).collect();
        by_binding.into_values().sum::<usize>() as u64
    };
    let sets = resources.iter().map(|resource| u64::from(resource.set) + 1).max();
    needs.extend(Requirement::limit("maxPerStageDescriptorStorageBuffers", count(ResourceKind::StorageBuffer)));
    needs.extend(Requirement::limit("maxPerStageDescriptorUniformBuffers", count(ResourceKind::UniformBuffer)));
    needs.extend(Requirement::limit("maxBoundDescriptorSets", sets.unwrap_or(0)));
    for resource in resources.iter().filter(|resource| resource.kind == ResourceKind::PushConstants) {
        needs.extend(Requirement::limit("maxPushConstantsSize", resource.layout()?.size(0) as u64));
    }
    if stage == Stage::Compute {
        let size = shader.local_size()?.map(u64::from);
        for (axis, side) in size.into_iter().enumerate() {
            needs.extend(Requirement::limit(&format!("maxComputeWorkGroupSize[{axis}]"), side));
        }
        needs.extend(Requirement::limit("maxComputeWorkGroupInvocations", size.iter().product()));
        needs.extend(Requirement::limit("maxComputeSharedMemorySize", shader.workgroup_bytes()));
    }
    stages::add(shader, stage, needs)?;
    float_controls::add(shader, needs);
    instructions::add(shader, needs);
    subgroups::add(shader, needs);
    Ok(())
}

/// Drops what another requirement implies, so that a skip names only the exact need.
pub fn simplify(needs: &mut Needs) {
    let versions =
        needs.iter().filter_map(|need| if let Requirement::Vulkan(version) = need { Some(*version) } else { None });
    let (highest, all) = (versions.max(), needs.clone());
    needs.retain(|need| match need {
        Requirement::Vulkan(version) => Some(*version) == highest,
        Requirement::AnyOf(alternatives) => !alternatives.iter().any(|one| match one {
            Requirement::Vulkan(version) => Some(*version) <= highest,
            _ => all.contains(one),
        }),
        _ => true,
    });
}
