use super::case::{Case, Expected};
use crate::{Accuracy, Phase, Status, outcome, verdict};
use serde::{Deserialize, Serialize};
use std::fmt;

/// Both ways. What a successor has gained is a detail that a released type can do without.
macro_rules! convert_details {
    ($old:ty, $new:ty, same: $same:tt, one: $one:tt, each: $each:tt $(, $gained:ident)*) => {
        convert_details!(@from $old, $new, $same, $one, $each $(, $gained)*);
        convert_details!(@from $new, $old, $same, $one, $each);
    };
    (@from $from:ty, $to:ty, [$($same:ident),*], [$($one:ident),*], [$($each:ident),*] $(, $gained:ident)*) => {
        impl From<$from> for $to {
            fn from(other: $from) -> Self {
                Self {
                    $($same: other.$same,)*
                    $($one: other.$one.into(),)*
                    $($each: other.$each.into_iter().map(Into::into).collect(),)*
                    $($gained: Default::default(),)*
                }
            }
        }
    };
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub name: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed: Option<Status>,
    pub reason: String,
    pub seconds: f64,
    pub driver_seconds: f64,
    pub compile_seconds: f64,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub rows_left_out: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<Phase>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub log: String,
}

convert_details!(
    Outcome,
    outcome::Outcome,
    same: [
        name, status, observed, reason, seconds, driver_seconds, compile_seconds, rows_left_out, missing, phase, signal,
        log
    ],
    one: [verdict],
    each: [],
    notes, fingerprint, group
);

impl Outcome {
    fn successor(&self) -> outcome::Outcome {
        self.clone().into()
    }

    pub fn new(name: &str, status: Status, reason: impl Into<String>) -> Self {
        outcome::Outcome::new(name, status, reason).into()
    }

    pub fn skip(name: &str, missing: Vec<String>) -> Self {
        outcome::Outcome::skip(name, missing).into()
    }

    forward! {
        fn observed(&self) -> Status;
        fn is_bad_input(&self) -> bool;
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub values_checked: u64,
    #[serde(default)]
    pub values_unconstrained: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mismatches: Vec<Mismatch>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<Accuracy>,
}

convert_details!(
    Verdict,
    verdict::Verdict,
    same: [values_checked, values_unconstrained, accuracy],
    one: [],
    each: [mismatches]
);

impl Verdict {
    pub fn check(&mut self, case: &Case, buffer: usize, expected: &Expected, bytes: &[u8]) {
        let mut new = verdict::Verdict::from(std::mem::take(self));
        new.check(&case.clone().into(), buffer, &expected.clone().into(), bytes);
        *self = new.into();
    }

    pub fn of<'a>(case: &Case, contents: impl Fn(usize, usize) -> &'a [u8]) -> Self {
        verdict::Verdict::of(&case.clone().into(), contents).into()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mismatch {
    pub buffer: String,
    pub wrong: u64,
    pub total: u64,
    pub first: Vec<WrongValue>,
}

convert_details!(Mismatch, verdict::Mismatch, same: [buffer, wrong, total], one: [], each: [first], subgroup);

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        verdict::Mismatch::from(self.clone()).fmt(f)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WrongValue {
    pub index: usize,
    pub place: String,
    pub inputs: Vec<(String, String)>,
    pub actual: String,
    pub allowed: String,
}

convert_details!(
    WrongValue,
    verdict::WrongValue,
    same: [index, place, inputs, actual, allowed],
    one: [],
    each: [],
    element
);
