//! Instructions that compute pointers. A physical pointer is a device address, and any other is the number of a view
//! above an offset. Null is 0.

use super::Machine;
use super::memory::View;
use super::trail::{Bound, Step};
use crate::error::{UNSURE_INDEX, cause_of};
use crate::lift::{Argument, lift};
use crate::value::{Leaf, Value, all_within, lane_count};
use crate::{Error, context};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Allowed, Column};
use cts_gen_spirv::opcode::Hazard;
use cts_gen_spirv::types::Type;
use cts_gen_spirv::{ResourceKind, id_operands};
use rspirv::dr::Instruction;
use spirv::{Capability, Op, StorageClass, Word};

const OFFSET_BITS: u32 = 40;
pub(super) const ONE_VIEW: u64 = 1 << OFFSET_BITS;
/// A device may compute an offset in 32 bits, so robust access is sure to see only smaller ones as out of range.
const ROBUST_OFFSETS: u64 = 1 << 31;

pub(super) fn to_start_of(view: usize) -> u64 {
    (view as u64 + 1) << OFFSET_BITS
}

#[inline]
pub(super) fn offset_of(pointer: u64) -> usize {
    (pointer & (ONE_VIEW - 1)) as usize
}

/// Null has a number that no view has.
#[inline]
pub(super) fn view_of(pointer: u64) -> usize {
    ((pointer >> OFFSET_BITS) as usize).wrapping_sub(1)
}

/// One index of one access chain.
#[derive(Clone, Copy)]
struct Indexing {
    step: Step,
    scalar: Scalar,
    is_physical: bool,
    is_in_bounds: bool,
}

impl Machine<'_> {
    fn view_at(&self, pointer: u64) -> Option<&View> {
        self.views.get(view_of(pointer))
    }

    pub(super) fn array_length(&mut self, pointer: Word) -> Result<Value, Error> {
        let unknown = || Error::Unknown("OpArrayLength of this type".into());
        let block = self.context.pointee(pointer)?;
        let Type::Struct(structure) = block else { return Err(unknown()) };
        let last = structure.members.len() - 1;
        let (Type::Array(array), leaves) = context::part(block, last)? else { return Err(unknown()) };
        let (before, stride) = match self.is_explicit {
            true => (structure.members[last].offset.unwrap_or(0), array.stride.unwrap_or(0)),
            false => (leaves, array.element.leaves()),
        };
        let length = |pointer: u64| {
            let room = self.view_at(pointer)?.range.saturating_sub(offset_of(pointer) + before);
            Some(Allowed::Exact((room / stride.max(1)) as u64))
        };
        let blocks = self.get(pointer)?.remove(0);
        let lengths = blocks.column.iter().map(|block| block.exact().and_then(length).unwrap_or(Allowed::Any));
        let lengths: Column = lengths.collect();
        let measured = blocks.bits_at(0).and_then(|first| Some(self.view_at(first)?.region));
        if let Some(own) = measured.and_then(|region| self.use_of(region)) {
            own.is_measured = true;
        }
        Ok(vec![lengths.into()])
    }

    pub(super) fn access_chain(&mut self, chain: &Instruction, ids: &[Word]) -> Result<Value, Error> {
        let module = self.context.module;
        let is_physical = self.class_of(ids[0]) == Some(StorageClass::PhysicalStorageBuffer);
        let is_in_bounds = matches!(chain.class.opcode, Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain);
        let mut pointer = self.get(ids[0])?.remove(0);
        for &step in self.steps_of(chain, ids)?.iter() {
            let index = self.get(step.index)?.remove(0);
            let scalar = module.type_of(step.index).and_then(|id| module.scalar(id)).unwrap_or(Scalar::U32);
            if step.bound == Bound::Descriptors && !self.may_differ(chain, step.index, &pointer) {
                self.require_uniform(&index);
            }
            let indexing = Indexing { step, scalar, is_physical, is_in_bounds };
            pointer = match self.all_in_range(indexing, &pointer, &index) {
                Some(column) => column.into(),
                None => self.lane_by_lane(indexing, &pointer, &index).into(),
            };
        }
        if is_physical && matches!(chain.class.opcode, Op::PtrAccessChain | Op::InBoundsPtrAccessChain) {
            self.refuse_negative_offset(ids[0], &pointer)?;
        }
        Ok(vec![pointer])
    }

    /// The offsets of all chains since an address may be summed in 32 bits (Vulkan, "Buffer Indexing Calculations").
    fn refuse_negative_offset(&mut self, mut base: Word, pointer: &Leaf) -> Result<(), Error> {
        use Op::{AccessChain, CopyObject, InBoundsAccessChain, InBoundsPtrAccessChain, PtrAccessChain};
        let leads_on = [AccessChain, InBoundsAccessChain, PtrAccessChain, InBoundsPtrAccessChain, CopyObject];
        while let Some(earlier) = self.functions.definition(base).filter(|any| leads_on.contains(&any.class.opcode)) {
            base = id_operands(earlier).next().unwrap_or(0);
        }
        let address = self.get(base)?.remove(0);
        let is_below = |index: &usize| pointer.bits_at(*index).zip(address.bits_at(*index)).is_some_and(|(a, b)| a < b);
        let cause = "goes below the address that its chains began at, which 32-bit offsets cannot";
        self.fault((0..self.active.len()).filter(is_below).map(|index| (Some(index), cause)).collect());
        Ok(())
    }

    /// VUID-RuntimeSpirv-UniformBufferArrayNonUniformIndexing-10134 and its neighbours.
    fn may_differ(&self, chain: &Instruction, index: Word, array: &Leaf) -> bool {
        let kind = array.bits_at(0).and_then(|first| self.view_at(first)?.descriptor);
        let name = kind.unwrap_or(ResourceKind::StorageBuffer).array_name();
        let Ok(capability) = format!("{name}ArrayNonUniformIndexing").parse::<Capability>() else { return false };
        let mut declared = self.context.module.ir.capabilities.iter();
        // Older releases of glslang decorate only the index of an atomic's pointer.
        let is_decorated = [chain.result_id, Some(index)].into_iter().any(|id| self.functions.leads_to_non_uniform(id));
        is_decorated && declared.any(|one| one.operands == [capability.into()])
    }

    /// VUID-RuntimeSpirv-None-10148 and 10149. A subgroup may be any part of a workgroup or a draw.
    fn require_uniform(&mut self, index: &Leaf) {
        let group_size = if self.has_workgroups() { self.group_size() } else { self.lanes };
        let (active, mut start) = (self.active.clone(), 0);
        for lanes in active.chunk_by(|a, b| *a as usize / group_size == *b as usize / group_size) {
            let group = start..start + lanes.len();
            if !self.is_lenient && group.clone().any(|place| index.bits_at(place) != index.bits_at(start)) {
                let cause =
                    "chooses a descriptor that differs between invocations, without NonUniform and its capability";
                self.fault(group.clone().map(|place| (Some(place), cause)).collect());
            }
            start = group.end;
        }
    }

    /// How many indices are in range from `pointer`. They are signed, so one with its top bit set is not.
    fn count(&self, Indexing { step, scalar, is_physical, is_in_bounds }: Indexing, pointer: u64) -> u64 {
        let count = match (step.bound, self.view_at(pointer)) {
            (Bound::Length(length), _) => length,
            (Bound::Neighbours, _) => 0,
            // The access itself is checked against the buffer that it meets.
            (Bound::Range, _) if is_physical => ONE_VIEW / step.stride.max(1),
            (Bound::Range, Some(view)) => {
                let may_stray = self.is_lenient || !is_in_bounds && self.is_robust(view);
                let end = if may_stray { ROBUST_OFFSETS } else { view.range as u64 };
                end.saturating_sub(offset_of(pointer) as u64) / step.stride.max(1)
            }
            (Bound::Descriptors, Some(view)) => view.siblings as u64,
            (_, None) => 0,
        };
        count.min(scalar.sign_bit())
    }

    /// An index in range cannot overflow. Saying so lets a column be done several at a time.
    fn all_in_range(&self, indexing: Indexing, pointer: &Leaf, index: &Leaf) -> Option<Column> {
        let (Column::Exact(base), Column::Exact(all)) = (&*pointer.column, &*index.column) else { return None };
        let Step { before, stride, bound, .. } = indexing.step;
        let has_one_count = base.len() == 1 || matches!(bound, Bound::Length(_));
        let last = self.count(indexing, *base.first()?).checked_sub(1).filter(|_| has_one_count)?;
        let step =
            move |address: u64, index: u64| address.wrapping_add(before).wrapping_add(index.wrapping_mul(stride));
        all_within(all.iter().copied(), 0, last).then(|| {
            Column::Exact(match (&base[..], &all[..]) {
                (&[address], _) => all.iter().map(move |index| step(address, *index)).collect(),
                (_, &[index]) => base.iter().map(move |address| step(*address, index)).collect(),
                _ => base.iter().zip(all).map(|(address, index)| step(*address, *index)).collect(),
            })
        })
    }

    fn lane_by_lane(&mut self, indexing: Indexing, pointer: &Leaf, index: &Leaf) -> Column {
        let (lanes, Indexing { step, scalar, is_physical, .. }) = (lane_count([pointer, index]), indexing);
        let mut column = Column::with_capacity(lanes);
        for lane in 0..lanes {
            let place = (lanes > 1).then_some(lane);
            let (Some(base), Some(index)) = (pointer.bits_at(lane), index.bits_at(lane)) else {
                self.fault(vec![(place, UNSURE_INDEX)]);
                column.push(Allowed::Any);
                continue;
            };
            let signed = scalar.sign_extend(index);
            let next = base.wrapping_add(step.before).wrapping_add((signed as u64).wrapping_mul(step.stride));
            let count = self.count(indexing, base);
            let stays = |view: &View| view_of(next) == view_of(base) && offset_of(next) <= view.range;
            if index < count
                || step.bound == Bound::Neighbours && (is_physical || self.view_at(base).is_some_and(stays))
            {
                column.push(Allowed::Exact(next));
                continue;
            }
            if let Some(view) = self.view_at(base).filter(|_| step.bound == Bound::Range && !is_physical && signed >= 0)
            {
                let end = (index as usize + 1).saturating_mul(step.stride as usize).saturating_add(offset_of(base));
                self.note_wanted(view.region, end);
            }
            self.fault_with(place, cause_of(Hazard::IndexOutOfRange), |machine| {
                let within = machine.view_at(base).filter(|_| !is_physical);
                let name = within.map_or(String::new(), |view| format!(" in {}", machine.regions[view.region].name));
                let of = if step.bound == Bound::Neighbours { String::new() } else { format!(" of {count} elements") };
                format!(": index {signed}{of}{name}")
            });
            column.push(Allowed::Any);
        }
        column
    }

    /// Conversions, comparisons and differences.
    pub(super) fn on_pointers(&mut self, instruction: &Instruction, ids: &[Word]) -> Result<Value, Error> {
        let opcode = instruction.class.opcode;
        let mask = self.context.scalars_of(instruction.result_id.unwrap_or(0))?[0].mask();
        let stride = if opcode == Op::PtrDiff { self.pointer_stride(ids[0])?.max(1) as i64 } else { 1 };
        let argument = |id: &Word| Ok(Argument { leaf: self.get(*id)?.remove(0), scalar: Scalar::U64 });
        let arguments = ids.iter().map(argument).collect::<Result<Vec<_>, Error>>()?;
        let is_physical = self.class_of(ids[0]) == Some(StorageClass::PhysicalStorageBuffer);
        let kernel = |v: &[u64]| {
            let &[a, b] = v else { return Ok(Allowed::Exact(v[0] & mask)) };
            let is_apart = !is_physical && view_of(a) != view_of(b);
            let distance = a.wrapping_sub(b) as i64;
            Ok(match opcode {
                Op::PtrDiff if is_apart || distance % stride != 0 => Allowed::Any,
                Op::PtrDiff => Allowed::Exact((distance / stride) as u64 & mask),
                // SPIR-V: between different buffers "the result is undefined".
                _ if is_apart && a != 0 && b != 0 => Allowed::Any,
                _ => Allowed::Exact(((a == b) == (opcode == Op::PtrEqual)).into()),
            })
        };
        Ok(vec![lift(&arguments, &Ok(Allowed::Any), &mut Vec::new(), kernel)])
    }
}
