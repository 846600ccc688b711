//! The rules for the names of cases.

use cts_gen_input::{Error, Result, limits};
use std::collections::HashMap;

/// In lower case, since names become file names, and some file systems ignore letter case.
#[derive(Default)]
pub struct TakenNames(HashMap<String, usize>);

impl TakenNames {
    /// Names are numbered from 0 as they are taken. The error is the number of the one that is in the way.
    pub fn take(&mut self, name: &str) -> Result<(), usize> {
        let next = self.0.len();
        match *self.0.entry(name.to_ascii_lowercase()).or_insert(next) {
            number if number == next => Ok(()),
            earlier => Err(earlier),
        }
    }
}

/// Names become file names, so they hold nothing that could lead out of a folder.
pub fn check_name(name: &str) -> Result<()> {
    let is_word =
        |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if name.len() > limits::NAME_BYTES {
        Err(Error::new(format!("the name is past the limit of {} bytes", limits::NAME_BYTES)))
    } else if let Some(device) = name.split('.').next().filter(|first| cfg!(windows) && is_dos_device(first)) {
        Err(Error::new(format!("the name `{name}` cannot be a file's, since Windows takes `{device}` for a device")))
    } else if name.split('.').all(is_word) {
        Ok(())
    } else {
        Err(Error::new(format!("the name `{name}` is not a dotted path of letters, digits, `_` and `-`")))
    }
}

/// With any ending, too.
fn is_dos_device(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    let port = word.strip_suffix(|last: char| last.is_ascii_digit());
    ["aux", "con", "nul", "prn"].contains(&word.as_str()) || matches!(port, Some("com" | "lpt"))
}
