//! One thing that a module can use, and its spellings.

use crate::opcode::Opcode;
use crate::types::Numeric;
use cts_gen_model::pipeline::Stage;
use spirv::{Capability, StorageClass};
use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

/// Khronos' enumerants of capabilities and storage classes are all below this.
const ENUMERANTS: u32 = 1 << 14;

/// Each stage with the name of its execution model.
const STAGES: [(Stage, &str); 14] = [
    (Stage::Compute, "GLCompute"),
    (Stage::Vertex, "Vertex"),
    (Stage::TessControl, "TessellationControl"),
    (Stage::TessEval, "TessellationEvaluation"),
    (Stage::Geometry, "Geometry"),
    (Stage::Fragment, "Fragment"),
    (Stage::Task, "TaskEXT"),
    (Stage::Mesh, "MeshEXT"),
    (Stage::RayGeneration, "RayGenerationKHR"),
    (Stage::Intersection, "IntersectionKHR"),
    (Stage::AnyHit, "AnyHitKHR"),
    (Stage::ClosestHit, "ClosestHitKHR"),
    (Stage::Miss, "MissKHR"),
    (Stage::Callable, "CallableKHR"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Opcode(Opcode),
    /// A scalar also stands for its vectors and matrices. The sign of an integer does not count, as it is the opcode
    /// that says how the bits are read.
    Type(Numeric),
    Capability(Capability),
    Stage(Stage),
    StorageClass(StorageClass),
}

/// Every spelling but those of types. Where two things share one, the first has it.
static SPELLINGS: LazyLock<Vec<(String, Word)>> = LazyLock::new(|| {
    let stages = STAGES.map(|(stage, _)| Word::Stage(stage));
    let classes = (0..ENUMERANTS).filter_map(StorageClass::from_u32).map(Word::StorageClass);
    let capabilities = (0..ENUMERANTS).filter_map(Capability::from_u32).map(Word::Capability);
    let words = stages.into_iter().chain(classes).chain(capabilities).chain(Opcode::all().map(Word::Opcode));
    let mut spellings: Vec<_> = words.map(|word| (word.to_string(), word)).collect();
    spellings.extend(STAGES.map(|(stage, model)| (model.to_owned(), Word::Stage(stage))));
    for opcode in Opcode::all() {
        let other = if let Opcode::Core(_) = opcode { opcode.name().to_owned() } else { opcode.to_string() };
        spellings.push((other, Word::Opcode(opcode)));
    }
    spellings
});

impl Word {
    /// The same number for words that mean the same.
    pub(super) fn key(self) -> u32 {
        let (kind, number) = match self {
            Self::Opcode(Opcode::Core(opcode)) => (0, opcode as u32),
            Self::Opcode(Opcode::Glsl(opcode)) => (1, opcode as u32),
            Self::Type(Numeric { scalar, components, columns }) => {
                let exponent_bits = scalar.format().map_or(0, |format| format.exponent_bits());
                (2, (columns as u32 & 7) << 21 | (components as u32 & 31) << 16 | exponent_bits << 8 | scalar.width())
            }
            Self::Capability(capability) => (3, capability as u32),
            Self::Stage(stage) => (4, stage.flag()),
            Self::StorageClass(class) => (5, class as u32),
        };
        kind << 24 | number
    }
}

impl FromStr for Word {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        static BY_SPELLING: LazyLock<HashMap<String, Word>> =
            LazyLock::new(|| SPELLINGS.iter().rev().map(|(text, word)| (text.to_ascii_lowercase(), *word)).collect());
        let text = text.trim();
        let lower = text.to_ascii_lowercase();
        if let Ok(numeric) = lower.parse() {
            return Ok(Self::Type(numeric));
        }
        // The grammar has one name for what an extension brought and a later version took in.
        let promoted = ["khr", "ext"].into_iter().filter_map(|suffix| lower.strip_suffix(suffix));
        if let Some(word) = [&*lower].into_iter().chain(promoted).find_map(|name| BY_SPELLING.get(name)) {
            return Ok(*word);
        }
        if text.is_empty() {
            return Err("a word is missing: write `OpSConvert`, or `OpShiftLeftLogical+u64`".into());
        }
        let types = ["bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "bf16", "f32", "f64"];
        let known = SPELLINGS.iter().map(|(spelling, _)| spelling.as_str()).chain(types);
        let begins_so = known.clone().find(|name| name.to_ascii_lowercase().starts_with(&lower)).map(str::to_owned);
        let hint = begins_so.or_else(|| cts_gen_input::nearest(text, known));
        let hint = hint.map(|name| format!("; did you mean `{name}`?"));
        Err(format!(
            "`{}` is no opcode, extended instruction, type, capability, stage or storage class{}",
            text.escape_debug(),
            hint.unwrap_or_default()
        ))
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Opcode(opcode @ Opcode::Core(_)) => opcode.fmt(f),
            Self::Opcode(opcode) => f.write_str(opcode.name()),
            Self::Type(numeric) => numeric.fmt(f),
            Self::Capability(capability) => write!(f, "{capability:?}"),
            Self::Stage(stage) => f.write_str(stage.name()),
            Self::StorageClass(class) => write!(f, "{class:?}"),
        }
    }
}
