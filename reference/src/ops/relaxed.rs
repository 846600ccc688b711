//! `RelaxedPrecision`, under which a 32-bit value may keep as few as 16 bits (SPIR-V, "Relaxed Precision").

use super::Operation;
use super::estimate::Estimate;
use super::interval::Interval;
use super::precision::Precision;
use crate::context::Context;
use crate::controls::Relaxed;
use crate::lift::{Argument, Faults, lift};
use crate::value::{History, Leaf, Value, lane_count};
use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Allowed, Column};
use cts_gen_spirv::id_operands;
use cts_gen_spirv::opcode::Family;
use spirv::{Decoration, Op, Word};
use std::ops::RangeInclusive;

const NARROWEST: u32 = 16;
const WIDTHS: RangeInclusive<u32> = NARROWEST..=32;

/// What a value may become when it is loaded or stored through `pointer`.
#[inline]
pub(crate) fn through(context: &Context, pointer: Word, value: Value, scalars: &[Scalar]) -> Value {
    let Some(relaxed) = &context.relaxed else { return value };
    let pointee = context.module.type_of(pointer).and_then(|id| context.module.pointer(id));
    let pointee = pointee.map_or(0, |(_, pointee)| pointee);
    narrowed_where(relaxed_leaves(context, relaxed, pointee, relaxed.has(pointer)), value, scalars)
}

/// What a value may become as the result `id` of any instruction, or as the parameter `id`.
#[inline]
pub(crate) fn result(context: &Context, id: Word, value: Value) -> Value {
    let Some(relaxed) = &context.relaxed else { return value };
    let type_id = context.module.type_of(id).unwrap_or(0);
    match context.declared(type_id) {
        Ok(declared)
            if (relaxed.has(id) || relaxed.has_member(type_id)) && context.module.pointer(type_id).is_none() =>
        {
            narrowed_where(relaxed_leaves(context, relaxed, type_id, relaxed.has(id)), value, &declared.scalars())
        }
        _ => value,
    }
}

/// Whether each leaf of a type is relaxed.
fn relaxed_leaves(context: &Context, relaxed: &Relaxed, type_id: Word, as_a_whole: bool) -> Vec<bool> {
    let count = context.declared(type_id).map_or(0, |declared| declared.leaves());
    let Some(declaration) = context.module.global(type_id).filter(|_| !as_a_whole && relaxed.has_member(type_id))
    else {
        return vec![as_a_whole; count];
    };
    let parts = if declaration.class.opcode == Op::TypeStruct { usize::MAX } else { 1 };
    let part = |(member, part)| {
        let is_relaxed = context.module.member_decoration(type_id, member, Decoration::RelaxedPrecision).is_some();
        relaxed_leaves(context, relaxed, part, is_relaxed)
    };
    let once: Vec<bool> = id_operands(declaration).take(parts).enumerate().flat_map(part).collect();
    once.into_iter().cycle().take(count).collect()
}

fn narrowed_where(leaves: Vec<bool>, mut value: Value, scalars: &[Scalar]) -> Value {
    for ((leaf, scalar), _) in value.iter_mut().zip(scalars).zip(leaves).filter(|(_, is_relaxed)| *is_relaxed) {
        match *scalar {
            Scalar::Float(FloatFormat::F32) => *leaf = narrowed_float(leaf),
            Scalar::Int { width: 32, signed } => *leaf = cut(leaf, WIDTHS, signed).unwrap_or_else(|| leaf.clone()),
            _ => {}
        }
    }
    value
}

fn narrowed_float(leaf: &Leaf) -> Leaf {
    let set = |set: &Allowed| {
        let narrowed = Estimate::operand(set, None, Precision::RELAXED).allowed();
        set.ideal().into_iter().fold(narrowed, Allowed::with_ideal)
    };
    let narrowed = Leaf::from(leaf.column.iter().map(|one| set(&one)).collect::<Column>());
    if leaf.is_given() {
        return narrowed;
    }
    let history = |lane| match leaf.estimate_at(lane) {
        Some(computed) if !computed.precision().is_relaxed => {
            History::from(computed.settled(Precision::RELAXED.rounded(computed.outcomes), computed.precision()))
        }
        _ => leaf.history_at(lane),
    };
    narrowed.with_histories((0..leaf.column.len()).map(history))
}

/// The integers cut to any of `widths` and extended again. `None` if that changes none of them.
fn cut(leaf: &Leaf, widths: RangeInclusive<u32>, signed: bool) -> Option<Leaf> {
    let (scalar, narrowest) = (Scalar::Int { width: 32, signed }, Scalar::Int { width: *widths.start(), signed });
    let (least, most) = (narrowest.to_f64(narrowest.limits().0), narrowest.to_f64(narrowest.limits().1));
    let fits = |set: &Allowed| {
        let Interval { low, high } = Interval::spanned_by(set, scalar);
        set.is_any() || low >= least && high <= most
    };
    if leaf.column.iter().all(|set| fits(&set)) {
        return None;
    }
    let to_width = |bits: u64, width: u32| {
        let narrow = Scalar::Int { width, signed };
        if signed { narrow.sign_extend(bits & narrow.mask()) as u64 & scalar.mask() } else { bits & narrow.mask() }
    };
    let arguments = [Argument { leaf: leaf.clone(), scalar }];
    let all = lift(&arguments, &Ok(Allowed::Any), &mut Faults::new(), |v| {
        Ok(Allowed::from_ranges(widths.clone().map(|width| to_width(v[0], width)).map(|bits| (bits, bits))))
    });
    let at = |lane| if fits(&leaf.at(lane)) { leaf.at(lane) } else { all.at(lane) }.into_owned();
    Some((0..leaf.column.len()).map(at).collect::<Column>().into())
}

impl Operation<'_> {
    pub(super) fn is_relaxed(&self) -> bool {
        self.context.relaxed.as_ref().zip(self.instruction.result_id).is_some_and(|(relaxed, id)| relaxed.has(id))
    }

    /// Those of a float instruction.
    pub(super) fn narrow_integer_operands(&mut self) {
        let signed = self.opcode() != Op::ConvertUToF;
        for one in self.operands.iter_mut().flatten().filter(|one| matches!(one.scalar, Scalar::Int { width: 32, .. }))
        {
            one.leaf = cut(&one.leaf, WIDTHS, signed).unwrap_or_else(|| one.leaf.clone());
        }
    }

    /// An integer instruction whose operands may be cut to any width. Its result is cut like any other.
    pub(super) fn at_every_width(&mut self) -> Option<Value> {
        let (operands, mut value) = (self.operands.clone(), self.integer()?);
        // Operands are extended as their types say, or as the instruction reads them.
        let own_reading = if self.opcode() == Op::BitCount { Some(false) } else { self.row.signed };
        for reading in std::iter::once(None).chain(own_reading.map(Some)) {
            for width in WIDTHS {
                if !self.cut_operands(&operands, width, reading) {
                    break;
                }
                value = value.iter().zip(self.integer()?).map(|(all, one)| union(all, &one)).collect();
            }
        }
        self.operands = operands;
        if self.scalar(0).width() != 32 {
            return Some(value);
        }
        Some(value.iter().enumerate().map(|(index, leaf)| self.within_the_width(index, leaf)).collect())
    }

    /// Whether that has changed any of them.
    fn cut_operands(&mut self, whole: &[Vec<Argument>], width: u32, reading: Option<bool>) -> bool {
        self.operands = whole.to_vec();
        let mut has_changed = false;
        for one in self.operands.iter_mut().flatten() {
            let Scalar::Int { width: 32, signed } = one.scalar else { continue };
            if let Some(leaf) = cut(&one.leaf, width..=width, reading.unwrap_or(signed)) {
                (one.leaf, has_changed) = (leaf, true);
            }
        }
        has_changed
    }

    /// `leaf`, but unconstrained where the instruction reaches past 16 bits, or its meaning depends on the width.
    fn within_the_width(&self, index: usize, leaf: &Leaf) -> Leaf {
        let operands = self.components(index);
        let reach = |last: usize, lane: usize| {
            let counts = operands[operands.len() - last..].iter();
            counts
                .map(|one| Interval::spanned_by(&one.leaf.at(lane), Scalar::unsigned(one.scalar.width())).high)
                .sum::<f64>()
        };
        let is_past = |lane: usize| match (self.row.family, self.opcode()) {
            (Family::Extended | Family::DotProduct, _) | (_, Op::BitReverse) => true,
            (Family::Shift, _) => reach(1, lane) >= NARROWEST.into(),
            (_, Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract) => reach(2, lane) > NARROWEST.into(),
            _ => false,
        };
        let at = |lane| if is_past(lane) { Allowed::Any } else { leaf.at(lane).into_owned() };
        (0..leaf.column.len()).map(at).collect::<Column>().into()
    }
}

fn union(one: &Leaf, other: &Leaf) -> Leaf {
    (0..lane_count([one, other])).map(|lane| one.at(lane).union(&other.at(lane))).collect::<Column>().into()
}
