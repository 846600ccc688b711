//! Where the standard layouts put things (Vulkan, "Offset and Stride Assignment").
//! Sizes saturate, since a valid type may be larger than any memory.

use super::Numeric;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rules {
    /// By extended alignment.
    Std140,
    /// By base alignment.
    Std430,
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
    pub(super) const ALL: [Self; 2] = [Self::Std140, Self::Std430];

    /// A matrix is an array of its columns.
    pub fn numeric(self, numeric: Numeric) -> Footprint {
        let scalar = numeric.scalar.bytes() as u64;
        let components = numeric.components as u64;
        let column = Footprint { size: scalar * components, alignment: scalar * components.next_power_of_two() };
        match numeric.columns {
            1 => column,
            columns => self.array(column, columns as u64),
        }
    }

    pub fn array(self, element: Footprint, length: u64) -> Footprint {
        let padded = self.padded(element);
        Footprint { size: padded.size.saturating_mul(length), ..padded }
    }

    pub fn structure(self, members: impl IntoIterator<Item = Footprint>) -> Footprint {
        self.padded(members.into_iter().fold(Footprint::EMPTY, Footprint::followed_by))
    }

    fn padded(self, part: Footprint) -> Footprint {
        let alignment = match self {
            Self::Std140 => part.alignment.next_multiple_of(16),
            Self::Std430 => part.alignment,
        };
        Footprint { size: round_up(part.size, alignment), alignment }
    }
}

fn round_up(bytes: u64, alignment: u64) -> u64 {
    bytes.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
}
