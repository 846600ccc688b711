//! The model's tests, in one binary so that they link once.

mod allowed;
mod float;
mod gate;
mod layout;
mod number;

use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;
use proptest::test_runner::{Config, RngSeed};

const F16: FloatFormat = FloatFormat::F16;
const F32: FloatFormat = FloatFormat::F32;
const F64: FloatFormat = FloatFormat::F64;

fn config() -> Config {
    Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn scalar(name: &str) -> Scalar {
    name.parse().unwrap()
}
