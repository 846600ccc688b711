//! Floats, where the allowed set stays tight: correctly rounded instructions, each under `NoContraction`.
//! A float that may round either way feeds only other floats, never a branch, an index or a divisor.

use super::builder::{Builder, Id, truth};
use super::exact::{ARITHMETIC, COMPARISONS, MIN_MAX, UNARY, any_float, exact, precise};
use super::integer;
use cts_gen_spirv::types::Numeric;

/// The rounding mode of a program with float outputs, if it gets one.
pub fn modes(b: &mut Builder) -> String {
    if b.mix.floats.is_empty() || b.features.roundings.is_empty() || b.chance(30) {
        return String::new();
    }
    let mode = b.pick(&b.features.roundings);
    b.mix.floats.iter().map(|scalar| format!("\nOpExecutionMode %main {mode} {}", scalar.width())).collect()
}

pub fn root(b: &mut Builder, depth: u32) -> (Numeric, Id) {
    let kind = any_float(b, b.mix.components);
    // Only a root may be a conversion that rounds: `NoContraction` is for arithmetic, and may not protect one.
    let (other, integer) = (any_float(b, kind.components), b.any_integer(kind.components));
    let (names, x): (&[&str], Id) = match b.random.below(6) {
        0 | 1 if other != kind => (&["FConvert"], value(b, other, depth)),
        2 => (&["ConvertSToF", "ConvertUToF"], b.value(integer, depth)),
        _ => return (kind, value(b, kind, depth)),
    };
    (kind, precise(b, names, kind, &[&x]))
}

fn value(b: &mut Builder, kind: Numeric, depth: u32) -> Id {
    let Some(depth) = depth.checked_sub(1) else { return b.leaf(kind) };
    let operand =
        |b: &mut Builder| if b.chance(b.mix.constant_percent) { b.constant(kind) } else { value(b, kind, depth / 2) };
    let other = any_float(b, kind.components);
    let id = match b.random.below(10) {
        0 if other.scalar.width() < kind.scalar.width() => {
            let x = value(b, other, depth);
            precise(b, &["FConvert"], kind, &[&x])
        }
        1 => {
            let from = b.any_integer(kind.components);
            exact(b, from, kind, depth.min(2))
        }
        2 | 3 => {
            let x = value(b, kind, depth);
            precise(b, &UNARY, kind, &[&x])
        }
        4 => {
            let (x, y) = (value(b, kind, depth), operand(b));
            let condition = match b.chance(60) {
                true => b.any_op(&COMPARISONS, truth(kind), &[&x, &y]),
                false => integer::condition(b, kind.components, 1),
            };
            let chosen = if b.chance(50) { y } else { operand(b) };
            b.op("Select", kind, &[&condition, &x, &chosen])
        }
        choice => {
            let (x, y) = (value(b, kind, depth), operand(b));
            precise(b, if choice == 5 { &MIN_MAX } else { &ARITHMETIC }, kind, &[&x, &y])
        }
    };
    b.scope.push((id.clone(), kind));
    id
}
