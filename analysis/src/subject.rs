//! The instructions that a module tests, and where their operands come from.

use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::opcode::{Domain, Opcode, Role, Row};
use cts_gen_spirv::{Module, id_operands};
use rspirv::dr::{Instruction, Operand};
use spirv::{GroupOperation, Op, StorageClass, Word};
use std::collections::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Source {
    /// No operand is known at compile time.
    Buffer,
    Constant,
    /// Some operands are constants, and some are not.
    Mixed,
    SpecConstantOp,
}

#[derive(Clone, Debug)]
pub struct Subject<'m> {
    pub instruction: &'m Instruction,
    pub opcode: Opcode,
    pub source: Source,
    /// The operands that are values, without the instruction set, scopes, literals and cluster sizes.
    pub operands: Vec<Word>,
}

/// What a value depends on, from the least to the most that a compiler cannot know.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Constant,
    BuiltIn,
    Memory,
}

impl Source {
    pub const ALL: [Self; 4] = [Self::Buffer, Self::Constant, Self::Mixed, Self::SpecConstantOp];

    pub fn name(self) -> &'static str {
        ["buffer", "constant", "mixed", "spec_constant_op"][self as usize]
    }
}

impl<'m> Subject<'m> {
    /// With nothing known of its operands.
    pub fn bare(module: &Module, instruction: &'m Instruction) -> Self {
        Self { instruction, opcode: module.opcode(instruction), source: Source::Buffer, operands: Vec::new() }
    }

    pub fn roles(&self) -> &'static [Role] {
        self.opcode.row().map_or(&[], |row| row.operands)
    }

    /// The place among its operands of the first that is not a condition or a pointer.
    pub fn first_value(&self) -> usize {
        usize::from(matches!(self.roles().first(), Some(Role::Condition | Role::Pointer)))
    }

    pub fn result(&self, module: &Module) -> Option<Scalar> {
        module.scalar(self.instruction.result_type?)
    }

    pub fn operand(&self, module: &Module, index: usize) -> Option<Scalar> {
        let type_id = module.type_of(*self.operands.get(index)?)?;
        module.scalar(module.pointer(type_id).map_or(type_id, |(_, pointee)| pointee))
    }

    pub fn group_operation(&self) -> Option<GroupOperation> {
        self.instruction.operands.iter().find_map(|operand| match operand {
            Operand::GroupOperation(operation) => Some(*operation),
            _ => None,
        })
    }

    /// The cluster size or the direction of a subgroup operation.
    pub fn setting(&self) -> Option<Word> {
        id_operands(self.instruction).zip(self.roles()).find_map(|(id, role)| (*role == Role::Setting).then_some(id))
    }

    /// The type that the instruction works on: mostly that of its first operand.
    pub fn scalar(&self, module: &Module) -> Option<Scalar> {
        self.operand(module, usize::from(self.roles().first() == Some(&Role::Condition))).or(self.result(module))
    }
}

/// The instructions that compute on a case's values. Those that only find a row, or keep a bool in a u32, are left out.
pub fn subjects(module: &Module) -> Vec<Subject<'_>> {
    let (mut origins, mut found) = (HashMap::<Word, Origin>::new(), Vec::new());
    let globals = module.ir.types_global_values.iter().filter(|global| !global.class.opcode.is_type());
    for (instruction, is_global) in globals.map(|global| (global, true)).chain(module.code().map(|code| (code, false)))
    {
        let opcode = module.opcode(instruction);
        let ids = instruction
            .operands
            .iter()
            .filter_map(|operand| if let Operand::IdRef(id) = operand { Some(*id) } else { None });
        let mut operands: Vec<Word> = ids.filter(|id| module.type_of(*id).is_some()).collect();
        let across = opcode.row().filter(|row| row.family.domain() == Domain::Subgroup);
        operands.truncate(across.map_or(usize::MAX, Row::data_operands));
        // What is not yet known is a parameter, or comes round a loop.
        let of_operands: Vec<Origin> =
            operands.iter().map(|id| origins.get(id).copied().unwrap_or(Origin::Memory)).collect();
        let origin = match (instruction.class.opcode, instruction.operands.first()) {
            (Op::Variable, Some(Operand::StorageClass(StorageClass::Input))) => Origin::BuiltIn,
            (Op::Variable | Op::Phi, _) => Origin::Memory,
            _ => of_operands.iter().copied().max().unwrap_or(Origin::Constant),
        };
        // Whatever its operands, a subgroup operation's result depends on the lanes.
        origins.extend(instruction.result_id.map(|id| (id, if across.is_some() { Origin::Memory } else { origin })));
        let source = match origin {
            Origin::BuiltIn if across.is_some() => Source::Buffer,
            Origin::BuiltIn => continue,
            _ if operands.is_empty() && across.is_none()
                || instruction.class.opcode.is_constant()
                || keeps_a_bool(module, instruction, &operands) =>
            {
                continue;
            }
            Origin::Constant if is_global => Source::SpecConstantOp,
            Origin::Constant => Source::Constant,
            Origin::Memory if of_operands.contains(&Origin::Constant) => Source::Mixed,
            Origin::Memory => Source::Buffer,
        };
        found.push(Subject { instruction, opcode, source, operands });
    }
    found
}

/// `x != 0` or `c ? 1 : 0` in u32, where the 0 is the very constant that indexes the buffers.
fn keeps_a_bool(module: &Module, instruction: &Instruction, operands: &[Word]) -> bool {
    let first_index = || {
        let chain = module.code().find(|other| other.class.opcode == Op::AccessChain)?;
        chain.operands.get(1)?.id_ref_any()
    };
    let is_index = |id: Word| Some(id) == first_index();
    let Some(&last) = operands.last() else { return false };
    let is_splat_of_index = || {
        module
            .global(last)
            .is_some_and(|constant| constant.operands.first().and_then(Operand::id_ref_any).is_some_and(is_index))
    };
    matches!(instruction.class.opcode, Op::INotEqual | Op::Select) && (is_index(last) || is_splat_of_index())
}
