//! What decides a module's results besides the module and its inputs.

use crate::Requirement;
use std::collections::BTreeSet;

/// The features that change what is defined. The default has none of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Environment {
    /// With it, the signed remainder of a negative operand is defined.
    pub maintenance8: bool,
}

impl Environment {
    /// That of every device which meets the requirements.
    pub fn of(requirements: &BTreeSet<Requirement>) -> Self {
        Self { maintenance8: requirements.contains(&Requirement::feature("maintenance8")) }
    }
}
