//! One entry point of a module, ready to be run on any inputs.

use crate::context::Context;
use crate::execution::{Bound, Buffer, Execution, Results};
use crate::machine::{self, Evaluation, Invocations};
use crate::value::{Leaf, Value};
use crate::{Error, Undefined, draw, ops};
use cts_gen_model::pipeline::Specialization;
use cts_gen_model::{Allowed, Environment};
use cts_gen_spirv::types::Type;
use cts_gen_spirv::{EntryPoint, Module, Shader, id_operands};
use rspirv::dr::Instruction;
use spirv::{BuiltIn, Op, Word};

pub struct Evaluator<'m> {
    pub(crate) context: Context<'m>,
    undefined_constant: Option<Undefined>,
    /// The other stages of its pipeline.
    others: Vec<Context<'m>>,
}

impl<'m> Evaluator<'m> {
    pub fn new(
        module: &'m Module,
        entry: EntryPoint,
        specialization: &[Specialization],
        environment: &Environment,
    ) -> Result<Self, Error> {
        let shader = Shader::new(module, entry, specialization, environment)?;
        let mut evaluator =
            Self { context: Context::new(shader, environment.clone())?, undefined_constant: None, others: Vec::new() };
        for global in &module.ir.types_global_values {
            let Some(id) = global.result_id.filter(|_| !global.class.opcode.is_type()) else { continue };
            match evaluator.constant(id, global) {
                Ok(value) => {
                    let value = ops::relaxed::result(&evaluator.context, id, value);
                    evaluator.context.constants.insert(id, value);
                }
                // What is unknown is refused only where it is used.
                Err(Error::Unknown(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(evaluator)
    }

    /// With the other stages of its pipeline, which a draw runs in turn.
    pub fn among(mut self, others: Vec<Self>) -> Self {
        self.others = others.into_iter().map(|other| other.context).collect();
        self
    }

    pub fn shader(&self) -> &Shader<'m> {
        &self.context.shader
    }

    /// Undefined behaviour in an `OpSpecConstantOp`, which no choice of inputs avoids.
    pub fn undefined_constant(&self) -> Option<Undefined> {
        self.undefined_constant
    }

    /// The bits of a scalar constant of any type, if they are exact.
    pub(crate) fn number(&self, id: Word) -> Option<u64> {
        self.context.constants.get(&id)?.first()?.bits_at(0)
    }

    /// Runs the entry point. `buffers` holds the values of each resource, by variable.
    pub fn evaluate(&self, invocations: Invocations, buffers: Vec<(Word, Vec<u64>)>) -> Result<Evaluation, Error> {
        let (execution, variables) = self.by_variable(invocations, buffers)?;
        Ok(self.execute(&execution)?.by_variable(variables))
    }

    /// Runs the entry point on buffers that are bound as a pipeline binds them.
    pub fn execute(&self, execution: &Execution) -> Result<Results, Error> {
        if let Some(graphics) = &execution.graphics {
            return draw::run(&self.others.iter().chain([&self.context]).collect::<Vec<_>>(), execution, graphics);
        }
        let finished = machine::run(&self.context, execution, None)?;
        match finished.decisive {
            Some(BuiltIn::FragCoord) => {
                Err(Error::Unknown("the built-in FragCoord of a point: the case needs `draw`".into()))
            }
            Some(built_in) => Err(Error::Unknown(format!("the built-in {built_in:?}"))),
            None => Ok(finished.results),
        }
    }

    /// Gives each variable a buffer of its own. Also gives the variables.
    pub(crate) fn by_variable(
        &self,
        invocations: Invocations,
        buffers: Vec<(Word, Vec<u64>)>,
    ) -> Result<(Execution, Vec<Word>), Error> {
        let (resources, variables) = (self.shader().resources(), buffers.iter().map(|(id, _)| *id).collect());
        let buffer = |(id, values): (Word, Vec<u64>)| {
            let block = self.context.pointee(id).ok().filter(|block| values.len() >= block.leaves());
            let short = || Error::Invalid(format!("{} values do not fill the buffer %{id}", values.len()));
            let layout = block.and_then(Type::layout).ok_or_else(short)?;
            let size = layout.size(layout.length_for(values.len()));
            let is_written = resources.iter().any(|resource| resource.id == id && resource.written);
            let (name, bound) = (format!("%{id}"), Bound::Variable(id));
            Ok(Buffer { name, layout, values, size, range: size, bound, address: None, is_written, picture: None })
        };
        let buffers = buffers.into_iter().map(buffer).collect::<Result<_, Error>>()?;
        Ok((Execution::new(invocations, buffers), variables))
    }

    fn constant(&mut self, id: Word, global: &Instruction) -> Result<Value, Error> {
        let context = &self.context;
        let of = context.type_of(id)?;
        let operands = || -> Result<Vec<Value>, Error> {
            let known =
                |id| context.constants.get(&id).cloned().ok_or_else(|| Error::Unknown(format!("the constant %{id}")));
            id_operands(global).map(known).collect()
        };
        Ok(match global.class.opcode {
            Op::ConstantTrue
            | Op::ConstantFalse
            | Op::Constant
            | Op::SpecConstantTrue
            | Op::SpecConstantFalse
            | Op::SpecConstant => vec![Leaf::exact(context.shader.number(id).ok_or_else(|| Error::unknown(global))?)],
            Op::ConstantNull => vec![Leaf::exact(0); of.leaves()],
            Op::ConstantComposite | Op::SpecConstantComposite => {
                // One constituent fills a cooperative matrix.
                operands()?.concat().into_iter().cycle().take(of.leaves()).collect()
            }
            Op::Undef => vec![Leaf::uniform(Allowed::Any); of.leaves()],
            _ if context.module.opcode(global).row().is_some_and(|row| row.in_spec_constant_op) => {
                let (value, faults) = ops::apply(context, global, operands()?, None)?;
                let undefined = faults.first().map(|(_, cause)| Undefined::at(global, cause));
                self.undefined_constant = self.undefined_constant.or(undefined);
                // It is a constant before any instruction sees it.
                value.into_iter().map(Leaf::into_given).collect()
            }
            _ => return Err(Error::unknown(global)),
        })
    }
}
