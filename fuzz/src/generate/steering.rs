//! Steers programs to what `--uses` asks for, and away from `--without`. No table says which rule gives what: each is tried and watched.

use super::mix::{Aim, INGREDIENT_COUNT};
use crate::code::{INPUT, OUTPUT};
use crate::ports;
use crate::tree::Tree;
use cts_gen_model::Random;
use cts_gen_model::pipeline::Stage;
use cts_gen_spirv::link::{Baked, link};
use cts_gen_spirv::tools;
use cts_gen_spirv::uses::{Query, Uses};
use rayon::prelude::*;

/// Small programs that are drawn with each ingredient.
const SAMPLES: usize = 16;

pub struct Steering {
    wanted: Option<Query>,
    unwanted: Vec<Query>,
    /// Those that give what is wanted most often.
    ingredients: Vec<Option<usize>>,
}

impl Steering {
    /// `None` if no program will do.
    pub fn learn(
        wanted: Option<&Query>,
        unwanted: &[Query],
        draw: impl Fn(Random, Aim) -> Tree + Sync,
    ) -> Option<Self> {
        let ingredients = if wanted.is_some() { (0..INGREDIENT_COUNT).map(Some).collect() } else { vec![None] };
        let mut steering = Self { wanted: wanted.cloned(), unwanted: unwanted.to_vec(), ingredients };
        let hits = |ingredient: &Option<usize>| {
            let seeds = (0..SAMPLES).map(|sample| Random::from_text(&format!("{ingredient:?} {sample}")));
            seeds.filter(|random| steering.accepts(&draw(random.clone(), steering.aim(*ingredient)))).count()
        };
        let hits: Vec<usize> = steering.ingredients.par_iter().map(hits).collect();
        let (most, mut hits) = (hits.iter().copied().max().filter(|most| *most > 0)?, hits.into_iter());
        steering.ingredients.retain(|_| hits.next().is_some_and(|own| 3 * own > 2 * most));
        Some(steering)
    }

    fn aim(&self, ingredient: Option<usize>) -> Aim<'_> {
        Aim { words: self.wanted.as_ref().map_or(&[], Query::words), ingredient }
    }

    /// Draws at each of the endless `sizes` until a program will do, as one did while it learnt.
    pub fn steer<S>(
        &self,
        mut random: Random,
        sizes: impl Iterator<Item = S>,
        draw: impl Fn(Random, Aim, S) -> Tree,
    ) -> Tree {
        let mut trees = sizes.map(|size| {
            let ingredient = self.ingredients[random.below(self.ingredients.len())];
            draw(Random::new(random.bits()), self.aim(ingredient), size)
        });
        trees.find(|tree| self.accepts(tree)).expect("the sizes do not end")
    }

    /// One that does not assemble is let through, to be reported as the fault of cts-gen that it is.
    fn accepts(&self, tree: &Tree) -> bool {
        uses(tree).is_none_or(|uses| {
            self.wanted.iter().all(|query| uses.meets(query)) && !self.unwanted.iter().any(|query| uses.meets(query))
        })
    }
}

/// The module is only assembled, with just enough around it, since most are thrown away.
fn uses(tree: &Tree) -> Option<Uses> {
    let model = match tree.stage {
        Stage::Vertex => "Vertex",
        Stage::TessControl => "TessellationControl",
        Stage::TessEval => "TessellationEvaluation",
        Stage::Geometry => "Geometry",
        Stage::Fragment => "Fragment",
        Stage::Task => "TaskEXT",
        Stage::Mesh => "MeshEXT",
        _ => "GLCompute",
    };
    let mut text = format!("OpEntryPoint {model} %main \"main\"\n%row = OpConstant %u32 0\n");
    for line in &tree.program().code {
        let port = (line.is(INPUT) || line.is(OUTPUT)).then(|| ports::spelt_out(line, [1; 3])).flatten();
        text += &(port.unwrap_or_else(|| line.to_string()) + "\n");
    }
    let linked = link(&text, tree.spirv, &Baked::new()).ok()?;
    Uses::of(&tools::assemble(&linked, &format!("spv{}", tree.spirv)).ok()?).ok()
}
