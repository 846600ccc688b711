//! Describes a module's functions, blocks, variables and values in NonSemantic.Shader.DebugInfo.100.
//!
//! SPV_KHR_non_semantic_info keeps its instructions from standing before a block's phis and variables, and after its
//! merge instruction.

use super::types::Types;
use super::writer::Writer;
use crate::text::{Instruction, Section};

/// One instruction in this many is outside every scope, and another has no line.
const GAPS: usize = 7;

struct Describer<'a> {
    module: &'a [Instruction<'a>],
    lines: &'a [usize],
    writer: Writer<'a>,
    types: Types<'a>,
    source: String,
    unit: String,
    /// The empty `DebugExpression`.
    expression: String,
    /// The `DebugFunction`, and the innermost scope.
    function: String,
    scope: String,
    /// What waits for the next place where it is legal.
    pending: String,
}

/// Adds to what stands `before` each instruction, and gives what the module's first sections need.
pub fn describe(
    module: &[Instruction],
    lines: &[usize],
    prefix: &str,
    before: &mut [String],
) -> [(Section, String); 2] {
    let mut writer = Writer::new(module, prefix);
    let source = writer.global(&format!("DebugSource {prefix}file"));
    // Version 1, DWARF 4, and an unknown language.
    let unit = writer.global(&format!("DebugCompilationUnit 1 4 {source} 0"));
    let expression = writer.global("DebugExpression");
    let types = Types::of(module, lines, &source, &unit, &mut writer);
    let (function, scope, pending) = Default::default();
    let mut describer = Describer { module, lines, writer, types, source, unit, expression, function, scope, pending };
    if let Some(code) = module.iter().position(|any| any.opcode == "OpFunction") {
        (0..code).for_each(|index| describer.global_variable(index));
        for (index, before) in before.iter_mut().enumerate().skip(code) {
            *before += &describer.lead_in(index);
            describer.see(index);
        }
        before[code] += &describer.writer.declarations();
    }
    [(Section::Imports, describer.writer.import()), (Section::Sources, describer.writer.strings)]
}

pub fn follows_merge(module: &[Instruction], index: usize) -> bool {
    index > 0 && ["OpSelectionMerge", "OpLoopMerge"].contains(&&*module[index - 1].opcode)
}

impl Describer<'_> {
    /// The source, line and column of an instruction.
    fn place(&self, index: usize) -> String {
        format!("{} {} 1", self.source, self.lines[index])
    }

    fn global_variable(&mut self, index: usize) {
        let variable = &self.module[index];
        let of = self.types.pointee(variable.operand(0)).filter(|_| variable.opcode == "OpVariable");
        let (Some(id), Some(of)) = (&variable.result, of) else { return };
        let (name, place) = (self.writer.name(id), self.place(index));
        self.writer.global(&format!("DebugGlobalVariable {name} {of} {place} {} {name} {id} 0", self.unit));
    }

    /// What stands before the instruction.
    fn lead_in(&mut self, index: usize) -> String {
        let opcode = &*self.module[index].opcode;
        let is_opening =
            ["OpLabel", "OpPhi", "OpVariable", "OpUntypedVariableKHR", "OpLine", "OpNoLine"].contains(&opcode);
        let is_frame = ["OpFunction", "OpFunctionParameter", "OpFunctionEnd"].contains(&opcode);
        if is_opening || is_frame || self.scope.is_empty() || follows_merge(self.module, index) {
            return String::new();
        }
        let mut text = std::mem::take(&mut self.pending);
        let line = self.lines[index];
        text += &match index % GAPS {
            0 => self.writer.local("DebugNoLine"),
            _ => self.writer.local(&format!("DebugLine {} {line} {line} 1 1", self.source)),
        };
        if index % GAPS == GAPS / 2 {
            text += &self.writer.local("DebugNoScope");
            self.pending = self.writer.local(&format!("DebugScope {}", self.scope));
        }
        text
    }

    /// Describes the instruction's result.
    fn see(&mut self, index: usize) {
        let module = self.module;
        let instruction = &module[index];
        if instruction.opcode == "OpFunctionEnd" {
            self.scope.clear();
        }
        let Some(id) = instruction.result.as_deref() else { return };
        match &*instruction.opcode {
            "OpFunction" => self.open_function(index, id),
            "OpLabel" => self.open_block(index),
            opcode => {
                let result_type = instruction.operand(0);
                let (kind, of) = match opcode {
                    "OpVariable" => ("DebugDeclare", self.types.pointee(result_type)),
                    _ => ("DebugValue", self.types.get(result_type)),
                };
                let Some(of) = of else { return };
                let (name, place) = (self.writer.name(id), self.place(index));
                let parent = if self.scope.is_empty() { &self.function } else { &self.scope };
                let variable = self.writer.global(&format!("DebugLocalVariable {name} {of} {place} {parent} 0"));
                self.pending += &self.writer.local(&format!("{kind} {variable} {id} {}", self.expression));
            }
        }
    }

    fn open_function(&mut self, index: usize, id: &str) {
        let returned = self.types.get(self.module[index].operand(0)).unwrap_or(&self.writer.void).to_owned();
        let signature = self.writer.global(&format!("DebugTypeFunction 0 {returned}"));
        let (name, place, line) = (self.writer.name(id), self.place(index), self.lines[index]);
        let unit = &self.unit;
        self.function = self.writer.global(&format!("DebugFunction {name} {signature} {place} {unit} {name} 0 {line}"));
        self.pending = self.writer.local(&format!("DebugFunctionDefinition {} {id}", self.function));
    }

    /// A scope ends with its block, so each block opens one.
    fn open_block(&mut self, index: usize) {
        if self.scope.is_empty() {
            self.scope = self.function.clone();
        } else {
            self.scope = self.writer.global(&format!("DebugLexicalBlock {} {}", self.place(index), self.function));
            self.pending.clear();
        }
        self.pending.insert_str(0, &self.writer.local(&format!("DebugScope {}", self.scope)));
    }
}
