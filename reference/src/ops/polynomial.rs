//! Sums and products that have too many rewritings to try each.
//!
//! They are bounded as if multiplied out into terms. However they are written, each rounding changes the sum of some
//! of those terms by one part in 2^precision. There are at most `terms - 1` additions, and each term passes through
//! at most `degree - 1` multiplications.

use super::formula::Formula;
use super::interval::Interval;
use super::precision::{DIVISION_ULPS, HOST_ERROR, Precision};
use cts_gen_model::float::{FloatFormat, power_of_two};
use std::ops::{Add, Mul, Neg, Sub};

/// A product of two sums is multiplied out into at most this many terms. Past it, only one of them is opened.
const MAX_PRODUCT_TERMS: u32 = 256;
/// A loop that uses its value twice in each pass doubles the terms, but a compiler writes out no more than this many,
/// and [`TERMS_PER_STEP`] for each step of the longest chain.
const FREE_TERMS: u32 = 4096;
const TERMS_PER_STEP: u32 = 32;
/// The products that bring a quotient and its neighbour in a sum over one denominator.
const COMMON_DENOMINATOR_ULPS: f64 = 2.0;
const NO_DIVISORS: Interval = Interval { low: 1.0, high: 1.0 };

#[derive(Clone, Copy, Debug)]
pub(super) struct Polynomial {
    pub exact: Interval,
    /// Its values for all outcomes of its factors, if it adds no error of its own.
    pub unrounded: Interval,
    /// The most that the positive terms add up to, and the most in magnitude that the negative ones do.
    positive: f64,
    negative: f64,
    /// A bound on any partial sum or product, and so on what a flushed one is multiplied by.
    gain: f64,
    /// The same within one term.
    term_gain: f64,
    /// No product of some of a term's factors is smaller.
    least: f64,
    /// A power of two of which every term is a multiple. It is 0 if a factor is not known exactly.
    grain: f64,
    /// The same for every partial sum or product.
    finest_grain: f64,
    /// Those that are not zero.
    terms: u32,
    degree: u32,
    /// The steps in the longest chain, as it is written.
    depth: u32,
    /// What divisions add to the relative error of a term, in epsilons.
    division_error: f64,
    /// It holds the magnitude of any product of some of a term's divisors.
    divisors: Interval,
    /// The same for its factors as it is written, where a sum is one factor.
    written_factors: Interval,
    pub precision: Precision,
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
            term_gain: 2.0 * self.term_gain,
            ..self
        }
    }

    /// The most that the steps of any rewriting add. Infinite if one may overflow.
    pub fn error(self) -> f64 {
        let (precision, size) = (self.precision, self.size());
        let [additions, multiplications] = [self.terms, self.degree].map(|count| f64::from(count.saturating_sub(1)));
        let multiplications = multiplications + self.division_error;
        let steps = additions + multiplications;
        // An error is itself rounded by later steps, and (1 + epsilon)^steps is at most this.
        let growth = 1.0 / (1.0 - steps * precision.epsilon()).max(0.0) + steps * HOST_ERROR;
        let has_bound =
            precision.is_bounded_divisor(self.divisors.low) && precision.is_bounded_divisor(self.divisors.high);
        if !self.unrounded.is_bounded() || !has_bound || self.gain * growth > precision.max_finite() {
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

    /// What any rewriting may give. Rounding takes no sum of terms of one sign past zero, though a division's error may.
    pub fn outcomes(self) -> Interval {
        let values = self.unrounded.widened(self.error());
        match values {
            _ if !values.is_bounded() || self.division_error > 0.0 => values,
            _ if self.negative == 0.0 => values.max(Interval::ZERO),
            _ if self.positive == 0.0 => -(-values).max(Interval::ZERO),
            _ => values,
        }
    }

    /// The sum of the terms' magnitudes.
    pub fn size(self) -> f64 {
        self.positive + self.negative
    }

    pub fn terms(self) -> u32 {
        self.terms
    }

    /// Whether there is no step in it to rearrange.
    pub fn is_one_factor(self) -> bool {
        self.terms <= 1 && self.degree <= 1
    }

    /// For a product: how many factors it has, and a bound on the sum of the magnitudes of their binary logarithms.
    pub fn factors(self) -> Option<(u32, f64)> {
        (self.terms == 1 && self.degree > 1).then(|| (self.degree, libm::log2(self.gain / self.least)))
    }

    /// One over a value with these `outcomes`. A compiler may divide each term on its own, and by each factor in turn.
    pub fn reciprocal(self, outcomes: Interval) -> Self {
        let (one, precision) = (Interval::point(1.0), self.precision);
        let factor = Self::from(Formula { exact: one / self.exact, outcomes: one / self.unrounded, precision });
        let divisors = magnitudes(outcomes).hull(self.written_factors);
        let degree = self.factors().map_or(1, |(count, _)| count);
        // Each term may get its own copy of the divisor, rounded in its own way.
        let of_divisor = outcomes.excess_over(self.unrounded) / outcomes.least() / precision.epsilon();
        // The ULP just above 1 is epsilon.
        let each = precision.ulps(DIVISION_ULPS, 1.5) / precision.epsilon() + COMMON_DENOMINATOR_ULPS;
        Self {
            gain: 1.0 / divisors.low,
            term_gain: 1.0 / divisors.low,
            least: 1.0 / divisors.high,
            grain: 0.0,
            finest_grain: 0.0,
            degree,
            depth: self.depth,
            division_error: each * f64::from(self.degree) + of_divisor,
            divisors,
            written_factors: one / divisors,
            ..factor
        }
    }

    /// Its `outcomes` as an operand of steps of a finer precision, among which a compiler may still spread its terms.
    pub fn settled(self, outcomes: Interval, precision: Precision) -> Self {
        let factor = Self::from(Formula { exact: self.exact, outcomes, precision });
        let (grain, finest_grain) =
            if outcomes == self.unrounded { (self.grain, self.finest_grain) } else { (0.0, 0.0) };
        Self { unrounded: outcomes, grain, finest_grain, division_error: 0.0, divisors: NO_DIVISORS, ..factor.or(self) }
    }

    /// This or the other, whichever does worse in each respect.
    pub fn or(self, other: Self) -> Self {
        Self {
            exact: self.exact.hull(other.exact),
            unrounded: self.unrounded.hull(other.unrounded),
            positive: self.positive.max(other.positive),
            negative: self.negative.max(other.negative),
            gain: self.gain.max(other.gain),
            term_gain: self.term_gain.max(other.term_gain),
            least: self.least.min(other.least),
            grain: self.grain.min(other.grain),
            finest_grain: self.finest_grain.min(other.finest_grain),
            terms: self.terms.max(other.terms),
            degree: self.degree.max(other.degree),
            depth: self.depth.max(other.depth),
            division_error: self.division_error.max(other.division_error),
            divisors: self.divisors.hull(other.divisors),
            written_factors: self.written_factors.hull(other.written_factors),
            precision: self.precision.or(other.precision),
        }
    }

    /// As a single factor.
    fn closed(self) -> Self {
        Self { depth: self.depth, ..Formula::from(self).into() }
    }

    /// After one more step.
    fn deepened(self) -> Self {
        let depth = self.depth.saturating_add(1);
        let most = FREE_TERMS.saturating_add(depth.saturating_mul(TERMS_PER_STEP));
        if self.terms <= most {
            return Self { depth, ..self };
        }
        let gain = self.gain.min(self.term_gain * f64::from(most)).max(self.size());
        Self { depth, terms: most, gain, ..self }
    }

    /// Without the terms, which are all zero. Their partial results may still overflow.
    fn vanished(self) -> Self {
        // A division may err by some ULP even at zero.
        let (grain, least) = (f64::INFINITY, if self.division_error > 0.0 { 0.0 } else { 1.0 });
        Self { positive: 0.0, negative: 0.0, least, grain, finest_grain: least, terms: 0, degree: 0, ..self }
    }
}

/// From the least magnitude to the greatest, and 1, which is the product of no factors.
fn magnitudes(values: Interval) -> Interval {
    Interval { low: values.least().min(1.0), high: values.most().max(1.0) }
}

fn times(one: Interval, other: Interval) -> Interval {
    Interval { low: one.low * other.low, high: one.high * other.high }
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
            term_gain: outcomes.most().max(1.0),
            least: outcomes.least().min(1.0),
            grain,
            finest_grain: grain.min(1.0),
            terms: 1,
            degree: 1,
            depth: 0,
            division_error: 0.0,
            divisors: NO_DIVISORS,
            written_factors: magnitudes(outcomes),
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
        let sum = Self {
            exact: self.exact + other.exact,
            unrounded: self.unrounded + other.unrounded,
            positive: self.positive + other.positive,
            negative: self.negative + other.negative,
            gain: self.gain + other.gain,
            terms: self.terms.saturating_add(other.terms),
            ..self.or(other)
        };
        Self { written_factors: magnitudes(sum.unrounded), ..sum }.deepened()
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
        let terms = self.terms.saturating_mul(other.terms);
        if terms > MAX_PRODUCT_TERMS && self.terms.min(other.terms) > 1 {
            return (self * other.closed()).or(self.closed() * other);
        }
        let product = Self {
            exact: self.exact * other.exact,
            unrounded: self.unrounded * other.unrounded,
            positive: self.positive * other.positive + self.negative * other.negative,
            negative: self.positive * other.negative + self.negative * other.positive,
            gain: self.gain * other.gain,
            term_gain: self.term_gain * other.term_gain,
            least: self.least * other.least,
            grain: self.grain * other.grain,
            finest_grain: self.finest_grain * other.finest_grain,
            terms,
            degree: self.degree.saturating_add(other.degree),
            depth: self.depth.max(other.depth),
            division_error: self.division_error + other.division_error,
            divisors: times(self.divisors, other.divisors),
            written_factors: times(self.written_factors, other.written_factors),
            precision: self.precision.or(other.precision),
        };
        if product.terms == 0 { product.vanished() } else { product.deepened() }
    }
}
