//! The evaluator's tests, in one binary so that they link once.

mod integer;
mod program;
mod values;
