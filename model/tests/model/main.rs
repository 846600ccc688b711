//! The model's tests, in one binary so that they link once.

mod allowed;
mod float;
mod gate;
mod layout;
mod number;

use cts_gen_model::Scalar;
use proptest::test_runner::{Config, RngSeed};

fn config() -> Config {
    Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn scalar(name: &str) -> Scalar {
    name.parse().unwrap()
}
