//! Which offsets and strides take part in the address of some access. In doubt, one does.

use crate::mistakes::layout::{Placement, shows_layout};
use crate::program::Program;
use crate::program::place::{is_access_chain, is_ptr_access_chain};
use cts_gen_spirv::{id_operands, literal};
use rspirv::dr::Instruction;
use spirv::{Decoration, Op, Word};
use std::collections::HashSet;

/// An index, with the type that it is into. It has a value if it is a constant.
type Path = Vec<(Word, Option<u64>)>;

pub fn used(program: &Program) -> HashSet<Placement> {
    let mut used = HashSet::new();
    for instruction in program.module.code().filter(|any| !is_access_chain(any)) {
        let ids: Vec<Word> = id_operands(instruction).collect();
        for &pointer in &ids {
            let Some((_, pointee)) = program.pointer(pointer).filter(|(class, _)| shows_layout(program, *class)) else {
                continue;
            };
            let steps = program.place(pointer).steps;
            let path: Path = steps.iter().map(|step| (step.within, program.constant(step.index))).collect();
            along(program, &path, &mut used);
            match instruction.class.opcode {
                _ if is_ptr_access_chain(instruction) && program.constant(ids[1]) == Some(0) => {}
                Op::PtrAccessChain | Op::InBoundsPtrAccessChain | Op::PtrDiff => {
                    used.extend(program.module.type_of(pointer).map(Placement::ArrayStride));
                }
                Op::ArrayLength => {
                    let members = program.parts(pointee);
                    used.insert(Placement::Offset(pointee, members.len().saturating_sub(1)));
                    used.extend(members.last().copied().map(Placement::ArrayStride));
                }
                // These pass the pointer on, and whatever uses it then is counted.
                Op::Phi | Op::Select | Op::FunctionCall | Op::ReturnValue | Op::CopyObject | Op::Bitcast => {}
                Op::ConvertPtrToU | Op::PtrEqual | Op::PtrNotEqual | Op::CompositeConstruct | Op::CompositeInsert => {}
                Op::Store if pointer != ids[0] => {}
                _ => {
                    for (further, part) in parts_taken(program, instruction, pointee) {
                        along(program, &further, &mut used);
                        within(program, part, &mut used);
                    }
                }
            }
        }
    }
    used
}

/// The whole pointee, unless it is loaded only for `OpCompositeExtract` to take parts of it.
fn parts_taken(program: &Program, access: &Instruction, pointee: Word) -> Vec<(Path, Word)> {
    let loaded = access.result_id.filter(|_| access.class.opcode == Op::Load && !program.parts(pointee).is_empty());
    let part = |extract: &Instruction| {
        let (mut path, mut current) = (Path::new(), pointee);
        for index in extract.operands.iter().filter_map(literal) {
            path.push((current, Some(index)));
            let parts = program.parts(current);
            current = *parts.get(index as usize).or(parts.first())?;
        }
        (extract.class.opcode == Op::CompositeExtract).then_some((path, current))
    };
    let uses = |id| program.module.code().filter(move |any| id_operands(any).any(|operand| operand == id));
    let parts: Option<Vec<_>> = loaded.and_then(|id| uses(id).map(part).collect());
    parts.filter(|parts| !parts.is_empty()).unwrap_or_else(|| vec![(Path::new(), pointee)])
}

fn along(program: &Program, path: &[(Word, Option<u64>)], used: &mut HashSet<Placement>) {
    for (depth, &(of, index)) in path.iter().enumerate() {
        match (program.kind(of), index) {
            (Some(Op::TypeStruct), Some(member)) => {
                let member = member as usize;
                let mut from_matrix =
                    path[depth + 1..].iter().skip_while(|(of, _)| program.kind(*of) != Some(Op::TypeMatrix));
                let [column, row] =
                    [from_matrix.next(), from_matrix.next()].map(|step| step.and_then(|(_, index)| *index));
                let is_by_row = program.module.member_decoration(of, member, Decoration::RowMajor).is_some();
                used.insert(Placement::Offset(of, member));
                if (if is_by_row { row } else { column }) != Some(0) {
                    used.insert(Placement::MatrixStride(of, member));
                }
                // The diagonal lies in the same place either way.
                if column.is_none() || column != row {
                    used.insert(Placement::RowMajor(of, member));
                }
            }
            (_, Some(0)) => {}
            _ if has_one_element(program, of) => {}
            _ => drop(used.insert(Placement::ArrayStride(of))),
        }
    }
}

fn within(program: &Program, whole: Word, used: &mut HashSet<Placement>) {
    for of in program.types_within([whole]) {
        match program.kind(of) {
            Some(Op::TypeStruct) => {
                (0..program.parts(of).len()).for_each(|member| along(program, &[(of, Some(member as u64))], used))
            }
            Some(Op::TypeArray) if !has_one_element(program, of) => drop(used.insert(Placement::ArrayStride(of))),
            _ => {}
        }
    }
}

fn has_one_element(program: &Program, of: Word) -> bool {
    let array = program.module.global(of).filter(|array| array.class.opcode == Op::TypeArray);
    array.and_then(|array| program.constant(id_operands(array).nth(1)?)) == Some(1)
}
