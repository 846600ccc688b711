//! Variables as flat runs of scalar cells, and who has touched each cell.

use crate::Error;
use crate::value::{History, Value};
use cts_gen_model::Column;
use spirv::{BuiltIn, Op, Word};

const NOBODY: u32 = 0;
const SEVERAL: u32 = u32::MAX;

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

/// Who has read and written a cell since the last barrier. Invocations count from 1 here.
#[derive(Clone, Copy, Default)]
pub(super) struct Access {
    reader: u32,
    writer: u32,
    /// The kind of atomic that made all of the writes, if they commute.
    commuting: Option<Op>,
}

impl Access {
    /// Records a read, and tells whether it is free of races.
    #[inline]
    pub fn read(&mut self, who: u32) -> bool {
        self.reader = if self.reader == NOBODY || self.reader == who { who } else { SEVERAL };
        self.writer == NOBODY || self.writer == who
    }

    /// Records a write, and tells whether it is free of races.
    #[inline]
    pub fn write(&mut self, who: u32, commuting: Option<Op>) -> bool {
        let alone = self.writer == NOBODY || self.writer == who;
        self.commuting = commuting.filter(|_| self.writer == NOBODY || self.commuting == commuting);
        self.writer = if alone { who } else { SEVERAL };
        (self.reader == NOBODY || self.reader == who) && (alone || self.commuting.is_some())
    }

    #[inline]
    pub fn was_written(&self) -> bool {
        self.writer != NOBODY
    }

    #[inline]
    pub fn was_read(&self) -> bool {
        self.reader != NOBODY
    }
}

pub(super) struct Variable {
    pub id: Word,
    pub sharing: Sharing,
    /// The cells of one copy. Copies for each workgroup or lane follow one another.
    pub size: usize,
    pub cells: Column,
    /// An Input variable cannot be stored to, so it keeps its value whole and has no cells.
    pub input: Option<Value>,
    /// The built-in that it is, if the evaluator does not model that one.
    pub unmodelled: Option<BuiltIn>,
    pub may_race: bool,
    /// Rows are mostly written once and in order, so they are gathered here, to replace the first
    /// cells. [`Variable::settle`] must come before any other use of `cells` or `accesses`.
    appended: Column,
    pub accesses: Vec<Access>,
    /// Of each cell. Empty while all are given.
    pub origins: Vec<History>,
}

impl Variable {
    pub fn new(id: Word, sharing: Sharing, size: usize, cells: Column) -> Self {
        Self {
            id,
            sharing,
            size,
            cells,
            input: None,
            unmodelled: None,
            may_race: false,
            appended: Column::with_capacity(0),
            accesses: Vec::new(),
            origins: Vec::new(),
        }
    }

    /// Whether `cell` is the first that nobody has touched.
    pub fn is_next(&self, cell: usize) -> bool {
        self.may_race && cell == self.accesses.len()
    }

    /// Stores to the next cells, for one writer each.
    pub fn append(&mut self, values: Column, writers: impl Iterator<Item = u32>) {
        if self.accesses.is_empty() {
            self.appended = Column::with_capacity(self.cells.len());
            self.accesses.reserve(self.cells.len());
        }
        self.appended.append(values);
        self.accesses.extend(writers.map(|writer| Access { writer, ..Access::default() }));
    }

    pub fn settle(&mut self) {
        if !self.appended.is_empty() {
            let mut cells = std::mem::replace(&mut self.appended, Column::with_capacity(0));
            cells.append(self.cells.gather(cells.len()..self.cells.len()));
            self.cells = cells;
        }
        if self.may_race {
            self.accesses.resize(self.cells.len(), Access::default());
        }
    }

    pub fn into_written(mut self) -> Option<(Word, Written)> {
        (self.sharing == Sharing::Dispatch && self.may_race).then(|| {
            self.settle();
            (self.id, Written { values: self.cells, stored: self.accesses.iter().map(Access::was_written).collect() })
        })
    }

    pub fn race(&self) -> Error {
        Error::OrderDependent(format!("one invocation writes a part of %{} that another reads or writes", self.id))
    }
}
