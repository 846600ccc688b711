//! Where a pointer leads in each active lane, and whether the access stays in range.

use super::Machine;
use super::pointer::{offset_of, view_of};
use crate::Error;
use crate::value::{Leaf, all_within};
use cts_gen_model::Column;
use cts_gen_model::layout::Field;
use spirv::{StorageClass, Word};

pub(super) enum Reach {
    /// All lanes are in range of one view.
    Common { view: usize, offsets: Vec<usize> },
    /// `None` in a lane whose behaviour is undefined.
    Mixed(Vec<Option<Spot>>),
}

#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub view: usize,
    pub offset: usize,
    /// Some of the pointee lies past the range, which robust access allows.
    pub is_stray: bool,
}

impl Reach {
    pub fn spot(&self, index: usize) -> Option<Spot> {
        match self {
            Self::Common { view, offsets } => Some(Spot { view: *view, offset: offsets[index], is_stray: false }),
            Self::Mixed(spots) => spots[index],
        }
    }
}

impl Spot {
    /// Where a field of the pointee lies in the region.
    pub fn place(self, field: Field) -> Field {
        Field { offset: self.offset + field.offset, ..field }
    }
}

impl Machine<'_> {
    /// `alignment` is what the instruction states of a physical pointer.
    pub(super) fn reach(&mut self, pointer: Word, shape: &[Field], alignment: u64) -> Result<Reach, Error> {
        let pointers = self.get(pointer)?.remove(0);
        let is_physical = self.class_of(pointer) == Some(StorageClass::PhysicalStorageBuffer);
        if !is_physical && let Some(common) = self.common(&pointers, shape) {
            return Ok(common);
        }
        let lanes = 0..self.active.len();
        let spot = |index: usize| match pointers.bits_at(index) {
            Some(address) if is_physical => self.at_address(index, address, shape, alignment),
            Some(pointer) => self.in_view(index, view_of(pointer), offset_of(pointer), shape),
            None => {
                self.fault(vec![(Some(index), "follows a pointer that is poison or not pinned down")]);
                None
            }
        };
        Ok(Reach::Mixed(lanes.map(spot).collect()))
    }

    fn extent(&self, view: usize, shape: &[Field]) -> usize {
        let region = &self.regions[self.views[view].region];
        shape.iter().map(|field| field.offset + region.width(*field)).max().unwrap_or(0)
    }

    fn common(&self, pointers: &Leaf, shape: &[Field]) -> Option<Reach> {
        let Column::Exact(all) = &*pointers.column else { return None };
        let view = view_of(*all.first()?);
        let last = self.views.get(view)?.range.checked_sub(self.extent(view, shape))? as u64;
        let start = all[0] - offset_of(all[0]) as u64;
        all_within(all.iter().copied(), start, start + last).then(|| {
            let offsets = match all[..] {
                [only] => vec![offset_of(only); self.active.len()],
                _ => all.iter().copied().map(offset_of).collect(),
            };
            Reach::Common { view, offsets }
        })
    }

    fn at_address(&mut self, index: usize, address: u64, shape: &[Field], alignment: u64) -> Option<Spot> {
        // VUID-RuntimeSpirv-PhysicalStorageBuffer64-06315
        if !address.is_multiple_of(alignment) && !self.is_lenient {
            self.fault(vec![(Some(index), "follows an address that is less aligned than it states")]);
            return None;
        }
        let below = self.addresses.iter().filter(|(start, _)| *start <= address).max();
        match below.filter(|(start, _)| address - start <= u32::MAX.into()) {
            Some(&(start, view)) => self.in_view(index, view, (address - start) as usize, shape),
            None => {
                self.has_strayed = true;
                self.fault(vec![(Some(index), "follows an address that is in no buffer")]);
                None
            }
        }
    }

    fn in_view(&mut self, index: usize, view: usize, offset: usize, shape: &[Field]) -> Option<Spot> {
        let Some(&own) = self.views.get(view) else {
            self.fault(vec![(Some(index), "follows a null pointer")]);
            return None;
        };
        let end = offset + self.extent(view, shape);
        if end > own.range {
            self.note_wanted(own.region, end);
        }
        if end <= own.range || self.is_robust(&own) || self.is_lenient {
            return Some(Spot { view, offset, is_stray: end > own.range });
        }
        self.fault_with(Some(index), "is out of range", |machine| {
            let region = &machine.regions[own.region];
            let unit = if region.map.is_some() { "bytes" } else { "scalars" };
            format!(": it reaches {end} {unit} into {}, which has {}", region.name, own.range)
        });
        None
    }
}
