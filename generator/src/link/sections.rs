//! Sorts instructions into the sections of SPIR-V's logical layout (specification, 2.4).

use crate::tokens::{self, Instruction};
use std::collections::HashSet;

type Section<'a> = Vec<Instruction<'a>>;

#[derive(Default)]
pub struct Sections<'a> {
    /// Capabilities, extensions, imports and the memory model.
    preamble: [Section<'a>; 4],
    pub entry_points: Section<'a>,
    pub modes: Section<'a>,
    /// Strings and sources, names, and `OpModuleProcessed`.
    debug: [Section<'a>; 3],
    pub annotations: Section<'a>,
    pub globals: Section<'a>,
    pub functions: Section<'a>,
    /// The lines outside functions, of which a repeat is dropped.
    seen: HashSet<String>,
}

/// Whether the opcode declares a type or a constant.
pub fn is_declaration(opcode: &str) -> bool {
    ["OpType", "OpConstant", "OpSpecConstant"].iter().any(|start| opcode.starts_with(start))
}

impl<'a> Sections<'a> {
    pub fn add_text(&mut self, text: &str) {
        self.add_all(
            tokens::parse(text).into_iter().map(|instruction| -> Instruction<'a> { instruction.into_owned() }),
        );
    }

    pub fn add_all(&mut self, instructions: impl IntoIterator<Item = Instruction<'a>>) {
        // A function may be written inside another.
        let mut open: Vec<Section> = Vec::new();
        for instruction in instructions {
            if instruction.opcode == "OpFunction" {
                open.push(Vec::new());
            }
            let Some(instruction) = self.hoist(instruction, open.is_empty()) else { continue };
            let Some(function) = open.last_mut() else { continue };
            let is_end = instruction.opcode == "OpFunctionEnd";
            function.push(instruction);
            if is_end {
                self.functions.extend(open.pop().into_iter().flat_map(variables_first));
            }
        }
        self.functions.extend(open.into_iter().flatten());
    }

    /// Takes the instruction, unless it belongs in the open function.
    fn hoist(&mut self, instruction: Instruction<'a>, is_outside: bool) -> Option<Instruction<'a>> {
        let opcode = &*instruction.opcode;
        let section = match opcode {
            "OpCapability" => &mut self.preamble[0],
            "OpExtension" => &mut self.preamble[1],
            "OpExtInstImport" => &mut self.preamble[2],
            "OpMemoryModel" => &mut self.preamble[3],
            "OpEntryPoint" => &mut self.entry_points,
            "OpExecutionMode" | "OpExecutionModeId" => &mut self.modes,
            "OpString" | "OpSource" | "OpSourceContinued" | "OpSourceExtension" => &mut self.debug[0],
            "OpName" | "OpMemberName" => &mut self.debug[1],
            "OpModuleProcessed" => &mut self.debug[2],
            _ if opcode.contains("Decorat") => &mut self.annotations,
            "OpVariable" if instruction.operand(1) != "Function" => &mut self.globals,
            _ if is_outside || is_declaration(opcode) => &mut self.globals,
            _ => return Some(instruction),
        };
        let may_repeat = opcode.starts_with("OpSource") || opcode.ends_with("Line");
        let line =
            format!("{} {opcode} {}", instruction.result.as_deref().unwrap_or(""), instruction.operands.join(" "));
        if may_repeat || self.seen.insert(line) {
            section.push(instruction);
        }
        None
    }

    pub fn iter(&self) -> impl Iterator<Item = &Instruction<'a>> {
        let header = self.preamble.iter().chain([&self.entry_points, &self.modes]).chain(&self.debug);
        header.chain([&self.annotations, &self.globals, &self.functions]).flatten()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Instruction<'a>> {
        let header = self.preamble.iter_mut().chain([&mut self.entry_points, &mut self.modes]).chain(&mut self.debug);
        header.chain([&mut self.annotations, &mut self.globals, &mut self.functions]).flatten()
    }
}

/// A function's variables must open its first block.
fn variables_first(function: Section) -> Section {
    let (variables, mut rest): (Section, Section) = function.into_iter().partition(|any| any.opcode == "OpVariable");
    let start = rest.iter().position(|any| any.opcode == "OpLabel").map_or(0, |label| label + 1);
    rest.splice(start..start, variables);
    rest
}
