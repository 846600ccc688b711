//! The evaluator does what the opcode table says. A new integer row is tested here with no change to this file.

use crate::program::{Program, U32};
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::opcode::{self, Domain, Family, Row};

const EDGES: [u64; 7] = [0, 1, 31, 33, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff];

/// Whether some combination of edges gives poison, and whether one has undefined behaviour.
fn has_poison_and_undefined_behaviour(row: &Row) -> (bool, bool) {
    let (operand, edges): (_, &[u64]) = if row.widths == [1] { (Scalar::Bool, &[0, 1]) } else { (U32, &EDGES) };
    let rows = edges.len().pow(row.operands.len() as u32);
    let mut program = Program::new(rows);
    let mut ids = Vec::new();
    for place in 0..row.operands.len() as u32 {
        let column: Vec<u64> = (0..rows).map(|row| edges[row / edges.len().pow(place) % edges.len()]).collect();
        ids.push(program.input(operand, &column));
    }
    let word = program.scalar(operand);
    let (result, leaves) = match row.family {
        Family::Comparison => (program.scalar(Scalar::Bool), 1),
        Family::Extended => (program.builder.type_struct([word, word]), 2),
        // Narrow enough for a dot product to overflow.
        Family::DotProduct | Family::Conversion => (program.scalar(Scalar::unsigned(8)), 1),
        _ => (word, 1),
    };
    let value = program.op(row.opcode, result, &ids);
    program.output(value, leaves);
    let results = program.try_run().unwrap_or_else(|error| panic!("{}: {error}", row.opcode));
    let is_poison = |index: &usize| results.at(*index).is_any();
    let mut defined = (0..rows * leaves).filter(|index| !results.undefined.contains_key(&((index / leaves) as u32)));
    (defined.any(|index| is_poison(&index)), !results.undefined.is_empty())
}

#[test]
fn each_integer_row_is_evaluated_and_has_just_the_hazards_that_it_lists() {
    for row in opcode::rows().iter().filter(|row| row.family.domain() == Domain::Integer) {
        let lists_poison = row.hazards.iter().any(|hazard| hazard.undefined_behaviour().is_none());
        assert_eq!(has_poison_and_undefined_behaviour(row), (lists_poison, row.may_be_undefined()), "{}", row.opcode);
    }
}
