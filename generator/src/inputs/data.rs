//! The last stage of a case: its inputs, free of undefined behaviour, and its allowed results.

use crate::inputs::recipe::{BufferRecipe, Expect, Recipe};
use crate::inputs::rows::Table;
use crate::inputs::values::ExpectedList;
use cts_gen_input::{Error, Result};
use cts_gen_model::FILL_BYTE;
use cts_gen_model::case::{Data, Expected};
use cts_gen_reference::{Evaluation, Evaluator};
use cts_gen_spirv::Compiled;
use std::cell::LazyCell;

/// Leaving rows out moves the others, which may bring new faults where invocations share data.
const ATTEMPTS: usize = 8;

pub struct DataMaker<'a> {
    pub recipe: &'a Recipe,
    pub compiled: &'a Compiled,
    pub evaluator: &'a Evaluator<'a>,
}

impl DataMaker<'_> {
    /// With `all_by_reference`, the evaluator's results stand in for literal expectations.
    pub fn data(&self, all_by_reference: bool) -> Result<Data> {
        let (recipe, literals) = (self.recipe, self.literals()?);
        let mut table = Table::new(recipe, &literals, usize::MAX)?;
        let needs_reference =
            all_by_reference || recipe.buffers.iter().any(|buffer| matches!(buffer.expect, Expect::Reference));
        let may_leave_out = table.has_sets() && literals.iter().all(Option::is_none);
        let mut evaluation = self.defined_evaluation(&mut table, needs_reference, may_leave_out)?;
        let mut data = Data::default();
        data.rows = table.padded_rows() as u32;
        data.rows_left_out = table.left_out;
        for ((index, buffer), ((_, values), literal)) in
            recipe.buffers.iter().enumerate().zip(table.values().into_iter().zip(literals))
        {
            let (layout, length) = (buffer.layout.clone(), table.length(index));
            // Push constants and buffer ranges come in whole words.
            let mut bytes = vec![FILL_BYTE; layout.size(length).next_multiple_of(4).max(4)];
            if buffer.fill.is_some() {
                layout.write(&mut bytes, &values);
            }
            data.contents.push(bytes);
            if matches!(buffer.expect, Expect::Nothing) {
                continue;
            }
            let expected = match literal.filter(|_| !all_by_reference) {
                Some(list) => {
                    let mut expected = Expected::new(layout, list.values);
                    expected.any_order = list.any_order;
                    expected
                }
                None => {
                    let missing =
                        || Error::new(format!("the reference evaluator gave no result for `{}`", buffer.name));
                    let written = evaluation.buffers.remove(&buffer.resource.id).ok_or_else(missing)?;
                    let mut expected = Expected::new(layout, written.values);
                    expected.count_only(&written.stored, table.real_values(index));
                    expected
                }
            };
            data.expected.push(expected);
        }
        if data.expected.iter().all(|expected| expected.constrained() == 0) {
            let error = Error::new("the case checks nothing: no value that the shader writes is constrained");
            return Err(error.help("a case that cannot fail proves nothing; choose inputs with defined results"));
        }
        Ok(data)
    }

    fn literals(&self) -> Result<Vec<Option<ExpectedList>>> {
        let literal = |buffer: &BufferRecipe| match &buffer.expect {
            Expect::Literal(values) => self.recipe.sets.expectation(values, &buffer.layout).map(Some),
            _ => Ok(None),
        };
        self.recipe.buffers.iter().map(literal).collect()
    }

    /// A warning for each literal expectation that is not as long as the shader's results.
    pub fn uneven_expectations(&self) -> Result<Vec<Error>> {
        let literals = self.literals()?;
        let table = Table::new(self.recipe, &literals, usize::MAX)?;
        let (mut warnings, evaluation) = (Vec::new(), LazyCell::new(|| self.evaluate(&table).ok()));
        for (index, (buffer, list)) in self.recipe.buffers.iter().zip(&literals).enumerate() {
            let (Expect::Literal(expression), Some(list)) = (&buffer.expect, list) else { continue };
            let (listed, mut results) = (list.values.len(), table.real_values(index));
            if listed > results {
                let message = format!("`expect` lists {listed} values of `{}`, which has only {results}", buffer.name);
                let help = "the others fall on rows that are repeated to fill the workgroup";
                warnings.push(expression.place.warning(message).help(help));
            }
            // An empty one is tera's way to leave the buffer out at some points.
            if listed >= results || expression.is_empty() {
                continue;
            }
            if let Some(written) = evaluation.as_ref().and_then(|all| all.buffers.get(&buffer.resource.id)) {
                results = written.stored.iter().take(results).rposition(|stored| *stored).map_or(0, |last| last + 1);
            }
            if listed < results {
                let message = format!("`expect` checks only {listed} of the {results} values of `{}`", buffer.name);
                let help = format!("list the others, or end the list with `repeat({}, any)`", results - listed);
                warnings.push(expression.place.warning(message).help(help));
            }
        }
        Ok(warnings)
    }

    pub fn evaluate(&self, table: &Table) -> Result<Evaluation, cts_gen_reference::Error> {
        self.evaluator.evaluate(self.recipe.invocations(table.padded_rows()), table.values())
    }

    /// Evaluates the table, leaving rows out until none has undefined behaviour.
    fn defined_evaluation(&self, table: &mut Table, needs_reference: bool, may_leave_out: bool) -> Result<Evaluation> {
        use cts_gen_reference::Error::{OrderDependent, Unknown};
        if let Some(undefined) = self.evaluator.undefined_constant() {
            return Err(self
                .compiled
                .explain(format!("a specialization constant has undefined behaviour: {undefined}")));
        }
        let mut attempt = 0;
        let mut is_splat = false;
        loop {
            let evaluation = match self.evaluate(table) {
                Ok(evaluation) => evaluation,
                Err(Unknown(_) | OrderDependent(_)) if !needs_reference => return Ok(Evaluation::default()),
                Err(error @ (Unknown(_) | OrderDependent(_))) => {
                    return Err(self.compiled.explain(error).help("state the expected values under `expect`"));
                }
                Err(error) => return Err(self.compiled.explain(error)),
            };
            let rows = evaluation.undefined.keys().map(|invocation| self.recipe.row_of(*invocation));
            let Some((&invocation, undefined)) = evaluation.undefined.first_key_value() else {
                if !std::mem::take(&mut is_splat) {
                    return Ok(evaluation);
                }
                table.leave_out(rows);
                continue;
            };
            attempt += 1;
            is_splat = may_leave_out && attempt == 1 && table.has_vectors() && table.splat();
            if is_splat {
                continue;
            }
            let row = self.recipe.row_of(invocation);
            if !may_leave_out || attempt > ATTEMPTS {
                return Err(self
                    .compiled
                    .explain(format!("row {row}{} has undefined behaviour: {undefined}", self.show(table, row))));
            }
            if !table.leave_out(rows) {
                return Err(self.compiled.explain(format!("every row has undefined behaviour, such as: {undefined}")));
            }
        }
    }

    fn show(&self, table: &Table, row: usize) -> String {
        let inputs = self.recipe.buffers.iter().zip(table.values()).filter(|(buffer, _)| buffer.is_row_input());
        let element = |(buffer, (_, values)): (&BufferRecipe, (u32, Vec<u64>))| {
            let fields = buffer.layout.element.iter().zip(values.get(buffer.layout.value_count(row)..)?);
            Some(format!(
                "{} = {}",
                buffer.name,
                fields.map(|(field, bits)| field.scalar.decimal(*bits)).collect::<Vec<_>>().join(" ")
            ))
        };
        let shown: Vec<String> = inputs.filter_map(element).collect();
        if shown.is_empty() { String::new() } else { format!(" ({})", shown.join(", ")) }
    }
}
