//! A set of case files, and the way from each of their cases to its plan.

pub use crate::plan::Planned;

use crate::expand::family::{Family, Outline, Point};
use crate::expand::names::TakenNames;
use crate::inputs::recipe::CaseKeys;
use crate::inputs::values::Sets;
use crate::plan::{Assembled, Interface};
use crate::read::files::{CaseFile, Library};
use crate::read::keys::FileSpec;
use crate::read::yaml::Entry;
use crate::render::companions::Companions;
use crate::render::templates::{self, Finder, Request};
use crate::render::{Rendered, render};
use cts_gen_input::{Error, Result, limits};
use cts_gen_model::Environment;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::OnceLock;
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
}

pub struct Suite {
    library: Library,
    files: Vec<(CaseFile, OnceLock<Result<Parsed>>)>,
    tera: OnceLock<Tera>,
    common: OnceLock<Result<Common>>,
    companions: Companions,
}

#[derive(Default)]
struct Common {
    values: Vec<Entry>,
    axes: Vec<Entry>,
}

struct Parsed {
    families: Vec<Result<Family>>,
    sets: Sets,
    template_folders: Vec<PathBuf>,
    templates: templates::Loaded,
}

impl Suite {
    /// Reads nothing yet.
    pub fn new(library: Library, files: Vec<CaseFile>) -> Self {
        let files = files.into_iter().map(|file| (file, OnceLock::new())).collect();
        Self { library, files, tera: OnceLock::new(), common: OnceLock::new(), companions: Companions::default() }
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
                let source = Source { name, file, family: 0, point: Point::default() };
                errors.extend(self.add(source, &mut sources, &mut names).err());
                continue;
            }
            let Ok(parsed) = self.parsed(file).map_err(|error| errors.push(error)) else { continue };
            for (index, family) in parsed.families.iter().enumerate() {
                let Ok(family) = family.as_ref().map_err(|error| errors.push(error.clone())) else { continue };
                around(&family.outline(), &mut || {
                    let add =
                        |(name, point)| self.add(Source { name, file, family: index, point }, &mut sources, &mut names);
                    let added = family.expand(self.tera()).and_then(|points| points.into_iter().try_for_each(add));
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
        if let Some(script) = self.script(source) {
            return format!("{}:1", script.path.display());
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

    /// It succeeds for every valid module. [`Planned::ensure_runnable`] says whether the case can also be run.
    pub fn plan(&self, source: &Source) -> Result<Planned> {
        if let Some(script) = self.script(source) {
            return Planned::of_script(&source.name, script);
        }
        let (parsed, family) = self.family(source)?;
        self.plan_point(source, parsed, family).map_err(|error| error.at(family.place()).in_case(&source.name))
    }

    /// Each stage takes what the ones before it gave, and calls none of them.
    fn plan_point(&self, source: &Source, parsed: &Parsed, family: &Family) -> Result<Planned> {
        let tera = self.tera();
        let scope = family.scope(tera, &source.point)?;
        let case = CaseKeys { keys: &family.keys, scope: &scope, sets: &parsed.sets };

        let finder = Finder { library: &self.library, folders: &parsed.template_folders };
        let template = parsed.templates.get(&Request::of(&family.keys, &scope)?, &finder, tera)?;
        let Rendered { text, checks } = render(family, &template, &scope)?;

        let mut module = Assembled::new(&text, case)?;
        let interface = Interface::of(&module, case)?;
        let mut companions = Vec::new();
        if let Some(recipe) = interface.recipe() {
            module = module.settle_constants(recipe, &Environment::of(&interface.requirements))?;
            companions = self.companions.around(module.stage(), &self.library, tera)?;
        }
        Planned::of_template(&source.name, family.place(), module, companions, interface, checks)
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
