//! What types and decorations say of a pointer: the steps of its access chain, and where its pointee's scalars lie.

use super::Machine;
use super::pointer::ONE_VIEW;
use crate::{Error, context};
use cts_gen_model::layout::Field;
use cts_gen_spirv::id_operands;
use cts_gen_spirv::types::{Member, Type};
use rspirv::dr::Instruction;
use spirv::{Decoration, Op, StorageClass, Word};
use std::rc::Rc;

/// What a pointer takes from the members that it has passed through.
#[derive(Clone, Copy, Default)]
pub(super) struct Trail {
    matrix_stride: Option<usize>,
    is_row_major: bool,
    /// It points to a column of a row-major matrix, whose components lie `matrix_stride` apart.
    is_strided: bool,
    pub is_coherent: bool,
}

/// One index of an access chain. It adds `before`, and the index times `stride`.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub index: Word,
    pub before: u64,
    pub stride: u64,
    pub bound: Bound,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bound {
    Length(u64),
    /// That of a runtime array is the end of its buffer.
    Range,
    Descriptors,
    /// The Element of an `OpPtrAccessChain`, which may be negative.
    Neighbours,
}

impl Machine<'_> {
    pub(super) fn class_of(&self, pointer: Word) -> Option<StorageClass> {
        let module = self.context.module;
        Some(module.pointer(module.type_of(pointer)?)?.0)
    }

    /// Whether its offset counts bytes, and not cells.
    pub(super) fn counts_bytes(&self, pointer: Word) -> bool {
        use StorageClass::*;
        match self.class_of(pointer) {
            Some(StorageBuffer | Uniform | PushConstant) => self.is_explicit,
            Some(Workgroup) => self.has_workgroup_blocks,
            class => matches!(class, Some(PhysicalStorageBuffer | Image)),
        }
    }

    pub(super) fn trail(&self, pointer: Word) -> Trail {
        if let Some(copy) = self.functions.definition(pointer).filter(|any| any.class.opcode == Op::CopyObject) {
            return id_operands(copy).next().map(|original| self.trail(original)).unwrap_or_default();
        }
        self.chains.get(&pointer).map(|(_, trail)| *trail).unwrap_or_default()
    }

    /// From one of a pointer's pointees to the next.
    pub(super) fn pointer_stride(&self, pointer: Word) -> Result<u64, Error> {
        let module = self.context.module;
        if !self.counts_bytes(pointer) {
            return Ok(self.context.pointee(pointer)?.leaves() as u64);
        }
        let stride = module.type_of(pointer).and_then(|id| module.decoration_number(id, Decoration::ArrayStride));
        stride.map(u64::from).ok_or_else(|| Error::Invalid(format!("the type of %{pointer} has no ArrayStride")))
    }

    /// `ids` are the chain's base and indices.
    pub(super) fn steps_of(&mut self, chain: &Instruction, ids: &[Word]) -> Result<Rc<[Step]>, Error> {
        let id = chain.result_id.unwrap_or(0);
        if let Some((steps, _)) = self.chains.get(&id) {
            return Ok(steps.clone());
        }
        let module = self.context.module;
        let (mut steps, mut indices) = (Vec::new(), &ids[1..]);
        if matches!(chain.class.opcode, Op::PtrAccessChain | Op::InBoundsPtrAccessChain) {
            let stride = self.pointer_stride(ids[0])?;
            steps.push(Step { index: ids[1], before: 0, stride, bound: Bound::Neighbours });
            indices = &ids[2..];
        }
        let pointee = module.type_of(ids[0]).and_then(|id| module.pointer(id)).map_or(0, |(_, pointee)| pointee);
        let mut walk = Walk { at: pointee, trail: self.trail(ids[0]), counts_bytes: self.counts_bytes(ids[0]) };
        let class = self.class_of(ids[0]);
        for &index in indices {
            steps.push(self.step(&mut walk, index, class)?);
        }
        let steps: Rc<[Step]> = steps.into();
        self.chains.insert(id, (steps.clone(), walk.trail));
        Ok(steps)
    }

    fn step(&self, walk: &mut Walk, index: Word, class: Option<StorageClass>) -> Result<Step, Error> {
        let (module, whole) = (self.context.module, self.context.declared(walk.at)?);
        let parts: Vec<Word> = module.global(walk.at).into_iter().flat_map(id_operands).collect();
        if let Type::Struct(structure) = whole {
            let number = self.context.shader.number(index).unwrap_or(0) as usize;
            let (_, leaves) = context::part(whole, number)?;
            let Member { offset, matrix_stride, is_row_major, .. } = structure.members[number];
            let is_coherent = [Decoration::Coherent, Decoration::Volatile]
                .iter()
                .any(|wanted| module.member_decoration(walk.at, number, *wanted).is_some());
            let is_coherent = is_coherent || walk.trail.is_coherent;
            (walk.at, walk.trail) =
                (parts[number], Trail { matrix_stride, is_row_major, is_strided: false, is_coherent });
            let before = if walk.counts_bytes { offset.unwrap_or(0) } else { leaves };
            return Ok(Step { index, before: before as u64, stride: 0, bound: Bound::Length(u64::MAX) });
        }
        let (element, length) = whole.elements().ok_or_else(|| Error::Invalid("a scalar has no parts".into()))?;
        walk.at = parts[0];
        let is_buffer =
            matches!(class, Some(StorageClass::StorageBuffer | StorageClass::Uniform)) && module.is_block(walk.at);
        if is_buffer || class == Some(StorageClass::UniformConstant) {
            return Ok(Step { index, before: 0, stride: ONE_VIEW, bound: Bound::Descriptors });
        }
        let stride = if walk.counts_bytes { walk.stride_in(whole)? } else { element.leaves() };
        let bound = length.map_or(Bound::Range, |length| Bound::Length(length as u64));
        Ok(Step { index, before: 0, stride: stride as u64, bound })
    }

    /// Where each leaf of a pointer's pointee lies, from the pointer.
    pub(super) fn shape(&mut self, pointer: Word) -> Result<Rc<[Field]>, Error> {
        if let Some(shape) = self.shapes.get(&pointer) {
            return Ok(shape.clone());
        }
        let (pointee, trail) = (self.context.pointee(pointer)?, self.trail(pointer));
        let apart = |stride| pointee.scalars().into_iter().zip((0..).step_by(stride));
        let apart = |stride| apart(stride).map(|(scalar, offset)| Field { offset, scalar }).collect();
        let Trail { matrix_stride, is_row_major, .. } = trail;
        let shape: Rc<[Field]> = match self.counts_bytes(pointer) {
            false => apart(1),
            true if trail.is_strided => apart(matrix_stride.unwrap_or(1).max(1)),
            true if matrix_stride.is_none() && is_matrices(pointee) => return Err(no_matrix_stride()),
            true => {
                let member = Member { of: pointee.clone(), offset: None, matrix_stride, is_row_major };
                member.layout().unwrap_or_default().fixed.into()
            }
        };
        self.shapes.insert(pointer, shape.clone());
        Ok(shape)
    }
}

/// An access chain on its way down a type.
struct Walk {
    at: Word,
    trail: Trail,
    counts_bytes: bool,
}

impl Walk {
    /// The bytes from one part of an array, a matrix or a vector to the next.
    fn stride_in(&mut self, whole: &Type) -> Result<usize, Error> {
        let numeric = match whole {
            Type::Numeric(numeric) => numeric,
            Type::Array(array) => return Ok(array.stride.unwrap_or(0)),
            _ => return Ok(0),
        };
        let is_matrix = numeric.columns > 1;
        let is_wide = if is_matrix { !self.trail.is_row_major } else { self.trail.is_strided };
        self.trail.is_strided = is_matrix && self.trail.is_row_major;
        if is_wide { self.trail.matrix_stride.ok_or_else(no_matrix_stride) } else { Ok(numeric.scalar.bytes()) }
    }
}

fn is_matrices(of: &Type) -> bool {
    match of {
        Type::Array(array) => is_matrices(&array.element),
        _ => of.numeric().is_some_and(|numeric| numeric.columns > 1),
    }
}

fn no_matrix_stride() -> Error {
    Error::Unknown("the stride of a matrix whose pointer comes from no member".into())
}
