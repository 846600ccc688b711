//! One axis of `matrix` or `spread`.

use super::scope::typed;
use crate::read::yaml::{Entry, Kind, Node};
use cts_gen_input::{Place, Result, limits};
use std::ops::RangeInclusive;
use std::sync::Arc;

pub struct Axis {
    pub name: Arc<str>,
    pub place: Place,
    pub values: Vec<AxisValue>,
}

pub struct AxisValue {
    /// What a name gets.
    pub label: String,
    pub value: tera::Value,
    pub vars: Vec<Entry>,
}

impl Axis {
    /// `named` holds the axes that it may refer to by name.
    pub fn read(entry: &Entry, named: &[Entry]) -> Result<Self> {
        let mut values = Vec::new();
        let node = Self::definition(&entry.value, named)?;
        match range(node) {
            Some(range) => Self::add_range(range, &node.place, &mut values)?,
            None => Self::add_values(node, &mut values)?,
        }
        if values.is_empty() {
            return Err(entry.place.error(format!("the axis `{}` has no values", entry.key)));
        }
        Ok(Self { name: entry.key.clone(), place: entry.place.clone(), values })
    }

    /// The node itself, or that of the axis which it names.
    fn definition<'a>(node: &'a Node, named: &'a [Entry]) -> Result<&'a Node> {
        let Kind::Text(name) = &node.kind else { return Ok(node) };
        match named.iter().find(|axis| axis.key == *name) {
            Some(axis) => Ok(&axis.value),
            None if range(node).is_some() => Ok(node),
            None if name.contains("..") => Err(node.place.error(format!("`{name}` is not a range such as `1..40`"))),
            None => {
                let error = node.place.error(format!("`axes` has no `{name}`; a single value is written `[{name}]`"));
                Err(error.suggest(name, named.iter().map(|axis| &axis.key)))
            }
        }
    }

    fn add_range(range: RangeInclusive<i64>, place: &Place, values: &mut Vec<AxisValue>) -> Result<()> {
        if range.is_empty() {
            return Err(place.error(format!("the range is empty: write `{}..{}`", range.end(), range.start())));
        }
        if range.end().abs_diff(*range.start()) >= limits::MATRIX_POINTS as u64 {
            return Err(place.error(format!("the range is past the limit of {} points", limits::MATRIX_POINTS)));
        }
        values.extend(range.map(|number| AxisValue { label: number.to_string(), value: number.into(), vars: vec![] }));
        Ok(())
    }

    fn add_values(node: &Node, values: &mut Vec<AxisValue>) -> Result<()> {
        let plain =
            |label: &str, text: &str| AxisValue { label: label.to_lowercase(), value: typed(text), vars: vec![] };
        match &node.kind {
            Kind::Text(text) => values.push(plain(text, text)),
            Kind::List(items) => items.iter().try_for_each(|item| Self::add_values(item, values))?,
            Kind::Map(entries) => {
                for Entry { key, value, .. } in entries.iter() {
                    values.push(match &value.kind {
                        Kind::Map(vars) => AxisValue { vars: vars.to_vec(), ..plain(key, key) },
                        _ => plain(key, value.text()?),
                    });
                }
            }
        }
        Ok(())
    }

    pub fn is_mentioned_in(&self, text: &str) -> bool {
        let mut vars = self.values.iter().flat_map(|value| &value.vars);
        text.contains(&*self.name) || vars.any(|var| text.contains(&*var.key))
    }
}

/// `1..40`, with both ends.
fn range(node: &Node) -> Option<RangeInclusive<i64>> {
    let Kind::Text(text) = &node.kind else { return None };
    let (first, last) = text.split_once("..")?;
    Some(first.trim().parse().ok()?..=last.trim().parse().ok()?)
}
