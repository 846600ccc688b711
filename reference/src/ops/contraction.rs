//! A product and the sum that takes it, which a compiler may fuse (Vulkan, "Evaluation of Expressions").

use super::Operation;
use super::environment::Class;
use super::exact::{add, hull};
use crate::lift::Argument;
use crate::value::Value;
use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;
use spirv::Op;

/// a * b + c on given values, where fusing is the only rewriting.
pub(crate) struct Expression {
    /// Each of a, b and c, and whether it is negated.
    pub inputs: [(Value, bool); 3],
}

impl Operation<'_> {
    /// Under `AllowContract`, a rounding "may be eliminated or may preserve higher bit-depth". So the product may be
    /// anywhere between its two neighbours.
    pub(super) fn contracted(&mut self, format: FloatFormat, expression: Expression) -> Value {
        let (env, scalar) = (self.env().simplifiable().by_the_specification(), Scalar::Float(format));
        let signs = expression.inputs.each_ref().map(|(_, negated)| format.with_sign(0, *negated));
        // The instruction's own two operands give the unfused result.
        self.operands.iter_mut().flatten().for_each(|one| one.leaf = one.leaf.clone().into_given());
        for (input, _) in expression.inputs {
            self.operands.push(input.into_iter().map(|leaf| Argument { leaf, scalar }).collect());
        }
        let subtracts = format.with_sign(0, self.opcode() == Op::FSub);
        // A sum that is first rounded to a wider type may end on either neighbour, whatever the mode.
        let mut any_rounding = env;
        any_rounding.rounding = None;
        self.in_env(env, Class::Arithmetic, |operation| {
            operation.each(&|v| {
                let [a, b, c] = [0, 1, 2].map(|index| v[2 + index] ^ signs[index]);
                let (inner, outer) = format.neighbours(format.real(a).times(format.real(b)));
                let ends = add(&any_rounding, format, inner, c).union(&add(&any_rounding, format, outer, c));
                Ok(hull(format, &ends).union(&add(&env, format, v[0], v[1] ^ subtracts)))
            })
        })
    }
}
