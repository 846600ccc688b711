//! Atomic instructions, applied lane by lane. Several invocations may share a cell only where
//! every order gives the same result.

use super::Machine;
use super::pointer::{NO_CELL, Target};
use crate::Error;
use crate::controls::FloatControls;
use crate::lift::combine;
use crate::ops::{float_add, float_min_max};
use crate::value::{Leaf, Value};
use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Allowed, Column};
use cts_gen_spirv::opcode::Row;
use rspirv::dr::Instruction;
use smallvec::SmallVec;
use spirv::{Op, Word};
use std::borrow::Cow;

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
        Op::AtomicCompareExchange => None,
        _ => Some(opcode),
    }
}

/// Enough about some floats to tell whether every sum of some of them is exact.
#[derive(Clone, Copy)]
pub(super) struct Addends {
    /// The sum of their magnitudes.
    size: f64,
    /// The largest power of two that divides them all.
    grain: f64,
}

impl Addends {
    const NONE: Self = Self { size: 0.0, grain: f64::INFINITY };

    fn with(self, addend: &Allowed, format: FloatFormat) -> Self {
        match addend.exact().filter(|bits| format.is_finite(*bits)) {
            _ if addend.is_subset_of(&Allowed::either_zero(format)) => self,
            Some(bits) => {
                let value = format.real(bits);
                let grain = libm::scalbn(1.0, value.exponent + value.significand.trailing_zeros() as i32);
                Self { size: self.size + format.to_f64(bits).abs(), grain: self.grain.min(grain) }
            }
            None => Self { size: f64::INFINITY, ..self },
        }
    }

    fn never_round(self, format: FloatFormat) -> bool {
        // One bit less for f64, so that `size` is itself exact.
        let precision = (format.fraction_bits() + 1).min(52);
        self.size <= libm::scalbn(self.grain, precision as i32).min(format.to_f64(format.max_finite()))
            && self.grain >= format.to_f64(format.min_normal())
    }
}

impl Machine<'_> {
    pub(super) fn atomic(&mut self, instruction: &Instruction, row: &Row, ids: &[Word]) -> Result<Value, Error> {
        let (opcode, result) = (instruction.class.opcode, instruction.result_id);
        let values = ids.iter().zip(row.operands).filter(|(_, role)| role.is_data());
        let operands: Vec<Value> = values.map(|(id, _)| self.get(*id)).collect::<Result<_, _>>()?;
        match opcode {
            Op::AtomicLoad => self.load(ids[0], result),
            Op::AtomicStore => self.store(ids[0], operands.concat()).map(|()| Vec::new()),
            _ if !self.is_compute() => Err(Error::OrderDependent(
                "a graphics stage may run more than once, and it updates memory atomically".into(),
            )),
            Op::AtomicExchange => {
                let old = self.load(ids[0], result)?;
                self.store(ids[0], operands.concat()).map(|()| old)
            }
            _ => match self.target(ids[0])? {
                Some(target) if update(opcode, target.scalars[0], &[0; 3]).is_some() => (0..target.scalars.len())
                    .map(|place| self.update_component(instruction, ids[1], &target, place, &operands))
                    .collect(),
                Some(_) => Err(Error::unknown(instruction)),
                None => self.load(ids[0], result),
            },
        }
    }

    /// Updates one component of the target in every lane, and gives its old values.
    fn update_component(
        &mut self,
        instruction: &Instruction,
        scope: Word,
        target: &Target,
        place: usize,
        operands: &[Value],
    ) -> Result<Leaf, Error> {
        let (opcode, scalar) = (instruction.class.opcode, target.scalars[place]);
        let reads_old = instruction.result_id.is_some_and(|id| self.functions.is_used(id));
        let may_share = !reads_old && self.scope_covers(scope, self.variables[target.slot].sharing);
        let variable = &mut self.variables[target.slot];
        // Vulkan has atomics only where invocations share memory.
        if !variable.may_race {
            return Err(Error::unknown(instruction));
        }
        variable.settle();
        let mut olds = Column::with_capacity(target.cells.len());
        for (index, (cell, lane)) in target.cells.iter().zip(&*self.active).enumerate() {
            if *cell == NO_CELL {
                olds.push(Allowed::Any);
                continue;
            }
            let cell = cell + place;
            let values = operands.iter().map(|value| value[place].at(index));
            let mut sets: Sets = [variable.cells.get(cell)].into_iter().chain(values).map(Cow::into_owned).collect();
            sets.iter_mut().for_each(|set| loosen(set, scalar));
            let access = &mut variable.accesses[cell];
            let mut family = commuting(opcode).filter(|_| may_share);
            if let (Some(Op::AtomicFAddEXT), Some(format)) = (family, scalar.format()) {
                let addends = self.sums.entry((target.slot, cell)).or_insert(Addends::NONE);
                let before = if access.was_written() { *addends } else { Addends::NONE.with(&sets[0], format) };
                *addends = before.with(&sets[1], format);
                family = family.filter(|_| addends.never_round(format));
            }
            if !access.write(self.first + lane + 1, family) {
                return Err(variable.race());
            }
            let kernel = |v: &[u64]| Ok(update(opcode, scalar, v).unwrap_or(Allowed::Any));
            let answer = combine(sets.iter().map(|set| (Cow::Borrowed(set), scalar)), &kernel);
            let mut new = answer.and_then(Result::ok).unwrap_or(Allowed::Any);
            loosen(&mut new, scalar);
            variable.cells.set(cell, new);
            variable.origins.get_mut(cell).map(std::mem::take);
            olds.push(sets.swap_remove(0));
        }
        Ok(olds.into())
    }
}

fn loosen(set: &mut Allowed, scalar: Scalar) {
    if let Some(format) = scalar.format() {
        FloatControls::for_atomic().assume(set, format, true);
    }
}
