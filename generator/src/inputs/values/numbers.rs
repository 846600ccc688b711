//! Single numbers, and the limit on how many there may be.

use super::expression::Item;
use cts_gen_input::{Result, limits};
use cts_gen_model::scalar::{NumberError, Scalar};
use std::collections::HashSet;

pub const NUMBERS: [&str; 7] = ["min", "max", "smin", "smax", "umax", "width", "min_normal"];

pub(super) fn check_count(item: &Item, count: u64) -> Result<usize> {
    if count > limits::VALUES as u64 {
        return Err(item.error(format!("this is past the limit of {} values", limits::VALUES)));
    }
    Ok(count as usize)
}

/// A number in any spelling, or a named one such as `smax`, `-min_normal` or `width-1`.
pub fn number(word: &str, scalar: Scalar) -> Result<u64, NumberError> {
    named_number(&word.to_ascii_lowercase(), scalar).map_or_else(|| scalar.parse(word), Ok)
}

/// An offset counts in steps of the bit pattern.
fn named_number(word: &str, scalar: Scalar) -> Option<u64> {
    let (negated, word) = word.strip_prefix('-').map_or((false, word), |rest| (true, rest));
    let (name, offset) = word.split_at(word.find(['+', '-']).unwrap_or(word.len()));
    let bits = match (name, scalar.format()) {
        ("min", _) => scalar.limits().0,
        ("max", _) => scalar.limits().1,
        ("smin", None) => scalar.sign_bit(),
        ("smax", None) => scalar.sign_bit() - 1,
        ("umax", None) => scalar.mask(),
        ("width", None) => scalar.width().into(),
        ("min_normal", Some(format)) => format.min_normal(),
        _ => return None,
    };
    let bits = bits.wrapping_add_signed(if offset.is_empty() { 0 } else { offset.parse().ok()? }) & scalar.mask();
    Some(if negated { negate(bits, scalar) } else { bits })
}

pub fn negate(bits: u64, scalar: Scalar) -> u64 {
    match scalar.format() {
        Some(format) => bits ^ format.sign_bit(),
        None => bits.wrapping_neg() & scalar.mask(),
    }
}

pub fn distinct(mut values: Vec<u64>, scalar: Scalar) -> Vec<u64> {
    if scalar.width() <= 16 {
        let mut seen = vec![false; 1 << scalar.width()];
        values.retain(|&bits| !std::mem::replace(&mut seen[bits as usize], true));
    } else {
        let mut seen = HashSet::with_capacity(values.len());
        values.retain(|&bits| seen.insert(bits));
    }
    values
}
