//! Why a module has no reference result. Messages name SPIR-V ids as `%12`.

use rspirv::dr::Instruction;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A fault that the validator does not look for.
    #[error("{0}")]
    Invalid(String),
    #[error("the reference evaluator does not know {0}")]
    Unknown(String),
    #[error("the result depends on the order of invocations: {0}")]
    OrderDependent(String),
    #[error("{0}")]
    Limit(String),
}

/// Undefined behaviour, which must never reach a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("Op{opcode:?}{} {cause}", id.map(|id| format!(" at %{id}")).unwrap_or_default())]
pub struct Undefined {
    pub opcode: spirv::Op,
    pub id: Option<u32>,
    pub cause: &'static str,
}

impl Undefined {
    pub(crate) fn at(instruction: &Instruction, cause: &'static str) -> Self {
        Self { opcode: instruction.class.opcode, id: instruction.result_id, cause }
    }
}

impl Error {
    pub(crate) fn unknown(instruction: &Instruction) -> Self {
        Self::Unknown(format!("Op{}", instruction.class.opname))
    }
}
