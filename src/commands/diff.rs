use crate::Result;
use crate::compile_only::is_only_compiled;
use crate::exit::Exit;
use crate::report::RunInfo;
use crate::results::{self, behaviour};
use crate::wording::{count, one_line};
use cts_gen_model::complaint::{complaint, steady};
use cts_gen_model::outcome::Outcome;
use cts_gen_model::{Phase, Status};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// A folder that `cts-gen run --out` or deqp-runner wrote
    old: PathBuf,
    /// The folder to compare it with
    new: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    Regression,
    NowSkipped,
    FailsDifferently,
    Fix,
    NowRuns,
    NowOnlyCompiled,
    Other,
    OnlyInOld,
    OnlyInNew,
}

impl Change {
    fn between(old: Option<Status>, new: Option<Status>) -> Option<Self> {
        use Status::*;
        let fails = |status: Status| status.is_failure() || matches!(status, ExpectedFail | Missing);
        Some(match (old, new) {
            _ if old == new => return None,
            (None, _) => Self::OnlyInNew,
            (_, None) => Self::OnlyInOld,
            (Some(old), Some(new)) if fails(new) && !fails(old) => Self::Regression,
            (Some(old), Some(Pass)) if fails(old) => Self::Fix,
            (Some(Pass), Some(Skip)) => Self::NowSkipped,
            (Some(Skip), Some(Pass)) => Self::NowRuns,
            // results.csv does not say which kind of failure was expected.
            (Some(ExpectedFail), Some(other)) | (Some(other), Some(ExpectedFail)) if other.is_failure() => return None,
            _ => Self::Other,
        })
    }

    fn heading(self) -> &'static str {
        match self {
            Self::Regression => "Regressions",
            Self::NowSkipped => "Pass to Skip",
            Self::FailsDifferently => "Still failing, but differently",
            Self::Fix => "Fixes",
            Self::NowRuns => "Skip to Pass",
            Self::NowOnlyCompiled => "Failed after compiling, and now only compiled",
            Self::Other => "Other changes",
            Self::OnlyInOld => "Only in the old results",
            Self::OnlyInNew => "Only in the new results",
        }
    }
}

pub fn run(args: &Args) -> Result {
    let (old, new) = (read(&args.old)?, read(&args.new)?);
    let mut out = BufWriter::new(io::stdout().lock());
    for (label, folder) in [("Old", &args.old), ("New", &args.new)] {
        let about = RunInfo::read(folder)?
            .map(|info| format!(": {info}{}", if info.partial { " (partial results)" } else { "" }));
        let about = about.unwrap_or_default();
        writeln!(out, "{label}  {}{about}", folder.display())?;
    }

    let names: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let mut changes = BTreeMap::<Change, Vec<String>>::new();
    for &name in &names {
        let (was, is) = (old.get(name), new.get(name));
        if let Some(difference) = was.zip(is).and_then(|(was, is)| difference(was, is)) {
            changes.entry(Change::FailsDifferently).or_default().push(format!("  {name}  {}", one_line(&difference)));
            continue;
        }
        let Some(change) = Change::between(was.map(behaviour), is.map(behaviour)) else { continue };
        let is_unproven = is.is_some_and(is_only_compiled) && was.is_some_and(|was| was.phase != Some(Phase::Compile));
        let change = if change == Change::Fix && is_unproven { Change::NowOnlyCompiled } else { change };
        let statuses: Vec<_> = was.into_iter().chain(is).map(|outcome| behaviour(outcome).to_string()).collect();
        let reason = is.map(|outcome| one_line(&outcome.reason)).filter(|reason| !reason.is_empty());
        let reason = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
        changes.entry(change).or_default().push(format!("  {name}  {}{reason}", statuses.join(" -> ")));
    }
    for (change, lines) in &changes {
        writeln!(out, "\n{} ({})\n{}", console::style(change.heading()).bold(), lines.len(), lines.join("\n"))?;
    }
    let unchanged = names.len() - changes.values().map(Vec::len).sum::<usize>();
    writeln!(out, "\n{} unchanged", count(unchanged as u64, "case"))?;
    out.flush()?;
    let worse = changes.contains_key(&Change::Regression) || changes.contains_key(&Change::NowSkipped);
    Ok(if worse { Exit::UnexpectedResults } else { Exit::Success })
}

fn read(folder: &Path) -> Result<BTreeMap<String, Outcome>> {
    Ok(results::read(folder)?.into_iter().map(|outcome| (outcome.name.clone(), outcome)).collect())
}

/// How two failures with one status differ. One from a `results.csv` has no reason, and nothing to compare.
fn difference(old: &Outcome, new: &Outcome) -> Option<String> {
    let is_comparable = |outcome: &Outcome| behaviour(outcome).is_failure() && !outcome.reason.is_empty();
    if behaviour(old) != behaviour(new) || !is_comparable(old) || !is_comparable(new) {
        return None;
    }
    let (was, is) = (manner(old), manner(new));
    was.into_iter().zip(is).find(|(was, is)| was != is).map(|(was, is)| format!("{was} -> {is}"))
}

/// What tells two failures apart, from the plainest difference to the finest.
fn manner(outcome: &Outcome) -> Vec<String> {
    let mismatches = &outcome.verdict.mismatches;
    if mismatches.is_empty() {
        let printed = complaint(outcome).map_or("no message".to_owned(), |line| format!("`{line}`"));
        return vec![steady(outcome.reason.lines().next().unwrap_or_default()), printed];
    }
    let counts: Vec<_> = mismatches.iter().map(ToString::to_string).collect();
    let values = mismatches.iter().flat_map(|mismatch| &mismatch.first);
    [counts.join(", ")].into_iter().chain(values.map(|value| format!("{} is {}", value.place, value.actual))).collect()
}
