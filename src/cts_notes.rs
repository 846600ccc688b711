//! Tells where a wrong value breaks Vulkan's rules but would pass the Khronos CTS. It changes no status.

use crate::catalog::Catalog;
use cts_gen_generator::Source;
use cts_gen_model::Environment;
use cts_gen_model::case::{Case, Constants, Step};
use cts_gen_model::verdict::WrongValue;
use cts_gen_runner::Readback;
use cts_gen_runner::pool::Finished;
use std::collections::HashSet;

const ACCEPTED: &str = "; the Khronos CTS accepts the actual value, though the specification does not";
const ALL_ACCEPTED: &str = ", all of which the Khronos CTS accepts";
const UNSEEN: &str = "; the Khronos CTS lets this pass, as its precision tests have no constant operands";

pub fn add(catalog: &Catalog, source: &Source, finished: &mut Finished) {
    let Finished { outcome, actual: readbacks, .. } = finished;
    if outcome.verdict.mismatches.is_empty() || readbacks.is_empty() {
        return;
    }
    let Some((case, as_cts)) = both_cases(catalog, source) else { return };
    let mut accepted_in_all = 0;
    for readback in readbacks {
        let Some(accepted) = accepted_in(readback, &case, &as_cts) else { continue };
        accepted_in_all += accepted.len() as u64;
        let mismatches = outcome.verdict.mismatches.iter_mut().filter(|mismatch| mismatch.buffer == readback.buffer);
        for value in mismatches.flat_map(|mismatch| &mut mismatch.first) {
            if accepted.contains(&value.index) {
                value.allowed += ACCEPTED;
            } else if case.plan.constants.iter().any(|constants| is_from_denormal(value, constants)) {
                value.allowed += UNSEEN;
            }
        }
    }
    let mismatches = &outcome.verdict.mismatches;
    let wrong: u64 = mismatches.iter().map(|mismatch| mismatch.wrong).sum();
    if accepted_in_all == wrong && outcome.reason == mismatches[0].to_string() {
        outcome.reason += ALL_ACCEPTED;
    }
}

/// The wrong values that the CTS accepts, by their places in the buffer. `None` if no check is about the readback.
fn accepted_in(readback: &Readback, case: &Case, as_cts: &Case) -> Option<HashSet<usize>> {
    let &Step::Check { buffer, expected } = case.plan.steps.get(readback.step)? else { return None };
    let mut accepted = HashSet::new();
    for (strict, lenient) in case.expected_in_chunks().zip(as_cts.expected_in_chunks()) {
        let (strict, lenient) = (&strict[expected], &lenient[expected]);
        let actual = strict.layout.read(&readback.bytes, strict.values.len());
        let is_accepted = |index: &usize| {
            let set = lenient.values.get(*index);
            !set.is_any() && set.contains(actual[*index]) && *index < actual.len() - strict.repeated
        };
        let skipped = strict.elements_skipped(&case.plan.buffers[buffer]) * strict.layout.element.len();
        accepted.extend(strict.wrong(&actual).into_iter().filter(is_accepted).map(|index| skipped + index));
    }
    Some(accepted)
}

/// The case by the specification and by the CTS, if it has floats and the two have the same rows.
fn both_cases(catalog: &Catalog, source: &Source) -> Option<(Case, Case)> {
    let planned = catalog.plan(source).ok()?;
    let mut fields = planned.plan.buffers.iter().flat_map(|buffer| &buffer.layout.element);
    if !fields.any(|field| field.scalar.format().is_some()) {
        return None;
    }
    let mut environment = Environment::default();
    environment.as_cts = true;
    let case = catalog.complete_in_chunks(source, &planned).ok()?;
    let as_cts = catalog.complete_in_chunks(source, &planned.judged_in(environment)).ok()?;
    let has_same_chunks = case.expected_in_chunks().len() == as_cts.expected_in_chunks().len();
    (case.data.contents == as_cts.data.contents && has_same_chunks).then_some((case, as_cts))
}

/// Whether the value's operand among these constants is a denormal, or a vector with one.
fn is_from_denormal(value: &WrongValue, constants: &Constants) -> bool {
    let Some(format) = constants.scalar.format() else { return false };
    let Some((_, shown)) = value.inputs.iter().find(|(name, _)| *name == constants.name) else { return false };
    let mut denormals = constants.values.iter().flatten().filter(|bits| format.is_denormal(**bits));
    denormals.any(|bits| shown.contains(&constants.scalar.show(*bits)))
}
