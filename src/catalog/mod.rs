//! The case files of one command. Their cases are expanded, planned and completed here, under the watchdog.

mod built_in;
mod jobs;

pub use built_in::quick_tier;
pub use jobs::Job;

use crate::device::DeviceArgs;
use crate::exit::Failure;
use crate::shaders::ShaderArgs;
use crate::through::{Chain, Stopped, ThroughArgs};
use crate::{Result, compile_only};
use cts_gen_generator::suite::{Found, Planned, Suite, Unjudged, Work};
use cts_gen_generator::{CaseFile, Error, Outline, Source, emit};
use cts_gen_model::case::Case;
use cts_gen_model::outcome::Outcome;
use cts_gen_model::{DeviceInfo, Environment, Phase};
use cts_gen_runner::watchdog::{Budget, watch};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// tera has no limit on its work. A real template takes milliseconds.
const TEMPLATE_BUDGET: Budget = Budget { seconds: 5, mebibytes: 512 };
/// Enough for the most cases that the generator accepts.
const NAMES_BUDGET: Budget = Budget { seconds: 10, mebibytes: 1024 };
/// The evaluator limits its own steps, so this is only a backstop.
const DATA_BUDGET: Budget = Budget { seconds: 300, mebibytes: 4096 };
/// So does a search.
const SEARCH_BUDGET: Budget = DATA_BUDGET;

/// Of allowed results. A worker holds up to five cases at once.
const BYTES_IN_CHUNK: usize = 1 << 20;

/// Workers get the files' texts, so that editing a file during a run changes nothing.
#[derive(Serialize, Deserialize)]
pub struct Catalog {
    /// `None` is the built-in suite.
    files: Option<Vec<CaseFile>>,
    through: Chain,
    compiles_only: bool,
    shares_devices: bool,
    #[serde(skip)]
    suite: OnceLock<Suite>,
}

impl Catalog {
    fn of(files: Option<Vec<CaseFile>>) -> Self {
        Self { files, through: Chain::default(), compiles_only: false, shares_devices: false, suite: OnceLock::new() }
    }

    /// A case file's text, which must hold one case, and that case.
    fn of_text(name: &str, yaml: &str) -> Result<(Self, Source), Error> {
        // No such folder exists, so no file on disk can stand in for a built-in template.
        let files = Some(vec![CaseFile::new(format!("<memory>/{name}.yaml"), yaml)]);
        let catalog = Self::of(files);
        let (sources, mut errors) = catalog.sources();
        let source =
            sources.into_iter().next().ok_or_else(|| errors.pop().expect("a file gives a case or an error"))?;
        Ok((catalog, source))
    }

    /// The case files at `paths`, or with none the built-in ones.
    pub fn open(paths: &[PathBuf], shaders: &ShaderArgs) -> Result<Self> {
        let files = (!paths.is_empty()).then(|| CaseFile::find_with(paths, &shaders.options())).transpose()?;
        if let Some(idle) = shaders.arguments().first().filter(|_| !files.iter().flatten().any(CaseFile::is_shader)) {
            let problem = format!("{idle} is for a shader that is given as a PATH, and there is none");
            return Err(Failure::with_help(problem, "a case file has keys of its own for that"));
        }
        Ok(Self::of(files))
    }

    pub fn through(self, through: Chain) -> Self {
        Self { through, ..self }
    }

    /// As the options have its cases run.
    pub fn for_device(self, device: &DeviceArgs, through: &ThroughArgs) -> Self {
        self.through(through.chain(device.timeout())).compiling_only(device.compile_only)
    }

    pub fn compiling_only(self, compiles_only: bool) -> Self {
        Self { compiles_only, ..self }
    }

    /// Only for a run that confirms its failures.
    pub fn sharing_devices(self, shares_devices: bool) -> Self {
        Self { shares_devices, ..self }
    }

    fn suite(&self) -> &Suite {
        self.suite.get_or_init(|| {
            let library = built_in::library();
            let files = self.files.clone().unwrap_or_else(|| library.case_files());
            Suite::new(library, files)
        })
    }

    pub fn sources(&self) -> (Vec<Source>, Vec<Error>) {
        self.sources_that(|_| true)
    }

    /// At least the cases with these names. Of the built-in suite, which has no errors to report, little else.
    pub fn sources_named(&self, names: &[String]) -> (Vec<Source>, Vec<Error>) {
        if self.files.is_none() && !names.is_empty() {
            let mut missing: BTreeSet<&String> = names.iter().collect();
            let (sources, errors) = self.sources_that(|Outline { name_start, .. }| {
                missing.range::<&String, _>(name_start..).next().is_some_and(|name| name.starts_with(name_start))
            });
            sources.iter().for_each(|source| _ = missing.remove(&source.name));
            if missing.is_empty() {
                return (sources, errors);
            }
        }
        self.sources()
    }

    fn sources_that(&self, is_wanted: impl Fn(&Outline) -> bool) -> (Vec<Source>, Vec<Error>) {
        self.suite().sources_with(|outline, expand| {
            if is_wanted(outline) {
                watch(
                    format!("{}: case {}: expanding its names", outline.location, outline.name),
                    NAMES_BUDGET,
                    expand,
                );
            }
        })
    }

    pub fn is_built_in(&self) -> bool {
        self.files.is_none()
    }

    /// `sources` are in the order of the files.
    pub fn warnings(&self, sources: &[Source]) -> Vec<Error> {
        let guard = |location: &str, name: &str, work, task: &mut dyn FnMut()| match work {
            Work::Rendering => {
                watch(format!("{location}: case {name}: rendering its templates"), TEMPLATE_BUDGET, task)
            }
            Work::Evaluating => watch(format!("{location}: case {name}: computing its results"), DATA_BUDGET, task),
        };
        let by_file: Vec<&[Source]> = sources.chunk_by(Source::shares_file_with).collect();
        by_file.par_iter().flat_map_iter(|sources| self.suite().warnings(sources, &guard)).collect()
    }

    /// It changes when the case does. `None` for a case with an error.
    pub fn fingerprint(&self, source: &Source) -> Option<String> {
        let subject = self.subject(source, "rendering its templates");
        watch(subject, TEMPLATE_BUDGET, || self.suite().fingerprint(source)).ok().map(|hash| format!("{hash:016x}"))
    }

    /// `file:line`.
    pub fn location(&self, source: &Source) -> String {
        self.suite().location(source)
    }

    fn subject(&self, source: &Source, work: &str) -> String {
        format!("{}: case {}: {work}", self.location(source), source.name)
    }

    /// Whether its module is a user's own, or its inputs are searched for.
    pub fn is_own_shader(&self, source: &Source) -> bool {
        !self.is_built_in() && (self.suite().has_shader(source) || self.suite().needs_search(source))
    }

    /// `None` for a case that has its inputs.
    pub fn search(&self, source: &Source, environment: &Environment) -> Result<Option<Found>, Box<Outcome>> {
        let search = || self.searching(source, || self.suite().search(source, environment));
        self.suite().needs_search(source).then(search).transpose().map_err(|why| jobs::unjudged(&source.name, &why))
    }

    fn searching<T>(&self, source: &Source, work: impl FnOnce() -> T) -> T {
        watch(self.subject(source, "searching for its inputs"), SEARCH_BUDGET, work)
    }

    /// Does the search that [`Self::plan`] would otherwise do within the time for a template.
    fn settle(&self, source: &Source) -> Result<(), Unjudged> {
        if self.suite().needs_search(source) {
            self.searching(source, || self.suite().settled(source)).map(drop)
        } else {
            Ok(())
        }
    }

    /// The instruction that stores a wrong value, in words.
    pub fn last_store(&self, source: &Source, wrong: &(String, usize)) -> Option<String> {
        let planned = self.plan(source).ok()?;
        watch(self.subject(source, "computing its results"), DATA_BUDGET, || {
            planned.last_store(&planned.case().ok()?, wrong)
        })
    }

    pub fn plan(&self, source: &Source) -> Result<Planned, Error> {
        // The plan has the same error, if the module cannot even be shown.
        drop(self.settle(source));
        watch(self.subject(source, "rendering its templates"), TEMPLATE_BUDGET, || self.suite().plan(source))
    }

    pub fn case(&self, source: &Source) -> Result<Case, Error> {
        self.complete(source, &self.plan(source)?)
    }

    /// The plan as a device would get it: through the tools, and past its checks on text.
    pub fn examined(&self, source: &Source) -> Result<Planned, Stopped> {
        let mut planned = self.plan(source)?;
        planned.ensure_runnable()?;
        self.through.examine(&mut planned)?;
        Ok(planned)
    }

    /// The case that came to `outcome`, for a failure's files. Unless `is_whole`, it may be in chunks.
    pub fn evidence(
        &self,
        source: &Source,
        outcome: &Outcome,
        device: &DeviceInfo,
        is_whole: bool,
    ) -> Result<Case, Error> {
        let planned = self.plan(source)?;
        let needs_relay = planned.needs_relay(device);
        let unjudged = self.compiles_only.then(|| compile_only::unexecuted(planned.plan.clone()));
        let complete = if is_whole || needs_relay { Self::complete } else { Self::complete_in_chunks };
        let mut case = complete(self, source, &planned).or_else(|error| unjudged.ok_or(error))?;
        if outcome.phase != Some(Phase::Tool) {
            self.through.transform_for_report(&mut case.plan);
        }
        if needs_relay { self.suite().relayed(case) } else { Ok(case) }
    }

    /// Writes the case as a case file that stands alone.
    pub fn save(&self, source: &Source, folder: &Path) -> Result<PathBuf, Error> {
        let planned = self.plan(source)?;
        emit::case_file(&planned, &self.complete_in_chunks(source, &planned)?, folder)
    }

    /// Leaves the files of the tools under test in `folder`, if there are any.
    pub fn keep_tool_files(&self, source: &Source, folder: &Path) -> Result<()> {
        if self.through.is_empty() { Ok(()) } else { self.through.keep_files(&self.plan(source)?.plan, folder) }
    }

    pub fn complete(&self, source: &Source, planned: &Planned) -> Result<Case, Error> {
        watch(self.subject(source, "computing its results"), DATA_BUDGET, || planned.case())
    }

    /// A large case's allowed results are then only to be had from [`Case::expected_in_chunks`].
    pub fn complete_in_chunks(&self, source: &Source, planned: &Planned) -> Result<Case, Error> {
        watch(self.subject(source, "computing its results"), DATA_BUDGET, || planned.case_in_chunks(BYTES_IN_CHUNK))
    }

    /// Puts cases that probably need the same features side by side, so that they share a logical device.
    pub fn sort_by_affinity(&self, sources: &mut [Source]) {
        sources.sort_by_cached_key(|source| self.suite().affinity(source));
    }
}

/// The case of a case file's text, which must hold one.
pub fn case_in(name: &str, yaml: &str) -> Result<Case, Error> {
    let (catalog, source) = Catalog::of_text(name, yaml)?;
    catalog.case(&source)
}

/// Does `work` for each source on all cores. Results and errors keep the order of the sources.
pub fn for_each<T: Send, E: Send>(
    sources: &[Source],
    work: impl Fn(&Source) -> Result<T, E> + Sync,
) -> (Vec<T>, Vec<E>) {
    sources.par_iter().partition_map(|source| match work(source) {
        Ok(result) => rayon::iter::Either::Left(result),
        Err(error) => rayon::iter::Either::Right(error),
    })
}

/// What `--uses` and the grouping of failures ask about a case.
impl Catalog {
    pub fn has_only_templates(&self, source: &Source) -> bool {
        self.suite().has_only_templates(source)
    }

    /// Each axis of its matrix, with its own label.
    pub fn axes(&self, source: &Source) -> Vec<(String, String)> {
        self.suite().axes(source)
    }
}
