//! Reads lines of checks. Whatever is wrong with them is found here, without a module.

use super::pattern::Pattern;
use regex::Regex;
use std::collections::HashSet;
use std::sync::LazyLock;

/// The first directive at the start of a text or after a space. The text need not be one of checks.
pub fn first_directive(text: &str) -> Option<&str> {
    static DIRECTIVE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:^|[\s;])(CHECK(?:-[A-Z0-9-]+)?:)").expect("the pattern is valid"));
    Some(DIRECTIVE.captures(text)?.get(1)?.as_str())
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// `CHECK` once, and `CHECK-COUNT-n` more often.
    Times(u32),
    Next,
    Same,
    Label,
    Not,
    Dag,
}

pub struct Directive {
    pub kind: Kind,
    pub pattern: Pattern,
    /// Counted from 0.
    pub line: usize,
}

impl Kind {
    /// Whether it matches after the one before it. The others stand between two that do.
    pub fn is_ordered(self) -> bool {
        !matches!(self, Self::Not | Self::Dag)
    }

    fn named(name: &str) -> Option<Self> {
        Some(match name.strip_prefix("CHECK")? {
            "" => Self::Times(1),
            "-NEXT" => Self::Next,
            "-SAME" => Self::Same,
            "-LABEL" => Self::Label,
            "-NOT" => Self::Not,
            "-DAG" => Self::Dag,
            other => Self::Times(other.strip_prefix("-COUNT-")?.parse::<u16>().ok().filter(|n| *n > 0)?.into()),
        })
    }
}

/// An error is a line's number, and what completes a sentence that begins with the line.
pub fn parse<'t>(lines: impl Iterator<Item = &'t str>) -> Result<Vec<Directive>, (usize, String)> {
    let (mut directives, mut defined) = (Vec::<Directive>::new(), HashSet::new());
    for (line, text) in lines.enumerate() {
        let text = text.trim_start_matches([';', ' ', '\t']);
        if text.is_empty() || text.starts_with("COM:") {
            continue;
        }
        let (kind, pattern) = read(text, &defined).map_err(|complaint| (line, complaint))?;
        if matches!(kind, Kind::Next | Kind::Same) && !directives.iter().any(|earlier| earlier.kind.is_ordered()) {
            return Err((line, "needs a CHECK before it".into()));
        }
        if kind != Kind::Not {
            defined.extend(pattern.definitions().map(str::to_owned));
        }
        directives.push(Directive { kind, pattern, line });
    }
    Ok(directives)
}

fn read(text: &str, defined: &HashSet<String>) -> Result<(Kind, Pattern), String> {
    // FileCheck passes over a line that it does not know, so that a misspelt one checks nothing in silence.
    let (kind, pattern) = text.split_once(':').and_then(|(name, rest)| Some((Kind::named(name)?, rest))).ok_or(
        "does not begin with CHECK:, CHECK-NOT:, CHECK-NEXT:, CHECK-SAME:, CHECK-DAG:, CHECK-LABEL:, \
         CHECK-COUNT-n: or COM:",
    )?;
    if let Some(second) = first_directive(pattern) {
        return Err(format!("has two directives on one line, so `{second}` would only be text to match"));
    }
    let pattern = Pattern::parse(pattern.trim())?;
    if kind == Kind::Label && pattern.definitions().chain(pattern.uses()).next().is_some() {
        return Err("has a variable, which a label may not".into());
    }
    if let Some(name) = pattern.uses().find(|name| !defined.contains(*name)) {
        return Err(format!("uses [[{name}]], which no earlier line defines"));
    }
    Ok((kind, pattern))
}
