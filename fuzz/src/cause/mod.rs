//! Finds out by experiment what a reduced failure needs, and how that is edited out of any other program.

mod cures;
mod marks;
mod variants;

pub use cures::Cure;
pub use marks::Marks;

use crate::Program;
use crate::bench::Bench;
use crate::symptom::Symptom;
use cts_gen_model::Status;
use cts_gen_model::outcome::Outcome;
use marks::{COUNTER, Need, Shape};
use std::collections::BTreeSet;
use std::fmt;

/// A program with more instructions than this is too poorly reduced for its variants to be worth their time.
const MOST_VARIED: usize = 16;

/// One way in which a bug shows.
#[derive(Clone, Debug, PartialEq)]
pub struct Form {
    symptom: Symptom,
    needs: Vec<Need>,
    shapes: BTreeSet<Shape>,
    /// Each makes it pass.
    cures: Vec<Cure>,
}

struct Lab<'a, B> {
    bench: &'a mut B,
    symptom: Symptom,
}

impl<B: Bench> Lab<'_, B> {
    /// Whether each still fails in the same way. `None` for one that could not be judged.
    fn fail(&mut self, programs: &[Program]) -> Vec<Option<bool>> {
        let verdict = |outcome: &Outcome| match Symptom::of(outcome) {
            Some(symptom) => (symptom == self.symptom).then_some(true),
            None => (outcome.status == Status::Pass).then_some(false),
        };
        let outcomes = self.bench.run(programs);
        outcomes.map_or_else(|| vec![None; programs.len()], |all| all.iter().map(verdict).collect())
    }

    /// If one value goes wrong whatever uses it, the program that ends with the first such use.
    fn shortened(&mut self, program: &Program) -> Option<Program> {
        let all = Marks::of(program).operations.into_iter().filter(|(operation, _)| operation.family != COUNTER);
        let mut places: Vec<usize> = all.flat_map(|(_, places)| places).collect();
        places.sort_unstable();
        places.pop();
        places.into_iter().find_map(|at| {
            let variants = variants::with_users(program, at);
            let verdicts = self.fail(&variants);
            let mut failing = variants.into_iter().zip(verdicts).filter(|(_, fails)| *fails == Some(true));
            failing.next().zip(failing.next()).map(|((first, _), _)| first)
        })
    }

    /// The families that fail in the place of the instruction. `None` if most do, and it is an ordinary one.
    fn families(&mut self, program: &Program, at: usize) -> Option<BTreeSet<String>> {
        let (families, variants): (Vec<String>, Vec<Program>) =
            variants::with_stand_ins(program, at).into_iter().unzip();
        let (mut judged, mut failing) = (BTreeSet::new(), BTreeSet::new());
        for (family, fails) in families.into_iter().zip(self.fail(&variants)) {
            judged.extend(fails.map(|_| family.clone()));
            failing.extend(fails.filter(|fails| *fails).map(|_| family));
        }
        let is_any = !failing.is_empty() && 3 * failing.len() >= judged.len();
        (!is_any || !variants::is_ordinary(&program.code[at])).then_some(failing)
    }

    /// Those of `cures` that make the program pass.
    fn working(&mut self, program: &Program, row: usize, mut cures: Vec<Cure>) -> Vec<Cure> {
        let cured = |cure: &Cure| {
            let mut cured = program.clone();
            cure.apply_to_lines(&mut cured, row);
            cured
        };
        let mut verdicts = self.fail(&cures.iter().map(cured).collect::<Vec<_>>()).into_iter();
        cures.retain(|_| verdicts.next() == Some(Some(false)));
        cures
    }
}

/// The first row that has a wrong value, or else the first of all.
pub fn wrong_row(outcome: &Outcome, rows: usize) -> usize {
    let wrong = outcome.verdict.mismatches.iter().flat_map(|mismatch| &mismatch.first);
    wrong.filter_map(|value| value.element).next().unwrap_or(0) % rows.max(1)
}

impl Form {
    /// `None` if `outcome`, which is that of the reduced `program`, is no failure.
    pub fn examine(program: &Program, outcome: &Outcome, bench: &mut impl Bench) -> Option<Self> {
        let mut lab = Lab { bench, symptom: Symptom::of(outcome)? };
        let (is_small, row) = (program.instructions() <= MOST_VARIED, wrong_row(outcome, program.rows));
        let mut program = Program { keeps_interface: false, ..program.clone() };
        if let Some(shorter) = is_small.then(|| lab.shortened(&program)).flatten() {
            program = shorter;
        }
        let Marks { operations, mut shapes } = Marks::of(&program);
        let (mut needs, mut cures) = (Vec::new(), Vec::new());
        for (operation, mut places) in operations {
            places.retain(|at| program.code[*at].result != variants::USER);
            let Some(&at) = places.last() else { continue };
            // With another opcode, a loop might not end.
            let is_varied = is_small && operation.family != COUNTER;
            let others = if is_varied { lab.families(&program, at) } else { Some(BTreeSet::new()) };
            let Some(mut families) = others else { continue };
            families.insert(operation.family.clone());
            let need = Need { operation, families };
            let own = [Cure::VeilResult, Cure::VeilConstants, Cure::Remove].map(|cure| cure(need.clone()));
            let own = lab.working(&program, row, own.into());
            if !own.is_empty() || program.code[at].value_type().is_none() {
                needs.push(need);
                cures.extend(own);
            }
        }
        // Every loop has a branch. The reducer has already tried to do without the shapes of trees.
        if shapes.contains(&Shape::Loop) {
            shapes.remove(&Shape::Selection);
        }
        let (on_lines, on_trees): (Vec<Cure>, Vec<Cure>) =
            shapes.iter().cloned().map(Cure::Without).partition(Cure::is_on_lines);
        let working = lab.working(&program, row, on_lines.clone());
        shapes.retain(|shape| {
            let cure = Cure::Without(shape.clone());
            !on_lines.contains(&cure) || working.contains(&cure)
        });
        let has_edit = |cure: &Cure| {
            !matches!(cure, Cure::Without(Shape::Loop | Shape::Switch | Shape::Selection | Shape::Barrier))
        };
        cures.extend(working.into_iter().chain(on_trees.into_iter().filter(has_edit)));
        Some(Self { symptom: lab.symptom, needs, shapes, cures })
    }

    /// The edits to try on a program that fails with `symptom`, the gentlest first. None, unless it has all that this
    /// form needs.
    pub(crate) fn cures_for(&self, symptom: &Symptom, marks: &Marks) -> Vec<Cure> {
        let has_all = self.needs.iter().all(|need| !marks.places(need).is_empty());
        if *symptom != self.symptom || !has_all || !self.shapes.is_subset(&marks.shapes) {
            return Vec::new();
        }
        let mut cures = self.cures.clone();
        cures.sort_by_key(|cure| (matches!(cure, Cure::Remove(_)), cure.reach(marks), cure.clone()));
        cures
    }

    /// Whether the two are one bug: they need the same at any width, or one needs a part of what the other does.
    pub fn is_like(&self, other: &Self) -> bool {
        let is_within = |one: &Self, two: &Self, has_width: bool| {
            let meets = |own: &Need, theirs: &Need| {
                !own.families.is_disjoint(&theirs.families)
                    && (!has_width || own.operation.width == theirs.operation.width)
            };
            one.shapes.is_subset(&two.shapes)
                && one.needs.iter().all(|own| two.needs.iter().any(|theirs| meets(own, theirs)))
        };
        let is_part = |one: &Self, two: &Self| one.is_telling() && is_within(one, two, true);
        self.symptom == other.symptom
            && (is_within(self, other, false) && is_within(other, self, false)
                || is_part(self, other)
                || is_part(other, self))
    }

    /// Whether it needs anything but what most programs have.
    fn is_telling(&self) -> bool {
        let is_common = |shape: &&Shape| matches!(shape, Shape::Neighbours | Shape::Graphics | Shape::Selection);
        !self.needs.is_empty() || self.shapes.len() > 1 && self.shapes.iter().any(|shape| !is_common(&shape))
    }
}

/// What it needs, such as `SNegate of 8 or 16 bits`.
impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let need = |need @ Need { operation, families }: &Need| {
            let bits = match operation.width {
                _ if operation.family == COUNTER => String::new(),
                16 => " of 8 or 16 bits".into(),
                width => format!(" of {width} bits"),
            };
            let has_constant = self.cures.contains(&Cure::VeilConstants(need.clone()));
            let others = if families.len() > 1 { " or its like" } else { "" };
            format!("{}{others}{bits}{}", operation.family, if has_constant { " with a constant" } else { "" })
        };
        let all: Vec<String> = self.needs.iter().map(need).chain(self.shapes.iter().map(Shape::to_string)).collect();
        f.write_str(&if all.is_empty() { "loads and stores".into() } else { all.join(", ") })
    }
}
