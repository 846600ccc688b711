//! `results.jsonl` and `results.csv`, which grow as results come so that a killed run loses none.

use super::record::Record;
use super::whole::replace;
use crate::Result;
use crate::exit::Failure;
use cts_gen_model::outcome::Outcome;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub const JSONL: &str = "results.jsonl";
pub const CSV: &str = "results.csv";

/// Syncing each result would take longer than its case. A power cut costs about this much of a run.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Journal {
    jsonl: (PathBuf, File),
    csv: (PathBuf, File),
    synced: Instant,
}

impl Journal {
    /// Makes the files hold just `outcomes`, and opens them for more.
    pub(super) fn create(folder: &Path, outcomes: &[Outcome]) -> Result<Self> {
        let create = |name, line: fn(&Outcome) -> io::Result<Vec<u8>>| {
            let path = folder.join(name);
            replace(&path, |out| outcomes.iter().try_for_each(|one| out.write_all(&line(one)?)))?;
            let file = File::options().append(true).open(&path).map_err(Failure::writing(&path))?;
            Result::<_>::Ok((path, file))
        };
        Ok(Self { jsonl: create(JSONL, json_line)?, csv: create(CSV, csv_line)?, synced: Instant::now() })
    }

    pub(super) fn append(&mut self, outcome: &Outcome) -> Result<()> {
        for ((path, file), line) in [(&mut self.jsonl, json_line(outcome)), (&mut self.csv, csv_line(outcome))] {
            line.and_then(|line| file.write_all(&line)).map_err(Failure::writing(path))?;
        }
        if self.synced.elapsed() >= SYNC_INTERVAL {
            self.jsonl.1.sync_data().map_err(Failure::writing(&self.jsonl.0))?;
            self.synced = Instant::now();
        }
        Ok(())
    }
}

fn json_line(outcome: &Outcome) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(&Record::from(outcome))?;
    line.push(b'\n');
    Ok(line)
}

fn csv_line(outcome: &Outcome) -> io::Result<Vec<u8>> {
    csv_row(&[&outcome.name, &outcome.status.to_string(), &format!("{:.6}", outcome.seconds)])
}

pub(super) fn csv_row(fields: &[&str]) -> io::Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
    writer.write_record(fields)?;
    writer.into_inner().map_err(|error| error.into_error())
}

/// The outcomes in a `results.jsonl`, without what a killed run or a power cut left half-written.
pub fn read(path: &Path) -> Result<Vec<Outcome>> {
    let unreadable = |error| Failure::new(format!("{}: cannot read it: {error}", path.display()));
    let mut reader = BufReader::new(File::open(path).map_err(unreadable)?);
    let mut outcomes = Vec::new();
    for number in 1.. {
        let mut line = Vec::new();
        if reader.read_until(b'\n', &mut line).map_err(unreadable)? == 0 {
            break;
        }
        // A file system fills blocks that it never wrote with zeros.
        let torn = |error: &serde_json::Error| line.contains(&0) || (error.is_eof() && !line.ends_with(b"\n"));
        let json = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        let cause = match serde_json::from_slice::<Record>(json).map(Outcome::from) {
            Ok(outcome) if outcome.name.is_empty() => "it has no name".to_owned(),
            Ok(outcome) => {
                outcomes.push(outcome);
                continue;
            }
            Err(error) if torn(&error) || json.is_empty() => continue,
            Err(error) => error.to_string(),
        };
        return Err(Failure::new(format!("{}:{number}: not a result: {cause}", path.display())));
    }
    Ok(outcomes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use cts_gen_model::Status;

    fn read_bytes(bytes: &[u8]) -> Result<Vec<Outcome>> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), bytes).unwrap();
        read(file.path())
    }

    #[test]
    fn a_line_cut_at_any_byte_is_dropped_and_the_rest_kept() {
        let mut outcome = Outcome::new("a", Status::Fail, "").with_log("\"é\"\n\u{7}");
        outcome.seconds = 1.5e-7;
        let line = json_line(&outcome).unwrap();
        for cut in 0..line.len() - 1 {
            for zeros in [&[][..], &[0; 8]] {
                assert_eq!(read_bytes(&[&line, &line[..cut], zeros].concat()).unwrap().len(), 1, "{cut}");
            }
        }
    }

    #[test]
    fn other_damage_is_an_error() {
        for text in ["{\"name\":\"a\"\n", "{}\n", "{\"name\":\"a\"}\r{\"name\":\"b\"}\r"] {
            assert!(read_bytes(text.as_bytes()).is_err(), "{text}");
        }
    }
}
