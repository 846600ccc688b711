//! `--compile-only`: what a driver is given, and how results that checked no value are told from others.

use cts_gen_model::Status;
use cts_gen_model::case::{Case, Data, Plan};
use cts_gen_model::outcome::Outcome;
use cts_gen_runner::pool::ONLY_COMPILED;

pub const FLAG: &str = "--compile-only";
/// In each report. As a comment, it also marks a baseline that holds no failure but a compiler's.
pub const CAVEAT: &str = "--compile-only: nothing was executed, and no value was checked";

/// A script's buffers have no fixed size. Every device takes this many bytes of push constants.
const LEAST_PUSHED: usize = 128;

/// The plan's pipelines, with no steps and no inputs, so that the evaluator need not know its instructions.
pub fn unexecuted(mut plan: Plan) -> Case {
    plan.steps.clear();
    let mut contents = vec![Vec::new(); plan.buffers.len()];
    for buffer in plan.pipelines.iter().filter_map(|pipeline| pipeline.push_constants) {
        contents[buffer] = vec![0; plan.buffers[buffer].layout.size(1).max(LEAST_PUSHED)];
    }
    Case::new(plan, Data::new(contents, Vec::new()))
}

/// Whether it passed with nothing executed.
pub fn is_only_compiled(outcome: &Outcome) -> bool {
    outcome.observed() == Status::Pass && outcome.reason == ONLY_COMPILED
}

/// Whether a baseline with this line is for such runs. In any other, an entry may stand for wrong values.
pub fn marks_baseline(line: &str) -> bool {
    // A spreadsheet quotes a comment that holds a comma.
    let comment = line.trim().trim_start_matches('"').strip_prefix('#');
    comment.is_some_and(|comment| comment.trim().to_ascii_lowercase().starts_with(FLAG))
}
