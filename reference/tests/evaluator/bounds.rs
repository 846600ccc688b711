//! Instructions with an error bound of their own. Every float within it is allowed, and the
//! first float beyond each end is not.

use crate::precise::{Precise, Ranks, precise};
use crate::program::{F32, F64, Program};
use crate::values::{edgy, singles, spread};
use cts_gen_model::Allowed;
use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::opcode::Opcode;
use spirv::{FPFastMathMode as Flags, GlslStd450Op as Glsl, Op};
use std::f64::consts::PI;

const ROWS: usize = 150;

enum Bound {
    Ulps(f64),
    Absolute(f64),
    None,
}
use Bound::{Absolute, Ulps};

fn by_width(format: FloatFormat, half: f64, single: f64) -> f64 {
    if format == FloatFormat::F16 { half } else { single }
}

/// Gives whether the row was constrained.
fn check_row(what: &str, format: FloatFormat, allowed: &Allowed, exact: Precise, error: Precise) -> bool {
    let ranks = Ranks(format);
    let span = |error: Precise| (ranks.above(&(exact.clone() - error.clone())), ranks.below(&(exact.clone() + error)));
    // An infinity is then allowed, which NotInf makes poison.
    if exact.clone().abs() + error.clone() > ranks.value(ranks.largest()) {
        assert!(allowed.is_any(), "{what}");
        return false;
    }
    let (low, high) = span(error.clone());
    assert!(
        Allowed::interval(Scalar::Float(format), ranks.bits(low), ranks.bits(high)).is_subset_of(allowed),
        "{what}"
    );
    // The evaluator adds a few f64 ULPs for its own error.
    // That error may also carry an f64 result across a power of two, where the ULP doubles.
    let nudged = exact.clone() * precise(if format == FloatFormat::F64 { 1.0 + 1e-14 } else { 1.0 });
    let (low, high) = span(error * precise(1.0 + 1e-6) * ranks.ulp(&nudged) / ranks.ulp(&exact));
    for outside in [low - 1, high + 1].into_iter().filter(|rank| *rank != 0) {
        assert!(!allowed.contains(ranks.bits(outside)), "{what} allows {outside:#x}: {allowed:x?}");
    }
    true
}

fn check(
    code: impl Into<Opcode>,
    formats: &[FloatFormat],
    domains: &[(f64, f64)],
    exact: fn(Precise, Precise) -> Precise,
    bound: fn(FloatFormat, f64, f64) -> Bound,
) {
    let code = code.into();
    for &format in formats {
        let scalar = Scalar::Float(format);
        let column = |(seed, domain): (u64, &(f64, f64))| {
            let mut values = [spread(format, *domain, ROWS, seed), edgy(scalar, ROWS, seed)].concat();
            // Those that may be flushed or assumed away have tests of their own.
            values
                .iter_mut()
                .filter(|bits| !format.is_finite(**bits) || format.is_denormal(**bits))
                .for_each(|bits| *bits = 0);
            values
        };
        let columns: Vec<Vec<u64>> = (1..).zip(domains).map(column).collect();
        let operands: Vec<(Scalar, &[u64])> = columns.iter().map(|values| (scalar, &values[..])).collect();
        // The usual assumptions, but no reciprocal in place of a division.
        let program = Program::single(code, scalar, &operands).with_flags(Flags::NOT_NAN | Flags::NOT_INF | Flags::NSZ);
        let (results, mut constrained) = (program.run(), 0);
        for row in 0..2 * ROWS {
            let [x, y] = [0, columns.len() - 1].map(|operand| format.to_f64(columns[operand][row]));
            let (what, allowed) = (format!("{code:?} of {scalar} {x:e}, {y:e}"), results.at(row));
            let value = || exact(precise(x), precise(y));
            let error = match bound(format, x, y) {
                Ulps(count) => Ranks(format).ulp(&value()) * precise(count),
                Absolute(error) => precise(error),
                Bound::None => {
                    assert!(allowed.is_any(), "{what}");
                    continue;
                }
            };
            constrained += usize::from(check_row(&what, format, &allowed, value(), error));
        }
        assert!(constrained > ROWS / 2, "{code:?} of {scalar}");
    }
}

const NARROW: &[FloatFormat] = &[FloatFormat::F16, FloatFormat::F32];

/// f64 is promised the precision of f32, whose ULP is 2^29 of its own.
fn single_ulps(format: FloatFormat, count: f64) -> Bound {
    Ulps(if format == FloatFormat::F64 { count * 2f64.powi(29) } else { count })
}

#[test]
fn division() {
    check(
        Op::FDiv,
        &FloatFormat::IEEE,
        &[(-100.0, 100.0); 2],
        |x, y| x / y,
        |format, _, y| {
            let limit = by_width(format, 14.0, 126.0).exp2();
            if (1.0 / limit..=limit).contains(&y.abs()) { single_ulps(format, 2.5) } else { Bound::None }
        },
    );
}

#[test]
fn inverse_square_root() {
    check(
        Glsl::InverseSqrt,
        &FloatFormat::IEEE,
        &[(0.0, 100.0)],
        |x, _| precise(1.0) / x.sqrt(),
        |format, x, _| {
            if x > 0.0 { single_ulps(format, 2.0) } else { Bound::None }
        },
    );
}

#[test]
fn exponentials() {
    // Far outside every format's range, the exact value no longer matters.
    fn limited(x: Precise) -> Precise {
        if x.clone().abs() > precise(1000.0) { x.clone() / x.abs() * precise(1000.0) } else { x }
    }
    let bound = |format, x: f64, _| Ulps(by_width(format, 1.0, 3.0) + 2.0 * x.abs());
    check(Glsl::Exp, NARROW, &[(-12.0, 12.0)], |x, _| limited(x).exp(), bound);
    let exp2 = |x: Precise, _| {
        let (x, two) = (limited(x), precise(2.0));
        let whole = (-1000..=1000).find(|whole| x.clone().floor() == x && precise((*whole).into()) == x);
        whole.map_or_else(|| (x * two.ln()).exp(), |whole| precise(2f64.powi(whole)))
    };
    check(Glsl::Exp2, NARROW, &[(-12.0, 12.0)], exp2, bound);
}

#[test]
fn logarithms() {
    let bound = |format, x, _| match x {
        ..=0.0 => Bound::None,
        0.5..=2.0 => Absolute(by_width(format, -7.0, -21.0).exp2()),
        _ => Ulps(3.0),
    };
    check(Glsl::Log, NARROW, &[(0.0, 4.0)], |x, _| x.ln(), bound);
    let log2 = |x: Precise, _| {
        let value = x.ln() / precise(2.0).ln();
        let whole = (value.clone() + precise(0.5)).floor();
        if (value.clone() - whole.clone()).abs() < precise(1e-50) { whole } else { value }
    };
    check(Glsl::Log2, NARROW, &[(0.0, 4.0)], log2, bound);
}

#[test]
fn sine_and_cosine() {
    let bound =
        |format, x: f64, _| if x.abs() <= PI { Absolute(by_width(format, -7.0, -11.0).exp2()) } else { Bound::None };
    check(Glsl::Sin, NARROW, &[(-3.5, 3.5)], |x, _| x.sin(), bound);
    check(Glsl::Cos, NARROW, &[(-3.5, 3.5)], |x, _| x.cos(), bound);
}

#[test]
fn arc_tangents() {
    check(Glsl::Atan, NARROW, &[(-9.0, 9.0)], |x, _| x.atan(), |format, _, _| Ulps(by_width(format, 5.0, 4096.0)));
    for format in NARROW.iter().copied() {
        let ([y, x], scalar) = ([1, 2].map(|seed| spread(format, (-9.0, 9.0), ROWS, seed)), Scalar::Float(format));
        let results = Program::single(Glsl::Atan2, scalar, &[(scalar, &y), (scalar, &x)]).run();
        for row in 0..ROWS {
            let [y, x] = [y[row], x[row]].map(|bits| format.to_f64(bits));
            let exact = precise(y).atan2(precise(x));
            let error = Ranks(format).ulp(&exact) * precise(by_width(format, 5.0, 4096.0));
            assert!(check_row(&format!("atan2({y}, {x})"), format, &results.at(row), exact, error));
        }
    }
}

#[test]
fn the_sign_of_a_zero_does_not_decide_a_half_turn() {
    let results =
        Program::single(Glsl::Atan2, F32, &[(F32, &singles(&[0.0, 0.0])), (F32, &singles(&[-1.0, 0.0]))]).run();
    let half_turns = singles(&[PI as f32, -PI as f32]);
    assert!(half_turns.iter().all(|bits| results.at(0).contains(*bits)) && !results.at(0).contains(0));
    assert!(results.at(1).is_any());
}

#[test]
fn a_quotient_just_past_the_largest_double_may_fall_short_of_it() {
    let operands = [(F64, &[f64::MAX.to_bits()][..]), (F64, &[1f64.next_down().to_bits()])];
    let program =
        Program::single(Op::FDiv, F64, &operands).with_modes(&[spirv::ExecutionMode::SignedZeroInfNanPreserve]);
    let allowed = program.run().at(0);
    assert!([f64::MAX.next_down(), f64::INFINITY].iter().all(|value| allowed.contains(value.to_bits())));
    assert!(!allowed.contains((f64::MAX * 0.999).to_bits()));
}
