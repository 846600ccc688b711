//! The opcode table: what the evaluator, the requirements, the audit, the coverage table and the fuzzer know of each
//! instruction that computes. `docs/adding-an-instruction.md` adds a row.

mod name;
mod row;
mod table;

pub use name::Opcode;
pub use row::{Comparison, Confusion, Domain, Family, FloatModes, Hazard, Role, Row};
pub use table::rows;
