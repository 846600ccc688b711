//! Literal expectations that are shorter or longer than the results.

use super::stages::{Stages, Work};
use crate::expand::family::{Family, Point};
use crate::read::yaml::Kind;
use cts_gen_input::Error;

/// The warnings of the first point that has any.
pub fn uneven_expectations(family: &Family, points: &[(&str, &Point)], stages: &impl Stages) -> Vec<Error> {
    let Some(Kind::Map(entries)) = family.keys.get("expect").map(|node| &node.kind) else { return Vec::new() };
    if entries.iter().all(|entry| entry.value.text().is_ok_and(|text| text == "reference")) {
        return Vec::new();
    }
    let at_point = |&(name, point): &(&str, &Point)| {
        let planned = stages.guarded(family, name, Work::Rendering, || stages.plan(family, name, point)).ok()?;
        let original = planned.origin.original(&planned.plan)?;
        let warnings = stages.guarded(family, name, Work::Evaluating, || original.uneven_expectations()).ok()?;
        (!warnings.is_empty()).then(|| warnings.into_iter().map(|warning| warning.in_case(name)).collect())
    };
    points.iter().find_map(at_point).unwrap_or_default()
}
