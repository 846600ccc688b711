//! Reads deqp-runner's line-based files: case lists, skips, flakes, baselines and `results.csv`.

use crate::Result;
use crate::exit::Failure;
use cts_gen_model::Status;
use std::collections::HashMap;
use std::path::Path;

pub struct Line {
    /// `file:line`.
    pub place: String,
    pub text: String,
}

/// The lines that are not blank or comments, trimmed.
pub fn read(path: &Path) -> Result<Vec<Line>> {
    Ok(lines(&path.display().to_string(), &cts_gen_input::read_text(path)?))
}

pub fn lines(file: &str, text: &str) -> Vec<Line> {
    let line = |(index, line): (usize, &str)| {
        // No name holds `#`, so it begins a comment anywhere.
        let text = line.split('#').next().unwrap_or_default().trim();
        (!text.is_empty()).then(|| Line { place: format!("{file}:{}", index + 1), text: text.to_owned() })
    };
    text.lines().enumerate().filter_map(line).collect()
}

/// Rows of `name,Status`, with any further columns ignored.
pub fn read_statuses(path: &Path) -> Result<Vec<(String, Status)>> {
    statuses(read(path)?)
}

pub fn statuses(lines: Vec<Line>) -> Result<Vec<(String, Status)>> {
    let (mut rows, mut places) = (Vec::new(), HashMap::new());
    for line in lines {
        let Some((name, status)) = row(&line)? else { continue };
        if let Some(first) = places.insert(name.to_ascii_lowercase(), line.place.clone()) {
            return Err(Failure::new(format!("{}: `{name}` is already listed at {first}", line.place)));
        }
        rows.push((name, status));
    }
    Ok(rows)
}

/// `None` for a spreadsheet's empty row.
pub fn row(Line { place, text }: &Line) -> Result<Option<(String, Status)>> {
    let fields = fields(text);
    let (name, status) = match (fields.get(0), fields.get(1)) {
        _ if fields.iter().all(str::is_empty) => return Ok(None),
        (Some(name), Some(status)) if !name.is_empty() && !name.contains(char::is_whitespace) => (name, status),
        _ => return Err(Failure::new(format!("{place}: expected `name,Status`, and found `{text}`"))),
    };
    let status = status_named(status).ok_or_else(|| {
        let valid = Status::ALL.map(|status| status.to_string());
        Failure::misspelt(
            format!("{place}: `{}` is not a status such as Fail, Crash or Timeout", status.escape_debug()),
            status,
            valid,
        )
    })?;
    Ok(Some((name.to_owned(), status)))
}

fn fields(line: &str) -> csv::StringRecord {
    // Setting a reader up takes far longer than reading a line, and only quotes need one.
    if !line.contains('"') {
        return line.split(',').map(str::trim).collect();
    }
    let mut reader = csv::ReaderBuilder::new();
    reader.has_headers(false).trim(csv::Trim::All).buffer_capacity(line.len());
    reader.from_reader(line.as_bytes()).into_records().next().and_then(Result::ok).unwrap_or_default()
}

pub fn status_named(name: &str) -> Option<Status> {
    Status::ALL.into_iter().find(|status| status.to_string().eq_ignore_ascii_case(name.trim()))
}
