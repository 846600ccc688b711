//! A set of case files, and the way from each of their cases to its plan.

mod trials;

#[doc(hidden)]
pub use crate::inputs::trace::{Probe, WRONG_INSTRUCTION};
#[doc(hidden)]
pub use crate::lint::Work;
pub use crate::plan::Planned;
#[doc(hidden)]
pub use crate::search::{Tally, Unjudged};
#[doc(hidden)]
pub use trials::Found;

use crate::expand::family::{Family, Outline, Point};
use crate::expand::names::TakenNames;
use crate::expand::scope::{Scope, has_tera};
use crate::inputs::files;
use crate::inputs::recipe::CaseKeys;
use crate::inputs::stage::OtherStage;
use crate::inputs::trial::Trial;
use crate::inputs::values::Sets;
use crate::lint::{self, Stages};
use crate::plan::{Assembled, Home, Interface, stated_version};
use crate::read::files::{CaseFile, Library};
use crate::read::keys::{FileSpec, Keys};
use crate::read::yaml::Entry;
use crate::relay;
use crate::render::checks::Checks;
use crate::render::companions::{self, Companions};
use crate::render::shaders::{Shader, Shaders};
use crate::render::templates::{self, Finder, Request, Template};
use crate::render::{Rendered, render, stages};
use cts_gen_input::lookalike::Lookalike;
use cts_gen_input::{Error, Result, limits};
use cts_gen_model::Environment;
use cts_gen_model::case::Case;
use cts_gen_model::pipeline::Stage;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use tera::Tera;

/// The built-in file whose value sets and axes every case file can use.
const COMMON: &str = "cases/common.yaml";

/// Names one case of a [`Suite`], or of another that was made from the same files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    pub name: String,
    file: usize,
    family: usize,
    point: Point,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    trial: Option<Arc<Trial>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    probe: Option<Box<Probe>>,
}

impl Source {
    fn new(name: String, file: usize, family: usize, point: Point) -> Self {
        Self { name, file, family, point, trial: None, probe: None }
    }

    #[doc(hidden)]
    pub fn shares_file_with(&self, other: &Self) -> bool {
        self.file == other.file
    }
}

/// Runs a task for the case of that location and name, and may limit its time.
#[doc(hidden)]
pub type Guard<'a> = &'a dyn Fn(&str, &str, Work, &mut dyn FnMut());

pub struct Suite {
    library: Library,
    files: Vec<(CaseFile, OnceLock<Result<Parsed>>)>,
    tera: OnceLock<Tera>,
    common: OnceLock<Result<Common>>,
    companions: Companions,
    shaders: Shaders,
    /// By name, for the cases that have been searched with no device in view.
    best: Mutex<HashMap<String, Arc<Searched>>>,
}

type Searched = OnceLock<Result<Source, Unjudged>>;

/// What a case's template or shader gives.
struct Modules<'t> {
    tested: Assembled<'t>,
    others: Vec<OtherStage>,
    checks: Option<Checks>,
}

#[derive(Default)]
struct Common {
    values: Vec<Entry>,
    axes: Vec<Entry>,
}

struct Parsed {
    keys: Keys,
    families: Vec<Result<Family>>,
    sets: Sets,
    /// A hash of `sets`.
    sets_fingerprint: u64,
    /// The one that its paths are taken from.
    folder: PathBuf,
    /// The shader that it was made for.
    shader: Option<PathBuf>,
    template_folders: Vec<PathBuf>,
    templates: templates::Loaded,
}

impl Parsed {
    fn home(&self, family: &Family) -> Home {
        Home { place: family.place().clone(), shader: self.shader.clone() }
    }

    fn case<'a>(&'a self, family: &'a Family, scope: &'a Scope) -> CaseKeys<'a> {
        CaseKeys { keys: &family.keys, scope, sets: &self.sets, folder: &self.folder }
    }

    fn shader(&self, family: &Family, scope: &Scope) -> Result<Option<Shader>> {
        Shader::of(&family.keys, scope, (&self.folder, self.shader.as_deref()), stated_version(&family.keys, scope)?)
    }

    fn shaders_of_stages(&self, family: &Family, scope: &Scope) -> Result<Vec<Shader>> {
        Shader::of_stages(&family.keys, scope, &self.folder, stated_version(&family.keys, scope)?)
    }

    fn all_shaders(&self, family: &Family, scope: &Scope) -> Result<Vec<Shader>> {
        Ok(self.shader(family, scope)?.into_iter().chain(self.shaders_of_stages(family, scope)?).collect())
    }
}

impl Suite {
    /// Reads nothing yet.
    pub fn new(library: Library, files: Vec<CaseFile>) -> Self {
        let files = files.into_iter().map(|file| (file, OnceLock::new())).collect();
        let (tera, common, companions, shaders, best) = Default::default();
        Self { library, files, tera, common, companions, shaders, best }
    }

    /// Every case in the order of the files, and what is wrong with those that have no valid name.
    pub fn sources(&self) -> (Vec<Source>, Vec<Error>) {
        self.sources_with(|_, expand| expand())
    }

    /// The same for the families of cases that `around` chooses to expand. It may also limit their time,
    /// as tera in a name can run without end.
    pub fn sources_with(&self, mut around: impl FnMut(&Outline, &mut dyn FnMut())) -> (Vec<Source>, Vec<Error>) {
        let (mut sources, mut names, mut errors) = (Vec::new(), TakenNames::default(), Vec::new());
        for file in 0..self.files.len() {
            if let Some(name) = self.files[file].0.script_name.clone() {
                let source = Source::new(name, file, 0, Point::default());
                errors.extend(self.add(source, &mut sources, &mut names).err());
                continue;
            }
            let Ok(parsed) = self.parsed(file).map_err(|error| errors.push(error)) else { continue };
            for (index, family) in parsed.families.iter().enumerate() {
                let Ok(family) = family.as_ref().map_err(|error| errors.push(error.clone())) else { continue };
                around(&family.outline(), &mut || {
                    let add = |(name, point)| self.add(Source::new(name, file, index, point), &mut sources, &mut names);
                    let added = family.expand(self.tera()).and_then(|all| all.cases.into_iter().try_for_each(add));
                    errors.extend(added.err().map(|error| family.blame(error.at(family.place()))));
                });
                if sources.len() > limits::MATRIX_POINTS {
                    let message = format!("the files are past the limit of {} cases", limits::MATRIX_POINTS);
                    errors.push(family.place().error(message));
                    return (sources, errors);
                }
            }
        }
        (sources, errors)
    }

    /// `names` holds those of `sources`.
    fn add(&self, source: Source, sources: &mut Vec<Source>, names: &mut TakenNames) -> Result<()> {
        let Err(earlier) = names.take(&source.name) else {
            sources.push(source);
            return Ok(());
        };
        let first = &sources[earlier];
        let error = Error::new(format!("the name is already taken at {}", self.location(first))).in_case(&source.name);
        let is_same_family = (first.file, first.family) == (source.file, source.family);
        Err(if is_same_family { error.help("a name with tera in it must use each axis of the matrix") } else { error })
    }

    /// `file:line`.
    pub fn location(&self, source: &Source) -> String {
        if let Some((file, _)) =
            self.files.get(source.file).filter(|(file, _)| file.script_name.is_some() || file.is_shader)
        {
            return format!("{}:1", file.path.display());
        }
        self.family(source).map_or_else(|_| String::new(), |(_, family)| family.place().to_string())
    }

    /// Cases with equal keys mostly need the same features, so running them together reuses logical devices.
    pub fn affinity(&self, source: &Source) -> String {
        if self.script(source).is_some() {
            return String::new();
        }
        let labels = self.family(source).map(|(_, family)| family.type_labels(&source.point).collect::<Vec<_>>());
        // Signedness and the 32-bit types need no feature.
        let mut labels: Vec<String> = labels
            .into_iter()
            .flatten()
            .filter(|label| !label.ends_with("32"))
            .map(|label| label.replace('u', "i"))
            .collect();
        labels.sort();
        labels.dedup();
        labels.join(" ")
    }

    /// Each axis of the case's matrix, with the label that the case has on it.
    #[doc(hidden)]
    pub fn axes(&self, source: &Source) -> Vec<(String, String)> {
        let family = self.script(source).is_none().then(|| self.family(source).ok()).flatten();
        let values = family.into_iter().flat_map(|(_, family)| family.values(&source.point));
        values.map(|(axis, value)| (axis.name.to_string(), value.label.clone())).collect()
    }

    /// It succeeds for every valid module. [`Planned::ensure_runnable`] says whether the case can also be run.
    pub fn plan(&self, source: &Source) -> Result<Planned> {
        if let Some(script) = self.script(source) {
            return Planned::of_script(&source.name, script);
        }
        let (parsed, family) = self.family(source)?;
        // A module that has no trial can still be shown.
        let (source, refusal) = match self.settled(source) {
            Ok(settled) => (settled, None),
            Err(Unjudged::BadCase(error)) => return Err(error),
            Err(unjudged) => (source.clone(), Some(unjudged.error().clone())),
        };
        let planned = self.plan_point(&source.name, &source.point, parsed, family, source.trial.as_deref());
        let planned = planned.and_then(|planned| match (refusal, &source.probe) {
            (Some(refusal), _) => Ok(planned.refused(refusal)),
            (None, Some(probe)) => planned.traced(probe),
            (None, None) => Ok(planned),
        });
        planned.map_err(|error| self.placed(error, &source))
    }

    /// With the case that it is about, and a place in what the user wrote.
    fn placed(&self, error: Error, source: &Source) -> Error {
        match self.family(source) {
            Ok((parsed, family)) => parsed.home(family).claim(with_lookalike(error, family), &source.name),
            Err(_) => error,
        }
    }

    /// The case with an attachment in place of its stores, for a plan that [needs that](Planned::needs_relay).
    #[doc(hidden)]
    pub fn relayed(&self, case: Case) -> Result<Case> {
        let name = case.plan.name.clone();
        relay::relayed(case, &self.library, self.tera()).map_err(|error| error.in_case(&name))
    }

    /// What has no effect, or less than it seems to, in these cases. They are all of one file.
    #[doc(hidden)]
    pub fn warnings(&self, sources: &[Source], guard: Guard) -> Vec<Error> {
        let Some(first) = sources.first() else { return Vec::new() };
        if let Some(script) = self.script(first) {
            let mut warnings = Vec::new();
            let mut find = || warnings = cts_gen_amber::warnings(&first.name, &script.path, &script.text);
            guard(&self.location(first), &first.name, Work::Rendering, &mut find);
            return warnings;
        }
        // One set of options serves all shaders of a folder, so not each has to have an effect on each.
        let Some(parsed) = self.parsed(first.file).ok().filter(|own| own.shader.is_none()) else { return Vec::new() };
        let mut chosen = vec![Vec::new(); parsed.families.len()];
        sources.iter().for_each(|source| chosen[source.family].push((source.name.as_str(), &source.point)));
        let families = parsed.families.iter().zip(chosen).map(|(family, points)| Some((family.as_ref().ok()?, points)));
        // A family with an error may be the one that uses what the others leave idle.
        let Some(families) = families.collect() else { return Vec::new() };
        lint::warnings(&lint::Subject { keys: &parsed.keys, families }, &FileStages { suite: self, parsed, guard })
    }

    /// A hash of all that the case is made from. Another build of cts-gen may give another.
    #[doc(hidden)]
    pub fn fingerprint(&self, source: &Source) -> Result<u64> {
        if let Some(script) = self.script(source) {
            let files = cts_gen_amber::named_files(&script.path, &script.text);
            let contents: Vec<_> = files.iter().map(|path| cts_gen_input::read_bytes(path).ok()).collect();
            return Ok(hash((&script.text, contents)));
        }
        let (parsed, family) = self.family(source)?;
        let is_chosen_by_tera = family.keys.get("template").is_some_and(|node| node.text().is_ok_and(has_tera));
        let needs_scope =
            is_chosen_by_tera || ["shader", "stages", "files"].iter().any(|key| family.keys.get(key).is_some());
        let scope = if needs_scope { family.scope(self.tera(), &source.point)? } else { Scope::new(self.tera()) };
        let template = self.template(parsed, family, &scope)?;
        // The others only choose the points and name them.
        let shaping = |entry: &&Entry| !["name", "matrix", "spread", "when"].contains(&&*entry.key);
        let keys: Vec<_> = family.keys.all().iter().filter(shaping).collect();
        let values = family.values(&source.point).map(|(axis, one)| (&axis.name, one.value.to_string(), &one.vars));
        let own = hash((keys, values.collect::<Vec<_>>(), template.fingerprint, parsed.sets_fingerprint));
        if !needs_scope {
            return Ok(own);
        }
        let captures = files::paths(parsed.case(family, &scope))?;
        let own = captures.iter().fold(own, |own, (_, path)| hash((own, std::fs::read(path).ok())));
        Ok(parsed.all_shaders(family, &scope)?.iter().fold(own, |own, shader| hash((own, shader.fingerprint()))))
    }

    fn template(&self, parsed: &Parsed, family: &Family, scope: &Scope) -> Result<Arc<Template>> {
        let finder = Finder { library: &self.library, folders: &parsed.template_folders };
        parsed.templates.get(&Request::of(&family.keys, scope)?, &finder, self.tera())
    }

    /// Each stage takes what the ones before it gave, and calls none of them.
    fn plan_point(
        &self,
        name: &str,
        point: &Point,
        parsed: &Parsed,
        family: &Family,
        trial: Option<&Trial>,
    ) -> Result<Planned> {
        self.with_modules(point, parsed, family, |Modules { tested: mut module, others, checks }, case| {
            module.specialize(trial.map_or(&[], |trial| &trial.specialization));
            let interface = trial.into_iter().fold(Interface::of(&module, &[], &others, case)?, Interface::with_trial);
            let mut companions = Vec::new();
            if let Some(recipe) = interface.recipe().filter(|recipe| recipe.draw.is_none()) {
                module = module.settle_constants(recipe, &Environment::of(&interface.requirements))?;
                companions = self.companions.around(module.stage(), &self.library, self.tera())?;
            }
            Planned::of_template(name, parsed.home(family), module, (others, companions), interface, checks)
        })
    }

    /// The modules borrow from the rendered text, and so cannot be returned.
    fn with_modules<T>(
        &self,
        point: &Point,
        parsed: &Parsed,
        family: &Family,
        work: impl FnOnce(Modules, CaseKeys) -> Result<T>,
    ) -> Result<T> {
        let (library, tera) = (&self.library, self.tera());
        let scopes = stages::scopes(&family.keys, &family.scope(tera, point)?)?;
        let scope = &scopes[0];
        let case = parsed.case(family, scope);

        let template = self.template(parsed, family, scope)?;
        let Rendered { text, checks } = render(family, &template, scope)?;

        let tested = match parsed.shader(family, scope)? {
            Some(shader) => Assembled::foreign(self.shaders.get(&shader)?, case)?,
            None => Assembled::new(&text, case)?,
        };
        let files = parsed.shaders_of_stages(family, scope)?;
        let mut others =
            files.iter().map(|file| OtherStage::new(self.shaders.get(file)?)).collect::<Result<Vec<_>>>()?;
        for scope in &scopes[1..] {
            others.push(tested.other_stage(&render(family, &template, scope)?.text, &others, case)?);
        }
        let (compiled, entry) = (&tested.compiled, &tested.entry);
        let missing = match tested.stage() {
            _ if !others.is_empty() => None,
            Stage::Fragment if !case.words("draw")?.is_empty() || tested.has_only_outputs() => {
                Some(companions::feeding(compiled, entry, library, tera)?)
            }
            Stage::Vertex if compiled.is_foreign && tested.has_only_outputs() => {
                Some(companions::catching((compiled, entry), &tested.neighbours(), library, tera)?)
            }
            _ => None,
        };
        others.extend(missing.map(OtherStage::new).transpose()?);
        work(Modules { tested, others, checks }, case)
    }

    fn script(&self, source: &Source) -> Option<&CaseFile> {
        self.files.get(source.file).map(|(file, _)| file).filter(|file| file.script_name.is_some())
    }

    fn tera(&self) -> &Tera {
        self.tera.get_or_init(|| Finder::tera(&self.library))
    }

    fn common(&self) -> Result<&Common> {
        let parse = |text| {
            let keys = FileSpec::parse(COMMON, text)?.keys;
            Ok(Common { values: keys.entries("values")?.to_vec(), axes: keys.entries("axes")?.to_vec() })
        };
        self.common
            .get_or_init(|| self.library.get(COMMON).map_or(Ok(Common::default()), parse))
            .as_ref()
            .map_err(Error::clone)
    }

    fn parsed(&self, index: usize) -> Result<&Parsed> {
        let (file, parsed) = self.files.get(index).ok_or_else(|| Error::new("the case is from other files"))?;
        let parse = || {
            let (FileSpec { keys, cases }, common) =
                (FileSpec::parse(&file.path.to_string_lossy(), &file.text)?, self.common()?);
            let axes = [keys.entries("axes")?, &common.axes].concat();
            let families = cases.into_iter().map(|case| Family::new(case?, &keys, &axes)).collect();
            Ok(Parsed {
                families,
                sets: Sets::new(keys.entries("values")?, &common.values),
                sets_fingerprint: hash((keys.entries("values")?, &common.values)),
                keys,
                folder: file.folder(),
                shader: file.is_shader.then(|| file.path.clone()),
                template_folders: file.template_folders(),
                templates: templates::Loaded::default(),
            })
        };
        parsed.get_or_init(parse).as_ref().map_err(Error::clone)
    }

    fn family(&self, source: &Source) -> Result<(&Parsed, &Family)> {
        let parsed = self.parsed(source.file)?;
        let family = parsed.families.get(source.family).ok_or_else(|| Error::new("the case is from other files"))?;
        Ok((parsed, family.as_ref().map_err(Error::clone)?))
    }
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// Such a character is the likely cause of any error, and cannot be seen in an excerpt.
fn with_lookalike(error: Error, family: &Family) -> Error {
    let place = &family.keys.place;
    match Lookalike::find(place.text(), "#;").filter(|_| !error.cause().contains("(U+")) {
        Some((range, found)) => error.more_help(format!("{} holds {found}", place.part(range))),
        None => error,
    }
}

struct FileStages<'a> {
    suite: &'a Suite,
    parsed: &'a Parsed,
    guard: Guard<'a>,
}

impl Stages for FileStages<'_> {
    fn tera(&self) -> &Tera {
        self.suite.tera()
    }

    fn template(&self, family: &Family, scope: &Scope) -> Result<Arc<Template>> {
        self.suite.template(self.parsed, family, scope)
    }

    fn shaders(&self, family: &Family, scope: &Scope) -> Result<Vec<Shader>> {
        self.parsed.all_shaders(family, scope)
    }

    fn plan(&self, family: &Family, name: &str, point: &Point) -> Result<Planned> {
        self.suite.plan_point(name, point, self.parsed, family, None)
    }

    fn guarded<T>(&self, family: &Family, name: &str, work: Work, task: impl FnOnce() -> T) -> T {
        let (mut task, mut result) = (Some(task), None);
        (self.guard)(&family.place().to_string(), name, work, &mut || result = task.take().map(|task| task()));
        result.expect("a guard runs its task once")
    }
}
