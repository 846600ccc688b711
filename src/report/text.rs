//! The wording that the reports share.

use super::{Rerun, RunInfo};
use crate::compile_only::{self, is_only_compiled};
use crate::wording::{count, one_line, printable};
use cts_gen_model::Status;
use cts_gen_model::outcome::Outcome;
use cts_gen_model::verdict::{Lane, WrongValue};
use cts_gen_runner::pool::NEEDS_EXTRAS;
use indicatif::HumanCount;
use std::collections::BTreeMap;
use std::fmt;

/// Whether there is a failure to explain, even an expected or a flaky one.
pub(super) fn has_details(outcome: &Outcome) -> bool {
    outcome.observed().is_failure()
}

/// Whether a result is worth a person's attention during a run.
pub(super) fn is_news(outcome: &Outcome) -> bool {
    outcome.status.is_unexpected() || matches!(outcome.status, Status::Flake | Status::KnownFlake)
}

pub const NOTHING_CHECKED: &str = "Nothing was checked, so this run shows nothing about the driver";

/// Whether the run compared no value where it was meant to, and has no failure to show either.
pub fn has_checked_nothing(outcomes: &[Outcome]) -> bool {
    let tells = |one: &Outcome| one.verdict.values_checked > 0 || is_only_compiled(one) || one.status.is_unexpected();
    !outcomes.iter().any(tells)
}

pub(super) fn partial(not_run: u64) -> String {
    format!("These results are partial: the run stopped with {} not run", count(not_run, "case"))
}

/// Why a report with no failure in it may still not be a pass.
pub(super) fn caveats(info: &RunInfo, outcomes: &[Outcome], not_run: u64) -> Vec<String> {
    let is_empty = has_checked_nothing(outcomes).then(|| NOTHING_CHECKED.to_owned());
    let is_unchecked = info.compile_only.then(|| compile_only::CAVEAT.to_owned());
    [is_unchecked, (not_run > 0).then(|| partial(not_run)), is_empty].into_iter().flatten().collect()
}

/// What stands for a buffer or an executable in the names of its files.
pub(super) fn in_file_name(name: &str) -> String {
    name.chars().filter(|&c| c.is_ascii_alphanumeric() || c == '_').take(64).collect()
}

/// In one line: how much a Pass has checked, or else the reason.
pub fn summary(outcome: &Outcome) -> String {
    match outcome.status {
        Status::Pass if !is_only_compiled(outcome) => {
            format!("{} checked", count(outcome.verdict.values_checked, "value"))
        }
        _ => one_line(&outcome.reason),
    }
}

/// What to do next about a group's example: `reduce` or `rerun`, and that command.
pub(super) fn next_step(example: &Outcome, info: &RunInfo) -> (&'static str, String) {
    let is_new_failure = example.status.is_failure() && !example.is_bad_input();
    // `reduce` takes no script, and runs with exact features.
    let is_out_of_reach =
        cts_gen_amber::is_name_of_script(&example.name) || example.notes.iter().any(|note| note == NEEDS_EXTRAS);
    match info.reduce.as_ref().filter(|_| is_new_failure && !is_out_of_reach) {
        Some(reduce) => ("reduce", reduce.command(&example.name)),
        None => ("rerun", info.rerun.command(&example.name)),
    }
}

/// The wrong values, what the driver printed, and the command that reruns the case.
pub fn details(outcome: &Outcome, rerun: &Rerun) -> String {
    let mut lines = outcome.notes.clone();
    for mismatch in &outcome.verdict.mismatches {
        let heading = mismatch.to_string();
        if !outcome.reason.starts_with(&heading) {
            lines.push(heading);
        }
        for value in &mismatch.first {
            lines.push(match value.inputs.is_empty() {
                true => value.place.clone(),
                false => format!("{}  from {}", value.place, inputs(value)),
            });
            lines.push(format!("  actual   {}", value.actual));
            lines.push(format!("  allowed  {}", value.allowed));
        }
        if let more @ 1.. = mismatch.wrong.saturating_sub(mismatch.first.len() as u64) {
            lines.push(format!("and {} more", HumanCount(more)));
        }
        if let Some(first) = mismatch.first.first().filter(|_| !mismatch.subgroup.is_empty()) {
            lines.push(format!("the subgroup of {}:", first.place));
            lines.extend(subgroup_table(&mismatch.subgroup));
        }
    }
    let margin = if outcome.is_bad_input() { "" } else { "| " };
    lines.extend(outcome.log.trim_end().lines().map(|line| format!("{margin}{line}")));
    lines.push(format!("rerun: {}", rerun.command(&outcome.name)));
    printable(&lines.join("\n"))
}

fn inputs(value: &WrongValue) -> String {
    value.inputs.iter().map(|(name, text)| format!("{name} = {text}")).collect::<Vec<_>>().join(", ")
}

/// A line for each lane, with the wrong ones marked.
fn subgroup_table(lanes: &[Lane]) -> Vec<String> {
    let cells = |lane: &Lane| {
        let (mark, is_active) = (if lane.is_wrong { ">" } else { "" }, if lane.is_active { "yes" } else { "no" });
        [
            mark.into(),
            lane.id.to_string(),
            is_active.into(),
            inputs(&lane.value),
            lane.value.actual.clone(),
            lane.value.allowed.clone(),
        ]
    };
    let heading = ["", "lane", "active", "inputs", "actual", "allowed"].map(String::from);
    let rows: Vec<[String; 6]> = [heading].into_iter().chain(lanes.iter().map(cells)).collect();
    let widths: [usize; 6] = std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let line =
        |row: &[String; 6]| row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect::<String>();
    rows.iter().map(|row| line(row).trim_end().to_owned()).collect()
}

/// Counts of equal texts, shown a line each with the commonest first.
pub struct Tally(Vec<(String, u64)>);

impl Tally {
    pub fn entries(&self) -> &[(String, u64)] {
        &self.0
    }

    /// A case that lacks two features counts under both.
    pub(super) fn of_skips(outcomes: &[Outcome]) -> Self {
        let causes = |outcome: &Outcome| match outcome.missing.is_empty() {
            // The rest of a shader's reason has been shown with the case.
            true if !outcome.notes.is_empty() => outcome.reason.split(':').take(1).map(Into::into).collect(),
            true => vec![outcome.reason.clone()],
            false => outcome.missing.iter().map(|missing| format!("need {missing}")).collect(),
        };
        outcomes.iter().filter(|outcome| outcome.observed() == Status::Skip).flat_map(causes).collect()
    }
}

impl FromIterator<String> for Tally {
    fn from_iter<I: IntoIterator<Item = String>>(texts: I) -> Self {
        let mut counts = BTreeMap::<String, u64>::new();
        texts.into_iter().for_each(|text| *counts.entry(text).or_default() += 1);
        let mut entries: Vec<_> = counts.into_iter().collect();
        entries.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        Self(entries)
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .try_for_each(|(text, count)| writeln!(f, "{:>8} {}", HumanCount(*count).to_string(), one_line(text)))
    }
}

/// The suite that a case is reported under: the first two parts of its name, or fewer if those are all of it.
pub fn suite_of(name: &str) -> &str {
    name.match_indices('.').take(2).last().map_or(name, |(dot, _)| &name[..dot])
}
