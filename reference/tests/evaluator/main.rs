//! The evaluator's tests, in one binary so that they link once.

mod atomic;
mod bounds;
mod built_in;
mod composite;
mod control_flow;
mod controls;
mod cts;
mod division;
mod float;
mod inherited;
mod integer;
mod long_programs;
mod memory;
mod precise;
mod program;
mod relaxed;
mod replay;
mod rewriting;
mod special;
mod specialization;
mod table;
mod values;
