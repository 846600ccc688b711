//! Sorts instructions into the sections of SPIR-V's logical layout (specification, 2.4).

use crate::text::{self, Instruction, Section};
use std::collections::{HashMap, HashSet};

type Instructions<'a> = Vec<Instruction<'a>>;

#[derive(Default)]
pub struct Sections<'a> {
    /// Capabilities, extensions, imports and the memory model.
    preamble: [Instructions<'a>; 4],
    pub entry_points: Instructions<'a>,
    pub modes: Instructions<'a>,
    /// Strings and sources, names, and `OpModuleProcessed`.
    debug: [Instructions<'a>; 3],
    pub annotations: Instructions<'a>,
    pub globals: Instructions<'a>,
    pub functions: Instructions<'a>,
    /// The lines outside functions, of which a repeat is dropped.
    seen: HashSet<String>,
}

impl<'a> Sections<'a> {
    pub fn add_text(&mut self, assembly: &str) {
        self.add_all(
            text::parse(assembly).into_iter().map(|instruction| -> Instruction<'a> { instruction.into_owned() }),
        );
    }

    pub fn add_all(&mut self, instructions: impl IntoIterator<Item = Instruction<'a>>) {
        // A function may be written inside another.
        let mut open: Vec<Instructions> = Vec::new();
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

    pub fn memory_models(&self) -> &[Instruction<'a>] {
        &self.preamble[3]
    }

    /// The id and the storage class of each global variable.
    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        let variables = self.globals.iter().filter(|global| global.opcode == "OpVariable");
        variables.filter_map(|variable| Some((variable.result.as_deref()?, variable.operand(1))))
    }

    /// Each id that has the decoration, directly or through a group, with the decoration's first operand.
    pub fn decorated(&self, decoration: &str) -> HashMap<&str, &str> {
        let direct = self.annotations.iter().filter(|annotation| annotation.operand(1) == decoration);
        let mut found: HashMap<_, _> =
            direct.map(|annotation| (annotation.operand(0), annotation.operand(2))).collect();
        for group in self.annotations.iter().filter(|annotation| annotation.opcode == "OpGroupDecorate") {
            if let Some(&operand) = found.get(group.operand(0)) {
                found.extend(group.ids().map(|member| (member, operand)));
            }
        }
        found
    }

    /// Takes the instruction, unless it belongs in the open function.
    fn hoist(&mut self, instruction: Instruction<'a>, is_outside: bool) -> Option<Instruction<'a>> {
        let opcode = &*instruction.opcode;
        let is_global_variable = opcode == "OpVariable" && instruction.operand(1) != "Function";
        let section = match Section::of(opcode) {
            Section::Capabilities => &mut self.preamble[0],
            Section::Extensions => &mut self.preamble[1],
            Section::Imports => &mut self.preamble[2],
            Section::MemoryModel => &mut self.preamble[3],
            Section::EntryPoints => &mut self.entry_points,
            Section::ExecutionModes => &mut self.modes,
            Section::Sources => &mut self.debug[0],
            Section::Names => &mut self.debug[1],
            Section::Processes => &mut self.debug[2],
            Section::Annotations => &mut self.annotations,
            Section::Types | Section::Constants | Section::SpecConstants => &mut self.globals,
            Section::Functions if is_outside || is_global_variable => &mut self.globals,
            Section::Functions => return Some(instruction),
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
fn variables_first(function: Instructions) -> Instructions {
    let (variables, mut rest): (Instructions, Instructions) =
        function.into_iter().partition(|any| any.opcode == "OpVariable");
    let start = rest.iter().position(|any| any.opcode == "OpLabel").map_or(0, |label| label + 1);
    rest.splice(start..start, variables);
    rest
}
