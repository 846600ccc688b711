//! GLSL.std.450's packing instructions. The first component takes the lowest bits.

use super::Operation;
use super::environment::Class;
use super::estimate::is_wide;
use super::exact::{convert, hull};
use super::interval::Interval;
use super::precision::{DIVISION_ULPS, Precision};
use crate::lift::{Argument, combine};
use crate::value::{Leaf, Value};
use cts_gen_model::float::{FloatFormat, Rounding};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Allowed, Column};
use spirv::GlslStd450Op as Glsl;
use std::borrow::Cow;

/// The integer type of one normalized component, and the value that stands for 1.0.
pub(super) fn normalized(op: Glsl) -> Option<(Scalar, f64)> {
    let (width, signed) = match op {
        Glsl::PackSnorm4x8 | Glsl::UnpackSnorm4x8 => (8, true),
        Glsl::PackUnorm4x8 | Glsl::UnpackUnorm4x8 => (8, false),
        Glsl::PackSnorm2x16 | Glsl::UnpackSnorm2x16 => (16, true),
        Glsl::PackUnorm2x16 | Glsl::UnpackUnorm2x16 => (16, false),
        _ => return None,
    };
    let part = Scalar::Int { width, signed };
    Some((part, part.to_f64(part.limits().1)))
}

/// round(clamp(c) * scale), where the product rounds either way and so does a half.
fn to_normalized(part: Scalar, scale: f64, bits: u64) -> Allowed {
    let format = FloatFormat::F32;
    if format.is_nan(bits) {
        return Allowed::Any;
    }
    let product = format.to_f64(bits).clamp(part.to_f64(part.limits().0).max(-1.0), 1.0) * scale;
    let ends = [Rounding::TowardZero, Rounding::AwayFromZero]
        .map(|rounding| format.to_f64(format.round_f64(product, rounding)));
    let wholes = ends.into_iter().flat_map(|end| [(end - 0.5).ceil(), (end + 0.5).floor()]);
    Allowed::from_ranges(wholes.map(|whole| whole as i64 as u64 & part.mask()).map(|bits| (bits, bits)))
}

/// `whole / scale`, which may be a product with the constant `1 / scale`, correctly rounded.
fn from_normalized(precision: Precision, whole: f64, scale: f64) -> Allowed {
    let format = precision.format;
    let [inner, outer] = [Rounding::TowardZero, Rounding::AwayFromZero].map(|rounding| {
        let reciprocal = format.to_f64(format.round_f64(1.0 / scale, rounding));
        format.round_f64(whole * reciprocal, rounding)
    });
    let divided = precision.within_ulps(whole / scale, DIVISION_ULPS);
    let both = divided.union(&Allowed::between(inner, outer));
    divided.ideal().into_iter().fold(both, Allowed::with_ideal)
}

/// What `narrow` gives for the members of `set`. It is monotonic, so the ends of a wide set are enough.
fn narrowed(set: &Allowed, part: Scalar, narrow: &dyn Fn(u64) -> Allowed) -> Allowed {
    let single = Scalar::Float(FloatFormat::F32);
    if let Some(bits) = set.exact() {
        return narrow(bits);
    }
    if !is_wide(set, single) {
        let answer = combine([(Cow::Borrowed(set), single)].into_iter(), &|v| Ok(narrow(v[0])));
        return answer.and_then(Result::ok).unwrap_or(Allowed::Any);
    }
    let ends = set.ranges().flat_map(|(low, high)| [narrow(low), narrow(high)]);
    let ends = ends.reduce(|all, one| all.union(&one)).unwrap_or(Allowed::Any);
    if let Some(format) = part.format() {
        return hull(format, &ends);
    }
    let Interval { low, high } = Interval::spanned_by(&ends, part);
    Allowed::interval(part, low as i64 as u64 & part.mask(), high as i64 as u64 & part.mask())
}

impl Operation<'_> {
    pub(super) fn glsl_packing(&mut self, op: Glsl) -> Option<Value> {
        let (half, single, double) = (FloatFormat::F16, FloatFormat::F32, FloatFormat::F64);
        let env = self.env();
        Some(match op {
            Glsl::PackHalf2x16 => {
                // It rounds either way even under a mode.
                let mut env = env;
                env.rounding = None;
                self.pack(Scalar::Float(half), &|bits| convert(&env, bits, single, half))
            }
            Glsl::UnpackHalf2x16 => self
                .unpack(Scalar::Float(half), &|bits| Allowed::Exact(half.convert(bits, single, Rounding::TowardZero))),
            Glsl::PackDouble2x32 => self.in_env(env, Class::Exact, |operation| {
                operation.whole(&|v, _| {
                    Ok(Some(v[0] | v[1] << 32)
                        .filter(|bits| double.is_finite(*bits))
                        .map_or(Allowed::Any, Allowed::Exact))
                })
            }),
            Glsl::UnpackDouble2x32 => self.in_env(env, Class::Exact, |operation| {
                operation.whole(&|v, index| {
                    Ok(if double.is_nan(v[0]) {
                        Allowed::Any
                    } else {
                        Allowed::Exact(v[0] >> (32 * index) & 0xffff_ffff)
                    })
                })
            }),
            _ => match (normalized(op)?, self.result.len()) {
                ((part, scale), 1) => self.pack(part, &|bits| to_normalized(part, scale, bits)),
                ((part, scale), _) => {
                    let precision = Precision::of(&env.by_the_specification(), single);
                    self.unpack(part, &|bits| from_normalized(precision, part.to_f64(bits).max(-scale), scale))
                }
            },
        })
    }

    fn pack(&mut self, part: Scalar, narrow: &dyn Fn(u64) -> Allowed) -> Value {
        let env = self.env();
        self.in_env(env, Class::Arithmetic, |operation| {
            let scalar = Scalar::Int { width: part.width(), signed: false };
            let mut parts = Vec::new();
            for index in 0..operation.operands[0].len() {
                let sets = operation.operands[0][index].leaf.column.iter();
                let leaf = Leaf::from(sets.map(|set| narrowed(&set, part, narrow)).collect::<Column>());
                parts.push(Argument {
                    leaf: part.format().map_or(leaf.clone(), |format| env.result(leaf, format)),
                    scalar,
                });
            }
            vec![
                operation.lift(&parts, &|v| {
                    Ok(Allowed::Exact(v.iter().rev().fold(0, |all, bits| all << part.width() | bits)))
                }),
            ]
        })
    }

    fn unpack(&mut self, part: Scalar, widen: &dyn Fn(u64) -> Allowed) -> Value {
        let parts = self.whole(&|v, index| Ok(Allowed::Exact(v[0] >> (index as u32 * part.width()) & part.mask())));
        let env = self.env();
        self.operands = vec![parts.into_iter().map(|leaf| Argument { leaf, scalar: part }).collect()];
        self.in_env(env, Class::Arithmetic, |operation| operation.each(&|v| Ok(widen(v[0]))))
    }
}
