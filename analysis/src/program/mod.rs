//! A module as a whole program: its control flow, and the places in memory that it reaches.

pub mod graph;
pub mod place;

use cts_gen_spirv::{Module, id_operands, literal};
use graph::Graph;
use rspirv::dr::Instruction;
use spirv::{Op, StorageClass, Word};
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

pub struct Program<'m> {
    pub module: &'m Module,
    pub graph: Graph<'m>,
    /// Each instruction of a function body that has a result, with its block's label.
    definitions: HashMap<Word, (&'m Instruction, Word)>,
    live: OnceCell<HashSet<Word>>,
}

impl<'m> Program<'m> {
    pub fn of(module: &'m Module) -> Self {
        let graph = Graph::of(module);
        let mut definitions = HashMap::new();
        for (label, block) in graph.blocks() {
            definitions.extend(block.instructions.iter().filter_map(|any| Some((any.result_id?, (any, label)))));
        }
        Self { module, graph, definitions, live: OnceCell::new() }
    }

    /// `None` for what no block defines: a constant, a module-scope variable or a parameter.
    pub fn definition(&self, id: Word) -> Option<&'m Instruction> {
        self.definitions.get(&id).map(|(instruction, _)| *instruction)
    }

    pub fn block_of(&self, id: Word) -> Option<Word> {
        self.definitions.get(&id).map(|(_, label)| *label)
    }

    /// The value of an integer that specialization cannot change.
    pub fn constant(&self, id: Word) -> Option<u64> {
        let constant = self.module.global(id)?;
        match constant.class.opcode {
            Op::Constant => literal(constant.operands.first()?),
            Op::ConstantNull => Some(0),
            _ => None,
        }
    }

    /// The storage class and the pointee's type, if `id` is a pointer.
    pub fn pointer(&self, id: Word) -> Option<(StorageClass, Word)> {
        self.module.pointer(self.module.type_of(id)?)
    }

    /// The opcode that declares a type, a constant or a module-scope variable.
    pub fn kind(&self, id: Word) -> Option<Op> {
        self.module.global(id).map(|declaration| declaration.class.opcode)
    }

    /// The members of a struct type, or the one element type of an array, a matrix or a vector.
    pub fn parts(&self, type_id: Word) -> Vec<Word> {
        let Some(declaration) = self.module.global(type_id) else { return Vec::new() };
        match declaration.class.opcode {
            Op::TypeStruct => id_operands(declaration).collect(),
            Op::TypeArray | Op::TypeRuntimeArray | Op::TypeMatrix | Op::TypeVector => {
                id_operands(declaration).take(1).collect()
            }
            _ => Vec::new(),
        }
    }

    /// These types, and all that they hold.
    pub fn types_within(&self, types: impl IntoIterator<Item = Word>) -> HashSet<Word> {
        let (mut pending, mut found) = (Vec::from_iter(types), HashSet::new());
        while let Some(type_id) = pending.pop() {
            if found.insert(type_id) {
                pending.extend(self.parts(type_id));
            }
        }
        found
    }

    /// The module-scope variables.
    pub fn variables(&self) -> impl Iterator<Item = Word> + use<'m> {
        let globals = self.module.ir.types_global_values.iter();
        globals.filter(|global| global.class.opcode == Op::Variable).filter_map(|variable| variable.result_id)
    }

    /// Whether the value can reach a branch, a store or another effect.
    pub fn is_live(&self, id: Word) -> bool {
        let find = || {
            let has_effect = |any: &&Instruction| {
                any.result_id.is_none() || any.class.opcode == Op::FunctionCall || self.written_by(any).is_some()
            };
            let mut pending: Vec<Word> = self.module.code().filter(has_effect).flat_map(id_operands).collect();
            let mut live = HashSet::new();
            while let Some(id) = pending.pop() {
                if live.insert(id) {
                    pending.extend(self.definition(id).into_iter().flat_map(id_operands));
                }
            }
            live
        };
        self.live.get_or_init(find).contains(&id)
    }
}
