//! Reads a user's file, up to the limit of its size.

use crate::error::{Error, Result};
use crate::limits;
use std::io::Read;
use std::path::Path;

pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    read_up_to(path, limits::FILE_BYTES)
}

pub fn read_up_to(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let fail = |cause: String| Error::new(format!("{}: {cause}", path.display()));
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|error| fail(format!("cannot read it: {error}")))?;
    if bytes.len() as u64 > limit {
        return Err(fail(format!("it is past the limit of {} MiB for a file", limit >> 20)));
    }
    Ok(bytes)
}

/// A user's UTF-8 text file, without its byte order mark and with Unix line ends.
pub fn read_text(path: impl AsRef<Path>) -> Result<String> {
    let path = path.as_ref();
    let text = String::from_utf8(read_bytes(path)?).map_err(|error| {
        Error::new(format!("{}: it is not UTF-8 text: {error}", path.display())).help("save the file as UTF-8")
    })?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}
