//! What happens to a case's modules before a device sees them: the tools of `--through`, then the checks on text.

use crate::Result;
use crate::device::{DEFAULT_TIMEOUT, seconds};
use crate::exit::{self, Exit, Failure};
use crate::shell::{NATIVE, Shell};
use crate::wording::{one_line, printable};
use cts_gen_generator::Error;
use cts_gen_generator::suite::Planned;
use cts_gen_model::case::Plan;
use cts_gen_model::outcome::Outcome;
use cts_gen_model::pipeline::{Module, Stage};
use cts_gen_model::{Phase, Status};
use cts_gen_runner::Tool;
use cts_gen_spirv::foreign::glsl::short_name;
use cts_gen_spirv::replace_module;
use serde::{Deserialize, Serialize};
use std::env::{self, consts::EXE_SUFFIX};
use std::io::{self, Write};
use std::path::{self, Path};
use std::time::Duration;

const STAGE: &str = "{stage}";

#[derive(clap::Args)]
#[command(next_help_heading = "Testing a tool")]
pub struct ThroughArgs {
    /// Pass each module through a tool before the checks and the device; repeat it for a chain of tools. {stage} stands
    /// for comp, vert, frag and so on
    #[arg(long, value_name = "'COMMAND {in} {out}'", value_parser = tool)]
    through: Vec<Given>,
}

#[derive(Clone)]
struct Given {
    tool: Tool,
    /// The option's value that gives this tool.
    command: String,
}

/// For the commands that have no device, and so no `--timeout` of their own.
#[derive(clap::Args)]
pub struct OfflineThroughArgs {
    #[command(flatten)]
    tools: ThroughArgs,
    /// How long a tool may take over one module [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "through")]
    timeout: Option<Duration>,
}

impl ThroughArgs {
    pub fn chain(&self, timeout: Duration) -> Chain {
        Chain { tools: self.through.iter().map(|given| given.tool.clone()).collect(), timeout }
    }

    pub fn rerun_arguments(&self) -> Vec<String> {
        self.through.iter().flat_map(|given| ["--through".to_owned(), given.command.clone()]).collect()
    }
}

impl OfflineThroughArgs {
    pub fn chain(&self) -> Chain {
        self.tools.chain(self.timeout.unwrap_or(DEFAULT_TIMEOUT))
    }
}

fn tool(text: &str) -> Result<Given, String> {
    let words = NATIVE.split(text).ok_or("a quote is not closed")?;
    let (program, arguments) = words.split_first().ok_or("the command is empty")?;
    if let Some(operator) = words.iter().find(|word| ["|", "||", "&&", ";", "<", ">"].contains(&word.as_str())) {
        return Err(format!("no shell runs the command, so `{operator}` does nothing: repeat --through, or use sh -c"));
    }
    for placeholder in [Tool::INPUT, Tool::OUTPUT] {
        if !arguments.iter().any(|argument| argument.contains(placeholder)) {
            return Err(format!("the command lacks {placeholder}, as in 'spirv-opt -O {{in}} -o {{out}}'"));
        }
    }
    if !is_installed(program) {
        return Err(format!("there is no program `{program}`"));
    }
    // `--resume` compares this text with what format 1 has stored.
    let command = if NATIVE == Shell::Posix { requoted(&words) } else { text.to_owned() };
    Ok(Given { tool: Tool { program: program.clone(), arguments: arguments.to_vec() }, command })
}

fn is_installed(program: &str) -> bool {
    let is_in =
        |folder: &Path| ["", EXE_SUFFIX].iter().any(|ending| folder.join(format!("{program}{ending}")).is_file());
    if program.contains(path::is_separator) {
        return is_in(Path::new("."));
    }
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| is_in(&folder))
}

/// A placeholder needs no quotes here, where the whole command gets its own.
fn requoted(words: &[String]) -> String {
    let quoted = |word: &String| match word.as_str() {
        Tool::INPUT | Tool::OUTPUT | STAGE => word.clone(),
        _ => Shell::Posix.quoted(word),
    };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

/// Each tool takes the output of the one before. Only the last output need be SPIR-V.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Chain {
    tools: Vec<Tool>,
    timeout: Duration,
}

/// Why a case goes no further.
pub enum Stopped {
    BadCase(Error),
    /// A tool or a check failed, which is the case's result.
    Failed(Box<Outcome>),
}

impl From<Error> for Stopped {
    fn from(error: Error) -> Self {
        Self::BadCase(error)
    }
}

impl Chain {
    pub fn is_empty(&self) -> bool {
        self.tools.is_empty()
    }

    /// Passes the modules through the tools, and then matches the case's checks. The allowed results stay the original's.
    pub fn examine(&self, planned: &mut Planned) -> Result<(), Stopped> {
        self.transform(&mut planned.plan).map_err(Stopped::Failed)?;
        verify(planned).map_err(Stopped::Failed)
    }

    pub fn transform(&self, plan: &mut Plan) -> Result<(), Box<Outcome>> {
        let Some(last) = self.tools.last() else { return Ok(()) };
        for index in 0..plan.modules.len() {
            let module = &plan.modules[index];
            let which = module.label.as_ref().map_or(String::new(), |label| format!(" (the {label} module)"));
            let output =
                self.for_stage(module.stage).try_fold(module.bytes(), |bytes, tool| tool.apply(&bytes, self.timeout));
            let output = output.map_err(|failure| {
                let mut outcome = failed(&plan.name, Phase::Tool, failure.status, failure.reason + &which, failure.log);
                outcome.signal = failure.signal;
                outcome
            })?;
            replace_module(plan, index, &output).map_err(|complaint| {
                let (first, rest) = complaint.split_once('\n').unwrap_or((&complaint, ""));
                let reason = format!("the output of {} {first}{which}", last.program);
                failed(&plan.name, Phase::Tool, Status::Fail, reason, rest.to_owned())
            })?;
        }
        Ok(())
    }

    fn for_stage(&self, stage: Stage) -> impl Iterator<Item = Tool> {
        let filled = move |argument: &String| argument.replace(STAGE, short_name(stage));
        self.tools
            .iter()
            .map(move |tool| Tool { arguments: tool.arguments.iter().map(filled).collect(), ..tool.clone() })
    }

    /// Runs the tools again, as far as they get, and leaves the files of each in a folder such as `comp.1` in `folder`.
    pub fn keep_files(&self, plan: &Plan, folder: &Path) -> Result<()> {
        if !self.is_empty() && folder.exists() {
            std::fs::remove_dir_all(folder).map_err(Failure::writing(folder))?;
        }
        for (index, module) in plan.modules.iter().enumerate() {
            let stage = short_name(module.stage);
            let is_shared = plan.modules.iter().filter(|other| other.stage == module.stage).count() > 1;
            let stem = if is_shared { format!("{stage}{index}") } else { stage.into() };
            let apply = |bytes: Vec<u8>, (tool, number): (Tool, u32)| {
                tool.apply_keeping(Some(&folder.join(format!("{stem}.{number}"))), &bytes, self.timeout).ok()
            };
            self.for_stage(module.stage).zip(1..).try_fold(module.bytes(), apply);
        }
        Ok(())
    }

    /// For a failure's files: the modules that the device got, if the tools give any, and the original beside them.
    pub fn transform_for_report(&self, plan: &mut Plan) {
        let mut transformed = plan.clone();
        if !self.tools.is_empty() && !plan.modules.is_empty() && self.transform(&mut transformed).is_ok() {
            let original = |module: &Module| module.clone().labelled("original");
            transformed.modules.extend(plan.modules.first().map(original));
            *plan = transformed;
        }
    }
}

pub fn verify(planned: &Planned) -> Result<(), Box<Outcome>> {
    planned.verify_checks().map_err(|error| {
        let (reason, log) = (error.cause().to_owned(), exit::render(&error, false));
        Box::new(failed(&planned.plan.name, Phase::Text, Status::Fail, reason, log))
    })
}

fn failed(name: &str, phase: Phase, status: Status, reason: String, log: String) -> Outcome {
    Outcome::new(name, status, reason).in_phase(phase).with_log(log)
}

/// Ends a command that runs no device: prints the failures, and gives the errors.
pub fn conclude(stopped: impl IntoIterator<Item = Stopped>) -> Result {
    let (mut errors, mut exit) = (Vec::new(), Exit::Success);
    for one in stopped {
        match one {
            Stopped::BadCase(error) => errors.push(error),
            Stopped::Failed(outcome) => {
                let mut out = io::stdout().lock();
                writeln!(out, "{} {}: {}", outcome.status, outcome.name, one_line(&outcome.reason))?;
                printable(&outcome.log).trim_end().lines().try_for_each(|line| writeln!(out, "    | {line}"))?;
                exit = Exit::UnexpectedResults;
            }
        }
    }
    if errors.is_empty() { Ok(exit) } else { Err(Failure::from(errors)) }
}
