//! Binary float formats, rounded in integer arithmetic so that the host's mode plays no part.

use std::fmt;

/// A format laid out as IEEE 754's are: a sign, a biased exponent, a fraction, denormals, infinities and NaNs.
/// Its width does not identify it: f16 and bfloat16 both have 16 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FloatFormat {
    exponent_bits: u8,
    fraction_bits: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    TowardZero,
    AwayFromZero,
}

/// The finite number ±`significand` × 2^`exponent`.
#[derive(Clone, Copy, Debug)]
pub struct Real {
    pub negative: bool,
    pub significand: u128,
    pub exponent: i32,
}

impl Real {
    #[inline]
    pub fn from_integer(value: i128) -> Self {
        Self { negative: value < 0, significand: value.unsigned_abs(), exponent: 0 }
    }

    #[inline]
    pub fn is_zero(self) -> bool {
        self.significand == 0
    }

    /// The power of two of the leading bit.
    #[inline]
    pub fn magnitude(self) -> i32 {
        self.exponent + 127 - self.significand.leading_zeros() as i32
    }

    /// The exact product of two significands of at most 64 bits.
    #[inline]
    pub fn times(self, other: Self) -> Self {
        Self {
            negative: self.negative != other.negative,
            significand: self.significand * other.significand,
            exponent: self.exponent + other.exponent,
        }
    }

    /// The sum of two significands of at most 106 bits. Bits too small to keep leave a sticky
    /// bit, so the sum rounds as the exact one would. Opposite numbers give +0.
    #[inline]
    pub fn plus(self, other: Self) -> Self {
        match (self.is_zero(), other.is_zero()) {
            (true, true) => return Self { negative: self.negative && other.negative, ..self },
            (true, false) => return other,
            (false, true) => return self,
            (false, false) => {}
        }
        let exponent = self.magnitude().max(other.magnitude()) - 124;
        let aligned = |term: Self| {
            let shift = term.exponent - exponent;
            let size = if shift >= 0 {
                term.significand << shift
            } else {
                let kept = term.significand.unbounded_shr(shift.unsigned_abs());
                kept | u128::from(kept.unbounded_shl(shift.unsigned_abs()) != term.significand)
            };
            if term.negative { -(size as i128) } else { size as i128 }
        };
        Self { exponent, ..Self::from_integer(aligned(self) + aligned(other)) }
    }
}

impl FloatFormat {
    pub const F16: Self = Self { exponent_bits: 5, fraction_bits: 10 };
    pub const F32: Self = Self { exponent_bits: 8, fraction_bits: 23 };
    pub const F64: Self = Self { exponent_bits: 11, fraction_bits: 52 };
    pub const BF16: Self = Self { exponent_bits: 8, fraction_bits: 7 };
    /// The formats of an `OpTypeFloat` that names no encoding.
    pub const IEEE: [Self; 3] = [Self::F16, Self::F32, Self::F64];

    /// `None` unless it is 8, 16, 32 or 64 bits wide, and f64 holds all of its values.
    pub fn new(exponent_bits: u8, fraction_bits: u8) -> Option<Self> {
        let format = Self { exponent_bits, fraction_bits };
        let has_specials = exponent_bits >= 2 && fraction_bits >= 1;
        (has_specials && Self::F64.includes(format) && [8, 16, 32, 64].contains(&format.width())).then_some(format)
    }

    pub fn ieee(width: u32) -> Option<Self> {
        Self::IEEE.into_iter().find(|format| format.width() == width)
    }

    /// Whether every value of `other` is one of this format.
    #[inline]
    pub fn includes(self, other: Self) -> bool {
        self.exponent_bits >= other.exponent_bits && self.fraction_bits >= other.fraction_bits
    }

    #[inline]
    pub fn width(self) -> u32 {
        1 + self.exponent_bits() + self.fraction_bits()
    }

    #[inline]
    pub fn exponent_bits(self) -> u32 {
        self.exponent_bits.into()
    }

    /// The stored bits of the significand.
    #[inline]
    pub fn fraction_bits(self) -> u32 {
        self.fraction_bits.into()
    }

    /// The power of two of the largest binade.
    #[inline]
    pub fn max_exponent(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    /// The power of two of the smallest normal number.
    #[inline]
    pub fn min_exponent(self) -> i32 {
        1 - self.max_exponent()
    }

    #[inline]
    pub fn sign_bit(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    #[inline]
    pub fn min_normal(self) -> u64 {
        1 << self.fraction_bits
    }

    #[inline]
    pub fn infinity(self) -> u64 {
        self.sign_bit() - self.min_normal()
    }

    #[inline]
    pub fn max_finite(self) -> u64 {
        self.infinity() - 1
    }

    #[inline]
    pub fn quiet_nan(self) -> u64 {
        self.infinity() | (self.min_normal() >> 1)
    }

    #[inline]
    pub fn abs(self, bits: u64) -> u64 {
        bits & (self.sign_bit() - 1)
    }

    #[inline]
    pub fn is_negative(self, bits: u64) -> bool {
        bits & self.sign_bit() != 0
    }

    #[inline]
    pub fn is_nan(self, bits: u64) -> bool {
        self.abs(bits) > self.infinity()
    }

    #[inline]
    pub fn is_finite(self, bits: u64) -> bool {
        self.abs(bits) < self.infinity()
    }

    #[inline]
    pub fn is_denormal(self, bits: u64) -> bool {
        (1..self.min_normal()).contains(&self.abs(bits))
    }

    #[inline]
    pub fn with_sign(self, magnitude: u64, negative: bool) -> u64 {
        magnitude | if negative { self.sign_bit() } else { 0 }
    }

    /// The value of finite `bits`.
    #[inline(always)]
    pub fn real(self, bits: u64) -> Real {
        let biased = (self.abs(bits) >> self.fraction_bits()) as i32;
        let fraction = bits & (self.min_normal() - 1);
        let leading = if biased == 0 { 0 } else { self.min_normal() };
        Real {
            negative: self.is_negative(bits),
            significand: (leading | fraction).into(),
            exponent: biased.max(1) - self.max_exponent() - self.fraction_bits() as i32,
        }
    }

    /// `value` rounded toward zero, and the bits that were dropped, of which a half is the highest.
    #[inline(always)]
    fn truncate(self, value: Real) -> (u64, u64) {
        let magnitude = value.magnitude();
        if value.is_zero() {
            return (self.with_sign(0, value.negative), 0);
        } else if magnitude > self.max_exponent() {
            return (self.with_sign(self.max_finite(), value.negative), u64::MAX);
        }
        // No format keeps over 53 bits, so one sticky bit can stand for all beyond 64.
        let wide = value.significand << value.significand.leading_zeros();
        let significand = (wide >> 64) as u64 | u64::from(wide as u64 != 0);
        let binade = magnitude.max(self.min_exponent());
        let (kept, rest) = match 63 - self.fraction_bits() + binade.abs_diff(magnitude) {
            dropped @ ..64 => (significand >> dropped, significand << (64 - dropped)),
            64 => (0, significand),
            _ => (0, 1),
        };
        // The leading bit adds to the exponent field.
        let field = u64::from(binade.abs_diff(self.min_exponent())) << self.fraction_bits();
        (self.with_sign(field + kept, value.negative), rest)
    }

    #[inline(always)]
    pub fn round(self, value: Real, rounding: Rounding) -> u64 {
        let (inner, rest) = self.truncate(value);
        let up = match rounding {
            Rounding::NearestEven => rest > (1 << 63) - (inner & 1),
            Rounding::TowardZero => false,
            Rounding::AwayFromZero => rest != 0,
        };
        // A carry runs into the exponent field, up to infinity.
        inner + u64::from(up)
    }

    /// `value` rounded toward zero, and away from it.
    #[inline(always)]
    pub fn neighbours(self, value: Real) -> (u64, u64) {
        let (inner, rest) = self.truncate(value);
        (inner, inner + u64::from(rest != 0))
    }

    /// `bits` in a narrower format, in which the value is normal or overflows. Rounding the bit
    /// pattern itself is several times as fast as [`Self::convert`].
    #[inline(always)]
    pub fn narrow_large(self, bits: u64, to: Self, rounding: Rounding) -> u64 {
        let dropped = self.fraction_bits() - to.fraction_bits();
        let rebias = ((self.max_exponent() - to.max_exponent()) as u64) << self.fraction_bits();
        let size = self.abs(bits).wrapping_sub(rebias);
        let (carry, limit) = match rounding {
            Rounding::NearestEven => ((1 << (dropped - 1)) - 1 + (size >> dropped & 1), to.infinity()),
            Rounding::TowardZero => (0, to.max_finite()),
            Rounding::AwayFromZero => ((1 << dropped) - 1, to.infinity()),
        };
        to.with_sign((size.wrapping_add(carry) >> dropped).min(limit), self.is_negative(bits))
    }

    /// `bits` of this format in another one. Any NaN becomes the quiet NaN.
    #[inline(always)]
    pub fn convert(self, bits: u64, to: Self, rounding: Rounding) -> u64 {
        if self.is_finite(bits) {
            to.round(self.real(bits), rounding)
        } else if self.is_nan(bits) {
            to.quiet_nan()
        } else {
            to.with_sign(to.infinity(), self.is_negative(bits))
        }
    }

    #[inline(always)]
    pub fn to_f64(self, bits: u64) -> f64 {
        match self {
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
            _ if (self.min_normal()..self.infinity()).contains(&self.abs(bits)) => {
                let rebias = ((Self::F64.max_exponent() - self.max_exponent()) as u64) << Self::F64.fraction_bits();
                let size = (self.abs(bits) << (Self::F64.fraction_bits() - self.fraction_bits())) + rebias;
                f64::from_bits(Self::F64.with_sign(size, self.is_negative(bits)))
            }
            _ => self.any_to_f64(bits),
        }
    }

    fn any_to_f64(self, bits: u64) -> f64 {
        if !self.is_finite(bits) {
            return f64::from_bits(self.convert(bits, Self::F64, Rounding::TowardZero));
        }
        let Real { negative, significand, exponent } = self.real(bits);
        let size = significand as i64 as f64 * power_of_two(exponent);
        f64::from_bits(Self::F64.with_sign(size.to_bits(), negative))
    }

    #[inline(always)]
    pub fn round_f64(self, value: f64, rounding: Rounding) -> u64 {
        let is_large = (power_of_two(self.min_exponent())..=f64::MAX).contains(&value.abs());
        match is_large && self.fraction_bits < Self::F64.fraction_bits {
            true => Self::F64.narrow_large(value.to_bits(), self, rounding),
            false => self.round_any_f64(value, rounding),
        }
    }

    fn round_any_f64(self, value: f64, rounding: Rounding) -> u64 {
        Self::F64.convert(value.to_bits(), self, rounding)
    }

    /// Vulkan's ulp(x): the narrowest gap between finite floats that enclose `value`.
    #[inline(always)]
    pub fn ulp(self, value: f64) -> f64 {
        // A power of two takes the gap below it.
        let binade = (value.abs().to_bits().saturating_sub(1) >> 52) as i32 - 1023;
        power_of_two(binade.clamp(self.min_exponent(), self.max_exponent()) - self.fraction_bits() as i32)
    }
}

impl fmt::Display for FloatFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Self::IEEE.contains(self) {
            true => write!(f, "f{}", self.width()),
            false if *self == Self::BF16 => f.write_str("bf16"),
            false => write!(f, "e{}m{}", self.exponent_bits, self.fraction_bits),
        }
    }
}

/// 2 to a power from -1074 to 1023.
#[inline]
pub fn power_of_two(power: i32) -> f64 {
    f64::from_bits(if power < -1022 { 1 << (power + 1074) } else { ((power + 1023) as u64) << 52 })
}
