//! Where programs are judged and run.

use crate::Program;
use cts_gen_model::case::Case;
use cts_gen_model::outcome::Outcome;

pub trait Bench {
    /// The program with its allowed results, or why it is invalid, undefined or checks nothing.
    fn build(&self, program: &Program) -> Result<Case, String>;

    /// An outcome for each program, in order. `None` tells the caller to stop.
    fn run(&mut self, programs: &[Program]) -> Option<Vec<Outcome>>;

    /// How many programs can run at once.
    fn workers(&self) -> usize;
}
