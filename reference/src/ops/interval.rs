//! Intervals of real numbers. Where the host's arithmetic rounds, the ends move outward, so no real result is lost.

use cts_gen_model::Allowed;
use cts_gen_model::scalar::Scalar;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// Below this, what a product or a quotient has lost may itself underflow.
const TINY: f64 = 1e-280;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    /// It stands for whatever is not finite, NaN included. All arithmetic on it gives it again.
    pub const UNBOUNDED: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };
    pub const ZERO: Self = Self { low: 0.0, high: 0.0 };

    pub fn point(value: f64) -> Self {
        Self::between(value, value)
    }

    /// The ends may come in either order.
    pub fn between(one: f64, other: f64) -> Self {
        match one.is_finite() && other.is_finite() {
            true if one < other => Self { low: one, high: other },
            true => Self { low: other, high: one },
            false => Self::UNBOUNDED,
        }
    }

    /// From the least member of a set to the greatest.
    pub fn spanned_by(set: &Allowed, scalar: Scalar) -> Self {
        let (sign, number) = (scalar.sign_bit(), |bits| scalar.to_f64(bits));
        let span = |(low, high): (u64, u64)| match Self::between(number(low), number(high)) {
            // Neighbouring bit patterns are not neighbouring numbers across the sign.
            ends if low < sign && high >= sign => ends.hull(Self::between(number(sign - 1), number(sign))),
            ends => ends,
        };
        match set {
            Allowed::Exact(bits) => Self::point(number(*bits)),
            Allowed::Set { .. } => set.ranges().map(span).reduce(Self::hull).unwrap_or(Self::UNBOUNDED),
            Allowed::Any => Self::UNBOUNDED,
        }
    }

    pub fn is_bounded(self) -> bool {
        self.low.is_finite()
    }

    pub fn is_point(self) -> bool {
        self.low == self.high
    }

    /// The largest magnitude.
    pub fn most(self) -> f64 {
        self.high.max(-self.low)
    }

    /// The smallest magnitude.
    pub fn least(self) -> f64 {
        self.low.max(-self.high).max(0.0)
    }

    pub fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The larger of a number from each.
    pub fn max(self, other: Self) -> Self {
        Self::between(self.low.max(other.low), self.high.max(other.high))
    }

    /// How far it reaches past either end of `inner`.
    pub fn excess_over(self, inner: Self) -> f64 {
        if self.is_bounded() { (inner.low - self.low).max(self.high - inner.high).max(0.0) } else { f64::INFINITY }
    }

    pub fn widened(self, by: f64) -> Self {
        self + Self::between(-by, by)
    }

    /// The values of a function that is monotonic here, and that the host computes exactly.
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        match self.is_bounded() {
            true if self.is_point() => Self::point(function(self.low)),
            true => Self::between(function(self.low), function(self.high)),
            false => Self::UNBOUNDED,
        }
    }

    pub fn sqrt(self) -> Self {
        let root = |x: f64| {
            let root = x.sqrt();
            if x < TINY { beside(root) } else { around(root, libm::fma(-root, root, x)) }
        };
        root(self.low).hull(root(self.high))
    }

    /// The values of a function that is monotonic in each operand.
    pub fn corners(self, other: Self, function: impl Fn(f64, f64) -> Self) -> Self {
        if !self.is_bounded() || !other.is_bounded() {
            return Self::UNBOUNDED;
        }
        let side = |x: f64| match other.is_point() {
            true => function(x, other.low),
            false => function(x, other.low).hull(function(x, other.high)),
        };
        if self.is_point() { side(self.low) } else { side(self.low).hull(side(self.high)) }
    }
}

/// The real number that the host has rounded to `value`, leaving a `rest` of which only the sign counts.
fn around(value: f64, rest: f64) -> Interval {
    let low = if rest >= 0.0 { value } else { value.next_down() };
    let high = if rest <= 0.0 { value } else { value.next_up() };
    Interval::between(low, high)
}

fn beside(value: f64) -> Interval {
    Interval::between(value.next_down(), value.next_up())
}

/// The rest is Knuth's error-free sum.
fn sum(a: f64, b: f64) -> Interval {
    let sum = a + b;
    let b_kept = sum - a;
    around(sum, (a - (sum - b_kept)) + (b - b_kept))
}

fn product(a: f64, b: f64) -> Interval {
    match a * b {
        _ if a == 0.0 || b == 0.0 => Interval::ZERO,
        product if product.abs() < TINY => beside(product),
        product => around(product, libm::fma(a, b, -product)),
    }
}

fn quotient(a: f64, b: f64) -> Interval {
    match a / b {
        _ if a == 0.0 => Interval::ZERO,
        quotient if a.abs() < TINY || quotient.abs() < TINY => beside(quotient),
        quotient => around(quotient, libm::fma(-quotient, b, a) * b.signum()),
    }
}

impl Add for Interval {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        sum(self.low, other.low).hull(sum(self.high, other.high))
    }
}

impl Neg for Interval {
    type Output = Self;

    fn neg(self) -> Self {
        Self { low: -self.high, high: -self.low }
    }
}

impl Sub for Interval {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Interval {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        self.corners(other, product)
    }
}

impl Div for Interval {
    type Output = Self;

    fn div(self, divisor: Self) -> Self {
        if divisor.least() == 0.0 {
            return Self::UNBOUNDED;
        }
        self.corners(divisor, quotient)
    }
}

impl From<Interval> for (f64, f64) {
    fn from(interval: Interval) -> Self {
        (interval.low, interval.high)
    }
}
