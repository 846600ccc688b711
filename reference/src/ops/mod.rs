//! The instructions that touch neither memory nor control flow. The opcode table says which file has each.

mod addends;
mod composite;
mod contraction;
mod cts;
mod division;
mod environment;
pub(crate) mod estimate;
mod estimated;
mod exact;
mod float;
mod follow;
mod formula;
mod glsl;
mod inherited;
mod integer;
mod interval;
mod multiply_add;
mod packing;
mod polynomial;
mod precision;
mod reduction;
pub(crate) mod relaxed;
mod special;
mod subgroup;

pub(crate) use addends::Addends;
pub(crate) use contraction::Expression;
pub(crate) use exact::add as float_add;
pub(crate) use glsl::min_max as float_min_max;
pub(crate) use interval::Interval;
pub(crate) use multiply_add::multiply_add;
pub(crate) use subgroup::{Tangle, apply_across};

use crate::Error;
use crate::context::Context;
use crate::error::UNSURE_OPERAND;
use crate::lift::{Answer, Argument, Faults, lift};
use crate::value::{Leaf, Value};
use cts_gen_model::Allowed;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::opcode::{Domain, Opcode, Row};
use cts_gen_spirv::types::Type;
use cts_gen_spirv::{Module, id_operands};
use environment::Class;
use rspirv::dr::Instruction;
use spirv::{Decoration, Op, Word};

/// One instruction with its operands' values.
pub(crate) struct Operation<'a> {
    context: &'a Context<'a>,
    instruction: &'a Instruction,
    row: &'static Row,
    ids: Vec<Word>,
    operands: Vec<Vec<Argument>>,
    /// The type of each leaf of the result.
    result: Vec<Scalar>,
    /// What an operand that is not pinned down gives.
    unknown: Answer,
    faults: Faults,
    /// Of a float instruction, once it has run.
    class: Class,
}

/// The ids whose values an instruction takes.
pub(crate) fn value_operands(instruction: &Instruction) -> impl Iterator<Item = Word> + '_ {
    id_operands(instruction).skip(usize::from(instruction.class.opcode == Op::ExtInst))
}

/// Refuses an instruction by name.
pub(crate) fn unknown(module: &Module, instruction: &Instruction) -> Error {
    match (module.opcode(instruction), module.extended(instruction)) {
        (Opcode::Glsl(op), _) => Error::Unknown(format!("GLSL.std.450 {op:?}")),
        (_, Some((set, number))) => Error::Unknown(format!("instruction {number} of {set}")),
        (_, None) => Error::unknown(instruction),
    }
}

/// Evaluates `instruction`. `expression` is the multiply-add that it completes, if any.
pub(crate) fn apply(
    context: &Context,
    instruction: &Instruction,
    values: Vec<Value>,
    expression: Option<Expression>,
) -> Result<(Value, Faults), Error> {
    let mut operation = Operation::new(context, instruction, values)?;
    let row = operation.row;
    if row.may_be_undefined() {
        operation.forbid_poison();
    }
    let value = match row.family.domain() {
        Domain::Integer if operation.is_relaxed() => operation.at_every_width(),
        Domain::Integer => operation.integer(),
        // A cooperative matrix may be one of integers.
        Domain::Float if operation.opcode() == Op::MatrixTimesScalar && operation.result[0].is_integer() => {
            let mask = operation.result[0].mask();
            Some(operation.each(&|v| Ok(Allowed::Exact(v[0].wrapping_mul(v[1]) & mask))))
        }
        Domain::Float => operation.follow(expression),
        Domain::AnyType => operation.composite()?,
        Domain::Memory | Domain::Subgroup | Domain::CooperativeMatrix | Domain::Image | Domain::Derivative => None,
    };
    Ok((value.ok_or_else(|| unknown(context.module, instruction))?, operation.faults))
}

impl<'a> Operation<'a> {
    fn new(context: &'a Context<'a>, instruction: &'a Instruction, values: Vec<Value>) -> Result<Self, Error> {
        let refusal = || unknown(context.module, instruction);
        let ids: Vec<Word> = value_operands(instruction).collect();
        let mut operands = Vec::with_capacity(ids.len());
        for (id, value) in ids.iter().zip(values) {
            let leaves = value.into_iter().zip(context.scalars_of(*id)?);
            operands.push(leaves.map(|(leaf, scalar)| Argument { leaf, scalar }).collect());
        }
        let row = context.module.opcode(instruction).row().ok_or_else(refusal)?;
        let result = instruction.result_id.and_then(|id| context.scalars_of(id).ok()).ok_or_else(refusal)?;
        Ok(Self {
            context,
            instruction,
            row,
            ids,
            operands,
            result,
            unknown: Ok(Allowed::Any),
            faults: Vec::new(),
            class: Class::Arithmetic,
        })
    }

    fn opcode(&self) -> Op {
        self.instruction.class.opcode
    }

    fn is_decorated(&self, decoration: Decoration) -> bool {
        self.instruction.result_id.is_some_and(|id| self.context.module.decoration(id, decoration).is_some())
    }

    /// The scalar type of an operand, or of the result if there is no such operand.
    fn scalar(&self, operand: usize) -> Scalar {
        self.operands.get(operand).and_then(|leaves| leaves.first()).map_or(self.result[0], |first| first.scalar)
    }

    fn operand_type(&self, operand: usize) -> Result<&Type, Error> {
        self.context.type_of(self.ids[operand])
    }

    /// The number of rows of a matrix operand. A vector is one row.
    fn rows(&self, operand: usize) -> usize {
        let matrix = self.operand_type(operand).ok().and_then(Type::numeric).filter(|of| of.columns > 1);
        matrix.map_or(1, |matrix| matrix.components)
    }

    /// For an instruction where a bad operand is undefined behaviour: poison may be a bad one.
    fn forbid_poison(&mut self) {
        self.unknown = Err(UNSURE_OPERAND);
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
