//! The case files of one command. Every call into the generator goes through here, under the watchdog.

use crate::exit::Failure;
use crate::shaders::ShaderArgs;
use crate::through::{Chain, Stopped};
use crate::{Result, exit};
use cts_gen_generator::suite::{Found, Planned, Suite, Unjudged, Work};
use cts_gen_generator::{CaseFile, Error, Library, Outline, Source, Span, emit};
use cts_gen_model::case::Case;
use cts_gen_model::outcome::Outcome;
use cts_gen_model::{DeviceInfo, Environment, Phase, Status};
use cts_gen_runner::pool::{SweepJob, Workload};
use cts_gen_runner::watchdog::{Budget, watch};
use include_dir::{Dir, DirEntry, include_dir};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

static CASES: Dir = include_dir!("$CARGO_MANIFEST_DIR/cases");
static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");

/// tera has no limit on its work. A real template takes milliseconds.
const TEMPLATE_BUDGET: Budget = Budget { seconds: 5, mebibytes: 512 };
/// Enough for the most cases that the generator accepts.
const NAMES_BUDGET: Budget = Budget { seconds: 10, mebibytes: 1024 };
/// The evaluator limits its own steps, so this is only a backstop.
const DATA_BUDGET: Budget = Budget { seconds: 300, mebibytes: 4096 };
/// So does a search.
const SEARCH_BUDGET: Budget = DATA_BUDGET;

/// Workers get the files' texts, so that editing a file during a run changes nothing.
#[derive(Serialize, Deserialize)]
pub struct Catalog {
    /// `None` is the built-in suite.
    files: Option<Vec<CaseFile>>,
    through: Chain,
    #[serde(skip)]
    suite: OnceLock<Suite>,
}

/// What a worker can be asked to run.
#[derive(Serialize, Deserialize)]
pub enum Job {
    Source(Source),
    Sweep {
        source: Source,
        span: Span,
        threads: Option<NonZero<usize>>,
    },
    Case(Box<Case>),
    /// A case file of one case, which was made in memory.
    Text {
        name: String,
        yaml: String,
    },
}

impl Catalog {
    /// A case file's text, which must hold one case, and that case.
    fn of_text(name: &str, yaml: &str) -> Result<(Self, Source), Error> {
        // No such folder exists, so no file on disk can stand in for a built-in template.
        let files = Some(vec![CaseFile::new(format!("<memory>/{name}.yaml"), yaml)]);
        let catalog = Self { files, through: Chain::default(), suite: OnceLock::new() };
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
        Ok(Self { files, through: Chain::default(), suite: OnceLock::new() })
    }

    pub fn through(self, through: Chain) -> Self {
        Self { through, ..self }
    }

    fn suite(&self) -> &Suite {
        self.suite.get_or_init(|| {
            let library = library();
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
            let (sources, errors) =
                self.sources_that(|outline| names.iter().any(|name| name.starts_with(&outline.name_start)));
            if names.iter().all(|name| sources.iter().any(|source| source.name == *name)) {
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
        self.suite().needs_search(source).then(search).transpose().map_err(|why| unjudged(&source.name, &why))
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
        self.complete(source, self.plan(source)?)
    }

    /// The plan as a device would get it: through the tools, and past its checks on text.
    pub fn examined(&self, source: &Source) -> Result<Planned, Stopped> {
        let mut planned = self.plan(source)?;
        planned.ensure_runnable()?;
        self.through.examine(&mut planned)?;
        Ok(planned)
    }

    /// The plan, if the case gets as far as `device`. A Skip does not pay for its data.
    fn runnable(&self, source: &Source, device: &DeviceInfo) -> Result<Planned, Box<Outcome>> {
        self.settle(source).map_err(|why| unjudged(&source.name, &why))?;
        let planned = self.examined(source).map_err(|stopped| match stopped {
            Stopped::BadCase(error) => bad_case(&source.name, &error),
            Stopped::Failed(outcome) => outcome,
        })?;
        if !planned.needs_relay(device) {
            device.gate(&planned.plan.requirements).map_err(|missing| Outcome::skip(&source.name, missing))?;
        }
        Ok(planned.judged_in(Environment::of_driver(device)))
    }

    /// The case as `device` runs it.
    fn case_for(&self, source: &Source, device: &DeviceInfo) -> Result<Case, Box<Outcome>> {
        let planned = self.runnable(source, device)?;
        let needs_relay = planned.needs_relay(device);
        let case = self.complete(source, planned);
        case.and_then(|case| if needs_relay { self.suite().relayed(case) } else { Ok(case) }).map_err(|error| {
            // An older specification, or another subgroup size, may leave nothing of the case defined.
            match self.case(source) {
                Ok(case) if case.plan.subgroup_record.is_some() => {
                    let reason = format!("not judged, since at this device's subgroup size {}", error.cause());
                    Box::new(Outcome::new(&source.name, Status::Skip, reason))
                }
                Ok(_) if Environment::of_driver(device).predates_1_3_296 => {
                    Box::new(Outcome::skip(&source.name, vec!["apiVersion 1.3.296".into()]))
                }
                _ => bad_case(&source.name, &error),
            }
        })
    }

    /// The case that came to `outcome`, for a failure's files.
    pub fn evidence(&self, source: &Source, outcome: &Outcome, device: &DeviceInfo) -> Result<Case, Error> {
        let planned = self.plan(source)?;
        let needs_relay = planned.needs_relay(device);
        let mut case = self.complete(source, planned)?;
        if outcome.phase != Some(Phase::Tool) {
            self.through.transform_for_report(&mut case.plan);
        }
        if needs_relay { self.suite().relayed(case) } else { Ok(case) }
    }

    /// Writes the case as a case file that stands alone.
    pub fn save(&self, source: &Source, folder: &Path) -> Result<PathBuf, Error> {
        let planned = self.plan(source)?;
        let case = watch(self.subject(source, "computing its results"), DATA_BUDGET, || planned.case())?;
        emit::case_file(&planned, &case, folder)
    }

    /// Leaves the files of the tools under test in `folder`, if there are any.
    pub fn keep_tool_files(&self, source: &Source, folder: &Path) -> Result<()> {
        if self.through.is_empty() { Ok(()) } else { self.through.keep_files(&self.plan(source)?.plan, folder) }
    }

    pub fn complete(&self, source: &Source, planned: Planned) -> Result<Case, Error> {
        watch(self.subject(source, "computing its results"), DATA_BUDGET, || planned.case())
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

impl Workload for Catalog {
    type Job = Job;

    fn name(job: &Job) -> String {
        match job {
            Job::Source(source) | Job::Sweep { source, .. } => source.name.clone(),
            Job::Case(case) => case.plan.name.clone(),
            Job::Text { name, .. } => name.clone(),
        }
    }

    fn prepare(&self, job: &Job, device: &DeviceInfo) -> Result<Case, Box<Outcome>> {
        match job {
            Job::Source(source) | Job::Sweep { source, .. } => self.case_for(source, device),
            Job::Case(case) => Ok((**case).clone()),
            Job::Text { name, yaml } => {
                let (catalog, source) = Self::of_text(name, yaml).map_err(|error| bad_case(name, &error))?;
                catalog.through(self.through.clone()).case_for(&source, device)
            }
        }
    }

    fn prepare_sweep(&self, job: &Job, device: &DeviceInfo) -> Option<Result<SweepJob, Box<Outcome>>> {
        let Job::Sweep { source, span, threads } = job else { return None };
        let skip = |cause| Box::new(Outcome::new(&source.name, Status::Skip, format!("cannot be swept: {cause}")));
        let sweep = self.runnable(source, device).and_then(|planned| {
            // A sweep is never relayed.
            device.gate(&planned.plan.requirements).map_err(|missing| Outcome::skip(&source.name, missing))?;
            planned.sweep(*span).map_err(skip)
        });
        Some(sweep.map(|sweep| SweepJob { sweep, threads: *threads }))
    }
}

fn bad_case(name: &str, error: &Error) -> Box<Outcome> {
    let outcome = Outcome::new(name, Status::Fail, error.to_string());
    Box::new(outcome.in_phase(Phase::Generate).with_log(exit::render(error, false)))
}

/// Only an error in the case is a Fail. A shader's own fault is no verdict on the driver, but it is bad input.
fn unjudged(name: &str, why: &Unjudged) -> Box<Outcome> {
    let mut outcome = Outcome::new(name, Status::Skip, why.error().cause());
    outcome.notes = why.error().advice().unwrap_or("the driver was not given it").lines().map(Into::into).collect();
    match why {
        Unjudged::BadCase(error) => bad_case(name, error),
        Unjudged::AtFault(_) => Box::new(outcome.in_phase(Phase::Generate)),
        Unjudged::NothingToCheck(_) => Box::new(outcome),
    }
}

fn library() -> Library {
    fn collect(root: &str, folder: &'static Dir, files: &mut Vec<(&'static str, &'static str)>) {
        for entry in folder.entries() {
            match entry {
                DirEntry::Dir(inner) => collect(root, inner, files),
                DirEntry::File(file) => {
                    let path: &str = format!("{root}/{}", file.path().display()).leak();
                    files.extend(file.contents_utf8().map(|text| (path, text)));
                }
            }
        }
    }
    static LIBRARY: OnceLock<Library> = OnceLock::new();
    let build = || {
        let mut files = Vec::new();
        collect("cases", &CASES, &mut files);
        collect("templates", &TEMPLATES, &mut files);
        Library::new(files)
    };
    LIBRARY.get_or_init(build).clone()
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
