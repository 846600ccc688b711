//! Floats. In a precise program they are correctly rounded instructions under `NoContraction`, and in the others any
//! chain. A float that is not exact feeds only other floats, never a branch, an index or a divisor.

use super::builder::{Builder, Id, of, truth};
use super::exact::{ARITHMETIC, COMPARISONS, MIN_MAX, UNARY, any_float, exact, precise};
use super::{integer, memory, opcodes};
use cts_gen_model::float::Rounding;
use cts_gen_spirv::types::Numeric;

/// Within π, which is as far as Vulkan bounds a sine. A few products of such values stay finite in f16.
const MODERATE: f64 = 3.0;

/// Gives most precise programs a rounding mode.
pub fn add_modes(b: &mut Builder) {
    if b.mix.is_precise && !b.mix.floats.is_empty() && !b.features.roundings.is_empty() && b.chance(70) {
        let (mode, formats) = (b.pick(&b.features.roundings), b.features.types.iter().filter_map(|own| own.format()));
        b.tree.modes.extend(formats.map(|format| format!("{mode} {}", format.width())));
    }
}

pub fn step(b: &mut Builder, names: &[&str], kind: Numeric, operands: &[&str]) -> Id {
    if b.mix.is_precise { precise(b, names, kind, operands) } else { b.any_op(names, kind, operands) }
}

fn number(b: &mut Builder, kind: Numeric, value: f64) -> Id {
    b.number(kind, kind.scalar.format().map_or(0, |format| format.round_f64(value, Rounding::NearestEven)))
}

pub fn moderated(b: &mut Builder, kind: Numeric, x: &str) -> Id {
    let [low, high] = [-MODERATE, MODERATE].map(|bound| number(b, kind, bound));
    step(b, &["FClamp", "FClamp", "NClamp"], kind, &[x, &low, &high])
}

/// A moderate float of any shape.
pub fn shaped(b: &mut Builder, kind: Numeric) -> Id {
    let own = of(kind.scalar, b.mix.components);
    let x = value(b, own, 2);
    let x = moderated(b, own, &x);
    b.adapt(&x, own, kind)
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
    (kind, step(b, names, kind, &[&x]))
}

pub fn value(b: &mut Builder, kind: Numeric, depth: u32) -> Id {
    let Some(depth) = depth.checked_sub(1) else {
        return b.chance(40).then(|| memory::load(b, kind, 0)).flatten().unwrap_or_else(|| b.leaf(kind));
    };
    let operand =
        |b: &mut Builder| if b.chance(b.mix.constant_percent) { b.constant(kind) } else { value(b, kind, depth / 2) };
    let other = any_float(b, kind.components);
    let id = match b.random.below(if b.mix.is_precise { 10 } else { 16 }) {
        0 if other.scalar.width() < kind.scalar.width() => {
            let x = value(b, other, depth);
            step(b, &["FConvert"], kind, &[&x])
        }
        1 => {
            let from = b.any_integer(kind.components);
            exact(b, from, kind, depth.min(2))
        }
        2 | 3 => {
            let x = value(b, kind, depth);
            step(b, &UNARY, kind, &[&x])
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
        choice @ ..10 => {
            let (x, y) = (value(b, kind, depth), operand(b));
            step(b, if choice == 5 { &MIN_MAX } else { &ARITHMETIC }, kind, &[&x, &y])
        }
        _ => {
            let operands = [value(b, kind, depth), operand(b), operand(b)];
            function(b, kind, &operands)
        }
    };
    b.scope.values.push((id.clone(), kind));
    id
}

/// An instruction that is not correctly rounded, with its operands brought into its domain.
fn function(b: &mut Builder, kind: Numeric, [x, y, z]: &[Id; 3]) -> Id {
    const NAMES: [&str; 18] = [
        "Fma",
        "Fma",
        "FMix",
        "FDiv",
        "FDiv",
        "Step",
        "NMin",
        "NMax",
        "Sqrt",
        "InverseSqrt",
        "Log",
        "Log2",
        "Pow",
        "Exp",
        "Exp2",
        "Sin",
        "Cos",
        "Atan",
    ];
    let mut names = opcodes::only(&NAMES, |row| row.widths.contains(&kind.scalar.width()));
    if kind.components > 1 {
        names.extend(["Dot", "Length", "MatrixTimesVector", "VectorTimesMatrix"]);
    }
    let positive = |b: &mut Builder, x: &str| {
        let (size, half) = (b.op("FAbs", kind, &[x]), number(b, kind, 0.5));
        b.any_op(&["FMax", "FAdd"], kind, &[&size, &half])
    };
    let name = b.name(&names);
    let operands = match name {
        "Fma" | "FMix" => vec![x.clone(), y.clone(), z.clone()],
        "Step" | "NMin" | "NMax" => vec![x.clone(), y.clone()],
        "FDiv" => vec![x.clone(), positive(b, y)],
        "Sqrt" | "InverseSqrt" | "Log" | "Log2" => vec![positive(b, x)],
        "Pow" => {
            let base = moderated(b, kind, x);
            vec![positive(b, &base), moderated(b, kind, y)]
        }
        "Dot" | "Length" => {
            let scale = b.op(name, of(kind.scalar, 1), &[&**x, y][..1 + usize::from(name == "Dot")]);
            return b.op("VectorTimesScalar", kind, &[z, &scale]);
        }
        "MatrixTimesVector" | "VectorTimesMatrix" => {
            let matrix = b.op("OuterProduct", Numeric { columns: kind.components, ..kind }, &[x, y]);
            if name == "MatrixTimesVector" { vec![matrix, z.clone()] } else { vec![z.clone(), matrix] }
        }
        _ => vec![moderated(b, kind, x)],
    };
    b.op(name, kind, &[&operands.join(" ")])
}
