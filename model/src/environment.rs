//! What decides a module's results besides the module and its inputs.

use crate::subgroup::{DEFAULT_SIZE, Sizes};
use crate::{DeviceInfo, Requirement, Subgroups, Version};
use std::collections::BTreeSet;

/// The features that change what is defined, and the rules that apply. The default is today's specification with
/// none of the features.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Environment {
    /// With it, the signed remainder of a negative operand is defined.
    pub maintenance8: bool,
    pub robustness: Robustness,
    /// `robustImageAccess`: a read outside an image gives zeros.
    pub has_robust_images: bool,
    /// Before that version of the specification, `SignedZeroInfNanPreserve` did not apply to `OpFDiv`, nor to
    /// subgroup operations.
    pub predates_1_3_296: bool,
    /// Gives what the precision tests of the Khronos CTS accept, where that is known. It explains failures, and must
    /// not judge.
    #[doc(hidden)]
    pub as_cts: bool,
    /// `None` while no device is known.
    #[doc(hidden)]
    pub subgroup_sizes: Option<Sizes>,
    #[doc(hidden)]
    pub sampling_bits: SamplingBits,
}

/// The bits of fraction that a device keeps of a texel coordinate, and of a level of detail.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SamplingBits {
    pub texel: u32,
    pub level: u32,
}

impl Default for SamplingBits {
    /// What every device has (Vulkan, "Required Limits").
    fn default() -> Self {
        Self { texel: 4, level: 4 }
    }
}

impl SamplingBits {
    fn of_device(device: &DeviceInfo) -> Self {
        let bits = |name: &str, least| device.limits.get(name).map_or(least, |bits| (*bits).min(24) as u32);
        let least = Self::default();
        Self { texel: bits("subTexelPrecisionBits", least.texel), level: bits("mipmapPrecisionBits", least.level) }
    }
}

/// What becomes of an access past the range of a buffer's descriptor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Robustness {
    /// It is undefined behaviour.
    #[default]
    None,
    /// `robustBufferAccess`: it stays within the buffer's memory.
    BufferAccess,
    /// `robustBufferAccess2`: a read gives zero, and a write is dropped.
    BufferAccess2,
}

impl Environment {
    /// That of every device which meets the requirements.
    pub fn of(requirements: &BTreeSet<Requirement>) -> Self {
        Self::default().with_features(requirements)
    }

    /// The device's subgroup sizes and precision of sampling, and the rules of the specification that its driver was written to.
    #[doc(hidden)]
    pub fn of_driver(device: &DeviceInfo) -> Self {
        let predates_1_3_296 = device.patch_version().is_some_and(|patch| patch < 296);
        let (subgroup_sizes, sampling_bits) = (Sizes::of_device(device), SamplingBits::of_device(device));
        Self { predates_1_3_296, subgroup_sizes, sampling_bits, ..Self::default() }
    }

    /// With the subgroup sizes that one pipeline may have.
    #[doc(hidden)]
    pub fn in_pipeline(self, requirements: &BTreeSet<Requirement>, asked: Subgroups, spirv: Version) -> Self {
        let sizes = self.subgroup_sizes.unwrap_or_else(|| Sizes::assumed(requirements));
        Self { subgroup_sizes: Some(sizes.in_pipeline(asked, spirv)), ..self }
    }

    #[doc(hidden)]
    pub fn at_subgroup_size(self, size: u32) -> Self {
        Self { subgroup_sizes: Some(Sizes::only(size)), ..self }
    }

    /// The likely one.
    #[doc(hidden)]
    pub fn subgroup_size(&self) -> u32 {
        self.subgroup_sizes.map_or(DEFAULT_SIZE, |sizes| sizes.usual)
    }

    /// That of a plan's module under test, on a device of this environment.
    #[doc(hidden)]
    pub fn for_plan(self, plan: &crate::case::Plan) -> Self {
        let own = self.with_features(&plan.requirements);
        match &plan.subgroup_record {
            Some(record) => {
                own.in_pipeline(&plan.requirements, plan.pipelines[0].subgroups, record.unrecorded.version())
            }
            None => own,
        }
    }

    #[doc(hidden)]
    pub fn with_features(self, requirements: &BTreeSet<Requirement>) -> Self {
        let has = |name| requirements.contains(&Requirement::feature(name));
        let robustness = match (has("robustBufferAccess"), has("robustBufferAccess2")) {
            (_, true) => Robustness::BufferAccess2,
            (true, false) => Robustness::BufferAccess,
            (false, false) => Robustness::None,
        };
        let has_robust_images = has("robustImageAccess") || has("robustImageAccess2");
        Self { maintenance8: has("maintenance8"), robustness, has_robust_images, ..self }
    }
}
