//! Type rules for `OpSpecConstantOp`, which the bundled validator does not check.

use crate::Error;
use crate::module::{Module, id_operands, literal};
use crate::opcode::{Family, Row};
use crate::types::{Numeric, Type};
use cts_gen_model::Version;
use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;
use rspirv::dr::Instruction;
use spirv::{Op, Word};
use std::collections::HashMap;

const UNDEFINED_COMPONENT: usize = 0xffff_ffff;

/// Whether a rule holds, and the rule.
type Ruling = (bool, &'static str);

/// Any other global passes, and so does an operation on types that have no model here.
pub(super) fn check(module: &Module, types: &HashMap<Word, Type>, global: &Instruction) -> Result<(), Error> {
    let Some(row) = module.opcode(global).row().filter(|row| row.in_spec_constant_op) else { return Ok(()) };
    let type_of = |id: Option<Word>| types.get(&id?);
    let operands: Option<Vec<&Type>> = id_operands(global).map(|id| type_of(module.type_of(id))).collect();
    let (holds, rule) = match (type_of(global.result_type), operands) {
        (Some(result), Some(operands)) if operands.len() == row.operands.len() => {
            if result.has_opaque() || operands.iter().any(|operand| operand.has_opaque()) {
                return Ok(());
            }
            let literals = global.operands.iter().filter_map(literal).map(|number| number as usize).collect();
            Typing { result, operands, literals }.ruling(row, global.class.opcode, module.version)
        }
        _ => (false, "each operand is a value"),
    };
    if holds {
        return Ok(());
    }
    let (name, id) = (global.class.opname, global.result_id.unwrap_or(0));
    Err(Error::Invalid(format!("OpSpecConstantOp {name} at %{id} is mistyped: {rule}")))
}

struct Typing<'a> {
    result: &'a Type,
    operands: Vec<&'a Type>,
    literals: Vec<usize>,
}

impl Typing<'_> {
    fn ruling(&self, row: &Row, opcode: Op, version: Version) -> Ruling {
        match (row.family, opcode) {
            (Family::Division, _) if !row.is_signed() => (
                self.vectors(|result, a, b| is_unsigned(result) && result == a && result == b),
                "operands and result are of one unsigned type",
            ),
            (Family::Arithmetic | Family::Division | Family::Bitwise, _) => (
                self.vectors(|result, a, b| are_like_integers(result, a) && are_like_integers(result, b)),
                "operands and result are integers of one width and size",
            ),
            (Family::Shift, _) => (
                self.vectors(|result, base, count| {
                    are_like_integers(result, base) && count.scalar.is_integer() && count.components == base.components
                }),
                "base and result are integers of one width, and all of one size",
            ),
            (Family::Conversion, _) if row.is_signed() => (
                self.vectors(|result, a, _| result.scalar.is_integer() && a.scalar.is_integer() && resizes(a, result)),
                "it changes the width of integers",
            ),
            (Family::Conversion, _) => (
                self.vectors(|result, a, _| is_unsigned(result) && a.scalar.is_integer() && resizes(a, result)),
                "it changes the width of integers, to an unsigned type",
            ),
            (Family::Logical, _) => (
                self.vectors(|result, a, b| result.scalar == Scalar::Bool && result == a && result == b),
                "operands and result are of one bool type",
            ),
            (Family::Comparison, _) => (
                self.vectors(|result, a, b| {
                    result == Numeric::vector(Scalar::Bool, a.components) && are_like_integers(a, b)
                }),
                "it compares integers of one width to a bool of their size",
            ),
            (_, Op::FConvert) => (
                self.vectors(|result, a, _| {
                    is_float(result) && is_float(a) && a.components == result.components && a != result
                }),
                "it changes the format of floats",
            ),
            (_, Op::QuantizeToF16) => (
                self.vectors(|result, a, _| result.scalar == Scalar::Float(FloatFormat::F32) && result == a),
                "operand and result are 32-bit floats",
            ),
            (_, Op::Select) => (self.selects(version), "a bool of the result's size chooses between two of its type"),
            (_, Op::VectorShuffle) => (
                self.vectors(|result, a, b| self.shuffles(result, a, b)),
                "it picks each component of the result from two vectors of that component type",
            ),
            (_, Op::CompositeExtract) => {
                (self.leads_to(self.operands[0], self.result), "the indices lead to a part of the result's type")
            }
            (_, Op::CompositeInsert) => (
                self.leads_to(self.operands[1], self.operands[0]) && self.operands[1] == self.result,
                "the indices lead to a part of the object's type",
            ),
            _ => (false, "no rule is known for it"),
        }
    }

    /// Whether the result, the first operand and the last are scalars or vectors, of which `holds` is true.
    fn vectors(&self, holds: impl Fn(Numeric, Numeric, Numeric) -> bool) -> bool {
        match [self.result, self.operands[0], self.operands[self.operands.len() - 1]].map(vector) {
            [Some(result), Some(first), Some(last)] => holds(result, first, last),
            _ => false,
        }
    }

    fn selects(&self, version: Version) -> bool {
        let Some(condition) = vector(self.operands[0]).filter(|of| of.scalar == Scalar::Bool) else { return false };
        // Before SPIR-V 1.4 a scalar condition selects only scalars.
        let selects_whole = condition.components == 1 && version >= Version(1, 4);
        let selects_each = vector(self.result).is_some_and(|result| result.components == condition.components);
        (selects_whole || selects_each) && self.operands[1..] == [self.result; 2]
    }

    fn shuffles(&self, result: Numeric, a: Numeric, b: Numeric) -> bool {
        let is_component = |index: &usize| *index < a.components + b.components || *index == UNDEFINED_COMPONENT;
        [result, a, b].iter().all(|one| one.components > 1 && one.scalar == result.scalar)
            && self.literals.len() == result.components
            && self.literals.iter().all(is_component)
    }

    fn leads_to(&self, whole: &Type, part: &Type) -> bool {
        let reached = self.literals.iter().try_fold(whole.clone(), |outer, index| Some(outer.part(*index)?.0));
        reached.as_ref() == Some(part)
    }
}

/// A scalar or a vector.
fn vector(of: &Type) -> Option<Numeric> {
    of.numeric().filter(|numeric| numeric.columns == 1)
}

fn is_unsigned(of: Numeric) -> bool {
    matches!(of.scalar, Scalar::Int { signed: false, .. })
}

fn is_float(of: Numeric) -> bool {
    of.scalar.format().is_some()
}

fn are_like_integers(one: Numeric, other: Numeric) -> bool {
    let are_integers = one.scalar.is_integer() && other.scalar.is_integer();
    are_integers && one.components == other.components && one.scalar.width() == other.scalar.width()
}

fn resizes(from: Numeric, to: Numeric) -> bool {
    from.components == to.components && from.scalar.width() != to.scalar.width()
}
