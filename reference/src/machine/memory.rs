//! Makes the variables, and orders the accesses to them at barriers.

use super::Machine;
use super::variable::{Access, Sharing, Variable};
use crate::Error;
use crate::value::{Leaf, Value};
use cts_gen_model::{Allowed, Column};
use cts_gen_spirv::id_operands;
use rspirv::dr::{Instruction, Operand};
use spirv::{MemoryModel, MemorySemantics, Scope, StorageClass, Word};

/// The most cells of one variable across a batch.
const MAX_CELLS: usize = 1 << 24;

impl Machine<'_> {
    pub(super) fn bind(&mut self, buffers: Vec<(Word, Vec<u64>)>) -> Result<(), Error> {
        let resources = self.context.shader.resources();
        for (id, values) in buffers {
            if !self.context.pointee(id).is_ok_and(|block| values.len() >= block.leaves()) {
                return Err(Error::Invalid(format!("{} values do not fill the buffer %{id}", values.len())));
            }
            let written = resources.iter().any(|resource| resource.id == id && resource.written);
            let mut variable = Variable::new(id, Sharing::Dispatch, values.len(), Column::Exact(values));
            variable.may_race = written;
            self.install(variable);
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
        let module = self.context.module;
        for declaration in
            self.context.shader.variables().filter(|id| self.functions.is_used(*id)).filter_map(|id| module.global(id))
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
        let pointer = declaration.result_type.and_then(|id| self.context.module.pointer(id));
        let (class, pointee) = pointer.ok_or_else(|| Error::unknown(declaration))?;
        let pointee = self.context.declared(pointee)?;
        let size = pointee.leaves();
        if class == StorageClass::Input {
            let mut variable = Variable::new(id, Sharing::Invocation, size, Column::with_capacity(0));
            let (value, unmodelled) = self.input(id, &pointee.scalars());
            (variable.input, variable.unmodelled) = (Some(value), unmodelled);
            self.install(variable);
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
        let mut variable = Variable::new(id, sharing, size, cells);
        variable.may_race = sharing == Sharing::Workgroup;
        self.install(variable);
        Ok(())
    }

    /// Whether the scope with this id holds all invocations that share such a variable.
    pub(super) fn scope_covers(&self, scope: Word, sharing: Sharing) -> bool {
        match self.context.shader.number(scope).and_then(|scope| Scope::from_u32(scope as u32)) {
            Some(Scope::Device | Scope::QueueFamily) => true,
            Some(Scope::Workgroup) => sharing != Sharing::Dispatch || self.groups == [1; 3],
            _ => false,
        }
    }

    /// There a barrier orders only the accesses that are made available and visible.
    fn has_vulkan_memory_model(&self) -> bool {
        let model = self.context.module.ir.memory_model.as_ref();
        model.is_some_and(|model| model.operands.contains(&Operand::MemoryModel(MemoryModel::Vulkan)))
    }

    /// Lanes move in step already, so a barrier only has to be uniform, and to order accesses.
    pub(super) fn barrier(&mut self, instruction: &Instruction, ids: &[Word]) -> Result<(), Error> {
        if !self.is_compute() || self.context.shader.number(ids[0]) != Some(Scope::Workgroup as u64) {
            return Err(Error::Unknown("barriers other than a compute shader's workgroup barrier".into()));
        }
        let semantics = MemorySemantics::from_bits_truncate(self.context.shader.number(ids[2]).unwrap_or(0) as u32);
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
