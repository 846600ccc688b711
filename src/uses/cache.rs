//! The index's file in the user's cache folder. It only saves time, so no error here is reported.

use super::index::Index;
use std::env;
use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Write};
use std::path::PathBuf;

/// So many builds keep their files, for those who go back and forth between some.
const BUILDS_KEPT: usize = 4;

pub(super) struct Cache {
    folder: PathBuf,
    /// Its name is a hash of the executable, which holds the built-in suite and all that makes a module of a case.
    file: PathBuf,
}

impl Cache {
    pub(super) fn of_this_build() -> Option<Self> {
        let stated = env::var_os(if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_CACHE_HOME" })
            .map(PathBuf::from)
            .filter(|path| path.is_absolute());
        let folder = stated.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("cts-gen/uses");
        // On Linux the first is the running executable, even if a build has replaced its file.
        let executable = fs::read("/proc/self/exe").or_else(|_| fs::read(env::current_exe()?)).ok()?;
        Some(Self { file: folder.join(format!("{}.index", hash(&executable))), folder })
    }

    /// The file is a line with a hash of the rest, which is JSON.
    pub(super) fn read(&self) -> Option<Index> {
        let text = fs::read_to_string(&self.file).ok()?;
        let (_, json) = text.split_once('\n').filter(|(sum, json)| *sum == hash(json.as_bytes()))?;
        serde_json::from_str(json).ok().filter(Index::is_whole)
    }

    pub(super) fn write(&self, index: &Index) {
        drop(self.replace(index).and_then(|()| self.prune()));
    }

    /// A reader sees the old file or the new one, however many runs write at once.
    fn replace(&self, index: &Index) -> io::Result<()> {
        let json = serde_json::to_string(index)?;
        fs::create_dir_all(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        write!(file, "{}\n{json}", hash(json.as_bytes()))?;
        file.persist(&self.file)?;
        Ok(())
    }

    fn prune(&self) -> io::Result<()> {
        let mut files = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            if entry.path().extension() == self.file.extension() {
                files.push((entry.metadata()?.modified()?, entry.path()));
            }
        }
        files.sort();
        files.iter().rev().skip(BUILDS_KEPT).try_for_each(|(_, path)| fs::remove_file(path))
    }
}

fn hash(bytes: &[u8]) -> String {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    format!("{:016x}", hasher.finish())
}
