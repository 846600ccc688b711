//! Error bounds: "n ULP", and "inherited from" a formula.
//!
//! An inherited bound must hold for every associative, commutative and distributive rewriting.
//! So a [`Formula`] is bounded as if multiplied out into a sum of products, where each of the
//! `terms - 1` additions and `degree - 1` multiplications may round either way and no term
//! cancels another. No rewriting does worse. The host's own f64 error is added on top.

use crate::controls::Denormals;
use cts_gen_model::Allowed;
use cts_gen_model::float::{FloatFormat, power_of_two};
use cts_gen_model::scalar::Scalar;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// Covers the relative error of one f64 operation or libm function.
const HOST_ERROR: f64 = 4.0 * f64::EPSILON;

fn min_normal(format: FloatFormat) -> f64 {
    power_of_two(format.min_exponent())
}

fn max_finite(format: FloatFormat) -> f64 {
    (2.0 - power_of_two(-(format.fraction_bits() as i32))) * power_of_two(format.max_exponent())
}

/// The unit of an "n ULP" bound. f64 is only promised the precision of f32.
fn bound_unit(format: FloatFormat, value: f64) -> f64 {
    format.ulp(value) * if format == FloatFormat::F64 { f64::from(1 << 29) } else { 1.0 }
}

/// Whether division by `divisor` has a stated precision.
pub(super) fn is_bounded_divisor(format: FloatFormat, divisor: f64) -> bool {
    let smallest = min_normal(format).max(min_normal(FloatFormat::F32));
    (smallest..=1.0 / smallest).contains(&divisor.abs())
}

/// The floats within `error` of `exact`. A range that passes the largest finite value allows
/// that value and infinity.
pub(super) fn within(format: FloatFormat, exact: f64, error: f64) -> Allowed {
    let largest = max_finite(format);
    let (low, high) = if exact.is_infinite() { (exact, exact) } else { (exact - error, exact + error) };
    if low.is_nan() || high.is_nan() {
        return Allowed::Any;
    }
    let low = if low < -largest { f64::NEG_INFINITY } else { low.min(largest) };
    let high = if high > largest { f64::INFINITY } else { high.max(-largest) };
    let set = Allowed::floats_within(format, low, high).unwrap_or(Allowed::Any);
    if (min_normal(format)..largest).contains(&exact.abs()) { set.with_ideal(exact) } else { set }
}

pub(super) fn within_ulps(format: FloatFormat, exact: f64, ulps: f64) -> Allowed {
    // The host's result may lie just across a power of two, where the ULP doubles.
    let slack = exact.abs() * HOST_ERROR;
    let is_host_exact = format != FloatFormat::F64 && f64::from(exact as f32) == exact;
    let unit = bound_unit(format, if is_host_exact { exact } else { exact.abs() + slack });
    within(format, exact, ulps * unit + slack)
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Formula {
    /// The infinitely precise value, up to the host's error.
    pub exact: f64,
    /// The sum of the magnitudes of the multiplied-out terms.
    size: f64,
    /// How far the errors of the factors can move that sum. Infinite or NaN if there is no bound.
    carried: f64,
    /// A bound on any partial sum or product, and so on what a flushed one is multiplied by.
    gain: f64,
    terms: u32,
    degree: u32,
    format: FloatFormat,
    /// The most that flushing or underflow loses in one step.
    underflow: f64,
}

impl Formula {
    /// An operand, as the range that its allowed set spans.
    pub fn input(set: &Allowed, scalar: Scalar, format: FloatFormat, denormals: Denormals) -> Self {
        let underflow = if denormals == Denormals::Preserve { format.to_f64(1) } else { min_normal(format) };
        let zero = Self { exact: 0.0, size: 0.0, carried: 0.0, gain: 1.0, terms: 1, degree: 1, format, underflow };
        if let Some(exact) = set.exact().map(|bits| scalar.to_f64(bits)).filter(|exact| exact.is_finite()) {
            return zero.constant(exact);
        }
        let ends = set.ranges().flat_map(|(low, high)| [low, high]).map(|bits| scalar.to_f64(bits));
        // Centred on the member that is furthest from zero: the others come from flushing it.
        let (exact, low, high) = ends.fold((0.0, f64::MAX, f64::MIN), |(exact, low, high): (f64, f64, f64), end| {
            (if end.abs() > exact.abs() || end.is_nan() { end } else { exact }, low.min(end), high.max(end))
        });
        if set.is_any() || !exact.is_finite() { zero.unbounded() } else { zero.factor(exact, high - low) }
    }

    /// A single factor that is known to within `error`.
    pub fn factor(self, exact: f64, error: f64) -> Self {
        Self {
            exact,
            size: exact.abs(),
            carried: error,
            gain: (exact.abs() + error).max(1.0),
            terms: 1,
            degree: 1,
            ..self
        }
    }

    pub fn constant(self, value: f64) -> Self {
        self.factor(value, 0.0)
    }

    pub fn unbounded(self) -> Self {
        self.factor(0.0, f64::INFINITY)
    }

    pub fn format(self) -> FloatFormat {
        self.format
    }

    /// The furthest that any rewriting can land from the exact value. Infinite if one may
    /// overflow or give NaN.
    pub fn error(self) -> f64 {
        let steps = f64::from(self.terms + self.degree - 2);
        let unit = power_of_two(-(self.format.fraction_bits() as i32));
        // (1 + unit)^steps - 1 is at most this.
        let growth = steps * unit / (1.0 - steps * unit).max(0.0) + steps * f64::EPSILON;
        let flushed =
            if steps > 0.0 { f64::from(self.degree) * self.underflow * self.gain * (1.0 + growth) } else { 0.0 };
        let error = self.carried + (self.size + self.carried) * growth + flushed;
        if error.is_finite() && self.gain * (1.0 + growth) <= max_finite(self.format) { error } else { f64::INFINITY }
    }

    /// The lowest and the highest outcome.
    pub fn span(self) -> (f64, f64) {
        let error = self.error();
        (self.exact - error, self.exact + error)
    }

    pub fn allowed(self) -> Allowed {
        match self.error() {
            f64::INFINITY => Allowed::Any,
            error => within(self.format, self.exact, error * (1.0 + HOST_ERROR)),
        }
    }

    /// The result of a function whose exact value is `exact`, which gives `outcomes` at the ends
    /// of its operands' spans, and which adds `own` error to an outcome of a given magnitude.
    pub fn function(self, exact: f64, outcomes: &[f64], own: impl Fn(f64) -> f64) -> Self {
        if !outcomes.iter().all(|outcome| outcome.is_finite()) {
            return self.unbounded();
        }
        let moved = outcomes.iter().map(|outcome| (outcome - exact).abs()).fold(0.0, f64::max);
        let largest = (exact.abs() + moved) * (1.0 + HOST_ERROR);
        let error = moved + own(largest) + largest * HOST_ERROR;
        let may_flush = exact.abs() - error < min_normal(self.format);
        self.factor(exact, if may_flush { error.max(exact.abs()) } else { error })
    }

    /// A monotonic function with an error of `ulps`.
    pub fn monotonic(self, function: fn(f64) -> f64, ulps: f64) -> Self {
        let (low, high) = self.span();
        if !(high - low).is_finite() {
            return self.unbounded();
        }
        self.function(function(self.exact), &[function(low), function(high)], |size| self.ulps(ulps, size))
    }

    pub fn ulps(self, count: f64, at: f64) -> f64 {
        count * bound_unit(self.format, at)
    }

    pub fn dot(left: &[Self], right: &[Self]) -> Self {
        let mut products = left.iter().zip(right).map(|(a, b)| *a * *b);
        let first = products.next().expect("a vector has components");
        products.fold(first, Add::add)
    }

    /// `self * factor + addend`. It has no other rewriting, so where nothing may be flushed or
    /// overflow, its four outcomes give the bound itself.
    pub fn multiply_add(self, factor: Self, addend: Self) -> Self {
        let (format, general) = (self.format, self * factor + addend);
        if format == FloatFormat::F64 || general.carried != 0.0 || general.error().is_infinite() {
            return general;
        }
        let real = |value: f64| FloatFormat::F64.real(value.to_bits());
        let neighbours = |value| <[u64; 2]>::from(format.neighbours(value));
        let (product, mut error) = (self.exact * factor.exact, 0.0);
        for rounded in neighbours(real(product)) {
            for outcome in neighbours(format.real(rounded).plus(real(addend.exact))) {
                if format.is_denormal(outcome) || product != 0.0 && product.abs() < min_normal(format) {
                    return general;
                }
                error = (format.to_f64(outcome) - general.exact).abs().max(error);
            }
        }
        self.factor(general.exact, error + general.exact.abs() * HOST_ERROR)
    }

    /// `self - divisor * trunc(self / divisor)`, or the same with floor.
    pub fn remainder(self, divisor: Self, floored: bool) -> Self {
        let whole = |quotient: f64| if floored { quotient.floor() } else { quotient.trunc() };
        let (low, high) = (self / divisor).span();
        // The host's quotient may round across a whole number; fmod is exact.
        let rest = libm::fmod(self.exact, divisor.exact);
        let borrows = floored && rest != 0.0 && (rest < 0.0) != (divisor.exact < 0.0);
        let times = ((self.exact - rest) / divisor.exact).round() - f64::from(u8::from(borrows));
        let error = (whole(low) - times).abs().max((whole(high) - times).abs());
        self - divisor * self.factor(times, error)
    }
}

impl Add for Formula {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            exact: self.exact + other.exact,
            size: self.size + other.size,
            carried: self.carried + other.carried,
            gain: self.gain + other.gain,
            terms: self.terms + other.terms,
            degree: self.degree.max(other.degree),
            ..self
        }
    }
}

impl Neg for Formula {
    type Output = Self;

    fn neg(self) -> Self {
        Self { exact: -self.exact, ..self }
    }
}

impl Sub for Formula {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Formula {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self {
            exact: self.exact * other.exact,
            size: self.size * other.size,
            carried: self.carried * (other.size + other.carried) + self.size * other.carried,
            gain: self.gain * other.gain,
            terms: self.terms * other.terms,
            degree: self.degree + other.degree,
            ..self
        }
    }
}

impl Div for Formula {
    type Output = Self;

    fn div(self, divisor: Self) -> Self {
        let ((a, b), (c, d)) = (self.span(), divisor.span());
        if !(c * d > 0.0 && is_bounded_divisor(self.format, c) && is_bounded_divisor(self.format, d)) {
            return self.unbounded();
        }
        // Each term may be divided on its own, so the ULPs count against all of them.
        let smallest = c.abs().min(d.abs());
        let terms = if self.terms > 1 { 2.0 * (self.size + self.error()) / smallest } else { 0.0 };
        if terms > 2.0 * max_finite(self.format) {
            return self.unbounded();
        }
        self.function(self.exact / divisor.exact, &[a / c, a / d, b / c, b / d], |size| self.ulps(2.5, size.max(terms)))
    }
}
