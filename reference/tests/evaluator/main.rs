//! The evaluator's tests, in one binary so that they link once.

mod atomic;
mod bounds;
mod composite;
mod control_flow;
mod controls;
mod float;
mod inherited;
mod integer;
mod interface;
mod memory;
mod precise;
mod program;
mod specialization;
mod values;
