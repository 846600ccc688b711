//! Finds the results that something may compute with. The others need no estimate, which keeps sweeps fast.

use cts_gen_spirv::opcode::Family;
use cts_gen_spirv::{Module, id_operands};
use rspirv::dr::{Instruction, Operand};
use spirv::{AddressingModel, Decoration, Op, StorageClass, Word};
use std::collections::{HashMap, HashSet};

/// Every id but those that are only moved about and then stored in a buffer that the module cannot read.
pub(crate) fn fed_onward(module: &Module) -> HashSet<Word> {
    let write_only = write_only_pointers(module);
    let code: Vec<&Instruction> = module.code().collect();
    let is_move = |any: &Instruction| module.opcode(any).row().is_some_and(|row| row.family == Family::Composite);
    let is_final_store = |any: &Instruction| {
        any.class.opcode == Op::Store && id_operands(any).next().is_some_and(|pointer| write_only.contains(&pointer))
    };
    let users = code.iter().filter(|any| !is_move(any) && !is_final_store(any));
    let mut ids: HashSet<Word> = users.flat_map(|any| id_operands(any)).collect();
    // Only a phi uses an id before its definition, and those are counted above.
    for instruction in code.iter().rev().filter(|any| is_move(any)) {
        if instruction.result_id.is_some_and(|id| ids.contains(&id)) {
            ids.extend(id_operands(instruction));
        }
    }
    ids
}

fn write_only_pointers(module: &Module) -> HashSet<Word> {
    let mut buffer_of: HashMap<Word, Word> = unaliased_buffers(module).into_iter().map(|id| (id, id)).collect();
    let mut read = HashSet::new();
    for instruction in module.code() {
        let mut operands = id_operands(instruction);
        match instruction.class.opcode {
            Op::AccessChain | Op::InBoundsAccessChain => {
                let buffer = operands.next().and_then(|base| buffer_of.get(&base).copied());
                buffer_of.extend(instruction.result_id.zip(buffer));
            }
            Op::Store | Op::ArrayLength => drop(operands.next()),
            _ => {}
        }
        read.extend(operands);
    }
    let read: HashSet<Word> = read.iter().filter_map(|id| buffer_of.get(id).copied()).collect();
    buffer_of.into_iter().filter(|(_, buffer)| !read.contains(buffer)).map(|(pointer, _)| pointer).collect()
}

/// The buffer variables whose memory nothing else leads to.
fn unaliased_buffers(module: &Module) -> Vec<Word> {
    let (logical, aliased) =
        (Operand::AddressingModel(AddressingModel::Logical), Operand::Decoration(Decoration::Aliased));
    let has_addresses = module.ir.memory_model.as_ref().is_none_or(|model| !model.operands.contains(&logical));
    if has_addresses || module.ir.annotations.iter().any(|annotation| annotation.operands.contains(&aliased)) {
        return Vec::new();
    }
    let mut by_binding = HashMap::<_, Vec<Word>>::new();
    for variable in module.ir.types_global_values.iter().filter(|global| global.class.opcode == Op::Variable) {
        let class = variable.result_type.and_then(|id| module.pointer(id));
        if let (Some(id), Some((StorageClass::StorageBuffer | StorageClass::Uniform, _))) = (variable.result_id, class)
        {
            let binding =
                [Decoration::DescriptorSet, Decoration::Binding].map(|kind| module.decoration_number(id, kind));
            by_binding.entry(binding).or_default().push(id);
        }
    }
    by_binding.into_values().filter(|ids| ids.len() == 1).flatten().collect()
}
