//! The columns of the opcode table, and the words in which a row is written.

use super::Opcode;
use spirv::Op;
use std::cmp::Ordering;

#[derive(Clone, Debug)]
pub struct Row {
    pub opcode: Opcode,
    pub family: Family,
    /// Its id operands. A list of any length counts as two.
    pub operands: &'static [Role],
    /// The widths that Vulkan allows its first [`Role::Value`], with 1 for a bool. The suite must cover each.
    /// The audit and the coverage table pass over a row with none.
    pub widths: &'static [u32],
    /// How it reads integers, where that matters. The type's own signedness never does.
    pub signed: Option<bool>,
    /// Whether a shader may name it in an `OpSpecConstantOp`.
    pub in_spec_constant_op: bool,
    /// Whether swapping its first two values changes the result.
    pub is_ordered: bool,
    pub comparison: Option<Comparison>,
    /// The operands for which it has no defined result.
    pub hazards: &'static [Hazard],
    pub float_modes: FloatModes,
    /// What a compiler might take it for. The audit tries each.
    pub confusions: Vec<(Confusion, Opcode)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Arithmetic,
    Division,
    Bitwise,
    Shift,
    BitField,
    BitScan,
    /// Minimum, maximum and clamp.
    Bound,
    /// Absolute value and sign.
    Sign,
    /// With a second result for what overflows.
    Extended,
    DotProduct,
    Comparison,
    Conversion,
    Logical,
    FloatArithmetic,
    FloatComparison,
    FloatConversion,
    Matrix,
    /// Of GLSL.std.450, and exact or with a bound of its own.
    FloatFunction,
    /// Of GLSL.std.450, with a precision that is inherited from a formula.
    FloatFormula,
    Packing,
    /// It moves values without changing them.
    Composite,
    Atomic,
    /// It asks whether something holds in the lanes of a tangle.
    Vote,
    /// It makes or reads a mask of lanes.
    Ballot,
    /// It gives each lane the value of another.
    Shuffle,
    /// A reduction, a scan or a clustered reduction.
    Reduction,
    Quad,
    CooperativeMatrix,
    /// It joins an image and a sampler, or parts them.
    ImageHandle,
    /// It reaches one texel by its integer coordinates.
    Texel,
    /// Gathers too.
    Sample,
    ImageQuery,
    Derivative,
}

/// What a family works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// Bools too.
    Integer,
    Float,
    AnyType,
    Memory,
    Subgroup,
    CooperativeMatrix,
    Image,
    Derivative,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Value,
    Condition,
    /// Of a shift, or of the bits in a field.
    Count,
    /// The first bit of a field.
    Offset,
    Index,
    Exponent,
    /// To the memory that it works on.
    Pointer,
    /// To where its second result goes.
    ResultPointer,
    Scope,
    Semantics,
    /// It must be a constant, and is a part of the operation: a cluster size, a direction or a layout.
    Setting,
}

/// The outcomes for which a comparison is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comparison {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
    /// An operand is NaN.
    pub unordered: bool,
}

/// Wrapping under `NoSignedWrap` is not among these, as it depends on a decoration. Nor are the limits of a float
/// function's precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    DivisionByZero,
    MinimumByMinusOne,
    FloatDoesNotFit,
    IndexOutOfRange,
    /// maintenance8 lifts it.
    NegativeRemainder,
    ShiftPastWidth,
    FieldPastWidth,
    /// A clamp's minimum is above its maximum.
    CrossedBounds,
    /// GLSL.std.450 does not say that it wraps.
    AbsoluteOfMinimum,
    /// In a saturating dot product, before the last addition.
    EarlyOverflow,
    /// Such as the logarithm of a negative number.
    OutsideDomain,
}

/// The execution modes that an instruction must obey (Vulkan, "Precision and Operation of SPIR-V Instructions").
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatModes {
    pub signed_zero_inf_nan_preserve: bool,
    pub denorm_preserve: bool,
    pub denorm_flush_to_zero: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Confusion {
    /// Each may be taken for the other.
    Mutual,
    /// The same, where the two agree unless an operand has its sign bit set.
    OfSign,
    OneWay,
}

impl Family {
    pub fn domain(self) -> Domain {
        use Family::*;
        match self {
            Arithmetic | Division | Bitwise | Shift | BitField | BitScan | Bound | Sign | Extended | DotProduct
            | Comparison | Conversion | Logical => Domain::Integer,
            FloatArithmetic | FloatComparison | FloatConversion | Matrix | FloatFunction | FloatFormula | Packing => {
                Domain::Float
            }
            Composite => Domain::AnyType,
            Atomic => Domain::Memory,
            Vote | Ballot | Shuffle | Reduction | Quad => Domain::Subgroup,
            CooperativeMatrix => Domain::CooperativeMatrix,
            ImageHandle | Texel | Sample | ImageQuery => Domain::Image,
            Derivative => Domain::Derivative,
        }
    }
}

impl Role {
    /// Whether it is something that the instruction computes with.
    pub fn is_data(self) -> bool {
        !matches!(self, Self::Pointer | Self::ResultPointer | Self::Scope | Self::Semantics | Self::Setting)
    }
}

impl Comparison {
    pub const EQUAL: Self = Self::ordered(false, true, false);
    pub const NOT_EQUAL: Self = Self::ordered(true, false, true);
    pub const LESS: Self = Self::ordered(true, false, false);
    pub const AT_MOST: Self = Self::ordered(true, true, false);
    pub const GREATER: Self = Self::ordered(false, false, true);
    pub const AT_LEAST: Self = Self::ordered(false, true, true);

    const fn ordered(less: bool, equal: bool, greater: bool) -> Self {
        Self { less, equal, greater, unordered: false }
    }

    pub fn or_unordered(self) -> Self {
        Self { unordered: true, ..self }
    }

    pub fn holds(self, order: Option<Ordering>) -> bool {
        match order {
            Some(Ordering::Less) => self.less,
            Some(Ordering::Equal) => self.equal,
            Some(Ordering::Greater) => self.greater,
            None => self.unordered,
        }
    }
}

impl Hazard {
    /// What the instruction does, if that is undefined behaviour. Any other hazard only makes its result poison.
    pub fn undefined_behaviour(self) -> Option<&'static str> {
        match self {
            Self::DivisionByZero => Some("divides by zero"),
            Self::MinimumByMinusOne => Some("divides the minimum by -1"),
            Self::FloatDoesNotFit => Some("converts a float that does not fit"),
            Self::IndexOutOfRange => Some("has an index that is out of range"),
            Self::NegativeRemainder
            | Self::ShiftPastWidth
            | Self::FieldPastWidth
            | Self::CrossedBounds
            | Self::AbsoluteOfMinimum
            | Self::EarlyOverflow
            | Self::OutsideDomain => None,
        }
    }
}

impl FloatModes {
    pub const NONE: Self =
        Self { signed_zero_inf_nan_preserve: false, denorm_preserve: false, denorm_flush_to_zero: false };
    pub const SPECIALS: Self = Self { signed_zero_inf_nan_preserve: true, ..Self::NONE };
    pub const PRESERVE: Self = Self { denorm_preserve: true, ..Self::NONE };
    pub const FLUSH: Self = Self { denorm_flush_to_zero: true, ..Self::NONE };
    pub const DENORMALS: Self = Self { denorm_preserve: true, ..Self::FLUSH };
    pub const SPECIALS_AND_FLUSH: Self = Self { denorm_flush_to_zero: true, ..Self::SPECIALS };
    /// Those of whatever moves or compares a float.
    pub const MOVE: Self = Self { denorm_preserve: true, ..Self::SPECIALS };
    pub const ALL: Self = Self { denorm_flush_to_zero: true, ..Self::MOVE };
}

impl Row {
    pub fn is_signed(&self) -> bool {
        self.signed == Some(true)
    }

    pub fn has(&self, hazard: Hazard) -> bool {
        self.hazards.contains(&hazard)
    }

    /// Whether some operands make its behaviour undefined, and so poison does too.
    pub fn may_be_undefined(&self) -> bool {
        self.hazards.iter().any(|hazard| hazard.undefined_behaviour().is_some())
    }

    /// Whether its result depends on which other invocations execute it.
    pub fn is_tangled(&self) -> bool {
        self.family.domain() == Domain::Subgroup
            && (self.family != Family::Ballot || self.opcode == Op::GroupNonUniformBallot.into())
    }

    pub fn data_operands(&self) -> usize {
        self.operands.iter().filter(|role| role.is_data()).count()
    }
}

/// Rows are written as what a family shares, then what sets each member apart.
impl Row {
    pub(super) fn family(family: Family, operands: &'static [Role], widths: &'static [u32]) -> Self {
        Self {
            opcode: Op::Nop.into(),
            family,
            operands,
            widths,
            signed: None,
            in_spec_constant_op: false,
            is_ordered: false,
            comparison: None,
            hazards: &[],
            float_modes: FloatModes::MOVE,
            confusions: Vec::new(),
        }
    }

    pub(super) fn row(&self, opcode: impl Into<Opcode>) -> Self {
        Self { opcode: opcode.into(), ..self.clone() }
    }

    pub(super) fn takes(self, operands: &'static [Role]) -> Self {
        Self { operands, ..self }
    }

    pub(super) fn at_widths(self, widths: &'static [u32]) -> Self {
        Self { widths, ..self }
    }

    pub(super) fn signed(self) -> Self {
        Self { signed: Some(true), ..self }
    }

    pub(super) fn unsigned(self) -> Self {
        Self { signed: Some(false), ..self }
    }

    pub(super) fn specializable(self) -> Self {
        Self { in_spec_constant_op: true, ..self }
    }

    pub(super) fn ordered(self) -> Self {
        Self { is_ordered: true, ..self }
    }

    pub(super) fn tests(self, comparison: Comparison) -> Self {
        Self { comparison: Some(comparison), is_ordered: comparison.less != comparison.greater, ..self }
    }

    pub(super) fn undefined_for(self, hazards: &'static [Hazard]) -> Self {
        Self { hazards, ..self }
    }

    pub(super) fn obeys(self, float_modes: FloatModes) -> Self {
        Self { float_modes, ..self }
    }

    /// One of the two rows says it.
    pub(super) fn confused_with(self, other: impl Into<Opcode>) -> Self {
        self.with(Confusion::Mutual, other.into())
    }

    /// One of the two rows says it.
    pub(super) fn twin_of(self, other: impl Into<Opcode>) -> Self {
        self.with(Confusion::OfSign, other.into())
    }

    pub(super) fn taken_for(self, other: impl Into<Opcode>) -> Self {
        self.with(Confusion::OneWay, other.into())
    }

    fn with(mut self, confusion: Confusion, other: Opcode) -> Self {
        self.confusions.push((confusion, other));
        self
    }
}
