//! What a module shows of itself, whatever it computes. It works on every valid module.

mod constants;
mod declarations;
mod handles;
mod interface;
mod resources;
mod shader;
mod spec_check;

pub use declarations::MATRIX_COPIES;
pub use interface::{InterfaceVariable, Interpolation, Location, Port, Rate, Slot, components_of};
pub use resources::{Resource, ResourceKind};
pub use shader::Shader;
