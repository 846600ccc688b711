//! Assembly as a list of lines that can be edited. It is a fragment, so ids such as `%u32_7` declare themselves.

use cts_gen_generator::emit::restated::number;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::link::CHOSEN_MEMORY_MODEL;
use cts_gen_spirv::opcode::{Family, Opcode, Row};
use cts_gen_spirv::text::{self, Section};
use cts_gen_spirv::types::Numeric;
use std::collections::HashMap;
use std::fmt;
use std::ops::Range;

/// `%a = OpInput %u8` stands for the templates' `input` component, which loads the row's element of the buffer `a`.
pub const INPUT: &str = "OpInput";
/// `OpOutput %u8 %x` stands for their `output` component.
pub const OUTPUT: &str = "OpOutput";

/// Ids keep their `%`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// Empty if there is none.
    pub result: String,
    pub opcode: String,
    pub operands: Vec<String>,
}

pub fn parse(text: &str) -> Vec<Line> {
    let lines = text::parse(text).into_iter().map(|instruction| Line {
        result: instruction.result.unwrap_or_default().into(),
        opcode: instruction.opcode.into(),
        operands: instruction.operands.into_iter().map(Into::into).collect(),
    });
    lines.collect()
}

impl Line {
    pub fn new(result: &str, opcode: &str, operands: &[&str]) -> Self {
        Self {
            result: result.into(),
            opcode: opcode.into(),
            operands: operands.iter().map(|&one| one.into()).collect(),
        }
    }

    pub fn is(&self, opcode: &str) -> bool {
        self.opcode == opcode
    }

    pub fn section(&self) -> Section {
        Section::of(&self.opcode)
    }

    /// The operand at `index`, or the empty text.
    pub fn operand(&self, index: usize) -> &str {
        self.operands.get(index).map_or("", String::as_str)
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.operands.iter().map(String::as_str).filter(|operand| operand.starts_with('%'))
    }

    /// The result's type, if it is a scalar or a vector.
    pub fn value_type(&self) -> Option<Numeric> {
        let is_value = !self.result.is_empty() && self.section() != Section::Types && !self.is("OpFunction");
        type_named(self.operand(0)).filter(|name| is_value && name.columns == 1)
    }

    /// Whether it only says something about its first operand.
    pub fn is_annotation(&self) -> bool {
        self.result.is_empty() && matches!(self.section(), Section::Annotations | Section::Names)
    }

    /// Without `Op`. For an extended or a specialized instruction it is that instruction's own.
    pub fn name(&self) -> &str {
        match self.opcode.as_str() {
            "OpExtInst" => self.operand(2),
            "OpSpecConstantOp" => self.operand(1),
            opcode => opcode.trim_start_matches("Op"),
        }
    }

    pub fn row(&self) -> Option<&'static Row> {
        Opcode::named(self.name())?.row()
    }

    pub fn is_atomic(&self) -> bool {
        self.row().is_some_and(|row| row.family == Family::Atomic)
    }

    pub fn is_optional_mode(&self) -> bool {
        self.is("OpExecutionMode") && ["Rounding", "Maximally"].iter().any(|start| self.operand(1).starts_with(start))
    }

    pub fn is_merge(&self) -> bool {
        self.is("OpSelectionMerge") || self.is("OpLoopMerge")
    }

    pub fn is_branch(&self) -> bool {
        self.opcode.starts_with("OpBranch") || self.is("OpSwitch")
    }

    /// The labels that a branch may go to.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.ids().skip(usize::from(!self.is("OpBranch"))).filter(|_| self.is_branch())
    }

    /// Whether it counts in a program's size: loads, stores, declarations and the frame of a function do not.
    pub fn is_work(&self) -> bool {
        const MEMORY: [&str; 6] = [INPUT, OUTPUT, "OpLoad", "OpStore", "OpAccessChain", "OpVariable"];
        const FRAME: [&str; 5] = ["OpFunction", "OpFunctionParameter", "OpFunctionEnd", "OpLabel", "OpReturn"];
        let is_free = MEMORY.iter().chain(&FRAME).chain(&[CHOSEN_MEMORY_MODEL]).any(|opcode| self.is(opcode));
        !is_free && matches!(self.section(), Section::Functions | Section::SpecConstants)
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.result.is_empty() {
            write!(f, "{} = ", self.result)?;
        }
        f.write_str(&self.opcode)?;
        self.operands.iter().try_for_each(|operand| write!(f, " {operand}"))
    }
}

/// The place of each id's definition.
pub fn definitions(code: &[Line]) -> HashMap<&str, usize> {
    let defining = code.iter().enumerate().filter(|(_, line)| !line.result.is_empty());
    defining.map(|(at, line)| (line.result.as_str(), at)).collect()
}

/// The lines of each function, from `OpFunction` to `OpFunctionEnd`.
pub fn functions(code: &[Line]) -> Vec<Range<usize>> {
    let places = |opcode| (0..code.len()).filter(move |&at| code[at].is(opcode));
    places("OpFunction").zip(places("OpFunctionEnd")).map(|(start, end)| start..end + 1).collect()
}

/// Makes every use of `id` a use of `by`. What was said about `id` is not said about `by`.
pub fn replace_uses(code: &mut [Line], id: &str, by: &str) {
    let operands = code.iter_mut().filter(|line| !line.is_annotation()).flat_map(|line| &mut line.operands);
    operands.filter(|operand| *operand == id).for_each(|operand| *operand = by.into());
}

pub fn rename(code: &mut [Line], names: &HashMap<String, String>) {
    for id in code.iter_mut().flat_map(|line| line.operands.iter_mut().chain([&mut line.result])) {
        if let Some(name) = names.get(id) {
            id.clone_from(name);
        }
    }
}

/// The variable that `pointer` points into.
pub fn variable_of<'c>(code: &'c [Line], defined: &HashMap<&str, usize>, pointer: &str) -> Option<&'c Line> {
    let line = &code[*defined.get(pointer)?];
    match line.opcode.as_str() {
        "OpVariable" => Some(line),
        "OpAccessChain" | "OpInBoundsAccessChain" | "OpCopyObject" => variable_of(code, defined, line.operand(1)),
        _ => None,
    }
}

/// The storage class of a pointer type, which may declare itself.
pub fn class_of<'c>(code: &'c [Line], defined: &HashMap<&str, usize>, pointer_type: &'c str) -> Option<&'c str> {
    match defined.get(pointer_type) {
        Some(at) => Some(code[*at].operand(0)),
        None => pointer_type.strip_prefix("%ptr_")?.split('_').next(),
    }
}

pub fn type_named(id: &str) -> Option<Numeric> {
    id.strip_prefix('%')?.parse().ok()
}

/// The type and the components' texts of a constant such as `%v2u8_1_2`. One text may stand for all components.
pub fn constant_named(id: &str) -> Option<(Numeric, Vec<&str>)> {
    let (name, numbers) = id.split_once('_')?;
    Some((type_named(name)?, numbers.split('_').collect()))
}

/// The id that declares itself as this constant. A single value stands for all components.
pub fn constant(name: Numeric, values: &[u64]) -> String {
    let distinct = if values.iter().all(|bits| *bits == values[0]) { &values[..1] } else { values };
    let spell = |&bits: &u64| match name.scalar {
        Scalar::Bool => bits.to_string(),
        Scalar::Float(_) if !is_short(&name.scalar.decimal(bits)) => name.scalar.hex(bits),
        scalar => number(scalar, bits).replace('-', "m").replace('.', "p"),
    };
    format!("%{name}_{}", distinct.iter().map(spell).collect::<Vec<_>>().join("_"))
}

fn is_short(decimal: &str) -> bool {
    decimal.len() <= 8 && !decimal.contains(char::is_alphabetic)
}
