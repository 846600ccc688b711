//! A module as words, which may yet prove invalid.

use spirv::Op;

pub const HEADER_WORDS: usize = 5;

/// The words of each instruction. A wrong length gives a short one.
pub fn instructions(module: &[u32]) -> impl Iterator<Item = &[u32]> {
    let mut rest = module.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || {
        let length = (*rest.first()? as usize >> 16).clamp(1, rest.len());
        rest.split_off(..length)
    })
}

pub fn opcode(instruction: &[u32]) -> Option<Op> {
    Op::from_u32(instruction.first()? & 0xffff)
}

/// The literal string that the words begin with. What is not UTF-8 is replaced.
pub fn string(words: &[u32]) -> String {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|byte| *byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The names in the module's `OpExtension`s.
pub fn extensions(module: &[u32]) -> Vec<String> {
    let name = |instruction: &[u32]| string(&instruction[1..]);
    instructions(module).filter(|instruction| opcode(instruction) == Some(Op::Extension)).map(name).collect()
}
