//! The set of bit patterns that a correct driver may give for one value.

use crate::format::{FloatFormat, Rounding};
use crate::scalar::Scalar;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

type Ranges = SmallVec<[(u64, u64); 2]>;

/// Sets hold raw bits, so they need no type: a float interval round zero is two ranges, and so
/// is "any NaN".
#[derive(Debug, PartialEq, Serialize, Deserialize)]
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

// Derived, it would copy the ranges through an iterator, which takes several times as long.
impl Clone for Allowed {
    #[inline(always)]
    fn clone(&self) -> Self {
        match self {
            Self::Exact(bits) => Self::Exact(*bits),
            Self::Set { ranges, ideal } => Self::Set { ranges: copy(ranges), ideal: *ideal },
            Self::Any => Self::Any,
        }
    }
}

#[inline(always)]
fn copy(ranges: &[(u64, u64)]) -> Ranges {
    match *ranges {
        [only] => Ranges::from_buf_and_len([only; 2], 1),
        [first, second] => Ranges::from_buf([first, second]),
        _ => Ranges::from_slice(ranges),
    }
}

impl Allowed {
    /// The union of inclusive ranges, of which there is at least one.
    pub fn from_ranges(ranges: impl IntoIterator<Item = (u64, u64)>) -> Self {
        Self::merged(&mut ranges.into_iter().collect::<SmallVec<[_; 8]>>())
    }

    fn merged(ranges: &mut [(u64, u64)]) -> Self {
        ranges.sort_unstable_by_key(|(low, _)| *low);
        let mut count = 0;
        for index in 0..ranges.len() {
            let (low, high) = ranges[index];
            match ranges[..count].last_mut() {
                Some(last) if low <= last.1.saturating_add(1) => last.1 = last.1.max(high),
                _ => (ranges[count], count) = ((low, high), count + 1),
            }
        }
        match ranges[..count] {
            [(low, high)] => Self::between(low, high),
            _ => Self::set(&ranges[..count]),
        }
    }

    #[inline(always)]
    fn set(ranges: &[(u64, u64)]) -> Self {
        Self::Set { ranges: copy(ranges), ideal: None }
    }

    /// All bit patterns from one to the other, given in either order.
    #[inline(always)]
    pub fn between(one: u64, other: u64) -> Self {
        if one == other { Self::Exact(one) } else { Self::set(&[(one.min(other), one.max(other))]) }
    }

    /// The bit patterns from `low` up to `high`, with their ideal. It is made in one step, and so need not be copied.
    #[doc(hidden)]
    #[inline(always)]
    pub fn around(ideal: Option<f64>, low: u64, high: u64) -> Self {
        if low == high {
            Self::Exact(low)
        } else {
            Self::Set { ranges: Ranges::from_buf_and_len([(low, high); 2], 1), ideal }
        }
    }

    #[inline]
    pub fn any_nan(format: impl Into<FloatFormat>) -> Self {
        let format = format.into();
        let (first, sign) = (format.infinity() + 1, format.sign_bit());
        Self::set(&[(first, sign - 1), (sign | first, sign | (sign - 1))])
    }

    #[inline]
    pub fn either_zero(format: impl Into<FloatFormat>) -> Self {
        let sign = format.into().sign_bit();
        Self::set(&[(0, 0), (sign, sign)])
    }

    /// Either zero, and the finite floats of one sign from `inner` out to `outer`.
    #[inline(always)]
    pub fn zero_or_between(format: impl Into<FloatFormat>, inner: u64, outer: u64) -> Self {
        let format = format.into();
        let sign = format.sign_bit();
        match (format.abs(inner) <= 1, format.is_negative(outer)) {
            (true, false) => Self::set(&[(0, outer), (sign, sign)]),
            (true, true) => Self::set(&[(0, 0), (sign, outer)]),
            (false, false) => Self::set(&[(0, 0), (inner, outer), (sign, sign)]),
            (false, true) => Self::set(&[(0, 0), (sign, sign), (inner, outer)]),
        }
    }

    /// The values of `scalar` from `low` up to `high` in numeric order, where -0 is below +0.
    #[inline]
    pub fn interval(scalar: impl Into<Scalar>, low: u64, high: u64) -> Self {
        let scalar = scalar.into();
        let crosses_zero = low & scalar.sign_bit() != 0 && high & scalar.sign_bit() == 0;
        match scalar {
            Scalar::Float(format) if crosses_zero => Self::merged(&mut [(0, high), (format.sign_bit(), low)]),
            Scalar::Int { signed: true, .. } if crosses_zero => Self::from_ranges([(0, high), (low, scalar.mask())]),
            _ => Self::between(low, high),
        }
    }

    /// The floats from `low` to `high`, with the ends rounded inward and both zeros if either.
    /// `None` if no float lies there.
    #[inline]
    pub fn floats_within(format: impl Into<FloatFormat>, low: f64, high: f64) -> Option<Self> {
        let format = format.into();
        let inward = |end: f64, away: bool| {
            format.round_f64(end, if away { Rounding::AwayFromZero } else { Rounding::TowardZero })
        };
        let first = if low == 0.0 { format.sign_bit() } else { inward(low, low > 0.0) };
        let last = if high == 0.0 { 0 } else { inward(high, high < 0.0) };
        (format.to_f64(first) <= format.to_f64(last)).then(|| Self::interval(Scalar::Float(format), first, last))
    }

    #[inline]
    pub fn with_ideal(mut self, value: f64) -> Self {
        if let Self::Set { ideal, .. } = &mut self {
            *ideal = Some(value);
        }
        self
    }

    #[inline]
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
        match self {
            Self::Exact(bits) => (low..=high).contains(bits),
            Self::Set { ranges, .. } => ranges.iter().any(|range| range.0 <= high && low <= range.1),
            Self::Any => true,
        }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        other.ranges().any(|(low, high)| self.touches(low, high))
    }

    pub fn is_subset_of(&self, other: &Self) -> bool {
        let is_covered = |(low, high)| match other {
            Self::Exact(bits) => low == *bits && high == *bits,
            Self::Set { ranges, .. } => ranges.iter().any(|outer| outer.0 <= low && high <= outer.1),
            Self::Any => true,
        };
        self.ranges().all(is_covered)
    }

    pub fn union(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Any, _) | (_, Self::Any) => Self::Any,
            _ if other.is_subset_of(self) => self.clone(),
            _ => {
                let mut both = SmallVec::<[_; 8]>::new();
                self.ranges().for_each(|range| both.push(range));
                other.ranges().for_each(|range| both.push(range));
                Self::merged(&mut both)
            }
        }
    }

    /// The set in words, with each value in decimal and hex.
    pub fn describe(&self, scalar: impl Into<Scalar>) -> String {
        let scalar = scalar.into();
        if self.is_any() {
            return "anything".into();
        }
        let mut parts: Vec<String> = Vec::new();
        // Neighbouring bit patterns are not neighbouring numbers across a sign, or into the NaNs.
        let (sign, last) = (scalar.sign_bit(), scalar.mask());
        let stretches = match scalar {
            Scalar::Float(format) => {
                let end = format.infinity();
                vec![(0, end), (sign, sign | end), (end + 1, sign - 1), ((sign | end) + 1, last)]
            }
            Scalar::Int { signed: true, .. } => vec![(sign, last), (0, sign - 1)],
            _ => vec![(0, last)],
        };
        let within = |(first, last)| self.ranges().map(move |(low, high)| (low.max(first), high.min(last)));
        for (low, high) in stretches.into_iter().flat_map(within).filter(|(low, high)| low <= high) {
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
