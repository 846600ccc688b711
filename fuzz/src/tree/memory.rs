//! Buffers and variables that are reached through access chains.

use super::Id;
use cts_gen_spirv::types::{Numeric, Placement, Type};

#[derive(Clone, Debug)]
pub struct Memory {
    /// Without a `%`.
    pub name: String,
    pub class: Class,
    /// With no offsets or strides.
    pub element: Type,
    pub extent: Extent,
    pub placement: Placement,
    pub is_written: bool,
    /// What a buffer holds at first. With none, it is filled as outputs are.
    pub values: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Function,
    Private,
    Workgroup,
    StorageBuffer,
    PhysicalStorageBuffer,
    Uniform,
    PushConstant,
}

/// How many elements a memory has. With more than one, a place's first index chooses among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    One,
    Rows,
    /// One for each invocation of a workgroup.
    Invocations,
}

#[derive(Clone, Debug)]
pub struct Place {
    pub memory: String,
    pub steps: Vec<Index>,
    /// Where this condition is false, the place is that of the other steps: a variable pointer.
    pub otherwise: Option<(Id, Vec<Index>)>,
}

#[derive(Clone, Debug)]
pub enum Index {
    Literal(usize),
    /// A u32 that is in range as it is.
    Exact(Id),
    /// Any integer, which `guard` brings into range: `UMod` or `UMin`.
    Guarded {
        id: Id,
        kind: Numeric,
        guard: &'static str,
    },
}

impl Class {
    pub fn has_layout(self) -> bool {
        !matches!(self, Self::Function | Self::Private | Self::Workgroup)
    }
}

impl Place {
    pub fn new(memory: &str, steps: Vec<Index>) -> Self {
        Self { memory: memory.into(), steps, otherwise: None }
    }

    pub(super) fn ids_mut(&mut self) -> Vec<&mut Id> {
        let (condition, others) = self.otherwise.as_mut().map(|(condition, steps)| (condition, steps)).unzip();
        let indices = self.steps.iter_mut().chain(others.into_iter().flatten()).filter_map(|index| match index {
            Index::Literal(_) => None,
            Index::Exact(id) | Index::Guarded { id, .. } => Some(id),
        });
        indices.chain(condition).collect()
    }
}
