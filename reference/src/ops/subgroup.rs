//! Votes, ballots and shuffles, given who takes part.

use super::{Operation, unknown};
use crate::Error;
use crate::context::Context;
use crate::lift::{Argument, Faults, combine};
use crate::value::{History, Leaf, Value};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::subgroup::{Mask, below};
use cts_gen_model::{Allowed, Column};
use cts_gen_spirv::opcode::{Family, Role};
use rspirv::dr::{Instruction, Operand};
use spirv::{GroupOperation, Op};
use std::borrow::Cow;

/// The invocations of one subgroup that execute an instruction together.
#[derive(Clone, Debug)]
pub(crate) struct Tangle {
    pub size: u32,
    /// The lanes of the whole subgroup.
    pub present: Mask,
    /// Each one's lane, and its place in the operands' columns. By ascending lane.
    pub lanes: Vec<(u32, usize)>,
}

impl Tangle {
    pub fn mask(&self) -> Mask {
        self.lanes.iter().fold(0, |mask, (lane, _)| mask | 1 << lane)
    }

    /// `None` for a lane that is not active.
    fn place_of(&self, lane: u64) -> Option<usize> {
        let found = self.lanes.binary_search_by_key(&lane, |(own, _)| u64::from(*own));
        found.ok().map(|found| self.lanes[found].1)
    }
}

/// The tangles among `count` invocations. The result of one that is in none is unconstrained.
#[derive(Clone, Copy)]
pub(super) struct Across<'t> {
    pub tangles: &'t [Tangle],
    pub count: usize,
}

impl Across<'_> {
    /// `result` is given a tangle, and a lane of it with its place.
    fn each(self, mut result: impl FnMut(&Tangle, u32, usize) -> Allowed) -> Leaf {
        let mut column = vec![Allowed::Any; self.count];
        for tangle in self.tangles {
            tangle.lanes.iter().for_each(|&(lane, place)| column[place] = result(tangle, lane, place));
        }
        column.into_iter().collect::<Column>().into()
    }

    /// One result for each `cluster` lanes of each tangle.
    fn shared(self, cluster: u32, result: impl Fn(&[(u32, usize)]) -> Allowed) -> Leaf {
        let mut column = vec![Allowed::Any; self.count];
        for lanes in self.tangles.iter().flat_map(|tangle| tangle.lanes.chunk_by(|a, b| a.0 / cluster == b.0 / cluster))
        {
            let shared = result(lanes);
            lanes.iter().for_each(|(_, place)| column[*place] = shared.clone());
        }
        column.into_iter().collect::<Column>().into()
    }
}

/// Evaluates a subgroup operation in `count` invocations.
pub(crate) fn apply_across(
    context: &Context,
    instruction: &Instruction,
    values: Vec<Value>,
    (tangles, count): (&[Tangle], usize),
) -> Result<(Value, Faults), Error> {
    let (mut operation, across) = (Operation::new(context, instruction, values)?, Across { tangles, count });
    // Vulkan allows no other scope than Subgroup.
    if operation.row.operands.first() == Some(&Role::Scope) {
        operation.operands.remove(0);
        operation.ids.remove(0);
    }
    let value = match (operation.row.family, operation.opcode()) {
        (Family::Reduction, _) => operation.reduction(across),
        (Family::Ballot, _) => operation.ballot(across),
        (Family::Vote, _) | (_, Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR) => {
            Some(vec![operation.vote(across)])
        }
        _ => Some(operation.shuffle(across)),
    };
    Ok((value.ok_or_else(|| unknown(context.module, instruction))?, operation.faults))
}

fn truth(holds: bool) -> Allowed {
    Allowed::Exact(holds.into())
}

/// Whether all of some bools are `wanted`.
fn are_all(bools: impl Iterator<Item = Allowed>, wanted: bool) -> Allowed {
    let (mut may_hold, mut may_fail) = (true, false);
    for one in bools {
        if one.is_any() {
            return one;
        }
        may_hold &= one.contains(wanted.into());
        may_fail |= one.contains((!wanted).into());
    }
    Allowed::between((!may_fail).into(), may_hold.into())
}

fn not(bool: Allowed) -> Allowed {
    bool.exact().map_or(bool, |bits| Allowed::Exact(bits ^ 1))
}

impl Operation<'_> {
    pub(super) fn group_operation(&self) -> Option<GroupOperation> {
        self.instruction.operands.iter().find_map(|operand| match operand {
            Operand::GroupOperation(operation) => Some(*operation),
            _ => None,
        })
    }

    /// The size in an optional operand. With none, or with a bad one, a cluster holds any subgroup.
    pub(super) fn cluster(&mut self, operand: usize, across: Across) -> u32 {
        let Some(size) = self.operands.get(operand).map(|size| size[0].leaf.bits_at(0).unwrap_or(0)) else {
            return u32::MAX;
        };
        if !size.is_power_of_two() || across.tangles.iter().any(|tangle| size > tangle.size.into()) {
            self.faults.push((None, "has a cluster size that is no power of two, or is larger than the subgroup"));
            return u32::MAX;
        }
        size as u32
    }

    fn require_uniform(&mut self, operand: usize, across: Across) {
        for tangle in across.tangles {
            let differs = |one: &Argument| {
                let first = one.leaf.bits_at(tangle.lanes[0].1);
                tangle.lanes.iter().any(|(_, place)| first.is_none() || one.leaf.bits_at(*place) != first)
            };
            if self.operands[operand].iter().any(differs) {
                let cause = "has an operand that must be the same in all active lanes, and may not be";
                self.faults.extend(tangle.lanes.iter().map(|(_, place)| (Some(*place), cause)));
            }
        }
    }

    fn vote(&mut self, across: Across) -> Leaf {
        let cluster = if self.row.family == Family::Quad { 4 } else { u32::MAX };
        let predicates = |lanes: &[(u32, usize)], wanted| {
            are_all(lanes.iter().map(|(_, place)| self.operands[0][0].leaf.at(*place).into_owned()), wanted)
        };
        match self.opcode() {
            Op::GroupNonUniformElect => across.each(|tangle, lane, _| truth(lane == tangle.lanes[0].0)),
            Op::GroupNonUniformAll | Op::GroupNonUniformQuadAllKHR => {
                across.shared(cluster, |lanes| predicates(lanes, true))
            }
            Op::GroupNonUniformAllEqual => {
                let components: Vec<Argument> = self.operands[0].iter().map(|one| self.as_seen(one)).collect();
                across.shared(cluster, |lanes| are_all(components.iter().map(|one| all_equal(one, lanes)), true))
            }
            _ => across.shared(cluster, |lanes| not(predicates(lanes, false))),
        }
    }

    fn ballot(&mut self, across: Across) -> Option<Value> {
        let (opcode, operation) = (self.opcode(), self.group_operation());
        if opcode == Op::GroupNonUniformInverseBallot {
            self.require_uniform(0, across);
        }
        let operand = &self.operands[0];
        if opcode == Op::GroupNonUniformBallot {
            let word = |word: u32| {
                across.shared(u32::MAX, |lanes| {
                    let mut own = lanes.iter().filter(|(lane, _)| lane / 32 == word);
                    let bits = own.try_fold(0, |bits, (lane, place)| {
                        Some(bits | operand[0].leaf.bits_at(*place)? << (lane % 32))
                    });
                    bits.map_or(Allowed::Any, Allowed::Exact)
                })
            };
            return Some((0..4).map(word).collect());
        }
        let result = |tangle: &Tangle, lane: u32, place: usize| {
            let words = operand.iter().take(tangle.size.div_ceil(32) as usize);
            let mask =
                words.rev().try_fold(0, |mask: Mask, word| Some(mask << 32 | Mask::from(word.leaf.bits_at(place)?)))?;
            let mask = mask & below(tangle.size);
            let answer = |mask: Mask| match (opcode, operation) {
                (Op::GroupNonUniformInverseBallot, _) => Some((mask >> lane & 1) as u32),
                (Op::GroupNonUniformBallotBitExtract, _) => {
                    let index = self.operands[1][0].leaf.bits_at(place).filter(|index| *index < tangle.size.into())?;
                    Some((mask >> index & 1) as u32)
                }
                (Op::GroupNonUniformBallotFindLSB, _) => (mask != 0).then(|| mask.trailing_zeros()),
                (Op::GroupNonUniformBallotFindMSB, _) => mask.checked_ilog2(),
                (_, Some(GroupOperation::InclusiveScan)) => Some((mask & below(lane + 1)).count_ones()),
                (_, Some(GroupOperation::ExclusiveScan)) => Some((mask & below(lane)).count_ones()),
                _ => Some(mask.count_ones()),
            };
            // Only the bits "required to represent all bits of the group's invocations" count. In a partial subgroup,
            // that may or may not mean those past its last lane.
            let (in_full, in_part) = (answer(mask)?, answer(mask & below(tangle.present.ilog2() + 1))?);
            (in_full == in_part).then_some(u64::from(in_full) & self.result[0].mask())
        };
        Some(vec![across.each(|tangle, lane, place| result(tangle, lane, place).map_or(Allowed::Any, Allowed::Exact))])
    }

    fn shuffle(&mut self, across: Across) -> Value {
        let (opcode, cluster) = (self.opcode(), self.cluster(2, across));
        if matches!(
            opcode,
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast | Op::GroupNonUniformRotateKHR
        ) {
            self.require_uniform(1, across);
        }
        let source = |tangle: &Tangle, lane: u64, place: usize| {
            let Some(operand) = self.operands.get(1) else { return Some(tangle.lanes[0].1) };
            let number = operand[0].leaf.bits_at(place)?;
            tangle.place_of(match opcode {
                Op::GroupNonUniformShuffleXor => lane ^ number,
                Op::GroupNonUniformShuffleUp => lane.checked_sub(number)?,
                Op::GroupNonUniformShuffleDown => lane.checked_add(number)?,
                Op::GroupNonUniformQuadBroadcast => lane & !3 | Some(number).filter(|index| *index < 4)?,
                Op::GroupNonUniformQuadSwap => lane ^ (Some(number).filter(|direction| *direction < 3)? + 1),
                Op::GroupNonUniformRotateKHR => {
                    let within = u64::from(cluster.min(tangle.size)) - 1;
                    lane.wrapping_add(number) & within | lane & !within
                }
                _ => number,
            })
        };
        let mut sources = vec![None; across.count];
        for tangle in across.tangles {
            tangle.lanes.iter().for_each(|&(lane, place)| sources[place] = source(tangle, lane.into(), place));
        }
        let value = self.operands[0].iter().map(|one| taken_from(&one.leaf, &sources)).collect();
        self.env().moved(value, &self.result)
    }
}

/// Reading a lane that is not active gives poison.
fn taken_from(leaf: &Leaf, sources: &[Option<usize>]) -> Leaf {
    let values = sources.iter().map(|source| source.map_or(Allowed::Any, |place| leaf.at(place).into_owned()));
    let taken = Leaf::from(values.collect::<Column>());
    if leaf.is_given() {
        return taken;
    }
    taken.with_histories(
        sources.iter().map(|source| source.map_or_else(History::default, |place| leaf.history_at(place))),
    )
}

fn all_equal(Argument { leaf, scalar }: &Argument, lanes: &[(u32, usize)]) -> Allowed {
    let are_equal = |v: &[u64]| match scalar {
        Scalar::Float(format) => Ok(truth(format.to_f64(v[0]) == format.to_f64(v[1]))),
        _ => Ok(truth(v[0] == v[1])),
    };
    let either = Allowed::between(0, 1);
    let to_first = |(_, place): &(u32, usize)| {
        let pair: [Cow<Allowed>; 2] = [leaf.at(lanes[0].1), leaf.at(*place)];
        let unknown = if pair.iter().any(|one| one.is_any()) { Allowed::Any } else { either.clone() };
        combine(pair.into_iter().map(|one| (one, *scalar)), &are_equal).and_then(Result::ok).unwrap_or(unknown)
    };
    match are_all(lanes.iter().map(to_first), true) {
        // A lone NaN may be compared with itself, or with nothing.
        Allowed::Exact(0) if lanes.len() == 1 => either,
        answer => answer,
    }
}
