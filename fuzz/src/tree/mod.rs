//! A random program as a typed tree of statements. It says what is computed, and `lower` spells that in SPIR-V.
//!
//! What keeps a program defined lies in the tree's own shape where it can, so that no edit loses it: a loop owns its
//! counter, and an index owns its guard.

mod inline;
mod memory;
mod plain;
mod walk;

pub use memory::{Class, Extent, Index, Memory, Place};
pub use plain::Plainer;

use crate::program::Buffer;
use cts_gen_model::Version;
use cts_gen_model::pipeline::Stage;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::types::{Numeric, Type};
use std::fmt;

/// With its `%`. A constant's id spells its value, as in `%u32_7`.
pub type Id = String;
pub type Block = Vec<Statement>;

#[derive(Clone, Debug)]
pub struct Tree {
    pub name: String,
    pub(crate) stage: Stage,
    pub(crate) local_size: u32,
    pub(crate) rows: usize,
    pub(crate) spirv: Version,
    pub(crate) requires: Vec<String>,
    /// Execution modes, such as `RoundingModeRTE 32`.
    pub(crate) modes: Vec<String>,
    /// Whether the constants of integer arithmetic are specialization constants.
    pub(crate) is_specialized: bool,
    /// Only `main` sees them.
    pub(crate) inputs: Vec<(Id, Numeric, Vec<u64>)>,
    pub(crate) memories: Vec<Memory>,
    pub(crate) globals: Vec<Global>,
    /// Each calls only those before it.
    pub(crate) functions: Vec<Function>,
    pub(crate) main: Block,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Numeric(Numeric),
    /// A struct or an array, with no layout.
    Aggregate(Type),
    /// A type whose id declares it, without its `%`: an image, or a pair of results.
    Named(String),
}

#[derive(Clone, Debug)]
pub struct Value {
    pub id: Id,
    pub kind: Kind,
}

/// A specialization constant or a descriptor. It is left out of a module that does not use it.
#[derive(Clone, Debug)]
pub struct Global {
    pub id: Id,
    /// What follows `id =`.
    pub definition: String,
    /// The type and the bits that it is specialized to.
    pub specialization: Option<(Scalar, u64)>,
    pub(crate) image: Option<Buffer>,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub id: Id,
    pub control: &'static str,
    pub parameters: Vec<Value>,
    /// Variables of the caller, which it gets by pointer. They follow the parameters.
    pub references: Vec<Value>,
    pub body: Block,
    /// What it returns if it gets to its end.
    pub result: Value,
}

/// Where a variable is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Phi,
    Function,
    Private,
}

/// A value or a variable can be used up to the end of the block that defines it.
#[derive(Clone, Debug)]
pub enum Statement {
    Instruction(Instruction),
    /// Stores a value in the row's element of a buffer of its own.
    Output(Value),
    Declare {
        variable: Value,
        home: Home,
        value: Id,
    },
    Assign {
        variable: Id,
        value: Id,
    },
    Read {
        result: Value,
        variable: Id,
    },
    Load {
        result: Value,
        place: Place,
    },
    Store {
        place: Place,
        value: Id,
    },
    /// Between places of one type.
    Copy {
        to: Place,
        from: Place,
    },
    /// The pointer to a scalar, for an atomic.
    Point {
        result: Id,
        place: Place,
    },
    Call {
        result: Value,
        function: Id,
        arguments: Vec<Id>,
    },
    If(If),
    Switch(Switch),
    Loop(Loop),
    Leave(Way),
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub result: Option<Value>,
    /// Without `Op`. It may be one of GLSL.std.450.
    pub name: String,
    /// Ids and literals.
    pub operands: Vec<String>,
    /// Whether it is decorated `NoContraction`.
    pub is_precise: bool,
}

#[derive(Clone, Debug)]
pub struct If {
    pub condition: Id,
    pub control: &'static str,
    pub arms: [Block; 2],
    /// Whether an arm that only breaks or continues is a target of the branch itself, with no selection.
    pub is_direct: bool,
}

#[derive(Clone, Debug)]
pub struct Switch {
    pub selector: Id,
    pub cases: Vec<Case>,
}

#[derive(Clone, Debug)]
pub struct Case {
    /// The default has none.
    pub literals: Vec<u64>,
    pub body: Block,
    pub falls_through: bool,
}

/// `for (counter = first; counter COMPARISON bound; counter += step)`
#[derive(Clone, Debug)]
pub struct Loop {
    pub control: &'static str,
    pub counter: Value,
    pub home: Home,
    pub first: Id,
    pub step: Id,
    pub comparison: &'static str,
    pub bound: Id,
    /// A value that the bound is first ANDed with.
    pub varying: Option<Id>,
    pub test: Test,
    pub body: Block,
    pub continuing: Block,
}

/// Where a loop tests its counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Header,
    Body,
    BackEdge,
}

#[derive(Clone, Debug)]
pub enum Way {
    Break,
    Continue,
    SwitchBreak,
    Return(Option<Id>),
}

impl Kind {
    pub fn of(whole: &Type) -> Self {
        whole.numeric().map_or_else(|| Self::Aggregate(whole.plain()), Self::Numeric)
    }

    pub fn numeric(&self) -> Option<Numeric> {
        if let Self::Numeric(numeric) = self { Some(*numeric) } else { None }
    }
}

impl From<Numeric> for Kind {
    fn from(numeric: Numeric) -> Self {
        Self::Numeric(numeric)
    }
}

impl From<String> for Kind {
    fn from(id: String) -> Self {
        Self::Named(id)
    }
}

/// Its id, without the `%`.
impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Numeric(numeric) => numeric.fmt(f),
            Self::Aggregate(whole) => f.write_str(&whole.id()),
            Self::Named(id) => f.write_str(id),
        }
    }
}

impl Tree {
    pub(crate) fn memory(&self, name: &str) -> &Memory {
        self.memories.iter().find(|memory| memory.name == name).expect("a place names one of the tree's memories")
    }

    pub(crate) fn function(&self, id: &str) -> &Function {
        self.functions.iter().find(|function| function.id == id).expect("a call names one of the tree's functions")
    }
}
