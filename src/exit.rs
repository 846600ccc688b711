//! Exit codes, and the errors that end a command early.

use crate::wording::printable;
use cts_gen_input::abridged;
use cts_gen_runner::Unusable;
use miette::{Diagnostic, GraphicalReportHandler, GraphicalTheme, MietteDiagnostic};
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

/// One mistake in a matrix is an error in each of its cases. Past this many, errors take a line each.
const ERRORS_IN_FULL: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    UnexpectedResults = 1,
    /// Also a file that cannot be written.
    BadInput = 2,
    NoDevice = 3,
    /// `git bisect run` skips the commit.
    Untestable = 125,
    /// `git bisect run` stops.
    EndBisection = 128,
    /// What a shell reports for SIGINT.
    Interrupted = 130,
    /// What a shell reports for SIGPIPE.
    OutputClosed = 141,
}

#[derive(Debug)]
pub struct Failure {
    exit: Exit,
    errors: Vec<Box<dyn Diagnostic + Send + Sync>>,
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self::with_help(message, "")
    }

    pub fn with_help(message: impl Display, help: impl Display) -> Self {
        // Both may quote a user's file or a driver.
        let help = Some(printable(&help.to_string())).filter(|help| !help.is_empty());
        let error = MietteDiagnostic { help, ..MietteDiagnostic::new(printable(&abridged(message))) };
        Self { exit: Exit::BadInput, errors: vec![Box::new(error)] }
    }

    /// Offers the one of `valid` that `word` may be a misspelling of.
    pub fn misspelt(message: impl Display, word: &str, valid: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let nearest = cts_gen_generator::nearest(word, valid);
        Self::with_help(message, nearest.map(|name| format!("did you mean `{name}`?")).unwrap_or_default())
    }

    /// For `map_err`.
    pub fn writing<E: Display>(path: &Path) -> impl Fn(E) -> Self {
        move |error| Self::new(format!("{}: cannot write it: {error}", path.display()))
    }

    /// Prints the errors to standard error.
    pub fn report(self) -> Exit {
        print_all("error", &self.errors.iter().map(|error| &**error as _).collect::<Vec<_>>());
        self.exit
    }
}

/// `kind` is `error` or `warning`.
pub fn print_all(kind: &str, all: &[&dyn Diagnostic]) {
    let mut stderr = io::stderr().lock();
    // There is nowhere left to report a failure to write here.
    for (number, one) in all.iter().enumerate() {
        let _ = match number < ERRORS_IN_FULL {
            true => writeln!(stderr, "{}", render(*one, console::colors_enabled_stderr())),
            false => writeln!(stderr, "{kind}: {one}"),
        };
    }
    if all.len() > 1 {
        let _ = writeln!(stderr, "{} {kind}s", all.len());
    }
}

/// The error with its offending line. Nothing is wrapped, so that names and paths can be searched for and copied.
pub fn render(error: &dyn Diagnostic, colour: bool) -> String {
    let mut theme = if colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
    theme.characters.error = "error:".into();
    theme.characters.warning = "warning:".into();
    let mut text = String::new();
    match GraphicalReportHandler::new_themed(theme).with_wrap_lines(false).render_report(&mut text, error) {
        Ok(()) => text.trim().to_owned(),
        Err(_) => format!("error: {error}"),
    }
}

impl From<Vec<cts_gen_generator::Error>> for Failure {
    fn from(errors: Vec<cts_gen_generator::Error>) -> Self {
        Self { exit: Exit::BadInput, errors: errors.into_iter().map(|error| Box::new(error) as _).collect() }
    }
}

impl From<cts_gen_generator::Error> for Failure {
    fn from(error: cts_gen_generator::Error) -> Self {
        vec![error].into()
    }
}

impl From<Unusable> for Failure {
    fn from(unusable: Unusable) -> Self {
        Self { exit: Exit::NoDevice, ..Self::with_help(unusable.problem, unusable.help) }
    }
}

/// An error on standard output. Errors on files go through [`Failure::writing`], which names the file.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self { exit: Exit::OutputClosed, errors: Vec::new() },
            _ => Self::new(format!("cannot write to standard output: {error}")),
        }
    }
}
