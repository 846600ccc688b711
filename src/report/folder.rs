//! The folder that `run --out` writes.

use super::evidence::{self, FAILURE_TEXT, Makers};
use super::journal::{self, Journal};
use super::text::{caveats, has_details, is_news, partial};
use super::whole::replace;
use super::{RunInfo, driver_output, group_file, html, junit, run_info};
use crate::exit::Failure;
use crate::groups::Group;
use crate::{Result, compile_only};
use cts_gen_model::Status;
use cts_gen_model::case::Plan;
use cts_gen_model::outcome::Outcome;
use cts_gen_runner::pool::Finished;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

pub(super) const FAILURES: &str = "failures";
const FAILURES_CSV: &str = "failures.csv";
const JUNIT: &str = "junit.xml";
const HTML: &str = "report.html";

#[derive(clap::Args, Clone, Copy)]
pub struct KeepArgs {
    /// Write each failure's allowed values, actual values and Amber script, however large they are
    #[arg(long, requires = "out")]
    keep_all_files: bool,
    /// Write all that the driver prints for each case, with its statistics and internal representations
    #[arg(long, requires = "out", conflicts_with = "in_process")]
    pub keep_driver_output: bool,
}

pub struct Folder<'a> {
    path: &'a Path,
    keeps: KeepArgs,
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
        keeps: KeepArgs,
        keep: Option<impl FnOnce(&RunInfo, Vec<Outcome>) -> Result<Vec<Outcome>>>,
    ) -> Result<(Self, Vec<Outcome>)> {
        let lock = fs::create_dir_all(path).and_then(|()| open_lock(path)).map_err(Failure::writing(path))?;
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
            for report in [FAILURES_CSV, JUNIT, HTML, group_file::FILE].map(|name| path.join(name)) {
                unless_absent(fs::remove_file(&report)).map_err(Failure::writing(&report))?;
            }
            let failures = prune(&path.join(FAILURES), FAILURE_TEXT, outcomes.iter().filter(|one| is_news(one)));
            unless_absent(failures).map_err(Failure::writing(path))?;
            let output = prune(&path.join(driver_output::FOLDER), driver_output::PRINTED, outcomes.iter());
            unless_absent(output).map_err(Failure::writing(path))?;
        }
        let journal = Journal::create(path, &outcomes)?;
        // It stays so if the run is killed.
        write_info(path, &RunInfo { partial: true, ..info.clone() })?;
        Ok((Self { path, keeps, info, journal, _lock: lock }, outcomes))
    }

    /// Gives the folder with the case's files, if it is a new failure.
    pub fn record(&mut self, finished: &Finished, makers: Makers) -> Result<Option<PathBuf>> {
        let outcome = &finished.outcome;
        if self.keeps.keep_driver_output && outcome.observed() != Status::Skip && !outcome.is_bad_input() {
            driver_output::write(&self.path.join(driver_output::FOLDER).join(&outcome.name), &finished.capture)?;
        }
        let wanted = is_news(outcome) && has_details(outcome) && !outcome.is_bad_input();
        let own = wanted.then(|| self.path.join(FAILURES).join(&outcome.name));
        if let Some(own) = &own {
            evidence::write(own, self.info, finished, makers, self.keeps.keep_all_files)?;
        }
        self.journal.append(outcome)?;
        Ok(own)
    }

    /// Writes the reports of `outcomes`, which are sorted by name. Gives the path of the HTML one.
    pub fn finish(
        self,
        outcomes: &[Outcome],
        groups: &[Group],
        not_run: u64,
        plan: impl Fn(&str) -> Option<Plan>,
    ) -> Result<PathBuf> {
        let caveats = caveats(self.info, outcomes, not_run);
        // Windows replaces no file that is open.
        drop(self.journal);
        Journal::create(self.path, outcomes)?;
        replace(&self.path.join(FAILURES_CSV), |out| {
            if self.info.compile_only {
                writeln!(out, "# {}", compile_only::CAVEAT)?;
            }
            if not_run > 0 {
                writeln!(out, "# {}", partial(not_run))?;
            }
            let mut unexpected = outcomes.iter().filter(|outcome| outcome.status.is_unexpected());
            unexpected.try_for_each(|one| out.write_all(&journal::csv_row(&[&one.name, &one.status.to_string()])?))
        })?;
        group_file::write(self.path, groups)?;
        replace(&self.path.join(JUNIT), |out| junit::write(out, self.info, outcomes, &caveats))?;
        replace(&self.path.join(HTML), |out| html::write(out, self.path, self.info, outcomes, groups, &caveats, plan))?;
        write_info(self.path, &RunInfo { partial: not_run > 0, ..self.info.clone() })?;
        Ok(self.path.join(HTML))
    }
}

/// Windows locks only files.
fn open_lock(folder: &Path) -> io::Result<File> {
    match cfg!(windows) {
        true => File::options().write(true).create(true).truncate(false).open(folder.join(".lock")),
        false => File::open(folder),
    }
}

/// Removes the folder of each case that is not among `kept`. A case's folder is known by the file `mark`.
fn prune<'a>(folder: &Path, mark: &str, kept: impl Iterator<Item = &'a Outcome>) -> io::Result<()> {
    let kept: HashSet<&OsStr> = kept.map(|one| one.name.as_ref()).collect();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.path().join(mark).exists() && !kept.contains(&*entry.file_name()) {
            fs::remove_dir_all(entry.path())?;
        }
    }
    // It stays if anything is left in it.
    drop(fs::remove_dir(folder));
    Ok(())
}

fn write_info(folder: &Path, info: &RunInfo) -> Result<()> {
    replace(&folder.join(run_info::FILE), |out| writeln!(out, "{}", serde_json::to_string_pretty(info)?))
}

fn unless_absent(removal: io::Result<()>) -> io::Result<()> {
    removal.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
