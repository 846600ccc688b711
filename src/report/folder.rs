//! The folder that `run --out` writes.

use super::journal::{self, Journal};
use super::text::{has_details, is_news};
use super::whole::replace;
use super::{RunInfo, details, html, junit, run_info};
use crate::Result;
use crate::exit::Failure;
use crate::wording::one_line;
use cts_gen_generator::{Error, emit};
use cts_gen_model::case::{Case, Plan};
use cts_gen_model::outcome::Outcome;
use cts_gen_runner::pool::Finished;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

const FAILURES: &str = "failures";
const FAILURES_CSV: &str = "failures.csv";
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
    /// Also gives the results that a resumed run keeps.
    pub fn open(path: &'a Path, info: &'a RunInfo, resume: bool) -> Result<(Self, Vec<Outcome>)> {
        let lock = fs::create_dir_all(path).and_then(|()| File::open(path)).map_err(Failure::writing(path))?;
        // Any other error means a file system without locks, where the run may still go on.
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Failure::new(format!("{}: another run is writing to it", path.display())));
        }
        let earlier = RunInfo::read(path)?;
        let outcomes = match &earlier {
            Some(earlier) if resume => resumable(path, earlier, info)?,
            _ => Vec::new(),
        };
        // An old report must not pass for this run's. In a folder that no run wrote, nothing is removed.
        if earlier.is_some() {
            for report in [FAILURES_CSV, JUNIT, HTML].map(|name| path.join(name)) {
                unless_absent(fs::remove_file(&report)).map_err(Failure::writing(&report))?;
            }
            if !resume {
                unless_absent(fs::remove_dir_all(path.join(FAILURES))).map_err(Failure::writing(path))?;
            }
        }
        let journal = Journal::create(path, &outcomes)?;
        replace(&path.join(run_info::FILE), |out| writeln!(out, "{}", serde_json::to_string_pretty(info)?))?;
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

    fn write_evidence(&self, Finished { outcome, actual }: &Finished, case: &Case) -> Result<PathBuf> {
        let folder = self.path.join(FAILURES).join(&outcome.name);
        fs::create_dir_all(&folder).map_err(Failure::writing(&folder))?;
        emit::files(&case.plan, Some(&case.data), &folder)?;
        // A case that Amber cannot express has the other files only.
        drop(emit::script(case, &folder)?);
        let write = |name: &str, bytes: &[u8]| fs::write(folder.join(name), bytes).map_err(Failure::writing(&folder));
        for readback in actual {
            let buffer: String =
                readback.buffer.chars().filter(|&c| c.is_ascii_alphanumeric() || c == '_').take(64).collect();
            write(&format!("actual.step{}.{buffer}.bin", readback.step), &readback.bytes)?;
        }
        let headline = format!("{} {}: {}", outcome.status, outcome.name, one_line(&outcome.reason));
        write(
            "failure.txt",
            format!("{}\n{headline}\n{}\n", self.info, details(outcome, &self.info.rerun)).as_bytes(),
        )?;
        Ok(folder)
    }

    /// Writes the reports of `outcomes`, which are sorted by name. Gives the path of the HTML one.
    pub fn finish(self, outcomes: &[Outcome], plan: impl Fn(&str) -> Option<Plan>) -> Result<PathBuf> {
        Journal::create(self.path, outcomes)?;
        replace(&self.path.join(FAILURES_CSV), |out| {
            let mut unexpected = outcomes.iter().filter(|outcome| outcome.status.is_unexpected());
            unexpected.try_for_each(|one| out.write_all(&journal::csv_row(&[&one.name, &one.status.to_string()])?))
        })?;
        replace(&self.path.join(JUNIT), |out| junit::write(out, self.info, outcomes))?;
        replace(&self.path.join(HTML), |out| html::write(out, self.info, outcomes, plan))?;
        Ok(self.path.join(HTML))
    }
}

fn resumable(folder: &Path, earlier: &RunInfo, info: &RunInfo) -> Result<Vec<Outcome>> {
    if earlier.to_string() != info.to_string() {
        let problem = format!("{}: cannot resume, because its results are from {earlier}", folder.display());
        return Err(Failure::with_help(problem, format!("this is {info}; leave out --resume to start again")));
    }
    if earlier.options != info.options {
        let problem = format!("{}: cannot resume with another --through or --exhaustive", folder.display());
        return Err(Failure::with_help(problem, format!("its results are from the options {:?}", earlier.options)));
    }
    let mut outcomes = journal::read(&folder.join(journal::JSONL))?;
    // A case that had an error may have been mended since.
    outcomes.retain(|outcome| !outcome.is_bad_input());
    Ok(outcomes)
}

fn unless_absent(removal: io::Result<()>) -> io::Result<()> {
    removal.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
