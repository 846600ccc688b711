//! The buffers that an entry point uses, and how they are laid out.

use crate::module::{id_operands, literal};
use crate::types::Kind;
use crate::{Error, Shader};
use cts_gen_model::{Field, Layout};
use spirv::{Decoration, Op, StorageClass, Word};
use std::collections::{HashMap, HashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceKind {
    Storage,
    Uniform,
    PushConstant,
    /// An image, a sampler or the like.
    Opaque,
}

#[derive(Clone, Debug)]
pub struct Resource {
    pub id: Word,
    pub kind: ResourceKind,
    pub set: u32,
    pub binding: u32,
    /// Some instruction may store to it.
    pub written: bool,
    /// The variable, or each of its members, is decorated `NonWritable`.
    pub non_writable: bool,
    block: Word,
}

/// How the matrices within a struct member are laid out.
#[derive(Clone, Copy, Default)]
struct MatrixLayout {
    stride: usize,
    row_major: bool,
}

impl Shader<'_> {
    /// The resources that the entry point uses statically, in the order of their declaration.
    pub fn resources(&self) -> Vec<Resource> {
        let module = self.module;
        let (used, written) = self.variable_uses();
        let describe = |id: Word| {
            let (class, pointee) = module.pointer(module.type_of(id)?)?;
            let block = match self.types.kind(pointee) {
                Ok(Kind::Array { part, .. } | Kind::RuntimeArray { part }) => *part,
                _ => pointee,
            };
            let kind = match class {
                StorageClass::StorageBuffer => ResourceKind::Storage,
                StorageClass::Uniform if module.decoration(block, Decoration::BufferBlock).is_some() => {
                    ResourceKind::Storage
                }
                StorageClass::Uniform => ResourceKind::Uniform,
                StorageClass::PushConstant => ResourceKind::PushConstant,
                StorageClass::UniformConstant => ResourceKind::Opaque,
                _ => return None,
            };
            let members = module.global(block).map_or(0, |declaration| declaration.operands.len());
            let non_writable = module.decoration(id, Decoration::NonWritable).is_some()
                || (0..members)
                    .all(|member| module.member_decoration(block, member, Decoration::NonWritable).is_some());
            let number = |decoration| module.decoration_number(id, decoration).unwrap_or(0);
            let (set, binding) = (number(Decoration::DescriptorSet), number(Decoration::Binding));
            Some(Resource { id, kind, set, binding, written: written.contains(&id), non_writable, block: pointee })
        };
        self.variables().filter(|id| used.contains(id)).filter_map(describe).collect()
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = Word> + '_ {
        let globals = self.module.ir.types_global_values.iter();
        globals.filter(|global| global.class.opcode == Op::Variable).filter_map(|global| global.result_id)
    }

    /// The variables that are used, and those whose pointers go anywhere but to a load.
    fn variable_uses(&self) -> (HashSet<Word>, HashSet<Word>) {
        let mut roots: HashMap<Word, Word> = self.variables().map(|id| (id, id)).collect();
        let (mut used, mut written) = (HashSet::new(), HashSet::new());
        for instruction in self.module.reachable_code(&self.entry) {
            for (position, id) in id_operands(instruction).enumerate() {
                let Some(&root) = roots.get(&id) else { continue };
                used.insert(root);
                match instruction.class.opcode {
                    Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => {
                        roots.extend(instruction.result_id.map(|id| (id, root)))
                    }
                    Op::Load | Op::AtomicLoad | Op::ArrayLength => {}
                    Op::CopyMemory if position == 1 => {}
                    _ => drop(written.insert(root)),
                }
            }
        }
        (used, written)
    }

    pub fn layout(&self, resource: &Resource) -> Result<Layout, Error> {
        if resource.kind == ResourceKind::Opaque || !matches!(self.types.kind(resource.block)?, Kind::Struct(_)) {
            return Err(Error::Unknown(format!(
                "%{}, which is an image, a sampler or an array of buffers",
                resource.id
            )));
        }
        let mut layout = Layout::default();
        self.place(resource.block, 0, MatrixLayout::default(), &mut layout)?;
        Ok(layout)
    }

    fn place(&self, type_id: Word, offset: usize, matrix: MatrixLayout, layout: &mut Layout) -> Result<(), Error> {
        let module = self.module;
        let stride = module.decoration_number(type_id, Decoration::ArrayStride).unwrap_or(0) as usize;
        match self.types.kind(type_id)? {
            Kind::Scalar(_) | Kind::Vector { .. } => {
                let scalars = self.types.scalars(type_id)?.into_iter().enumerate();
                layout
                    .fixed
                    .extend(scalars.map(|(index, scalar)| Field { offset: offset + index * scalar.bytes(), scalar }));
            }
            Kind::Matrix { part, .. } => {
                let rows = self.types.leaves(*part)?;
                for (index, scalar) in self.types.scalars(type_id)?.into_iter().enumerate() {
                    let (major, minor) =
                        if matrix.row_major { (index % rows, index / rows) } else { (index / rows, index % rows) };
                    layout
                        .fixed
                        .push(Field { offset: offset + major * matrix.stride + minor * scalar.bytes(), scalar });
                }
            }
            Kind::Array { part, count } => {
                (0..*count).try_for_each(|index| self.place(*part, offset + index * stride, matrix, layout))?
            }
            Kind::RuntimeArray { part } => {
                let mut element = Layout::default();
                self.place(*part, offset, matrix, &mut element)?;
                (layout.element, layout.stride) = (element.fixed, stride);
            }
            Kind::Struct(members) => {
                for (index, member) in members.iter().enumerate() {
                    let decoration = |wanted| module.member_decoration(type_id, index, wanted);
                    let number = |wanted| {
                        decoration(wanted).and_then(|operands| literal(operands.first()?)).unwrap_or(0) as usize
                    };
                    let matrix = MatrixLayout {
                        stride: number(Decoration::MatrixStride),
                        row_major: decoration(Decoration::RowMajor).is_some(),
                    };
                    self.place(*member, offset + number(Decoration::Offset), matrix, layout)?;
                }
            }
            Kind::Pointer => return Err(Error::Unknown("pointers stored in buffers".into())),
        }
        Ok(())
    }

    /// The bytes of Workgroup memory, counted as std430 with a bool of four.
    pub fn workgroup_bytes(&self) -> u64 {
        let (used, _) = self.variable_uses();
        let pointers = self
            .variables()
            .filter(|id| used.contains(id))
            .filter_map(|id| self.module.pointer(self.module.type_of(id)?));
        let types: Vec<Word> =
            pointers.filter(|(class, _)| *class == StorageClass::Workgroup).map(|(_, pointee)| pointee).collect();
        self.std430_struct(&types).0
    }

    /// Size and alignment.
    fn std430(&self, type_id: Word) -> (u64, u64) {
        match self.types.kind(type_id) {
            _ if self.types.leaves(type_id).is_ok_and(|leaves| leaves == 0) => (0, 1),
            Ok(Kind::Scalar(scalar)) => (scalar.bytes() as u64, scalar.bytes() as u64),
            Ok(Kind::Vector { part, count }) => {
                let (size, _) = self.std430(*part);
                (size * *count as u64, size * count.next_power_of_two() as u64)
            }
            Ok(Kind::Matrix { part, count } | Kind::Array { part, count }) => {
                let (size, alignment) = self.std430(*part);
                (size.next_multiple_of(alignment) * *count as u64, alignment)
            }
            Ok(Kind::Struct(members)) => {
                let (size, alignment) = self.std430_struct(members);
                (size.next_multiple_of(alignment), alignment)
            }
            _ => (0, 1),
        }
    }

    fn std430_struct(&self, members: &[Word]) -> (u64, u64) {
        let parts = members.iter().map(|member| self.std430(*member));
        parts.fold((0, 1), |(end, widest), (size, alignment)| {
            (u64::next_multiple_of(end, alignment) + size, widest.max(alignment))
        })
    }
}
