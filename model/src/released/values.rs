use super::{TooNew, back};
use crate::format::{FloatFormat, Real, Rounding};
use crate::{layout, scalar};
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Format {
    F16,
    F32,
    F64,
}

impl Format {
    pub const ALL: [Self; 3] = [Self::F16, Self::F32, Self::F64];

    fn successor(self) -> FloatFormat {
        self.into()
    }

    pub fn with_width(width: u32) -> Option<Self> {
        FloatFormat::ieee(width).map(back)
    }

    forward! {
        fn width(self) -> u32;
        fn fraction_bits(self) -> u32;
        fn max_exponent(self) -> i32;
        fn min_exponent(self) -> i32;
        fn sign_bit(self) -> u64;
        fn min_normal(self) -> u64;
        fn infinity(self) -> u64;
        fn max_finite(self) -> u64;
        fn quiet_nan(self) -> u64;
        fn abs(self, bits: u64) -> u64;
        fn is_negative(self, bits: u64) -> bool;
        fn is_nan(self, bits: u64) -> bool;
        fn is_finite(self, bits: u64) -> bool;
        fn is_denormal(self, bits: u64) -> bool;
        fn with_sign(self, magnitude: u64, negative: bool) -> u64;
        fn real(self, bits: u64) -> Real;
        fn round(self, value: Real, rounding: Rounding) -> u64;
        fn neighbours(self, value: Real) -> (u64, u64);
        fn narrow_large(self, bits: u64, to: Self, rounding: Rounding) -> u64;
        fn convert(self, bits: u64, to: Self, rounding: Rounding) -> u64;
        fn to_f64(self, bits: u64) -> f64;
        fn round_f64(self, value: f64, rounding: Rounding) -> u64;
        fn ulp(self, value: f64) -> f64;
    }
}

impl From<Format> for FloatFormat {
    fn from(old: Format) -> Self {
        Self::IEEE[old as usize]
    }
}

impl TryFrom<FloatFormat> for Format {
    type Error = TooNew;

    fn try_from(new: FloatFormat) -> Result<Self, TooNew> {
        Self::ALL.into_iter().find(|old| old.successor() == new).ok_or_else(|| TooNew(format!("the format {new}")))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Scalar {
    Bool,
    Int { width: u32, signed: bool },
    Float(Format),
}

impl Scalar {
    pub const U32: Self = Self::Int { width: 32, signed: false };

    fn successor(self) -> scalar::Scalar {
        self.into()
    }

    pub fn format(self) -> Option<Format> {
        self.successor().format().map(back)
    }

    pub fn parse(self, text: &str) -> Result<u64, NumberError> {
        use scalar::NumberError as New;
        self.successor().parse(text).map_err(|error| match error {
            New::Malformed { text, .. } => NumberError::Malformed { text, scalar: self },
            New::DoesNotFit { text, range, .. } => NumberError::DoesNotFit { text, scalar: self, range },
            New::HexWithoutExponent { text } => NumberError::HexWithoutExponent { text },
            New::LeadingZero { text } => NumberError::LeadingZero { text },
        })
    }

    forward! {
        fn width(self) -> u32;
        fn bytes(self) -> usize;
        fn mask(self) -> u64;
        fn sign_bit(self) -> u64;
        fn sign_extend(self, bits: u64) -> i64;
        fn to_f64(self, bits: u64) -> f64;
        fn decimal(self, bits: u64) -> String;
        fn hex(self, bits: u64) -> String;
        fn show(self, bits: u64) -> String;
        fn limits(self) -> (u64, u64);
    }
}

impl From<Scalar> for scalar::Scalar {
    fn from(old: Scalar) -> Self {
        match old {
            Scalar::Bool => Self::Bool,
            Scalar::Int { width, signed } => Self::Int { width, signed },
            Scalar::Float(format) => Self::Float(format.into()),
        }
    }
}

impl TryFrom<scalar::Scalar> for Scalar {
    type Error = TooNew;

    fn try_from(new: scalar::Scalar) -> Result<Self, TooNew> {
        Ok(match new {
            scalar::Scalar::Bool => Self::Bool,
            scalar::Scalar::Int { width, signed } => Self::Int { width, signed },
            scalar::Scalar::Float(format) => Self::Float(format.try_into()?),
        })
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.successor().fmt(f)
    }
}

impl FromStr for Scalar {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::try_from(name.parse::<scalar::Scalar>()?).map_err(|error| error.to_string())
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

#[derive(Debug, PartialEq, Eq)]
pub enum NumberError {
    Malformed { text: String, scalar: Scalar },
    DoesNotFit { text: String, scalar: Scalar, range: String },
    HexWithoutExponent { text: String },
    LeadingZero { text: String },
}

impl fmt::Display for NumberError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use scalar::NumberError as New;
        let new = match self {
            Self::Malformed { text, scalar } => New::Malformed { text: text.clone(), scalar: scalar.successor() },
            Self::DoesNotFit { text, scalar, range } => {
                New::DoesNotFit { text: text.clone(), scalar: scalar.successor(), range: range.clone() }
            }
            Self::HexWithoutExponent { text } => New::HexWithoutExponent { text: text.clone() },
            Self::LeadingZero { text } => New::LeadingZero { text: text.clone() },
        };
        new.fmt(f)
    }
}

impl std::error::Error for NumberError {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub offset: usize,
    #[serde(rename = "type")]
    pub scalar: Scalar,
}

convert_fields!(Field, layout::Field, same: [offset], one: [scalar], each: []);

impl Field {
    fn successor(self) -> layout::Field {
        self.into()
    }

    forward! {
        fn read(self, bytes: &[u8]) -> u64;
        fn write(self, bytes: &mut [u8], bits: u64) -> ();
        fn end(self) -> usize;
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    pub fixed: Vec<Field>,
    pub element: Vec<Field>,
    pub stride: usize,
}

convert_fields!(Layout, layout::Layout, same: [stride], one: [], each: [fixed, element]);

impl Layout {
    fn successor(&self) -> layout::Layout {
        self.clone().into()
    }

    pub fn packed(scalar: Scalar, offset: usize) -> Self {
        back(layout::Layout::packed(scalar.into(), offset))
    }

    pub fn field(&self, index: usize) -> Field {
        back(self.successor().field(index))
    }

    pub fn element_field(&self, element: usize, place: usize) -> Field {
        back(self.successor().element_field(element, place))
    }

    pub fn fields(&self) -> impl Iterator<Item = Field> + '_ {
        let new = self.successor();
        let count = if new.has_array() { usize::MAX } else { new.fixed.len() };
        (0..count).map(move |index| back(new.field(index)))
    }

    forward! {
        fn has_array(&self) -> bool;
        fn value_count(&self, length: usize) -> usize;
        fn length_for(&self, values: usize) -> usize;
        fn size(&self, length: usize) -> usize;
        fn locate(&self, index: usize) -> Option<(usize, usize)>;
        fn read(&self, bytes: &[u8], count: usize) -> Vec<u64>;
        fn write(&self, bytes: &mut [u8], values: &[u64]) -> ();
    }
}
