//! Finds the checks at which an image was first wrong, and what would have been right.

use cts_gen_model::case::{Case, Expected, Step};
use cts_gen_model::image::Image;
use cts_gen_model::observation::{Observed, Records};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::verdict::Verdict;
use cts_gen_model::{Allowed, Likeness};
use cts_gen_runner::Readback;
use cts_gen_runner::pool::Finished;

pub(super) struct Difference {
    pub(super) image: Image,
    pub(super) actual: Vec<u8>,
    /// The actual bytes, with the nearest allowed value in the place of each wrong one.
    pub(super) allowed: Vec<u8>,
    /// Of each texel.
    pub(super) marks: Vec<Mark>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mark {
    Unchecked,
    Right,
    Wrong,
}

/// Each after the name of its buffer.
pub(super) fn of_images<'a>(finished: &Finished, case: &'a Case) -> Vec<(&'a str, Difference)> {
    let is_wrong = |name: &str| finished.outcome.verdict.mismatches.iter().any(|mismatch| mismatch.buffer == name);
    let images = case.plan.buffers.iter().enumerate().filter(|(_, own)| own.image.is_some() && is_wrong(&own.name));
    let images: Vec<_> = images.collect();
    if images.is_empty() {
        return Vec::new();
    }
    let observed = observed(&finished.actual, case);
    let evidence =
        Evidence { case, readbacks: &finished.actual, expected: observed.as_ref().unwrap_or(&case.data.expected) };
    images.into_iter().filter_map(|(index, own)| Some((&*own.name, evidence.first_difference(index)?))).collect()
}

/// The expectations under what the device chose, which are those that it was judged by.
fn observed(readbacks: &[Readback], case: &Case) -> Option<Vec<Expected>> {
    let bytes = |buffer: Option<usize>| {
        let found =
            buffer.and_then(|buffer| readbacks.iter().rfind(|one| one.buffer == case.plan.buffers[buffer].name));
        found.map_or(&[][..], |one| &one.bytes)
    };
    let atomics = bytes(case.plan.record.map(|record| record.buffer));
    let subgroups = bytes(case.plan.subgroup_record.as_ref().map(|record| record.buffer));
    match case.data.observer.as_ref()?.observe(case, Records { atomics, subgroups, trace: &[] }) {
        Observed::Expected(expected, _) => Some(expected),
        Observed::Unexplained(_) | Observed::Unjudged(_) => None,
    }
}

struct Evidence<'a> {
    case: &'a Case,
    readbacks: &'a [Readback],
    expected: &'a [Expected],
}

impl Evidence<'_> {
    /// Checks that follow each other see the same bytes, and share a picture.
    fn first_difference(&self, buffer: usize) -> Option<Difference> {
        let buffers = &self.case.plan.buffers;
        let (image, mut start) = (buffers[buffer].stored_image()?, 0);
        for run in self.case.plan.steps.split(|step| step.judged().is_empty()) {
            let numbers = start..start + run.len();
            start = numbers.end + 1;
            let bytes = |index: usize| {
                let is_own = |one: &&Readback| numbers.contains(&one.step) && one.buffer == buffers[index].name;
                self.readbacks.iter().find(is_own).map(|one| &one.bytes[..])
            };
            let Some(actual) = bytes(buffer).filter(|actual| actual.len() >= image.bytes()) else { continue };
            let marks = vec![Mark::Unchecked; image.texels()];
            let mut difference =
                Difference { image: image.clone(), actual: actual.into(), allowed: actual.into(), marks };
            for step in run {
                match *step {
                    Step::Check { buffer: own, expected } if own == buffer => {
                        difference.check(&self.expected[expected])
                    }
                    Step::Compare { buffer: own, other, likeness } if own == buffer => {
                        let model = bytes(other).filter(|model| self.differ((own, actual), (other, model), likeness));
                        model.into_iter().for_each(|model| difference.compare(model));
                    }
                    _ => {}
                }
            }
            if difference.marks.contains(&Mark::Wrong) {
                return Some(difference);
            }
        }
        None
    }

    /// Each side is a buffer's number and its bytes.
    fn differ(&self, one: (usize, &[u8]), other: (usize, &[u8]), likeness: Likeness) -> bool {
        let (buffers, mut verdict) = (&self.case.plan.buffers, Verdict::default());
        verdict.compare((&buffers[one.0], one.1), (&buffers[other.0], other.1), likeness);
        !verdict.mismatches.is_empty()
    }
}

impl Difference {
    fn check(&mut self, expected: &Expected) {
        let actual = expected.layout.read(&self.actual, expected.values.len());
        let locate = self.image.locator();
        let mut wrong = expected.wrong(&actual).into_iter().peekable();
        for (index, (field, set)) in expected.layout.fields().zip(expected.values.iter()).enumerate() {
            let is_wrong = wrong.next_if_eq(&index).is_some();
            if is_wrong {
                field.write(&mut self.allowed, nearest(&set, field.scalar, actual[index]));
            }
            if let Some((texel, _)) = locate(field.offset).filter(|_| !set.is_any()) {
                self.marks[texel] = self.marks[texel].max(if is_wrong { Mark::Wrong } else { Mark::Right });
            }
        }
    }

    fn compare(&mut self, model: &[u8]) {
        let locate = self.image.locator();
        for (byte, (&actual, &due)) in self.actual.iter().zip(model).enumerate() {
            let Some((texel, _)) = locate(byte) else { break };
            self.marks[texel] = self.marks[texel].max(if actual == due { Mark::Right } else { Mark::Wrong });
            self.allowed[byte] = due;
        }
    }
}

/// An empty set has nothing to show, and leaves the value as it is.
fn nearest(set: &Allowed, scalar: Scalar, actual: u64) -> u64 {
    let distance = |bits: &u64| (scalar.to_f64(*bits) - scalar.to_f64(actual)).abs();
    let ends = set.ranges().flat_map(|(low, high)| [low, high]);
    ends.min_by(|one, other| distance(one).total_cmp(&distance(other))).unwrap_or(actual)
}
