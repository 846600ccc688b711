//! `report.html`: one page with its style, script and data inside. The script draws only what is on view.

use super::record::{Accuracy, Mismatch};
use super::text::{has_details, is_news, suite_of};
use super::{RunInfo, Tally};
use crate::wording::printable;
use cts_gen_model::Status;
use cts_gen_model::case::Plan;
use cts_gen_model::outcome::Outcome;
use serde::Serialize;
use std::collections::BTreeMap;
use std::io::{self, Write};

/// A broken driver can fail every case. Past this much assembly, the page points to `cts-gen show`.
const ASSEMBLY_BYTES: usize = 8 << 20;

#[derive(Serialize)]
struct Page<'a> {
    info: &'a RunInfo,
    caveats: &'a [String],
    unexpected: Vec<Status>,
    skips: &'a [(String, u64)],
    /// Name, the length of its suite's name, status, milliseconds, values checked and reason.
    cases: Vec<(&'a str, usize, Status, u64, u64, String)>,
    failures: BTreeMap<&'a str, Details>,
    accuracy: BTreeMap<&'a str, Accuracy>,
}

#[derive(Serialize)]
struct Details {
    mismatches: Vec<Mismatch>,
    log: String,
    rerun: String,
    assembly: Option<String>,
}

pub(super) fn write(
    out: &mut dyn Write,
    info: &RunInfo,
    outcomes: &[Outcome],
    caveats: &[String],
    plan: impl Fn(&str) -> Option<Plan>,
) -> io::Result<()> {
    let skips = Tally::of_skips(outcomes);
    let page = Page {
        info,
        caveats,
        unexpected: Status::ALL.into_iter().filter(|status| status.is_unexpected()).collect(),
        skips: skips.entries(),
        cases: outcomes.iter().map(row).collect(),
        failures: failures(info, outcomes, plan),
        accuracy: outcomes.iter().filter_map(|one| Some((&*one.name, one.verdict.accuracy.as_ref()?.into()))).collect(),
    };
    // Without `<`, no text can end the script element or open a comment in it.
    let data = serde_json::to_string(&page)?.replace('<', "\\u003c");
    write!(
        out,
        include_str!("html/page.html"),
        style = include_str!("html/style.css"),
        data = data,
        script = include_str!("html/script.js")
    )
}

fn row(outcome: &Outcome) -> (&str, usize, Status, u64, u64, String) {
    let Outcome { name, status, seconds, verdict, reason, .. } = outcome;
    (name, suite_of(name).len(), *status, (seconds * 1000.0).round() as u64, verdict.values_checked, printable(reason))
}

fn failures<'a>(
    info: &RunInfo,
    outcomes: &'a [Outcome],
    plan: impl Fn(&str) -> Option<Plan>,
) -> BTreeMap<&'a str, Details> {
    let mut failed: Vec<_> = outcomes.iter().filter(|outcome| has_details(outcome)).collect();
    // New failures get their assembly before expected ones do.
    failed.sort_by_key(|outcome| !is_news(outcome));
    let mut spent = 0;
    let details = |outcome: &'a Outcome| {
        let plan = (spent < ASSEMBLY_BYTES && !outcome.is_bad_input()).then(|| plan(&outcome.name)).flatten();
        let assembly = plan.and_then(|plan| Some(plan.modules.into_iter().next()?.assembly));
        spent += assembly.as_ref().map_or(0, String::len);
        let (log, rerun) = (printable(&outcome.log), info.rerun.command(&outcome.name));
        let mismatches = outcome.verdict.mismatches.iter().map(Mismatch::from).collect();
        (&*outcome.name, Details { mismatches, log, rerun, assembly })
    };
    failed.into_iter().map(details).collect()
}
