//! The rows. The fuzzer draws from a family in this order, so a change of order changes the programs of every seed.

mod float;
mod image;
mod integer;
mod other;
mod subgroup;

use super::{Confusion, Family, Opcode, Role, Row};
use std::collections::HashMap;
use std::sync::LazyLock;

const BOOL: &[u32] = &[1];
const INTEGERS: &[u32] = &[8, 16, 32, 64];
const FLOATS: &[u32] = &[16, 32, 64];

const ONE: &[Role] = &[Role::Value];
const TWO: &[Role] = &[Role::Value; 2];
const THREE: &[Role] = &[Role::Value; 3];

struct Table {
    rows: Vec<Row>,
    places: HashMap<Opcode, usize>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut rows = [
        integer::rows(),
        other::composites(),
        float::rows(),
        other::atomics(),
        subgroup::rows(),
        subgroup::matrices(),
        image::rows(),
    ]
    .concat();
    let places: HashMap<Opcode, usize> = rows.iter().enumerate().map(|(place, row)| (row.opcode, place)).collect();
    for row in rows.clone() {
        for (confusion, other) in row.confusions.into_iter().filter(|(kind, _)| *kind != Confusion::OneWay) {
            rows[places[&other]].confusions.push((confusion, row.opcode));
        }
    }
    Table { rows, places }
});

pub fn rows() -> &'static [Row] {
    &TABLE.rows
}

impl Opcode {
    /// `None` for declarations, loads, stores and control flow, and for what cts-gen does not know.
    pub fn row(self) -> Option<&'static Row> {
        TABLE.places.get(&self).map(|place| &TABLE.rows[*place])
    }

    pub fn family(self) -> Option<Family> {
        self.row().map(|row| row.family)
    }
}
