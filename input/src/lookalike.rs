//! Characters that a web page or a word processor puts in the place of plain ones, and that an excerpt does not show up.

use std::fmt;

#[derive(Clone, Copy)]
pub struct Lookalike {
    character: char,
    name: &'static str,
    advice: &'static str,
}

impl Lookalike {
    pub fn of(character: char) -> Option<Self> {
        let (name, advice) = match character {
            _ if character.is_ascii() => return None,
            '\u{a0}' | '\u{2007}' | '\u{202f}' => ("a no-break space", "write a plain space"),
            _ if character.is_whitespace() => ("a typographic space", "write a plain space"),
            '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => ("an invisible character", "delete it"),
            '\u{2010}'..='\u{2015}' | '−' => ("a dash", "write `-`"),
            '‘' | '’' | '“' | '”' => ("a curly quote", "write a straight one"),
            '→' | '⇒' | '⟶' => ("an arrow", "write `->`"),
            '：' => ("a full-width colon", "write `:`"),
            '，' => ("a full-width comma", "write `,`"),
            _ => return None,
        };
        Some(Self { character, name, advice })
    }

    /// The first that is not in a comment, with its range. Each of `comments` begins one.
    pub fn find(text: &str, comments: &str) -> Option<(std::ops::Range<usize>, Self)> {
        let (mut is_comment, mut previous) = (false, '\n');
        for (offset, character) in text.char_indices() {
            is_comment |= comments.contains(character) && previous.is_ascii_whitespace();
            is_comment &= character != '\n';
            if let Some(found) = Self::of(character).filter(|_| !is_comment) {
                return Some((offset..offset + character.len_utf8(), found));
            }
            previous = character;
        }
        None
    }

    pub fn is_invisible(self) -> bool {
        self.character.is_whitespace() || self.name == "an invisible character"
    }
}

/// Such as `a no-break space (U+00A0): write a plain space`.
impl fmt::Display for Lookalike {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (U+{:04X}): {}", self.name, u32::from(self.character), self.advice)
    }
}
