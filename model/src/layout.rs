//! Where a buffer's scalars lie. Everything else sees a buffer as a flat list of values.

use crate::scalar::Scalar;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    /// Bytes from the start of the buffer; for a field of the array, those of its first element.
    pub offset: usize,
    pub scalar: Scalar,
}

/// A fixed part, then the elements of a runtime array. Either may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Layout {
    pub fixed: Vec<Field>,
    pub element: Vec<Field>,
    pub stride: usize,
}

impl Field {
    #[inline]
    pub fn read(self, bytes: &[u8]) -> u64 {
        fn le<const N: usize>(bytes: &[u8]) -> u64 {
            let mut wide = [0; 8];
            wide[..N].copy_from_slice(&bytes[..N]);
            u64::from_le_bytes(wide)
        }
        let bytes = &bytes[self.offset..];
        match self.scalar.bytes() {
            1 => le::<1>(bytes),
            2 => le::<2>(bytes),
            4 => le::<4>(bytes),
            _ => le::<8>(bytes),
        }
    }

    #[inline]
    pub fn write(self, bytes: &mut [u8], bits: u64) {
        let (bytes, le) = (&mut bytes[self.offset..], bits.to_le_bytes());
        match self.scalar.bytes() {
            1 => bytes[0] = le[0],
            2 => bytes[..2].copy_from_slice(&le[..2]),
            4 => bytes[..4].copy_from_slice(&le[..4]),
            _ => bytes[..8].copy_from_slice(&le),
        }
    }

    pub fn end(self) -> usize {
        self.offset + self.scalar.bytes()
    }
}

impl Layout {
    /// Scalars side by side, from byte `offset` on.
    pub fn packed(scalar: Scalar, offset: usize) -> Self {
        Self::array(vec![Field { offset, scalar }], scalar.bytes())
    }

    /// An array with nothing before it.
    pub fn array(element: Vec<Field>, stride: usize) -> Self {
        Self { fixed: Vec::new(), element, stride }
    }

    /// The array without its first `elements`, and without what comes before it.
    #[doc(hidden)]
    pub fn from_element(&self, elements: usize) -> Self {
        Self::array((0..self.element.len()).map(|place| self.element_field(elements, place)).collect(), self.stride)
    }

    pub fn has_array(&self) -> bool {
        !self.element.is_empty()
    }

    /// The number of values when the array has `length` elements.
    pub fn value_count(&self, length: usize) -> usize {
        self.fixed.len() + length * self.element.len()
    }

    /// The array elements that `values` values need.
    pub fn length_for(&self, values: usize) -> usize {
        values.saturating_sub(self.fixed.len()).div_ceil(self.element.len().max(1))
    }

    /// The whole array elements that a buffer of `bytes` bytes holds.
    pub fn length_in(&self, bytes: usize) -> usize {
        bytes.saturating_sub(self.size(0)).checked_div(self.stride).unwrap_or(0)
    }

    /// The size in bytes when the array has `length` elements.
    pub fn size(&self, length: usize) -> usize {
        let fixed = self.fixed.iter().map(|field| field.end()).max().unwrap_or(0);
        let start = self.element.iter().map(|field| field.offset).min();
        start.map_or(fixed, |start| fixed.max(start.saturating_add(length.saturating_mul(self.stride))))
    }

    /// The array element that holds value `index`, and the value's place within it.
    pub fn locate(&self, index: usize) -> Option<(usize, usize)> {
        let index = index.checked_sub(self.fixed.len())?;
        Some((index.checked_div(self.element.len())?, index % self.element.len()))
    }

    pub fn field(&self, index: usize) -> Field {
        match self.locate(index) {
            Some((element, place)) => self.element_field(element, place),
            None => self.fixed[index],
        }
    }

    #[inline]
    pub fn element_field(&self, element: usize, place: usize) -> Field {
        let first = self.element[place];
        Field { offset: first.offset + element * self.stride, ..first }
    }

    /// Every field in order, without end if there is an array.
    pub fn fields(&self) -> impl Iterator<Item = Field> + '_ {
        let elements = if self.has_array() { usize::MAX } else { 0 };
        let array = (0..elements)
            .flat_map(move |element| (0..self.element.len()).map(move |place| self.element_field(element, place)));
        self.fixed.iter().copied().chain(array)
    }

    /// The first `count` values of `bytes`.
    pub fn read(&self, bytes: &[u8], count: usize) -> Vec<u64> {
        let mut values = Vec::with_capacity(count);
        self.fields().take(count).for_each(|field| values.push(field.read(bytes)));
        values
    }

    /// Writes `values` over the first fields of `bytes`.
    pub fn write(&self, bytes: &mut [u8], values: &[u64]) {
        self.fields().take(values.len()).enumerate().for_each(|(index, field)| field.write(bytes, values[index]));
    }
}
