//! Seeded operands that favour the edges.

use cts_gen_model::float::{FloatFormat, Rounding};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Allowed, Random};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

pub fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn near_edge(scalar: Scalar, random: &mut Random) -> u64 {
    let nudge = random.below(5) as u64;
    let bits = match (scalar.format(), random.below(4)) {
        (_, 0) => random.bits(),
        (None, 1) => random.bits() >> random.below(64),
        (None, _) => (1u64 << random.below(scalar.width() as usize)).wrapping_add(nudge).wrapping_sub(2),
        (Some(format), 1) => {
            let edges = [0, format.min_normal(), format.infinity(), bits_of(format, 1.0), bits_of(format, 65504.0)];
            (edges[random.below(edges.len())] + nudge).saturating_sub(2)
        }
        // Short significands of like size make ties and cancellations.
        (Some(format), _) => {
            let value = bits_of(format, (random.below(1 << 24) as f64) / f64::from(1 << random.below(30)).max(512.0));
            let short = value & !0 << random.below(format.fraction_bits() as usize);
            (short + nudge / 2).saturating_sub(1)
        }
    };
    let negated = if scalar.format().is_some() { bits ^ scalar.sign_bit() } else { bits.wrapping_neg() };
    (if random.below(2) == 0 { bits } else { negated }) & scalar.mask()
}

pub fn edgy(scalar: Scalar, count: usize, seed: u64) -> Vec<u64> {
    let mut random = Random::new(seed);
    (0..count).map(|_| near_edge(scalar, &mut random)).collect()
}

/// Floats spread evenly from `low` to `high`.
pub fn spread(format: FloatFormat, (low, high): (f64, f64), count: usize, seed: u64) -> Vec<u64> {
    let mut random = Random::new(seed);
    (0..count).map(|_| bits_of(format, low + (high - low) * (random.bits() as f64 / u64::MAX as f64))).collect()
}

pub fn bits_of(format: FloatFormat, value: f64) -> u64 {
    format.round_f64(value, Rounding::NearestEven)
}

pub fn singles(values: &[f32]) -> Vec<u64> {
    values.iter().map(|value| value.to_bits().into()).collect()
}

/// The set of just these f32 values.
pub fn one_of(values: &[f32]) -> Allowed {
    Allowed::from_ranges(singles(values).into_iter().map(|bits| (bits, bits)))
}

/// The members alone, without the ideal result.
pub fn members(set: Allowed) -> Allowed {
    if set.is_any() { set } else { Allowed::from_ranges(set.ranges()) }
}

pub fn seeds() -> impl Strategy<Value = [u64; 4]> {
    any::<[u64; 4]>().no_shrink()
}
