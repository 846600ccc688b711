//! Steers programs to what `--uses` asks for. No table says which rule gives what: each is tried and watched.

use super::mix::{Aim, INGREDIENT_COUNT};
use crate::code::{INPUT, OUTPUT};
use crate::ports;
use crate::tree::Tree;
use cts_gen_model::Random;
use cts_gen_model::pipeline::Stage;
use cts_gen_spirv::link::{Baked, link};
use cts_gen_spirv::tools;
use cts_gen_spirv::uses::Query;
use rayon::prelude::*;

/// Small programs that are drawn with each ingredient.
const SAMPLES: usize = 16;

pub struct Steering {
    query: Query,
    /// Those that give it most often.
    ingredients: Vec<usize>,
}

impl Steering {
    /// `None` if no program meets the query.
    pub fn learn(query: &Query, draw: impl Fn(Random, Aim) -> Tree + Sync) -> Option<Self> {
        let hits = |ingredient: usize| {
            let aim = Aim { words: query.words(), ingredient: Some(ingredient) };
            let seeds = (0..SAMPLES).map(|sample| Random::new((ingredient * SAMPLES + sample) as u64));
            seeds.filter(|random| meets(&draw(random.clone(), aim), query)).count()
        };
        let hits: Vec<usize> = (0..INGREDIENT_COUNT).into_par_iter().map(hits).collect();
        let most = hits.iter().copied().max().filter(|most| *most > 0)?;
        let ingredients = (0..INGREDIENT_COUNT).filter(|at| 3 * hits[*at] > 2 * most).collect();
        Some(Self { query: query.clone(), ingredients })
    }

    /// Draws until a program meets the query, as one did while it learnt.
    pub fn steer(&self, mut random: Random, draw: impl Fn(Random, Aim) -> Tree) -> Tree {
        loop {
            let ingredient = Some(self.ingredients[random.below(self.ingredients.len())]);
            let tree = draw(Random::new(random.bits()), Aim { words: self.query.words(), ingredient });
            if meets(&tree, &self.query) {
                return tree;
            }
        }
    }
}

/// The module is only assembled, with just enough around it, since most are thrown away.
fn meets(tree: &Tree, query: &Query) -> bool {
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
    let linked = link(&text, tree.spirv, &Baked::new()).ok();
    let words = linked.and_then(|linked| tools::assemble(&linked, &format!("spv{}", tree.spirv)).ok());
    words.is_some_and(|words| query.is_met_by(&words).unwrap_or(false))
}
