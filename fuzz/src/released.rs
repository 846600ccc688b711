//! The names of release 0.1, over the successors of their types.

use crate::generate::Programs;
use crate::{Features, Program, Totals, bench, campaign, finding};
use cts_gen_model::{Case, DeviceInfo, Outcome, case, outcome};
use std::time::Duration;

/// Where programs are judged and run.
pub trait Bench {
    /// The program with its allowed results, or why it is invalid, undefined or checks nothing.
    fn build(&self, program: &Program) -> Result<Case, String>;

    /// An outcome for each program, in order. `None` tells the caller to stop.
    fn run(&mut self, programs: &[Program]) -> Option<Vec<Outcome>>;

    /// How many programs can run at once.
    fn workers(&self) -> usize;
}

struct Adapter<'a, B>(&'a mut B);

impl<B: Bench> bench::Bench for Adapter<'_, B> {
    fn build(&self, program: &Program) -> Result<case::Case, String> {
        self.0.build(program).map(Into::into)
    }

    fn run(&mut self, programs: &[Program]) -> Option<Vec<outcome::Outcome>> {
        Some(self.0.run(programs)?.into_iter().map(Into::into).collect())
    }

    fn workers(&self) -> usize {
        self.0.workers()
    }
}

/// A reduced program that a driver gets wrong.
#[derive(Clone, Debug)]
pub struct Finding {
    pub program: Program,
    pub outcome: Outcome,
    /// The instructions and rows that it had at first.
    pub reduced_from: (usize, usize),
}

impl Finding {
    fn of(finding::Finding { program, outcome, reduced_from }: finding::Finding) -> Self {
        Self { program, outcome: outcome.into(), reduced_from }
    }

    fn successor(&self) -> finding::Finding {
        let Self { program, outcome, reduced_from } = self.clone();
        finding::Finding { program, outcome: outcome.into(), reduced_from }
    }

    /// The first wrong value with its inputs, or else how the driver failed.
    pub fn summary(&self) -> Vec<String> {
        self.successor().summary()
    }

    /// Markdown for a driver's bug tracker. `case` is the program's, and `commands` show the failure again.
    pub fn report(&self, case: &Case, device: &DeviceInfo, commands: &[String]) -> String {
        self.successor().report(&case.clone().into(), device, commands)
    }
}

/// Program `number` of `seed`: a compute shader of a few expressions.
pub fn generate(features: &Features, seed: u64, number: u64) -> Program {
    Programs::of_expressions(features.clone(), seed).get(number).program()
}

/// The case's module under test with its inputs spelt out, or why the evaluator cannot judge that.
pub fn lift(case: &Case, bench: &impl Bench) -> Result<Program, String> {
    crate::lift::lift(&case.clone().into(), |program| bench.build(program).map(Into::into))
}

/// `None` if the program does not fail. If the bench stops, it is the smallest program so far.
pub fn reduce(program: Program, bench: &mut impl Bench) -> Option<Finding> {
    crate::reduce::reduce(program, &mut Adapter(bench)).map(Finding::of)
}

pub enum News<'a> {
    Progress(&'a Totals),
    Found(&'a Finding),
    Refused(&'a Program, &'a Outcome),
}

/// Runs random programs, reduces those that fail, and groups the findings.
pub struct Campaign<'a, B> {
    bench: &'a mut B,
    tell: &'a mut dyn FnMut(&B, News),
}

impl<'a, B: Bench> Campaign<'a, B> {
    pub fn new(bench: &'a mut B, tell: &'a mut dyn FnMut(&B, News)) -> Self {
        Self { bench, tell }
    }

    /// Tries the programs of `seed` with these `numbers`, until they or the `time` run out or the bench stops.
    pub fn run(
        self,
        features: &Features,
        seed: u64,
        numbers: impl Iterator<Item = u64>,
        time: Option<Duration>,
    ) -> Totals {
        let Self { bench, tell } = self;
        let mut tell = |Adapter(bench): &Adapter<B>, news: campaign::News| match news {
            campaign::News::Progress(totals) => tell(bench, News::Progress(totals)),
            campaign::News::Found(finding, _) => tell(bench, News::Found(&Finding::of(finding.clone()))),
            campaign::News::Refused(program, outcome) => tell(bench, News::Refused(program, &outcome.clone().into())),
        };
        let programs = Programs::of_expressions(features.clone(), seed);
        campaign::Campaign::new(&mut Adapter(bench), &mut tell).run(&programs, numbers, time).0
    }
}
