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
    /// Before that version of the specification, `SignedZeroInfNanPreserve` did not apply to `OpFDiv`.
    pub predates_1_3_296: bool,
    /// Gives what the precision tests of the Khronos CTS accept, where that is known. It explains failures, and must
    /// not judge.
    #[doc(hidden)]
    pub as_cts: bool,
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
        Self { maintenance8: requirements.contains(&Requirement::feature("maintenance8")), ..self }
    }
}
