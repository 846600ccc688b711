//! Replaces the constants that give no defined result in any row, such as a divisor of 0.

use super::{BakedConstants, ROUNDS};
use crate::inputs::recipe::Recipe;
use crate::inputs::rows::Table;
use cts_gen_input::Result;
use cts_gen_model::Environment;
use cts_gen_model::pipeline::Specialization;
use cts_gen_model::scalar::Scalar;
use cts_gen_reference::Evaluator;
use cts_gen_reference::execution::Results;
use cts_gen_spirv::{Compiled, EntryPoint, Module};
use rspirv::dr::{Instruction, Operand};
use spirv::Op;
use std::collections::HashMap;

/// The rows that show whether a constant has a defined result.
const PROBE_TUPLES: usize = 64;

/// Where the constants stand.
pub struct Host<'a> {
    pub compiled: &'a Compiled,
    pub entry: &'a EntryPoint,
    /// The case's own specialization.
    pub stated: &'a [Specialization],
    pub environment: &'a Environment,
    pub recipe: &'a Recipe,
}

impl BakedConstants<'_> {
    /// Says whether there were any.
    pub fn replace_undefined(&mut self, host: &Host) -> Result<bool> {
        if self.operands.iter().all(|operands| operands.is_literal) {
            return Ok(false);
        }
        let no_expectations: Vec<_> = host.recipe.buffers.iter().map(|_| None).collect();
        let table = Table::new(host.recipe, &no_expectations, PROBE_TUPLES)?;
        let mut bad = self.undefined_slots(&host.compiled.module, host, &table);
        if !bad.contains(&true) {
            return Ok(false);
        }
        let first_spare = self.chosen.iter().max().map_or(0, |last| last + 1);
        let mut spares = (first_spare..self.tuples.len()).cycle();
        for _ in 0..ROUNDS {
            for slot in (0..bad.len()).filter(|&slot| bad[slot]) {
                self.chosen[slot] = spares.next().unwrap_or(self.chosen[slot]);
            }
            bad = self.undefined_slots(&self.patched(host.compiled), host, &table);
            if !bad.contains(&true) {
                return Ok(true);
            }
        }
        self.repeat_good_constants(&bad);
        Ok(true)
    }

    fn repeat_good_constants(&mut self, bad_slots: &[bool]) {
        let lanes = self.lanes;
        let is_good = |constant: &usize| !bad_slots[constant * lanes..][..lanes].contains(&true);
        let (good, bad): (Vec<usize>, Vec<usize>) = (0..self.count).partition(is_good);
        for (bad, good) in bad.into_iter().zip(good.iter().cycle()) {
            self.chosen.copy_within(good * lanes..(good + 1) * lanes, bad * lanes);
        }
    }

    /// Whether each lane of each constant leaves its result unconstrained in all rows.
    fn undefined_slots(&self, module: &Module, host: &Host, table: &Table) -> Vec<bool> {
        let mut bad = vec![false; self.chosen.len()];
        // What the evaluator refuses is reported when the data is made.
        let Ok(evaluation) = self.evaluate(module, host, table) else { return bad };
        for (buffer, written) in host.recipe.buffers.iter().zip(&evaluation.buffers) {
            let width = buffer.layout.element.len();
            let Some(written) = written.as_ref().filter(|_| width % self.count == 0) else {
                continue;
            };
            for place in 0..width {
                let mut in_each_row = (buffer.layout.fixed.len() + place..written.values.len()).step_by(width);
                if !in_each_row.all(|index| written.values.get(index).is_any()) {
                    continue;
                }
                // An element that has a result for each lane of each constant shows which lane it is.
                if width == bad.len() {
                    bad[place] = true;
                } else {
                    let constant = place * self.count / width;
                    bad[constant * self.lanes..][..self.lanes].fill(true);
                }
            }
        }
        bad
    }

    fn evaluate(&self, module: &Module, host: &Host, table: &Table) -> Result<Results, cts_gen_reference::Error> {
        let specialization = [host.stated, &self.specialization()].concat();
        let evaluator = Evaluator::new(module, host.entry.clone(), &specialization, host.environment)?;
        evaluator.execute(&table.execution())
    }

    /// The module with the current constants, which is quicker than assembling it again.
    fn patched(&self, compiled: &Compiled) -> Module {
        let plain = self.scalars().into_iter().filter(|(.., spec_id)| spec_id.is_none());
        let values: HashMap<u32, (Scalar, u64)> =
            plain.filter_map(|(id, scalar, bits, _)| Some((compiled.names.id(&id)?, (scalar, bits)))).collect();
        let mut ir = compiled.module.ir.clone();
        for global in &mut ir.types_global_values {
            let Some(&(scalar, bits)) = global.result_id.and_then(|id| values.get(&id)) else { continue };
            let (opcode, operands) = match scalar {
                Scalar::Bool => (if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, vec![]),
                _ => (Op::Constant, vec![Operand::LiteralBit64(bits)]),
            };
            *global = Instruction::new(opcode, global.result_type, global.result_id, operands);
        }
        Module::new(ir)
    }
}
