//! The GLSL.std.450 instructions whose precision is inherited from a formula, with the formulas
//! of Vulkan's table "Precision of GLSL.std.450 Instructions".

use super::Operation;
use super::formula::Formula;
use crate::value::Value;
use cts_gen_model::float::{FloatFormat, power_of_two};
use spirv::GlslStd450Op as Glsl;
use std::f64::consts::PI;

/// The stated bounds of the functions that formulas are built from.
pub(super) struct Bounds(pub FloatFormat);

impl Bounds {
    fn by_format(&self, half: f64, single: f64) -> f64 {
        if self.0 == FloatFormat::F16 { half } else { single }
    }

    pub fn exp_ulps(&self, x: f64) -> f64 {
        self.by_format(1.0, 3.0) + 2.0 * x.abs()
    }

    pub fn atan_ulps(&self) -> f64 {
        self.by_format(5.0, 4096.0)
    }

    /// Holds from 0.5 to 2. Elsewhere the bound is 3 ULP.
    pub fn log_error(&self) -> f64 {
        self.by_format(power_of_two(-7), power_of_two(-21))
    }

    /// Holds from -π to π. Elsewhere there is no bound.
    pub fn sine_error(&self) -> f64 {
        self.by_format(power_of_two(-7), power_of_two(-11))
    }
}

impl Formula {
    fn bounds(self) -> Bounds {
        Bounds(self.format())
    }

    fn exponential(self, function: fn(f64) -> f64) -> Self {
        self.monotonic(function, self.bounds().exp_ulps(self.exact.abs() + self.error()))
    }

    fn logarithm(self, function: fn(f64) -> f64) -> Self {
        let (low, high) = self.span();
        let near_one = if low <= 2.0 && high >= 0.5 { self.bounds().log_error() } else { 0.0 };
        let elsewhere = |size| if low < 0.5 || high > 2.0 { self.ulps(3.0, size) } else { 0.0 };
        self.function(function(self.exact), &[function(low), function(high)], |size| near_one.max(elsewhere(size)))
    }

    fn sinusoid(self, function: fn(f64) -> f64) -> Self {
        // Neither function is steeper than 1.
        let error = self.error() + self.bounds().sine_error();
        if self.exact.abs() + self.error() <= PI {
            self.function(function(self.exact), &[], |_| error)
        } else {
            self.unbounded()
        }
    }

    fn inverse_sqrt(self) -> Self {
        self.monotonic(|x| 1.0 / x.sqrt(), 2.0)
    }

    fn sqrt(self) -> Self {
        self.constant(1.0) / self.inverse_sqrt()
    }

    /// For operands that keep clear of the cut along the negative x axis.
    fn atan2(self, x: Self) -> Self {
        let ((a, b), (c, d)) = (self.span(), x.span());
        if !(b - a + d - c).is_finite() || a <= 0.0 && b >= 0.0 && c <= 0.0 {
            return self.unbounded();
        }
        let corners = [(a, c), (a, d), (b, c), (b, d)].map(|(y, x)| libm::atan2(y, x));
        self.function(libm::atan2(self.exact, x.exact), &corners, |size| self.ulps(self.bounds().atan_ulps(), size))
    }

    /// sinh for a `sign` of -1, and cosh for 1.
    fn hyperbolic(self, sign: f64) -> Self {
        let (up, down) = (self.exponential(libm::exp), (-self).exponential(libm::exp));
        (up + if sign < 0.0 { -down } else { down }) * self.constant(0.5)
    }

    fn saturate(self) -> Self {
        let (low, high) = self.span();
        let clamp = |x: f64| x.clamp(0.0, 1.0);
        if (high - low).is_finite() {
            self.function(clamp(self.exact), &[clamp(low), clamp(high)], |_| 0.0)
        } else {
            self.unbounded()
        }
    }

    /// `negative` if the value is below zero, and `otherwise` if it is not.
    fn choose(self, negative: Self, otherwise: Self) -> Self {
        match self.span() {
            (_, high) if high < 0.0 => negative,
            (low, _) if low >= 0.0 => otherwise,
            _ => self.unbounded(),
        }
    }
}

fn componentwise(op: Glsl) -> Option<fn(&[Formula]) -> Formula> {
    fn one(v: &[Formula]) -> Formula {
        v[0].constant(1.0)
    }
    fn scaled(x: Formula, by: f64) -> Formula {
        x * x.factor(by, x.ulps(1.0, by))
    }
    Some(match op {
        Glsl::Radians => |v| scaled(v[0], PI / 180.0),
        Glsl::Degrees => |v| scaled(v[0], 180.0 / PI),
        Glsl::Tan => |v| v[0].sinusoid(libm::sin) / v[0].sinusoid(libm::cos),
        Glsl::Asin => |v| v[0].atan2((one(v) - v[0] * v[0]).sqrt()),
        Glsl::Acos => |v| (one(v) - v[0] * v[0]).sqrt().atan2(v[0]),
        Glsl::Sinh => |v| v[0].hyperbolic(-1.0),
        Glsl::Cosh => |v| v[0].hyperbolic(1.0),
        Glsl::Tanh => |v| v[0].hyperbolic(-1.0) / v[0].hyperbolic(1.0),
        Glsl::Asinh => |v| (v[0] + (v[0] * v[0] + one(v)).sqrt()).logarithm(libm::log),
        Glsl::Acosh => |v| (v[0] + (v[0] * v[0] - one(v)).sqrt()).logarithm(libm::log),
        Glsl::Atanh => |v| ((one(v) + v[0]) / (one(v) - v[0])).logarithm(libm::log) * v[0].constant(0.5),
        Glsl::Pow => |v| (v[1] * v[0].logarithm(libm::log2)).exponential(libm::exp2),
        Glsl::Sqrt => |v| v[0].sqrt(),
        Glsl::Fma => |v| v[0].multiply_add(v[1], v[2]),
        Glsl::FMix => |v| v[0] * (one(v) - v[2]) + v[1] * v[2],
        Glsl::SmoothStep => |v| {
            let t = ((v[2] - v[0]) / (v[1] - v[0])).saturate();
            if v[0].exact < v[1].exact { t * t * (t.constant(3.0) - t.constant(2.0) * t) } else { t.unbounded() }
        },
        _ => return None,
    })
}

/// The formula for component `i`, given all components of the operands, `n` to a vector.
type Geometric = fn(v: &[Formula], n: usize, i: usize) -> Formula;

fn geometric(op: Glsl) -> Option<Geometric> {
    Some(match op {
        Glsl::Length => |v, _, _| Formula::dot(v, v).sqrt(),
        Glsl::Distance => |v, n, _| {
            let difference: Vec<Formula> = (0..n).map(|i| v[i] - v[n + i]).collect();
            Formula::dot(&difference, &difference).sqrt()
        },
        Glsl::Cross => |v, _, i| v[(i + 1) % 3] * v[3 + (i + 2) % 3] - v[3 + (i + 1) % 3] * v[(i + 2) % 3],
        Glsl::Normalize => |v, _, i| v[i] * Formula::dot(v, v).inverse_sqrt(),
        Glsl::FaceForward => |v, n, i| Formula::dot(&v[2 * n..], &v[n..2 * n]).choose(v[i], -v[i]),
        Glsl::Reflect => |v, n, i| v[i] - v[0].constant(2.0) * Formula::dot(&v[n..], &v[..n]) * v[n + i],
        Glsl::Refract => |v, n, i| {
            let (cosine, eta, one) = (Formula::dot(&v[n..2 * n], &v[..n]), v[2 * n], v[0].constant(1.0));
            let k = one - eta * eta * (one - cosine * cosine);
            k.choose(one.constant(0.0), eta * v[i] - (eta * cosine + k.sqrt()) * v[n + i])
        },
        _ => return None,
    })
}

impl Operation<'_> {
    pub(super) fn glsl_inherited(&mut self, op: Glsl) -> Option<Value> {
        if let Some(formula) = componentwise(op) {
            return Some(self.each_formula(&formula));
        }
        let (formula, components) = (geometric(op)?, self.operands[0].len());
        Some(self.by_formula(self.env(), &|operation, _| operation.operands.concat(), &|v, index| {
            formula(v, components, index)
        }))
    }
}
