//! The suite that the binary holds.

use cts_gen_generator::Library;
use include_dir::{Dir, DirEntry, include_dir};
use std::collections::HashSet;
use std::sync::LazyLock;

static CASES: Dir = include_dir!("$CARGO_MANIFEST_DIR/cases");
static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");

pub(super) fn library() -> Library {
    static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
        let mut files = Vec::new();
        collect("cases", &CASES, &mut files);
        collect("templates", &TEMPLATES, &mut files);
        Library::new(files)
    });
    LIBRARY.clone()
}

/// The names of the quick tier.
pub fn quick_tier() -> HashSet<&'static str> {
    let list = CASES.get_file("quick.txt").and_then(|file| file.contents_utf8()).expect("the suite has a quick tier");
    list.lines().filter(|line| !line.starts_with('#')).collect()
}

fn collect(root: &str, folder: &'static Dir, files: &mut Vec<(&'static str, &'static str)>) {
    for entry in folder.entries() {
        match entry {
            DirEntry::Dir(inner) => collect(root, inner, files),
            DirEntry::File(file) => {
                // `include_dir!` writes `/` on every platform.
                let path: &str = format!("{root}/{}", file.path().display()).leak();
                files.extend(file.contents_utf8().map(|text| (path, with_line_feeds(text))));
            }
        }
    }
}

/// Git on Windows may check the files out with CRLF. The cases and their fingerprints must not differ for that.
fn with_line_feeds(text: &'static str) -> &'static str {
    if text.contains('\r') { text.replace("\r\n", "\n").leak() } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;
    use include_dir::File;

    #[test]
    fn a_checkout_with_crlf_gives_the_same_files() {
        static CHECKOUT: Dir = Dir::new("", &[DirEntry::File(File::new("add.spvasm", b"OpNop\r\nOpReturn\r\n"))]);
        let mut files = Vec::new();
        collect("templates", &CHECKOUT, &mut files);
        assert_eq!(files, [("templates/add.spvasm", "OpNop\nOpReturn\n")]);
    }
}
