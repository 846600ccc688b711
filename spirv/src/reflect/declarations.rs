//! Reads a module's types and constants, in order, since each may depend on the other.

use super::constants::{Constants, Folding, Leaf};
use super::spec_check;
use crate::Error;
use crate::module::{Module, id_operands, literal};
use crate::types::{Member, Numeric, Opaque, Type};
use cts_gen_model::Environment;
use cts_gen_model::cooperative::{Matrix, Use};
use cts_gen_model::pipeline::Specialization;
use cts_gen_model::scalar::Scalar;
use rspirv::dr::Instruction;
use spirv::{Decoration, Op, Scope, Word};
use std::collections::HashMap;

const MAX_DEPTH: usize = 256;
const MAX_MATRIX_SIDE: u32 = 1024;
/// A value of a cooperative matrix is a vector with room for this many times an invocation's share of the elements.
pub const MATRIX_COPIES: usize = 2;

#[derive(Default)]
pub(super) struct Declarations {
    pub types: HashMap<Word, Type>,
    pub constants: Constants,
    pub matrices: HashMap<Word, Matrix>,
}

impl Declarations {
    pub fn of(module: &Module, specialization: &[Specialization], environment: &Environment) -> Result<Self, Error> {
        let mut all = Self::default();
        let supplied: HashMap<u32, u64> = specialization.iter().map(|entry| (entry.id, entry.bits)).collect();
        for constant in module.spec_constants() {
            let bits = supplied.get(&constant.spec_id).unwrap_or(&constant.default);
            all.constants.insert(constant.id, vec![Leaf::Bits(bits & constant.scalar.mask())]);
        }
        for global in &module.ir.types_global_values {
            match (global.class.opcode, global.result_id) {
                (Op::TypeForwardPointer, _) => all.types.extend(id_operands(global).map(|id| (id, Type::Pointer))),
                (opcode, Some(id)) if opcode.is_type() => all.declare_type(module, id, global, environment)?,
                (_, Some(id)) if all.constants.get(id).is_none() => {
                    spec_check::check(module, &all.types, global)?;
                    let (types, constants) = (&all.types, &all.constants);
                    let folding = Folding { module, types, environment, constants, instruction: global };
                    if let Some(leaves) = folding.leaves() {
                        all.constants.insert(id, leaves);
                    }
                }
                _ => {}
            }
        }
        Ok(all)
    }

    fn declare_type(
        &mut self,
        module: &Module,
        id: Word,
        declaration: &Instruction,
        environment: &Environment,
    ) -> Result<(), Error> {
        let opcode = declaration.class.opcode;
        let ids: Vec<Word> = id_operands(declaration).collect();
        let known = match opcode {
            Op::TypeBool | Op::TypeInt | Op::TypeFloat => scalar(module, id, declaration),
            Op::TypeVector | Op::TypeMatrix => self.vector_or_matrix(declaration, ids[0]),
            Op::TypeArray => match self.array_length(module, ids[1])? {
                Some(length) => self.array(module, id, ids[0], Some(length)),
                None => None,
            },
            Op::TypeCooperativeMatrixKHR => self.cooperative_matrix(module, &ids).map(|matrix| {
                self.matrices.insert(id, matrix);
                let share = matrix.elements().div_ceil(environment.subgroup_size() as usize);
                Type::Numeric(Numeric::vector(matrix.component, MATRIX_COPIES * share))
            }),
            Op::TypeRuntimeArray => self.array(module, id, ids[0], None),
            Op::TypeStruct => self.structure(module, id, &ids),
            Op::TypePointer | Op::TypeUntypedPointerKHR => Some(Type::Pointer),
            Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => Some(Type::Pointer),
            _ => None,
        };
        let declared = known.unwrap_or(Type::Opaque(Opaque { opcode, stored_as: None }));
        if declared.depth() > MAX_DEPTH {
            return Err(Error::Limit(format!("the type %{id} is past the limit of {MAX_DEPTH} levels")));
        }
        self.types.insert(id, declared);
        Ok(())
    }

    fn vector_or_matrix(&self, declaration: &Instruction, part: Word) -> Option<Type> {
        let (opcode, count) = (declaration.class.opcode, literal(declaration.operands.get(1)?)? as usize);
        let several = |part: Numeric| match opcode {
            Op::TypeVector => Numeric { components: count, ..part },
            _ => Numeric { columns: count, ..part },
        };
        match self.types.get(&part)? {
            Type::Numeric(part) => Some(Type::Numeric(several(*part))),
            Type::Opaque(part) => Some(Type::Opaque(Opaque { opcode, stored_as: part.stored_as.map(several) })),
            _ => None,
        }
    }

    /// `None` unless it is of subgroup scope, and of a size that a device may have.
    fn cooperative_matrix(&self, module: &Module, ids: &[Word]) -> Option<Matrix> {
        let number = |place: usize| Some(self.constants.get(*ids.get(place)?)?.first()?.bits()? as u32);
        let side = |place: usize| number(place).filter(|side| (1..=MAX_MATRIX_SIDE).contains(side));
        let usage = *[Use::A, Use::B, Use::Accumulator].get(number(4)? as usize)?;
        let matrix = Matrix { component: module.scalar(ids[0])?, rows: side(2)?, columns: side(3)?, usage };
        (number(1)? == Scope::Subgroup as u32).then_some(matrix)
    }

    /// `None` if the device decides it.
    fn array_length(&self, module: &Module, id: Word) -> Result<Option<usize>, Error> {
        let scalar = module.type_of(id).and_then(|of| module.scalar(of));
        let largest = scalar.map_or(0, |scalar| scalar.limits().1).min(u32::MAX.into());
        match self.constants.get(id) {
            None | Some([Leaf::Unknown]) => Ok(None),
            Some([Leaf::Bits(length)]) if (1..=largest).contains(length) => Ok(Some(*length as usize)),
            Some(_) => Err(Error::Invalid(format!("the array length %{id} is not a defined, positive number"))),
        }
    }

    fn array(&self, module: &Module, id: Word, element: Word, length: Option<usize>) -> Option<Type> {
        let stride = module.decoration_number(id, Decoration::ArrayStride).map(|stride| stride as usize);
        Some(Type::array(self.types.get(&element)?.clone(), length, stride))
    }

    fn structure(&self, module: &Module, id: Word, members: &[Word]) -> Option<Type> {
        let member = |(index, of): (usize, &Word)| {
            let decoration = |wanted| module.member_decoration(id, index, wanted);
            let number = |wanted| Some(literal(decoration(wanted)?.first()?)? as usize);
            Some(Member {
                of: self.types.get(of)?.clone(),
                offset: number(Decoration::Offset),
                matrix_stride: number(Decoration::MatrixStride),
                is_row_major: decoration(Decoration::RowMajor).is_some(),
            })
        };
        members.iter().enumerate().map(member).collect::<Option<_>>().map(Type::structure)
    }
}

fn scalar(module: &Module, id: Word, declaration: &Instruction) -> Option<Type> {
    if let Some(scalar) = module.scalar(id) {
        return Some(Type::Numeric(Numeric::scalar(scalar)));
    }
    let width = literal(declaration.operands.first()?).filter(|width| [8, 16, 32, 64].contains(width))?;
    let stored_as = Some(Numeric::scalar(Scalar::unsigned(width as u32)));
    Some(Type::Opaque(Opaque { opcode: declaration.class.opcode, stored_as }))
}
