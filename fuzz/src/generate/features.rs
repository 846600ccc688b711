//! The part of a device's abilities that decides what programs may hold.

use cts_gen_model::float::FloatFormat;
use cts_gen_model::pipeline::Stage;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{DeviceInfo, Requirement, Version};
use cts_gen_spirv::types::Numeric;
use cts_gen_spirv::uses::{Query, Word};
use std::collections::BTreeSet;

/// The optional types, and the features that it takes to compute with each and to keep it in a buffer.
const TYPES: [(Scalar, &[&str]); 5] = [
    (Scalar::Int { width: 8, signed: false }, &["shaderInt8", "storageBuffer8BitAccess"]),
    (Scalar::Int { width: 16, signed: false }, &["shaderInt16", "storageBuffer16BitAccess"]),
    (Scalar::Int { width: 64, signed: false }, &["shaderInt64"]),
    (Scalar::Float(FloatFormat::F16), &["shaderFloat16", "storageBuffer16BitAccess"]),
    (Scalar::Float(FloatFormat::F64), &["shaderFloat64"]),
];

const MESH: &str = "VkPhysicalDeviceMeshShaderFeaturesEXT.meshShader";
/// The optional stages, and the features that it takes to run each and to store from it.
const STAGES: [(Stage, &[&str]); 7] = [
    (Stage::Vertex, &["vertexPipelineStoresAndAtomics"]),
    (Stage::TessControl, &["vertexPipelineStoresAndAtomics", "tessellationShader"]),
    (Stage::TessEval, &["vertexPipelineStoresAndAtomics", "tessellationShader"]),
    (Stage::Geometry, &["vertexPipelineStoresAndAtomics", "geometryShader"]),
    (Stage::Fragment, &["fragmentStoresAndAtomics"]),
    (Stage::Task, &[MESH, "VkPhysicalDeviceMeshShaderFeaturesEXT.taskShader"]),
    (Stage::Mesh, &[MESH]),
];

const OTHERS: [&str; 14] = [
    "maintenance8",
    "maintenance9",
    "bufferDeviceAddress",
    "scalarBlockLayout",
    "shaderBufferInt64Atomics",
    "shaderMaximalReconvergence",
    "shaderSharedInt64Atomics",
    "shaderSubgroupExtendedTypes",
    "shaderSubgroupRotate",
    "uniformAndStorageBuffer16BitAccess",
    "uniformAndStorageBuffer8BitAccess",
    "uniformBufferStandardLayout",
    "variablePointers",
    "variablePointersStorageBuffer",
];

/// Devices with equal features get equal programs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Features {
    /// Every program requires all of these, so that all share one logical device.
    pub(super) names: Vec<String>,
    pub(super) types: Vec<Scalar>,
    /// The rounding modes that all of the float types have.
    pub(super) roundings: Vec<&'static str>,
    pub(super) stages: Vec<Stage>,
    pub(super) has_spirv_1_4: bool,
    pub(super) has_images: bool,
    /// The stages and the operations of subgroups, as properties.
    subgroups: BTreeSet<String>,
}

impl Features {
    pub fn of(device: &DeviceInfo) -> Self {
        let has = |name: &&str| device.gate([&Requirement::feature(*name)]).is_ok();
        let (mut names, mut types) = (Vec::new(), vec![Scalar::U32, Scalar::Float(FloatFormat::F32)]);
        for (scalar, needs) in TYPES.into_iter().filter(|(_, needs)| needs.iter().all(has)) {
            types.push(scalar);
            names.extend(needs);
        }
        let mut stages = vec![Stage::Compute];
        for (stage, needs) in STAGES.into_iter().filter(|(_, needs)| needs.iter().all(has)) {
            stages.push(stage);
            names.extend(needs);
        }
        names.extend(OTHERS.into_iter().filter(has));
        names.sort_unstable();
        names.dedup();
        let mut roundings = vec!["RoundingModeRTE", "RoundingModeRTZ"];
        roundings.retain(|mode| {
            let mut widths = types.iter().filter_map(|scalar| scalar.format()).map(FloatFormat::width);
            widths.all(|width| device.properties.contains(&format!("shader{mode}Float{width}")))
        });
        // Clusters and quads have up to four lanes.
        let has_quads = device.limits.get("subgroupSize").is_some_and(|size| *size >= 4);
        let subgroups = device.properties.iter().filter(|name| has_quads && name.starts_with("subgroupSupported"));
        Self {
            names: names.into_iter().map(Into::into).collect(),
            types,
            roundings,
            stages,
            has_spirv_1_4: device.vulkan >= Version(1, 2),
            has_images: device.limits.contains_key("maxImageDimension2D"),
            subgroups: subgroups.cloned().collect(),
        }
    }

    /// Most programs mix several widths, so drawing until one lacks a few of them would seldom end.
    pub(super) fn avoid(&mut self, unwanted: &Query) {
        let [Word::Type(Numeric { scalar, components: 1, columns: 1 })] = unwanted.words() else { return };
        let is_it = |own: &Scalar| (own.width(), own.is_integer()) == (scalar.width(), scalar.is_integer());
        self.types.retain(|own| own.width() == 32 || !is_it(own));
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.names.iter().any(|own| own == name)
    }

    /// `class` is a part of a flag's name, such as `BALLOT`. The record of who took part needs ballots too.
    pub(super) fn has_subgroups(&self, stage: Stage, class: &str) -> bool {
        let has =
            |class| self.subgroups.contains(&format!("subgroupSupportedOperations=VK_SUBGROUP_FEATURE_{class}_BIT"));
        has(class)
            && has("BALLOT")
            && self.subgroups.contains(&format!("subgroupSupportedStages={}", stage.flag_name()))
    }
}
