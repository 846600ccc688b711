//! Runs random programs, puts each failure down to a cause that is known, or else reduces it to a new finding.

use crate::Program;
use crate::bench::Bench;
use crate::cause::Form;
use crate::finding::Finding;
use crate::generate::Programs;
use crate::reduce::reduce_tree;
use crate::suspect::Suspect;
use crate::tree::Tree;
use cts_gen_model::Status;
use cts_gen_model::outcome::Outcome;
use rayon::prelude::*;
use std::cmp::Reverse;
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
        loop {
            let left = time.map_or(PATIENCE, |time| time.saturating_sub(started.elapsed()));
            let is_searching = !is_exhausted && !left.is_zero();
            let may_reduce = !left.is_zero() && (is_exhausted || 2 * reducing < started.elapsed() + HEAD_START);
            let before = Instant::now();
            if may_reduce && let Some(suspect) = self.take_smallest_unexplained() {
                self.investigate(suspect, left.clamp(GRACE, PATIENCE));
                reducing += before.elapsed();
            } else if is_searching {
                let batch: Vec<u64> = numbers.by_ref().take(each * self.bench.workers()).collect();
                is_exhausted = batch.is_empty();
                self.search(programs, &batch);
                each = if 2 * before.elapsed() < BATCH_TIME { 2 * each } else { each }.min(16 * BATCH);
            } else if self.suspects.iter().any(Suspect::is_on_trial) {
                self.search(programs, &[]);
            } else {
                break;
            }
            self.begin_trials();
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

    /// Runs new programs, and among them the next experiment of each trial. Alone, those would leave workers idle.
    fn search(&mut self, source: &Programs, numbers: &[u64]) {
        let trees: Vec<Tree> = numbers.par_iter().map(|number| source.get(*number)).collect();
        let mut programs: Vec<Program> = trees.par_iter().map(Tree::program).collect();
        programs.par_extend(self.suspects.par_iter().filter_map(Suspect::experiment));
        let Some(mut outcomes) = self.bench.run(&programs) else { return };

        let mut experiments = outcomes.split_off(trees.len()).into_iter();
        let mut explaining = Vec::new();
        self.suspects.retain_mut(|suspect| {
            let outcome = suspect.is_on_trial().then(|| experiments.next()).flatten();
            let form = outcome.and_then(|outcome| suspect.learn(outcome));
            explaining.extend(form);
            form.is_none()
        });
        self.count(&explaining);

        for ((tree, program), outcome) in trees.into_iter().zip(programs).zip(outcomes) {
            self.totals.programs += 1;
            self.totals.skipped += u64::from(outcome.status == Status::Skip);
            self.totals.values_checked += outcome.verdict.values_checked;
            if outcome.is_bad_input() {
                self.totals.refused += 1;
                (self.tell)(self.bench, News::Refused(&program, &outcome));
            }
            self.suspects.extend(Suspect::new(tree, &program, outcome));
        }
    }

    /// The commonest causes are tried first.
    fn begin_trials(&mut self) {
        let mut order: Vec<usize> = (0..self.forms.len()).collect();
        order.sort_by_key(|form| Reverse(self.causes[self.forms[*form].1].failures));
        let mut explaining = Vec::new();
        self.suspects.retain_mut(|suspect| {
            let form = suspect.consider(order.iter().map(|form| (*form, &self.forms[*form].0)));
            explaining.extend(form);
            form.is_none()
        });
        self.count(&explaining);
    }

    /// Counts a failure for the cause of each of these forms.
    fn count(&mut self, forms: &[usize]) {
        for form in forms {
            self.causes[self.forms[*form].1].failures += 1;
        }
    }

    /// One whose trials have all failed.
    fn take_smallest_unexplained(&mut self) -> Option<Suspect> {
        let unexplained = self.suspects.iter().enumerate().filter(|(_, suspect)| !suspect.is_on_trial());
        let (at, _) = unexplained.min_by_key(|(_, suspect)| suspect.size)?;
        Some(self.suspects.remove(at))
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
