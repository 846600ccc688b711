//! A baseline's lines, so that it can be changed and stay as its authors wrote it.

use crate::exit::Failure;
use crate::report::replace;
use crate::{Result, lists};
use cts_gen_model::Status;
use std::path::Path;

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub(super) struct File {
    pub(super) lines: Vec<Line>,
    has_mark: bool,
    line_end: &'static str,
}

pub(super) struct Line {
    pub(super) text: String,
    /// The name in lower case, and the status. A comment or a blank line has none.
    pub(super) entry: Option<(String, Status)>,
}

impl Line {
    pub(super) fn new(text: String) -> Self {
        Self { text, entry: None }
    }

    pub(super) fn of_entry(name: &str, status: Status) -> Self {
        Self { text: format!("{name},{status}"), entry: Some((name.to_ascii_lowercase(), status)) }
    }

    pub(super) fn comment(&self) -> Option<&str> {
        self.text.trim().strip_prefix('#').map(str::trim)
    }

    /// Further columns and a comment stay.
    pub(super) fn set_status(&mut self, status: Status) {
        let (Some((_, listed)), Some((name, rest))) = (&mut self.entry, self.text.split_once(',')) else { return };
        let field = rest.split([',', '#']).next().unwrap_or_default().trim_end();
        self.text = format!("{name},{status}{}", &rest[field.len()..]);
        *listed = status;
    }
}

impl File {
    /// A file that does not exist is empty.
    pub(super) fn read(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Ok(Self { lines: Vec::new(), has_mark: false, line_end: "\n" });
        }
        // What a run would refuse is not rewritten.
        lists::read_statuses(path)?;
        let line = |text: &str| {
            let entry = lists::lines("", text).first().map(lists::row).transpose()?.flatten();
            Ok(Line { text: text.to_owned(), entry: entry.map(|(name, status)| (name.to_ascii_lowercase(), status)) })
        };
        let lines = cts_gen_input::read_text(path)?.lines().map(line).collect::<Result<_>>()?;
        let bytes = cts_gen_input::read_bytes(path)?;
        let line_end = if bytes.windows(2).any(|pair| pair == b"\r\n") { "\r\n" } else { "\n" };
        Ok(Self { lines, has_mark: bytes.starts_with(BYTE_ORDER_MARK.as_bytes()), line_end })
    }

    pub(super) fn write(&self, path: &Path) -> Result<()> {
        // A link stays a link.
        let path = if path.exists() { path.canonicalize().map_err(Failure::writing(path))? } else { path.into() };
        replace(&path, |out| {
            write!(out, "{}", if self.has_mark { BYTE_ORDER_MARK } else { "" })?;
            self.lines.iter().try_for_each(|line| write!(out, "{}{}", line.text, self.line_end))
        })
    }
}
