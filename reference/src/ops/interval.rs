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

    #[inline(always)]
    pub fn point(value: f64) -> Self {
        Self::between(value, value)
    }

    /// The ends may come in either order.
    #[inline(always)]
    pub fn between(one: f64, other: f64) -> Self {
        match one.is_finite() && other.is_finite() {
            true if one < other => Self { low: one, high: other },
            true => Self { low: other, high: one },
            false => Self::UNBOUNDED,
        }
    }

    /// The ends are in order, unless one is not finite.
    #[inline(always)]
    fn from_ends(low: f64, high: f64) -> Self {
        if low.is_finite() && high.is_finite() { Self { low, high } } else { Self::UNBOUNDED }
    }

    /// From the least member of a set to the greatest.
    #[inline]
    pub fn spanned_by(set: &Allowed, scalar: Scalar) -> Self {
        match set {
            Allowed::Exact(bits) => Self::point(scalar.to_f64(*bits)),
            Allowed::Set { .. } => Self::spanned_by_ranges(set, scalar),
            Allowed::Any => Self::UNBOUNDED,
        }
    }

    fn spanned_by_ranges(set: &Allowed, scalar: Scalar) -> Self {
        let (sign, number) = (scalar.sign_bit(), |bits| scalar.to_f64(bits));
        let span = |(low, high): (u64, u64)| match Self::between(number(low), number(high)) {
            // Neighbouring bit patterns are not neighbouring numbers across the sign.
            ends if low < sign && high >= sign => ends.hull(Self::between(number(sign - 1), number(sign))),
            ends => ends,
        };
        set.ranges().map(span).reduce(Self::hull).unwrap_or(Self::UNBOUNDED)
    }

    #[inline(always)]
    pub fn is_bounded(self) -> bool {
        self.low.is_finite()
    }

    #[inline(always)]
    pub fn is_point(self) -> bool {
        self.low == self.high
    }

    /// The largest magnitude.
    #[inline(always)]
    pub fn most(self) -> f64 {
        self.high.max(-self.low)
    }

    /// The smallest magnitude.
    #[inline(always)]
    pub fn least(self) -> f64 {
        self.low.max(-self.high).max(0.0)
    }

    #[inline(always)]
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

    #[inline(always)]
    pub fn widened(self, by: f64) -> Self {
        self + Self { low: -by.abs(), high: by.abs() }
    }

    /// The values of a function that is monotonic here, and that the host computes exactly.
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        match self.is_bounded() {
            true if self.is_point() => Self::point(function(self.low)),
            true => Self::between(function(self.low), function(self.high)),
            false => Self::UNBOUNDED,
        }
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        match self {
            _ if self.low < 0.0 => Self::UNBOUNDED,
            _ if self.is_point() => root(self.low),
            _ => Self::from_ends(root(self.low).low, root(self.high).high),
        }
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
/// That sign is as good as random, so this does not branch. `value` is zero only if it is exact. Ends may not be finite.
#[inline(always)]
fn around(value: f64, rest: f64) -> Interval {
    let upward = value.to_bits().cast_signed() >> 63 | 1;
    let moved = |stays: bool, by: i64| f64::from_bits(value.to_bits().wrapping_add_signed(by & (i64::from(stays) - 1)));
    Interval { low: moved(rest >= 0.0, -upward), high: moved(rest <= 0.0, upward) }
}

fn beside(value: f64) -> Interval {
    Interval::between(value.next_down(), value.next_up())
}

#[inline(always)]
fn root(x: f64) -> Interval {
    let root = x.sqrt();
    if x < TINY { beside(root) } else { around(root, libm::fma(-root, root, x)) }
}

/// The rest is Knuth's error-free sum.
#[inline(always)]
fn sum(a: f64, b: f64) -> Interval {
    let sum = a + b;
    let b_kept = sum - a;
    around(sum, (a - (sum - b_kept)) + (b - b_kept))
}

#[inline(always)]
fn product(a: f64, b: f64) -> Interval {
    match a * b {
        _ if a == 0.0 || b == 0.0 => Interval::ZERO,
        product if product.abs() < TINY => beside(product),
        product => {
            let Interval { low, high } = around(product, libm::fma(a, b, -product));
            Interval::from_ends(low, high)
        }
    }
}

/// `b` is positive.
#[inline(always)]
fn quotient(a: f64, b: f64) -> Interval {
    match a / b {
        _ if a == 0.0 => Interval::ZERO,
        quotient if a.abs() < TINY || quotient.abs() < TINY => beside(quotient),
        quotient => around(quotient, libm::fma(-quotient, b, a)),
    }
}

impl Add for Interval {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::from_ends(sum(self.low, other.low).low, sum(self.high, other.high).high)
    }
}

impl Neg for Interval {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { low: -self.high, high: -self.low }
    }
}

impl Sub for Interval {
    type Output = Self;

    #[inline(always)]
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

    #[inline(always)]
    fn div(self, divisor: Self) -> Self {
        if !self.is_bounded() || divisor.low <= 0.0 && divisor.high >= 0.0 {
            return Self::UNBOUNDED;
        }
        let (Self { low, high }, divisor) = if divisor.low > 0.0 { (self, divisor) } else { (-self, -divisor) };
        let low = quotient(low, if low < 0.0 { divisor.low } else { divisor.high }).low;
        let high = quotient(high, if high < 0.0 { divisor.high } else { divisor.low }).high;
        Self::from_ends(low, high)
    }
}

impl From<Interval> for (f64, f64) {
    fn from(interval: Interval) -> Self {
        (interval.low, interval.high)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// [`around`], by branches.
    fn plainly_around(value: f64, rest: f64) -> Interval {
        let low = if rest >= 0.0 { value } else { value.next_down() };
        Interval::between(low, if rest <= 0.0 { value } else { value.next_up() })
    }

    fn number() -> impl Strategy<Value = f64> {
        let of_any_size = (-1.0..1.0f64, -400..400).prop_map(|(part, power)| libm::ldexp(part, power));
        prop_oneof![(-8..8).prop_map(f64::from), -8.0..8.0f64, of_any_size, Just(f64::MAX), Just(f64::MIN)]
    }

    fn interval() -> impl Strategy<Value = Interval> {
        let wide = (number(), number()).prop_map(|(one, other)| Interval::between(one, other));
        prop_oneof![8 => wide, 8 => number().prop_map(Interval::point), 1 => Just(Interval::UNBOUNDED)]
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn two_ends_give_what_all_corners_do(a in interval(), b in interval()) {
            let sum = |a: f64, b: f64| plainly_around(a + b, (a - (a + b - (a + b - a))) + (b - (a + b - a)));
            prop_assert_eq!(a + b, a.corners(b, sum));
            let quotient = |a: f64, b: f64| match a / b {
                quotient if a != 0.0 && quotient.abs() < TINY => beside(quotient),
                quotient => plainly_around(quotient, libm::fma(-quotient, b, a) * b.signum()),
            };
            let plain = if b.least() == 0.0 { Interval::UNBOUNDED } else { a.corners(b, quotient) };
            // A corner that underflows is widened, which may take it past the corner that is the true end.
            let ends = |all: Interval| [all.low, all.high].map(|end| if end.abs() < TINY { 0.0 } else { end });
            prop_assert_eq!(ends(a / b), ends(plain));
            prop_assert_eq!((a / b).hull(plain), plain);
            let root = |x: f64, _| match x.sqrt() {
                0.0 => beside(0.0),
                root => plainly_around(root, libm::fma(-root, root, x)),
            };
            prop_assert_eq!(a.sqrt(), a.corners(Interval::ZERO, root));
        }
    }
}
