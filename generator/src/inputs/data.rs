//! The last stage of a case: its inputs, free of undefined behaviour, and its allowed results.

use crate::inputs::buffers::Part;
use crate::inputs::chunks::{Division, Surveyed};
use crate::inputs::recipe::{BufferRecipe, Expect, Recipe};
use crate::inputs::rows::Table;
use crate::inputs::stage::OtherStage;
use crate::inputs::values::ExpectedList;
use cts_gen_input::{Error, Result, limits};
use cts_gen_model::case::{Data, Expected};
use cts_gen_model::observation::{Record, Relocation, default_target};
use cts_gen_model::subgroup::SubgroupRecord;
use cts_gen_model::{Allowed, Column, FILL_BYTE};
use cts_gen_reference::Evaluator;
use cts_gen_reference::execution::{Execution, Order, Results, Seating};
use cts_gen_spirv::Compiled;

/// Leaving rows out moves the others, which may bring new faults where invocations share data.
const ATTEMPTS: usize = 8;

/// A plan has little time, so only a case that takes no more steps than this gets a record.
const STEPS_WHILE_PLANNING: u64 = 1 << 24;

pub struct DataMaker<'a> {
    pub recipe: &'a Recipe,
    pub compiled: &'a Compiled,
    pub others: &'a [OtherStage],
    pub evaluator: &'a Evaluator<'a>,
    pub record: Option<Record>,
    pub subgroup_record: Option<&'a SubgroupRecord>,
}

/// Which allowed results a case's data is to hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    AsStated,
    /// The evaluator's, in the place of literal expectations too.
    ByReference,
    /// As stated, but none if they can be evaluated in chunks of about this many bytes.
    InChunks(usize),
}

pub struct Made {
    pub data: Data,
    /// For each expectation that is the evaluator's, how many values are not those of repeated rows.
    pub distinct: Vec<Option<usize>>,
    /// With it, the data has no expectations.
    pub division: Option<Division>,
}

/// A table's results, and its division if they have no buffers. With that, whether any value is constrained.
type Evaluated = (Results, Option<(Division, bool)>);

impl DataMaker<'_> {
    pub fn data(&self, wanted: Wanted) -> Result<Made> {
        let (recipe, literals, all_by_reference) = (self.recipe, self.literals()?, wanted == Wanted::ByReference);
        let mut table = Table::new(recipe, &literals, usize::MAX)?;
        let needs_reference = all_by_reference || recipe.needs_reference();
        let may_leave_out = table.has_sets() && recipe.draw.is_none() && literals.iter().all(Option::is_none);
        let (mut evaluation, chunks) = self.defined_evaluation(&mut table, wanted, needs_reference, may_leave_out)?;
        let (mut data, mut distinct) = (Data::default(), Vec::new());
        data.rows = table.padded_rows() as u32;
        data.rows_left_out = table.left_out;
        for ((index, buffer), literal) in recipe.buffers.iter().enumerate().zip(literals) {
            let (layout, length) = (buffer.layout.clone(), table.length(index));
            let mut bytes = vec![FILL_BYTE; buffer.size(length)];
            if buffer.has_values() {
                let values = table.values_of(index);
                buffer.check_depths(&values)?;
                layout.write(&mut bytes, &values);
                data.relocations.extend(self.relocations(index, &bytes, values.len()));
            }
            data.contents.push(bytes);
            if matches!(buffer.expect, Expect::Nothing) || chunks.is_some() {
                continue;
            }
            let literal = literal.filter(|_| !all_by_reference);
            distinct.push(literal.is_none().then(|| table.real_values(index)));
            let expected = match literal {
                Some(list) => {
                    let mut expected = Expected::new(layout, list.values);
                    expected.any_order = list.any_order;
                    expected
                }
                None => {
                    let missing =
                        || Error::new(format!("the reference evaluator gave no result for `{}`", buffer.name));
                    let written = evaluation.buffers.get_mut(index).and_then(Option::take).ok_or_else(missing)?;
                    let mut expected = Expected::new(layout, written.values);
                    expected.count_only(&written.stored, table.real_values(index));
                    expected
                }
            };
            data.expected.push(expected);
        }
        let (division, is_any_constrained) = chunks.unzip();
        if !is_any_constrained.unwrap_or_else(|| data.expected.iter().any(|expected| expected.constrained() > 0)) {
            let error = Error::new("the case checks nothing: no value that the shader writes is constrained");
            return Err(error.help("a case that cannot fail proves nothing; choose inputs with defined results"));
        }
        let width =
            recipe.extent.map_or(data.rows, |extent| extent.groups(data.rows)[0] * recipe.local_size[0]) as usize;
        let atomics = self.record.map(|record| record.stride() * (record.height * record.depth) as usize);
        let subgroups = self.subgroup_record.map(|record| record.stride() * (record.height * record.depth) as usize);
        for bytes in atomics.into_iter().chain(subgroups).map(|words| 4 * words * width) {
            if bytes > limits::BUFFER_BYTES {
                let error = format!(
                    "the record would take {bytes} bytes, past the limit of {} MiB",
                    limits::BUFFER_BYTES >> 20
                );
                return Err(Error::new(error).help("give the case fewer rows, or ask for maximal reconvergence"));
            }
            data.contents.push(vec![0; bytes]);
        }
        Ok(Made { data, distinct, division })
    }

    /// The places among a buffer's `count` fields where `address` has left the default address of some buffer.
    fn relocations(&self, buffer: usize, bytes: &[u8], count: usize) -> Vec<Relocation> {
        let buffers = &self.recipe.buffers;
        let count = if buffers.iter().any(|one| one.is_addressed) { count } else { 0 };
        let relocation = |offset: usize| {
            let target = default_target(u64::from_le_bytes(*bytes[offset..].first_chunk()?))?;
            buffers.get(target)?.is_addressed.then_some(Relocation { buffer, offset, target })
        };
        buffers[buffer].layout.fields().take(count).filter_map(|field| relocation(field.offset)).collect()
    }

    /// The rows and the most values that one invocation's atomics return, if their order shows and a record can tell it.
    pub fn longest_record(&self, seating: Seating) -> Option<(usize, usize)> {
        let table = Table::new(self.recipe, &self.literals().ok()?, usize::MAX).ok()?;
        let mut execution = Execution { step_limit: STEPS_WHILE_PLANNING, seating, ..table.execution() };
        let Err(cts_gen_reference::Error::OrderDependent(_)) = self.evaluator.execute(&execution) else { return None };
        execution.order = Order::Lockstep;
        Some((table.padded_rows(), self.evaluator.execute(&execution).ok()?.longest_record))
    }

    /// As many as the case has before any is left out.
    pub fn rows(&self) -> Result<usize> {
        Ok(Table::new(self.recipe, &self.literals()?, usize::MAX)?.padded_rows())
    }

    /// The most ballots that the record takes of one invocation.
    pub fn most_ballots(&self, seating: Seating) -> Option<u32> {
        let table = Table::new(self.recipe, &self.literals().ok()?, usize::MAX).ok()?;
        // Lenient, since the order of atomics is not yet recorded.
        let execution = Execution { step_limit: STEPS_WHILE_PLANNING, seating, is_lenient: true, ..table.execution() };
        Some(self.evaluator.execute(&execution).ok()?.most_ballots)
    }

    fn literals(&self) -> Result<Vec<Option<ExpectedList>>> {
        let literal = |buffer: &BufferRecipe| match &buffer.expect {
            Expect::Literal(values) => {
                let sets = self.recipe.sets.with_addresses(Vec::new());
                let list = sets.expectation(values, &buffer.layout_of(&buffer.expected_part))?;
                let before = match &buffer.expected_part {
                    Part::Whole => return Ok(Some(list)),
                    Part::Fixed(fields) => fields.start,
                    Part::Array => buffer.layout.fixed.len(),
                };
                if list.any_order {
                    return Err(values.place.error("`any_order` is for a whole buffer, and not for one member"));
                }
                let mut all = Column::repeat(Allowed::Any, before);
                all.append(list.values);
                Ok(Some(ExpectedList { values: all, ..list }))
            }
            _ => Ok(None),
        };
        self.recipe.buffers.iter().map(literal).collect()
    }

    /// A warning for each literal expectation that is not as long as the shader's results, and for a race.
    pub fn uneven_expectations(&self) -> Result<Vec<Error>> {
        let literals = self.literals()?;
        let table = Table::new(self.recipe, &literals, usize::MAX)?;
        let (mut warnings, evaluation) = (Vec::new(), self.evaluate(&table));
        let is_stated = !self.recipe.needs_reference();
        if let Some(race) = evaluation.as_ref().err().filter(|_| is_stated).and_then(|error| self.race(error, &table)) {
            let warning = self.recipe.place.warning(self.compiled.names.explain(&race.to_string()));
            warnings.push(warning.help("a correct driver may then give any values, whatever `expect` says"));
        }
        for (index, (buffer, list)) in self.recipe.buffers.iter().zip(&literals).enumerate() {
            let (Expect::Literal(expression), Some(list)) = (&buffer.expect, list) else { continue };
            let (listed, mut results) = (list.values.len(), table.real_values(index));
            if let Part::Fixed(fields) = &buffer.expected_part {
                results = fields.end;
            }
            if listed > results {
                let message = format!("`expect` lists {listed} values of `{}`, which has only {results}", buffer.name);
                let help = "the others fall on rows that are repeated to fill the workgroup";
                warnings.push(expression.place.warning(message).help(help));
            }
            // An empty one is tera's way to leave the buffer out at some points.
            if listed >= results || expression.is_empty() {
                continue;
            }
            if let Some(written) = evaluation.as_ref().ok().and_then(|all| all.buffers[index].as_ref()) {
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

    /// With the names of the stage that the message is about.
    fn explain(&self, error: impl ToString) -> Error {
        let message = error.to_string();
        let other =
            self.others.iter().find(|other| message.contains(&cts_gen_reference::Error::stage_note(other.stage())));
        other.map_or(self.compiled, |other| &other.compiled).explain(message)
    }

    fn evaluate(&self, table: &Table) -> Result<Results, cts_gen_reference::Error> {
        if self.record.is_some() { self.in_lockstep(table) } else { self.evaluator.execute(&self.execution(table)) }
    }

    fn evaluate_as(&self, wanted: Wanted, table: &Table) -> Result<Evaluated, cts_gen_reference::Error> {
        if let Wanted::InChunks(most) = wanted
            && let Some((division, surveyed)) = Division::survey(self.recipe, table, most, self.evaluator)
        {
            let Surveyed { results, is_any_constrained } = surveyed;
            return Ok((results, Some((division, is_any_constrained))));
        }
        Ok((self.evaluate(table)?, None))
    }

    fn execution(&self, table: &Table) -> Execution {
        let seating = if self.subgroup_record.is_some() { Seating::InOrder } else { Seating::Unknown };
        Execution { seating, ..table.execution() }
    }

    fn in_lockstep(&self, table: &Table) -> Result<Results, cts_gen_reference::Error> {
        self.evaluator.execute(&Execution { order: Order::Lockstep, ..self.execution(table) })
    }

    /// The race behind an error, if one is left when releases and acquires are followed too.
    fn race(&self, error: &cts_gen_reference::Error, table: &Table) -> Option<cts_gen_reference::Error> {
        let cts_gen_reference::Error::OrderDependent(_) = error else { return None };
        match self.in_lockstep(table) {
            Err(race) if race.is_race() => Some(race),
            Err(_) if error.is_race() => Some(error.clone()),
            _ => None,
        }
    }

    /// Evaluates the table, leaving rows out until none has undefined behaviour.
    fn defined_evaluation(
        &self,
        table: &mut Table,
        wanted: Wanted,
        needs_reference: bool,
        may_leave_out: bool,
    ) -> Result<Evaluated> {
        use cts_gen_reference::Error::{OrderDependent, Unknown};
        if let Some(undefined) = self.evaluator.undefined_constant() {
            return Err(self.explain(format!("a specialization constant has undefined behaviour: {undefined}")));
        }
        let mut attempt = 0;
        let mut is_splat = false;
        loop {
            let (evaluation, chunks) = match self.evaluate_as(wanted, table) {
                Ok(evaluated) => evaluated,
                Err(Unknown(_) | OrderDependent(_)) if !needs_reference => return Ok(Evaluated::default()),
                Err(error) if let Some(race) = self.race(&error, table) => {
                    let help = "order the accesses, or state under `expect` the values that every order gives";
                    return Err(self.explain(race).help(help));
                }
                Err(error @ (Unknown(_) | OrderDependent(_))) => {
                    return Err(self.explain(error).help("state the expected values under `expect`"));
                }
                Err(error) => return Err(self.explain(error)),
            };
            let rows = evaluation.undefined.keys().map(|invocation| self.recipe.row_of(*invocation));
            let Some((&invocation, undefined)) = evaluation.undefined.first_key_value() else {
                if !std::mem::take(&mut is_splat) {
                    return Ok((evaluation, chunks));
                }
                table.leave_out(rows);
                continue;
            };
            attempt += 1;
            is_splat = may_leave_out && attempt == 1 && table.has_vectors() && table.splat();
            if is_splat {
                continue;
            }
            let (row, undefined) = (self.recipe.row_of(invocation), format!("{undefined}{}", evaluation.detail));
            if self.recipe.draw.is_some() {
                return Err(self.explain(format!("invocation {invocation} has undefined behaviour: {undefined}")));
            }
            if !may_leave_out || attempt > ATTEMPTS {
                return Err(
                    self.explain(format!("row {row}{} has undefined behaviour: {undefined}", self.show(table, row)))
                );
            }
            if !table.leave_out(rows) {
                return Err(self.explain(format!("every row has undefined behaviour, such as: {undefined}")));
            }
        }
    }

    fn show(&self, table: &Table, row: usize) -> String {
        let inputs = self.recipe.buffers.iter().zip(table.values()).filter(|(buffer, _)| buffer.is_row_input());
        let element = |(buffer, values): (&BufferRecipe, Vec<u64>)| {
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
