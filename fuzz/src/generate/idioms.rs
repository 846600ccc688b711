//! Shapes that optimisers look for, and near misses of them: a rewrite is often right only for some of what it matches.

use super::builder::{Builder, Id, truth};
use super::integer;
use super::opcodes::{BINARY, COMPARISONS, MIN_MAX, SHIFTS};
use super::values;
use cts_gen_spirv::types::Numeric;

const RIGHT_SHIFTS: [&str; 2] = ["ShiftRightLogical", "ShiftRightArithmetic"];

fn any_binary(b: &mut Builder) -> &'static str {
    b.name(&BINARY)
}

/// A truth as 0 and 1, or as a mask.
pub fn from_truth(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let condition = integer::condition(b, kind.components, depth);
    let [x, y] = b.pick(&[[1, 0], [1, 0], [0, 1], [u64::MAX, 0], [0, u64::MAX]]).map(|bits| b.number(kind, bits));
    Some(b.op("Select", kind, &[&condition, &x, &y]))
}

/// A byte, a word or another field, taken out or put in place with shifts and masks.
pub fn field(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let (x, width) = (b.value(kind, depth), kind.scalar.width());
    let [offset, count] = [(); 2].map(|()| values::position(&mut b.random, width));
    let mask = (1 << count.max(1)) - 1;
    let steps: [(&[&str], u64); 2] = match b.random.below(5) {
        0 => [(&SHIFTS, offset), (&["BitwiseAnd"], mask)],
        1 => [(&["BitwiseAnd"], mask << offset), (&RIGHT_SHIFTS[..], offset)],
        2 => [(&["BitwiseAnd"], mask), (&SHIFTS, offset)],
        3 => [(&SHIFTS, offset), (&SHIFTS, offset)],
        _ => [(&SHIFTS, offset), (&SHIFTS, count)],
    };
    Some(steps.into_iter().fold(x, |x, (names, bits)| b.with_number(names, kind, &x, bits)))
}

/// To another width and back.
pub fn round_trip(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let other = b.integer_where(kind.components, |width| width != kind.scalar.width())?;
    let x = b.value(kind, depth);
    let there = b.resize(&x, other);
    Some(b.resize(&there, kind))
}

/// A rotation, or halves of two values side by side.
pub fn funnel(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let (x, width) = (b.value(kind, depth), kind.scalar.width());
    let y = if b.chance(50) { x.clone() } else { b.value(kind, depth.min(1)) };
    let count = values::position(&mut b.random, width).max(1);
    let high = b.with_number(&["ShiftLeftLogical"], kind, &x, count);
    let low = match b.chance(65) {
        true => b.with_number(&RIGHT_SHIFTS[..], kind, &y, u64::from(width) - count),
        false => b.with_number(&["BitwiseAnd"], kind, &y, (1 << count) - 1),
    };
    Some(b.any_op(&["BitwiseOr", "BitwiseOr", "BitwiseXor", "IAdd"], kind, &[&high, &low]))
}

/// Work on extended operands, which a compiler may do at the narrow width: high products, averages, saturation.
pub fn widened(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let other = b.integer_where(kind.components, |width| width != kind.scalar.width())?;
    let (narrow, wide) = if other.scalar.width() < kind.scalar.width() { (other, kind) } else { (kind, other) };
    let [x, y] = b.pair(narrow, depth).map(|operand| b.resize(&operand, wide));
    let name = if b.chance(40) { "IMul" } else { any_binary(b) };
    let (mut result, scalar) = (b.op(name, wide, &[&x, &y]), narrow.scalar);
    let (names, bits): (&[&str], u64) = b.pick(&[
        (&RIGHT_SHIFTS[..], scalar.width().into()),
        (&RIGHT_SHIFTS[..], 1),
        (&MIN_MAX[..], scalar.mask()),
        (&MIN_MAX[..], scalar.sign_bit() - 1),
    ]);
    if b.chance(75) {
        result = b.with_number(names, wide, &result, bits);
    }
    Some(if wide == kind { result } else { b.resize(&result, kind) })
}

/// Two instructions with constants, which a compiler folds into one.
pub fn twice(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let (x, first) = (b.value(kind, depth), any_binary(b));
    let second = if b.chance(40) { first } else { any_binary(b) };
    Some([first, second].into_iter().fold(x, |x, name| {
        let constant = b.constant(kind);
        b.op(name, kind, &[&x, &constant])
    }))
}

/// A choice among values made of the ones that are compared: minimum, absolute value, difference, saturating sum.
pub fn compare_and_pick(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let [x, y] = b.pair(kind, depth);
    let related = |b: &mut Builder| match b.random.below(8) {
        0 | 1 => x.clone(),
        2 => y.clone(),
        3 => b.any_op(&["SNegate", "Not"], kind, &[&x]),
        4 => b.op("ISub", kind, &[&y, &x]),
        5 => b.any_op(&["IAdd", "ISub"], kind, &[&x, &y]),
        _ => b.constant_from(kind, |random| values::pick(random, &[0, 0, 1, u64::MAX])),
    };
    let (one, other) = (related(b), related(b));
    let against = b.pick(&[&y, &y, &y, &one, &other]);
    let condition = b.any_op(&COMPARISONS, truth(kind), &[&x, against]);
    Some(b.op("Select", kind, &[&condition, &one, &other]))
}

/// Both sides of an instruction use one value: absorption, distribution, cancelling, selection by a mask.
pub fn shared_operand(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let (x, inner) = (b.value(kind, depth), any_binary(b));
    let side = |b: &mut Builder, name: &str| {
        let x = if b.chance(25) { b.any_op(&["Not", "SNegate"], kind, &[&x]) } else { x.clone() };
        let y = b.operand(kind, 0);
        b.op(name, kind, &[&x, &y])
    };
    let left = side(b, inner);
    let name = if b.chance(60) { inner } else { any_binary(b) };
    let right = if b.chance(35) { x.clone() } else { side(b, name) };
    let outer = any_binary(b);
    Some(b.op(outer, kind, &[&left, &right]))
}
