//! Why a module has no reference result. Messages name SPIR-V ids as `%12`.

use cts_gen_model::pipeline::Stage;
use cts_gen_spirv::opcode::Hazard;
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
    /// Whether it is only possible, since some value is not known.
    #[doc(hidden)]
    pub fn is_unsure(&self) -> bool {
        is_unsure(self.cause)
    }

    pub(crate) fn at(instruction: &Instruction, cause: &'static str) -> Self {
        Self { opcode: instruction.class.opcode, id: instruction.result_id, cause }
    }
}

impl From<cts_gen_spirv::Error> for Error {
    fn from(error: cts_gen_spirv::Error) -> Self {
        match error {
            cts_gen_spirv::Error::Invalid(message) => Self::Invalid(message),
            cts_gen_spirv::Error::Limit(message) => Self::Limit(message),
        }
    }
}

/// The causes of undefined behaviour that is only possible, since a value is not known.
pub(crate) const UNSURE_BRANCH: &str = "branches on a value that is poison or not pinned down";
pub(crate) const UNSURE_INDEX: &str = "has an index that is poison or not pinned down";
pub(crate) const UNSURE_OPERAND: &str = "has an operand that is poison or not pinned down";

pub(crate) fn is_unsure(cause: &str) -> bool {
    [UNSURE_BRANCH, UNSURE_INDEX, UNSURE_OPERAND].contains(&cause)
}

/// The cause that a hazard gives, if it is one of undefined behaviour.
pub(crate) fn cause_of(hazard: Hazard) -> &'static str {
    hazard.undefined_behaviour().unwrap_or("has an operand for which it is not defined")
}

/// How the two common kinds of [`Error::OrderDependent`] begin.
pub(crate) const DATA_RACE: &str = "there is a data race on";
pub(crate) const ORDER_SHOWS: &str = "several use atomics on";

impl Error {
    #[doc(hidden)]
    pub fn is_race(&self) -> bool {
        matches!(self, Self::OrderDependent(cause) if cause.starts_with(DATA_RACE))
    }

    #[doc(hidden)]
    pub fn shows_order(&self) -> bool {
        matches!(self, Self::OrderDependent(cause) if cause.starts_with(ORDER_SHOWS))
    }

    /// What ends a message about a stage of a draw.
    #[doc(hidden)]
    pub fn stage_note(stage: Stage) -> String {
        format!(", in the {} stage", stage.name())
    }

    pub(crate) fn in_stage(mut self, stage: Stage) -> Self {
        let (Self::Invalid(text) | Self::Unknown(text) | Self::OrderDependent(text) | Self::Limit(text)) = &mut self;
        *text += &Self::stage_note(stage);
        self
    }

    pub(crate) fn unknown(instruction: &Instruction) -> Self {
        Self::Unknown(format!("Op{}", instruction.class.opname))
    }
}
