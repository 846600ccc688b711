//! Results for zeros, infinities and NaNs that only SPV_KHR_float_controls2 can show.
//!
//! Vulkan's bounds say nothing of these operands. Each result here is one that IEEE 754 or GLSL.std.450 states, and
//! that the CTS requires of a driver with the extension.

use super::Operation;
use super::environment::Class;
use crate::value::{Leaf, Value, lane_count};
use cts_gen_model::float::{FloatFormat, Rounding};
use cts_gen_model::{Allowed, Column};
use spirv::GlslStd450Op as Glsl;

const INFINITY: f64 = f64::INFINITY;

/// As with any bound in ULP, the largest finite value may stand for an infinity.
fn allowed(format: FloatFormat, result: f64) -> Allowed {
    let bits = format.round_f64(result, Rounding::TowardZero);
    match result {
        _ if result.is_nan() => Allowed::any_nan(format),
        _ if result.is_infinite() => Allowed::between(bits - 1, bits),
        _ => Allowed::Exact(bits),
    }
}

/// For a divisor that is infinite, or that has a bound.
pub(super) fn quotient(format: FloatFormat, x: f64, y: f64) -> Option<Allowed> {
    (x == 0.0 || y.is_infinite()).then(|| allowed(format, x / y))
}

fn function(op: Glsl, x: f64) -> Option<f64> {
    use Glsl::*;
    Some(match op {
        Sqrt | InverseSqrt | Log | Log2 if x < 0.0 => f64::NAN,
        Sqrt if x == 0.0 => x,
        InverseSqrt if x == 0.0 => INFINITY.copysign(x),
        Log | Log2 if x == 0.0 => -INFINITY,
        _ if x.is_finite() => return None,
        Sqrt | Log | Log2 | Sinh | Asinh => x,
        InverseSqrt => 1.0 / x,
        Exp | Exp2 => libm::exp(x),
        Cosh => x.abs(),
        Tanh => x.signum(),
        Acosh if x > 0.0 => x,
        Sin | Cos | Tan | Asin | Acos | Acosh | Atanh => f64::NAN,
        _ => return None,
    })
}

pub(super) fn of_function(op: Glsl, format: FloatFormat, x: f64) -> Option<Allowed> {
    function(op, x).map(|result| allowed(format, result))
}

impl Operation<'_> {
    /// Fills in what a formula has left unconstrained.
    pub(super) fn with_special_values(&mut self, op: Glsl, value: Value) -> Value {
        let Some(format) = self.scalar(0).format().filter(|_| self.env().shows_special_values()) else { return value };
        let special = self
            .each_float(Class::Arithmetic, |_, v| of_function(op, format, format.to_f64(v[0])).unwrap_or(Allowed::Any));
        let merged = |(usual, special): (Leaf, Leaf)| {
            let at = |lane| if usual.at(lane).is_any() { special.at(lane) } else { usual.at(lane) }.into_owned();
            let column: Column = (0..lane_count([&usual, &special])).map(at).collect();
            Leaf::from(column)
        };
        value.into_iter().zip(special).map(merged).collect()
    }
}
