//! `report.html`: one page with its style, script and data inside. The script draws only what is on view.

use super::folder::FAILURES;
use super::pictures;
use super::record::{Accuracy, Mismatch};
use super::text::{has_details, is_news, next_step, suite_of};
use super::{RunInfo, Tally};
use crate::groups::Group;
use crate::wording::printable;
use base64::prelude::{BASE64_STANDARD, Engine};
use cts_gen_model::Status;
use cts_gen_model::case::Plan;
use cts_gen_model::outcome::Outcome;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write as _};
use std::fs;
use std::io::{self, Write};
use std::path::Path;

/// A broken driver can fail every case. Past this much assembly, the page points to `cts-gen show`.
const ASSEMBLY_BYTES: usize = 1 << 20;
/// Past this much of pictures, it points to their files.
const PICTURE_BYTES: u64 = 2 << 20;

#[derive(Serialize)]
struct Page<'a> {
    info: &'a RunInfo,
    caveats: &'a [String],
    unexpected: Vec<Status>,
    groups: Vec<GroupRow<'a>>,
    skips: &'a [(String, u64)],
    /// Name, the length of its suite's name, status, milliseconds, values checked and reason.
    cases: Vec<(&'a str, usize, Status, u64, u64, String)>,
    failures: BTreeMap<&'a str, Details>,
    accuracy: BTreeMap<&'a str, Accuracy>,
}

#[derive(Serialize)]
struct GroupRow<'a> {
    title: &'a str,
    line: String,
    example: &'a str,
    command: Option<String>,
    cases: &'a [String],
}

#[derive(Serialize)]
struct Details {
    mismatches: Vec<Mismatch>,
    /// By buffer: the address of each kind.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pictures: BTreeMap<String, Vec<(&'static str, String)>>,
    log: String,
    notes: String,
    rerun: String,
    assembly: Option<String>,
}

/// `folder` is the run's, which holds the files of its failures.
pub(super) fn write(
    out: &mut dyn Write,
    folder: &Path,
    info: &RunInfo,
    outcomes: &[Outcome],
    groups: &[Group],
    caveats: &[String],
    plan: impl Fn(&str) -> Option<Plan>,
) -> io::Result<()> {
    let skips = Tally::of_skips(outcomes);
    let page = Page {
        info,
        caveats,
        unexpected: Status::ALL.into_iter().filter(|status| status.is_unexpected()).collect(),
        groups: groups.iter().map(|group| group_row(group, outcomes, info)).collect(),
        skips: skips.entries(),
        cases: outcomes.iter().map(row).collect(),
        failures: failures(folder, info, outcomes, groups, plan),
        accuracy: outcomes.iter().filter_map(|one| Some((&*one.name, one.verdict.accuracy.as_ref()?.into()))).collect(),
    };
    // Without `<`, no text can end the script element or open a comment in it.
    let json = serde_json::to_string(&page)?;
    let data = fmt::from_fn(|f| {
        json.chars().try_for_each(|c| if c == '<' { f.write_str("\\u003c") } else { f.write_char(c) })
    });
    write!(
        out,
        include_str!("html/page.html"),
        style = include_str!("html/style.css"),
        data = data,
        script = include_str!("html/script.js")
    )
}

fn group_row<'a>(group: &'a Group, outcomes: &[Outcome], info: &RunInfo) -> GroupRow<'a> {
    let command = group.example_among(outcomes).map(|example| next_step(example, info).1);
    GroupRow { title: &group.title, line: group.to_string(), example: &group.example, command, cases: &group.cases }
}

fn row(outcome: &Outcome) -> (&str, usize, Status, u64, u64, String) {
    let Outcome { name, status, seconds, verdict, reason, .. } = outcome;
    (name, suite_of(name).len(), *status, (seconds * 1000.0).round() as u64, verdict.values_checked, printable(reason))
}

fn failures<'a>(
    folder: &Path,
    info: &RunInfo,
    outcomes: &'a [Outcome],
    groups: &[Group],
    plan: impl Fn(&str) -> Option<Plan>,
) -> BTreeMap<&'a str, Details> {
    let mut failed: Vec<_> = outcomes.iter().filter(|outcome| has_details(outcome)).collect();
    // The groups' examples get their assembly first, and expected failures last.
    let examples: BTreeSet<_> = groups.iter().map(|group| &group.example).collect();
    failed.sort_by_key(|outcome| (!examples.contains(&outcome.name), !is_news(outcome)));
    let (mut spent, mut room) = (0, PICTURE_BYTES);
    let details = |outcome: &'a Outcome| {
        let plan = (spent < ASSEMBLY_BYTES && !outcome.is_bad_input()).then(|| plan(&outcome.name)).flatten();
        let assembly = plan.and_then(|plan| Some(plan.modules.into_iter().next()?.assembly));
        spent += assembly.as_ref().map_or(0, String::len);
        let (log, rerun) = (printable(&outcome.log), info.rerun.command(&outcome.name));
        let mismatches = outcome.verdict.mismatches.iter().map(Mismatch::from).collect();
        let pictures = pictures_of(folder, outcome, &mut room);
        (
            &*outcome.name,
            Details { mismatches, pictures, log, notes: printable(&outcome.notes.join("\n")), rerun, assembly },
        )
    };
    failed.into_iter().map(details).collect()
}

/// Those that fit in `room` go into the page, and take from it.
fn pictures_of(folder: &Path, outcome: &Outcome, room: &mut u64) -> BTreeMap<String, Vec<(&'static str, String)>> {
    let buffers: BTreeSet<&str> = outcome.verdict.mismatches.iter().map(|mismatch| &*mismatch.buffer).collect();
    let mut address = |buffer: &str, kind: &'static str| {
        let relative = format!("{FAILURES}/{}/{}", outcome.name, pictures::file_name(buffer, kind));
        let path = folder.join(&relative);
        let Some(left) = room.checked_sub(fs::metadata(&path).ok()?.len()) else { return Some((kind, relative)) };
        *room = left;
        Some((kind, format!("data:image/png;base64,{}", BASE64_STANDARD.encode(fs::read(&path).ok()?))))
    };
    let of_buffer = |buffer: &str| {
        let all: Option<Vec<_>> = pictures::KINDS.into_iter().map(|kind| address(buffer, kind)).collect();
        Some((buffer.to_owned(), all?))
    };
    buffers.into_iter().filter_map(of_buffer).collect()
}
