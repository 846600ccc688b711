//! Each float instruction, on the estimates of its operands in one lane. Where the result may be poison, it is unbounded.

use super::Operation;
use super::estimate::Estimate;
use super::exact::truncate;
use super::formula::Formula;
use super::inherited::componentwise;
use super::interval::Interval;
use super::precision::{HOST_ERROR, LOG_ULPS, Precision};
use crate::error::UNSURE_OPERAND;
use crate::lift::Answer;
use cts_gen_model::Allowed;
use cts_gen_model::float::{FloatFormat, power_of_two};
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::opcode::{Comparison, Opcode};
use spirv::{GlslStd450Op as Glsl, Op};
use std::f64::consts::PI;

/// The components of each operand.
pub(super) type Operands = [Vec<Estimate>];

impl Operation<'_> {
    /// Leaf `index` of a float result. `None` if there is nothing to add to the instruction's own bound.
    pub(super) fn estimated(&self, operands: &Operands, index: usize, precision: Precision) -> Option<Estimate> {
        let v = |operand: usize| operands[operand][index % operands[operand].len()];
        let opcode = match self.row.opcode {
            Opcode::Glsl(op) => return glsl(op, operands, index).or_else(|| geometric(op, operands, index)),
            Opcode::Core(opcode) => opcode,
        };
        Some(match opcode {
            Op::FNegate => -v(0),
            Op::FAdd => v(0) + v(1),
            Op::FSub => v(0) - v(1),
            Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => v(0) * v(1),
            Op::FDiv => v(0) / v(1),
            Op::FRem => remainder(v(0), v(1), f64::trunc),
            Op::FMod => remainder(v(0), v(1), f64::floor),
            Op::OuterProduct => v(0) * operands[1][index / operands[0].len()],
            Op::Dot | Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix => {
                let rows = self.rows(0);
                let row = operands[0].iter().skip(index % rows).step_by(rows);
                Estimate::dot(row.copied(), operands[1][index / rows * (operands[0].len() / rows)..].iter().copied())
            }
            Op::FConvert => v(0).converted(precision),
            Op::QuantizeToF16 => {
                let halves = Precision::usual(FloatFormat::F16).rounded(v(0).outcomes);
                Estimate::rounded(halves, precision)
            }
            Op::ConvertSToF | Op::ConvertUToF => Estimate::rounded(v(0).outcomes, precision),
            _ => return None,
        })
    }

    /// The same for a result that is an integer or a bool.
    pub(super) fn decided(&self, operands: &Operands, index: usize) -> Answer {
        let (x, to) = (operands[0][index % operands[0].len()], self.result[index]);
        match self.row.opcode {
            Opcode::Core(Op::ConvertFToS) => truncated(x.outcomes, Scalar::signed(to.width())),
            Opcode::Core(Op::ConvertFToU) => truncated(x.outcomes, Scalar::unsigned(to.width())),
            _ if !x.outcomes.is_bounded() => Ok(Allowed::Any),
            Opcode::Core(Op::IsNan | Op::IsInf) => Ok(Allowed::Exact(0)),
            Opcode::Glsl(Glsl::Frexp | Glsl::FrexpStruct) => {
                Ok(exponent(x).map_or(Allowed::Any, |power| Allowed::Exact(i64::from(power) as u64 & to.mask())))
            }
            _ => Ok(self.row.comparison.map_or(Allowed::Any, |comparison| compared(comparison, x, operands[1][index]))),
        }
    }
}

fn compared(comparison: Comparison, x: Estimate, y: Estimate) -> Allowed {
    if !y.outcomes.is_bounded() {
        return Allowed::Any;
    }
    let Interval { low, high } = x.difference(y);
    let orders =
        [(low < 0.0, comparison.less), (low <= 0.0 && high >= 0.0, comparison.equal), (high > 0.0, comparison.greater)];
    let may_give = |answer: bool| orders.contains(&(true, answer));
    Allowed::between((!may_give(false)).into(), may_give(true).into())
}

fn truncated(values: Interval, to: Scalar) -> Answer {
    let signed = matches!(to, Scalar::Int { signed: true, .. });
    match [values.low, values.high].map(|end| truncate(FloatFormat::F64, end.to_bits(), to, signed)) {
        [Ok(Allowed::Exact(low)), Ok(Allowed::Exact(high))] => Ok(Allowed::interval(to, low, high)),
        [Err(cause), Err(_)] if values.least() > 0.0 => Err(cause),
        _ => Err(UNSURE_OPERAND),
    }
}

/// What `Frexp` gives, if that is the same for all outcomes.
fn exponent(x: Estimate) -> Option<i32> {
    let [least, most] = [x.outcomes.least(), x.outcomes.most()].map(|end| libm::frexp(end).1);
    (x.outcomes.is_bounded() && x.outcomes.least() >= x.precision().min_normal() && least == most).then_some(most)
}

fn scaled(x: Estimate, power: Interval) -> Estimate {
    let format = x.precision().format;
    let is_normal = (format.min_exponent().into()..=format.max_exponent().into()).contains(&power.low);
    if power.is_point() && is_normal { x * x.constant(power_of_two(power.low as i32)) } else { x.poison() }
}

/// Each of the terms may get an exponential of its own, or be scaled to another base.
fn exponential(x: Estimate, function: fn(f64) -> f64) -> Estimate {
    let (result, precision) = (Estimate::function([x], |v| v[0].exponential(function)), x.precision());
    if x.polynomial.is_one_factor() {
        return result;
    }
    let ulps = precision.exp_ulps(x.polynomial.size()) + f64::from(x.polynomial.terms()) * precision.exp_ulps(0.5);
    result.covering(result.outcomes, ulps * precision.epsilon() * result.outcomes.most())
}

/// Each of the factors may get a logarithm of its own.
fn logarithm(x: Estimate, function: fn(f64) -> f64) -> Estimate {
    let (result, precision) = (Estimate::function([x], |v| v[0].logarithm(function)), x.precision());
    let Some((count, size)) = x.polynomial.factors() else { return result };
    let count = f64::from(count);
    result.covering(result.outcomes, count * precision.log_error() + (LOG_ULPS + count) * precision.epsilon() * size)
}

/// A quotient that may be rounded past a whole number costs a whole divisor, and Vulkan allows that on both sides.
fn remainder(x: Estimate, divisor: Estimate, whole: fn(f64) -> f64) -> Estimate {
    let quotient = (x / divisor).map(whole);
    let Interval { low, high } = quotient.outcomes;
    x - divisor * quotient.covering(quotient.outcomes, high - low)
}

fn sqrt(x: Estimate) -> Estimate {
    Estimate::function([x], |v| v[0].sqrt())
}

fn clamp(x: Estimate, low: Estimate, high: Estimate) -> Estimate {
    if low.outcomes.high <= high.outcomes.low { x.max(low).min(high) } else { x.poison() }
}

/// `negative` where `sign` is below zero, and `otherwise` where it is not.
fn choose(sign: Interval, negative: Estimate, otherwise: Estimate) -> Estimate {
    match sign {
        Interval { high, .. } if high < 0.0 => negative,
        Interval { low, .. } if low >= 0.0 => otherwise,
        _ if sign.is_bounded() => negative.or(otherwise),
        _ => negative.poison(),
    }
}

/// A compiler that knows a function to leave `x` as it is may drop it, and a later sum then meets the terms of `x`.
fn unless_idle(x: Estimate, result: Estimate) -> Estimate {
    if x.outcomes.is_point() && x.outcomes == result.outcomes { x } else { result }
}

fn glsl(op: Glsl, operands: &Operands, index: usize) -> Option<Estimate> {
    let v = |operand: usize| operands[operand][index % operands[operand].len()];
    let (x, is_second) = (v(0), index >= operands[0].len());
    let irrational = |value: f64| {
        let exact = Interval::point(value).widened(value * HOST_ERROR);
        Estimate::factor(exact, exact.widened(x.precision().format.ulp(value)), x.precision())
    };
    Some(match op {
        Glsl::RoundEven => unless_idle(x, x.map(libm::roundeven)),
        Glsl::Trunc => unless_idle(x, x.map(libm::trunc)),
        Glsl::Floor => unless_idle(x, x.map(libm::floor)),
        Glsl::Ceil => unless_idle(x, x.map(libm::ceil)),
        // A half goes either way.
        Glsl::Round => {
            let tie = |x: f64, way: fn(f64) -> f64| if x.fract().abs() == 0.5 { way(x) } else { libm::round(x) };
            unless_idle(x, x.map(|x| tie(x, f64::floor)).or(x.map(|x| tie(x, f64::ceil))))
        }
        Glsl::Fract => x - x.map(libm::floor),
        Glsl::Modf | Glsl::ModfStruct if is_second => x.map(libm::trunc),
        Glsl::Modf | Glsl::ModfStruct => x - x.map(libm::trunc),
        Glsl::Frexp | Glsl::FrexpStruct => {
            exponent(x).map_or(x.poison(), |power| scaled(x, Interval::point((-power).into())))
        }
        Glsl::Ldexp => scaled(x, v(1).outcomes),
        Glsl::FAbs => x.abs(),
        Glsl::FSign => unless_idle(x, x.map(|x| if x == 0.0 { 0.0 } else { x.signum() })),
        // It is also 1 - (x < edge), whose terms a later sum may take apart.
        Glsl::Step => x.constant(1.0) - choose(v(1).difference(x), x.constant(1.0), x.constant(0.0)),
        Glsl::FMin | Glsl::NMin => x.min(v(1)),
        Glsl::FMax | Glsl::NMax => x.max(v(1)),
        Glsl::FClamp | Glsl::NClamp => clamp(x, v(1), v(2)),
        Glsl::Radians => x * irrational(PI / 180.0),
        Glsl::Degrees => x * irrational(180.0 / PI),
        Glsl::Fma => x * v(1) + v(2),
        Glsl::FMix => x - x * v(2) + v(1) * v(2),
        Glsl::SmoothStep if (v(1) - x).outcomes.low > 0.0 => {
            let t = clamp((v(2) - x) / (v(1) - x), x.constant(0.0), x.constant(1.0));
            let t = Estimate::factor(t.polynomial.exact, t.outcomes, t.precision());
            t * t * (x.constant(3.0) - (t + t))
        }
        Glsl::SmoothStep | Glsl::Determinant | Glsl::MatrixInverse => x.poison(),
        Glsl::Sin => Estimate::function([x], |v| v[0].sinusoid(libm::sin)),
        Glsl::Cos => Estimate::function([x], |v| v[0].sinusoid(libm::cos)),
        Glsl::Atan => Estimate::function([x], |v| v[0].atan2(v[0].constant(1.0))),
        Glsl::Atan2 => Estimate::function([x, v(1)], |v| v[0].atan2(v[1])),
        Glsl::Exp => exponential(x, libm::exp),
        Glsl::Exp2 => exponential(x, libm::exp2),
        Glsl::Log => logarithm(x, libm::log),
        Glsl::Log2 => logarithm(x, libm::log2),
        Glsl::Pow => exponential(v(1) * logarithm(x, libm::log2), libm::exp2),
        Glsl::InverseSqrt => Estimate::function([x], |v: &[Formula]| v[0].inverse_sqrt()),
        _ => Estimate::function([x], componentwise(op)?),
    })
}

fn geometric(op: Glsl, operands: &Operands, i: usize) -> Option<Estimate> {
    let dot = |left: &[Estimate], right: &[Estimate]| Estimate::dot(left.iter().copied(), right.iter().copied());
    let (x, y) = (&operands[0], operands.get(1).unwrap_or(&operands[0]));
    Some(match op {
        Glsl::Length => sqrt(dot(x, x)),
        Glsl::Distance => {
            let difference: Vec<Estimate> = x.iter().zip(y).map(|(x, y)| *x - *y).collect();
            sqrt(dot(&difference, &difference))
        }
        Glsl::Cross => {
            let (j, k) = ((i + 1) % 3, (i + 2) % 3);
            x[j] * y[k] - y[j] * x[k]
        }
        Glsl::Normalize => x[i] / sqrt(dot(x, x)),
        Glsl::FaceForward => choose(dot(&operands[2], y).outcomes, x[i], -x[i]),
        Glsl::Reflect => x[i] - x[i].constant(2.0) * dot(y, x) * y[i],
        Glsl::Refract => {
            let (eta, cosine, one) = (operands[2][0].converted(x[i].precision()), dot(y, x), x[i].constant(1.0));
            let k = one - eta * eta * (one - cosine * cosine);
            choose(k.outcomes, k.constant(0.0), eta * x[i] - (eta * cosine + sqrt(k)) * y[i])
        }
        _ => return None,
    })
}
