//! Arbitrary-precision numbers, and Vulkan's definitions written out in them.

use astro_float::{BigFloat, Consts, RoundingMode};
use cts_gen_model::float::FloatFormat;
use std::cell::RefCell;
use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// Enough to tell exp(x) from 1 for the smallest f32.
const BITS: usize = 256;
const MODE: RoundingMode = RoundingMode::None;

thread_local!(static CONSTANTS: RefCell<Consts> = RefCell::new(Consts::new().unwrap()));

#[derive(Clone, Debug)]
pub struct Precise(BigFloat);

pub fn precise(value: f64) -> Precise {
    // Scaled in two steps, so that an f64 denormal is never handed to the library.
    let scale = if value.is_subnormal() { 2f64.powi(100) } else { 1.0 };
    Precise(BigFloat::from_f64(value * scale, BITS).mul(&BigFloat::from_f64(1.0 / scale, BITS), BITS, MODE))
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Precise {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(BigFloat::$method(&self.0, &other.0, BITS, MODE))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

macro_rules! functions {
    ($($function:ident),*) => {
        impl Precise {$(
            pub fn $function(self) -> Self {
                CONSTANTS.with_borrow_mut(|constants| Self(self.0.$function(BITS, MODE, constants)))
            }
        )*}
    };
}
functions!(exp, ln, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh, atanh);

impl Neg for Precise {
    type Output = Self;

    fn neg(self) -> Self {
        Self(BigFloat::neg(&self.0))
    }
}

impl PartialEq for Precise {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Precise {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        let difference = (self.clone() - other.clone()).0;
        match () {
            () if difference.is_nan() => None,
            () if difference.is_zero() => Some(Ordering::Equal),
            () if difference.is_negative() => Some(Ordering::Less),
            () => Some(Ordering::Greater),
        }
    }
}

impl Precise {
    pub fn pi() -> Self {
        precise(1.0).atan() * precise(4.0)
    }

    pub fn sqrt(self) -> Self {
        Self(self.0.sqrt(BITS, MODE))
    }

    pub fn abs(self) -> Self {
        Self(self.0.abs())
    }

    pub fn floor(self) -> Self {
        Self(self.0.floor())
    }

    pub fn trunc(self) -> Self {
        Self(self.0.int())
    }

    pub fn atan2(self, x: Self) -> Self {
        let zero = precise(0.0);
        let half_turn = if self < zero { -Self::pi() } else { Self::pi() };
        match () {
            () if x == zero => half_turn / precise(2.0),
            () if x < zero => (self / x).atan() + half_turn,
            () => (self / x).atan(),
        }
    }
}

/// A format's floats in numeric order. Rank 0 is zero, and rank -n is the negation of rank n.
#[derive(Clone, Copy)]
pub struct Ranks(pub FloatFormat);

impl Ranks {
    pub fn largest(self) -> i64 {
        self.0.max_finite() as i64
    }

    pub fn bits(self, rank: i64) -> u64 {
        self.0.with_sign(rank.unsigned_abs(), rank < 0)
    }

    pub fn value(self, rank: i64) -> Precise {
        precise(self.0.to_f64(self.bits(rank)))
    }

    /// The largest finite float that is at most `value`, or else the lowest.
    pub fn below(self, value: &Precise) -> i64 {
        let (mut low, mut high) = (-self.largest(), self.largest() + 1);
        while low + 1 < high {
            let middle = low.midpoint(high);
            *(if self.value(middle) <= *value { &mut low } else { &mut high }) = middle;
        }
        low
    }

    pub fn above(self, value: &Precise) -> i64 {
        -self.below(&-value.clone())
    }

    /// The narrowest gap between two floats that enclose `value`.
    pub fn ulp(self, value: &Precise) -> Precise {
        let outer = self.above(&value.clone().abs()).max(1);
        self.value(outer) - self.value(outer - 1)
    }
}
