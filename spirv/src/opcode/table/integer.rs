//! Integer and logical instructions.

use super::{BOOL, INTEGERS, ONE, THREE, TWO};
use crate::opcode::Hazard::*;
use crate::opcode::Role::{Count, Offset, Value};
use crate::opcode::{Comparison, Family, Row};
use spirv::GlslStd450Op::*;
use spirv::Op::*;

pub fn rows() -> Vec<Row> {
    [arithmetic(), bits(), comparisons(), logic()].concat()
}

fn arithmetic() -> Vec<Row> {
    let wrapping = Row::family(Family::Arithmetic, TWO, INTEGERS);
    let division = Row::family(Family::Division, TWO, INTEGERS).specializable().ordered();
    let remainder = division.clone().signed().undefined_for(&[DivisionByZero, MinimumByMinusOne, NegativeRemainder]);
    let bound = Row::family(Family::Bound, TWO, INTEGERS);
    let clamp = Row::family(Family::Bound, THREE, INTEGERS).undefined_for(&[CrossedBounds]);
    let sign = Row::family(Family::Sign, ONE, INTEGERS).signed();
    let extended = Row::family(Family::Extended, TWO, INTEGERS);
    let dot = Row::family(Family::DotProduct, TWO, INTEGERS);
    let saturating_dot = Row::family(Family::DotProduct, THREE, INTEGERS).undefined_for(&[EarlyOverflow]);
    let conversion = Row::family(Family::Conversion, ONE, INTEGERS).specializable();
    vec![
        wrapping.row(IAdd).specializable(),
        wrapping.row(ISub).specializable().ordered().confused_with(IAdd),
        wrapping.row(IMul).specializable().confused_with(IAdd),
        wrapping.row(SNegate).specializable().takes(ONE).confused_with(Not),
        division.row(UDiv).unsigned().undefined_for(&[DivisionByZero]),
        division.row(UMod).unsigned().undefined_for(&[DivisionByZero]),
        division.row(SDiv).signed().undefined_for(&[DivisionByZero, MinimumByMinusOne]).twin_of(UDiv),
        remainder.row(SRem).twin_of(UMod),
        remainder.row(SMod).confused_with(SRem).twin_of(UMod),
        bound.row(UMin).unsigned(),
        bound.row(UMax).unsigned().confused_with(UMin),
        bound.row(SMin).signed().twin_of(UMin),
        bound.row(SMax).signed().twin_of(UMax).confused_with(SMin),
        clamp.row(UClamp).unsigned(),
        clamp.row(SClamp).signed().twin_of(UClamp),
        sign.row(SAbs).undefined_for(&[AbsoluteOfMinimum]),
        sign.row(SSign).confused_with(SAbs),
        extended.row(IAddCarry).unsigned(),
        extended.row(ISubBorrow).unsigned().ordered().confused_with(IAddCarry),
        extended.row(UMulExtended).unsigned(),
        extended.row(SMulExtended).signed().twin_of(UMulExtended),
        dot.row(SDot).signed().taken_for(UDot),
        dot.row(UDot).unsigned().taken_for(SUDot),
        dot.row(SUDot).taken_for(SDot),
        saturating_dot.row(SDotAccSat).signed().taken_for(UDotAccSat),
        saturating_dot.row(UDotAccSat).unsigned().taken_for(SUDotAccSat),
        saturating_dot.row(SUDotAccSat).taken_for(SDotAccSat),
        conversion.row(UConvert).unsigned(),
        conversion.row(SConvert).signed().twin_of(UConvert),
    ]
}

fn bits() -> Vec<Row> {
    let bitwise = Row::family(Family::Bitwise, TWO, INTEGERS).specializable();
    let shift = Row::family(Family::Shift, &[Value, Count], INTEGERS);
    let shift = shift.specializable().ordered().undefined_for(&[ShiftPastWidth]);
    let field = Row::family(Family::BitField, &[Value, Offset, Count], INTEGERS).undefined_for(&[FieldPastWidth]);
    let scan = Row::family(Family::BitScan, ONE, INTEGERS);
    let find = Row::family(Family::BitScan, ONE, &[32]);
    vec![
        bitwise.row(BitwiseAnd),
        bitwise.row(BitwiseOr).confused_with(BitwiseAnd),
        bitwise.row(BitwiseXor).confused_with(BitwiseOr),
        bitwise.row(Not).takes(ONE),
        shift.row(ShiftLeftLogical).confused_with(ShiftRightLogical),
        shift.row(ShiftRightLogical).unsigned(),
        shift.row(ShiftRightArithmetic).signed().twin_of(ShiftRightLogical),
        field.row(BitFieldInsert).takes(&[Value, Value, Offset, Count]).ordered(),
        field.row(BitFieldUExtract).unsigned(),
        field.row(BitFieldSExtract).signed().confused_with(BitFieldUExtract),
        scan.row(BitCount),
        scan.row(BitReverse),
        find.row(FindILsb).confused_with(FindUMsb),
        find.row(FindSMsb).signed().confused_with(FindUMsb),
        find.row(FindUMsb).unsigned(),
    ]
}

fn comparisons() -> Vec<Row> {
    let any = Row::family(Family::Comparison, TWO, INTEGERS).specializable();
    let (unsigned, signed) = (any.clone().unsigned(), any.clone().signed());
    vec![
        any.row(IEqual).tests(Comparison::EQUAL),
        any.row(INotEqual).tests(Comparison::NOT_EQUAL).confused_with(IEqual),
        unsigned.row(ULessThan).tests(Comparison::LESS).twin_of(SLessThan),
        unsigned.row(ULessThanEqual).tests(Comparison::AT_MOST).twin_of(SLessThanEqual).confused_with(ULessThan),
        unsigned.row(UGreaterThan).tests(Comparison::GREATER).twin_of(SGreaterThan).confused_with(UGreaterThanEqual),
        unsigned.row(UGreaterThanEqual).tests(Comparison::AT_LEAST).twin_of(SGreaterThanEqual),
        signed.row(SLessThan).tests(Comparison::LESS),
        signed.row(SLessThanEqual).tests(Comparison::AT_MOST).confused_with(SLessThan),
        signed.row(SGreaterThan).tests(Comparison::GREATER),
        signed.row(SGreaterThanEqual).tests(Comparison::AT_LEAST).confused_with(SGreaterThan),
    ]
}

fn logic() -> Vec<Row> {
    let logical = Row::family(Family::Logical, TWO, BOOL).specializable();
    let reduction = Row::family(Family::Logical, ONE, BOOL);
    vec![
        logical.row(LogicalAnd),
        logical.row(LogicalOr).confused_with(LogicalAnd),
        logical.row(LogicalEqual).confused_with(LogicalAnd),
        logical.row(LogicalNotEqual).confused_with(LogicalOr),
        logical.row(LogicalNot).takes(ONE),
        reduction.row(Any),
        reduction.row(All).confused_with(Any),
    ]
}
