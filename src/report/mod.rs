//! Turns outcomes into text and files. Whatever a driver printed stays text in each of them.

mod driver_output;
mod evidence;
mod folder;
pub mod group_file;
mod html;
pub mod journal;
mod junit;
mod pictures;
mod record;
mod run_info;
mod terminal;
mod text;
mod whole;

pub use evidence::Makers;
pub use folder::{Folder, KeepArgs};
pub use run_info::{Reduce, Rerun, RunInfo};
pub use terminal::{PROGRESS_INTERVAL, Terminal};
pub use text::{NOTHING_CHECKED, Tally, details, has_checked_nothing, suite_of, summary};
pub use whole::replace;
