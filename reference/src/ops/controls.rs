//! The floating-point environment of an instruction: what may be assumed, flushed and rounded
//! (Vulkan, "Precision and Operation of SPIR-V Instructions").

use super::{Operation, glsl_op};
use crate::module::literal;
use crate::value::{Assumed, Leaf, Value, all_within};
use crate::{EntryPoint, Module};
use cts_gen_model::float::{Format, Real, Rounding};
use cts_gen_model::{Allowed, Column, Scalar};
use rspirv::dr::Operand;
use spirv::{Decoration, ExecutionMode, FPFastMathMode as Flags, FPRoundingMode, GlslStd450Op as Glsl, Op, Word};
use std::rc::Rc;

const ASSUMPTIONS: Flags = Flags::NOT_NAN.union(Flags::NOT_INF).union(Flags::NSZ);
const REARRANGING: Flags = Flags::ALLOW_CONTRACT.union(Flags::ALLOW_REASSOC).union(Flags::ALLOW_TRANSFORM);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Denormals {
    #[default]
    MayFlush,
    Preserve,
    Flush,
}

#[derive(Clone, Copy, Default)]
struct Modes {
    rounding: Option<Rounding>,
    denormals: Denormals,
    preserve_specials: bool,
    default_flags: Option<Flags>,
}

/// An entry point's execution modes for each width.
#[derive(Clone, Copy, Default)]
pub(crate) struct FloatControls {
    by_width: [Modes; 3],
    /// Some instruction has an `FPFastMathMode` of its own.
    pub has_own_flags: bool,
}

/// Which execution modes bind an instruction.
#[derive(Clone, Copy)]
struct Bound {
    specials: bool,
    preserve: bool,
    flush: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Env {
    flags: Flags,
    pub rounding: Option<Rounding>,
    pub operands_may_flush: bool,
    pub denormals: Denormals,
}

impl FloatControls {
    pub fn of(module: &Module, entry: &EntryPoint) -> Self {
        let fast_math = Operand::Decoration(Decoration::FPFastMathMode);
        let has_own_flags = module.ir.annotations.iter().any(|annotation| annotation.operands.contains(&fast_math));
        let mut controls = Self { has_own_flags, ..Self::default() };
        for (mode, operands) in module.execution_modes(entry) {
            let format = match operands.first() {
                Some(Operand::LiteralBit32(width)) => Format::with_width(*width),
                Some(Operand::IdRef(type_id)) => module.scalar(*type_id).and_then(Scalar::format),
                _ => None,
            };
            let Some(modes) = format.map(|format| &mut controls.by_width[format as usize]) else { continue };
            match mode {
                ExecutionMode::RoundingModeRTE => modes.rounding = Some(Rounding::NearestEven),
                ExecutionMode::RoundingModeRTZ => modes.rounding = Some(Rounding::TowardZero),
                ExecutionMode::DenormPreserve => modes.denormals = Denormals::Preserve,
                ExecutionMode::DenormFlushToZero => modes.denormals = Denormals::Flush,
                ExecutionMode::SignedZeroInfNanPreserve => modes.preserve_specials = true,
                ExecutionMode::FPFastMathDefault => {
                    let mask = operands[1].id_ref_any().and_then(|id| literal(module.global(id)?.operands.first()?));
                    modes.default_flags = Some(Flags::from_bits_truncate(mask.unwrap_or(0) as u32));
                }
                _ => {}
            }
        }
        controls
    }

    fn modes(&self, format: Format) -> Modes {
        self.by_width[format as usize]
    }

    /// The flags of an instruction that has no `FPFastMathMode`. Where widths differ, it takes
    /// the reading that allows most.
    fn flags(&self, formats: &[Format], bound: Bound, no_contraction: bool) -> Flags {
        if self.by_width.iter().any(|modes| modes.default_flags.is_some()) {
            return formats.iter().filter_map(|format| self.modes(*format).default_flags).collect();
        }
        let preserved = bound.specials && formats.iter().all(|format| self.modes(*format).preserve_specials);
        let mut flags = if preserved { Flags::empty() } else { ASSUMPTIONS };
        flags.set(REARRANGING, !no_contraction);
        flags
    }

    /// The environment of a load, a store or an atomic exchange with result `id`.
    pub fn for_move(&self, module: &Module, id: Option<Word>, format: Format) -> Env {
        let bound = Bound { specials: true, preserve: true, flush: false };
        let flags = own_flags(module, id).unwrap_or_else(|| self.flags(&[format], bound, true));
        Env { flags, rounding: None, operands_may_flush: false, denormals: Denormals::Preserve }
    }

    /// The environment of an atomic add, min or max. Memory may round and flush as it likes.
    pub fn for_atomic() -> Env {
        Env { flags: ASSUMPTIONS, rounding: None, operands_may_flush: true, denormals: Denormals::MayFlush }
    }

    /// Applies what a load or store may assume to each float of `value`.
    pub fn moved(&self, module: &Module, id: Option<Word>, value: Value, scalars: &[Scalar]) -> Value {
        let moved = |(leaf, scalar): (Leaf, &Scalar)| match scalar.format() {
            Some(format) => self.for_move(module, id, format).loosen(leaf, format, false),
            None => leaf,
        };
        value.into_iter().zip(scalars).map(moved).collect()
    }

    /// The same for a move between registers. Unless instructions have flags of their own,
    /// whatever takes the value assumes at least as much.
    pub fn passed_on(&self, module: &Module, id: Option<Word>, value: Value, scalars: &[Scalar]) -> Value {
        if self.has_own_flags { self.moved(module, id, value, scalars) } else { value }
    }
}

fn own_flags(module: &Module, id: Option<Word>) -> Option<Flags> {
    match module.decoration(id?, Decoration::FPFastMathMode)? {
        [Operand::FPFastMathMode(flags)] if flags.contains(Flags::FAST) => Some(Flags::all()),
        [Operand::FPFastMathMode(flags)] => Some(*flags),
        _ => None,
    }
}

fn bound_by_modes(opcode: Op, glsl: Option<Glsl>) -> Bound {
    use {Glsl::*, Op::*};
    let bound = |specials, preserve, flush| Bound { specials, preserve, flush };
    match (opcode, glsl) {
        (_, Some(FSign)) => bound(false, true, false),
        (_, Some(FAbs | Radians | Degrees | FMin | FMax | FClamp | NMin | NMax | NClamp | FMix | Fma)) => {
            bound(false, true, true)
        }
        (_, Some(Frexp | FrexpStruct | Ldexp)) => bound(false, false, false),
        (_, Some(PackHalf2x16 | UnpackHalf2x16 | PackDouble2x32 | UnpackDouble2x32)) => bound(false, true, false),
        (_, Some(PackSnorm4x8 | PackUnorm4x8 | PackSnorm2x16 | PackUnorm2x16)) => bound(false, false, false),
        (_, Some(UnpackSnorm4x8 | UnpackUnorm4x8 | UnpackSnorm2x16 | UnpackUnorm2x16)) => bound(false, false, false),
        (_, Some(_)) | (FRem | FMod, _) => bound(false, false, true),
        (FDiv, _) => bound(true, false, true),
        (FConvert | FNegate | FAdd | FSub | FMul | Dot | OuterProduct, _) => bound(true, true, true),
        (VectorTimesScalar | MatrixTimesScalar | VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix, _) => {
            bound(true, true, true)
        }
        (IsNan | IsInf, _) => bound(true, false, false),
        (Bitcast | QuantizeToF16 | ConvertFToS | ConvertFToU | ConvertSToF | ConvertUToF, _) => {
            bound(false, false, false)
        }
        // Comparisons and moves.
        _ => bound(true, true, false),
    }
}

impl Operation<'_> {
    pub(super) fn env(&self) -> Env {
        let (module, controls, id) = (self.shader.module, &self.shader.controls, self.instruction.result_id);
        let glsl = glsl_op(self.shader, self.instruction);
        let mut bound = bound_by_modes(self.opcode(), glsl);
        // SignedZeroInfNanPreserve does not list OpSpecConstantOp among what it binds.
        bound.specials &= id.is_none_or(|id| module.global(id).is_none());

        let mut operands: Vec<Format> =
            self.operands.iter().filter_map(|leaves| leaves.first()?.scalar.format()).collect();
        if matches!(glsl, Some(Glsl::PackHalf2x16 | Glsl::UnpackHalf2x16)) {
            operands.extend([Format::F16, Format::F32]);
        }
        let result = self.result.iter().find_map(|scalar| scalar.format());
        let all: Vec<Format> = operands.iter().copied().chain(result).collect();
        let all_are =
            |formats: &[Format], denormals| formats.iter().all(|format| controls.modes(*format).denormals == denormals);
        let flags = own_flags(module, id).unwrap_or_else(|| controls.flags(&all, bound, self.forbids_contraction()));

        // A conversion rounds by its result's mode, unless its operand's width says otherwise.
        let agreed = |rounding: &Rounding| {
            all.iter().all(|format| controls.modes(*format).rounding.is_none_or(|other| other == *rounding))
        };
        let rounding = match id.and_then(|id| module.decoration(id, Decoration::FPRoundingMode)) {
            Some([Operand::FPRoundingMode(FPRoundingMode::RTE)]) => Some(Rounding::NearestEven),
            Some([Operand::FPRoundingMode(FPRoundingMode::RTZ)]) => Some(Rounding::TowardZero),
            _ => result.and_then(|format| controls.modes(format).rounding).filter(agreed),
        };
        let denormals = match () {
            () if bound.preserve && all_are(&all, Denormals::Preserve) => Denormals::Preserve,
            () if bound.flush && all_are(&all, Denormals::Flush) => Denormals::Flush,
            () => Denormals::MayFlush,
        };
        Env {
            flags,
            rounding,
            denormals,
            operands_may_flush: !(bound.preserve && all_are(&operands, Denormals::Preserve)),
        }
    }
}

impl Env {
    /// Whether the instruction may be combined with its neighbours.
    pub fn may_rearrange(&self) -> bool {
        self.flags.intersects(REARRANGING)
    }

    /// For an instruction that an identity of the reals may remove, such as x * 1 or x - x.
    pub fn simplifiable(self) -> Self {
        let denormals = if self.denormals == Denormals::Flush { Denormals::MayFlush } else { self.denormals };
        Self { flags: self.flags | ASSUMPTIONS, denormals, ..self }
    }

    /// Applies the fast-math assumptions to each float of `value`.
    pub fn moved(&self, value: Value, scalars: &[Scalar]) -> Value {
        let moved = |(leaf, scalar): (Leaf, &Scalar)| match scalar.format() {
            Some(format) => self.loosen(leaf, format, false),
            None => leaf,
        };
        value.into_iter().zip(scalars).map(moved).collect()
    }

    pub fn assumes_nothing(&self) -> bool {
        !self.flags.intersects(ASSUMPTIONS)
    }

    /// What [`Env::loosen`] applies. Any NaN may always become another.
    pub fn assumed(&self, may_flush: bool) -> Assumed {
        Assumed((self.flags & ASSUMPTIONS).bits() << 2 | u32::from(may_flush) << 1 | 1)
    }

    /// What an instruction may see, or leave, in place of each value of `leaf`.
    pub fn loosen(&self, mut leaf: Leaf, format: Format, may_flush: bool) -> Leaf {
        let Assumed(wanted) = self.assumed(may_flush);
        if leaf.assumed.0 & wanted == wanted {
            return leaf;
        }
        leaf.assumed = Assumed(wanted);
        // The magnitudes that nothing here changes, but for a zero whose sign counts.
        let first = if may_flush { format.min_normal() } else { 1 };
        let last = if self.flags.contains(Flags::NOT_INF) { format.max_finite() } else { format.infinity() };
        let (sign, signed_zeros) = (format.sign_bit(), !self.flags.contains(Flags::NSZ));
        let (magnitude, span) = (sign - 1, last - first);
        let is_ordinary = move |bits: u64| (bits & magnitude).wrapping_sub(first) <= span;
        let is_plain = move |bits: u64| is_ordinary(bits) | (signed_zeros & (bits & magnitude == 0));
        let nans = [0, sign].map(|sign| (sign | (format.infinity() + 1), sign | magnitude));
        let is_settled = |set: &Allowed| match set {
            Allowed::Exact(bits) => is_plain(*bits),
            Allowed::Set { ranges, .. } => match ranges[..] {
                [(low, high)] => is_ordinary(low) && is_ordinary(high) && (low ^ high) < sign,
                // With both zeros in it, flushing adds nothing.
                [(0, top), (zero, bottom)] => zero == sign && top <= last && bottom - sign <= last,
                [positive, negative] if [positive, negative] == nans => !self.flags.contains(Flags::NOT_NAN),
                [(0, 0), one, other] => {
                    let rest = if one == (sign, sign) { other } else { one };
                    (one == (sign, sign) || other == (sign, sign))
                        && rest.1 & magnitude <= last
                        && (rest.0 ^ rest.1) < sign
                }
                _ => false,
            },
            Allowed::Any => true,
        };
        let unsettled = match &*leaf.column {
            Column::Exact(all) if all_within(all.iter().map(|bits| bits & magnitude), first, last) => None,
            Column::Exact(all) => all.iter().position(|bits| !is_plain(*bits)),
            Column::Loose(sets) => sets.iter().position(|set| !is_settled(set)),
        };
        if let Some(start) = unsettled {
            let sets = &mut Rc::make_mut(&mut leaf.column).loosen()[start..];
            sets.iter_mut().filter(|set| !is_settled(set)).for_each(|set| self.assume(set, format, may_flush));
        }
        leaf
    }

    /// The same for one value.
    pub fn assume(&self, set: &mut Allowed, format: Format, may_flush: bool) {
        let sign = format.sign_bit();
        let has = |low: u64, high: u64| set.touches(low, high) || set.touches(sign | low, sign | high);
        let has_nan = has(format.infinity() + 1, sign - 1);
        let may_be_zero = may_flush && has(1, format.min_normal() - 1) || self.flags.contains(Flags::NSZ) && has(0, 0);
        if has_nan && self.flags.contains(Flags::NOT_NAN)
            || self.flags.contains(Flags::NOT_INF) && has(format.infinity(), format.infinity())
        {
            *set = Allowed::Any;
            return;
        }
        if has_nan {
            let nans = Allowed::any_nan(format);
            *set = if set.exact().is_some() { nans } else { nans.union(set) };
        }
        if may_be_zero && !(set.contains(0) && set.contains(sign)) {
            *set = match *set {
                Allowed::Exact(bits) => Allowed::zero_or_between(format, bits, bits),
                _ => Allowed::either_zero(format).union(set),
            };
        }
    }

    /// What an instruction may give when its arithmetic gives `leaf`.
    pub fn result(&self, leaf: Leaf, format: Format) -> Leaf {
        let leaf = self.loosen(leaf, format, self.denormals != Denormals::Preserve);
        if self.denormals != Denormals::Flush {
            return leaf;
        }
        let (sign, normal) = (format.sign_bit(), format.min_normal());
        let kept = [(0, 0), (normal, sign), (sign | normal, u64::MAX)];
        let flushed = leaf.column.iter().map(|set| match &*set {
            Allowed::Set { .. } if set.touches(1, normal - 1) || set.touches(sign + 1, sign + normal - 1) => {
                let parts =
                    set.ranges().flat_map(|(low, high)| kept.map(|(first, last)| (low.max(first), high.min(last))));
                Allowed::from_ranges(parts.filter(|(low, high)| low <= high))
            }
            _ => set.into_owned(),
        });
        flushed.collect::<Column>().into()
    }

    /// "Correctly rounded": by the mode if there is one, and otherwise to either neighbour.
    #[inline(always)]
    pub fn round(&self, exact: Real, format: Format) -> Allowed {
        let (inner, outer) = match self.rounding {
            Some(rounding) => [format.round(exact, rounding); 2].into(),
            None => format.neighbours(exact),
        };
        match exact.magnitude() {
            _ if exact.is_zero() => Allowed::Exact(inner),
            // It may be flushed even if it would round to a normal number.
            power if power < format.min_exponent() && self.denormals != Denormals::Preserve => {
                Allowed::zero_or_between(format, inner, outer)
            }
            // Under RoundingModeRTZ an overflow gives no infinity, but it may be assumed away.
            power if power > format.max_exponent() && self.flags.contains(Flags::NOT_INF) => Allowed::Any,
            _ if inner == outer || format == Format::F64 => Allowed::between(inner, outer),
            _ => Allowed::between(inner, outer)
                .with_ideal(f64::from_bits(Format::F64.round(exact, Rounding::NearestEven))),
        }
    }
}
