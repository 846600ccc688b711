//! The fuzzer's tests. They need no device: `planted` stands in for a compiler with one known fault.

mod campaign;
mod generate;
mod planted;
mod reduce;
mod whole;
