//! Runs an instruction in its floating-point environment.

use super::Operation;
use crate::controls::{Denormals, Env, Site};
use crate::lift::Argument;
use crate::value::{Leaf, Origin, Value, latest_origin};
use cts_gen_model::Allowed;
use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::opcode::Opcode;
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
        obeys.signed_zero_inf_nan_preserve &= !(environment.predates_1_3_296 && self.opcode() == Op::FDiv);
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
        let mut value = compute(self);
        if env.as_cts && class == Class::Arithmetic {
            value = self.as_the_cts_takes_denormals(value);
        }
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

    /// SPIR-V gives NoContraction a meaning only on arithmetic instructions, which a conversion is not.
    fn forbids_contraction(&self) -> bool {
        self.is_decorated(Decoration::NoContraction) && self.instruction.class.opcode != Op::FConvert
    }

    pub(super) fn own_origin(&self) -> Origin {
        if self.forbids_contraction() { Origin::Given } else { Origin::Rearrangeable }
    }

    /// Whether the instruction may be combined with arithmetic that feeds it.
    pub(super) fn may_combine(&self) -> bool {
        let fed_by = latest_origin(self.operands.iter().flatten().map(|one| &one.leaf));
        fed_by == Origin::Rearrangeable && self.env().may_rearrange()
    }
}
