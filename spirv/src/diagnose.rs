//! Words for the refusals of Khronos' tools, which often blame the token after the one at fault.

use crate::opcode::Opcode;
use crate::text::{self, Names};
use crate::tools::Refusal;
use cts_gen_input::lookalike::Lookalike;
use cts_gen_input::{Error, Place};
use std::collections::HashSet;
use std::ops::Range;

pub fn unassembled(text: &str, refusal: &Refusal) -> Error {
    let (error, token) = odd_token(text).unwrap_or_else(|| as_refused(text, refusal));
    error.note("in the rendered module", &Place::start_of("module", text).at(token))
}

/// The assembler takes these for one more operand of the instruction before.
fn odd_token(text: &str) -> Option<(Error, Range<usize>)> {
    let mut previous = "";
    for token in text::tokens(text) {
        let word = &text[token.clone()];
        if let Some(found) = word.chars().find_map(Lookalike::of).filter(|_| !word.starts_with('"')) {
            return Some((Error::new(format!("invalid assembly: `{word}` holds {found}")), token));
        }
        let is_in_wrong_case = || opcodes().any(|opcode| opcode.eq_ignore_ascii_case(word));
        let begins_as_opcode = word.get(..2).is_some_and(|start| start.eq_ignore_ascii_case("op"));
        if !text::is_opcode(word) && (previous == "=" || (begins_as_opcode && is_in_wrong_case())) {
            return Some((
                unknown_opcode(Error::new(format!("invalid assembly: there is no opcode `{word}`")), word),
                token,
            ));
        }
        previous = word;
    }
    None
}

fn as_refused(text: &str, refusal: &Refusal) -> (Error, Range<usize>) {
    let token = text::tokens(text).find(|range| range.end > refusal.index).unwrap_or(text.len()..text.len());
    let word = &text[token.clone()];
    let mut error = Error::new(format!("invalid assembly: {}", refusal.message.trim()));
    if refusal.message.contains("Invalid Opcode name") {
        error = unknown_opcode(error, word);
    } else if refusal.message.contains("Invalid extended instruction name") {
        error = error.suggest(word, glsl_functions());
    }
    (error, token)
}

fn unknown_opcode(error: Error, word: &str) -> Error {
    let name = word.strip_prefix("Op").unwrap_or(word);
    match glsl_functions().find(|function| function.eq_ignore_ascii_case(name)) {
        Some(function) => error.help(format!(
            "`{function}` is a function of GLSL.std.450: write `OpExtInst`, or for instruction.spvasm `extended: true`"
        )),
        None => error.suggest(word, opcodes()),
    }
}

fn opcodes() -> impl Iterator<Item = String> {
    Opcode::all().filter(|opcode| matches!(opcode, Opcode::Core(_))).map(|opcode| opcode.to_string())
}

fn glsl_functions() -> impl Iterator<Item = &'static str> {
    Opcode::all().filter(|opcode| matches!(opcode, Opcode::Glsl(_))).map(Opcode::name)
}

pub fn invalid(text: &str, names: &Names, refusal: &Refusal) -> Error {
    // The validator quotes the instruction with numbers for ids, where the excerpt has the names.
    let cause = refusal.message.lines().filter(|line| !line.starts_with("  ")).collect::<Vec<_>>().join(" ");
    let mut error = Error::new(format!("invalid SPIR-V: {}", names.explain(cause.trim())));
    let instructions = text::parse(text);
    let defined: HashSet<&str> = instructions.iter().filter_map(|any| any.result.as_deref()).collect();
    let undefined = instructions.iter().find_map(|any| Some((any, any.ids().find(|id| !defined.contains(id))?)));
    let mut line = refusal.index.checked_sub(1).and_then(|index| instructions.get(index));
    if let Some((user, id)) = undefined {
        (error, line) = (Error::new(format!("invalid SPIR-V: {id} is not defined")).suggest(id, &defined), Some(user));
    }
    match line {
        Some(line) => error.note("in the rendered module", &Place::start_of("module", text).at(line.range.clone())),
        None => error,
    }
}
