//! From words to rspirv's form of a module, round the places where rspirv refuses valid SPIR-V.

use crate::Error;
use crate::debug::Stripper;
use crate::words::{self, HEADER_WORDS};
use rspirv::binary::{Consumer, ParseAction};
use rspirv::dr::{self, Instruction, Operand};
use spirv::{Op, Word};

pub fn load(words: &[u32]) -> Result<dr::Module, Error> {
    let (readable, byte_floats) = readable(words);
    let mut loader = Loader::default();
    rspirv::binary::parse_words(readable, &mut loader)
        .map_err(|error| Error::Invalid(format!("cannot load the module: {error}")))?;
    let mut ir = loader.inner.module();
    ir.execution_modes.extend(loader.mode_ids);
    ir.types_global_values = loader.globals;
    for global in &mut ir.types_global_values {
        if global.result_id.is_some_and(|id| byte_floats.contains(&id)) {
            global.operands[0] = Operand::LiteralBit32(8);
        }
    }
    Ok(ir)
}

/// The words as rspirv can parse them, and the ids of the 8-bit float types, which now claim 16 bits.
fn readable(words: &[u32]) -> (Vec<u32>, Vec<Word>) {
    let mut readable = words[..words.len().min(HEADER_WORDS)].to_vec();
    let mut byte_floats = Vec::new();
    let mut debug_info = Stripper::default();
    for instruction in words::instructions(words) {
        if let Some(replacement) = debug_info.replace(instruction) {
            readable.extend(replacement);
            continue;
        }
        match (words::opcode(instruction), instruction) {
            // It parses only one literal in an OpSpecConstantOp, so that becomes the operation which it names.
            (Some(Op::SpecConstantOp), [first, result_type, id, opcode, operands @ ..]) => {
                let length = (first >> 16) - 1;
                readable.extend([length << 16 | opcode & 0xffff, *result_type, *id]);
                readable.extend(operands);
            }
            // It refuses their constants.
            (Some(Op::TypeFloat), [first, id, 8, encoding]) => {
                readable.extend([*first, *id, 16, *encoding]);
                byte_floats.push(*id);
            }
            _ => readable.extend(instruction),
        }
    }
    (readable, byte_floats)
}

/// rspirv's loader, but for the instructions outside functions that it refuses.
#[derive(Default)]
struct Loader {
    inner: dr::Loader,
    in_function: bool,
    mode_ids: Vec<Instruction>,
    globals: Vec<Instruction>,
}

impl Consumer for Loader {
    fn initialize(&mut self) -> ParseAction {
        self.inner.initialize()
    }

    fn finalize(&mut self) -> ParseAction {
        self.inner.finalize()
    }

    fn consume_header(&mut self, header: dr::ModuleHeader) -> ParseAction {
        self.inner.consume_header(header)
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        let opcode = instruction.class.opcode;
        self.in_function = opcode == Op::Function || self.in_function && opcode != Op::FunctionEnd;
        if opcode == Op::ExecutionModeId {
            self.mode_ids.push(instruction);
        } else if !self.in_function && (opcode.is_type() || instruction.result_type.is_some()) {
            self.globals.push(instruction);
        } else {
            return self.inner.consume_instruction(instruction);
        }
        ParseAction::Continue
    }
}
