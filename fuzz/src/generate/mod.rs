//! Makes random programs that are valid, defined and free of races by construction.
//!
//! A program is statements, and each expression in them is grown from its root by rules. `mix` lists both.

mod builder;
mod calls;
mod control;
mod exact;
mod features;
mod float;
mod flow;
mod idioms;
mod image;
mod integer;
mod memory;
mod mix;
mod opcodes;
mod shared;
mod steering;
mod subgroup;
mod values;
mod variables;
mod vector;

pub use features::Features;

use crate::program::USUAL_SPIRV;
use crate::tree::Tree;
use builder::{Builder, OUTPUTS, of};
use cts_gen_model::pipeline::Stage;
use cts_gen_model::{Random, Version};
use cts_gen_spirv::uses::Query;
use flow::{Construct, Flow, Target};
use mix::{Aim, Mix};
use std::ops::RangeInclusive;
use steering::Steering;

/// In instructions.
pub const SIZES: RangeInclusive<usize> = 10..=1000;
/// Expressions alone find bugs in arithmetic soonest, as each has an output of its own.
const EXPRESSIONS_PERCENT: usize = 30;
/// They are added until there are this many instructions for each component of a vector.
const EXPRESSIONS_SIZE: usize = 40;

/// How many programs of a size are drawn for one that meets a query.
const TRIES: usize = 24;

/// What no program for a device uses, or with none, what all of them use.
#[derive(Debug)]
pub struct Unmet(pub Option<Query>);

/// The programs of one seed.
pub struct Programs {
    features: Features,
    seed: u64,
    /// With none, they are expressions alone.
    sizes: Option<RangeInclusive<usize>>,
    steerings: Vec<Steering>,
}

impl Programs {
    pub fn new(features: Features, seed: u64, sizes: RangeInclusive<usize>) -> Self {
        Self { features, seed, sizes: Some(sizes), steerings: Vec::new() }
    }

    /// Compute shaders of a few expressions.
    pub fn of_expressions(features: Features, seed: u64) -> Self {
        Self { features, seed, sizes: None, steerings: Vec::new() }
    }

    /// Each program then meets one of `wanted`, if there are any, and none of `unwanted`.
    pub fn using(mut self, wanted: &[Query], unwanted: &[Query]) -> Result<Self, Unmet> {
        unwanted.iter().for_each(|query| self.features.avoid(query));
        let wanted =
            if wanted.is_empty() && !unwanted.is_empty() { vec![None] } else { wanted.iter().map(Some).collect() };
        let draw = |random, aim: Aim| self.draw("", random, aim, Some(EXPRESSIONS_SIZE));
        let learn = |query: Option<&Query>| Steering::learn(query, unwanted, draw).ok_or(Unmet(query.cloned()));
        self.steerings = wanted.into_iter().map(learn).collect::<Result<_, _>>()?;
        Ok(self)
    }

    pub fn get(&self, number: u64) -> Tree {
        let name = format!("fuzz.seed_{}.program_{number}", self.seed);
        let mut random = Random::from_text(&name);
        let size = self.sizes.as_ref().and_then(|sizes| size(&mut random, sizes));
        if self.steerings.is_empty() {
            return self.draw(&name, random, Aim::default(), size);
        }
        let steering = &self.steerings[number as usize % self.steerings.len()];
        // A size may rule out what is asked for, and the one that the steering learnt with does not.
        let sizes = std::iter::repeat_n(size, TRIES).chain(std::iter::repeat(Some(EXPRESSIONS_SIZE)));
        steering.steer(random, sizes, |random, aim, size| self.draw(&name, random, aim, size))
    }

    /// With no `size`, expressions alone.
    fn draw(&self, name: &str, mut random: Random, aim: Aim, size: Option<usize>) -> Tree {
        let mix = Mix::new(&mut random, &self.features, size.is_some(), aim);
        let tree = self.empty(name, &mut random, &mix, size.is_some());
        let mut b = Builder::new(random, &self.features, mix, tree);
        match size {
            Some(size) => statements(&mut b, size),
            None => expressions(&mut b),
        }
        finish(b)
    }

    fn empty(&self, name: &str, random: &mut Random, mix: &Mix, is_whole: bool) -> Tree {
        let is_mesh = matches!(mix.stage, Stage::Task | Stage::Mesh);
        let is_newer = is_mesh || is_whole && self.features.has_spirv_1_4 && random.below(2) == 0;
        let local_size = if is_whole { values::pick(random, &[64, 64, 64, 128, 32, 16]) } else { 64 };
        Tree {
            name: name.into(),
            stage: mix.stage,
            local_size,
            rows: if mix.stage.has_workgroups() { 128 } else { 64 },
            spirv: if is_newer { Version(1, 4) } else { USUAL_SPIRV },
            requires: self.features.names.clone(),
            modes: mix.is_maximal.then(|| "MaximallyReconvergesKHR".into()).into_iter().collect(),
            is_specialized: is_whole && random.below(10) == 0,
            inputs: Vec::new(),
            memories: Vec::new(),
            globals: Vec::new(),
            functions: Vec::new(),
            main: Vec::new(),
        }
    }
}

/// Most are small, since a compiler's time grows faster than a program.
fn size(random: &mut Random, sizes: &RangeInclusive<usize>) -> Option<usize> {
    if sizes.contains(&EXPRESSIONS_SIZE) && random.below(100) < EXPRESSIONS_PERCENT {
        return None;
    }
    let (least, most) = (*sizes.start(), *sizes.end());
    let doublings = (most / least).ilog2() as usize + 1;
    let from = least << random.below(doublings).min(random.below(doublings)).min(random.below(2 * doublings));
    Some((from + random.below(from)).min(most))
}

fn expressions(b: &mut Builder) {
    while b.outputs < OUTPUTS && b.size * b.mix.components.div_ceil(2) < EXPRESSIONS_SIZE {
        variables::output(b);
    }
}

fn statements(b: &mut Builder, size: usize) {
    // A task shader ends by launching meshes, which all of its invocations must do together.
    let has_workgroups = b.tree.stage.has_workgroups();
    let stays_uniform = has_workgroups && (b.mix.uniform_percent > 0 || b.chance(50));
    let main = (b.tree.stage != Stage::Task).then_some(Target { construct: Construct::Function(None), stays_uniform });
    b.flow = Flow { is_uniform: stays_uniform, targets: main.into_iter().collect(), ..Flow::default() };
    let count = 1 + b.random.below(3);
    let mut kinds: Vec<_> = (0..count).map(|_| b.any_integer(b.mix.components)).collect();
    kinds.extend(b.mix.floats.iter().take(2).map(|scalar| of(*scalar, b.mix.components)));
    for kind in kinds {
        let first = if b.chance(30) { b.constant(kind) } else { b.leaf(kind) };
        let variable = b.declare(kind, &first);
        b.scope.variables.push((variable, kind));
    }
    if !b.mix.classes.is_empty() {
        memory::open(b);
    }
    // Phis, branches and access chains come on top of what is counted.
    b.statements(size * 5 / 6);
    memory::close(b);
    for (variable, kind) in b.scope.variables.clone() {
        let last = b.read(&variable, kind);
        b.output(kind, &last);
    }
}

fn finish(mut b: Builder) -> Tree {
    float::add_modes(&mut b);
    let mut tree = Tree { main: b.body, ..b.tree };
    let mut before: Option<Vec<u64>> = None;
    for (_, kind, by_row) in &mut tree.inputs {
        let draw =
            |at: usize| values::input(&mut b.random, kind.scalar, &b.constants, before.as_ref().map(|own| own[at]));
        *by_row = (0..tree.rows * kind.components).map(draw).collect();
        before = Some(by_row.clone());
    }
    tree.prune();
    tree
}
