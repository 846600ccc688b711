//! Accesses that only a release and an acquire can order (Vulkan, "Synchronizes-With").
//!
//! Under a record, the evaluator may come to a reader before it comes to the writer. The next pass hands it the value.

use super::Machine;
use super::fence::{ACQUIRES, RELEASES};
use super::moment::{Breadth, Kind};
use super::race::Stamp;
use super::region::Cells;
use crate::Error;
use crate::value::History;
use cts_gen_model::Allowed;
use spirv::MemorySemantics as Semantics;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Past this many, it is hardly a matter of messages.
const MAX_SUSPECTS: usize = 1 << 18;

/// Two accesses that no barrier orders, in the order of their evaluation.
#[derive(Clone, Copy)]
pub(super) struct Suspect {
    region: usize,
    cell: usize,
    earlier: Stamp,
    later: Stamp,
}

/// By reader, region and cell: what it is to read there.
#[derive(Clone, Default)]
pub(super) struct Messages(HashMap<(u32, usize, usize), (Allowed, History)>);

impl Messages {
    pub fn received(&self, who: u32, region: usize, cells: &Cells) -> Option<(Allowed, History)> {
        let found = self.0.get(&(who, region, cells.all()[0]))?;
        Some(if matches!(cells, Cells::Whole(_)) { found.clone() } else { (Allowed::Any, History::default()) })
    }
}

impl PartialEq for Messages {
    fn eq(&self, other: &Self) -> bool {
        let has = |key, value: &Allowed| other.0.get(key).is_some_and(|(own, _)| own == value);
        self.0.len() == other.0.len() && self.0.iter().all(|(key, (value, _))| has(key, value))
    }
}

/// The events of each invocation, as chain and number, and the answers so far.
#[derive(Default)]
struct Index {
    by_invocation: BTreeMap<u32, Vec<(usize, usize)>>,
    values_without: HashMap<(usize, usize), BTreeSet<u64>>,
    /// By region and the two accesses. All scalars of an access have the same.
    is_passed_on: HashMap<(usize, Stamp, Stamp), bool>,
}

impl Machine<'_> {
    /// Each reader must be found, and not just two of them.
    pub(super) fn note_in_full(&mut self, region: usize, cell: usize, stamp: Stamp) -> Result<(), Error> {
        let kind = self.kind_of(stamp);
        let Some(orders) = &mut self.orders else { return Ok(()) };
        match kind {
            Kind::Read => orders.crowds.entry((region, cell)).or_default().push(stamp),
            Kind::Write => {
                for reader in orders.crowds.remove(&(region, cell)).unwrap_or_default() {
                    self.check(region, cell, reader, stamp)?;
                }
            }
            Kind::AtomicRead | Kind::AtomicWrite => {}
        }
        Ok(())
    }

    pub(super) fn suspect(&mut self, region: usize, cell: usize, earlier: Stamp, later: Stamp) -> Result<(), Error> {
        match &mut self.orders {
            Some(orders) if orders.suspects.len() < MAX_SUSPECTS => {
                orders.suspects.push(Suspect { region, cell, earlier, later });
                Ok(())
            }
            _ => Err(self.worded(|| self.race(region, earlier, later))),
        }
    }

    /// At the end of a pass: what the readers that came too early should have read, and the first race.
    pub(super) fn messages(&self) -> (Messages, Option<Error>) {
        let (mut messages, mut race) = (Messages::default(), None);
        let Some(orders) = self.orders.as_ref().filter(|orders| !orders.suspects.is_empty()) else {
            return (messages, race);
        };
        let mut index = Index::default();
        for (number, chain) in orders.chains.iter().enumerate() {
            for (place, event) in chain.events.iter().enumerate() {
                index.by_invocation.entry(event.stamp.who).or_default().push((number, place));
            }
        }
        for &Suspect { region, cell, earlier, later } in &orders.suspects {
            let (memory, last) = (&self.regions[region], self.regions[region].accesses.writes[cell]);
            let is_early_read = self.kind_of(earlier) == Kind::Read && self.kind_of(later) == Kind::Write;
            if is_early_read && last.who == later.who && self.is_passed_on(&mut index, region, last, earlier) {
                messages.0.insert((earlier.who, region, cell), memory.read(&Cells::Whole(cell)));
            } else if !self.is_passed_on(&mut index, region, earlier, later) {
                race.get_or_insert_with(|| self.race(region, earlier, later));
            }
        }
        (messages, race)
    }

    /// Whether one access happens before the other, through an atomic of each one's workgroup.
    fn is_passed_on(&self, index: &mut Index, region: usize, from: Stamp, to: Stamp) -> bool {
        if let Some(known) = index.is_passed_on.get(&(region, from, to)) {
            return *known;
        }
        // Mostly the two invocations have atomics of their own.
        let is_passed_on =
            [1, self.group_size() as u32].into_iter().any(|size| self.by_atomics(index, region, from, to, size));
        index.is_passed_on.insert((region, from, to), is_passed_on);
        is_passed_on
    }

    /// The same through the atomics of the `size` invocations that each belongs to.
    fn by_atomics(&self, index: &mut Index, region: usize, from: Stamp, to: Stamp, size: u32) -> bool {
        let (Some(orders), Some((available, visible))) = (&self.orders, self.own_breadths(from, to)) else {
            return false;
        };
        let breadth = self.apart(from.who, to.who);
        let event = |&(chain, place): &(usize, usize)| orders.chains[chain].events[place];
        let near = |stamp: Stamp| {
            let first = (stamp.who - 1) / size * size + 1;
            let all = index.by_invocation.range(first..first + size).flat_map(|(_, events)| events).copied();
            all.filter(|at| self.moments[event(at).stamp.moment as usize].manner.breadth >= breadth)
        };
        let releases = near(from).filter(|at| self.releases(region, (from, available), event(at).stamp, breadth));
        let releases: Vec<_> = releases.collect();
        let acquires = near(to).filter(|at| self.acquires(region, event(at).stamp, (to, visible), breadth));
        let acquires: Vec<_> = acquires.collect();
        releases.into_iter().any(|(chain, place)| {
            let mut read = acquires.iter().filter(|at| at.0 == chain).filter_map(|at| event(at).old).peekable();
            read.peek().is_some() && {
                let known = index.values_without.entry((chain, place));
                let without = known.or_insert_with(|| orders.chains[chain].values_without(place));
                read.any(|old| !without.contains(&old))
            }
        })
    }

    fn releases(&self, region: usize, (access, own): (Stamp, Breadth), atomic: Stamp, breadth: Breadth) -> bool {
        let way = self.way(region, access.moment, atomic.moment).for_atomic(atomic.moment);
        let found = way.unless(own, access.who, Semantics::MAKE_AVAILABLE, breadth).and_then(|way| match () {
            () if access.who == atomic.who => way.with(atomic.who, RELEASES, breadth),
            () if !self.has_vulkan_memory_model => way.handed(access.who, atomic.who, breadth),
            () => way.handed(access.who, atomic.who, Breadth::Workgroup)?.with(atomic.who, RELEASES, breadth),
        });
        found.is_some()
    }

    fn acquires(&self, region: usize, atomic: Stamp, (access, own): (Stamp, Breadth), breadth: Breadth) -> bool {
        let way = self.way(region, atomic.moment, access.moment).for_atomic(atomic.moment);
        let found = way.with(atomic.who, ACQUIRES, breadth).and_then(|way| match () {
            () if access.who == atomic.who => Some(way),
            () => way.handed(atomic.who, access.who, Breadth::Workgroup),
        });
        found.and_then(|way| way.unless(own, access.who, Semantics::MAKE_VISIBLE, breadth)).is_some()
    }
}
