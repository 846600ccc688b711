//! Runs an instruction in its floating-point environment.

use super::Operation;
use super::estimate::is_wide;
use crate::controls::{Denormals, Env, Site};
use crate::lift::{Argument, on_exact};
use crate::value::{Leaf, Value};
use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Allowed, Column};
use cts_gen_spirv::opcode::{Domain, Opcode};
use spirv::{Decoration, GlslStd450Op as Glsl, Op};

/// How an instruction may be combined with the arithmetic that feeds it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    /// It adds no rounding, and no identity moves it into its operand's rounding.
    Exact,
    /// It may be combined with its operands' arithmetic, unless its flags forbid that.
    Arithmetic,
}

impl Operation<'_> {
    pub(super) fn env(&self) -> Env {
        let (module, id) = (self.context.module, self.instruction.result_id);
        let environment = &self.context.environment;
        let mut obeys = self.row.float_modes;
        // SignedZeroInfNanPreserve does not list OpSpecConstantOp among what it binds.
        obeys.signed_zero_inf_nan_preserve &= id.is_none_or(|id| module.global(id).is_none());
        let came_later = self.opcode() == Op::FDiv || self.row.family.domain() == Domain::Subgroup;
        obeys.signed_zero_inf_nan_preserve &= !(environment.predates_1_3_296 && came_later);
        let mut operands: Vec<FloatFormat> =
            self.operands.iter().filter_map(|leaves| leaves.first()?.scalar.format()).collect();
        if matches!(self.row.opcode, Opcode::Glsl(Glsl::PackHalf2x16 | Glsl::UnpackHalf2x16)) {
            operands.extend([FloatFormat::F16, FloatFormat::F32]);
        }
        let result = self.result.iter().find_map(|scalar| scalar.format());
        let site = Site { id, obeys, operands: &operands, result, forbids_contraction: self.forbids_contraction() };
        let mut env = self.context.controls.for_operation(module, &site);
        // The CTS's precision tests set no modes.
        env.as_cts = environment.as_cts && env.rounding.is_none() && env.denormals == Denormals::MayFlush;
        env
    }

    /// Runs `compute` on the operands as the environment may see them, and applies the
    /// environment to its result.
    pub(super) fn in_env(&mut self, env: Env, class: Class, compute: impl FnOnce(&mut Self) -> Value) -> Value {
        self.class = class;
        let combines = class != Class::Exact && env.may_rearrange();
        for Argument { leaf, scalar } in self.operands.iter_mut().flatten() {
            let Some(format) = scalar.format() else { continue };
            *leaf = env.loosen(left_to_estimates(leaf, *scalar, combines), format, env.operands_may_flush);
        }
        let mut value = compute(self);
        if env.as_cts && class == Class::Arithmetic {
            value = self.as_the_cts_takes_denormals(value);
        }
        let finish = |(leaf, scalar): (Leaf, &Scalar)| match scalar.format() {
            Some(format) => env.result(leaf, format),
            None => leaf,
        };
        value.into_iter().zip(&self.result).map(finish).collect()
    }

    /// A component-wise float instruction.
    pub(super) fn each_float(&mut self, class: Class, kernel: impl Fn(&Env, &[u64]) -> Allowed) -> Value {
        self.each_in(self.env(), class, kernel)
    }

    pub(super) fn each_in(&mut self, env: Env, class: Class, kernel: impl Fn(&Env, &[u64]) -> Allowed) -> Value {
        self.in_env(env, class, |operation| {
            let count = operation.result.len();
            let leaf = |index| {
                let arguments = operation.components(index);
                let on_exact = on_exact(
                    &arguments,
                    #[inline(always)]
                    |v| kernel(&env, v),
                );
                on_exact.unwrap_or_else(|| operation.lift(&arguments, &|v| Ok(kernel(&env, v))))
            };
            (0..count).map(leaf).collect()
        })
    }

    /// SPIR-V gives NoContraction a meaning only on arithmetic instructions, which a conversion is not.
    pub(super) fn forbids_contraction(&self) -> bool {
        self.is_decorated(Decoration::NoContraction) && self.instruction.class.opcode != Op::FConvert
    }

    pub(super) fn has_computed_operand(&self) -> bool {
        self.operands.iter().flatten().any(|one| one.scalar.format().is_some() && !one.leaf.is_given())
    }

    /// Whether the instruction may be combined with arithmetic that feeds it.
    pub(super) fn may_combine(&self) -> bool {
        self.has_computed_operand() && self.env().may_rearrange()
    }
}

/// Makes a computed value unconstrained where trying its members would be wrong or slow. Its estimate is used then.
fn left_to_estimates(leaf: &Leaf, scalar: Scalar, combines: bool) -> Leaf {
    if leaf.is_given() {
        return leaf.clone();
    }
    let is_left = |lane| leaf.estimate_at(lane).is_some() && (combines || is_wide(&leaf.at(lane), scalar));
    let lanes = 0..leaf.column.len();
    if lanes.clone().all(is_left) {
        return Leaf::uniform(Allowed::Any);
    }
    lanes.map(|lane| if is_left(lane) { Allowed::Any } else { leaf.at(lane).into_owned() }).collect::<Column>().into()
}
