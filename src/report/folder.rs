//! The folder that `run --out` writes.

use super::journal::{self, Journal};
use super::text::{caveats, has_details, is_news, partial};
use super::whole::replace;
use super::{RunInfo, details, html, junit, pictures, run_info};
use crate::Result;
use crate::exit::Failure;
use crate::wording::one_line;
use cts_gen_generator::{Error, emit};
use cts_gen_model::case::{Case, Plan};
use cts_gen_model::outcome::Outcome;
use cts_gen_runner::pool::Finished;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

pub(super) const FAILURES: &str = "failures";
const FAILURES_CSV: &str = "failures.csv";
const FAILURE_TEXT: &str = "failure.txt";
const JUNIT: &str = "junit.xml";
const HTML: &str = "report.html";

pub struct Folder<'a> {
    path: &'a Path,
    info: &'a RunInfo,
    journal: Journal,
    /// Locked, so that two runs cannot mix their results.
    _lock: File,
}

impl<'a> Folder<'a> {
    /// `keep` chooses among the results of an earlier run, if it is to be resumed. Also gives those.
    pub fn open(
        path: &'a Path,
        info: &'a RunInfo,
        keep: Option<impl FnOnce(&RunInfo, Vec<Outcome>) -> Result<Vec<Outcome>>>,
    ) -> Result<(Self, Vec<Outcome>)> {
        let lock = fs::create_dir_all(path).and_then(|()| File::open(path)).map_err(Failure::writing(path))?;
        // Any other error means a file system without locks, where the run may still go on.
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Failure::new(format!("{}: another run is writing to it", path.display())));
        }
        let earlier = RunInfo::read(path)?;
        let outcomes = match earlier.as_ref().zip(keep) {
            Some((earlier, keep)) => keep(earlier, journal::read(&path.join(journal::JSONL))?)?,
            None => Vec::new(),
        };
        // An old report must not pass for this run's. In a folder that no run wrote, nothing is removed.
        if earlier.is_some() {
            for report in [FAILURES_CSV, JUNIT, HTML].map(|name| path.join(name)) {
                unless_absent(fs::remove_file(&report)).map_err(Failure::writing(&report))?;
            }
            unless_absent(prune_failures(&path.join(FAILURES), &outcomes)).map_err(Failure::writing(path))?;
        }
        let journal = Journal::create(path, &outcomes)?;
        // It stays so if the run is killed.
        write_info(path, &RunInfo { partial: true, ..info.clone() })?;
        Ok((Self { path, info, journal, _lock: lock }, outcomes))
    }

    /// Gives the folder with the case's files, if it is a new failure. Only then is `case` called.
    pub fn record(
        &mut self,
        finished: &Finished,
        case: impl FnOnce() -> Result<Case, Error>,
    ) -> Result<Option<PathBuf>> {
        let outcome = &finished.outcome;
        let wanted = is_news(outcome) && has_details(outcome) && !outcome.is_bad_input();
        let evidence = wanted.then(|| self.write_evidence(finished, &case()?)).transpose()?;
        self.journal.append(outcome)?;
        Ok(evidence)
    }

    fn write_evidence(&self, finished: &Finished, case: &Case) -> Result<PathBuf> {
        let Finished { outcome, actual, .. } = finished;
        let folder = self.path.join(FAILURES).join(&outcome.name);
        fs::create_dir_all(&folder).map_err(Failure::writing(&folder))?;
        emit::files(&case.plan, Some(&case.data), &folder)?;
        // A case that Amber cannot express has the other files only.
        drop(emit::script(case, &folder)?);
        let write = |name: &str, bytes: &[u8]| fs::write(folder.join(name), bytes).map_err(Failure::writing(&folder));
        for readback in actual {
            write(&format!("actual.step{}.{}.bin", readback.step, in_file_name(&readback.buffer)), &readback.bytes)?;
        }
        for (name, png) in pictures::files(finished, case).map_err(Failure::writing(&folder))? {
            write(&name, &png)?;
        }
        let headline = format!("{} {}: {}", outcome.status, outcome.name, one_line(&outcome.reason));
        write(FAILURE_TEXT, format!("{}\n{headline}\n{}\n", self.info, details(outcome, &self.info.rerun)).as_bytes())?;
        Ok(folder)
    }

    /// Writes the reports of `outcomes`, which are sorted by name. Gives the path of the HTML one.
    pub fn finish(self, outcomes: &[Outcome], not_run: u64, plan: impl Fn(&str) -> Option<Plan>) -> Result<PathBuf> {
        let caveats = caveats(outcomes, not_run);
        Journal::create(self.path, outcomes)?;
        replace(&self.path.join(FAILURES_CSV), |out| {
            if not_run > 0 {
                writeln!(out, "# {}", partial(not_run))?;
            }
            let mut unexpected = outcomes.iter().filter(|outcome| outcome.status.is_unexpected());
            unexpected.try_for_each(|one| out.write_all(&journal::csv_row(&[&one.name, &one.status.to_string()])?))
        })?;
        replace(&self.path.join(JUNIT), |out| junit::write(out, self.info, outcomes, &caveats))?;
        replace(&self.path.join(HTML), |out| html::write(out, self.path, self.info, outcomes, &caveats, plan))?;
        write_info(self.path, &RunInfo { partial: not_run > 0, ..self.info.clone() })?;
        Ok(self.path.join(HTML))
    }
}

/// What stands for a buffer in the names of its files.
pub(super) fn in_file_name(buffer: &str) -> String {
    buffer.chars().filter(|&c| c.is_ascii_alphanumeric() || c == '_').take(64).collect()
}

/// Removes the files of each failure that is not among `outcomes`.
fn prune_failures(folder: &Path, outcomes: &[Outcome]) -> io::Result<()> {
    let kept: HashSet<&OsStr> = outcomes.iter().filter(|one| is_news(one)).map(|one| one.name.as_ref()).collect();
    if kept.is_empty() {
        return fs::remove_dir_all(folder);
    }
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.path().join(FAILURE_TEXT).exists() && !kept.contains(&*entry.file_name()) {
            fs::remove_dir_all(entry.path())?;
        }
    }
    Ok(())
}

fn write_info(folder: &Path, info: &RunInfo) -> Result<()> {
    replace(&folder.join(run_info::FILE), |out| writeln!(out, "{}", serde_json::to_string_pretty(info)?))
}

fn unless_absent(removal: io::Result<()>) -> io::Result<()> {
    removal.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
