//! Writes a file whole or not at all.

use crate::Result;
use crate::exit::Failure;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

pub fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let partial = path.with_added_extension("partial");
    let written = File::create(&partial).and_then(|file| {
        if let Ok(earlier) = fs::metadata(path) {
            // Some file systems have none to set.
            drop(file.set_permissions(earlier.permissions()));
        }
        let mut out = BufWriter::new(&file);
        write(&mut out)?;
        out.flush()?;
        file.sync_data()?;
        fs::rename(&partial, path)
    });
    written.inspect_err(|_| drop(fs::remove_file(&partial))).map_err(Failure::writing(path))
}
