//! Makes a module of a fragment: assembly without an `OpMemoryModel`, in which anything may stand anywhere.
//!
//! Instructions move to their sections, ids such as `%v3f16` and `%i32_7` are declared on first use, and
//! bindings, interfaces and capabilities are filled in. So the module declares just what it uses.

mod capabilities;
mod implicit;
mod sections;

pub use implicit::{Baked, BakedUse, literal};

use crate::text::{self, Instruction, Section};
use cts_gen_input::{Error, Result};
use cts_gen_model::Version;
use sections::Sections;
use std::collections::{HashMap, HashSet};

/// A fragment's `OpMemoryModel`. That opcode itself marks a whole module, which is taken as it is.
const CHOSEN_MEMORY_MODEL: &str = "OpFragmentMemoryModel";

pub fn is_fragment(assembly: &str) -> bool {
    !text::tokens(assembly).any(|range| &assembly[range] == "OpMemoryModel")
}

/// `error` is why `assembly` is no whole module. It may have been meant as a fragment.
pub fn blame_memory_model(error: Error, assembly: &str) -> Error {
    let advice = format!("a fragment, such as the built-in templates, chooses its model with `{CHOSEN_MEMORY_MODEL}`");
    let mut words = text::tokens(assembly).map(|range| &assembly[range]);
    if words.find(|word| ["OpEntryPoint", "OpMemoryModel"].contains(word)) == Some("OpEntryPoint") {
        let cause = "an `OpMemoryModel` makes the text a whole module, and must then stand before `OpEntryPoint`";
        return Error::new(cause).help(advice);
    }
    let undefined = error.cause().strip_suffix(" is not defined").and_then(|rest| rest.rsplit_once('%'));
    if undefined.is_some_and(|(_, id)| matches!(implicit::declare(id, &Baked::new()), Ok(Some(_)))) {
        return error.help(format!("`OpMemoryModel` makes the text a whole module, which declares every id; {advice}"));
    }
    error
}

/// The module's text. `baked` gives the values of the constants that the case supplies.
pub fn link(fragment: &str, version: Version, baked: &Baked) -> Result<String> {
    let mut sections = Sections::default();
    sections.add_all(text::parse(fragment).into_iter().map(with_real_opcode));
    settle_memory_model(&mut sections)?;
    declare_implicit(&mut sections, baked)?;
    order_globals(&mut sections);
    bind_buffers(&mut sections);
    list_interface(&mut sections, version);
    let needed = capabilities::needed(&sections, version);
    sections.add_text(&needed);
    let mut linked = String::with_capacity(fragment.len() * 2);
    sections.iter().for_each(|instruction| instruction.write(&mut linked));
    Ok(linked)
}

fn with_real_opcode(mut instruction: Instruction) -> Instruction {
    if instruction.opcode == CHOSEN_MEMORY_MODEL {
        instruction.opcode = "OpMemoryModel".into();
    }
    instruction
}

fn settle_memory_model(sections: &mut Sections) -> Result<()> {
    match sections.memory_models() {
        [] => sections.add_text("OpMemoryModel Logical GLSL450"),
        [_] => {}
        [one, other, ..] => {
            let (one, other) = (one.operands.join(" "), other.operands.join(" "));
            return Err(Error::new(format!("the fragment chooses two memory models: `{one}` and `{other}`")));
        }
    }
    Ok(())
}

fn declare_implicit(sections: &mut Sections, baked: &Baked) -> Result<()> {
    let mut known: HashSet<String> = sections.iter().filter_map(|any| any.result.as_deref()).map(Into::into).collect();
    let unknown = sections.iter().flat_map(Instruction::ids).filter(|id| !known.contains(*id));
    let mut pending: std::collections::VecDeque<String> = unknown.map(Into::into).collect();
    while let Some(id) = pending.pop_front() {
        if known.contains(&id) {
            continue;
        }
        // An id that means nothing is left for the validator, whose error shows the line.
        let declaration = implicit::declare(&id[1..], baked).map_err(|cause| Error::new(format!("{id}: {cause}")))?;
        for instruction in text::parse(&declaration.unwrap_or_default()) {
            known.extend(instruction.result.as_deref().map(Into::into));
            pending.extend(instruction.ids().filter(|id| !known.contains(*id)).map(Into::into));
            sections.add_all([instruction.into_owned()]);
        }
        known.insert(id);
    }
    Ok(())
}

/// Puts each declaration after those that it uses, and merges types that SPIR-V allows only once.
fn order_globals(sections: &mut Sections) {
    let globals = &sections.globals;
    let index_of: HashMap<&str, usize> =
        globals.iter().enumerate().filter_map(|(index, global)| Some((global.result.as_deref()?, index))).collect();
    let (mut order, mut visited) = (Vec::new(), vec![false; globals.len()]);
    let mut stack: Vec<(usize, bool)> = (0..globals.len()).rev().map(|index| (index, false)).collect();
    stack.sort_by_key(|(index, _)| std::cmp::Reverse(precedence(&globals[*index].opcode)));
    while let Some((index, is_ready)) = stack.pop() {
        if is_ready {
            order.push(index);
        } else if !std::mem::replace(&mut visited[index], true) {
            stack.push((index, true));
            let used = globals[index].operands.iter().rev().filter_map(|operand| index_of.get(&**operand));
            stack.extend(used.map(|&used| (used, false)));
        }
    }
    let mut unordered = std::mem::take(&mut sections.globals);
    let (mut aliases, mut types) = (HashMap::<String, String>::new(), HashMap::<String, String>::new());
    let rename = |instruction: &mut Instruction, aliases: &HashMap<String, String>| {
        for operand in instruction.operands.iter_mut().filter(|_| !aliases.is_empty()) {
            if let Some(first) = aliases.get(&**operand) {
                *operand = first.clone().into();
            }
        }
    };
    for index in order {
        let mut global = std::mem::take(&mut unordered[index]);
        rename(&mut global, &aliases);
        let unique = ["Void", "Bool", "Int", "Float", "Vector", "Matrix", "Function", "Pointer"];
        if let Some(id) = &global.result
            && global.opcode.strip_prefix("OpType").is_some_and(|kind| unique.contains(&kind))
        {
            let first =
                types.entry(format!("{} {}", global.opcode, global.operands.join(" "))).or_insert(id.to_string());
            if first != id {
                aliases.insert(id.to_string(), first.clone());
                continue;
            }
        }
        sections.globals.push(global);
    }
    sections.iter_mut().for_each(|instruction| rename(instruction, &aliases));
}

/// Any order of uses after declarations is valid. But the validation layer folds an `OpSpecConstantOp` into an equal
/// constant even if that comes later, and then blames the module (VUID-06849). So operations come last.
fn precedence(opcode: &str) -> u8 {
    match Section::of(opcode) {
        Section::Types => 0,
        _ if opcode == "OpSpecConstantOp" => 3,
        Section::Constants | Section::SpecConstants if opcode.ends_with("Composite") => 2,
        Section::Constants | Section::SpecConstants => 1,
        _ => 3,
    }
}

fn variables<'s>(sections: &'s Sections) -> impl Iterator<Item = (&'s str, &'s str)> {
    let variables = sections.globals.iter().filter(|global| global.opcode == "OpVariable");
    variables.filter_map(|variable| Some((variable.result.as_deref()?, variable.operand(1))))
}

/// Buffers without a binding take the free ones of set 0, in order.
fn bind_buffers(sections: &mut Sections) {
    let decorated = |wanted| sections.annotations.iter().filter(move |annotation| annotation.operand(1) == wanted);
    let groups = || sections.annotations.iter().filter(|annotation| annotation.opcode == "OpGroupDecorate");
    let reaches = |target: &str, id: &str| {
        target == id || groups().any(|group| group.operand(0) == target && group.ids().any(|member| member == id))
    };
    let has = |id, wanted| decorated(wanted).any(|annotation| reaches(annotation.operand(0), id));
    let mut free = (0u32..).filter(|number| decorated("Binding").all(|taken| taken.operand(2) != number.to_string()));
    let mut added = String::new();
    for (id, _) in variables(sections).filter(|(_, class)| matches!(*class, "StorageBuffer" | "Uniform")) {
        if !has(id, "DescriptorSet") {
            added += &format!("OpDecorate {id} DescriptorSet 0\n");
        }
        if !has(id, "Binding") {
            added += &format!("OpDecorate {id} Binding {}\n", free.next().unwrap_or(0));
        }
    }
    sections.add_text(&added);
}

/// From SPIR-V 1.4 an entry point lists every global variable, and before that its inputs and outputs.
fn list_interface(sections: &mut Sections, version: Version) {
    let listed =
        variables(sections).filter(|(_, class)| version >= Version(1, 4) || matches!(*class, "Input" | "Output"));
    let interface: Vec<String> = listed.map(|(id, _)| id.to_owned()).collect();
    for entry in sections.entry_points.iter_mut().filter(|entry| entry.operands.len() == 3) {
        entry.operands.extend(interface.iter().map(|id| id.clone().into()));
    }
}
