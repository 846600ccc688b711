//! Warnings, and `--strict`, which makes them errors.

use crate::Result;
use crate::catalog::Catalog;
use crate::exit::{self, Failure};
use cts_gen_generator::{Error, Source};
use miette::Severity;

#[derive(clap::Args, Clone, Copy)]
pub struct Strictness {
    /// Treat warnings as errors, such as that for a variable which nothing uses
    #[arg(long)]
    pub strict: bool,
}

impl Strictness {
    /// Raises the warnings of these cases. A test holds that the built-in suite has none.
    pub fn examine(self, catalog: &Catalog, sources: &[Source]) -> Result<()> {
        if catalog.is_built_in() && !self.strict { Ok(()) } else { self.raise(catalog.warnings(sources)) }
    }

    /// Prints them to standard error, or fails with them.
    pub fn raise(self, warnings: Vec<Error>) -> Result<()> {
        if self.strict && !warnings.is_empty() {
            let as_error = |warning: Error| warning.with_severity(Severity::Error);
            return Err(Failure::from(warnings.into_iter().map(as_error).collect::<Vec<_>>()));
        }
        print(warnings);
        Ok(())
    }
}

pub fn print(warnings: Vec<Error>) {
    let warnings: Vec<_> = warnings.into_iter().map(|warning| warning.with_severity(Severity::Warning)).collect();
    exit::print_all("warning", &warnings.iter().map(|warning| warning as _).collect::<Vec<_>>());
}

/// One that has no place. The text may quote a user's file or a driver.
pub fn new(message: &str) -> Error {
    Error::new(crate::wording::printable(message))
}

/// What a driver printed as it closed. A sanitizer's report is of no use without its middle.
pub fn of_driver(words: &str) -> Error {
    Error::whole(crate::wording::printable(words).to_string())
}
