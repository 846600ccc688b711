//! The words and numbers that both of Amber's languages are made of.

use crate::number::Number;
use cts_gen_input::{Error, Place, Result};
use cts_gen_model::enumerant::Enumerant;
use cts_gen_model::scalar::Scalar;
use std::ops::{Range, RangeInclusive};

/// These begin a section even on an indented line.
const SECTION_STARTS: [&str; 10] = [
    "[test]",
    "[require]",
    "[comment]",
    "[indices]",
    "[vertex data]",
    "[compute shader",
    "[vertex shader",
    "[fragment shader",
    "[geometry shader",
    "[tessellation ",
];

/// A word, a number or a quoted string. It is empty at the end of a line.
#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub range: Range<usize>,
}

#[derive(Clone)]
pub struct Lexer<'a> {
    text: &'a str,
    document: &'a Place,
    position: usize,
    end: usize,
    line: usize,
    /// The token that was taken last, which errors point at.
    last: Range<usize>,
}

impl<'a> Lexer<'a> {
    /// `document` is a place in `text`.
    pub fn new(text: &'a str, document: &'a Place) -> Self {
        Self { text, document, position: 0, end: text.len(), line: 1, last: 0..0 }
    }

    pub fn line(&self) -> usize {
        self.line
    }

    pub fn place(&self) -> Place {
        self.document.at(self.last.clone())
    }

    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        self.place().error(message)
    }

    fn rest(&self) -> &'a str {
        &self.text[self.position..self.end]
    }

    fn rest_of_line(&self) -> &'a str {
        self.rest().split('\n').next().unwrap_or_default()
    }

    fn advance(&mut self, bytes: usize) {
        self.line += self.rest()[..bytes].matches('\n').count();
        self.position += bytes;
    }

    /// Passes blanks, a comment, and the line ends that follow a backslash.
    fn skip_blanks(&mut self) {
        let is_blank = |character: char| character.is_whitespace() && character != '\n';
        loop {
            self.position = self.end - self.rest().trim_start_matches(is_blank).len();
            let rest = self.rest();
            if rest.starts_with('#') {
                self.position += self.rest_of_line().len();
            }
            match rest.strip_prefix('\\').and_then(|after| after.trim_start_matches(is_blank).strip_prefix('\n')) {
                Some(next_line) => self.advance(rest.len() - next_line.len()),
                None => return,
            }
        }
    }

    /// The next token of this line.
    pub fn peek(&mut self) -> Token<'a> {
        self.skip_blanks();
        let rest = self.rest();
        let is_number = rest.trim_start_matches(['-', '.']).starts_with(|first: char| first.is_ascii_digit());
        let ends = |next: char| next.is_whitespace() || ",()".contains(next) || is_number && "%:#\\".contains(next);
        let length = match rest.chars().next() {
            Some(',' | '%' | ':' | '(' | ')') => 1,
            Some('"') => {
                rest[1..].find(['"', '\n']).filter(|&at| rest[1 + at..].starts_with('"')).map_or(1, |at| at + 2)
            }
            _ => rest.find(ends).unwrap_or(rest.len()),
        };
        Token { text: &rest[..length], range: self.position..self.position + length }
    }

    pub fn take(&mut self) -> &'a str {
        let token = self.peek();
        (self.position, self.last) = (token.range.end, token.range);
        token.text
    }

    pub fn at_line_end(&mut self) -> bool {
        self.peek().text.is_empty()
    }

    /// Goes on to the next token on any line. `false` at the end of the text.
    pub fn find_token(&mut self) -> bool {
        while self.at_line_end() && !self.rest().is_empty() {
            self.advance(1);
        }
        !self.rest().is_empty()
    }

    /// Takes the next token if it is `keyword`.
    pub fn accept(&mut self, keyword: &str) -> bool {
        self.peek().text == keyword && !self.take().is_empty()
    }

    fn expected(&self, what: &str) -> Error {
        match &self.text[self.last.clone()] {
            "" => self.error(format!("expected {what}, but the line ends")),
            found => self.error(format!("expected {what}, not `{found:.80}`")),
        }
    }

    /// The error for the last token, which should have been one of `choices`.
    pub fn not_one_of(&self, what: &str, choices: impl IntoIterator<Item = impl AsRef<str>>) -> Error {
        self.expected(what).suggest(&self.text[self.last.clone()], choices)
    }

    pub fn keyword(&mut self, keyword: &str) -> Result<()> {
        if self.take() == keyword { Ok(()) } else { Err(self.expected(keyword)) }
    }

    /// Takes one of the keywords, and gives its meaning.
    pub fn choose<T: Copy>(&mut self, what: &str, choices: &[(&str, T)]) -> Result<T> {
        let word = self.take();
        let found = choices.iter().find(|(keyword, _)| *keyword == word);
        found.map(|&(_, meaning)| meaning).ok_or_else(|| self.not_one_of(what, choices.iter().map(|(name, _)| name)))
    }

    /// Takes the name of a value. After a `prefix` such as `VK_COMPARE_OP_`, it is in capitals.
    pub fn enumerant<T: Enumerant>(&mut self, what: &str, prefix: &str) -> Result<T> {
        let spell =
            |name: &str| if prefix.is_empty() { name.into() } else { format!("{prefix}{}", name.to_uppercase()) };
        let word = self.take();
        let found = T::ALL.iter().find(|(name, _)| spell(name) == word);
        found.map(|&(_, value)| value).ok_or_else(|| self.not_one_of(what, T::ALL.iter().map(|(name, _)| spell(name))))
    }

    pub fn switch(&mut self) -> Result<bool> {
        self.choose("on or off", &[("on", true), ("off", false)])
    }

    /// Any token, without its quotes and a path's leading `./`.
    pub fn name(&mut self, what: &str) -> Result<&'a str> {
        let name = self.take().trim_matches('"').trim_start_matches("./");
        if name.is_empty() { Err(self.expected(what)) } else { Ok(name) }
    }

    pub fn at_number(&mut self) -> bool {
        Number::parse(self.peek().text).is_some()
    }

    pub fn number(&mut self) -> Result<Number> {
        Number::parse(self.take()).ok_or_else(|| self.expected("a number"))
    }

    /// A number that `scalar` can take.
    pub fn value_of(&mut self, scalar: Scalar) -> Result<Number> {
        match self.number()? {
            Number::Real(_) if scalar.format().is_none() => Err(self.error(format!("{scalar} takes only integers"))),
            number => Ok(number),
        }
    }

    /// A finite one.
    pub fn float(&mut self, what: &str) -> Result<f32> {
        let number = Number::parse(self.take()).map(|number| number.to_f64() as f32);
        number.filter(|number| number.is_finite()).ok_or_else(|| self.expected(what))
    }

    /// A count within `range`.
    pub fn count_in(&mut self, what: &str, range: RangeInclusive<u32>) -> Result<u32> {
        match self.count(what)? {
            count if range.contains(&count) => Ok(count),
            _ if *range.end() == u32::MAX => Err(self.expected(&format!("{what} of at least {}", range.start()))),
            _ => Err(self.expected(&format!("{what} from {} to {}", range.start(), range.end()))),
        }
    }

    pub fn positive(&mut self, what: &str) -> Result<u32> {
        self.count_in(what, 1..=u32::MAX)
    }

    /// A tolerance's size.
    pub fn margin(&mut self) -> Result<f64> {
        let margin = Number::parse(self.take()).map(Number::to_f64);
        margin.filter(|margin| (0.0..=f32::MAX.into()).contains(margin)).ok_or_else(|| self.expected("a tolerance"))
    }

    pub fn count(&mut self, what: &str) -> Result<u32> {
        match Number::parse(self.take()) {
            Some(Number::Integer(count)) if count >= 0 => {
                u32::try_from(count).map_err(|_| self.error(format!("{what} is past the limit of {}", u32::MAX)))
            }
            _ => Err(self.expected(what)),
        }
    }

    pub fn end_line(&mut self) -> Result<()> {
        if self.take().is_empty() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    /// Goes on to the next token of a block that began at `start`. `false` once its `END` is taken.
    pub fn within_block(&mut self, start: &Place) -> Result<bool> {
        if !self.find_token() {
            return Err(start.error("this block has no END"));
        }
        if self.accept("END") { self.end_line().map(|()| false) } else { Ok(true) }
    }

    /// The text from the next line up to an `END` that closes its line, and its place.
    pub fn text_block(&mut self, start: &Place) -> Result<(&'a str, Place)> {
        self.end_line()?;
        self.advance(self.rest().len().min(1));
        let rest = self.rest();
        let closes = |&at: &usize| {
            let after = rest[at + 3..].trim_start_matches(|next: char| next.is_whitespace() && next != '\n');
            let is_word = !rest[..at].ends_with(|before: char| before.is_alphanumeric() || "_%".contains(before));
            is_word && (after.is_empty() || after.starts_with(['\n', '#']))
        };
        let length = rest.match_indices("END").map(|(at, _)| at).find(closes);
        let length = length.ok_or_else(|| start.error("this block has no END"))?;
        let place = self.document.at(self.position..self.position + length);
        self.advance(length + 3);
        Ok((&rest[..length], place))
    }

    /// At a line such as `[test]`: the name in it, and a lexer for the lines up to the next such one.
    pub fn section(&mut self) -> Result<(&'a str, Self)> {
        let heading = self.rest_of_line();
        self.last = self.position..self.position + heading.len();
        let parts = heading.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let (name, after) = parts.ok_or_else(|| self.expected("a section such as [test]"))?;
        if !after.trim().is_empty() && !after.trim().starts_with('#') && name.trim() != "comment" {
            return Err(self.error(format!("[{name:.80}] must stand alone on its line, or the rest would be dropped")));
        }
        self.advance(self.rest().len().min(heading.len() + 1));
        // GLSL's attributes, such as [[unroll]], may begin a line too.
        let is_heading = |line: &str| {
            let (text, is_indented) = (line.trim(), !line.starts_with('['));
            let is_known = SECTION_STARTS.iter().any(|known| text.starts_with(known));
            text.starts_with('[') && !text.starts_with("[[") && (!is_indented || is_known)
        };
        let length = self.rest().split_inclusive('\n').take_while(|line| !is_heading(line)).map(str::len).sum();
        let body = Self { end: self.position + length, ..self.clone() };
        self.advance(length);
        Ok((name.trim(), body))
    }

    /// All that is left, and its place.
    pub fn remainder(&self) -> (&'a str, Place) {
        (self.rest(), self.document.at(self.position..self.end))
    }
}
