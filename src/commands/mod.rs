//! The command line. Each subcommand has a file with its `Args` and its `run`.

mod audit;
mod baseline;
mod bench;
mod check;
mod completions;
mod coverage;
mod devices;
mod diff;
mod emit;
mod fuzz;
mod list;
mod man;
mod reduce;
mod run;
mod schema;
mod show;
mod worker;

use crate::Result;

/// Generates SPIR-V test cases for Vulkan drivers, runs them and judges the results.
#[derive(clap::Parser)]
#[command(name = "cts-gen", version, max_term_width = 120, after_help = EXIT_CODES)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXIT_CODES: &str =
    "Exit codes: 0 nothing unexpected, 1 unexpected results, 2 bad input or usage, 3 no usable device.";

#[derive(clap::Subcommand)]
enum Command {
    /// Print the names of cases, one a line
    List(list::Args),
    /// Print a case's source location, requirements and assembly
    Show(show::Args),
    /// Write each case to files: its modules and description, an Amber script or a case file
    Emit(emit::Args),
    /// Build every case without writing anything, and report every error
    Check(check::Args),
    /// List the Vulkan devices, and what each lacks for the suite
    Devices(devices::Args),
    /// Run cases on a Vulkan device and judge the results
    Run(Box<run::Args>),
    /// Plant compiler faults in each case's module, and list those that the case would miss
    Audit(audit::Args),
    /// Tabulate the opcodes, types, operand sources, stages and shapes of programs that the cases cover
    Coverage(coverage::Args),
    /// Time the driver's shader compiler on each case
    Bench(bench::Args),
    /// Run random programs on a Vulkan device, and reduce those that it gets wrong
    Fuzz(fuzz::Args),
    /// Shrink a failing case, and write a bug report for it
    Reduce(reduce::Args),
    /// Compare two result folders
    Diff(diff::Args),
    /// Update a baseline from the results of a run, and keep its comments
    Baseline(baseline::Args),
    /// Print the JSON Schema of case files, for editors
    Schema,
    /// Print a completion script for a shell
    Completions(completions::Args),
    /// Write the manual pages
    Man(man::Args),
    #[command(hide = true)]
    Worker,
}

impl Cli {
    pub fn run(self) -> Result {
        match self.command {
            Command::List(args) => list::run(&args),
            Command::Show(args) => show::run(&args),
            Command::Emit(args) => emit::run(&args),
            Command::Check(args) => check::run(&args),
            Command::Devices(args) => devices::run(&args),
            Command::Run(args) => run::run(&args),
            Command::Audit(args) => audit::run(&args),
            Command::Coverage(args) => coverage::run(&args),
            Command::Bench(args) => bench::run(&args),
            Command::Fuzz(args) => fuzz::run(&args),
            Command::Reduce(args) => reduce::run(&args),
            Command::Diff(args) => diff::run(&args),
            Command::Baseline(args) => baseline::run(&args),
            Command::Schema => schema::run(),
            Command::Completions(args) => completions::run(&args),
            Command::Man(args) => man::run(&args),
            Command::Worker => worker::run(),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_options_are_consistent() {
        <super::Cli as clap::CommandFactory>::command().debug_assert();
    }
}
