//! The opcode table agrees with itself and with Khronos' grammar.

use cts_gen_spirv::opcode::{Opcode, rows};
use rspirv::grammar::{GLSL_STD_450_INSTRUCTION_TABLE, INSTRUCTION_TABLE, OperandKind, OperandQuantifier};

#[test]
fn each_opcode_has_one_row_and_a_name_of_its_own() {
    for row in rows() {
        assert!(std::ptr::eq(row, row.opcode.row().unwrap()), "{} has two rows", row.opcode);
        assert_eq!(Opcode::named(row.opcode.name()), Some(row.opcode));
    }
}

#[test]
fn a_row_has_a_role_for_each_id_operand_of_the_grammar() {
    for row in rows() {
        let operands = match row.opcode {
            Opcode::Core(opcode) => INSTRUCTION_TABLE.get(opcode).operands,
            Opcode::Glsl(opcode) => GLSL_STD_450_INSTRUCTION_TABLE.lookup_opcode(opcode as u32).unwrap().operands,
        };
        let is_id = |kind| matches!(kind, OperandKind::IdRef | OperandKind::IdScope | OperandKind::IdMemorySemantics);
        let ids = operands.iter().filter(|operand| is_id(operand.kind));
        let count: usize = ids.map(|id| if id.quantifier == OperandQuantifier::ZeroOrMore { 2 } else { 1 }).sum();
        assert_eq!(row.operands.len(), count, "{}", row.opcode);
    }
}

/// The audit swaps the opcode and keeps the operands.
#[test]
fn an_opcode_is_confused_only_with_others_of_its_set_and_operands_and_with_each_once() {
    for row in rows() {
        for (place, (_, other)) in row.confusions.iter().enumerate() {
            let pair = format!("{} and {other}", row.opcode);
            assert_eq!(std::mem::discriminant(other), std::mem::discriminant(&row.opcode), "{pair}");
            assert_eq!(other.row().unwrap().operands, row.operands, "{pair}");
            assert!(*other != row.opcode && row.confusions[..place].iter().all(|(_, seen)| seen != other), "{pair}");
        }
    }
}
