//! What a person sees during and after a run.

use super::text::{has_details, is_news, next_step, summary};
use super::{RunInfo, Tally, details};
use crate::compile_only;
use crate::groups::Group;
use crate::wording::{count, one_line};
use console::{Style, style};
use cts_gen_model::Status;
use cts_gen_model::outcome::Outcome;
use indicatif::{HumanCount, HumanDuration, ProgressBar, ProgressStyle};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

/// Where there is no progress bar, a line this often shows that the run is alive.
pub const PROGRESS_INTERVAL: Duration = Duration::from_secs(10);
/// How many groups the summary lists.
const GROUPS_SHOWN: usize = 50;

pub struct Terminal<'a> {
    info: &'a RunInfo,
    verbose: bool,
    /// Hidden unless standard error is a terminal.
    bar: ProgressBar,
    last_progress: Instant,
    unexpected: u64,
}

impl<'a> Terminal<'a> {
    pub fn begin(info: &'a RunInfo, pending: usize, resumed: usize, verbose: bool) -> io::Result<Self> {
        let after = if resumed == 0 { String::new() } else { format!(", after {} done", HumanCount(resumed as u64)) };
        writeln!(io::stdout(), "{info}\nRunning {}{after}", count(pending as u64, "case"))?;
        let look = ProgressStyle::with_template("{bar:32} {human_pos}/{human_len}, {eta} left{msg}")
            .expect("the template is valid");
        let bar = ProgressBar::new(pending as u64).with_style(look);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        Ok(Self { info, verbose, bar, last_progress: Instant::now(), unexpected: 0 })
    }

    pub fn bar(&self) -> ProgressBar {
        self.bar.clone()
    }

    /// `evidence` is the folder that holds a failure's files.
    pub fn record(&mut self, outcome: &Outcome, evidence: Option<&Path>) -> io::Result<()> {
        self.bar.inc(1);
        if outcome.status.is_unexpected() {
            self.unexpected += 1;
            self.bar.set_message(format!(", {} unexpected", HumanCount(self.unexpected)));
        }
        let mut lines = Vec::new();
        if self.verbose || is_news(outcome) || !outcome.notes.is_empty() {
            lines.push(headline(outcome));
        }
        if is_news(outcome) && has_details(outcome) {
            lines.extend(details(outcome, &self.info.rerun).lines().map(|line| format!("    {line}")));
            lines.extend(evidence.map(|folder| format!("    files: {}", folder.display())));
        } else {
            lines.extend(outcome.notes.iter().map(|note| format!("    {}", one_line(note))));
        }
        if self.bar.is_hidden() && self.last_progress.elapsed() >= PROGRESS_INTERVAL {
            self.last_progress = Instant::now();
            let (done, all) = (HumanCount(self.bar.position()), HumanCount(self.bar.length().unwrap_or(0)));
            lines.push(format!("{done} of {all} done, {} left{}", HumanDuration(self.bar.eta()), self.bar.message()));
        }
        if lines.is_empty() { Ok(()) } else { self.bar.suspend(|| writeln!(io::stdout(), "{}", lines.join("\n"))) }
    }

    pub fn not_run(&self) -> u64 {
        self.bar.length().unwrap_or(0) - self.bar.position()
    }

    pub fn finish(self, outcomes: &[Outcome], groups: &[Group], report: Option<&Path>) -> io::Result<()> {
        let not_run = self.not_run();
        self.bar.finish_and_clear();
        let mut out = io::stdout().lock();
        self.list_groups(&mut out, outcomes, groups)?;
        let skips = Tally::of_skips(outcomes);
        if !skips.entries().is_empty() {
            write!(out, "\n{}\n{skips}", style("Skipped").bold())?;
        }

        let mut totals = BTreeMap::<Status, u64>::new();
        outcomes.iter().for_each(|outcome| *totals.entry(outcome.status).or_default() += 1);
        let total =
            |(status, number)| colour(status).apply_to(format!(", {} {status}", HumanCount(number))).to_string();
        let totals: String = totals.into_iter().map(total).collect();
        let (cases, seconds) = (count(outcomes.len() as u64, "case"), self.bar.elapsed().as_secs_f64());
        let values = if self.info.compile_only { compile_only::CAVEAT.to_owned() } else { values(outcomes) };
        writeln!(out, "\n{cases} in {seconds:.1} s{totals}\n{values}")?;
        if not_run > 0 {
            let hint = if report.is_some() { "; --resume runs the rest" } else { "" };
            writeln!(out, "Stopped with {} not run{hint}", count(not_run, "case"))?;
        }
        report.map_or(Ok(()), |report| writeln!(out, "Report: {}", report.display()))
    }

    fn list_groups(&self, out: &mut impl Write, outcomes: &[Outcome], groups: &[Group]) -> io::Result<()> {
        if groups.is_empty() {
            return Ok(());
        }
        let results = count(groups.iter().map(|group| group.cases.len() as u64).sum(), "unexpected result");
        writeln!(out, "\n{}", style(format!("{results} in {}", count(groups.len() as u64, "group"))).bold())?;
        for group in groups.iter().take(GROUPS_SHOWN) {
            writeln!(out, "  {}", style(one_line(&group.to_string())).bold())?;
            if let Some(example) = group.example_among(outcomes) {
                let (verb, command) = next_step(example, self.info);
                writeln!(out, "    {}\n    {verb}: {}", headline(example), one_line(&command))?;
            }
        }
        if groups.len() > GROUPS_SHOWN {
            writeln!(out, "  and {} more", HumanCount((groups.len() - GROUPS_SHOWN) as u64))?;
        }
        Ok(())
    }
}

fn values(outcomes: &[Outcome]) -> String {
    let sum = |part: fn(&Outcome) -> u64| outcomes.iter().map(part).sum::<u64>();
    let mut text = format!("{} checked", count(sum(|outcome| outcome.verdict.values_checked), "value"));
    if let unconstrained @ 1.. = sum(|outcome| outcome.verdict.values_unconstrained) {
        text += &format!(", {} unconstrained", HumanCount(unconstrained));
    }
    if let left_out @ 1.. = sum(|outcome| outcome.rows_left_out) {
        text += &format!(", {} left out as undefined behaviour", count(left_out, "row"));
    }
    text
}

fn headline(outcome: &Outcome) -> String {
    let note = match outcome.status {
        // The details give the whole error.
        _ if outcome.is_bad_input() && outcome.signal.is_none() && !outcome.log.is_empty() => {
            "the case has an error".into()
        }
        Status::UnexpectedPass => "it passes now, so take it out of the baseline".into(),
        _ => summary(outcome),
    };
    format!("{} {}: {note}", colour(outcome.status).bold().apply_to(outcome.status), outcome.name)
}

fn colour(status: Status) -> Style {
    match status {
        Status::Pass => Style::new().green(),
        _ if status.is_unexpected() => Style::new().red(),
        _ => Style::new().yellow(),
    }
}
