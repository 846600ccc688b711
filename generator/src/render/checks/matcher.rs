//! Where in a text each directive may match, by FileCheck's rules.

use super::directive::{Directive, Kind};
use super::pattern::{Search, Variables};
use std::collections::{BTreeMap, HashMap};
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
        // The end of each match, by its start.
        let mut taken = BTreeMap::<usize, usize>::new();
        // All that a pattern matches before its last match is taken, so a repeat of it looks on from there.
        let mut resume = HashMap::new();
        for directive in group {
            let search = directive.pattern.search(&self.variables);
            let start = resume.entry(search.as_ref().map(Search::key)).or_insert(within.start);
            let matched = loop {
                let matched = self.find_with(directive, search.as_ref(), *start..within.end)?;
                let before = taken.range(..matched.start).next_back().filter(|(_, end)| matched.start < **end);
                let inside = || taken.range(matched.clone()).find(|(_, end)| matched.start < **end);
                match before.or_else(inside) {
                    Some((_, end)) => *start = *end,
                    None => break matched,
                }
            };
            let end = taken.entry(matched.start).or_default();
            *end = matched.end.max(*end);
        }
        let first = taken.keys().next().copied().unwrap_or(within.start);
        Ok(first..taken.into_values().max().unwrap_or(first))
    }

    fn forbid(&self, group: &[Directive], within: Range<usize>) -> Result<(), Miss> {
        for Directive { pattern, line, .. } in group {
            let found = pattern.search(&self.variables).and_then(|search| search.find(self.text, within.clone()));
            if let Some((range, _)) = found {
                return Err(Miss { line: *line, complaint: "finds what it forbids", range, note: "it matches here" });
            }
        }
        Ok(())
    }

    fn find(&mut self, directive: &Directive, within: Range<usize>) -> Result<Range<usize>, Miss> {
        self.find_with(directive, directive.pattern.search(&self.variables).as_ref(), within)
    }

    fn find_with(
        &mut self,
        directive: &Directive,
        search: Option<&Search>,
        within: Range<usize>,
    ) -> Result<Range<usize>, Miss> {
        let (range, defined) = search.and_then(|search| search.find(self.text, within.clone())).ok_or(Miss {
            line: directive.line,
            complaint: "finds no match",
            range: within,
            note: "the search began here",
        })?;
        self.variables.extend(defined);
        Ok(range)
    }
}
