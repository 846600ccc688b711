//! Lists that are spelt out, each value read against the type of the field that it falls on.

use super::expression::{Expression, Item};
use super::functions::Arguments;
use super::numbers::check_count;
use super::sets::{SetEvaluator, Sets};
use cts_gen_input::Result;
use cts_gen_model::layout::Layout;
use cts_gen_model::{Allowed, Column};

/// The values under `expect`.
pub struct ExpectedList {
    pub values: Column,
    pub any_order: bool,
}

struct ListReader<'a, 'e> {
    evaluator: &'a mut SetEvaluator<'e>,
    layout: &'a Layout,
    /// Whether `any`, `between` and the like may stand for a value.
    is_expectation: bool,
    values: Column,
}

impl Sets {
    pub fn inputs(&self, expression: &Expression, layout: &Layout, seed: &str) -> Result<Vec<u64>> {
        let values = self.read_list(&expression.items, layout, seed, false)?;
        Ok((0..values.len()).filter_map(|index| values.exact(index)).collect())
    }

    pub fn expectation(&self, expression: &Expression, layout: &Layout) -> Result<ExpectedList> {
        match &expression.items[..] {
            [call] if call.is("any_order") => {
                let (_, items) = call.split_arguments::<0>("any_order(VALUES)")?;
                Ok(ExpectedList { values: self.read_list(&items, layout, "", false)?, any_order: true })
            }
            items => Ok(ExpectedList { values: self.read_list(items, layout, "", true)?, any_order: false }),
        }
    }

    fn read_list(&self, items: &[Item], layout: &Layout, seed: &str, is_expectation: bool) -> Result<Column> {
        self.with_evaluator(seed, |evaluator| {
            let mut reader =
                ListReader { evaluator, layout, is_expectation, values: Column::with_capacity(items.len()) };
            items.iter().try_for_each(|item| reader.item(item))?;
            Ok(reader.values)
        })
    }
}

impl ListReader<'_, '_> {
    fn item(&mut self, item: &Item) -> Result<()> {
        let room = if self.layout.has_array() { usize::MAX } else { self.layout.fixed.len() };
        let too_many = || item.error(format!("too many values: the buffer holds {room}"));
        check_count(item, self.values.len() as u64)?;
        self.evaluator.spend(item, 1)?;
        if item.is("repeat") {
            let ([count], rest) = item.split_arguments("repeat(COUNT, VALUES)")?;
            let count = self.evaluator.count(item, count)?;
            return rest.iter().cycle().take(count * rest.len()).try_for_each(|item| self.item(item));
        }
        if self.values.len() >= room {
            return Err(too_many());
        }
        let (first, scalar) = (self.values.len(), self.layout.field(self.values.len()).scalar);
        if let Some(allowed) = self.loose(item, scalar)? {
            self.values.push(allowed);
            return Ok(());
        }
        let values = self.evaluator.item(item, scalar)?;
        self.evaluator.spend(item, values.len())?;
        if first + values.len() > room {
            return Err(too_many());
        }
        if (first..first + values.len()).any(|index| self.layout.field(index).scalar != scalar) {
            return Err(item.error(format!("`{}` would fill fields of several types: list their values", item.word)));
        }
        values.into_iter().for_each(|bits| self.values.push(Allowed::Exact(bits)));
        Ok(())
    }

    fn loose(&mut self, item: &Item, scalar: cts_gen_model::scalar::Scalar) -> Result<Option<Allowed>> {
        Ok(match item.word.to_ascii_lowercase().as_str() {
            _ if !self.is_expectation => None,
            "any" => Some(Allowed::Any),
            // No instruction promises a NaN's sign or payload.
            "nan" | "-nan" | "+nan" | ".nan" => scalar.format().map(Allowed::any_nan),
            "between" => {
                let ([low, high], _) = item.split_arguments("between(LOW, HIGH)")?;
                let (low, high) = (self.evaluator.one(item, low, scalar)?, self.evaluator.one(item, high, scalar)?);
                if scalar.to_f64(low).total_cmp(&scalar.to_f64(high)).is_gt() {
                    return Err(item.error("`between` takes the lower bound first"));
                }
                Some(Allowed::interval(scalar, low, high))
            }
            "either" => {
                let ([first], rest) = item.split_arguments("either(VALUES)")?;
                let mut ranges = Vec::new();
                for one in first.iter().chain(&rest) {
                    match self.loose(one, scalar)? {
                        Some(allowed) => ranges.extend(allowed.ranges()),
                        None => ranges.extend(self.evaluator.item(one, scalar)?.into_iter().map(|bits| (bits, bits))),
                    }
                }
                if ranges.is_empty() {
                    return Err(item.error("`either` needs a value"));
                }
                Some(Allowed::from_ranges(ranges))
            }
            _ => None,
        })
    }
}
