//! The one model of types. Modules, short names and Amber scripts all give these.

mod flatten;
mod numeric;
mod rules;
mod tree;

pub use numeric::Numeric;
pub use rules::{Footprint, Rules};
pub use tree::{Array, MAX_LEAVES, Member, Opaque, Struct, Type};
