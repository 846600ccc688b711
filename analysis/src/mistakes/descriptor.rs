//! Accesses that go to the wrong buffer.

use super::Mistake;
use super::edit::{Edit, load, store};
use crate::program::Program;
use crate::program::place::is_access_chain;
use cts_gen_spirv::{Module, id_operands};
use rspirv::dr::{Instruction, Operand};
use spirv::{Decoration, ExecutionModel, Op, StorageClass, Word};
use std::collections::BTreeSet;

/// Each variable with the next of its kind. Bindings that merely count up in set 0 are not what a case is about.
pub fn swapped(program: &Program) -> Vec<Mistake> {
    let mut variables: Vec<_> = program.variables().filter_map(|id| Some((program.slot(id)?, id))).collect();
    variables.sort();
    let slots: BTreeSet<(u32, u32)> = variables.iter().map(|(slot, _)| *slot).collect();
    let counts_up = slots.iter().zip(0..).all(|(slot, binding)| *slot == (0, binding));
    if counts_up && !variables.iter().any(|(_, id)| program.is_descriptor_array(*id)) {
        return Vec::new();
    }
    // An image of another type, or a sampler, would be no valid descriptor.
    let handle = |id| program.pointer(id).filter(|(class, _)| *class == StorageClass::UniformConstant);
    let kind = |id| (program.class(id), program.is_descriptor_array(id), handle(id));
    let with_next = |(index, &(slot, id)): (usize, &((u32, u32), Word))| {
        let next = variables[index..].iter().find(|(its_slot, other)| *its_slot != slot && kind(*other) == kind(id))?;
        Some(Mistake::DescriptorsSwapped([id, next.1]))
    };
    variables.iter().enumerate().filter_map(with_next).collect()
}

pub fn of_arrays(program: &Program) -> Vec<Mistake> {
    let is_compute = program.module.entry_points().iter().all(|entry| entry.model == ExecutionModel::GLCompute);
    let mut mistakes = Vec::new();
    for variable in program.variables().filter(|id| program.is_descriptor_array(*id)) {
        mistakes.push(Mistake::DescriptorIndexIgnored { variable });
        let mut chains = program.module.code().filter(|any| index_into(any, variable).is_some());
        if is_compute && chains.any(|chain| program.is_non_uniform(chain)) {
            mistakes.push(Mistake::NonUniformIgnored { variable });
        }
    }
    mistakes
}

/// The descriptor's index, if the instruction picks one from the array `variable`.
fn index_into(instruction: &Instruction, variable: Word) -> Option<Word> {
    let mut ids = id_operands(instruction);
    (is_access_chain(instruction) && ids.next() == Some(variable)).then(|| ids.next())?
}

pub fn swap(edit: &mut Edit, [one, other]: [Word; 2]) {
    spell_out_groups(edit, [one, other]);
    for annotation in &mut edit.ir.annotations {
        if let [Operand::IdRef(id), Operand::Decoration(Decoration::DescriptorSet | Decoration::Binding), _] =
            &mut annotation.operands[..]
            && [one, other].contains(id)
        {
            *id = if *id == one { other } else { one };
        }
    }
}

/// Gives each variable its own set and binding, ahead of any that it has from a decoration group.
fn spell_out_groups(edit: &mut Edit, variables: [Word; 2]) {
    for (id, decoration) in
        variables.into_iter().flat_map(|id| [(id, Decoration::DescriptorSet), (id, Decoration::Binding)])
    {
        let mut operands = vec![Operand::IdRef(id), decoration.into()];
        operands.extend_from_slice(edit.original.decoration(id, decoration).unwrap_or_default());
        let own = Instruction::new(Op::Decorate, None, None, operands);
        if !edit.ir.annotations.contains(&own) {
            edit.ir.annotations.insert(0, own);
        }
    }
}

pub fn ignore_index(edit: &mut Edit, variable: Word) {
    replace_indices(edit, variable, |edit, _, type_id, _| {
        (Vec::new(), edit.declare(Op::ConstantNull, Some(type_id), Vec::new()))
    });
}

/// The index passes through one Workgroup variable. Invocations that run in step then all get the same one's, as the
/// lanes of a subgroup do where a compiler keeps the descriptor in a scalar register.
pub fn share_index(edit: &mut Edit, variable: Word) {
    let program = Program::of(edit.original);
    replace_indices(edit, variable, |edit, chain, type_id, index| {
        if !program.is_non_uniform(chain) {
            return (Vec::new(), index);
        }
        let (shared, id) = (edit.new_id(), edit.new_id());
        let declaration = edit.variable(shared, StorageClass::Workgroup, type_id);
        edit.ir.types_global_values.push(declaration);
        if edit.original.version >= cts_gen_model::Version(1, 4) {
            edit.ir.entry_points.iter_mut().for_each(|entry| entry.operands.push(Operand::IdRef(shared)));
        }
        (vec![store(shared, index), load(type_id, id, shared)], id)
    });
}

/// From an access chain, its index's type and its index, `replace` makes a new index and the code that gives it.
fn replace_indices(
    edit: &mut Edit,
    variable: Word,
    replace: impl Fn(&mut Edit, &Instruction, Word, Word) -> (Vec<Instruction>, Word),
) {
    let module: &Module = edit.original;
    let mut functions = std::mem::take(&mut edit.ir.functions);
    for block in functions.iter_mut().flat_map(|function| &mut function.blocks) {
        for mut instruction in std::mem::take(&mut block.instructions) {
            if let Some((type_id, index)) =
                index_into(&instruction, variable).and_then(|id| Some((module.type_of(id)?, id)))
            {
                let (code, index) = replace(edit, &instruction, type_id, index);
                block.instructions.extend(code);
                instruction.operands[1] = Operand::IdRef(index);
            }
            block.instructions.push(instruction);
        }
    }
    edit.ir.functions = functions;
}
