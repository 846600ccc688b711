//! Runs random programs, reduces those that fail, and groups the findings.

use crate::bench::Bench;
use crate::finding::Finding;
use crate::fingerprint::Fingerprint;
use crate::reduce::{reduce, slice};
use crate::symptom::Symptom;
use crate::{Features, Program, generate};
use cts_gen_model::Status;
use cts_gen_model::outcome::Outcome;
use std::time::{Duration, Instant};

/// Programs for each worker between two looks at the clock and at the failures.
const BATCH: usize = 16;
/// Reduction may take this long, and as long again as the search has had. So a common bug cannot halt the search.
const HEAD_START: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Default)]
pub struct Totals {
    pub programs: u64,
    pub skipped: u64,
    pub values_checked: u64,
    /// Programs that cts-gen itself refused, which is its own fault.
    pub refused: u64,
    /// For each finding, its name and the failures that it stands for.
    pub findings: Vec<(String, u64)>,
    /// Programs that failed, but not when the failing expression, or the whole program, ran again.
    pub unrepeatable: Vec<String>,
    /// Programs that failed, and that no time was left to reduce.
    pub unreduced: Vec<String>,
}

pub enum News<'a> {
    Progress(&'a Totals),
    Found(&'a Finding),
    Refused(&'a Program, &'a Outcome),
}

/// A failure that waits for reduction.
struct Suspect {
    program: Program,
    /// The expression with the wrong values, or all of the program.
    part: Program,
    fingerprint: Fingerprint,
}

pub struct Campaign<'a, B> {
    bench: &'a mut B,
    tell: &'a mut dyn FnMut(&B, News),
    totals: Totals,
    suspects: Vec<Suspect>,
    /// Of each finding.
    fingerprints: Vec<Fingerprint>,
}

impl<'a, B: Bench> Campaign<'a, B> {
    pub fn new(bench: &'a mut B, tell: &'a mut dyn FnMut(&B, News)) -> Self {
        Self { bench, tell, totals: Totals::default(), suspects: Vec::new(), fingerprints: Vec::new() }
    }

    /// Tries the programs of `seed` with these `numbers`, until they or the `time` run out or the bench stops.
    pub fn run(
        mut self,
        features: &Features,
        seed: u64,
        mut numbers: impl Iterator<Item = u64>,
        time: Option<Duration>,
    ) -> Totals {
        let (started, mut reducing, mut is_exhausted) = (Instant::now(), Duration::ZERO, false);
        while time.is_none_or(|time| started.elapsed() < time) && !(is_exhausted && self.suspects.is_empty()) {
            let may_reduce = is_exhausted || 2 * reducing < started.elapsed() + HEAD_START;
            let went_on = if may_reduce && let Some(suspect) = self.suspects.pop() {
                let before = Instant::now();
                self.investigate(suspect);
                reducing += before.elapsed();
                self.bench.run(&[]).is_some()
            } else {
                let batch = numbers.by_ref().take(BATCH * self.bench.workers());
                let programs: Vec<Program> = batch.map(|number| generate(features, seed, number)).collect();
                is_exhausted = programs.is_empty();
                let outcomes = self.bench.run(&programs);
                programs
                    .iter()
                    .zip(outcomes.iter().flatten())
                    .for_each(|(program, outcome)| self.note(program, outcome));
                outcomes.is_some()
            };
            self.triage();
            (self.tell)(self.bench, News::Progress(&self.totals));
            if !went_on {
                break;
            }
        }
        self.totals.unreduced = self.suspects.into_iter().map(|suspect| suspect.program.name).collect();
        self.totals.unreduced.sort();
        self.totals.unreduced.dedup();
        self.totals
    }

    fn note(&mut self, program: &Program, outcome: &Outcome) {
        self.totals.programs += 1;
        self.totals.skipped += u64::from(outcome.status == Status::Skip);
        self.totals.values_checked += outcome.verdict.values_checked;
        if outcome.is_bad_input() {
            self.totals.refused += 1;
            (self.tell)(self.bench, News::Refused(program, outcome));
        }
        let Some(symptom) = Symptom::of(outcome) else { return };
        // Each wrong expression is a suspect of its own, so a known bug in one does not hide a new bug in the next.
        let mut parts: Vec<_> =
            outcome.verdict.mismatches.iter().filter_map(|one| slice(program, &one.buffer)).collect();
        if parts.is_empty() {
            parts.push(program.clone());
        }
        for part in parts {
            self.suspects.push(Suspect {
                fingerprint: Fingerprint::of(&part, symptom.clone()),
                program: program.clone(),
                part,
            });
        }
    }

    /// Counts the suspects that a finding explains, and puts the smallest of the others last.
    fn triage(&mut self) {
        self.suspects.retain(|suspect| {
            let known = self.fingerprints.iter().position(|fingerprint| fingerprint.is_within(&suspect.fingerprint));
            known.map(|finding| self.totals.findings[finding].1 += 1).is_none()
        });
        self.suspects.sort_by_key(|suspect| std::cmp::Reverse(suspect.part.instructions()));
    }

    fn investigate(&mut self, suspect: Suspect) {
        let name = suspect.program.name.clone();
        let Some(mut finding) = reduce(suspect.part, self.bench).or_else(|| reduce(suspect.program, self.bench)) else {
            return self.totals.unrepeatable.push(name);
        };
        let fingerprint =
            Fingerprint::of(&finding.program, Symptom::of(&finding.outcome).unwrap_or(Symptom::WrongValue));
        if let Some(known) = self.fingerprints.iter().position(|known| known.is_within(&fingerprint)) {
            self.totals.findings[known].1 += 1;
            return;
        }
        let is_sibling =
            |other: &str| other.strip_prefix(&name).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
        if let siblings @ 1.. = self.totals.findings.iter().filter(|(other, _)| is_sibling(other)).count() {
            finding.program.name = format!("{name}-{}", siblings + 1);
        }
        self.fingerprints.push(fingerprint);
        self.totals.findings.push((finding.program.name.clone(), 1));
        (self.tell)(self.bench, News::Found(&finding));
    }
}
