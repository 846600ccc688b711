//! Shrinks a failing program. An edit stays if the program is smaller for it and fails in the same way.
//! Edits need not keep the program's meaning, or even be valid: the validator and the evaluator judge each afresh.
//!
//! A random program is first reduced as a tree, where whole constructs go at once. What is left of it, and any other
//! module, is reduced as lines.

pub(crate) mod edits;
pub(crate) mod flow;
mod names;
mod prune;
mod search;
mod tree;
mod types;

use crate::Program;
use crate::bench::Bench;
use crate::finding::Finding;
use crate::symptom::Symptom;
use crate::tree::Tree;
use cts_gen_model::outcome::Outcome;
use search::{Candidate, Search};

/// A case that gets down to this many instructions keeps its own interface, by which its author knows it.
const FEW_INSTRUCTIONS: usize = 4;

/// `None` if the program does not fail. If the bench stops, it is the smallest program so far.
pub fn reduce(program: Program, bench: &mut impl Bench) -> Option<Finding> {
    let outcome = bench.run(std::slice::from_ref(&program))?.pop()?;
    reduce_lines(program, outcome, bench)
}

/// The same for a random program, which must fail as it did before.
pub(crate) fn reduce_tree(tree: Tree, symptom: &Symptom, bench: &mut impl Bench) -> Option<Finding> {
    let program = tree.program();
    let (reduced_from, outcome) = ((program.instructions(), program.rows), bench.run(&[program])?.pop()?);
    Symptom::of(&outcome).filter(|own| own == symptom)?;
    let mut search = Search::new(bench, tree, outcome)?;
    search.shrink(&tree::PASSES);
    let Search { best, outcome, .. } = search;
    Some(Finding { reduced_from, ..reduce_lines(best.program(), outcome, bench)? })
}

fn reduce_lines(program: Program, outcome: Outcome, bench: &mut impl Bench) -> Option<Finding> {
    let reduced_from = (program.instructions(), program.rows);
    let mut search = Search::new(bench, program, outcome)?;
    search.shrink(&edits::PASSES);
    if search.best.keeps_interface && search.best.instructions() > FEW_INSTRUCTIONS {
        search.best.keeps_interface = false;
        search.shrink(&edits::PASSES);
    }
    // These come last, since other features need another logical device.
    search.sweep(edits::requirements);
    search.first_failing(vec![Candidate::new(names::tidy(&search.best))]);
    Some(Finding { program: search.best, outcome: search.outcome, reduced_from })
}
