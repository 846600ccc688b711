//! Variables as flat runs of scalar cells, and who has touched each cell.

use super::{Machine, Written};
use crate::Error;
use crate::module::id_operands;
use crate::value::{Leaf, Origin, Value};
use cts_gen_model::{Allowed, Column};
use rspirv::dr::{Instruction, Operand};
use spirv::{MemoryModel, MemorySemantics, Op, Scope, StorageClass, Word};

/// The most cells of one variable across a batch.
const MAX_CELLS: usize = 1 << 24;
const NOBODY: u32 = 0;
const SEVERAL: u32 = u32::MAX;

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
    pub may_race: bool,
    /// Rows are mostly written once and in order, so they are gathered here, to replace the first
    /// cells. [`Variable::settle`] must come before any other use of `cells` or `accesses`.
    appended: Column,
    pub accesses: Vec<Access>,
    /// Of each cell. Empty while all are given.
    pub origins: Vec<Origin>,
}

impl Variable {
    fn new(id: Word, sharing: Sharing, size: usize, cells: Column) -> Self {
        Self {
            id,
            sharing,
            size,
            cells,
            input: None,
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

impl Machine<'_> {
    pub(super) fn bind(&mut self, buffers: Vec<(Word, Vec<u64>)>) -> Result<(), Error> {
        let resources = self.shader.resources();
        for (id, values) in buffers {
            let block = self.shader.module.type_of(id).and_then(|id| self.shader.module.pointer(id));
            if block.and_then(|(_, block)| self.shader.types.leaves(block).ok()).is_none_or(|size| values.len() < size)
            {
                return Err(Error::Invalid(format!("{} values do not fill the buffer %{id}", values.len())));
            }
            let written = resources.iter().any(|resource| resource.id == id && resource.written);
            let (size, cells) = (values.len(), Column::Exact(values));
            self.install(Variable { may_race: written, ..Variable::new(id, Sharing::Dispatch, size, cells) });
        }
        match resources.iter().find(|resource| !self.slots.contains_key(&resource.id)) {
            Some(resource) => Err(Error::Unknown(format!("what %{} holds", resource.id))),
            None => Ok(()),
        }
    }

    fn install(&mut self, variable: Variable) {
        let slot = *self.slots.entry(variable.id).or_insert(self.variables.len());
        self.registers[variable.id as usize] = Some(vec![Leaf::exact(super::pointer::to_start_of(slot))]);
        match self.variables.get_mut(slot) {
            Some(old) => *old = variable,
            None => self.variables.push(variable),
        }
    }

    /// Gives a new batch its own Input, Output, Private and Workgroup variables.
    pub(super) fn reset_memory(&mut self) -> Result<(), Error> {
        let module = self.shader.module;
        for declaration in
            self.shader.variables().filter(|id| self.functions.is_used(*id)).filter_map(|id| module.global(id))
        {
            use StorageClass::{Input, Output, Private, Workgroup};
            if let Some((Input | Output | Private | Workgroup, _)) =
                declaration.result_type.and_then(|id| module.pointer(id))
            {
                self.declare(declaration)?;
            }
        }
        Ok(())
    }

    /// Executes an `OpVariable`. A function is never active twice, so its variables start anew.
    pub(super) fn declare(&mut self, declaration: &Instruction) -> Result<(), Error> {
        let id = declaration.result_id.unwrap_or(0);
        let pointer = declaration.result_type.and_then(|id| self.shader.module.pointer(id));
        let (class, pointee) = pointer.ok_or_else(|| Error::unknown(declaration))?;
        let size = self.shader.types.leaves(pointee)?;
        if class == StorageClass::Input {
            let input = Some(self.input(id, &self.shader.types.scalars(pointee)?));
            self.install(Variable { input, ..Variable::new(id, Sharing::Invocation, size, Column::with_capacity(0)) });
            return Ok(());
        }
        let initial: Value = match id_operands(declaration).next() {
            Some(initializer) => self.get(initializer)?,
            None => vec![Leaf::uniform(Allowed::Any); size],
        };
        let (sharing, copies) = match class {
            StorageClass::Workgroup => (Sharing::Workgroup, self.lanes / self.group_size()),
            _ => (Sharing::Invocation, self.lanes),
        };
        if size * copies > MAX_CELLS {
            return Err(Error::Limit(format!(
                "the variable %{id} is past the limit of {} scalars",
                MAX_CELLS / copies
            )));
        }
        self.spend(size * copies)?;
        let one_copy: Column = initial.iter().map(|leaf| leaf.at(0).into_owned()).collect();
        let cells = one_copy.gather((0..copies).flat_map(|_| 0..size));
        self.install(Variable { may_race: sharing == Sharing::Workgroup, ..Variable::new(id, sharing, size, cells) });
        Ok(())
    }

    /// Whether the scope with this id holds all invocations that share such a variable.
    pub(super) fn scope_covers(&self, scope: Word, sharing: Sharing) -> bool {
        match self.shader.number(scope).and_then(|scope| Scope::from_u32(scope as u32)) {
            Some(Scope::Device | Scope::QueueFamily) => true,
            Some(Scope::Workgroup) => sharing != Sharing::Dispatch || self.groups == [1; 3],
            _ => false,
        }
    }

    /// There a barrier orders only the accesses that are made available and visible.
    fn has_vulkan_memory_model(&self) -> bool {
        let model = self.shader.module.ir.memory_model.as_ref();
        model.is_some_and(|model| model.operands.contains(&Operand::MemoryModel(MemoryModel::Vulkan)))
    }

    /// Lanes move in step already, so a barrier only has to be uniform, and to order accesses.
    pub(super) fn barrier(&mut self, instruction: &Instruction, ids: &[Word]) -> Result<(), Error> {
        if !self.is_compute() || self.shader.number(ids[0]) != Some(Scope::Workgroup as u64) {
            return Err(Error::Unknown("barriers other than a compute shader's workgroup barrier".into()));
        }
        let semantics = MemorySemantics::from_bits_truncate(self.shader.number(ids[2]).unwrap_or(0) as u32);
        let orders_memory = semantics.contains(MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::ACQUIRE_RELEASE)
            && self.scope_covers(ids[1], Sharing::Workgroup)
            && !self.has_vulkan_memory_model();
        let (group_size, active, mut start) = (self.group_size(), self.active.clone(), 0);
        for lanes in active.chunk_by(|a, b| *a as usize / group_size == *b as usize / group_size) {
            if lanes.len() < group_size {
                self.fault(
                    instruction,
                    (start..start + lanes.len())
                        .map(|index| (Some(index), "is not reached by the whole workgroup"))
                        .collect(),
                );
            }
            start += lanes.len();
            for variable in
                self.variables.iter_mut().filter(|variable| orders_memory && variable.sharing == Sharing::Workgroup)
            {
                variable.settle();
                variable.accesses[lanes[0] as usize / group_size * variable.size..][..variable.size]
                    .fill(Access::default());
            }
        }
        Ok(())
    }
}
