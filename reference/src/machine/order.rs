//! Atomics whose order shows: what each returns, in lockstep or as a device recorded it.

use super::Machine;
use super::chain::{Chain, Event};
use super::message::Suspect;
use super::moment::Breadth;
use super::race::Stamp;
use super::region::{Cells, Sharing};
use crate::Error;
use crate::value::History;
use cts_gen_model::Allowed;
use cts_gen_model::scalar::Scalar;
use std::collections::HashMap;

/// The most values that a cell may have held, of which its atomics are to be explained.
const MAX_INITIAL: usize = 4096;

pub(super) struct Orders<'a> {
    record: Option<&'a [Vec<u64>]>,
    /// How many values each invocation's atomics have returned.
    pub returned: Vec<usize>,
    pub chains: Vec<Chain>,
    /// By region and first cell: the chain that is still growing, and its cells.
    open: HashMap<(usize, usize), (usize, Cells)>,
    /// By region and cell, every access since the last plain store.
    pub crowds: HashMap<(usize, usize), Vec<Stamp>>,
    pub suspects: Vec<Suspect>,
}

/// The bits of a value that is exact but for the sign of a zero.
pub(super) fn definite(set: &Allowed, scalar: Scalar) -> Option<u64> {
    let is_zero = scalar.format().is_some_and(|format| set.is_subset_of(&Allowed::either_zero(format)));
    if is_zero { Some(0) } else { set.exact() }
}

fn one_of(values: &[u64], scalar: Scalar) -> Allowed {
    let has_zero = scalar.format().is_some() && values.contains(&0);
    let all = values.iter().copied().chain(has_zero.then_some(scalar.sign_bit()));
    if values.is_empty() { Allowed::Any } else { Allowed::from_ranges(all.map(|bits| (bits, bits))) }
}

impl<'a> Orders<'a> {
    pub fn new(record: Option<&'a [Vec<u64>]>, invocations: usize) -> Self {
        let (open, crowds) = (HashMap::new(), HashMap::new());
        Self { record, returned: vec![0; invocations], chains: Vec::new(), open, crowds, suspects: Vec::new() }
    }

    pub fn is_recorded(&self) -> bool {
        self.record.is_some()
    }

    /// Counts an atomic that returns a value, and gives what the device recorded for it. A record that is too short is
    /// reported at the end.
    pub fn next_returned(&mut self, who: u32, scalar: Scalar) -> Option<Allowed> {
        let count = &mut self.returned[who as usize - 1];
        *count += 1;
        let recorded = self.record?.get(who as usize - 1).and_then(|own| own.get(*count - 1));
        Some(recorded.map_or(Allowed::Any, |bits| Allowed::Exact(bits & scalar.mask())))
    }
}

impl Machine<'_> {
    /// Adds an atomic to its cell's chain. The cell is not yet changed. `old` is `None` for a store.
    pub(super) fn add_to_order(
        &mut self,
        (region, cells): (usize, &Cells),
        (stamp, scalar): (Stamp, Scalar),
        old: Option<&Allowed>,
        new: &Allowed,
    ) -> Result<(), Error> {
        let Some(orders) = &self.orders else { return Ok(()) };
        let old = old.map(|old| definite(old, scalar));
        let (Some(new), None | Some(Some(_))) = (definite(new, scalar), old) else {
            return match orders.is_recorded() || self.is_lenient {
                true => Ok(()),
                false => Err(Error::OrderDependent(format!(
                    "the order of atomics shows, and {} works on a value that is poison, or that may round",
                    self.context.module.describe(self.current)
                ))),
            };
        };
        let key = (region, cells.all()[0]);
        let last = orders.open.get(&key).and_then(|(chain, _)| orders.chains[*chain].events.last());
        let is_shared = self.regions[region].sharing == Sharing::Workgroup;
        let follows_all = |last: &Event| {
            let way = self.way(region, last.stamp.moment, stamp.moment);
            way.handed(last.stamp.who, stamp.who, Breadth::Workgroup).is_some()
        };
        if is_shared && last.is_some_and(follows_all) {
            self.close_order(region, cells);
        }
        let held = self.regions[region].read(cells).0;
        let Some(orders) = &mut self.orders else { return Ok(()) };
        let (chain, _) = orders.open.entry(key).or_insert_with(|| {
            let members = held.ranges().flat_map(|(low, high)| low..=high).take(MAX_INITIAL);
            let mut initial: Vec<u64> = members.filter_map(|bits| definite(&Allowed::Exact(bits), scalar)).collect();
            initial.retain(|_| !held.is_any());
            orders.chains.push(Chain { region, scalar, initial, events: Vec::new() });
            (orders.chains.len() - 1, cells.clone())
        });
        orders.chains[*chain].events.push(Event { stamp, old: old.flatten(), new });
        Ok(())
    }

    /// Ends a cell's chain, as something follows all of it. Only now does a record say what the cell holds.
    pub(super) fn close_order(&mut self, region: usize, cells: &Cells) {
        let Some(orders) = &mut self.orders else { return };
        let Some((chain, cells)) = orders.open.remove(&(region, cells.all()[0])) else { return };
        if orders.is_recorded() {
            let chain = &orders.chains[chain];
            self.regions[region].write(&cells, one_of(&chain.finals(), chain.scalar), History::default());
        }
    }

    pub(super) fn close_orders(&mut self) {
        let open = self.orders.iter().flat_map(|orders| &orders.open);
        let open: Vec<(usize, Cells)> = open.map(|((region, _), (_, cells))| (*region, cells.clone())).collect();
        open.iter().for_each(|(region, cells)| self.close_order(*region, cells));
    }

    /// Why no order of the atomics gives the record.
    pub(super) fn unexplained(&self) -> Option<String> {
        let orders = self.orders.as_ref()?;
        let record = orders.record?;
        let size = self.group_size();
        let invocation = |number: usize| format!("invocation {} of workgroup {}", number % size, number / size);
        let of_chain = |chain: &Chain| {
            let (stamp, cause) = chain.unexplained()?;
            let place = self.context.module.describe(self.moments[stamp.moment as usize].instruction);
            let name = &self.regions[chain.region].name;
            Some(format!("on {name}, {place} in {} {cause}", invocation(stamp.who as usize - 1)))
        };
        let miscounted = || {
            let mut counts = record.iter().map(Vec::len).zip(&orders.returned).enumerate();
            let (number, (recorded, due)) = counts.find(|(_, (recorded, due))| recorded != *due)?;
            Some(format!(
                "{} executed {recorded} atomics, where the values that it got lead to {due}",
                invocation(number)
            ))
        };
        orders
            .chains
            .iter()
            .find_map(of_chain)
            .or_else(miscounted)
            .map(|cause| format!("no order explains the atomics: {cause}"))
    }
}
