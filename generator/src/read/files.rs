//! Where case files and templates come from: the binary, or the user's disk.

use super::shaders::{self, ShaderOptions};
use cts_gen_amber as amber;
use cts_gen_input::{Error, Result, read_text};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

/// The built-in case files and templates.
#[derive(Clone, Debug, Default)]
pub struct Library(BTreeMap<&'static str, &'static str>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaseFile {
    #[serde(with = "any_path")]
    pub path: PathBuf,
    pub text: String,
    built_in: bool,
    /// The name of its one case, if it is an Amber script.
    pub(crate) script_name: Option<String>,
    /// The file is a shader, and the text is a case file that was made for it.
    #[serde(default)]
    pub(crate) is_shader: bool,
}

impl Library {
    /// Each file is a path, such as `cases/sconvert.yaml`, and a text.
    pub fn new(files: impl IntoIterator<Item = (&'static str, &'static str)>) -> Self {
        Self(files.into_iter().collect())
    }

    pub fn case_files(&self) -> Vec<CaseFile> {
        let cases = self.0.iter().filter(|(path, _)| path.starts_with("cases/") && is_case_file(Path::new(path)));
        cases.map(|(path, text)| CaseFile { built_in: true, ..CaseFile::new(path, *text) }).collect()
    }

    pub(crate) fn get(&self, path: &str) -> Option<&'static str> {
        self.0.get(path).copied()
    }

    pub(crate) fn templates(&self) -> impl Iterator<Item = (&'static str, &'static str)> + '_ {
        self.0.iter().filter_map(|(path, text)| Some((path.strip_prefix("templates/")?, *text)))
    }
}

impl CaseFile {
    /// A case file that is not read from disk. Its templates are looked for beside `path`.
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        let path = path.into();
        let script_name = amber::is_script(&path).then(|| amber::name(&path, 1));
        Self { path, text: text.into(), built_in: false, script_name, is_shader: false }
    }

    /// Reads the given files, and the case files in and below the given folders, each once. A shader stands for a case
    /// file, and so do those of a folder that has none.
    pub fn find(paths: &[PathBuf]) -> Result<Vec<Self>, Vec<Error>> {
        Self::find_with(paths, &ShaderOptions::default())
    }

    #[doc(hidden)]
    pub fn find_with(paths: &[PathBuf], options: &ShaderOptions) -> Result<Vec<Self>, Vec<Error>> {
        let (mut files, mut errors, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        let mut scripts = Vec::new();
        for root in paths {
            let found = case_files_below(root, options).unwrap_or_else(|error| {
                errors.push(error);
                Vec::new()
            });
            for path in found.into_iter().filter(|path| seen.insert(path.canonicalize().unwrap_or(path.clone()))) {
                let is_shader = shaders::is_shader(&path);
                match if is_shader && path.is_file() { Ok(String::new()) } else { read_text(&path) } {
                    Ok(text) => {
                        let depth = path.strip_prefix(root).map_or(1, |below| below.components().count().max(1));
                        scripts.extend(amber::is_script(&path).then_some((files.len(), depth)));
                        files.push(Self { is_shader, ..Self::new(path, text) });
                    }
                    Err(error) => errors.push(error),
                }
            }
        }
        let placed: Vec<_> = scripts.iter().map(|&(index, depth)| (files[index].path.as_path(), depth)).collect();
        for (name, (index, _)) in amber::unique_names(&placed).into_iter().zip(scripts) {
            files[index].script_name = Some(name);
        }
        let paths: Vec<&Path> = files.iter().filter(|file| file.is_shader).map(|file| file.path.as_path()).collect();
        for (name, file) in shaders::unique_names(&paths).iter().zip(files.iter_mut().filter(|file| file.is_shader)) {
            file.text = shaders::case_file(&file.path, name, options).map_err(|error| vec![error])?;
        }
        if errors.is_empty() { Ok(files) } else { Err(errors) }
    }

    #[doc(hidden)]
    pub fn is_shader(&self) -> bool {
        self.is_shader
    }

    /// The one that its paths are taken from.
    pub(crate) fn folder(&self) -> PathBuf {
        self.path.parent().filter(|_| !self.is_shader).map(PathBuf::from).unwrap_or_default()
    }

    /// The folders that are searched for templates before the built-in ones, in order.
    pub(crate) fn template_folders(&self) -> Vec<PathBuf> {
        let folder = self.path.parent().filter(|_| !self.built_in);
        folder.map_or_else(Vec::new, |own| vec![own.into(), own.join("templates"), own.join("../templates")])
    }
}

fn is_case_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["yaml", "yml"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

fn case_files_below(root: &Path, options: &ShaderOptions) -> Result<Vec<PathBuf>> {
    if !root.is_dir() {
        return Ok(vec![root.into()]);
    }
    let visible = |entry: &walkdir::DirEntry| entry.depth() == 0 || entry.file_name().as_encoded_bytes()[0] != b'.';
    let (mut found, mut shaders) = (Vec::new(), Vec::new());
    for entry in walkdir::WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(visible) {
        let entry = entry.map_err(Error::new)?;
        if entry.file_type().is_file() && (is_case_file(entry.path()) || amber::is_script(entry.path())) {
            found.push(entry.into_path());
        } else if entry.file_type().is_file() && shaders::is_shader(entry.path()) {
            shaders.push(entry.into_path());
        }
    }
    if found.is_empty() {
        found = shaders::cases_among(shaders, options);
    }
    if found.is_empty() {
        return Err(Error::new(format!("{}: the folder holds no case file, and no shader", root.display())));
    }
    Ok(found)
}

/// serde refuses a path that is not UTF-8, and workers must get those too.
mod any_path {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use std::ffi::OsString;
    use std::path::{Path, PathBuf};

    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Written {
        Text(String),
        Native(OsString),
    }

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        match path.to_str() {
            Some(text) => text.serialize(serializer),
            None => path.as_os_str().serialize(serializer),
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        Ok(match Written::deserialize(deserializer)? {
            Written::Text(text) => text.into(),
            Written::Native(native) => native.into(),
        })
    }
}
