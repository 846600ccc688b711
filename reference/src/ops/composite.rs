//! Instructions that move values without changing them.

use super::Operation;
use crate::Error;
use crate::context;
use crate::error::{UNSURE_INDEX, cause_of};
use crate::lift::Argument;
use crate::value::{Leaf, Value, lane_count, latest_origin};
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
                Op::CompositeConstruct | Op::CopyObject | Op::CopyLogical => all(),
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
        Leaf::from(column.collect::<Column>()).with_origin(latest_origin(choices))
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
        let origin = latest_origin(source.iter().map(|one| &one.leaf));
        let (from_width, to_width) = (from.width() as usize, to.width() as usize);
        let cast = |index: usize| {
            let first = index * to_width / from_width;
            let parts = &source[first..first + to_width.div_ceil(from_width)];
            let join =
                |bits: &[u64]| bits.iter().enumerate().fold(0, |all, (part, bits)| all | bits << (part * from_width));
            match from_width == to_width {
                true => parts[0].leaf.clone(),
                false => self
                    .lift(parts, &|bits| Ok(Allowed::Exact(join(bits) >> (index * to_width % from_width) & to.mask())))
                    .with_origin(origin),
            }
        };
        let value = (0..source.len() * from_width / to_width).map(cast).collect();
        env.moved(value, &self.result)
    }
}

/// Poison in the operand that is not chosen does no harm.
fn select(arguments: &[Argument]) -> Leaf {
    let [condition, yes, no] = [0, 1, 2].map(|index| &arguments[index].leaf);
    let column = (0..lane_count([condition, yes, no])).map(|lane| match *condition.at(lane) {
        Allowed::Exact(0) => no.at(lane).into_owned(),
        Allowed::Exact(_) => yes.at(lane).into_owned(),
        Allowed::Set { .. } => yes.at(lane).union(&no.at(lane)),
        Allowed::Any => Allowed::Any,
    });
    Leaf::from(column.collect::<Column>()).with_origin(latest_origin([yes, no]))
}
