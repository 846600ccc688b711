//! `picks` and `sparse`, which fill a buffer of any size with random choices. Unlike a set, they have repeats, and
//! neighbours that are unrelated.

use super::functions::Arguments;
use super::{Expression, Sets};
use cts_gen_input::Result;
use cts_gen_model::Random;
use cts_gen_model::scalar::Scalar;

/// How rare the other values are in each eighth of a `sparse` buffer.
const ONE_IN: [usize; 8] = [8, 64, 2, 16, 256, 4, 32, 1];
/// Each eighth has this many stretches, which take the common values in turn.
const STRETCHES: usize = 2;

/// The choices for one type.
pub struct Draw {
    /// Empty for `picks`.
    common: Vec<u64>,
    values: Vec<u64>,
}

impl Expression {
    pub fn is_drawn(&self) -> bool {
        matches!(&self.items[..], [only] if only.arguments.is_some() && (only.is("picks") || only.is("sparse")))
    }
}

impl Sets {
    /// `expression` is drawn, and `seed` is its buffer's name.
    pub fn draw(&self, expression: &Expression, scalar: Scalar, seed: &str) -> Result<Draw> {
        let call = &expression.items[0];
        let (common, values) = match call.is("sparse") {
            true => {
                call.split_arguments("sparse(COMMON_VALUES, VALUES)").map(|([common], rest)| (&common[..], rest))?
            }
            false => (&[][..], call.arguments.as_deref().unwrap_or_default().concat()),
        };
        let draw: Result<Draw> = self.with_evaluator(seed, |evaluator| {
            Ok(Draw { common: evaluator.items(common, scalar)?, values: evaluator.items(&values, scalar)? })
        });
        match draw? {
            draw if draw.values.is_empty() => {
                Err(call.error(format!("`{}` has no {scalar} to choose from", call.word)))
            }
            draw => Ok(draw),
        }
    }
}

impl Draw {
    /// Value number `index` of a buffer's `count`.
    pub fn value(&self, index: usize, count: usize, random: &mut Random) -> u64 {
        let stretch = index * ONE_IN.len() * STRETCHES / count;
        match self.common.is_empty() || random.below(ONE_IN[stretch / STRETCHES]) == 0 {
            true => self.values[random.below(self.values.len())],
            false => self.common[stretch % self.common.len()],
        }
    }
}
