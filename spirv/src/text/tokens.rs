//! SPIR-V assembly as instructions of tokens. Like the assembler, it does not care where lines end.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub struct Instruction<'a> {
    /// With its `%`.
    pub result: Option<Cow<'a, str>>,
    pub opcode: Cow<'a, str>,
    pub operands: Vec<Cow<'a, str>>,
    /// Where it stands in the text.
    pub range: Range<usize>,
}

impl<'a> Instruction<'a> {
    /// The operand at `index`, or the empty text.
    pub fn operand(&self, index: usize) -> &str {
        self.operands.get(index).map_or("", |operand| operand)
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.operands.iter().map(|operand| &**operand).filter(|operand| operand.starts_with('%'))
    }

    pub fn into_owned(self) -> Instruction<'static> {
        let owned = |token: Cow<str>| Cow::Owned(token.into_owned());
        Instruction {
            result: self.result.map(owned),
            opcode: owned(self.opcode),
            operands: self.operands.into_iter().map(owned).collect(),
            range: 0..0,
        }
    }

    /// Writes one line, with opcodes aligned as `spirv-dis` aligns them.
    pub fn write(&self, text: &mut String) {
        const COLUMN: usize = 18;
        let _ = match &self.result {
            Some(result) => write!(text, "{result:>COLUMN$} = {}", self.opcode),
            None => write!(text, "{:COLUMN$}   {}", "", self.opcode),
        };
        self.operands.iter().for_each(|operand| text.extend([" ", operand]));
        text.push('\n');
    }
}

/// The range of each token. Comments are left out, and a string is one token.
pub fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> + '_ {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        loop {
            match *bytes.get(at)? {
                b';' => at += text[at..].find('\n')?,
                byte if byte.is_ascii_whitespace() => at += 1,
                _ => break,
            }
        }
        let (start, mut quoted) = (at, false);
        while let Some(&byte) = bytes.get(at) {
            match byte {
                b'\\' => at += 1,
                b'"' => quoted = !quoted,
                _ if !quoted && (byte == b';' || byte.is_ascii_whitespace()) => break,
                _ => {}
            }
            at += 1;
        }
        at = at.min(bytes.len());
        Some(start..at)
    })
}

/// As the assembler tells one from an operand.
pub fn is_opcode(token: &str) -> bool {
    matches!(token.as_bytes(), [b'O', b'p', b'A'..=b'Z', ..])
}

/// Malformed text gives malformed instructions, which the assembler then refuses in its own words.
pub fn parse(text: &str) -> Vec<Instruction<'_>> {
    let mut instructions: Vec<Instruction> = Vec::new();
    let mut tokens = tokens(text).peekable();
    while let Some(range) = tokens.next() {
        let token = &text[range.clone()];
        if tokens.next_if(|next| &text[next.clone()] == "=").is_some() {
            let opcode = tokens.next().unwrap_or(range.end..range.end);
            let range = range.start..opcode.end;
            instructions.push(Instruction {
                result: Some(token.into()),
                opcode: text[opcode].into(),
                operands: vec![],
                range,
            });
        } else if let Some(last) = instructions.last_mut().filter(|_| !is_opcode(token)) {
            last.operands.push(token.into());
            last.range.end = range.end;
        } else {
            instructions.push(Instruction { result: None, opcode: token.into(), operands: vec![], range });
        }
    }
    instructions
}
