//! The files that a GLSL shader may include, found without compiling it.

use cts_gen_input::read_bytes;
use regex::bytes::Regex;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// The real path and the contents of the shader, and then of every file that an `#include` could mean, whatever `#if`
/// it stands under.
pub fn files(shader: &Path, includes: &[PathBuf]) -> Vec<(PathBuf, Vec<u8>)> {
    static INCLUDE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"#\s*include\s*["<]([^">\n]+)[">]"#).expect("the pattern is valid"));
    let (mut contents, mut seen) = (Vec::new(), HashSet::new());
    // glslang searches the folder of each file in the chain of includes.
    let mut pending = vec![(shader.to_owned(), includes.to_vec())];
    while let Some((path, mut folders)) = pending.pop() {
        let new = path.canonicalize().ok().filter(|real| real.is_file() && seen.insert(real.clone()));
        let Some((real, bytes)) = new.and_then(|real| Some((real, read_bytes(&path).ok()?))) else { continue };
        let own = path.parent().map(Path::to_owned);
        folders.extend(own.filter(|own| !folders.contains(own)));
        for found in INCLUDE.captures_iter(&bytes) {
            let name = String::from_utf8_lossy(&found[1]);
            pending.extend(folders.iter().map(|folder| (folder.join(&*name), folders.clone())));
        }
        contents.push((real, bytes));
    }
    contents
}
