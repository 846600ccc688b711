//! Takes the notes of a [`Survey`](crate::survey::Survey).

use super::Machine;
use super::race::Stamp;
use super::region::Sharing;
use crate::survey::Use;
use crate::value::{Leaf, Value};
use crate::{Error, ops};
use cts_gen_model::{Allowed, Column};
use cts_gen_spirv::opcode::Domain;
use rspirv::dr::Instruction;
use spirv::Word;

/// How many steps on integers take as long as one on floats, an atomic or a subgroup, and as one on an image or a
/// cooperative matrix.
const FLOAT_WORK: usize = 40;
const HEAVY_WORK: usize = 100;
/// The same for each range of an operand that has many, since its members are tried one by one.
const RANGE_WORK: usize = 8;

impl Machine<'_> {
    pub(super) fn note_block(&mut self, label: Option<Word>) {
        if self.survey.is_some() {
            self.hindsight.findings.blocks.extend(label);
        }
    }

    /// `None` without a survey, and for a region that is no buffer.
    pub(super) fn use_of(&mut self, region: usize) -> Option<&mut Use> {
        self.survey?;
        let uses = &mut self.hindsight.findings.uses;
        uses.resize(self.execution.buffers.len(), Use::default());
        uses.get_mut(region)
    }

    pub(super) fn note_reads(&mut self, region: usize, cells: &[usize]) {
        let count = self.regions[region].count;
        let Some(Use { read, .. }) = self.use_of(region) else { return };
        for &cell in cells.iter().filter(|cell| **cell < count) {
            if read.len() <= cell {
                read.resize(cell + 1, false);
            }
            read[cell] = true;
        }
    }

    pub(super) fn note_wanted(&mut self, region: usize, bytes: usize) {
        if let Some(own) = self.use_of(region) {
            own.wanted = own.wanted.max(bytes);
        }
    }

    /// `loaded` has the active lanes from number `first` on.
    pub(super) fn note_blank_load(&mut self, view: usize, first: usize, loaded: &Column) {
        let (Some(_), Column::Loose(sets)) = (self.survey, loaded) else { return };
        let Some(index) = sets.iter().position(Allowed::is_any) else { return };
        let Some((&variable, _)) = self.slots.iter().find(|(_, own)| **own == view) else { return };
        if !self.hindsight.findings.blank_loads.contains_key(&variable) {
            let who = self.who(self.active[first + index]);
            let load = format!("{} in {}", self.context.module.describe(self.current), self.invocation_name(who));
            self.hindsight.findings.blank_loads.insert(variable, load);
        }
    }

    /// The active lanes have executed it.
    pub(super) fn note_unbounded(&mut self, instruction: &Instruction) {
        if self.survey.is_some_and(|own| own.seeks_unbounded) && self.hindsight.findings.first_unbounded.is_none() {
            self.hindsight.findings.first_unbounded = self.unbounded(instruction);
        }
    }

    fn unbounded(&self, instruction: &Instruction) -> Option<String> {
        const MOST_SHOWN: usize = 8;
        let result = self.get(instruction.result_id?).ok()?;
        let lane = (0..self.active.len()).find(|lane| result.iter().any(|leaf| leaf.at(*lane).is_any()))?;
        let name = self.context.module.describe(instruction);
        let mut operands = Vec::new();
        for id in ops::value_operands(instruction) {
            // A pointer or an image has no scalars to show.
            let (Ok(scalars), Ok(value)) = (self.context.scalars_of(id), self.get(id)) else { return Some(name) };
            operands.extend(scalars.into_iter().zip(value).map(|(scalar, leaf)| leaf.at(lane).describe(scalar)));
        }
        operands.truncate(MOST_SHOWN);
        Some(if operands.is_empty() { name } else { format!("{name}, of {}", operands.join("; ")) })
    }

    /// A survey counts a race, and goes on.
    pub(super) fn tolerate(&mut self, race: Error) -> Result<(), Error> {
        if self.survey.is_none() {
            return Err(race);
        }
        self.hindsight.findings.races += 1;
        self.hindsight.findings.first_race.get_or_insert(race);
        Ok(())
    }

    /// Zeros, unless the survey wants the instruction done. A lane with an unknown operand gets unknown values.
    pub(super) fn skipped(&mut self, instruction: &Instruction, ids: &[Word], leaves: usize) -> Option<Value> {
        if !self.survey?.skipped.contains(&instruction.result_id?) {
            let weight = match self.context.module.opcode(instruction).family()?.domain() {
                Domain::Float | Domain::Memory | Domain::Subgroup => FLOAT_WORK,
                Domain::Image | Domain::CooperativeMatrix | Domain::Derivative => HEAVY_WORK,
                _ => 0,
            };
            self.heavy_steps += (weight * leaves * self.active.len() + RANGE_WORK * self.scattered_ranges(ids)) as u64;
            return None;
        }
        let operands: Vec<Leaf> = ids.iter().flat_map(|id| self.get(*id)).flatten().collect();
        let loose: Vec<&Leaf> = operands.iter().filter(|leaf| matches!(*leaf.column, Column::Loose(_))).collect();
        let in_lane =
            |index| if loose.iter().any(|leaf| leaf.at(index).is_any()) { Allowed::Any } else { Allowed::Exact(0) };
        let lanes = if loose.is_empty() { 1 } else { self.active.len() };
        Some(vec![(0..lanes).map(in_lane).collect::<Column>().into(); leaves])
    }

    fn scattered_ranges(&self, ids: &[Word]) -> usize {
        const FEW_RANGES: usize = 4;
        let in_leaf = |leaf: &Leaf| match &*leaf.column {
            Column::Loose(sets) => sets.iter().map(|set| set.ranges().count().saturating_sub(FEW_RANGES)).sum(),
            _ => 0,
        };
        ids.iter().flat_map(|id| self.registers.get(*id as usize)).flatten().flatten().map(in_leaf).sum()
    }

    /// At the end of a pass.
    pub(super) fn note_last_store(&mut self) {
        let Some((buffer, value)) = self.survey.and_then(|survey| survey.watched) else { return };
        let Some(region) = self.regions.get_mut(buffer).filter(|own| own.sharing == Sharing::Dispatch) else { return };
        region.settle();
        let [atomic, _] = region.accesses.of(super::moment::Kind::AtomicWrite, value);
        let stamps = [atomic].into_iter().chain(region.accesses.writes.get(value).copied());
        if let Some(stamp) = stamps.into_iter().find(|stamp| *stamp != Stamp::NOBODY) {
            let store = self.context.module.describe(self.moments[stamp.moment as usize].instruction);
            self.hindsight.findings.last_store = Some((stamp.who - 1, store));
        }
    }
}
