//! Expands a family of cases into its points and their names.

use super::axis::{Axis, AxisValue};
use super::names::check_name;
use super::scope::{Scope, has_tera, has_word, mentions, typed};
use crate::read::keys::Keys;
use crate::read::yaml::{Entry, Node};
use cts_gen_input::limits;
use cts_gen_input::{Error, Place, Result};
use cts_gen_model::Random;
use std::collections::HashMap;
use tera::Tera;

/// The index of a value on each axis: those of `matrix`, then those of `spread`.
pub type Point = Vec<u32>;

pub struct Family {
    pub keys: Keys,
    prefix: String,
    axes: Vec<Axis>,
    /// How many of the axes are crossed in full.
    crossed: usize,
}

/// What is known of a case or a family of cases before it is expanded.
pub struct Outline {
    /// `file:line`.
    pub location: String,
    /// As it is written.
    pub name: String,
    /// How each of its names begins.
    pub name_start: String,
}

pub struct Expansion<'a> {
    /// Each name with its point.
    pub cases: Vec<(String, Point)>,
    /// The conditions of `when` that drop a point.
    pub dropping: Vec<&'a Node>,
}

/// A condition of `when`, with its verdict for each combination of the axes that it mentions.
struct Condition<'a> {
    node: &'a Node,
    axes: Vec<usize>,
    verdicts: HashMap<Point, bool>,
}

impl Family {
    /// `named` holds the axes that the case can refer to by name.
    pub fn new(keys: Keys, file: &Keys, named: &[Entry]) -> Result<Self> {
        let prefix = file.get("suite").map_or(Ok(""), Node::text)?.to_owned();
        let crossed = keys.entries("matrix")?;
        let spread = keys.entries("spread")?.iter().filter(|axis| crossed.iter().all(|other| other.key != axis.key));
        let axes = crossed.iter().chain(spread).map(|entry| Axis::read(entry, named)).collect::<Result<_>>();
        let axes = axes.map_err(|error| keys.blame(error))?;
        Ok(Self { crossed: crossed.len(), prefix, axes, keys })
    }

    pub fn place(&self) -> &Place {
        self.keys.get("name").map_or(&self.keys.place, |name| &name.place)
    }

    pub fn outline(&self) -> Outline {
        let own = self.keys.get("name").and_then(|name| name.text().ok()).unwrap_or("");
        let name = if self.prefix.is_empty() || own.is_empty() {
            [&self.prefix, own].concat()
        } else {
            format!("{}.{own}", self.prefix)
        };
        let name_start = name[..name.find('{').unwrap_or(name.len())].trim_end_matches(['.', ' ']).to_owned();
        Outline { location: self.place().to_string(), name, name_start }
    }

    pub fn blame(&self, error: Error) -> Error {
        self.keys.blame(error)
    }

    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    /// The variables that any value of any axis brings.
    pub fn axis_variables(&self) -> impl Iterator<Item = &Entry> {
        self.axes.iter().flat_map(|axis| &axis.values).flat_map(|value| &value.vars)
    }

    pub fn values<'a>(&'a self, point: &'a [u32]) -> impl Iterator<Item = (&'a Axis, &'a AxisValue)> {
        self.axes.iter().zip(point).map(|(axis, &index)| (axis, &axis.values[index as usize]))
    }

    /// The variables of a point, other than the axes themselves. An axis overrides `vars`.
    pub fn variables<'a>(&'a self, point: &'a [u32]) -> Result<Vec<&'a Entry>> {
        let mut vars: Vec<&Entry> = self.keys.entries("vars")?.iter().collect();
        for (axis, value) in self.values(point) {
            vars.retain(|var| var.key != axis.name && value.vars.iter().all(|own| own.key != var.key));
            vars.extend(&value.vars);
        }
        Ok(vars)
    }

    /// The axes and the variables of a point. A variable may use any other.
    pub fn scope<'t>(&self, tera: &'t Tera, point: &[u32]) -> Result<Scope<'t>> {
        self.scope_but(tera, point, "", None)
    }

    /// The same without the variable `name`, or with `stand_in` for its value.
    pub fn scope_but<'t>(
        &self,
        tera: &'t Tera,
        point: &[u32],
        name: &str,
        stand_in: Option<&str>,
    ) -> Result<Scope<'t>> {
        let mut scope = Scope::new(tera);
        for (axis, value) in self.values(point).filter(|(axis, _)| *axis.name != *name) {
            scope.set(&axis.name, value.value.clone());
        }
        if let Some(stand_in) = stand_in {
            scope.set(name, typed(stand_in));
        }
        let mut vars = self.variables(point)?;
        vars.retain(|var| *var.key != *name);
        scope.define(vars)?;
        Ok(scope)
    }

    /// Whether the case's own text may use the variable.
    pub fn uses(&self, name: &str) -> bool {
        let mut texts = self.keys.values().chain(self.axis_variables().map(|var| &var.value));
        let mut conditions = self.keys.items("when").iter().flat_map(Node::text);
        texts.any(|node| mentions(node, name)) || conditions.any(|condition| has_word(condition, name))
    }

    /// The variables that need no rendering, which are all that `name` and `when` see.
    fn plain_scope<'t>(&self, tera: &'t Tera, point: &[u32]) -> Result<Scope<'t>> {
        let mut scope = Scope::new(tera);
        scope.define_plain(self.keys.entries("vars")?);
        for (axis, value) in self.values(point) {
            scope.set(&axis.name, value.value.clone());
            scope.define_plain(&value.vars);
        }
        Ok(scope)
    }

    /// The labels of a point that are types, which mostly decide the features that it needs.
    pub fn type_labels<'a>(&'a self, point: &'a [u32]) -> impl Iterator<Item = &'a str> {
        let is_telling =
            |axis: &Axis, label: &str| &*axis.name == "stage" || label.parse::<cts_gen_model::scalar::Scalar>().is_ok();
        self.values(point).filter(move |(axis, value)| is_telling(axis, &value.label)).map(|(_, value)| &*value.label)
    }

    pub fn expand(&self, tera: &Tera) -> Result<Expansion<'_>> {
        let sizes: Vec<usize> = self.axes.iter().map(|axis| axis.values.len()).collect();
        let (crossed, spread) = sizes.split_at(self.crossed);
        let draws = spread.iter().copied().max().unwrap_or(0);
        let total = crossed.iter().fold(1usize, |total, size| total.saturating_mul(*size));
        if total.saturating_add(draws.saturating_mul(crossed.iter().sum())) > limits::MATRIX_POINTS {
            let sides = crossed.iter().map(usize::to_string).collect::<Vec<_>>().join(" × ");
            let message = format!("a matrix of {sides} is past the limit of {} points", limits::MATRIX_POINTS);
            return Err(self.keys.get("matrix").map_or(self.place(), |matrix| &matrix.place).error(message));
        }
        let mut conditions = self.conditions()?;
        let mut covered: Vec<Vec<bool>> = crossed.iter().map(|size| vec![false; *size]).collect();
        let (mut cases, mut next) = (Vec::new(), vec![0; sizes.len()]);
        for _ in 0..total {
            let base = next.clone();
            advance(&mut next, crossed);
            if !self.holds(tera, &mut conditions, &base)? {
                continue;
            }
            let stem = self.stem(tera, &base)?;
            // The first point with each axis value takes every draw, so each value meets each spread value.
            let mut takes_all = crossed.is_empty();
            for (seen, &index) in covered.iter_mut().zip(&base) {
                takes_all |= !std::mem::replace(&mut seen[index as usize], true);
            }
            let mut random = Random::from_text(&stem);
            let starts: Vec<usize> = spread.iter().map(|size| random.below(*size)).collect();
            cases.push((self.name(&stem, &base)?, base.clone()));
            for draw in 0..draws {
                let drawn = starts.iter().zip(spread).map(|(start, size)| ((start + draw) % size) as u32);
                let point: Point = base[..self.crossed].iter().copied().chain(drawn).collect();
                if point != base && self.holds(tera, &mut conditions, &point)? {
                    cases.push((self.name(&stem, &point)?, point));
                    if !takes_all {
                        break;
                    }
                }
            }
        }
        if cases.is_empty() {
            return Err(self
                .keys
                .get("when")
                .map_or(self.place(), |when| &when.place)
                .error("`when` holds for no point"));
        }
        conditions.retain(|condition| condition.verdicts.values().any(|holds| !holds));
        Ok(Expansion { cases, dropping: conditions.iter().map(|condition| condition.node).collect() })
    }

    fn conditions(&self) -> Result<Vec<Condition<'_>>> {
        let condition = |node| {
            let text = Node::text(node)?;
            let axes = (0..self.axes.len()).filter(|&index| self.axes[index].is_mentioned_in(text)).collect();
            Ok(Condition { node, axes, verdicts: HashMap::new() })
        };
        self.keys.items("when").iter().map(condition).collect()
    }

    fn holds(&self, tera: &Tera, conditions: &mut [Condition], point: &[u32]) -> Result<bool> {
        for condition in conditions {
            let key: Point = condition.axes.iter().map(|&axis| point[axis]).collect();
            let verdict = match condition.verdicts.get(&key) {
                Some(verdict) => *verdict,
                None => {
                    let verdict = self.plain_scope(tera, point)?.test(condition.node)?;
                    *condition.verdicts.entry(key).or_insert(verdict)
                }
            };
            if !verdict {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The name but for the labels of `spread`.
    fn stem(&self, tera: &Tera, point: &[u32]) -> Result<String> {
        let own = self.keys.get("name");
        let text = own.map_or(Ok(""), Node::text)?;
        let rendered =
            own.filter(|_| has_tera(text)).map(|own| self.plain_scope(tera, point)?.text(own)).transpose()?;
        let mut parts = vec![self.prefix.as_str(), rendered.as_deref().unwrap_or(text)];
        if rendered.is_none() {
            parts.extend(self.values(&point[..self.crossed]).map(|(_, value)| value.label.as_str()));
        }
        parts.retain(|part| !part.is_empty());
        if parts.len() == usize::from(!self.prefix.is_empty()) {
            return Err(self.place().error("the case has no `name`"));
        }
        Ok(parts.join("."))
    }

    fn name(&self, stem: &str, point: &[u32]) -> Result<String> {
        let labels = self.values(point).skip(self.crossed).map(|(_, value)| value.label.as_str());
        let name = std::iter::once(stem).chain(labels).collect::<Vec<_>>().join(".");
        check_name(&name).map_err(|error| error.at(self.place()))?;
        Ok(name)
    }
}

/// Steps to the next point, with the last axis the fastest.
fn advance(point: &mut [u32], sizes: &[usize]) {
    for (index, size) in point.iter_mut().zip(sizes).rev() {
        *index = (*index + 1) % *size as u32;
        if *index != 0 {
            break;
        }
    }
}
