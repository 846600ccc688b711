//! A wrong value among those of the other lanes of its subgroup.

use super::{Lane, WrongValue};
use crate::case::{Case, Expected};

/// Empty unless the buffer has an element for each invocation. `actual` has its values.
pub(super) fn around(
    case: &Case,
    expected: &Expected,
    actual: &[u64],
    wrong: &WrongValue,
    described: impl Fn(usize) -> WrongValue,
) -> Vec<Lane> {
    let (seats, layout) = (&case.data.seats, &expected.layout);
    let goes_by_rows = layout.value_count(seats.len()) == actual.len();
    let Some((row, own)) = wrong.element.filter(|_| goes_by_rows).and_then(|row| Some((row, seats.get(row)?))) else {
        return Vec::new();
    };
    let lane = |(other, seat): (usize, &crate::observation::Seat)| {
        let index = wrong.index - layout.value_count(row) + layout.value_count(other);
        Lane {
            id: seat.lane,
            is_active: own.tangle >> seat.lane & 1 == 1,
            is_wrong: !expected.values.get(index).contains(actual[index]),
            value: described(index),
        }
    };
    let mut lanes: Vec<Lane> =
        seats.iter().enumerate().filter(|(_, seat)| seat.subgroup == own.subgroup).map(lane).collect();
    lanes.sort_by_key(|lane| lane.id);
    lanes
}
