//! `OpFDiv`, which may divide or multiply by the reciprocal.

use super::exact::{hull, multiply};
use super::precision::{DIVISION_ULPS, Precision};
use super::special;
use crate::controls::Env;
use cts_gen_model::Allowed;
use cts_gen_model::float::{FloatFormat, Rounding};

pub(super) fn divide(env: &Env, format: FloatFormat, a: u64, b: u64) -> Allowed {
    let precision = Precision::of(env, format);
    let (x, y) = (format.to_f64(a), format.to_f64(b));
    if x.is_nan() || y.is_nan() {
        return Allowed::any_nan(format);
    }
    let has_bound = precision.is_bounded_divisor(y) || y == 0.0 && x != 0.0;
    if env.shows_special_values()
        && (has_bound || y.is_infinite())
        && let Some(special) = special::quotient(format, x, y)
    {
        return special;
    }
    if !has_bound {
        return Allowed::Any;
    }
    let divided = quotient(precision, x, y);
    if !env.may_take_reciprocal() {
        return divided;
    }
    let reciprocal = quotient(Precision { as_cts: false, ..precision }, 1.0, y);
    let both = divided.union(&times_any_of(env, format, a, &reciprocal));
    divided.ideal().into_iter().fold(both, Allowed::with_ideal)
}

fn quotient(precision: Precision, x: f64, y: f64) -> Allowed {
    let overflows_host = x.is_finite() && y != 0.0 && (x / y).is_infinite();
    precision.within_ulps(if overflows_host { f64::MAX.copysign(x / y) } else { x / y }, DIVISION_ULPS)
}

/// The `reciprocals` are one range of one sign.
fn times_any_of(env: &Env, format: FloatFormat, a: u64, reciprocals: &Allowed) -> Allowed {
    let Some((inner, outer)) = reciprocals.ranges().next() else { return Allowed::Any };
    // Most products are normal numbers, and need no more than their two ends.
    if [a, inner, outer].iter().all(|bits| format.is_finite(*bits)) && !format.is_denormal(inner) {
        let end =
            |factor, usual| format.round(format.real(a).times(format.real(factor)), env.rounding.unwrap_or(usual));
        let (first, last) = (end(inner, Rounding::TowardZero), end(outer, Rounding::AwayFromZero));
        if format.abs(first) > format.min_normal() && format.abs(last) < format.max_finite() {
            return Allowed::between(first, last);
        }
    }
    let times = |factor: u64| multiply(env, format, a, factor);
    let ends = times(inner).union(&times(outer));
    // 1 / 0 is infinite or the largest finite value, with nothing between.
    let products = if format.is_finite(outer) { hull(format, &ends) } else { ends };
    match format.is_denormal(inner) {
        true => products.union(&times(0)).union(&times(format.sign_bit())),
        false => products,
    }
}
