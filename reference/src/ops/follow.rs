//! Follows floats from one instruction to the next. An instruction's own bound holds for given operands. Where that
//! leaves a result unconstrained, because an operand was computed or has too many members, its estimate bounds it.

use super::environment::Class;
use super::estimate::{Estimate, is_wide};
use super::interval::Interval;
use super::packing::normalized;
use super::precision::{DIVISION_ULPS, HOST_ERROR, Precision};
use super::{Expression, Operation};
use crate::controls::Env;
use crate::lift::Argument;
use crate::value::{History, Leaf, Value, lane_count};
use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Allowed, Column};
use cts_gen_spirv::opcode::{Family, Opcode};
use spirv::Op;

/// What is the same for all lanes of one instruction.
#[derive(Clone, Copy)]
struct Setting {
    env: Env,
    is_relaxed: bool,
    /// Some results may have no bound but their estimates.
    needs_estimates: bool,
    /// A later instruction may be combined with this one.
    is_fed_onward: bool,
}

impl Setting {
    fn precision(self, format: FloatFormat) -> Precision {
        match format {
            FloatFormat::F32 if self.is_relaxed => Precision::RELAXED,
            _ => Precision::of(&self.env.by_the_specification(), format),
        }
    }
}

impl Operation<'_> {
    pub(super) fn follow(&mut self, expression: Option<Expression>) -> Option<Value> {
        let is_relaxed = self.is_relaxed();
        let has_wide = |one: &Argument| match &*one.leaf.column {
            Column::Loose(sets) => sets.iter().any(|set| is_wide(set, one.scalar)),
            Column::Exact(_) => false,
        };
        let needs_estimates = is_relaxed || self.has_computed_operand() || self.operands.iter().flatten().any(has_wide);
        let is_fed_onward = self.result.iter().any(|scalar| scalar.format().is_some())
            && self.instruction.result_id.is_some_and(|id| self.context.is_fed_onward(id));
        if !needs_estimates && !is_fed_onward {
            return self.alone(expression);
        }
        let setting = Setting { env: self.env(), is_relaxed, needs_estimates, is_fed_onward };
        if self.row.family == Family::Packing {
            self.take_estimates_as_sets(setting);
        } else if is_relaxed {
            self.narrow_integer_operands();
        }
        let operands = self.operands.clone();
        // At relaxed precision the bounds of f32 do not hold.
        if is_relaxed && self.row.family != Family::Packing {
            self.operands.iter_mut().flatten().for_each(|one| one.leaf = Leaf::uniform(Allowed::Any));
        }
        let own = self.alone(expression.filter(|_| !is_relaxed))?;
        self.operands = operands;
        let stays_given = match self.class {
            Class::Exact => !self.has_computed_operand(),
            Class::Arithmetic => self.forbids_contraction(),
        };
        let setting = Setting { is_fed_onward: is_fed_onward && !stays_given, ..setting };
        Some(if needs_estimates || !stays_given { self.with_estimates(own, setting) } else { own })
    }

    /// By the instruction's own bound.
    fn alone(&mut self, expression: Option<Expression>) -> Option<Value> {
        match (self.row.family, self.row.opcode) {
            (_, Opcode::Core(_)) => self.float(expression),
            (Family::Packing, Opcode::Glsl(op)) => self.glsl_packing(op),
            (Family::FloatFormula, Opcode::Glsl(op)) => self.glsl_inherited(op),
            (_, Opcode::Glsl(op)) => self.glsl_float(op),
        }
    }

    fn operand_estimate(&self, one: &Argument, lane: usize, setting: Setting) -> Estimate {
        let Some(format) = one.scalar.format() else {
            let scalar = Scalar::Int { width: one.scalar.width(), signed: self.opcode() != Op::ConvertUToF };
            let values = Interval::spanned_by(&one.leaf.at(lane), scalar);
            // The host rounds an integer of more than 53 bits.
            let lost = if values.most() * f64::EPSILON < 2.0 { 0.0 } else { values.most() * HOST_ERROR };
            return Estimate::factor(values, values.widened(lost), Precision::usual(FloatFormat::F64));
        };
        let mut precision = setting.precision(format);
        precision.may_flush |= setting.env.operands_may_flush;
        let combines = self.class == Class::Exact || setting.env.may_rearrange();
        Estimate::operand(&one.leaf.at(lane), one.leaf.estimate_at(lane).filter(|_| combines), precision)
    }

    /// For packing, which rounds too coarsely to be rearranged, except that its scale may be folded into a factor.
    fn take_estimates_as_sets(&mut self, setting: Setting) {
        let as_set = |one: &Argument, lane: usize| {
            let estimate = self.operand_estimate(one, lane, setting);
            match one.leaf.estimate_at(lane).filter(|_| setting.env.may_rearrange()) {
                Some(_) => (estimate * estimate.constant(1.0)).allowed(),
                None if setting.is_relaxed => estimate.allowed(),
                None => one.leaf.at(lane).into_owned(),
            }
        };
        if self.scalar(0).format().is_some() {
            let column = |one: &Argument| (0..one.leaf.column.len()).map(|lane| as_set(one, lane)).collect::<Column>();
            self.operands[0] =
                self.operands[0].iter().map(|one| Argument { leaf: column(one).into(), ..*one }).collect();
        }
    }

    /// Fills in what `own` leaves unconstrained, and gives each float its history.
    fn with_estimates(&mut self, own: Value, setting: Setting) -> Value {
        let lanes = lane_count(self.operands.iter().flatten().map(|one| &one.leaf));
        let mut columns = vec![(Column::with_capacity(lanes), Vec::new()); own.len()];
        let mut operands = vec![Vec::new(); self.operands.len()];
        // Each fault has left its result unconstrained, and is found again if the estimate has it too.
        self.faults.clear();
        for lane in 0..lanes {
            if setting.is_fed_onward || setting.is_relaxed || own.iter().any(|leaf| leaf.at(lane).is_any()) {
                for (estimates, leaves) in operands.iter_mut().zip(&self.operands) {
                    estimates.clear();
                    estimates.extend(leaves.iter().map(|one| self.operand_estimate(one, lane, setting)));
                }
            }
            for (index, (column, histories)) in columns.iter_mut().enumerate() {
                let set = own[index].at(lane).into_owned();
                let (set, history) = match self.result[index].format() {
                    Some(format) => self.float_result(set, &operands, index, setting, format),
                    None if set.is_any() => {
                        let answer = self.decided(&operands, index);
                        self.faults.extend(answer.as_ref().err().map(|cause| ((lanes > 1).then_some(lane), *cause)));
                        (answer.unwrap_or(Allowed::Any), History::default())
                    }
                    None => (set, History::default()),
                };
                column.push(set);
                histories.push(history);
            }
        }
        columns
            .into_iter()
            .map(|(column, histories)| Leaf::from(column).with_histories(histories.into_iter()))
            .collect()
    }

    fn float_result(
        &self,
        own: Allowed,
        operands: &[Vec<Estimate>],
        index: usize,
        setting: Setting,
        format: FloatFormat,
    ) -> (Allowed, History) {
        let is_unpacked = self.row.family == Family::Packing;
        let takes_estimate = own.is_any() && setting.needs_estimates || is_unpacked && setting.is_relaxed;
        if !takes_estimate && !setting.is_fed_onward {
            return (own, History::default());
        }
        let precision = setting.precision(format);
        let estimate = match self.estimated(operands, index, precision) {
            Some(estimate) if takes_estimate || self.class == Class::Exact => estimate,
            Some(estimate) => estimate.covering(Interval::spanned_by(&own, Scalar::Float(format)), 0.0),
            None => self.unpacked(Estimate::operand(&own, None, precision)),
        };
        let set = if takes_estimate { estimate.allowed() } else { own };
        (set, if setting.is_fed_onward { estimate.into() } else { History::default() })
    }

    /// A normalized integer is divided by its scale, which at relaxed precision errs by more than its bound for f32.
    fn unpacked(&self, estimate: Estimate) -> Estimate {
        let precision = estimate.precision();
        let divides = matches!(self.row.opcode, Opcode::Glsl(op) if normalized(op).is_some());
        let ulps = if divides && precision.is_relaxed { DIVISION_ULPS + 1.0 } else { 0.0 };
        estimate.covering(estimate.outcomes, ulps * precision.epsilon() * estimate.outcomes.most())
    }
}
