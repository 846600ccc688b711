//! Lifts a function of exact bits to columns of allowed sets.

use crate::value::{Leaf, lane_count};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Allowed, Column};
use smallvec::SmallVec;
use std::borrow::Cow;

/// The most combinations of operand values that are tried. Past it, the result is unconstrained.
const MAX_COMBINATIONS: usize = 256;

/// The allowed results, or the cause of undefined behaviour.
pub(crate) type Answer = Result<Allowed, &'static str>;

/// Lanes with undefined behaviour. `None` stands for all lanes.
pub(crate) type Faults = Vec<(Option<usize>, &'static str)>;

#[derive(Clone)]
pub(crate) struct Argument {
    pub leaf: Leaf,
    pub scalar: Scalar,
}

type Members = SmallVec<[u64; 8]>;

/// The members of a small set. One NaN stands for all, since no result depends on a payload.
fn members(set: &Allowed, scalar: Scalar) -> Option<Members> {
    let mut members = Members::new();
    let is_nan = |bits| scalar.format().is_some_and(|format| format.is_nan(bits));
    if set.is_any() {
        return None;
    }
    for (low, high) in set.ranges() {
        for bits in low..=high {
            if !is_nan(bits) || !members.iter().copied().any(is_nan) {
                members.push(bits);
            }
            if members.len() > MAX_COMBINATIONS {
                return None;
            }
            // Only a range that runs on from the positive NaNs into -0 has more after a NaN.
            if is_nan(bits) {
                let after = scalar.sign_bit().max(bits)..=high.min(scalar.sign_bit() + MAX_COMBINATIONS as u64);
                members.extend(after.filter(|bits| !is_nan(*bits)));
                break;
            }
        }
    }
    Some(members)
}

/// The union of the answers for all combinations, or `None` if there are too many.
pub(crate) fn combine<'a>(
    operands: impl Iterator<Item = (Cow<'a, Allowed>, Scalar)>,
    kernel: &dyn Fn(&[u64]) -> Answer,
) -> Option<Answer> {
    // The operands that have a choice, by position.
    let (mut bits, mut choices) = (Members::new(), SmallVec::<[(usize, Members); 3]>::new());
    let mut count = 1;
    for (set, scalar) in operands {
        if set.exact().is_none() {
            let members = members(&set, scalar)?;
            count = Some(count * members.len()).filter(|count| *count <= MAX_COMBINATIONS)?;
            choices.push((bits.len(), members));
        }
        bits.push(set.exact().unwrap_or(0));
    }
    let mut answers = (0..count).map(|mut combination| {
        for (position, members) in &choices {
            bits[*position] = members[combination % members.len()];
            combination /= members.len();
        }
        kernel(&bits)
    });
    let first = answers.next()?;
    Some(first.and_then(|first| union(first, answers)))
}

/// It merges once, since a merge for each of the others would take the square of the time.
fn union(first: Allowed, others: impl Iterator<Item = Answer>) -> Answer {
    let (mut more, mut is_any) = (SmallVec::<[(u64, u64); 8]>::new(), first.is_any());
    for one in others {
        let one = one?;
        is_any |= one.is_any();
        if !one.is_subset_of(&first) {
            more.extend(one.ranges());
        }
    }
    Ok(match () {
        () if is_any => Allowed::Any,
        () if more.is_empty() => first,
        () => Allowed::from_ranges(first.ranges().chain(more)),
    })
}

/// Applies `kernel` in every lane. An operand that is not pinned down gives `unknown`.
#[inline]
pub(crate) fn lift(
    arguments: &[Argument],
    unknown: &Answer,
    faults: &mut Faults,
    kernel: impl Fn(&[u64]) -> Answer,
) -> Leaf {
    let lanes = lane_count(arguments.iter().map(|one| &one.leaf));
    let mut bits: SmallVec<[u64; 12]> = SmallVec::from_elem(0, arguments.len());
    let bits = &mut bits[..];
    // Each column, with a mask that takes every lane of a uniform one to its only value.
    let columns: SmallVec<[(&Column, usize); 12]> =
        arguments.iter().map(|one| (&*one.leaf.column, if one.leaf.is_uniform() { 0 } else { usize::MAX })).collect();
    let columns = &columns[..];
    let results = (0..lanes).map(|lane| {
        let mut operands = columns.iter().zip(&mut *bits);
        let answer =
            if operands.all(|((column, mask), bits)| column.exact(lane & mask).map(|one| *bits = one).is_some()) {
                kernel(bits)
            } else {
                let sets = arguments.iter().map(|one| (one.leaf.at(lane), one.scalar));
                combine(sets, &kernel).unwrap_or_else(|| unknown.clone())
            };
        answer.unwrap_or_else(|cause| {
            faults.push(((lanes > 1).then_some(lane), cause));
            Allowed::Any
        })
    });
    results.collect::<Column>().into()
}

/// [`lift`] for the usual case of a kernel that is always defined: one or two operands whose every value is exact.
/// The kernel should be inlined whole. A set is copied at each return, which costs more than most arithmetic.
#[inline(always)]
pub(crate) fn on_exact(arguments: &[Argument], kernel: impl Fn(&[u64]) -> Allowed) -> Option<Leaf> {
    let (first, last) = (&arguments.first()?.leaf, &arguments.last().filter(|_| arguments.len() <= 2)?.leaf);
    let (Column::Exact(a), Column::Exact(b)) = (&*first.column, &*last.column) else { return None };
    let [a_mask, b_mask] = [first, last].map(|leaf| if leaf.is_uniform() { 0 } else { usize::MAX });
    let lanes = lane_count([first, last]);
    let mut results = Vec::with_capacity(lanes);
    for lane in 0..lanes {
        results.push(kernel(&[a[lane & a_mask], b[lane & b_mask]][..arguments.len()]));
    }
    let are_exact = results.iter().all(|result| result.exact().is_some());
    Some(if are_exact { results.into_iter().collect() } else { Column::Loose(results) }.into())
}
