//! A quick test for the values that a float environment leaves as they are. Most are, and need no further work.

use crate::value::all_within;
use cts_gen_model::float::FloatFormat;
use cts_gen_model::{Allowed, Column};
use spirv::FPFastMathMode as Flags;

/// It may say no to a set that would not change, which only costs time.
#[derive(Clone, Copy)]
pub(super) struct Unchanged {
    sign: u64,
    first_nan: u64,
    /// The magnitudes of the ordinary values, which are neither flushed nor assumed away.
    smallest: u64,
    largest: u64,
    keeps_sign_of_zero: bool,
    keeps_nan: bool,
}

impl Unchanged {
    pub fn under(flags: Flags, format: FloatFormat, may_flush: bool) -> Self {
        Self {
            sign: format.sign_bit(),
            first_nan: format.infinity() + 1,
            smallest: if may_flush { format.min_normal() } else { 1 },
            largest: if flags.contains(Flags::NOT_INF) { format.max_finite() } else { format.infinity() },
            keeps_sign_of_zero: !flags.contains(Flags::NSZ),
            keeps_nan: !flags.contains(Flags::NOT_NAN),
        }
    }

    /// The first value that may change.
    pub fn first_exception(self, column: &Column) -> Option<usize> {
        let are_ordinary =
            |all: &[u64]| all_within(all.iter().map(|bits| self.abs(*bits)), self.smallest, self.largest);
        match column {
            Column::Exact(all) if are_ordinary(all) => None,
            Column::Exact(all) => all.iter().position(|bits| !self.holds_exactly(*bits)),
            Column::Loose(sets) => sets.iter().position(|set| !self.holds(set)),
        }
    }

    #[inline]
    pub fn holds(self, set: &Allowed) -> bool {
        match set {
            Allowed::Exact(bits) => self.holds_exactly(*bits),
            Allowed::Set { ranges, .. } => self.holds_ranges(ranges),
            Allowed::Any => true,
        }
    }

    #[inline]
    fn holds_exactly(self, bits: u64) -> bool {
        self.is_ordinary(bits) | (self.keeps_sign_of_zero & (self.abs(bits) == 0))
    }

    /// Where a set has both zeros, flushing adds nothing to it.
    #[inline]
    fn holds_ranges(self, ranges: &[(u64, u64)]) -> bool {
        let (plus_zero, minus_zero) = ((0, 0), (self.sign, self.sign));
        let nans = |sign: u64| (sign | self.first_nan, sign | (self.sign - 1));
        match *ranges {
            [(low, high)] => self.is_ordinary(low) && self.is_ordinary(high) && self.has_one_sign((low, high)),
            // An interval round zero.
            [(0, top), (zero, bottom)] => zero == self.sign && top <= self.largest && self.abs(bottom) <= self.largest,
            [positive, negative] => self.keeps_nan && positive == nans(0) && negative == nans(self.sign),
            [zero, other_zero, rest] | [zero, rest, other_zero] if [zero, other_zero] == [plus_zero, minus_zero] => {
                self.abs(rest.1) <= self.largest && self.has_one_sign(rest)
            }
            _ => false,
        }
    }

    #[inline]
    fn abs(self, bits: u64) -> u64 {
        bits & (self.sign - 1)
    }

    /// In one comparison: a smaller magnitude wraps round to a huge one.
    #[inline]
    fn is_ordinary(self, bits: u64) -> bool {
        self.abs(bits).wrapping_sub(self.smallest) <= self.largest - self.smallest
    }

    #[inline]
    fn has_one_sign(self, (low, high): (u64, u64)) -> bool {
        (low ^ high) < self.sign
    }
}
