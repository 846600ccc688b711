//! SPIR-V assembly, which may yet prove invalid.

mod names;
mod section;
mod tokens;

pub use names::Names;
pub use section::Section;
pub use tokens::{Instruction, is_opcode, parse, tokens};
