//! Describes a module's types in NonSemantic.Shader.DebugInfo.100.

use super::writer::Writer;
use crate::text::Instruction;
use std::collections::{HashMap, HashSet};

/// The specification's Debug Base Type Attribute Encodings.
const BOOLEAN: u32 = 2;
const FLOAT: u32 = 3;
const SIGNED: u32 = 4;
const UNSIGNED: u32 = 6;
/// Its Debug Composite Type.
const STRUCTURE: u32 = 1;

/// A type that it cannot describe, such as an image or a pointer, is left out, and so is all that holds one.
#[derive(Default)]
pub struct Types<'m> {
    described: HashMap<&'m str, String>,
    pointees: HashMap<&'m str, &'m str>,
    /// The `OpConstant`s of 32-bit integers, which may be an array's length.
    lengths: HashSet<&'m str>,
}

impl<'m> Types<'m> {
    /// `source` and `unit` are the ids of the `DebugSource` and the `DebugCompilationUnit`.
    pub fn of(module: &'m [Instruction], lines: &[usize], source: &str, unit: &str, writer: &mut Writer) -> Self {
        let capabilities = module.iter().filter(|any| any.opcode == "OpCapability");
        let capabilities: HashSet<&str> = capabilities.map(|any| any.operand(0)).collect();
        let (mut all, mut words) = (Self::default(), HashSet::new());
        for (declaration, line) in module.iter().zip(lines) {
            let Some(id) = declaration.result.as_deref() else { continue };
            let (first, second) = (declaration.operand(0), declaration.operand(1));
            let instruction = match &*declaration.opcode {
                "OpTypeBool" | "OpTypeInt" | "OpTypeFloat" => {
                    words.extend((declaration.opcode == "OpTypeInt" && first == "32").then_some(id));
                    basic(declaration, &capabilities).map(|rest| format!("DebugTypeBasic {} {rest}", writer.name(id)))
                }
                "OpTypeVector" => all.get(first).map(|part| format!("DebugTypeVector {part} {second}")),
                "OpTypeMatrix" => all.get(first).map(|part| format!("DebugTypeArray {part} {second}")),
                "OpTypeRuntimeArray" => all.get(first).map(|part| format!("DebugTypeArray {part} 0")),
                "OpTypeArray" if all.lengths.contains(second) => {
                    all.get(first).map(|part| format!("DebugTypeArray {part} {second}"))
                }
                "OpTypeStruct" => all.members(declaration, &format!("{source} {line} 1"), writer).map(|members| {
                    let name = writer.name(id);
                    format!("DebugTypeComposite {name} {STRUCTURE} {source} {line} 1 {unit} {name} 0 0 {members}")
                }),
                "OpTypePointer" => {
                    all.pointees.insert(id, second);
                    None
                }
                "OpConstant" if words.contains(first) => {
                    all.lengths.insert(id);
                    None
                }
                _ => None,
            };
            all.described.extend(instruction.map(|instruction| (id, writer.global(&instruction))));
        }
        all
    }

    pub fn get(&self, id: &str) -> Option<&str> {
        self.described.get(id).map(String::as_str)
    }

    pub fn pointee(&self, pointer: &str) -> Option<&str> {
        self.get(self.pointees.get(pointer)?)
    }

    /// The ids of a struct's `DebugTypeMember`s. `place` is their source, line and column.
    fn members(&self, declaration: &Instruction, place: &str, writer: &mut Writer) -> Option<String> {
        let types: Vec<&str> = declaration.ids().map(|member| self.get(member)).collect::<Option<_>>()?;
        let mut members = String::new();
        for (index, of) in types.iter().enumerate() {
            let name = writer.name(&format!("member_{index}"));
            members.extend([&writer.global(&format!("DebugTypeMember {name} {of} {place} 0 0 0")), " "]);
        }
        Some(members)
    }
}

/// Its size, encoding and flags. A type that is only for storage may be no operand of a `DebugValue` (2.16.1).
fn basic(declaration: &Instruction, capabilities: &HashSet<&str>) -> Option<String> {
    let operands: Vec<&str> = declaration.operands.iter().map(|operand| &**operand).collect();
    let (kind, width, encoding) = match (&*declaration.opcode, &operands[..]) {
        ("OpTypeBool", _) => ("", "32", BOOLEAN),
        ("OpTypeInt", [width, "0"]) => ("Int", *width, UNSIGNED),
        ("OpTypeInt", [width, _]) => ("Int", *width, SIGNED),
        ("OpTypeFloat", [width]) => ("Float", *width, FLOAT),
        _ => return None,
    };
    (width == "32" || capabilities.contains(&*format!("{kind}{width}"))).then(|| format!("{width} {encoding} 0"))
}
