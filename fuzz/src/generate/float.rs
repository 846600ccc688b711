//! Floats, where the allowed set stays tight: correctly rounded instructions, each under `NoContraction`.
//! A float that may round either way feeds only other floats, never a branch, an index or a divisor.

use super::builder::{Builder, Id, of, truth};
use super::integer;
use cts_gen_generator::TypeName;
use cts_gen_model::Scalar;
use cts_gen_model::float::{Format, Rounding};

const ARITHMETIC: [&str; 3] = ["FAdd", "FSub", "FMul"];
const UNARY: [&str; 7] =
    ["FNegate", "glsl FAbs", "glsl FSign", "glsl Floor", "glsl Ceil", "glsl Trunc", "glsl RoundEven"];
const MIN_MAX: [&str; 2] = ["glsl FMin", "glsl FMax"];
const COMPARISONS: [&str; 8] = [
    "FOrdEqual",
    "FUnordNotEqual",
    "FOrdLessThan",
    "FUnordLessThan",
    "FOrdLessThanEqual",
    "FOrdGreaterThan",
    "FOrdGreaterThanEqual",
    "FUnordGreaterThanEqual",
];

/// The rounding mode of a program with float outputs, if it gets one.
pub fn modes(b: &mut Builder) -> String {
    if b.mix.floats.is_empty() || b.features.roundings.is_empty() || b.chance(30) {
        return String::new();
    }
    let mode = b.pick(&b.features.roundings);
    b.mix.floats.iter().map(|scalar| format!("\nOpExecutionMode %main {mode} {}", scalar.width())).collect()
}

pub fn root(b: &mut Builder, depth: u32) -> (TypeName, Id) {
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

fn any_float(b: &mut Builder, components: usize) -> TypeName {
    let floats: Vec<Scalar> = b.features.types.iter().copied().filter(|one| one.format().is_some()).collect();
    of(b.pick(&floats), components)
}

fn precise(b: &mut Builder, names: &[&str], kind: TypeName, operands: &[&str]) -> Id {
    let id = b.any_op(names, kind, operands);
    b.globals.push(format!("OpDecorate {id} NoContraction"));
    id
}

fn value(b: &mut Builder, kind: TypeName, depth: u32) -> Id {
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

/// A float made of an integer, of a size below 128, by steps that every format takes exactly.
fn exact(b: &mut Builder, from: TypeName, kind: TypeName, depth: u32) -> Id {
    let (x, count) = (b.value(from, depth), b.number(from, (from.scalar.width() - 5).into()));
    let (shift, convert) = b.pick(&[("ShiftRightLogical", "ConvertUToF"), ("ShiftRightArithmetic", "ConvertSToF")]);
    let small = b.op(shift, from, &[&x, &count]);
    let mut x = precise(b, &[convert], kind, &[&small]);
    if b.chance(70) {
        let format = kind.scalar.format().unwrap_or(Format::F32);
        let bits = format.round_f64(b.pick(&[0.0, 0.25, 0.5, 1.0, -1.0, 1.5, 2.0, -2.5, 3.0]), Rounding::NearestEven);
        let y = b.number(kind, bits);
        x = precise(b, &[&ARITHMETIC[..], &MIN_MAX].concat(), kind, &[&x, &y]);
    }
    if b.chance(50) { precise(b, &UNARY, kind, &[&x]) } else { x }
}

/// From an integer to a float and back.
pub fn exact_detour(b: &mut Builder, kind: TypeName, depth: u32) -> Option<Id> {
    let (from, float) = (b.any_integer(kind.components), any_float(b, kind.components));
    let x = exact(b, from, float, depth);
    Some(b.op("ConvertFToS", kind, &[&x]))
}

pub fn exact_comparison(b: &mut Builder, from: TypeName, depth: u32) -> Id {
    let float = any_float(b, from.components);
    let (x, y) = (exact(b, from, float, depth), exact(b, from, float, 0));
    b.any_op(&COMPARISONS, truth(from), &[&x, &y])
}
