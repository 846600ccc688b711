//! Compares what a device wrote with what is allowed.

use super::accuracy::Errors;
use super::{Mismatch, SHOWN, Verdict, WrongValue, place, subgroup};
use crate::Column;
use crate::case::{Case, Expected, Step};
use crate::layout::Layout;
use crate::scalar::Scalar;
use std::collections::BTreeMap;

impl Expected {
    /// The indices of the values in `actual` that are not allowed.
    pub fn wrong<'a>(&'a self, actual: &'a [u64]) -> Vec<usize> {
        let indices = 0..actual.len();
        match &self.values {
            Column::Exact(bits) if self.any_order => {
                let mut unused = std::collections::HashMap::<u64, usize>::new();
                bits.iter().for_each(|&value| *unused.entry(value).or_default() += 1);
                let mut take = |value| unused.get_mut(&value).filter(|left| **left > 0).map(|left| *left -= 1);
                indices.filter(|&index| take(actual[index]).is_none()).collect()
            }
            Column::Exact(bits) if bits == actual => Vec::new(),
            Column::Exact(bits) => indices.filter(|&index| bits[index] != actual[index]).collect(),
            Column::Loose(sets) => indices.filter(|&index| !sets[index].contains(actual[index])).collect(),
        }
    }
}

/// One check of one buffer, which may get its expectation in several chunks.
#[derive(Default)]
struct Check {
    constrained: u64,
    unconstrained: u64,
    errors: Errors,
    /// Among the results, the values that nothing should write, and those of repeated rows.
    wrong: [Option<Mismatch>; 3],
    unwritten: u64,
    repeated: u64,
}

impl Check {
    fn add(&mut self, case: &Case, buffer: usize, expected: &Expected, bytes: &[u8]) {
        let actual = expected.layout.read(bytes, expected.values.len());
        self.constrained += expected.constrained();
        self.unconstrained += expected.unconstrained();
        self.unwritten += expected.unwritten.iter().map(|run| run.len() as u64).sum::<u64>();
        self.repeated += expected.repeated as u64;
        self.errors.add(case, buffer, expected, &actual);

        let wrong = expected.wrong(&actual);
        let (distinct, repeated) = wrong.split_at(wrong.partition_point(|i| !expected.repeated_values().contains(i)));
        let (stray, results): (Vec<usize>, Vec<usize>) = distinct.iter().partition(|i| expected.is_unwritten(**i));
        let kinds = [(&*results, ""), (&*stray, " (which nothing should write)"), (repeated, " (in a repeated row)")];
        for (mismatch, (wrong, remark)) in self.wrong.iter_mut().zip(kinds).filter(|(_, kind)| !kind.0.is_empty()) {
            let name = &case.plan.buffers[buffer].name;
            let mismatch = mismatch.get_or_insert_with(|| Mismatch::new(name, 0, 0, Vec::new()));
            for &index in wrong.iter().take(SHOWN - mismatch.first.len()) {
                let value = described(case, buffer, expected, index, actual[index]);
                mismatch.first.push(WrongValue { place: format!("{}{remark}", value.place), ..value });
            }
            if mismatch.wrong == 0 {
                let lane = |index: usize| described(case, buffer, expected, index, actual[index]);
                mismatch.subgroup = subgroup::around(case, expected, &actual, &mismatch.first[0], lane);
            }
            mismatch.wrong += wrong.len() as u64;
        }
    }

    fn finish(self, verdict: &mut Verdict) {
        verdict.values_checked += self.constrained;
        verdict.values_unconstrained += self.unconstrained;
        if let Some(accuracy) = self.errors.accuracy()
            && verdict.accuracy.as_ref().is_none_or(|other| other.worst_ulps < accuracy.worst_ulps)
        {
            verdict.accuracy = Some(accuracy);
        }
        let [results, stray, repeated] = self.wrong;
        // They mostly repeat what is wrong with the first rows, and then are no news.
        let repeated = repeated.filter(|_| results.is_none() && stray.is_none());
        // A released `Expected` does not say which values are untouched.
        verdict.mismatches.extend(results.map(|one| Mismatch { total: self.constrained.max(one.wrong), ..one }));
        verdict.mismatches.extend(stray.map(|one| Mismatch { total: self.unwritten, ..one }));
        verdict.mismatches.extend(repeated.map(|one| Mismatch { total: self.repeated, ..one }));
    }
}

impl Verdict {
    /// Judges `bytes`, the contents of the case's buffer number `buffer`.
    pub fn check(&mut self, case: &Case, buffer: usize, expected: &Expected, bytes: &[u8]) {
        let mut check = Check::default();
        check.add(case, buffer, expected, bytes);
        check.finish(self);
    }

    /// Judges all of a case's steps. `contents` gives a buffer as it was at a step, from the numbers of the two.
    pub fn of<'a>(case: &Case, contents: impl Fn(usize, usize) -> &'a [u8]) -> Self {
        let mut checks = BTreeMap::<usize, Check>::new();
        for chunk in case.expected_in_chunks() {
            for (number, step) in case.plan.steps.iter().enumerate() {
                let Step::Check { buffer, expected } = *step else { continue };
                checks.entry(number).or_default().add(case, buffer, &chunk[expected], contents(number, buffer));
            }
        }
        let mut verdict = Self::default();
        // A script may check one buffer in a thousand lines, and gets one report for it.
        let mut by_buffer = BTreeMap::<usize, Mismatch>::new();
        for (number, step) in case.plan.steps.iter().enumerate() {
            let checked_before = verdict.values_checked;
            let buffer = match *step {
                Step::Check { buffer, .. } => {
                    checks.remove(&number).unwrap_or_default().finish(&mut verdict);
                    buffer
                }
                Step::Compare { buffer, other, likeness } => {
                    let side = |index: usize| (&case.plan.buffers[index], contents(number, index));
                    verdict.compare(side(buffer), side(other), likeness);
                    buffer
                }
                _ => continue,
            };
            let Some(line) = case.plan.lines.get(number) else { continue };
            let name = case.plan.buffers[buffer].name.clone();
            let all = by_buffer.entry(buffer).or_insert(Mismatch::new(name, 0, 0, Vec::new()));
            all.total += verdict.values_checked - checked_before;
            for mismatch in verdict.mismatches.drain(..) {
                let on_line =
                    |value: WrongValue| WrongValue { place: format!("{} (line {line})", value.place), ..value };
                all.wrong += mismatch.wrong;
                all.first.extend(mismatch.first.into_iter().map(on_line));
                all.first.truncate(SHOWN);
            }
        }
        verdict.mismatches.extend(by_buffer.into_values().filter(|all| all.wrong > 0));
        verdict
    }
}

fn described(case: &Case, buffer: usize, expected: &Expected, index: usize, actual: u64) -> WrongValue {
    let layout = &expected.layout;
    let scalar = layout.field(index).scalar;
    let buffer = &case.plan.buffers[buffer];
    // An expectation may begin at a later element than its buffer does.
    let skipped = expected.elements_skipped(buffer) * layout.element.len();
    // Or it may take some channels of a rectangle of texels, a row to each element.
    let is_rectangle = buffer.image.is_some() && layout.stride != buffer.layout.stride;
    let (own, number) = match is_rectangle {
        true => (&buffer.layout, number_at(&buffer.layout, layout.field(index).offset)),
        false => (layout, skipped + index),
    };
    let place = place(buffer, layout.field(index), own, number);
    let text = |values: Vec<(Scalar, u64)>| match values[..] {
        [(scalar, bits)] => scalar.show(bits),
        _ => format!("[{}]", values.iter().map(|&(scalar, bits)| scalar.show(bits)).collect::<Vec<_>>().join(", ")),
    };
    let inputs =
        inputs_of(case, expected, skipped + index).map(|(name, values)| (name.to_owned(), text(values))).collect();
    let allowed = if expected.any_order {
        "one of the expected values that no earlier element took".into()
    } else if expected.values.get(index).ranges().next().is_none() {
        format!("nothing, since no {scalar} meets the expectation")
    } else {
        expected.values.get(index).describe(scalar)
    };
    let element = own.locate(number).map(|(element, _)| element);
    WrongValue { index: number, element, place, inputs, actual: scalar.show(actual), allowed }
}

/// Which of an array's values begins at a byte.
fn number_at(layout: &Layout, byte: usize) -> usize {
    let stride = layout.stride.max(1);
    layout.value_count(byte / stride) + layout.element.iter().filter(|field| field.offset < byte % stride).count()
}

/// The inputs of the row, and of the constant within that row, that value `index` belongs to.
fn inputs_of<'a>(
    case: &'a Case,
    expected: &Expected,
    index: usize,
) -> impl Iterator<Item = (&'a str, Vec<(Scalar, u64)>)> {
    let position = expected.layout.locate(index);
    let width = expected.layout.element.len();
    let buffers = case.plan.buffers.iter().zip(&case.data.contents).filter_map(move |(buffer, bytes)| {
        let (row, _) = position.filter(|(row, _)| buffer.row_input && buffer.layout.size(row + 1) <= bytes.len())?;
        let fields = (0..buffer.layout.element.len()).map(|place| buffer.layout.element_field(row, place));
        Some((buffer.name.as_str(), fields.map(|field| (field.scalar, field.read(bytes))).collect()))
    });
    let constants = case.plan.constants.iter().filter_map(move |constants| {
        let components = &constants.values[position?.1 * constants.values.len() / width];
        Some((constants.name.as_str(), components.iter().map(|&bits| (constants.scalar, bits)).collect()))
    });
    buffers.chain(constants)
}
