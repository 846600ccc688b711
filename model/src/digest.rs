//! Allowed results in a seventh of the space: enough to tell that all values are right, but not which is wrong.
//! A sweep's chunk then stays in a core's cache.

use crate::layout::Layout;
use crate::{Allowed, Column};

type Range = [u32; 2];

pub struct Digest {
    /// Of each value: 2 or 4.
    bytes: usize,
    /// The first range of each value.
    first: Vec<Range>,
    /// The further ranges, each with its value's place.
    others: Vec<(u32, Range)>,
    pub unconstrained: u64,
}

impl Digest {
    /// For about `count` values. `None` unless they lie side by side, and have 16 or 32 bits.
    pub fn new(layout: &Layout, count: usize) -> Option<Self> {
        let bytes = layout.packed_bytes().filter(|bytes| [2, 4].contains(bytes))?;
        Some(Self { bytes, first: Vec::with_capacity(count), others: Vec::new(), unconstrained: 0 })
    }

    pub fn count(&self) -> u64 {
        self.first.len() as u64
    }

    /// `None` if some value has none that is allowed.
    pub fn extend(&mut self, values: &Column) -> Option<()> {
        let narrow = |(low, high): (u64, u64)| Some([low.try_into().ok()?, high.try_into().ok()?]);
        let sets = match values {
            Column::Exact(all) => {
                self.first.extend(all.iter().map(|bits| [*bits as u32; 2]));
                return Some(());
            }
            Column::Loose(sets) => sets,
        };
        for set in sets {
            let first = match set {
                Allowed::Exact(bits) => [*bits as u32; 2],
                Allowed::Set { ranges, .. } => {
                    let (first, others) = ranges.split_first()?;
                    for other in others {
                        self.others.push((self.first.len() as u32, narrow(*other)?));
                    }
                    narrow(*first)?
                }
                Allowed::Any => {
                    self.unconstrained += 1;
                    [0, u32::MAX]
                }
            };
            self.first.push(first);
        }
        Some(())
    }

    /// Whether every value of a buffer is allowed.
    pub fn allows(&self, bytes: &[u8]) -> bool {
        match self.bytes {
            2 => self.allows_all(bytes.as_chunks().0, |value| u16::from_le_bytes(value).into()),
            _ => self.allows_all(bytes.as_chunks().0, u32::from_le_bytes),
        }
    }

    fn allows_all<T: Copy>(&self, values: &[T], bits: impl Fn(T) -> u32) -> bool {
        let holds = |[low, high]: Range, value: T| (low <= bits(value)) & (bits(value) <= high);
        let in_first = self.first.iter().zip(values).filter(|(range, value)| holds(**range, **value)).count();
        let in_others = self.others.iter().filter(|(place, range)| holds(*range, values[*place as usize])).count();
        // A set's ranges do not overlap, so no value counts twice.
        in_first + in_others == self.first.len()
    }
}
