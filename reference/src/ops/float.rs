//! Core floating-point instructions.

use super::division::divide;
use super::environment::Class;
use super::exact::{add, convert, multiply, quantize, singles_to_halves, truncate};
use super::formula::Formula;
use super::precision::Precision;
use super::{Expression, Operation};
use crate::controls::Env;
use crate::lift::Argument;
use crate::value::{Leaf, Value, lane_count};
use cts_gen_model::float::{FloatFormat, Real};
use cts_gen_model::{Allowed, Column};
use spirv::Op;

impl Operation<'_> {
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
            Op::FAdd => self.binary(|env, a, b| add(env, format, a, b)),
            Op::FSub => self.binary(|env, a, b| add(env, format, a, b ^ format.sign_bit())),
            Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => self.binary(
                #[inline(always)]
                |env, a, b| multiply(env, format, a, b),
            ),
            Op::FDiv => self.binary(|env, a, b| divide(env, format, a, b)),
            Op::FRem => self.each_formula(&|v| v[0].remainder(v[1], f64::trunc)),
            Op::FMod => self.each_formula(&|v| v[0].remainder(v[1], f64::floor)),
            Op::OuterProduct => {
                let (column, row) = (self.operands[0].clone(), self.operands[1].clone());
                let factors = row.iter().flat_map(|right| column.iter().map(move |left| (left.clone(), right.clone())));
                (self.operands[0], self.operands[1]) = factors.unzip();
                self.binary(
                    #[inline(always)]
                    |env, a, b| multiply(env, format, a, b),
                )
            }
            Op::Dot | Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix => self.matrix_product(),
            Op::FConvert => self.convert(format, to.format()?),
            Op::QuantizeToF16 => self.each_float(Class::Arithmetic, |_, v| quantize(v[0])),
            Op::ConvertSToF | Op::ConvertUToF => {
                let class = if from.width() <= format.fraction_bits() { Class::Exact } else { Class::Arithmetic };
                self.each_float(class, |env, v| {
                    let whole = if opcode == Op::ConvertSToF { from.sign_extend(v[0]).into() } else { v[0].into() };
                    env.round(Real::from_integer(whole), format)
                })
            }
            Op::ConvertFToS | Op::ConvertFToU => self.in_env(self.env(), Class::Arithmetic, |operation| {
                operation.each(&|v| truncate(format, v[0], to, opcode == Op::ConvertFToS))
            }),
            Op::IsNan => self.each_float(Class::Arithmetic, |_, v| truth(format.is_nan(v[0]))),
            Op::IsInf => self.each_float(Class::Arithmetic, |_, v| truth(format.abs(v[0]) == format.infinity())),
            _ => {
                let comparison = self.row.comparison?;
                self.each_float(Class::Arithmetic, |_, v| {
                    let order = format.to_f64(v[0]).partial_cmp(&format.to_f64(v[1]));
                    truth(comparison.holds(order))
                })
            }
        })
    }

    fn convert(&mut self, from: FloatFormat, to: FloatFormat) -> Value {
        let env = self.env();
        let widens = to.includes(from) && to != from;
        let class = if widens && !self.may_combine() { Class::Exact } else { Class::Arithmetic };
        let swept = |one: &Argument| match (&*one.leaf.column, from, to) {
            (Column::Exact(all), FloatFormat::F32, FloatFormat::F16) => singles_to_halves(&env, all),
            _ => None,
        };
        let swept = if self.may_combine() { None } else { self.operands[0].iter().map(swept).collect() };
        swept.unwrap_or_else(|| {
            self.in_env(env, class, |operation| operation.each(&|v| Ok(convert(&env, v[0], from, to))))
        })
    }

    fn binary_env(&self) -> Env {
        let env = self.env();
        let has_identity =
            self.ids[0] == self.ids[1] || self.ids.iter().any(|id| self.context.constants.contains_key(id));
        if has_identity && env.may_rearrange() { env.simplifiable() } else { env }
    }

    fn binary(&mut self, kernel: impl Fn(&Env, u64, u64) -> Allowed) -> Value {
        self.each_in(
            self.binary_env(),
            Class::Arithmetic,
            #[inline(always)]
            |env, v| kernel(env, v[0], v[1]),
        )
    }

    /// Each result is a row of the left operand times a column of the right one.
    fn matrix_product(&mut self) -> Value {
        let rows = self.rows(0);
        let inner = self.operands[0].len() / rows;
        let pick = move |operation: &Self, index: usize| {
            let row = operation.operands[0].iter().skip(index % rows).step_by(rows);
            row.chain(&operation.operands[1][index / rows * inner..][..inner]).cloned().collect()
        };
        let env = self.env().by_the_specification();
        self.by_formula(env, &pick, &|v, _| Formula::dot(&v[..inner], &v[inner..]).allowed())
    }

    pub(super) fn each_formula(&mut self, formula: &dyn Fn(&[Formula]) -> Formula) -> Value {
        self.by_formula(self.env(), &Self::components, &|v, _| formula(v).allowed())
    }

    /// An instruction whose precision is inherited from `formula`, on the leaves that `pick` gives.
    pub(super) fn by_formula(
        &mut self,
        env: Env,
        pick: &dyn Fn(&Self, usize) -> Vec<Argument>,
        formula: &dyn Fn(&[Formula], usize) -> Allowed,
    ) -> Value {
        let Some(format) = self.result[0].format() else { unreachable!("formulas give floats") };
        let precision = Precision::of(&env, format);
        self.in_env(env, Class::Arithmetic, |operation| {
            let leaf = |index: usize| {
                let arguments = pick(operation, index);
                let mut inputs = Vec::with_capacity(arguments.len());
                let bounds = (0..lane_count(arguments.iter().map(|one| &one.leaf))).map(|lane| {
                    inputs.clear();
                    inputs
                        .extend(arguments.iter().map(|one| Formula::input(&one.leaf.at(lane), one.scalar, precision)));
                    formula(&inputs, index)
                });
                Leaf::from(bounds.collect::<Column>())
            };
            (0..operation.result.len()).map(leaf).collect()
        })
    }
}
