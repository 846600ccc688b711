//! Tests of the `cts-gen` binary, with real processes on lavapipe. They are one crate so that they link once.

mod amber;
mod bench;
mod commands;
mod conventions;
mod deqp;
mod durability;
mod exhaustive;
mod floats;
mod format_1;
mod fuzz;
mod isolation;
mod observed;
mod programs;
mod recovery;
mod relay;
mod reports;
mod resume;
mod shaders;
mod strict;
mod subgroups;
mod suite;
mod support;
mod tools;
mod unrunnable;
