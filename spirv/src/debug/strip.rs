//! Takes NonSemantic.Shader.DebugInfo.100 out of a module that is being loaded. So no later stage takes a `DebugValue`
//! for a use of its value, and each finds lines in one form.

use crate::words;
use spirv::{Op, Word};
use std::collections::HashMap;

const SET: &[u8] = b"NonSemantic.Shader.DebugInfo.";
const DEBUG_SOURCE: u32 = 35;
const DEBUG_LINE: u32 = 103;
const DEBUG_NO_LINE: u32 = 104;

/// It must see each instruction in turn.
#[derive(Default)]
pub struct Stripper {
    sets: Vec<Word>,
    /// The value of each one-word constant, and the `OpString` of each `DebugSource`.
    meanings: HashMap<Word, u32>,
}

impl Stripper {
    /// The words that stand for an instruction of the set, or `None` for any other instruction.
    pub fn replace(&mut self, instruction: &[u32]) -> Option<Vec<u32>> {
        match (words::opcode(instruction)?, instruction) {
            (Op::ExtInstImport, [_, id, name @ ..]) => {
                let name: Vec<u8> = name.iter().flat_map(|word| word.to_le_bytes()).collect();
                self.sets.extend(name.starts_with(SET).then_some(id));
            }
            (Op::Constant, [_, _, id, value]) if !self.sets.is_empty() => drop(self.meanings.insert(*id, *value)),
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, [_, _, id, set, rest @ ..]) if self.sets.contains(set) => {
                return Some(self.line(*id, rest).unwrap_or_default());
            }
            _ => {}
        }
        None
    }

    /// The `OpLine` or `OpNoLine` that says the same. `operands` begins with the instruction's number.
    fn line(&mut self, id: Word, operands: &[u32]) -> Option<Vec<u32>> {
        match operands {
            [DEBUG_SOURCE, file, ..] => {
                self.meanings.insert(id, *file);
                None
            }
            [DEBUG_LINE, source, line, _, column, _] => {
                let [file, line, column] = [source, line, column].map(|id| self.meanings.get(id).copied());
                Some(vec![4 << 16 | Op::Line as u32, file?, line?, column?])
            }
            [DEBUG_NO_LINE] => Some(vec![1 << 16 | Op::NoLine as u32]),
            _ => None,
        }
    }
}
