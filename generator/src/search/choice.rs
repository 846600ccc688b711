//! The ways to fill the fields of one knob.

use cts_gen_model::float::{FloatFormat, Rounding};
use cts_gen_model::observation::default_address;
use cts_gen_model::scalar::Scalar;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    /// These bits.
    Exactly(u64),
    /// Whole numbers from 0, in any type.
    Below(u64),
    /// Whole numbers from 1.
    UpTo(u64),
    /// 0, then this step, and so on: indices that all differ.
    Ramp(u64),
    Bits,
    /// Integers that hold moderate floats of this format.
    Packed(FloatFormat),
    Between(f64, f64),
    /// The same with either sign.
    Signed(f64, f64),
    /// Square matrices of this side that are near the identity.
    Diagonal(u64),
    /// That of this buffer.
    Address(usize),
}

/// Sums and products of these neither overflow nor vanish.
pub const MODERATE: Choice = Choice::Signed(0.25, 2.0);
/// Nor do they cancel, and each has a root and a logarithm.
pub const POSITIVE: Choice = Choice::Between(0.25, 2.0);
pub const FRACTIONS: Choice = Choice::Between(0.0625, 0.9375);

impl Choice {
    pub fn number(value: f64, scalar: Scalar) -> Self {
        Self::Exactly(bits_of(value, scalar))
    }

    /// The knob's value number `count`. `random` is any 64 bits.
    pub fn value(self, scalar: Scalar, count: u64, random: u64) -> u64 {
        let fraction = (random >> 40) as f64 / f64::from(1 << 24);
        let below = |bound: u64| ((u128::from(random) * u128::from(bound)) >> 64) as f64;
        let sign = if random & 1 == 0 { 1.0 } else { -1.0 };
        let bits = match self {
            Self::Exactly(bits) => bits,
            Self::Below(bound) => bits_of(below(bound), scalar),
            Self::UpTo(bound) => bits_of(1.0 + below(bound), scalar),
            Self::Ramp(step) => bits_of((count * step) as f64, scalar),
            Self::Bits => random,
            Self::Packed(format) => {
                let part = |shift: u32| POSITIVE.value(Scalar::Float(format), 0, random.rotate_left(shift)) << shift;
                (0..scalar.width()).step_by(format.width() as usize).map(part).sum()
            }
            Self::Between(low, high) => bits_of(low + (high - low) * fraction, scalar),
            Self::Signed(low, high) => bits_of(sign * (low + (high - low) * fraction), scalar),
            Self::Diagonal(side) => {
                let is_on_it = (count % (side * side)).is_multiple_of(side + 1);
                bits_of(if is_on_it { 1.0 + fraction / 4.0 } else { fraction / 16.0 }, scalar)
            }
            Self::Address(buffer) => default_address(buffer),
        };
        bits & scalar.mask()
    }
}

fn bits_of(value: f64, scalar: Scalar) -> u64 {
    match scalar.format() {
        Some(FloatFormat::F32) => (value as f32).to_bits().into(),
        Some(format) => format.round_f64(value, Rounding::TowardZero),
        None => value as i64 as u64 & scalar.mask(),
    }
}
