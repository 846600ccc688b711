//! A failure that no cause explains yet, and the experiments that may put it down to one.

use crate::Program;
use crate::cause::{Cure, Form, Marks};
use crate::symptom::{Symptom, wrong_row};
use crate::tree::Tree;
use cts_gen_model::Status;
use cts_gen_model::outcome::Outcome;
use std::collections::HashSet;

/// A failure is put down to a form if this many of its cures work, where it has that many.
const CURES: usize = 2;

pub(crate) struct Suspect {
    pub tree: Tree,
    pub size: usize,
    pub symptom: Symptom,
    marks: Marks,
    /// With `cures`.
    outcome: Outcome,
    /// Those that have changed the failure without ending it, as where a program meets two bugs.
    cures: Vec<Cure>,
    /// The forms that have had their trial.
    tried: HashSet<usize>,
    trial: Option<Trial>,
}

/// Whether the program passes once a form is edited out of it.
struct Trial {
    form: usize,
    /// Those that are left. There is at least one.
    cures: Vec<Cure>,
    worked: usize,
}

impl Suspect {
    /// `None` if `outcome` is no failure.
    pub fn new(tree: Tree, program: &Program, outcome: Outcome) -> Option<Self> {
        let symptom = Symptom::of(&outcome)?;
        let (size, marks, (cures, tried)) = (program.instructions(), Marks::of(program), Default::default());
        Some(Self { tree, size, symptom, marks, outcome, cures, tried, trial: None })
    }

    pub fn is_on_trial(&self) -> bool {
        self.trial.is_some()
    }

    /// Begins a trial of the first of the numbered `forms` that could explain it, unless one is under way.
    /// Gives the number of a form that explains it with no trial.
    pub fn consider<'a>(&mut self, forms: impl Iterator<Item = (usize, &'a Form)>) -> Option<usize> {
        for (number, form) in forms {
            if form.has_complaint(&self.symptom) {
                return Some(number);
            }
            if self.trial.is_none() && self.tried.insert(number) {
                let cures = form.cures_for(&self.symptom, &self.marks);
                self.trial = (!cures.is_empty()).then_some(Trial { form: number, cures, worked: 0 });
            }
        }
        None
    }

    /// The program that its trial runs next.
    pub fn experiment(&self) -> Option<Program> {
        let next = &self.trial.as_ref()?.cures[0];
        let (mut tree, cures) = (self.tree.clone(), || self.cures.iter().chain([next]));
        cures().for_each(|cure| cure.apply_to_tree(&mut tree));
        let mut program = tree.program();
        for cure in cures() {
            let row = wrong_row(&self.outcome, program.rows);
            cure.apply_to_lines(&mut program, row);
        }
        Some(program)
    }

    /// Takes in the outcome of its experiment. Gives the number of the form, if that now explains it.
    pub fn learn(&mut self, outcome: Outcome) -> Option<usize> {
        let mut trial = self.trial.take()?;
        let cure = trial.cures.remove(0);
        if Symptom::of(&outcome).is_some() {
            let wrong = |outcome: &Outcome| outcome.verdict.mismatches.iter().map(|own| own.wrong).sum::<u64>();
            if trial.worked == 0 && wrong(&outcome) < wrong(&self.outcome) {
                self.cures.push(cure);
                self.outcome = outcome;
            }
            return None;
        }
        trial.worked += usize::from(outcome.status == Status::Pass);
        if trial.worked < CURES && !trial.cures.is_empty() {
            self.trial = Some(trial);
            return None;
        }
        (trial.worked > 0).then_some(trial.form)
    }
}
