//! The keys of a case, at one point of its family.

use crate::expand::scope::Scope;
use crate::inputs::values::{Expression, Sets, Word};
use crate::read::keys::Keys;
use crate::read::yaml::{Entry, Node};
use cts_gen_input::Result;
use cts_gen_model::scalar::Scalar;
use std::path::Path;

/// One point of a family of cases: its keys, and what their text and their values may refer to.
#[derive(Clone, Copy)]
pub struct CaseKeys<'a> {
    pub keys: &'a Keys,
    pub scope: &'a Scope<'a>,
    pub sets: &'a Sets,
    /// The one that its paths are taken from.
    pub folder: &'a Path,
}

impl<'a> CaseKeys<'a> {
    pub fn count(&self, node: &Node, limit: usize) -> Result<usize> {
        match self.sets.number(&Expression::parse(node, Some(self.scope))?, Scalar::U64)? {
            number if (1..=limit as u64).contains(&number) => Ok(number as usize),
            number => Err(node.place.error(format!("{number} is not from 1 to the limit of {limit}"))),
        }
    }

    /// Whether what it leaves open is searched for.
    pub fn is_searched(&self) -> bool {
        self.keys.get("search").is_some()
    }

    pub fn seed(&self) -> Result<u64> {
        self.keys
            .get("search")
            .map_or(Ok(0), |node| self.sets.number(&Expression::parse(node, Some(self.scope))?, Scalar::U64))
    }

    /// Those of a key that may be absent.
    pub fn words(&self, key: &str) -> Result<Vec<Word>> {
        self.keys.get(key).map_or(Ok(Vec::new()), |node| Expression::parse(node, Some(self.scope))?.words())
    }

    /// The entries of a mapping with their values, but for those that tera leaves out at this point.
    pub fn given(&self, entries: impl IntoIterator<Item = &'a Entry>) -> Result<Vec<(&'a Entry, Expression)>> {
        let parsed = entries.into_iter().map(|entry| Ok((entry, Expression::parse(&entry.value, Some(self.scope))?)));
        let mut given: Vec<_> = parsed.collect::<Result<_>>()?;
        given.retain(|(_, values)| !values.is_empty());
        Ok(given)
    }
}
