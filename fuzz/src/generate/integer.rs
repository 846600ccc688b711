//! A rule for each family of integer instructions, with the guards that keep their results defined.
//! All types are unsigned: an opcode, not its type, says whether it is signed, and only these suit every opcode.

use super::builder::{Builder, Id, of, truth};
use super::opcodes::{
    self, ARITHMETIC, BINARY, BIT_SCANS, BITWISE, COMPARISONS, CONNECTIVES, DIVISIONS, EXTENDED, MIN_MAX, SHIFTS, UNARY,
};
use super::{exact, values};
use crate::code;
use crate::tree::Global;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::opcode::Hazard;
use cts_gen_spirv::types::Numeric;

fn binary(b: &mut Builder, names: &[&str], kind: Numeric, depth: u32) -> Option<Id> {
    let [x, y] = b.pair(kind, depth);
    Some(b.any_op(names, kind, &[&x, &y]))
}

pub fn arithmetic(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    binary(b, &ARITHMETIC, kind, depth)
}

pub fn bitwise(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    binary(b, &BITWISE, kind, depth)
}

pub fn min_max(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    binary(b, &MIN_MAX, kind, depth)
}

pub fn unary(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let x = b.value(kind, depth);
    Some(b.any_op(&UNARY, kind, &[&x]))
}

pub fn convert(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let from = b.integer_where(kind.components, |width| width != kind.scalar.width())?;
    // Half of the conversions are free, so that they come between the instructions of a chain.
    let depth = depth + u32::from(b.chance(50));
    let x = b.value(from, depth);
    Some(b.resize(&x, kind))
}

pub fn shift(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let (x, width) = (if b.chance(12) { b.constant(kind) } else { b.value(kind, depth) }, kind.scalar.width());
    let count = if b.chance(65) && code::constant_named(&x).is_none() {
        b.constant_from(kind, |random| values::position(random, width))
    } else {
        let count_kind = if b.chance(60) { kind } else { b.any_integer(kind.components) };
        below(b, count_kind, depth, width.into())
    };
    Some(b.any_op(&SHIFTS, kind, &[&x, &count]))
}

/// A value below `bound`, which is a power of two.
pub fn below(b: &mut Builder, kind: Numeric, depth: u32, bound: u64) -> Id {
    let x = b.value(kind, depth.min(1));
    let (name, limit) =
        b.pick(&[("BitwiseAnd", bound - 1), ("BitwiseAnd", bound - 1), ("UMin", bound - 1), ("UMod", bound)]);
    let limit = b.number(kind, limit);
    b.op(name, kind, &[&x, &limit])
}

pub fn clamp(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let (x, scalar) = (b.value(kind, depth), kind.scalar);
    let (name, bias) = b.pick(&[("UClamp", 0), ("SClamp", scalar.sign_bit())]);
    let mut bounds = [(); 2].map(|()| values::value(&mut b.random, scalar));
    bounds.sort_by_key(|bits| bits ^ bias);
    let [low, high] = bounds.map(|bits| b.number(kind, bits));
    Some(b.op(name, kind, &[&x, &low, &high]))
}

pub fn abs_sign(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    if b.chance(35) {
        let x = b.value(kind, depth);
        return Some(b.op("SSign", kind, &[&x]));
    }
    let x = above_minimum(b, kind, depth);
    Some(b.op("SAbs", kind, &[&x]))
}

/// A value that is not the signed minimum.
fn above_minimum(b: &mut Builder, kind: Numeric, depth: u32) -> Id {
    if let Some(narrow) = b.integer_where(kind.components, |width| width < kind.scalar.width())
        && b.chance(50)
    {
        let x = b.value(narrow, depth);
        return b.resize(&x, kind);
    }
    let x = b.value(kind, depth);
    let (name, bits) = b.pick(&[("BitwiseOr", 1), ("ShiftRightArithmetic", 1), ("SMax", kind.scalar.sign_bit() + 1)]);
    let guard = b.number(kind, bits);
    b.op(name, kind, &[&x, &guard])
}

pub fn select(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let (condition, [x, y]) = (condition(b, kind.components, depth), b.pair(kind, depth));
    Some(b.op("Select", kind, &[&condition, &x, &y]))
}

pub fn condition(b: &mut Builder, components: usize, depth: u32) -> Id {
    let kind = b.any_integer(components);
    match b.random.below(12) {
        0 | 1 if depth > 0 => {
            let [x, y] = [(); 2].map(|()| condition(b, components, depth - 1));
            b.any_op(&CONNECTIVES, truth(kind), &[&x, &y])
        }
        // Two tests of one value, which compilers merge into a test of a range.
        2 => {
            let x = b.value(kind, depth);
            let [first, second] = [(); 2].map(|()| {
                let bound = b.operand(kind, 0);
                b.any_op(&COMPARISONS, truth(kind), &[&x, &bound])
            });
            b.any_op(&["LogicalAnd", "LogicalOr"], truth(kind), &[&first, &second])
        }
        3 if depth > 0 => {
            let x = condition(b, components, depth - 1);
            b.op("LogicalNot", truth(kind), &[&x])
        }
        4 if components < b.mix.components => {
            let each = condition(b, b.mix.components, depth);
            b.any_op(&["Any", "All"], truth(kind), &[&each])
        }
        5 | 6 => {
            let (x, zero) = (b.value(kind, depth), b.number(kind, 0));
            b.any_op(&COMPARISONS, truth(kind), &[&x, &zero])
        }
        7 if !b.mix.floats.is_empty() => exact::comparison(b, kind, depth),
        _ => {
            let [x, y] = b.pair(kind, depth);
            b.any_op(&COMPARISONS, truth(kind), &[&x, &y])
        }
    }
}

pub fn divide(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let (name, scalar) = (b.name(&DIVISIONS), kind.scalar);
    // Without maintenance8, the signed remainder of a negative operand is undefined.
    let is_natural = opcodes::row(name).has(Hazard::NegativeRemainder) && !b.features.has("maintenance8");
    let mask = if is_natural { scalar.sign_bit() - 1 } else { scalar.mask() };
    let guarded = |b: &mut Builder, guard: &str, value: Id, bits: u64| {
        let operand = b.number(kind, bits);
        b.op(guard, kind, &[&value, &operand])
    };
    let mut x = b.value(kind, depth);
    if is_natural {
        x = guarded(b, "BitwiseAnd", x, mask);
    }
    let y = if b.chance(75) {
        b.constant_from(kind, |random| match values::value(random, scalar) & mask {
            bits if bits == 0 || bits == scalar.mask() => 3,
            bits => bits,
        })
    } else {
        let y = b.value(kind, depth.min(1));
        match name {
            _ if !opcodes::row(name).is_signed() => guarded(b, "UMax", y, 1),
            _ if is_natural || b.chance(50) => guarded(b, "SMax", y, 1),
            _ => guarded(b, "SMin", y, scalar.mask() - 1),
        }
    };
    Some(b.op(name, kind, &[&x, &y]))
}

fn has_bit_instructions(b: &Builder, kind: Numeric) -> bool {
    kind.scalar == Scalar::U32 || b.features.has("maintenance9")
}

pub fn bit_field(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    has_bit_instructions(b, kind).then(|| {
        let (x, width, bound_kind) = (b.value(kind, depth), kind.scalar.width(), of(Scalar::U32, 1));
        let [offset, count] = if b.chance(80) {
            let offset = values::position(&mut b.random, width);
            let count = values::position(&mut b.random, 2 * width).min(u64::from(width) - offset);
            [offset, count].map(|bits| b.number(bound_kind, bits))
        } else {
            [(); 2].map(|()| below(b, bound_kind, 0, u64::from(width / 2)))
        };
        if b.chance(35) {
            let inserted = b.operand(kind, depth);
            return b.op("BitFieldInsert", kind, &[&x, &inserted, &offset, &count]);
        }
        b.any_op(&["BitFieldUExtract", "BitFieldSExtract"], kind, &[&x, &offset, &count])
    })
}

pub fn bit_scan(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    has_bit_instructions(b, kind).then(|| {
        let names = opcodes::only(&BIT_SCANS, |row| row.widths.contains(&kind.scalar.width()));
        let x = b.value(kind, depth);
        b.any_op(&names, kind, &[&x])
    })
}

pub fn two_results(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let ([x, y], name) = (b.pair(kind, depth), b.name(&EXTENDED));
    let (both, member) = (b.op(name, format!("struct_{kind}_{kind}"), &[&x, &y]), b.pick(&["0", "1", "1", "1"]));
    Some(b.op("CompositeExtract", kind, &[&both, member]))
}

/// An instruction with an operand that is known only when the pipeline is made.
pub fn specialized(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let (x, mut y) = (b.value(kind, depth), spec_constant(b, kind.scalar, 2));
    if kind.components > 1 {
        y = global(b, format!("OpSpecConstantComposite %{kind} {}", vec![y; kind.components].join(" ")));
    }
    Some(b.any_op(&BINARY, kind, &[&x, &y]))
}

fn spec_constant(b: &mut Builder, scalar: Scalar, depth: u32) -> Id {
    let other = b.any_integer(1).scalar;
    let operation = match b.random.below(if depth == 0 { 1 } else { 5 }) {
        1 if other != scalar => format!("SConvert {}", spec_constant(b, other, depth - 1)),
        2 => {
            let count = b.constant_from(of(scalar, 1), |random| values::position(random, scalar.width()));
            format!(
                "{} {} {count}",
                b.pick(&opcodes::only(&SHIFTS, |row| row.in_spec_constant_op)),
                spec_constant(b, scalar, depth - 1)
            )
        }
        3 => {
            let name = b.pick(&opcodes::only(&BINARY, |row| row.in_spec_constant_op));
            format!("{name} {} {}", spec_constant(b, scalar, depth - 1), spec_constant(b, scalar, 0))
        }
        _ => {
            let bits = values::value(&mut b.random, scalar);
            // The default differs, so that a driver that ignores specialization fails.
            let constant = global(b, format!("OpSpecConstant %{scalar} {}", u8::from(bits != 1)));
            if let Some(own) = b.tree.globals.last_mut() {
                own.specialization = Some((scalar, bits));
            }
            return constant;
        }
    };
    global(b, format!("OpSpecConstantOp %{scalar} {operation}"))
}

fn global(b: &mut Builder, definition: String) -> Id {
    let id = b.fresh();
    b.tree.globals.push(Global { id: id.clone(), definition, specialization: None, image: None });
    id
}
