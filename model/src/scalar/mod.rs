//! Scalar types. A value is its bit pattern in the low bits of a `u64`, with the rest zero.

mod number;

pub use number::NumberError;

use crate::format::FloatFormat;
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Scalar {
    Bool,
    Int { width: u32, signed: bool },
    Float(FloatFormat),
}

impl Scalar {
    pub const U32: Self = Self::unsigned(32);
    pub const U64: Self = Self::unsigned(64);

    pub const fn unsigned(width: u32) -> Self {
        Self::Int { width, signed: false }
    }

    pub const fn signed(width: u32) -> Self {
        Self::Int { width, signed: true }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Int { .. })
    }

    #[inline]
    pub fn width(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Int { width, .. } => width,
            Self::Float(format) => format.width(),
        }
    }

    /// Size in memory. A bool is a `VkBool32` (VUID-VkSpecializationMapEntry-constantID-00776).
    #[inline]
    pub fn bytes(self) -> usize {
        match self {
            Self::Bool => 4,
            _ => self.width() as usize / 8,
        }
    }

    /// All of the type's bits set.
    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width())
    }

    #[inline]
    pub fn sign_bit(self) -> u64 {
        1 << (self.width() - 1)
    }

    /// The bits read as two's complement, whatever the type's own signedness.
    #[inline]
    pub fn sign_extend(self, bits: u64) -> i64 {
        let unused = 64 - self.width();
        (bits << unused) as i64 >> unused
    }

    #[inline]
    pub fn format(self) -> Option<FloatFormat> {
        match self {
            Self::Float(format) => Some(format),
            _ => None,
        }
    }

    /// The value as a number, rounded if it is an integer of over 53 bits.
    #[inline]
    pub fn to_f64(self, bits: u64) -> f64 {
        match self {
            Self::Float(format) => format.to_f64(bits),
            Self::Int { signed: true, .. } => self.sign_extend(bits) as f64,
            _ => bits as f64,
        }
    }

    /// Decimal text that [`Scalar::parse`] reads back to the same bits, NaN payloads aside.
    pub fn decimal(self, bits: u64) -> String {
        match self {
            Self::Bool => (bits != 0).to_string(),
            Self::Int { signed: true, .. } => self.sign_extend(bits).to_string(),
            Self::Int { .. } => bits.to_string(),
            Self::Float(format) if format.is_nan(bits) => "nan".into(),
            Self::Float(format) if FloatFormat::F32.includes(format) => format!("{:?}", format.to_f64(bits) as f32),
            Self::Float(format) => format!("{:?}", format.to_f64(bits)),
        }
    }

    pub fn hex(self, bits: u64) -> String {
        format!("0x{bits:0digits$x}", digits = self.width().div_ceil(4) as usize)
    }

    /// Decimal and hex together, as reports show a value.
    pub fn show(self, bits: u64) -> String {
        format!("{} ({})", self.decimal(bits), self.hex(bits))
    }

    /// A value's place in numeric order, where -0 is just below +0.
    #[doc(hidden)]
    pub fn rank(self, bits: u64) -> i128 {
        match self {
            Self::Float(format) if format.is_negative(bits) => -1 - i128::from(format.abs(bits)),
            Self::Int { signed: true, .. } => self.sign_extend(bits).into(),
            _ => bits.into(),
        }
    }

    /// The value with that [rank](Self::rank). One past the limits wraps.
    #[doc(hidden)]
    pub fn at_rank(self, rank: i128) -> u64 {
        match self {
            Self::Float(format) if rank < 0 => format.with_sign((-1 - rank) as u64, true) & self.mask(),
            _ => rank as u64 & self.mask(),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Int { width, signed: true } => write!(f, "i{width}"),
            Self::Int { width, .. } => write!(f, "u{width}"),
            Self::Float(format) => format.fmt(f),
        }
    }
}

impl FromStr for Scalar {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let int = |width| Self::Int { width, signed: name.starts_with('i') };
        Ok(match name {
            "bool" => Self::Bool,
            "i8" | "u8" => int(8),
            "i16" | "u16" => int(16),
            "i32" | "u32" => int(32),
            "i64" | "u64" => int(64),
            "f16" => Self::Float(FloatFormat::F16),
            "bf16" => Self::Float(FloatFormat::BF16),
            "f32" => Self::Float(FloatFormat::F32),
            "f64" => Self::Float(FloatFormat::F64),
            _ => return Err(format!("`{name}` is not a scalar type")),
        })
    }
}

impl From<Scalar> for String {
    fn from(scalar: Scalar) -> Self {
        scalar.to_string()
    }
}

impl TryFrom<String> for Scalar {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}
