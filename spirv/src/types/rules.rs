//! Where the standard layouts put things (Vulkan, "Offset and Stride Assignment").
//! Sizes saturate, since a valid type may be larger than any memory.

use super::Numeric;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rules {
    /// By extended alignment.
    Std140,
    /// By base alignment.
    Std430,
    /// By scalar alignment, with no padding at the end of an array or a struct.
    Scalar,
}

/// In bytes. A vector's size has no padding: a scalar may follow one of three components at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Footprint {
    pub size: u64,
    pub alignment: u64,
}

impl Footprint {
    pub const EMPTY: Self = Self { size: 0, alignment: 1 };

    /// From one element of an array to the next.
    pub fn stride(self) -> u64 {
        round_up(self.size, self.alignment)
    }

    /// With `next` placed behind it.
    pub fn followed_by(self, next: Self) -> Self {
        let offset = round_up(self.size, next.alignment);
        Self { size: offset.saturating_add(next.size), alignment: self.alignment.max(next.alignment) }
    }
}

impl Rules {
    pub(super) const ALL: [Self; 3] = [Self::Std140, Self::Std430, Self::Scalar];

    /// A matrix is an array of its columns.
    pub fn numeric(self, numeric: Numeric) -> Footprint {
        let scalar = numeric.scalar.bytes() as u64;
        let components = numeric.components as u64;
        let alignment = if self == Self::Scalar { scalar } else { scalar * components.next_power_of_two() };
        let column = Footprint { size: scalar * components, alignment };
        match numeric.columns {
            1 => column,
            columns => self.array(column, columns as u64),
        }
    }

    pub fn array(self, element: Footprint, length: u64) -> Footprint {
        self.strided(element, length, self.stride(element))
    }

    pub fn structure(self, members: impl IntoIterator<Item = Footprint>) -> Footprint {
        self.padded(members.into_iter().fold(Footprint::EMPTY, Footprint::followed_by))
    }

    /// The least from one element of an array to the next.
    pub(super) fn stride(self, element: Footprint) -> u64 {
        self.padded(element).stride()
    }

    /// An array with a stride of its own.
    pub(super) fn strided(self, element: Footprint, length: u64, stride: u64) -> Footprint {
        let last_padding = self.stride(element) - self.padded(element).size;
        let size = stride.saturating_mul(length).saturating_sub(last_padding);
        self.padded(Footprint { size, ..element })
    }

    /// Of an array, a matrix or a struct, from the largest of its parts'.
    pub(super) fn aggregate_alignment(self, alignment: u64) -> u64 {
        if self == Self::Std140 { alignment.next_multiple_of(16) } else { alignment }
    }

    /// An array, a matrix or a struct that holds just `parts`.
    pub(super) fn padded(self, parts: Footprint) -> Footprint {
        let alignment = self.aggregate_alignment(parts.alignment);
        let size = if self == Self::Scalar { parts.size } else { round_up(parts.size, alignment) };
        Footprint { size, alignment }
    }
}

/// The first offset from `least` on at which a vector does not "improperly straddle" 16 bytes of the buffer, wherever
/// its struct lies. Only the struct's alignment is known of that, so a smaller one is not straddled either.
pub(super) fn relaxed_offset(vector: Numeric, least: u64, struct_alignment: u64) -> u64 {
    let Footprint { size, alignment } = Rules::Scalar.numeric(vector);
    let (offset, window) = (round_up(least, alignment), struct_alignment.min(16));
    if offset % window + size <= window { offset } else { round_up(offset, window) }
}

pub(super) fn round_up(bytes: u64, alignment: u64) -> u64 {
    bytes.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
}
