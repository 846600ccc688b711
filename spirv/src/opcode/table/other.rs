//! Instructions that move values, and atomics.

use super::{FLOATS, INTEGERS, ONE, TWO};
use crate::opcode::Hazard::IndexOutOfRange;
use crate::opcode::Role::{Condition, Index, Pointer, Scope, Semantics, Value};
use crate::opcode::{Family, FloatModes, Row};
use spirv::Op::*;

pub fn composites() -> Vec<Row> {
    let any = Row::family(Family::Composite, TWO, &[1, 8, 16, 32, 64]);
    let dynamic = any.clone().undefined_for(&[IndexOutOfRange]);
    let copy = Row::family(Family::Composite, ONE, &[]);
    vec![
        any.row(Select).takes(&[Condition, Value, Value]).specializable().ordered(),
        any.row(CompositeConstruct),
        any.row(CompositeExtract).takes(ONE).specializable(),
        any.row(CompositeInsert).specializable(),
        any.row(VectorShuffle).specializable().ordered(),
        any.row(Transpose).takes(ONE).at_widths(FLOATS),
        any.row(Bitcast).takes(ONE).at_widths(INTEGERS).obeys(FloatModes::NONE),
        dynamic.row(VectorExtractDynamic).takes(&[Value, Index]),
        dynamic.row(VectorInsertDynamic).takes(&[Value, Value, Index]),
        copy.row(CopyObject),
        copy.row(CopyLogical),
        copy.row(Undef).takes(&[]),
    ]
}

pub fn atomics() -> Vec<Row> {
    let counter = Row::family(Family::Atomic, &[Pointer, Scope, Semantics], &[32, 64]);
    let integer = counter.clone().takes(&[Pointer, Scope, Semantics, Value]);
    let float = integer.clone().at_widths(FLOATS);
    vec![
        counter.row(AtomicLoad).at_widths(FLOATS),
        float.row(AtomicStore),
        float.row(AtomicExchange).confused_with(AtomicIAdd),
        integer.row(AtomicCompareExchange).takes(&[Pointer, Scope, Semantics, Semantics, Value, Value]).ordered(),
        counter.row(AtomicIIncrement),
        counter.row(AtomicIDecrement).confused_with(AtomicIIncrement),
        integer.row(AtomicIAdd),
        integer.row(AtomicISub).confused_with(AtomicIAdd),
        integer.row(AtomicUMin).unsigned(),
        integer.row(AtomicUMax).unsigned().confused_with(AtomicUMin),
        integer.row(AtomicSMin).signed().confused_with(AtomicUMin),
        integer.row(AtomicSMax).signed().confused_with(AtomicUMax).confused_with(AtomicSMin),
        integer.row(AtomicAnd).taken_for(AtomicOr),
        integer.row(AtomicOr).taken_for(AtomicXor),
        integer.row(AtomicXor).taken_for(AtomicAnd),
        float.row(AtomicFAddEXT).confused_with(AtomicFMaxEXT),
        float.row(AtomicFMinEXT).confused_with(AtomicFMaxEXT),
        float.row(AtomicFMaxEXT),
    ]
}
