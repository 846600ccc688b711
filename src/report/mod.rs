//! Turns outcomes into text and files. Whatever a driver printed stays text in each of them.

mod folder;
mod html;
pub mod journal;
mod junit;
mod pictures;
mod record;
mod run_info;
mod terminal;
mod text;
mod whole;

pub use folder::Folder;
pub use run_info::{Rerun, RunInfo};
pub use terminal::Terminal;
pub use text::{NOTHING_CHECKED, Tally, details, has_checked_nothing};
