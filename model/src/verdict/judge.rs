//! Compares what a device wrote with what is allowed.

use super::{Accuracy, Mismatch, SHOWN, Verdict, WrongValue, place, subgroup};
use crate::Column;
use crate::case::{Case, Expected, Step};
use crate::layout::Layout;
use crate::scalar::Scalar;
use std::collections::BTreeMap;

/// The error plot keeps the worst error in each of this many bands of the first input.
const PLOT_BANDS: usize = 96;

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

impl Verdict {
    /// Judges `bytes`, the contents of the case's buffer number `buffer`.
    pub fn check(&mut self, case: &Case, buffer: usize, expected: &Expected, bytes: &[u8]) {
        let actual = expected.layout.read(bytes, expected.values.len());
        self.values_checked += expected.constrained();
        self.values_unconstrained += expected.unconstrained();
        if let Some(accuracy) = accuracy(case, expected, &actual)
            && self.accuracy.as_ref().is_none_or(|other| other.worst_ulps < accuracy.worst_ulps)
        {
            self.accuracy = Some(accuracy);
        }
        let mut report = |wrong: &[usize], total: u64, remark: &str| {
            let remarked = |&index: &usize| {
                let value = described(case, buffer, expected, index, actual[index]);
                WrongValue { place: format!("{}{remark}", value.place), ..value }
            };
            let first = wrong.iter().take(SHOWN).map(remarked).collect();
            let mut mismatch = Mismatch::new(&case.plan.buffers[buffer].name, wrong.len() as u64, total, first);
            if let Some(first) = mismatch.first.first() {
                mismatch.subgroup = subgroup::around(case, buffer, expected, &actual, first);
            }
            self.mismatches.extend((!wrong.is_empty()).then_some(mismatch));
        };
        let wrong = expected.wrong(&actual);
        let (distinct, repeated) = wrong.split_at(wrong.partition_point(|i| !expected.repeated_values().contains(i)));
        let (stray, results): (Vec<usize>, Vec<usize>) = distinct.iter().partition(|i| expected.is_unwritten(**i));
        // A released `Expected` does not say which values are untouched.
        report(&results, expected.constrained().max(results.len() as u64), "");
        report(&stray, expected.unwritten.iter().map(|run| run.len() as u64).sum(), " (which nothing should write)");
        // They mostly repeat what is wrong with the first rows, and then are no news.
        if distinct.is_empty() {
            report(repeated, expected.repeated as u64, " (in a repeated row)");
        }
    }

    /// Judges all of a case's steps. `contents` gives a buffer as it was at a step, from the numbers of the two.
    pub fn of<'a>(case: &Case, contents: impl Fn(usize, usize) -> &'a [u8]) -> Self {
        let mut verdict = Self::default();
        // A script may check one buffer in a thousand lines, and gets one report for it.
        let mut by_buffer = BTreeMap::<usize, Mismatch>::new();
        for (number, step) in case.plan.steps.iter().enumerate() {
            let checked_before = verdict.values_checked;
            let buffer = match *step {
                Step::Check { buffer, expected } => {
                    verdict.check(case, buffer, &case.data.expected[expected], contents(number, buffer));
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

pub(super) fn described(case: &Case, buffer: usize, expected: &Expected, index: usize, actual: u64) -> WrongValue {
    let layout = &expected.layout;
    let scalar = layout.field(index).scalar;
    let buffer = &case.plan.buffers[buffer];
    // An expectation may begin at a later element than its buffer does.
    let start = |layout: &Layout| layout.element.first().map_or(0, |field| field.offset);
    let skipped = start(layout).saturating_sub(start(&buffer.layout)) / layout.stride.max(1) * layout.element.len();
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
    let inputs = inputs_of(case, expected, index).map(|(name, values)| (name.to_owned(), text(values))).collect();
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

fn accuracy(case: &Case, expected: &Expected, actual: &[u64]) -> Option<Accuracy> {
    let Column::Loose(sets) = &expected.values else { return None };
    // Bands follow the input's bit pattern, in which every binade is equally wide.
    let mut bands: [Option<(usize, f64)>; PLOT_BANDS] = [None; PLOT_BANDS];
    let first_input = case.plan.buffers.iter().zip(&case.data.contents).find(|(buffer, _)| buffer.row_input);
    let input_at = |index: usize| {
        let (buffer, bytes) = first_input?;
        let (row, place) = expected.layout.locate(index)?;
        let field = buffer.layout.element_field(row, place % buffer.layout.element.len());
        (field.end() <= bytes.len()).then(|| field.scalar.to_f64(field.read(bytes)) as f32)
    };
    let mut errors = Vec::new();
    for ((index, set), field) in sets.iter().enumerate().zip(expected.layout.fields()) {
        let (Some(ideal), Some(format)) = (set.ideal(), field.scalar.format()) else { continue };
        let error = (format.to_f64(actual[index]) - ideal).abs() / format.ulp(ideal);
        if (error as f32).is_finite() {
            errors.push((index, error));
        }
    }
    let worst = errors.iter().map(|&(_, error)| error).max_by(f64::total_cmp)?;
    let rank = |input: f32| f64::from(input.abs().to_bits()).copysign(input.into());
    let ranks: Vec<_> =
        errors.iter().map(|&(index, _)| input_at(index).filter(|input| input.is_finite()).map(rank)).collect();
    let (low, high) =
        ranks.iter().flatten().fold((f64::MAX, f64::MIN), |(low, high), &rank| (low.min(rank), high.max(rank)));
    for (&(index, error), rank) in errors.iter().zip(ranks) {
        let Some(rank) = rank else { continue };
        let band = &mut bands[((rank - low) / (high - low + 1.0) * PLOT_BANDS as f64) as usize];
        if band.is_none_or(|(_, other)| other < error) {
            *band = Some((index, error));
        }
    }
    let rounded = |error: f64| ((error * 1000.0).round() / 1000.0) as f32;
    let plot = bands.into_iter().flatten().filter_map(|(index, error)| Some((input_at(index)?, rounded(error))));
    Some(Accuracy { worst_ulps: rounded(worst), plot: plot.collect() })
}
