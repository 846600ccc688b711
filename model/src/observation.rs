//! What only a run shows: the device addresses of buffers, the order of atomics, and subgroups. A case's data holds the
//! results for a default of each, and its [`Observer`] derives them again for what the device chose.

use crate::case::{Case, Expected};
use crate::subgroup::Mask;
use serde::{Deserialize, Serialize};
use std::fmt::Debug;

/// The buffer into which the module under test writes what each of its atomics returned.
///
/// It holds 32-bit words. The invocation with the global id (x, y, z) has the `stride` words from
/// `((x * height + y) * depth + z) * stride` on: the number of its values, and then each value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub buffer: usize,
    /// The most values of one invocation that it holds.
    pub capacity: u32,
    /// Of each value: 2 if any atomic has 64 bits, and otherwise 1.
    pub words: u32,
    /// Of the dispatch, in invocations.
    pub height: u32,
    pub depth: u32,
}

/// Eight bytes of a buffer's first contents that hold an address in another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Relocation {
    pub buffer: usize,
    pub offset: usize,
    pub target: usize,
}

/// Where an invocation sat, as a failure shows it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Seat {
    /// Counted over the whole dispatch or draw.
    pub subgroup: u32,
    pub lane: u32,
    /// Who took part in its last subgroup operation.
    pub tangle: Mask,
}

pub enum Observed {
    /// In place of the data's own expectations and seats.
    Expected(Vec<Expected>, Vec<Seat>),
    /// No correct device could have made the record, for this reason.
    Unexplained(String),
    /// What the device chose is legal, and for this reason leaves the case without a result.
    Unjudged(String),
}

/// What a run left in the records that its plan has. With no bytes for the subgroups, the likely ones are taken.
#[derive(Clone, Copy, Default)]
pub struct Records<'a> {
    pub atomics: &'a [u8],
    pub subgroups: &'a [u8],
    pub trace: &'a [u8],
}

pub trait Observer: Debug + Send + Sync {
    /// `case` has the addresses of the run.
    fn observe(&self, case: &Case, records: Records) -> Observed;
}

/// Default addresses are far apart, and look like no other value.
const FIRST_ADDRESS: u64 = 0x00ad_d000_0000_0000;
const ADDRESS_STEP: u64 = 1 << 36;

pub fn default_address(buffer: usize) -> u64 {
    FIRST_ADDRESS + buffer as u64 * ADDRESS_STEP
}

/// The buffer, if there could be one, whose default address lies within 2^32 below this.
pub fn default_target(address: u64) -> Option<usize> {
    let past = address.checked_sub(FIRST_ADDRESS)?;
    (past % ADDRESS_STEP <= u32::MAX.into()).then_some((past / ADDRESS_STEP) as usize)
}

impl Record {
    pub fn stride(self) -> usize {
        1 + self.capacity as usize * self.words as usize
    }

    /// The values of the invocation with this global id. `None` if it had more than fit.
    pub fn values(self, bytes: &[u8], [x, y, z]: [u32; 3]) -> Option<Vec<u64>> {
        let start =
            ((x as usize * self.height as usize + y as usize) * self.depth as usize + z as usize) * self.stride();
        let (words, _) = bytes.as_chunks::<4>();
        let (count, rest) = words.get(start..start + self.stride())?.split_first()?;
        let count = Some(u32::from_le_bytes(*count)).filter(|count| *count <= self.capacity)?;
        let value =
            |words: &[[u8; 4]]| words.iter().rfold(0, |all, word| all << 32 | u64::from(u32::from_le_bytes(*word)));
        Some(rest.chunks(self.words as usize).take(count as usize).map(value).collect())
    }
}

impl Case {
    /// The device address of a buffer, if the shader may be given it.
    #[doc(hidden)]
    pub fn address(&self, buffer: usize) -> Option<u64> {
        let own = self.data.addresses.get(buffer).copied();
        self.plan.addressed.contains(&buffer).then(|| own.unwrap_or(default_address(buffer)))
    }

    /// Moves the buffers to these addresses, and the addresses that their contents hold with them.
    #[doc(hidden)]
    pub fn relocate(&mut self, addresses: Vec<u64>) {
        for Relocation { buffer, offset, target } in self.data.relocations.clone() {
            let shift = addresses[target].wrapping_sub(self.address(target).unwrap_or(0));
            if let Some(bytes) = self.data.contents[buffer][offset..].first_chunk_mut() {
                *bytes = u64::from_le_bytes(*bytes).wrapping_add(shift).to_le_bytes();
            }
        }
        self.data.addresses = addresses;
    }
}
