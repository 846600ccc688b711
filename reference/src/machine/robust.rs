//! Accesses past a descriptor's range (Vulkan, "Robust Buffer Access" and "Robust Buffer Access 2").

use super::Machine;
use super::memory::View;
use super::reach::Spot;
use cts_gen_model::layout::Field;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Allowed, FILL_BYTE, Robustness};
use cts_gen_spirv::ResourceKind;
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// Without robustness2, a read that is less than this many bytes from a stray one may count as stray.
const NEAR: usize = 16;
/// The most that `robustUniformBufferAccessSizeAlignment` may be. That of storage buffers is 4, as is every range's.
const UNIFORM_ALIGNMENT: usize = 256;
/// A stray read of a larger buffer could give so many values that it is not worth listing them.
const LISTED_BYTES: usize = 1024;

/// The stray accesses without robustness2, which reach back to accesses that were evaluated before them.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Strays {
    /// By region, the lowest offset.
    reads: BTreeMap<usize, usize>,
    /// A stray write may land anywhere in its buffer, at any time.
    pub spoiled: BTreeSet<usize>,
}

/// With robustness2 an invocation may read back what it stored out of range. By invocation, region and word.
pub(super) type StrayStores = HashSet<(u32, usize, usize)>;

impl Strays {
    pub fn touches(&self, region: usize) -> bool {
        self.reads.contains_key(&region) || self.spoiled.contains(&region)
    }
}

fn words(field: Field) -> std::ops::Range<usize> {
    field.offset / 4..field.end().div_ceil(4)
}

impl Machine<'_> {
    pub(super) fn is_robust(&self, view: &View) -> bool {
        view.descriptor.is_some() && self.is_explicit && self.context.environment.robustness != Robustness::None
    }

    /// What a read may give. `within` is what the buffer holds there, if the scalar is in range.
    pub(super) fn robustly_read(&mut self, lane: u32, spot: Spot, field: Field, within: Option<Allowed>) -> Allowed {
        let (view, field) = (self.views[spot.view], spot.place(field));
        if !self.is_robust(&view) {
            return within.unwrap_or_else(|| self.unwritten(field.scalar.mask()));
        }
        let stray = match self.context.environment.robustness {
            Robustness::BufferAccess2 => spot.is_stray.then(|| self.zero_or_stored(lane, &view, field, &within)),
            _ => self.read_anywhere(&view, field, spot),
        };
        match (within, stray) {
            (Some(within), Some(stray)) => within.union(&stray),
            (within, stray) => within.or(stray).unwrap_or(Allowed::Any),
        }
    }

    /// An access may be checked as a whole or word by word, so its scalars that are in range may be zero too.
    fn zero_or_stored(&self, lane: u32, view: &View, field: Field, within: &Option<Allowed>) -> Allowed {
        let checked = match view.descriptor {
            Some(ResourceKind::UniformBuffer) => view.range.next_multiple_of(UNIFORM_ALIGNMENT),
            _ => view.range.next_multiple_of(4),
        };
        let was_stored = words(field).any(|word| self.stray_stores.contains(&(lane + self.first, view.region, word)));
        if was_stored || within.is_none() && field.offset < checked { Allowed::Any } else { Allowed::Exact(0) }
    }

    /// `None` if the read is sure to be taken as in range.
    fn read_anywhere(&mut self, view: &View, field: Field, spot: Spot) -> Option<Allowed> {
        let strays = &mut self.hindsight.strays;
        if spot.is_stray {
            let lowest = strays.reads.entry(view.region).or_insert(spot.offset);
            *lowest = spot.offset.min(*lowest);
        }
        if strays.spoiled.contains(&view.region) {
            return Some(Allowed::Any);
        }
        // The scalar may belong to a vector, all of which then counts as near.
        let end = field.offset + 4 * field.scalar.bytes();
        strays.reads.get(&view.region).filter(|lowest| end + NEAR > **lowest)?;
        Some(self.any_value_of(view.region, field.scalar))
    }

    /// Any bytes of the buffer's memory, in which the runner's pattern follows the contents; or one of (0, 0, 0, x).
    fn any_value_of(&mut self, place: usize, scalar: Scalar) -> Allowed {
        let Some(bytes) = self.constant_contents.get(&place).filter(|_| scalar.bytes() <= 4) else {
            return Allowed::Any;
        };
        let listed = self.stray_values.entry((place, scalar)).or_insert_with(|| {
            let read = |window: &[u8]| Field { offset: 0, scalar }.read(window);
            let one = scalar.format().map_or(1, |format| (format.max_exponent() as u64) << format.fraction_bits());
            let fixed = [0, one, scalar.mask(), scalar.mask() >> 1];
            Allowed::from_ranges(bytes.windows(scalar.bytes()).map(read).chain(fixed).map(|bits| (bits, bits)))
        });
        listed.clone()
    }

    /// Keeps the bytes of the small buffers that nothing writes, for [`Self::any_value_of`].
    pub(super) fn keep_constant_contents(&mut self, buffers: &[crate::execution::Buffer]) {
        if self.context.environment.robustness != Robustness::BufferAccess || !self.is_explicit {
            return;
        }
        for (place, buffer) in buffers.iter().enumerate().filter(|(_, one)| !one.is_written && one.size <= LISTED_BYTES)
        {
            let mut bytes = vec![FILL_BYTE; buffer.size + 4];
            buffer.layout.write(&mut bytes, &buffer.values);
            self.constant_contents.insert(place, bytes);
        }
    }

    /// Notes a write or an atomic. Says whether it may be dropped even if this scalar of it is in range.
    pub(super) fn robustly_write(&mut self, lane: u32, spot: Spot, field: Field) -> bool {
        let view = self.views[spot.view];
        match self.context.environment.robustness {
            _ if !spot.is_stray => return false,
            _ if !self.is_robust(&view) => {
                self.has_strayed = true;
                return false;
            }
            Robustness::BufferAccess2 => {
                let who = lane + self.first;
                self.stray_stores.extend(words(spot.place(field)).map(|word| (who, view.region, word)));
            }
            _ => drop(self.hindsight.strays.spoiled.insert(view.region)),
        }
        true
    }
}
