//! Times a driver's shader compiler.

mod baseline;
mod measure;
mod report;
mod table;
mod uncached;

pub use baseline::Baseline;
pub use measure::Bench;
pub use report::Report;
pub use table::table;
pub use uncached::ENVIRONMENT as WITHOUT_CACHES;
