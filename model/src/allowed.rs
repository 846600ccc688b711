//! The set of bit patterns that a correct driver may give for one value.

use crate::Scalar;
use crate::float::{Format, Rounding};
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

type Ranges = SmallVec<[(u64, u64); 2]>;

/// Sets hold raw bits, so they need no type: a float interval round zero is two ranges, and so
/// is "any NaN".
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Allowed {
    Exact(u64),
    Set {
        /// Inclusive, ascending, and neither touching nor overlapping.
        ranges: Ranges,
        /// The infinitely precise result, against which an error in ULPs is measured.
        ideal: Option<f64>,
    },
    /// Unconstrained: Vulkan's poison, or a result with no stated bound.
    Any,
}

impl Allowed {
    /// The union of inclusive ranges, of which there is at least one.
    pub fn from_ranges(ranges: impl IntoIterator<Item = (u64, u64)>) -> Self {
        let mut sorted: SmallVec<[(u64, u64); 8]> = ranges.into_iter().collect();
        sorted.sort_unstable();
        let mut merged = Ranges::new();
        for (low, high) in sorted {
            match merged.last_mut() {
                Some(last) if low <= last.1.saturating_add(1) => last.1 = last.1.max(high),
                _ => merged.push((low, high)),
            }
        }
        match merged[..] {
            [(low, high)] if low == high => Self::Exact(low),
            _ => Self::Set { ranges: merged, ideal: None },
        }
    }

    /// All bit patterns from one to the other, given in either order.
    #[inline]
    pub fn between(one: u64, other: u64) -> Self {
        if one == other {
            return Self::Exact(one);
        }
        Self::Set { ranges: smallvec![(one.min(other), one.max(other))], ideal: None }
    }

    pub fn any_nan(format: Format) -> Self {
        let (first, sign) = (format.infinity() + 1, format.sign_bit());
        Self::Set { ranges: smallvec![(first, sign - 1), (sign | first, sign | (sign - 1))], ideal: None }
    }

    pub fn either_zero(format: Format) -> Self {
        Self::Set { ranges: smallvec![(0, 0), (format.sign_bit(), format.sign_bit())], ideal: None }
    }

    /// The values of `scalar` from `low` up to `high` in numeric order, where -0 is below +0.
    pub fn interval(scalar: Scalar, low: u64, high: u64) -> Self {
        let crosses_zero = low & scalar.sign_bit() != 0 && high & scalar.sign_bit() == 0;
        match scalar {
            Scalar::Float(format) if crosses_zero => Self::from_ranges([(0, high), (format.sign_bit(), low)]),
            Scalar::Int { signed: true, .. } if crosses_zero => Self::from_ranges([(0, high), (low, scalar.mask())]),
            _ => Self::between(low, high),
        }
    }

    /// The floats from `low` to `high`, with the ends rounded inward and both zeros if either.
    /// `None` if no float lies there.
    pub fn floats_within(format: Format, low: f64, high: f64) -> Option<Self> {
        let inward = |end: f64, away: bool| {
            format.round_f64(end, if away { Rounding::AwayFromZero } else { Rounding::TowardZero })
        };
        let first = if low == 0.0 { format.sign_bit() } else { inward(low, low > 0.0) };
        let last = if high == 0.0 { 0 } else { inward(high, high < 0.0) };
        (format.to_f64(first) <= format.to_f64(last)).then(|| Self::interval(Scalar::Float(format), first, last))
    }

    pub fn with_ideal(mut self, value: f64) -> Self {
        if let Self::Set { ideal, .. } = &mut self {
            *ideal = Some(value);
        }
        self
    }

    pub fn ideal(&self) -> Option<f64> {
        match self {
            Self::Set { ideal, .. } => *ideal,
            _ => None,
        }
    }

    #[inline]
    pub fn exact(&self) -> Option<u64> {
        match self {
            Self::Exact(bits) => Some(*bits),
            _ => None,
        }
    }

    #[inline]
    pub fn is_any(&self) -> bool {
        matches!(self, Self::Any)
    }

    #[inline]
    pub fn ranges(&self) -> impl Iterator<Item = (u64, u64)> + '_ {
        let (single, several) = match self {
            Self::Exact(bits) => (Some((*bits, *bits)), &[][..]),
            Self::Set { ranges, .. } => (None, &ranges[..]),
            Self::Any => (Some((0, u64::MAX)), &[][..]),
        };
        single.into_iter().chain(several.iter().copied())
    }

    #[inline]
    pub fn contains(&self, bits: u64) -> bool {
        self.touches(bits, bits)
    }

    /// Whether any member lies in the inclusive range.
    #[inline]
    pub fn touches(&self, low: u64, high: u64) -> bool {
        self.ranges().any(|range| range.0 <= high && low <= range.1)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        other.ranges().any(|(low, high)| self.touches(low, high))
    }

    pub fn is_subset_of(&self, other: &Self) -> bool {
        self.ranges().all(|inner| other.ranges().any(|outer| outer.0 <= inner.0 && inner.1 <= outer.1))
    }

    pub fn union(&self, other: &Self) -> Self {
        if self.is_any() || other.is_any() {
            Self::Any
        } else if other.is_subset_of(self) {
            self.clone()
        } else {
            Self::from_ranges(self.ranges().chain(other.ranges()))
        }
    }

    /// The set in words, with each value in decimal and hex.
    pub fn describe(&self, scalar: Scalar) -> String {
        if self.is_any() {
            return "anything".into();
        }
        let mut parts: Vec<String> = Vec::new();
        for (low, high) in self.ranges() {
            let part = match scalar.format() {
                Some(format) if format.is_nan(low) && low != high => "any NaN".into(),
                _ if low == high => scalar.show(low),
                _ if low + 1 == high => format!("{} or {}", scalar.show(low), scalar.show(high)),
                Some(format) if format.is_negative(low) => format!("{} to {}", scalar.show(high), scalar.show(low)),
                _ => format!("{} to {}", scalar.show(low), scalar.show(high)),
            };
            if !parts.contains(&part) {
                parts.push(part);
            }
        }
        parts.join(" or ")
    }
}
