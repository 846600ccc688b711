//! Amber scripts, in and out. `docs/amber.md` describes both directions.

mod export;
mod features;

pub use export::export;
