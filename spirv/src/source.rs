//! Where an instruction comes from, for messages.

use crate::module::{Module, id_operands, literal};
use rspirv::dr::{Instruction, Operand};
use spirv::{Op, Word};

impl Module {
    /// One of the module's own instructions, by its id or else its first operand, and by its source line.
    pub fn describe(&self, instruction: &Instruction) -> String {
        let opcode = self.opcode(instruction);
        let name = match (instruction.result_id, id_operands(instruction).next()) {
            (Some(id), _) => format!("{opcode} at %{id}"),
            (None, Some(pointer)) => format!("{opcode} to %{pointer}"),
            (None, None) => opcode.to_string(),
        };
        self.source_line(instruction).map_or(name.clone(), |line| format!("{name} ({line})"))
    }

    /// `file:line`, from the `OpLine` before it in its block. Loading has turned each `DebugLine` into one.
    pub fn source_line(&self, instruction: &Instruction) -> Option<String> {
        let mut blocks = self.ir.functions.iter().flat_map(|function| &function.blocks);
        let block =
            blocks.find(|block| block.instructions.as_ptr_range().contains(&std::ptr::from_ref(instruction)))?;
        let before = block.instructions.iter().rev().skip_while(|any| !std::ptr::eq(*any, instruction));
        for any in before {
            let (file, line) = match any.class.opcode {
                Op::Line => (id_operands(any).next()?, literal(any.operands.get(1)?)?),
                Op::NoLine => return None,
                _ => continue,
            };
            let string = self.ir.debug_string_source.iter().find(|string| string.result_id == Some(file))?;
            let Some(Operand::LiteralString(file)) = string.operands.first() else { return None };
            return Some(format!("{file}:{line}"));
        }
        None
    }

    /// What `OpName` calls an id, or `OpMemberName` one of its members, unless that is nothing.
    pub fn debug_name(&self, id: Word, member: Option<usize>) -> Option<&str> {
        self.ir.debug_names.iter().find_map(|any| {
            let (number, name) = match &any.operands[..] {
                [Operand::IdRef(target), Operand::LiteralString(name)] if *target == id => (None, name),
                [Operand::IdRef(target), number, Operand::LiteralString(name)] if *target == id => {
                    (literal(number), name)
                }
                _ => return None,
            };
            (number == member.map(|member| member as u64) && !name.is_empty()).then_some(name.as_str())
        })
    }
}
