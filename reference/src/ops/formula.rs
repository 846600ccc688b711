//! The bound of an instruction that is "inherited from" a formula.
//!
//! A [`Formula`] follows one way of writing it step by step, as Vulkan does. The bound must hold for every associative,
//! commutative and distributive rewriting: a few are listed with [`Formula::or`], and many go through a [`Polynomial`].

use super::interval::Interval;
use super::polynomial::Polynomial;
use super::precision::{DIVISION_ULPS, HOST_ERROR, Precision};
use cts_gen_model::Allowed;
use cts_gen_model::scalar::Scalar;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// The most terms whose sum is tried in every order. Vectors have no more.
const MAX_TERMS: usize = 4;

#[derive(Clone, Copy, Debug)]
pub(super) struct Formula {
    /// It holds the infinitely precise value.
    pub exact: Interval,
    /// What a device may compute. Unbounded if that may be infinite or NaN.
    pub outcomes: Interval,
    pub precision: Precision,
}

impl Formula {
    /// An operand, as the range that its allowed set spans.
    #[inline]
    pub fn input(set: &Allowed, scalar: Scalar, precision: Precision) -> Self {
        let values = Interval::spanned_by(set, scalar);
        Self { exact: values, outcomes: values, precision }
    }

    /// A number that the format holds.
    #[inline]
    pub fn constant(self, value: f64) -> Self {
        Self { exact: Interval::point(value), outcomes: Interval::point(value), ..self }
    }

    /// A number that must be rounded, and that the host has rounded too.
    pub fn irrational(self, value: f64) -> Self {
        let exact = Interval::point(value).widened(value.abs() * HOST_ERROR);
        Self { exact, outcomes: self.precision.rounded(exact), ..self }
    }

    #[inline]
    pub fn unbounded(self) -> Self {
        Self { outcomes: Interval::UNBOUNDED, ..self }
    }

    /// This, or another way of writing the same. The CTS tries only the first.
    pub fn or(self, other: Self) -> Self {
        if self.precision.as_cts { self } else { Self { outcomes: self.outcomes.hull(other.outcomes), ..self } }
    }

    /// The outcomes alone.
    pub fn reached(self) -> Allowed {
        self.allowing(self.outcomes)
    }

    /// Vulkan allows as much error on both sides of the exact value as the worst outcome has. The CTS does not.
    #[inline]
    pub fn allowed(self) -> Allowed {
        let mirrored = self.exact + (self.exact - self.outcomes);
        if self.precision.as_cts { self.reached() } else { self.allowing(self.outcomes.hull(mirrored)) }
    }

    #[inline]
    fn allowing(self, values: Interval) -> Allowed {
        match values.is_bounded() {
            true => self.precision.between(values.low, values.high, self.exact.low.midpoint(self.exact.high)),
            false => Allowed::Any,
        }
    }

    /// A step that gives the `image` of its operand, and may be off by the `error` for a result of that magnitude.
    #[inline]
    pub fn step(self, image: impl Fn(Interval) -> Interval, error: impl Fn(f64) -> f64) -> Self {
        let exact = image(self.exact);
        if !exact.is_bounded() && self.outcomes == self.exact {
            return Self { exact, outcomes: exact, ..self };
        }
        let results = if self.outcomes == self.exact { exact } else { image(self.outcomes) };
        Self { exact, outcomes: self.precision.erring(results, error(results.most())), ..self }
    }

    /// The same for a monotonic function, which the host computes inexactly.
    pub fn monotonic(self, function: impl Fn(f64) -> f64, error: impl Fn(f64) -> f64) -> Self {
        let image = |operand: Interval| {
            let results = operand.map(&function);
            results.widened(results.most() * HOST_ERROR)
        };
        self.step(image, error)
    }

    /// A monotonic function with exact results.
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        Self { exact: self.exact.map(&function), outcomes: self.outcomes.map(&function), ..self }
    }

    /// The sum of at most [`MAX_TERMS`], in any order and grouping.
    pub fn sum(terms: impl IntoIterator<Item = Self>) -> Self {
        // The outcomes of each subset of the terms, whose bits make the index.
        let mut subsets = [Interval::ZERO; 1 << MAX_TERMS];
        let mut terms = terms.into_iter();
        let mut total = terms.next().expect("a sum has terms");
        subsets[1] = total.outcomes;
        for (term, index) in terms.zip(1..) {
            let bit = 1usize << index;
            subsets[bit] = term.outcomes;
            for earlier in 1..bit {
                // The last addition joins a part of the earlier terms to the others, among which is this one.
                let parts = (1..=earlier).filter(|part| part & !earlier == 0);
                let sums = parts.map(|part| subsets[part] + subsets[bit | earlier & !part]);
                subsets[bit | earlier] = total.precision.rounded(sums.reduce(Interval::hull).expect("it has a part"));
            }
            total = Self { exact: total.exact + term.exact, outcomes: subsets[2 * bit - 1], ..total };
        }
        total
    }

    pub fn dot(left: &[Self], right: &[Self]) -> Self {
        // A compiler that sees one number in two products may take it out of their sum.
        let sizes = |index: usize| [left[index].outcomes.most(), right[index].outcomes.most()];
        let share =
            |one: usize, other: usize| sizes(one).iter().any(|size| *size != 0.0 && sizes(other).contains(size));
        if left.len() > MAX_TERMS || (0..left.len()).any(|one| (0..one).any(|other| share(one, other))) {
            return Polynomial::dot(left, right).into();
        }
        Self::sum(left.iter().zip(right).map(|(a, b)| *a * *b))
    }

    /// `(self + addend) / divisor`, where each term may be divided on its own.
    pub fn sum_over(self, addend: Self, divisor: Self) -> Self {
        ((self + addend) / divisor).or(self / divisor + addend / divisor)
    }

    #[inline]
    pub fn reciprocal(self) -> Self {
        self.constant(1.0).divided(self)
    }

    fn divided(self, divisor: Self) -> Self {
        let precision = self.precision;
        if !precision.is_bounded_divisor(divisor.outcomes.low) || !precision.is_bounded_divisor(divisor.outcomes.high) {
            return self.unbounded();
        }
        let quotients = self.outcomes / divisor.outcomes;
        let outcomes = precision.erring(quotients, precision.ulps(DIVISION_ULPS, quotients.most()));
        Self { exact: self.exact / divisor.exact, outcomes, precision }
    }
}

impl Add for Formula {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let outcomes = self.precision.rounded(self.outcomes + other.outcomes);
        Self { exact: self.exact + other.exact, outcomes, ..self }
    }
}

impl Neg for Formula {
    type Output = Self;

    fn neg(self) -> Self {
        Self { exact: -self.exact, outcomes: -self.outcomes, ..self }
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
        let outcomes = self.precision.rounded(self.outcomes * other.outcomes);
        Self { exact: self.exact * other.exact, outcomes, ..self }
    }
}

impl Div for Formula {
    type Output = Self;

    /// A formula does not say how it divides, so it may always multiply by the reciprocal.
    fn div(self, divisor: Self) -> Self {
        self.divided(divisor).or(self.mul(divisor.reciprocal()))
    }
}
