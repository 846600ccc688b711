//! Where in a text each directive may match, by FileCheck's rules.

use super::directive::{Directive, Kind};
use super::pattern::Variables;
use std::ops::Range;

/// The first directive that failed.
pub struct Miss {
    pub line: usize,
    /// Completes a sentence that begins with the directive.
    pub complaint: &'static str,
    /// A part of the text, and what it shows.
    pub range: Range<usize>,
    pub note: &'static str,
}

struct Matcher<'t> {
    text: &'t str,
    variables: Variables,
}

pub fn verify(directives: &[Directive], text: &str) -> Result<(), Miss> {
    let (mut matcher, mut start) = (Matcher { text, variables: Variables::new() }, 0);
    // A label is found first, and the directives before it may not look past it.
    for block in directives.split_inclusive(|directive| directive.kind == Kind::Label) {
        let end = match block.last().filter(|last| last.kind == Kind::Label) {
            Some(label) => matcher.find(label, start..text.len())?.end,
            None => text.len(),
        };
        for run in block.split_inclusive(|directive| directive.kind.is_ordered()) {
            start = matcher.run(run, start..end)?;
        }
        start = end;
    }
    Ok(())
}

impl Matcher<'_> {
    /// Matches any CHECK-DAGs and CHECK-NOTs, and the ordered directive that ends them. Gives where that one ends.
    fn run(&mut self, run: &[Directive], Range { mut start, end }: Range<usize>) -> Result<usize, Miss> {
        let mut forbidden: &[Directive] = &[];
        for group in run.chunk_by(|one, next| one.kind == next.kind) {
            let matched = match group[0].kind {
                Kind::Not => {
                    forbidden = group;
                    continue;
                }
                Kind::Dag => self.in_any_order(group, start..end)?,
                _ => self.in_order(&group[0], start..end)?,
            };
            self.forbid(std::mem::take(&mut forbidden), start..matched.start)?;
            start = matched.end;
        }
        self.forbid(forbidden, start..end)?;
        Ok(start)
    }

    fn in_order(&mut self, directive: &Directive, within: Range<usize>) -> Result<Range<usize>, Miss> {
        let mut matched = self.find(directive, within.clone())?;
        let lines_skipped = self.text[within.start..matched.start].matches('\n').count();
        let complaint = match directive.kind {
            Kind::Next if lines_skipped != 1 => "does not match on the line after the last match",
            Kind::Same if lines_skipped != 0 => "does not match on the line of the last match",
            Kind::Times(times) => {
                for _ in 1..times {
                    matched.end = self.find(directive, matched.end..within.end)?.end;
                }
                return Ok(matched);
            }
            _ => return Ok(matched),
        };
        Err(Miss { line: directive.line, complaint, range: matched, note: "its first match is here" })
    }

    /// No two of the matches may overlap. Gives the range from the first to the last.
    fn in_any_order(&mut self, group: &[Directive], within: Range<usize>) -> Result<Range<usize>, Miss> {
        let mut taken: Vec<Range<usize>> = Vec::new();
        for directive in group {
            let mut matched = self.find(directive, within.clone())?;
            while let Some(other) = taken.iter().find(|other| other.start < matched.end && matched.start < other.end) {
                matched = self.find(directive, other.end..within.end)?;
            }
            taken.insert(taken.partition_point(|other| other.start < matched.start), matched);
        }
        Ok(taken[0].start..taken.iter().map(|range| range.end).max().unwrap_or(within.start))
    }

    fn forbid(&self, group: &[Directive], within: Range<usize>) -> Result<(), Miss> {
        for Directive { pattern, line, .. } in group {
            if let Some((range, _)) = pattern.find(self.text, within.clone(), &self.variables) {
                return Err(Miss { line: *line, complaint: "finds what it forbids", range, note: "it matches here" });
            }
        }
        Ok(())
    }

    fn find(&mut self, directive: &Directive, within: Range<usize>) -> Result<Range<usize>, Miss> {
        let (range, defined) = directive.pattern.find(self.text, within.clone(), &self.variables).ok_or(Miss {
            line: directive.line,
            complaint: "finds no match",
            range: within,
            note: "the search began here",
        })?;
        self.variables.extend(defined);
        Ok(range)
    }
}
