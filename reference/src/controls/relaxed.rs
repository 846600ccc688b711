//! What `RelaxedPrecision` applies to in a module (SPIR-V, "Relaxed Precision").

use cts_gen_spirv::{Module, id_operands, literal};
use rspirv::dr::{Instruction, Operand};
use spirv::{Decoration, Op, Word};
use std::collections::{HashMap, HashSet};

const RELAXED: Decoration = Decoration::RelaxedPrecision;

pub(crate) struct Relaxed {
    /// The values that are relaxed as a whole, and the pointers to such values.
    ids: HashSet<Word>,
    /// The struct and array types that have a relaxed member at any depth.
    types: HashSet<Word>,
}

impl Relaxed {
    /// `None` if nothing has the decoration.
    pub fn of(module: &Module) -> Option<Self> {
        let decoration = Operand::Decoration(RELAXED);
        if !module.ir.annotations.iter().any(|annotation| annotation.operands.contains(&decoration)) {
            return None;
        }
        let mut types = HashSet::new();
        for global in &module.ir.types_global_values {
            let Some(id) = global.result_id else { continue };
            let has = |(member, part)| types.contains(&part) || module.member_decoration(id, member, RELAXED).is_some();
            if matches!(global.class.opcode, Op::TypeStruct | Op::TypeArray) && id_operands(global).enumerate().any(has)
            {
                types.insert(id);
            }
        }
        let all = module.ir.all_inst_iter().filter_map(|any| any.result_id);
        let mut pending: Vec<Word> = all.filter(|id| module.decoration(*id, RELAXED).is_some()).collect();
        pending.extend(module.code().filter(|any| enters_relaxed_member(module, any)).filter_map(|any| any.result_id));
        let (heirs, mut ids) = (heirs(module), HashSet::new());
        while let Some(id) = pending.pop() {
            if ids.insert(id) {
                pending.extend(heirs.get(&id).into_iter().flatten());
            }
        }
        Some(Self { ids, types })
    }

    pub fn has(&self, id: Word) -> bool {
        self.ids.contains(&id)
    }

    pub fn has_member(&self, type_id: Word) -> bool {
        self.types.contains(&type_id)
    }
}

fn is_access_chain(instruction: &Instruction) -> bool {
    use Op::*;
    matches!(instruction.class.opcode, AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain)
}

fn enters_relaxed_member(module: &Module, instruction: &Instruction) -> bool {
    let walk = || {
        let mut operands = id_operands(instruction);
        let (_, mut type_id) = module.pointer(module.type_of(operands.next()?)?)?;
        let has_element = matches!(instruction.class.opcode, Op::PtrAccessChain | Op::InBoundsPtrAccessChain);
        for index in operands.skip(has_element.into()) {
            let (declaration, mut part) = (module.global(type_id)?, 0);
            if declaration.class.opcode == Op::TypeStruct {
                part = literal(module.global(index)?.operands.first()?)? as usize;
                if module.member_decoration(type_id, part, RELAXED).is_some() {
                    return Some(());
                }
            }
            type_id = id_operands(declaration).nth(part)?;
        }
        None
    };
    is_access_chain(instruction) && walk().is_some()
}

/// What is relaxed if an id is: the calls of a function, and the pointers that are made from a pointer.
fn heirs(module: &Module) -> HashMap<Word, Vec<Word>> {
    let is_pointer = |id: &Word| module.type_of(*id).and_then(|id| module.pointer(id)).is_some();
    let parameters: HashMap<Word, &Vec<Instruction>> =
        module.ir.functions.iter().filter_map(|function| Some((function.def_id()?, &function.parameters))).collect();
    let mut heirs = HashMap::<Word, Vec<Word>>::new();
    for instruction in module.code() {
        let mut operands = id_operands(instruction);
        if instruction.class.opcode == Op::FunctionCall {
            let Some(function) = operands.next() else { continue };
            heirs.entry(function).or_default().extend(instruction.result_id);
            for (argument, parameter) in operands.zip(parameters.get(&function).copied().into_iter().flatten()) {
                heirs.entry(argument).or_default().extend(parameter.result_id.filter(is_pointer));
            }
        } else if let Some(result) = instruction.result_id.filter(is_pointer) {
            operands.filter(is_pointer).for_each(|base| heirs.entry(base).or_default().push(result));
        }
    }
    heirs
}
