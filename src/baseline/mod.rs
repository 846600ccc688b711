//! Brings a baseline up to date with the results of a run.

mod file;

use crate::Result;
use crate::compile_only::{self, is_only_compiled};
use crate::expectations::is_listed_skip;
use crate::groups::Group;
use crate::results::{baseline_status, behaviour};
use crate::wording::{count, one_line};
use cts_gen_model::Status;
use cts_gen_model::outcome::Outcome;
use file::{File, Line};
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

/// The heading of failures from results that have no groups, such as deqp-runner's.
const UNGROUPED: &str = "Not grouped";

/// What an update has done, in words.
#[derive(Default)]
pub struct Changes {
    pub removed: Vec<String>,
    pub changed: Vec<String>,
    /// Each heading, with its new entries.
    pub added: Vec<(String, Vec<String>)>,
    /// The first line of each comment that has lost its last entry.
    pub emptied: Vec<String>,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.changed.is_empty() && self.added.is_empty()
    }
}

/// Of two outcomes with one name, the later counts. `are_compile_only` if all are from runs with that option.
pub fn update(path: &Path, outcomes: &[Outcome], groups: &[Group], are_compile_only: bool) -> Result<Changes> {
    let (mut file, mut changes) = (File::read(path)?, Changes::default());
    if are_compile_only && !path.exists() {
        file.lines.push(Line::new(format!("# {}", compile_only::CAVEAT)));
    }
    let is_for_compile_only = file.lines.iter().any(|line| compile_only::marks_baseline(&line.text));
    let mut unlisted: BTreeMap<_, _> = outcomes.iter().map(|one| (one.name.to_ascii_lowercase(), one)).collect();
    let filled = headings_with_entries(&file.lines);
    file.lines.retain_mut(|line| {
        let Some((name, listed)) = &line.entry else { return true };
        let Some(outcome) = unlisted.remove(name) else { return true };
        let (listed, now) = (*listed, behaviour(outcome));
        let change = format!("{}  {listed} -> {now}", outcome.name);
        let is_shown = is_for_compile_only || !is_only_compiled(outcome);
        if is_shown && is_mended(outcome) && listed != now {
            changes.removed.push(change);
            return false;
        }
        if baseline_status(outcome).is_some() && !still_holds(listed, now) {
            changes.changed.push(change);
            line.set_status(now);
        }
        true
    });

    let mut new = BTreeMap::<&str, Vec<Line>>::new();
    for outcome in unlisted.into_values() {
        if let Some(status) = baseline_status(outcome) {
            let group = outcome.group.as_deref().unwrap_or(UNGROUPED);
            new.entry(group).or_default().push(Line::of_entry(&outcome.name, status));
        }
    }
    for (title, entries) in new {
        let texts = entries.iter().map(|line| line.text.clone()).collect();
        let alike: Vec<_> = groups.iter().filter(|group| group.title == title).collect();
        changes.added.push((file_under(&mut file.lines, title, &alike, entries), texts));
    }
    let left = headings_with_entries(&file.lines);
    changes.emptied = filled.into_iter().filter(|(last, _)| !left.contains_key(last)).map(|(_, first)| first).collect();
    if !changes.is_empty() || !path.exists() {
        file.write(path)?;
    }
    Ok(changes)
}

/// Whether an entry for the case would fail the next run as an improvement.
fn is_mended(outcome: &Outcome) -> bool {
    match outcome.status {
        // `results.csv` gives no reason, so the skip list may be why.
        Status::Skip => !is_listed_skip(outcome) && !outcome.reason.is_empty() && !outcome.is_bad_input(),
        _ => matches!(behaviour(outcome), Status::Pass | Status::Skip),
    }
}

fn still_holds(listed: Status, now: Status) -> bool {
    let is_vague = |one, other| one == Status::ExpectedFail && matches!(other, Status::Fail | Status::Crash);
    listed == now || now == Status::ExpectedFail || is_vague(listed, now)
}

/// Puts the entries after the group's known failures, or under its comment, or under a new one. Gives that comment.
fn file_under(lines: &mut Vec<Line>, title: &str, groups: &[&Group], entries: Vec<Line>) -> String {
    let known: HashSet<_> =
        groups.iter().flat_map(|group| &group.known).map(|name| name.to_ascii_lowercase()).collect();
    let is_known = |line: &Line| line.entry.as_ref().is_some_and(|(name, _)| known.contains(name));
    let start = format!("{}: ", one_line(title));
    let is_heading = |line: &Line| line.comment().is_some_and(|comment| comment.starts_with(&start));
    if let Some(anchor) = lines.iter().rposition(is_known).or_else(|| lines.iter().position(is_heading)) {
        let end = anchor + 1 + lines[anchor + 1..].iter().take_while(|line| line.entry.is_some()).count();
        let heading = heading_above(&lines[..end]).unwrap_or(title).to_owned();
        lines.splice(end..end, entries);
        return heading;
    }
    let cases = count(entries.len() as u64, "case");
    let heading = one_line(&groups.first().map_or(format!("{title}: {cases}"), |group| group.line_with(&cases)));
    if lines.last().is_some_and(|line| !line.text.trim().is_empty()) {
        lines.push(Line::new(String::new()));
    }
    lines.push(Line::new(format!("# {heading}")));
    lines.extend(entries);
    heading
}

/// The first line of the last comment.
fn heading_above(lines: &[Line]) -> Option<&str> {
    lines.iter().rev().skip_while(|line| line.comment().is_none()).map_while(Line::comment).last()
}

/// The first line of each comment that an entry follows directly, by its last line.
fn headings_with_entries(lines: &[Line]) -> BTreeMap<String, String> {
    let heading = |at: usize| {
        lines[at].entry.as_ref()?;
        Some((lines[at - 1].comment()?.to_owned(), heading_above(&lines[..at])?.to_owned()))
    };
    (1..lines.len()).filter_map(heading).collect()
}
