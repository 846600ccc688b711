//! Floats that are exact in every format, and so may feed integers and branches.

use super::builder::{Builder, Id, of, truth};
use crate::tree::Statement;
use cts_gen_model::float::{FloatFormat, Rounding};
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::types::Numeric;

// Of the correctly rounded instructions, those that compilers rewrite most.
pub const ARITHMETIC: [&str; 3] = ["FAdd", "FSub", "FMul"];
pub const UNARY: [&str; 7] = ["FNegate", "FAbs", "FSign", "Floor", "Ceil", "Trunc", "RoundEven"];
pub const MIN_MAX: [&str; 2] = ["FMin", "FMax"];
pub const COMPARISONS: [&str; 8] = [
    "FOrdEqual",
    "FUnordNotEqual",
    "FOrdLessThan",
    "FUnordLessThan",
    "FOrdLessThanEqual",
    "FOrdGreaterThan",
    "FOrdGreaterThanEqual",
    "FUnordGreaterThanEqual",
];

pub fn any_float(b: &mut Builder, components: usize) -> Numeric {
    let all = if b.mix.floats.is_empty() { &b.features.types } else { &b.mix.floats };
    let floats: Vec<Scalar> = all.iter().copied().filter(|one| one.format().is_some()).collect();
    of(b.pick(&floats), components)
}

pub fn precise(b: &mut Builder, names: &[&str], kind: Numeric, operands: &[&str]) -> Id {
    let id = b.any_op(names, kind, operands);
    if let Some(Statement::Instruction(own)) = b.body.last_mut() {
        own.is_precise = true;
    }
    id
}

/// A float made of an integer, of a size below 128, by steps that every format takes exactly.
pub fn exact(b: &mut Builder, from: Numeric, kind: Numeric, depth: u32) -> Id {
    let (x, count) = (b.value(from, depth), b.number(from, (from.scalar.width() - 5).into()));
    let (shift, convert) = b.pick(&[("ShiftRightLogical", "ConvertUToF"), ("ShiftRightArithmetic", "ConvertSToF")]);
    let small = b.op(shift, from, &[&x, &count]);
    let mut x = precise(b, &[convert], kind, &[&small]);
    if b.chance(70) {
        let format = kind.scalar.format().unwrap_or(FloatFormat::F32);
        let bits = format.round_f64(b.pick(&[0.0, 0.25, 0.5, 1.0, -1.0, 1.5, 2.0, -2.5, 3.0]), Rounding::NearestEven);
        let y = b.number(kind, bits);
        x = precise(b, &[&ARITHMETIC[..], &MIN_MAX].concat(), kind, &[&x, &y]);
    }
    if b.chance(50) { precise(b, &UNARY, kind, &[&x]) } else { x }
}

/// From an integer to a float and back.
pub fn detour(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let (from, float) = (b.any_integer(kind.components), any_float(b, kind.components));
    let x = exact(b, from, float, depth);
    Some(b.op("ConvertFToS", kind, &[&x]))
}

pub fn comparison(b: &mut Builder, from: Numeric, depth: u32) -> Id {
    let float = any_float(b, from.components);
    let (x, y) = (exact(b, from, float, depth), exact(b, from, float, 0));
    b.any_op(&COMPARISONS, truth(from), &[&x, &y])
}
