//! One axis of `matrix` or `spread`.

use super::scope::typed;
use crate::read::yaml::{Entry, Kind, Node};
use cts_gen_input::{Place, Result};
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
        Self::add_values(&entry.value, Some(named), &mut values)?;
        if values.is_empty() {
            return Err(entry.place.error(format!("the axis `{}` has no values", entry.key)));
        }
        Ok(Self { name: entry.key.clone(), place: entry.place.clone(), values })
    }

    fn add_values(node: &Node, named: Option<&[Entry]>, values: &mut Vec<AxisValue>) -> Result<()> {
        let plain =
            |label: &str, text: &str| AxisValue { label: label.to_lowercase(), value: typed(text), vars: vec![] };
        match (&node.kind, named) {
            (Kind::Text(name), Some(named)) => match named.iter().find(|axis| axis.key == *name) {
                Some(axis) => Self::add_values(&axis.value, None, values)?,
                None => {
                    let error =
                        node.place.error(format!("`axes` has no `{name}`; a single value is written `[{name}]`"));
                    return Err(error.suggest(name, named.iter().map(|axis| &axis.key)));
                }
            },
            (Kind::Text(text), None) => values.push(plain(text, text)),
            (Kind::List(items), _) => items.iter().try_for_each(|item| Self::add_values(item, None, values))?,
            (Kind::Map(entries), _) => {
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
