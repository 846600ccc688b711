//! The `cts-gen` command. `commands` has a file for each subcommand; the other modules are what they share.

mod baseline;
mod bench;
mod bisect;
mod caselist;
mod catalog;
mod commands;
mod compile_only;
mod cts_notes;
mod deqp;
mod device;
mod exhaustive;
mod exit;
mod expectations;
mod groups;
mod known;
mod lists;
mod one_case;
mod patterns;
mod report;
mod results;
mod resume;
mod selection;
mod shaders;
mod shell;
mod through;
mod uses;
mod warnings;
mod wording;
mod workbench;

use clap::Parser;
use cts_gen_runner::watchdog::{self, MeteredAllocator};
use exit::{Exit, Failure};
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: MeteredAllocator = MeteredAllocator;

fn main() -> ExitCode {
    let cli = commands::Cli::parse_from(deqp::without_harmless_flags(std::env::args_os()));
    watchdog::on_runaway(|complaint| {
        let exit = Failure::with_help(complaint, "look for a loop or a recursion that does not end").report();
        std::process::exit(exit as i32)
    });
    ExitCode::from(cli.run().unwrap_or_else(Failure::report) as u8)
}

type Result<T = Exit, E = Failure> = std::result::Result<T, E>;
