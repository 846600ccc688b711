//! Floating-point instructions.

use super::{FLOATS, INTEGERS, ONE, THREE, TWO};
use crate::opcode::Hazard::*;
use crate::opcode::Role::{Exponent, ResultPointer, Value};
use crate::opcode::{Comparison, Family, FloatModes, Row};
use spirv::GlslStd450Op::*;
use spirv::Op::{self, *};

/// GLSL.std.450 has its trigonometric and exponential functions only for these.
const UP_TO_32: &[u32] = &[16, 32];

pub fn rows() -> Vec<Row> {
    [arithmetic(), comparisons(), functions(), formulas(), packing()].concat()
}

fn arithmetic() -> Vec<Row> {
    let basic = Row::family(Family::FloatArithmetic, TWO, FLOATS).obeys(FloatModes::ALL);
    let remainder = basic.clone().obeys(FloatModes::FLUSH).ordered().undefined_for(&[OutsideDomain]);
    let matrix = Row::family(Family::Matrix, TWO, FLOATS).obeys(FloatModes::ALL);
    let conversion = Row::family(Family::FloatConversion, ONE, FLOATS).obeys(FloatModes::NONE);
    let from_integer = conversion.clone().at_widths(INTEGERS);
    let to_integer = conversion.clone().undefined_for(&[FloatDoesNotFit]);
    vec![
        basic.row(FNegate).takes(ONE),
        basic.row(FAdd),
        basic.row(FSub).ordered().confused_with(FAdd),
        basic.row(FMul),
        basic.row(FDiv).obeys(FloatModes::SPECIALS_AND_FLUSH).ordered().confused_with(FMul),
        remainder.row(FRem),
        remainder.row(FMod).confused_with(FRem),
        matrix.row(Dot),
        matrix.row(VectorTimesScalar),
        matrix.row(MatrixTimesScalar),
        matrix.row(MatrixTimesVector),
        matrix.row(VectorTimesMatrix),
        matrix.row(MatrixTimesMatrix),
        matrix.row(OuterProduct).ordered(),
        conversion.row(FConvert).obeys(FloatModes::ALL).specializable(),
        conversion.row(QuantizeToF16).at_widths(&[32]).specializable(),
        from_integer.row(ConvertUToF).unsigned(),
        from_integer.row(ConvertSToF).signed().twin_of(ConvertUToF),
        to_integer.row(ConvertFToU).unsigned(),
        to_integer.row(ConvertFToS).signed().confused_with(ConvertFToU),
    ]
}

fn comparisons() -> Vec<Row> {
    let class = Row::family(Family::FloatComparison, ONE, FLOATS).obeys(FloatModes::SPECIALS);
    let any = Row::family(Family::FloatComparison, TWO, FLOATS);
    let ordered = |opcode: Op, comparison: Comparison| any.row(opcode).tests(comparison);
    let unordered = |opcode: Op, comparison: Comparison| any.row(opcode).tests(comparison.or_unordered());
    vec![
        class.row(IsNan),
        class.row(IsInf).confused_with(IsNan),
        ordered(FOrdEqual, Comparison::EQUAL).confused_with(FUnordEqual).confused_with(FOrdNotEqual),
        ordered(FOrdNotEqual, Comparison::NOT_EQUAL).confused_with(FUnordNotEqual),
        ordered(FOrdLessThan, Comparison::LESS).confused_with(FUnordLessThan).confused_with(FOrdLessThanEqual),
        ordered(FOrdLessThanEqual, Comparison::AT_MOST).confused_with(FUnordLessThanEqual),
        ordered(FOrdGreaterThan, Comparison::GREATER)
            .confused_with(FUnordGreaterThan)
            .confused_with(FOrdGreaterThanEqual),
        ordered(FOrdGreaterThanEqual, Comparison::AT_LEAST).confused_with(FUnordGreaterThanEqual),
        unordered(FUnordEqual, Comparison::EQUAL).confused_with(FUnordNotEqual),
        unordered(FUnordNotEqual, Comparison::NOT_EQUAL),
        unordered(FUnordLessThan, Comparison::LESS).confused_with(FUnordLessThanEqual),
        unordered(FUnordLessThanEqual, Comparison::AT_MOST),
        unordered(FUnordGreaterThan, Comparison::GREATER).confused_with(FUnordGreaterThanEqual),
        unordered(FUnordGreaterThanEqual, Comparison::AT_LEAST),
    ]
}

fn functions() -> Vec<Row> {
    let function = Row::family(Family::FloatFunction, ONE, FLOATS).obeys(FloatModes::FLUSH);
    let bound = Row::family(Family::FloatFunction, TWO, FLOATS).obeys(FloatModes::DENORMALS);
    let clamp = bound.clone().takes(THREE).undefined_for(&[CrossedBounds]);
    let scaling = function.clone().obeys(FloatModes::NONE).undefined_for(&[OutsideDomain]);
    let narrow = function.clone().at_widths(UP_TO_32);
    // Vulkan leaves their precision to the implementation, so there is nothing to test.
    let unbounded = function.clone().at_widths(&[]);
    vec![
        function.row(Round).confused_with(Trunc),
        function.row(RoundEven).confused_with(Floor),
        function.row(Floor).taken_for(Trunc),
        function.row(Trunc).taken_for(Ceil),
        function.row(Ceil).taken_for(Floor),
        function.row(Fract).confused_with(Floor),
        function.row(FAbs).obeys(FloatModes::DENORMALS),
        function.row(FSign).obeys(FloatModes::PRESERVE).confused_with(FAbs),
        function.row(Step).takes(TWO).ordered(),
        function.row(Modf).takes(&[Value, ResultPointer]),
        function.row(ModfStruct),
        function.row(InverseSqrt).undefined_for(&[OutsideDomain]),
        bound.row(FMin),
        bound.row(FMax).confused_with(FMin),
        bound.row(NMin),
        bound.row(NMax).confused_with(NMin),
        clamp.row(FClamp),
        clamp.row(NClamp),
        scaling.row(Frexp).takes(&[Value, ResultPointer]),
        scaling.row(FrexpStruct),
        scaling.row(Ldexp).takes(&[Value, Exponent]),
        narrow.row(Sin).taken_for(Cos),
        narrow.row(Cos).taken_for(Tan),
        narrow.row(Atan).taken_for(Asin),
        narrow.row(Atan2).takes(TWO).ordered().undefined_for(&[OutsideDomain]),
        narrow.row(Exp),
        narrow.row(Exp2).confused_with(Exp),
        narrow.row(Log).undefined_for(&[OutsideDomain]),
        narrow.row(Log2).undefined_for(&[OutsideDomain]).confused_with(Log),
        unbounded.row(Determinant),
        unbounded.row(MatrixInverse),
    ]
}

fn formulas() -> Vec<Row> {
    let formula = Row::family(Family::FloatFormula, ONE, FLOATS).obeys(FloatModes::FLUSH);
    let narrow = formula.clone().at_widths(UP_TO_32);
    let partial = narrow.clone().undefined_for(&[OutsideDomain]);
    vec![
        formula.row(Sqrt).undefined_for(&[OutsideDomain]).confused_with(InverseSqrt),
        formula.row(Fma).takes(THREE).obeys(FloatModes::DENORMALS).taken_for(FMix),
        formula.row(FMix).takes(THREE).obeys(FloatModes::DENORMALS).ordered().taken_for(SmoothStep),
        formula.row(SmoothStep).takes(THREE).ordered().undefined_for(&[CrossedBounds]).taken_for(Fma),
        formula.row(Length),
        formula.row(Normalize),
        formula.row(Distance).takes(TWO),
        formula.row(Cross).takes(TWO).ordered(),
        formula.row(Reflect).takes(TWO).ordered(),
        formula.row(Refract).takes(THREE).ordered(),
        formula.row(FaceForward).takes(THREE).ordered(),
        narrow.row(Radians).obeys(FloatModes::DENORMALS),
        narrow.row(Degrees).obeys(FloatModes::DENORMALS).confused_with(Radians),
        narrow.row(Tan).taken_for(Sin),
        partial.row(Asin).taken_for(Acos),
        partial.row(Acos).taken_for(Atan),
        narrow.row(Sinh).taken_for(Cosh),
        narrow.row(Cosh).taken_for(Tanh),
        narrow.row(Tanh).taken_for(Sinh),
        narrow.row(Asinh).taken_for(Acosh),
        partial.row(Acosh).taken_for(Atanh),
        partial.row(Atanh).taken_for(Asinh),
        partial.row(Pow).takes(TWO).ordered(),
    ]
}

fn packing() -> Vec<Row> {
    let normalized = Row::family(Family::Packing, ONE, &[32]).obeys(FloatModes::NONE);
    let floats = Row::family(Family::Packing, ONE, &[32]).obeys(FloatModes::PRESERVE);
    vec![
        normalized.row(PackSnorm4x8),
        normalized.row(PackUnorm4x8).confused_with(PackSnorm4x8),
        normalized.row(PackSnorm2x16).taken_for(PackUnorm2x16),
        normalized.row(PackUnorm2x16).taken_for(PackHalf2x16),
        floats.row(PackHalf2x16).taken_for(PackSnorm2x16),
        floats.row(PackDouble2x32),
        normalized.row(UnpackSnorm4x8),
        normalized.row(UnpackUnorm4x8).confused_with(UnpackSnorm4x8),
        normalized.row(UnpackSnorm2x16).taken_for(UnpackUnorm2x16),
        normalized.row(UnpackUnorm2x16).taken_for(UnpackHalf2x16),
        floats.row(UnpackHalf2x16).taken_for(UnpackSnorm2x16),
        floats.row(UnpackDouble2x32).at_widths(&[64]),
    ]
}
