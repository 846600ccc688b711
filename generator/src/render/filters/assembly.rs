//! Filters that rewrite assembly.

use cts_gen_spirv::text::{self, Instruction, Section};
use std::collections::HashSet;
use tera::{Kwargs, State, Tera, TeraResult};

pub fn register(tera: &mut Tera) {
    tera.register_filter("copy", copy);
    tera.register_filter("spec_constant_ops", spec_constant_ops);
    tera.register_filter("decorate", decorate);
}

/// Assembly in which each id that it defines ends in `suffix`, and each id of `from` is replaced by that of `to`.
fn copy(text: &str, arguments: Kwargs, _: &State) -> TeraResult<String> {
    let suffix = arguments.must_get::<&str>("suffix")?;
    let ids = |name| arguments.get::<Vec<String>>(name).map(Option::unwrap_or_default);
    let (from, to) = (ids("from")?, ids("to")?);
    let words: Vec<&str> = text::tokens(text).map(|range| &text[range]).collect();
    let defined: HashSet<&str> = words.windows(2).filter(|pair| pair[1] == "=").map(|pair| pair[0]).collect();
    let mut copied = String::new();
    for word in words {
        match from.iter().zip(&to).find(|(id, _)| *id == word) {
            Some((_, replacement)) => copied.extend([replacement, " "]),
            None => copied.extend([word, if defined.contains(word) { suffix } else { "" }, " "]),
        }
    }
    Ok(copied)
}

/// Turns each instruction into the `OpSpecConstantOp` that does the same.
fn spec_constant_ops(text: &str, _: Kwargs, _: &State) -> String {
    let mut converted = String::new();
    for mut instruction in text::parse(text) {
        if instruction.opcode == "OpCompositeConstruct" {
            instruction.opcode = "OpSpecConstantComposite".into();
        } else if computes(&instruction) {
            let opcode = std::mem::replace(&mut instruction.opcode, "OpSpecConstantOp".into());
            instruction.operands.insert(1, opcode.trim_start_matches("Op").to_owned().into());
        }
        instruction.write(&mut converted);
    }
    converted
}

/// Gives the decoration `with` to the result of each instruction.
fn decorate(text: &str, arguments: Kwargs, _: &State) -> TeraResult<String> {
    let decoration = arguments.must_get::<&str>("with")?;
    let results = text::parse(text).into_iter().filter(computes).filter_map(|instruction| instruction.result);
    Ok(results.fold(text.to_owned(), |text, result| text + &format!("\nOpDecorate {result} {decoration}")))
}

fn computes(instruction: &Instruction) -> bool {
    instruction.result.is_some()
        && !instruction.operands.is_empty()
        && !Section::of(&instruction.opcode).is_declaration()
}
