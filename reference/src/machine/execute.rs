//! Hands each instruction that does not end a block to the part of the machine that knows it.

use super::Machine;
use super::fence::Form;
use super::stage::Life;
use crate::context::Context;
use crate::value::Value;
use crate::{Error, ops};
use cts_gen_spirv::opcode::Domain;
use cts_gen_spirv::types::Type;
use rspirv::dr::Instruction;
use spirv::{Op, Word};
use std::cell::LazyCell;

impl<'a> Machine<'a> {
    /// `depth` counts the calls in progress.
    pub(super) fn execute(&mut self, instruction: &'a Instruction, depth: usize) -> Result<(), Error> {
        self.begin(instruction);
        let ids: Vec<Word> = ops::value_operands(instruction).collect();
        let leaves = instruction.result_type.and_then(|id| self.context.declared(id).ok()).map_or(1, Type::leaves);
        let module = self.context.module;
        let row = LazyCell::new(|| module.opcode(instruction).row());
        let row_of = |domain: Domain| row.filter(|row| row.family.domain() == domain);
        self.spend(self.active.len() * leaves)?;
        let value = match instruction.class.opcode {
            Op::Nop | Op::Line | Op::NoLine | Op::SelectionMerge | Op::LoopMerge | Op::Phi => return Ok(()),
            opcode @ (Op::EmitVertex | Op::EndPrimitive) => {
                self.emit(opcode);
                return Ok(());
            }
            Op::SetMeshOutputsEXT => return self.set_counts(&ids),
            Op::DemoteToHelperInvocation => return self.discard(Life::Helper),
            Op::IsHelperInvocationEXT => self.helpers(),
            Op::MemoryBarrier => {
                self.fence(Form::Memory, ids[0], self.semantics(ids[1]), self.active.clone());
                return Ok(());
            }
            Op::ExtInst if module.extended(instruction).is_some_and(|(set, _)| set.starts_with("NonSemantic.")) => {
                return Ok(());
            }
            Op::FunctionCall => {
                let arguments = ids[1..].iter().map(|id| self.get(*id)).collect::<Result<_, _>>()?;
                return self.call(ids[0], arguments, instruction.result_id, depth + 1);
            }
            Op::ControlBarrier => return self.barrier(&ids),
            Op::Variable => return self.declare(instruction),
            Op::Store => {
                let value = self.get(ids[1])?;
                // Memory can then take the column without copying it.
                if self.functions.dies_when_stored(ids[1]) && self.active.len() == self.lanes {
                    self.registers[ids[1] as usize] = None;
                }
                return self.store(ids[0], value);
            }
            Op::CopyMemory => {
                let value = self.load(ids[1], None)?;
                return self.store(ids[0], value);
            }
            Op::Load => self.load(ids[0], instruction.result_id)?,
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.access_chain(instruction, &ids)?
            }
            Op::ConvertPtrToU | Op::ConvertUToPtr | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
                self.on_pointers(instruction, &ids)?
            }
            Op::ArrayLength => self.array_length(ids[0])?,
            Op::CooperativeMatrixLengthKHR => self.matrix_length(instruction)?,
            _ if let Some(zeros) = self.skipped(instruction, &ids, leaves) => zeros,
            _ if let Some(row) = row_of(Domain::Memory) => self.atomic(instruction, row, &ids)?,
            _ if row_of(Domain::Image).is_some() => self.on_images(instruction, &ids, leaves)?,
            _ if row_of(Domain::Derivative).is_some() => self.derivative(instruction, ids[0])?,
            _ if row_of(Domain::Subgroup).is_some() && self.feed.is_some() => self.within_quads(instruction, &ids)?,
            _ if row_of(Domain::Subgroup).is_some() => self.across_lanes(instruction, &ids)?,
            _ if row_of(Domain::CooperativeMatrix).is_some() => self.on_matrices(instruction, &ids)?,
            _ => {
                let operands = ids
                    .iter()
                    .map(|id| self.get(*id))
                    .collect::<Result<_, _>>()
                    .map_err(|_| ops::unknown(module, instruction))?;
                let (mut value, faults) =
                    ops::apply(self.context, instruction, operands, self.expression(instruction))?;
                self.fault(faults);
                // Modf and Frexp give their second result through a pointer.
                if value.len() > leaves {
                    self.store(ids[1], value.split_off(leaves))?;
                }
                value
            }
        };
        if let Some(id) = instruction.result_id {
            self.set(id, value);
        }
        Ok(())
    }

    /// Sets `id` to a value that a phi, a call or a return passes on.
    pub(super) fn pass_on(&mut self, id: Word, mut value: Value) -> Result<(), Error> {
        let Context { module, controls, .. } = self.context;
        if controls.has_own_flags {
            value = controls.moved(module, Some(id), value, &self.context.scalars_of(id)?);
        }
        self.set(id, value);
        Ok(())
    }
}
