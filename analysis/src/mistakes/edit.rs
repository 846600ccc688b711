//! A copy of a module that is being changed.

use cts_gen_spirv::Module;
use rspirv::dr::{self, Block, Instruction, Operand};
use spirv::{Op, StorageClass, Word};

pub struct Edit<'m> {
    pub original: &'m Module,
    pub ir: dr::Module,
    last_id: Word,
}

pub fn load(type_id: Word, id: Word, pointer: Word) -> Instruction {
    Instruction::new(Op::Load, Some(type_id), Some(id), vec![Operand::IdRef(pointer)])
}

pub fn store(pointer: Word, value: Word) -> Instruction {
    Instruction::new(Op::Store, None, None, vec![Operand::IdRef(pointer), Operand::IdRef(value)])
}

impl<'m> Edit<'m> {
    pub fn of(original: &'m Module) -> Self {
        let last_id = original.ir.all_inst_iter().filter_map(|any| any.result_id).max().unwrap_or(0);
        Self { original, ir: original.ir.clone(), last_id }
    }

    pub fn finish(mut self) -> Module {
        if let Some(header) = &mut self.ir.header {
            header.bound = header.bound.max(self.last_id + 1);
        }
        Module::new(self.ir)
    }

    pub fn new_id(&mut self) -> Word {
        self.last_id += 1;
        self.last_id
    }

    pub fn blocks(&mut self) -> impl Iterator<Item = &mut Block> {
        self.ir.functions.iter_mut().flat_map(|function| &mut function.blocks)
    }

    pub fn block(&mut self, label: Word) -> &mut Block {
        self.blocks().find(|block| block.label_id() == Some(label)).expect("a mistake names a block of its module")
    }

    /// The id of this type or constant, which is declared if the module lacks it.
    pub fn declare(&mut self, opcode: Op, type_id: Option<Word>, operands: Vec<Operand>) -> Word {
        let mut globals = self.ir.types_global_values.iter();
        let equal =
            globals.find(|any| any.class.opcode == opcode && any.result_type == type_id && any.operands == operands);
        equal.and_then(|global| global.result_id).unwrap_or_else(|| {
            let id = self.new_id();
            self.ir.types_global_values.push(Instruction::new(opcode, type_id, Some(id), operands));
            id
        })
    }

    /// An `OpVariable`, for the caller to put in its place.
    pub fn variable(&mut self, id: Word, class: StorageClass, pointee: Word) -> Instruction {
        let pointer = self.declare(Op::TypePointer, None, vec![class.into(), Operand::IdRef(pointee)]);
        Instruction::new(Op::Variable, Some(pointer), Some(id), vec![class.into()])
    }
}
