//! Finds out by experiment what a reduced failure needs, and how that is edited out of any other program.

mod cures;
mod marks;
mod variants;

pub use cures::Cure;
pub use marks::Marks;

use crate::Program;
use crate::bench::Bench;
use crate::symptom::{Symptom, wrong_row};
use cts_gen_model::Status;
use cts_gen_model::complaint::complaint;
use cts_gen_model::outcome::Outcome;
use marks::{COUNTER, Need, Shape};
use std::collections::BTreeSet;
use std::fmt;

/// A program with more instructions than this is too poorly reduced for its variants to be worth their time.
const MOST_VARIED: usize = 16;
/// An instruction is beside the point if this many others fail in its place, and they are one in this many.
const MANY: usize = 3;

/// One way in which a bug shows.
#[derive(Clone, Debug, PartialEq)]
pub struct Form {
    symptom: Symptom,
    needs: Vec<Need>,
    shapes: BTreeSet<Shape>,
    /// Each makes it pass.
    cures: Vec<Cure>,
    users: Option<Users>,
    /// What the driver said as it crashed, such as an assertion.
    last_words: Option<String>,
}

/// Of a value that is right for some instructions and wrong for others, as one that is extended wrongly is.
#[derive(Clone, Debug, PartialEq)]
struct Users {
    width: u32,
    failing: BTreeSet<&'static str>,
}

struct Lab<'a, B> {
    bench: &'a mut B,
    symptom: Symptom,
}

impl<B: Bench> Lab<'_, B> {
    /// Whether it still fails in the same way. `None` if it could not be judged.
    fn fails(&self, outcome: &Outcome) -> Option<bool> {
        match Symptom::of(outcome) {
            Some(symptom) => (symptom == self.symptom).then_some(true),
            None => (outcome.status == Status::Pass).then_some(false),
        }
    }

    fn fail(&mut self, programs: &[Program]) -> Vec<Option<bool>> {
        let outcomes = self.bench.run(programs);
        outcomes.map_or_else(|| vec![None; programs.len()], |all| all.iter().map(|one| self.fails(one)).collect())
    }

    /// If one value goes wrong for several of its users: the program that ends with the first of them.
    fn shortened(&mut self, program: &Program) -> Option<(Program, Option<Users>)> {
        let all = Marks::of(program).operations.into_iter().filter(|(operation, _)| operation.family != COUNTER);
        let mut places: Vec<usize> = all.flat_map(|(_, places)| places).collect();
        places.sort_unstable();
        places.pop();
        places.into_iter().find_map(|at| {
            let (names, variants): (Vec<&str>, Vec<Program>) = variants::with_users(program, at).into_iter().unzip();
            let verdicts = self.fail(&variants);
            let failing: Vec<usize> = (0..names.len()).filter(|user| verdicts[*user] == Some(true)).collect();
            let width = program.code[at].value_type()?.scalar.width().max(16);
            let users = Users { width, failing: failing.iter().map(|user| names[*user]).collect() };
            let users = verdicts.contains(&Some(false)).then_some(users);
            (failing.len() > 1).then(|| (variants[failing[0]].clone(), users))
        })
    }

    /// The families that fail in the place of the instruction. `None` if many do, and it is an ordinary one.
    fn families(&mut self, program: &Program, at: usize) -> Option<BTreeSet<String>> {
        let (families, mut variants): (Vec<String>, Vec<Program>) =
            variants::with_stand_ins(program, at).into_iter().unzip();
        variants.push(program.clone());
        let outcomes = self.bench.run(&variants).unwrap_or_default();
        let actual = |outcome: &Outcome| Some(outcome.verdict.mismatches.first()?.first.first()?.actual.clone());
        let [mut judged, mut failing, mut alike] = <[BTreeSet<String>; 3]>::default();
        for (family, outcome) in families.into_iter().zip(&outcomes) {
            let fails = self.fails(outcome);
            judged.extend(fails.map(|_| family.clone()));
            if fails == Some(true) {
                alike.extend((actual(outcome) == outcomes.last().and_then(actual)).then(|| family.clone()));
                failing.insert(family);
            }
        }
        if failing.len() >= MANY && MANY * failing.len() >= judged.len() {
            return (!variants::is_ordinary(&program.code[at])).then_some(failing);
        }
        // One that gives another wrong value may have a bug of its own.
        Some(alike)
    }

    /// The shapes that matter, and their cures. The reducer has already tried to do without those of trees.
    fn shapes(&mut self, program: &Program, row: usize, mut shapes: BTreeSet<Shape>) -> (BTreeSet<Shape>, Vec<Cure>) {
        // Even a lone invocation has idle lanes beside it.
        shapes.insert(Shape::Neighbours);
        if shapes.contains(&Shape::Loop) {
            shapes.retain(|shape| ![Shape::Selection, Shape::Switch].contains(shape));
        }
        // A compiler makes phis of variables that are not composites.
        if !shapes.contains(&Shape::Composite) {
            shapes.retain(|shape| !matches!(shape, Shape::Class(class) if class == "Function" || class == "Private"));
        }
        let all = shapes.iter().cloned().map(Cure::Without).filter(Cure::has_edit);
        let (on_lines, on_trees): (Vec<Cure>, Vec<Cure>) = all.partition(Cure::is_on_lines);
        let working = self.working(program, row, on_lines.clone());
        let idle: Vec<Cure> = on_lines.into_iter().filter(|cure| !working.contains(cure)).collect();
        shapes.retain(|shape| !idle.contains(&Cure::Without(shape.clone())));
        (shapes, [working, on_trees].concat())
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

impl Form {
    /// `None` if `outcome`, which is that of the reduced `program`, is no failure.
    pub fn examine(program: &Program, outcome: &Outcome, bench: &mut impl Bench) -> Option<Self> {
        let mut lab = Lab { bench, symptom: Symptom::of(outcome)? };
        let (is_small, row) = (program.instructions() <= MOST_VARIED, wrong_row(outcome, program.rows));
        let program = Program { keeps_interface: false, ..program.clone() };
        let (program, users) = is_small.then(|| lab.shortened(&program)).flatten().unwrap_or((program, None));
        let last_words = complaint(outcome).filter(|_| outcome.signal.is_some());
        let marks = Marks::of(&program);
        let is_apart = !marks.shares(&program);
        let Marks { operations, shapes } = marks;
        let (mut shapes, mut cures) = lab.shapes(&program, row, shapes);
        // To invocations that share nothing the size of a workgroup cannot matter. The rest only lets that bug show.
        if is_apart && shapes.contains(&Shape::LargeWorkgroup) {
            shapes.retain(|shape| matches!(shape, Shape::LargeWorkgroup | Shape::Graphics));
            let cures = shapes.iter().cloned().map(Cure::Without).collect();
            return Some(Self { symptom: lab.symptom, needs: Vec::new(), shapes, cures, users: None, last_words });
        }
        // In a bug of control flow, arithmetic only carries the wrong value along.
        let has_flow = [Shape::Loop, Shape::Switch, Shape::Call].iter().any(|shape| shapes.contains(shape));
        let is_divergent = has_flow && shapes.contains(&Shape::Neighbours);
        let mut needs = Vec::new();
        for (operation, mut places) in operations {
            places.retain(|at| program.code[*at].result != variants::USER);
            let Some(&at) = places.last() else { continue };
            let (is_counter, is_ordinary) = (operation.family == COUNTER, variants::is_ordinary(&program.code[at]));
            let is_carrier = has_flow && !is_counter && is_ordinary;
            if is_carrier || is_counter && is_divergent {
                continue;
            }
            // With another opcode, a loop might not end.
            let is_varied = is_small && !is_counter;
            let others = if is_varied { lab.families(&program, at) } else { Some(BTreeSet::new()) };
            let Some(mut families) = others else { continue };
            families.insert(operation.family.clone());
            let need = Need { operation, families, is_ordinary };
            let own = [Cure::VeilResult, Cure::VeilConstants, Cure::Remove].map(|cure| cure(need.clone()));
            let own = lab.working(&program, row, own.into());
            if !own.is_empty() || program.code[at].value_type().is_none() {
                needs.push(need);
                cures.extend(own);
            }
        }
        Some(Self { symptom: lab.symptom, needs, shapes, cures, users, last_words })
    }

    /// Whether `symptom` is the very complaint that it draws, so that no experiment is needed.
    pub(crate) fn has_complaint(&self, symptom: &Symptom) -> bool {
        matches!(symptom, Symptom::Complaint(_)) && *symptom == self.symptom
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

    /// Whether the two are one bug. They draw the same complaint, or need the same at any width, or one needs a part of
    /// what the other does, or each has a value that goes wrong for the same few users.
    pub fn is_like(&self, other: &Self) -> bool {
        if self.has_complaint(&other.symptom) || self.last_words.is_some() && self.last_words == other.last_words {
            return true;
        }
        let is_same = self.is_within(other, false) && other.is_within(self, false);
        let is_part = |one: &Self, two: &Self| one.is_telling() && one.is_within(two, true);
        let has_same_users = self.users.is_some() && self.users == other.users && self.shapes == other.shapes;
        self.symptom == other.symptom && (is_same || is_part(self, other) || is_part(other, self) || has_same_users)
    }

    fn is_within(&self, other: &Self, at_its_width: bool) -> bool {
        let meets = |own: &Need, theirs: &Need| {
            let has_width = !at_its_width || !own.is_ordinary || own.operation.width == theirs.operation.width;
            has_width && !own.families.is_disjoint(&theirs.families)
        };
        let is_met = |own: &Need| other.needs.iter().any(|theirs| meets(own, theirs));
        self.shapes.is_subset(&other.shapes) && self.needs.iter().all(is_met)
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
        let need = |need @ Need { operation, families, .. }: &Need| {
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
