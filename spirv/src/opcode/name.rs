//! Opcodes, and what Khronos' grammar says of them.

use rspirv::grammar::{GLSL_STD_450_INSTRUCTION_TABLE, INSTRUCTION_TABLE};
use spirv::{Capability, GlslStd450Op, Op};
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::LazyLock;

/// A core instruction, or one of GLSL.std.450.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Opcode {
    Core(Op),
    Glsl(GlslStd450Op),
}

/// Each opcode's name, and the capabilities of which it needs one.
static GRAMMAR: LazyLock<BTreeMap<Opcode, (&str, &[Capability])>> = LazyLock::new(|| {
    let core = INSTRUCTION_TABLE.iter().map(|known| (known.opcode.into(), (known.opname, known.capabilities)));
    let glsl = GLSL_STD_450_INSTRUCTION_TABLE.iter().filter_map(|known| {
        let opcode = GlslStd450Op::from_u32(known.opcode.into())?;
        Some((opcode.into(), (known.opname, known.capabilities)))
    });
    core.chain(glsl).collect()
});

impl Opcode {
    pub fn all() -> impl Iterator<Item = Self> {
        GRAMMAR.keys().copied()
    }

    /// Without `Op` or the name of its set.
    pub fn name(self) -> &'static str {
        GRAMMAR[&self].0
    }

    pub fn named(name: &str) -> Option<Self> {
        static BY_NAME: LazyLock<HashMap<&str, Opcode>> =
            LazyLock::new(|| Opcode::all().map(|opcode| (opcode.name(), opcode)).collect());
        BY_NAME.get(name).copied()
    }

    /// Whether it needs more than the capability Shader.
    pub fn needs_capability(self) -> bool {
        let any_of = GRAMMAR[&self].1;
        !any_of.is_empty() && !any_of.contains(&Capability::Shader) && !any_of.contains(&Capability::Matrix)
    }
}

impl From<Op> for Opcode {
    fn from(opcode: Op) -> Self {
        Self::Core(opcode)
    }
}

impl From<GlslStd450Op> for Opcode {
    fn from(opcode: GlslStd450Op) -> Self {
        Self::Glsl(opcode)
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Core(_) => write!(f, "Op{}", self.name()),
            Self::Glsl(_) => write!(f, "GLSL.{}", self.name()),
        }
    }
}
