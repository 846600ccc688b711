//! Programs that differ from a reduced one in one instruction. Those that still fail show what is beside the point.

use super::marks;
use crate::Program;
use crate::code::{self, Line};
use crate::reduce::edits;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::opcode::{self, Family, Opcode, Row};
use cts_gen_spirv::types::Numeric;

/// Opcodes of one group can stand in for each other.
fn group(row: &Row) -> Family {
    match row.family {
        Family::Bitwise | Family::Bound | Family::Sign | Family::Shift | Family::Division => Family::Arithmetic,
        Family::FloatFunction | Family::FloatFormula => Family::FloatArithmetic,
        own => own,
    }
}

/// Whether nearly every program has such instructions, so that "any of them" says nothing.
pub fn is_ordinary(line: &Line) -> bool {
    use Family::{Arithmetic, Comparison, Composite, Conversion, FloatArithmetic, FloatConversion, Logical};
    let groups = [Arithmetic, Comparison, Composite, Conversion, FloatArithmetic, FloatConversion, Logical];
    line.row().is_some_and(|row| groups.contains(&group(row)))
}

fn instruction(result: &str, of: &str, opcode: Opcode, operands: &[&str]) -> Line {
    match opcode {
        Opcode::Glsl(_) => Line::new(result, "OpExtInst", &[&[of, "%glsl", opcode.name()], operands].concat()),
        Opcode::Core(_) => Line::new(result, &opcode.to_string(), &[&[of], operands].concat()),
    }
}

/// With another opcode at `at`: on the same operands, or on just one of them. Each comes with its family.
pub fn with_stand_ins(program: &Program, at: usize) -> Vec<(String, Program)> {
    let line = &program.code[at];
    let Some(own) = line.row().filter(|own| own.family != Family::Composite && !line.is("OpSpecConstantOp")) else {
        return Vec::new();
    };
    let operands: Vec<&str> =
        line.operands.iter().map(String::as_str).skip(if line.is("OpExtInst") { 3 } else { 1 }).collect();
    let mut lines = Vec::new();
    for row in opcode::rows().iter().filter(|row| group(row) == group(own) && row.hazards.is_empty()) {
        let with = |operands: &[&str]| instruction(&line.result, line.operand(0), row.opcode, operands);
        if row.operands.len() == own.operands.len() {
            lines.push(with(&operands));
        } else if row.operands.len() == 1 && group(row) == Family::Arithmetic {
            lines.extend(operands.iter().filter(|id| code::constant_named(id).is_none()).map(|id| with(&[id])));
        }
    }
    lines.retain(|new| marks::family(new) != marks::family(line));
    let variant = |new: Line| {
        let (family, mut changed) = (marks::family(&new).to_owned(), program.clone());
        changed.code[at] = new;
        (family, changed)
    };
    lines.into_iter().map(variant).collect()
}

/// The id of the instruction that [`with_users`] adds.
pub const USER: &str = "%user";

/// With the integer at `at` used by one other instruction, whose result is the only output. Each comes with the name of
/// that instruction.
pub fn with_users(program: &Program, at: usize) -> Vec<(&'static str, Program)> {
    let line = &program.code[at];
    let Some(kind) = line.value_type().filter(|kind| kind.scalar.is_integer()) else { return Vec::new() };
    let other = if kind.scalar.width() == 32 { Scalar::U64 } else { Scalar::U32 };
    let [of, other, truth] =
        [kind.scalar, other, Scalar::Bool].map(|scalar| format!("%{}", Numeric { scalar, ..kind }));
    let (x, zero, one) = (&*line.result, format!("{of}_0"), format!("{of}_1"));
    let users = [
        ("SConvert", &other, vec![x]),
        ("SLessThan", &truth, vec![x, &zero]),
        ("UGreaterThan", &truth, vec![x, &one]),
        ("ShiftRightArithmetic", &of, vec![x, &one]),
        ("SMin", &of, vec![x, &one]),
        ("IAdd", &of, vec![x, &one]),
        ("Not", &of, vec![x]),
    ];
    let variant = |(name, of, operands): (&'static str, &String, Vec<&str>)| {
        let mut changed = program.clone();
        changed.code.insert(at + 1, instruction(USER, of, Opcode::named(name)?, &operands));
        Some((name, edits::observing(changed, at + 1)?))
    };
    users.into_iter().filter_map(variant).collect()
}
