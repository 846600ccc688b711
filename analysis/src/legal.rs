//! The widths and the operand sources that SPIR-V and Vulkan allow each arithmetic instruction.

use crate::subject::{Opcode, Source};

/// A bool counts as one bit.
const BOOL: &[u32] = &[1];
const INTEGER: &[u32] = &[8, 16, 32, 64];
const FLOAT: &[u32] = &[16, 32, 64];
const ANY: &[u32] = &[1, 8, 16, 32, 64];

const UNARY: &[Source] = &[Source::Buffer, Source::Constant];
const UNARY_SPEC: &[Source] = &[Source::Buffer, Source::Constant, Source::SpecConstantOp];
const SEVERAL: &[Source] = &[Source::Buffer, Source::Constant, Source::Mixed];
const SEVERAL_SPEC: &[Source] = &Source::ALL;
/// The pointer is never a constant.
const ATOMIC: &[Source] = &[Source::Buffer];
const ATOMIC_WITH_VALUE: &[Source] = &[Source::Buffer, Source::Mixed];

/// The width is that of the first operand, but for `Select` that of the second.
const TABLE: &[(&[u32], &[Source], &str)] = &[
    (INTEGER, UNARY_SPEC, "SNegate Not SConvert UConvert"),
    (INTEGER, UNARY, "BitReverse BitCount SAbs SSign ConvertSToF ConvertUToF Bitcast"),
    (
        INTEGER,
        SEVERAL_SPEC,
        "IAdd ISub IMul UDiv SDiv UMod SRem SMod ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic BitwiseAnd \
         BitwiseOr BitwiseXor IEqual INotEqual ULessThan ULessThanEqual UGreaterThan UGreaterThanEqual SLessThan \
         SLessThanEqual SGreaterThan SGreaterThanEqual",
    ),
    (
        INTEGER,
        SEVERAL,
        "IAddCarry ISubBorrow UMulExtended SMulExtended BitFieldInsert BitFieldSExtract BitFieldUExtract SDot UDot \
         SUDot SDotAccSat UDotAccSat SUDotAccSat UMin UMax SMin SMax UClamp SClamp",
    ),
    (&[32], UNARY, "FindILsb FindSMsb FindUMsb"),
    (BOOL, UNARY_SPEC, "LogicalNot"),
    (BOOL, UNARY, "Any All"),
    (BOOL, SEVERAL_SPEC, "LogicalAnd LogicalOr LogicalEqual LogicalNotEqual"),
    (ANY, UNARY_SPEC, "CompositeExtract"),
    (ANY, SEVERAL_SPEC, "Select CompositeInsert VectorShuffle"),
    (ANY, SEVERAL, "CompositeConstruct VectorExtractDynamic VectorInsertDynamic"),
    (FLOAT, UNARY_SPEC, "FConvert"),
    (&[32], UNARY_SPEC, "QuantizeToF16"),
    (
        FLOAT,
        UNARY,
        "FNegate IsNan IsInf ConvertFToS ConvertFToU Transpose Round RoundEven Trunc Floor Ceil Fract FAbs FSign Sqrt \
         InverseSqrt Modf ModfStruct Frexp FrexpStruct Length Normalize",
    ),
    (
        FLOAT,
        SEVERAL,
        "FAdd FSub FMul FDiv FRem FMod FOrdEqual FOrdNotEqual FOrdLessThan FOrdLessThanEqual FOrdGreaterThan \
         FOrdGreaterThanEqual FUnordEqual FUnordNotEqual FUnordLessThan FUnordLessThanEqual FUnordGreaterThan \
         FUnordGreaterThanEqual Dot VectorTimesScalar MatrixTimesScalar MatrixTimesVector VectorTimesMatrix \
         MatrixTimesMatrix OuterProduct FMin FMax NMin NMax FClamp NClamp FMix Step SmoothStep Fma Ldexp Distance \
         Cross FaceForward Reflect Refract",
    ),
    (&[16, 32], UNARY, "Radians Degrees Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Exp Exp2 Log Log2"),
    (&[16, 32], SEVERAL, "Atan2 Pow"),
    (
        &[32],
        UNARY,
        "PackSnorm4x8 PackUnorm4x8 PackSnorm2x16 PackUnorm2x16 PackHalf2x16 PackDouble2x32 UnpackSnorm4x8 \
         UnpackUnorm4x8 UnpackSnorm2x16 UnpackUnorm2x16 UnpackHalf2x16",
    ),
    (&[64], UNARY, "UnpackDouble2x32"),
    (&[32, 64], ATOMIC, "AtomicIIncrement AtomicIDecrement"),
    (
        &[32, 64],
        ATOMIC_WITH_VALUE,
        "AtomicIAdd AtomicISub AtomicSMin AtomicSMax AtomicUMin AtomicUMax AtomicAnd AtomicOr AtomicXor \
         AtomicCompareExchange",
    ),
    (FLOAT, ATOMIC, "AtomicLoad"),
    (FLOAT, ATOMIC_WITH_VALUE, "AtomicStore AtomicExchange AtomicFAddEXT AtomicFMinEXT AtomicFMaxEXT"),
];

/// Each instruction with its widths and sources.
pub fn instructions() -> impl Iterator<Item = (Opcode, &'static [u32], &'static [Source])> {
    TABLE.iter().flat_map(|&(widths, sources, names)| {
        names.split(' ').map(move |name| (Opcode::named(name).expect("the table names opcodes"), widths, sources))
    })
}
