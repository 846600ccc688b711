//! A case's `shader`: a module or GLSL in a file of its own, which tera does not render.

use super::stages::{self, Listed};
use crate::expand::scope::{Scope, has_word};
use crate::read::includes;
use crate::read::keys::Keys;
use crate::read::language::Language;
use crate::read::yaml::Entry;
use cts_gen_input::{Error, Place, Result, read_bytes, read_text};
use cts_gen_model::Version;
use cts_gen_spirv::foreign::glsl::{self, Glsl, SourceFile};
use cts_gen_spirv::foreign::{self, Stop};
use cts_gen_spirv::{Compiled, link};
use regex::Regex;
use std::collections::HashMap;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

/// The minor versions to try. Every Vulkan 1.1 device takes 1.3, which has all that the earlier ones have.
const MINORS: [u8; 4] = [3, 4, 5, 6];

/// All that decides a shader's module, but for the contents of files.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shader {
    path: PathBuf,
    language: Language,
    includes: Vec<PathBuf>,
    defines: Vec<(String, String)>,
    version: Option<Version>,
}

/// Each shader is compiled once, while others may be compiled beside it.
#[derive(Default)]
pub struct Shaders(Mutex<HashMap<Shader, Arc<OnceLock<Result<Compiled>>>>>);

impl Shaders {
    pub fn get(&self, shader: &Shader) -> Result<Compiled> {
        let cell = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(shader.clone()).or_default().clone();
        cell.get_or_init(|| shader.compile()).clone()
    }
}

impl Shader {
    /// `None` for a case that has a template. `folder` holds the case file, and `version` is the stated one.
    /// `own` is the shader that the case file was made for.
    pub fn of(
        keys: &Keys,
        scope: &Scope,
        (folder, own): (&Path, Option<&Path>),
        version: Option<Version>,
    ) -> Result<Option<Self>> {
        let Some(node) = keys.get("shader") else { return Ok(None) };
        let path = own.map_or(folder.join(scope.text(node)?.trim()), Path::to_owned);
        Self::named((path, &node.place), keys, scope, folder, version).map(Some)
    }

    /// The files under `stages`.
    pub fn of_stages(keys: &Keys, scope: &Scope, folder: &Path, version: Option<Version>) -> Result<Vec<Self>> {
        let shader = |(listed, place)| match listed {
            Listed::File(name) => Some(Self::named((folder.join(name.trim()), place), keys, scope, folder, version)),
            Listed::Rendered(_) => None,
        };
        stages::listed(keys, scope)?.into_iter().filter_map(shader).collect()
    }

    fn named(
        (path, place): (PathBuf, &Place),
        keys: &Keys,
        scope: &Scope,
        folder: &Path,
        version: Option<Version>,
    ) -> Result<Self> {
        if !path.is_file() {
            return Err(missing(&path).at(place));
        }
        let language = Language::of(&path).map_err(|error| error.at(place))?;
        let mut shader = Self { path, language, includes: Vec::new(), defines: Vec::new(), version };
        if !shader.is_glsl() {
            return Ok(shader);
        }
        for node in keys.items("includes") {
            let name = scope.text(node)?;
            if name.trim().is_empty() {
                continue;
            }
            let path = folder.join(name.trim());
            if !path.is_dir() {
                let error = node.place.error(format!("there is no folder `{}`", path.display()));
                return Err(error.help("`includes` lists the folders that `#include` searches, from the case file's"));
            }
            shader.includes.push(path);
        }
        for entry in keys.entries("defines")? {
            shader.defines.extend(define(entry, scope)?);
        }
        Ok(shader)
    }

    pub fn is_glsl(&self) -> bool {
        matches!(self.language, Language::Glsl { .. })
    }

    /// Whether the macro is defined, and stands in a file of the shader or in another macro.
    pub fn uses_macro(&self, key: &str) -> bool {
        let name = key.split('(').next().unwrap_or(key);
        let in_files = || self.files().iter().any(|bytes| has_word(&String::from_utf8_lossy(bytes), name));
        let in_macros = self.defines.iter().any(|(_, value)| has_word(value, name));
        self.defines.iter().any(|(own, _)| own == key) && (in_macros || in_files())
    }

    /// It changes with any file that the module is made from, and with the compiler.
    pub fn fingerprint(&self) -> impl Hash + use<> {
        let compilers = if self.is_glsl() { glsl::compilers() } else { Vec::new() };
        let stamp = |path: &PathBuf| path.metadata().ok().map(|file| (file.len(), file.modified().ok()));
        (self.files(), compilers.iter().map(stamp).collect::<Vec<_>>())
    }

    fn files(&self) -> Vec<Vec<u8>> {
        match self.is_glsl() {
            true => includes::files(&self.path, &self.includes).into_iter().map(|(_, bytes)| bytes).collect(),
            false => read_bytes(&self.path).into_iter().collect(),
        }
    }

    fn compile(&self) -> Result<Compiled> {
        let compiled = match self.language {
            Language::Binary => self.binary(),
            Language::Assembly => self.assembly(),
            Language::Glsl { stage } => self.glsl(stage),
        };
        match compiled {
            Ok(compiled) => Ok(Compiled { is_foreign: true, ..compiled }),
            Err(Stop::Invalid(error)) if error.place().is_some() => Err(error),
            Err(Stop::Invalid(error)) => Err(error.about(self.path.display())),
            Err(Stop::Needs(what)) => {
                let help = match what.starts_with("GL_") {
                    true => "put a newer compiler first on PATH, such as conda-forge's glslang or the Vulkan SDK's",
                    false => "build cts-gen with a newer SPIRV-Tools and `--features installed-spirv-tools`",
                };
                Err(Error::new(format!("{} needs {what}", self.path.display())).help(help).lack())
            }
        }
    }

    fn binary(&self) -> Result<Compiled, Stop> {
        let compiled = foreign::from_bytes(&read_bytes(&self.path)?)?;
        let own = compiled.module.version;
        match self.version.filter(|stated| *stated != own) {
            Some(stated) => Err(Error::new(format!("it is SPIR-V {own}, but the case's `spirv` says {stated}")).into()),
            None => Ok(compiled),
        }
    }

    fn assembly(&self) -> Result<Compiled, Stop> {
        static HEADER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?im)^\s*;\s*Version:\s*1\.([0-6])\s*$").expect("the pattern is valid"));
        let text = read_text(&self.path)?;
        if link::is_fragment(&text) {
            let error = Error::new("it has no `OpMemoryModel`, so it is no whole module");
            return Err(error.help("give a fragment as `template`, which also renders tera").into());
        }
        let header = HEADER.captures(&text).and_then(|found| found[1].parse().ok());
        let compiled = foreign::in_first_version(&self.minors(header), |version| foreign::from_text(&text, version));
        compiled.map_err(|stop| match stop {
            Stop::Invalid(error) => error.noted_in(&Place::of_text(&self.path.to_string_lossy(), &text)).into(),
            needs => needs,
        })
    }

    fn glsl(&self, stage: &str) -> Result<Compiled, Stop> {
        let text = read_text(&self.path)?;
        let place = Place::of_text(&self.path.to_string_lossy(), &text);
        // glslang would stop at a NUL and drop the rest in silence.
        if let Some(nul) = text.find('\0') {
            return Err(place.at(nul..nul + 1).error("invalid GLSL: the text holds a NUL").into());
        }
        let file = SourceFile { path: &self.path, includes: &self.includes, defines: &self.defines };
        let glsl = Glsl { text: &text, place: &place, stage, file: Some(file) };
        foreign::in_first_version(&self.minors(None), |version| foreign::from_bytes(&glsl.compile(version)?))
    }

    /// `own` is the one that the file states.
    fn minors(&self, own: Option<u8>) -> Vec<u8> {
        self.version.map(|version| version.1).or(own).map_or(MINORS.into(), |minor| vec![minor])
    }
}

fn missing(path: &Path) -> Error {
    let siblings = path.with_file_name(".").read_dir().into_iter().flatten().flatten();
    let shaders = siblings.filter(|file| Language::of(&file.path()).is_ok());
    let mut names: Vec<String> = shaders.map(|file| file.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    let error = Error::new(format!("there is no file `{}`", path.display()));
    error.suggest(&path.file_name().unwrap_or_default().to_string_lossy(), names)
}

/// `None` if tera leaves nothing of the value, which is how a matrix leaves a macro undefined.
fn define(entry: &Entry, scope: &Scope) -> Result<Option<(String, String)>> {
    static MACRO: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^[A-Za-z_][A-Za-z0-9_]*(\([A-Za-z0-9_, ]*\))?$").expect("the pattern is valid"));
    if !MACRO.is_match(&entry.key) {
        let error = entry.place.error(format!("`{}` is not the name of a macro", entry.key));
        return Err(error.help("write `NAME: VALUE`"));
    }
    // A macro is one line.
    let value = scope.text(&entry.value)?.trim().replace(['\n', '\r'], " ");
    let is_left_out = value.is_empty() && !entry.value.text()?.is_empty();
    Ok((!is_left_out).then(|| (entry.key.to_string(), value)))
}
