//! Core floating-point instructions.

use super::controls::Denormals;
use super::formula::{self, Formula};
use super::{Env, Expression, Operation};
use crate::lift::{Answer, Argument};
use crate::value::{Leaf, Origin, Value, all_within, lane_count, latest_origin};
use cts_gen_model::float::{Format, Real, Rounding, power_of_two};
use cts_gen_model::{Allowed, Column, Scalar};
use spirv::{Decoration, Op};
use std::cmp::Ordering::{self, Equal, Greater, Less};

/// How an instruction may be combined with the arithmetic that feeds it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    /// It adds no rounding, and no identity moves it into its operand's rounding.
    Exact,
    /// It may be combined with its operands' arithmetic, unless its flags forbid that.
    Arithmetic,
}

pub(crate) fn add(env: &Env, format: Format, a: u64, b: u64) -> Allowed {
    match (format.is_finite(a), format.is_finite(b)) {
        (true, true) => sum(env, format, format.real(a), format.real(b)),
        _ if format.is_nan(a) || format.is_nan(b) || a == b ^ format.sign_bit() => Allowed::any_nan(format),
        (true, _) => Allowed::Exact(b),
        _ => Allowed::Exact(a),
    }
}

pub(super) fn sum(env: &Env, format: Format, a: Real, b: Real) -> Allowed {
    let exact = a.plus(b);
    // With no mode the device may round downward, where x - x is -0.
    if exact.is_zero() && a.negative != b.negative && env.rounding.is_none() {
        return Allowed::either_zero(format);
    }
    env.round(exact, format)
}

fn multiply(env: &Env, format: Format, a: u64, b: u64) -> Allowed {
    if format.is_finite(a) && format.is_finite(b) {
        env.round(format.real(a).times(format.real(b)), format)
    } else if format.is_nan(a) || format.is_nan(b) || format.abs(a) == 0 || format.abs(b) == 0 {
        Allowed::any_nan(format)
    } else {
        Allowed::Exact(format.with_sign(format.infinity(), format.is_negative(a ^ b)))
    }
}

fn divide(format: Format, a: u64, b: u64) -> Allowed {
    let (x, y) = (format.to_f64(a), format.to_f64(b));
    if x.is_nan() || y.is_nan() {
        Allowed::any_nan(format)
    } else if formula::is_bounded_divisor(format, y) || y == 0.0 && x != 0.0 {
        let overflows_host = x.is_finite() && y != 0.0 && (x / y).is_infinite();
        formula::within_ulps(format, if overflows_host { f64::MAX.copysign(x / y) } else { x / y }, 2.5)
    } else {
        Allowed::Any
    }
}

#[inline(always)]
pub(super) fn convert(env: &Env, bits: u64, from: Format, to: Format) -> Allowed {
    match from.is_finite(bits) {
        true => env.round(from.real(bits), to),
        false => Allowed::Exact(from.convert(bits, to, Rounding::TowardZero)),
    }
}

/// [`convert`] for a run of a sweep, whose values are of like size. `None` if they are not.
fn singles_to_halves(env: &Env, all: &[u64]) -> Option<Leaf> {
    use Format::{F16, F32};
    let rounding = env.rounding.filter(|_| env.assumes_nothing() && env.denormals != Denormals::Flush)?;
    let lies_within = |first: f32, last: f32| {
        let within = |all: &[u64]| {
            all_within(all.iter().map(|bits| F32.abs(*bits)), first.to_bits().into(), last.to_bits().into())
        };
        within(&all[..1]) && within(all)
    };
    let (rounds_to_zero, smallest_normal) = (power_of_two(-25) as f32, power_of_two(-14) as f32);
    let column = if rounding == Rounding::NearestEven && lies_within(smallest_normal, f32::MAX) {
        Column::Exact(all.iter().map(|bits| F32.narrow_large(*bits, F16, Rounding::NearestEven)).collect())
    } else if env.denormals == Denormals::MayFlush && lies_within(f32::from_bits(1), rounds_to_zero) {
        Column::Loose(vec![Allowed::either_zero(F16); all.len()])
    } else if lies_within(f32::MIN_POSITIVE, f32::MAX) {
        all.iter().map(|bits| convert(env, *bits, F32, F16)).collect()
    } else {
        return None;
    };
    // Rounding has added the zeros that flushing gives.
    Some(Leaf { assumed: env.assumed(env.denormals != Denormals::Preserve), ..column.into() })
}

/// What `set` may widen to when the rounding that gave it is left out (`AllowContract`).
fn unrounded(set: &Allowed, from: Format, to: Format) -> Allowed {
    let around = |(low, high): (u64, u64)| {
        let (first, last) = (from.abs(low), from.abs(high));
        // The largest finite value may stand for any overflow, and a zero for any denormal.
        if last >= from.max_finite() || from.is_negative(low ^ high) {
            return None;
        }
        let beyond = if first == 0 { from.min_normal().max(last + 1) } else { last + 1 };
        let widen = |size| from.convert(from.with_sign(size, from.is_negative(low)), to, Rounding::TowardZero);
        Some((widen(first.saturating_sub(1)), widen(beyond)))
    };
    let ranges: Option<Vec<_>> = set.ranges().map(around).collect();
    ranges.filter(|_| !set.is_any()).map_or(Allowed::Any, Allowed::from_ranges)
}

fn quantize(bits: u64) -> Allowed {
    let (wide, half) = (Format::F32, Format::F16);
    let neighbour = |rounding| match wide.convert(bits, half, rounding) {
        narrow if half.abs(narrow) < half.min_normal() => Allowed::either_zero(wide),
        narrow => Allowed::Exact(half.convert(narrow, wide, rounding)),
    };
    match wide.to_f64(bits).abs() {
        65536.0.. => neighbour(Rounding::AwayFromZero),
        _ => neighbour(Rounding::TowardZero).union(&neighbour(Rounding::AwayFromZero)),
    }
}

fn truncate(format: Format, bits: u64, to: Scalar, signed: bool) -> Answer {
    let value = format.to_f64(bits);
    let half = i128::from(to.sign_bit());
    let fits =
        if signed { (-half..half).contains(&(value as i128)) } else { value >= 0.0 && (value as i128) < 2 * half };
    match fits && value.is_finite() {
        true => Ok(Allowed::Exact(value as i128 as u64 & to.mask())),
        false => Err("converts a float that does not fit"),
    }
}

/// The orderings under which a comparison holds, and whether it holds for NaN.
fn comparison(opcode: Op) -> Option<(&'static [Ordering], bool)> {
    let orderings: &[Ordering] = match opcode {
        Op::FOrdEqual | Op::FUnordEqual => &[Equal],
        Op::FOrdNotEqual | Op::FUnordNotEqual => &[Less, Greater],
        Op::FOrdLessThan | Op::FUnordLessThan => &[Less],
        Op::FOrdGreaterThan | Op::FUnordGreaterThan => &[Greater],
        Op::FOrdLessThanEqual | Op::FUnordLessThanEqual => &[Less, Equal],
        Op::FOrdGreaterThanEqual | Op::FUnordGreaterThanEqual => &[Greater, Equal],
        _ => return None,
    };
    // Each unordered opcode follows its ordered one, and FOrdEqual is even.
    Some((orderings, opcode as u32 % 2 == 1))
}

impl Operation<'_> {
    /// Runs `compute` on the operands as the environment may see them, and applies the
    /// environment to its result.
    pub(super) fn in_env(&mut self, env: Env, class: Class, compute: impl FnOnce(&mut Self) -> Value) -> Value {
        let fed_by = latest_origin(self.operands.iter().flatten().map(|one| &one.leaf));
        let is_unbounded = |origin| origin == Origin::Rearrangeable && class != Class::Exact && env.may_rearrange();
        for Argument { leaf, scalar } in self.operands.iter_mut().flatten() {
            let Some(format) = scalar.format() else { continue };
            *leaf = match is_unbounded(leaf.origin) {
                true => Leaf::uniform(Allowed::Any),
                false => env.loosen(leaf.clone(), format, env.operands_may_flush),
            };
        }
        let origin = if class == Class::Exact { fed_by } else { self.own_origin() };
        let value = compute(self);
        let finish = |(leaf, scalar): (Leaf, &Scalar)| match scalar.format() {
            Some(format) => env.result(leaf, format).with_origin(origin),
            None => leaf,
        };
        value.into_iter().zip(&self.result).map(finish).collect()
    }

    /// A component-wise float instruction.
    pub(super) fn each_float(&mut self, class: Class, kernel: &dyn Fn(&Env, &[u64]) -> Allowed) -> Value {
        let env = self.env();
        self.in_env(env, class, |operation| operation.each(&|v| Ok(kernel(&env, v))))
    }

    pub(super) fn float(&mut self, expression: Option<Expression>) -> Option<Value> {
        let (opcode, from, to) = (self.opcode(), self.scalar(0), *self.result.first()?);
        let format = from.format().or(to.format())?;
        let truth = |holds: bool| Allowed::Exact(holds.into());
        if let Some(expression) = expression.filter(|_| self.env().may_rearrange()) {
            return Some(self.contracted(format, expression));
        }
        Some(match opcode {
            Op::FNegate => {
                // -(a - b) may become b - a, whose zero has the other sign.
                let env = if self.may_combine() { self.env().simplifiable() } else { self.env() };
                let negate = |v: &[u64]| Ok(Allowed::Exact(v[0] ^ format.sign_bit()));
                self.in_env(env, Class::Exact, |operation| operation.each(&negate))
            }
            Op::FAdd => self.binary(&|env, a, b| add(env, format, a, b)),
            Op::FSub => self.binary(&|env, a, b| add(env, format, a, b ^ format.sign_bit())),
            Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => {
                self.binary(&|env, a, b| multiply(env, format, a, b))
            }
            Op::FDiv => self.binary(&|_, a, b| divide(format, a, b)),
            Op::FRem => self.each_formula(&|v| v[0].remainder(v[1], false)),
            Op::FMod => self.each_formula(&|v| v[0].remainder(v[1], true)),
            Op::OuterProduct => {
                let (column, row) = (self.operands[0].clone(), self.operands[1].clone());
                let factors = row.iter().flat_map(|right| column.iter().map(move |left| (left.clone(), right.clone())));
                (self.operands[0], self.operands[1]) = factors.unzip();
                self.binary(&|env, a, b| multiply(env, format, a, b))
            }
            Op::Dot | Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix => self.matrix_product(),
            Op::FConvert => self.convert(format, to.format()?),
            Op::QuantizeToF16 => self.each_float(Class::Arithmetic, &|_, v| quantize(v[0])),
            Op::ConvertSToF | Op::ConvertUToF => {
                let class = if from.width() <= format.fraction_bits() { Class::Exact } else { Class::Arithmetic };
                self.each_float(class, &|env, v| {
                    let whole = if opcode == Op::ConvertSToF { from.sign_extend(v[0]).into() } else { v[0].into() };
                    env.round(Real::from_integer(whole), format)
                })
            }
            Op::ConvertFToS | Op::ConvertFToU => {
                self.forbid_poison();
                self.in_env(self.env(), Class::Arithmetic, |operation| {
                    operation.each(&|v| truncate(format, v[0], to, opcode == Op::ConvertFToS))
                })
            }
            Op::IsNan => self.each_float(Class::Arithmetic, &|_, v| truth(format.is_nan(v[0]))),
            Op::IsInf => self.each_float(Class::Arithmetic, &|_, v| truth(format.abs(v[0]) == format.infinity())),
            _ => {
                let (orderings, unordered) = comparison(opcode)?;
                self.each_float(Class::Arithmetic, &|_, v| {
                    truth(
                        format
                            .to_f64(v[0])
                            .partial_cmp(&format.to_f64(v[1]))
                            .map_or(unordered, |order| orderings.contains(&order)),
                    )
                })
            }
        })
    }

    fn convert(&mut self, from: Format, to: Format) -> Value {
        let env = self.env();
        if to > from && self.may_combine() {
            return self.in_env(env, Class::Exact, |operation| {
                let widen = |one: &Argument| one.leaf.column.iter().map(|set| unrounded(&set, from, to)).collect();
                operation.operands[0].iter().map(widen).map(|column: Column| column.into()).collect()
            });
        }
        let class = if to > from { Class::Exact } else { Class::Arithmetic };
        let swept = |one: &Argument| match (&*one.leaf.column, from, to) {
            (Column::Exact(all), Format::F32, Format::F16) => {
                Some(singles_to_halves(&env, all)?.with_origin(self.own_origin()))
            }
            _ => None,
        };
        let swept = if self.may_combine() { None } else { self.operands[0].iter().map(swept).collect() };
        swept.unwrap_or_else(|| {
            self.in_env(env, class, |operation| operation.each(&|v| Ok(convert(&env, v[0], from, to))))
        })
    }

    /// SPIR-V gives NoContraction a meaning only on arithmetic instructions, which a conversion is not.
    pub(super) fn forbids_contraction(&self) -> bool {
        self.is_decorated(Decoration::NoContraction) && self.instruction.class.opcode != Op::FConvert
    }

    fn own_origin(&self) -> Origin {
        if self.forbids_contraction() { Origin::Given } else { Origin::Rearrangeable }
    }

    fn binary_env(&self) -> Env {
        let env = self.env();
        let has_identity =
            self.ids[0] == self.ids[1] || self.ids.iter().any(|id| self.shader.constants.contains_key(id));
        if has_identity && env.may_rearrange() { env.simplifiable() } else { env }
    }

    fn binary(&mut self, kernel: &dyn Fn(&Env, u64, u64) -> Allowed) -> Value {
        let env = self.binary_env();
        self.in_env(env, Class::Arithmetic, |operation| operation.each(&|v| Ok(kernel(&env, v[0], v[1]))))
    }

    /// Whether the instruction may be combined with arithmetic that feeds it.
    fn may_combine(&self) -> bool {
        let fed_by = latest_origin(self.operands.iter().flatten().map(|one| &one.leaf));
        fed_by == Origin::Rearrangeable && self.env().may_rearrange()
    }

    /// Each result is a row of the left operand times a column of the right one.
    fn matrix_product(&mut self) -> Value {
        let rows = self.rows(0);
        let inner = self.operands[0].len() / rows;
        let pick = move |operation: &Self, index: usize| {
            let row = operation.operands[0].iter().skip(index % rows).step_by(rows);
            row.chain(&operation.operands[1][index / rows * inner..][..inner]).cloned().collect()
        };
        self.by_formula(self.env(), &pick, &|v, _| Formula::dot(&v[..inner], &v[inner..]))
    }

    pub(super) fn each_formula(&mut self, formula: &dyn Fn(&[Formula]) -> Formula) -> Value {
        self.by_formula(self.env(), &Self::components, &|v, _| formula(v))
    }

    /// An instruction whose precision is inherited from `formula`, on the leaves that `pick` gives.
    pub(super) fn by_formula(
        &mut self,
        env: Env,
        pick: &dyn Fn(&Self, usize) -> Vec<Argument>,
        formula: &dyn Fn(&[Formula], usize) -> Formula,
    ) -> Value {
        let Some(format) = self.result[0].format() else { unreachable!("formulas give floats") };
        self.in_env(env, Class::Arithmetic, |operation| {
            let leaf = |index: usize| {
                let arguments = pick(operation, index);
                let mut inputs = Vec::with_capacity(arguments.len());
                let bounds = (0..lane_count(arguments.iter().map(|one| &one.leaf))).map(|lane| {
                    inputs.clear();
                    inputs.extend(
                        arguments
                            .iter()
                            .map(|one| Formula::input(&one.leaf.at(lane), one.scalar, format, env.denormals)),
                    );
                    formula(&inputs, index).allowed()
                });
                Leaf::from(bounds.collect::<Column>())
            };
            (0..operation.result.len()).map(leaf).collect()
        })
    }
}
