//! The GLSL.std.450 float instructions that are exact, correctly rounded or directly bounded.

use super::Operation;
use super::environment::Class;
use super::exact::add;
use super::precision::{HOST_ERROR, INVERSE_SQRT_ULPS, LOG_ULPS, Precision};
use super::special;
use crate::controls::Env;
use crate::value::{Leaf, Value};
use cts_gen_model::Allowed;
use cts_gen_model::float::{FloatFormat, Real, Rounding};
use cts_gen_model::scalar::Scalar;
use spirv::GlslStd450Op as Glsl;
use std::f64::consts::PI;

/// The smaller or larger of two numbers, where -0 is below +0. A NaN loses.
pub(crate) fn min_max(format: FloatFormat, a: u64, b: u64, larger: bool) -> u64 {
    let a_is_larger = format.to_f64(a).total_cmp(&format.to_f64(b)).is_gt();
    if format.is_nan(b) || !format.is_nan(a) && a_is_larger == larger { a } else { b }
}

/// `chosen`, from among `operands`. Denormals that are flushed only to be compared tie with
/// zero, and then any of them may be chosen.
fn with_ties(env: &Env, format: FloatFormat, chosen: u64, operands: &[u64]) -> Allowed {
    let is_tiny = |bits: u64| format.abs(bits) < format.min_normal();
    if !env.operands_may_flush || !is_tiny(chosen) {
        return Allowed::Exact(chosen);
    }
    let tied = operands.iter().copied().filter(|bits| format.is_denormal(*bits));
    Allowed::from_ranges(tied.chain([chosen]).map(|bits| (bits, bits)))
}

/// Significand and exponent.
fn frexp(format: FloatFormat, bits: u64, exponent_type: Scalar) -> [Allowed; 2] {
    let value = format.real(bits);
    if !format.is_finite(bits) {
        return [Allowed::Any, Allowed::Any];
    }
    let power = if value.is_zero() { 0 } else { value.magnitude() + 1 };
    let significand = format.round(Real { exponent: value.exponent - power, ..value }, Rounding::TowardZero);
    [Allowed::Exact(significand), Allowed::Exact(i64::from(power) as u64 & exponent_type.mask())]
}

fn ldexp(env: &Env, format: FloatFormat, bits: u64, power: i64) -> Allowed {
    if !format.is_finite(bits) || power > i64::from(format.max_exponent()) + 1 {
        return Allowed::Any;
    }
    let value = format.real(bits);
    let exact = Real { exponent: value.exponent + power.max(-5000) as i32, ..value };
    match env.round(exact, format) {
        _ if !exact.is_zero() && exact.magnitude() > format.max_exponent() => Allowed::Any,
        rounded if power < format.min_exponent().into() => rounded.union(&Allowed::either_zero(format)),
        rounded => rounded,
    }
}

/// How far a function's result may be from the true one.
#[derive(Clone, Copy)]
enum Error {
    Ulps(f64),
    Absolute(f64),
}

/// For an instruction with a bound of its own: whether the operands are in its domain, the true result and the error.
#[inline(always)]
fn bounded(op: Glsl, bounds: Precision, x: f64, y: f64) -> Option<(bool, f64, Error)> {
    let logarithm =
        || if (0.5..=2.0).contains(&x) { Error::Absolute(bounds.log_error()) } else { Error::Ulps(LOG_ULPS) };
    // The host gives 1 for a tiny exponent, but the true result is above it, where the ULP doubles.
    let exponential = |exact: f64| if x > 0.0 { exact.max(1f64.next_up()) } else { exact };
    Some(match op {
        Glsl::Sin => (x.abs() <= PI, libm::sin(x), Error::Absolute(bounds.sine_error())),
        Glsl::Cos => (x.abs() <= PI, libm::cos(x), Error::Absolute(bounds.sine_error())),
        Glsl::Atan => (true, libm::atan(x), Error::Ulps(bounds.atan_ulps())),
        Glsl::Atan2 => (x != 0.0 || y != 0.0, libm::atan2(x, y), Error::Ulps(bounds.atan_ulps())),
        Glsl::Exp => (true, exponential(libm::exp(x)), Error::Ulps(bounds.exp_ulps(x))),
        Glsl::Exp2 => (true, exponential(libm::exp2(x)), Error::Ulps(bounds.exp_ulps(x))),
        Glsl::Log => (x > 0.0, libm::log(x), logarithm()),
        Glsl::Log2 => (x > 0.0, libm::log2(x), logarithm()),
        Glsl::InverseSqrt => (x > 0.0, 1.0 / x.sqrt(), Error::Ulps(INVERSE_SQRT_ULPS)),
        _ => return None,
    })
}

/// Outside its domain the result is poison.
#[inline(always)]
fn within_bound(op: Glsl, bounds: Precision, x: f64, y: f64) -> Allowed {
    match bounded(op, bounds, x, y).filter(|_| x.is_finite() && y.is_finite()) {
        Some((true, exact, Error::Ulps(ulps))) => bounds.within_ulps(exact, ulps),
        Some((true, exact, Error::Absolute(error))) => bounds.within(exact, error + HOST_ERROR),
        _ => Allowed::Any,
    }
}

impl Operation<'_> {
    pub(super) fn glsl_float(&mut self, op: Glsl) -> Option<Value> {
        let format = self.scalar(0).format()?;
        let number = move |bits: u64| format.to_f64(bits);
        let bits = move |value: f64| format.round_f64(value, Rounding::TowardZero);
        let exact = move |value: f64| Allowed::Exact(bits(value));
        let mut whole =
            |function: fn(f64) -> f64| self.each_float(Class::Arithmetic, |_, v| exact(function(number(v[0]))));
        Some(match op {
            Glsl::RoundEven => whole(libm::roundeven),
            Glsl::Trunc => whole(libm::trunc),
            Glsl::Floor => whole(libm::floor),
            Glsl::Ceil => whole(libm::ceil),
            Glsl::Round => self.each_float(Class::Arithmetic, |_, v| match number(v[0]) {
                x if x.fract().abs() == 0.5 => exact(x.floor()).union(&exact(x.ceil())),
                x => exact(libm::round(x)),
            }),
            Glsl::Fract => {
                self.each_float(Class::Arithmetic, |env, v| add(env, format, v[0], bits(-number(v[0]).floor())))
            }
            Glsl::FAbs => self.each_float(Class::Exact, |_, v| Allowed::Exact(format.abs(v[0]))),
            Glsl::FSign => self.each_float(Class::Arithmetic, |_, v| match number(v[0]) {
                x if x.is_nan() => Allowed::Any,
                0.0 => exact(0.0).union(&Allowed::Exact(v[0])),
                x => exact(x.signum()),
            }),
            Glsl::Step => {
                self.each_float(Class::Arithmetic, |_, v| exact(if number(v[1]) < number(v[0]) { 0.0 } else { 1.0 }))
            }
            Glsl::NMin | Glsl::NMax => self.each_float(Class::Exact, |env, v| {
                with_ties(env, format, min_max(format, v[0], v[1], op == Glsl::NMax), v)
            }),
            Glsl::FMin | Glsl::FMax => {
                self.each_float(Class::Exact, |env, v| match format.is_nan(v[0]) || format.is_nan(v[1]) {
                    true => Allowed::Exact(v[0]).union(&Allowed::Exact(v[1])),
                    false => with_ties(env, format, min_max(format, v[0], v[1], op == Glsl::FMax), v),
                })
            }
            Glsl::FClamp | Glsl::NClamp => self.each_float(Class::Exact, |env, v| {
                let has_nan = v[usize::from(op == Glsl::NClamp)..].iter().any(|bits| format.is_nan(*bits));
                match has_nan || number(v[1]) > number(v[2]) {
                    true => Allowed::Any,
                    // It is not clear whether a minimum of +0 is above a maximum of -0.
                    false if v[1..] == [0, format.sign_bit()] => Allowed::either_zero(format),
                    false => with_ties(env, format, min_max(format, min_max(format, v[0], v[1], true), v[2], false), v),
                }
            }),
            Glsl::Modf | Glsl::ModfStruct => self.split(&|x, _| {
                let (fraction, whole) = libm::modf(number(x));
                [exact(fraction), exact(whole)]
            })?,
            Glsl::Frexp | Glsl::FrexpStruct => self.split(&|x, second| frexp(format, x, second))?,
            Glsl::Ldexp => {
                let power = self.scalar(1);
                self.each_float(Class::Arithmetic, |env, v| ldexp(env, format, v[0], power.sign_extend(v[1])))
            }
            // Vulkan leaves their precision to the implementation.
            Glsl::Determinant | Glsl::MatrixInverse => vec![Leaf::uniform(Allowed::Any); self.result.len()],
            _ => {
                let bounds = Precision::of(&self.env(), format);
                bounded(op, bounds, 1.0, 1.0)?;
                self.each_float(
                    Class::Arithmetic,
                    #[inline(always)]
                    |env, v| {
                        let (x, y) = (number(v[0]), number(v[v.len() - 1]));
                        if env.shows_special_values()
                            && let Some(special) = special::of_function(op, format, x)
                        {
                            return special;
                        }
                        within_bound(op, bounds, x, y)
                    },
                )
            }
        })
    }

    /// An instruction with two results. Where the second goes through a pointer, it follows the
    /// first in the value, for the machine to store.
    fn split(&mut self, parts: &dyn Fn(u64, Scalar) -> [Allowed; 2]) -> Option<Value> {
        if self.operands.len() == 2 {
            self.result.extend(self.context.pointee(self.ids[1]).ok()?.scalars());
            self.operands.pop();
        }
        let second = *self.result.last()?;
        Some(self.in_env(self.env(), Class::Arithmetic, |operation| {
            operation.each_member(&|v, member| Ok(parts(v[0], second)[member].clone()))
        }))
    }
}
