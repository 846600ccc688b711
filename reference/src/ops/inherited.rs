//! The instructions whose precision is inherited from a formula, with the formulas of Vulkan's tables
//! "Precision of Core SPIR-V Instructions" and "Precision of GLSL.std.450 Instructions".

use super::Operation;
use super::formula::Formula;
use super::interval::Interval;
use super::polynomial::Polynomial;
use super::precision::{HOST_ERROR, INVERSE_SQRT_ULPS, LOG_ULPS};
use crate::value::Value;
use spirv::GlslStd450Op as Glsl;
use std::f64::consts::PI;

impl Formula {
    /// `whole` is trunc or floor.
    pub fn remainder(self, divisor: Self, whole: fn(f64) -> f64) -> Self {
        self - divisor * (self / divisor).map(whole)
    }

    pub fn exponential(self, function: fn(f64) -> f64) -> Self {
        let ulps = self.precision.exp_ulps(self.outcomes.most());
        self.monotonic(function, |size| self.precision.ulps(ulps, size))
    }

    pub fn logarithm(self, function: fn(f64) -> f64) -> Self {
        let Interval { low, high } = self.outcomes;
        let near_one = if low <= 2.0 && high >= 0.5 { self.precision.log_error() } else { 0.0 };
        let elsewhere = |size| if low < 0.5 || high > 2.0 { self.precision.ulps(LOG_ULPS, size) } else { 0.0 };
        self.monotonic(function, |size| near_one.max(elsewhere(size)))
    }

    pub fn sinusoid(self, function: fn(f64) -> f64) -> Self {
        // Neither function is steeper than 1.
        let image = |angle: Interval| angle.map(function).widened(angle.high - angle.low + HOST_ERROR);
        if self.outcomes.most() <= PI { self.step(image, |_| self.precision.sine_error()) } else { self.unbounded() }
    }

    pub fn inverse_sqrt(self) -> Self {
        self.step(|x| Interval::point(1.0) / x.sqrt(), |size| self.precision.ulps(INVERSE_SQRT_ULPS, size))
    }

    pub fn sqrt(self) -> Self {
        self.inverse_sqrt().reciprocal()
    }

    pub fn atan2(self, x: Self) -> Self {
        let angles = |y: Interval, x: Interval| match y.least() == 0.0 && x.low <= 0.0 {
            // The angle jumps across the negative x axis.
            true => Interval::UNBOUNDED,
            false => y.corners(x, |y, x| Interval::point(libm::atan2(y, x))),
        };
        let [exact, results] = [angles(self.exact, x.exact), angles(self.outcomes, x.outcomes)]
            .map(|angles| angles.widened(angles.most() * HOST_ERROR));
        let error = self.precision.ulps(self.precision.atan_ulps(), results.most());
        Self { exact, outcomes: self.precision.erring(results, error), ..self }
    }

    /// x * x - 1.
    fn square_less_one(self) -> Self {
        let one = self.constant(1.0);
        (self * self - one).or((self - one) * (self + one))
    }

    /// exp(x) and exp(-x).
    fn exponentials(self) -> [Self; 2] {
        [self, -self].map(|x| x.exponential(libm::exp))
    }

    fn mean(self, other: Self) -> Self {
        let half = self.constant(0.5);
        match self.precision.as_cts {
            true => (self + other) / self.constant(2.0),
            false => ((self + other) * half).or(self * half + other * half),
        }
    }

    fn tanh(self) -> Self {
        let [up, down] = self.exponentials();
        (up.mean(-down) / up.mean(down)).or(up.sum_over(-down, up + down))
    }

    fn mix(self, y: Self, a: Self) -> Self {
        let (x, one) = (self, self.constant(1.0));
        let usual = (x * (one - a) + y * a).or(x + (y - x) * a).or(Self::sum([x, -(x * a), y * a]));
        // A compiler that sees x in the last product too may take it out of all three.
        let size = x.outcomes.most();
        let Some((shared, other)) =
            [(a, y), (y, a)].into_iter().find(|(own, _)| size != 0.0 && own.outcomes.most() == size)
        else {
            return usual;
        };
        let last = if shared.outcomes == x.outcomes { other } else { -other };
        if shared.outcomes.is_point() { usual.or(x * Self::sum([one, -a, last])) } else { usual }
    }

    fn smooth_step(self, edge0: Self, edge1: Self) -> Self {
        let (width, three) = (edge1 - edge0, self.constant(3.0));
        if width.outcomes.low <= 0.0 {
            return self.unbounded();
        }
        let t = self.sum_over(-edge0, width).map(|t| t.clamp(0.0, 1.0));
        let factor = Polynomial::from(t);
        let error = (factor * factor * (Polynomial::from(three) - factor.doubled())).error();
        // The first lets each use of t err on its own, as the CTS does. The second covers every rewriting.
        (t * t * (three - (t + t))).or(t.monotonic(|t| t * t * (3.0 - 2.0 * t), |_| error))
    }

    /// `negative` if the value is below zero, and `otherwise` if it is not.
    fn choose(self, negative: Self, otherwise: Self) -> Self {
        match self.outcomes {
            Interval { high, .. } if high < 0.0 => negative,
            Interval { low, .. } if low >= 0.0 => otherwise,
            _ => self.unbounded(),
        }
    }
}

pub(super) fn componentwise(op: Glsl) -> Option<fn(&[Formula]) -> Formula> {
    fn one(v: &[Formula]) -> Formula {
        v[0].constant(1.0)
    }
    Some(match op {
        Glsl::Radians => |v| v[0] * v[0].irrational(PI / 180.0),
        Glsl::Degrees => |v| v[0] * v[0].irrational(180.0 / PI),
        Glsl::Tan => |v| v[0].sinusoid(libm::sin) / v[0].sinusoid(libm::cos),
        Glsl::Asin => |v| v[0].atan2((-v[0].square_less_one()).sqrt()),
        Glsl::Acos => |v| (-v[0].square_less_one()).sqrt().atan2(v[0]),
        Glsl::Sinh => |v| {
            let [up, down] = v[0].exponentials();
            up.mean(-down)
        },
        Glsl::Cosh => |v| {
            let [up, down] = v[0].exponentials();
            up.mean(down)
        },
        Glsl::Tanh => |v| v[0].tanh(),
        Glsl::Asinh => |v| (v[0] + (v[0] * v[0] + one(v)).sqrt()).logarithm(libm::log),
        Glsl::Acosh => |v| (v[0] + v[0].square_less_one().sqrt()).logarithm(libm::log),
        Glsl::Atanh => |v| one(v).sum_over(v[0], one(v) - v[0]).logarithm(libm::log) * v[0].constant(0.5),
        Glsl::Pow => |v| (v[1] * v[0].logarithm(libm::log2)).exponential(libm::exp2),
        Glsl::Sqrt => |v| v[0].sqrt(),
        Glsl::Fma => |v| Formula::dot(&[v[0], v[2]], &[v[1], one(v)]),
        Glsl::FMix => |v| v[0].mix(v[1], v[2]),
        Glsl::SmoothStep => |v| v[2].smooth_step(v[0], v[1]),
        _ => return None,
    })
}

/// The formula for component `i`, given all components of the operands, `n` to a vector.
type Geometric = fn(v: &[Formula], n: usize, i: usize) -> Formula;

fn geometric(op: Glsl) -> Option<Geometric> {
    Some(match op {
        Glsl::Length => |v, _, _| Formula::dot(v, v).sqrt(),
        Glsl::Distance => |v, n, _| {
            let difference: Vec<Polynomial> = (0..n).map(|i| Polynomial::from(v[i]) - v[n + i].into()).collect();
            Formula::from(Polynomial::dot(&difference, &difference)).sqrt()
        },
        Glsl::Cross => |v, _, i| {
            let (j, k) = ((i + 1) % 3, (i + 2) % 3);
            Formula::dot(&[v[j], -v[3 + j]], &[v[3 + k], v[k]])
        },
        Glsl::Normalize => |v, _, i| v[i] * Formula::dot(v, v).inverse_sqrt(),
        Glsl::FaceForward => |v, n, i| Formula::dot(&v[2 * n..], &v[n..2 * n]).choose(v[i], -v[i]),
        Glsl::Reflect => |v, n, i| {
            let [incident, normal] = [v[i], v[n + i]].map(Polynomial::from);
            (incident - Polynomial::dot(&v[n..], &v[..n]).doubled() * normal).into()
        },
        Glsl::Refract => |v, n, i| {
            let [incident, normal, eta, one] = [v[i], v[n + i], v[2 * n], v[0].constant(1.0)].map(Polynomial::from);
            let cosine = Polynomial::dot(&v[n..2 * n], &v[..n]);
            let k = Formula::from(one - eta * eta * (one - cosine * cosine));
            k.choose(k.constant(0.0), (eta * incident - (eta * cosine + k.sqrt().into()) * normal).into())
        },
        _ => return None,
    })
}

impl Operation<'_> {
    pub(super) fn glsl_inherited(&mut self, op: Glsl) -> Option<Value> {
        if let Some(formula) = componentwise(op) {
            let value = self.each_formula(&formula);
            return Some(self.with_special_values(op, value));
        }
        let (formula, components) = (geometric(op)?, self.operands[0].len());
        // The CTS bounds these in ways of its own.
        let env = self.env().by_the_specification();
        let all_components = |operation: &Self, _| operation.operands.concat();
        Some(self.by_formula(env, &all_components, &|v, index| formula(v, components, index).allowed()))
    }
}
