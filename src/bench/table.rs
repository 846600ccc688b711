//! A benchmark, as a person reads it.

use super::baseline::Baseline;
use super::report::{Report, Timing};
use crate::report::Tally;
use crate::wording::{count, one_line};
use console::style;
use cts_gen_model::Status;

/// The text, and whether it is free of slowdowns and failures.
pub fn table(report: &Report, baseline: Option<&Baseline>) -> (String, bool) {
    let mut lines =
        vec![one_line(&format!("cts-gen {} on {}, driver {}", report.cts_gen, report.device, report.driver))];
    lines.extend(baseline.map(|old| one_line(&format!("Compared with {}: {}", old.path.display(), old.origin))));
    let more = if baseline.is_some() { "  before ms   change" } else { "" };
    lines.push(format!("\n{}", style(format!("  median ms  spread ms{more}  case")).bold()));
    lines.extend(report.cases.iter().map(|timing| row(timing, baseline)));

    let (skipped, failed): (Vec<_>, Vec<_>) = report.untimed.iter().partition(|case| case.status == Status::Skip);
    if !skipped.is_empty() {
        let reasons: Tally = skipped.iter().map(|case| case.reason.clone()).collect();
        lines.push(format!("\n{}\n{}", style("Skipped").bold(), reasons.to_string().trim_end()));
    }
    lines.push(String::new());
    lines.extend(failed.iter().map(|case| format!("{} {}: {}", case.status, case.name, one_line(&case.reason))));
    let total = report.cases.iter().fold(0.0, |total, timing| total + timing.median_ms);
    lines.push(format!("{} timed, {total:.1} ms in all", count(report.cases.len() as u64, "case")));
    let slower = report.cases.iter().filter(|timing| baseline.is_some_and(|old| old.is_slower(timing))).count();
    lines.extend(baseline.map(|old| comparison(report, old, slower)));
    (lines.join("\n") + "\n", failed.is_empty() && slower == 0)
}

fn row(timing: &Timing, baseline: Option<&Baseline>) -> String {
    let Timing { name, median_ms, spread_ms, .. } = timing;
    let compared = baseline.map_or(String::new(), |old| match old.get(name) {
        Some(before) => format!("{:11.3}{:+8.0}%", before.median_ms, (median_ms / before.median_ms - 1.0) * 100.0),
        None => format!("{:>11}{:>9}", "-", "new"),
    });
    let row = format!("{median_ms:11.3}{spread_ms:11.3}{compared}  {name}");
    match baseline.is_some_and(|old| old.is_slower(timing)) {
        true => style(format!("{row}  SLOWER")).red().to_string(),
        false => row,
    }
}

fn comparison(report: &Report, baseline: &Baseline, slower: usize) -> String {
    let ratio = |timing: &Timing| Some((timing.median_ms / baseline.get(&timing.name)?.median_ms).ln());
    let ratios: Vec<f64> = report.cases.iter().filter_map(ratio).collect();
    let change = (ratios.iter().sum::<f64>() / ratios.len().max(1) as f64).exp_m1() * 100.0;
    format!("{slower} of {} slower; the geometric mean changed by {change:+.1}%", count(ratios.len() as u64, "case"))
}
