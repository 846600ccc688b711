//! The basic float operations, on operands whose bits are known.

use crate::controls::{Denormals, Env};
use crate::error::cause_of;
use crate::lift::Answer;
use crate::value::{Leaf, all_within};
use cts_gen_model::float::{FloatFormat, Real, Rounding, power_of_two};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Allowed, Column};
use cts_gen_spirv::opcode::Hazard;

pub(crate) fn add(env: &Env, format: FloatFormat, a: u64, b: u64) -> Allowed {
    match (format.is_finite(a), format.is_finite(b)) {
        (true, true) => sum(env, format, format.real(a), format.real(b)),
        _ if format.is_nan(a) || format.is_nan(b) || a == b ^ format.sign_bit() => Allowed::any_nan(format),
        (true, _) => Allowed::Exact(b),
        _ => Allowed::Exact(a),
    }
}

fn sum(env: &Env, format: FloatFormat, a: Real, b: Real) -> Allowed {
    let exact = a.plus(b);
    // With no mode the device may round downward, where x - x is -0.
    if exact.is_zero() && a.negative != b.negative && env.rounding.is_none() {
        return Allowed::either_zero(format);
    }
    env.round(exact, format)
}

#[inline(always)]
pub(super) fn multiply(env: &Env, format: FloatFormat, a: u64, b: u64) -> Allowed {
    if format.is_finite(a) && format.is_finite(b) {
        match format {
            FloatFormat::F64 => env.round(format.real(a).times(format.real(b)), format),
            // An f64 holds the product of any two narrower floats.
            _ => env.round_f64(format.to_f64(a) * format.to_f64(b), format),
        }
    } else if format.is_nan(a) || format.is_nan(b) || format.abs(a) == 0 || format.abs(b) == 0 {
        Allowed::any_nan(format)
    } else {
        Allowed::Exact(format.with_sign(format.infinity(), format.is_negative(a ^ b)))
    }
}

/// All floats from the lowest member of `set` to the highest. A set with a NaN stays as it is.
pub(super) fn hull(format: FloatFormat, set: &Allowed) -> Allowed {
    let ends = || set.ranges().flat_map(|(low, high)| [low, high]);
    if set.is_any() || ends().any(|bits| format.is_nan(bits)) {
        return set.clone();
    }
    let rank = |bits: &u64| if format.is_negative(*bits) { !(format.abs(*bits) as i64) } else { *bits as i64 };
    match ends().min_by_key(rank).zip(ends().max_by_key(rank)) {
        Some((low, high)) => Allowed::interval(Scalar::Float(format), low, high),
        None => set.clone(),
    }
}

#[inline(always)]
pub(super) fn convert(env: &Env, bits: u64, from: FloatFormat, to: FloatFormat) -> Allowed {
    match from.is_finite(bits) {
        true => env.round(from.real(bits), to),
        false => Allowed::Exact(from.convert(bits, to, Rounding::TowardZero)),
    }
}

/// [`convert`] for a run of a sweep, whose values are of like size. `None` if they are not.
pub(super) fn singles_to_halves(env: &Env, all: &[u64]) -> Option<Leaf> {
    const F16: FloatFormat = FloatFormat::F16;
    const F32: FloatFormat = FloatFormat::F32;
    let rounding = env.rounding.filter(|_| env.assumes_nothing() && env.denormals != Denormals::Flush)?;
    let lies_within = |first: f32, last: f32| {
        let within = |all: &[u64]| {
            all_within(all.iter().map(|bits| F32.abs(*bits)), first.to_bits().into(), last.to_bits().into())
        };
        within(&all[..1]) && within(all)
    };
    let (rounds_to_zero, smallest_normal) = (power_of_two(-25) as f32, power_of_two(-14) as f32);
    let column = if rounding == Rounding::NearestEven && lies_within(smallest_normal, f32::MAX) {
        Column::Exact(all.iter().map(|bits| F32.narrow_large(*bits, F16, Rounding::NearestEven)).collect())
    } else if env.denormals == Denormals::MayFlush && lies_within(f32::from_bits(1), rounds_to_zero) {
        Column::Loose(vec![Allowed::either_zero(F16); all.len()])
    } else if lies_within(f32::MIN_POSITIVE, f32::MAX) {
        all.iter().map(|bits| convert(env, *bits, F32, F16)).collect()
    } else {
        return None;
    };
    // Rounding has added the zeros that flushing gives.
    let mut leaf = Leaf::from(column);
    leaf.assumed = env.assumed(env.denormals != Denormals::Preserve);
    Some(leaf)
}

pub(super) fn quantize(bits: u64) -> Allowed {
    let (wide, half) = (FloatFormat::F32, FloatFormat::F16);
    let neighbour = |rounding| match wide.convert(bits, half, rounding) {
        narrow if half.abs(narrow) < half.min_normal() => Allowed::either_zero(wide),
        narrow => Allowed::Exact(half.convert(narrow, wide, rounding)),
    };
    match wide.to_f64(bits).abs() {
        65536.0.. => neighbour(Rounding::AwayFromZero),
        _ => neighbour(Rounding::TowardZero).union(&neighbour(Rounding::AwayFromZero)),
    }
}

pub(super) fn truncate(format: FloatFormat, bits: u64, to: Scalar, signed: bool) -> Answer {
    let value = format.to_f64(bits);
    let half = i128::from(to.sign_bit());
    let fits =
        if signed { (-half..half).contains(&(value as i128)) } else { value >= 0.0 && (value as i128) < 2 * half };
    match fits && value.is_finite() {
        true => Ok(Allowed::Exact(value as i128 as u64 & to.mask())),
        false => Err(cause_of(Hazard::FloatDoesNotFit)),
    }
}
