//! The options that choose cases, shared by the commands.

use crate::catalog::{Catalog, quick_tier};
use crate::exit::Failure;
use crate::lists::Line;
use crate::shaders::ShaderArgs;
use crate::warnings::Strictness;
use crate::{Result, caselist, uses};
use cts_gen_generator::Source;
use cts_gen_spirv::uses::Query;
use regex::{Regex, RegexBuilder};
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::str::FromStr;

#[derive(clap::Args)]
#[command(next_help_heading = "Choosing cases")]
pub struct Selection {
    /// Case files, Amber scripts or shaders, or folders of them [default: the built-in suite]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Keep the built-in suite's quick tier: under a tenth of its cases, which catch nearly all the bugs that it does
    #[arg(long, conflicts_with = "paths")]
    quick: bool,
    /// Keep names that contain TEXT in any letter case, or that match it as a glob if it holds `*`
    #[arg(long, value_name = "TEXT")]
    filter: Vec<Pattern>,
    /// Keep cases whose modules use an opcode, an extended instruction, a type, a capability, a stage or a storage
    /// class; words joined by `+` must meet in one instruction, as in OpShiftLeftLogical+u64
    #[arg(long, value_name = "WHAT")]
    uses: Vec<Query>,
    /// Keep the case with exactly this name
    #[arg(long, value_name = "NAME")]
    case: Vec<String>,
    /// Keep the cases that FILE names, one a line, or the unexpected results in a failures.csv, a results.csv or a
    /// result folder
    #[arg(long, value_name = "FILE")]
    caselist: Vec<PathBuf>,
    /// Leave out names that match TEXT, as --filter matches
    #[arg(long, value_name = "TEXT")]
    exclude: Vec<Pattern>,
    /// Keep every Nth of the chosen cases, from the Ith on; I begins at 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    pub strictness: Strictness,
    #[command(flatten)]
    pub shaders: ShaderArgs,
}

impl Selection {
    pub fn catalog(&self) -> Result<Catalog> {
        Catalog::open(&self.paths, &self.shaders)
    }

    /// The chosen cases, if the files have no error. It gives their warnings too.
    pub fn sources(&self, catalog: &Catalog) -> Result<Vec<Source>> {
        let sources = self.names(catalog)?;
        self.strictness.examine(catalog, &sources)?;
        Ok(sources)
    }

    /// The same without the warnings, which take rendering.
    pub fn names(&self, catalog: &Catalog) -> Result<Vec<Source>> {
        let listed = self.listed()?;
        let named = self.case.iter().chain(listed.iter().map(|line| &line.text));
        // A filter is checked against every name.
        let named: Vec<String> = named.filter(|_| self.filter.is_empty()).cloned().collect();
        match catalog.sources_named(&named) {
            (sources, errors) if errors.is_empty() => self.narrow_to(&listed, catalog, sources),
            (_, errors) => Err(errors.into()),
        }
    }

    /// A name or a filter that matches nothing is an error: a typing mistake must not give a green run.
    pub fn narrow(&self, catalog: &Catalog, sources: Vec<Source>) -> Result<Vec<Source>> {
        self.narrow_to(&self.listed()?, catalog, sources)
    }

    /// The names in the files of `--caselist`.
    fn listed(&self) -> Result<Vec<Line>> {
        let lists = self.caselist.iter().map(|path| caselist::read(path)).collect::<Result<Vec<_>>>()?;
        Ok(lists.into_iter().flatten().collect())
    }

    fn narrow_to(&self, listed: &[Line], catalog: &Catalog, mut sources: Vec<Source>) -> Result<Vec<Source>> {
        if sources.is_empty() {
            return Err(Failure::new("the files hold no case"));
        }
        if let Some(idle) = self.filter.iter().find(|filter| !sources.iter().any(|one| filter.matches(&one.name))) {
            let parts: HashSet<_> = sources.iter().flat_map(|one| one.name.split('.').chain([&*one.name])).collect();
            return Err(Failure::misspelt(format!("no case matches --filter `{}`", idle.text), &idle.text, parts));
        }
        if let Some(named) = self.named(listed, &sources)? {
            sources.retain(|source| named.contains(&source.name));
        }
        if self.quick {
            let tier = quick_tier();
            sources.retain(|source| tier.contains(source.name.as_str()));
        }
        let any = |patterns: &[Pattern], name| patterns.iter().any(|pattern| pattern.matches(name));
        let kept = sources
            .iter()
            .map(|one| (self.filter.is_empty() || any(&self.filter, &one.name)) && !any(&self.exclude, &one.name));
        let mut kept = kept.collect::<Vec<_>>().into_iter();
        sources.retain(|_| kept.next() == Some(true));
        if sources.is_empty() {
            return Err(Failure::new("together, the options that choose cases leave none"));
        }
        if !self.uses.is_empty() {
            sources = uses::keep(catalog, sources, &self.uses)?;
            if sources.is_empty() {
                let queries: Vec<_> = self.uses.iter().map(|query| format!("`{query}`")).collect();
                return Err(Failure::new(format!("no chosen case uses {}", queries.join(" or "))));
            }
        }
        Ok(match self.shard {
            Some(shard) => shard.of(sources),
            None => sources,
        })
    }

    /// The names that `--case` and `--caselist` give, if either is used.
    fn named(&self, listed: &[Line], sources: &[Source]) -> Result<Option<HashSet<String>>> {
        if self.case.is_empty() && self.caselist.is_empty() {
            return Ok(None);
        }
        let names = Names::of(sources);
        let mut named = HashSet::new();
        for name in &self.case {
            named.insert(names.find(name, "")?.name.clone());
        }
        for line in listed {
            named.insert(names.find(&line.text, &format!("{}: ", line.place))?.name.clone());
        }
        Ok(Some(named))
    }
}

/// Finds cases by name, in any letter case.
pub struct Names<'a>(HashMap<String, &'a Source>);

impl<'a> Names<'a> {
    pub fn of(sources: &'a [Source]) -> Self {
        Self(sources.iter().map(|source| (source.name.to_ascii_lowercase(), source)).collect())
    }

    pub fn get(&self, name: &str) -> Option<&'a Source> {
        self.0.get(&name.to_ascii_lowercase()).copied()
    }

    /// `place` begins the error.
    pub fn find(&self, name: &str, place: &str) -> Result<&'a Source> {
        let valid = self.0.values().map(|source| &source.name);
        self.get(name).ok_or_else(|| Failure::misspelt(format!("{place}no case is named `{name}`"), name, valid))
    }
}

#[derive(Clone)]
pub struct Pattern {
    text: String,
    regex: Regex,
}

impl Pattern {
    /// Matches whole names. `*` stands for any text.
    pub fn glob(text: &str) -> Result<Self, regex::Error> {
        Self::new(text, &format!("^{}$", text.split('*').map(regex::escape).collect::<Vec<_>>().join(".*")))
    }

    fn new(text: &str, regex: &str) -> Result<Self, regex::Error> {
        Ok(Self { text: text.to_owned(), regex: RegexBuilder::new(regex).case_insensitive(true).build()? })
    }

    pub fn matches(&self, name: &str) -> bool {
        self.regex.is_match(name)
    }
}

impl FromStr for Pattern {
    type Err = regex::Error;

    fn from_str(text: &str) -> Result<Self, regex::Error> {
        let text = text.trim();
        if text.contains('*') { Self::glob(text) } else { Self::new(text, &regex::escape(text)) }
    }
}

/// Neighbouring cases cost about the same, so taking every Nth gives even shards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 0.
    index: usize,
    count: usize,
}

impl Shard {
    /// Reads two numbers with `separator` between them, where the first shard is numbered `first`.
    pub fn parse(text: &str, separator: char, first: usize) -> Result<Self, String> {
        let shard = text.split_once(separator).and_then(|(index, count)| {
            Some(Self {
                index: index.trim().parse::<usize>().ok()?.checked_sub(first)?,
                count: count.trim().parse().ok()?,
            })
        });
        let example = || format!("expected I{separator}N, such as {first}{separator}4 for the first of four shards");
        shard.filter(|shard| shard.index < shard.count).ok_or_else(example)
    }

    pub fn of<T>(self, items: Vec<T>) -> Vec<T> {
        self.among(items.into_iter()).collect()
    }

    pub fn among<T>(self, items: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        items.skip(self.index).step_by(self.count)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text, '/', 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn text_matches_a_part_and_a_glob_the_whole() {
        let matches = |pattern: &str| pattern.parse::<Pattern>().unwrap().matches("spirv.sconvert.i8_to_i16");
        assert!(["SConvert", "t.i8", "*.i8_*", "spirv.*16"].into_iter().all(matches));
        assert!(!["uconvert", "spirv.s.", "sconvert*", "i8|x"].into_iter().any(matches));
    }

    #[test]
    fn a_shard_outside_its_count_is_refused() {
        for text in ["0/4", "5/4", "1/0", "1", "a/b", "-1/2"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }

    proptest! {
        #[test]
        fn shards_are_disjoint_and_cover_everything(items in 0..100usize, count in 1..12usize) {
            let all: Vec<_> = (0..items).collect();
            let shard = |index| format!("{index}/{count}").parse::<Shard>().unwrap().of(all.clone());
            let mut joined: Vec<_> = (1..=count).flat_map(shard).collect();
            joined.sort_unstable();
            prop_assert_eq!(joined, all);
        }
    }
}
