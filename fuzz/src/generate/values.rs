//! Random values that favour the edges.

use cts_gen_model::Random;
use cts_gen_model::float::{FloatFormat, Rounding};
use cts_gen_model::scalar::Scalar;

pub fn pick<T: Clone>(random: &mut Random, items: &[T]) -> T {
    items[random.below(items.len())].clone()
}

/// A bit position below `width`, most often at or beside the end of a byte or of a narrower type.
pub fn position(random: &mut Random, width: u32) -> u64 {
    let position = match random.below(4) {
        0 => random.below(width as usize) as u32,
        1 => pick(random, &[1, 1, 2, width - 1, width - 1, width / 2]),
        2 => pick(random, &[8, 8, 16, 16, 24, 32, 48, 56]),
        _ => pick(random, &[0, 3, 4, 7, 9, 15, 17, 23, 31, 33]),
    };
    (position % width).into()
}

pub fn value(random: &mut Random, scalar: Scalar) -> u64 {
    match scalar.format() {
        Some(format) => float(random, format),
        None => integer(random, scalar),
    }
}

fn integer(random: &mut Random, scalar: Scalar) -> u64 {
    let power = 1u64 << position(random, scalar.width());
    let bits = match random.below(12) {
        0 | 1 => pick(random, &[0, 1, u64::MAX]),
        2 => pick(random, &[scalar.sign_bit(), scalar.sign_bit() - 1, scalar.sign_bit() + 1]),
        3 => random.below(66) as u64,
        4 => (random.below(18) as u64).wrapping_neg(),
        5 => power,
        6 => power - 1,
        7 => pick(random, &[power + 1, !power, power.wrapping_neg()]),
        8 => (power - 1) << position(random, scalar.width()),
        9 => random.bits() & (power - 1),
        _ => random.bits(),
    };
    bits & scalar.mask()
}

/// Of a size at which a few sums and products stay finite, since Vulkan says little about the others.
fn float(random: &mut Random, format: FloatFormat) -> u64 {
    let size = match random.below(4) {
        0 => pick(random, &[0.0, 1.0, 1.0, 2.0, 0.5]),
        1 => random.below(33) as f64 / 4.0,
        _ => (1.0 + (random.bits() >> 12) as f64 / (1u64 << 52) as f64) * pick(random, &[0.125, 0.5, 1.0, 2.0, 8.0]),
    };
    format.with_sign(format.round_f64(size, Rounding::NearestEven), size > 0.0 && random.below(2) == 0)
}

/// An input's value. A comparison shows its faults only where its sides meet, so some values lie at or beside one of
/// the program's `constants`, and some repeat the value that the input `before` has in this row.
pub fn input(random: &mut Random, scalar: Scalar, constants: &[u64], before: Option<u64>) -> u64 {
    match (scalar, random.below(8), before) {
        (Scalar::Int { .. }, 0, Some(bits)) => bits & scalar.mask(),
        (Scalar::Int { .. }, 1 | 2, _) if !constants.is_empty() => {
            pick(random, constants).wrapping_add_signed(pick(random, &[0, 0, 1, -1])) & scalar.mask()
        }
        _ => value(random, scalar),
    }
}
