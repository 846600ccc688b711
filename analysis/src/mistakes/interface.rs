//! Values that reach a stage from the wrong place, or are interpolated in the wrong way.

use super::Mistake;
use super::edit::Edit;
use crate::program::Program;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::literal;
use rspirv::dr::{Instruction, Operand};
use spirv::{Decoration, ExecutionModel, Op, StorageClass, Word};

/// Those of inputs. An output in the wrong place has the same effect.
pub fn misrouted(program: &Program) -> Vec<Mistake> {
    let pointees = inputs(program).filter_map(|id| Some(program.pointer(id)?.1));
    let mut targets = program.types_within(pointees);
    targets.extend(inputs(program));
    let mistake = |(annotation, own): (usize, &Instruction)| {
        let target = own.operands.first()?.id_ref_any().filter(|id| targets.contains(id))?;
        let [.., Operand::Decoration(decoration), number] = &own.operands[..] else { return None };
        let number = literal(number)? as u32;
        let wrong = match decoration {
            Decoration::Location => number + 1,
            Decoration::Component if number > 0 => 0,
            _ => return None,
        };
        Some(Mistake::Misrouted { target, annotation, decoration: *decoration, wrong })
    };
    program.module.ir.annotations.iter().enumerate().filter_map(mistake).collect()
}

pub fn misinterpolated(program: &Program) -> Vec<Mistake> {
    let module = program.module;
    let is_fragment = module.entry_points().iter().all(|entry| entry.model == ExecutionModel::Fragment);
    let is_interpolated = |of: &Word| matches!(module.scalar(*of), Some(Scalar::Float(own)) if own.width() <= 32);
    let mut found = Vec::new();
    for variable in inputs(program).filter(|_| is_fragment) {
        let has = |decoration| module.is_decorated_throughout(variable, decoration);
        let within = program.types_within(program.pointer(variable).map(|(_, pointee)| pointee));
        let mut leaves = within.iter().filter(|of| program.parts(**of).is_empty());
        if has(Decoration::BuiltIn) || has(Decoration::PerPrimitiveEXT) || !leaves.all(is_interpolated) {
            continue;
        }
        let toggled = &[Decoration::Flat, Decoration::NoPerspective][..if has(Decoration::Flat) { 1 } else { 2 }];
        found.extend(toggled.iter().map(|&toggled| Mistake::Misinterpolated { variable, toggled }));
    }
    found
}

fn inputs(program: &Program) -> impl Iterator<Item = Word> {
    program.variables().filter(|id| program.class(*id) == Some(StorageClass::Input))
}

pub fn misroute(edit: &mut Edit, annotation: usize, wrong: u32) {
    let operands = &mut edit.ir.annotations[annotation].operands;
    operands.pop();
    operands.push(wrong.into());
}

pub fn toggle(edit: &mut Edit, variable: Word, decoration: Decoration) {
    let own = Instruction::new(Op::Decorate, None, None, vec![Operand::IdRef(variable), decoration.into()]);
    match edit.ir.annotations.iter().position(|any| *any == own) {
        Some(place) => drop(edit.ir.annotations.remove(place)),
        None => edit.ir.annotations.push(own),
    }
}
