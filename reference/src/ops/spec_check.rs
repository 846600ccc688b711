//! Type rules for `OpSpecConstantOp`, which the linked validator does not check.

use crate::module::{id_operands, literal};
use crate::types::Kind;
use crate::{Error, Shader};
use cts_gen_model::Scalar;
use cts_gen_model::float::Format;
use rspirv::dr::Instruction;
use spirv::{Op, Word};

/// A scalar or vector type.
#[derive(Clone, Copy, PartialEq)]
struct Shape {
    scalar: Scalar,
    count: usize,
}

impl Shape {
    fn is_int(self) -> bool {
        matches!(self.scalar, Scalar::Int { .. })
    }

    fn is_unsigned(self) -> bool {
        matches!(self.scalar, Scalar::Int { signed: false, .. })
    }

    fn is_int_like(self, other: Self) -> bool {
        self.is_int() && other.is_int() && self.count == other.count && self.scalar.width() == other.scalar.width()
    }

    fn converts_to(self, other: Self) -> bool {
        self.count == other.count && self.scalar.width() != other.scalar.width()
    }
}

pub(crate) fn check_spec_constant_op(shader: &Shader, instruction: &Instruction) -> Result<(), Error> {
    let rule = |holds: Option<bool>, rule: &str| {
        let (name, id) = (instruction.class.opname, instruction.result_id.unwrap_or(0));
        holds
            .filter(|holds| *holds)
            .map(drop)
            .ok_or_else(|| Error::Invalid(format!("OpSpecConstantOp {name} at %{id} is mistyped: {rule}")))
    };
    let shape = |id: Word| match shader.types.kind(id).ok()? {
        Kind::Scalar(_) | Kind::Vector { .. } => {
            Some(Shape { scalar: shader.module.scalar(id)?, count: shader.types.leaves(id).ok()? })
        }
        _ => None,
    };
    let result_type = instruction.result_type.unwrap_or(0);
    let types: Vec<Word> = id_operands(instruction).map(|id| shader.module.type_of(id).unwrap_or(0)).collect();
    let literals = || instruction.operands.iter().filter_map(literal).map(|number| number as usize);
    let part = |whole: Word| literals().try_fold(whole, |id, index| Some(shader.types.part(id, index).ok()?.0));
    // The result, the first operand and the last, when all are scalars or vectors.
    let shapes = |holds: &dyn Fn(Shape, Shape, Shape) -> bool| {
        Some(holds(shape(result_type)?, shape(*types.first()?)?, shape(*types.last()?)?))
    };
    use Op::*;
    match instruction.class.opcode {
        SNegate | Not | IAdd | ISub | IMul | SDiv | SRem | SMod | BitwiseOr | BitwiseXor | BitwiseAnd => rule(
            shapes(&|r, a, b| r.is_int_like(a) && r.is_int_like(b)),
            "operands and result are integers of one width and size",
        ),
        UDiv | UMod => {
            rule(shapes(&|r, a, b| r.is_unsigned() && r == a && r == b), "operands and result are of one unsigned type")
        }
        ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => rule(
            shapes(&|r, a, b| r.is_int_like(a) && b.is_int() && b.count == r.count),
            "base and result are integers of one width, and all of one size",
        ),
        SConvert => {
            rule(shapes(&|r, a, _| r.is_int() && a.is_int() && a.converts_to(r)), "it changes the width of integers")
        }
        UConvert => rule(
            shapes(&|r, a, _| r.is_unsigned() && a.is_int() && a.converts_to(r)),
            "it changes the width of integers, to an unsigned type",
        ),
        FConvert => rule(
            shapes(&|r, a, _| r.scalar.format().and(a.scalar.format()).is_some() && a.converts_to(r)),
            "it changes the width of floats",
        ),
        QuantizeToF16 => rule(
            shapes(&|r, a, _| r.scalar == Scalar::Float(Format::F32) && r == a),
            "operand and result are 32-bit floats",
        ),
        LogicalOr | LogicalAnd | LogicalNot | LogicalEqual | LogicalNotEqual => rule(
            shapes(&|r, a, b| r.scalar == Scalar::Bool && r == a && r == b),
            "operands and result are of one bool type",
        ),
        IEqual | INotEqual | ULessThan | SLessThan | UGreaterThan | SGreaterThan | ULessThanEqual | SLessThanEqual
        | UGreaterThanEqual | SGreaterThanEqual => rule(
            shapes(&|r, a, b| r.scalar == Scalar::Bool && r.count == a.count && a.is_int_like(b)),
            "it compares integers of one width to a bool of their size",
        ),
        Select => {
            // Before SPIR-V 1.4 a scalar condition selects only scalars.
            let whole = shader.module.version >= cts_gen_model::Version(1, 4);
            let fits = |c: Shape| {
                c.scalar == Scalar::Bool
                    && (whole && c.count == 1 || shape(result_type).is_some_and(|r| r.count == c.count))
            };
            rule(
                shape(types[0]).map(|c| fits(c) && types[1..] == [result_type; 2]),
                "a bool of the result's size chooses between two of its type",
            )
        }
        VectorShuffle => {
            let picks = |r: Shape, a: Shape, b: Shape| {
                literals().count() == r.count
                    && literals().all(|index| index < a.count + b.count || index == 0xffff_ffff)
            };
            let vectors =
                |r: Shape, a: Shape, b: Shape| [r, a, b].iter().all(|one| one.count > 1 && one.scalar == r.scalar);
            rule(
                shapes(&|r, a, b| vectors(r, a, b) && picks(r, a, b)),
                "it picks each component of the result from two vectors of that component type",
            )
        }
        CompositeExtract => {
            rule(part(types[0]).map(|part| part == result_type), "the indices lead to a part of the result's type")
        }
        CompositeInsert => rule(
            part(types[1]).map(|part| part == types[0] && types[1] == result_type),
            "the indices lead to a part of the object's type",
        ),
        _ => Err(Error::unknown(instruction)),
    }
}
