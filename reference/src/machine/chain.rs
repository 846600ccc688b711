//! The atomics on one cell, and whether some order of them explains what they returned
//! (Vulkan, "Scoped Modification Order").
//!
//! Values are the nodes of a graph, and each read-modify-write is an edge. An order is a set of trails that takes
//! every edge once, from the first value or from one that was stored.

use super::race::Stamp;
use cts_gen_model::scalar::Scalar;
use std::collections::{BTreeMap, BTreeSet, HashMap};

#[derive(Clone, Copy)]
pub(super) struct Event {
    pub stamp: Stamp,
    /// `None` for a store.
    pub old: Option<u64>,
    pub new: u64,
}

pub(super) struct Chain {
    pub region: usize,
    pub scalar: Scalar,
    /// What the cell may have held before.
    pub initial: Vec<u64>,
    /// Each invocation's are in its own order.
    pub events: Vec<Event>,
}

/// The edges that leave each value, as the event's number and the value that it leads to.
type Edges = HashMap<u64, Vec<(usize, u64)>>;

fn reachable(edges: &Edges, starts: impl Iterator<Item = u64>, without: Option<usize>) -> BTreeSet<u64> {
    let mut pending: Vec<u64> = starts.collect();
    let mut reached: BTreeSet<u64> = pending.iter().copied().collect();
    while let Some(value) = pending.pop() {
        let onward = edges.get(&value).into_iter().flatten().filter(|(event, _)| Some(*event) != without);
        pending.extend(onward.map(|(_, next)| *next).filter(|next| reached.insert(*next)));
    }
    reached
}

impl Chain {
    fn edges(&self) -> Edges {
        let mut edges = Edges::new();
        for (number, event) in self.events.iter().enumerate() {
            if let Some(old) = event.old.filter(|old| *old != event.new) {
                edges.entry(old).or_default().push((number, event.new));
            }
        }
        edges
    }

    fn stored(&self, without: Option<usize>) -> impl Iterator<Item = u64> {
        let stores = self.events.iter().enumerate().filter(move |(at, one)| one.old.is_none() && Some(*at) != without);
        stores.map(|(_, store)| store.new)
    }

    /// The values that the cell can come to hold even without this event. Whoever read any other, read after it.
    pub fn values_without(&self, event: usize) -> BTreeSet<u64> {
        let starts = self.initial.iter().copied().chain(self.stored(Some(event)));
        reachable(&self.edges(), starts, Some(event))
    }

    /// How much more often the cell comes to hold each value than it is changed from it.
    fn balances(&self) -> BTreeMap<u64, i64> {
        let mut balances: BTreeMap<u64, i64> = self.initial.iter().map(|value| (*value, 1)).collect();
        for event in &self.events {
            *balances.entry(event.new).or_default() += 1;
            if let Some(old) = event.old {
                *balances.entry(old).or_default() -= 1;
            }
        }
        balances
    }

    /// What the cell may hold in the end.
    pub fn finals(&self) -> Vec<u64> {
        let ends = self.balances().into_iter().filter(|(_, balance)| *balance > 0).map(|(value, _)| value);
        if self.stored(None).next().is_none() {
            return ends.collect();
        }
        // The last trail begins at a store.
        let after_stores = reachable(&self.edges(), self.stored(None), None);
        ends.filter(|value| after_stores.contains(value)).collect()
    }

    /// An event that no order explains, and why.
    pub fn unexplained(&self) -> Option<(Stamp, String)> {
        let (edges, show) = (self.edges(), |bits| self.scalar.show(bits));
        let reads = || self.events.iter().filter_map(|event| Some((event, event.old?)));
        let held = reachable(&edges, self.initial.iter().copied().chain(self.stored(None)), None);
        let balances = self.balances();
        if let Some((event, old)) = reads().rev().find(|(event, old)| balances[old] < 0 && event.new != *old) {
            let cause = if held.contains(&old) { "and so did another that changed it" } else { "which it cannot hold" };
            return Some((event.stamp, format!("got {} from the cell, {cause}", show(old))));
        }
        if let Some((event, old)) = reads().find(|(_, old)| !held.contains(old)) {
            return Some((event.stamp, format!("got {} from the cell, which it cannot hold", show(old))));
        }
        let (mut latest, mut later) = (HashMap::new(), HashMap::new());
        for event in &self.events {
            let Some((seen, old)) = latest.insert(event.stamp.who, event.new).zip(event.old) else { continue };
            let starts = || [seen].into_iter().chain(self.stored(None));
            if seen != old && !later.entry(seen).or_insert_with(|| reachable(&edges, starts(), None)).contains(&old) {
                return Some((event.stamp, format!("got {} after it had seen the later {}", show(old), show(seen))));
            }
        }
        None
    }
}
