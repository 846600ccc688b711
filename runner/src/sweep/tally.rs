//! Compares chunks with their allowed results, and keeps the counts and the first wrong values. No Vulkan here.

use cts_gen_model::case::{Case, Expected, Step};
use cts_gen_model::outcome::Outcome;
use cts_gen_model::sweep::{Chunk, Sweep};
use cts_gen_model::verdict::{Mismatch, Verdict, WrongValue};
use cts_gen_model::{Column, Status};
use std::collections::BTreeMap;

const SHOWN: usize = 8;

#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) rows_left_out: u64,
    unconstrained: u64,
    /// By buffer.
    outputs: BTreeMap<usize, Counts>,
    /// The first chunk whose inputs the device got wrong.
    spoilt_inputs: Option<u32>,
}

#[derive(Default)]
struct Counts {
    checked: u64,
    wrong: u64,
    /// Those with the lowest inputs.
    first: Vec<WrongValue>,
}

impl Tally {
    /// `buffers` holds the bytes of each output, and of each input if the chunk `is_audited`.
    pub(crate) fn judge(
        &mut self,
        sweep: &dyn Sweep,
        chunk: Chunk,
        buffers: &[&[u8]],
        is_audited: bool,
    ) -> Result<(), String> {
        let plan = &sweep.case().plan;
        self.rows_left_out += chunk.rows_left_out;
        let is_spoilt = |(buffer, values): &(usize, Vec<u64>)| {
            plan.buffers[*buffer].layout.read(buffers[*buffer], values.len()) != *values
        };
        if is_audited && sweep.inputs(&chunk).iter().any(is_spoilt) {
            self.spoilt_inputs.get_or_insert(chunk.first);
        }
        for step in &plan.steps {
            let (buffer, expected) = match *step {
                Step::Check { buffer, expected } => (buffer, expected),
                Step::Compare { .. } => return Err("a sweep cannot judge one buffer by another".into()),
                Step::Dispatch { .. } | Step::Copy { .. } | Step::Clear { .. } => continue,
                Step::Draw { .. } | Step::DrawVertices { .. } | Step::DrawMeshTasks { .. } => continue,
            };
            let (expected, counts) = (&chunk.expected[expected], self.outputs.entry(buffer).or_default());
            let (wrong, unconstrained) = compare(expected, buffers[buffer]);
            self.unconstrained += unconstrained - chunk.idle_rows * expected.layout.element.len() as u64;
            counts.checked += expected.values.len() as u64 - unconstrained - expected.untouched;
            counts.wrong += wrong;
            // A thread takes chunks in ascending order.
            if wrong > 0 && counts.first.len() < SHOWN {
                counts.first.extend(wrong_values(sweep, &chunk, buffer, expected, buffers[buffer]));
            }
        }
        Ok(())
    }

    pub(crate) fn merged(mut self, other: Self) -> Self {
        self.rows_left_out += other.rows_left_out;
        self.unconstrained += other.unconstrained;
        self.spoilt_inputs = self.spoilt_inputs.into_iter().chain(other.spoilt_inputs).min();
        for (buffer, more) in other.outputs {
            let counts = self.outputs.entry(buffer).or_default();
            (counts.checked, counts.wrong) = (counts.checked + more.checked, counts.wrong + more.wrong);
            counts.first.extend(more.first);
            counts.first.sort_by_key(|value| value.index);
            counts.first.truncate(SHOWN);
        }
        self
    }

    pub(crate) fn into_outcome(self, case: &Case) -> Outcome {
        let mut verdict = Verdict::default();
        verdict.values_unconstrained = self.unconstrained;
        for (buffer, Counts { checked, wrong, first }) in self.outputs {
            let buffer = case.plan.buffers[buffer].name.clone();
            verdict.values_checked += checked;
            verdict.mismatches.extend((wrong > 0).then_some(Mismatch::new(buffer, wrong, checked, first)));
        }
        let (status, reason) = match (self.spoilt_inputs, verdict.mismatches.first()) {
            (Some(first), _) => (Status::Fail, format!("the device made wrong inputs in the chunk from {first:#010x}")),
            (_, Some(mismatch)) => (Status::Fail, mismatch.to_string()),
            _ if verdict.values_checked == 0 => (Status::Skip, "none of these inputs has a defined result".into()),
            _ => (Status::Pass, String::new()),
        };
        let mut outcome = Outcome::new(&case.plan.name, status, reason);
        outcome.verdict = verdict;
        outcome.rows_left_out = self.rows_left_out;
        outcome
    }
}

/// The numbers of wrong and of unconstrained values.
fn compare(expected: &Expected, bytes: &[u8]) -> (u64, u64) {
    fn packed<const N: usize>(bytes: &[u8]) -> impl Iterator<Item = u64> {
        bytes.as_chunks::<N>().0.iter().map(|value| {
            let mut wide = [0; 8];
            wide[..N].copy_from_slice(value);
            u64::from_le_bytes(wide)
        })
    }
    let (layout, allowed) = (&expected.layout, &expected.values);
    let size = layout.element[0].scalar.bytes();
    let is_packed = layout.stride == size * layout.element.len()
        && layout
            .element
            .iter()
            .enumerate()
            .all(|(at, field)| field.offset == at * size && field.end() == (at + 1) * size);
    match size {
        2 if is_packed => count(allowed, packed::<2>(bytes)),
        4 if is_packed => count(allowed, packed::<4>(bytes)),
        8 if is_packed => count(allowed, packed::<8>(bytes)),
        _ => count(allowed, layout.read(bytes, allowed.len()).into_iter()),
    }
}

fn count(allowed: &Column, actual: impl Iterator<Item = u64>) -> (u64, u64) {
    match allowed {
        Column::Exact(bits) => (bits.iter().zip(actual).filter(|(bits, actual)| *bits != actual).count() as u64, 0),
        Column::Loose(sets) => sets.iter().zip(actual).fold((0, 0), |(wrong, unconstrained), (set, actual)| {
            (wrong + u64::from(!set.contains(actual)), unconstrained + u64::from(set.is_any()))
        }),
    }
}

/// Described as those of an ordinary case are, but placed by their row of the whole sweep.
fn wrong_values(sweep: &dyn Sweep, chunk: &Chunk, buffer: usize, expected: &Expected, bytes: &[u8]) -> Vec<WrongValue> {
    let (mut case, mut verdict) = (sweep.case().clone(), Verdict::default());
    for (input, values) in sweep.inputs(chunk) {
        case.plan.buffers[input].layout.write(&mut case.data.contents[input], &values);
    }
    verdict.check(&case, buffer, expected, bytes);
    let (name, width) = (&case.plan.buffers[buffer].name, expected.layout.element.len());
    let place = |mut value: WrongValue| {
        let (input, within) =
            (chunk.first as usize + value.index / width * chunk.inputs_per_row as usize, value.index % width);
        let part = if width == 1 { String::new() } else { format!("[{within}]") };
        value.index = input * width + within;
        value.element = Some(input);
        value.place = format!("{name}{part} of input {input:#010x}");
        value
    };
    verdict.mismatches.into_iter().flat_map(|mismatch| mismatch.first).map(place).collect()
}
