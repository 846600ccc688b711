//! The literals of bfloat16 constants. SPIRV-Tools 2025.3 reads them as if they were f16 and prints none, so they pass
//! through it as raw words, such as `!0x3f80`.

use crate::text::{self, Instruction};
use crate::words;
use cts_gen_input::{Error, Result};
use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;
use std::borrow::Cow;
use std::collections::HashSet;

const ENCODING: &str = "BFloat16KHR";

pub fn raw(bits: u64) -> String {
    format!("!{bits:#06x}")
}

/// The text with the literals that `new` gives, from each constant and its number among the instructions.
fn with_literals(text: &str, new: impl Fn(&Instruction, usize) -> Result<String>) -> Result<Cow<'_, str>> {
    if !text.contains(ENCODING) {
        return Ok(text.into());
    }
    let instructions = text::parse(text);
    let declarations = instructions.iter().filter(|any| any.opcode == "OpTypeFloat" && any.operand(1) == ENCODING);
    let types: HashSet<&str> = declarations.filter_map(|declaration| declaration.result.as_deref()).collect();
    let mut changed = text.to_owned();
    for (number, any) in instructions.iter().enumerate().rev() {
        let is_constant = matches!(&*any.opcode, "OpConstant" | "OpSpecConstant") && any.operands.len() <= 2;
        if is_constant && types.contains(any.operand(0)) && !any.operand(1).starts_with('!') {
            let space = if any.operand(1).is_empty() { " " } else { "" };
            let literal = any.range.end - any.operand(1).len()..any.range.end;
            changed.replace_range(literal, &format!("{space}{}", new(any, number)?));
        }
    }
    Ok(changed.into())
}

pub fn for_the_assembler(text: &str) -> Result<Cow<'_, str>> {
    with_literals(text, |constant, _| {
        let bits = Scalar::Float(FloatFormat::BF16).parse(constant.operand(1));
        bits.map(raw).map_err(|error| Error::new(format!("{}: {error}", constant.result.as_deref().unwrap_or(""))))
    })
}

/// `text` is the disassembly of `module`.
pub fn from_the_disassembler(text: String, module: &[u32]) -> String {
    let last_words: Vec<u32> =
        words::instructions(module).map(|instruction| instruction[instruction.len() - 1]).collect();
    let mended = with_literals(&text, |_, number| Ok(raw(last_words.get(number).copied().unwrap_or(0).into())));
    mended.map(Cow::into_owned).unwrap_or(text)
}
