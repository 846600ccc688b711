//! Branches that the allowed values do not decide. Each way is taken in a pass of its own, and the results are joined.
//!
//! That tries every way of each invocation, but not every mix of them. So what an invocation writes after a choice is
//! unconstrained for the others, and must not race with what they do in any pass.

use super::Machine;
use super::moment::Kind;
use super::reach::Spot;
use super::region::Sharing;
use crate::Undefined;
use crate::error::UNSURE_BRANCH;
use cts_gen_model::layout::Field;
use rspirv::dr::Instruction;
use std::collections::{BTreeMap, HashMap};

/// The most choices on one invocation's way.
const MAX_CHOICES: usize = 16;

#[derive(Default)]
pub(super) struct Choices {
    /// By invocation.
    ways: BTreeMap<u32, Way>,
    /// By region, workgroup (if it has a copy of its own) and offset.
    doubts: HashMap<(usize, usize, usize), Vec<Doubt>>,
    /// How many doubts there are. Passes are repeated until they find no more.
    pub count: usize,
    /// The invocations whose choices may lead to undefined behaviour in some mix.
    pub refused: BTreeMap<u32, Undefined>,
}

struct Way {
    branch: Undefined,
    /// Each choice, and the number of its options.
    taken: Vec<(usize, usize)>,
    made: usize,
    is_done: bool,
    /// The barriers since the first choice, in this pass and in the one before.
    barriers: Vec<*const Instruction>,
    earlier_barriers: Option<Vec<*const Instruction>>,
}

/// An access that follows a choice.
#[derive(Clone, Copy, PartialEq)]
struct Doubt {
    invocation: u32,
    kind: Kind,
    /// How many its workgroup had passed.
    barriers: u32,
}

impl Choices {
    pub fn has_any(&self) -> bool {
        !self.ways.is_empty()
    }

    /// `None` if the invocation has made too many.
    pub fn choose(&mut self, invocation: u32, options: usize, branch: &Instruction) -> Option<usize> {
        let way = self.ways.entry(invocation).or_insert_with(|| Way {
            branch: Undefined::at(branch, UNSURE_BRANCH),
            taken: Vec::new(),
            made: 0,
            is_done: false,
            barriers: Vec::new(),
            earlier_barriers: None,
        });
        if way.made == way.taken.len() {
            way.taken.push((0, options));
        }
        way.made += 1;
        (way.made <= MAX_CHOICES).then(|| way.taken[way.made - 1].0.min(options - 1))
    }

    pub fn has_chosen(&self, invocation: u32) -> bool {
        self.ways.get(&invocation).is_some_and(|way| way.made > 0)
    }

    pub fn pass_barrier(&mut self, invocations: impl Iterator<Item = u32>, barrier: &Instruction) {
        for invocation in invocations.take(if self.has_any() { usize::MAX } else { 0 }) {
            if let Some(way) = self.ways.get_mut(&invocation).filter(|way| way.made > 0) {
                way.barriers.push(barrier);
            }
        }
    }

    /// Ends a pass, and says whether some invocation has a way left.
    pub fn advance(&mut self) -> bool {
        for (invocation, way) in &mut self.ways {
            let barriers = std::mem::take(&mut way.barriers);
            if *way.earlier_barriers.get_or_insert_with(|| barriers.clone()) != barriers {
                self.refused.insert(*invocation, way.branch);
            }
            way.taken.truncate(std::mem::take(&mut way.made));
            while way.taken.pop_if(|(choice, options)| *choice + 1 >= *options).is_some() {}
            match way.taken.last_mut() {
                Some((choice, _)) => *choice += 1,
                None => way.is_done = true,
            }
        }
        self.ways.values().any(|way| !way.is_done)
    }

    /// Ends a round of passes. Whoever has ways left has too many.
    pub fn restart(&mut self) {
        for (invocation, way) in &mut self.ways {
            if !std::mem::take(&mut way.is_done) {
                self.refused.insert(*invocation, way.branch);
            }
            way.taken.clear();
        }
    }
}

impl Machine<'_> {
    /// Notes an access, and says whether what is in that memory depends on the choice of another invocation.
    pub(super) fn is_in_doubt(&mut self, lane: u32, spot: Spot, field: Field, kind: Kind) -> bool {
        let place = self.views[spot.view].region;
        let region = &self.regions[place];
        if !self.hindsight.choices.has_any() || !region.may_race || self.is_lenient {
            return false;
        }
        let (invocation, size) = (self.first + lane, self.group_size() as u32);
        let own = Doubt { invocation, kind, barriers: self.barriers[(lane / size) as usize] };
        let copy = if region.sharing == Sharing::Workgroup { (invocation / size) as usize } else { 0 };
        let (start, choices) = (spot.place(field).offset, &mut self.hindsight.choices);
        let (has_chosen, mut is_in_doubt) = (choices.has_chosen(invocation), false);
        for key in (start..start + region.width(field)).map(|offset| (place, copy, offset)) {
            let others = choices.doubts.get(&key).into_iter().flatten().filter(|other| other.invocation != invocation);
            for other in others.filter(|other| other.kind.writes() || kind.writes()) {
                let has_barrier = other.invocation / size == invocation / size && other.barriers != own.barriers;
                if !(has_barrier || other.kind.is_atomic() && kind.is_atomic()) {
                    choices.refused.insert(other.invocation, choices.ways[&other.invocation].branch);
                }
                is_in_doubt |= other.kind.writes() && (!has_barrier || other.barriers < own.barriers);
            }
            if has_chosen && !choices.doubts.get(&key).is_some_and(|all| all.contains(&own)) {
                choices.doubts.entry(key).or_default().push(own);
                choices.count += 1;
            }
        }
        is_in_doubt
    }
}
