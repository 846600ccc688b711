//! Who sits in which lane, and who takes part in each subgroup operation.

use super::Machine;
use super::convergence::Promises;
use crate::Error;
use crate::context::Context;
use crate::execution::Seating;
use crate::ops::{self, Tangle};
use crate::value::{Leaf, Value};
use cts_gen_model::observation::Seat;
use cts_gen_model::subgroup::{Mask, Member, Rules, Sizes, below};
use cts_gen_model::{Allowed, Column};
use cts_gen_spirv::subgroup::{BUILT_INS, Reconvergence};
use rspirv::dr::Instruction;
use spirv::{BuiltIn, Word};
use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};

pub(super) struct Subgroups<'a> {
    rules: Rules,
    /// These two are by invocation.
    pub members: Cow<'a, [Member]>,
    pub seats: Vec<Seat>,
    /// By subgroup, the lanes that it has.
    pub present: Vec<Mask>,
    pub has_operations: bool,
    /// How many ballots each invocation has taken so far.
    pub ballots_taken: Vec<u32>,
    balloted: HashSet<Word>,
    /// `None` unless there are recorded ballots to hold against them.
    pub promises: Option<Promises>,
    /// By subgroup and pair of lanes: how many more ballots of the lower have had the higher than the other way round.
    /// While it is not zero, the two are out of step, and equal ballots are not those of one execution.
    leads: HashMap<(u32, u32, u32), i32>,
    /// Some ballot did not fit the record.
    has_gaps: bool,
    unexplained: Option<String>,
}

impl<'a> Subgroups<'a> {
    /// `local_size` is `None` for a graphics stage.
    pub fn new(
        context: &Context,
        seating: &'a Seating,
        local_size: Option<[u32; 3]>,
        invocations: usize,
    ) -> Option<Self> {
        let (module, entry) = (context.module, &context.shader.entry);
        let rules = Rules { sizes: Sizes::only(context.environment.subgroup_size()), local_size, are_full: false };
        let members = match seating {
            Seating::Unknown => return None,
            Seating::InOrder => Cow::Owned(rules.likely(invocations)),
            Seating::Recorded(members) => Cow::Borrowed(&members[..]),
        };
        let group_size = local_size.map_or(usize::MAX, |sides| sides.iter().product::<u32>() as usize);
        let (mut numbers, mut present, mut seats) = (HashMap::new(), Vec::new(), Vec::new());
        for (invocation, member) in members.iter().enumerate() {
            let subgroup = *numbers.entry((invocation / group_size, member.subgroup)).or_insert(present.len());
            present.resize(present.len().max(subgroup + 1), 0);
            present[subgroup] |= 1 << member.lane;
            seats.push(Seat { subgroup: subgroup as u32, lane: member.lane, tangle: 0 });
        }
        let (has_operations, balloted) = (module.has_subgroup_operations(), module.balloted(entry));
        if !has_operations {
            seats.iter_mut().for_each(|seat| seat.tangle = present[seat.subgroup as usize]);
        }
        let has_ballots = matches!(seating, Seating::Recorded(_)) && !balloted.is_empty();
        Some(Self {
            promises: has_ballots.then(|| Promises::new(Reconvergence::of(module, entry))),
            ballots_taken: vec![0; members.len()],
            rules,
            members,
            seats,
            present,
            has_operations,
            balloted,
            leads: HashMap::new(),
            has_gaps: false,
            unexplained: None,
        })
    }

    fn note_leads(&mut self, Seat { subgroup, lane, .. }: Seat, ballot: Mask) {
        for other in (0..Mask::BITS).filter(|other| *other != lane && ballot >> other & 1 == 1) {
            let pair = (subgroup, lane.min(other), lane.max(other));
            let lead = self.leads.remove(&pair).unwrap_or(0) + if lane < other { 1 } else { -1 };
            self.leads.extend((lead != 0).then_some((pair, lead)));
        }
    }

    fn is_in_step(&self, subgroup: u32, lanes: Mask) -> bool {
        self.leads.keys().all(|&(own, low, high)| own != subgroup || lanes >> low & lanes >> high & 1 == 0)
    }
}

impl Machine<'_> {
    /// What a subgroup built-in holds in one component. `None` for any other, and while the subgroups are not known.
    pub(super) fn subgroup_input(&self, built_in: BuiltIn, component: usize) -> Option<Leaf> {
        let members = &self.subgroups.as_ref().filter(|_| BUILT_INS.contains(&built_in))?.members;
        let value = |&Member { size, subgroup, lane, count, .. }: &Member| {
            let whole = match built_in {
                BuiltIn::SubgroupSize => size.into(),
                BuiltIn::SubgroupLocalInvocationId => lane.into(),
                BuiltIn::SubgroupId => subgroup.into(),
                BuiltIn::NumSubgroups => count.into(),
                BuiltIn::SubgroupEqMask => 1 << lane,
                BuiltIn::SubgroupGeMask => below(size) & !below(lane),
                BuiltIn::SubgroupGtMask => below(size) & !below(lane + 1),
                BuiltIn::SubgroupLeMask => below(lane + 1),
                _ => below(lane),
            };
            Allowed::Exact((whole.unbounded_shr(32 * component as u32) as u32).into())
        };
        Some(members[self.first as usize..][..self.lanes].iter().map(value).collect::<Column>().into())
    }

    /// The active lanes, by subgroup. Lanes in lockstep are just those of maximal reconvergence.
    pub(super) fn tangles(&self) -> Result<Vec<Tangle>, Error> {
        let subgroups = self.subgroups.as_ref().ok_or_else(|| Error::unknown(self.current))?;
        let mut all = BTreeMap::<u32, Tangle>::new();
        for (place, invocation) in self.active.iter().map(|lane| (self.first + lane) as usize).enumerate() {
            let (Seat { subgroup, lane, .. }, size) = (subgroups.seats[invocation], subgroups.members[invocation].size);
            let new = || Tangle { size, present: subgroups.present[subgroup as usize], lanes: Vec::new() };
            all.entry(subgroup).or_insert_with(new).lanes.push((lane, place));
        }
        all.values_mut().for_each(|tangle| tangle.lanes.sort_unstable());
        Ok(all.into_values().collect())
    }

    pub(super) fn across_lanes(&mut self, instruction: &Instruction, ids: &[Word]) -> Result<Value, Error> {
        let mut tangles = self.tangles()?;
        let is_balloted =
            |subgroups: &Subgroups| instruction.result_id.is_some_and(|id| subgroups.balloted.contains(&id));
        if self.subgroups.as_ref().is_some_and(is_balloted) {
            tangles = tangles.into_iter().flat_map(|tangle| self.by_ballots(tangle)).collect();
        }
        if self.context.module.opcode(instruction).row().is_some_and(|row| row.is_tangled()) {
            tangles.iter().for_each(|tangle| self.note_tangle(tangle));
        }
        let operands = ids.iter().map(|id| self.get(*id)).collect::<Result<_, _>>()?;
        let (value, faults) = ops::apply_across(self.context, instruction, operands, (&tangles, self.active.len()))?;
        self.fault(faults);
        Ok(value)
    }

    pub(super) fn note_tangle(&mut self, tangle: &Tangle) {
        let (Some(subgroups), mask) = (&mut self.subgroups, tangle.mask()) else { return };
        tangle
            .lanes
            .iter()
            .for_each(|(_, place)| subgroups.seats[(self.first + self.active[*place]) as usize].tangle = mask);
    }

    /// Splits lanes in lockstep as the device did. It leaves out those that it joined with lanes from elsewhere, such
    /// as another turn of a loop, whose operands are not at hand.
    fn by_ballots(&mut self, whole: Tangle) -> Vec<Tangle> {
        let Some(subgroups) = &mut self.subgroups else { return Vec::new() };
        let invocation = |place: usize| (self.first + self.active[place]) as usize;
        whole.lanes.iter().for_each(|(_, place)| subgroups.ballots_taken[invocation(*place)] += 1);
        let Some(promises) = &subgroups.promises else { return vec![whole] };
        let (mut parts, may_meet) = (BTreeMap::<Mask, Tangle>::new(), promises.may_meet_unseen());
        for (&(lane, place), due) in whole.lanes.iter().zip(promises.companions(&whole, &self.active)) {
            let own = invocation(place);
            let Some(&ballot) = subgroups.members[own].ballots.get(subgroups.ballots_taken[own] as usize - 1) else {
                subgroups.has_gaps = true;
                continue;
            };
            let allowed = if promises.is_maximal() { whole.mask() } else { whole.present };
            if (due & !ballot != 0 || ballot & !allowed != 0)
                && self.undefined.is_empty()
                && subgroups.unexplained.is_none()
            {
                let (who, place) = (subgroups.rules.name(own), self.context.module.describe(self.current));
                let rule =
                    if due & !ballot != 0 { format!("{due:#x} must be") } else { format!("only {allowed:#x} may be") };
                subgroups.unexplained =
                    Some(format!("at {place}, {who} is together with the lanes {ballot:#x}, but {rule}"));
            }
            parts.entry(ballot).or_insert_with(|| Tangle { lanes: Vec::new(), ..whole }).lanes.push((lane, place));
        }
        let subgroup = subgroups.seats[invocation(whole.lanes[0].1)].subgroup;
        let is_known =
            |(ballot, part): &(Mask, Tangle)| *ballot == part.mask() && subgroups.is_in_step(subgroup, *ballot);
        let (known, others): (Vec<_>, Vec<_>) = parts.into_iter().partition(is_known);
        for (ballot, part) in others {
            part.lanes.iter().for_each(|(_, place)| subgroups.note_leads(subgroups.seats[invocation(*place)], ballot));
        }
        known.into_iter().filter(|(ballot, _)| !may_meet || *ballot == whole.mask()).map(|(_, part)| part).collect()
    }

    /// Why no correct device takes the recorded ballots.
    pub(super) fn unexplained_ballots(&self) -> Option<String> {
        let subgroups = self.subgroups.as_ref().filter(|subgroups| subgroups.promises.is_some())?;
        let miscounted = || {
            let mut counts =
                subgroups.members.iter().map(|member| member.ballots_taken).zip(&subgroups.ballots_taken).enumerate();
            let (invocation, (taken, due)) = counts.find(|(_, (taken, due))| taken != *due)?;
            Some(format!(
                "{} executed {taken} subgroup operations, where its values lead to {due}",
                subgroups.rules.name(invocation)
            ))
        };
        let one_sided = || {
            let (_, low, high) = subgroups.leads.keys().min().filter(|_| !subgroups.has_gaps)?;
            Some(format!(
                "the ballots of lanes {low} and {high} of a subgroup disagree on how often they were together"
            ))
        };
        let at_the_end = || miscounted().or_else(one_sided).filter(|_| self.undefined.is_empty());
        subgroups.unexplained.clone().or_else(at_the_end).map(|cause| format!("the wrong lanes took part: {cause}"))
    }
}
