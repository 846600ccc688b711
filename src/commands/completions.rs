use crate::Result;
use crate::exit::Exit;
use clap::CommandFactory;
use std::io::{self, Write};

#[derive(clap::Args)]
pub struct Args {
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

pub fn run(args: &Args) -> Result {
    // clap_complete panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Cli::command(), "cts-gen", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Exit::Success)
}
