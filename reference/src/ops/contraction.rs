//! Additions and multiplications that a compiler may combine with the ones that feed them
//! (Vulkan, "Evaluation of Expressions").

use super::Operation;
use super::environment::Class;
use super::exact::{add, hull};
use super::formula::Formula;
use super::polynomial::Polynomial;
use crate::lift::Argument;
use crate::value::{Origin, Value};
use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;
use spirv::Op;

pub(crate) enum Term {
    /// An index into [`Expression::inputs`].
    Input(usize),
    Negation(Box<Term>),
    Sum(Box<[Term; 2]>),
    Product(Box<[Term; 2]>),
}

/// An instruction together with all the arithmetic that it may be combined with.
pub(crate) struct Expression {
    pub root: Term,
    /// One for each distinct id.
    pub inputs: Vec<Value>,
}

/// An input's index, and whether it is negated.
type Signed = (usize, bool);

impl Term {
    fn without_negations(&self) -> (&Self, bool) {
        match self {
            Self::Negation(inner) => {
                let (term, negated) = inner.without_negations();
                (term, !negated)
            }
            _ => (self, false),
        }
    }

    fn signed_input(&self) -> Option<Signed> {
        match self.without_negations() {
            (Self::Input(index), negated) => Some((*index, negated)),
            _ => None,
        }
    }

    /// The a, b and c of a * b + c, where fusing is the only rewriting: a * b + a also factors.
    fn multiply_add(&self) -> Option<[Signed; 3]> {
        let Self::Sum(terms) = self else { return None };
        (0..2).find_map(|side| {
            let (Self::Product(factors), negated) = terms[side].without_negations() else { return None };
            let (a, b, c) = (factors[0].signed_input()?, factors[1].signed_input()?, terms[1 - side].signed_input()?);
            (c.0 != a.0 && c.0 != b.0).then_some([(a.0, a.1 != negated), b, c])
        })
    }

    fn polynomial(&self, inputs: &[Formula]) -> Polynomial {
        match self {
            Self::Input(index) => inputs[*index].into(),
            Self::Negation(inner) => -inner.polynomial(inputs),
            Self::Sum(terms) => terms[0].polynomial(inputs) + terms[1].polynomial(inputs),
            Self::Product(factors) => factors[0].polynomial(inputs) * factors[1].polynomial(inputs),
        }
    }
}

impl Operation<'_> {
    /// Under `AllowContract`, a rounding "may be eliminated or may preserve higher bit-depth". So the product in
    /// a * b + c may be anywhere between its two neighbours. Anything else is bounded as a polynomial.
    pub(super) fn contracted(&mut self, format: FloatFormat, expression: Expression) -> Value {
        let (env, scalar) = (self.env().simplifiable().by_the_specification(), Scalar::Float(format));
        let arguments = |input: Value| input.into_iter().map(|leaf| Argument { leaf, scalar }).collect();
        let inputs = expression.inputs.into_iter().map(arguments);
        let Some(terms) = expression.root.multiply_add() else {
            self.operands = inputs.collect();
            return self
                .by_formula(env, &Self::components, &|v, _| Formula::from(expression.root.polynomial(v)).reached());
        };
        // The instruction's own two operands give the unfused result.
        self.operands.iter_mut().flatten().for_each(|one| one.leaf.origin = Origin::Given);
        self.operands.extend(inputs);
        let subtracts = format.with_sign(0, self.opcode() == Op::FSub);
        // A sum that is first rounded to a wider type may end on either neighbour, whatever the mode.
        let mut any_rounding = env;
        any_rounding.rounding = None;
        self.in_env(env, Class::Arithmetic, |operation| {
            operation.each(&|v| {
                let [a, b, c] = terms.map(|(index, negated)| v[2 + index] ^ format.with_sign(0, negated));
                let (inner, outer) = format.neighbours(format.real(a).times(format.real(b)));
                let ends = add(&any_rounding, format, inner, c).union(&add(&any_rounding, format, outer, c));
                Ok(hull(format, &ends).union(&add(&env, format, v[0], v[1] ^ subtracts)))
            })
        })
    }
}
