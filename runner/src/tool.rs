//! Runs a program that turns one SPIR-V file into another. It is under test, so it may crash or hang.

use crate::process;
use cts_gen_model::Status;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

const LARGEST_OUTPUT: u64 = 64 << 20;
/// Only the end of what a tool prints is kept.
const LOG_BYTES: u64 = 16 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tool {
    pub program: String,
    /// [`Tool::INPUT`] and [`Tool::OUTPUT`] stand for the files, anywhere within an argument.
    pub arguments: Vec<String>,
}

#[derive(Debug)]
pub struct ToolFailure {
    pub status: Status,
    pub reason: String,
    pub signal: Option<String>,
    /// What the tool printed.
    pub log: String,
}

impl Tool {
    pub const INPUT: &str = "{in}";
    pub const OUTPUT: &str = "{out}";

    /// The file that the tool makes of `input`.
    pub fn apply(&self, input: &[u8], timeout: Duration) -> Result<Vec<u8>, ToolFailure> {
        self.apply_keeping(None, input, timeout)
    }

    /// The same, and its files are copied to `kept` with what it printed. It does not work there, since few programs
    /// on Windows can open a path that holds a long case name.
    #[doc(hidden)]
    pub fn apply_keeping(&self, kept: Option<&Path>, input: &[u8], timeout: Duration) -> Result<Vec<u8>, ToolFailure> {
        let apply = || {
            let folder = tempfile::tempdir()?;
            let output = self.try_to_apply(folder.path(), input, timeout)?;
            kept.map_or(Ok(()), |kept| copy_files(folder.path(), kept))?;
            Ok(output)
        };
        apply().unwrap_or_else(|error| Err(self.unable(&error)))
    }

    fn unable(&self, error: &io::Error) -> ToolFailure {
        self.failure(Status::Fail, &format!("cannot be run: {error}"), String::new())
    }

    fn try_to_apply(&self, folder: &Path, input: &[u8], timeout: Duration) -> io::Result<Result<Vec<u8>, ToolFailure>> {
        let mut printed = File::create_new(folder.join("printed.txt"))?;
        let (from, to) = (folder.join("in.spv"), folder.join("out.spv"));
        fs::write(&from, input)?;
        let mut command = self.command(&from, &to);
        command.stdin(Stdio::null()).stdout(printed.try_clone()?).stderr(printed.try_clone()?);
        let ended = process::run_within(command, timeout)?;
        let signal = ended.and_then(process::signal_name);
        let (status, complaint) = match (ended, &signal) {
            (None, _) => (Status::Timeout, format!("gave no result after {} s", timeout.as_secs_f64())),
            (_, Some(signal)) => (Status::Crash, format!("died of {signal}")),
            (Some(exit), _) if !exit.success() => (Status::Fail, format!("ended with {exit}")),
            _ => match fs::metadata(&to) {
                Ok(file) if file.is_file() && file.len() <= LARGEST_OUTPUT => return Ok(Ok(fs::read(&to)?)),
                Ok(file) if file.is_file() => (Status::Fail, format!("wrote more than {} MiB", LARGEST_OUTPUT >> 20)),
                _ => (Status::Fail, format!("wrote no file at {}", Self::OUTPUT)),
            },
        };
        Ok(Err(ToolFailure { signal, ..self.failure(status, &complaint, tail(&mut printed)?) }))
    }

    fn command(&self, from: &Path, to: &Path) -> Command {
        let (from, to) = (from.to_string_lossy(), to.to_string_lossy());
        // Splitting first keeps a placeholder within a path from being replaced in its turn.
        let fill = |argument: &String| {
            argument.split(Self::INPUT).map(|part| part.replace(Self::OUTPUT, &to)).collect::<Vec<_>>().join(&from)
        };
        let mut command = Command::new(&self.program);
        command.args(self.arguments.iter().map(fill));
        command
    }

    fn failure(&self, status: Status, complaint: &str, log: String) -> ToolFailure {
        ToolFailure { status, reason: format!("{} {complaint}", self.program), signal: None, log }
    }
}

fn copy_files(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry.path().is_file() {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
}

fn tail(file: &mut File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LOG_BYTES)))?;
    file.take(LOG_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
