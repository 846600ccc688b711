//! Who has touched each cell, and whether two accesses race (Vulkan, "Data Race").

use super::Machine;
use super::memory::Reference;
use super::moment::{Breadth, Kind};
use super::region::Sharing;
use crate::Error;
use crate::error::{DATA_RACE, ORDER_SHOWS};

/// One invocation's access. Invocations count from 1 here.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Stamp {
    pub who: u32,
    pub moment: u32,
}

impl Stamp {
    pub const NOBODY: Self = Self { who: 0, moment: 0 };
}

/// The kinds of access that several invocations may make at once.
const SHARED: [Kind; 3] = [Kind::Read, Kind::AtomicRead, Kind::AtomicWrite];

/// By cell.
#[derive(Default)]
pub(super) struct Accesses {
    /// The last plain store.
    pub writes: Vec<Stamp>,
    /// Since then, for each shared kind: the last access, and one by another invocation, as far from it as there
    /// was one. A kind that has not occurred has none.
    shared: [Vec<[Stamp; 2]>; SHARED.len()],
}

impl Accesses {
    /// Adds a cell, which may be a part of an earlier one.
    pub fn push_like(&mut self, whole: Option<usize>) {
        self.writes.push(whole.map_or(Stamp::NOBODY, |cell| self.writes[cell]));
        for all in self.shared.iter_mut().filter(|all| !all.is_empty()) {
            all.push(whole.map_or([Stamp::NOBODY; 2], |cell| all[cell]));
        }
    }

    pub fn written(&self) -> Vec<bool> {
        let mut written: Vec<bool> = self.writes.iter().map(|stamp| *stamp != Stamp::NOBODY).collect();
        for (is_written, [last, _]) in written.iter_mut().zip(&self.shared[Kind::AtomicWrite as usize]) {
            *is_written |= *last != Stamp::NOBODY;
        }
        written
    }

    /// Notes a plain store, if it is the first access to its cell and so cannot race.
    #[inline]
    pub fn note_if_first(&mut self, cell: usize, stamp: Stamp) -> bool {
        let is_first = self.writes[cell] == Stamp::NOBODY && self.shared.iter().all(Vec::is_empty);
        if is_first {
            self.writes[cell] = stamp;
        }
        is_first
    }

    pub fn of(&self, kind: Kind, cell: usize) -> [Stamp; 2] {
        self.shared[kind as usize].get(cell).copied().unwrap_or([Stamp::NOBODY; 2])
    }
}

impl Machine<'_> {
    pub(super) fn who(&self, lane: u32) -> u32 {
        self.first + lane + 1
    }

    pub(super) fn kind_of(&self, stamp: Stamp) -> Kind {
        self.moments[stamp.moment as usize].manner.kind
    }

    /// Records an access to a cell of a settled region that may race.
    #[inline]
    pub(super) fn note(&mut self, region: usize, cell: usize, stamp: Stamp) -> Result<(), Error> {
        let kind = self.kind_of(stamp);
        self.check(region, cell, self.regions[region].accesses.writes[cell], stamp)?;
        for other in SHARED.into_iter().filter(|other| other.writes() || kind.writes()) {
            for earlier in self.regions[region].accesses.of(other, cell) {
                self.check(region, cell, earlier, stamp)?;
            }
        }
        if self.orders.is_some() {
            self.note_in_full(region, cell, stamp)?;
        }
        if kind == Kind::Write {
            let accesses = &mut self.regions[region].accesses;
            accesses.writes[cell] = stamp;
            accesses.shared.iter_mut().filter_map(|all| all.get_mut(cell)).for_each(|pair| *pair = [Stamp::NOBODY; 2]);
            return Ok(());
        }
        let [last, other] = self.regions[region].accesses.of(kind, cell);
        let apart = |earlier: Stamp| self.apart(earlier.who, stamp.who);
        let is_foreign = other != Stamp::NOBODY && (apart(other) == Breadth::Device || apart(other) > apart(last));
        let accesses = &mut self.regions[region].accesses;
        let all = &mut accesses.shared[kind as usize];
        all.resize(accesses.writes.len(), [Stamp::NOBODY; 2]);
        all[cell] = [stamp, if last.who == stamp.who || is_foreign { other } else { last }];
        Ok(())
    }

    /// One of the two writes.
    #[inline]
    pub(super) fn check(&mut self, region: usize, cell: usize, earlier: Stamp, later: Stamp) -> Result<(), Error> {
        if earlier == Stamp::NOBODY || self.is_lenient {
            return Ok(());
        }
        self.compare(region, cell, earlier, later).or_else(|race| self.tolerate(race))
    }

    fn compare(&mut self, region: usize, cell: usize, earlier: Stamp, later: Stamp) -> Result<(), Error> {
        let (first, second) = (self.moments[earlier.moment as usize], self.moments[later.moment as usize]);
        let (apart, name) = (self.apart(earlier.who, later.who), &self.regions[region].name);
        if first.reference != second.reference {
            return Err(self.worded(|| self.race(region, earlier, later)));
        }
        if !self.runs_once() && !first.manner.kind.writes() && self.regions[region].sharing == Sharing::Dispatch {
            let cause = format!("a graphics stage may run more than once, and it overwrites what it read of {name}");
            return Err(Error::OrderDependent(cause));
        }
        if apart == Breadth::Invocation {
            return Ok(());
        }
        let are_atomic = [first, second].iter().all(|one| one.manner.kind.is_atomic() && one.manner.breadth >= apart);
        let commute = first.manner.commuting.is_some() && first.manner.commuting == second.manner.commuting;
        if are_atomic && (commute || self.orders.is_some())
            || apart <= Breadth::Workgroup && self.has_barrier_between(region, earlier, later)
        {
            return Ok(());
        }
        if are_atomic {
            let cause = || format!("{ORDER_SHOWS} {name}: {}", self.both(earlier, later));
            return Err(self.worded(|| Error::OrderDependent(cause())));
        }
        // Only the order of the atomics can tell whether one of them released, and the other acquired.
        match &mut self.orders {
            Some(_) => self.suspect(region, cell, earlier, later),
            None => Err(self.worded(|| self.race(region, earlier, later))),
        }
    }

    /// A survey keeps the words of its first race alone, and may count millions.
    pub(super) fn worded(&self, race: impl FnOnce() -> Error) -> Error {
        if self.hindsight.findings.races == 0 { race() } else { Error::OrderDependent(String::new()) }
    }

    pub(super) fn invocation_name(&self, who: u32) -> String {
        let (number, size) = ((who - 1) as usize, self.group_size());
        match self.has_workgroups() {
            true => format!("invocation {} of workgroup {}", number % size, number / size),
            false => format!("row {number}"),
        }
    }

    fn both(&self, earlier: Stamp, later: Stamp) -> String {
        let describe = |stamp: Stamp| {
            let place = self.context.module.describe(self.moments[stamp.moment as usize].instruction);
            format!("{place} in {}", self.invocation_name(stamp.who))
        };
        format!("{}, and {}", describe(earlier), describe(later))
    }

    pub(super) fn race(&self, region: usize, earlier: Stamp, later: Stamp) -> Error {
        let moments = [earlier, later].map(|stamp| self.moments[stamp.moment as usize]);
        let region = &self.regions[region];
        let is_private = moments.iter().any(|one| !one.manner.is_non_private);
        let cause = match moments.map(|one| one.reference) {
            [one, other] if one != other && [one, other].contains(&Reference::Address) => {
                "; nothing in a shader orders a descriptor's accesses with an address's"
            }
            [one, other] if one != other => "; variables that share memory must all be decorated Aliased",
            _ if !self.has_workgroups() || !is_private => "",
            _ if self.has_vulkan_memory_model => "; barriers order only accesses that have NonPrivatePointer",
            _ if region.sharing == Sharing::Dispatch => "; barriers order only buffers that are Coherent",
            _ => "",
        };
        Error::OrderDependent(format!("{DATA_RACE} {}: {}{cause}", region.name, self.both(earlier, later)))
    }
}
