//! Sums and products that have too many rewritings to try each.
//!
//! They are bounded as if multiplied out into terms. However they are written, each rounding changes the sum of some
//! of those terms by one part in 2^precision. There are at most `terms - 1` additions, and each term passes through
//! at most `degree - 1` multiplications.

use super::formula::Formula;
use super::interval::Interval;
use super::precision::{HOST_ERROR, Precision};
use cts_gen_model::float::{FloatFormat, power_of_two};
use std::ops::{Add, Mul, Neg, Sub};

#[derive(Clone, Copy, Debug)]
pub(super) struct Polynomial {
    exact: Interval,
    /// Its values for all outcomes of its factors, if it adds no error of its own.
    unrounded: Interval,
    /// The most that the positive terms add up to, and the most in magnitude that the negative ones do.
    positive: f64,
    negative: f64,
    /// A bound on any partial sum or product, and so on what a flushed one is multiplied by.
    gain: f64,
    /// No product of some of a term's factors is smaller.
    least: f64,
    /// A power of two of which every term is a multiple. It is 0 if a factor is not known exactly.
    grain: f64,
    /// The same for every partial sum or product.
    finest_grain: f64,
    /// Those that are not zero.
    terms: u32,
    degree: u32,
    precision: Precision,
}

impl Polynomial {
    pub fn dot<T: Copy + Into<Self>>(left: &[T], right: &[T]) -> Self {
        let products = left.iter().zip(right).map(|(a, b)| (*a).into() * (*b).into());
        products.reduce(Add::add).expect("a vector has components")
    }

    /// Twice the value, which takes no rounding.
    pub fn doubled(self) -> Self {
        Self {
            exact: self.exact + self.exact,
            unrounded: self.unrounded + self.unrounded,
            positive: 2.0 * self.positive,
            negative: 2.0 * self.negative,
            gain: 2.0 * self.gain,
            ..self
        }
    }

    /// The most that the steps of any rewriting add. Infinite if one may overflow.
    pub fn error(self) -> f64 {
        let (precision, size) = (self.precision, self.positive + self.negative);
        let [additions, multiplications] = [self.terms, self.degree].map(|count| f64::from(count.saturating_sub(1)));
        let steps = additions + multiplications;
        // An error is itself rounded by later steps, and (1 + epsilon)^steps is at most this.
        let growth = 1.0 / (1.0 - steps * precision.epsilon()).max(0.0) + steps * HOST_ERROR;
        if !self.unrounded.is_bounded() || self.gain * growth > precision.max_finite() {
            return f64::INFINITY;
        }
        let has_few_digits = size * precision.epsilon() < 2.0 * self.grain;
        let rounded = additions * self.positive.max(self.negative) + multiplications * size;
        let rounding = if has_few_digits { 0.0 } else { rounded * precision.epsilon() };
        let may_cancel = self.positive > 0.0 && self.negative > 0.0;
        let smallest = if may_cancel { self.finest_grain } else { self.finest_grain.max(self.least / growth) };
        if steps == 0.0 || smallest >= precision.min_normal() {
            return rounding * growth;
        }
        // A term that has been flushed cannot be flushed again.
        let flushing = if precision.may_flush { size.min(precision.min_normal() * self.gain) } else { 0.0 };
        let underflow = multiplications * precision.format.to_f64(1) * self.gain;
        (rounding + flushing + underflow) * growth
    }

    /// Without the terms, which are all zero. Their partial results may still overflow.
    fn vanished(self) -> Self {
        let grain = f64::INFINITY;
        Self { positive: 0.0, negative: 0.0, least: 1.0, grain, finest_grain: 1.0, terms: 0, degree: 0, ..self }
    }
}

/// The value of the lowest bit that is set.
fn grain(value: f64) -> f64 {
    let real = FloatFormat::F64.real(value.to_bits());
    power_of_two(real.exponent + real.significand.trailing_zeros() as i32)
}

/// A single factor.
impl From<Formula> for Polynomial {
    fn from(Formula { exact, outcomes, precision }: Formula) -> Self {
        let is_zero = outcomes == Interval::ZERO;
        let grain = if outcomes.is_point() && !is_zero { grain(outcomes.low) } else { 0.0 };
        let factor = Self {
            exact,
            unrounded: outcomes,
            positive: outcomes.high.max(0.0),
            negative: (-outcomes.low).max(0.0),
            gain: outcomes.most().max(1.0),
            least: outcomes.least().min(1.0),
            grain,
            finest_grain: grain.min(1.0),
            terms: 1,
            degree: 1,
            precision,
        };
        if is_zero { factor.vanished() } else { factor }
    }
}

impl From<Polynomial> for Formula {
    fn from(polynomial: Polynomial) -> Self {
        let Polynomial { exact, unrounded, precision, .. } = polynomial;
        Self { exact, outcomes: unrounded.widened(polynomial.error()), precision }
    }
}

impl Add for Polynomial {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            exact: self.exact + other.exact,
            unrounded: self.unrounded + other.unrounded,
            positive: self.positive + other.positive,
            negative: self.negative + other.negative,
            gain: self.gain + other.gain,
            least: self.least.min(other.least),
            grain: self.grain.min(other.grain),
            finest_grain: self.finest_grain.min(other.finest_grain),
            terms: self.terms + other.terms,
            degree: self.degree.max(other.degree),
            precision: self.precision,
        }
    }
}

impl Neg for Polynomial {
    type Output = Self;

    fn neg(self) -> Self {
        Self {
            exact: -self.exact,
            unrounded: -self.unrounded,
            positive: self.negative,
            negative: self.positive,
            ..self
        }
    }
}

impl Sub for Polynomial {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Polynomial {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let product = Self {
            exact: self.exact * other.exact,
            unrounded: self.unrounded * other.unrounded,
            positive: self.positive * other.positive + self.negative * other.negative,
            negative: self.positive * other.negative + self.negative * other.positive,
            gain: self.gain * other.gain,
            least: self.least * other.least,
            grain: self.grain * other.grain,
            finest_grain: self.finest_grain * other.finest_grain,
            terms: self.terms * other.terms,
            degree: self.degree + other.degree,
            precision: self.precision,
        };
        if product.terms == 0 { product.vanished() } else { product }
    }
}
