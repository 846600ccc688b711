//! The lists of `--skips` and `--flakes`: a regular expression a line, which may match any part of a name.

use crate::exit::Failure;
use crate::lists::{self, Line};
use crate::{Result, warnings};
use cts_gen_generator::Error;
use regex::{RegexBuilder, RegexSet, RegexSetBuilder};
use std::path::PathBuf;

const SPECIAL: &str = "*+?()[]{}|^$\\";
/// One set of thousands of expressions takes far longer than many small sets, and then outgrows its limit.
const SET_SIZE: usize = 64;
/// No name holds it, so it can stand for either end of one.
const END: &str = "\n";
/// A name that no list is written for.
const STRANGER: &str = "\u{1}";

pub struct Patterns {
    /// Most lines are names, which need no regular expression.
    /// In lower case and sorted, and none begins with another.
    plain: Vec<String>,
    others: Vec<RegexSet>,
}

impl Patterns {
    /// Adds to `warnings`.
    pub fn read(paths: &[PathBuf], warnings: &mut Vec<Error>) -> Result<Self> {
        let (mut plain, mut expressions) = (Vec::new(), Vec::new());
        for path in paths {
            for line in lists::read(path)? {
                refuse_status(&line)?;
                match plain_text(&line.text) {
                    Some(text) => plain.push(text.to_ascii_lowercase()),
                    None => expressions.push(line),
                }
            }
        }
        let others: Vec<RegexSet> = expressions.chunks(SET_SIZE).map(compile).collect::<Result<_>>()?;
        for (set, lines) in others.iter().zip(expressions.chunks(SET_SIZE)) {
            let matches_stranger = set.matches(STRANGER);
            let everything = set.matches("").into_iter().filter(|&index| matches_stranger.matched(index));
            warnings.extend(everything.map(|index| matches_everything(&lines[index])));
        }
        plain.sort_unstable();
        plain.dedup_by(|longer, shorter| longer.starts_with(&**shorter));
        Ok(Self { plain, others })
    }

    pub fn is_match(&self, name: &str) -> bool {
        let whole = [END, &name.to_ascii_lowercase(), END].concat();
        // Only the last text that does not sort after `rest` can begin it.
        let begins = |rest: &str| {
            let not_after = &self.plain[..self.plain.partition_point(|text| **text <= *rest)];
            not_after.last().is_some_and(|text| rest.starts_with(&**text))
        };
        whole.char_indices().any(|(at, _)| begins(&whole[at..])) || self.others.iter().any(|set| set.is_match(name))
    }
}

/// The text that the line matches, if it has no special character but anchors and escaped dots.
fn plain_text(line: &str) -> Option<String> {
    let is_special = |letter| SPECIAL.contains(letter);
    // As in deqp-runner, the dots of a line with no other special character are plain dots.
    if !line.contains(is_special) {
        return Some(line.to_owned());
    }
    let (start, rest) = line.strip_prefix('^').map_or(("", line), |rest| (END, rest));
    let (rest, end) = rest.strip_suffix('$').map_or((rest, ""), |rest| (rest, END));
    let is_plain = |part: &str| !part.contains(is_special) && !part.contains('.');
    (!rest.is_empty() && rest.split("\\.").all(is_plain)).then(|| [start, &rest.replace("\\.", "."), end].concat())
}

fn refuse_status(Line { place, text }: &Line) -> Result<()> {
    if text.split(',').skip(1).any(|field| lists::status_named(field).is_some()) {
        let problem = format!("{place}: `{text}` has a status, so it matches no name");
        return Err(Failure::with_help(problem, "lines of `name,Status` belong in --baseline"));
    }
    Ok(())
}

fn compile(lines: &[Line]) -> Result<RegexSet> {
    RegexSetBuilder::new(lines.iter().map(|line| &line.text)).case_insensitive(true).build().map_err(|error| {
        let fault = |line: &Line| Some((line.place.clone(), RegexBuilder::new(&line.text).build().err()?));
        let (place, error) = lines.iter().find_map(fault).unwrap_or_else(|| (lines[0].place.clone(), error));
        Failure::new(format!("{place}: {error}"))
    })
}

fn matches_everything(Line { place, text }: &Line) -> Error {
    let warning = warnings::new(&format!("{place}: `{text}` matches the empty string, and so every case"));
    warning.help("look for a stray `|`, or a `*` or `?` that lets all of it match nothing; `.` means every case")
}
