//! Evaluates values at a scalar type, looking named sets up in the case's file and then in the built-in one.

use super::expression::{Expression, Item};
use super::functions::{self, Arguments, FUNCTIONS};
use super::numbers::{NUMBERS, check_count, distinct, number};
use crate::read::yaml::{Entry, Kind};
use cts_gen_input::limits;
use cts_gen_input::{Place, Result};
use cts_gen_model::Random;
use cts_gen_model::scalar::{NumberError, Scalar};
use std::cell::Cell;
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Sets {
    own: Arc<[Entry]>,
    built_in: Arc<[Entry]>,
    /// What `address` gives for each name.
    addresses: Arc<[(String, u64)]>,
}

/// One evaluation of an expression.
pub(super) struct SetEvaluator<'a> {
    sets: &'a Sets,
    random: Random,
    /// The named sets that are being evaluated, outermost first.
    open: Vec<&'a Entry>,
    /// Every value made so far, which bounds the time that nested sets can take.
    work: &'a Cell<usize>,
}

impl Sets {
    pub fn new(own: &[Entry], built_in: &[Entry]) -> Self {
        Self { own: own.into(), built_in: built_in.into(), addresses: Arc::default() }
    }

    pub fn with_addresses(&self, addresses: Vec<(String, u64)>) -> Self {
        Self { addresses: addresses.into(), ..self.clone() }
    }

    /// The buffers whose addresses an expression may take, itself or through the file's sets.
    pub fn addressed_names(&self, expression: &Expression) -> Vec<(String, Place)> {
        let (mut names, mut seen) = (Vec::new(), Vec::new());
        let mut pending: Vec<Item> = expression.items.iter().rev().cloned().collect();
        while let Some(item) = pending.pop() {
            let set = self.own.iter().find(|set| item.is(&set.key) && !seen.contains(&set.key));
            match (&item.arguments, set) {
                (Some(arguments), _) if item.is("address") => {
                    names.extend(arguments.iter().flatten().take(1).map(|name| (name.word.clone(), name.own_place())));
                }
                (Some(arguments), _) => pending.extend(arguments.iter().flatten().rev().cloned()),
                (None, Some(set)) => {
                    seen.push(set.key.clone());
                    let by_type = set.value.entries().map(|all| all.iter().map(|entry| &entry.value).collect());
                    let parsed =
                        by_type.unwrap_or(vec![&set.value]).into_iter().flat_map(|node| Expression::parse(node, None));
                    pending.extend(parsed.flat_map(|definition| definition.items).rev());
                }
                (None, None) => {}
            }
        }
        names
    }

    /// The distinct values of a set, in order. `seed` makes the random values of two buffers differ.
    pub fn set(&self, expression: &Expression, scalar: Scalar, seed: &str) -> Result<Vec<u64>> {
        let values = self.with_evaluator(seed, |evaluator| evaluator.items(&expression.items, scalar))?;
        if values.is_empty() {
            return Err(expression.place.error(format!("there are no values here for {scalar}")));
        }
        Ok(distinct(values, scalar))
    }

    pub fn number(&self, expression: &Expression, scalar: Scalar) -> Result<u64> {
        match self.with_evaluator("", |evaluator| evaluator.items(&expression.items, scalar))?[..] {
            [only] => Ok(only),
            ref all => Err(expression.place.error(format!("expected one number, but found {}", all.len()))),
        }
    }

    /// Whether the values are spelt out, and so are to be taken in order and in full.
    pub fn is_literal(&self, expression: &Expression) -> bool {
        expression.items.iter().all(|item| match item.arguments {
            Some(ref arguments) if item.is("address") => {
                arguments.iter().skip(1).flatten().all(|one| one.arguments.is_none() && self.find(one, &[]).is_none())
            }
            Some(_) => ["bits", "repeat", "list"].iter().any(|name| item.is(name)),
            None => !item.is("all") && !item.is("powers") && self.find(item, &[]).is_none(),
        })
    }

    pub(super) fn with_evaluator<T>(&self, seed: &str, run: impl FnOnce(&mut SetEvaluator) -> T) -> T {
        run(&mut SetEvaluator { sets: self, random: Random::from_text(seed), open: Vec::new(), work: &Cell::new(0) })
    }

    /// A built-in set sees only built-in ones. A file's set may extend the built-in one of its own name.
    fn find(&self, item: &Item, open: &[&Entry]) -> Option<&Entry> {
        let in_built_in =
            open.last().is_some_and(|last| self.built_in.as_ptr_range().contains(&std::ptr::from_ref(*last)));
        let own = self.own.iter().filter(|_| !in_built_in);
        let mut named = own.chain(self.built_in.iter()).filter(|set| item.is(&set.key));
        let first = named.next()?;
        Some(named.next().filter(|_| open.last().is_some_and(|last| std::ptr::eq(*last, first))).unwrap_or(first))
    }
}

impl Arguments for SetEvaluator<'_> {
    fn items(&mut self, items: &[Item], scalar: Scalar) -> Result<Vec<u64>> {
        let mut values = Vec::new();
        for item in items {
            let more = self.item(item, scalar)?;
            self.spend(item, more.len())?;
            values.extend(more);
            check_count(item, values.len() as u64)?;
        }
        Ok(values)
    }

    fn random(&mut self) -> &mut Random {
        &mut self.random
    }

    fn address(&self, name: &Item) -> Option<u64> {
        self.sets.addresses.iter().find(|(known, _)| *known == name.word).map(|(_, address)| *address)
    }
}

impl SetEvaluator<'_> {
    pub fn spend(&self, item: &Item, values: usize) -> Result<()> {
        self.work.set(self.work.get() + values + 16);
        check_count(item, self.work.get() as u64 / 32).map(drop)
    }

    pub fn item(&mut self, item: &Item, scalar: Scalar) -> Result<Vec<u64>> {
        if item.arguments.is_some() {
            return functions::call(self, item, scalar);
        }
        let Some(set) = self.sets.find(item, &self.open) else {
            return match number(&item.word, scalar) {
                Ok(bits) => Ok(vec![bits]),
                Err(_) if item.is("all") || item.is("powers") => functions::call(self, item, scalar),
                Err(NumberError::Malformed { .. }) if item.word.starts_with(char::is_alphabetic) => {
                    let sets = self.sets.own.iter().chain(self.sets.built_in.iter()).map(|set| &*set.key);
                    let error =
                        item.error(format!("`{}` is neither a value set nor a number of type {scalar}", item.word));
                    Err(error.suggest(&item.word, sets.chain(NUMBERS).chain(FUNCTIONS).chain(["reference"])))
                }
                Err(error) => Err(item.error(error)),
            };
        };
        if self.open.len() >= limits::VALUE_DEPTH || self.open.iter().any(|open| std::ptr::eq(*open, set)) {
            return Err(item.error(format!("the set `{}` holds itself, or is nested too deeply", set.key)));
        }
        let definition = Expression::parse(definition(set, scalar).map_err(|cause| item.error(cause))?, None)?;
        self.spend(item, 64)?;
        self.open.push(set);
        let values = self.items(&definition.items, scalar);
        self.open.pop();
        values
    }
}

/// A set may be defined by type: the most exact of `i8`, `int8`, `int` and `other` is taken.
fn definition(set: &Entry, scalar: Scalar) -> Result<&crate::read::yaml::Node, String> {
    let Kind::Map(by_type) = &set.value.kind else { return Ok(&set.value) };
    let is_known = |key: &str| {
        key.parse::<Scalar>().is_ok() || ["int", "int8", "int16", "int32", "int64", "float", "other"].contains(&key)
    };
    if let Some(entry) = by_type.iter().find(|entry| !is_known(&entry.key)) {
        return Err(format!(
            "`{}` in the set `{}` is not a type such as i8, int8, int, float or other",
            entry.key, set.key
        ));
    }
    let family = match scalar {
        Scalar::Bool => "bool",
        Scalar::Int { .. } => "int",
        Scalar::Float(_) => "float",
    };
    let keys = [scalar.to_string(), format!("{family}{}", scalar.width()), family.into(), "other".into()];
    let found = keys.iter().find_map(|key| by_type.iter().find(|entry| *entry.key == **key));
    found.map(|entry| &entry.value).ok_or_else(|| format!("the set `{}` is not defined for {scalar}", set.key))
}
