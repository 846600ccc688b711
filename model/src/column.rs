//! A run of values, kept as plain bits for as long as every one of them is exact.

use crate::Allowed;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Column {
    Exact(Vec<u64>),
    Loose(Vec<Allowed>),
}

impl Column {
    pub fn with_capacity(capacity: usize) -> Self {
        Self::Exact(Vec::with_capacity(capacity))
    }

    pub fn repeat(value: Allowed, count: usize) -> Self {
        match value {
            Allowed::Exact(bits) => Self::Exact(vec![bits; count]),
            loose => Self::Loose(vec![loose; count]),
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Self::Exact(bits) => bits.len(),
            Self::Loose(sets) => sets.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(&self, index: usize) -> Cow<'_, Allowed> {
        match self {
            Self::Exact(bits) => Cow::Owned(Allowed::Exact(bits[index])),
            Self::Loose(sets) => Cow::Borrowed(&sets[index]),
        }
    }

    #[inline]
    pub fn exact(&self, index: usize) -> Option<u64> {
        match self {
            Self::Exact(bits) => Some(bits[index]),
            Self::Loose(sets) => sets[index].exact(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Cow<'_, Allowed>> {
        (0..self.len()).map(|index| self.get(index))
    }

    #[inline]
    pub fn set(&mut self, index: usize, value: Allowed) {
        match (&mut *self, value) {
            (Self::Exact(all), Allowed::Exact(bits)) => all[index] = bits,
            (_, value) => self.loosen()[index] = value,
        }
    }

    #[inline]
    pub fn push(&mut self, value: Allowed) {
        match (&mut *self, value) {
            (Self::Exact(all), Allowed::Exact(bits)) => all.push(bits),
            (_, value) => self.loosen().push(value),
        }
    }

    pub fn truncate(&mut self, length: usize) {
        match self {
            Self::Exact(bits) => bits.truncate(length),
            Self::Loose(sets) => sets.truncate(length),
        }
    }

    /// The values at `indices`.
    #[inline]
    pub fn gather(&self, indices: impl Iterator<Item = usize>) -> Self {
        match self {
            Self::Exact(bits) => Self::Exact(indices.map(|index| bits[index]).collect()),
            Self::Loose(sets) => indices.map(|index| sets[index].clone()).collect(),
        }
    }

    pub fn append(&mut self, values: Self) {
        match (&mut *self, values) {
            (Self::Exact(all), Self::Exact(bits)) => all.extend(bits),
            (Self::Loose(all), Self::Exact(bits)) => all.extend(bits.into_iter().map(Allowed::Exact)),
            (_, Self::Loose(sets)) => self.loosen().extend(sets),
        }
    }

    /// The values as sets, which they then stay.
    pub fn loosen(&mut self) -> &mut Vec<Allowed> {
        if let Self::Exact(bits) = self {
            *self = Self::Loose(to_sets(bits, bits.capacity()));
        }
        match self {
            Self::Loose(sets) => sets,
            Self::Exact(_) => unreachable!("just loosened"),
        }
    }
}

impl FromIterator<Allowed> for Column {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Allowed>>(values: I) -> Self {
        let mut values = values.into_iter();
        let mut bits = Vec::with_capacity(values.size_hint().0);
        while let Some(value) = values.next() {
            let Allowed::Exact(exact) = value else {
                let mut sets = to_sets(&bits, bits.capacity());
                sets.push(value);
                sets.extend(values);
                return Self::Loose(sets);
            };
            bits.push(exact);
        }
        Self::Exact(bits)
    }
}

fn to_sets(bits: &[u64], capacity: usize) -> Vec<Allowed> {
    let mut sets = Vec::with_capacity(capacity);
    sets.extend(bits.iter().copied().map(Allowed::Exact));
    sets
}
