//! A type with all of its parts. A value of it is a flat list of scalar leaves.

use super::{Footprint, Numeric, Rules};
use cts_gen_model::scalar::Scalar;
use spirv::Op;
use std::sync::Arc;

/// The most leaves that are spelt out for one type, a runtime array aside.
pub const MAX_LEAVES: usize = 1 << 20;

/// It is cheap to clone. As in SPIR-V, two arrays or structs are equal only if they are one declaration.
#[derive(Clone, Debug)]
pub enum Type {
    Numeric(Numeric),
    Array(Arc<Array>),
    Struct(Arc<Struct>),
    /// One leaf of 64 bits. [`Module::pointer`](crate::Module::pointer) knows what it points to. An image or a
    /// sampler is one too, which points to its descriptor.
    Pointer,
    Opaque(Opaque),
}

#[derive(Debug)]
pub struct Array {
    pub element: Type,
    /// `None` for a runtime array.
    pub length: Option<usize>,
    pub stride: Option<usize>,
    summary: Summary,
}

#[derive(Debug)]
pub struct Struct {
    pub members: Vec<Member>,
    summary: Summary,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub of: Type,
    pub offset: Option<usize>,
    /// These two hold for every matrix within the member's arrays.
    pub matrix_stride: Option<usize>,
    pub is_row_major: bool,
}

/// A type whose values have no model here, such as a ray query or an 8-bit float.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opaque {
    pub opcode: Op,
    /// Unsigned integers that take the same place in memory, if it can be stored.
    pub stored_as: Option<Numeric>,
}

/// Worked out once, because a type may hold another any number of times.
#[derive(Clone, Copy, Debug)]
struct Summary {
    leaves: usize,
    depth: usize,
    has_pointer: bool,
    has_opaque: bool,
    /// Under each of the rules.
    footprints: [Footprint; Rules::ALL.len()],
}

impl Member {
    /// A member with no decoration.
    pub fn new(of: Type) -> Self {
        Self { of, offset: None, matrix_stride: None, is_row_major: false }
    }
}

impl Type {
    pub fn array(element: Self, length: Option<usize>, stride: Option<usize>) -> Self {
        let (inner, count) = (element.summary(), length.unwrap_or(0));
        let summary = Summary {
            leaves: inner.leaves.saturating_mul(count),
            depth: inner.depth + 1,
            footprints: Rules::ALL.map(|rules| rules.array(element.footprint(rules), count as u64)),
            ..inner
        };
        Self::Array(Arc::new(Array { element, length, stride, summary }))
    }

    pub fn structure(members: Vec<Member>) -> Self {
        let types = || members.iter().map(|member| &member.of);
        let summary = Summary {
            leaves: types().map(Self::leaves).fold(0, usize::saturating_add),
            depth: types().map(|of| of.depth() + 1).max().unwrap_or(0),
            has_pointer: types().any(Self::has_pointer),
            has_opaque: types().any(Self::has_opaque),
            footprints: Rules::ALL.map(|rules| rules.structure(types().map(|of| of.footprint(rules)))),
        };
        Self::Struct(Arc::new(Struct { members, summary }))
    }

    fn summary(&self) -> Summary {
        match self {
            Self::Array(array) => return array.summary,
            Self::Struct(structure) => return structure.summary,
            Self::Numeric(_) | Self::Pointer | Self::Opaque(_) => {}
        }
        let stored = self.stored_as();
        Summary {
            leaves: self.leaves(),
            depth: 0,
            has_pointer: matches!(self, Self::Pointer),
            has_opaque: self.has_opaque(),
            footprints: Rules::ALL.map(|rules| stored.map_or(Footprint::EMPTY, |numeric| rules.numeric(numeric))),
        }
    }

    /// What memory holds for a type that is neither an array nor a struct.
    pub(super) fn stored_as(&self) -> Option<Numeric> {
        match self {
            Self::Numeric(numeric) => Some(*numeric),
            Self::Pointer => Some(Numeric::scalar(Scalar::U64)),
            Self::Opaque(opaque) => opaque.stored_as,
            Self::Array(_) | Self::Struct(_) => None,
        }
    }

    pub fn numeric(&self) -> Option<Numeric> {
        match self {
            Self::Numeric(numeric) => Some(*numeric),
            _ => None,
        }
    }

    /// A runtime array has none.
    pub fn leaves(&self) -> usize {
        match self {
            Self::Array(_) | Self::Struct(_) => self.summary().leaves,
            _ => self.stored_as().map_or(0, Numeric::leaves),
        }
    }

    /// How deeply arrays and structs are nested in it.
    pub fn depth(&self) -> usize {
        self.summary().depth
    }

    pub fn has_pointer(&self) -> bool {
        self.summary().has_pointer
    }

    pub fn has_opaque(&self) -> bool {
        match self {
            Self::Array(_) | Self::Struct(_) => self.summary().has_opaque,
            _ => matches!(self, Self::Opaque(_)),
        }
    }

    /// What it takes where the rules place it, whatever its decorations say.
    pub fn footprint(&self, rules: Rules) -> Footprint {
        self.summary().footprints[rules as usize]
    }

    /// The type of each leaf. The caller has checked their number.
    pub fn scalars(&self) -> Vec<Scalar> {
        match self {
            _ if self.leaves() == 0 => Vec::new(),
            Self::Array(array) => array.element.scalars().repeat(array.length.unwrap_or(0)),
            Self::Struct(structure) => structure.members.iter().flat_map(|member| member.of.scalars()).collect(),
            _ => self.stored_as().map_or(Vec::new(), |numeric| vec![numeric.scalar; numeric.leaves()]),
        }
    }

    /// The type and the number of the parts of a vector, a matrix or an array. A runtime array has no number.
    pub fn elements(&self) -> Option<(Self, Option<usize>)> {
        match self {
            Self::Numeric(numeric) => numeric.part().map(|(part, count)| (Self::Numeric(part), Some(count))),
            Self::Array(array) => Some((array.element.clone(), array.length)),
            _ => None,
        }
    }

    /// The part of a composite that a literal index names, and the leaves that come before it.
    pub fn part(&self, index: usize) -> Option<(Self, usize)> {
        if let Self::Struct(structure) = self {
            let member = structure.members.get(index)?;
            let before = structure.members[..index].iter().map(|earlier| earlier.of.leaves());
            return Some((member.of.clone(), before.fold(0, usize::saturating_add)));
        }
        let (element, count) = self.elements()?;
        let before = index.saturating_mul(element.leaves());
        (index < count?).then_some((element, before))
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Numeric(one), Self::Numeric(other)) => one == other,
            (Self::Array(one), Self::Array(other)) => Arc::ptr_eq(one, other),
            (Self::Struct(one), Self::Struct(other)) => Arc::ptr_eq(one, other),
            (Self::Pointer, Self::Pointer) => true,
            (Self::Opaque(one), Self::Opaque(other)) => one == other,
            _ => false,
        }
    }
}
