//! Shrinks a failing program. An edit stays if the program is smaller for it and fails in the same way.
//! Edits need not keep the program's meaning, or even be valid: the validator and the evaluator judge each afresh.

mod edits;
mod flow;
mod names;
mod prune;

use crate::Program;
use crate::bench::Bench;
use crate::code::{INPUT, OUTPUT};
use crate::finding::Finding;
use crate::program::Frame;
use crate::symptom::Symptom;
use cts_gen_model::outcome::Outcome;
use edits::{Edit, PASSES};
use std::collections::HashSet;

/// The most candidates that are run for one program.
const RUNS: usize = 2000;
/// A case that gets down to this many instructions keeps its own interface, by which its author knows it.
const FEW_INSTRUCTIONS: usize = 4;

struct Reducer<'a, B> {
    bench: &'a mut B,
    best: Finding,
    symptom: Symptom,
    tried: HashSet<String>,
    is_stopped: bool,
}

/// `None` if the program does not fail. If the bench stops, it is the smallest program so far.
pub fn reduce(program: Program, bench: &mut impl Bench) -> Option<Finding> {
    let outcome = bench.run(std::slice::from_ref(&program))?.pop()?;
    let (symptom, reduced_from) = (Symptom::of(&outcome)?, (program.instructions(), program.rows));
    let best = Finding { program, outcome, reduced_from };
    let mut reducer = Reducer { bench, best, symptom, tried: HashSet::new(), is_stopped: false };
    reducer.shrink();
    if reducer.best.program.keeps_interface && reducer.best.program.instructions() > FEW_INSTRUCTIONS {
        reducer.best.program.keeps_interface = false;
        reducer.shrink();
    }
    // These come last, since other features need another logical device.
    reducer.sweep(edits::requirements);
    reducer.first_failing(vec![names::tidy(&reducer.best.program)]);
    Some(reducer.best)
}

/// Just the part of a program that computes the output `buffer`.
pub(crate) fn slice(program: &Program, buffer: &str) -> Option<Program> {
    let mut part = program.clone();
    part.code.retain(|line| !line.is(OUTPUT) || line.operand(1)[1..] == *buffer);
    part.code.iter().any(|line| line.is(OUTPUT)).then(|| prune::pruned(part))
}

/// Every edit that is kept lowers it, so reduction ends.
fn size(program: &Program) -> impl Ord + use<> {
    let count = |opcode| program.code.iter().filter(|line| line.is(opcode)).count();
    let vectors = program.code.iter().filter_map(|line| line.value_type()).filter(|name| name.components > 1).count();
    let (invocations, local_size) = match &program.frame {
        Frame::Stage { local_size } => (program.rows, *local_size),
        Frame::Module(whole) => {
            let invocations = program.extent().map(|sides| sides.iter().product::<u32>() as usize);
            (invocations.unwrap_or(program.rows), whole.local_size.iter().flatten().product())
        }
    };
    let (calls, lines) = (count("OpFunctionCall"), program.code.len() - count(INPUT));
    (invocations, calls, program.instructions(), lines, vectors, count(INPUT), local_size, program.requires.len())
}

impl<B: Bench> Reducer<'_, B> {
    fn shrink(&mut self) {
        while PASSES.into_iter().filter(|pass| self.sweep(*pass)).count() > 0 {}
    }

    /// Tries each of a pass's edits, and says whether any stayed.
    fn sweep(&mut self, pass: fn(&Program, &Outcome) -> Vec<Edit>) -> bool {
        let (mut next, mut has_shrunk) = (0, false);
        let mut edits = pass(&self.best.program, &self.best.outcome);
        while next < edits.len() && !self.is_stopped && self.tried.len() < RUNS {
            let (mut places, mut candidates) = (Vec::new(), Vec::new());
            while next < edits.len() && candidates.len() < self.bench.workers() {
                if let Some(candidate) = edits[next].apply(&self.best.program, self.bench)
                    && size(&candidate) < size(&self.best.program)
                    && self.tried.insert(candidate.to_yaml())
                {
                    places.push(next);
                    candidates.push(candidate);
                }
                next += 1;
            }
            if let Some(kept) = self.first_failing(candidates) {
                (next, has_shrunk) = (places[kept], true);
                edits = pass(&self.best.program, &self.best.outcome);
            }
        }
        has_shrunk
    }

    /// Keeps the first that fails in the same way, so the result does not depend on the number of workers.
    fn first_failing(&mut self, mut candidates: Vec<Program>) -> Option<usize> {
        let outcomes = self.bench.run(&candidates);
        self.is_stopped |= outcomes.is_none();
        let mut outcomes = outcomes?;
        let kept = outcomes.iter().position(|outcome| Symptom::of(outcome).as_ref() == Some(&self.symptom))?;
        candidates.drain(kept + 1..).for_each(|later| _ = self.tried.remove(&later.to_yaml()));
        (self.best.program, self.best.outcome) = (candidates.swap_remove(kept), outcomes.swap_remove(kept));
        Some(kept)
    }
}
