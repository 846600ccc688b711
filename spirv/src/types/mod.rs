//! The one model of types. Modules, templates and Amber scripts all give these.

mod declare;
mod flatten;
mod notation;
mod numeric;
mod parts;
mod placement;
mod random;
mod rules;
mod tree;

pub use numeric::Numeric;
pub use parts::{Grain, Part, Step};
pub use placement::{Placed, Placement};
pub use random::random_struct;
pub use rules::{Footprint, Rules};
pub use tree::{Array, MAX_LEAVES, Member, Opaque, Struct, Type};
