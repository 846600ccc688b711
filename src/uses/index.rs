//! What many cases use, with each instruction and each module stored once.

use cts_gen_spirv::uses::{Query, Uses};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::hash::Hash;

/// Each edit of a case adds an entry. Past this many, the index starts again.
const MOST_CASES: usize = 250_000;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Index {
    instructions: Vec<Vec<u32>>,
    /// The words of the whole module, and places in `instructions`.
    modules: Vec<(Vec<u32>, Vec<usize>)>,
    /// Places in `modules`, by the case's key.
    cases: HashMap<u64, Vec<usize>>,
}

impl Index {
    /// Whether every place lies in its list.
    pub(super) fn is_whole(&self) -> bool {
        let mut instructions = self.modules.iter().flat_map(|(_, places)| places);
        instructions.all(|place| *place < self.instructions.len())
            && self.cases.values().flatten().all(|place| *place < self.modules.len())
    }

    /// By key, whether the case meets any of the queries.
    pub(super) fn answers(&self, queries: &[Query]) -> HashMap<u64, bool> {
        let is_met = |(whole, places): &(Vec<u32>, Vec<usize>)| {
            let instructions = places.iter().map(|place| &self.instructions[*place][..]);
            queries.iter().any(|query| query.is_met_in(whole, instructions.clone()))
        };
        let modules: Vec<bool> = self.modules.iter().map(is_met).collect();
        self.cases.iter().map(|(key, places)| (*key, places.iter().any(|place| modules[*place]))).collect()
    }

    pub(super) fn add(&mut self, cases: &[(u64, &[Uses])]) {
        if self.cases.len() > MOST_CASES {
            *self = Self::default();
        }
        let mut instructions = Interner::of(&mut self.instructions);
        let mut modules = Interner::of(&mut self.modules);
        for (key, own) in cases {
            let place = |uses: &Uses| {
                let places = uses.instructions.iter().map(|words| instructions.place(words)).collect();
                modules.place(&(uses.whole.clone(), places))
            };
            self.cases.insert(*key, own.iter().map(place).collect());
        }
    }
}

/// Adds to a list only what it lacks.
struct Interner<'a, T> {
    list: &'a mut Vec<T>,
    places: HashMap<T, usize>,
}

impl<'a, T: Clone + Eq + Hash> Interner<'a, T> {
    fn of(list: &'a mut Vec<T>) -> Self {
        Self { places: list.iter().cloned().zip(0..).collect(), list }
    }

    fn place(&mut self, item: &T) -> usize {
        if let Some(place) = self.places.get(item) {
            return *place;
        }
        self.places.insert(item.clone(), self.list.len());
        self.list.push(item.clone());
        self.list.len() - 1
    }
}
