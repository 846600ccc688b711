//! What one directive looks for: text, `{{regex}}`, `[[NAME:regex]]` and `[[NAME]]`.

use regex::Regex;
use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

pub type Variables = HashMap<String, String>;

enum Part {
    Text(String),
    Regex(String),
    Define { name: String, regex: String },
    Use(String),
}

pub struct Pattern {
    parts: Vec<Part>,
    /// With every variable that it uses empty. `None` if it has no regular expression.
    compiled: Option<Regex>,
}

/// A pattern with the values of its variables put in.
pub struct Search<'p> {
    parts: &'p [Part],
    /// The longest text that every match holds. With no `regex`, that is all of a match.
    needle: String,
    regex: Option<Cow<'p, Regex>>,
}

/// Any run of spaces and tabs matches any other.
pub fn single_spaced(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    for letter in text.chars().map(|letter| if letter == '\t' { ' ' } else { letter }) {
        if letter != ' ' || !spaced.ends_with(' ') {
            spaced.push(letter);
        }
    }
    spaced
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = single_spaced(text);
        let (mut rest, mut parts) = (text.as_str(), Vec::new());
        while !rest.is_empty() {
            let (part, length) = first_part(rest)?;
            if let Part::Use(used) = &part
                && parts.iter().any(|earlier| matches!(earlier, Part::Define { name, .. } if name == used))
            {
                return Err(format!("uses [[{used}]] where it defines it: continue the line with CHECK-SAME"));
            }
            parts.push(part);
            rest = &rest[length..];
        }
        if parts.is_empty() {
            return Err("has no pattern".into());
        }
        let has_regex = parts.iter().any(|part| matches!(part, Part::Regex(_) | Part::Define { .. }));
        let compiled = has_regex.then(|| compile(&parts, &Variables::new())).transpose().map_err(|error| {
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("has an invalid regular expression: {cause}")
        })?;
        Ok(Self { parts, compiled })
    }

    pub fn definitions(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| if let Part::Define { name, .. } = part { Some(&**name) } else { None })
    }

    pub fn uses(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| if let Part::Use(name) = part { Some(&**name) } else { None })
    }

    /// `None` if the values make the regular expression too large.
    pub fn search(&self, known: &Variables) -> Option<Search<'_>> {
        let mut stretches = vec![String::new()];
        for part in &self.parts {
            match part {
                Part::Text(text) => stretches.last_mut()?.push_str(text),
                Part::Use(name) => stretches.last_mut()?.push_str(known.get(name).map_or("", String::as_str)),
                Part::Regex(_) | Part::Define { .. } => stretches.push(String::new()),
            }
        }
        let regex = match &self.compiled {
            Some(_) if self.uses().next().is_some() => Some(Cow::Owned(compile(&self.parts, known).ok()?)),
            compiled => compiled.as_ref().map(Cow::Borrowed),
        };
        Some(Search { parts: &self.parts, needle: stretches.into_iter().max_by_key(String::len)?, regex })
    }
}

impl Search<'_> {
    /// Equal for searches that find the same matches, whatever they call their variables.
    pub fn key(&self) -> (bool, String) {
        (self.regex.is_some(), self.regex.as_deref().map_or(&*self.needle, Regex::as_str).to_owned())
    }

    /// The first match within that range of `text`, and the variables that it defines. No match spans lines.
    pub fn find(&self, text: &str, Range { mut start, end }: Range<usize>) -> Option<(Range<usize>, Variables)> {
        loop {
            let at = start + text.get(start..end)?.find(&self.needle)?;
            let Some(regex) = &self.regex else { return Some((at..at + self.needle.len(), Variables::new())) };
            let line_start = text[start..at].rfind('\n').map_or(start, |before| start + before + 1);
            let line_end = text[at..end].find('\n').map_or(end, |after| at + after);
            if let Some(found) = regex.captures(&text[line_start..line_end]) {
                let defined = self.parts.iter().enumerate().filter_map(|(index, part)| match part {
                    Part::Define { name, .. } => Some((name.clone(), found.name(&group(index))?.as_str().into())),
                    _ => None,
                });
                let whole = found.get(0)?;
                return Some((line_start + whole.start()..line_start + whole.end(), defined.collect()));
            }
            start = line_end + 1;
        }
    }
}

fn group(index: usize) -> String {
    format!("part{index}")
}

fn compile(parts: &[Part], known: &Variables) -> Result<Regex, regex::Error> {
    let source = parts.iter().enumerate().map(|(index, part)| match part {
        Part::Text(text) => regex::escape(text),
        Part::Regex(regex) => format!("(?:{regex})"),
        Part::Define { regex, .. } => format!("(?<{}>{regex})", group(index)),
        Part::Use(name) => known.get(name).map_or(String::new(), |value| regex::escape(value)),
    });
    Regex::new(&source.collect::<String>())
}

/// The part that `text` begins with, and its length.
fn first_part(text: &str) -> Result<(Part, usize), String> {
    if let Some(inner) = text.strip_prefix("{{") {
        let mut end = inner.find("}}").ok_or("has `{{` without `}}`")?;
        // A count may end the expression, as in `{{a{2}}}`.
        end += inner[end + 2..].bytes().take_while(|letter| *letter == b'}').count();
        return Ok((Part::Regex(inner[..end].into()), end + 4));
    }
    if let Some(inner) = text.strip_prefix("[[") {
        let end = variable_end(inner).ok_or("has `[[` without `]]`")?;
        return Ok((variable(&inner[..end])?, end + 4));
    }
    let end = ["{{", "[["].iter().filter_map(|opening| text.find(opening)).min().unwrap_or(text.len());
    Ok((Part::Text(text[..end].into()), end))
}

/// The first `]]` that is outside a character class.
fn variable_end(text: &str) -> Option<usize> {
    let (mut depth, mut letters) = (0usize, text.char_indices());
    while let Some((at, letter)) = letters.next() {
        match letter {
            ']' if depth == 0 && text[at..].starts_with("]]") => return Some(at),
            ']' => depth = depth.saturating_sub(1),
            '[' => depth += 1,
            '\\' => drop(letters.next()),
            _ => {}
        }
    }
    None
}

fn variable(text: &str) -> Result<Part, String> {
    if text.starts_with(['#', '@']) {
        return Err("has a numeric expression, and only string variables are supported".into());
    }
    let (name, regex) = text.split_once(':').map_or((text, None), |(name, regex)| (name, Some(regex)));
    let bare = name.strip_prefix('$').unwrap_or(name);
    if !bare.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        || !bare.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    {
        return Err(format!("has `{name}` for a variable's name, which takes letters, digits and `_`"));
    }
    Ok(regex.map_or(Part::Use(name.into()), |regex| Part::Define { name: name.into(), regex: regex.into() }))
}
