//! A script's numbers.

use cts_gen_model::float::{FloatFormat, Rounding};
use cts_gen_model::scalar::Scalar;

/// A number as it is written. Hex is an integer even where a float is wanted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    Real(f64),
}

impl Number {
    pub fn parse(text: &str) -> Option<Self> {
        let integer = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
            Some(digits) => Some(u64::from_str_radix(digits, 16).ok()?.into()),
            None => text.parse().ok().filter(|&value: &i128| value.unsigned_abs() <= u64::MAX.into()),
        };
        integer.map(Self::Integer).or_else(|| text.parse().ok().map(Self::Real))
    }

    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Real(value) => value,
        }
    }

    /// Converts as Amber does: integers wrap, and a float16 is the float cut short.
    pub fn bits(self, scalar: Scalar) -> u64 {
        match (scalar.format(), self) {
            (Some(FloatFormat::F64), _) => self.to_f64().to_bits(),
            (Some(FloatFormat::F32), _) => (self.to_f64() as f32).to_bits().into(),
            (Some(half), _) => half.round_f64((self.to_f64() as f32).into(), Rounding::TowardZero),
            (None, Self::Integer(value)) => value as u64 & scalar.mask(),
            (None, Self::Real(value)) => value as i128 as u64 & scalar.mask(),
        }
    }

    pub fn plus(self, step: Self) -> Self {
        match (self, step) {
            (Self::Integer(value), Self::Integer(step)) => Self::Integer(value.wrapping_add(step)),
            _ => Self::Real(self.to_f64() + step.to_f64()),
        }
    }
}
