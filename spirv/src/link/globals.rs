//! Puts each global declaration after those that it uses, and merges types that SPIR-V allows only once.

use super::is_physical_pointer;
use super::sections::Sections;
use crate::text::{Instruction, Section};
use std::collections::{HashMap, HashSet};

const FORWARD: &str = "OpTypeForwardPointer";

pub fn order(sections: &mut Sections) {
    declare_cycles(sections);
    let order = uses_last(&sections.globals);
    let mut unordered = std::mem::take(&mut sections.globals);
    let ordered = order.into_iter().map(|index| std::mem::take(&mut unordered[index]));
    merge_types(sections, ordered);
}

fn indices<'g>(globals: &'g [Instruction]) -> HashMap<&'g str, usize> {
    globals.iter().enumerate().filter_map(|(index, global)| Some((global.result.as_deref()?, index))).collect()
}

/// Declares forward each pointer to a struct that leads back to that pointer.
fn declare_cycles(sections: &mut Sections) {
    let globals = &sections.globals;
    let index_of = indices(globals);
    let used = |index: usize| globals[index].ids().filter_map(|id| index_of.get(id).copied());
    let mut added = String::new();
    for (pointer, global) in globals.iter().enumerate().filter(|(_, global)| is_physical_pointer(global)) {
        let mut pending: Vec<usize> = used(pointer).filter(|&to| globals[to].opcode == "OpTypeStruct").collect();
        let mut reached = HashSet::new();
        while let Some(index) = pending.pop() {
            pending.extend(used(index).filter(|&next| reached.insert(next)));
        }
        if let Some(id) = global.result.as_deref().filter(|_| reached.contains(&pointer)) {
            added += &format!("{FORWARD} {id} {}\n", global.operand(0));
        }
    }
    sections.add_text(&added);
}

fn uses_last(globals: &[Instruction]) -> Vec<usize> {
    let index_of = indices(globals);
    let forward: HashSet<&str> =
        globals.iter().filter(|global| global.opcode == FORWARD).map(|global| global.operand(0)).collect();
    let (mut order, mut visited) = (Vec::new(), vec![false; globals.len()]);
    let mut stack: Vec<(usize, bool)> = (0..globals.len()).rev().map(|index| (index, false)).collect();
    stack.sort_by_key(|(index, _)| std::cmp::Reverse(precedence(&globals[*index].opcode)));
    while let Some((index, is_ready)) = stack.pop() {
        if is_ready {
            order.push(index);
        } else if !std::mem::replace(&mut visited[index], true) {
            stack.push((index, true));
            let global = &globals[index];
            let may_lead = matches!(&*global.opcode, FORWARD | "OpTypeStruct" | "OpTypeArray" | "OpTypeRuntimeArray");
            let used = global.operands.iter().rev().filter(|id| !(may_lead && forward.contains(id.as_ref())));
            stack.extend(used.filter_map(|id| index_of.get(id.as_ref())).map(|&used| (used, false)));
        }
    }
    order
}

/// Any order of uses after declarations is valid. But the validation layer folds an `OpSpecConstantOp` into an equal
/// constant even if that comes later, and then blames the module (VUID-06849). So operations come last.
fn precedence(opcode: &str) -> u8 {
    match Section::of(opcode) {
        _ if opcode == FORWARD => 0,
        Section::Types => 1,
        _ if opcode == "OpSpecConstantOp" => 4,
        Section::Constants | Section::SpecConstants if opcode.ends_with("Composite") => 3,
        Section::Constants | Section::SpecConstants => 2,
        _ => 4,
    }
}

fn merge_types<'a>(sections: &mut Sections<'a>, ordered: impl Iterator<Item = Instruction<'a>>) {
    let decorated: HashSet<String> = sections.annotations.iter().flat_map(Instruction::ids).map(Into::into).collect();
    let is_unique = |opcode: &str, id: &str| match opcode.strip_prefix("OpType") {
        Some("Void" | "Bool" | "Int" | "Float" | "Vector" | "Matrix" | "Function") => true,
        Some("Image" | "Sampler" | "SampledImage") => true,
        // Pointers may repeat, so that each can have an `ArrayStride` of its own.
        Some("Pointer") => !decorated.contains(id),
        _ => false,
    };
    let (mut aliases, mut types) = (HashMap::<String, String>::new(), HashMap::<String, String>::new());
    for mut global in ordered {
        rename(&mut global, &aliases);
        if let Some(id) = global.result.as_deref().filter(|id| is_unique(&global.opcode, id)) {
            let first = types.entry(format!("{} {}", global.opcode, global.operands.join(" "))).or_insert(id.into());
            if first != id {
                aliases.insert(id.into(), first.clone());
                continue;
            }
        }
        sections.globals.push(global);
    }
    sections.iter_mut().for_each(|instruction| rename(instruction, &aliases));
    let mut forward = HashSet::new();
    sections.globals.retain(|global| global.opcode != FORWARD || forward.insert(global.operand(0).to_owned()));
}

fn rename(instruction: &mut Instruction, aliases: &HashMap<String, String>) {
    for operand in instruction.operands.iter_mut().filter(|_| !aliases.is_empty()) {
        if let Some(first) = aliases.get(&**operand) {
            *operand = first.clone().into();
        }
    }
}
