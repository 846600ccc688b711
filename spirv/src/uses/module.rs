//! The words that each instruction of a module uses.

use super::{Query, Word};
use crate::opcode::Opcode;
use crate::types::Numeric;
use crate::{EntryPoint, Error, Module, id_operands, words};
use rspirv::dr::{Instruction, Operand};
use spirv::Op;
use std::collections::{BTreeSet, HashMap};

/// All that a [`Query`] needs of a module, as numbers that stay the same within one build.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Uses {
    /// Its capabilities and stages, which hold for each instruction.
    pub whole: Vec<u32>,
    /// The words of each instruction, without repeats.
    pub instructions: BTreeSet<Vec<u32>>,
}

impl Uses {
    /// The validator must have accepted `module`.
    pub fn of(module: &[u32]) -> Result<Self, Error> {
        let loaded = Module::load(module)?;
        let capabilities = loaded.ir.capabilities.iter().filter_map(|declaration| match declaration.operands[..] {
            [Operand::Capability(capability)] => Some(Word::Capability(capability)),
            _ => None,
        });
        let entry_points = loaded.entry_points();
        let stages = entry_points.iter().filter_map(EntryPoint::stage).map(Word::Stage);
        let mut all: BTreeSet<_> = instructions(&loaded).map(|(_, words)| keys(words)).collect();
        // Loading drops debug information.
        let opcodes: BTreeSet<_> = words::instructions(module).filter_map(words::opcode).collect();
        for key in opcodes.into_iter().map(|opcode| Word::Opcode(opcode.into()).key()) {
            if !all.iter().any(|keys| keys.contains(&key)) {
                all.insert(vec![key]);
            }
        }
        Ok(Self { whole: keys(capabilities.chain(stages)), instructions: all })
    }

    pub fn meets(&self, query: &Query) -> bool {
        query.is_met_in(&self.whole, self.instructions.iter().map(Vec::as_slice))
    }
}

impl Query {
    /// For the parts of a [`Uses`] that are stored in another form.
    pub fn is_met_in<'a>(&self, whole: &[u32], mut instructions: impl Iterator<Item = &'a [u32]>) -> bool {
        let wanted: Vec<_> = self.words().iter().map(|word| word.key()).filter(|key| !whole.contains(key)).collect();
        instructions.any(|keys| wanted.iter().all(|key| keys.contains(key)))
    }
}

/// Sorted, and with the scalar of each vector or matrix.
fn keys(words: impl IntoIterator<Item = Word>) -> Vec<u32> {
    let mut keys = Vec::new();
    for word in words {
        keys.push(word.key());
        if let Word::Type(numeric) = word {
            keys.push(Word::Type(Numeric::scalar(numeric.scalar)).key());
        }
    }
    keys.sort_unstable();
    keys.dedup();
    keys
}

/// Each instruction with its opcode first, and then what its result and its operands are made of.
pub fn instructions(module: &Module) -> impl Iterator<Item = (&Instruction, Vec<Word>)> {
    let types = words_of_types(module);
    module.ir.all_inst_iter().map(move |instruction| {
        let mut words = vec![Word::Opcode(module.opcode(instruction))];
        if let Some(wrapper) = wrapper(module, instruction) {
            words.push(Word::Opcode(wrapper.into()));
        }
        for id in instruction.result_id.into_iter().chain(id_operands(instruction)) {
            add(&mut words, types.get(&module.type_of(id).unwrap_or(id)));
        }
        (instruction, words)
    })
}

/// The opcode that the module has, where the instruction is an operand of it.
fn wrapper(module: &Module, instruction: &Instruction) -> Option<Op> {
    let opcode = instruction.class.opcode;
    if let Opcode::Glsl(_) = module.opcode(instruction) {
        return Some(opcode);
    }
    let is_global = instruction.result_id.is_some_and(|id| module.global(id).is_some());
    let declares = opcode.is_type()
        || opcode.is_constant()
        || matches!(opcode, Op::Variable | Op::UntypedVariableKHR | Op::Undef | Op::ExtInst);
    (is_global && !declares).then_some(Op::SpecConstantOp)
}

/// The numeric types and storage classes in each type. A type is declared after its parts.
fn words_of_types(module: &Module) -> HashMap<spirv::Word, Vec<Word>> {
    let mut types = HashMap::<spirv::Word, Vec<Word>>::new();
    for declaration in module.ir.types_global_values.iter().filter(|global| global.class.opcode.is_type()) {
        let Some(id) = declaration.result_id else { continue };
        let mut words = Vec::new();
        if let Some(numeric) = module.numeric(id) {
            words.push(Word::Type(numeric));
        } else {
            if let Some(Operand::StorageClass(class)) = declaration.operands.first() {
                words.push(Word::StorageClass(*class));
            }
            id_operands(declaration).for_each(|part| add(&mut words, types.get(&part)));
        }
        types.insert(id, words);
    }
    types
}

fn add(words: &mut Vec<Word>, more: Option<&Vec<Word>>) {
    for word in more.into_iter().flatten() {
        if !words.contains(word) {
            words.push(*word);
        }
    }
}
