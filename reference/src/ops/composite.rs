//! Instructions that move values without changing them.

use super::Operation;
use super::estimate::Estimate;
use super::precision::Precision;
use crate::Error;
use crate::context;
use crate::error::{UNSURE_INDEX, cause_of};
use crate::lift::Argument;
use crate::value::{History, Leaf, Value, lane_count};
use cts_gen_model::{Allowed, Column};
use cts_gen_spirv::literal;
use cts_gen_spirv::opcode::Hazard;
use spirv::Op;
use std::ops::Range;

const UNDEFINED_COMPONENT: usize = 0xffff_ffff;

impl Operation<'_> {
    pub(super) fn composite(&mut self) -> Result<Option<Value>, Error> {
        let leaves = |operand: usize| -> Value { self.operands[operand].iter().map(|one| one.leaf.clone()).collect() };
        let all = || -> Value { (0..self.operands.len()).flat_map(leaves).collect() };
        let literals = || self.instruction.operands.iter().filter_map(literal).map(|number| number as usize);
        let value =
            match self.opcode() {
                Op::Undef => vec![Leaf::uniform(Allowed::Any); self.result.len()],
                // One constituent fills a cooperative matrix.
                Op::CompositeConstruct => all().into_iter().cycle().take(self.result.len()).collect(),
                Op::CopyObject | Op::CopyLogical => all(),
                Op::CompositeExtract => {
                    self.operands[0][self.span(0, literals())?].iter().map(|one| one.leaf.clone()).collect()
                }
                Op::CompositeInsert => {
                    let mut value = leaves(1);
                    value.splice(self.span(1, literals())?, leaves(0));
                    value
                }
                Op::VectorShuffle => {
                    let both = all();
                    literals()
                        .map(|index| {
                            if index == UNDEFINED_COMPONENT { Leaf::uniform(Allowed::Any) } else { both[index].clone() }
                        })
                        .collect()
                }
                Op::Transpose => {
                    let (matrix, rows) = (leaves(0), self.rows(0));
                    let columns = matrix.len() / rows;
                    (0..matrix.len()).map(|index| matrix[index % columns * rows + index / columns].clone()).collect()
                }
                Op::Select => (0..self.result.len()).map(|index| select(&self.components(index))).collect(),
                Op::VectorExtractDynamic => {
                    let vector = leaves(0);
                    vec![self.by_index(1, &vector, |index| index)]
                }
                Op::VectorInsertDynamic => {
                    let both = [leaves(0), leaves(1)].concat();
                    let inserted = both.len() - 1;
                    (0..inserted)
                        .map(|place| self.by_index(2, &both, |index| if index == place { inserted } else { place }))
                        .collect()
                }
                Op::Bitcast => return Ok(Some(self.bitcast())),
                _ => return Ok(None),
            };
        Ok(Some(self.context.controls.passed_on(self.context.module, self.instruction.result_id, value, &self.result)))
    }

    /// The leaves of an operand that literal indices lead to.
    fn span(&self, operand: usize, indices: impl Iterator<Item = usize>) -> Result<Range<usize>, Error> {
        let (mut part, mut start) = (self.operand_type(operand)?.clone(), 0);
        for index in indices {
            let (inner, before) = context::part(&part, index)?;
            (part, start) = (inner, start + before);
        }
        Ok(start..start + part.leaves())
    }

    /// In each lane, the one of `choices` that `choose` picks for the index in that operand.
    fn by_index(&mut self, operand: usize, choices: &[Leaf], choose: impl Fn(usize) -> usize) -> Leaf {
        let (index, bound) = (&self.operands[operand][0].leaf, self.operands[0].len());
        let lanes = lane_count(choices.iter().chain([index]));
        let column = (0..lanes).map(|lane| match index.bits_at(lane) {
            Some(index) if index < bound as u64 => choices[choose(index as usize)].at(lane).into_owned(),
            index => {
                let cause = index.map_or(UNSURE_INDEX, |_| cause_of(Hazard::IndexOutOfRange));
                self.faults.push(((lanes > 1).then_some(lane), cause));
                Allowed::Any
            }
        });
        let leaf = Leaf::from(column.collect::<Column>());
        if choices.iter().all(Leaf::is_given) {
            return leaf;
        }
        leaf.with_histories((0..lanes).map(|lane| match index.bits_at(lane) {
            Some(index) if index < bound as u64 => choices[choose(index as usize)].history_at(lane),
            _ => History::default(),
        }))
    }

    /// The first components hold the lowest bits.
    fn bitcast(&mut self) -> Value {
        let env = self.env();
        let (from, to) = (self.scalar(0), self.result[0]);
        let source = env
            .moved(self.operands[0].iter().map(|one| one.leaf.clone()).collect(), &vec![from; self.operands[0].len()]);
        // As integers, no NaN stands for the others.
        let scalar = cts_gen_model::scalar::Scalar::Int { width: from.width(), signed: false };
        let source: Vec<Argument> = source.into_iter().map(|leaf| Argument { leaf, scalar }).collect();
        let (from_width, to_width) = (from.width() as usize, to.width() as usize);
        let cast = |index: usize| {
            let first = index * to_width / from_width;
            let parts = &source[first..first + to_width.div_ceil(from_width)];
            let join =
                |bits: &[u64]| bits.iter().enumerate().fold(0, |all, (part, bits)| all | bits << (part * from_width));
            if from_width == to_width {
                return parts[0].leaf.clone();
            }
            let leaf =
                self.lift(parts, &|bits| Ok(Allowed::Exact(join(bits) >> (index * to_width % from_width) & to.mask())));
            if parts.iter().all(|one| one.leaf.is_given()) {
                return leaf;
            }
            // A compiler may see through a cast and the one that undoes it, but an estimate cannot be cut up.
            let (lost, lanes) = (History::from(Estimate::unbounded(Precision::RELAXED)), leaf.column.len());
            let is_computed = |lane| parts.iter().any(|one| one.leaf.estimate_at(lane).is_some());
            leaf.with_histories(
                (0..lanes).map(|lane| if is_computed(lane) { lost.clone() } else { History::default() }),
            )
        };
        let value = (0..source.len() * from_width / to_width).map(cast).collect();
        env.moved(value, &self.result)
    }
}

/// Poison in the operand that is not chosen does no harm.
fn select(arguments: &[Argument]) -> Leaf {
    let [condition, yes, no] = [0, 1, 2].map(|index| &arguments[index].leaf);
    let lanes = 0..lane_count([condition, yes, no]);
    let column = lanes.clone().map(|lane| match *condition.at(lane) {
        Allowed::Exact(0) => no.at(lane).into_owned(),
        Allowed::Exact(_) => yes.at(lane).into_owned(),
        Allowed::Set { .. } => yes.at(lane).union(&no.at(lane)),
        Allowed::Any => Allowed::Any,
    });
    let leaf = Leaf::from(column.collect::<Column>());
    if yes.is_given() && no.is_given() {
        return leaf;
    }
    leaf.with_histories(lanes.map(|lane| {
        match (condition.bits_at(lane), yes.estimate_at(lane).or(no.estimate_at(lane))) {
            (Some(0), _) => no.history_at(lane),
            (Some(_), _) | (_, None) => yes.history_at(lane),
            (None, Some(computed)) => {
                let precision = Precision::usual(computed.precision().stored());
                let [yes, no] =
                    [yes, no].map(|leaf| Estimate::operand(&leaf.at(lane), leaf.estimate_at(lane), precision));
                yes.or(no).into()
            }
        }
    }))
}
