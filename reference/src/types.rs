//! Types after specialization. A value of any type is a flat list of scalar leaves.

use crate::Error;
use cts_gen_model::Scalar;
use spirv::Word;
use std::collections::HashMap;

/// The most scalars in one value or variable, a runtime array aside.
pub(crate) const MAX_LEAVES: usize = 1 << 20;
const MAX_DEPTH: usize = 256;

/// A pointer is one leaf of this type: see [`crate::machine`].
const POINTER: Scalar = Scalar::Int { width: 64, signed: false };

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Scalar(Scalar),
    Vector { part: Word, count: usize },
    Matrix { part: Word, count: usize },
    Array { part: Word, count: usize },
    RuntimeArray { part: Word },
    Struct(Vec<Word>),
    Pointer,
}

#[derive(Clone, Debug)]
struct Type {
    kind: Kind,
    leaves: usize,
    depth: usize,
}

#[derive(Default)]
pub(crate) struct Types(HashMap<Word, Type>);

impl Types {
    /// Records a type. One that is built on an unknown type stays unknown.
    pub fn declare(&mut self, id: Word, kind: Kind) -> Result<(), Error> {
        let (parts, repeats) = match &kind {
            Kind::Scalar(_) | Kind::Pointer => (&[][..], 0),
            Kind::Vector { part, count } | Kind::Matrix { part, count } | Kind::Array { part, count } => {
                (std::slice::from_ref(part), *count)
            }
            Kind::RuntimeArray { part } => (std::slice::from_ref(part), 0),
            Kind::Struct(members) => (&members[..], 1),
        };
        let Some(parts) = parts.iter().map(|part| self.0.get(part)).collect::<Option<Vec<_>>>() else { return Ok(()) };
        let leaves = match kind {
            Kind::Scalar(_) | Kind::Pointer => 1,
            _ => parts.iter().map(|part| part.leaves).sum::<usize>().saturating_mul(repeats),
        };
        let depth = parts.iter().map(|part| part.depth + 1).max().unwrap_or(0);
        if leaves.max(repeats) > MAX_LEAVES || depth > MAX_DEPTH {
            return Err(Error::Limit(format!(
                "the type %{id} is past the limit of {MAX_LEAVES} scalars or {MAX_DEPTH} levels"
            )));
        }
        self.0.insert(id, Type { kind, leaves, depth });
        Ok(())
    }

    fn get(&self, id: Word) -> Result<&Type, Error> {
        self.0.get(&id).ok_or_else(|| Error::Unknown(format!("the type %{id}")))
    }

    pub fn kind(&self, id: Word) -> Result<&Kind, Error> {
        Ok(&self.get(id)?.kind)
    }

    /// The number of leaves, of which a runtime array has none.
    pub fn leaves(&self, id: Word) -> Result<usize, Error> {
        Ok(self.get(id)?.leaves)
    }

    /// The type of each leaf.
    pub fn scalars(&self, id: Word) -> Result<Vec<Scalar>, Error> {
        Ok(match self.kind(id)? {
            _ if self.leaves(id)? == 0 => Vec::new(),
            Kind::Scalar(scalar) => vec![*scalar],
            Kind::Pointer => vec![POINTER],
            Kind::Vector { part, count } | Kind::Matrix { part, count } | Kind::Array { part, count } => {
                self.scalars(*part)?.repeat(*count)
            }
            Kind::RuntimeArray { .. } => Vec::new(),
            Kind::Struct(members) => {
                members.iter().map(|member| self.scalars(*member)).collect::<Result<Vec<_>, _>>()?.concat()
            }
        })
    }

    /// The type of part `index` of a composite, and the leaves that come before it.
    pub fn part(&self, id: Word, index: usize) -> Result<(Word, usize), Error> {
        match self.kind(id)? {
            Kind::Vector { part, count } | Kind::Matrix { part, count } | Kind::Array { part, count }
                if index < *count =>
            {
                Ok((*part, index * self.leaves(*part)?))
            }
            Kind::Struct(members) if index < members.len() => {
                Ok((members[index], members[..index].iter().map(|member| self.leaves(*member)).sum::<Result<_, _>>()?))
            }
            _ => Err(Error::Invalid(format!("the type %{id} has no part {index}"))),
        }
    }
}
