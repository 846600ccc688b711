//! Which of a case's modules its results depend on.

use cts_gen_model::case::{Plan, Step};
use cts_gen_model::pipeline::Module;

/// Whether the evaluator runs the stages in turn. The stages that only carry a row's point are no part of a case.
pub fn is_drawn(plan: &Plan) -> bool {
    let has_state = plan.pipelines.first().is_some_and(|pipeline| pipeline.graphics.is_some());
    has_state && matches!(plan.steps.first(), Some(Step::DrawVertices { .. } | Step::DrawMeshTasks { .. }))
}

/// The module under test comes first.
pub fn judged(plan: &Plan) -> impl Iterator<Item = &Module> {
    plan.tested().into_iter().chain(plan.modules.iter().skip(1).filter(|_| is_drawn(plan)))
}
