//! Where a case's buffers lie in memory, and the judging of that memory afterwards. No Vulkan here.

use crate::capture::Capture;
use cts_gen_model::case::{Case, Step};
use cts_gen_model::observation::{Observed, Records};
use cts_gen_model::outcome::Outcome;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::verdict::{Mismatch, Verdict, WrongValue};
use cts_gen_model::{Environment, FILL_BYTE, Robustness, Status};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

/// Also the largest offset alignment that a device may ask of a descriptor.
const GUARD_BYTES: usize = 256;
/// A buffer with a `VkBuffer` of its own begins at a multiple of this, which no alignment exceeds.
const PEN_BYTES: usize = 1 << 16;
/// What a `VkBuffer` may take of its memory past its size.
const SLACK_BYTES: usize = 1 << 12;
/// How many wrongly changed bytes of a region are kept for reports.
const BYTES_SHOWN: usize = 4;
/// A script may check a buffer after each of thousands of dispatches.
const READBACKS_KEPT: usize = 64;

/// The reason of a Pass that was not executed.
pub const ONLY_COMPILED: &str = "only compiled: no value was checked";

/// A case's result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finished {
    pub outcome: Outcome,
    /// What the device left in the checked buffers, and in its records. Empty unless the case failed.
    pub actual: Vec<Readback>,
    /// Empty unless the pool [captures](crate::pool::Pool::start_capturing).
    #[serde(skip)]
    pub capture: Capture,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Readback {
    /// The place of the check, or for a record of the dispatch or draw, among the plan's steps.
    pub step: usize,
    pub buffer: String,
    pub bytes: Vec<u8>,
}

impl From<Outcome> for Finished {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, actual: Vec::new(), capture: Capture::default() }
    }
}

/// Storage holds the buffers with guards round each. Staging holds a copy of storage, then the snapshots.
pub(crate) struct Placement {
    pub(crate) buffers: Vec<Range<usize>>,
    /// By step and buffer: where a buffer is kept for a run of checks, when a later step may overwrite it.
    pub(crate) snapshots: BTreeMap<(usize, usize), Range<usize>>,
    /// For each step, the first of its run of checks.
    run_starts: Vec<usize>,
    /// Under `robustBufferAccess` alone, a stray access may go anywhere in the memory of its `VkBuffer`. Each buffer then
    /// has its own, and this is how much memory each takes. Otherwise it is empty.
    pub(crate) pens: Vec<usize>,
    pub(crate) storage_bytes: usize,
    pub(crate) staging_bytes: usize,
}

impl Placement {
    pub(crate) fn of(case: &Case) -> Self {
        let has_pens = Environment::of(&case.plan.requirements).robustness == Robustness::BufferAccess;
        let (alignment, slack) = if has_pens { (PEN_BYTES, SLACK_BYTES + GUARD_BYTES) } else { (GUARD_BYTES, 0) };
        let mut end = GUARD_BYTES;
        let mut place = |bytes: usize| {
            let start = end.next_multiple_of(alignment);
            end = (start + bytes + slack).next_multiple_of(GUARD_BYTES) + GUARD_BYTES;
            start..start + bytes
        };
        let buffers: Vec<_> = case.data.contents.iter().map(|bytes| place(bytes.len())).collect();
        let pens = buffers.iter().filter(|_| has_pens).map(Range::len).collect();
        let storage_bytes = place(0).start;
        let steps = &case.plan.steps;
        let last_write = steps.iter().rposition(|step| step.judged().is_empty()).unwrap_or(0);
        let (mut snapshots, mut run_starts, mut start) = (BTreeMap::new(), Vec::new(), 0);
        for (number, judged) in steps.iter().map(Step::judged).enumerate() {
            run_starts.push(start);
            if judged.is_empty() {
                start = number + 1;
            }
            for buffer in judged.into_iter().filter(|_| number < last_write) {
                snapshots.entry((start, buffer)).or_insert_with(|| place(buffers[buffer].len()));
            }
        }
        Self { snapshots, run_starts, buffers, pens, storage_bytes, staging_bytes: end }
    }

    /// Where staging holds a buffer as it was at a check.
    fn at_step(&self, step: usize, buffer: usize) -> Range<usize> {
        self.snapshots.get(&(self.run_starts[step], buffer)).unwrap_or(&self.buffers[buffer]).clone()
    }

    pub(crate) fn fill(&self, staging: &mut [u8], case: &Case) {
        let mut filled = 0;
        for (place, contents) in self.buffers.iter().zip(&case.data.contents) {
            staging[filled..place.start].fill(FILL_BYTE);
            staging[place.clone()].copy_from_slice(contents);
            filled = place.end;
        }
        staging[filled..self.staging_bytes].fill(FILL_BYTE);
    }

    /// The guards before and after a buffer. Neighbours halve the one between them.
    fn guards(&self, buffer: usize, may_be_written: bool) -> [(&'static str, Range<usize>); 2] {
        let own = &self.buffers[buffer];
        let start = if buffer == 0 { 0 } else { own.start - GUARD_BYTES / 2 };
        let end = self.buffers.get(buffer + 1).map_or(self.storage_bytes, |next| next.start - GUARD_BYTES / 2);
        let pen = self.pens.get(buffer).filter(|_| may_be_written).map_or(own.end, |bytes| own.start + bytes);
        [("before", start..own.start), ("after", pen.min(end)..end)]
    }
}

/// What the driver did with a case. Judging it needs no driver, so it can overlap the next case.
pub(crate) struct Execution {
    pub(crate) outcome: Outcome,
    completed: Option<(Case, Placement, Vec<u8>)>,
}

impl Execution {
    /// A case that left no memory to judge.
    pub(crate) fn ended(outcome: Outcome) -> Self {
        Self { outcome, completed: None }
    }

    pub(crate) fn only_compiled(mut outcome: Outcome) -> Self {
        if outcome.status == Status::Pass {
            outcome.reason = ONLY_COMPILED.to_owned();
        }
        Self::ended(outcome)
    }

    pub(crate) fn completed(outcome: Outcome, case: Case, placement: Placement, staging: Vec<u8>) -> Self {
        Self { outcome, completed: Some((case, placement, staging)) }
    }

    pub(crate) fn judge(self) -> Finished {
        let mut outcome = self.outcome;
        let Some((mut case, placement, staging)) = self.completed else { return outcome.into() };
        let recorded =
            [case.plan.record.map(|one| one.buffer), case.plan.subgroup_record.as_ref().map(|one| one.buffer)];
        let [atomics, subgroups] =
            recorded.map(|buffer| buffer.map_or(&[][..], |buffer| &staging[placement.buffers[buffer].clone()]));
        let trace = case.plan.trace.map_or(&[][..], |buffer| &staging[placement.buffers[buffer].clone()]);
        let records = Records { atomics, subgroups, trace };
        let mut unexplained = None;
        match case.data.observer.as_ref().map(|observer| observer.observe(&case, records)) {
            Some(Observed::Expected(expected, seats)) => (case.data.expected, case.data.seats) = (expected, seats),
            Some(Observed::Unexplained(cause)) => unexplained = Some(cause),
            Some(Observed::Unjudged(_)) if outcome.status != Status::Pass => return outcome.into(),
            Some(Observed::Unjudged(cause)) => {
                outcome.status = Status::Skip;
                outcome.reason = format!("not judged, since with what the device chose {cause}");
                return outcome.into();
            }
            None => {}
        }
        match unexplained {
            Some(cause) if outcome.status == Status::Pass => {
                (outcome.status, outcome.reason) = (Status::Fail, cause);
            }
            Some(_) => {}
            None => outcome.verdict = Verdict::of(&case, |step, buffer| &staging[placement.at_step(step, buffer)]),
        }
        outcome.verdict.mismatches.extend(stray_writes(&case, &placement, &staging));
        outcome.rows_left_out = case.data.rows_left_out;
        if let (Status::Pass, Some(first)) = (outcome.status, outcome.verdict.mismatches.first()) {
            outcome.status = Status::Fail;
            outcome.reason = first.to_string();
        }
        if outcome.status == Status::Pass {
            return outcome.into();
        }
        let readback = |(step, buffer): (usize, usize)| Readback {
            step,
            buffer: case.plan.buffers[buffer].name.clone(),
            bytes: staging[placement.at_step(step, buffer)].to_vec(),
        };
        let steps = case.plan.steps.iter().enumerate();
        let checked = steps.flat_map(|(number, step)| step.judged().into_iter().map(move |buffer| (number, buffer)));
        let checked = checked.chain(recorded.into_iter().flatten().map(|buffer| (0, buffer)));
        let mut seen = HashSet::new();
        let distinct = checked.filter(|&(step, buffer)| seen.insert(placement.at_step(step, buffer)));
        Finished { actual: distinct.take(READBACKS_KEPT).map(readback).collect(), ..outcome.into() }
    }
}

/// Changes to guards and to read-only buffers.
fn stray_writes(case: &Case, placement: &Placement, staging: &[u8]) -> Vec<Mismatch> {
    let mut mismatches = Vec::new();
    for (index, buffer) in case.plan.buffers.iter().enumerate() {
        let (name, own) = (&buffer.name, &placement.buffers[index]);
        let mut compare = |region: &str, place: Range<usize>, before: &[u8]| {
            let after = &staging[place.clone()];
            if after == before {
                return;
            }
            let byte = Scalar::Int { width: 8, signed: false };
            let changed = (0..after.len()).filter(|&at| after[at] != before[at]);
            let first = changed.clone().take(BYTES_SHOWN).map(|at| {
                let place = format!("byte {} of {name}", (place.start + at) as isize - own.start as isize);
                WrongValue::new(at, place, byte.show(after[at].into()), byte.show(before[at].into()))
            });
            let (wrong, total) = (changed.count() as u64, after.len() as u64);
            mismatches.push(Mismatch::new(format!("{region} {name}"), wrong, total, first.collect()));
        };
        if buffer.read_only {
            compare("the read-only bytes of", own.clone(), &case.data.contents[index]);
        }
        for (side, guard) in placement.guards(index, !buffer.read_only) {
            compare(&format!("the guard bytes {side}"), guard.clone(), &vec![FILL_BYTE; guard.len()]);
        }
    }
    mismatches
}

#[cfg(test)]
mod tests {
    use super::*;
    use cts_gen_model::case::{Buffer, Data, Expected, Plan};
    use cts_gen_model::layout::Layout;
    use cts_gen_model::{Column, Extent};

    /// Two dispatches. `output` must hold 7 after the first and 9 after the second.
    fn case() -> Case {
        let layout = Layout::packed(Scalar::U32, 0);
        let expected = |value| Expected::new(layout.clone(), Column::Exact(vec![value]));
        let dispatch = Step::Dispatch { pipeline: 0, groups: Extent::Fixed([1; 3]) };
        let check = |expected| Step::Check { buffer: 1, expected };
        let mut plan = Plan::new("case");
        plan.buffers = vec![Buffer::new("input", layout.clone()), Buffer::new("output", layout.clone())];
        plan.buffers[0].read_only = true;
        plan.steps = vec![dispatch.clone(), check(0), dispatch, check(1)];
        Case::new(plan, Data::new(vec![vec![1; 5], vec![0; 4]], vec![expected(7), expected(9)]))
    }

    /// Judges the right results, after `spoil` has had its way with them.
    fn judged(spoil: impl FnOnce(&Placement, &mut [u8])) -> Finished {
        let case = case();
        let placement = Placement::of(&case);
        let mut staging = vec![0; placement.staging_bytes];
        placement.fill(&mut staging, &case);
        staging[placement.snapshots[&(1, 1)].clone()].copy_from_slice(&[7, 0, 0, 0]);
        staging[placement.buffers[1].start] = 9;
        spoil(&placement, &mut staging);
        Execution::completed(Outcome::new("case", Status::Pass, ""), case, placement, staging).judge()
    }

    #[test]
    fn an_early_check_reads_its_snapshot() {
        let right = judged(|_, _| ()).outcome;
        assert_eq!((right.status, right.verdict.values_checked), (Status::Pass, 2));
        let wrong = judged(|placement, staging| staging[placement.snapshots[&(1, 1)].start] = 9);
        assert_eq!(wrong.outcome.reason, "1 of 1 values wrong in output");
        assert_eq!((wrong.actual[0].step, &wrong.actual[0].bytes[..]), (1, &[9, 0, 0, 0][..]));
    }

    #[test]
    fn a_change_to_any_byte_of_storage_fails_the_case() {
        for at in 0..Placement::of(&case()).storage_bytes {
            assert_eq!(judged(|_, staging| staging[at] ^= 1).outcome.status, Status::Fail, "byte {at}");
        }
    }

    #[test]
    fn a_stray_write_is_placed_by_its_nearest_buffer() {
        let outcome = judged(|placement, staging| staging[placement.buffers[1].start - 4] = 0).outcome;
        assert_eq!(outcome.reason, "1 of 128 values wrong in the guard bytes before output");
        assert_eq!(outcome.verdict.mismatches[0].first[0].place, "byte -4 of output");
    }
}
