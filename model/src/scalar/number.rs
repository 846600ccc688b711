//! Numbers as people write them, read against their type with a single rounding.

use super::Scalar;
use crate::format::{FloatFormat, Real, Rounding};
use std::cmp::Ordering;
use std::num::IntErrorKind;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NumberError {
    #[error("`{text}` is not a number of type {scalar}")]
    Malformed { text: String, scalar: Scalar },
    #[error("`{text}` does not fit {scalar}, which holds {range}")]
    DoesNotFit { text: String, scalar: Scalar, range: String },
    #[error("`{text}` is ambiguous as a float: write `bits({text})` for the bit pattern, or `{text}p0` for the value")]
    HexWithoutExponent { text: String },
    #[error("`{text}` is ambiguous: a leading zero means octal to some readers, so leave it out or write `0o`")]
    LeadingZero { text: String },
}

enum Problem {
    Malformed,
    DoesNotFit,
    HexWithoutExponent,
    LeadingZero,
}

impl Scalar {
    /// Reads decimal, hex, binary, hex float, `bits(0x…)`, `inf`, `nan`, `true` or `false`.
    pub fn parse(self, text: &str) -> Result<u64, NumberError> {
        let plain = text.trim().to_ascii_lowercase().replace('_', "");
        let raw_bits = plain.strip_prefix("bits(").and_then(|rest| rest.strip_suffix(')'));
        let bits = match (raw_bits, self) {
            (Some(pattern), _) => integer(pattern.trim(), self.width(), false),
            (None, Self::Bool) => match plain.as_str() {
                "true" | "1" => Ok(1),
                "false" | "0" => Ok(0),
                _ => Err(Problem::Malformed),
            },
            (None, Self::Int { width, signed }) => integer(&plain, width, signed),
            (None, Self::Float(format)) => float(&plain, format),
        };
        bits.map_err(|problem| {
            let text = text.trim().to_owned();
            match problem {
                Problem::Malformed => NumberError::Malformed { text, scalar: self },
                Problem::HexWithoutExponent => NumberError::HexWithoutExponent { text },
                Problem::LeadingZero => NumberError::LeadingZero { text },
                Problem::DoesNotFit => {
                    let (min, max) = self.limits();
                    let range = format!("{} to {}", self.decimal(min), self.decimal(max));
                    NumberError::DoesNotFit { text, scalar: self, range }
                }
            }
        })
    }

    /// The lowest and highest finite values.
    pub fn limits(self) -> (u64, u64) {
        match self {
            Self::Int { signed: true, .. } => (self.sign_bit(), self.sign_bit() - 1),
            Self::Float(format) => (format.with_sign(format.max_finite(), true), format.max_finite()),
            _ => (0, self.mask()),
        }
    }
}

fn split_sign(text: &str) -> (bool, &str) {
    match text.strip_prefix('-') {
        Some(rest) => (true, rest),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    }
}

/// Decimal text as significant digits and the power of ten of the last of them.
fn decimal_digits(text: &str) -> Option<(String, i64)> {
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let trimmed = digits.trim_end_matches('0');
    let zeros = (digits.len() - trimmed.len()) as i64;
    let power = i64::from(exponent.parse::<i32>().ok()?) - fraction.len() as i64 + zeros;
    Some((trimmed.trim_start_matches('0').to_owned(), power))
}

fn integer(text: &str, width: u32, signed: bool) -> Result<u64, Problem> {
    let (negative, digits) = split_sign(text);
    let prefixed = [("0x", 16), ("0b", 2), ("0o", 8)]
        .into_iter()
        .find_map(|(prefix, radix)| Some((digits.strip_prefix(prefix)?, radix)));
    let size = match prefixed {
        Some((digits, _)) if digits.starts_with('+') => return Err(Problem::Malformed),
        Some((digits, radix)) => u64::from_str_radix(digits, radix).map_err(|error| match error.kind() {
            IntErrorKind::PosOverflow => Problem::DoesNotFit,
            _ => Problem::Malformed,
        })?,
        None => whole_decimal(digits)?,
    };
    let mask = u64::MAX >> (64 - width);
    // Hex, octal and binary may spell a signed type's bit pattern.
    let limit = match (negative, signed) {
        (true, true) => mask / 2 + 1,
        (true, false) => 0,
        (false, true) if prefixed.is_none() => mask / 2,
        (false, _) => mask,
    };
    if size > limit {
        return Err(Problem::DoesNotFit);
    }
    Ok(if negative { size.wrapping_neg() & mask } else { size })
}

/// Reads `12`, and also `12.0` and `1.2e1`.
fn whole_decimal(text: &str) -> Result<u64, Problem> {
    let (digits, power) = decimal_digits(text).ok_or(Problem::Malformed)?;
    if digits.is_empty() {
        return Ok(0);
    }
    let power = u32::try_from(power).map_err(|_| Problem::Malformed)?;
    let value = digits.parse::<u64>().ok().and_then(|value| value.checked_mul(10u64.checked_pow(power)?));
    let could_be_octal = text.starts_with('0') && text.bytes().all(|byte| (b'0'..=b'7').contains(&byte));
    match value {
        Some(8..) if could_be_octal => Err(Problem::LeadingZero),
        value => value.ok_or(Problem::DoesNotFit),
    }
}

fn float(text: &str, format: FloatFormat) -> Result<u64, Problem> {
    let (negative, digits) = split_sign(text);
    let size = match digits {
        "inf" | ".inf" | "infinity" => return Ok(format.with_sign(format.infinity(), negative)),
        "nan" | ".nan" => return Ok(format.with_sign(format.quiet_nan(), negative)),
        _ => match digits.strip_prefix("0x") {
            Some(hex) => format.round(hex_float(hex)?, Rounding::NearestEven),
            None => decimal_float(digits, format).ok_or(Problem::Malformed)?,
        },
    };
    if !format.is_finite(size) {
        return Err(Problem::DoesNotFit);
    }
    Ok(format.with_sign(size, negative))
}

fn hex_float(text: &str) -> Result<Real, Problem> {
    let (mantissa, exponent) = text.split_once('p').unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    if !digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(Problem::Malformed);
    }
    let significand = u128::from_str_radix(&digits, 16).map_err(|_| Problem::Malformed)?;
    if !text.contains(['p', '.']) {
        return Err(Problem::HexWithoutExponent);
    }
    let exponent = exponent.parse::<i16>().map_err(|_| Problem::Malformed)?;
    let fraction_bits = 4 * i32::from(i16::try_from(fraction.len()).map_err(|_| Problem::Malformed)?);
    Ok(Real { negative: false, significand, exponent: i32::from(exponent) - fraction_bits })
}

fn decimal_float(text: &str, format: FloatFormat) -> Option<u64> {
    let written = decimal_digits(text)?;
    let wide: f64 = text.parse().ok()?;
    let round = |value| format.round_f64(value, Rounding::NearestEven);
    if format == FloatFormat::F64 || wide == 0.0 || round(wide.next_down()) == round(wide.next_up()) {
        return Some(round(wide));
    }
    // Rounding to f64 may have landed on a tie of the narrow format: see which side the text is on.
    let landed = decimal_digits(&format!("{wide:.200e}"))?;
    let order = |(digits, power): (String, i64)| (digits.len() as i64 + power, digits);
    let on_tie = wide.to_bits().trailing_zeros() > 1;
    Some(round(match order(written).cmp(&order(landed)) {
        Ordering::Less if on_tie => wide.next_down(),
        Ordering::Greater if on_tie => wide.next_up(),
        _ => wide,
    }))
}
