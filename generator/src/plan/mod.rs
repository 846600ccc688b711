//! The fourth stage: from rendered text to a case's modules, requirements and steps.
//!
//! ```text
//! text ─ Assembled::new ─ Interface::of ─ Assembled::settle_constants ─ Planned::of_template
//! ```

mod assembled;
mod interface;
mod planned;
mod record;
mod settings;
mod stated;
mod steps;
mod trace;

pub use assembled::Assembled;
pub use interface::Interface;
pub(crate) use planned::{Home, Origin};
pub use planned::{Original, Planned};
pub use settings::{DEFAULT_SPIRV, stated_version};
