//! Integer instructions against Rust's own arithmetic.

use crate::program::{Program, U32};
use crate::values::{config, edgy, seeds};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Allowed, Column};
use cts_gen_spirv::opcode::Opcode;
use proptest::prelude::*;
use spirv::{Decoration, GlslStd450Op as Glsl, Op};

const ROWS: usize = 200;

#[derive(Debug, PartialEq)]
enum Outcome {
    Bits(u64),
    Poison,
    Undefined,
}
use Outcome::{Bits, Poison, Undefined};

fn int(width: u32, signed: bool) -> Scalar {
    Scalar::Int { width, signed }
}

#[track_caller]
fn check(what: impl std::fmt::Debug, program: Program, expected: impl Fn(usize) -> Outcome) {
    let results = program.run();
    for row in 0..results.outputs[0].len() {
        let actual = match results.at(row) {
            _ if results.undefined.contains_key(&(row as u32)) => Undefined,
            Allowed::Any => Poison,
            set => Bits(set.exact().unwrap()),
        };
        assert_eq!(actual, expected(row), "{what:?}, row {row}");
    }
}

macro_rules! against_rust {
    ($name:ident, $u:ty, $i:ty) => {
        mod $name {
            use super::*;

            const WIDTH: u32 = <$u>::BITS;

            fn signed(value: $i) -> Outcome {
                Bits((value as $u).into())
            }

            fn unsigned(value: $u) -> Outcome {
                Bits(value.into())
            }

            proptest! {
                #![proptest_config(config(6))]

                #[test]
                fn arithmetic(seed in seeds(), is_signed: bool) {
                    let scalar = int(WIDTH, is_signed);
                    let [a, b, c] = [0, 1, 2].map(|operand| edgy(scalar, ROWS, seed[operand]));
                    let remainder = |a: $i, b: $i| match a.checked_rem(b) {
                        Some(_) if a < 0 || b < 0 => Poison,
                        rest => rest.map_or(Undefined, signed),
                    };
                    let table: [(Opcode, usize, &dyn Fn($u, $u, $u) -> Outcome); _] = [
                        (Op::IAdd.into(), 2, &|a, b, _| unsigned(a.wrapping_add(b))),
                        (Op::ISub.into(), 2, &|a, b, _| unsigned(a.wrapping_sub(b))),
                        (Op::IMul.into(), 2, &|a, b, _| unsigned(a.wrapping_mul(b))),
                        (Op::SNegate.into(), 1, &|a, _, _| unsigned(a.wrapping_neg())),
                        (Op::UDiv.into(), 2, &|a, b, _| a.checked_div(b).map_or(Undefined, unsigned)),
                        (Op::UMod.into(), 2, &|a, b, _| a.checked_rem(b).map_or(Undefined, unsigned)),
                        (Op::SDiv.into(), 2, &|a, b, _| (a as $i).checked_div(b as $i).map_or(Undefined, signed)),
                        (Op::SRem.into(), 2, &|a, b, _| remainder(a as $i, b as $i)),
                        (Op::SMod.into(), 2, &|a, b, _| remainder(a as $i, b as $i)),
                        (Op::BitwiseAnd.into(), 2, &|a, b, _| unsigned(a & b)),
                        (Op::BitwiseOr.into(), 2, &|a, b, _| unsigned(a | b)),
                        (Op::BitwiseXor.into(), 2, &|a, b, _| unsigned(a ^ b)),
                        (Op::Not.into(), 1, &|a, _, _| unsigned(!a)),
                        (Op::BitReverse.into(), 1, &|a, _, _| unsigned(a.reverse_bits())),
                        (Op::BitCount.into(), 1, &|a, _, _| Bits(a.count_ones().into())),
                        (Glsl::SAbs.into(), 1, &|a, _, _| (a as $i).checked_abs().map_or(Poison, signed)),
                        (Glsl::SSign.into(), 1, &|a, _, _| signed((a as $i).signum())),
                        (Glsl::UMin.into(), 2, &|a, b, _| unsigned(a.min(b))),
                        (Glsl::UMax.into(), 2, &|a, b, _| unsigned(a.max(b))),
                        (Glsl::SMin.into(), 2, &|a, b, _| signed((a as $i).min(b as $i))),
                        (Glsl::SMax.into(), 2, &|a, b, _| signed((a as $i).max(b as $i))),
                        (Glsl::UClamp.into(), 3, &|a, b, c| if b > c { Poison } else { unsigned(a.clamp(b, c)) }),
                        (Glsl::SClamp.into(), 3, &|a, b, c| {
                            if b as $i > c as $i { Poison } else { signed((a as $i).clamp(b as $i, c as $i)) }
                        }),
                    ];
                    for (code, count, rust) in table {
                        let operands = [(scalar, &a[..]), (scalar, &b[..]), (scalar, &c[..])];
                        let program = Program::single(code, scalar, &operands[..count]);
                        check(code, program, |row| rust(a[row] as $u, b[row] as $u, c[row] as $u));
                    }
                }

                #[test]
                fn comparisons(seed in seeds(), is_signed: bool) {
                    let scalar = int(WIDTH, is_signed);
                    let (a, mut b) = (edgy(scalar, ROWS, seed[0]), edgy(scalar, ROWS, seed[1]));
                    b[..10].copy_from_slice(&a[..10]);
                    let table: [(Op, fn($u, $u) -> bool); _] = [
                        (Op::IEqual, |a, b| a == b),
                        (Op::INotEqual, |a, b| a != b),
                        (Op::ULessThan, |a, b| a < b),
                        (Op::ULessThanEqual, |a, b| a <= b),
                        (Op::UGreaterThan, |a, b| a > b),
                        (Op::UGreaterThanEqual, |a, b| a >= b),
                        (Op::SLessThan, |a, b| (a as $i) < b as $i),
                        (Op::SLessThanEqual, |a, b| a as $i <= b as $i),
                        (Op::SGreaterThan, |a, b| a as $i > b as $i),
                        (Op::SGreaterThanEqual, |a, b| a as $i >= b as $i),
                    ];
                    for (opcode, rust) in table {
                        let program = Program::single(opcode, Scalar::Bool, &[(scalar, &a), (scalar, &b)]);
                        check(opcode, program, |row| Bits(rust(a[row] as $u, b[row] as $u).into()));
                    }
                }

                #[test]
                fn shifts_and_fields(seed in seeds()) {
                    let scalar = int(WIDTH, false);
                    let [base, insert] = [0, 1].map(|operand| edgy(scalar, ROWS, seed[operand]));
                    let small = |seed| edgy(U32, ROWS, seed).iter().map(|n| n % (u64::from(WIDTH) + 2)).collect();
                    let (offset, count): (Vec<u64>, Vec<u64>) = (small(seed[2]), small(seed[3]));
                    let shifts: [(Op, fn($u, u32) -> Option<$u>); _] = [
                        (Op::ShiftLeftLogical, <$u>::checked_shl),
                        (Op::ShiftRightLogical, <$u>::checked_shr),
                        (Op::ShiftRightArithmetic, |a, by| (a as $i).checked_shr(by).map(|value| value as $u)),
                    ];
                    for (opcode, rust) in shifts {
                        let program = Program::single(opcode, scalar, &[(scalar, &base), (U32, &offset)]);
                        let shifted = |row: usize| rust(base[row] as $u, offset[row] as u32);
                        check(opcode, program, |row| shifted(row).map_or(Poison, unsigned));
                    }
                    for opcode in [Op::BitFieldInsert, Op::BitFieldUExtract, Op::BitFieldSExtract] {
                        let operands = [(scalar, &base[..]), (scalar, &insert), (U32, &offset), (U32, &count)];
                        let first = usize::from(opcode != Op::BitFieldInsert);
                        let program = Program::single(opcode, scalar, &operands[first..]);
                        check(opcode, program, |row| {
                            let (from, length) = (offset[row], count[row]);
                            let bit = |n: u64| match opcode {
                                Op::BitFieldInsert if (from..from + length).contains(&n) => insert[row] >> (n - from),
                                Op::BitFieldInsert => base[row] >> n,
                                _ if n < length => insert[row] >> (from + n),
                                Op::BitFieldSExtract if length > 0 => insert[row] >> (from + length - 1),
                                _ => 0,
                            };
                            let fits = from + length <= WIDTH.into();
                            if fits { Bits((0..WIDTH.into()).map(|n| (bit(n) & 1) << n).sum()) } else { Poison }
                        });
                    }
                }

                #[test]
                fn conversions(seed in seeds(), is_signed: bool) {
                    let values = edgy(int(WIDTH, false), ROWS, seed[0]);
                    for to in [8, 16, 32, 64].into_iter().filter(|to| *to != WIDTH).map(|to| int(to, false)) {
                        let convert = |opcode| Program::single(opcode, to, &[(int(WIDTH, is_signed), &values)]);
                        check(to, convert(Op::UConvert), |row| Bits(values[row] & to.mask()));
                        check(to, convert(Op::SConvert), |row| Bits(i64::from(values[row] as $i) as u64 & to.mask()));
                    }
                }

                #[test]
                fn double_width_results(seed in seeds()) {
                    let scalar = int(WIDTH, false);
                    let [a, b] = [0, 1].map(|operand| edgy(scalar, ROWS, seed[operand]));
                    let table: [(Op, fn($u, $u) -> [$u; 2]); _] = [
                        (Op::IAddCarry, |a, b| [a.wrapping_add(b), a.overflowing_add(b).1.into()]),
                        (Op::ISubBorrow, |a, b| [a.wrapping_sub(b), a.overflowing_sub(b).1.into()]),
                        (Op::UMulExtended, |a, b| [a.wrapping_mul(b), (u128::from(a) * u128::from(b) >> WIDTH) as $u]),
                        (Op::SMulExtended, |a, b| {
                            [a.wrapping_mul(b), (i128::from(a as $i) * i128::from(b as $i) >> WIDTH) as $u]
                        }),
                    ];
                    for (opcode, rust) in table {
                        // Two components, so that the order of members and components shows.
                        let mut program = Program::new(ROWS / 2);
                        let operands = [program.input(scalar, &a), program.input(scalar, &b)];
                        let half = program.vector(scalar, 2);
                        let both = program.builder.type_struct([half, half]);
                        let result = program.op(opcode, both, &operands);
                        program.output(result, 4);
                        check(opcode, program, |leaf| {
                            let index = leaf / 4 * 2 + leaf % 2;
                            unsigned(rust(a[index] as $u, b[index] as $u)[leaf % 4 / 2])
                        });
                    }
                }

                #[test]
                fn wrapping_is_undefined_where_it_is_promised_away(seed in seeds()) {
                    let scalar = int(WIDTH, true);
                    let [a, b] = [0, 1].map(|operand| edgy(scalar, ROWS, seed[operand]));
                    let table: [(Op, fn($u, $u) -> Option<$u>, fn($i, $i) -> Option<$i>); _] = [
                        (Op::IAdd, <$u>::checked_add, <$i>::checked_add),
                        (Op::ISub, <$u>::checked_sub, <$i>::checked_sub),
                        (Op::IMul, <$u>::checked_mul, <$i>::checked_mul),
                        (
                            Op::ShiftLeftLogical,
                            |a, by| (by < WIDTH as $u).then(|| a << by).filter(|shifted| shifted >> by == a),
                            |a, by| (0..WIDTH as $i).contains(&by).then(|| a << by).filter(|left| left >> by == a),
                        ),
                    ];
                    for (opcode, as_unsigned, as_signed) in table {
                        let promising = |promise| {
                            let mut program = Program::new(ROWS);
                            let operands = [program.input(scalar, &a), program.input(scalar, &b)];
                            let result = program.compute(opcode, scalar, &operands);
                            program.builder.decorate(result, promise, []);
                            program.output(result, 1);
                            program
                        };
                        check(opcode, promising(Decoration::NoUnsignedWrap), |row| {
                            as_unsigned(a[row] as $u, b[row] as $u).map_or(Undefined, unsigned)
                        });
                        check(opcode, promising(Decoration::NoSignedWrap), |row| {
                            as_signed(a[row] as $i, b[row] as $i).map_or(Undefined, signed)
                        });
                    }
                }
            }
        }
    };
}

against_rust!(width_8, u8, i8);
against_rust!(width_16, u16, i16);
against_rust!(width_32, u32, i32);
against_rust!(width_64, u64, i64);

#[test]
fn maintenance8_defines_every_signed_remainder() {
    let (a, b): (Vec<u64>, Vec<u64>) = (0..1 << 16).map(|pair| (pair >> 8, pair & 0xff)).unzip();
    for opcode in [Op::SRem, Op::SMod] {
        let mut program = Program::single(opcode, int(8, true), &[(int(8, true), &a), (int(8, true), &b)]);
        program.environment.maintenance8 = true;
        check(opcode, program, |row| {
            let (a, b) = (a[row] as i8, b[row] as i8);
            let quotient = f64::from(a) / f64::from(b);
            let whole = if opcode == Op::SMod { quotient.floor() } else { quotient.trunc() };
            a.checked_div(b).map_or(Undefined, |_| Bits(((f64::from(a) - f64::from(b) * whole) as i8 as u8).into()))
        });
    }
}

#[test]
fn bit_searches_give_minus_one_when_there_is_no_bit() {
    let values = edgy(U32, 1000, 1);
    let top = |value: u32| 31u32.wrapping_sub(value.leading_zeros());
    let table: [(Glsl, &dyn Fn(u32) -> u32); _] = [
        (Glsl::FindILsb, &|value| if value == 0 { u32::MAX } else { value.trailing_zeros() }),
        (Glsl::FindUMsb, &top),
        (Glsl::FindSMsb, &|value| top(if value.cast_signed() < 0 { !value } else { value })),
    ];
    for (opcode, rust) in table {
        check(opcode, Program::single(opcode, U32, &[(U32, &values)]), |row| Bits(rust(values[row] as u32).into()));
    }
}

#[test]
fn dot_products_extend_by_the_opcode_and_saturate_last() {
    let [a, b, accumulator] = [1, 2, 3].map(|seed| edgy(U32, 1000, seed));
    let bytes = |words: &[u64]| -> Vec<u64> {
        words.iter().flat_map(|word| (*word as u32).to_le_bytes()).map(u64::from).collect()
    };
    let table = [
        (Op::SDot, Op::SDotAccSat, [true, true]),
        (Op::UDot, Op::UDotAccSat, [false, false]),
        (Op::SUDot, Op::SUDotAccSat, [true, false]),
    ];
    for (plain, saturating, signed) in table {
        let dot = |row: usize| -> i32 {
            let extend = |word: u64, byte: usize, signed: bool| match (word >> (8 * byte)) as u8 {
                byte if signed => i32::from(byte as i8),
                byte => i32::from(byte),
            };
            (0..4).map(|byte| extend(a[row], byte, signed[0]) * extend(b[row], byte, signed[1])).sum()
        };
        for (scalar, left, right) in [(U32, a.clone(), b.clone()), (int(8, false), bytes(&a), bytes(&b))] {
            let program = |opcode, count| {
                let mut program = Program::new(a.len());
                let ids =
                    [program.input(scalar, &left), program.input(scalar, &right), program.input(U32, &accumulator)];
                let result = program.compute(opcode, U32, &ids[..count]);
                program.output(result, 1);
                program
            };
            check(plain, program(plain, 2), |row| Bits((dot(row) as u32).into()));
            check(saturating, program(saturating, 3), |row| match signed[0] {
                true => Bits((dot(row).saturating_add(accumulator[row] as i32) as u32).into()),
                false => Bits((dot(row) as u32).saturating_add(accumulator[row] as u32).into()),
            });
        }
    }
}

#[test]
fn a_saturating_dot_product_that_may_overflow_early_is_poison() {
    let (byte, mut program) = (int(8, true), Program::new(2));
    let operands = [&[100, 100, 156, 10, 10, 246][..], &[1; 6], &[0, 120]].map(|values| program.input(byte, values));
    let result = program.compute(Op::SDotAccSat, byte, &operands);
    program.output(result, 1);
    assert_eq!(program.run().outputs[0], Column::Loose(vec![Allowed::Any, Allowed::Exact(127)]));
}

#[test]
fn logic_follows_its_truth_tables() {
    let (a, b) = ([0, 0, 1, 1], [0, 1, 0, 1]);
    let table = [
        (Op::LogicalAnd, [0, 0, 0, 1]),
        (Op::LogicalOr, [0, 1, 1, 1]),
        (Op::LogicalEqual, [1, 0, 0, 1]),
        (Op::LogicalNotEqual, [0, 1, 1, 0]),
    ];
    for (opcode, truth) in table {
        let program = Program::single(opcode, Scalar::Bool, &[(Scalar::Bool, &a), (Scalar::Bool, &b)]);
        check(opcode, program, |row| Bits(truth[row]));
    }
    check("not", Program::single(Op::LogicalNot, Scalar::Bool, &[(Scalar::Bool, &a)]), |row| Bits(1 - a[row]));
    for (opcode, truth) in [(Op::All, [0, 0, 0, 1]), (Op::Any, [0, 1, 1, 1])] {
        let mut program = Program::new(4);
        let pair = program.input(Scalar::Bool, &[0, 0, 0, 1, 1, 0, 1, 1]);
        let result = program.compute(opcode, Scalar::Bool, &[pair]);
        program.output(result, 1);
        check(opcode, program, |row| Bits(truth[row]));
    }
}
