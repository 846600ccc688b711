//! Pointers, loads and stores. A pointer is a leaf: its variable's slot above a cell offset.

use super::Machine;
use super::variable::{Sharing, Variable};
use crate::Error;
use crate::context;
use crate::error::{UNSURE_INDEX, cause_of};
use crate::ops::relaxed;
use crate::value::{History, Leaf, Value, all_within, lane_count};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Allowed, Column};
use cts_gen_spirv::opcode::Hazard;
use cts_gen_spirv::types::Type;
use rspirv::dr::Instruction;
use spirv::Word;
use std::ops::Range;
use std::rc::Rc;

const OFFSET_BITS: u32 = 40;
const OFFSET_MASK: u64 = (1 << OFFSET_BITS) - 1;
/// Stands for the cell of a lane whose pointer is out of range.
pub(super) const NO_CELL: usize = usize::MAX;

pub(super) fn to_start_of(slot: usize) -> u64 {
    (slot as u64) << OFFSET_BITS
}

/// Where a pointer leads in each active lane.
pub(super) struct Target {
    pub slot: usize,
    pub cells: Vec<usize>,
    pub scalars: Vec<Scalar>,
    all_valid: bool,
}

impl Target {
    /// The cells, if the lanes take consecutive scalars, as the rows of a buffer do.
    fn run(&self) -> Option<Range<usize>> {
        let start = *self.cells.first().filter(|_| self.all_valid && self.scalars.len() == 1)?;
        let strays =
            self.cells.iter().enumerate().fold(0, |strays, (index, cell)| strays | (cell.wrapping_sub(index) ^ start));
        (strays == 0).then(|| start..start + self.cells.len())
    }
}

impl Machine<'_> {
    /// The variable that a pointer leads into, which must be the same in all lanes.
    fn slot(&self, pointer: &Leaf) -> Result<Option<usize>, Error> {
        let slot_of = |address: u64| (address >> OFFSET_BITS) as usize;
        let (low, high) = match &*pointer.column {
            Column::Exact(all) => {
                all.iter().fold((u64::MAX, 0), |(low, high), address| (low & address, high | address))
            }
            Column::Loose(sets) => sets
                .iter()
                .filter_map(Allowed::exact)
                .fold((u64::MAX, 0), |(low, high), address| (low & address, high | address)),
        };
        match low {
            u64::MAX => Ok(None),
            _ if slot_of(low) == slot_of(high) && slot_of(low) < self.variables.len() => Ok(Some(slot_of(low))),
            _ => Err(Error::Unknown("pointers that lead into different variables".into())),
        }
    }

    /// The elements of the runtime array, of `stride` cells each, that starts at `address`.
    fn runtime_length(&self, address: u64, stride: usize) -> u64 {
        let size = self.variables.get((address >> OFFSET_BITS) as usize).map_or(0, |variable| variable.size as u64);
        size.saturating_sub(address & OFFSET_MASK) / stride.max(1) as u64
    }

    pub(super) fn array_length(&self, pointer: Word) -> Result<Value, Error> {
        let unknown = || Error::Unknown("OpArrayLength of this type".into());
        let block = self.context.pointee(pointer)?;
        let Type::Struct(structure) = block else { return Err(unknown()) };
        let (array, before) = context::part(block, structure.members.len() - 1)?;
        let Some((element, None)) = array.elements() else { return Err(unknown()) };
        let address = self.get(pointer)?[0].bits_at(0).unwrap_or(0) + before as u64;
        Ok(vec![Leaf::exact(self.runtime_length(address, element.leaves()))])
    }

    pub(super) fn access_chain(&mut self, instruction: &Instruction, ids: &[Word]) -> Result<Value, Error> {
        let module = self.context.module;
        let (mut pointer, mut pointee) = (self.get(ids[0])?.remove(0), self.context.pointee(ids[0])?.clone());
        for id in &ids[1..] {
            let index = self.get(*id)?.remove(0);
            // Indices are signed, so one with its top bit set is out of range.
            let positive = module.type_of(*id).and_then(|id| module.scalar(id)).map_or(0, Scalar::sign_bit);
            let (part, before, stride, count) = match pointee.elements() {
                Some((element, length)) => {
                    let stride = element.leaves();
                    let start = || pointer.column.iter().find_map(|address| address.exact()).unwrap_or(0);
                    let count = length.map_or_else(|| self.runtime_length(start(), stride), |length| length as u64);
                    (element, 0, stride, count)
                }
                None => {
                    let (member, before) = context::part(&pointee, index.bits_at(0).unwrap_or(0) as usize)?;
                    (member, before as u64, 0, u64::MAX)
                }
            };
            let (lanes, count) = (lane_count([&pointer, &index]), count.min(positive));
            // An index in range cannot overflow. Saying so lets a column be done several at a time.
            let step = move |address: u64, index: u64| {
                address.wrapping_add(before).wrapping_add(index.wrapping_mul(stride as u64))
            };
            let mut faults = Vec::new();
            let column = match (&*pointer.column, &*index.column) {
                (Column::Exact(base), Column::Exact(all))
                    if count > 0 && all_within(all.iter().copied(), 0, count - 1) =>
                {
                    Column::Exact(match (&base[..], &all[..]) {
                        (&[address], _) if stride == 1 => {
                            all.iter().map(move |index| address.wrapping_add(*index)).collect()
                        }
                        (&[address], _) => all.iter().map(move |index| step(address, *index)).collect(),
                        (_, &[index]) => base.iter().map(move |address| step(*address, index)).collect(),
                        _ => base.iter().zip(all).map(|(address, index)| step(*address, *index)).collect(),
                    })
                }
                _ => (0..lanes)
                    .map(|lane| match (pointer.bits_at(lane), index.bits_at(lane)) {
                        (Some(address), Some(index)) if index < count => Allowed::Exact(step(address, index)),
                        (address, index) => {
                            let cause = address.and(index).map_or(UNSURE_INDEX, |_| cause_of(Hazard::IndexOutOfRange));
                            faults.push(((lanes > 1).then_some(lane), cause));
                            Allowed::Any
                        }
                    })
                    .collect(),
            };
            self.fault(instruction, faults);
            (pointer, pointee) = (column.into(), part);
        }
        Ok(vec![pointer])
    }

    /// `None` if the pointer is out of range in every lane.
    pub(super) fn target(&mut self, id: Word) -> Result<Option<Target>, Error> {
        let (pointer, scalars) = (self.get(id)?.remove(0), self.context.pointee(id)?.scalars());
        let Some(slot) = self.slot(&pointer)? else { return Ok(None) };
        let (size, group_size) = (self.variables[slot].size, self.group_size());
        let offset = |address: u64| (address & OFFSET_MASK) as usize;
        let mut cells: Vec<usize> = match &*pointer.column {
            Column::Exact(all) if all.len() > 1 => all.iter().copied().map(offset).collect(),
            _ if pointer.is_uniform() => vec![pointer.bits_at(0).map_or(NO_CELL, offset); self.active.len()],
            _ => (0..self.active.len()).map(|index| pointer.bits_at(index).map_or(NO_CELL, offset)).collect(),
        };
        let lanes = cells.iter_mut().zip(self.active.iter().map(|lane| *lane as usize));
        match self.variables[slot].sharing {
            Sharing::Dispatch => {}
            Sharing::Workgroup => lanes.for_each(|(cell, lane)| *cell = cell.saturating_add(lane / group_size * size)),
            Sharing::Invocation => lanes.for_each(|(cell, lane)| *cell = cell.saturating_add(lane * size)),
        }
        Ok(Some(Target { slot, cells, scalars, all_valid: matches!(*pointer.column, Column::Exact(_)) }))
    }

    /// What a pointer into an Input variable leads to.
    fn load_input(&mut self, pointer: Word) -> Result<Option<Value>, Error> {
        let (address, size) = (self.get(pointer)?.remove(0), self.context.pointee(pointer)?.leaves());
        let first = address.column.iter().find_map(|address| address.exact()).unwrap_or(u64::MAX);
        let Some(Variable { input: Some(input), unmodelled, .. }) = self.variables.get((first >> OFFSET_BITS) as usize)
        else {
            return Ok(None);
        };
        self.unmodelled = self.unmodelled.or(*unmodelled);
        let part = |address: u64, place: usize| input.get((address & OFFSET_MASK) as usize + place);
        let leaf = |place: usize| match part(first, place).filter(|_| address.is_uniform()) {
            Some(leaf) => self.in_active_lanes(leaf),
            None => {
                let in_lane = |(index, lane): (usize, &u32)| {
                    let leaf = address.bits_at(index).and_then(|address| part(address, place));
                    leaf.map_or(Allowed::Any, |leaf| leaf.at(*lane as usize).into_owned())
                };
                self.active.iter().enumerate().map(in_lane).collect::<Column>().into()
            }
        };
        Ok(Some((0..size).map(leaf).collect()))
    }

    pub(super) fn load(&mut self, pointer: Word, result: Option<Word>) -> Result<Value, Error> {
        if let Some(value) = self.load_input(pointer)? {
            return Ok(value);
        }
        let Some(target) = self.target(pointer)? else {
            return Ok(vec![Leaf::uniform(Allowed::Any); self.context.pointee(pointer)?.leaves()]);
        };
        let (run, Target { slot, cells, scalars, all_valid }) = (target.run(), target);
        let variable = &mut self.variables[slot];
        if variable.may_race {
            variable.settle();
            for (cell, lane) in cells.iter().zip(&*self.active).filter(|(cell, _)| **cell != NO_CELL) {
                if !variable.accesses[*cell..][..scalars.len()]
                    .iter_mut()
                    .all(|access| access.read(self.first + lane + 1))
                {
                    return Err(variable.race());
                }
            }
        }
        let leaf = |place: usize| {
            let value = |cell: &usize| {
                if *cell == NO_CELL { Allowed::Any } else { variable.cells.get(cell + place).into_owned() }
            };
            let column = match (&variable.cells, run.clone()) {
                (Column::Exact(all), Some(run)) => Column::Exact(all[run].to_vec()),
                (all, _) if all_valid => all.gather(cells.iter().map(|cell| cell + place)),
                _ => cells.iter().map(value).collect(),
            };
            let history = |cell: &usize| variable.origins.get(cell.saturating_add(place)).cloned().unwrap_or_default();
            match variable.origins.is_empty() {
                true => Leaf::from(column),
                false => Leaf::from(column).with_histories(cells.iter().map(history)),
            }
        };
        let value = relaxed::through(self.context, pointer, (0..scalars.len()).map(leaf).collect(), &scalars);
        Ok(self.context.controls.moved(self.context.module, result, value, &scalars))
    }

    pub(super) fn store(&mut self, pointer: Word, value: Value) -> Result<(), Error> {
        let Some(target) = self.target(pointer)? else { return Ok(()) };
        let (run, Target { slot, cells, scalars, .. }) = (target.run(), target);
        self.spend(cells.len() * scalars.len())?;
        let value = relaxed::through(self.context, pointer, value, &scalars);
        let value = self.context.controls.moved(self.context.module, None, value, &scalars);
        let (may_repeat, first) = (!self.is_compute(), self.first + 1);
        let variable = &mut self.variables[slot];
        if !value.iter().all(Leaf::is_given) {
            variable.origins.resize(variable.cells.len(), History::default());
        }
        for (place, leaf) in value.into_iter().enumerate() {
            let valid = || cells.iter().enumerate().filter(|(_, cell)| **cell != NO_CELL);
            let targets = || valid().map(|(index, cell)| (index, cell + place));
            if !variable.origins.is_empty() {
                targets().for_each(|(index, cell)| variable.origins[cell] = leaf.history_at(index));
            }
            if run.as_ref().is_some_and(|run| variable.is_next(run.start) && run.len() == leaf.column.len()) {
                let writers = self.active.iter().map(move |lane| first.wrapping_add(*lane));
                variable.append(Rc::unwrap_or_clone(leaf.column), writers);
                continue;
            }
            variable.settle();
            for (index, cell) in targets() {
                let Some(access) = variable.accesses.get_mut(cell) else { break };
                if may_repeat && access.was_read() {
                    return Err(Error::OrderDependent(format!(
                        "a graphics stage may run more than once, and it overwrites what it read of %{}",
                        variable.id
                    )));
                }
                if !access.write(first + self.active[index], None) {
                    return Err(variable.race());
                }
            }
            match (&mut variable.cells, &*leaf.column) {
                (Column::Exact(all), Column::Exact(bits)) if bits.len() > 1 => {
                    targets().for_each(|(index, cell)| all[cell] = bits[index])
                }
                (all, _) => targets().for_each(|(index, cell)| all.set(cell, leaf.at(index).into_owned())),
            }
        }
        Ok(())
    }
}
