//! How a case ended.

use crate::verdict::Verdict;
use serde::{Deserialize, Serialize};
use std::fmt;

/// deqp-runner's statuses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Status {
    Pass,
    #[default]
    Fail,
    Skip,
    Crash,
    Timeout,
    Missing,
    Warn,
    Flake,
    KnownFlake,
    ExpectedFail,
    #[serde(rename = "UnexpectedImprovement(Pass)")]
    UnexpectedPass,
    #[serde(rename = "UnexpectedImprovement(Fail)")]
    UnexpectedFail,
    #[serde(rename = "UnexpectedImprovement(Skip)")]
    UnexpectedSkip,
}

impl Status {
    pub const ALL: [Self; 13] = {
        use Status::*;
        [
            Pass,
            Fail,
            Skip,
            Crash,
            Timeout,
            Missing,
            Warn,
            Flake,
            KnownFlake,
            ExpectedFail,
            UnexpectedPass,
            UnexpectedFail,
            UnexpectedSkip,
        ]
    };

    /// Whether the status makes a run exit 1.
    pub fn is_unexpected(self) -> bool {
        use Status::*;
        matches!(self, Fail | Crash | Timeout | Missing | UnexpectedPass | UnexpectedFail | UnexpectedSkip)
    }

    /// Whether the driver got the case wrong, before any baseline is applied.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Fail | Self::Crash | Self::Timeout)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a case was doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// Building the modules and the allowed results. The driver plays no part.
    Generate,
    /// Passing the modules through a tool under test.
    Tool,
    /// Matching FileCheck lines against the disassembly.
    Text,
    /// Creating the logical device.
    Setup,
    Compile,
    Execute,
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    pub name: String,
    pub status: Status,
    /// What the driver did, where a baseline or a rerun has changed `status`.
    pub observed: Option<Status>,
    pub reason: String,
    pub seconds: f64,
    /// The time spent inside the driver's own calls.
    pub driver_seconds: f64,
    /// The part of that spent creating shader modules and pipelines.
    pub compile_seconds: f64,
    pub verdict: Verdict,
    pub rows_left_out: u64,
    /// The requirements that made the case a Skip.
    pub missing: Vec<String>,
    /// Where a case stopped that did not reach its end.
    pub phase: Option<Phase>,
    pub signal: Option<String>,
    /// What the driver and the layers printed or reported, or what is wrong with the case.
    pub log: String,
    /// What cts-gen has found out about a user's shader: how much it checked, or where a wrong value began.
    #[serde(default)]
    pub notes: Vec<String>,
    /// Of all that the case was made from, where a result is stored.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    /// The same for unexpected results of one likely cause.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
}

impl Outcome {
    pub fn new(name: &str, status: Status, reason: impl Into<String>) -> Self {
        Self { name: name.to_owned(), status, reason: reason.into(), ..Self::default() }
    }

    pub fn skip(name: &str, missing: Vec<String>) -> Self {
        let reason = format!("needs {}", missing.join(", "));
        Self { missing, ..Self::new(name, Status::Skip, reason) }
    }

    /// For a case that stopped before its end.
    pub fn in_phase(self, phase: Phase) -> Self {
        Self { phase: Some(phase), ..self }
    }

    pub fn with_log(self, log: impl Into<String>) -> Self {
        Self { log: log.into(), ..self }
    }

    /// What the driver did, whatever a baseline made of it.
    pub fn observed(&self) -> Status {
        self.observed.unwrap_or(self.status)
    }

    /// The case itself is at fault, and never reached a driver.
    pub fn is_bad_input(&self) -> bool {
        self.phase == Some(Phase::Generate)
    }
}
