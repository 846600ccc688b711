//! A script's numbers, and the buffer contents that they make.

use super::lexer::Lexer;
use crate::error::Result;
use cts_gen_model::float::{Format, Rounding};
use cts_gen_model::{Layout, Scalar};

/// A number as it is written. Hex is an integer even where a float is wanted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    Real(f64),
}

/// What a buffer holds at first. Bytes that it does not give are zero.
#[derive(Clone, Debug)]
pub enum Contents {
    /// Bytes at offsets. A later piece overwrites an earlier one.
    Pieces(Vec<(usize, Vec<u8>)>),
    Series {
        first: Number,
        step: Option<Number>,
        values: usize,
    },
}

impl Number {
    pub fn parse(text: &str) -> Option<Self> {
        let integer = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
            Some(digits) => Some(u64::from_str_radix(digits, 16).ok()?.into()),
            None => text.parse().ok().filter(|&value: &i128| value.unsigned_abs() <= u64::MAX.into()),
        };
        integer.map(Self::Integer).or_else(|| text.parse().ok().map(Self::Real))
    }

    /// Reads a number that `scalar` can take.
    pub fn read(lexer: &mut Lexer, scalar: Scalar) -> Result<Self> {
        match lexer.number()? {
            Self::Real(_) if scalar.format().is_none() => Err(lexer.error(format!("{scalar} takes only integers"))),
            number => Ok(number),
        }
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
            (Some(Format::F64), _) => self.to_f64().to_bits(),
            (Some(Format::F32), _) => (self.to_f64() as f32).to_bits().into(),
            (Some(half), _) => half.round_f64((self.to_f64() as f32).into(), Rounding::TowardZero),
            (None, Self::Integer(value)) => value as u64 & scalar.mask(),
            (None, Self::Real(value)) => value as i128 as u64 & scalar.mask(),
        }
    }

    fn plus(self, step: Self) -> Self {
        match (self, step) {
            (Self::Integer(value), Self::Integer(step)) => Self::Integer(value.wrapping_add(step)),
            _ => Self::Real(self.to_f64() + step.to_f64()),
        }
    }
}

/// Reads a value for each field of `layout` in turn, for as long as `has_more` says so.
pub fn read_list(
    lexer: &mut Lexer,
    layout: &Layout,
    mut has_more: impl FnMut(&mut Lexer) -> Result<bool>,
) -> Result<Vec<Number>> {
    let mut values = Vec::new();
    for field in layout.element.iter().cycle() {
        if !has_more(lexer)? {
            break;
        }
        values.push(Number::read(lexer, field.scalar)?);
    }
    Ok(values)
}

/// Reads the rest of the line, which holds at least one value.
pub fn read_line(lexer: &mut Lexer, layout: &Layout) -> Result<Vec<Number>> {
    let mut is_first = true;
    read_list(lexer, layout, |lexer| Ok(std::mem::take(&mut is_first) || !lexer.at_line_end()))
}

/// The bytes that `count` values take. Only whole elements have their last padding.
pub fn size_of(layout: &Layout, count: usize) -> usize {
    let (whole, rest) = (count / layout.element.len(), count % layout.element.len());
    whole.saturating_mul(layout.stride).saturating_add(layout.element[..rest].last().map_or(0, |field| field.end()))
}

pub fn encode(layout: &Layout, values: &[Number]) -> Vec<u8> {
    let mut bytes = vec![0; size_of(layout, values.len())];
    values.iter().zip(layout.fields()).for_each(|(value, field)| field.write(&mut bytes, value.bits(field.scalar)));
    bytes
}

impl Contents {
    pub const ZEROS: Self = Self::Pieces(Vec::new());

    /// `size` need not be the size that was declared, since `COPY` gives its destination the size of its source.
    pub fn bytes(&self, layout: &Layout, size: usize) -> Vec<u8> {
        let mut bytes = vec![0; size];
        match self {
            Self::Pieces(pieces) => {
                for (offset, piece) in pieces {
                    bytes.iter_mut().skip(*offset).zip(piece).for_each(|(byte, value)| *byte = *value);
                }
            }
            &Self::Series { first, step, values } => {
                let mut value = first;
                for field in layout.fields().take(values).take_while(|field| field.end() <= size) {
                    field.write(&mut bytes, value.bits(field.scalar));
                    value = step.map_or(value, |step| value.plus(step));
                }
            }
        }
        bytes
    }
}
