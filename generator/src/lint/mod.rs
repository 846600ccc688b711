//! Warnings: everything in a case file has an effect, or its author is told.
//!
//! It is no stage of a case's way. It looks at a whole file, since `defaults` and anchors serve many cases.

mod effect;
mod expect;
mod names;
mod stages;
mod text;
mod wording;

use crate::expand::family::{Family, Point};
use crate::read::keys::Keys;
use cts_gen_input::Error;
pub use stages::{Stages, Work};

/// A case file, and the points that were chosen of each family.
pub struct Subject<'a> {
    pub keys: &'a Keys,
    pub families: Vec<(&'a Family, Vec<(&'a str, &'a Point)>)>,
}

/// In the order of the file, and each once. What is an error is left for the stages to report.
pub fn warnings(subject: &Subject, stages: &impl Stages) -> Vec<Error> {
    let all: Vec<&Family> = subject.families.iter().map(|(family, _)| *family).collect();
    let (mut chosen, mut others) = (Vec::new(), Vec::new());
    for (family, points) in &subject.families {
        if points.is_empty() { others.push(*family) } else { chosen.push(*family) }
    }
    let mut warnings = effect::idle_entries(&chosen, &others, subject.keys.get("defaults"), stages);
    warnings.extend(names::unused_axes(subject.keys, &all));
    warnings.extend(names::unused_sets(subject.keys, &all, stages));
    warnings.extend(subject.keys.get("values").into_iter().flat_map(text::extra_arguments));
    for (family, points) in subject.families.iter().filter(|(_, points)| !points.is_empty()) {
        warnings.extend(text::in_family(family, points[0], stages).into_iter().map(|warning| family.blame(warning)));
        warnings.extend(expect::uneven_expectations(family, points, stages));
    }
    warnings.sort_by_key(|warning| warning.place().map(|place| place.offset()));
    warnings.dedup_by(|later, earlier| later.place() == earlier.place());
    warnings
}
