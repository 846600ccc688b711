//! The error that one step may make (Vulkan, "Precision of Individual Operations").

use super::interval::Interval;
use crate::controls::{Denormals, Env};
use cts_gen_model::Allowed;
use cts_gen_model::float::{FloatFormat, Rounding, power_of_two};

/// Covers the relative error of one f64 operation or libm function.
pub(super) const HOST_ERROR: f64 = 4.0 * f64::EPSILON;
pub(super) const DIVISION_ULPS: f64 = 2.5;
pub(super) const INVERSE_SQRT_ULPS: f64 = 2.0;
/// Holds outside 0.5 to 2.
pub(super) const LOG_ULPS: f64 = 3.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Precision {
    pub format: FloatFormat,
    pub may_flush: bool,
    /// The CTS rounds the ends of each bound outward, where Vulkan allows only the floats between them.
    pub as_cts: bool,
    /// It is an f32 with `RelaxedPrecision`, whose steps are those of `format`.
    pub is_relaxed: bool,
}

impl Precision {
    /// SPIR-V, "Relaxed Precision": the steps and the smallest magnitude of f16, in a range that ends at 2^14.
    pub const RELAXED: Self = Self { is_relaxed: true, ..Self::usual(FloatFormat::F16) };

    /// With no execution mode.
    pub const fn usual(format: FloatFormat) -> Self {
        Self { format, may_flush: true, as_cts: false, is_relaxed: false }
    }

    pub fn of(env: &Env, format: FloatFormat) -> Self {
        // In f64 the CTS asks for far more than Vulkan does.
        let as_cts = env.as_cts && format != FloatFormat::F64;
        Self { format, may_flush: env.denormals != Denormals::Preserve, as_cts, is_relaxed: false }
    }

    /// The format that its values are kept in.
    pub fn stored(self) -> FloatFormat {
        if self.is_relaxed { FloatFormat::F32 } else { self.format }
    }

    /// For an expression with steps of both.
    pub fn or(self, other: Self) -> Self {
        Self { may_flush: self.may_flush || other.may_flush, ..self }
    }

    #[inline(always)]
    pub fn min_normal(self) -> f64 {
        power_of_two(self.format.min_exponent())
    }

    #[inline(always)]
    pub fn max_finite(self) -> f64 {
        (2.0 - self.epsilon()) * power_of_two(if self.is_relaxed { 13 } else { self.format.max_exponent() })
    }

    /// The most that rounding changes a normal number, relative to it.
    #[inline(always)]
    pub fn epsilon(self) -> f64 {
        power_of_two(-(self.format.fraction_bits() as i32))
    }

    /// f64 is only promised the precision of f32.
    #[inline(always)]
    pub fn ulps(self, count: f64, at: f64) -> f64 {
        let unit = self.format.ulp(at) * if self.format == FloatFormat::F64 { f64::from(1 << 29) } else { 1.0 };
        count * unit
    }

    fn by_format(self, half: f64, single: f64) -> f64 {
        if self.format == FloatFormat::F16 { half } else { single }
    }

    pub fn exp_ulps(self, x: f64) -> f64 {
        self.by_format(1.0, 3.0) + 2.0 * x.abs()
    }

    pub fn atan_ulps(self) -> f64 {
        self.by_format(5.0, 4096.0)
    }

    /// Holds from 0.5 to 2.
    pub fn log_error(self) -> f64 {
        self.by_format(power_of_two(-7), power_of_two(-21))
    }

    /// Holds from -π to π. Elsewhere there is no bound.
    pub fn sine_error(self) -> f64 {
        self.by_format(power_of_two(-7), power_of_two(-11))
    }

    /// Whether division by `divisor` has a stated precision.
    #[inline(always)]
    pub fn is_bounded_divisor(self, divisor: f64) -> bool {
        let least = self.format.min_exponent().max(FloatFormat::F32.min_exponent());
        (power_of_two(least)..=power_of_two(-least)).contains(&divisor.abs())
    }

    /// The floats from `low` to `high`. A range that passes the largest finite value allows that value and infinity.
    #[inline(always)]
    pub fn between(self, low: f64, high: f64, ideal: f64) -> Allowed {
        let largest = self.max_finite();
        if low.is_nan() || high.is_nan() {
            return Allowed::Any;
        }
        let low = if low < -largest { f64::NEG_INFINITY } else { low.min(largest) };
        let high = if high > largest { f64::INFINITY } else { high.max(-largest) };
        let ideal = (self.min_normal()..largest).contains(&ideal.abs()).then_some(ideal);
        // Nearly all ranges are of one sign, where bit patterns are in the order of magnitudes.
        if low > 0.0 && high > 0.0 || low < 0.0 && high < 0.0 {
            let (inner, outer) = if low > 0.0 { (low, high) } else { (high, low) };
            let inner = self.format.round_f64(inner, Rounding::AwayFromZero);
            let outer = self.format.round_f64(outer, Rounding::TowardZero);
            return if inner <= outer { Allowed::around(ideal, inner, outer) } else { Allowed::Any };
        }
        let set = Allowed::floats_within(self.format, low, high).unwrap_or(Allowed::Any);
        match ideal {
            Some(ideal) => set.with_ideal(ideal),
            None => set,
        }
    }

    #[inline(always)]
    pub fn within(self, exact: f64, error: f64) -> Allowed {
        if exact.is_infinite() {
            return self.between(exact, exact, exact);
        }
        let (low, high) = match self.as_cts {
            true => self.as_the_cts_widens(Interval::point(exact), error).into(),
            false => (exact - error, exact + error),
        };
        self.between(low, high, exact)
    }

    #[inline(always)]
    pub fn within_ulps(self, exact: f64, ulps: f64) -> Allowed {
        // The host's result may lie just across a power of two, where the ULP doubles.
        let slack = exact.abs() * HOST_ERROR;
        let is_host_exact = self.format != FloatFormat::F64 && f64::from(exact as f32) == exact;
        self.within(exact, self.ulps(ulps, if is_host_exact { exact } else { exact.abs() + slack }) + slack)
    }

    /// What a correctly rounded step of a formula may give for any of the `exact` results.
    pub fn rounded(self, exact: Interval) -> Interval {
        self.outward(self.finite_or_flushed(exact))
    }

    /// The same for a step that may be off by `error`.
    #[inline(always)]
    pub fn erring(self, exact: Interval, error: f64) -> Interval {
        self.finite_or_flushed(if self.as_cts { self.as_the_cts_widens(exact, error) } else { exact.widened(error) })
    }

    #[inline(always)]
    pub fn finite_or_flushed(self, values: Interval) -> Interval {
        match values {
            _ if values.most() > self.max_finite() => Interval::UNBOUNDED,
            _ if self.may_flush && values.least() < self.min_normal() => values.hull(Interval::ZERO),
            _ => values,
        }
    }

    fn outward(self, values: Interval) -> Interval {
        let end = |value: f64, away: bool| {
            let rounding = if away { Rounding::AwayFromZero } else { Rounding::TowardZero };
            self.format.to_f64(self.format.round_f64(value, rounding))
        };
        Interval::between(end(values.low, values.low < 0.0), end(values.high, values.high > 0.0))
    }

    fn as_the_cts_widens(self, exact: Interval, error: f64) -> Interval {
        // The slack for the host's error must not carry an end past a float that it falls on.
        self.outward(exact.widened(error * 0.999_999))
    }
}
