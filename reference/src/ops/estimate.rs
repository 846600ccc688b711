//! What is known of a computed float, however a compiler reorders, fuses, distributes or cancels the steps that gave it
//! (Vulkan, "Evaluation of Expressions").
//!
//! It is a [`Polynomial`], whose factors are given values, reciprocals and the results of other functions.

use super::formula::Formula;
use super::interval::Interval;
use super::polynomial::Polynomial;
use super::precision::Precision;
use cts_gen_model::Allowed;
use cts_gen_model::scalar::Scalar;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// Three operands with more members than this have too many combinations to try each.
const FEW_MEMBERS: u64 = 6;
/// The error of a function counts this often, as an identity may put two functions in the place of one.
const FUNCTION_ERRORS: f64 = 2.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    pub(super) polynomial: Polynomial,
    /// What a device may compute, and the exact value too. Unbounded if that may be infinite or NaN.
    pub(super) outcomes: Interval,
}

/// Whether `set` is better taken as an interval than member by member.
pub(super) fn is_wide(set: &Allowed, scalar: Scalar) -> bool {
    let Allowed::Set { ranges, .. } = set else { return false };
    let count = ranges.iter().fold(0u64, |count, (low, high)| count.saturating_add(high - low).saturating_add(1));
    count > FEW_MEMBERS && Interval::spanned_by(set, scalar).is_bounded()
}

impl Estimate {
    /// A single factor, which is one of `outcomes`.
    pub(super) fn factor(exact: Interval, outcomes: Interval, precision: Precision) -> Self {
        let outcomes = precision.finite_or_flushed(outcomes);
        Self { polynomial: Formula { exact, outcomes, precision }.into(), outcomes }
    }

    /// Any of `values`, each of which may be rounded to the precision, or not.
    pub(super) fn rounded(values: Interval, precision: Precision) -> Self {
        Self::factor(values, precision.rounded(values), precision)
    }

    pub(super) fn unbounded(precision: Precision) -> Self {
        Self::factor(Interval::UNBOUNDED, Interval::UNBOUNDED, precision)
    }

    /// An operand of a step of this precision. `history` is its estimate, if the step may be combined with it.
    pub(super) fn operand(set: &Allowed, history: Option<&Self>, precision: Precision) -> Self {
        let format = precision.stored();
        match history {
            // Bits that were computed as another type say nothing of this one.
            Some(computed) if set.is_any() || computed.precision().stored() != format => Self::unbounded(precision),
            Some(computed) => computed.converted(precision),
            None => match Interval::spanned_by(set, Scalar::Float(format)) {
                values if precision.is_relaxed => Self::rounded(values, precision),
                values => Self::factor(values, values, precision),
            },
        }
    }

    /// In another precision. The rounding to a narrow one may be left out.
    pub(super) fn converted(self, to: Precision) -> Self {
        let from = self.precision();
        if from.format == to.format && from.is_relaxed == to.is_relaxed {
            let mut polynomial = self.polynomial;
            polynomial.precision = from.or(to);
            return if from.may_flush || !to.may_flush { Self { polynomial, ..self } } else { polynomial.into() };
        }
        if to.format.includes(from.format) && !to.is_relaxed {
            return self.settled(self.outcomes, to);
        }
        Self::factor(self.polynomial.exact, to.rounded(self.outcomes), to)
    }

    /// See [`Polynomial::settled`].
    pub(super) fn settled(self, outcomes: Interval, precision: Precision) -> Self {
        Self { polynomial: self.polynomial.settled(outcomes, precision), outcomes }
    }

    pub(super) fn precision(&self) -> Precision {
        self.polynomial.precision
    }

    pub(super) fn constant(self, value: f64) -> Self {
        Self::factor(Interval::point(value), Interval::point(value), self.precision())
    }

    pub(super) fn poison(self) -> Self {
        Self::unbounded(self.precision())
    }

    pub(super) fn allowed(self) -> Allowed {
        let Interval { low, high } = self.outcomes;
        let (stored, exact) = (Precision::usual(self.precision().stored()), self.polynomial.exact);
        if self.outcomes.is_bounded() {
            stored.between(low, high, exact.low.midpoint(exact.high))
        } else {
            Allowed::Any
        }
    }

    /// Widened to hold `values`, and then by `extra`.
    pub(super) fn covering(mut self, values: Interval, extra: f64) -> Self {
        let excess = values.excess_over(self.outcomes) + extra;
        if excess != 0.0 {
            let unrounded = self.polynomial.unrounded.widened(excess);
            self.polynomial = self.polynomial.settled(unrounded, self.precision()).or(self.polynomial);
            self.outcomes = self.precision().finite_or_flushed(self.outcomes.widened(excess));
        }
        self
    }

    /// One or the other.
    pub(super) fn or(self, other: Self) -> Self {
        Self { polynomial: self.polynomial.or(other.polynomial), outcomes: self.outcomes.hull(other.outcomes) }
    }

    /// The values of `self - other` whose sign a comparison may take. It may move terms from one side to the other.
    pub(super) fn difference(self, other: Self) -> Interval {
        let direct = self.outcomes - other.outcomes;
        let is_zero = |one: Self| one.outcomes == Interval::ZERO;
        let has_no_steps = self.polynomial.is_one_factor() && other.polynomial.is_one_factor();
        if has_no_steps || is_zero(self) || is_zero(other) { direct } else { (self - other).outcomes }
    }

    pub(super) fn max(self, other: Self) -> Self {
        match self.difference(other) {
            _ if !self.outcomes.hull(other.outcomes).is_bounded() => self.poison(),
            Interval { low, .. } if low >= 0.0 => self,
            Interval { high, .. } if high <= 0.0 => other,
            _ => {
                let mut polynomial = self.polynomial.or(other.polynomial);
                polynomial.unrounded = self.polynomial.unrounded.max(other.polynomial.unrounded);
                Self { polynomial, outcomes: self.outcomes.max(other.outcomes) }
            }
        }
    }

    pub(super) fn min(self, other: Self) -> Self {
        -(-self).max(-other)
    }

    pub(super) fn abs(self) -> Self {
        let size = self.max(-self);
        Self { outcomes: Interval::between(self.outcomes.least(), self.outcomes.most()), ..size }
    }

    /// A monotonic function with exact results.
    pub(super) fn map(self, function: impl Fn(f64) -> f64) -> Self {
        Self::factor(self.polynomial.exact.map(&function), self.outcomes.map(&function), self.precision())
    }

    /// A function whose bound is that of a formula on the outcomes of its `operands`.
    pub(super) fn function<const N: usize>(operands: [Self; N], formula: impl Fn(&[Formula]) -> Formula) -> Self {
        let precision = operands[0].precision();
        let result = formula(&operands.map(|one| Formula { exact: one.outcomes, outcomes: one.outcomes, precision }));
        let error = result.outcomes.excess_over(result.exact);
        Self::factor(result.exact, result.exact.widened(FUNCTION_ERRORS * error), precision)
    }

    pub(super) fn dot(left: impl Iterator<Item = Self>, right: impl Iterator<Item = Self>) -> Self {
        let products = left.zip(right).map(|(a, b)| a.polynomial * b.polynomial);
        products.reduce(Add::add).expect("a vector has components").into()
    }
}

impl From<Polynomial> for Estimate {
    fn from(polynomial: Polynomial) -> Self {
        Self { polynomial, outcomes: polynomial.precision.finite_or_flushed(polynomial.outcomes()) }
    }
}

impl Add for Estimate {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        (self.polynomial + other.polynomial).into()
    }
}

impl Neg for Estimate {
    type Output = Self;

    fn neg(self) -> Self {
        Self { polynomial: -self.polynomial, outcomes: -self.outcomes }
    }
}

impl Sub for Estimate {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Estimate {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        (self.polynomial * other.polynomial).into()
    }
}

impl Div for Estimate {
    type Output = Self;

    fn div(self, divisor: Self) -> Self {
        self.polynomial.mul(divisor.polynomial.reciprocal(divisor.outcomes)).into()
    }
}
