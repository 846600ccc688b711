//! What a module uses, and the questions that `--uses` asks of that.

mod module;
mod word;

pub use module::{Uses, instructions};
pub use word::Word;

use crate::Error;
use std::fmt;
use std::str::FromStr;

/// Words that must meet in one instruction, such as `OpShiftLeftLogical+u64`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Query(Vec<Word>);

impl Query {
    pub fn words(&self) -> &[Word] {
        &self.0
    }

    /// The validator must have accepted `module`.
    pub fn is_met_by(&self, module: &[u32]) -> Result<bool, Error> {
        Ok(Uses::of(module)?.meets(self))
    }
}

impl FromStr for Query {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.split('+').map(str::parse).collect::<Result<_, _>>().map(Self)
    }
}

impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Word::to_string).collect::<Vec<_>>().join("+"))
    }
}
