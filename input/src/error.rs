//! Bad input: its cause, the case, and the place in the file.

use crate::place::Place;
use miette::{Diagnostic, LabeledSpan, Severity, SourceCode};
use std::fmt;

/// A longer message loses its middle, which is some text that it quotes.
const LONGEST_MESSAGE: usize = 1200;

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Place {
    pub fn error(&self, message: impl fmt::Display) -> Error {
        Error::new(message).at(self)
    }

    /// For what is allowed, but is probably not what the author meant.
    pub fn warning(&self, message: impl fmt::Display) -> Error {
        self.error(message).with_severity(Severity::Warning)
    }
}

#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, Default)]
struct Details {
    message: String,
    help: Option<String>,
    case: Option<String>,
    place: Option<Place>,
    /// A second place that explains the first, such as a line of the rendered assembly.
    note: Option<Error>,
    severity: Severity,
    is_lack: bool,
}

impl Error {
    /// The message without the place and the case.
    pub fn cause(&self) -> &str {
        &self.0.message
    }

    #[doc(hidden)]
    pub fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(Details { message: abridged(message), ..Details::default() }))
    }

    /// One that is not abridged, for a text whose length is limited elsewhere.
    #[doc(hidden)]
    pub fn whole(message: String) -> Self {
        Self(Box::new(Details { message, ..Details::default() }))
    }

    #[doc(hidden)]
    pub fn with_severity(mut self, severity: Severity) -> Self {
        self.0.severity = severity;
        self
    }

    /// The input may be right, and needs what cts-gen or its tools lack.
    #[doc(hidden)]
    pub fn lack(mut self) -> Self {
        self.0.is_lack = true;
        self
    }

    #[doc(hidden)]
    pub fn is_lack(&self) -> bool {
        self.0.is_lack
    }

    #[doc(hidden)]
    pub fn advice(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// For a text that no user has written: an error within it is about `file` instead.
    #[doc(hidden)]
    pub fn outside(mut self, text: &Place, file: impl fmt::Display) -> Self {
        self.0.place.take_if(|place| place.is_in_same_text(text));
        if self.0.place.is_some() { self } else { self.about(file) }
    }

    #[doc(hidden)]
    pub fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    /// Gives the error a place, unless it has a more exact one.
    #[doc(hidden)]
    pub fn at(mut self, place: &Place) -> Self {
        self.0.place.get_or_insert_with(|| place.clone());
        self
    }

    #[doc(hidden)]
    pub fn in_case(mut self, name: &str) -> Self {
        self.0.case.get_or_insert_with(|| name.to_owned());
        self
    }

    #[doc(hidden)]
    pub fn help(mut self, help: impl fmt::Display) -> Self {
        self.0.help = Some(abridged(help));
        self
    }

    /// A further line of help.
    #[doc(hidden)]
    pub fn more_help(self, help: impl fmt::Display) -> Self {
        match self.0.help.clone() {
            Some(earlier) => self.help(format!("{earlier}\n{help}")),
            None => self.help(help),
        }
    }

    #[doc(hidden)]
    pub fn note(mut self, message: impl fmt::Display, place: &Place) -> Self {
        self.0.note = Some(place.error(message).with_severity(Severity::Advice));
        self
    }

    /// Moves the error to the place of its note. That was in a copy of the text that `file` holds.
    #[doc(hidden)]
    pub fn noted_in(mut self, file: &Place) -> Self {
        let Some(noted) = self.0.note.take().and_then(|note| note.0.place) else { return self };
        self.at(&file.at(noted.offset()..noted.offset() + noted.text().len()))
    }

    /// Names the file that the message is about, unless it does so already.
    #[doc(hidden)]
    pub fn about(mut self, file: impl fmt::Display) -> Self {
        let start = format!("{file}: ");
        if !self.0.message.starts_with(&start) && !self.0.message.starts_with(&format!("{file} ")) {
            self.0.message.insert_str(0, &start);
        }
        self
    }

    /// Offers the valid name that is nearest to `word`, or else all of them if they are few.
    #[doc(hidden)]
    pub fn suggest(self, word: &str, valid: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let valid: Vec<String> = valid.into_iter().map(|name| name.as_ref().to_owned()).collect();
        match nearest(word, &valid) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None if (1..=48).contains(&valid.len()) => self.help(format!("the choices are: {}", valid.join(", "))),
            None => self,
        }
    }
}

/// The text, without its middle if it is too long to read.
pub fn abridged(text: impl fmt::Display) -> String {
    let text = text.to_string();
    if text.len() <= LONGEST_MESSAGE {
        return text;
    }
    let head = text.floor_char_boundary(LONGEST_MESSAGE / 3);
    let tail = text.floor_char_boundary(text.len() - LONGEST_MESSAGE / 3);
    format!("{}[{} bytes left out]{}", &text[..head], tail - head, &text[tail..])
}

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest(word: &str, candidates: impl IntoIterator<Item = impl AsRef<str>>) -> Option<String> {
    let word: String = word.to_lowercase().chars().take(200).collect();
    let distances = candidates.into_iter().map(|candidate| {
        let candidate = candidate.as_ref();
        (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate.to_owned())
    });
    distances.min().filter(|(distance, _)| *distance <= word.len().div_ceil(3)).map(|(_, name)| name)
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = self.0.place.as_ref().filter(|_| self.0.severity != Severity::Advice) {
            write!(f, "{place}: ")?;
        }
        if let Some(case) = &self.0.case {
            write!(f, "case {case}: ")?;
        }
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

impl Diagnostic for Error {
    fn severity(&self) -> Option<Severity> {
        (self.0.severity != Severity::Error).then_some(self.0.severity)
    }

    fn help<'a>(&'a self) -> Option<Box<dyn fmt::Display + 'a>> {
        Some(Box::new(self.0.help.as_ref()?))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self.0.place.as_ref()?.source())
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(std::iter::once(LabeledSpan::underline(self.0.place.as_ref()?.underline()))))
    }

    fn related<'a>(&'a self) -> Option<Box<dyn Iterator<Item = &'a dyn Diagnostic> + 'a>> {
        Some(Box::new(std::iter::once(self.0.note.as_ref()? as &dyn Diagnostic)))
    }
}
