//! Loads and stores: a whole column at once where they are plain, and otherwise lane by lane.

use super::Machine;
use super::memory::Reference;
use super::moment::{Kind, Manner};
use super::pointer::{offset_of, view_of};
use super::race::Stamp;
use super::reach::{Reach, Spot};
use super::region::{Cells, Region, Sharing};
use crate::Error;
use crate::ops::relaxed;
use crate::value::{History, Leaf, Value};
use cts_gen_model::layout::Field;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Allowed, Column};
use spirv::{MemorySemantics, StorageClass, Word};
use std::ops::Range;
use std::rc::Rc;

/// The cells, if they are consecutive, as those of a buffer's rows are.
fn as_run(cells: &[usize]) -> Option<Range<usize>> {
    let start = *cells.first()?;
    let strays = cells.iter().enumerate().fold(0, |strays, (index, cell)| strays | (cell.wrapping_sub(index) ^ start));
    (strays == 0).then(|| start..start + cells.len())
}

fn scalars(shape: &[Field]) -> Vec<Scalar> {
    shape.iter().map(|field| field.scalar).collect()
}

/// The bytes between the fields.
fn gaps(shape: &[Field]) -> Vec<usize> {
    let mut fields = shape.to_vec();
    fields.sort_by_key(|field| field.offset);
    fields.windows(2).flat_map(|pair| pair[0].end()..pair[1].offset).collect()
}

impl Machine<'_> {
    /// What a pointer into an Input variable leads to.
    fn load_input(&mut self, pointer: Word) -> Result<Option<Value>, Error> {
        let (address, size) = (self.get(pointer)?.remove(0), self.context.pointee(pointer)?.leaves());
        let first = address.column.iter().find_map(|address| address.exact()).unwrap_or(0);
        let region = self.views.get(view_of(first)).map(|view| &self.regions[view.region]);
        let Some(Region { input: Some(input), unmodelled, .. }) = region else { return Ok(None) };
        self.unmodelled = self.unmodelled.or(*unmodelled);
        let part = |address: u64, place: usize| input.get(offset_of(address) + place);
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
        // An image or a sampler is the pointer to its descriptor.
        if self.class_of(pointer) == Some(StorageClass::UniformConstant) {
            return self
                .context
                .pointee(pointer)?
                .elements()
                .map_or(self.get(pointer), |_| Err(Error::unknown(self.current)));
        }
        if let Some(value) = self.load_input(pointer)? {
            return Ok(value);
        }
        let (shape, manner) = (self.shape(pointer)?, self.manner(pointer, Kind::Read));
        let reach = self.reach(pointer, &shape, manner.alignment)?;
        let mut value = Vec::with_capacity(shape.len());
        for &field in shape.iter() {
            value.push(match self.plain_cells(&reach, field) {
                Some((view, cells)) => self.load_column(view, &cells, manner)?,
                None => self.load_lanes(&reach, field, manner)?,
            });
        }
        let scalars = scalars(&shape);
        let value = relaxed::through(self.context, pointer, value, &scalars);
        Ok(self.context.controls.moved(self.context.module, result, value, &scalars))
    }

    pub(super) fn store(&mut self, pointer: Word, value: Value) -> Result<(), Error> {
        let (shape, manner) = (self.shape(pointer)?, self.manner(pointer, Kind::Write));
        let reach = self.reach(pointer, &shape, manner.alignment)?;
        self.spend(self.active.len() * shape.len())?;
        let scalars = scalars(&shape);
        let value = relaxed::through(self.context, pointer, value, &scalars);
        let value = self.context.controls.moved(self.context.module, None, value, &scalars);
        for (&field, leaf) in shape.iter().zip(value) {
            match self.plain_cells(&reach, field).filter(|(view, _)| self.is_writable(*view)) {
                Some((view, cells)) => self.store_column(view, &cells, leaf, manner)?,
                None => self.store_lanes(&reach, field, &leaf, manner)?,
            }
        }
        if self.may_show_padding(&reach, pointer)? {
            for offset in gaps(&shape) {
                self.spend(self.active.len())?;
                self.store_lanes(
                    &reach,
                    Field { offset, scalar: Scalar::unsigned(8) },
                    &Leaf::uniform(Allowed::Any),
                    manner,
                )?;
            }
        }
        Ok(())
    }

    /// A store of a whole aggregate may write the padding within it (Vulkan, "Memory Location"). That matters only
    /// where the same bytes have another type too.
    fn may_show_padding(&self, reach: &Reach, pointer: Word) -> Result<bool, Error> {
        let is_aggregate = self.context.pointee(pointer)?.numeric().is_none_or(|numeric| numeric.columns > 1);
        let has_other_types = |spot: Spot| {
            let own = &self.views[spot.view];
            let mut views = self.views.iter().filter(|view| view.region == own.region);
            self.regions[own.region].map.is_some() && (own.reference == Reference::Address || views.nth(1).is_some())
        };
        let mut spots = (0..self.active.len()).filter_map(|index| reach.spot(index));
        Ok(is_aggregate && !self.is_lenient && spots.any(has_other_types))
    }

    fn is_writable(&self, view: usize) -> bool {
        let region = &self.regions[self.views[view].region];
        region.may_race || region.sharing != Sharing::Dispatch
    }

    /// The view and each lane's cell, if nothing more is to be asked of any lane.
    fn plain_cells(&self, reach: &Reach, field: Field) -> Option<(usize, Vec<usize>)> {
        let Reach::Common { view, offsets } = reach else { return None };
        let place = self.views[*view].region;
        let region = &self.regions[place];
        let is_special = || region.class == MemorySemantics::OUTPUT_MEMORY || self.has_helpers();
        let needs_care = region.may_race && (self.orders.is_some() || self.hindsight.choices.has_any() || is_special());
        if needs_care || self.hindsight.strays.touches(place) {
            return None;
        }
        let mut cells = region.whole_cells(offsets, field)?;
        if region.sharing != Sharing::Dispatch {
            for (cell, lane) in cells.iter_mut().zip(self.active.iter()) {
                *cell += self.copy(region.sharing, *lane as usize) * region.count;
            }
        }
        Some((*view, cells))
    }

    fn note_column(&mut self, view: usize, cells: &[usize], manner: Manner) -> Result<(), Error> {
        let place = self.views[view].region;
        self.regions[place].settle();
        if !self.regions[place].may_race {
            return Ok(());
        }
        let (moment, active) = (self.moment(view, manner), self.active.clone());
        for (cell, lane) in cells.iter().zip(active.iter()) {
            let stamp = Stamp { who: self.who(*lane), moment };
            if manner.kind != Kind::Write || !self.regions[place].accesses.note_if_first(*cell, stamp) {
                self.note(place, *cell, stamp)?;
            }
        }
        Ok(())
    }

    fn load_column(&mut self, view: usize, cells: &[usize], manner: Manner) -> Result<Leaf, Error> {
        self.note_column(view, cells, manner)?;
        self.note_reads(self.views[view].region, cells);
        let region = &self.regions[self.views[view].region];
        let leaf = Leaf::from(match (&region.cells, as_run(cells)) {
            (Column::Exact(all), Some(run)) => Column::Exact(all[run].to_vec()),
            (all, _) => all.gather(cells.iter().copied()),
        });
        let leaf = match region.histories.is_empty() {
            true => leaf,
            false => leaf.with_histories(cells.iter().map(|cell| region.history(*cell))),
        };
        self.note_blank_load(view, 0, &leaf.column);
        Ok(leaf)
    }

    fn store_column(&mut self, view: usize, cells: &[usize], leaf: Leaf, manner: Manner) -> Result<(), Error> {
        let place = self.views[view].region;
        let region = &mut self.regions[place];
        if !leaf.is_given() || !region.histories.is_empty() {
            cells.iter().enumerate().for_each(|(index, cell)| region.set_history(*cell, leaf.history_at(index)));
        }
        if as_run(cells).is_some_and(|run| region.is_next(run.start) && run.len() == leaf.column.len()) {
            let (moment, first) = (self.moment(view, manner), self.who(0));
            let writers = self.active.iter().map(move |lane| Stamp { who: first.wrapping_add(*lane), moment });
            self.regions[place].append(Rc::unwrap_or_clone(leaf.column), writers);
            return Ok(());
        }
        self.note_column(view, cells, manner)?;
        match (&mut self.regions[place].cells, &*leaf.column) {
            (Column::Exact(all), Column::Exact(bits)) if bits.len() > 1 => {
                cells.iter().zip(bits).for_each(|(cell, bits)| all[*cell] = *bits)
            }
            (all, _) => cells.iter().enumerate().for_each(|(index, cell)| all.set(*cell, leaf.at(index).into_owned())),
        }
        Ok(())
    }

    /// One lane's access to a scalar that is in range. Gives its cells.
    pub(super) fn touch(&mut self, lane: u32, spot: Spot, field: Field, manner: Manner) -> Result<Cells, Error> {
        let place = self.views[spot.view].region;
        let copy = self.copy(self.regions[place].sharing, lane as usize);
        let region = &mut self.regions[place];
        region.settle();
        let cells = region.cells_of(copy, spot.place(field));
        let may_race = region.may_race;
        if manner.kind != Kind::Write {
            let whole = self.survey.and(region.map.as_ref()).and_then(|map| map.cell_around(spot.place(field).offset));
            self.note_reads(place, whole.map(|(cell, _)| cell).as_slice());
        }
        if may_race {
            let stamp = Stamp { who: self.who(lane), moment: self.moment(spot.view, manner) };
            for &cell in cells.all() {
                self.note(place, cell, stamp)?;
            }
            if !manner.kind.is_atomic() {
                self.close_order(place, &cells);
            }
        }
        Ok(cells)
    }

    fn load_lanes(&mut self, reach: &Reach, field: Field, manner: Manner) -> Result<Leaf, Error> {
        let (mut column, mut histories) = (Column::with_capacity(self.active.len()), Vec::new());
        for (index, &lane) in self.active.clone().iter().enumerate() {
            let (value, history) = match reach.spot(index) {
                Some(spot) => self.read(lane, spot, field, manner)?,
                None => (Allowed::Any, History::default()),
            };
            if let Some(spot) = reach.spot(index).filter(|_| self.survey.is_some() && value.is_any()) {
                self.note_blank_load(spot.view, index, &Column::repeat(Allowed::Any, 1));
            }
            column.push(value);
            histories.push(history);
        }
        Ok(Leaf::from(column).with_histories(histories.into_iter()))
    }

    pub(super) fn read(
        &mut self,
        lane: u32,
        spot: Spot,
        field: Field,
        manner: Manner,
    ) -> Result<(Allowed, History), Error> {
        let place = self.views[spot.view].region;
        let (mut value, mut history) = (None, History::default());
        if self.is_in_range(spot, field) {
            let cells = self.touch(lane, spot, field, manner)?;
            let found = self.hindsight.messages.received(self.who(lane), place, &cells);
            let found = found.unwrap_or_else(|| self.regions[place].read(&cells));
            (value, history) = (Some(found.0), found.1);
        }
        let value = self.robustly_read(lane, spot, field, value);
        Ok((if self.is_in_doubt(lane, spot, field, manner.kind) { Allowed::Any } else { value }, history))
    }

    fn store_lanes(&mut self, reach: &Reach, field: Field, leaf: &Leaf, manner: Manner) -> Result<(), Error> {
        for (index, &lane) in self.active.clone().iter().enumerate() {
            let Some(spot) = reach.spot(index).filter(|spot| self.may_write(index, *spot)) else { continue };
            self.write(lane, (spot, field), manner, (leaf.at(index).into_owned(), leaf.history_at(index)))?;
        }
        Ok(())
    }

    pub(super) fn write(
        &mut self,
        lane: u32,
        (spot, field): (Spot, Field),
        manner: Manner,
        (mut value, history): (Allowed, History),
    ) -> Result<(), Error> {
        if self.has_no_effect(lane, (spot, field), &value) {
            return Ok(());
        }
        let may_be_dropped = self.robustly_write(lane, spot, field);
        if !self.is_in_range(spot, field) {
            return Ok(());
        }
        let (place, cells) = (self.views[spot.view].region, self.touch(lane, spot, field, manner)?);
        self.is_in_doubt(lane, spot, field, manner.kind);
        if may_be_dropped {
            value = value.union(&self.regions[place].read(&cells).0);
        }
        self.regions[place].write(&cells, value, history);
        Ok(())
    }

    /// Whether a store is a helper invocation's to a buffer, or repeats what another has given an output of the
    /// workgroup, as the invocations of a patch commonly do with its levels.
    fn has_no_effect(&self, lane: u32, (spot, field): (Spot, Field), value: &Allowed) -> bool {
        let region = &self.regions[self.views[spot.view].region];
        if region.class != MemorySemantics::OUTPUT_MEMORY {
            return region.sharing == Sharing::Dispatch && self.is_helper(lane);
        }
        let cell = self.copy(region.sharing, lane as usize) * region.count + spot.place(field).offset;
        self.is_in_range(spot, field) && !value.is_any() && *region.cells.get(cell) == *value
    }

    /// A store to a buffer that the module calls `NonWritable` is undefined.
    pub(super) fn may_write(&mut self, index: usize, spot: Spot) -> bool {
        if !self.is_writable(spot.view) {
            self.has_strayed = true;
            self.fault_with(Some(index), "stores to memory that is not writable", |machine| {
                format!(": {}", machine.regions[machine.views[spot.view].region].name)
            });
        }
        self.is_writable(spot.view)
    }

    pub(super) fn is_in_range(&self, spot: Spot, field: Field) -> bool {
        let view = &self.views[spot.view];
        spot.offset + field.offset + self.regions[view.region].width(field) <= view.range
    }
}
