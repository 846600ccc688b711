//! Keeps values in variables, as a device keeps them in registers. After a wrong branch, a block may read a value
//! that was never computed. It then gets what the register last held, which at first is zero.

use super::edit::{Edit, load, store};
use crate::program::graph::{end_of, phis};
use cts_gen_spirv::{Module, id_operands};
use rspirv::dr::{Block, Instruction, Operand};
use spirv::{Op, StorageClass, Word};
use std::collections::{BTreeMap, HashMap};

/// By the id of a value: its variable, and its type.
type Registers = BTreeMap<Word, (Word, Word)>;

/// Afterwards no block depends on the way by which it is reached, but for its pointers.
pub fn take_out_of_ssa(edit: &mut Edit) {
    for index in 0..edit.ir.functions.len() {
        let mut blocks = std::mem::take(&mut edit.ir.functions[index].blocks);
        let of_phis = replace_phis(edit, &mut blocks);
        let of_values = replace_distant_uses(edit, &mut blocks);
        let mut variables = Vec::new();
        for (id, type_id) in of_phis.into_values().chain(of_values.into_values()) {
            let mut variable = edit.variable(id, StorageClass::Function, type_id);
            variable.operands.push(Operand::IdRef(edit.declare(Op::ConstantNull, Some(type_id), Vec::new())));
            variables.push(variable);
        }
        if let Some(entry) = blocks.first_mut() {
            entry.instructions.splice(0..0, variables);
        }
        edit.ir.functions[index].blocks = blocks;
    }
}

/// The result's id and type, if a variable can hold it.
fn storable(module: &Module, instruction: &Instruction) -> Option<(Word, Word)> {
    let (id, type_id) = instruction.result_id.zip(instruction.result_type)?;
    let is_composite = matches!(module.global(type_id)?.class.opcode, Op::TypeArray | Op::TypeStruct);
    (is_composite || module.scalar(type_id).is_some()).then_some((id, type_id))
}

/// Each parent stores its value as it ends, and the phi becomes a load.
fn replace_phis(edit: &mut Edit, blocks: &mut [Block]) -> Registers {
    let (mut registers, mut stores) = (Registers::new(), HashMap::<Word, Vec<Instruction>>::new());
    for phi in blocks.iter().flat_map(phis) {
        let Some((id, type_id)) = storable(edit.original, phi) else { continue };
        let variable = edit.new_id();
        registers.insert(id, (variable, type_id));
        for pair in id_operands(phi).collect::<Vec<_>>().chunks_exact(2) {
            stores.entry(pair[1]).or_default().push(store(variable, pair[0]));
        }
    }
    for block in blocks {
        for instruction in &mut block.instructions {
            if let Some((&id, &(variable, type_id))) = instruction.result_id.and_then(|id| registers.get_key_value(&id))
            {
                *instruction = load(type_id, id, variable);
            }
        }
        // The phis of pointers remain, and must come first.
        block.instructions.sort_by_key(|any| any.class.opcode != Op::Phi);
        let (end, own) = (end_of(block), block.label_id().and_then(|label| stores.remove(&label)));
        block.instructions.splice(end..end, own.unwrap_or_default());
    }
    registers
}

/// A value that another block uses is stored where it is defined, and loaded there. The entry block always runs.
fn replace_distant_uses(edit: &mut Edit, blocks: &mut [Block]) -> Registers {
    let mut homes = HashMap::new();
    for (home, block) in blocks.iter().enumerate().skip(1) {
        let values = block.instructions.iter().filter_map(|any| storable(edit.original, any));
        homes.extend(values.map(|(id, type_id)| (id, (home, type_id))));
    }
    let mut registers = Registers::new();
    for (here, block) in blocks.iter_mut().enumerate() {
        let mut loads = Vec::new();
        for operand in block.instructions.iter_mut().flat_map(|any| &mut any.operands) {
            let Operand::IdRef(id) = operand else { continue };
            let Some(&(_, type_id)) = homes.get(id).filter(|(home, _)| *home != here) else { continue };
            let (variable, _) = *registers.entry(*id).or_insert_with(|| (edit.new_id(), type_id));
            *id = edit.new_id();
            loads.push(load(type_id, *id, variable));
        }
        let start = phis(block).count();
        block.instructions.splice(start..start, loads);
    }
    for block in blocks {
        let defined = block.instructions.iter().filter_map(|any| any.result_id);
        let stores: Vec<_> = defined.filter_map(|id| Some(store(registers.get(&id)?.0, id))).collect();
        let end = end_of(block);
        block.instructions.splice(end..end, stores);
    }
    registers
}
