//! What the precision tests of the Khronos CTS accept beyond Vulkan's rules, when an operand is a denormal. They take
//! it as any number from 0 to itself. No verdict rests on this: it only adds a note to a failure.

use super::Operation;
use super::exact::hull;
use crate::value::{Leaf, Value, lane_count};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Allowed, Column};
use cts_gen_spirv::opcode::{Family, Opcode};
use spirv::GlslStd450Op as Glsl;

impl Operation<'_> {
    pub(super) fn as_the_cts_takes_denormals(&self, value: Value) -> Value {
        if !matches!(self.row.family, Family::FloatArithmetic | Family::FloatFunction) {
            return value;
        }
        let widened = |(index, leaf): (usize, Leaf)| {
            let operands = self.components(index);
            let at = |lane: usize| match operands.iter().any(|one| has_denormal(&one.leaf.at(lane), one.scalar)) {
                true => self.for_any_denormal(&leaf.at(lane), self.result[index]),
                false => leaf.at(lane).into_owned(),
            };
            Leaf::from((0..lane_count([&leaf])).map(at).collect::<Column>())
        };
        value.into_iter().enumerate().map(widened).collect()
    }

    /// `results` are those for the denormal itself and for zero.
    fn for_any_denormal(&self, results: &Allowed, scalar: Scalar) -> Allowed {
        let is_frexp = matches!(self.row.opcode, Opcode::Glsl(Glsl::Frexp | Glsl::FrexpStruct));
        match scalar.format() {
            // Any significand below 1, with the operand's sign.
            Some(format) if is_frexp => {
                let below_one = ((format.max_exponent() as u64) << format.fraction_bits()) - 1;
                let is_negative = results.touches(format.sign_bit() + 1, u64::MAX);
                hull(format, &results.union(&Allowed::Exact(format.with_sign(below_one, is_negative))))
            }
            Some(format) => hull(format, results),
            None if is_frexp => Allowed::from_ranges([(0, 0), (scalar.sign_bit(), scalar.mask())]),
            None => results.clone(),
        }
    }
}

fn has_denormal(set: &Allowed, scalar: Scalar) -> bool {
    scalar.format().is_some_and(|format| {
        let (sign, largest) = (format.sign_bit(), format.min_normal() - 1);
        set.touches(1, largest) || set.touches(sign + 1, sign + largest)
    })
}
