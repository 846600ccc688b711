//! Seeded random structs. Cases are named by their seeds, so what a seed gives must not change.

use super::{Member, Numeric, Type};
use cts_gen_model::Random;
use cts_gen_model::scalar::Scalar;

/// Of the arrays and structs within the outermost.
const DEPTH: usize = 3;

/// A struct of `scalars`, which is not empty, with at most `leaves` of them and at least one.
pub fn random_struct(seed: u64, scalars: &[Scalar], leaves: usize) -> Type {
    let names: Vec<String> = scalars.iter().map(Scalar::to_string).collect();
    let random = Random::from_text(&format!("{seed} {}", names.join(" ")));
    Maker { random, scalars }.structure(leaves.max(1), DEPTH)
}

struct Maker<'a> {
    random: Random,
    scalars: &'a [Scalar],
}

impl Maker<'_> {
    fn between(&mut self, least: usize, most: usize) -> usize {
        least + self.random.below(most - least + 1)
    }

    fn structure(&mut self, mut leaves: usize, depth: usize) -> Type {
        let count = if depth == DEPTH { self.between(3, 7) } else { self.between(1, 4) };
        let mut members = Vec::new();
        for later in (0..count.min(leaves)).rev() {
            // Up to twice an even share, with one leaf kept for each later member.
            let share = (2 * leaves / (later + 1)).min(leaves - later);
            let mut member = Member::new(self.any(share, depth));
            member.is_row_major = member.of.matrix().is_some() && self.random.below(2) == 0;
            leaves -= member.of.leaves();
            members.push(member);
        }
        self.random.shuffle(&mut members);
        Type::structure(members)
    }

    fn any(&mut self, leaves: usize, depth: usize) -> Type {
        let scalar = self.scalars[self.random.below(self.scalars.len())];
        match self.random.below(10) {
            0..=2 if depth > 0 => {
                let length = self.between(leaves.min(2), leaves.min(5));
                Type::array(self.any(leaves / length, depth - 1), Some(length), None)
            }
            3..=4 if depth > 0 => self.structure(leaves, depth - 1),
            5..=7 if leaves >= 4 && scalar.format().is_some() => {
                let columns = self.between(2, (leaves / 2).min(4));
                let components = self.between(2, (leaves / columns).min(4));
                Type::Numeric(Numeric { scalar, components, columns })
            }
            6..=8 if leaves >= 2 => Type::Numeric(Numeric::vector(scalar, self.between(2, leaves.min(4)))),
            _ => Type::Numeric(Numeric::scalar(scalar)),
        }
    }
}
