//! `failures/NAME/`: the files of one failure.

use super::text::in_file_name;
use super::{RunInfo, details, pictures};
use crate::Result;
use crate::exit::Failure;
use crate::wording::one_line;
use cts_gen_generator::{Error, emit};
use cts_gen_model::case::Case;
use cts_gen_runner::pool::Finished;
use std::fs;
use std::path::{Path, PathBuf};

pub(super) const FAILURE_TEXT: &str = "failure.txt";

/// A case whose buffers hold more gets only what its case file needs. The rest takes some ten times the buffers' size.
const SMALL_BYTES: usize = 16 << 10;
const LEFT_OUT: &str = "The allowed and actual values and the Amber script are large. --keep-all-files writes them.\n";

/// What a failure's files are made from. Both take long, and so they are only called for a new failure.
pub struct Makers<'a> {
    /// Is told whether even a large case must have all of its allowed results.
    pub case: &'a dyn Fn(bool) -> Result<Case, Error>,
    /// Writes the case file into a folder, and gives its path.
    pub case_file: &'a dyn Fn(&Path) -> Result<PathBuf, Error>,
}

pub(super) fn write(folder: &Path, info: &RunInfo, finished: &Finished, makers: Makers, keeps_all: bool) -> Result<()> {
    let (case, outcome) = (&(makers.case)(keeps_all)?, &finished.outcome);
    let is_whole = keeps_all || case.data.contents.iter().map(Vec::len).sum::<usize>() <= SMALL_BYTES;
    fs::create_dir_all(folder).map_err(Failure::writing(folder))?;
    let write = |name: &str, bytes: &[u8]| fs::write(folder.join(name), bytes).map_err(Failure::writing(folder));
    // It comes first, since the next run knows by it which folders to remove.
    let headline = format!("{} {}: {}", outcome.status, outcome.name, one_line(&outcome.reason));
    let (details, note) = (details(outcome, &info.rerun), if is_whole { "" } else { LEFT_OUT });
    write(FAILURE_TEXT, format!("{info}\n{headline}\n{details}\n{note}").as_bytes())?;

    // It was only compiled, and the evaluator has no inputs for it.
    if info.compile_only && case.plan.steps.is_empty() {
        return Ok(emit::files(&case.plan, None, folder)?);
    }
    emit::files(&case.plan, is_whole.then_some(&case.data), folder)?;
    let case_file = (makers.case_file)(folder)?;
    if is_whole || may_need_other_files(&case_file)? {
        // A case that Amber cannot express has the other files only.
        drop(emit::script(case, folder)?);
    }
    for readback in finished.actual.iter().filter(|_| is_whole) {
        write(&format!("actual.step{}.{}.bin", readback.step, in_file_name(&readback.buffer)), &readback.bytes)?;
    }
    for (name, png) in pictures::files(finished, case).map_err(Failure::writing(folder))? {
        write(&name, &png)?;
    }
    Ok(())
}

/// A user's script is saved as it is, without the files that it names. An exported one holds their contents.
fn may_need_other_files(case_file: &Path) -> Result<bool> {
    Ok(cts_gen_amber::is_script(case_file) && cts_gen_input::read_text(case_file)?.to_uppercase().contains("FILE"))
}
