//! A set of case files, and the first stage of a case: its name and source.

use crate::checks::Checks;
use crate::companions::Companions;
use crate::error::{Error, Result};
use crate::files::{CaseFile, Library};
use crate::format::FileSpec;
use crate::matrix::{Family, Outline, Point};
use crate::plan::{Planned, Planner};
use crate::render::Scope;
use crate::templates::{Finder, Request, Template};
use crate::values::Sets;
use crate::yaml::Entry;
use crate::{limits, slots};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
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
    templates: Mutex<HashMap<String, Result<Arc<Template>>>>,
}

/// The cases so far, each with a name of its own.
#[derive(Default)]
struct Roll {
    sources: Vec<Source>,
    /// In lower case, since names become file names, and some file systems ignore letter case.
    by_name: HashMap<String, usize>,
}

impl Roll {
    fn add(&mut self, source: Source, suite: &Suite) -> Result<()> {
        let taken = *self.by_name.entry(source.name.to_ascii_lowercase()).or_insert(self.sources.len());
        let Some(first) = self.sources.get(taken) else {
            self.sources.push(source);
            return Ok(());
        };
        let error = Error::new(format!("the name is already taken at {}", suite.location(first))).in_case(&source.name);
        let is_same_family = (first.file, first.family) == (source.file, source.family);
        Err(if is_same_family { error.help("a name with tera in it must use each axis of the matrix") } else { error })
    }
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
        let (mut roll, mut errors) = (Roll::default(), Vec::new());
        for file in 0..self.files.len() {
            if let Some(name) = self.files[file].0.script_name.clone() {
                errors.extend(roll.add(Source { name, file, family: 0, point: Point::default() }, self).err());
                continue;
            }
            let Ok(parsed) = self.parsed(file).map_err(|error| errors.push(error)) else { continue };
            for (index, family) in parsed.families.iter().enumerate() {
                let Ok(family) = family.as_ref().map_err(|error| errors.push(error.clone())) else { continue };
                around(&family.outline(), &mut || {
                    let add = |(name, point)| roll.add(Source { name, file, family: index, point }, self);
                    let added = family.expand(self.tera()).and_then(|points| points.into_iter().try_for_each(add));
                    errors.extend(added.err().map(|error| family.blame(error.at(family.place()))));
                });
                if roll.sources.len() > limits::MATRIX_POINTS {
                    errors.push(
                        family
                            .place()
                            .error(format!("the files are past the limit of {} cases", limits::MATRIX_POINTS)),
                    );
                    return (roll.sources, errors);
                }
            }
        }
        (roll.sources, errors)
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

    pub fn plan(&self, source: &Source) -> Result<Planned> {
        if let Some(script) = self.script(source) {
            return Planned::of_script(&source.name, script);
        }
        let (parsed, family) = self.family(source)?;
        let plan = || {
            let scope = family.scope(self.tera(), &source.point)?;
            let (text, checks) = self.render(source, parsed, family, &scope)?;
            let companions = |stage| self.companions.around(stage, &self.library, self.tera());
            let planner = Planner { keys: &family.keys, scope: &scope, sets: &parsed.sets, companions: &companions };
            let mut planned = planner.plan(&source.name, &text, family.place())?;
            planned.checks = checks;
            Ok(planned)
        };
        plan().map_err(|error: Error| error.at(family.place()).in_case(&source.name))
    }

    /// The case's template with its variables and slots filled in, and its checks with their slots.
    fn render(
        &self,
        source: &Source,
        parsed: &Parsed,
        family: &Family,
        scope: &Scope,
    ) -> Result<(String, Option<Checks>)> {
        let request = Request::of(&family.keys, scope)?;
        let load = || {
            Finder { library: &self.library, folders: &self.files[source.file].0.template_folders() }
                .load(self.tera(), &request)
        };
        let template = parsed
            .templates
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(request.key()?)
            .or_insert_with(load)
            .clone()?;
        family.refuse_misspelt_vars(&template)?;
        let text = template.render(scope, family.place())?;
        let check = family.keys.get("checks");
        let check_text = check.map_or(Ok(""), |node| node.text())?;
        let mut fillings = Vec::new();
        for entry in family.keys.entries("slots")? {
            // A slot counts even where tera leaves it out at this point of the matrix.
            let known = || template.sources().chain([text.as_str(), check_text]).flat_map(slots::names);
            if known().all(|name| name != &*entry.key) {
                let error = entry.place.error(format!("the template has no slot `$<{}>`", entry.key));
                return Err(error.suggest(&entry.key, known().collect::<std::collections::BTreeSet<_>>()));
            }
            fillings.push((entry.key.to_string(), scope.text(&entry.value)?));
        }
        if slots::filled_bytes(&text, &fillings) + slots::filled_bytes(check_text, &fillings) > limits::RENDERED_BYTES {
            return Err(Error::new(format!(
                "the rendered text is past the limit of {} MiB",
                limits::RENDERED_BYTES >> 20
            )));
        }
        let checks = check.map_or(Ok(None), |node| Checks::read(node, &fillings))?;
        Ok((slots::fill(&text, &fillings).into_owned(), checks))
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
                templates: Mutex::default(),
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
