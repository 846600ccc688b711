//! Atomic instructions, applied lane by lane. Several invocations may share a cell only where
//! every order gives the same result.

use super::Machine;
use super::pointer::{NO_CELL, Target};
use crate::Error;
use crate::lift::{Argument, lift};
use crate::ops::{FloatControls, float_add, float_min_max};
use crate::value::{Leaf, Value};
use cts_gen_model::{Allowed, Column, Scalar};
use rspirv::dr::Instruction;
use spirv::{Op, Word};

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

/// The family within which updates commute. Float addition rounds, so it has none.
fn commuting(opcode: Op) -> Option<Op> {
    match opcode {
        Op::AtomicIAdd | Op::AtomicISub | Op::AtomicIIncrement | Op::AtomicIDecrement => Some(Op::AtomicIAdd),
        Op::AtomicExchange | Op::AtomicCompareExchange | Op::AtomicFAddEXT => None,
        _ => Some(opcode),
    }
}

impl Machine<'_> {
    pub(super) fn atomic(&mut self, instruction: &Instruction, ids: &[Word]) -> Result<Value, Error> {
        let (opcode, result) = (instruction.class.opcode, instruction.result_id);
        // The pointer, the scope and one or two semantics come before the values.
        let first_value = if opcode == Op::AtomicCompareExchange { 4 } else { 3 };
        let operands: Vec<Value> = ids.iter().skip(first_value).map(|id| self.get(*id)).collect::<Result<_, _>>()?;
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
                    .map(|place| self.update_component(instruction, &target, place, &operands))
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
        target: &Target,
        place: usize,
        operands: &[Value],
    ) -> Result<Leaf, Error> {
        let (opcode, scalar) = (instruction.class.opcode, target.scalars[place]);
        let reads_old = instruction.result_id.is_some_and(|id| self.functions.is_used(id));
        let env = FloatControls::for_atomic();
        let loosen = |leaf: Leaf| scalar.format().map_or(leaf.clone(), |format| env.loosen(leaf, format, true));
        let variable = &mut self.variables[target.slot];
        let mut olds = Column::with_capacity(target.cells.len());
        for (index, (cell, lane)) in target.cells.iter().zip(&*self.active).enumerate() {
            if *cell == NO_CELL {
                olds.push(Allowed::Any);
                continue;
            }
            if !variable.accesses[cell + place].write(self.first + lane + 1, commuting(opcode).filter(|_| !reads_old)) {
                return Err(variable.race());
            }
            let sets = [variable.cells.get(cell + place)]
                .into_iter()
                .chain(operands.iter().map(|value| value[place].at(index)));
            let arguments: Vec<Argument> =
                sets.map(|set| Argument { leaf: loosen(Leaf::uniform(set.into_owned())), scalar }).collect();
            let new = lift(&arguments, &Ok(Allowed::Any), &mut Vec::new(), |v| {
                Ok(update(opcode, scalar, v).unwrap_or(Allowed::Any))
            });
            variable.cells.set(cell + place, loosen(new).at(0).into_owned());
            olds.push(arguments[0].leaf.at(0).into_owned());
        }
        Ok(olds.into())
    }
}
