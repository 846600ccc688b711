//! Runs random programs, puts each failure down to a cause that is known, or else reduces it to a new finding.

use crate::Program;
use crate::bench::Bench;
use crate::cause::{self, Cure, Form, Marks};
use crate::finding::Finding;
use crate::generate::Programs;
use crate::reduce::reduce_tree;
use crate::symptom::Symptom;
use crate::tree::Tree;
use cts_gen_model::Status;
use cts_gen_model::outcome::Outcome;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::time::{Duration, Instant};

/// The fewest programs for each worker between two looks at the clock and at the failures.
const BATCH: usize = 16;
/// Workers wait for each other at the end of a batch, so one on a quick driver grows to take this long.
const BATCH_TIME: Duration = Duration::from_secs(3);
/// Reduction may take this long, and as long again as the search has had. So a common bug cannot halt the search.
const HEAD_START: Duration = Duration::from_secs(10);
/// The longest that one failure is reduced for, and then examined for. Each try of a hang takes the whole timeout.
const PATIENCE: Duration = Duration::from_secs(120);
/// What is left of that when the campaign's time ends.
const GRACE: Duration = Duration::from_secs(20);
/// A failure is put down to a cause if this many of its cures work, where it has that many.
const CURES: usize = 2;

#[derive(Clone, Debug, Default)]
pub struct Totals {
    pub programs: u64,
    pub skipped: u64,
    pub values_checked: u64,
    /// Programs that cts-gen itself refused, which is its own fault.
    pub refused: u64,
    /// For each finding, its name and the failures that it stands for.
    pub findings: Vec<(String, u64)>,
    /// Programs that failed, but not when they ran again.
    pub unrepeatable: Vec<String>,
    /// Programs that failed, and that no time was left to reduce.
    pub unreduced: Vec<String>,
}

/// A bug, as far as experiments can tell.
#[derive(Clone, Debug)]
pub struct Cause {
    /// That of its finding.
    pub name: String,
    /// What the finding needs, in words.
    pub needs: String,
    pub failures: u64,
    /// Whether it was found before this campaign.
    pub is_known: bool,
}

pub enum News<'a> {
    Progress(&'a Totals),
    Found(&'a Finding, &'a Cause),
    Refused(&'a Program, &'a Outcome),
}

/// A failure that no cause explains yet.
struct Suspect {
    tree: Tree,
    size: usize,
    marks: Marks,
    symptom: Symptom,
    /// With `cures`.
    outcome: Outcome,
    /// Those that have changed the failure without ending it, as where a program meets two bugs.
    cures: Vec<Cure>,
    /// The forms that do not explain it.
    tried: HashSet<usize>,
}

impl Suspect {
    fn cured(&self, cure: &Cure) -> Program {
        let (mut tree, cures) = (self.tree.clone(), || self.cures.iter().chain([cure]));
        cures().for_each(|cure| cure.apply_to_tree(&mut tree));
        let mut program = tree.program();
        for cure in cures() {
            let row = cause::wrong_row(&self.outcome, program.rows);
            cure.apply_to_lines(&mut program, row);
        }
        program
    }
}

pub struct Campaign<'a, B> {
    bench: &'a mut B,
    tell: &'a mut dyn FnMut(&B, News),
    totals: Totals,
    suspects: Vec<Suspect>,
    causes: Vec<Cause>,
    /// Each with the place of its cause.
    forms: Vec<(Form, usize)>,
}

impl<'a, B: Bench> Campaign<'a, B> {
    pub fn new(bench: &'a mut B, tell: &'a mut dyn FnMut(&B, News)) -> Self {
        Self { bench, tell, totals: Totals::default(), suspects: Vec::new(), causes: Vec::new(), forms: Vec::new() }
    }

    /// Takes in an earlier finding, so that its cause is not reported again. Gives its outcome, which may now be a
    /// Pass. `None` if the bench stops.
    pub fn know(&mut self, program: &Program) -> Option<Outcome> {
        let outcome = self.bench.run(std::slice::from_ref(program))?.pop()?;
        if let Some(form) = Form::examine(program, &outcome, &mut Limited::new(self.bench, PATIENCE)) {
            self.add(form, &program.name, true);
        }
        Some(outcome)
    }

    /// Tries the programs with these `numbers`, until they or the `time` run out or the bench stops.
    pub fn run(
        mut self,
        programs: &Programs,
        mut numbers: impl Iterator<Item = u64>,
        time: Option<Duration>,
    ) -> (Totals, Vec<Cause>) {
        let (started, mut reducing, mut is_exhausted) = (Instant::now(), Duration::ZERO, false);
        let mut each = BATCH;
        while time.is_none_or(|time| started.elapsed() < time) && !(is_exhausted && self.suspects.is_empty()) {
            let may_reduce = is_exhausted || 2 * reducing < started.elapsed() + HEAD_START;
            let before = Instant::now();
            if may_reduce && let Some(suspect) = self.suspects.pop() {
                let left = time.map_or(PATIENCE, |time| time.saturating_sub(started.elapsed()));
                self.investigate(suspect, left.clamp(GRACE, PATIENCE));
                reducing += before.elapsed();
            } else {
                let batch: Vec<u64> = numbers.by_ref().take(each * self.bench.workers()).collect();
                is_exhausted = batch.is_empty();
                self.search(programs, &batch);
                each = if 2 * before.elapsed() < BATCH_TIME { 2 * each } else { each }.min(16 * BATCH);
            }
            self.triage();
            let new = self.causes.iter().filter(|cause| !cause.is_known);
            self.totals.findings = new.map(|cause| (cause.name.clone(), cause.failures)).collect();
            (self.tell)(self.bench, News::Progress(&self.totals));
            if self.bench.run(&[]).is_none() {
                break;
            }
        }
        self.totals.unreduced = self.suspects.into_iter().map(|suspect| suspect.tree.name).collect();
        self.totals.unreduced.sort();
        (self.totals, self.causes)
    }

    fn search(&mut self, source: &Programs, numbers: &[u64]) {
        let trees: Vec<Tree> = numbers.par_iter().map(|number| source.get(*number)).collect();
        let programs: Vec<Program> = trees.par_iter().map(Tree::program).collect();
        let outcomes = self.bench.run(&programs).unwrap_or_default();
        for ((tree, program), outcome) in trees.into_iter().zip(programs).zip(outcomes) {
            self.totals.programs += 1;
            self.totals.skipped += u64::from(outcome.status == Status::Skip);
            self.totals.values_checked += outcome.verdict.values_checked;
            if outcome.is_bad_input() {
                self.totals.refused += 1;
                (self.tell)(self.bench, News::Refused(&program, &outcome));
            }
            if let Some(symptom) = Symptom::of(&outcome) {
                let (size, marks, (cures, tried)) = (program.instructions(), Marks::of(&program), Default::default());
                self.suspects.push(Suspect { tree, size, marks, symptom, outcome, cures, tried });
            }
        }
    }

    /// Counts the suspects that a cause explains, and puts the smallest of the others last.
    fn triage(&mut self) {
        let mut forms: Vec<usize> = (0..self.forms.len()).collect();
        forms.sort_by_key(|form| Reverse(self.causes[self.forms[*form].1].failures));
        for form in forms {
            for at in self.explained_by(form).into_iter().rev() {
                self.suspects.remove(at);
                self.causes[self.forms[form].1].failures += 1;
            }
        }
        self.suspects.sort_by_key(|suspect| Reverse(suspect.size));
    }

    /// The places of the suspects that pass once the form is edited out of them, in order.
    fn explained_by(&mut self, form: usize) -> Vec<usize> {
        // Each has its place, the cures that are left to try, and how many have worked.
        let mut open = Vec::new();
        for (at, suspect) in self.suspects.iter_mut().enumerate() {
            if self.forms[form].0.has_complaint(&suspect.symptom) {
                open.push((at, Vec::new(), CURES));
            } else if suspect.tried.insert(form) {
                open.push((at, self.forms[form].0.cures_for(&suspect.symptom, &suspect.marks), 0));
            }
        }
        loop {
            let due: Vec<_> =
                open.iter_mut().filter(|(_, cures, worked)| !cures.is_empty() && *worked < CURES).collect();
            let suspects = &self.suspects;
            let programs: Vec<Program> = due.par_iter().map(|(at, cures, _)| suspects[*at].cured(&cures[0])).collect();
            let Some(outcomes) = (!due.is_empty()).then(|| self.bench.run(&programs)).flatten() else { break };
            for ((at, cures, worked), outcome) in due.into_iter().zip(outcomes) {
                let (cure, suspect) = (cures.remove(0), &mut self.suspects[*at]);
                *worked += usize::from(outcome.status == Status::Pass);
                if Symptom::of(&outcome).is_some() {
                    let wrong = |outcome: &Outcome| outcome.verdict.mismatches.iter().map(|own| own.wrong).sum::<u64>();
                    if *worked == 0 && wrong(&outcome) < wrong(&suspect.outcome) {
                        suspect.cures.push(cure);
                        suspect.outcome = outcome;
                    }
                    (*cures, *worked) = (Vec::new(), 0);
                }
            }
        }
        open.into_iter().filter(|(.., worked)| *worked > 0).map(|(at, ..)| at).collect()
    }

    fn investigate(&mut self, suspect: Suspect, patience: Duration) {
        let name = suspect.tree.name.clone();
        let finding = reduce_tree(suspect.tree, &suspect.symptom, &mut Limited::new(self.bench, patience));
        let mut bench = Limited::new(self.bench, patience);
        let form = finding.as_ref().and_then(|own| Form::examine(&own.program, &own.outcome, &mut bench));
        let Some((finding, form)) = finding.zip(form) else { return self.totals.unrepeatable.push(name) };
        let count = self.causes.len();
        let cause = self.add(form, &name, false);
        self.causes[cause].failures += 1;
        if cause == count {
            (self.tell)(self.bench, News::Found(&finding, &self.causes[cause]));
        }
    }

    /// Files a form under the cause that it is like, or under a new one. Gives the place of that.
    fn add(&mut self, form: Form, name: &str, is_known: bool) -> usize {
        let cause = self.forms.iter().find(|(other, _)| other.is_like(&form)).map(|(_, cause)| *cause);
        let cause = cause.unwrap_or_else(|| {
            self.causes.push(Cause { name: name.into(), needs: form.to_string(), failures: 0, is_known });
            self.causes.len() - 1
        });
        if self.forms.iter().all(|(other, _)| *other != form) {
            self.forms.push((form, cause));
        }
        cause
    }
}

/// A bench that stops when its patience ends.
struct Limited<'a, B> {
    bench: &'a mut B,
    end: Instant,
}

impl<'a, B> Limited<'a, B> {
    fn new(bench: &'a mut B, patience: Duration) -> Self {
        Self { bench, end: Instant::now() + patience }
    }
}

impl<B: Bench> Bench for Limited<'_, B> {
    fn build(&self, program: &Program) -> Result<cts_gen_model::case::Case, String> {
        self.bench.build(program)
    }

    fn run(&mut self, programs: &[Program]) -> Option<Vec<Outcome>> {
        (Instant::now() < self.end).then(|| self.bench.run(programs))?
    }

    fn workers(&self) -> usize {
        self.bench.workers()
    }
}
