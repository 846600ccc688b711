//! A piece of memory as a run of scalar cells. A cell that is used as parts of other types is split into bytes.

use super::cell_map::CellMap;
use super::race::{Accesses, Stamp};
use crate::value::{History, Value};
use cts_gen_model::layout::Field;
use cts_gen_model::{Allowed, Column};
use smallvec::SmallVec;
use spirv::{BuiltIn, MemorySemantics};
use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Debug)]
pub struct Written {
    pub values: Column,
    /// Whether each value was stored by some invocation.
    pub stored: Vec<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sharing {
    Invocation,
    Workgroup,
    Dispatch,
}

/// The one cell of a scalar, or a cell for each of its bytes.
#[derive(Clone)]
pub(super) enum Cells {
    Whole(usize),
    Bytes(SmallVec<[usize; 8]>),
}

pub(super) struct Region {
    /// As a message calls it.
    pub name: String,
    pub sharing: Sharing,
    /// The storage class that a barrier must name to order its accesses.
    pub class: MemorySemantics,
    /// `None` for memory with no explicit layout, where an offset counts cells and not bytes.
    pub map: Option<CellMap>,
    /// The cells of one copy. Copies for each workgroup or lane follow one another, and byte cells come last.
    pub count: usize,
    pub cells: Column,
    /// Of each cell. Empty while all are given.
    pub histories: Vec<History>,
    /// An Input variable cannot be stored to, so it keeps its value whole and has no cells.
    pub input: Option<Value>,
    /// The built-in that it is, if the evaluator does not model that one.
    pub unmodelled: Option<BuiltIn>,
    pub may_race: bool,
    pub accesses: Accesses,
    /// What a byte between the cells holds at first.
    pub padding: Allowed,
    /// Rows are mostly written once and in order, so they are gathered here, to replace the first
    /// cells. [`Region::settle`] must come before any other use of `cells` or `accesses`.
    appended: Column,
    /// By copy and offset.
    bytes: HashMap<(usize, usize), usize>,
    /// The bytes of each cell that has been split.
    split: BTreeMap<usize, std::ops::Range<usize>>,
}

impl Cells {
    pub fn all(&self) -> &[usize] {
        match self {
            Self::Whole(cell) => std::slice::from_ref(cell),
            Self::Bytes(cells) => cells,
        }
    }
}

impl Region {
    pub fn new(name: String, sharing: Sharing, count: usize, cells: Column) -> Self {
        Self {
            name,
            sharing,
            class: match sharing {
                Sharing::Workgroup => MemorySemantics::WORKGROUP_MEMORY,
                _ => MemorySemantics::UNIFORM_MEMORY,
            },
            map: None,
            count,
            cells,
            histories: Vec::new(),
            input: None,
            unmodelled: None,
            may_race: false,
            accesses: Accesses::default(),
            padding: Allowed::Any,
            appended: Column::with_capacity(0),
            bytes: HashMap::new(),
            split: BTreeMap::new(),
        }
    }

    /// How far a field reaches, in the unit of its offset.
    pub fn width(&self, field: Field) -> usize {
        if self.map.is_some() { field.scalar.bytes() } else { 1 }
    }

    /// Within one copy, the cell that is just the field at each of `offsets`. `None` if some offset has none.
    pub fn whole_cells(&self, offsets: &[usize], field: Field) -> Option<Vec<usize>> {
        match &self.map {
            None => Some(offsets.iter().map(|offset| offset + field.offset).collect()),
            Some(map) if self.split.is_empty() => map.whole_cells(offsets, field),
            Some(_) => None,
        }
    }

    pub fn has_bytes(&self) -> bool {
        !self.bytes.is_empty()
    }

    /// The region is settled.
    pub fn cells_of(&mut self, copy: usize, field: Field) -> Cells {
        let Some(map) = &self.map else { return Cells::Whole(copy * self.count + field.offset) };
        let whole = map.whole_cell(field).map(|cell| copy * self.count + cell);
        match whole.filter(|cell| !self.split.contains_key(cell)) {
            Some(cell) => Cells::Whole(cell),
            None => Cells::Bytes((field.offset..field.end()).map(|offset| self.byte(copy, offset)).collect()),
        }
    }

    fn byte(&mut self, copy: usize, offset: usize) -> usize {
        if let Some(cell) = self.bytes.get(&(copy, offset)) {
            return *cell;
        }
        let first = self.cells.len();
        let Some((cell, field)) = self.map.as_ref().and_then(|map| map.cell_around(offset)) else {
            self.push_byte((copy, offset), self.padding.clone(), None);
            return first;
        };
        let cell = copy * self.count + cell;
        let bits = self.cells.exact(cell);
        for place in 0..field.scalar.bytes() {
            let byte = bits.map_or(Allowed::Any, |bits| Allowed::Exact(bits >> (8 * place) & 0xff));
            self.push_byte((copy, field.offset + place), byte, Some(cell));
        }
        self.split.insert(cell, first..self.cells.len());
        first + offset - field.offset
    }

    fn push_byte(&mut self, place: (usize, usize), value: Allowed, part_of: Option<usize>) {
        self.bytes.insert(place, self.cells.len());
        self.cells.push(value);
        if self.may_race {
            self.accesses.push_like(part_of);
        }
    }

    pub fn read(&self, cells: &Cells) -> (Allowed, History) {
        match cells {
            Cells::Whole(cell) => (self.cells.get(*cell).into_owned(), self.history(*cell)),
            Cells::Bytes(bytes) => (self.joined(bytes.iter().copied()), History::default()),
        }
    }

    pub fn history(&self, cell: usize) -> History {
        self.histories.get(cell).cloned().unwrap_or_default()
    }

    fn joined(&self, bytes: impl DoubleEndedIterator<Item = usize>) -> Allowed {
        let bits = bytes.rev().try_fold(0, |bits, cell| Some(bits << 8 | self.cells.exact(cell)?));
        bits.map_or(Allowed::Any, Allowed::Exact)
    }

    pub fn write(&mut self, cells: &Cells, value: Allowed, history: History) {
        match cells {
            Cells::Whole(cell) => {
                self.cells.set(*cell, value);
                self.set_history(*cell, history);
            }
            Cells::Bytes(bytes) => {
                // The bits of a float that may still be rearranged are not known.
                let bits = value.exact().filter(|_| history.is_given());
                for (place, cell) in bytes.iter().enumerate() {
                    self.cells.set(*cell, bits.map_or(Allowed::Any, |bits| Allowed::Exact(bits >> (8 * place) & 0xff)));
                }
            }
        }
    }

    pub fn set_history(&mut self, cell: usize, history: History) {
        if cell >= self.histories.len() {
            if history.is_given() {
                return;
            }
            self.histories.resize(self.cells.len(), History::default());
        }
        self.histories[cell] = history;
    }

    /// Whether `cell` is the first that nobody has touched.
    pub fn is_next(&self, cell: usize) -> bool {
        self.may_race && cell == self.accesses.writes.len()
    }

    /// Stores to the next cells, for one writer each.
    pub fn append(&mut self, values: Column, writers: impl Iterator<Item = Stamp>) {
        if self.accesses.writes.is_empty() {
            self.appended = Column::with_capacity(self.cells.len());
            self.accesses.writes.reserve(self.cells.len());
        }
        self.appended.append(values);
        self.accesses.writes.extend(writers);
    }

    pub fn settle(&mut self) {
        if !self.appended.is_empty() {
            let mut cells = std::mem::replace(&mut self.appended, Column::with_capacity(0));
            cells.append(self.cells.gather(cells.len()..self.cells.len()));
            self.cells = cells;
        }
        if self.may_race {
            self.accesses.writes.resize(self.cells.len(), Stamp::NOBODY);
        }
    }

    /// The end of a buffer.
    pub fn into_written(mut self) -> Option<Written> {
        if !self.may_race {
            return None;
        }
        self.settle();
        let mut stored = self.accesses.written();
        for (cell, bytes) in std::mem::take(&mut self.split) {
            if stored[bytes.clone()].contains(&true) {
                stored[cell] = true;
                self.cells.set(cell, self.joined(bytes));
            }
        }
        self.cells.truncate(self.count);
        stored.truncate(self.count);
        Some(Written { values: self.cells, stored })
    }
}
