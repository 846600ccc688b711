//! Integer and logical instructions. The opcode decides signedness, never the operand's type.

use super::Operation;
use crate::error::cause_of;
use crate::lift::Answer;
use crate::value::Value;
use cts_gen_model::Allowed;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::opcode::{Hazard, Opcode};
use spirv::{Decoration, GlslStd450Op as Glsl, Op};

const POISON: Answer = Ok(Allowed::Any);

fn range(scalar: Scalar, signed: bool) -> std::ops::RangeInclusive<i128> {
    let half = i128::from(scalar.sign_bit());
    if signed { -half..=half - 1 } else { 0..=scalar.mask().into() }
}

fn extend(scalar: Scalar, bits: u64, signed: bool) -> i128 {
    if signed { scalar.sign_extend(bits).into() } else { bits.into() }
}

impl Operation<'_> {
    pub(super) fn integer(&mut self) -> Option<Value> {
        if let Opcode::Glsl(op) = self.row.opcode {
            return self.glsl_integer(op);
        }
        let (from, to) = (self.scalar(0), self.result[0]);
        let width = u64::from(from.width());
        let signed = move |bits: u64| from.sign_extend(bits);
        let exact = move |bits: u64| Ok(Allowed::Exact(bits & to.mask()));
        let truth = |holds: bool| Ok(Allowed::Exact(holds.into()));
        let shifted = |count: u64, shift: &dyn Fn() -> u64| if count < width { exact(shift()) } else { POISON };
        Some(match self.opcode() {
            Op::IAdd => self.wrapping(&|a, b| a.wrapping_add(b)),
            Op::ISub => self.wrapping(&|a, b| a.wrapping_sub(b)),
            Op::IMul => self.wrapping(&|a, b| a.wrapping_mul(b)),
            Op::SNegate => self.wrapping(&|a, _| -a),
            Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod => self.divide(),
            Op::ShiftLeftLogical => self.shift_left(),
            Op::ShiftRightLogical => self.each(&|v| shifted(v[1], &|| v[0] >> v[1])),
            Op::ShiftRightArithmetic => self.each(&|v| shifted(v[1], &|| (signed(v[0]) >> v[1]) as u64)),
            Op::BitwiseOr | Op::LogicalOr => self.each(&|v| exact(v[0] | v[1])),
            Op::BitwiseAnd | Op::LogicalAnd => self.each(&|v| exact(v[0] & v[1])),
            Op::BitwiseXor => self.each(&|v| exact(v[0] ^ v[1])),
            Op::Not | Op::LogicalNot => self.each(&|v| exact(!v[0])),
            Op::Any => self.whole(&|v, _| truth(v.contains(&1))),
            Op::All => self.whole(&|v, _| truth(!v.contains(&0))),
            Op::BitReverse => self.each(&|v| exact(v[0].reverse_bits() >> (64 - width))),
            Op::BitCount => self.each(&|v| exact(v[0].count_ones().into())),
            Op::BitFieldInsert => self.each(&|v| match field_mask(v[2], v[3], width) {
                Some(mask) => exact(v[0] & !mask | v[1].unbounded_shl(v[2] as u32) & mask),
                None => POISON,
            }),
            opcode @ (Op::BitFieldUExtract | Op::BitFieldSExtract) => {
                self.each(&|v| match field_mask(v[1], v[2], width) {
                    Some(0) => exact(0),
                    Some(mask) if opcode == Op::BitFieldUExtract => exact((v[0] & mask) >> v[1]),
                    Some(mask) => exact(((v[0] << mask.leading_zeros()) as i64 >> (64 - v[2])) as u64),
                    None => POISON,
                })
            }
            Op::IEqual | Op::LogicalEqual => self.each(&|v| truth(v[0] == v[1])),
            Op::INotEqual | Op::LogicalNotEqual => self.each(&|v| truth(v[0] != v[1])),
            Op::ULessThan => self.each(&|v| truth(v[0] < v[1])),
            Op::ULessThanEqual => self.each(&|v| truth(v[0] <= v[1])),
            Op::UGreaterThan => self.each(&|v| truth(v[0] > v[1])),
            Op::UGreaterThanEqual => self.each(&|v| truth(v[0] >= v[1])),
            Op::SLessThan => self.each(&|v| truth(signed(v[0]) < signed(v[1]))),
            Op::SLessThanEqual => self.each(&|v| truth(signed(v[0]) <= signed(v[1]))),
            Op::SGreaterThan => self.each(&|v| truth(signed(v[0]) > signed(v[1]))),
            Op::SGreaterThanEqual => self.each(&|v| truth(signed(v[0]) >= signed(v[1]))),
            Op::UConvert => self.each(&|v| exact(v[0])),
            Op::SConvert => self.each(&|v| exact(signed(v[0]) as u64)),
            Op::IAddCarry => self.double_width(false, &|a, b| a + b),
            Op::UMulExtended => self.double_width(false, &|a, b| a.wrapping_mul(b)),
            Op::SMulExtended => self.double_width(true, &|a, b| a * b),
            Op::ISubBorrow => self.each_member(&|v, member| {
                if member == 0 { exact(v[0].wrapping_sub(v[1])) } else { truth(v[0] < v[1]) }
            }),
            Op::SDot | Op::SDotAccSat => self.dot([true, true]),
            Op::UDot | Op::UDotAccSat => self.dot([false, false]),
            Op::SUDot | Op::SUDotAccSat => self.dot([true, false]),
            _ => return None,
        })
    }

    fn glsl_integer(&mut self, op: Glsl) -> Option<Value> {
        let (from, to) = (self.scalar(0), self.result[0]);
        let signed = self.row.is_signed();
        let number = move |bits: u64| extend(from, bits, signed);
        let exact = move |value: i128| Ok(Allowed::Exact(value as u64 & to.mask()));
        let top_bit = move |value: i128| exact(value.checked_ilog2().map_or(-1, i128::from));
        let of_minimum =
            if self.is_decorated(Decoration::NoSignedWrap) { Err("wraps under NoSignedWrap") } else { POISON };
        Some(match op {
            // GLSL.std.450 does not say that the absolute value of the minimum wraps.
            Glsl::SAbs => {
                self.each(&|v| if v[0] == from.sign_bit() { of_minimum.clone() } else { exact(number(v[0]).abs()) })
            }
            Glsl::SSign => self.each(&|v| exact(number(v[0]).signum())),
            Glsl::UMin | Glsl::SMin => self.each(&|v| exact(number(v[0]).min(number(v[1])))),
            Glsl::UMax | Glsl::SMax => self.each(&|v| exact(number(v[0]).max(number(v[1])))),
            Glsl::UClamp | Glsl::SClamp => self.each(&|v| match (number(v[1]), number(v[2])) {
                (low, high) if low <= high => exact(number(v[0]).clamp(low, high)),
                _ => POISON,
            }),
            Glsl::FindILsb => self.each(&|v| top_bit(number(v[0]) & -number(v[0]))),
            Glsl::FindUMsb | Glsl::FindSMsb => self.each(&|v| top_bit(number(v[0]).max(!number(v[0])))),
            _ => return None,
        })
    }

    /// The readings, signed or unsigned, in which a decoration promises that nothing wraps.
    fn no_wrap_readings(&mut self) -> Vec<bool> {
        let promises = [(true, Decoration::NoSignedWrap), (false, Decoration::NoUnsignedWrap)];
        let readings: Vec<bool> =
            promises.into_iter().filter(|(_, promise)| self.is_decorated(*promise)).map(|(signed, _)| signed).collect();
        if !readings.is_empty() {
            self.forbid_poison();
        }
        readings
    }

    fn wrapping(&mut self, operation: &dyn Fn(i128, i128) -> i128) -> Value {
        let (scalar, readings) = (self.result[0], self.no_wrap_readings());
        self.each(&|v| {
            let result = |signed| operation(extend(scalar, v[0], signed), extend(scalar, v[v.len() - 1], signed));
            match readings.iter().all(|&signed| range(scalar, signed).contains(&result(signed))) {
                true => Ok(Allowed::Exact(result(false) as u64 & scalar.mask())),
                false => Err("wraps under NoSignedWrap or NoUnsignedWrap"),
            }
        })
    }

    fn shift_left(&mut self) -> Value {
        let (scalar, readings) = (self.result[0], self.no_wrap_readings());
        self.each(&|v| {
            let in_range = v[1] < scalar.width().into();
            if !readings
                .iter()
                .all(|&signed| in_range && range(scalar, signed).contains(&(extend(scalar, v[0], signed) << v[1])))
            {
                return Err("wraps under NoSignedWrap or NoUnsignedWrap");
            }
            if in_range { Ok(Allowed::Exact(v[0] << v[1] & scalar.mask())) } else { POISON }
        })
    }

    fn divide(&mut self) -> Value {
        let (opcode, scalar, maintenance8) = (self.opcode(), self.result[0], self.context.environment.maintenance8);
        let signed = self.row.is_signed();
        self.each(&|v| {
            let (a, b) = (scalar.sign_extend(v[0]), scalar.sign_extend(v[1]));
            let bits = match opcode {
                _ if b == 0 => return Err(cause_of(Hazard::DivisionByZero)),
                _ if signed && b == -1 && v[0] == scalar.sign_bit() => return Err(cause_of(Hazard::MinimumByMinusOne)),
                Op::UDiv => v[0] / v[1],
                Op::UMod => v[0] % v[1],
                Op::SDiv => (a / b) as u64,
                _ if (a < 0 || b < 0) && !maintenance8 => return POISON,
                Op::SMod if a % b != 0 && (a < 0) != (b < 0) => (a % b + b) as u64,
                _ => (a % b) as u64,
            };
            Ok(Allowed::Exact(bits & scalar.mask()))
        })
    }

    /// A struct of the low and the high half of the result.
    fn double_width(&mut self, signed: bool, operation: &dyn Fn(i128, i128) -> i128) -> Value {
        let scalar = self.result[0];
        self.each_member(&|v, member| {
            let wide = operation(extend(scalar, v[0], signed), extend(scalar, v[1], signed));
            Ok(Allowed::Exact((wide >> (member as u32 * scalar.width())) as u64 & scalar.mask()))
        })
    }

    fn dot(&mut self, signed: [bool; 2]) -> Value {
        let (result, leaves) = (self.result[0], self.operands[0].len());
        // A scalar operand is four packed bytes.
        let (part, count) =
            if leaves == 1 { (Scalar::Int { width: 8, signed: false }, 4) } else { (self.scalar(0), leaves) };
        let limits = range(result, signed[0]);
        self.whole(&|v, _| {
            let factor = |operand: usize, index: usize| {
                let bits = if leaves == 1 { v[operand] >> (8 * index) & 0xff } else { v[operand * leaves + index] };
                extend(part, bits, signed[operand])
            };
            let exact = |sum: i128| Ok(Allowed::Exact(sum as u64 & result.mask()));
            let Some(&accumulator) = v.get(2 * leaves) else {
                return exact(
                    (0..count)
                        .fold(0, |sum: i128, index| sum.wrapping_add(factor(0, index).wrapping_mul(factor(1, index)))),
                );
            };
            // Only the last addition saturates. Overflow before it, in any order, is undefined.
            let products = || (0..count).map(|index| factor(0, index).saturating_mul(factor(1, index)));
            let sum = |sign: i128| products().filter(|product| product.signum() == sign).fold(0, i128::saturating_add);
            let mut steps = (0..count).map(|index| factor(1, index)).chain([sum(1), sum(-1)]);
            if !steps.all(|step| limits.contains(&step)) {
                return POISON;
            }
            exact((sum(1) + sum(-1) + extend(result, accumulator, signed[0])).clamp(*limits.start(), *limits.end()))
        })
    }
}

/// The bits of a field, or `None` if it does not lie within `width`.
fn field_mask(offset: u64, count: u64, width: u64) -> Option<u64> {
    (offset.checked_add(count)? <= width).then(|| (((1u128 << count) - 1) << offset) as u64)
}
