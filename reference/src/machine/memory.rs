//! Makes the regions of memory, and the views through which variables and addresses lead into them.

use super::Machine;
use super::cell_map::CellMap;
use super::pointer::to_start_of;
use super::region::{Region, Sharing};
use crate::Error;
use crate::execution::{Bound, Buffer};
use crate::value::{Leaf, Value};
use cts_gen_model::image::Sampler;
use cts_gen_model::layout::Layout;
use cts_gen_model::{Allowed, Column, FILL_BYTE};
use cts_gen_spirv::{Resource, ResourceKind, id_operands};
use rspirv::dr::Instruction;
use spirv::{Decoration, MemorySemantics, StorageClass, Word};

/// The most cells of one variable across a batch.
const MAX_CELLS: usize = 1 << 24;

/// Accesses through two of these are not ordered, even in one invocation (Vulkan, "Location-Ordered"; SPIR-V, 2.18.2).
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reference {
    Variable(Word),
    /// All variables that are decorated `Aliased`.
    Aliased,
    Address,
}

#[derive(Clone, Copy)]
pub(super) struct View {
    pub region: usize,
    pub reference: Reference,
    /// How far its offsets may go.
    pub range: usize,
    /// The kind of its descriptor, if it has one.
    pub descriptor: Option<ResourceKind>,
    /// The number of descriptors in its array, whose views are neighbours.
    pub siblings: usize,
    pub is_coherent: bool,
}

impl Machine<'_> {
    /// The regions come in the order of the buffers.
    pub(super) fn bind(&mut self, buffers: &[Buffer]) -> Result<(), Error> {
        for resource in self.context.shader.resources() {
            let own: Vec<usize> = (0..buffers.len()).filter(|index| is_at(buffers[*index].bound, &resource)).collect();
            let samplers = self.execution.samplers.iter().filter(|(bound, _)| is_at(*bound, &resource));
            let samplers: Vec<Sampler> = samplers.map(|(_, sampler)| *sampler).collect();
            // A sampler has a view, but no memory.
            let own = if resource.kind == ResourceKind::Sampler { vec![buffers.len(); samplers.len()] } else { own };
            let is_of_kind =
                |index: &usize| buffers.get(*index).is_none_or(|one| one.picture.is_none() == resource.kind.is_block());
            if own.is_empty()
                || !own.iter().all(is_of_kind)
                || resource.descriptors().is_some_and(|count| count > own.len())
            {
                return Err(Error::Unknown(format!("what %{} holds", resource.id)));
            }
            self.registers[resource.id as usize] = Some(vec![Leaf::exact(to_start_of(self.views.len()))]);
            self.samplers.extend((self.views.len()..).zip(samplers));
            for &region in &own {
                let range =
                    buffers.get(region).map_or(0, |one| if self.has_bytes(one) { one.range } else { one.values.len() });
                let descriptor = Some(resource.kind).filter(|kind| *kind != ResourceKind::PushConstants);
                self.views.push(View { descriptor, siblings: own.len(), ..self.view(resource.id, region, range) });
            }
        }
        for buffer in buffers {
            if let Some(address) = buffer.address {
                self.addresses.push((address, self.views.len()));
                self.views.push(View {
                    region: self.regions.len(),
                    reference: Reference::Address,
                    range: buffer.size,
                    descriptor: None,
                    siblings: 1,
                    is_coherent: false,
                });
            }
            let count = buffer.values.len();
            let mut region =
                Region::new(buffer.name.clone(), Sharing::Dispatch, count, Column::Exact(buffer.values.clone()));
            region.map = self.has_bytes(buffer).then(|| CellMap::new(&buffer.layout, count));
            region.may_race = buffer.is_written;
            region.padding = Allowed::Exact(FILL_BYTE.into());
            if buffer.picture.is_some() {
                region.class = MemorySemantics::IMAGE_MEMORY;
            }
            self.regions.push(region);
        }
        self.regions.push(Region::new("the samplers".into(), Sharing::Dispatch, 0, Column::with_capacity(0)));
        Ok(())
    }

    /// Whether offsets into it count bytes, and not cells.
    fn has_bytes(&self, buffer: &Buffer) -> bool {
        self.is_explicit || buffer.picture.is_some()
    }

    fn view(&self, variable: Word, region: usize, range: usize) -> View {
        let module = self.context.module;
        let is_aliased = module.decoration(variable, Decoration::Aliased).is_some();
        let reference = if is_aliased { Reference::Aliased } else { Reference::Variable(variable) };
        let is_coherent = module.is_decorated_throughout(variable, Decoration::Coherent);
        View { region, reference, range, descriptor: None, siblings: 1, is_coherent }
    }

    /// Gives the variables a new region, in place of the one that they had.
    fn install(&mut self, variables: &[Word], region: Region, range: usize) {
        let place = self.slots.get(&variables[0]).map_or(self.regions.len(), |view| self.views[*view].region);
        match self.regions.get_mut(place) {
            Some(old) => *old = region,
            None => self.regions.push(region),
        }
        for &id in variables {
            let view = *self.slots.entry(id).or_insert(self.views.len());
            if view == self.views.len() {
                self.views.push(self.view(id, place, range));
            }
            self.registers[id as usize] = Some(vec![Leaf::exact(to_start_of(view))]);
        }
    }

    /// Gives a new batch its own variables, but for those of functions.
    pub(super) fn reset_memory(&mut self) -> Result<(), Error> {
        let (context, functions) = (self.context, self.functions);
        let blocks = context.shader.workgroup_blocks();
        let used = context.shader.variables().filter(|id| functions.is_used(*id) && !blocks.contains(id));
        for declaration in used.filter_map(|id| context.module.global(id)) {
            use StorageClass::{Input, Output, Private, TaskPayloadWorkgroupEXT, Workgroup};
            if let Some((Input | Output | Private | Workgroup | TaskPayloadWorkgroupEXT, _)) =
                declaration.result_type.and_then(|id| context.module.pointer(id))
            {
                self.declare(declaration)?;
            }
        }
        if blocks.is_empty() { Ok(()) } else { self.declare_blocks(&blocks) }
    }

    /// All Workgroup blocks begin at the same byte (SPV_KHR_workgroup_memory_explicit_layout).
    fn declare_blocks(&mut self, blocks: &[Word]) -> Result<(), Error> {
        let mut widest = Layout::default();
        let mut zeroed = Vec::new();
        for &id in blocks {
            let layout = self.context.pointee(id)?.layout().unwrap_or_default();
            if self.context.module.global(id).is_some_and(|variable| id_operands(variable).next().is_some()) {
                zeroed.extend(&layout.fixed);
            }
            if layout.size(0) > widest.size(0) {
                widest = layout;
            }
        }
        let initial = widest.fixed.iter().map(|field| self.unwritten(field.scalar.mask())).collect();
        let mut region = self.filled(blocks[0], Sharing::Workgroup, initial)?;
        region.map = Some(CellMap::new(&widest, region.count));
        region.padding = self.unwritten(0xff);
        region.settle();
        for copy in 0..self.lanes / self.group_size() {
            for field in &zeroed {
                let cells = region.cells_of(copy, *field);
                region.write(&cells, Allowed::Exact(0), Default::default());
            }
        }
        self.install(blocks, region, widest.size(0));
        Ok(())
    }

    /// What memory holds before anything is stored to it.
    pub(super) fn unwritten(&self, mask: u64) -> Allowed {
        if self.is_lenient { Allowed::Exact(u64::from_le_bytes([FILL_BYTE; 8]) & mask) } else { Allowed::Any }
    }

    /// Executes an `OpVariable`. A function is never active twice, so its variables start anew.
    pub(super) fn declare(&mut self, declaration: &Instruction) -> Result<(), Error> {
        let id = declaration.result_id.unwrap_or(0);
        let pointer = declaration.result_type.and_then(|id| self.context.module.pointer(id));
        let (class, pointee) = pointer.ok_or_else(|| Error::unknown(declaration))?;
        let scalars = self.context.declared(pointee)?.scalars();
        if class == StorageClass::Input {
            let mut region = Region::new(format!("%{id}"), Sharing::Invocation, 0, Column::with_capacity(0));
            let fed = self.feed.and_then(|feed| feed.inputs.get(&id));
            let (value, unmodelled) = fed.map_or_else(|| self.input(id, &scalars), |value| (value.clone(), None));
            (region.input, region.unmodelled) = (Some(value), unmodelled);
            self.install(&[id], region, scalars.len());
            return Ok(());
        }
        let initializer: Option<Value> = id_operands(declaration).next().map(|id| self.get(id)).transpose()?;
        let initial = match initializer {
            Some(value) => value.iter().map(|leaf| leaf.at(0).into_owned()).collect(),
            None if self.survey.is_some_and(|survey| survey.zeroed.contains(&id)) => {
                Column::Exact(vec![0; scalars.len()])
            }
            None => scalars.iter().map(|scalar| self.unwritten(scalar.mask())).collect(),
        };
        let sharing = match class {
            StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT => Sharing::Workgroup,
            StorageClass::Output if self.has_workgroups() => Sharing::Workgroup,
            _ => Sharing::Invocation,
        };
        let mut region = self.filled(id, sharing, initial)?;
        match (class, sharing, self.feed) {
            (StorageClass::Output, Sharing::Workgroup, _) => region.class = MemorySemantics::OUTPUT_MEMORY,
            (StorageClass::TaskPayloadWorkgroupEXT, _, Some(feed)) if !feed.payloads.is_empty() => {
                let padded = |payload: &Vec<Allowed>| {
                    payload.clone().into_iter().chain(std::iter::repeat(Allowed::Any)).take(scalars.len())
                };
                region.cells = feed.payloads.iter().flat_map(padded).collect();
            }
            _ => {}
        }
        self.install(&[id], region, scalars.len());
        Ok(())
    }

    /// A region with a copy of `initial` for each workgroup or lane.
    fn filled(&mut self, id: Word, sharing: Sharing, initial: Column) -> Result<Region, Error> {
        let (count, copies) = (initial.len(), self.copy(sharing, self.lanes));
        if count * copies > MAX_CELLS {
            let most = MAX_CELLS / copies;
            return Err(Error::Limit(format!("the variable %{id} is past the limit of {most} scalars")));
        }
        self.spend(count * copies)?;
        let cells = initial.gather((0..copies).flat_map(|_| 0..count));
        let mut region = Region::new(format!("%{id}"), sharing, count, cells);
        region.may_race = sharing == Sharing::Workgroup;
        Ok(region)
    }

    /// Which copy of a region a lane has.
    #[inline]
    pub(super) fn copy(&self, sharing: Sharing, lane: usize) -> usize {
        match sharing {
            Sharing::Dispatch => 0,
            Sharing::Workgroup => lane / self.group_size(),
            Sharing::Invocation => lane,
        }
    }
}

fn is_at(bound: Bound, resource: &Resource) -> bool {
    let is_pushed = resource.kind == ResourceKind::PushConstants;
    match bound {
        Bound::Descriptor { set, binding } => !is_pushed && (set, binding) == (resource.set, resource.binding),
        Bound::PushConstants => is_pushed,
        Bound::Variable(id) => id == resource.id,
        Bound::Nowhere => false,
    }
}
