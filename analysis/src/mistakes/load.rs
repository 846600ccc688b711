//! Loads that move over a store to the same memory.

use super::Mistake;
use super::edit::Edit;
use crate::program::Program;
use crate::program::graph::{Kind, end_of, targets};
use crate::program::place::{Place, is_access_chain, is_ptr_access_chain};
use cts_gen_spirv::id_operands;
use rspirv::dr::Instruction;
use spirv::{Decoration, Op, StorageClass, Word};
use std::collections::HashSet;

pub fn hoisted(program: &Program) -> Vec<Mistake> {
    let (graph, mut mistakes) = (&program.graph, Vec::new());
    for (header, _) in graph.blocks() {
        let own = graph.around(header).next().filter(|construct| construct.header == header);
        if !own.is_some_and(|construct| matches!(construct.kind, Kind::Loop { .. })) {
            continue;
        }
        let (inside, outside): (Vec<_>, Vec<_>) =
            graph.blocks().partition(|(label, _)| graph.is_within(*label, header));
        let ways_in: Vec<_> = outside.iter().filter(|(_, block)| targets(block).contains(&header)).collect();
        let [&(block, _)] = ways_in[..] else { continue };
        let runs = inside.iter().filter(|(label, _)| graph.is_reachable(*label));
        let code: Vec<&Instruction> = runs.flat_map(|(_, block)| &block.instructions).collect();
        let written: Vec<Place> = code.iter().flat_map(|any| written_places(program, any)).collect();
        let has_barrier = code.iter().any(|any| any.class.opcode == Op::ControlBarrier);
        for (load, place) in code.iter().filter_map(|any| loaded_place(program, any)) {
            let is_changed = written.iter().any(|other| may_overlap(program, &place, other, has_barrier));
            if is_changed && with_its_pointer(program, load, &is_in_loop(program, header)).is_some() {
                mistakes.push(Mistake::LoadHoisted { load, header, block });
            }
        }
    }
    mistakes
}

pub fn before_stores(program: &Program) -> Vec<Mistake> {
    let mut mistakes = Vec::new();
    for (_, block) in program.graph.blocks() {
        let (mut written, mut last_barrier) = (Vec::new(), None);
        for (here, instruction) in block.instructions.iter().enumerate() {
            if let Some((load, place)) = loaded_place(program, instruction) {
                let overlaps =
                    |(at, other): &&(usize, Place)| may_overlap(program, &place, other, last_barrier > Some(*at));
                if let Some(&(position, _)) = written.iter().rfind(overlaps)
                    && with_its_pointer(program, load, &is_among(&block.instructions[position..here])).is_some()
                {
                    mistakes.push(Mistake::LoadBeforeStore { load, position });
                }
            }
            if instruction.class.opcode == Op::ControlBarrier {
                last_barrier = Some(here);
            }
            written.extend(written_places(program, instruction).into_iter().map(|place| (here, place)));
        }
    }
    mistakes
}

pub fn hoist(edit: &mut Edit, load: Word, header: Word, block: Word) {
    let program = Program::of(edit.original);
    let moved = with_its_pointer(&program, load, &is_in_loop(&program, header));
    move_to(edit, &moved.unwrap_or_default(), block, end_of(program.graph.block(block)));
}

pub fn move_up(edit: &mut Edit, load: Word, position: usize) {
    let program = Program::of(edit.original);
    let Some(block) = program.block_of(load) else { return };
    let moved = with_its_pointer(&program, load, &is_among(&program.graph.block(block).instructions[position..]));
    move_to(edit, &moved.unwrap_or_default(), block, position);
}

/// Nothing that moves stands before `position` in that block.
fn move_to(edit: &mut Edit, moved: &[&Instruction], block: Word, position: usize) {
    let ids: HashSet<Word> = moved.iter().filter_map(|any| any.result_id).collect();
    edit.blocks().for_each(|block| block.instructions.retain(|any| any.result_id.is_none_or(|id| !ids.contains(&id))));
    edit.block(block).instructions.splice(position..position, moved.iter().copied().cloned());
}

fn is_in_loop(program: &Program, header: Word) -> impl Fn(Word) -> bool {
    move |id| program.block_of(id).is_some_and(|block| program.graph.is_within(block, header))
}

fn is_among(code: &[Instruction]) -> impl Fn(Word) -> bool {
    |id| code.iter().any(|any| any.result_id == Some(id))
}

/// The load, after those instructions of its pointer that come too late. `None` if one of them cannot move.
fn with_its_pointer<'m>(
    program: &Program<'m>,
    load: Word,
    is_late: &impl Fn(Word) -> bool,
) -> Option<Vec<&'m Instruction>> {
    let (mut pending, mut seen, mut moved) = (vec![(load, false)], HashSet::new(), Vec::new());
    while let Some((id, is_ready)) = pending.pop() {
        let instruction = program.definition(id)?;
        if is_ready {
            moved.push(instruction);
        } else if id != load && !only_computes(instruction) {
            return None;
        } else if seen.insert(id) {
            pending.push((id, true));
            pending.extend(id_operands(instruction).filter(|id| is_late(*id)).map(|id| (id, false)));
        }
    }
    Some(moved)
}

fn only_computes(instruction: &Instruction) -> bool {
    use Op::*;
    let opcode = instruction.class.opcode;
    is_access_chain(instruction)
        || is_ptr_access_chain(instruction)
        || matches!(opcode, IAdd | ISub | IMul | UDiv | UMod | BitwiseAnd | BitwiseOr | BitwiseXor | Select)
        || matches!(opcode, ShiftLeftLogical | ShiftRightLogical | CompositeExtract | CopyObject)
        || matches!(opcode, Bitcast | UConvert | SConvert | ConvertUToPtr | ConvertPtrToU)
}

fn loaded_place(program: &Program, instruction: &Instruction) -> Option<(Word, Place)> {
    let pointer = id_operands(instruction).next().filter(|_| instruction.class.opcode == Op::Load)?;
    Some((instruction.result_id?, program.place(pointer)))
}

/// A call writes what its callees do, with its arguments in place of their parameters.
fn written_places(program: &Program, instruction: &Instruction) -> Vec<Place> {
    if instruction.class.opcode != Op::FunctionCall {
        return Vec::from_iter(program.written_by(instruction).map(|pointer| program.place(pointer)));
    }
    let (mut places, mut seen) = (Vec::new(), HashSet::new());
    let mut pending = Vec::from_iter(id_operands(instruction).next());
    while let Some(callee) = pending.pop() {
        let functions = program.module.ir.functions.iter();
        let function = functions.filter(|function| function.def_id() == Some(callee) && seen.insert(callee));
        for inner in function.flat_map(|function| &function.blocks).flat_map(|block| &block.instructions) {
            pending.extend(id_operands(inner).next().filter(|_| inner.class.opcode == Op::FunctionCall));
            places.extend(program.written_by(inner).map(|pointer| program.place(pointer)));
        }
    }
    let is_parameter = |id| program.definition(id).is_none() && program.module.global(id).is_none();
    if places.iter().any(|place| is_parameter(place.root)) {
        let pointers = id_operands(instruction).skip(1).filter(|id| program.pointer(*id).is_some());
        places.extend(pointers.map(|pointer| program.place(pointer)));
    }
    places
}

/// Whether a correct compiler would have to assume that they do. With `is_shared`, a barrier lets the store be
/// another invocation's.
fn may_overlap(program: &Program, one: &Place, other: &Place, is_shared: bool) -> bool {
    let is_aliased = |id| program.module.decoration(id, Decoration::Aliased).is_some();
    let is_one_memory = match (program.slot(one.root), program.slot(other.root)) {
        _ if one.root == other.root => true,
        (Some(slot), Some(other_slot)) => slot == other_slot,
        _ => is_aliased(one.root) && is_aliased(other.root) && program.class(one.root) == program.class(other.root),
    };
    let is_apart = |one: Word, other: Word| match (program.constant(one), program.constant(other)) {
        (Some(one), Some(other)) => one != other,
        _ if one == other || is_shared => false,
        _ => {
            let is_fixed = !depends_on_data(program, one) && !depends_on_data(program, other);
            is_fixed || is_beside(program, one, other) || is_beside(program, other, one)
        }
    };
    let mut common = one.steps.iter().zip(&other.steps).take_while(|(one, other)| one.within == other.within);
    is_one_memory && !common.any(|(one, other)| is_apart(one.index, other.index))
}

/// Whether `one` is `other` plus a constant other than 0.
fn is_beside(program: &Program, one: Word, other: Word) -> bool {
    let sum = program.definition(one).filter(|any| matches!(any.class.opcode, Op::IAdd | Op::ISub | Op::BitwiseXor));
    let ids: Vec<Word> = sum.into_iter().flat_map(id_operands).collect();
    matches!(ids[..], [first, second] if first == other && program.constant(second).is_some_and(|by| by != 0))
}

/// Whether more than constants and built-ins decide the value.
fn depends_on_data(program: &Program, id: Word) -> bool {
    let (mut pending, mut seen) = (vec![id], HashSet::new());
    while let Some(id) = pending.pop() {
        if program.module.global(id).is_some() || !seen.insert(id) {
            continue;
        }
        let Some(instruction) = program.definition(id) else { return true };
        let class =
            id_operands(instruction).next().and_then(|pointer| program.pointer(pointer)).map(|(class, _)| class);
        if only_computes(instruction) {
            pending.extend(id_operands(instruction));
        } else if class != Some(StorageClass::Input) {
            return true;
        }
    }
    false
}
