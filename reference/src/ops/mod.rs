//! The instructions that touch neither memory nor control flow.

mod composite;
mod contraction;
mod controls;
mod float;
mod formula;
mod glsl;
mod inherited;
mod integer;
mod packing;
mod spec_check;

pub(crate) use contraction::{Expression, Shape};
pub(crate) use controls::{Env, FloatControls};
pub(crate) use float::add as float_add;
pub(crate) use glsl::min_max as float_min_max;
pub(crate) use spec_check::check_spec_constant_op;

use crate::lift::{Answer, Argument, Faults, lift};
use crate::module::id_operands;
use crate::types::Kind;
use crate::value::{Leaf, Value};
use crate::{Error, Shader};
use cts_gen_model::{Allowed, Scalar};
use rspirv::dr::{Instruction, Operand};
use spirv::{Decoration, GlslStd450Op, Op, Word};

/// One instruction with its operands' values.
pub(crate) struct Operation<'a> {
    shader: &'a Shader<'a>,
    instruction: &'a Instruction,
    ids: Vec<Word>,
    operands: Vec<Vec<Argument>>,
    /// The type of each leaf of the result.
    result: Vec<Scalar>,
    /// What an operand that is not pinned down gives.
    unknown: Answer,
    faults: Faults,
}

/// The ids whose values an instruction takes.
pub(crate) fn value_operands(instruction: &Instruction) -> impl Iterator<Item = Word> + '_ {
    id_operands(instruction).skip(usize::from(instruction.class.opcode == Op::ExtInst))
}

/// The name of an extended instruction's set, and its number there.
pub(crate) fn extended<'m>(shader: &Shader<'m>, instruction: &Instruction) -> Option<(&'m str, u32)> {
    let [Operand::IdRef(set), Operand::LiteralExtInstInteger(number), ..] = instruction.operands[..] else {
        return None;
    };
    let import = shader.module.ir.ext_inst_imports.iter().find(|import| import.result_id == Some(set))?;
    Some((import.operands[0].unwrap_literal_string(), number))
}

/// The GLSL.std.450 instruction that `instruction` is, if it is one.
pub(crate) fn glsl_op(shader: &Shader, instruction: &Instruction) -> Option<GlslStd450Op> {
    let (set, number) = extended(shader, instruction)?;
    GlslStd450Op::from_u32(number).filter(|_| set == "GLSL.std.450")
}

/// Refuses an instruction by name.
pub(crate) fn unknown(shader: &Shader, instruction: &Instruction) -> Error {
    match (glsl_op(shader, instruction), extended(shader, instruction)) {
        (Some(op), _) => Error::Unknown(format!("GLSL.std.450 {op:?}")),
        (None, Some((set, number))) => Error::Unknown(format!("instruction {number} of {set}")),
        (None, None) => Error::unknown(instruction),
    }
}

/// Evaluates `instruction`. `expression` is the arithmetic that it may be combined with.
pub(crate) fn apply(
    shader: &Shader,
    instruction: &Instruction,
    values: Vec<Value>,
    expression: Option<Expression>,
) -> Result<(Value, Faults), Error> {
    let ids: Vec<Word> = value_operands(instruction).collect();
    let mut operands = Vec::with_capacity(ids.len());
    for (id, value) in ids.iter().zip(values) {
        let scalars = shader.types.scalars(shader.module.type_of(*id).unwrap_or(0))?;
        operands.push(value.into_iter().zip(scalars).map(|(leaf, scalar)| Argument { leaf, scalar }).collect());
    }
    let result = instruction.result_type.and_then(|id| shader.types.scalars(id).ok());
    let result = result.ok_or_else(|| unknown(shader, instruction))?;
    let mut operation =
        Operation { shader, instruction, ids, operands, result, unknown: Ok(Allowed::Any), faults: Vec::new() };
    let value = match glsl_op(shader, instruction) {
        Some(op) => operation.glsl(op),
        None => operation.composite()?.or_else(|| operation.integer()).or_else(|| operation.float(expression)),
    };
    Ok((value.ok_or_else(|| unknown(shader, instruction))?, operation.faults))
}

impl Operation<'_> {
    fn opcode(&self) -> Op {
        self.instruction.class.opcode
    }

    fn is_decorated(&self, decoration: Decoration) -> bool {
        self.instruction.result_id.is_some_and(|id| self.shader.module.decoration(id, decoration).is_some())
    }

    /// The scalar type of an operand, or of the result if there is no such operand.
    fn scalar(&self, operand: usize) -> Scalar {
        self.operands.get(operand).and_then(|leaves| leaves.first()).map_or(self.result[0], |first| first.scalar)
    }

    fn operand_type(&self, operand: usize) -> Word {
        self.shader.module.type_of(self.ids[operand]).unwrap_or(0)
    }

    /// The number of rows of a matrix operand.
    fn rows(&self, operand: usize) -> usize {
        match self.shader.types.kind(self.operand_type(operand)) {
            Ok(Kind::Matrix { count, .. }) => self.operands[operand].len() / count,
            _ => 1,
        }
    }

    /// For an instruction where a bad operand is undefined behaviour: poison may be a bad one.
    fn forbid_poison(&mut self) {
        self.unknown = Err("has an operand that is poison or not pinned down");
    }

    fn lift(&mut self, arguments: &[Argument], kernel: &dyn Fn(&[u64]) -> Answer) -> Leaf {
        lift(arguments, &self.unknown, &mut self.faults, kernel)
    }

    /// Component `index` of each operand. A scalar operand serves every component.
    fn components(&self, index: usize) -> Vec<Argument> {
        self.operands.iter().map(|leaves| leaves[index % leaves.len()].clone()).collect()
    }

    /// Works component by component. The kernel is told which member of a struct result to give.
    fn each_member(&mut self, kernel: &dyn Fn(&[u64], usize) -> Answer) -> Value {
        let width = self.operands[0].len();
        (0..self.result.len())
            .map(|index| self.lift(&self.components(index), &|bits| kernel(bits, index / width)))
            .collect()
    }

    fn each(&mut self, kernel: &dyn Fn(&[u64]) -> Answer) -> Value {
        (0..self.result.len()).map(|index| self.lift(&self.components(index), kernel)).collect()
    }

    /// Gives the kernel all leaves of all operands, and the index of the result's leaf.
    fn whole(&mut self, kernel: &dyn Fn(&[u64], usize) -> Answer) -> Value {
        let arguments = self.operands.concat();
        (0..self.result.len()).map(|index| self.lift(&arguments, &|bits| kernel(bits, index))).collect()
    }
}
