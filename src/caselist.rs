//! What `--caselist` reads: a list of names, or the results of a run, of which it takes the unexpected ones.

use crate::exit::Failure;
use crate::lists::{self, Line};
use crate::report::journal;
use crate::{Result, results};
use cts_gen_model::outcome::Outcome;
use std::path::Path;

/// Each line's text is a name. There is at least one.
pub fn read(path: &Path) -> Result<Vec<Line>> {
    let unexpected = |outcomes: Vec<Outcome>| {
        let outcomes = outcomes.into_iter().filter(|outcome| outcome.status.is_unexpected());
        outcomes.map(|outcome| Line { place: path.display().to_string(), text: outcome.name }).collect()
    };
    let names: Vec<Line> = if path.is_dir() {
        unexpected(results::read(path)?)
    } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("jsonl")) {
        unexpected(journal::read(path)?)
    } else {
        let lines = lists::read(path)?;
        if lines.is_empty() {
            return Err(Failure::new(format!("{}: the case list names no case", path.display())));
        }
        lines.into_iter().filter_map(|line| name_on(line).transpose()).collect::<Result<_>>()?
    };
    if names.is_empty() {
        return Err(Failure::new(format!("{}: it has no unexpected result to run again", path.display())));
    }
    Ok(names)
}

fn name_on(line: Line) -> Result<Option<Line>> {
    // No name holds these, and a spreadsheet may have put the last two in the place of commas.
    if !line.text.contains([',', ';', '\t']) {
        return Ok(Some(line));
    }
    let row = lists::row(&line)?.filter(|(_, status)| status.is_unexpected());
    Ok(row.map(|(name, _)| Line { text: name, ..line }))
}
