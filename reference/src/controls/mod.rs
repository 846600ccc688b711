//! The floating-point environment of an instruction: what may be assumed, flushed and rounded
//! (Vulkan, "Precision and Operation of SPIR-V Instructions").

mod onward;
mod relaxed;
mod unchanged;

pub(crate) use onward::fed_onward;
pub(crate) use relaxed::Relaxed;

use crate::value::{Assumed, Leaf, Value};
use cts_gen_model::float::{FloatFormat, Real, Rounding, power_of_two};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Allowed, Column};
use cts_gen_spirv::opcode::FloatModes;
use cts_gen_spirv::{EntryPoint, Module, literal};
use rspirv::dr::Operand;
use spirv::{Decoration, ExecutionMode, FPFastMathMode as Flags, FPRoundingMode, Word};
use std::rc::Rc;
use unchanged::Unchanged;

const FORMATS: [FloatFormat; 4] = [FloatFormat::F16, FloatFormat::F32, FloatFormat::F64, FloatFormat::BF16];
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

/// An entry point's execution modes. Those that name a width are for the IEEE formats.
#[derive(Clone, Copy, Default)]
pub(crate) struct FloatControls {
    by_format: [Modes; FORMATS.len()],
    /// Some instruction has an `FPFastMathMode` of its own.
    pub has_own_flags: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Env {
    flags: Flags,
    /// The module states the flags, with SPV_KHR_float_controls2.
    has_stated_flags: bool,
    /// See [`Environment::as_cts`](cts_gen_model::Environment::as_cts).
    pub as_cts: bool,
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
                Some(Operand::LiteralBit32(width)) => FloatFormat::ieee(*width),
                Some(Operand::IdRef(type_id)) => module.scalar(*type_id).and_then(Scalar::format),
                _ => None,
            };
            let Some(modes) = format.and_then(place_of).map(|place| &mut controls.by_format[place]) else { continue };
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

    fn modes(&self, format: FloatFormat) -> Modes {
        place_of(format).map_or_else(Modes::default, |place| self.by_format[place])
    }

    fn has_default_flags(&self) -> bool {
        self.by_format.iter().any(|modes| modes.default_flags.is_some())
    }

    /// The flags of an instruction that has no `FPFastMathMode`. Where widths differ, it takes
    /// the reading that allows most.
    fn flags(&self, formats: &[FloatFormat], obeys: FloatModes, no_contraction: bool) -> Flags {
        if self.has_default_flags() {
            return formats.iter().filter_map(|format| self.modes(*format).default_flags).collect();
        }
        let preserved =
            obeys.signed_zero_inf_nan_preserve && formats.iter().all(|format| self.modes(*format).preserve_specials);
        let mut flags = if preserved { Flags::empty() } else { ASSUMPTIONS };
        flags.set(REARRANGING | Flags::ALLOW_RECIP, !no_contraction);
        flags
    }

    /// The environment of a load, a store or an atomic exchange with result `id`.
    pub fn for_move(&self, module: &Module, id: Option<Word>, format: FloatFormat) -> Env {
        let flags = own_flags(module, id).unwrap_or_else(|| self.flags(&[format], FloatModes::MOVE, true));
        Env { flags, operands_may_flush: false, denormals: Denormals::Preserve, ..Self::for_atomic() }
    }

    /// The environment of an atomic add, min or max. Memory may round and flush as it likes.
    pub fn for_atomic() -> Env {
        Env {
            flags: ASSUMPTIONS,
            has_stated_flags: false,
            as_cts: false,
            rounding: None,
            operands_may_flush: true,
            denormals: Denormals::MayFlush,
        }
    }

    /// Applies what a load or store may assume to each float of `value`.
    pub fn moved(&self, module: &Module, id: Option<Word>, value: Value, scalars: &[Scalar]) -> Value {
        map_floats(value, scalars, |leaf, format| self.for_move(module, id, format).loosen(leaf, format, false))
    }

    /// The same for a move between registers. Unless instructions have flags of their own,
    /// whatever takes the value assumes at least as much.
    pub fn passed_on(&self, module: &Module, id: Option<Word>, value: Value, scalars: &[Scalar]) -> Value {
        if self.has_own_flags { self.moved(module, id, value, scalars) } else { value }
    }
}

fn place_of(format: FloatFormat) -> Option<usize> {
    FORMATS.iter().position(|known| *known == format)
}

fn map_floats(value: Value, scalars: &[Scalar], change: impl Fn(Leaf, FloatFormat) -> Leaf) -> Value {
    let changed = |(leaf, scalar): (Leaf, &Scalar)| match scalar.format() {
        Some(format) => change(leaf, format),
        None => leaf,
    };
    value.into_iter().zip(scalars).map(changed).collect()
}

fn own_flags(module: &Module, id: Option<Word>) -> Option<Flags> {
    match module.decoration(id?, Decoration::FPFastMathMode)? {
        [Operand::FPFastMathMode(flags)] if flags.contains(Flags::FAST) => Some(Flags::all()),
        [Operand::FPFastMathMode(flags)] => Some(*flags),
        _ => None,
    }
}

/// What decides the environment of an instruction that computes.
pub(crate) struct Site<'a> {
    pub id: Option<Word>,
    /// The execution modes that it must obey.
    pub obeys: FloatModes,
    pub operands: &'a [FloatFormat],
    pub result: Option<FloatFormat>,
    pub forbids_contraction: bool,
}

impl FloatControls {
    pub fn for_operation(&self, module: &Module, site: &Site) -> Env {
        let all: Vec<FloatFormat> = site.operands.iter().copied().chain(site.result).collect();
        let all_are = |formats: &[FloatFormat], denormals| {
            formats.iter().all(|format| self.modes(*format).denormals == denormals)
        };
        let denormals = if site.obeys.denorm_preserve && all_are(&all, Denormals::Preserve) {
            Denormals::Preserve
        } else if site.obeys.denorm_flush_to_zero && all_are(&all, Denormals::Flush) {
            Denormals::Flush
        } else {
            Denormals::MayFlush
        };
        let usual_flags = || self.flags(&all, site.obeys, site.forbids_contraction);
        let own_flags = own_flags(module, site.id);
        // Whatever has to do with bfloat16 rounds as the device likes.
        let rounding = own_rounding(module, site.id).or_else(|| self.rounding(site.result?, &all));
        Env {
            flags: own_flags.unwrap_or_else(usual_flags),
            has_stated_flags: own_flags.is_some() || self.has_default_flags(),
            as_cts: false,
            rounding: rounding.filter(|_| !all.contains(&FloatFormat::BF16)),
            operands_may_flush: !(site.obeys.denorm_preserve && all_are(site.operands, Denormals::Preserve)),
            denormals,
        }
    }

    /// A conversion rounds by its result's mode, unless its operand's width says otherwise.
    fn rounding(&self, result: FloatFormat, all: &[FloatFormat]) -> Option<Rounding> {
        let rounding = self.modes(result).rounding?;
        let mut others = all.iter().filter_map(|format| self.modes(*format).rounding);
        others.all(|other| other == rounding).then_some(rounding)
    }
}

fn own_rounding(module: &Module, id: Option<Word>) -> Option<Rounding> {
    match module.decoration(id?, Decoration::FPRoundingMode)? {
        [Operand::FPRoundingMode(FPRoundingMode::RTE)] => Some(Rounding::NearestEven),
        [Operand::FPRoundingMode(FPRoundingMode::RTZ)] => Some(Rounding::TowardZero),
        _ => None,
    }
}

impl Env {
    /// Whether the instruction may be combined with its neighbours.
    pub fn may_rearrange(&self) -> bool {
        self.flags.intersects(REARRANGING)
    }

    /// `AllowTransform` covers every identity of the reals, and so this one too.
    pub fn may_take_reciprocal(&self) -> bool {
        self.flags.intersects(Flags::ALLOW_RECIP | Flags::ALLOW_TRANSFORM)
    }

    /// Whether infinities and NaNs count even where the instruction's bound does not speak of them.
    pub fn shows_special_values(&self) -> bool {
        self.has_stated_flags && !self.flags.intersects(Flags::NOT_INF | Flags::NOT_NAN)
    }

    /// For an instruction of which it is not known what more the CTS accepts.
    pub fn by_the_specification(self) -> Self {
        Self { as_cts: false, ..self }
    }

    /// For an instruction that an identity of the reals may remove, such as x * 1 or x - x.
    pub fn simplifiable(self) -> Self {
        let denormals = if self.denormals == Denormals::Flush { Denormals::MayFlush } else { self.denormals };
        Self { flags: self.flags | ASSUMPTIONS, denormals, ..self }
    }

    /// Applies the fast-math assumptions to each float of `value`.
    pub fn moved(&self, value: Value, scalars: &[Scalar]) -> Value {
        map_floats(value, scalars, |leaf, format| self.loosen(leaf, format, false))
    }

    pub fn assumes_nothing(&self) -> bool {
        !self.flags.intersects(ASSUMPTIONS)
    }

    /// What [`Env::loosen`] applies. Any NaN may always become another.
    pub fn assumed(&self, may_flush: bool) -> Assumed {
        Assumed((self.flags & ASSUMPTIONS).bits() << 2 | u32::from(may_flush) << 1 | 1)
    }

    /// What an instruction may see, or leave, in place of each value of `leaf`.
    pub fn loosen(&self, mut leaf: Leaf, format: FloatFormat, may_flush: bool) -> Leaf {
        let Assumed(wanted) = self.assumed(may_flush);
        if leaf.assumed.0 & wanted == wanted {
            return leaf;
        }
        leaf.assumed = Assumed(wanted);
        let unchanged = Unchanged::under(self.flags, format, may_flush);
        if let Some(start) = unchanged.first_exception(&leaf.column) {
            let sets = &mut Rc::make_mut(&mut leaf.column).loosen()[start..];
            for set in sets.iter_mut().filter(|set| !unchanged.holds(set)) {
                self.assume(set, format, may_flush);
            }
        }
        leaf
    }

    /// The same for one value.
    pub fn assume(&self, set: &mut Allowed, format: FloatFormat, may_flush: bool) {
        let sign = format.sign_bit();
        let has = |low: u64, high: u64| set.touches(low, high) || set.touches(sign | low, sign | high);
        let has_nan = has(format.infinity() + 1, sign - 1);
        let may_be_flushed = may_flush && has(1, format.min_normal() - 1);
        let may_be_zero = may_be_flushed || self.flags.contains(Flags::NSZ) && has(0, 0);
        let has_forbidden_nan = has_nan && self.flags.contains(Flags::NOT_NAN);
        let has_forbidden_infinity = self.flags.contains(Flags::NOT_INF) && has(format.infinity(), format.infinity());
        if has_forbidden_nan || has_forbidden_infinity {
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
    pub fn result(&self, leaf: Leaf, format: FloatFormat) -> Leaf {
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

    /// [`round`](Self::round) for a finite result that an f64 holds, and a narrower format.
    #[inline(always)]
    pub fn round_f64(&self, exact: f64, format: FloatFormat) -> Allowed {
        const F64: FloatFormat = FloatFormat::F64;
        if !(power_of_two(format.min_exponent())..power_of_two(format.max_exponent() + 1)).contains(&exact.abs()) {
            return self.round(F64.real(exact.to_bits()), format);
        }
        let rounded = |rounding| F64.narrow_large(exact.to_bits(), format, rounding);
        match self.rounding {
            Some(rounding) => Allowed::Exact(rounded(rounding)),
            None => Allowed::around(Some(exact), rounded(Rounding::TowardZero), rounded(Rounding::AwayFromZero)),
        }
    }

    /// "Correctly rounded": by the mode if there is one, and otherwise to either neighbour.
    #[inline(always)]
    pub fn round(&self, exact: Real, format: FloatFormat) -> Allowed {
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
            _ if inner == outer || format == FloatFormat::F64 => Allowed::between(inner, outer),
            _ => Allowed::between(inner, outer)
                .with_ideal(f64::from_bits(FloatFormat::F64.round(exact, Rounding::NearestEven))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use cts_gen_model::Random;

    #[test]
    fn rounding_an_f64_gives_what_rounding_its_real_does() {
        let mut random = Random::new(1);
        for _ in 0..200_000 {
            let format = [FloatFormat::F16, FloatFormat::F32, FloatFormat::BF16][random.below(3)];
            let rounding = [None, Some(Rounding::NearestEven), Some(Rounding::TowardZero)][random.below(3)];
            let env = Env { rounding, ..FloatControls::for_atomic() };
            let [a, b] = [0; 2].map(|_| format.with_sign(random.bits() % format.infinity(), random.below(2) == 0));
            let plain = env.round(format.real(a).times(format.real(b)), format);
            assert_eq!(
                env.round_f64(format.to_f64(a) * format.to_f64(b), format),
                plain,
                "{a:#x} * {b:#x} in {format}"
            );
        }
    }
}
