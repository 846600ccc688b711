//! Spells the instructions of NonSemantic.Shader.DebugInfo.100, whose every operand is an id.

use crate::text::Instruction;
use std::collections::BTreeSet;

pub struct Writer<'a> {
    /// No id of the module begins with it.
    prefix: &'a str,
    pub void: String,
    u32: String,
    /// The types above, if the module lacks them.
    types: String,
    numbers: BTreeSet<usize>,
    pub strings: String,
    globals: String,
    ids: usize,
}

/// An id's name as a string.
pub fn quoted_name(id: &str) -> String {
    format!("\"{}\"", id.trim_start_matches('%').replace(['"', '\\'], "_"))
}

impl<'a> Writer<'a> {
    pub fn new(module: &[Instruction], prefix: &'a str) -> Self {
        let mut types = String::new();
        let mut find = |name: &str, opcode: &str, operands: &[&str]| {
            let own = module.iter().find(|any| any.opcode == opcode && any.operands == operands);
            own.and_then(|any| any.result.as_deref()).map(str::to_owned).unwrap_or_else(|| {
                types += &format!("{prefix}{name} = {opcode} {}\n", operands.join(" "));
                format!("{prefix}{name}")
            })
        };
        let (void, u32) = (find("void", "OpTypeVoid", &[]), find("u32", "OpTypeInt", &["32", "0"]));
        let (strings, globals) = Default::default();
        Self { prefix, void, u32, types, numbers: BTreeSet::new(), strings, globals, ids: 0 }
    }

    pub fn import(&self) -> String {
        format!("{}set = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"\n", self.prefix)
    }

    /// What stands after the module's own types, constants and variables.
    pub fn declarations(&self) -> String {
        let constant = |number| format!("{}u32_{number} = OpConstant {} {number}\n", self.prefix, self.u32);
        let constants: String = self.numbers.iter().map(constant).collect();
        format!("{}{constants}{}", self.types, self.globals)
    }

    /// The id of a string with the name of `id`.
    pub fn name(&mut self, id: &str) -> String {
        let string = self.fresh();
        self.strings += &format!("{string} = OpString {}\n", quoted_name(id));
        string
    }

    /// Declares it outside the functions, and gives its id.
    pub fn global(&mut self, instruction: &str) -> String {
        let id = self.fresh();
        let line = self.spell(&id, instruction);
        self.globals += &line;
        id
    }

    /// Its line, for a function's body.
    pub fn local(&mut self, instruction: &str) -> String {
        let id = self.fresh();
        self.spell(&id, instruction)
    }

    /// Each number in `instruction` becomes a constant.
    fn spell(&mut self, id: &str, instruction: &str) -> String {
        let mut line = format!("{id} = OpExtInst {} {}set", self.void, self.prefix);
        for word in instruction.split_whitespace() {
            let number = word.parse::<usize>().ok();
            self.numbers.extend(number);
            line += &number.map_or_else(|| format!(" {word}"), |number| format!(" {}u32_{number}", self.prefix));
        }
        line + "\n"
    }

    fn fresh(&mut self) -> String {
        self.ids += 1;
        format!("{}{}", self.prefix, self.ids)
    }
}
