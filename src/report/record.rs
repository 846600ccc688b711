//! A line of `results.jsonl`, format 1. These structs are the format, so that no change in the model can change a file.
//! `Status` and `Phase` are shared with the model, where they are closed.

use cts_gen_model::outcome::Outcome;
use cts_gen_model::{self as model, Phase, Status, verdict};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Record {
    name: String,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    observed: Option<Status>,
    reason: String,
    seconds: f64,
    driver_seconds: f64,
    compile_seconds: f64,
    values_checked: u64,
    values_unconstrained: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    mismatches: Vec<Mismatch>,
    #[serde(skip_serializing_if = "Option::is_none")]
    accuracy: Option<Accuracy>,
    rows_left_out: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    missing: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    phase: Option<Phase>,
    #[serde(skip_serializing_if = "Option::is_none")]
    signal: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    log: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fingerprint: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    group: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Mismatch {
    buffer: String,
    wrong: u64,
    total: u64,
    first: Vec<WrongValue>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    subgroup: Vec<Lane>,
}

#[derive(Serialize, Deserialize)]
struct Lane {
    lane: u32,
    active: bool,
    wrong: bool,
    value: WrongValue,
}

#[derive(Serialize, Deserialize)]
struct WrongValue {
    index: usize,
    place: String,
    inputs: Vec<(String, String)>,
    actual: String,
    allowed: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Accuracy {
    worst_ulps: f32,
    plot: Vec<(f32, f32)>,
}

impl From<&Outcome> for Record {
    fn from(outcome: &Outcome) -> Self {
        Self {
            name: outcome.name.clone(),
            status: outcome.status,
            observed: outcome.observed,
            reason: outcome.reason.clone(),
            seconds: outcome.seconds,
            driver_seconds: outcome.driver_seconds,
            compile_seconds: outcome.compile_seconds,
            values_checked: outcome.verdict.values_checked,
            values_unconstrained: outcome.verdict.values_unconstrained,
            mismatches: outcome.verdict.mismatches.iter().map(Mismatch::from).collect(),
            accuracy: outcome.verdict.accuracy.as_ref().map(Accuracy::from),
            rows_left_out: outcome.rows_left_out,
            missing: outcome.missing.clone(),
            phase: outcome.phase,
            signal: outcome.signal.clone(),
            log: outcome.log.clone(),
            notes: outcome.notes.clone(),
            fingerprint: outcome.fingerprint.clone(),
            group: outcome.group.clone(),
        }
    }
}

impl From<Record> for Outcome {
    fn from(record: Record) -> Self {
        let mut outcome = Self::new(&record.name, record.status, record.reason).with_log(record.log);
        outcome.observed = record.observed;
        outcome.seconds = record.seconds;
        outcome.driver_seconds = record.driver_seconds;
        outcome.compile_seconds = record.compile_seconds;
        outcome.verdict.values_checked = record.values_checked;
        outcome.verdict.values_unconstrained = record.values_unconstrained;
        outcome.verdict.mismatches = record.mismatches.into_iter().map(Into::into).collect();
        outcome.verdict.accuracy =
            record.accuracy.map(|Accuracy { worst_ulps, plot }| model::Accuracy { worst_ulps, plot });
        outcome.rows_left_out = record.rows_left_out;
        outcome.missing = record.missing;
        outcome.phase = record.phase;
        outcome.signal = record.signal;
        outcome.notes = record.notes;
        outcome.fingerprint = record.fingerprint;
        outcome.group = record.group;
        outcome
    }
}

impl From<&verdict::Mismatch> for Mismatch {
    fn from(mismatch: &verdict::Mismatch) -> Self {
        let lane = |lane: &verdict::Lane| Lane {
            lane: lane.id,
            active: lane.is_active,
            wrong: lane.is_wrong,
            value: (&lane.value).into(),
        };
        Self {
            buffer: mismatch.buffer.clone(),
            wrong: mismatch.wrong,
            total: mismatch.total,
            first: mismatch.first.iter().map(Into::into).collect(),
            subgroup: mismatch.subgroup.iter().map(lane).collect(),
        }
    }
}

impl From<Mismatch> for verdict::Mismatch {
    fn from(stored: Mismatch) -> Self {
        let lane = |stored: Lane| verdict::Lane::new(stored.lane, stored.active, stored.wrong, stored.value.into());
        let mut mismatch =
            Self::new(stored.buffer, stored.wrong, stored.total, stored.first.into_iter().map(Into::into).collect());
        mismatch.subgroup = stored.subgroup.into_iter().map(lane).collect();
        mismatch
    }
}

impl From<&verdict::WrongValue> for WrongValue {
    fn from(value: &verdict::WrongValue) -> Self {
        let verdict::WrongValue { index, place, inputs, actual, allowed, .. } = value.clone();
        Self { index, place, inputs, actual, allowed }
    }
}

impl From<WrongValue> for verdict::WrongValue {
    fn from(stored: WrongValue) -> Self {
        let mut value = Self::new(stored.index, stored.place, stored.actual, stored.allowed);
        value.inputs = stored.inputs;
        value
    }
}

impl From<&model::Accuracy> for Accuracy {
    fn from(accuracy: &model::Accuracy) -> Self {
        Self { worst_ulps: accuracy.worst_ulps, plot: accuracy.plot.clone() }
    }
}
