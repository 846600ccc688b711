//! Atomic instructions, applied lane by lane.

use super::Machine;
use super::fence::{ACQUIRES, Form};
use super::moment::{Kind, Manner};
use super::race::Stamp;
use super::reach::Spot;
use super::region::Cells;
use crate::Error;
use crate::context::Context;
use crate::controls::FloatControls;
use crate::error::ORDER_SHOWS;
use crate::lift::combine;
use crate::ops::{Addends, float_add, float_min_max};
use crate::value::{History, Leaf, Value};
use cts_gen_model::layout::Field;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Allowed, Column};
use cts_gen_spirv::opcode::Row;
use rspirv::dr::Instruction;
use smallvec::SmallVec;
use spirv::{MemorySemantics as Semantics, Op, Word};
use std::borrow::Cow;
use std::rc::Rc;

/// An atomic releases what comes before it, and acquires for what follows.
const ONLY_RELEASING: Semantics = Semantics::RELEASE.union(Semantics::MAKE_AVAILABLE);
const ONLY_ACQUIRING: Semantics = Semantics::ACQUIRE.union(Semantics::MAKE_VISIBLE);

/// A cell and the operands of an update.
type Sets = SmallVec<[Allowed; 3]>;

/// The new value of a cell that holds `v[0]`, given the instruction's operands after it.
fn update(opcode: Op, scalar: Scalar, v: &[u64]) -> Option<Allowed> {
    let signed = |bits: &u64| scalar.sign_extend(*bits);
    let bits = match opcode {
        Op::AtomicCompareExchange => {
            if v[0] == v[2] {
                v[1]
            } else {
                v[0]
            }
        }
        Op::AtomicIIncrement => v[0].wrapping_add(1),
        Op::AtomicIDecrement => v[0].wrapping_sub(1),
        Op::AtomicIAdd => v[0].wrapping_add(v[1]),
        Op::AtomicISub => v[0].wrapping_sub(v[1]),
        Op::AtomicSMin => std::cmp::min_by_key(v[0], v[1], signed),
        Op::AtomicSMax => std::cmp::max_by_key(v[0], v[1], signed),
        Op::AtomicUMin => v[0].min(v[1]),
        Op::AtomicUMax => v[0].max(v[1]),
        Op::AtomicAnd => v[0] & v[1],
        Op::AtomicOr => v[0] | v[1],
        Op::AtomicXor => v[0] ^ v[1],
        Op::AtomicFMinEXT | Op::AtomicFMaxEXT => {
            float_min_max(scalar.format()?, v[0], v[1], opcode == Op::AtomicFMaxEXT)
        }
        Op::AtomicFAddEXT => return Some(float_add(&FloatControls::for_atomic(), scalar.format()?, v[0], v[1])),
        _ => return None,
    };
    Some(Allowed::Exact(bits & scalar.mask()))
}

/// The family within which updates commute. Float additions do only while none of them rounds.
fn commuting(opcode: Op) -> Option<Op> {
    match opcode {
        Op::AtomicIAdd | Op::AtomicISub | Op::AtomicIIncrement | Op::AtomicIDecrement => Some(Op::AtomicIAdd),
        Op::AtomicCompareExchange | Op::AtomicExchange | Op::AtomicStore | Op::AtomicLoad => None,
        _ => Some(opcode),
    }
}

/// An instruction that only moves a value keeps its bits.
fn is_move(opcode: Op) -> bool {
    matches!(opcode, Op::AtomicLoad | Op::AtomicStore | Op::AtomicExchange)
}

impl Machine<'_> {
    pub(super) fn atomic(&mut self, instruction: &Instruction, row: &Row, ids: &[Word]) -> Result<Value, Error> {
        let (opcode, result) = (instruction.class.opcode, instruction.result_id);
        if !self.runs_once() && !matches!(opcode, Op::AtomicLoad | Op::AtomicStore) {
            let cause = "a graphics stage may run more than once, and it updates memory atomically";
            return Err(Error::OrderDependent(cause.into()));
        }
        let (shape, Context { module, controls, .. }) = (self.shape(ids[0])?, self.context);
        let scalars: Vec<Scalar> = shape.iter().map(|field| field.scalar).collect();
        if !is_move(opcode) && update(opcode, scalars[0], &[0; 3]).is_none() {
            return Err(Error::unknown(instruction));
        }
        let values = ids.iter().zip(row.operands).filter(|(_, role)| role.is_data());
        let operand = |(id, _): (&Word, _)| Ok(controls.moved(module, None, self.get(*id)?, &scalars));
        let operands: Vec<Value> = values.map(operand).collect::<Result<_, Error>>()?;
        let manner = Manner {
            kind: if opcode == Op::AtomicLoad { Kind::AtomicRead } else { Kind::AtomicWrite },
            is_non_private: true,
            breadth: self.breadth(ids[1]),
            alignment: scalars[0].bytes() as u64,
            commuting: commuting(opcode).filter(|_| !result.is_some_and(|id| self.functions.is_used(id))),
        };
        let reach = self.reach(ids[0], &shape, manner.alignment)?;
        let (active, moment, semantics) = (self.active.clone(), self.moments.len() as u32, self.semantics(ids[2]));
        if self.orders.is_some() {
            self.fence(Form::Atomic(moment), ids[1], semantics.difference(ONLY_ACQUIRING), active.clone());
        }
        let mut olds = Vec::new();
        for (place, &field) in shape.iter().enumerate() {
            let mut column = Column::with_capacity(active.len());
            for (index, &lane) in active.iter().enumerate() {
                let operands = operands.iter().map(|value| value[place].at(index).into_owned());
                let spot = reach.spot(index).filter(|_| !self.is_helper(lane));
                let spot = spot.filter(|spot| !manner.kind.writes() || self.may_write(index, *spot));
                let recorded = self.recorded(lane, field.scalar);
                column.push(match spot {
                    Some(spot) => self.in_lane(lane, (spot, field), manner, recorded, operands.collect())?,
                    None => Allowed::Any,
                });
            }
            olds.push(Leaf::from(column));
        }
        if self.orders.is_some() {
            self.fence(Form::Atomic(moment), ids[1], semantics.difference(ONLY_RELEASING), self.acquirers(ids, &olds)?);
        }
        Ok(controls.moved(module, result, olds, &scalars))
    }

    fn recorded(&mut self, lane: u32, scalar: Scalar) -> Option<Allowed> {
        let who = self.who(lane);
        self.current.result_id?;
        self.orders.as_mut()?.next_returned(who, scalar)
    }

    /// The lanes in which the first semantics hold. A comparison that fails has its own.
    fn acquirers(&self, ids: &[Word], olds: &[Leaf]) -> Result<Rc<[u32]>, Error> {
        if self.current.class.opcode != Op::AtomicCompareExchange || self.semantics(ids[3]).intersects(ACQUIRES) {
            return Ok(self.active.clone());
        }
        let comparator = self.get(ids[5])?.remove(0);
        let lanes = self.active.iter().enumerate();
        Ok(lanes.filter(|(index, _)| olds[0].at(*index) == comparator.at(*index)).map(|(_, lane)| *lane).collect())
    }

    /// Updates one component in one lane, and gives its old value.
    fn in_lane(
        &mut self,
        lane: u32,
        (spot, field): (Spot, Field),
        manner: Manner,
        recorded: Option<Allowed>,
        operands: Sets,
    ) -> Result<Allowed, Error> {
        let (opcode, scalar, region) = (self.current.class.opcode, field.scalar, self.views[spot.view].region);
        let may_be_dropped = manner.kind.writes() && self.robustly_write(lane, spot, field);
        if !self.is_in_range(spot, field) {
            let is_load = opcode == Op::AtomicLoad;
            return Ok(if is_load { self.robustly_read(lane, spot, field, None) } else { Allowed::Any });
        }
        let cells = self.touch(lane, spot, field, manner)?;
        let (held, history) = self.regions[region].read(&cells);
        let is_recorded = recorded.is_some() || self.orders.as_ref().is_some_and(|orders| orders.is_recorded());
        let is_in_doubt = self.is_in_doubt(lane, spot, field, manner.kind) || may_be_dropped;
        let mut sets: Sets = [recorded.unwrap_or(held)].into_iter().chain(operands).collect();
        if is_in_doubt || !history.is_given() {
            sets[0] = Allowed::Any;
        }
        let new = match opcode {
            _ if is_in_doubt => Allowed::Any,
            _ if is_move(opcode) => sets[sets.len() - 1].clone(),
            _ => updated(opcode, scalar, &mut sets),
        };
        let stamp = Stamp { who: self.who(lane), moment: self.moment(spot.view, manner) };
        if opcode == Op::AtomicFAddEXT && self.orders.is_none() && !self.is_lenient {
            self.refuse_rounding(region, &cells, scalar, &sets, stamp)?;
        }
        let old = (opcode != Op::AtomicStore).then_some(&sets[0]);
        self.add_to_order((region, &cells), (stamp, scalar), old, &new)?;
        if manner.kind.writes() && !is_recorded {
            self.regions[region].write(&cells, new, History::default());
        }
        Ok(self.robustly_read(lane, spot, field, Some(sets.swap_remove(0))))
    }

    /// Float additions of several invocations commute only while none of them rounds.
    fn refuse_rounding(
        &mut self,
        region: usize,
        cells: &Cells,
        scalar: Scalar,
        sets: &Sets,
        stamp: Stamp,
    ) -> Result<(), Error> {
        let (Some(format), cell) = (scalar.format(), cells.all()[0]) else { return Ok(()) };
        let [_, other] = self.regions[region].accesses.of(Kind::AtomicWrite, cell);
        let is_shared = other != Stamp::NOBODY && !self.has_barrier_between(region, other, stamp);
        let first = Addends::NONE.with(&sets[0], format);
        let addends = self.sums.entry((region, cell)).or_insert(first);
        *addends = addends.or(first).with(&sets[1], format);
        if is_shared && !addends.never_round(format) {
            let name = &self.regions[region].name;
            return Err(Error::OrderDependent(format!("{ORDER_SHOWS} {name}, since their sums may round")));
        }
        Ok(())
    }
}

/// The new value of a cell that held `sets[0]`.
fn updated(opcode: Op, scalar: Scalar, sets: &mut Sets) -> Allowed {
    sets.iter_mut().for_each(|set| loosen(set, scalar));
    let kernel = |v: &[u64]| Ok(update(opcode, scalar, v).unwrap_or(Allowed::Any));
    let answer = combine(sets.iter().map(|set| (Cow::Borrowed(set), scalar)), &kernel);
    let mut new = answer.and_then(Result::ok).unwrap_or(Allowed::Any);
    loosen(&mut new, scalar);
    new
}

fn loosen(set: &mut Allowed, scalar: Scalar) {
    if let Some(format) = scalar.format() {
        FloatControls::for_atomic().assume(set, format, true);
    }
}
