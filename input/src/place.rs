//! Where something stands in a user's file, and the excerpt that an error shows of it.

use miette::{MietteError, MietteSpanContents, NamedSource, SourceCode, SourceSpan, SpanContents};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// An excerpt with a longer line shows only a part of one line. miette panics past column 65,535.
const LONGEST_LINE: usize = 400;
/// The bytes of that part which stand before the place.
const LEAD: usize = 60;
const LONGEST_UNDERLINE: usize = 200;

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

    /// All of a text.
    pub fn of_text(name: &str, text: &str) -> Self {
        Self::start_of(name, text).at(0..text.len())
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

    /// A range of [`text`](Self::text).
    pub fn part(&self, range: Range<usize>) -> Self {
        self.at(self.range.start + range.start..self.range.start + range.end)
    }

    /// What is written here.
    pub fn text(&self) -> &str {
        &self.document.source.inner()[self.range.clone()]
    }

    pub fn is_in_same_text(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.document, &other.document)
    }

    /// For sorting the places of one text.
    pub fn offset(&self) -> usize {
        self.range.start
    }

    pub(crate) fn source(&self) -> &dyn SourceCode {
        &*self.document
    }

    pub(crate) fn underline(&self) -> Range<usize> {
        let line = self.text().split('\n').next().unwrap_or_default();
        self.range.start..self.range.start + line.floor_char_boundary(LONGEST_UNDERLINE)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let find_ends = || self.document.source.inner().match_indices('\n').map(|(offset, _)| offset).collect();
        let line = self.document.line_ends.get_or_init(find_ends).partition_point(|end| *end < self.range.start) + 1;
        write!(f, "{}:{line}", self.document.source.name())
    }
}

/// Equal for the same range of the same reading of a text.
impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.document, &other.document) && self.range == other.range
    }
}

impl Eq for Place {}

impl Hash for Place {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.range.hash(state);
    }
}

impl SourceCode for Document {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        lines_before: usize,
        lines_after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let lines = self.source.read_span(span, lines_before, lines_after)?;
        if lines.data().split(|byte| *byte == b'\n').all(|line| line.len() <= LONGEST_LINE) {
            return Ok(lines);
        }
        let text = self.source.inner();
        let line_start = text[..span.offset()].rfind('\n').map_or(0, |end| end + 1);
        let line_end = text[span.offset()..].find('\n').map_or(text.len(), |length| span.offset() + length);
        let start = text.floor_char_boundary(span.offset().saturating_sub(LEAD)).max(line_start);
        let end = text.floor_char_boundary(span.offset() + span.len() + LEAD).min(line_end);
        let line = text[..line_start].matches('\n').count();
        let (name, part) = (self.source.name().to_owned(), &text.as_bytes()[start..end]);
        Ok(Box::new(MietteSpanContents::new_named(name, part, (start..end).into(), line, start - line_start, 1)))
    }
}
