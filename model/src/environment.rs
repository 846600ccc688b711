//! What decides a module's results besides the module and its inputs.

use crate::{DeviceInfo, Requirement};
use std::collections::BTreeSet;

/// The features that change what is defined, and the rules that apply. The default is today's specification with
/// none of the features.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Environment {
    /// With it, the signed remainder of a negative operand is defined.
    pub maintenance8: bool,
    pub robustness: Robustness,
    /// Before that version of the specification, `SignedZeroInfNanPreserve` did not apply to `OpFDiv`.
    pub predates_1_3_296: bool,
    /// Gives what the precision tests of the Khronos CTS accept, where that is known. It explains failures, and must
    /// not judge.
    #[doc(hidden)]
    pub as_cts: bool,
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

    /// The rules of the specification that the driver was written to.
    #[doc(hidden)]
    pub fn of_driver(device: &DeviceInfo) -> Self {
        Self { predates_1_3_296: device.patch_version().is_some_and(|patch| patch < 296), ..Self::default() }
    }

    #[doc(hidden)]
    pub fn with_features(self, requirements: &BTreeSet<Requirement>) -> Self {
        let has = |name| requirements.contains(&Requirement::feature(name));
        let robustness = match (has("robustBufferAccess"), has("robustBufferAccess2")) {
            (_, true) => Robustness::BufferAccess2,
            (true, false) => Robustness::BufferAccess,
            (false, false) => Robustness::None,
        };
        Self { maintenance8: has("maintenance8"), robustness, ..self }
    }
}
