//! The search for something smaller that still fails, whether that is a tree or lines.

use crate::Program;
use crate::bench::Bench;
use crate::symptom::{Symptom, wrong_rows};
use cts_gen_model::Phase;
use cts_gen_model::outcome::Outcome;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

/// The most candidates that are run for one program.
const RUNS: usize = 2000;

pub trait Shrinkable: Sized {
    type Edit;

    /// Every edit that is kept lowers it, so reduction ends.
    fn size(&self) -> Vec<usize>;

    /// `None` if the edit does not apply.
    fn edited(&self, edit: &Self::Edit, bench: &impl Bench) -> Option<Self>;

    fn to_program(&self) -> Program;
}

/// Lists the edits of one kind, the most promising first.
pub type Pass<S> = fn(&S, &Outcome) -> Vec<<S as Shrinkable>::Edit>;

pub struct Candidate<S> {
    edited: S,
    program: Program,
    /// Of its case file.
    hash: u64,
}

impl<S: Shrinkable> Candidate<S> {
    pub fn new(edited: S) -> Self {
        let (program, mut hasher) = (edited.to_program(), DefaultHasher::new());
        program.to_yaml().hash(&mut hasher);
        Self { edited, program, hash: hasher.finish() }
    }
}

pub struct Search<'a, B, S> {
    bench: &'a mut B,
    pub best: S,
    pub outcome: Outcome,
    symptom: Symptom,
    tried: HashSet<u64>,
    is_stopped: bool,
}

impl<'a, B: Bench, S: Shrinkable> Search<'a, B, S> {
    /// `None` if `outcome`, which is that of `first`, is no failure.
    pub fn new(bench: &'a mut B, first: S, outcome: Outcome) -> Option<Self> {
        let symptom = Symptom::of(&outcome)?;
        Some(Self { bench, best: first, outcome, symptom, tried: HashSet::new(), is_stopped: false })
    }

    pub fn shrink(&mut self, passes: &[Pass<S>]) {
        while passes.iter().filter(|pass| self.sweep(**pass)).count() > 0 {}
    }

    /// Tries each of a pass's edits, and says whether any stayed.
    pub fn sweep(&mut self, pass: Pass<S>) -> bool {
        let (mut next, mut has_shrunk) = (0, false);
        let mut edits = pass(&self.best, &self.outcome);
        while next < edits.len() && !self.is_stopped && self.tried.len() < RUNS {
            let (mut places, mut candidates, size) = (Vec::new(), Vec::new(), self.best.size());
            while next < edits.len() && candidates.len() < self.bench.workers() {
                if let Some(candidate) = self.best.edited(&edits[next], self.bench)
                    && candidate.size() < size
                    && let candidate = Candidate::new(candidate)
                    && self.tried.insert(candidate.hash)
                {
                    places.push(next);
                    candidates.push(candidate);
                }
                next += 1;
            }
            if let Some(kept) = self.first_failing(candidates) {
                (next, has_shrunk) = (places[kept], true);
                edits = pass(&self.best, &self.outcome);
            }
        }
        has_shrunk
    }

    /// Keeps the first that fails in the same way, so the result does not depend on the number of workers.
    pub fn first_failing(&mut self, candidates: Vec<Candidate<S>>) -> Option<usize> {
        let (programs, mut rest): (Vec<Program>, Vec<(S, u64)>) =
            candidates.into_iter().map(|one| (one.program, (one.edited, one.hash))).unzip();
        let outcomes = self.bench.run(&programs);
        self.is_stopped |= outcomes.is_none();
        let mut outcomes = outcomes?;
        // A finding that stores undefined values invites doubt, so none come in.
        let has_open_values = |outcome: &Outcome| outcome.verdict.values_unconstrained > 0;
        let is_kept = |(outcome, program): (&Outcome, &Program)| {
            // A tool fails before the evaluator has seen the program.
            let is_case = || outcome.phase != Some(Phase::Tool) || self.bench.build(program).is_ok();
            let is_as_closed = has_open_values(&self.outcome) || !has_open_values(outcome);
            Symptom::of(outcome).as_ref() == Some(&self.symptom) && is_as_closed && is_case()
        };
        let kept = outcomes.iter().zip(&programs).position(is_kept)?;
        for (_, later) in rest.drain(kept + 1..) {
            self.tried.remove(&later);
        }
        (self.best, self.outcome) = (rest.swap_remove(kept).0, outcomes.swap_remove(kept));
        Some(kept)
    }
}

/// The rows to keep: one that is wrong, and then halves.
pub fn row_ranges(all: usize, outcome: &Outcome) -> impl Iterator<Item = std::ops::Range<usize>> {
    let single = wrong_rows(outcome, all).take(3).chain([0]);
    let ranges = single.map(|row| row..row + 1).chain([0..all / 2, all / 2..all]);
    ranges.filter(move |range| (1..all).contains(&range.len()))
}

/// Halves, then quarters, and so on down to each by itself.
pub fn chunks(places: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    let first = places.len().div_ceil(2).max(1);
    let lengths = std::iter::successors(Some(first), |&length| (length > 1).then_some(length.div_ceil(2)));
    lengths.flat_map(|length| places.chunks(length)).map(<[usize]>::to_vec)
}
