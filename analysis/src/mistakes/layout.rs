//! Offsets and strides that are off by one scalar, and matrices that are read the wrong way round.

use super::Mistake;
use super::edit::Edit;
use crate::program::Program;
use cts_gen_spirv::types::Rules;
use cts_gen_spirv::{id_operands, literal};
use rspirv::dr::{Instruction, Operand};
use spirv::{Decoration, Op, StorageClass, Word};

/// A decoration, by the type and the member that have it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Placement {
    Offset(Word, usize),
    ArrayStride(Word),
    MatrixStride(Word, usize),
    RowMajor(Word, usize),
}

impl Placement {
    fn of(annotation: &Instruction) -> Option<Self> {
        use Operand::{IdRef, LiteralBit32};
        match annotation.operands[..] {
            [IdRef(of), Operand::Decoration(Decoration::ArrayStride), ..] => Some(Self::ArrayStride(of)),
            [IdRef(of), LiteralBit32(member), Operand::Decoration(decoration), ..] => match decoration {
                Decoration::Offset => Some(Self::Offset(of, member as usize)),
                Decoration::MatrixStride => Some(Self::MatrixStride(of, member as usize)),
                Decoration::RowMajor => Some(Self::RowMajor(of, member as usize)),
                _ => None,
            },
            _ => None,
        }
    }
}

pub fn misplaced(program: &Program) -> Vec<Mistake> {
    let module = program.module;
    let pointers = module.ir.types_global_values.iter().filter_map(|global| global.result_id);
    let pointers = pointers.filter(|id| program.kind(*id) == Some(Op::TypePointer));
    let visible = pointers.filter_map(|id| module.pointer(id)).filter(|(class, _)| shows_layout(program, *class));
    let visible = program.types_within(visible.map(|(_, pointee)| pointee));
    let mistake = |annotation: &Instruction| {
        let placement = Placement::of(annotation)?;
        let bytes = annotation.operands.last().and_then(literal);
        let part = |of, member: usize| program.parts(of).get(member).copied().filter(|_| visible.contains(&of));
        let (placed, is_plain) = match placement {
            Placement::ArrayStride(of) if program.kind(of) == Some(Op::TypePointer) => (module.pointer(of)?.1, false),
            Placement::ArrayStride(of) => (part(of, 0)?, plain_stride(program, part(of, 0)?) == bytes),
            Placement::Offset(of, member) => (part(of, member)?, is_wrapper(program, of) && bytes == Some(0)),
            Placement::RowMajor(of, member) => (part(of, member)?, false),
            Placement::MatrixStride(of, member) => {
                let column = *program.parts(module.without_array(part(of, member)?)?.0).first()?;
                let is_by_column = module.member_decoration(of, member, Decoration::RowMajor).is_none();
                (column, is_wrapper(program, of) && is_by_column && plain_stride(program, column) == bytes)
            }
        };
        (!is_plain).then(|| Mistake::Misplaced { placement, step: first_scalar_bytes(program, placed) })
    };
    module.ir.annotations.iter().filter_map(mistake).collect()
}

pub fn misplace(edit: &mut Edit, placement: Placement, step: u32) {
    for annotation in edit.ir.annotations.iter_mut().filter(|any| Placement::of(any) == Some(placement)) {
        match annotation.operands.last_mut() {
            Some(Operand::LiteralBit32(bytes)) => *bytes = bytes.wrapping_add(step),
            Some(Operand::Decoration(decoration)) => *decoration = Decoration::ColMajor,
            _ => {}
        }
    }
}

/// Whether something else sees the same bytes: the host, or for Workgroup memory another block.
pub fn shows_layout(program: &Program, class: StorageClass) -> bool {
    use StorageClass::*;
    let is_workgroup_block = |(class, pointee): &(StorageClass, Word)| {
        *class == Workgroup && program.module.decoration(*pointee, Decoration::Block).is_some()
    };
    match class {
        Workgroup => program.variables().filter_map(|id| program.pointer(id)).filter(is_workgroup_block).count() > 1,
        _ => matches!(class, StorageBuffer | Uniform | PushConstant | PhysicalStorageBuffer),
    }
}

/// A block of one member, which every case has and none is about.
fn is_wrapper(program: &Program, structure: Word) -> bool {
    let has = |decoration| program.module.decoration(structure, decoration).is_some();
    program.parts(structure).len() == 1 && (has(Decoration::Block) || has(Decoration::BufferBlock))
}

/// The std430 stride of a scalar, a vector, a matrix or an array of them.
fn plain_stride(program: &Program, element: Word) -> Option<u64> {
    let declaration = program.module.global(element)?;
    if declaration.class.opcode == Op::TypeArray {
        let ids: Vec<Word> = id_operands(declaration).collect();
        return plain_stride(program, ids[0])?.checked_mul(program.constant(ids[1])?);
    }
    Some(Rules::Std430.numeric(program.module.numeric(element)?).stride())
}

/// A pointer takes 8 bytes.
fn first_scalar_bytes(program: &Program, type_id: Word) -> u32 {
    let first = std::iter::successors(Some(type_id), |id| program.parts(*id).first().copied()).last();
    first.and_then(|id| program.module.scalar(id)).map_or(8, |scalar| scalar.bytes() as u32)
}
