//! `junit.xml`, which CI servers show. A test fails in it exactly if its result is unexpected.

use super::text::{has_details, suite_of};
use super::{RunInfo, details};
use crate::wording::one_line;
use cts_gen_model::Status;
use cts_gen_model::outcome::Outcome;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestRerun, TestSuite};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

pub(super) fn write(out: &mut dyn Write, info: &RunInfo, outcomes: &[Outcome], caveats: &[String]) -> io::Result<()> {
    let mut suites = BTreeMap::new();
    for outcome in outcomes {
        let name = suite_of(&outcome.name);
        let suite = suites.entry(name).or_insert_with(|| {
            let mut suite = TestSuite::new(name);
            suite.add_properties([("cts-gen", &*info.cts_gen), ("device", &info.device), ("driver", &info.driver)]);
            suite.add_properties(caveats.iter().map(|caveat| ("warning", caveat.as_str())));
            suite
        });
        let mut case = TestCase::new(&outcome.name, status(outcome, info));
        case.set_classname(name).set_time(Duration::try_from_secs_f64(outcome.seconds).unwrap_or_default());
        suite.add_test_case(case);
    }
    // CI servers show the name, where few show properties.
    let name = caveats.iter().fold("cts-gen".to_owned(), |name, caveat| format!("{name}. {caveat}"));
    Report::new(name).add_test_suites(suites.into_values()).serialize(out).map_err(io::Error::other)
}

fn status(outcome: &Outcome, info: &RunInfo) -> TestCaseStatus {
    let kind = match outcome.observed() {
        Status::Crash | Status::Timeout => NonSuccessKind::Error,
        _ => NonSuccessKind::Failure,
    };
    let message = match one_line(&outcome.reason) {
        reason if reason.is_empty() => outcome.status.to_string(),
        reason => format!("{}: {reason}", outcome.status),
    };
    let description = || if has_details(outcome) { details(outcome, &info.rerun) } else { String::new() };
    let mut status = match outcome.status {
        Status::Skip | Status::ExpectedFail => TestCaseStatus::skipped(),
        status if status.is_unexpected() => TestCaseStatus::non_success(kind),
        _ => TestCaseStatus::success(),
    };
    if matches!(outcome.status, Status::Flake | Status::KnownFlake) {
        let mut attempt = TestRerun::new(kind);
        attempt.set_message(message).set_description(description());
        status.add_rerun(attempt);
    } else if outcome.status.is_unexpected() {
        status.set_message(message).set_type(outcome.status.to_string()).set_description(description());
    } else {
        status.set_message(message);
    }
    status
}
