//! The declarations that a record's code needs, and their way into a module's text.

use crate::text::{self, Instruction, Section};
use cts_gen_model::Version;
use std::collections::{HashMap, HashSet};

const PREFIX: &str = "cts_";

/// Whether an id of this name, without its `%`, belongs to a record's code.
pub fn is_added(name: &str) -> bool {
    name.starts_with(PREFIX)
}

/// Added code is written with short ids: `$name` is its own, and the module's own are as they are.
pub struct Additions<'m> {
    module: &'m [Instruction<'m>],
    version: Version,
    /// What each `$` becomes.
    prefix: String,
    /// The ids that stand for one of the module's, since it has that type already.
    aliases: HashMap<String, String>,
    declarations: String,
    declared: HashSet<String>,
    /// What the entry point must list.
    interface: Vec<String>,
}

impl<'m> Additions<'m> {
    /// Declares `$void`, `$bool`, `$u32` and its vectors, `$record`, and `$to_word`, which points into that. The
    /// record is an array of single words, or of vectors of four.
    pub fn new(module: &'m [Instruction<'m>], version: Version, name: &str, binding: u32, words: u32) -> Self {
        let (aliases, declarations, declared, interface) = Default::default();
        let prefix = format!("%{PREFIX}{name}_");
        let mut all = Self { module, version, prefix, aliases, declarations, declared, interface };
        all.unique("$void = OpTypeVoid");
        all.unique("$bool = OpTypeBool");
        all.unique("$u32 = OpTypeInt 32 0");
        (2..=4).for_each(|size| all.unique(&format!("$v{size}u32 = OpTypeVector $u32 {size}")));
        let (class, block) = all.storage();
        let (element, stride) = (if words == 1 { "$u32" } else { "$v4u32" }, 4 * words);
        all.declare(&format!(
            "OpDecorate $words ArrayStride {stride}
             OpDecorate $block {block}
             OpMemberDecorate $block 0 Offset 0
             OpDecorate $record DescriptorSet 0
             OpDecorate $record Binding {binding}
             $words = OpTypeRuntimeArray {element}
             $block = OpTypeStruct $words
             $to_word = OpTypePointer {class} $u32"
        ));
        all.variable("$record", class, "$block");
        all
    }

    /// The class of a storage buffer, and the decoration of its block.
    pub fn storage(&self) -> (&'static str, &'static str) {
        if self.version >= Version(1, 3) { ("StorageBuffer", "Block") } else { ("Uniform", "BufferBlock") }
    }

    /// With real ids.
    pub fn resolve(&self, code: &str) -> Vec<Instruction<'static>> {
        let resolve = |token: &mut std::borrow::Cow<str>| {
            if let Some(name) = token.strip_prefix('$') {
                *token = self.aliases.get(name).cloned().unwrap_or_else(|| format!("{}{name}", self.prefix)).into();
            }
        };
        let mut instructions: Vec<_> = text::parse(code).into_iter().map(Instruction::into_owned).collect();
        instructions.iter_mut().flat_map(|one| one.result.iter_mut().chain(&mut one.operands)).for_each(resolve);
        instructions
    }

    /// Each line goes to its section, once.
    pub fn declare(&mut self, code: &str) {
        if self.declared.insert(code.to_owned()) {
            self.declarations.extend([code, "\n"]);
        }
    }

    /// The same for a type or a capability, which the module must not have twice.
    pub fn unique(&mut self, line: &str) {
        let own = self.resolve(line).remove(0);
        match self.module.iter().find(|any| any.opcode == own.opcode && any.operands == own.operands) {
            Some(found) => {
                let name = own.result.as_deref().and_then(|id| id.strip_prefix(&self.prefix));
                self.aliases.extend(name.map(str::to_owned).zip(found.result.as_deref().map(str::to_owned)));
            }
            None => self.declare(line),
        }
    }

    /// Declares each as `$name`.
    pub fn constants(&mut self, numbers: &[(&str, u32)]) {
        numbers.iter().for_each(|(name, number)| self.declare(&format!("${name} = OpConstant $u32 {number}")));
    }

    pub fn variable(&mut self, id: &str, class: &str, pointee: &str) {
        self.declare(&format!(
            "{id}_pointer = OpTypePointer {class} {pointee}\n{id} = OpVariable {id}_pointer {class}"
        ));
        // From SPIR-V 1.4 an entry point lists every global variable.
        if class == "Input" || self.version >= Version(1, 4) {
            self.interface.push(id.to_owned());
        }
    }

    /// Code that loads the input with a decoration such as `BuiltIn SubgroupSize` as `id`, of the type `of`.
    /// The module's own variable is taken if it has one, though that may be signed.
    pub fn load_input(&mut self, id: &str, of: &str, decoration: &str, is_flat: bool) -> String {
        let Some((variable, pointee)) = self.input(decoration) else {
            let variable = format!("${}", decoration.replace(' ', "_"));
            self.declare(&format!("OpDecorate {variable} {decoration}"));
            if is_flat {
                self.declare(&format!("OpDecorate {variable} Flat"));
            }
            self.variable(&variable, "Input", of);
            return format!("{id} = OpLoad {of} {variable}\n");
        };
        self.interface.push(variable.to_owned());
        match self.resolve(&format!("OpNop {of}"))[0].operand(0) == pointee {
            true => format!("{id} = OpLoad {of} {variable}\n"),
            false => format!("{id}_signed = OpLoad {pointee} {variable}\n{id} = OpBitcast {of} {id}_signed\n"),
        }
    }

    /// The variable and its type.
    fn input(&self, decoration: &str) -> Option<(&'m str, &'m str)> {
        let definition = |id: &str| self.module.iter().find(|any| any.result.as_deref() == Some(id));
        let is_wanted = |any: &&Instruction| any.opcode == "OpDecorate" && any.operands[1..].join(" ") == decoration;
        let mut variables = self.module.iter().filter(is_wanted).filter_map(|any| definition(any.operand(0)));
        let variable = variables.find(|variable| variable.operand(1) == "Input")?;
        Some((variable.result.as_deref()?, definition(variable.operand(0))?.operand(1)))
    }

    /// Code that gives `{own}_start`, the first element of this invocation of a compute shader. It needs the constants
    /// `$height`, `$depth` and `$stride`.
    pub fn start_in_dispatch(&mut self, own: &str) -> String {
        self.load_input(&format!("{own}_id"), "$v3u32", "BuiltIn GlobalInvocationId", false)
            + &format!(
                "{own}_x = OpCompositeExtract $u32 {own}_id 0
                 {own}_y = OpCompositeExtract $u32 {own}_id 1
                 {own}_z = OpCompositeExtract $u32 {own}_id 2
                 {own}_columns = OpIMul $u32 {own}_x $height
                 {own}_plane = OpIAdd $u32 {own}_columns {own}_y
                 {own}_planes = OpIMul $u32 {own}_plane $depth
                 {own}_number = OpIAdd $u32 {own}_planes {own}_z
                 {own}_start = OpIMul $u32 {own}_number $stride\n"
            )
    }

    /// The text of `edited`, with the declarations. `function` is the entry point's.
    pub fn merge(&self, edited: Vec<Instruction>, function: &str) -> String {
        // Types, constants and variables may come in any order before the first function.
        let section = |one: &Instruction| match Section::of(&one.opcode) {
            _ if one.opcode == "OpFunction" => Section::Functions,
            section => section.min(Section::Types),
        };
        let mut pending = self.resolve(&self.declarations);
        pending.sort_by_key(section);
        let mut pending = pending.into_iter().peekable();
        let interface = self.resolve(&format!("OpNop {}", self.interface.join(" "))).remove(0).operands;
        let mut text = String::new();
        for mut instruction in edited {
            while let Some(added) = pending.next_if(|added| section(added) < section(&instruction)) {
                added.write(&mut text);
            }
            if instruction.opcode == "OpEntryPoint" && instruction.operand(1) == function {
                for id in &interface {
                    if !instruction.operands.contains(id) {
                        instruction.operands.push(id.clone());
                    }
                }
            }
            instruction.write(&mut text);
        }
        text
    }
}
