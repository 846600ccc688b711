mod code;
mod generate;
mod program;
pub use generate::{Features, generate};
pub use program::Program;
