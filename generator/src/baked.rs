//! Chooses the values of operands that stand in the module itself: `%baked_…` and `%spec_…`.
//! A pipeline costs far more than a value, so one module holds many, and each output element a result for each.

use crate::compile::Compiled;
use crate::cross::Tuples;
use crate::data::Maker;
use crate::error::{Error, Result};
use crate::format::Keys;
use crate::link::{Baked, BakedUse};
use crate::recipe::Recipe;
use crate::render::Scope;
use crate::rows::Table;
use crate::tokens;
use crate::values::{Expression, Sets};
use cts_gen_model::{Constants, Layout, Random, Scalar, Specialization};
use cts_gen_reference::{Module, Shader};
use rspirv::dr::{Instruction, Operand};
use spirv::Op;

const DEFAULT_SET: &str = "constants";
/// How often constants without a defined result are replaced by others before good ones are repeated.
const ROUNDS: usize = 5;
/// The rows that show whether a constant has a defined result.
const PROBE_TUPLES: usize = 64;

struct Operands<'t> {
    /// The first use of the name. The others differ in their index.
    first: BakedUse<'t>,
    values: Vec<u64>,
    /// A literal list gives each scalar of each constant in order, and is never replaced.
    is_literal: bool,
}

pub struct Bakery<'t> {
    operands: Vec<Operands<'t>>,
    /// Constants for each name.
    count: usize,
    /// Scalars in the widest constant.
    lanes: usize,
    tuples: Tuples,
    /// The tuple in each lane of each constant.
    chosen: Vec<usize>,
    first_spec_id: u32,
}

impl<'t> Bakery<'t> {
    pub fn new(text: &'t str, keys: &Keys, scope: &Scope, sets: &Sets) -> Result<Self> {
        let (mut uses, mut count, mut first_spec_id, mut previous) = (Vec::<BakedUse>::new(), 0, 0, "");
        for token in tokens::tokens(text).map(|range| &text[range]) {
            if std::mem::replace(&mut previous, token) == "SpecId" {
                first_spec_id =
                    first_spec_id.max(Scalar::U32.parse(token).map_or(0, |id| (id as u32).saturating_add(1)));
            }
            let Some(used) = token.strip_prefix('%').and_then(BakedUse::parse) else { continue };
            count = count.max(used.index + 1);
            match uses.iter().find(|first| first.name == used.name) {
                Some(first) if (first.type_name, first.specialized) == (used.type_name, used.specialized) => {}
                Some(_) => {
                    return Err(Error::new(format!("{token}: the constants `{}` have two types or kinds", used.name)));
                }
                None => uses.push(used),
            }
        }
        let mut operands = Vec::new();
        for first in uses {
            let given = keys
                .entries("constants")?
                .iter()
                .chain(keys.entries("buffers")?)
                .filter(|entry| *entry.key == *first.name);
            let given = given.map(|entry| Expression::parse(&entry.value, Some(scope))).collect::<Result<Vec<_>>>()?;
            let source = given.into_iter().find(|values| !values.is_empty());
            let source = source.unwrap_or_else(|| Expression::named(DEFAULT_SET, &keys.place));
            let (scalar, is_literal) = (first.type_name.scalar, sets.is_literal(&source));
            let values = if is_literal {
                sets.inputs(&source, &Layout::packed(scalar, 0), first.name)?
            } else {
                sets.set(&source, scalar, first.name)?
            };
            let room = count * first.type_name.leaves();
            if is_literal && !(1..=room).contains(&values.len()) {
                return Err(source.place.error(format!(
                    "the module has room for 1 to {room} values of `{}`, not {}",
                    first.name,
                    values.len()
                )));
            }
            operands.push(Operands { first, values, is_literal });
        }
        let lanes = operands.iter().map(|operands| operands.first.type_name.leaves()).max().unwrap_or(1);
        let sizes: Vec<usize> = operands.iter().map(|one| if one.is_literal { 1 } else { one.values.len() }).collect();
        let slots = count * lanes;
        // The first tuples are the choice for this many slots, and the others are spares.
        let tuples = Tuples::cross(&sizes, slots.max(1))
            .then(&Tuples::cross(&sizes, slots * ROUNDS * 2 + 1), &mut Random::new(0));
        let first_choice = sizes.iter().fold(1usize, |all, size| all.saturating_mul(*size)).min(slots);
        // Lanes are filled one after the other. Each further pass over few tuples is shuffled, so that lanes differ.
        let (mut order, mut random): (Vec<usize>, _) =
            ((0..first_choice).cycle().take(slots).collect(), Random::new(0));
        order.chunks_mut(first_choice.max(1)).skip(1).for_each(|pass| random.shuffle(pass));
        let chosen = (0..slots).map(|slot| order[slot % lanes * count + slot / lanes]).collect();
        Ok(Self { operands, count, lanes, tuples, chosen, first_spec_id })
    }

    pub fn names(&self) -> Vec<&str> {
        self.operands.iter().map(|operands| operands.first.name).collect()
    }

    /// Whether any stands in the module's text, and not only in its specialization.
    pub fn has_plain_constants(&self) -> bool {
        self.operands.iter().any(|operands| !operands.first.specialized)
    }

    fn bits(&self, set: usize, index: usize, leaf: usize) -> u64 {
        let operands = &self.operands[set];
        if operands.is_literal {
            return operands.values[(index * operands.first.type_name.leaves() + leaf) % operands.values.len()];
        }
        operands.values[self.tuples.column(set)[self.chosen[index * self.lanes + leaf]] as usize]
    }

    /// Each scalar: its id, its type, its bits, and its `SpecId` if it has one.
    fn scalars(&self) -> Vec<(String, Scalar, u64, Option<u32>)> {
        let mut all = Vec::new();
        for (set, Operands { first, .. }) in self.operands.iter().enumerate() {
            for (index, leaf) in
                (0..self.count).flat_map(|index| (0..first.type_name.leaves()).map(move |leaf| (index, leaf)))
            {
                let spec_id = first.specialized.then_some(self.first_spec_id.wrapping_add(all.len() as u32));
                let id = BakedUse { index, ..first.clone() }.leaf(leaf);
                all.push((id, first.type_name.scalar, self.bits(set, index, leaf), spec_id));
            }
        }
        all
    }

    /// What the module's text holds. A specialization constant's default is 1, which is defined as any operand,
    /// and tells of a driver that ignores specialization.
    pub fn baked(&self) -> Baked {
        let default = |scalar: Scalar| scalar.parse("1").unwrap_or(1);
        let entry = |(id, scalar, bits, spec_id): (_, _, _, Option<u32>)| {
            (id, (spec_id.map_or(bits, |_| default(scalar)), spec_id))
        };
        self.scalars().into_iter().map(entry).collect()
    }

    pub fn specialization(&self) -> Vec<Specialization> {
        self.scalars()
            .into_iter()
            .filter_map(|(_, scalar, bits, id)| Some(Specialization { id: id?, scalar, bits }))
            .collect()
    }

    pub fn constants(&self) -> Vec<Constants> {
        let describe = |(set, Operands { first, .. }): (usize, &Operands)| {
            let components = |index| (0..first.type_name.leaves()).map(|leaf| self.bits(set, index, leaf)).collect();
            Constants {
                name: first.name.into(),
                scalar: first.type_name.scalar,
                values: (0..self.count).map(components).collect(),
            }
        };
        self.operands.iter().enumerate().map(describe).collect()
    }

    /// Replaces the constants that give no defined result in any row, and says whether there were any.
    /// `stated` is the case's own specialization.
    pub fn replace_undefined(
        &mut self,
        compiled: &Compiled,
        shader: &Shader,
        recipe: &Recipe,
        stated: &[Specialization],
        maintenance8: bool,
    ) -> Result<bool> {
        if self.operands.iter().all(|operands| operands.is_literal) {
            return Ok(false);
        }
        let no_expectations: Vec<_> = recipe.buffers.iter().map(|_| None).collect();
        let table = Table::new(recipe, &no_expectations, PROBE_TUPLES)?;
        let mut spares = (self.chosen.iter().max().map_or(0, |last| last + 1)..self.tuples.len()).cycle();
        let mut bad = self.undefined_slots(Maker { recipe, compiled, shader }, &table);
        let had_any = bad.contains(&true);
        for _ in 0..ROUNDS {
            if !bad.contains(&true) {
                return Ok(had_any);
            }
            for slot in (0..bad.len()).filter(|&slot| bad[slot]) {
                self.chosen[slot] = spares.next().unwrap_or(self.chosen[slot]);
            }
            let (module, specialization) = (self.patched(compiled), [stated, &self.specialization()].concat());
            let shader = Shader::new(&module, shader.entry.clone(), &specialization, maintenance8)
                .map_err(|error| compiled.explain(error))?;
            bad = self.undefined_slots(Maker { recipe, compiled, shader: &shader }, &table);
        }
        let (good, bad): (Vec<usize>, Vec<usize>) =
            (0..self.count).partition(|index| !bad[index * self.lanes..][..self.lanes].contains(&true));
        for (bad, good) in bad.into_iter().zip(good.iter().cycle()) {
            self.chosen.copy_within(good * self.lanes..(good + 1) * self.lanes, bad * self.lanes);
        }
        Ok(true)
    }

    /// Whether each lane of each constant leaves its result unconstrained in all rows.
    fn undefined_slots(&self, maker: Maker, table: &Table) -> Vec<bool> {
        let mut bad = vec![false; self.chosen.len()];
        // What the evaluator refuses is reported when the data is made.
        let Ok(evaluation) = maker.evaluate(table) else { return bad };
        for buffer in &maker.recipe.buffers {
            let (Some(written), layout) = (evaluation.buffers.get(&buffer.resource.id), &buffer.layout) else {
                continue;
            };
            let width = layout.element.len();
            for place in (0..width).filter(|_| width % self.count == 0) {
                if (layout.fixed.len() + place..written.values.len())
                    .step_by(width)
                    .all(|index| written.values.get(index).is_any())
                {
                    let constant = place * self.count / width * self.lanes;
                    bad[if width == self.chosen.len() { place..place + 1 } else { constant..constant + self.lanes }]
                        .fill(true);
                }
            }
        }
        bad
    }

    /// The module with the current constants, which is quicker than assembling it again.
    fn patched(&self, compiled: &Compiled) -> Module {
        let plain = self.scalars().into_iter().filter(|(.., spec_id)| spec_id.is_none());
        let values: std::collections::HashMap<u32, (Scalar, u64)> =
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
