//! A type in one line, such as `struct(u32, v3f32[4 stride=32], m2v3f16 row_major offset=160)`.
//!
//! The whole line is a [`Member`], since the layout of a matrix belongs to the member that holds it.

use super::{MAX_LEAVES, Member, Type};
use cts_gen_input::lookalike::Lookalike;
use cts_gen_input::{limits, nearest};
use std::{fmt, str::FromStr};

/// How deeply arrays and structs may be nested.
const MAX_DEPTH: usize = 16;
const MAX_TEXT_BYTES: usize = 64 << 10;
const DECORATIONS: [&str; 3] = ["offset", "row_major", "matrix_stride"];

impl FromStr for Member {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.len() > MAX_TEXT_BYTES {
            return Err(format!("the type's text is past the limit of {} KiB", MAX_TEXT_BYTES >> 10));
        }
        let lower = text.to_ascii_lowercase();
        let mut parser = Parser { text: &lower, start: 0, end: 0 };
        parser.whole().map_err(|cause| {
            let (before, after) = text.split_at(parser.start);
            let character = before.chars().count() + 1;
            let lookalike = after.chars().next().and_then(Lookalike::of);
            let cause = lookalike.map_or(cause, |lookalike| format!("this is {lookalike}"));
            let shown: String = text.chars().skip(character.saturating_sub(60)).take(100).collect();
            let cut = if shown.len() < text.len() { "near" } else { "in the type" };
            format!("{cut} `{}`, at character {character}: {cause}", shown.trim())
        })
    }
}

struct Parser<'t> {
    text: &'t str,
    /// The range of the current token, where an error is reported.
    start: usize,
    end: usize,
}

impl<'t> Parser<'t> {
    fn token(&self) -> &'t str {
        &self.text[self.start..self.end]
    }

    /// A token is a word or any one other character.
    fn advance(&mut self) {
        let rest = self.text[self.end..].trim_ascii_start();
        let word = rest.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').unwrap_or(rest.len());
        self.start = self.text.len() - rest.len();
        self.end = self.start + word.max(rest.chars().next().map_or(0, char::len_utf8));
    }

    fn accept(&mut self, token: &str) -> bool {
        let is_there = self.token() == token;
        if is_there {
            self.advance();
        }
        is_there
    }

    fn unexpected(&self, wanted: &str) -> String {
        match self.token() {
            "" => format!("expected {wanted}, but the type ends"),
            token => format!("expected {wanted}, but found `{token}`"),
        }
    }

    fn whole(&mut self) -> Result<Member, String> {
        self.advance();
        let whole = self.member(0)?;
        if !self.token().is_empty() {
            return Err(self.unexpected("the end of the type"));
        }
        Ok(whole)
    }

    /// `depth` counts the structs around it.
    fn member(&mut self, depth: usize) -> Result<Member, String> {
        let start = self.start;
        let element = if self.accept("struct") { self.structure(depth)? } else { self.numeric()? };
        let mut member = Member::new(self.arrays(element, depth)?);
        if member.of.depth() > MAX_DEPTH {
            self.start = start;
            return Err(too_deep());
        }
        if member.of.leaves() > MAX_LEAVES {
            self.start = start;
            return Err(format!("this is past the limit of {MAX_LEAVES} scalars"));
        }
        self.decorations(&mut member, depth)?;
        Ok(member)
    }

    fn numeric(&mut self) -> Result<Type, String> {
        let numeric =
            self.token().parse().map_err(|_| self.unexpected("a type such as i32, v3f16, m2v3f32 or struct(...)"))?;
        self.advance();
        Ok(Type::Numeric(numeric))
    }

    fn structure(&mut self, depth: usize) -> Result<Type, String> {
        if depth == MAX_DEPTH {
            return Err(too_deep());
        }
        if !self.accept("(") {
            return Err(self.unexpected("`(`"));
        }
        let mut members = Vec::new();
        loop {
            if members.len() == limits::STRUCT_MEMBERS {
                return Err(format!("the struct is past the limit of {} members", limits::STRUCT_MEMBERS));
            }
            let member = self.member(depth + 1)?;
            let is_last = member.of.is_runtime_array();
            members.push(member);
            let has_comma = self.accept(",");
            match self.token() {
                ")" => break,
                _ if !has_comma => return Err(self.unexpected("`,` or `)`")),
                _ if is_last => return Err("no member may follow a runtime array".into()),
                _ => {}
            }
        }
        self.advance();
        Ok(Type::structure(members))
    }

    /// As in C, `u32[2][3]` is two arrays of three.
    fn arrays(&mut self, element: Type, depth: usize) -> Result<Type, String> {
        let mut dimensions = Vec::new();
        while self.accept("[") {
            let is_runtime = matches!(self.token(), "]" | "stride");
            if element.has_runtime_array() || (is_runtime && (depth != 1 || !dimensions.is_empty())) {
                return Err("only the last member of the outermost struct may be a runtime array".into());
            }
            if dimensions.len() == MAX_DEPTH {
                return Err(too_deep());
            }
            let length = if is_runtime { None } else { Some(self.number("a length", 1)?) };
            self.accept(",");
            let stride = if self.accept("stride") { Some(self.value("a stride", 1)?) } else { None };
            if !self.accept("]") {
                return Err(self.unexpected("`]`"));
            }
            dimensions.push((length, stride));
        }
        Ok(dimensions.into_iter().rfold(element, |inner, (length, stride)| Type::array(inner, length, stride)))
    }

    fn decorations(&mut self, member: &mut Member, depth: usize) -> Result<(), String> {
        let mut seen = Vec::new();
        loop {
            let word = self.token();
            match word {
                _ if seen.contains(&word) => return Err(format!("`{word}` is given twice")),
                "offset" if depth == 0 => return Err("only a member of a struct has an `offset`".into()),
                "row_major" | "matrix_stride" if member.of.matrix().is_none() => {
                    return Err(format!("only a matrix or an array of matrices has `{word}`"));
                }
                "stride" => return Err("a `stride` stands within its array's brackets: `u32[4 stride=16]`".into()),
                _ if DECORATIONS.contains(&word) => self.advance(),
                _ => match nearest(word, DECORATIONS) {
                    Some(meant) => return Err(self.unexpected(&format!("`{meant}`"))),
                    None => return Ok(()),
                },
            }
            match word {
                "offset" => member.offset = Some(self.value("an offset", 0)?),
                "matrix_stride" => member.matrix_stride = Some(self.value("a stride", 1)?),
                _ => member.is_row_major = true,
            }
            seen.push(word);
        }
    }

    fn value(&mut self, what: &str, least: usize) -> Result<usize, String> {
        if !self.accept("=") {
            return Err(self.unexpected("`=`"));
        }
        self.number(what, least)
    }

    fn number(&mut self, what: &str, least: usize) -> Result<usize, String> {
        let parsed = match self.token().strip_prefix("0x") {
            Some(digits) => usize::from_str_radix(digits, 16),
            None => self.token().parse(),
        };
        let number = parsed.ok().filter(|number| (least..=limits::BUFFER_BYTES).contains(number));
        let number =
            number.ok_or_else(|| self.unexpected(&format!("{what} from {least} to {}", limits::BUFFER_BYTES)))?;
        self.advance();
        Ok(number)
    }
}

fn too_deep() -> String {
    format!("arrays and structs are nested past the limit of {MAX_DEPTH} levels")
}

/// Equal types have equal texts. Pointers and opaque types only have a word, which does not parse.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Numeric(numeric) => numeric.fmt(f),
            Self::Struct(structure) => {
                let members: Vec<String> = structure.members.iter().map(Member::to_string).collect();
                write!(f, "struct({})", members.join(", "))
            }
            Self::Array(_) => {
                self.innermost().fmt(f)?;
                let mut outer = self;
                while let Self::Array(array) = outer {
                    let length = array.length.map(|length| length.to_string());
                    let stride = array.stride.map(|stride| format!("stride={stride}"));
                    write!(f, "[{}]", length.into_iter().chain(stride).collect::<Vec<_>>().join(" "))?;
                    outer = &array.element;
                }
                Ok(())
            }
            Self::Pointer => f.write_str("pointer"),
            Self::Opaque(_) => f.write_str("opaque"),
        }
    }
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.of.fmt(f)?;
        if self.is_row_major {
            f.write_str(" row_major")?;
        }
        for (name, bytes) in [("matrix_stride", self.matrix_stride), ("offset", self.offset)] {
            if let Some(bytes) = bytes {
                write!(f, " {name}={bytes}")?;
            }
        }
        Ok(())
    }
}
