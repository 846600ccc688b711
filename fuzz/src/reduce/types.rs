//! Makes the structs and arrays of a tree smaller, by putting a u32 in the place of a part that is beside the point.

use crate::tree::{Extent, Index, Kind, Memory, Statement, Tree};
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::types::{Grain, Member, Numeric, Type};

fn word() -> Type {
    Type::Numeric(Numeric::scalar(Scalar::U32))
}

fn members(whole: &Type) -> Vec<Type> {
    if whole.depth() == 0 { Vec::new() } else { whole.parts(Grain::Members).into_iter().map(|part| part.of).collect() }
}

/// The ids of the parts of the memories in use, outer ones first. There is one for each part, but for a u32.
pub fn parts(tree: &Tree) -> Vec<String> {
    let places: Vec<_> = tree.statements().into_iter().flat_map(Statement::places).collect();
    let used = tree.memories.iter().filter(|memory| places.iter().any(|place| place.memory == memory.name));
    let (mut level, mut ids): (Vec<Type>, _) = (used.map(|memory| memory.element.plain()).collect(), Vec::new());
    while !level.is_empty() {
        level = level.iter().flat_map(members).collect();
        ids.extend(level.iter().filter(|part| **part != word()).map(Type::id));
    }
    ids
}

/// The type without the parts of this id. Its `values` go to `kept`, with a zero for each new u32.
fn without(whole: &Type, id: &str, values: &mut dyn Iterator<Item = u64>, kept: &mut Vec<u64>) -> Type {
    let mut part = |own: &Type| {
        if own.plain().id() != id {
            return without(own, id, values, kept);
        }
        values.take(own.leaves()).for_each(drop);
        kept.push(0);
        word()
    };
    match whole {
        Type::Struct(own) => {
            let mut member = |old: &Member| {
                let of = part(&old.of);
                Member { is_row_major: old.is_row_major && of.matrix().is_some(), ..Member::new(of) }
            };
            Type::structure(own.members.iter().map(&mut member).collect())
        }
        Type::Array(own) => Type::array(members(whole).iter().map(part).last().unwrap_or_else(word), own.length, None),
        _ => {
            kept.extend(values.take(whole.leaves()));
            whole.clone()
        }
    }
}

/// `None` if a place leads into such a part. The validator sees to any other use.
pub fn drop_parts(tree: &mut Tree, id: &str) -> Option<()> {
    let shrunk = |whole: &Type| without(whole, id, &mut std::iter::empty(), &mut Vec::new());
    for Memory { element, values, .. } in &mut tree.memories {
        let mut kept = Vec::new();
        values.chunks(element.leaves()).for_each(|own| drop(without(element, id, &mut own.iter().copied(), &mut kept)));
        (*element, *values) = (shrunk(element), kept);
    }
    tree.visit(|statement| {
        let value = match statement {
            Statement::Instruction(own) => own.result.as_mut(),
            Statement::Declare { variable: own, .. } => Some(own),
            Statement::Read { result, .. } | Statement::Load { result, .. } => Some(result),
            _ => None,
        };
        if let Some(Kind::Aggregate(whole)) = value.map(|own| &mut own.kind) {
            *whole = shrunk(whole);
        }
    });
    for place in tree.statements().into_iter().flat_map(Statement::places) {
        let memory = tree.memory(&place.memory);
        let mut steps = place.steps.iter().skip(usize::from(memory.extent != Extent::One));
        let down =
            |at: Type, index: &Index| Some(at.part(if let Index::Literal(number) = index { *number } else { 0 })?.0);
        steps.try_fold(memory.element.clone(), down)?;
    }
    Some(())
}
