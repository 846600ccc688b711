//! Where a pointer points, as far as its access chains show.

use super::Program;
use cts_gen_spirv::id_operands;
use rspirv::dr::Instruction;
use spirv::{Decoration, Op, StorageClass, Word};

#[derive(Clone, Debug)]
pub struct Place {
    /// A variable, or a pointer of unknown origin such as a parameter.
    pub root: Word,
    pub steps: Vec<Step>,
}

/// One index of an access chain.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// The type that is indexed.
    pub within: Word,
    pub index: Word,
}

pub fn is_access_chain(instruction: &Instruction) -> bool {
    matches!(instruction.class.opcode, Op::AccessChain | Op::InBoundsAccessChain)
}

pub fn is_ptr_access_chain(instruction: &Instruction) -> bool {
    matches!(instruction.class.opcode, Op::PtrAccessChain | Op::InBoundsPtrAccessChain)
}

pub fn is_atomic(instruction: &Instruction) -> bool {
    instruction.class.opname.starts_with("Atomic")
}

impl Program<'_> {
    pub fn place(&self, pointer: Word) -> Place {
        let (mut root, mut base, mut reversed) = (pointer, pointer, Vec::new());
        while let Some(instruction) = self.definition(root) {
            let ids: Vec<Word> = id_operands(instruction).collect();
            if is_ptr_access_chain(instruction) {
                // It may point to another element than its base does, so it is a root of its own.
                base = ids[0];
                reversed.extend(ids[2..].iter().rev());
                break;
            }
            if !is_access_chain(instruction) && instruction.class.opcode != Op::CopyObject {
                break;
            }
            reversed.extend(ids[1..].iter().rev());
            (root, base) = (ids[0], ids[0]);
        }
        let (mut steps, mut current) = (Vec::new(), self.pointer(base).map(|(_, pointee)| pointee));
        while let Some((within, index)) = current.zip(reversed.pop()) {
            steps.push(Step { within, index });
            current = self.parts(within).get(self.member(Step { within, index }).unwrap_or(0)).copied();
        }
        Place { root, steps }
    }

    /// The number of the member, if the step is into a struct.
    pub fn member(&self, step: Step) -> Option<usize> {
        self.constant(step.index).filter(|_| self.kind(step.within) == Some(Op::TypeStruct)).map(|index| index as usize)
    }

    /// The pointer that an instruction other than a call writes through.
    pub fn written_by(&self, instruction: &Instruction) -> Option<Word> {
        match instruction.class.opcode {
            Op::AtomicLoad => None,
            Op::Store | Op::CopyMemory | Op::CopyMemorySized => id_operands(instruction).next(),
            // Modf and Frexp.
            Op::ExtInst => id_operands(instruction).last().filter(|id| self.pointer(*id).is_some()),
            _ => id_operands(instruction).next().filter(|_| is_atomic(instruction)),
        }
    }

    /// The set and the binding of a variable.
    pub fn slot(&self, variable: Word) -> Option<(u32, u32)> {
        let number = |decoration| self.module.decoration_number(variable, decoration);
        number(Decoration::DescriptorSet).zip(number(Decoration::Binding))
    }

    pub fn is_descriptor_array(&self, variable: Word) -> bool {
        let kind = self.pointer(variable).and_then(|(_, pointee)| self.kind(pointee));
        matches!(kind, Some(Op::TypeArray | Op::TypeRuntimeArray)) && self.slot(variable).is_some()
    }

    /// Whether an access chain, or its first index, is decorated NonUniform.
    pub fn is_non_uniform(&self, chain: &Instruction) -> bool {
        let mut ids = chain.result_id.into_iter().chain(id_operands(chain).nth(1));
        ids.any(|id| self.module.decoration(id, Decoration::NonUniform).is_some())
    }

    /// A pointer's storage class, in which a BufferBlock counts as the storage buffer that it is.
    pub fn class(&self, pointer: Word) -> Option<StorageClass> {
        let (class, pointee) = self.pointer(self.place(pointer).root)?;
        let block = self.module.without_array(pointee).map(|(block, _)| block);
        let is_storage = block.is_some_and(|block| self.module.decoration(block, Decoration::BufferBlock).is_some());
        Some(if is_storage && class == StorageClass::Uniform { StorageClass::StorageBuffer } else { class })
    }
}
