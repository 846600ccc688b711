//! Follows a device's [`Trace`], up to the first result or branch that is not allowed.
//!
//! An integer or a bool that has several allowed values takes the device's. A float keeps its estimate, since the
//! device may have fused or reordered it with its neighbours: it is judged by its whole expression.

use super::Machine;
use crate::survey::{Departure, DepartureKind, Trace};
use crate::value::Leaf;
use crate::{Error, ops};
use cts_gen_model::Allowed;
use cts_gen_model::float::{FloatFormat, Rounding};
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::record::{UNWRITTEN, block_entry, entries_of, traced_scalar, traced_values};
use rspirv::dr::{Block, Instruction};
use spirv::Word;

pub(super) struct Replay<'a> {
    trace: &'a Trace,
    /// By invocation: how many entries it has made, the id behind each that the trace has, and its last block.
    made: Vec<usize>,
    ids: Vec<Vec<Word>>,
    blocks: Vec<Option<&'a Block>>,
    pub departure: Option<Departure>,
}

impl<'a> Replay<'a> {
    pub fn new(trace: &'a Trace, invocations: usize) -> Self {
        let (made, ids, blocks) = (vec![0; invocations], vec![Vec::new(); invocations], vec![None; invocations]);
        Self { trace, made, ids, blocks, departure: None }
    }

    pub fn longest(&self) -> usize {
        self.made.iter().copied().max().unwrap_or(0)
    }

    /// Moves on by `count` entries, and gives them if the trace has them all.
    fn take(&mut self, invocation: usize, id: Word, count: usize) -> Option<&'a [[u32; 4]]> {
        let start = self.made[invocation];
        self.made[invocation] += count;
        let entries = self.trace.entries.get(invocation)?.get(start..start + count)?;
        self.ids[invocation].resize(start + count, id);
        Some(entries).filter(|_| self.departure.is_none())
    }

    fn last_value(&self, invocation: usize, id: Word) -> Option<Vec<(Scalar, u64)>> {
        let scalars = self.trace.sites.values.get(&id)?;
        let end = self.ids[invocation].iter().rposition(|own| *own == id)? + 1;
        let values = traced_values(scalars, &self.trace.entries[invocation][end - entries_of(scalars)..end]);
        Some(scalars.iter().map(|scalar| traced_scalar(*scalar)).zip(values).collect())
    }
}

/// The values of `scalar` that a traced one may stand for. A narrow float was widened, which may have flushed it, and a
/// device may keep it wider than its type.
fn meanings(scalar: Scalar, traced: u64) -> Allowed {
    let Some(format) = scalar.format().filter(|_| traced_scalar(scalar) != scalar) else {
        return Allowed::Exact(traced);
    };
    let narrowed = |rounding| FloatFormat::F32.convert(traced, format, rounding);
    match FloatFormat::F32.to_f64(traced) {
        nan if nan.is_nan() => Allowed::any_nan(format),
        0.0 => Allowed::interval(scalar, format.sign_bit() | (format.min_normal() - 1), format.min_normal() - 1),
        _ => Allowed::between(narrowed(Rounding::TowardZero), narrowed(Rounding::AwayFromZero)),
    }
}

impl<'a> Machine<'a> {
    /// The active lanes enter it.
    pub(super) fn replay_block(&mut self, block: &'a Block) {
        let Some(label) = block.label_id().filter(|_| self.replay.is_some()) else { return };
        for index in 0..self.active.len() {
            let invocation = (self.first + self.active[index]) as usize;
            let Some(replay) = &mut self.replay else { return };
            let earlier = replay.blocks[invocation].replace(block);
            let entries = replay.take(invocation, label, usize::from(replay.trace.sites.has_blocks));
            if entries.is_some_and(|entries| entries.iter().any(|entry| *entry != block_entry(label))) {
                let from = earlier.unwrap_or(block);
                let kind = match earlier {
                    None => DepartureKind::Garbled,
                    Some(_) if entries == Some(&[UNWRITTEN]) => DepartureKind::Stopped,
                    Some(_) => DepartureKind::Way { expected: label },
                };
                self.depart(index, from, from.instructions.len() - 1, kind);
            }
        }
    }

    /// The active lanes have executed instruction number `place` of the block.
    pub(super) fn replay_result(&mut self, block: &'a Block, place: usize) -> Result<(), Error> {
        let (Some(replay), Some(id)) = (&mut self.replay, block.instructions[place].result_id) else { return Ok(()) };
        // After a call, the way leads on from here.
        self.active.iter().for_each(|lane| replay.blocks[(self.first + lane) as usize] = Some(block));
        let trace = replay.trace;
        let Some(scalars) = trace.sites.values.get(&id) else { return Ok(()) };
        let as_stored = self.context.controls.moved(self.context.module, None, self.get(id)?, scalars);
        for (index, &lane) in self.active.clone().iter().enumerate() {
            let invocation = (self.first + lane) as usize;
            let entries = self.replay.as_mut().and_then(|replay| replay.take(invocation, id, entries_of(scalars)));
            if entries.is_some_and(|entries| entries.contains(&UNWRITTEN)) {
                self.depart(index, block, place, DepartureKind::Stopped);
                continue;
            }
            let Some(values) = entries.map(|entries| traced_values(scalars, entries)) else { continue };
            for (component, (&scalar, traced)) in scalars.iter().zip(values).enumerate() {
                let (allowed, actual) = (as_stored[component].at(index).into_owned(), meanings(scalar, traced));
                if !allowed.overlaps(&actual) {
                    let actual = actual.ranges().next().map_or(traced, |(low, _)| low);
                    let component = (scalars.len() > 1).then_some(component);
                    self.depart(index, block, place, DepartureKind::Value { component, scalar, actual, allowed });
                } else if scalar.format().is_none() && matches!(allowed, Allowed::Set { .. }) {
                    let leaves = self.registers[id as usize].iter_mut().flatten();
                    leaves
                        .skip(component)
                        .take(1)
                        .for_each(|own| own.scatter(&[lane], self.lanes, &Leaf::exact(traced)));
                }
            }
        }
        Ok(())
    }

    fn depart(&mut self, index: usize, block: &Block, place: usize, kind: DepartureKind) {
        let invocation = self.first + self.active[index];
        let operands = self.operands_in(&block.instructions[place], invocation as usize);
        if let Some(replay) = &mut self.replay {
            let place = (block.label_id().unwrap_or(0), place);
            replay.departure.get_or_insert(Departure { invocation, place, kind, operands });
        }
    }

    /// Those that the trace has, and the constants.
    fn operands_in(&self, instruction: &Instruction, invocation: usize) -> Vec<(Word, Vec<(Scalar, u64)>)> {
        let constant = |id: Word| {
            let (leaves, scalars) = (self.context.constants.get(&id)?, self.context.scalars_of(id).ok()?);
            scalars.into_iter().zip(leaves).map(|(scalar, leaf)| Some((scalar, leaf.bits_at(0)?))).collect()
        };
        let known = |id: Word| Some((id, self.replay.as_ref()?.last_value(invocation, id).or_else(|| constant(id))?));
        ops::value_operands(instruction).filter_map(known).collect()
    }
}
