//! dEQP's flags. One that chooses cases or a device is obeyed or refused, never ignored.

use crate::exit::Failure;
use crate::selection::{Pattern, Shard};
use crate::{Result, lists};
use cts_gen_generator::Source;
use cts_gen_runner::DeviceOptions;
use std::collections::HashSet;
use std::ffi::OsString;
use std::num::NonZero;
use std::path::{Path, PathBuf};

/// How the flags begin that concern windows, OpenGL, caches and the detail of dEQP's own log.
const HARMLESS: [&str; 12] = [
    "--deqp-archive-dir",
    "--deqp-crashhandler",
    "--deqp-egl-",
    "--deqp-gl-",
    "--deqp-log-",
    "--deqp-optimization-recipe",
    "--deqp-screen-rotation",
    "--deqp-shadercache",
    "--deqp-surface-",
    "--deqp-terminate-on-device-lost",
    "--deqp-visibility",
    "--deqp-watchdog",
];

#[derive(clap::Args, Default)]
#[command(next_help_heading = "As a dEQP binary")]
#[group(conflicts_with_all = ["out", "fail_fast", "verbose", "jobs", "baseline", "skips", "flakes"])]
pub struct DeqpArgs {
    /// Names with commas between them; `*` stands for any text
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    deqp_case: Vec<String>,
    /// A file of names, one a line; unknown names are left out
    #[arg(long, value_name = "FILE", conflicts_with = "deqp_case")]
    deqp_caselist_file: Option<PathBuf>,
    /// Read the case list from standard input
    #[arg(long, conflicts_with_all = ["deqp_case", "deqp_caselist_file"])]
    deqp_stdin_caselist: bool,
    /// Keep every Nth case, from the Ith on; I begins at 0
    #[arg(long, value_name = "I,N", value_parser = |text: &str| Shard::parse(text, ',', 0))]
    deqp_fraction: Option<Shard>,
    /// The device, counted from 1
    #[arg(long, value_name = "ID", conflicts_with = "device")]
    deqp_vk_device_id: Option<NonZero<usize>>,
    /// The log to write [default: TestResults.qpa]
    #[arg(long, value_name = "FILE")]
    deqp_log_filename: Option<PathBuf>,
}

impl DeqpArgs {
    pub fn is_used(&self) -> bool {
        !self.deqp_case.is_empty()
            || self.deqp_caselist_file.is_some()
            || self.deqp_stdin_caselist
            || self.deqp_fraction.is_some()
            || self.deqp_vk_device_id.is_some()
            || self.deqp_log_filename.is_some()
    }

    pub(super) fn log_path(&self) -> &Path {
        self.deqp_log_filename.as_deref().unwrap_or(Path::new("TestResults.qpa"))
    }

    pub(super) fn configure(&self, options: &mut DeviceOptions) {
        if let Some(id) = self.deqp_vk_device_id {
            options.device = Some((id.get() - 1).to_string());
        }
    }

    /// The cases that are asked for, and the names that are no case's.
    /// Letter case counts here, because a harness looks for exactly the names that it gave.
    pub(super) fn choose(&self, mut sources: Vec<Source>) -> Result<(Vec<Source>, Vec<String>)> {
        let mut others = Vec::new();
        if let Some(asked) = self.asked()? {
            let (globs, names): (Vec<_>, Vec<_>) = asked.into_iter().partition(|name| name.contains('*'));
            let globs =
                globs.iter().map(|glob| Pattern::glob(glob).map_err(Failure::new)).collect::<Result<Vec<_>>>()?;
            let mut unmatched: HashSet<_> = names.iter().collect();
            sources.retain(|one| unmatched.remove(&one.name) || globs.iter().any(|glob| glob.matches(&one.name)));
            others.extend(names.iter().filter(|name| unmatched.remove(name)).cloned());
        }
        if let Some(fraction) = self.deqp_fraction {
            sources = fraction.of(sources);
        }
        Ok((sources, others))
    }

    fn asked(&self) -> Result<Option<Vec<String>>> {
        let lines = if let Some(path) = &self.deqp_caselist_file {
            lists::read(path)?
        } else if self.deqp_stdin_caselist {
            let text = std::io::read_to_string(std::io::stdin())
                .map_err(|error| Failure::new(format!("cannot read the case list from standard input: {error}")))?;
            lists::lines("standard input", text.trim_start_matches('\u{feff}'))
        } else {
            return Ok(Some(self.deqp_case.clone()).filter(|names| !names.is_empty()));
        };
        if let Some(line) = lines.iter().find(|line| line.text.starts_with('{')) {
            return Err(Failure::new(format!("{}: a case list has one name a line, and this is a trie", line.place)));
        }
        Ok(Some(lines.into_iter().map(|line| line.text).collect()))
    }
}

/// The command line without dEQP's harmless flags. If it begins with a dEQP flag, the command is `run`.
pub fn without_harmless_flags(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments = arguments.peekable();
    let mut kept: Vec<_> = arguments.next().into_iter().collect();
    if arguments.peek().is_some_and(|first| first.to_string_lossy().starts_with("--deqp-")) {
        kept.push("run".into());
    }
    while let Some(argument) = arguments.next() {
        let text = argument.to_string_lossy();
        if text.starts_with("--deqp-log-filename") || !HARMLESS.iter().any(|start| text.starts_with(start)) {
            kept.push(argument);
        } else if !text.contains('=') {
            // Each of them has a value.
            arguments.next_if(|value| !value.to_string_lossy().starts_with("--"));
        }
    }
    kept
}
