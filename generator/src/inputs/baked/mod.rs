//! Chooses the values of operands that stand in the module itself: `%baked_…` and `%spec_…`.
//! A pipeline costs far more than a value, so one module holds many, and each output element a result for each.

mod replace;

pub use replace::Host;

use super::cross::Tuples;
use super::recipe::CaseKeys;
use super::values::Expression;
use cts_gen_input::{Error, Result};
use cts_gen_model::Random;
use cts_gen_model::case::Constants;
use cts_gen_model::layout::Layout;
use cts_gen_model::pipeline::Specialization;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::link::{Baked, BakedUse};
use cts_gen_spirv::text;

pub const DEFAULT_SET: &str = "constants";
/// How often constants without a defined result are replaced by others before good ones are repeated.
const ROUNDS: usize = 5;

struct Operands<'t> {
    /// The first use of the name. The others differ in their index.
    first: BakedUse<'t>,
    values: Vec<u64>,
    /// A literal list gives each scalar of each constant in order, and is never replaced.
    is_literal: bool,
}

pub struct BakedConstants<'t> {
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

/// What a fragment asks for.
#[derive(Default)]
struct Uses<'t> {
    /// Of each name.
    first: Vec<BakedUse<'t>>,
    /// Constants for each name.
    count: usize,
    /// The one after the fragment's own.
    free_spec_id: u32,
}

impl<'t> Uses<'t> {
    fn in_fragment(fragment: &'t str) -> Result<Self> {
        let (mut uses, mut previous) = (Self::default(), "");
        for token in text::tokens(fragment).map(|range| &fragment[range]) {
            if std::mem::replace(&mut previous, token) == "SpecId" {
                let next = Scalar::U32.parse(token).map_or(0, |id| (id as u32).saturating_add(1));
                uses.free_spec_id = uses.free_spec_id.max(next);
            }
            let Some(used) = token.strip_prefix('%').and_then(BakedUse::parse) else { continue };
            uses.count = uses.count.max(used.index + 1);
            match uses.first.iter().find(|first| first.name == used.name) {
                Some(first) if (first.type_name, first.specialized) == (used.type_name, used.specialized) => {}
                Some(_) => {
                    return Err(Error::new(format!("{token}: the constants `{}` have two types or kinds", used.name)));
                }
                None => uses.first.push(used),
            }
        }
        Ok(uses)
    }
}

impl<'t> Operands<'t> {
    fn read(first: BakedUse<'t>, count: usize, case: CaseKeys) -> Result<Self> {
        let CaseKeys { keys, scope, sets, .. } = case;
        let entries = keys.entries("constants")?.iter().chain(keys.entries("buffers")?);
        let own = entries.filter(|entry| *entry.key == *first.name);
        let given: Vec<_> = own.map(|entry| Expression::parse(&entry.value, Some(scope))).collect::<Result<_>>()?;
        let source = given.into_iter().find(|values| !values.is_empty());
        let source = source.unwrap_or_else(|| Expression::named(DEFAULT_SET, &keys.place));
        let scalar = first.type_name.scalar;
        if !sets.is_literal(&source) {
            return Ok(Self { values: sets.set(&source, scalar, first.name)?, first, is_literal: false });
        }
        let values = sets.inputs(&source, &Layout::packed(scalar, 0), first.name)?;
        let room = count * first.type_name.leaves();
        if !(1..=room).contains(&values.len()) {
            let message =
                format!("the module has room for 1 to {room} values of `{}`, not {}", first.name, values.len());
            return Err(source.place.error(message));
        }
        Ok(Self { first, values, is_literal: true })
    }
}

/// The tuple in each lane of each of `count` constants, from the first `distinct` tuples.
fn first_choice(distinct: usize, count: usize, lanes: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..distinct).cycle().take(count * lanes).collect();
    // Each further pass over few tuples is shuffled, so that lanes differ.
    let mut random = Random::new(0);
    for pass in order.chunks_mut(distinct.max(1)).skip(1) {
        random.shuffle(pass);
    }
    // The first lane of every constant is filled before any second one.
    let mut chosen = Vec::with_capacity(order.len());
    for constant in 0..count {
        chosen.extend((0..lanes).map(|lane| order[lane * count + constant]));
    }
    chosen
}

impl<'t> BakedConstants<'t> {
    pub fn choose(fragment: &'t str, case: CaseKeys) -> Result<Self> {
        let Uses { first, count, free_spec_id } = Uses::in_fragment(fragment)?;
        let operands: Vec<_> =
            first.into_iter().map(|used| Operands::read(used, count, case)).collect::<Result<_>>()?;
        let lanes = operands.iter().map(|operands| operands.first.type_name.leaves()).max().unwrap_or(1);
        let slots = count * lanes;
        let sizes: Vec<usize> = operands.iter().map(|one| if one.is_literal { 1 } else { one.values.len() }).collect();
        let combinations = sizes.iter().copied().fold(1, usize::saturating_mul);
        let spares = Tuples::cross(&sizes, slots * ROUNDS * 2 + 1);
        let tuples = Tuples::cross(&sizes, slots.max(1)).then(&spares, &mut Random::new(0));
        let chosen = first_choice(combinations.min(slots), count, lanes);
        Ok(Self { operands, count, lanes, tuples, chosen, first_spec_id: free_spec_id })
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
            Constants::new(first.name, first.type_name.scalar, (0..self.count).map(components).collect())
        };
        self.operands.iter().enumerate().map(describe).collect()
    }
}
