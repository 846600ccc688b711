//! Adds debug information to a module's text, wherever it is legal. It changes no result.
//!
//! A line number is that of the instruction in the text without it.

mod non_semantic;
mod strip;
mod types;
mod writer;

pub(crate) use strip::Stripper;

use crate::text::{self, Instruction, Section};
use cts_gen_model::Version;
use non_semantic::follows_merge;
use std::collections::HashSet;
use writer::quoted_name;

/// One instruction in this many has no line.
const WITHOUT_LINE: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugInfo {
    None,
    /// `OpLine`, `OpNoLine`, `OpName` and `OpMemberName`.
    Lines,
    /// Those, and NonSemantic.Shader.DebugInfo.100.
    Full,
}

impl DebugInfo {
    pub const NAMED: [(&str, Self); 3] = [("none", Self::None), ("lines", Self::Lines), ("full", Self::Full)];

    /// `assembly` is a whole module.
    pub fn add(self, assembly: String, version: Version) -> String {
        if self == Self::None {
            return assembly;
        }
        let module = text::parse(&assembly);
        let lines = line_numbers(&assembly, &module);
        let mut prefix = "%debug_".to_owned();
        while assembly.contains(&prefix) {
            prefix.push('_');
        }
        let file = format!("{prefix}file");
        let mut header = vec![(Section::Sources, format!("{file} = OpString \"module.spvasm\"\n"))];
        header.push((Section::Names, names(&module)));
        let mut before = vec![String::new(); module.len()];
        if self == Self::Full {
            if version < Version(1, 6) && !assembly.contains("\"SPV_KHR_non_semantic_info\"") {
                header.push((Section::Extensions, "OpExtension \"SPV_KHR_non_semantic_info\"\n".into()));
            }
            header.extend(non_semantic::describe(&module, &lines, &prefix, &mut before));
        }
        header.sort_by_key(|(section, _)| *section);

        // The validation layer's optimizer would end a global's OpLine with a DebugNoLine, and then blame the module.
        let (lines_globals, mut is_in_code) = (self == Self::Lines, false);
        let (mut header, mut written) = (header.into_iter().peekable(), String::new());
        for (index, instruction) in module.iter().enumerate() {
            let section = Section::of(&instruction.opcode);
            let mut added = String::new();
            while let Some((_, text)) = header.next_if(|(own, _)| *own <= section) {
                added += &text;
            }
            added += &before[index];
            is_in_code |= instruction.opcode == "OpFunction";
            if (is_in_code || (lines_globals && section > Section::Annotations)) && may_have_line(&module, index) {
                added += &match index % WITHOUT_LINE {
                    0 if !["OpLabel", "OpFunction"].contains(&&*instruction.opcode) => "OpNoLine".into(),
                    _ => format!("OpLine {file} {} 1", lines[index]),
                };
            }
            text::parse(&added).iter().chain([instruction]).for_each(|any| any.write(&mut written));
        }
        written
    }
}

fn line_numbers(assembly: &str, module: &[Instruction]) -> Vec<usize> {
    let ends: Vec<usize> = assembly.match_indices('\n').map(|(offset, _)| offset).collect();
    module.iter().map(|any| ends.partition_point(|end| *end < any.range.start) + 1).collect()
}

/// A parameter follows its function at once, a branch its merge instruction, and nothing follows a block but a label.
fn may_have_line(module: &[Instruction], index: usize) -> bool {
    !follows_merge(module, index) && !["OpFunctionParameter", "OpFunctionEnd"].contains(&&*module[index].opcode)
}

/// Names each id and member for which the module has no name.
fn names(module: &[Instruction]) -> String {
    let named = module.iter().filter(|any| Section::of(&any.opcode) == Section::Names);
    let named: HashSet<(&str, &str)> = named.map(|any| (&*any.opcode, any.operand(0))).collect();
    // The validation layer never ends on an OpMemberName beside a decoration group.
    let has_groups = module.iter().any(|any| any.opcode == "OpDecorationGroup");
    let mut names = String::new();
    // The validator takes a name for a use, which a value of a type that is only for storage may not have.
    let mut narrow = HashSet::new();
    for instruction in module {
        let Some(id) = instruction.result.as_deref() else { continue };
        let first = instruction.operand(0);
        let is_narrow = ["8", "16"].contains(&first) || narrow.contains(first);
        if is_narrow && Section::of(&instruction.opcode) == Section::Types {
            narrow.insert(id);
        }
        if !is_narrow && !named.contains(&("OpName", id)) {
            names += &format!("OpName {id} {}\n", quoted_name(id));
        }
        if instruction.opcode == "OpTypeStruct" && !has_groups && !named.contains(&("OpMemberName", id)) {
            let members = 0..instruction.operands.len();
            names.extend(members.map(|member| format!("OpMemberName {id} {member} \"member_{member}\"\n")));
        }
    }
    names
}
