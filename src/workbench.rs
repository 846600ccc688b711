//! Runs the programs of `fuzz` and `reduce` through the ordinary pool, and saves what they find.

use crate::catalog::{self, Catalog, Job};
use crate::device::{self, DeviceArgs};
use crate::exit::{Exit, Failure};
use crate::shell::NATIVE;
use crate::through::{Chain, ThroughArgs};
use crate::wording::{count, printable};
use crate::{Result, shaders, warnings};
use cts_gen_fuzz::Program;
use cts_gen_fuzz::bench::Bench;
use cts_gen_fuzz::finding::Finding;
use cts_gen_generator::Source;
use cts_gen_model::case::Case;
use cts_gen_model::outcome::Outcome;
use cts_gen_model::{DeviceInfo, Phase};
use cts_gen_runner::Unusable;
use cts_gen_runner::pool::{Event, Pool};
use rayon::prelude::*;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub struct PoolBench {
    pool: Pool<Catalog>,
    interrupted: Arc<AtomicBool>,
    broken: Option<Unusable>,
    through: Chain,
    rerun_arguments: Vec<String>,
}

impl PoolBench {
    /// Also gives the catalog back, which then has the tools.
    pub fn open(catalog: Catalog, device: &DeviceArgs, tools: &ThroughArgs) -> Result<(Self, Arc<Catalog>)> {
        let options = device.pool_options();
        let through = tools.chain(options.timeout);
        let catalog = Arc::new(catalog.for_device(device, tools));
        let pool = Pool::start(catalog.clone(), options.clone()).ready()?;
        let interrupted = device::stop_on_interrupt(&options);
        let rerun_arguments = [device.rerun_arguments(), tools.rerun_arguments()].concat();
        Ok((Self { pool, interrupted, broken: None, through, rerun_arguments }, catalog))
    }

    pub fn device(&self) -> &DeviceInfo {
        self.pool.device()
    }

    /// `None` once the run is interrupted or the device is gone.
    fn run_jobs(&mut self, jobs: &[Job]) -> Option<Vec<Outcome>> {
        let mut outcomes = vec![None; jobs.len()];
        if self.broken.is_none() {
            let record = |event| {
                if let Event::Finished(job, finished) = event {
                    outcomes[job] = Some(finished.outcome);
                }
                ControlFlow::Continue(())
            };
            // A GPU that one program brings down takes the programs beside it along.
            let is_shared = self.pool.device().kind != "cpu" && jobs.len() > 1;
            let doubt = |outcome: &Outcome| is_shared && outcome.phase == Some(Phase::Execute);
            self.broken = self.pool.run(jobs, doubt, record).err();
        }
        let is_stopped = self.broken.is_some() || self.interrupted.load(Ordering::Relaxed);
        outcomes.into_iter().collect::<Option<_>>().filter(|_| !is_stopped)
    }

    /// Its outcome, and the case with the inputs that gave that. `None` once the run is interrupted.
    pub fn run_case(&mut self, catalog: &Catalog, source: &Source) -> Result<Option<(Source, Outcome)>> {
        Ok(shaders::run_one(catalog, &mut self.pool, source)?.map(|(source, finished)| (source, finished.outcome)))
    }

    /// Ends the work as an interrupt would.
    pub fn stop(&self) {
        self.interrupted.store(true, Ordering::Relaxed);
    }

    /// `exit`, unless the work was cut short.
    pub fn close(mut self, exit: Exit) -> Result {
        warnings::print(self.pool.close().iter().map(|words| warnings::of_driver(words)).collect());
        match self.broken {
            Some(unusable) => Err(unusable.into()),
            None if self.interrupted.load(Ordering::Relaxed) => Ok(Exit::Interrupted),
            None => Ok(exit),
        }
    }

    /// Writes the finding's case, Amber script and bug report, and gives the text that tells of them.
    pub fn save(&self, finding: &Finding, folder: &Path) -> Result<String> {
        let (program, name) = (&finding.program, &finding.program.name);
        let case = self.build(program).map_err(Failure::new)?;
        let mut files = vec![write(folder, name, "yaml", &program.to_yaml())?];
        let words = ["cts-gen", "run", &format!("{name}.yaml")].map(String::from);
        let words = words.iter().chain(&self.rerun_arguments).map(|word| NATIVE.quoted(word));
        let mut commands = vec![words.collect::<Vec<_>>().join(" ")];
        let script = if self.through.is_empty() {
            cts_gen_amber::export(&case).map_err(|cause| cause.to_string())
        } else {
            files.push(folder.join(format!("{name}.through")));
            self.through.keep_files(&case.plan, &files[1])?;
            Err("it would not pass the module through the tools".into())
        };
        if let Ok(script) = &script {
            files.push(write(folder, name, "amber", script)?);
            commands.push(format!("amber {name}.amber"));
        }
        files.push(write(folder, name, "md", &printable(&finding.report(&case, self.device(), &commands)))?);

        let size = |(instructions, rows): (usize, usize)| {
            format!("{} and {}", count(instructions as u64, "instruction"), count(rows as u64, "row"))
        };
        let (now, before) = (size((program.instructions(), program.rows())), size(finding.reduced_from));
        let mut lines = vec![format!("{} {name}: {now}, from {before}", finding.outcome.status)];
        lines.extend(program.listing().into_iter().chain(finding.summary()));
        lines.extend(files.iter().map(|file| format!("saved    {}", file.display())));
        lines.extend(script.err().map(|cause| format!("no Amber script: {cause}")));
        Ok(printable(&lines.join("\n    ")))
    }
}

pub fn write(folder: &Path, name: &str, extension: &str, text: &str) -> Result<PathBuf> {
    let path = folder.join(format!("{name}.{extension}"));
    std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, text)).map_err(Failure::writing(&path))?;
    Ok(path)
}

pub fn build(program: &Program) -> Result<Case, String> {
    catalog::case_in(&program.name, &program.to_yaml()).map_err(|error| error.to_string())
}

impl Bench for PoolBench {
    fn build(&self, program: &Program) -> Result<Case, String> {
        build(program)
    }

    fn run(&mut self, programs: &[Program]) -> Option<Vec<Outcome>> {
        let job = |program: &Program| Job::Text { name: program.name.clone(), yaml: program.to_yaml() };
        self.run_jobs(&programs.par_iter().map(job).collect::<Vec<_>>())
    }

    fn workers(&self) -> usize {
        self.pool.workers()
    }
}
