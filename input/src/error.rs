//! Bad input: its cause, the case, and the place in the file.

use miette::{Diagnostic, LabeledSpan, NamedSource, Severity, SourceCode};
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A range of bytes in a named text.
#[derive(Clone, Debug)]
pub struct Place {
    document: Arc<Document>,
    range: Range<usize>,
}

#[derive(Debug)]
struct Document {
    source: NamedSource<String>,
    /// The offset of each line end.
    line_ends: OnceLock<Vec<usize>>,
}

impl Place {
    pub fn start_of(name: &str, text: &str) -> Self {
        Self {
            document: Arc::new(Document {
                source: NamedSource::new(name, text.to_owned()),
                line_ends: OnceLock::new(),
            }),
            range: 0..0,
        }
    }

    /// Another range of the same text.
    pub fn at(&self, range: Range<usize>) -> Self {
        let text = self.document.source.inner();
        let start = text.floor_char_boundary(range.start);
        Self { document: self.document.clone(), range: start..text.floor_char_boundary(range.end).max(start) }
    }

    /// The first `part` within this place, or the whole place if it has none.
    pub fn narrowed(&self, part: &str) -> Self {
        self.narrowed_to_nth(part, 0)
    }

    pub fn narrowed_to_nth(&self, part: &str, skipped: usize) -> Self {
        match self.document.source.inner()[self.range.clone()].match_indices(part).nth(skipped) {
            Some((offset, _)) => self.at(self.range.start + offset..self.range.start + offset + part.len()),
            None => self.clone(),
        }
    }

    /// The rest of this place from its line `number` on, counted from 1.
    pub fn at_line(&self, number: usize) -> Self {
        let lines = self.document.source.inner()[self.range.clone()].split_inclusive('\n');
        let skipped: usize = lines.take(number.saturating_sub(1)).map(str::len).sum();
        self.at(self.range.start + skipped..self.range.end)
    }

    pub fn error(&self, message: impl fmt::Display) -> Error {
        Error::new(message).at(self)
    }

    fn first_line(&self) -> Range<usize> {
        let text = &self.document.source.inner()[self.range.clone()];
        self.range.start..self.range.start + text.find('\n').unwrap_or(text.len())
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let find_ends = || self.document.source.inner().match_indices('\n').map(|(offset, _)| offset).collect();
        let line = self.document.line_ends.get_or_init(find_ends).partition_point(|end| *end < self.range.start) + 1;
        write!(f, "{}:{line}", self.document.source.name())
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
    is_note: bool,
}

impl Error {
    /// The message without the place and the case.
    pub fn cause(&self) -> &str {
        &self.0.message
    }

    #[doc(hidden)]
    pub fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(Details { message: message.to_string(), ..Details::default() }))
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
        self.0.help = Some(help.to_string());
        self
    }

    #[doc(hidden)]
    pub fn note(mut self, message: impl fmt::Display, place: &Place) -> Self {
        let mut note = place.error(message);
        note.0.is_note = true;
        self.0.note = Some(note);
        self
    }

    /// Offers the valid name that is nearest to `word`, or else all of them if they are few.
    #[doc(hidden)]
    pub fn suggest(self, word: &str, valid: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let valid: Vec<String> = valid.into_iter().map(|name| name.as_ref().to_owned()).collect();
        match nearest(word, &valid) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None if (1..=24).contains(&valid.len()) => self.help(format!("the choices are: {}", valid.join(", "))),
            None => self,
        }
    }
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
        if let Some(place) = self.0.place.as_ref().filter(|_| !self.0.is_note) {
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
        self.0.is_note.then_some(Severity::Advice)
    }

    fn help<'a>(&'a self) -> Option<Box<dyn fmt::Display + 'a>> {
        Some(Box::new(self.0.help.as_ref()?))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.0.place.as_ref()?.document.source)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(std::iter::once(LabeledSpan::underline(self.0.place.as_ref()?.first_line()))))
    }

    fn related<'a>(&'a self) -> Option<Box<dyn Iterator<Item = &'a dyn Diagnostic> + 'a>> {
        Some(Box::new(std::iter::once(self.0.note.as_ref()? as &dyn Diagnostic)))
    }
}
